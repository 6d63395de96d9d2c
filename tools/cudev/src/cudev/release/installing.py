"""Trying distributions as a user would: with pip, outside the repository, in an empty virtual environment."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from cudev.base import files
from cudev.base.errors import FailedError, UnavailableError
from cudev.base.wheels import Wheel
from cudev.distribution.backend import Backend, log_path, python_environment, run_logged
from cudev.distribution.conda import CHECK_INSTALL
from cudev.distribution.merging import major_of
from cudev.project.registry import Line
from cudev.workspace import dependencies, emulators
from cudev.workspace.cross import Cross

_NAMES_A_TOOLKIT = ("CONDA_PREFIX", "LD_LIBRARY_PATH", "CUDA_PATH", "CUDA_HOME")
# As a virtual environment in ./prefix would, which an emulated Python cannot be started from.
_IN_PREFIX = """
import os, runpy, site, sys, sysconfig
own = os.path.normcase(sysconfig.get_path("purelib"))  # On Windows, Python 3.10 spells it both lib and Lib.
del sys.path[[*map(os.path.normcase, sys.path)].index(own) :], sys.argv[0]
sys.prefix = sys.exec_prefix = os.path.abspath("prefix")
site.PREFIXES[:] = [sys.prefix]
sys.path += site.getsitepackages()
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def install_and_compile(
    backend: Backend, line: Line, wheels: Sequence[Path], needed: Sequence[Path], root: Path
) -> None:
    """The toolkit's libraries must come through the extras of `wheels`. `needed` are our packages that they require."""
    asked = _as_asked_for(line, wheels, needed)
    requirements = [f"{path}[{extra}]" if extra else str(path) for path, extra in asked.items()]
    log = log_path(backend.workspace, f"install-cu{line.major}-py{backend.python}")
    base = python_environment(backend.workspace, backend.python)
    # Without these, a library that the extras forgot might be found elsewhere.
    env = {name: value for name, value in base.variables().items() if name not in _NAMES_A_TOOLKIT}
    with _scratch() as directory:
        python = directory / "venv" / "bin" / "python"
        run_logged(
            "making a virtual environment", ["python", "-m", "venv", "--without-pip", "venv"], directory, env, log
        )
        _pip(
            "installing the wheels", ["--python", python, "install", "--no-compile", *requirements], directory, env, log
        )
        command: list[str | Path] = [python, "-I", root / CHECK_INSTALL, str(line.major), *map(_exactly, asked)]
        run_logged("compiling a kernel with the installed wheels", command, directory, env, log)


def install_and_emulate(
    backend: Backend, line: Line, wheels: Sequence[Path], needed: Sequence[Path], root: Path
) -> None:
    """The same for another platform. pip would follow this host's markers, so it is handed each dependency."""
    workspace, platform, python = backend.workspace, backend.platform, backend.python
    asked, host = _as_asked_for(line, wheels, needed), workspace.environment(line.environment())
    cross = Cross.prepare(workspace.repository, platform.name, python)
    log = log_path(workspace, f"install-cu{line.major}-py{python}-{platform.name}")
    env = {name: value for name, value in host.variables().items() if name not in _NAMES_A_TOOLKIT}
    with _scratch() as directory:
        roots = [f"{path.name.partition('-')[0]}[{extra}]" for path, extra in asked.items()]
        whole = dependencies.download(host, roots, directory / "downloads", platform, python, asked)
        site = directory / "prefix" / cross.layout.site_packages
        arguments: list[str | Path] = ["install", "--no-compile", "--no-deps", "--target", site]
        arguments += [*platform.pip_options(python), *whole]
        _pip("installing the wheels", arguments, directory, env, log)
        command: list[str | Path] = [emulators.launcher(cross, host), "-I", "-c", _IN_PREFIX, root / CHECK_INSTALL]
        command += [str(line.major), *map(_exactly, asked)]
        run_logged("compiling a kernel with the installed wheels", command, directory, env, log)


def _as_asked_for(line: Line, wheels: Sequence[Path], needed: Sequence[Path]) -> dict[Path, str]:
    """Each wheel, and the extra that a user would name for the toolkit's libraries."""
    offered = {path: Wheel.read(path).metadata.get_all("Provides-Extra", []) for path in wheels}
    asked = {path: min({"all", line.environment()} & {*extras}, default="") for path, extras in offered.items()}
    return asked | dict.fromkeys(needed, "")


def _exactly(path: Path) -> str:
    wheel = Wheel.read(path)
    return f"{wheel.metadata['Name']}=={wheel.version}"


def rebuild_from_sdist(backend: Backend, line: Line, sdist: Path, released: Wheel) -> None:
    """pip fetches the declared build requirements, and only CUDA_PATH says where the toolkit is."""
    log = log_path(backend.workspace, f"{released.name}-cu{line.major}-from-sdist")
    with _scratch() as directory:
        arguments: list[str | Path] = ["wheel", "--no-deps", sdist]
        _pip(f"building a wheel from {sdist.name}", arguments, directory, backend.compiler_variables(line), log)
        rebuilt = Wheel.read(next(directory.glob("*.whl")))
    expected = {name for name in released.files if major_of(name) in (None, line.major)}
    if differing := sorted(expected ^ rebuilt.files.keys()):
        raise FailedError(
            f"{sdist.name} builds a wheel that differs from {released.file_name} in holding {differing[0]}.",
            f"The log of that build is {log}",
        )


def _pip(what: str, arguments: Sequence[str | Path], directory: Path, env: Mapping[str, str], log: Path) -> None:
    try:
        run_logged(what, ["python", "-m", "pip", *arguments], directory, env, log)
    except FailedError as error:
        if "after connection broken" in files.read_text(log):
            raise UnavailableError(f"{what} failed: pip cannot reach its index.", error.remedy) from error
        raise


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="cudev-") as name:
        yield Path(name)
