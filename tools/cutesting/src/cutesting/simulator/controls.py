"""The controls of the simulated driver."""

import contextlib
import ctypes
import functools
import gc
import itertools
import json
import os
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cuda.bindings import driver

from cutesting import subjects
from cutesting.simulator.build import NVML, build

# A library that is already compiled, for machines without a compiler.
PREBUILT_VARIABLE = "CUDEV_SIMULATOR"
REPORT_VARIABLE = "CUDEV_SIMULATOR_REPORT"
# What a graph kept is released by another thread, soon after the driver has let it go.
_RELEASE_SECONDS = 2


@dataclass(frozen=True)
class Launch:
    kernel: str
    stream: int
    grid: list[int]
    block: list[int]
    shared: int
    cooperative: bool
    arguments: list[str]
    cluster: list[int] | None = None
    priority: int | None = None
    programmatic: int | None = None
    policy: int | None = None


class Simulator:
    def __init__(self, path: Path) -> None:
        self.path = path
        # Whoever opens libcuda.so.1 from now on gets this library, because it has that soname.
        self._library = ctypes.CDLL(str(path))
        self._library.simRead.restype = ctypes.c_char_p
        if not hasattr(ctypes.CDLL(path.name), "simRead"):
            raise RuntimeError("This process has loaded the real driver. Run the simulated tests alone: -m simulated.")
        self.nvml = ctypes.CDLL(str(path.with_name(NVML)))

    def reset(self) -> None:
        """Forget calls, launches, violations and any failure that is due."""
        self._library.simReset()

    def calls(self, *among: str) -> list[str]:
        """The functions called since the reset, in order and without `_v2`."""
        return [name for name in self._read("calls") if not among or name in among]

    def arguments(self, *among: str) -> list[str]:
        """As `function: name=value ...`, what some calls were given that would decide what a real driver does."""
        return [line for line in self._read("arguments") if not among or line.partition(":")[0] in among]

    def launches(self) -> list[Launch]:
        return [Launch(**json.loads(line)) for line in self._read("launches")]

    def violations(self) -> list[str]:
        """Calls that the real driver leaves undefined, such as a second release."""
        return self._read("violations")

    def calls_with_gil(self) -> set[str]:
        """The functions that might wait for a callback, and were called with the GIL held."""
        return set(self._read("gil"))

    def finish(self) -> None:
        """Runs all queued work, as time would."""
        self._library.simFinish()

    def live(self) -> Counter[str]:
        """How many handles of each kind exist."""
        return count_handles(self._read("live"))

    def leaked_since(self, before: Counter[str], patience: float = _RELEASE_SECONDS) -> Counter[str]:
        """What is left once queued work has run. Not libraries: some stay loaded on purpose."""
        deadline = time.monotonic() + patience
        for attempt in itertools.count():
            leaked = self.live() - before
            del leaked["library"]
            if not leaked or time.monotonic() > deadline:
                break
            self.finish()
            if attempt % 20 == 3:
                gc.collect()
            time.sleep(0.005 * bool(attempt))
        return leaked

    def fail(self, function: str, status: str, *, after: int = 0, times: int = 1) -> None:
        """After `after` good calls of a function, or of any for `*`, the next `times` return CUDA_ERROR_`status`."""
        self._library.simFail(function.encode(), int(getattr(driver.CUresult, f"CUDA_ERROR_{status}")), after, times)

    def withdraw_failure(self) -> int:
        """Returns how many of the failures were never reached."""
        return int(self._library.simFail(b"", 0, 0, 0))

    @contextlib.contextmanager
    def failing(self, function: str, status: str) -> Iterator[None]:
        self.fail(function, status)
        try:
            yield
        finally:
            unused = self.withdraw_failure()
        assert not unused, f"{function} was not called"

    def _read(self, log: str) -> list[str]:
        return str(self._library.simRead(log.encode()), "utf-8").splitlines()


def count_handles(lines: list[str]) -> Counter[str]:
    counts = Counter({kind: int(count) for kind, _, count in (line.partition("=") for line in lines)})
    if subjects.core_is_peer():
        # NVIDIA's cuda.core unloads no library. One test records that, and the others compare the rest.
        del counts["library"]
    return counts


@functools.cache
def load() -> Simulator:
    """A library cannot be unloaded, so this process has no other driver afterwards."""
    return Simulator(Path(os.environ.get(PREBUILT_VARIABLE) or build()))
