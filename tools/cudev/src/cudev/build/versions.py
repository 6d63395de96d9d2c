"""The version that a build is given."""

from cudev.base.registry import Line, Package


def package_version(package: Package, line: Line) -> str:
    """Every package takes its line's development version."""
    return line.dev_version
