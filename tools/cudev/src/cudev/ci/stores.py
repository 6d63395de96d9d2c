"""Where runs keep their wheels. An artifact is a flat directory of files."""

import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from cudev.base import files
from cudev.base.errors import FailedError, UsageError

GITHUB = "github"


class Store(Protocol):
    def successful_pushes(self, commit: str) -> list[str]:
        """The push runs of the workflow that succeeded at exactly this commit, newest first."""

    def artifacts(self, run: str) -> dict[str, bool]:
        """Each artifact of the run, and whether it has expired."""

    def download(self, run: str, name: str, into: Path) -> None: ...

    def upload(self, run: str, name: str, directory: Path) -> None: ...


def open_store(location: str, workflow: str) -> Store:
    if location == GITHUB:
        # Imported late, because a plan without a store should not wait for the HTTP modules.
        from cudev.ci.github import GitHubStore

        return GitHubStore.from_environment(workflow)
    if not location:
        raise UsageError("no artifact store was named.", f"Pass --store DIR or --store {GITHUB}, or set CUDEV_STORE.")
    return DirectoryStore(Path(location), workflow)


@dataclass(frozen=True)
class DirectoryStore:
    """ROOT/RUN/ARTIFACT/ holds the files, and ROOT/RUN/run.json what became of the run."""

    root: Path
    workflow: str

    def successful_pushes(self, commit: str) -> list[str]:
        wanted = self._record(commit, "push", success=True)
        records = sorted(self.root.glob("*/run.json"), key=os.path.getmtime, reverse=True)
        return [record.parent.name for record in records if files.read_stamp(record) == wanted]

    def artifacts(self, run: str) -> dict[str, bool]:
        return {path.name: False for path in self._run(run).glob("[!.]*/")}

    def download(self, run: str, name: str, into: Path) -> None:
        if name not in self.artifacts(run):
            raise FailedError(f"run {run} in {self.root} has no artifact {name}.")
        shutil.copytree(self._run(run) / name, into, dirs_exist_ok=True)

    def upload(self, run: str, name: str, directory: Path) -> None:
        self._run(run).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=self._run(run)) as unfinished:
            copy = shutil.copytree(directory, Path(unfinished, name))
            files.remove_tree(self._run(run) / name)
            copy.rename(self._run(run) / name)

    def conclude(self, run: str, commit: str, event: str, *, success: bool) -> None:
        files.write_stamp(self._run(run) / "run.json", self._record(commit, event, success=success))

    def _record(self, commit: str, event: str, *, success: bool) -> dict[str, object]:
        return {"version": 1, "workflow": self.workflow, "commit": commit, "event": event, "success": success}

    def _run(self, run: str) -> Path:
        if not re.fullmatch(r"\w[\w.-]*", run):
            raise UsageError(f"{run!r} cannot name a run.", "Give --run letters, digits and hyphens.")
        return self.root / run
