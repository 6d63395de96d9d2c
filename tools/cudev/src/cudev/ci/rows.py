"""Running one row of the matrix: wheels, installed in a virtual environment of their own, under the usual suites."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import tomlkit

from cudev.base import console, files, process
from cudev.base.errors import FailedError, UnavailableError
from cudev.base.wheels import ANY_PYTHON, abi_tag, stem
from cudev.build import builder
from cudev.build.configuration import Configuration, line_directory
from cudev.ci.jobs import can_test
from cudev.ci.matrix_file import Matrix, Row, fill_in
from cudev.distribution.backend import python_environment
from cudev.project.flavours import USUAL
from cudev.project.registry import Package, Registry, Suite, Target, When
from cudev.project.repository import Repository
from cudev.testing.results import Result
from cudev.testing.runner import Runner
from cudev.workspace import pixi, toolkits
from cudev.workspace.environments import Environment, Workspace, search_path

_PTDS = "CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM"


@dataclass(frozen=True)
class _Installed(Configuration):
    """Stands in for a source build. The tests' own helpers are still compiled with the line's pinned toolkit."""

    @property
    def site(self) -> Path:
        return next(self.environment.prefix.glob("lib/python*/site-packages")).resolve()

    def variables(self) -> dict[str, str]:
        return {**super().variables(), "CUDEV_FROM_WHEELS": "1"}


def directory(workspace: Workspace, row: Row) -> Path:
    name = re.sub(r"[^\w.]+", "-", row.label)
    if row.env or row.packages or row.own_runner:
        name = f"{name[:48]}-{files.digest(row.label)[:8]}"
    return line_directory(workspace.repository, row.line) / f"row-{name}"


def needed_targets(registry: Registry, row: Row, tested: Sequence[Target]) -> list[Target]:
    """The targets whose wheels the row installs. The rest of what it needs is published."""
    packages = registry.with_dependencies(target.package.name for target in tested)
    return [target for target in registry.targets if target.package in packages and can_test(row, target)]


def for_python(row: Row, wheels: Sequence[Path]) -> list[Path]:
    abis = (ANY_PYTHON, abi_tag(row.python))
    return [path for path in wheels if path.suffix == ".whl" and path.name.split("-")[-2] in abis]


def packages_in(registry: Registry, wheels: Sequence[Path]) -> list[Package]:
    present = {path.name.partition("-")[0] for path in wheels}
    return [package for package in registry.packages if stem(package.distribution) in present]


def run(runner: Runner, matrix: Matrix, row: Row, tested: Sequence[Target], wheels: Sequence[Path]) -> list[Result]:
    registry = runner.workspace.repository.registry
    ours = for_python(row, wheels)
    floors = [] if row.on_pin else _floors(runner.workspace.repository, row, tested)
    requirements = [*map(str, ours), *matrix.install["tools"], *row.packages, *floors]
    installed = _install(runner.workspace, matrix, row, requirements)
    _require_ours(installed, ours)
    builder.check_imports(installed, packages_in(registry, ours))
    # For a metapackage, this is the whole test.
    install = Result("install", row.line.major, passed=len(ours))
    return [install, *runner.on_wheels(suites(registry, row, tested), installed)]


def suites(registry: Registry, row: Row, tested: Sequence[Target]) -> list[Suite]:
    """A package with suites for the per-thread stream runs those on a PTDS row. Any other runs its usual suites."""
    chosen: list[Suite] = []
    for target in tested:
        own = [
            s for s in registry.suites_up_to(When.TEST) if s.package == target.package.name and (row.gpu or not s.gpu)
        ]
        per_thread = [suite for suite in own if _PTDS in suite.env]
        if row.ptds:
            chosen += per_thread or [replace(suite, env={**suite.env, _PTDS: "1"}) for suite in own]
        else:
            chosen += [suite for suite in own if suite not in per_thread]
    # What the row sets outlasts a suite's `unset`.
    return [replace(suite, env=dict(row.env) | suite.env) for suite in chosen]


def _floors(repository: Repository, row: Row, tested: Sequence[Target]) -> list[str]:
    """The oldest releases of the line's own packages that the tested ones accept."""
    registry = repository.registry
    floors = {
        f"{dependency.distribution}=={floor}"
        for target in needed_targets(registry, row, tested)
        for dependency in map(registry.package, target.package.depends)
        if dependency.follows_line and (floor := repository.floor(target.package, dependency, row.line))
    }
    if floors:
        return sorted(floors)
    raise FailedError(
        f"no package of this row declares its oldest bindings for CUDA {row.line.major}.",
        "Declare that minimum version in the package's pyproject.toml.",
    )


