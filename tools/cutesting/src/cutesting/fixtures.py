"""The fixtures of every bindings suite. Each conftest.py imports them all."""

from collections.abc import Callable, Iterator

import pytest

from cutesting import environment, subjects
from cutesting.echo import stand_ins
from cutesting.echo.library import Echo

__all__ = ["cufile_echo", "driver_echo", "nvml_echo", "our_build", "runtime_echo", "stream_variant"]
__all__ += ["pytest_itemcollected"]


def pytest_itemcollected(item: pytest.Item) -> None:
    """The default stream decides only which symbol of the driver or cudart is called. These fixtures get the call."""
    if {"driver_echo", "runtime_echo", "stream_variant"}.intersection(getattr(item, "fixturenames", ())):
        item.add_marker("streams")


@pytest.fixture(scope="session", autouse=True)
def our_build() -> None:
    subjects.require_imported_from("cuda.bindings", environment.site())


def _echo(library: str) -> Iterator[Echo]:
    echo = stand_ins.load(library)
    echo.reset()
    yield echo
    echo.reset()


@pytest.fixture
def driver_echo() -> Iterator[Echo]:
    yield from _echo("driver")


@pytest.fixture
def runtime_echo() -> Iterator[Echo]:
    yield from _echo("runtime")


@pytest.fixture
def nvml_echo() -> Iterator[Echo]:
    yield from _echo("nvml")


@pytest.fixture
def cufile_echo() -> Iterator[Echo]:
    if environment.is_windows():
        pytest.skip("Windows has no cuFile")
    yield from _echo("cufile")


@pytest.fixture
def stream_variant() -> Callable[[str, str], str]:
    """Picks the symbol that this run's stream mode must call."""
    return lambda legacy, per_thread: per_thread if environment.per_thread_stream() else legacy
