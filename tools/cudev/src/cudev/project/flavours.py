"""All that tells the builds of one line apart. A new axis is a field here, and an option in commands/common.py."""

from dataclasses import dataclass

from cudev.project.platforms import HOST


@dataclass(frozen=True)
class Flavour:
    debug: bool = False
    free_threaded: bool = False
    # A Python of the registry. Empty for that of the line's environment.
    python: str = ""
    platform: str = HOST


USUAL = Flavour()
