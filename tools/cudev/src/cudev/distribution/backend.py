"""Running the build back end and auditwheel, in pinned environments."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cudev.base import files, process
from cudev.base.errors import FailedError
from cudev.base.wheels import Wheel
from cudev.build import builder, diagnostics, recovery
from cudev.build.configuration import Configuration, line_directory, lock_path
from cudev.distribution import binaries
from cudev.distribution.sources import mirror
from cudev.project.flavours import Flavour
from cudev.project.platforms import NATIVE, Platform
from cudev.project.registry import Line, Target
from cudev.workspace import toolkits
from cudev.workspace.cross import Cross
from cudev.workspace.environments import Environment, Workspace, search_path

# One fixed time, so that a distribution depends on its sources alone and not even on their commit.
EPOCH = "1577836800"
_INHERITED_SETTINGS = ("CMAKE_", "SKBUILD_", "AUDITWHEEL_", "CYTHON_", "CPPFLAGS", "LD_RUN_PATH", "LIBRARY_PATH")

type Tree = Mapping[str, bytes]


def python_environment(workspace: Workspace, python: str) -> Environment:
    """A registry Python with pip and the build requirements, and no toolkit."""
    return workspace.environment(f"wheel-py{python.replace('.', '')}")


def log_path(workspace: Workspace, name: str) -> Path:
    return workspace.repository.build_dir / "dist-logs" / f"{name}.log"


def run_logged(what: str, command: process.Command, cwd: Path, env: Mapping[str, str], log: Path) -> None:
    if process.logged(command, cwd=cwd, env=env, log=log, on_line=lambda line: None) != 0:
        raise diagnostics.build_error(what, log)


def portable_variables(*roots: Path, platform: Platform = NATIVE) -> dict[str, str]:
    """For a library that must name no directory of this machine, such as those of `roots`."""
    flags = " ".join([platform.wheel_compiler_flags, *(f'"-ffile-prefix-map={root}=."' for root in roots)])
    return {"CFLAGS": flags, "CXXFLAGS": flags, "LDFLAGS": platform.wheel_linker_flags}


@dataclass(frozen=True)
class Backend:
    workspace: Workspace
    python: str
    platform: Platform = NATIVE

    @property
    def title(self) -> str:
        return f"Python {self.python}" + ("" if self.platform == NATIVE else f" on {self.platform.name}")

    def sdist(self, target: Target, tree: Tree, out: Path) -> Path:
        with self._pure(target, tree, "--sdist") as built:
            return Path(shutil.copyfile(built, out / built.name))

    def pure_wheel(self, target: Target, tree: Tree) -> Wheel:
        with self._pure(target, tree, "--wheel") as built:
            return Wheel.read(built)

    def compiled_wheel(self, target: Target, line: Line, tree: Tree) -> Wheel:
        """CMake's directory is kept, so only what changed is compiled."""
        repository = self.workspace.repository
        source_build = self._source_build(line)
        python, cross = python_environment(self.workspace, self.python), source_build.cross
        pins = [*map(self.workspace.digest, (source_build.environment.name, python.name)), cross and cross.digest]
        flags = self.platform.wheel_compiler_flags, self.platform.wheel_linker_flags
        key = files.digest(repr([*pins, source_build.toolkit.digest, *flags, repository.root]))[:12]
        configuration = line_directory(repository, line) / f"wheel-py{self.python}-{self.platform.name}-{key}"
        work = configuration / target.package.name
        with files.locked(lock_path(repository, configuration), f"another wheel for {source_build.title}"):
            mirror(tree, work / "source")
            env = {
                **self.compiler_variables(line),
                **portable_variables(repository.root, work, platform=self.platform),
                "SKBUILD_BUILD_DIR": str(work / "cmake"),
            }
            with recovery.guarded(work / "cmake"):
                built = self._build(target, "--wheel", work, env)
            return self._audit_cross(built, work, cross) if cross else self.audit(built, work)

    def compiler_variables(self, line: Line) -> dict[str, str]:
        """This Python, with the line's compilers, and its toolkit named as a user would name it."""
        compilers, cross = self.workspace.environment(line.environment()), self._source_build(line).cross
        toolkit = toolkits.toolkit(self.workspace, line, compilers, self.platform)
        env = self._variables()
        definitions = cross.cmake_definitions().items() if cross else ()
        return {
            **{name: value for name, value in env.items() if name not in ("CFLAGS", "CXXFLAGS", "LDFLAGS")},
            "PATH": search_path(env["CONDA_PREFIX"] + "/bin", compilers.prefix / "bin", env["PATH"]),
            "CC": str(cross.tool("gcc") if cross else compilers.prefix / "bin" / "cc"),
            "CXX": str(cross.tool("g++") if cross else compilers.prefix / "bin" / "c++"),
            "CUDA_PATH": str(toolkit.root),
            **toolkit.header_variables(),
            "CMAKE_BUILD_PARALLEL_LEVEL": builder.jobs(),
            **({"SKBUILD_CMAKE_DEFINE": ";".join(map("=".join, definitions))} if cross else {}),
        }

    def _source_build(self, line: Line) -> Configuration:
        flavour = Flavour(python="" if self.platform == NATIVE else self.python, platform=self.platform.name)
        return Configuration.prepare(self.workspace, line, flavour)

    def _variables(self) -> dict[str, str]:
        env = python_environment(self.workspace, self.python).variables()
        kept = {name: value for name, value in env.items() if not name.startswith(_INHERITED_SETTINGS)}
        return {**kept, "SOURCE_DATE_EPOCH": EPOCH, "PYTHONHASHSEED": "0"}

    @contextmanager
    def _pure(self, target: Target, tree: Tree, kind: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="cudev-") as name:
            mirror(tree, Path(name, "source"))
            for path in Path(name, "source").rglob("*"):
                os.chmod(path, 0o755 if path.is_dir() else 0o644)
            yield self._build(target, kind, Path(name), self._variables())

    def _build(self, target: Target, kind: str, work: Path, env: Mapping[str, str]) -> Path:
        files.remove_tree(work / "out")
        # The pins stand in for the declared requirements, some of which have other names in conda.
        command = ["python", "-m", "build", kind, "--no-isolation", "--skip-dependency-check", "--outdir=out", "source"]
        where = "" if self.platform == NATIVE else f"-{self.platform.name}"
        log = log_path(self.workspace, f"{target.name}-py{self.python}{where}-{kind.lstrip('-')}")
        run_logged(f"building {target.name} for {self.title}", command, work, env, log)
        return next((work / "out").iterdir())

    def _audit_cross(self, built: Path, work: Path, cross: Cross) -> Wheel:
        # Writing it renews its RECORD.
        retagged = binaries.retagged(Wheel.read(built), self.platform.plain_tag).write(work / "out")
        wheel = Wheel.read(retagged)
        if problem := next(binaries.problems(wheel, self.platform), ""):
            raise FailedError(f"{wheel.file_name}: {problem}.", "Its CMakeLists.txt must follow TARGET_PYTHON_SUFFIX.")
        if self.platform.is_windows:
            binaries.require_no_further_dll(wheel, cross, work)
            return wheel
        # For another processor, auditwheel can be asked only for the oldest glibc that will do.
        binaries.require_old_glibc(self.audit(retagged, work, "auto"), self.platform)
        return Wheel.read(binaries.retagged(wheel, self.platform.wheel_tag).write(work / "audited"))

    def audit(self, built: Path, work: Path, policy: str = "") -> Wheel:
        """auditwheel gives the tag only to a wheel whose libraries and symbols deserve it."""
        files.remove_tree(work / "audited")
        env = {**self.workspace.environment("dist").variables(), "SOURCE_DATE_EPOCH": EPOCH}
        tag = self.platform.wheel_tag
        command = ["auditwheel", "repair", f"--plat={policy or tag}", "--only-plat", "-z0", "-w", "audited", str(built)]
        run_logged(f"auditing {built.name}", command, work, env, work / "auditwheel.log")
        wheel = Wheel.read(next((work / "audited").iterdir()))
        if grafted := [Path(name).name for name in wheel.files if ".libs/" in name]:
            raise FailedError(
                f"{built.name} links {', '.join(grafted)}, which {tag} does not provide.",
                "Load the library at run time instead.",
            )
        return wheel
