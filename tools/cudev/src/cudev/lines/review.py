"""All that a new toolkit leaves for a person to settle, found in one run."""

from collections.abc import Sequence

from cudev.abi.surface import snapshots
from cudev.base import console, process
from cudev.base.errors import CudevError, UsageError
from cudev.build import builder, open_declarations
from cudev.build.configuration import Configuration
from cudev.consistency.drift import Drift
from cudev.project.registry import DiskLine, Line, Package
from cudev.workspace.environments import Workspace, search_path, without_directory


class OpenDeclarationsError(UsageError):
    def __init__(self, generator: CudevError, declarations: Sequence[object], tables: Sequence[Drift]) -> None:
        behind = "".join(f"\nto do: {each}" for each in tables)
        remedy = "Settle these in the overrides, and run this again. --keep leaves the toolkit registered meanwhile."
        super().__init__(f"{generator}{behind}", f"Open declarations: {len(declarations)}. {remedy}")
        self.declarations, self.tables = declarations, tables

    def fields(self) -> dict[str, object]:
        return {**super().fields(), "open": self.declarations, "follow_ups": self.tables}


def take_snapshots(workspace: Workspace, line: Line) -> list[Drift]:
    """Returns the hand-written tables that fell behind. An error about open declarations lists them too."""
    configuration = Configuration.prepare(workspace, line)
    packages = [package for package in workspace.repository.registry.packages if package.upkeep]
    try:
        taken = snapshots.take(configuration)
    except UsageError as error:
        if not (declarations := open_declarations.of(configuration)):
            raise
        # A toolkit that is named by its directory builds without them, which is enough to ask for the tables.
        console.note(
            f"Open declarations: {len(declarations)}. Building without them, to check the hand-written tables."
        )
        unreviewed = Configuration.prepare(workspace, DiskLine(**vars(line), directory=configuration.toolkit.root))
        raise OpenDeclarationsError(error, declarations, _tables_behind(unreviewed, packages)) from None
    for snapshot in taken:
        snapshot.write(workspace.repository.root / snapshot.directory)
    return _tables_behind(configuration, packages)


def _tables_behind(configuration: Configuration, packages: Sequence[Package]) -> list[Drift]:
    found, root = [], configuration.repository.root
    for package in packages:
        try:
            builder.build(configuration, configuration.repository.registry.with_dependencies([package.name]))
        except CudevError as error:
            found.append(Drift(package.upkeep, f"it could not run: {error.cause}", error.remedy))
            continue
        command = [
            *without_directory(configuration.environment.python),
            *map(str, configuration.paths([package.upkeep])),
        ]
        suites = (suite for suite in configuration.repository.registry.suites if suite.package == package.name)
        helpers = configuration.paths(dict.fromkeys(path for suite in suites for path in suite.python_path))
        variables = configuration.variables() | {"PYTHONPATH": search_path(configuration.site, *helpers)}
        done = process.capture(command, cwd=root, env=variables)
        found += [
            Drift(file, message) for file, _, message in (each.partition(": ") for each in done.stdout.splitlines())
        ]
        if done.status != 0:
            found.append(Drift(package.upkeep, f"it failed, so more tables may be behind: {done.last_words}"))
    return found
