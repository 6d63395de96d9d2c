"""Building the distributions of some targets, and handing them over together."""

import tempfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

from cudev.base import console
from cudev.base.errors import UsageError
from cudev.base.wheels import Wheel
from cudev.distribution import conda, delivery, merging, own_backend
from cudev.distribution.backend import Backend
from cudev.distribution.sources import Sources
from cudev.project import shipping
from cudev.project.platforms import BUILT, HOST
from cudev.project.registry import REGISTRY_PATH, Registry, Target
from cudev.workspace.environments import Workspace


class Format(StrEnum):
    WHEEL = "wheel"
    SDIST = "sdist"
    CONDA = "conda"


def build_distributions(
    workspace: Workspace,
    targets: Sequence[Target],
    pythons: Sequence[str],
    out: Path,
    formats: Collection[Format] = (Format.WHEEL,),
    *,
    sources: Sources | None = None,
    platforms: Sequence[str] = (HOST,),
) -> list[Path]:
    """Build into `out`, which gets no file unless all were built. The default source is the workspace's own.

    Each target gets wheels for those of `platforms` that it has.
    """
    sources = sources or Sources(workspace.repository)
    registry = sources.repository.registry
    # A version that cannot be known stops the run before anything is built.
    versions = {target: sources.version(target) for target in targets}
    if Format.CONDA in formats and not conda.can_package(targets):
        raise UsageError(
            "a toolkit from wheels has no conda packages, as conda-forge could not supply their libraries.",
            "Leave out --format conda, or name a bare major.",
        )
    if Format.CONDA in formats and HOST not in platforms:
        raise UsageError(f"conda packages are built for {HOST} alone.", "Leave out --format conda, or --platform.")
    for platform in platforms if Format.WHEEL in formats else ():
        if not {*pythons} & {*registry.pythons_on(platform)}:
            remedy = f"Give --python one of {', '.join(registry.pythons_on(platform))}."
            raise UsageError(f"{REGISTRY_PATH} has no Python {', '.join(pythons)} for {platform}.", remedy)
    delivery.prepare(out)
    workspace.repository.build_dir.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="dist-", dir=workspace.repository.build_dir) as name:
        staging = Path(name)
        own: dict[str, list[Target]] = {}
        for target in filter(sources.has_own_backend, targets):
            own.setdefault(target.name if target.package.follows_line else target.package.name, []).append(target)
        for halves in own.values():
            wanted = pythons if Format.WHEEL in formats else ()
            own_backend.distribute(
                workspace, sources, halves, wanted, staging, sdist=Format.SDIST in formats, platforms=platforms
            )
        for halves in by_distribution([target for target in targets if not sources.has_own_backend(target)]):
            first = halves[0]
            if Format.SDIST in formats:
                with console.step(f"Packing the sdist of {first.package.distribution} {versions[first]}"):
                    Backend(workspace, pythons[0]).sdist(first, sources.tree(first), staging)
            if Format.WHEEL in formats:
                for backend in _backends(workspace, registry, halves, pythons, platforms):
                    _wheel(backend, sources, halves).write(staging)
        if Format.CONDA in formats:
            conda.build_channel(workspace, sources, targets, pythons, out, staging)
        return delivery.deliver(staging, out, sources, targets)


def by_distribution(targets: Sequence[Target]) -> list[list[Target]]:
    """The targets of a package that share their tags are the halves of one distribution."""
    groups: dict[tuple[str, str], list[Target]] = {}
    for target in targets:
        groups.setdefault((target.package.name, target.tag or target.name), []).append(target)
    return list(groups.values())


def all_halves(registry: Registry, target: Target) -> list[Target]:
    return next(halves for halves in by_distribution(registry.targets) if target in halves)


def _backends(
    workspace: Workspace, registry: Registry, halves: Sequence[Target], pythons: Sequence[str], platforms: Sequence[str]
) -> list[Backend]:
    if halves[0].package.metapackage:
        return [Backend(workspace, pythons[0])]
    return [
        Backend(workspace, python, BUILT[platform])
        for platform in platforms
        for python in pythons
        if python in registry.pythons_on(platform) and shipping.targets_on(registry, halves, platform)
    ]


def _wheel(backend: Backend, sources: Sources, halves: Sequence[Target]) -> Wheel:
    registry, platform = sources.repository.registry, backend.platform.name
    wheels = {}
    for half in halves:
        if line := shipping.toolkit_for(registry, half, platform):
            with console.step(f"Building the wheel of {half.name} for {backend.title}"):
                tree = sources.tree(half)
                is_pure = half.package.metapackage
                wheels[line.major] = (
                    backend.pure_wheel(half, tree) if is_pure else backend.compiled_wheel(half, line, tree)
                )
    whole = all_halves(registry, halves[0])
    if len(whole) == 1:
        return next(iter(wheels.values()))
    merged, is_whole = merging.merge(wheels), len(wheels) == len(shipping.targets_on(registry, whole, platform))
    # A build number in its name keeps a part from passing for the whole.
    return merged if is_whole else replace(merged, build="_".join(map(str, wheels)) + "only")
