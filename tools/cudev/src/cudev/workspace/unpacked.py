"""Pinned wheels, unpacked when they are first needed."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from cudev.base import console, files
from cudev.base.errors import FailedError
from cudev.project.repository import Repository
from cudev.workspace import wheel_pins
from cudev.workspace.environments import Environment, Workspace


@dataclass(frozen=True)
class UnpackedWheels:
    """Pinned wheels, merged into one directory."""

    repository: Repository
    name: str
    title: str
    pins: wheel_pins.Pins
    # Where a member goes, given its wheel's file name and the parts of its own. None leaves it out.
    place: Callable[[str, tuple[str, ...]], Path | None]
    # The Python that they are for, unless they serve any.
    python: str = ""

    @property
    def root(self) -> Path:
        return unpacked_root(self.repository, self.name)

    def condition(self) -> str:
        """Why they would have to be installed. Empty when the directory holds the pinned files."""
        stamp = files.read_stamp(self.root / "installed.json")
        if stamp.get("pins") != self.pins:
            return "differs from the pins" if stamp else Workspace.ABSENT
        for name, size in stamp["sizes"].items():
            if not (self.root / name).is_file() or (self.root / name).stat().st_size != size:
                return f"its {name} is missing or was changed"
        return ""

    def install(self, environment: Environment) -> Path:
        if self.condition():
            with files.locked(self.repository.lock_path(f"toolkit-{self.name}"), f"another install of {self.title}"):
                if self.condition():
                    with console.step(f"Installing {self.title}"):
                        self._replace(environment)
        return self.root

    def download(self, environment: Environment, into: Path) -> list[Path]:
        """The wheels themselves, each held to its pin."""
        # Imported late, because a build with nothing to do should not wait for it.
        from cudev.workspace import downloads

        return downloads.download_pinned(environment, self.pins, into, self.python)

    def _replace(self, environment: Environment) -> None:
        # Imported late, because a build with nothing to do should not wait for them.
        import tempfile

        from cudev.base import archives

        # Under a fixed name, so that what a killed run leaves is removed by the next.
        partial = self.root.with_name(f"{self.name}.partial")
        files.remove_tree(partial)
        partial.mkdir(parents=True)
        with tempfile.TemporaryDirectory(dir=partial) as name:
            tree = Path(name, "tree")
            for wheel in self.download(environment, Path(name)):
                try:
                    self._unpack(wheel, tree)
                except archives.ArchiveError as error:
                    raise FailedError(f"{wheel.name} {error}.", "Nothing was installed.") from error
            sizes = {str(path.relative_to(tree)): path.stat().st_size for path in tree.rglob("*") if path.is_file()}
            files.write_stamp(tree / "installed.json", {"version": 1, "pins": self.pins, "sizes": sizes})
            files.remove_tree(self.root)
            tree.rename(self.root)
        partial.rmdir()

    def _unpack(self, wheel: Path, tree: Path) -> None:
        from cudev.base import archives

        with archives.open_zip(wheel) as archive:
            for member in archive.infolist():
                name = PurePosixPath(member.filename)
                is_plain = not (member.is_dir() or name.is_absolute() or ".." in name.parts)
                if is_plain and (place := self.place(wheel.name, name.parts)):
                    path = tree / place
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with archive.open(member) as source, path.open("wb") as target:
                        shutil.copyfileobj(source, target)
                    if (member.external_attr >> 16) & 0o100:
                        path.chmod(0o755)


def unpacked_root(repository: Repository, name: str) -> Path:
    return repository.state_dir / "toolkits" / name
