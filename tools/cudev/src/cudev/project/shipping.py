"""Which targets get wheels for which platforms. The registry's toolkits say so, with their key `platforms`."""

from collections.abc import Iterable

from cudev.project.platforms import HOST
from cudev.project.registry import Line, Registry, Target


def toolkit_for(registry: Registry, target: Target, platform: str) -> Line | None:
    """The oldest that will do, as core's half for a major serves the later minors too. None if the target has none."""
    if platform == HOST:
        return target.lines[0]
    return next((line for line in registry.all_lines if platform in line.platforms and target.serves(line)), None)


def targets_on(registry: Registry, targets: Iterable[Target], platform: str) -> list[Target]:
    return [target for target in targets if toolkit_for(registry, target, platform)]


def platforms_of(registry: Registry, targets: Iterable[Target]) -> list[str]:
    chosen = list(targets)
    return [platform for platform in (HOST, *registry.cross_platforms) if targets_on(registry, chosen, platform)]
