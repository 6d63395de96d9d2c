"""Calling a package's own build back end (PEP 517), on a copy of its source, in a configuration's environment."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

import tomlkit
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from cudev.base import console, files, git, process
from cudev.base.errors import UnavailableError, UsageError
from cudev.base.tables import Table
from cudev.build import diagnostics
from cudev.build.configuration import Configuration
from cudev.build.job import parallel_jobs
from cudev.project import backends
from cudev.project.header_version import cuda_header
from cudev.project.registry import REGISTRY_PATH, Package
from cudev.workspace.environments import search_path

_LEGACY = "setuptools.build_meta:__legacy__"
_NOT_FOUND = re.compile(r"No such file|FileNotFoundError|does not exist|doesn't match any files")
_COPIED = (
    "The back end gets a copy of the package's 'root' and 'shared', without what git ignores. "
    f"If it needs more, add that to 'shared' in {REGISTRY_PATH}.\n"
)
_CALL = """\
import importlib, json, os, sys
name, path, hook, arguments, answer = json.loads(sys.argv[1])
sys.path[:] = [*map(os.path.abspath, path), *filter(None, sys.path)]
module, _, attributes = name.partition(":")
backend = importlib.import_module(module)
for attribute in filter(None, attributes.split(".")):
    backend = getattr(backend, attribute)
result = getattr(backend, hook)(*arguments) if arguments or hasattr(backend, hook) else []
with open(answer, "w") as file:
    json.dump({"result": result}, file)
