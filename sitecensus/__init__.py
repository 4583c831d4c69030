"""Estimate who reads a web site from its pages alone."""
