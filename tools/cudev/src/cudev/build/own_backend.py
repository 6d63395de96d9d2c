"""Building a package with its own back end, and unpacking the wheel into the importable tree."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from cudev.base import console, files
from cudev.base.contents import changed_since, signature
from cudev.base.errors import UsageError
from cudev.build import named_variables
from cudev.build.job import ALL, Job, Show
from cudev.build.ledger import Record
from cudev.build.versions import git_directories
from cudev.project import backends, patterns
from cudev.project.registry import REGISTRY_PATH
from cudev.workspace import toolchain


class OwnBackendJob(Job):
    def settings(self) -> str:
        configuration, registry = self.configuration, self.configuration.repository.registry
        dependencies = self.ledger.digest(registry.with_dependencies(self.package.depends))
        version = self.version[0] if self.package.tag else ""
        variables = toolchain.settings(configuration.environment.activation)
        return files.digest(repr([self.package, configuration.line, version, dependencies, variables]))

    def why_stale(self, target: str = ALL) -> str:
        if reason := super().why_stale(target):
            return reason
        # git is asked what it ignores only once a directory has changed.
        now = {directory: _entries(directory) for directory in self.record.directories}
        if now != self.record.directories:
            names, directories = self._sources()
            if added := self._inputs(names) - self.record.inputs.keys():
                return f"out of date: {self.relative(min(added))} is new"
            self.record.directories, self.has_news = directories | now, True
        return ""

    def run(self, target: str, show: Show) -> list[str]:
        # Imported late, because a build with nothing to do should not wait for them.
        from cudev.base.wheels import Wheel
        from cudev.build import unpacking
        from cudev.build.hooks import Hooks

        ledger, configuration, root = self.ledger, self.configuration, self.configuration.repository.root
        record = ledger.start_afresh(self.package, Record(by_backend=True))
        started = time.time_ns()
        names, record.directories = self._sources()
        before = {f"{root}/{name}": signature(root / name) for name in names}
        digests = ledger.digests(before)
        record.inputs = {path: digests[path] for path in self._inputs(names)}
        ledger.save(self.package)

        show("running its build back end")
        own = "" if self.package.tag else backends.own_version(root, self.package, configuration.line)
        hooks = Hooks(configuration, self.package, root, self.directory / "build", own or self.version[0])
        ledger.forget_bytecode(f"{hooks.work}/source/{name}" for name in names)
        wheel = Wheel.read(hooks.build("wheel", names))
        self.steps += 1
        if configuration.cross and wheel.platform != "any":
            raise UsageError(
                f"{self.package.name}'s back end compiles for this host, and not for {configuration.platform.name}.",
                "--platform takes pure Python packages, and CMake projects that honour STAGE_DIR.",
            )
        written = self._unpack(unpacking.layout(wheel.files))
        if lacking := hooks.unmet(wheel.metadata.get_all("Requires-Dist", [])):
            where = f"the {configuration.environment.name} environment"
            console.note(f"warning: {self.package.name} requires {', '.join(lacking)}. Add it to {where} in pixi.toml.")

        if not self.package.tag and wheel.version == self.version[0] != own:
            remedy = f"For that of its own tags, set 'tag' in {REGISTRY_PATH}."
            console.note(f"warning: {self.package.name} was given the line's version, {wheel.version}. {remedy}")

        record.outputs, record.package_version = ledger.digests(written), wheel.version
        read = [f"{root}/{name}" for name in names if hooks.was_read(name)]
        record.inputs = {path: digests[path] for path in self._inputs(names, read)}
        record.definition = ledger.digests(f"{self.source}/{name}" for name in (backends.PYPROJECT, "setup.py"))
        # What a module of the wheel names, it reads when it runs.
        shipped = set(record.outputs.values())
        scripts = (path for path, digest in record.inputs.items() if digest not in shipped)
        record.variables = named_variables.read_by(scripts, configuration.variables())
        disturbed = [path for path in record.inputs if signature(path) != before[path]]
        if any(changed_since(directory, started) for directory in record.directories):
            disturbed += self._inputs(self._sources()[0]) - record.inputs.keys()
        if not disturbed:
            record.settings, record.targets = self.settings(), [ALL]
        ledger.save(self.package)
        return disturbed

    def _sources(self) -> tuple[list[str], dict[str, str]]:
        root = self.configuration.repository.root
        names, directories = backends.walk(root, self.package, self.configuration.line)
        # Those above it have a say in what git ignores.
        directories += [".", *patterns.places(self.configuration.line.expand(self.package.root))]
        return names, {f"{root}/{name}": _entries(f"{root}/{name}") for name in directories}

    def _inputs(self, names: list[str], read: Sequence[str] = ()) -> set[str]:
        """Without the tests and the API snapshots, unless the back end has `read` or packed some of them."""
        line, site = self.configuration.line, self.configuration.site
        shipped = {Path(path).relative_to(site).parts[0] for path in self.record.outputs}
        idle = [os.path.normpath(line.expand(name)) for name in self.package.tests]
        idle += [os.path.normpath(line.expand(f"{self.package.root}/api/**/*.toml"))] if "api" not in shipped else []
        used = [self.relative(path) for path in (*self.record.inputs, *read)]
        idle = [name for name in idle if name.rpartition("/")[2] not in shipped]
        idle = [name for name in idle if not any(patterns.covers([name], path) for path in used)]
        return {f"{self.configuration.repository.root}/{name}" for name in names if not patterns.covers(idle, name)}

    def _unpack(self, members: dict[str, bytes]) -> list[str]:
        site = self.configuration.site
        paths = {f"{site}/{name}": data for name, data in members.items()}
        for other in self.configuration.repository.registry.packages:
            for path in self.ledger.owned(other).keys() & paths.keys():
                differs = os.path.exists(path) and Path(path).read_bytes() != paths[path]
                if differs and not self.ledger.changed(self.ledger.record(other).inputs):
                    raise UsageError(
                        f"{self.package.name} and {other.name} both install {os.path.relpath(path, site)}.",
                        "Keep the file out of one of the two wheels.",
                    )
        self.ledger.forget_bytecode(paths)
        for path, data in paths.items():
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            # A new file, because a running program may have the old one mapped.
            Path(path).unlink(missing_ok=True)
            Path(path).write_bytes(data)
            if files.is_executable(data):
                os.chmod(path, 0o755)
        return list(paths)


def _entries(directory: str) -> str:
    """A digest of the names in it, and of the rules by which git ignores some."""
    try:
        names, rules = sorted(os.listdir(directory)), [signature(f"{directory}/.gitignore")]
        if ".git" in names:
            own, common = git_directories(Path(directory))
            rules += [signature(common / "info/exclude"), signature(own / "index")]
        return files.digest(repr([names, rules]))[:32]
    except OSError:
        return ""
