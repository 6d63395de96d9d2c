"""Whether a directory holds exactly the files of a release, judged by their contents as well as their names."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from email.message import Message
from itertools import islice
from pathlib import Path

from cudev.base import archives
from cudev.base.errors import FailedError
from cudev.base.files import sha256
from cudev.base.wheels import ANY_PYTHON, Wheel, abi_tag, headers, stem
from cudev.distribution import binaries, conda, merging
from cudev.distribution.manifest import MANIFEST, UNREADABLE, Manifest
from cudev.distribution.packager import by_distribution
from cudev.distribution.sources import home_of, pin
from cudev.project import patterns, platforms, shipping
from cudev.project.platforms import HOST, NATIVE
from cudev.project.registry import Registry, Target
from cudev.release.candidate import Candidate

SUFFIXES = (".whl", ".tar.gz", ".conda")
_NAMES = {
    "wheel": re.compile(r"(?P<name>[^-]+)-(?P<version>[^-]+)(?:-\d[^-]*)?-[^-]+-(?P<variant>[^-]+)-[^-]+\.whl"),
    "sdist": re.compile(r"(?P<name>.+)-(?P<version>[^-]+)\.tar\.gz(?P<variant>)"),
    "conda": re.compile(r"(?P<name>.+)-(?P<version>[^-]+)-(?P<variant>(?:py\d+t?_)?cuda\d+)_[^-]+\.conda"),
}

type Slot = tuple[str, str, str]
"""A place for exactly one file: its format, its distribution's stem, and its Python, platform or major."""


def release_files(dist: Path) -> list[Path]:
    """Everything but the manifest and the channel's indexes."""
    paths = sorted(path for path in dist.rglob("*") if path.is_file() and path != dist / MANIFEST)
    return [path for path in paths if not path.relative_to(dist).match(f"{conda.CHANNEL}/*/{conda.INDEX}")]


def problems(candidate: Candidate, dist: Path, pythons: Sequence[str], shipped: Sequence[str]) -> Iterator[str]:
    projects = {stem(halves[0].package.distribution): halves for halves in by_distribution(candidate.tag.targets)}
    with_conda = (dist / conda.CHANNEL).is_dir() or any(dist.glob("*.conda"))
    expected = dict(_slots(candidate.registry, projects, pythons, shipped, with_conda=with_conda))
    filled: dict[Slot, list[str]] = defaultdict(list)
    for path in release_files(dist):
        label = path.relative_to(dist).as_posix()
        kind, parts = next(((k, m) for k, pattern in _NAMES.items() if (m := pattern.fullmatch(path.name))), ("", None))
        if parts is None:
            yield f"{label}: this is not a wheel, an sdist or a conda package."
        elif (name := stem(parts["name"])) not in projects:
            yield f"{label}: {parts['name']} is a foreign package, which {candidate.name} does not release."
        elif parts["version"] != candidate.tag.version:
            yield f"{label}: {_wrong_version(parts['version'], candidate)}."
        elif (slot := (kind, name, parts["variant"] + _on(_platform_of(path.name)))) not in expected:
            yield f"{label}: '{slot[2]}' is not among the Pythons, platforms and lines of this release."
        else:
            filled[slot].append(label)
            yield from (f"{label}: {problem}." for problem in _inside(kind, path, projects[name], candidate))
    for slot, description in expected.items():
        if not filled[slot]:
            yield f"{description} is missing."
        elif len(filled[slot]) > 1:
            yield f"{description} has a duplicate: {', '.join(filled[slot])}."
    yield from _manifest(candidate, dist)


def _slots(
    registry: Registry,
    projects: dict[str, list[Target]],
    pythons: Sequence[str],
    shipped: Sequence[str],
    *,
    with_conda: bool,
) -> Iterator[tuple[Slot, str]]:
    for name, halves in projects.items():
        package = halves[0].package
        yield ("sdist", name, ""), f"the sdist of {package.distribution}"
        own = (
            [HOST]
            if package.metapackage
            else [each for each in shipping.platforms_of(registry, halves) if each in shipped]
        )
        for python in [""] if package.metapackage else pythons:
            subject = package.distribution + (f" for Python {python}" if python else "")
            for where in (_on(each) for each in own if python in ("", *registry.pythons_on(each))):
                yield (
                    ("wheel", name, (abi_tag(python) if python else ANY_PYTHON) + where),
                    f"the wheel of {subject}{where}",
                )
            for major in [half.lines[0].major for half in halves] if with_conda else ():
                variant = f"{conda.python_tag(python) if python else ''}cuda{major}"
                yield ("conda", name, variant), f"the conda package of {subject} and CUDA {major}"


def _platform_of(file_name: str) -> str:
    return (platforms.of_wheel(file_name) or NATIVE).name


def _on(platform: str) -> str:
    return "" if platform == HOST else f" on {platform}"


