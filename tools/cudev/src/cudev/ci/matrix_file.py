"""Reading and validating ci/matrix.toml."""

import re
from dataclasses import dataclass, field
from typing import Annotated

from cudev.base.errors import UsageError, suggest
from cudev.base.tables import Table, one_of
from cudev.project import texts
from cudev.project.platforms import HOST, PLATFORMS
from cudev.project.registry import REGISTRY_PATH, Line, Registry
from cudev.project.repository import Repository

MATRIX_PATH = "ci/matrix.toml"
LISTS = ("pull-request", "nightly")
SOURCES = ("conda", "wheels")
_NO_GPU = "cpu"
_DEFAULT_PYTHON = "3.12"
_PLATFORM = one_of("platform", PLATFORMS)
_VARIABLE = texts.matching(
    r"(?!PATH$|CUDEV_)[A-Za-z_][A-Za-z0-9_]*",
    "a variable that a row can set",
    "Use letters, digits and _. PATH and CUDEV_* are cudev's own.",
)

type Runner = str | tuple[str, ...]
"""One label, or all the labels that the machine must have."""


def _requirement(text: str) -> str:
    # Imported late, because few matrices need it.
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        Requirement(fill_in(text, "1.0.0"))
    except InvalidRequirement as error:
        raise UsageError(f"'{text}' is not a requirement.", 'Write it as pip takes it, as in "torch>=2.8".') from error
    return text


def fill_in(requirement: str, toolkit: str) -> str:
    series, major = toolkit.rpartition(".")[0], toolkit.partition(".")[0]
    return requirement.replace("{toolkit}", toolkit).replace("{series}", series).replace("{major}", major)


@dataclass(frozen=True)
class _Entry:
    """A row as the file spells it."""

    platform: Annotated[str, _PLATFORM] = HOST
    python: str = ""
    toolkit: str = ""
    source: Annotated[str, one_of("source", SOURCES)] = ""
    gpu: str = ""
    gpu_count: int = 0
    driver: str = ""
    ptds: bool = False
    env: dict[str, str] = field(default_factory=dict)
    packages: Annotated[tuple[str, ...], _requirement] = ()
    runner: str | tuple[str, ...] = ""


@dataclass(frozen=True)
class Row:
    platform: str
    python: str
    line: Line
    toolkit: str
    source: str
    gpu: str
    gpu_count: int
    driver: str
    ptds: bool
    runner: Runner
    env: tuple[tuple[str, str], ...] = ()
    # What pip installs besides the matrix's tools.
    packages: tuple[str, ...] = ()
    # Whether the row names its runner itself.
    own_runner: bool = False

    @property
    def on_pin(self) -> bool:
        return self.toolkit == self.line.toolkit

    @property
    def is_bundled(self) -> bool:
        """Whether its wheels are cross-built, and reach its runner in a bundle."""
        return self.platform in self.line.platforms

    @property
    def label(self) -> str:
        """Unique among rows. It leaves out what is usual."""
        gpu = f"{self.gpu_count}x {self.gpu} ({self.driver} driver)".removeprefix("1x ")
        parts = [
            f"py{self.python}",
            f"CTK {self.toolkit}{' wheels' if self.source == 'wheels' else ''}",
            "" if self.on_pin else "floor bindings",
            "" if self.platform == HOST else self.platform,
            gpu if self.gpu else "",
            "PTDS" if self.ptds else "",
            f"with {' '.join(self.packages)}" if self.packages else "",
            " ".join(f"{name}={value}" for name, value in self.env),
            f"on {'+'.join(_labels(self.runner))}" if self.own_runner else "",
        ]
        return ", ".join(filter(None, parts))


@dataclass(frozen=True)
class Matrix:
    rows: dict[str, tuple[Row, ...]]
    builders: dict[str, Runner]
    """The runner that builds the wheels, for each platform that has a row."""
    install: dict[str, tuple[str, ...]]
    """What a row installs besides our wheels: `tools`, and the toolkit from each source."""


def load_matrix(repository: Repository) -> Matrix:
    """Without the file, each registered toolkit gets one row."""
    path = repository.root / MATRIX_PATH
    each = [{}, *({"toolkit": line.toolkit} for line in repository.registry.toolkits)]
    default = {"version": 1, "runners": {HOST: {_NO_GPU: "ubuntu-latest"}}, **dict.fromkeys(LISTS, each)}
    top = Table.load(path, MATRIX_PATH) if path.exists() else Table(default, MATRIX_PATH)
    top.require_format(1, "runners", "install", *LISTS)
    runners = top.named("runners")
    for platform in runners:
        top.table("runners").check(_PLATFORM, platform)
    rows: dict[str, tuple[Row, ...]] = dict.fromkeys(LISTS, ())
    for name in LISTS:
        for table in top.array(name):
            rows[name] += _rows(table, repository.registry, runners)
        # A row that names a toolkit coincides with a general one when its line moves to that toolkit.
        rows[name] = tuple(dict.fromkeys(rows[name]))
    platforms = sorted({row.platform for listed in rows.values() for row in listed})
    cross_built = repository.registry.cross_platforms
    install = top.table("install")
    install.allow("tools", *SOURCES)
    return Matrix(
        rows=rows,
        builders={each: _builder(top, runners, HOST if each in cross_built else each) for each in platforms},
        install={key: install.get(key, tuple[str, ...], ()) for key in ("tools", *SOURCES)},
    )


