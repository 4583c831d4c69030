import pytest

from tests.webs import command


@pytest.fixture
def starter():
    return lambda: command("--help")


def test_a_plain_test_is_quick(request):
    assert request.node.get_closest_marker("quick")


def test_one_that_could_start_a_process_through_a_fixture_and_a_helper_is_not(request, starter):
    assert not request.node.get_closest_marker("quick")


def test_one_that_needs_a_database_is_not(request, home):
    assert not request.node.get_closest_marker("quick")
