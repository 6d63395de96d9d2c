"""Override patterns that match nothing. The generator reports them for one line; only cudev sees all the lines."""

import json
from collections.abc import Iterator

from cudev.base import files
from cudev.base.registry import Line
from cudev.base.repository import Repository
from cudev.build import builder
from cudev.build.configuration import Configuration
from cudev.consistency.drift import Drift
from cudev.workspace.environments import Workspace


def unused_on(workspace: Workspace, line: Line) -> set[tuple[str, str]]:
    """Each as its file and its pattern. This runs the generator if its inputs changed, and compiles nothing."""
    repository = workspace.repository
    packages = [
        package
        for package in repository.registry.packages
        if any((repository.root / line.expand(path) / "overrides").is_dir() for path in (package.root, *package.shared))
    ]
    if not packages:
        return set()
    configuration = Configuration.prepare(workspace, line)
    builder.build(configuration, packages, target="generate")
    reports = (configuration.directory / package.name / "generated/unused_overrides.json" for package in packages)
    entries = (entry.partition(": ") for report in reports for entry in json.loads(files.read_text(report)))
    return {(file, pattern) for file, _, pattern in entries}


def unused(repository: Repository) -> Iterator[Drift]:
    workspace = Workspace(repository)
    by_line = {line: unused_on(workspace, line) for line in repository.registry.lines}
    for file, pattern in sorted(set().union(*by_line.values())):
        readers = [line for line in by_line if file.startswith(f"{line.root.rpartition('/')[2]}/")] or list(by_line)
        if all((file, pattern) in by_line[line] for line in readers):
            toolkits = " or ".join(line.toolkit for line in readers)
            yield Drift(file, f"the pattern '{pattern}' matches nothing in CUDA {toolkits}.", "Correct or delete it.")
