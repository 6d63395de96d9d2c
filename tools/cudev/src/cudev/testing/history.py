"""What earlier runs of a suite or a check left in its directory of reports."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from cudev.base import files
from cudev.testing.results import Result

_VERSION = 1


@dataclass(frozen=True)
class History:
    directory: Path
    name: str

    def file(self, suffix: str) -> Path:
        return self.directory / f"{self.name}.{suffix}"

    @property
    def pytest_cache(self) -> Path:
        """One for each suite, because a test may fail in one and pass in another."""
        return self.directory / "cache" / self.name

    @property
    def failures_file(self) -> Path:
        return self.pytest_cache / "v/cache/lastfailed"

    def failed_paths(self, root: Path) -> list[Path]:
        names = dict.fromkeys(test.partition("::")[0] for test in files.read_stamp(self.failures_file))
        return [root / name for name in names if (root / name).exists()]

    @property
    def seconds(self) -> float | None:
        """How long the last whole run took."""
        return self._read().get("seconds")

    @property
    def crashed_on(self) -> str:
        """The selection of a run that failed without naming a test."""
        return str(self._read().get("crashed_on", ""))

    @property
    def imported(self) -> list[str]:
        """The packages that the suite was seen to import, although its own does not depend on them."""
        return list(self._read().get("imported", ()))

    def passed(self, key: str) -> Result | None:
        stored = self._read().get("passes", {}).get(key)
        return replace(Result(**stored), seconds=0.0, cached=True) if stored else None

    def remember_pass(self, key: str, result: Result, *, whole: bool) -> None:
        """A narrowed run does not displace the last whole one, which is kept first."""
        earlier = [] if whole else list(self._read().get("passes", {}).items())[:1]
        self.update(passes=dict([*earlier, (key, asdict(result))]))

    def update(self, **values: object) -> None:
        files.write_stamp(self.file("history.json"), self._read() | values | {"version": _VERSION})

    def _read(self) -> dict[str, Any]:
        stored = files.read_stamp(self.file("history.json"))
        return stored if stored.get("version") == _VERSION else {}
