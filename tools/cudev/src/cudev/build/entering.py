"""Running a user's program on a build."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from cudev.base import console, process
from cudev.base.errors import UsageError
from cudev.build import builder, simulator
from cudev.build.configuration import Configuration
from cudev.project import platforms
from cudev.project.flavours import Flavour
from cudev.project.registry import Line, Registry
from cudev.workspace import emulators, toolchain
from cudev.workspace.environments import Workspace, search_path

# The program, and the environment that supplies it on a machine that has none.
_DEBUGGER = "gdb"


def single_line(registry: Registry, cuda: str, platform: str = platforms.HOST) -> Line:
    line, *others = registry.select_lines(cuda, platform)
    if others:
        raise UsageError("a command runs on one CUDA major at a time.", f"Name one, as in --cuda {line.major}.")
    return line


def built_variables(workspace: Workspace, line: Line, flavour: Flavour, *, simulated: bool = False) -> dict[str, str]:
    """Build, and return the variables under which the caller's PYTHONPATH and then that build are importable."""
    registry = workspace.repository.registry
    suite = simulator.find(registry) if simulated else None
    emulators.require(platforms.named(flavour.platform))
    configuration = Configuration.prepare(workspace, line, flavour)
    builder.build(configuration, registry.packages)
    # The caller's compiler settings stay out of the build, but the command is the caller's own.
    env = {name: value for name, value in os.environ.items() if toolchain.steers(name)} | configuration.variables()
    env["PYTHONPATH"] = search_path(*callers_python_path(), env["PYTHONPATH"])
    if configuration.cross:
        env["PATH"] = search_path(configuration.interpreter.parent, env["PATH"])
        emulator = configuration.platform.emulator
        console.note(f"`python` is that of {flavour.platform}, emulated by {emulator}, on CUDA {line.series}.")
    # Like its build, the simulated driver of an enclosing `cudev run` may be that of another major.
    if enclosing := env.pop(simulator.VARIABLE, ""):
        for name in env.keys() & {platform.library_path for platform in platforms.BUILT.values()}:
            entries = env[name].split(os.pathsep)
            env[name] = search_path(*(entry for entry in entries if Path(entry) != Path(enclosing).parent))
    if suite:
        library = simulator.build(configuration, suite)
        env[simulator.VARIABLE] = str(library)
        name = configuration.platform.library_path
        env[name] = search_path(library.parent, env.get(name, ""))
        env["PYTHONPATH"] = search_path(env["PYTHONPATH"], *configuration.paths(suite.python_path))
        console.note("The CUDA driver is simulated: no GPU is used, and no kernel runs.")
    return env


def callers_python_path() -> list[str]:
    """An enclosing `cudev run` has put its own build on the path, perhaps that of another major. That is left out."""
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    return [entry for entry in entries if entry and entry != os.environ.get("CUDEV_SITE")]


def enter(workspace: Workspace, command: Sequence[str], env: Mapping[str, str]) -> NoReturn:
    program, *arguments = command
    if program == _DEBUGGER and shutil.which(program, path=env["PATH"]) is None:
        program = str(workspace.environment(_DEBUGGER).prefix / "bin" / program)
    process.become([program, *arguments], cwd=Path.cwd(), env=env)
