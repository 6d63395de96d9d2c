"""What the suites import on another platform. conda-forge lacks some of it there, so it comes from pinned wheels."""

from pathlib import Path

from cudev.project.platforms import Platform
from cudev.project.repository import Repository
from cudev.workspace import cross_pins, wheel_pins
from cudev.workspace.unpacked import UnpackedWheels


def of(repository: Repository, platform: Platform, python: str) -> UnpackedWheels:
    registry = repository.registry
    requirement = wheel_pins.test_tools_requirement(registry, platform.name, python)
    pins = wheel_pins.pinned(repository, requirement) if registry.cross.test_tools else {}
    name, title = cross_pins.python_environment(platform.name, python), f"the test tools for {platform.name}"
    return UnpackedWheels(repository, name, f"{title} and Python {python}", pins, _place, python)


def _place(wheel: str, member: tuple[str, ...]) -> Path | None:
    return None if member[0].endswith(".data") else Path(*member)
