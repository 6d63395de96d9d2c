"""Reading, verifying and writing wheels."""

import base64
import csv
import hashlib
import io
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from email.message import Message
from email.parser import HeaderParser
from pathlib import Path

from packaging.tags import parse_tag
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from cudev.base import archives
from cudev.base.errors import FailedError
from cudev.base.files import is_executable

ANY_PYTHON = "none"
_EARLIEST_ZIP_TIME = (1980, 1, 1, 0, 0, 0)


def stem(distribution: str) -> str:
    """A distribution's name as file names spell it."""
    return canonicalize_name(distribution).replace("-", "_")


def abi_tag(python: str) -> str:
    return f"cp{python.replace('.', '')}"


def headers(text: bytes) -> Message:
    return HeaderParser().parsestr(text.decode(errors="replace"))


class _Members(Mapping[str, bytes]):
    """A wheel's files. They stay compressed until one is asked for, and are hashed as a stream."""

    def __init__(self, zipped: bytes) -> None:
        self.summaries: dict[str, tuple[bytes, int]] = {}
        with archives.open_zip(io.BytesIO(zipped)) as archive:
            for member in (member for member in archive.infolist() if not member.is_dir()):
                if member.filename in self.summaries:
                    raise archives.ArchiveError("holds a file twice")
                if member.filename.endswith((".dist-info/METADATA", ".dist-info/WHEEL", ".dist-info/RECORD")):
                    archives.require_small_metadata(member.filename, member.file_size)
                digest = hashlib.sha256()
                with archive.open(member) as stream:
                    while chunk := stream.read(1 << 20):
                        digest.update(chunk)
                self.summaries[member.filename] = digest.digest(), member.file_size
        self._archive = zipfile.ZipFile(io.BytesIO(zipped))

    def __getitem__(self, name: str) -> bytes:
        return self._archive.read(name)

    def __contains__(self, name: object) -> bool:
        return name in self.summaries

    def __iter__(self) -> Iterator[str]:
        return iter(self.summaries)

    def __len__(self) -> int:
        return len(self.summaries)


@dataclass(frozen=True)
class Wheel:
    """What a wheel's file name claims, and what it holds."""

    name: str
    version: str
    build: str
    python: str
    abi: str
    platform: str
    files: Mapping[str, bytes]

    @classmethod
    def read(cls, path: Path) -> "Wheel":
        remedy = "Build it again with `cudev dist`."
        try:
            parse_wheel_filename(path.name)
            archives.require_small(path.stat().st_size)
            files = _Members(path.read_bytes())
        except InvalidWheelFilename as error:
            raise FailedError(f"{path.name}: this is not the name of a wheel.", remedy) from error
        except archives.ArchiveError as error:
            raise FailedError(f"{path.name}: this {error}.", remedy) from error
        if outside := [name for name in files if name.startswith("/") or ".." in name.split("/")]:
            raise FailedError(f"{path.name}: {outside[0]} would be installed outside the package.", remedy)
        name, version, *build, python, abi, platform = path.stem.split("-")
        return cls(name, version, "".join(build), python, abi, platform, files)

    @property
    def file_name(self) -> str:
        return "-".join(filter(None, [self.name, self.version, self.build, self.tag])) + ".whl"

    @property
    def tag(self) -> str:
        return f"{self.python}-{self.abi}-{self.platform}"

    @property
    def info(self) -> str:
        return f"{self.name}-{self.version}.dist-info"

    @property
    def metadata(self) -> Message:
        return headers(self.files.get(f"{self.info}/METADATA", b""))

    def problems(self) -> list[str]:
        """Where the contents contradict the file's name, or the RECORD."""
        if missing := [name for name in ("METADATA", "WHEEL", "RECORD") if f"{self.info}/{name}" not in self.files]:
            others = sorted({name.split("/")[0] for name in self.files if ".dist-info/" in name} - {self.info})
            return [f"{self.info} lacks {', '.join(missing)}" + (f"; the wheel holds {others[0]}" if others else "")]
        found = []
        claimed = (stem(self.metadata.get("Name", "")), self.metadata.get("Version"))
        if claimed != (stem(self.name), self.version):
            found.append(f"its METADATA is that of {claimed[0]} {claimed[1]}")
        tags = headers(self.files[f"{self.info}/WHEEL"]).get_all("Tag", [])
        if set(tags) != set(map(str, parse_tag(self.tag))):
            found.append(f"its WHEEL file has the tags {', '.join(tags)}")
        text = self.files[f"{self.info}/RECORD"].decode(errors="replace")
        recorded = {row[0]: row for row in csv.reader(text.splitlines()) if row}
        actual = {row[0]: row for row in self._record()}
        for name in sorted(recorded.keys() | actual.keys()):
            if name not in recorded:
                found.append(f"its RECORD omits {name}")
            elif name not in actual:
                found.append(f"its RECORD lists {name}, which is missing")
            elif recorded[name] != actual[name]:
                found.append(f"its RECORD has the wrong hash or size for {name}")
        return found

    def write(self, directory: Path) -> Path:
        """Write it with a new RECORD. The bytes depend on nothing but the files' names and contents."""
        record = io.StringIO()
        csv.writer(record, lineterminator="\n").writerows(self._record())
        contents = {**self.files, f"{self.info}/RECORD": record.getvalue().encode()}
        directory.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(directory / self.file_name, "w") as archive:
            for name, *_ in self._record():
                member, content = zipfile.ZipInfo(name, _EARLIEST_ZIP_TIME), contents[name]
                member.external_attr = (0o100755 if name.endswith(".so") or is_executable(content) else 0o100644) << 16
                archive.writestr(member, content, zipfile.ZIP_DEFLATED, compresslevel=9)
        return directory / self.file_name

    def _record(self) -> list[list[str]]:
        own = f"{self.info}/RECORD"
        rows = []
        for name in sorted(self.files.keys() - {own}, key=lambda name: (name.startswith(self.info), name)):
            if isinstance(self.files, _Members):
                digest, size = self.files.summaries[name]
            else:
                digest, size = hashlib.sha256(self.files[name]).digest(), len(self.files[name])
            rows.append([name, f"sha256={base64.urlsafe_b64encode(digest).decode().rstrip('=')}", str(size)])
        return [*rows, [own, "", ""]]