def _wrong_version(version: str, candidate: Candidate) -> str:
    tag = candidate.tag
    if "+" in version or ".dev" in version:
        return f"{version} is a {'local' if '+' in version else 'development'} version, and not {tag.version}"
    if tag.line and not version.startswith(f"{tag.line.major}."):
        return f"{version} belongs to another line than {tag.name}"
    return f"its version is {version}, and not {tag.version}"


def _inside(kind: str, path: Path, halves: Sequence[Target], candidate: Candidate) -> Iterator[str]:
    """A conda package is held to the manifest's hash alone: its recipe's tests have looked inside it."""
    try:
        if kind == "wheel":
            yield from _wheel(Wheel.read(path), halves, candidate)
        elif kind == "sdist":
            yield from _sdist(path, halves[0], candidate)
    except FailedError as error:
        yield error.cause.removeprefix(f"{path.name}: ").rstrip(".")
    except archives.ArchiveError as error:
        yield f"this {error}"


def _wheel(wheel: Wheel, halves: Sequence[Target], candidate: Candidate) -> Iterator[str]:
    package = halves[0].package
    yield from wheel.problems()
    if wheel.metadata:
        yield from _metadata(wheel.metadata, halves[0], candidate)
    if package.metapackage:
        return
    platform = platforms.named(_platform_of(wheel.file_name))
    if not platform.is_windows and not all(tag.startswith("manylinux") for tag in wheel.platform.split(".")):
        yield f"its platform {wheel.platform} is not a manylinux tag"
    elif not platforms.of_wheel(wheel.file_name):
        yield f"its platform {wheel.platform} is none of this release's"
    yield from islice(binaries.problems(wheel, platform), 1)
    held = shipping.targets_on(candidate.registry, halves, platform.name)
    if len(halves) > 1 and (majors := {half.lines[0].major for half in held}) != merging.majors(wheel):
        yield f"it holds the builds for CUDA {sorted(merging.majors(wheel))}, and not {sorted(majors)}"
    for name in wheel.files:
        if name.endswith("/_version.py") and f'"{wheel.version}"'.encode() not in (data := wheel.files[name]):
            yield f"{name} reports another version: {data.decode(errors='replace').strip()}"
    for module in package.imports_on(platform.name):
        if not any(name.startswith(tuple(module.replace(".", "/") + end for end in "./")) for name in wheel.files):
            yield f"it lacks the module {module}"


def _sdist(path: Path, target: Target, candidate: Candidate) -> Iterator[str]:
    with archives.open_tar(path) as archive:
        members = {member.name.partition("/")[2]: member for member in archive if member.isfile()}
        info = archive.extractfile(members["PKG-INFO"]) if "PKG-INFO" in members else None
        archives.require_small_metadata("PKG-INFO", members["PKG-INFO"].size if info else 0)
        metadata = headers(info.read() if info else b"")
    claimed = (stem(metadata.get("Name", "")), metadata.get("Version"))
    if claimed != (stem(target.package.distribution), candidate.tag.version):
        yield f"its PKG-INFO is that of {claimed[0]} {claimed[1]}" if info else "it lacks PKG-INFO"
    else:
        yield from _metadata(metadata, target, candidate)
    sources = (
        [] if target.package.metapackage else [home_of(target), *map(target.lines[0].expand, target.package.shared)]
    )
    for needed in ("pyproject.toml", *sources):
        if not any(patterns.covers([needed], name) for name in members):
            yield f"it lacks {needed}"


def _metadata(metadata: Message, target: Target, candidate: Candidate) -> Iterator[str]:
    """Another line's package, or NVIDIA's, may carry the very name and version of ours. Its summary differs."""
    try:
        project = tomllib.loads(candidate.read(f"{home_of(target)}/pyproject.toml") or "").get("project", {})
    except tomllib.TOMLDecodeError:
        project = {}
    if metadata.get("Summary") != project.get("description"):
        yield f"it was not built from {home_of(target)}, as its summary is {metadata.get('Summary')!r}"
    if target.package.metapackage:
        required = [text.replace(" ", "") for text in metadata.get_all("Requires-Dist", [])]
        for other in candidate.tag.targets:
            if other != target and (wanted := other.package.distribution + pin(candidate.tag.version)) not in required:
                yield f"it does not require {wanted}"


def _manifest(candidate: Candidate, dist: Path) -> Iterator[str]:
    if (manifest := Manifest.read(dist)) is None:
        yield f"{UNREADABLE}. `cudev dist` writes it."
        return
    if manifest.commit != candidate.commit or manifest.modified:
        source = f"{manifest.commit}{' with changes' if manifest.modified else ''}"
        yield f"{MANIFEST}: the files were built from {source}, but {candidate.where} is {candidate.commit}."
    for path in release_files(dist):
        entry = manifest.files.get(label := path.relative_to(dist).as_posix())
        if entry and entry.sha256 != sha256(path):
            yield f"{label}: its hash is not the one in {MANIFEST}."
        elif not entry and label.endswith(SUFFIXES):
            yield f"{label}: {MANIFEST} does not list it."
