"""Wheels on their way into and out of a store. Nothing is used that was not checked."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cudev.base import actions, console, files
from cudev.base.errors import CudevError, FailedError
from cudev.base.files import sha256
from cudev.base.wheels import ANY_PYTHON, Wheel, abi_tag, stem
from cudev.ci.jobs import artifact_name, with_wheels
from cudev.ci.matrix_file import load_matrix
from cudev.ci.plan import built_together
from cudev.ci.stores import Store
from cudev.distribution import binaries
from cudev.distribution.manifest import MANIFEST, UNREADABLE, Manifest
from cudev.project.platforms import CROSS, PLATFORMS
from cudev.project.registry import Target
from cudev.project.repository import Repository
from cudev.project.tags import exact_version


@dataclass(frozen=True)
class Artifact:
    """The wheels of targets that are built together, for one platform and every Python, with their manifest."""

    repository: Repository
    name: str
    targets: Sequence[Target]
    platform: str

    def check(self, directory: Path, commit: str = "", version: str = "") -> list[Path]:
        """The wheels in `directory`, if they are exactly what is expected. An empty expectation allows any."""
        paths = sorted(path for path in directory.iterdir() if path.name != MANIFEST)
        problems = _manifest_problems(directory, paths, commit) or self._wheel_problems(paths, version)
        if problems:
            raise FailedError(f"{self.name}: {'; '.join(problems[:5])}.", "Build these wheels again.")
        return paths

    def fetch(self, store: Store, run: str, into: Path, commit: str = "", version: str = "") -> list[Path]:
        """Into the directory of this artifact's name under `into`, which appears whole and checked, or not at all."""
        into.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=into) as name:
            (staged := Path(name, self.name)).mkdir()
            store.download(run, self.name, staged)
            paths = self.check(staged, commit, version)
            files.remove_tree(into / self.name)
            staged.rename(into / self.name)
        return [into / self.name / path.name for path in paths]

    def reuse(self, store: Store, run: str, into: Path) -> bool:
        """Fetch it from a baseline, or say why not."""
        try:
            self.fetch(store, run, into, version=self.current_version())
        except (CudevError, OSError) as error:
            console.note(why := f"Building, because run {run} cannot be reused: {doubt(error)}.")
            actions.summarize(self.name, (), (), why)
            return False
        return True

    def current_version(self) -> str:
        return exact_version(self.repository.root, self.targets[0])

    def _wheel_problems(self, paths: Sequence[Path], version: str) -> list[str]:
        wheels = [Wheel.read(path) for path in paths]
        problems = [f"{wheel.file_name}: {problem}" for wheel in wheels for problem in wheel.problems()]
        for wheel in wheels:
            if wheel.version != (expected := version or wheels[0].version):
                problems.append(f"{wheel.file_name} should have version {expected}")
            if wheel.build:
                problems.append(f"{wheel.file_name} is a partial build")
            if wheel.platform != "any" and not wheel.platform.endswith(PLATFORMS[self.platform]):
                problems.append(f"{wheel.file_name} is not for {self.platform}")
            elif self.platform in CROSS:
                problems += [f"{wheel.file_name}: {each}" for each in binaries.problems(wheel, CROSS[self.platform])]
        found = Counter((stem(wheel.name), wheel.abi) for wheel in wheels)
        wanted: Counter[tuple[str, str]] = Counter()
        pythons = self.repository.registry.pythons_on(self.platform)
        for name in {stem(target.package.distribution) for target in self.targets}:
            abis = [ANY_PYTHON] if found[name, ANY_PYTHON] else map(abi_tag, pythons)
            wanted.update((name, abi) for abi in abis)
        problems += [f"there is no wheel of {name} for {abi}" for name, abi in sorted(wanted - found)]
        return problems + [f"there is a wheel too many: {name} for {abi}" for name, abi in sorted(found - wanted)]


def holding(repository: Repository, targets: Iterable[Target], platform: str) -> list[Artifact]:
    """The artifacts that hold the wheels of these targets."""
    wanted = set(targets)
    return [
        Artifact(repository, artifact_name(name, platform), held, platform)
        for name, group in built_together(repository.registry.targets).items()
        if wanted.intersection(held := with_wheels(repository.registry, group, platform))
    ]


def find_run(repository: Repository, store: Store, commit: str, *, reused: Sequence[Target] = ()) -> str:
    """A successful push run at `commit` that still has the full set, and whose `reused` wheels pass every check."""
    # A push builds nothing for a platform that has nightly rows alone.
    platforms = sorted({row.platform for row in load_matrix(repository).rows["pull-request"]})
    full_set = [each for platform in platforms for each in holding(repository, repository.registry.targets, platform)]
    doubts = []
    for run in store.successful_pushes(commit):
        try:
            expired = store.artifacts(run)
            for artifact in full_set:
                if expired.get(artifact.name, True):
                    raise FailedError(f"{artifact.name} {'has expired' if artifact.name in expired else 'is missing'}.")
            with tempfile.TemporaryDirectory() as scratch:
                for artifact in full_set:
                    if {*artifact.targets} & {*reused}:
                        artifact.fetch(store, run, Path(scratch), commit, artifact.current_version())
        except FailedError as error:
            doubts.append(f"run {run}: {error.cause}")
        else:
            return run
    raise FailedError(
        " ".join(doubts) or f"no push run has succeeded at {commit[:12]}.", "Run the workflow again for that commit."
    )


def doubt(error: CudevError | OSError) -> str:
    return (error.cause if isinstance(error, CudevError) else str(error)).rstrip(".")


def _manifest_problems(directory: Path, paths: Sequence[Path], commit: str) -> list[str]:
    if (manifest := Manifest.read(directory)) is None:
        return [UNREADABLE]
    problems = [f"{name} is missing" for name in manifest.files.keys() - {path.name for path in paths}]
    if commit and (manifest.commit != commit or manifest.modified):
        problems.append(f"it was not built from a clean checkout of {commit[:12]}")
    for path in paths:
        if path.name not in manifest.files or not path.is_file():
            problems.append(f"{MANIFEST} does not list {path.name}")
        elif manifest.files[path.name].sha256 != sha256(path):
            problems.append(f"{path.name} does not have the hash in {MANIFEST}")
    return problems
