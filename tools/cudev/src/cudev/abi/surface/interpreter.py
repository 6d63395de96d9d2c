"""Chooses the Python that imports what `abi diff` inspects, and the toolkit that it was built on."""

import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name

from cudev.abi.surface.inspection import Inspector
from cudev.abi.surface.trees import Tree
from cudev.base import console
from cudev.base.errors import UsageError
from cudev.build import builder
from cudev.build.configuration import Configuration
from cudev.project import platforms
from cudev.project.flavours import Flavour
from cudev.project.platforms import HOST
from cudev.project.registry import Registry
from cudev.project.repository import Repository, checkout_around
from cudev.workspace import emulators, pixi
from cudev.workspace.environments import Workspace


def named(python: str) -> Inspector:
    if (found := shutil.which(python)) is None:
        raise UsageError(f"there is no Python at '{python}'.", "Give --python the path or the name of an interpreter.")
    return Inspector(Path(found).absolute())


def default(
    directory: Path, cuda: int | None, inspected: Sequence[Tree], platform: str = HOST, *, supply: bool = True
) -> Inspector:
    """A line's environment, from the workspace at `directory` or else cudev's own. Without either, this Python.

    With `supply`, the dependencies that the trees lack are built.
    """
    if (repository := _workspace_near(directory)) is None:
        if platform != HOST:
            raise UsageError(f"only a checkout pins the Python of {platform}.", "Name one with -C.")
        return Inspector(Path(sys.executable), os.environ)
    registry = repository.registry
    lines = registry.select_lines("all", platform)
    line = next((line for line in lines if line.major == cuda), lines[-1])
    emulators.require(platforms.named(platform))
    flavour = Flavour(python=_python_for(registry, platform, inspected), platform=platform)
    configuration = Configuration.prepare(Workspace(repository), line, flavour)

    # A wheel of core imports only beside bindings. Unless it came with some, it gets this checkout's.
    present = [
        [package for package in registry.packages if canonicalize_name(package.distribution) in tree.distributions]
        for tree in (inspected if supply else ())
    ]
    lacking = {name for own in present for package in own for name in set(package.depends) - {p.name for p in own}}
    if lacking:
        builder.build(configuration, registry.with_dependencies(lacking))
    path = (configuration.site,) if lacking else ()
    if configuration.cross:
        console.note(f"The package is imported on the Python of {platform}, emulated.")
        return replace(Inspector.of(configuration), path=path)
    return Inspector(configuration.environment.python, configuration.environment.variables(), path)


def _python_for(registry: Registry, platform: str, inspected: Sequence[Tree]) -> str:
    """Another platform's Python cannot be named by its path, so the extension modules say which it is."""
    names = [path.name for tree in inspected for paths in tree.modules.values() for path in paths]
    layouts = {each: platforms.named(platform).python_layout(each) for each in registry.pythons_on(platform)}
    fitting = (each for each, layout in layouts.items() if any(n.endswith(layout.extension_suffix) for n in names))
    return "" if platform == HOST else next(fitting, "")


def registered_toolkit(directory: Path, tree: Tree, platform: str = HOST) -> Configuration | None:
    """For a release of a line's own package, whose major and minor are its toolkit's. This may install it."""
    if (repository := _workspace_near(directory)) is None:
        return None
    own = [canonicalize_name(each.distribution) for each in repository.registry.packages if each.has_line_versions]
    versions = [tree.distributions[name] for name in own if name in tree.distributions]
    for line in repository.registry.all_lines:
        if platform in (HOST, *line.platforms) and any(version.startswith(f"{line.series}.") for version in versions):
            return Configuration.prepare(Workspace(repository), line, Flavour(platform=platform))
    return None


def _workspace_near(directory: Path) -> Repository | None:
    roots = (checkout_around(directory), checkout_around(Path(__file__)))
    return next((Repository(root) for root in roots if root and (root / pixi.MANIFEST).is_file()), None)
