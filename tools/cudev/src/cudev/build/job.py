"""What the two ways to build a package have in common."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

from cudev.build import globs, named_variables, versions
from cudev.build.ledger import Ledger, Record
from cudev.project.registry import Package

ALL = "all"

type Show = Callable[[str], None]


class Job(ABC):
    """One package in one configuration."""

    def __init__(self, ledger: Ledger, package: Package) -> None:
        self.ledger, self.package = ledger, package
        self.configuration = ledger.configuration
        self.directory = ledger.directory(package)
        self.source = self.configuration.source(package)
        self.title = f"{package.name} for {self.configuration.title}"
        self.steps = 0
        # Whether the record is worth saving although nothing was built.
        self.has_news = False

    @property
    def record(self) -> Record:
        return self.ledger.record(self.package)

    @cached_property
    def version(self) -> tuple[str, str]:
        """The version that the registry and the tags give it, and perhaps a warning."""
        return versions.local(self.configuration.repository, self.package, self.configuration.line)

    @abstractmethod
    def settings(self) -> str:
        """A digest of whatever decides the outcome and is no file."""

    @abstractmethod
    def run(self, target: str, show: Show) -> Sequence[str]:
        """Build. Returns the inputs that changed meanwhile, of which it may have read either version."""

    def why_stale(self, target: str = ALL) -> str:
        """Empty when the outputs are whole, and were made of exactly what the inputs hold now."""
        record = self.record
        if not record.definition and not record.outputs:
            return "not built"
        if not {target, ALL} & set(record.targets):
            return "the last build was partial, failed, was interrupted or is still running"
        for table in (record.inputs, record.definition, record.outputs, record.side_effects):
            if changed := self.ledger.changed(table):
                state = "changed" if os.path.exists(changed[0]) else "is missing"
                return f"out of date: {self.relative(changed[0])} {state}"
        if moved := self.changed_patterns():
            return f"out of date: a file was added to or removed from {self.relative(globs.base(moved[0]))}"
        if variables := self.changed_variables():
            return f"out of date: the variable {variables[0]} changed"
        return (
            "" if record.settings == self.settings() else "out of date: its version, settings or dependencies changed"
        )

    def changed_patterns(self) -> list[str]:
        return [pattern for pattern, digest in self.record.patterns.items() if globs.matches(pattern) != digest]

    def changed_variables(self) -> list[str]:
        return named_variables.changed(self.record.variables, self.configuration.variables())

    def relative(self, path: str) -> str:
        return path.removeprefix(f"{self.configuration.repository.root}/")


def parallel_jobs() -> str:
    # ninja's default of two more jobs than cores only costs memory here.
    requested = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", "")
    return requested if requested.isdecimal() else str(len(os.sched_getaffinity(0)))
