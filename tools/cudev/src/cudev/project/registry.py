"""The contents of ci/registry.toml, as frozen types. Each field is a key, and its annotation is what the key takes."""

import fnmatch
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Annotated

from cudev.base.errors import UsageError, suggest
from cudev.base.tables import NOT_A_KEY, NOT_EMPTY, one_of
from cudev.project import texts
from cudev.project.platforms import CROSS, HOST

REGISTRY_PATH = "ci/registry.toml"

PathText = Annotated[str, texts.path]
PathTexts = Annotated[tuple[str, ...], texts.path]


@dataclass(frozen=True)
class Line:
    """One CUDA major, on one exact toolkit."""

    major: int
    root: PathText
    toolkit: str
    status: Annotated[str, one_of("status", ("current", "maintenance"))]
    dev_version: str = ""
    # The version of NVIDIA's bindings that this line is compared with.
    published: str = ""
    # Wheels whose headers are used in place of the toolkit's own.
    newer_headers: Annotated[tuple[str, ...], texts.exact_requirement] = ()
    # Whether `root` is not this line's alone: other lines may have it too, and it outlives the line.
    shared_root: bool = False
    # What it is built for besides this host. Their toolkits come from wheels.
    platforms: Annotated[tuple[str, ...], one_of("platform", CROSS)] = ()
    # In place of the extras under [wheels], for a major whose wheels are divided differently.
    wheel_extras: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """How `--cuda` and messages spell it."""
        return str(self.major)

    @property
    def option(self) -> str:
        """The words that select it on a command line."""
        return f"--cuda {self.name}"

    @property
    def is_conda_pin(self) -> bool:
        """Whether the toolkit is the one in the line's environment."""
        return type(self) is Line

    def is_from_wheels(self, platform: str) -> bool:
        return isinstance(self, WheelLine) or (self.is_conda_pin and platform != HOST)

    @property
    def series(self) -> str:
        """The toolkit's major and minor."""
        return self.toolkit.rpartition(".")[0]

    def environment(self, variant: str = "") -> str:
        """The name of this line's pixi environment. The variants are `t` and `-full`."""
        return f"cu{self.major}{variant}"

    def expand(self, template: str) -> str:
        values = {"{root}": self.root, "{major}": str(self.major), "{published}": self.published or self.toolkit}
        for placeholder, value in values.items():
            template = template.replace(placeholder, value)
        return template.removeprefix("./")


@dataclass(frozen=True)
class WheelLine(Line):
    """A line on a further toolkit, from NVIDIA's wheels. Python and the compilers are still the line's."""

    @property
    def name(self) -> str:
        return self.series


@dataclass(frozen=True, kw_only=True)
class DiskLine(Line):
    """A line on the toolkit that `--toolkit-dir` names."""

    directory: Path

    @property
    def name(self) -> str:
        return self.series

    @property
    def option(self) -> str:
        return f"--toolkit-dir {shlex.quote(str(self.directory))}"


@dataclass(frozen=True)
class BranchLine:
    """A major that lives on a release branch, and that this checkout neither builds nor tests."""

    major: int
    branch: str


@dataclass(frozen=True)
class Wheels:
    """What a toolkit from wheels is made of, and what `verify` repeats on each."""

    distribution: str = ""
    extras: tuple[str, ...] = ()
    # Extras that may exist for another processor only, or not at all. Their headers are taken.
    header_extras: tuple[str, ...] = ()
    suites: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()


