"""The rule behind `make quick`: no shared server, no real data, and no command or browser."""

from inspect import unwrap
from types import CodeType, FunctionType

SLOW_FIXTURES = {"postgres", "prefect_url", "data_folder"}
PROCESS_STARTERS = {"subprocess", "sync_playwright"}


def is_quick(item):
    if SLOW_FIXTURES.intersection(item.fixturenames):
        return False
    defined = item._fixtureinfo.name2fixturedefs.values()
    fixtures = (each.func for found in defined for each in found)
    return PROCESS_STARTERS.isdisjoint(names_reached([item.function, *fixtures]))


def names_reached(functions):
    """The global names that these use, or that the tests' helpers which they call use."""
    names, seen, waiting = set(), set(), list(functions)
    while waiting:
        function = unwrap(waiting.pop())
        if function not in seen and function.__module__.startswith("tests."):
            seen.add(function)
            names |= (own := _names_in(function.__code__))
            called = map(function.__globals__.get, own)
            waiting += [each for each in called if isinstance(each, FunctionType)]
    return names


def _names_in(code):
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)
