"""What a bundle needs besides the wheels: suites, the simulated driver and libraries."""

import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from cudev.base import process
from cudev.base.errors import FailedError
from cudev.bench import compare
from cudev.build import simulator
from cudev.build.configuration import Configuration
from cudev.project.platforms import Platform
from cudev.project.registry import REGISTRY_PATH, Bench, Suite
from cudev.testing.runner import suite_variables
from cudev.workspace import suite_tools, toolkits

# Of the packages' dependencies, this one alone is not on the machine, or not in the version that we need.
_VENDORED = ("cuda/pathfinder", "cuda_pathfinder-*.dist-info")
_NOT_COPIED = shutil.ignore_patterns("__pycache__", ".*")


def describe_platform(platform: Platform) -> dict[str, str]:
    names = {"name": platform.name, "tag": platform.plain_tag, "needs": platform.wheel_tag}
    return {**names, "driver": platform.driver_library, "search": platform.own_library_path}


def describe_suite(built: Configuration, suite: Suite) -> dict[str, object]:
    """The suite for run.py."""
    return {
        "name": suite.name,
        "simulated": bool(suite.simulator),
        "kind": "gpu" if suite.gpu else "simulated" if suite.simulator else "plain",
        # Another platform's bundle has all that any test imports.
        "files": _existing(built, suite.paths) if built.cross else _files_with_tests(built, suite),
        "python_path": _existing(built, suite.python_path),
        "markers": suite.markers,
        "env": dict(suite.env),
        "unset": suite.unset,
    }


def _files_with_tests(built: Configuration, suite: Suite) -> list[str]:
    """The others may import what the machine lacks."""
    arguments = ["-m", "pytest", "--collect-only", "-q", f"--rootdir={built.repository.root}", "-pno:cacheprovider"]
    arguments += ["--import-mode=importlib", "-m", suite.markers, *_existing(built, suite.paths)]
    listing = _collect(built, suite, arguments)
    tests = [line for line in listing.splitlines() if ".py::" in line and not line.startswith(" ")]
    return list(dict.fromkeys(test.partition("::")[0] for test in tests))


def copy_suites(built: Configuration, suites: Sequence[Suite], destination: Path) -> None:
    """In the repository's layout, because pytest.ini locates the suites' helpers by it."""
    root, registry = built.repository.root, built.repository.registry
    packages = registry.with_dependencies(suite.package for suite in suites)
    wanted = [*(path for suite in suites for path in suite.paths), *(path for p in packages for path in p.tests)]
    if built.cross:
        # The suites that need no driver also read the packages' rules and snapshots.
        wanted += [path for package in packages for path in (package.root, *package.shared)]
    destination.mkdir()
    for name in _existing(built, ["pytest.ini", *wanted]):
        if (root / name).is_dir():
            shutil.copytree(root / name, destination / name, ignore=_NOT_COPIED, dirs_exist_ok=True)
        else:
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(root / name, destination / name)


def copy_simulator(built: Configuration, suite: Suite, destination: Path) -> None:
    """With the libraries beside it, as `run --simulated` gives a program its whole directory."""
    destination.mkdir(exist_ok=True)
    driver = simulator.build(built, suite)
    for library in {driver, *driver.parent.glob(built.platform.library_pattern)}:
        shutil.copy(library, destination)


def prebuild(built: Configuration, suite: Suite, destination: Path) -> None:
    """What the suite would compile, for a machine that has no compiler."""
    root = built.repository.root
    command: process.Command = [built.environment.python, "-P", *built.paths([suite.prebuild]), destination]
    done = process.capture(command, cwd=root, env=suite_variables(suite, built.line, root, built.variables()))
    if done.status != 0:
        raise FailedError(
            "\n".join([f"{suite.prebuild} failed:", *done.stderr.splitlines()[-10:]]),
            f"Mend it, or correct 'prebuild' of the suite {suite.name} in {REGISTRY_PATH}.",
        )


def prepare_benchmark(built: Configuration, bench: Bench, destination: Path) -> dict[str, object]:
    """Its script and its helpers are among the package's tests. What it compiles goes to `destination`."""
    compare.prepare(built, bench, destination)
    return {"name": bench.name, "script": bench.script, "python_path": bench.python_path}


def copy_scripts(destination: Path) -> None:
    here = Path(__file__).parent
    for script in (here / "run.py", *here.glob("bundle_*.py")):
        shutil.copyfile(script, destination / script.name)
    (destination / "run.py").chmod(0o755)


def copy_dependencies(built: Configuration, destination: Path) -> None:
    """From the pinned environment, so that no index is asked."""
    packages = next(built.environment.prefix.glob("lib/python*/site-packages"))
    for pattern in _VENDORED:
        for path in packages.glob(pattern):
            shutil.copytree(path, destination / path.relative_to(packages), ignore=_NOT_COPIED)


def copy_test_tools(built: Configuration, destination: Path) -> None:
    """Another platform's machine may have nothing but Python."""
    tools = suite_tools.of(built.repository, built.platform, built.python)
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        destination.mkdir()
        for wheel in tools.download(built.environment, Path(scratch)):
            wheel.rename(destination / wheel.name)


def copy_headers(built: Configuration, destination: Path) -> None:
    """Some tests hold a table to them."""
    for name in ("include", "nvvm/include", "nvvm/libdevice"):
        if (source := built.toolkit.root / name).is_dir():
            shutil.copytree(source, destination / name)


def copy_libraries(built: Configuration, destination: Path) -> list[Path]:
    """Those of another platform go where cuda-pathfinder looks in a toolkit."""
    copies = []
    for name, library in sorted(toolkits.sonames(built.toolkit.root, built.platform).items()):
        directory = destination / built.platform.place_in_toolkit(name) if built.cross else destination
        directory.mkdir(parents=True, exist_ok=True)
        copies.append(Path(shutil.copy(library, directory)))
    return copies


def _existing(built: Configuration, paths: Iterable[str]) -> list[str]:
    names = dict.fromkeys(map(built.line.expand, paths))
    return [name for name in names if (built.repository.root / name).exists()]


def _collect(built: Configuration, suite: Suite, arguments: list[str]) -> str:
    root = built.repository.root
    env = suite_variables(suite, built.line, root, built.variables())
    done = process.capture([built.environment.python, "-P", *arguments], cwd=root, env=env)
    if done.status != 0:
        last_lines = "\n".join((done.stdout + done.stderr).splitlines()[-10:])
        raise FailedError(
            f"collecting the tests of {suite.name} failed:\n{last_lines}",
            f"`cudev test {built.line.option} --suite {suite.name}` shows more.",
        )
    return done.stdout
