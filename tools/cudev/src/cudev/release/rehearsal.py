"""A whole release, made in a temporary clone."""

import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from cudev.base import console, files, git
from cudev.base.errors import UsageError
from cudev.base.wheels import Wheel, abi_tag, stem
from cudev.distribution import conda, delivery
from cudev.distribution.backend import Backend, log_path
from cudev.distribution.packager import Format, build_distributions
from cudev.distribution.sources import Sources
from cudev.project import shipping
from cudev.project.platforms import BUILT, HOST, NATIVE, of_wheel
from cudev.project.repository import Repository
from cudev.release import checks, installing
from cudev.release.candidate import Candidate
from cudev.workspace import cross_pins, emulators, pins, pixi
from cudev.workspace.environments import Workspace
from cudev.workspace.wheel_pins import WHEEL_PINS_PATH


def rehearse(
    workspace: Workspace,
    candidate: Candidate,
    pythons: Sequence[str],
    formats: Collection[Format],
    out: Path | None,
    platforms: Sequence[str] = (HOST,),
) -> list[str]:
    """Returns the names of the release's files, which reach `out` only when every step has passed."""
    checks.require_releasable(candidate)
    for platform in platforms:
        emulators.require(BUILT[platform])
    if Format.CONDA in formats and not conda.can_package(candidate.tag.targets):
        console.note(f"{candidate.name} gets no conda packages, because its toolkit comes from wheels.")
        formats = [each for each in formats if each != Format.CONDA]
    if out is not None:
        delivery.prepare(out)
        if out.exists() and any(out.iterdir()):
            raise UsageError(f"{out} is not empty, and a release's files stand alone.", "Empty it, or name another.")
    if not candidate.tagged and git.has_changes(candidate.repository.root):
        console.note("warning: this rehearses HEAD, without the changes in the working tree.")
    with tempfile.TemporaryDirectory(prefix="cudev-") as name:
        scratch = Path(name)
        sources = Sources(_tagged_clone(candidate, scratch / "clone"), candidate.tag)
        workspace = _workspace_for(sources.repository, workspace)
        dist = scratch / "dist"
        built = build_distributions(
            workspace, candidate.tag.targets, pythons, dist, formats, sources=sources, platforms=platforms
        )
        checks.require_releasable(Candidate.find(sources.repository, candidate.name), dist, pythons, platforms)
        backends = [
            Backend(workspace, python, BUILT[platform])
            for platform in platforms
            for python in pythons
            if python in candidate.registry.pythons_on(platform)
        ]
        _rebuild(backends[0], candidate, dist)
        for backend in backends:
            _install(backend, candidate, sources, dist)
        if out is not None:
            delivery.deliver(dist, out, sources, candidate.tag.targets)
        return [path.relative_to(dist).as_posix() for path in built]


def _tagged_clone(candidate: Candidate, clone: Path) -> Repository:
    source = candidate.repository.root
    git.output(source, "clone", "--quiet", "--shared", "--no-checkout", "--config=core.autocrlf=false", ".", str(clone))
    git.output(clone, "checkout", "--quiet", "--detach", candidate.commit)
    git.output(clone, "update-ref", f"refs/tags/{candidate.name}", candidate.commit)
    if mirrors := files.read_text(source / ".pixi/config.toml"):
        files.write_text(clone / ".pixi/config.toml", mirrors)
    return Repository(clone)


def _workspace_for(clone: Repository, own: Workspace) -> Workspace:
    """The user's environments and compiled objects serve, unless the tagged source pins others."""
    conda_pins = pixi.LOCK if git.is_tracked(clone.root, pixi.LOCK) else pins.PINS_PATH
    same = all(
        files.read_text(clone.root / name) == files.read_text(own.repository.root / name)
        for name in (pixi.MANIFEST, conda_pins, WHEEL_PINS_PATH, cross_pins.CROSS_PINS_PATH)
    )
    if same:
        return own
    # The log that an error names must outlive the clone.
    kept, link = (log_path(each, "any").parent for each in (own, Workspace(clone)))
    kept.mkdir(parents=True, exist_ok=True)
    link.parent.mkdir()
    link.symlink_to(kept)
    return Workspace(clone)


def _rebuild(backend: Backend, candidate: Candidate, dist: Path) -> None:
    for target in candidate.tag.targets:
        if line := shipping.toolkit_for(candidate.registry, target, backend.platform.name):
            name = f"{stem(target.package.distribution)}-{candidate.tag.version}"
            released = next(path for path in _wheels(dist, backend) if path.name.startswith(f"{name}-"))
            with console.step(f"Rebuilding {target.name} from its sdist"):
                installing.rebuild_from_sdist(backend, line, dist / f"{name}.tar.gz", Wheel.read(released))


def _install(backend: Backend, candidate: Candidate, sources: Sources, dist: Path) -> None:
    registry, released, platform = candidate.registry, candidate.tag.targets, backend.platform
    lines = [line for target in released for line in target.lines]
    if platform != NATIVE:
        lines = [line for target in released if (line := shipping.toolkit_for(registry, target, platform.name))]
    for line in dict.fromkeys(lines):
        packages = {each.package for target in released for each in sources.requirements(target)}
        required = [each for each in registry.targets if each.package in packages and each.serves(line)]
        needed = []
        if others := [each for each in required if each not in released]:
            needed = build_distributions(
                backend.workspace,
                others,
                [backend.python],
                dist.with_name("needed"),
                sources=sources,
                platforms=[platform.name],
            )
        install = installing.install_and_compile if platform == NATIVE else installing.install_and_emulate
        how = "" if platform == NATIVE else " (emulated)"
        with console.step(f"Installing for CUDA {line.name} and {backend.title}, and compiling a kernel{how}"):
            install(backend, line, _wheels(dist, backend), needed, sources.repository.root)


def _wheels(dist: Path, backend: Backend) -> list[Path]:
    compiled = [
        path for path in dist.glob(f"*-{abi_tag(backend.python)}-*.whl") if of_wheel(path.name) == backend.platform
    ]
    return [*compiled, *dist.glob("*-none-any.whl")]
