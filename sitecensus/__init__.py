"""Estimate who reads a web site from its pages alone.

The API is listed in `__init__.pyi`. Each name loads on first use, so importing this takes no time.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
