"""What a probe reports."""

import mmap
import multiprocessing
import os
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

# Shared with children, so that the parent can say what a child was doing when it crashed. Windows shares by name.
if sys.platform == "win32":
    _subject = mmap.mmap(-1, 256, os.environ.setdefault("ABI_PROBES_SUBJECT", f"abi-probes-{os.getpid()}"))
else:
    _subject = mmap.mmap(-1, 256)


class Mismatch(Exception):
    pass


@dataclass
class Result:
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The symbol that reached the library, by function and then by who asked.
    asked: dict[str, dict[str, str]] = field(default_factory=dict)

    @contextmanager
    def checking(self, subject: str, unit: str = "") -> Iterator[None]:
        """Whatever goes wrong inside is a fault of `subject`, and the probe goes on."""
        _subject[:] = subject.encode().ljust(len(_subject))[: len(_subject)]
        self.counts.update([unit] if unit else [])
        try:
            yield
        except Mismatch as error:
            self.faults.append(f"{subject}: {error}")
        except Exception as error:
            self.faults.append(f"{subject}: {type(error).__name__}: {error}")

    def add(self, other: "Result") -> None:
        self.counts += other.counts
        self.faults += [fault for fault in other.faults if fault not in self.faults]
        self.notes += other.notes

    def fields(self) -> dict[str, object]:
        return {"counts": self.counts, "faults": self.faults, "notes": self.notes}


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        found, wanted = (each.hex() if isinstance(each, bytes) else each for each in (found, wanted))
        raise Mismatch(f"{what} is {found!s:.80}, but should be {wanted!s:.80}")


def _run(probe: Callable[[Result], None], writer: Any) -> None:
    result = Result()
    with result.checking("the probe"):
        probe(result)
    writer.send(result)


def isolated(probe: Callable[[Result], None]) -> Result:
    """Run in a child: a stand-in library cannot be unloaded, and a wrong layout may crash."""
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=_run, args=(probe, writer))
    child.start()
    writer.close()
    try:
        return reader.recv()
    except EOFError:
        child.join()
        ending = signal.strsignal(-child.exitcode) if child.exitcode < 0 else f"exit status {child.exitcode}"
        return Result(faults=[f"{_subject[:].decode().rstrip()}: the process died ({ending})"])
    finally:
        child.join()