def _install(workspace: Workspace, matrix: Matrix, row: Row, requirements: list[str]) -> _Installed:
    work, venv = directory(workspace, row), directory(workspace, row) / "venv"
    python, pinned = python_environment(workspace, row.python), workspace.environment(row.line.environment())
    toolkit = [fill_in(text, row.toolkit) for text in matrix.install[row.source]]
    # cuda-pathfinder looks among the installed wheels, then in CONDA_PREFIX, so only one of them may have a toolkit.
    if row.source == "wheels":
        libraries, requirements = python.prefix, requirements + toolkit
    else:
        libraries = pinned.prefix if row.on_pin else _conda_toolkit(workspace, row, toolkit)
    path = search_path(venv / "bin", python.activation["PATH"], pinned.activation["PATH"])
    activation = {**pinned.activation, **dict(row.env), "PATH": path, "CONDA_PREFIX": str(libraries)}
    environment = Environment(row.label, venv, activation | ({} if row.on_pin else {"CUDEV_ON_FLOOR": "1"}))
    files.remove_tree(venv)
    work.mkdir(parents=True, exist_ok=True)
    create = [str(python.python), "-m", "venv", "--system-site-packages", "--without-pip", str(venv)]
    fill = [str(environment.python), "-m", "pip", "install", "--quiet", "--no-compile", "--", *requirements]
    with console.step(f"Installing the wheels for {row.label}"):
        for command in (create, fill):
            if (done := process.capture(command, cwd=work, env=environment.variables())).status != 0:
                offline = "Retrying" in done.stderr
                raise (UnavailableError if offline else FailedError)(
                    f"the wheels do not install:\n{done.stderr.strip()}",
                    "Check the network." if offline else "Correct their dependencies, or the matrix's [install].",
                )
    headers = replace(toolkits.toolkit(workspace, row.line, pinned), prefix=None)
    return _Installed(workspace.repository, row.line, environment, USUAL, work, headers)


def _conda_toolkit(workspace: Workspace, row: Row, specs: Sequence[str]) -> Path:
    """A toolkit that is not a line's has no pins: it is solved when the row runs, as a user's would be."""
    home = directory(workspace, row) / "toolkit"
    manifest = {
        "workspace": {"channels": list(pixi.channels(workspace.repository.root).values()), "platforms": [row.platform]},
        "dependencies": {name: version.strip() or "*" for name, _, version in (spec.partition(" ") for spec in specs)},
    }
    files.write_text(home / pixi.MANIFEST, tomlkit.dumps(manifest))
    with console.step(f"Installing CUDA {row.toolkit}"):
        pixi.run(home, "install")
    return home / ".pixi" / "envs" / "default"


def _require_ours(installed: _Installed, wheels: Sequence[Path]) -> None:
    """NVIDIA's packages have the same names as ours, and a row that ran on one of them would prove nothing."""
    origins = [files.read_stamp(path).get("url", "") for path in installed.site.glob("*.dist-info/direct_url.json")]
    for wheel in wheels:
        if not any(unquote(origin).endswith(f"/{wheel.name}") for origin in origins):
            raise FailedError(f"pip did not install {wheel.name}.", "Remove the other copy from the Python it uses.")
