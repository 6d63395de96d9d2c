"""Building a CMake project that leaves an importable tree in STAGE_DIR.

ninja builds, and decides most of what must run. Where a file's content changed, whatever its time says, the steps that
read or wrote it are first removed from ninja's log.
"""

import os
import re
import time
from functools import cached_property
from pathlib import Path

from cudev.base import console, files, process
from cudev.base.contents import ABSENT, changed_since, files_under, signature
from cudev.build import diagnostics, globs, named_variables
from cudev.build.job import Job, Show, parallel_jobs
from cudev.build.ledger import UNKNOWN, Record
from cudev.build.ninja import MANIFEST, Graph, Ninja
from cudev.project.registry import DiskLine
from cudev.workspace import toolchain

_STATUS = "[%f/%t] "
_STEP = re.compile(r"\[\d+/\d+\] ")
_CACHE = "CMakeCache.txt"


class StagedJob(Job):
    @cached_property
    def _ninja(self) -> Ninja:
        return Ninja(self.directory, {**self.configuration.variables(), "NINJA_STATUS": _STATUS})

    @cached_property
    def _command(self) -> list[str]:
        configuration = self.configuration
        definitions = {
            "CMAKE_BUILD_TYPE": "Debug" if configuration.flavour.debug else "Release",
            "Python_EXECUTABLE": configuration.environment.python,
            "CUDA_ROOT": configuration.toolkit.root,
            "CUDA_MAJOR": configuration.line.major,
            # Only a registered toolkit has an exact version, and a snapshot that someone has reviewed.
            "TOOLKIT_VERSION": "" if isinstance(configuration.line, DiskLine) else configuration.line.toolkit,
            "STAGE_DIR": configuration.site,
            "PACKAGE_VERSION": self.version[0],
            **(configuration.cross.cmake_definitions() if configuration.cross else {}),
        }
        command = ["cmake", "-S", str(self.source), "-B", str(self.directory), "-G", "Ninja"]
        return command + [f"-D{name}={value}" for name, value in definitions.items()]

    def settings(self) -> str:
        return files.digest(repr([self._command, toolchain.settings(self._ninja.env)]))

    def run(self, target: str, show: Show) -> list[str]:
        if self.record.by_backend or not self.record.outputs:
            self.ledger.start_afresh(self.package, Record())
        record, changed = self.record, self.ledger.changed
        is_redefined = record.settings != self.settings() or bool(
            changed(record.definition) or self.changed_variables()
        )
        if is_redefined or changed(record.side_effects) or self.changed_patterns():
            show("configuring")
            graph, disturbed = self._configure(keep_cache=not is_redefined)
        else:
            graph, disturbed = self._ninja.graph(), []
        return disturbed or self._build(graph, target, show)

    def _configure(self, *, keep_cache: bool) -> tuple[Graph, list[str]]:
        ledger, record = self.ledger, self.record
        # CMake writes again what is its own. The rest came from steps that do not declare it.
        removed = {*ledger.changed(record.side_effects), *ledger.in_site(record.side_effects)}
        ledger.forget_bytecode([*removed, *ledger.changed(record.definition)])
        record.settings, record.targets = "", []
        record.side_effects |= dict.fromkeys(removed, UNKNOWN)
        ledger.save(self.package)
        # The cache would keep an option's old default, and whatever an earlier environment gave it.
        for path in (*removed, self.directory / MANIFEST, *(() if keep_cache else [self.directory / _CACHE])):
            files.remove_tree(Path(path))
        (self.directory / globs.SCRIPT).unlink(missing_ok=True)
        started, log = time.time_ns(), self.configuration.logs / f"{self.package.name}-configure.log"
        before = {path: signature(path) for path in record.definition}
        if process.logged(self._command, cwd=self.directory, env=self._ninja.env, log=log, on_line=lambda _: None):
            raise diagnostics.build_error(f"configuring {self.title}", log)
        if self.version[1]:
            console.note(self.version[1])

        graph = self._ninja.graph()
        # A dist-info's name holds the version, so the old one is not meant to come back.
        if any(not os.path.exists(path) and ".dist-info/" not in path and path not in graph.reads for path in removed):
            self._ninja.forget(graph.reads)
        for path in record.outputs.keys() - graph.reads.keys() - graph.leaves:
            if self._is_own(path):
                files.remove_tree(Path(path))
        written = [*ledger.strays(), *filter(os.path.exists, record.side_effects)]
        record.outputs = {path: record.outputs.get(path, UNKNOWN) for path in graph.reads}
        record.side_effects = ledger.digests(path for path in written if path not in graph.reads)
        own = [str(self.directory / name) for name in (MANIFEST, _CACHE, "CMakeFiles/rules.ninja")]
        record.definition = ledger.digests([*graph.definition, *own])
        record.patterns = {pattern: globs.matches(pattern) for pattern in globs.of_build(self.directory)}
        record.variables = named_variables.read_by(filter(self._is_source, graph.definition), self._ninja.env)
        disturbed = self._disturbed(graph.definition, before, started)
        if record.patterns and self._globs_moved():
            disturbed.append(str(self.source))
        record.settings, record.package_version = "" if disturbed else self.settings(), self.version[0]
        ledger.save(self.package)
        ledger.sweep()
        return graph, disturbed

    def _globs_moved(self) -> bool:
        """Whether a file came or went between CMake's look at the directories and ours."""
        result = process.capture(["cmake", "-P", globs.SCRIPT], cwd=self.directory, env=self._ninja.env)
        return "GLOB mismatch" in result.stdout + result.stderr

    def _build(self, graph: Graph, target: str, show: Show) -> list[str]:
        ledger, record = self.ledger, self.record
        started, before = time.time_ns(), {path: signature(path) for path in graph.leaves}
        outputs = self._invalidate(graph)
        entries, log = self._ninja.log(), self.configuration.logs / f"{self.package.name}-build.log"

        def on_line(line: str) -> None:
            if _STEP.match(line):
                self.steps += 1
                show(line)

        try:
            command = self._ninja.command("-j", parallel_jobs(), target)
            status = process.logged(command, cwd=self.directory, env=self._ninja.env, log=log, on_line=on_line)
        finally:
            # Also after Ctrl-C, so that the steps that finished are kept.
            graph = self._ninja.graph()
            ran = {path for path, entry in self._ninja.log().items() if entry != entries.get(path)}
            self._account(graph, ran, outputs)
            disturbed = self._disturbed(graph.leaves, before, started)
            record.inputs |= dict.fromkeys(disturbed, UNKNOWN)
            ledger.save(self.package)
        if status != 0 and not disturbed:
            raise diagnostics.build_error(f"building {self.title}", log)
        if not disturbed:
            record.targets = [target]
            ledger.save(self.package)
        # Configuring may have been all that there was to mend.
        self.steps = self.steps or 1
        return disturbed

    def _invalidate(self, graph: Graph) -> dict[str, str]:
        """Make ninja run each step with a changed input or output. Returns what the outputs then hold."""
        ledger, record = self.ledger, self.record
        damaged = set(ledger.changed(record.outputs))
        leaves = ledger.digests(graph.leaves)
        changed = damaged | {path for path, digest in leaves.items() if record.inputs.get(path) != digest}
        outdated = damaged | {output for output, inputs in graph.reads.items() if not inputs.isdisjoint(changed)}
        self._ninja.forget(outdated)
        for path in damaged:
            if path.startswith(f"{self.configuration.directory}/"):
                files.remove_tree(Path(path))
        ledger.forget_bytecode(changed | outdated)
        held = ledger.digests(graph.reads)
        # If this run is killed, nothing says what these were made from.
        record.inputs, record.outputs, record.targets = leaves, held | dict.fromkeys(outdated, UNKNOWN), []
        ledger.save(self.package)
        return held

    def _account(self, graph: Graph, ran: set[str], held: dict[str, str]) -> None:
        """Record the files as ninja left them. An output that changed although its step did not end is unfinished."""
        ledger, record = self.ledger, self.record
        now = ledger.digests(graph.reads)
        ledger.forget_bytecode(ran)
        record.outputs = {path: now[path] if path in ran or now[path] == held[path] else UNKNOWN for path in now}
        record.inputs = ledger.digests(graph.leaves)
        # Other commands read the reports that a generator leaves beside its outputs.
        reports = (path for path in files_under(self.directory / "generated") if path not in now)
        written = [*record.side_effects, *ledger.strays(), *filter(self._is_own, graph.leaves), *reports]
        record.side_effects = ledger.digests(written)
        record.always_runs = any(now.get(path) == ABSENT for path in ran) or ABSENT in record.inputs.values()

    def _disturbed(self, paths: set[str], before: dict[str, str], started: int) -> list[str]:
        """The sources that were written to since `started`, even if they were then put back."""
        return [
            path
            for path in sorted(paths)
            if self._is_source(path)
            and (signature(path) != before[path] if path in before else changed_since(path, started))
        ]

    def _is_source(self, path: str) -> bool:
        # An environment's files are hard links into pixi's cache, whose status any other install changes.
        return not path.startswith((f"{self.configuration.directory}/", f"{self.configuration.repository.root}/.pixi/"))

    def _is_own(self, path: str) -> bool:
        return path.startswith(f"{self.directory}/")
