"""What the words on a command line ask to be built."""

from collections.abc import Sequence

from cudev.base import git
from cudev.base.errors import UsageError, suggest
from cudev.project import shipping, tags
from cudev.project.platforms import HOST
from cudev.project.registry import REGISTRY_PATH, Registry, Target
from cudev.project.repository import Repository


def select_targets(
    registry: Registry, names: Sequence[str], cuda: str, tag: tags.Tag | None = None, platforms: Sequence[str] = ()
) -> list[Target]:
    """A name is a package, such as `bindings`, or one of its targets, such as `bindings-13`. None means all."""
    known = dict.fromkeys(name for target in registry.targets for name in (target.package.name, target.name))
    for name in names:
        if name not in known:
            raise UsageError(f"'{name}' is not a package or a target in {REGISTRY_PATH}.", suggest(name, known))
    named = _platform_names(registry, platforms) or [HOST]
    lines = [line for name in named for line in registry.select_lines(cuda, HOST if name == "all" else name)]
    if "all" in named:
        cross_built = (line for name in registry.cross_platforms for line in registry.lines_on(name))
        lines += [line for line in cross_built if cuda in ("all", str(line.major))]

    def is_selected(target: Target) -> bool:
        # `all` is the majors, so a further toolkit needs --cuda, its tag or its target's name.
        return any(map(target.serves, lines)) or (cuda == "all" and (tag is not None or target.name in names))

    chosen = [
        target
        for target in (tag.targets if tag else registry.targets)
        if is_selected(target) and (not names or {target.name, target.package.name} & set(names))
    ]
    if not chosen:
        raise UsageError("the names, --cuda and --tag have no target in common.", "Leave one of them out.")
    return chosen


def select_pythons(registry: Registry, wanted: Sequence[str] | None) -> list[str]:
    names = [name.strip() for entry in wanted or () for name in entry.split(",")]
    if not registry.pythons:
        raise UsageError(f"{REGISTRY_PATH} lists no Python.", 'Add a key such as pythons = ["3.12"].')
    for name in names:
        if name not in (*registry.pythons, "all"):
            raise UsageError(
                f"'{name}' is not a Python in {REGISTRY_PATH}.", f"--python takes {', '.join(registry.pythons)} or all."
            )
    return [python for python in registry.pythons if not names or {python, "all"} & set(names)]


def select_platforms(registry: Registry, targets: Sequence[Target], wanted: Sequence[str] | None) -> list[str]:
    """None means all that any of the targets has."""
    names, able = _platform_names(registry, wanted or ()), shipping.platforms_of(registry, targets)
    if lacking := [name for name in names if name not in (*able, "all")]:
        toolkits = " or ".join(line.series for line in registry.all_lines if lacking[0] in line.platforms)
        raise UsageError(
            f"there are no {lacking[0]} wheels of {', '.join(target.name for target in targets)}.",
            f"Choose CUDA {toolkits}, or leave out --platform.",
        )
    return [platform for platform in able if not names or {platform, "all"} & set(names)]


def _platform_names(registry: Registry, wanted: Sequence[str]) -> list[str]:
    names, known = [name.strip() for entry in wanted for name in entry.split(",")], [HOST, *registry.cross_platforms]
    if unknown := [name for name in names if name not in (*known, "all")]:
        raise UsageError(
            f"no toolkit in {REGISTRY_PATH} is built for the platform '{unknown[0]}'.",
            f"--platform takes {', '.join(known)} or all.",
        )
    return names


def checked_out_tag(repository: Repository, name: str) -> tags.Tag:
    """Only the tagged source itself may carry a release's version."""
    tag = tags.parse_tag(repository.registry, name)
    if name not in git.tags(repository.root, "--points-at", "HEAD"):
        raise UsageError(
            f"HEAD does not carry the tag {name}.",
            f"Check the tag out, or try it with `cudev release rehearse {name}`.",
        )
    if git.has_changes(repository.root):
        raise UsageError(f"tracked files differ from {name}.", "Stash or discard the changes.")
    return tag