def known_pythons(registry: Registry) -> tuple[str, ...]:
    return registry.pythons or (_DEFAULT_PYTHON,)


def _rows(table: Table, registry: Registry, runners: dict[str, Table]) -> tuple[Row, ...]:
    entry = table.decode(_Entry)
    pythons = registry.pythons_on(entry.platform) or known_pythons(registry)
    usual_python = _DEFAULT_PYTHON if _DEFAULT_PYTHON in pythons else pythons[0]
    python = table.check(one_of("python", pythons), table.get("python", str, usual_python))
    platform, gpu, driver = entry.platform, entry.gpu, entry.driver
    count = table.get("gpu-count", int, 1 if gpu else 0)
    if (gpu and (count < 1 or driver in ("", _NO_GPU))) or (not gpu and (count or driver)):
        raise table.error("'gpu', 'driver' and a positive 'gpu-count' go together.", "Set all of them, or none.")
    if "runner" in table.values:
        runner = _runner(table, "runner", gpu, count)
    elif (driver or _NO_GPU) in (labels := runners[platform].values if platform in runners else {}):
        runner = _runner(runners[platform], driver or _NO_GPU, gpu, count)
    else:
        raise table.error(
            f"[runners.{platform}] has no runner for '{driver or _NO_GPU}'.", f"Add one. {suggest(driver, labels)}"
        )
    env = tuple(sorted((table.check(_VARIABLE, name), value) for name, value in entry.env.items()))
    if not all(text.isprintable() for text in (*entry.env.values(), *entry.packages)):
        raise table.error("'env' or 'packages' holds a line break or a control code.", "Write each on one line.")
    is_bundled = platform in registry.cross_platforms
    toolkits = _bundled_toolkits(table, entry, registry) if is_bundled else _toolkits(table, entry.toolkit, registry)
    return tuple(
        Row(
            platform,
            python,
            line,
            toolkit,
            "wheels" if is_bundled else _source(table, entry, line),
            gpu,
            count,
            driver,
            entry.ptds,
            runner,
            env,
            packages=tuple(fill_in(text, toolkit) for text in entry.packages),
            own_runner="runner" in table.values,
        )
        for line, toolkit in toolkits
    )


def _source(table: Table, entry: _Entry, line: Line) -> str:
    if not line.is_conda_pin and entry.source == "conda":
        raise table.error(f"toolkit {line.toolkit} is registered as one from wheels.", "Leave out 'source'.")
    return entry.source or ("conda" if line.is_conda_pin else "wheels")


def _builder(top: Table, runners: dict[str, Table], platform: str) -> Runner:
    if platform not in runners:
        raise top.error(
            f"[runners.{platform}] is missing.", f"Add it, with the '{_NO_GPU}' runner that builds the wheels."
        )
    return _runner(runners[platform], _NO_GPU)


def _runner(table: Table, key: str, gpu: str = "", count: int = 0) -> Runner:
    given = table.get(key, tuple[str, ...] if isinstance(table.values.get(key), list) else str)
    labels = tuple(label.replace("{gpu}", gpu).replace("{count}", str(count)) for label in _labels(given))
    if not labels or not all(label.strip() and label.isprintable() for label in labels):
        raise table.error(f"'{key}' has no label, or a blank one.", 'Write "label", or ["self-hosted", "label"].')
    return labels[0] if isinstance(given, str) else labels


def _labels(runner: Runner) -> tuple[str, ...]:
    return (runner,) if isinstance(runner, str) else runner


def _toolkits(table: Table, toolkit: str, registry: Registry) -> list[tuple[Line, str]]:
    if not toolkit:
        return [(line, line.toolkit) for line in registry.lines]
    if not re.fullmatch(r"\d+\.\d+\.\d+", toolkit):
        raise table.error(f"toolkit '{toolkit}' is not an exact version.", "Write three parts, or leave the key out.")
    if registry.lives_elsewhere(toolkit):
        return []
    further: list[Line] = [line for line in registry.toolkits if line.toolkit == toolkit]
    if lines := further or [line for line in registry.lines if toolkit.startswith(f"{line.major}.")]:
        return [(lines[0], toolkit)]
    raise table.error(f"toolkit {toolkit} belongs to no line in {REGISTRY_PATH}.", "Remove the row, or add the line.")


def _bundled_toolkits(table: Table, entry: _Entry, registry: Registry) -> list[tuple[Line, str]]:
    """A bundle brings pinned wheels, and its runner installs nothing."""
    if entry.source == "conda" or entry.packages:
        cause = f"a {entry.platform} row runs from a bundle, which has neither conda nor further packages."
        raise table.error(cause, "Leave out 'source' and 'packages'.")
    able = [(line, line.toolkit) for line in registry.all_lines if entry.platform in line.platforms]
    named = _toolkits(table, entry.toolkit, registry) if entry.toolkit else able
    if not {*named} <= {*able}:
        choices = ", ".join(toolkit for _, toolkit in able)
        cause = f"toolkit {entry.toolkit} does not list {entry.platform} in {REGISTRY_PATH}."
        raise table.error(cause, f"Leave out 'toolkit', or choose from {choices}.")
    return named
