"""The fixtures of every bindings suite. Each conftest.py imports them all."""

import pytest

from bindings_support import environment, stand_ins

__all__ = ["cufile_echo", "driver_echo", "nvml_echo", "our_build", "runtime_echo", "stream_variant"]


@pytest.fixture(scope="session", autouse=True)
def our_build():
    environment.require_imported_from(environment.site())


def _echo(library):
    echo = stand_ins.load(library)
    echo.reset()
    yield echo
    echo.reset()


@pytest.fixture
def driver_echo():
    yield from _echo("driver")


@pytest.fixture
def runtime_echo():
    yield from _echo("runtime")


@pytest.fixture
def nvml_echo():
    yield from _echo("nvml")


@pytest.fixture
def cufile_echo():
    yield from _echo("cufile")


@pytest.fixture
def stream_variant():
    """Picks the symbol that this run's stream mode must call."""
    return lambda legacy, per_thread: per_thread if environment.per_thread_stream() else legacy