"""


@dataclass(frozen=True)
class Hooks:
    configuration: Configuration
    package: Package
    # The checkout that holds the source.
    root: Path
    work: Path
    # The version that tags give the package, or that a back end which asks git is told.
    version: str
    variables: Mapping[str, str] = field(default_factory=dict)

    @property
    def _home(self) -> Path:
        return self.work / "source" / self.configuration.line.expand(self.package.root)

    @property
    def _declared(self) -> Table:
        line = self.configuration.line
        return Table(backends.declared(self.root, self.package, line), self.package.pyproject(line))

    def build(self, kind: str, names: Sequence[str]) -> Path:
        """Make a `wheel` or an `sdist` of these files. The copy is new, as back ends trust what they left behind."""
        for directory in (self.work / "source", self.work / "out"):
            files.remove_tree(directory)
            directory.mkdir(parents=True)
        for name in names:
            (self.work / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.root / name, self.work / "source" / name)
        self._write_version()
        needs = self._declared.table("build-system").get("requires", list[str], ["setuptools"])
        # meson packs only what is committed.
        is_meson_sdist = kind == "sdist" and any("meson" in need.lower() for need in needs)
        if is_meson_sdist or (backends.asks_git(self._declared.values) and not (self._home / "PKG-INFO").exists()):
            self._commit()
        for name in names:
            os.utime(copy := self.work / "source" / name, ns=(0, copy.stat().st_mtime_ns))
        needs += self._call(f"get_requires_for_build_{kind}", [], needs)
        return self.work / "out" / str(self._call(f"build_{kind}", [str(self.work / "out")], needs))

    def was_read(self, name: str) -> bool:
        """Whether the last build may have read this file, by its access time. True where there are no such times."""
        try:
            return (self.work / "source" / name).stat().st_atime_ns > 0 or not self._has_access_times
        except OSError:
            return True

    @cached_property
    def _has_access_times(self) -> bool:
        files.write_text(probe := self.work / "probe", "probe")
        os.utime(probe, ns=(0, probe.stat().st_mtime_ns))
        probe.read_bytes()
        return probe.stat().st_atime_ns > 0

    def unmet(self, requirements: Iterable[str]) -> list[str]:
        """Those that neither the pinned environment nor a package of this repository meets."""
        configuration, environment = self.configuration, self.configuration.environment
        places = [str(path) for path in environment.prefix.glob("lib/python*/site-packages")]
        installed = {canonicalize_name(each.name): each.version for each in metadata.distributions(path=places)}
        ours = {canonicalize_name(package.distribution) for package in configuration.repository.registry.packages}
        python = configuration.python.removesuffix("t")
        lacking = []
        for text in requirements:
            try:
                need = Requirement(text)
            except InvalidRequirement as error:
                cause = f"{self._declared.where}: '{text}' is not a requirement."
                raise UsageError(cause, "Write it as pip would take it.") from error
            name = canonicalize_name(need.name)
            markers = {"python_version": python, "python_full_version": f"{python}.0", "extra": ""}
            if name in ours or (need.marker and not need.marker.evaluate(markers)):
                continue
            # conda's cmake and ninja are programs, with no Python metadata.
            is_program = name not in installed and shutil.which(name, path=environment.activation["PATH"])
            if not is_program and not (name in installed and need.specifier.contains(installed[name], True)):
                lacking.append(text)
        return sorted(set(lacking))

    def _write_version(self) -> None:
        document: dict[str, Any] = dict(self._declared.values)
        if self.package.tag and (project := document.get("project")):
            project["version"] = self.version
            project["dynamic"] = [name for name in project.get("dynamic", ()) if name != "version"]
            if providers := document.get("tool", {}).get("dynamic-metadata"):
                providers[:] = [provider for provider in providers if "package" not in provider]
            files.write_text(self._home / backends.PYPROJECT, tomlkit.dumps(document))
        elif document:
            # Back ends refuse a BOM.
            files.write_text(self._home / backends.PYPROJECT, files.read_text(self._home / backends.PYPROJECT))

    def _commit(self) -> None:
        """setuptools-scm packs the data files that git tracks, and others read the version from the tag."""
        author = ("-c", "user.name=cudev", "-c", "user.email=cudev@localhost")
        prefix = re.split(r"[{*]", self.package.tag)[0] if self.package.tag else "v"
        steps = [["init", "--template="], ["add", "--all", "--force"], [*author, "commit", "--message=Copy"]]
        for arguments in (*steps, ["tag", "--", prefix + self.version]):
            git.output(self._home, *arguments, GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_SYSTEM=os.devnull)

    def _call(self, hook: str, arguments: list[str], needs: Sequence[str]) -> Any:
        configuration, system = self.configuration, self._declared.table("build-system")
        env = self._variables()
        if lacking := self.unmet(needs):
            fetched = self._fetch(lacking)
            env["PYTHONPATH"] = search_path(env["PYTHONPATH"], fetched)
            env["PATH"] = search_path(fetched / "bin", env["PATH"])
        answer, log = self.work / "answer.json", configuration.logs / f"{self.package.name}-{self.work.name}.log"
        backend, path = system.get("build-backend", str, _LEGACY), system.get("backend-path", list[str], [])
        request = json.dumps([backend, path, hook, arguments, str(answer)])
        command = [str(configuration.environment.python), "-c", _CALL, request]
        answer.unlink(missing_ok=True)
        if process.logged(command, cwd=self._home, env=env, log=log, on_line=lambda _: None) or not answer.exists():
            error = diagnostics.build_error(f"building {self.package.name} for CUDA {configuration.line.name}", log)
            raise type(error)(error.cause, _COPIED + error.remedy) if _NOT_FOUND.search(error.cause) else error
        return files.read_stamp(answer)["result"]

    def _variables(self) -> dict[str, str]:
        """The toolkit is named in the ways that setup scripts look for it."""
        configuration = self.configuration
        env = configuration.variables()
        header = cuda_header(configuration.toolkit.root)
        toolkit = configuration.toolkit.prefix or (header.parent.parent if header else configuration.toolkit.root)
        env |= {
            **dict.fromkeys(("CUDA_HOME", "CUDA_PATH"), str(toolkit)),
            "CPATH": search_path(configuration.toolkit.newer_headers or "", toolkit / "include"),
            "LIBRARY_PATH": search_path(toolkit / "lib", toolkit / "lib/stubs"),
            "CMAKE_BUILD_PARALLEL_LEVEL": parallel_jobs(),
            # The copy is no clone, and the checkout around it must not pass for one.
            "GIT_CEILING_DIRECTORIES": str(self.work),
            "SETUPTOOLS_SCM_PRETEND_VERSION": self.version,
            # Its sources are all new files under old names.
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        if configuration.flavour.debug:
            env |= {name: f"{env.get(name, '')} -O0 -g" for name in ("CFLAGS", "CXXFLAGS")}
            env["SKBUILD_CMAKE_BUILD_TYPE"] = "Debug"
        return env | dict(self.variables)

    def _fetch(self, requirements: list[str]) -> Path:
        """Into a directory of their own, which only this back end sees."""
        repository, environment = self.configuration.repository, self.configuration.environment
        name = files.digest(repr([self.configuration.python, requirements]))[:12]
        directory, listed = repository.state_dir / "backends" / name, ", ".join(requirements)
        with files.locked(repository.lock_path(f"backend-{name}"), f"another download of {listed}"):
            if not directory.is_dir():
                advice = f"To pin it, add it to the {environment.name} environment in pixi.toml."
                console.note(f"Fetching {listed} with pip, to build {self.package.name}. {advice}")
                partial = directory.with_suffix(".partial")
                files.remove_tree(partial)
                command = [str(environment.python), "-m", "pip", "install", "--quiet", "--retries=2", "--no-input"]
                command += [f"--target={partial}", "--", *requirements]
                result = process.capture(command, cwd=self.work, env=environment.variables())
                if result.status != 0:
                    raise UnavailableError(
                        f"{self.package.name} needs {listed} to build, and pip failed: {result.last_words}",
                        f"Check the network and the requirement. {advice}",
                    )
                partial.rename(directory)
        return directory
