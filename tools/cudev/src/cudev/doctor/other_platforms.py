"""What builds for the other platforms, and what runs their programs. Nothing is installed in order to look."""

from collections.abc import Iterator

from cudev.doctor.diagnosis import Diagnosis, Level
from cudev.project import platforms
from cudev.project.repository import Repository
from cudev.workspace import emulators, integrity, toolkits
from cudev.workspace.cross import CrossWorkspace


def examine(repository: Repository) -> Iterator[Diagnosis]:
    registry, workspace = repository.registry, CrossWorkspace(repository)
    for platform in map(platforms.named, registry.cross_platforms):
        topic, installed = f"platform {platform.name}", []
        for name in workspace.names():
            if name.startswith(f"{platform.name}-") and not workspace.condition(name):
                installed.append(name.removeprefix(f"{platform.name}-"))
                if found := workspace.damages(name):
                    yield Diagnosis(topic, Level.PROBLEM, f"{name}: {integrity.describe(found)}", integrity.REPAIR)
        for line in registry.all_lines:
            if platform.name in line.platforms and not toolkits.of_wheels(repository, line, platform).condition():
                installed.append(f"CUDA {line.series}")
        detail = f"installed: {', '.join(installed)}" if installed else "installed when --platform needs it"
        yield Diagnosis(topic, Level.OK, f"emulated by {platform.emulator}; {detail}")
        if missing := emulators.missing_programs(platform):
            detail = f"`{missing[0]}` is not on PATH, so builds for it cannot be run"
            yield Diagnosis(topic, Level.NOTE, detail, emulators.INSTALL_WINE)