@dataclass(frozen=True)
class CrossBuilds:
    """What holds for every platform but this host's."""

    # The wheels that each of their Pythons is given, with their dependencies.
    test_tools: Annotated[tuple[str, ...], texts.requirement] = ()
    # For each platform, the registry's Pythons that it lacks.
    without_pythons: dict[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    # The checks that `verify --slow` repeats with each platform's `--platform`, beside the suites of `test`.
    checks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Package:
    """Something that is built for each line. Its paths and its `tag` are templates for `Line.expand`."""

    name: str
    root: PathText
    distribution: str = ""
    shared: PathTexts = ()
    depends: tuple[str, ...] = ()
    tag: Annotated[str, texts.template, texts.optional(texts.tag)] = ""
    imports: tuple[str, ...] = ()
    # For a platform, those of `imports` that do not exist there.
    without_imports: dict[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    tests: PathTexts = ()
    # None unless the registry narrows what its dependents are rebuilt for.
    interface: Annotated[tuple[str, ...] | None, texts.path] = None
    metapackage: bool = False
    per_line: bool = True
    # Whether it must carry the classifier that makes public indexes refuse it.
    private: bool = False
    # Whether the manual is made from its source, as a reference is from docstrings.
    in_manual: bool = False
    # The Python program that names the hand-written tables which a build's toolkit has outgrown.
    upkeep: Annotated[str, texts.optional(texts.path)] = ""
    dev_version: Annotated[str, texts.optional(texts.dev_version)] = ""

    def imports_on(self, platform: str) -> tuple[str, ...]:
        return tuple(module for module in self.imports if module not in self.without_imports.get(platform, ()))

    @property
    def has_line_roots(self) -> bool:
        """Whether each line has a root of its own for it."""
        return "{" in self.root

    def has_own_root(self, line: Line) -> bool:
        """Whether its directory on that line serves no other."""
        return "{major}" in self.root or (self.has_line_roots and not line.shared_root)

    @property
    def has_line_versions(self) -> bool:
        return "{major}" in self.tag

    @property
    def follows_line(self) -> bool:
        """Whether it is a different project on each line, as the bindings are, and not one that serves them all."""
        return self.has_line_roots or self.has_line_versions

    @property
    def usual_tests(self) -> tuple[str, ...]:
        """They need not be listed, or exist."""
        return f"{self.root}/tests", f"{self.root}/examples"

    def pyproject(self, line: Line) -> str:
        return line.expand(f"{self.root}/pyproject.toml")


@dataclass(frozen=True)
class Target:
    """What CI builds, reuses and tests: a package on one line, or on all of them if it is not `per_line`."""

    package: Package
    lines: tuple[Line, ...]

    @property
    def name(self) -> str:
        return f"{self.package.name}-{self.lines[0].name}" if self.package.per_line else self.package.name

    @property
    def tag(self) -> str:
        """The pattern of its tags. Targets that share one share a version, and are built and released together."""
        line = self.lines[0]
        return self.package.tag.replace("{major}", line.name if isinstance(line, WheelLine) else str(line.major))

    def serves(self, line: Line) -> bool:
        """A package that does not follow its line is built on the conda pin, and serves the further toolkits too."""
        return line in self.lines or (
            not self.package.has_line_versions and line.major in (o.major for o in self.lines)
        )


@dataclass(frozen=True)
class Paths:
    """The files that belong to no package, and whose change does not select everything."""

    prose: tuple[str, ...] = ("*.md", "*.rst", "LICENSE")
    manual: PathTexts = ("docs",)
    platforms: Annotated[dict[str, tuple[str, ...]], texts.path] = field(default_factory=dict)


class When(StrEnum):
    """The first command that includes a suite. Each includes the ones before it."""

    TEST = "test"
    VERIFY = "verify"
    SLOW = "slow"
    REQUEST = "request"


@dataclass(frozen=True)
class Suite:
    """One pytest process: for each line if it tests a package, otherwise once."""

    name: str
    paths: Annotated[PathTexts, NOT_EMPTY]
    package: str = ""
    environment: str = ""
    python_path: PathTexts = ()
    markers: str = ""
    env: dict[str, str] = field(default_factory=dict, hash=False)
    unset: tuple[str, ...] = ()
    gpu: bool = False
    when: Annotated[str, one_of("when", [when.value for when in When])] = When.TEST
    # Each variable is set to a directory that holds these published wheels.
    peers: Annotated[dict[str, str], texts.template] = field(default_factory=dict, hash=False)
    # The Python program that builds the simulated driver that the suite runs on, and prints its path.
    simulator: Annotated[str, texts.optional(texts.path)] = ""
    # The Python program that fills the directory that it is given with what the suite would compile, for a bundle.
    prebuild: Annotated[str, texts.optional(texts.path)] = ""
    # Whether the peers come before the build on the Python path.
    import_peers: bool = False
    # Whether it needs tools that only this host's Python has, so that `--platform` cannot run it.
    host_only: bool = False
    # The one other platform that it is for.
    platform: Annotated[str, texts.optional(one_of("platform", CROSS))] = ""


@dataclass(frozen=True)
class Bench:
    """A script that is run on our build of `package`, and on each set of published wheels in `peers`."""

    name: str
    package: str
    script: PathText
    peers: Annotated[tuple[str, ...], NOT_EMPTY, texts.template]
    python_path: PathTexts = ()


@dataclass(frozen=True)
class Check:
    """A command that must exit 0."""

    name: str
    command: Annotated[tuple[str, ...], NOT_EMPTY]
    environment: str = "default"
    slow: bool = False
    smoke: Annotated[str, texts.optional(one_of("smoke", ("lines", "docs")))] = ""


@dataclass(frozen=True)
class ReleaseBranch:
    """What is special about the release branches whose name matches `pattern`."""

    pattern: str
    frozen: bool = False
    paths: Annotated[dict[str, str], texts.path] = field(default_factory=dict)
    branch_only: Annotated[tuple[str, ...], str.lower, texts.commit] = ()
    # Adapted backports that a person has compared with their originals.
    confirmed: Annotated[tuple[str, ...], str.lower, texts.commit] = ()


@dataclass(frozen=True)
class Registry:
    """Lines are in order of major, and each package comes after its dependencies."""

    lines: tuple[Line, ...]
    packages: tuple[Package, ...]
    suites: tuple[Suite, ...]
    checks: tuple[Check, ...]
    paths: Paths
    pythons: Annotated[tuple[str, ...], texts.python] = ()
    url: str = ""
    branches: tuple[ReleaseBranch, ...] = ()
    benches: tuple[Bench, ...] = ()
    toolkits: tuple[WheelLine, ...] = ()
    wheels: Wheels = Wheels()
    cross: CrossBuilds = CrossBuilds()
    on_branches: tuple[BranchLine, ...] = field(default=(), metadata=NOT_A_KEY)
    on_disk: DiskLine | None = field(default=None, metadata=NOT_A_KEY)

    @property
    def all_lines(self) -> tuple[Line, ...]:
        """Each line on its conda pin, and then on each of its further toolkits."""
        return tuple(sorted((*self.lines, *self.toolkits), key=lambda line: line.major))

    @cached_property
    def targets(self) -> tuple[Target, ...]:
        """In build order."""
        return tuple(Target(package, lines) for package in self.packages for lines in self._builds_of(package))

    def _builds_of(self, package: Package) -> list[tuple[Line, ...]]:
        if not package.per_line:
            return [self.lines]
        # Only a version that names the toolkit can tell two builds for one major apart.
        return [(line,) for line in (self.all_lines if package.has_line_versions else self.lines)]

    def target(self, name: str) -> Target:
        return _named("target", name, self._targets_by_name)

    @cached_property
    def _targets_by_name(self) -> dict[str, Target]:
        return {target.name: target for target in self.targets}

    def extras_of(self, line: Line) -> tuple[str, ...]:
        return line.wheel_extras or self.wheels.extras

    @property
    def cross_platforms(self) -> tuple[str, ...]:
        return tuple(name for name in CROSS if any(name in line.platforms for line in self.all_lines))

    def pythons_on(self, platform: str) -> tuple[str, ...]:
        return tuple(each for each in self.pythons if each not in self.cross.without_pythons.get(platform, ()))

    def lines_on(self, platform: str) -> tuple[Line, ...]:
        """For each major, the first of its toolkits that is built for that platform."""
        having = [line for line in self.all_lines if platform in (HOST, *line.platforms)]
        return tuple(line for line in having if line is next(each for each in having if each.major == line.major))

    def select_lines(self, cuda: str, platform: str = HOST) -> tuple[Line, ...]:
        """The lines that a `--cuda` value names. A bare major is the toolkit that it has for the platform."""
        named = self._named_lines(cuda)
        if platform == HOST or self.on_disk or (cuda != "all" and platform in named[0].platforms):
            return named
        if found := tuple(line for line in self.lines_on(platform) if cuda in ("all", str(line.major))):
            return found
        having = [line.series for line in self.all_lines if platform in line.platforms]
        remedy = f"add {platform} to a toolkit's 'platforms' there, and run `pixi run cudev lock`."
        raise UsageError(
            f"{REGISTRY_PATH} builds {'nothing' if cuda == 'all' else f'no CUDA {cuda}'} for {platform}.",
            f"Give --cuda {' or '.join(having)}, or {remedy}" if having else f"To build for it, {remedy}",
        )

    def _named_lines(self, cuda: str) -> tuple[Line, ...]:
        if disk := self.on_disk:
            if cuda not in ("all", str(disk.major), disk.series):
                raise UsageError(f"{disk.directory} holds CUDA {disk.series}, and not {cuda}.", "Leave out --cuda.")
            return (disk,)
        if cuda == "all":
            return self.lines
        for line in self.all_lines:
            if cuda in (line.name, line.series, line.toolkit):
                return (line,)
        self.require_built_here(cuda)
        remedy = f"--cuda takes {', '.join(line.name for line in self.all_lines)} or all."
        if any(cuda.startswith(f"{line.major}.") for line in self.lines):
            remedy += " `cudev line add X.Y.Z` registers another toolkit, and --toolkit-dir builds on one as it is."
            raise UsageError(f"CUDA {cuda} is not a toolkit in {REGISTRY_PATH}.", remedy)
        raise UsageError(f"'{cuda}' is not a CUDA major in {REGISTRY_PATH}.", remedy)

    @property
    def all_majors(self) -> list[int]:
        """With those that live on release branches."""
        return sorted([line.major for line in self.lines] + [line.major for line in self.on_branches])

    def lives_elsewhere(self, version: str) -> BranchLine | None:
        """`version` is a major, or begins with one."""
        return next((line for line in self.on_branches if version.partition(".")[0] == str(line.major)), None)

    def require_built_here(self, version: str) -> None:
        if line := self.lives_elsewhere(version):
            raise UsageError(
                f"CUDA {line.major} lives on the branch {line.branch}, and is not built here.",
                f"Work on that branch, or remove the line's 'branch' from {REGISTRY_PATH}.",
            )

    def package(self, name: str) -> Package:
        return _named("package", name, {package.name: package for package in self.packages})

    def branch(self, name: str) -> ReleaseBranch:
        """Every entry that matches applies, so that naming a branch cannot thaw it."""
        entries = [entry for entry in self.branches if fnmatch.fnmatchcase(name, entry.pattern)]
        return ReleaseBranch(
            name,
            frozen=any(entry.frozen for entry in entries),
            paths={ours: theirs for entry in entries for ours, theirs in entry.paths.items()},
            branch_only=tuple(commit for entry in entries for commit in entry.branch_only),
            confirmed=tuple(commit for entry in entries for commit in entry.confirmed),
        )

    def suite(self, name: str) -> Suite:
        return _named("suite", name, {suite.name: suite for suite in self.suites})

    def bench(self, name: str) -> Bench:
        return _named("benchmark", name, {bench.name: bench for bench in self.benches})

    def with_dependencies(self, names: Iterable[str]) -> tuple[Package, ...]:
        """The named packages and all that they need, in build order."""
        wanted = {self.package(name).name for name in names}
        for package in reversed(self.packages):
            if package.name in wanted:
                wanted.update(package.depends)
        return tuple(package for package in self.packages if package.name in wanted)

    def suites_up_to(self, when: When, platform: str = HOST) -> tuple[Suite, ...]:
        order: list[str] = list(When)
        suited = (suite for suite in self.suites if suite.platform in ("", platform))
        return tuple(suite for suite in suited if order.index(suite.when) <= order.index(when))


def _named[T](kind: str, name: str, known: dict[str, T]) -> T:
    if name not in known:
        raise UsageError(f"'{name}' is not a {kind} in {REGISTRY_PATH}.", suggest(name, known))
    return known[name]
