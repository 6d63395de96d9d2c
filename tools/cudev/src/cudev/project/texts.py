"""The kinds of text that the registry's keys hold."""

import re
from pathlib import PurePosixPath

from cudev.base.errors import UsageError, suggest
from cudev.base.tables import TextRule

_PLACEHOLDERS = ("{root}", "{major}", "{published}")


def matching(pattern: str, what: str, remedy: str) -> TextRule:
    def rule(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise UsageError(f"'{text}' is not {what}.", remedy)
        return text

    return rule


def template(text: str) -> str:
    for found in re.findall(r"\{[^}]*\}", text):
        if found not in _PLACEHOLDERS:
            raise UsageError(f"unknown placeholder {found} in '{text}'.", suggest(found, _PLACEHOLDERS))
    return text


def path(text: str) -> str:
    parsed = PurePosixPath(template(text))
    if not text or parsed.is_absolute() or ".." in parsed.parts or "\\" in text:
        raise UsageError(
            f"'{text}' is not a path inside the repository.",
            "Write it from the repository's root, with / as separator.",
        )
    return str(parsed)


def optional(rule: TextRule) -> TextRule:
    """An empty string stands for the default, which lets a suite drop what it has from `like`."""
    return lambda text: text and rule(text)


# Names become file names under build/.
name = matching(r"\w[\w.-]*", "a usable name", "Use letters, digits and hyphens.")
python = matching(r"3\.\d+t?", "a Python version", 'Write it as "3.12" or "3.14t".')
branch = matching(r"[^\x00-\x20~^:?*\[\\]+", "a branch's name", 'Write it as git does, as in "release/12.9.x".')
commit = matching(r"[0-9a-f]{7,64}", "a commit's hash", "Give at least seven digits.")
tag = matching(r"[^*{]*(\{major\}\.)?\*", "a tag pattern that ends in a version", 'Write "v{major}.*" or "name-v*".')
exact_requirement = matching(r"\w[\w.-]*==\d[\w.]*", "one wheel's name and version", 'Write it as "name==1.2.3".')
requirement = matching(r"\w[\w.-]*([<>=!~]=?[\w.*]+,?)*", "a wheel's name", 'Write "name" or "name<2", without spaces.')
dev_version = matching(r"((0|[1-9][0-9]*)\.){3}dev[0-9]+", "a development version", 'Write it as "1.0.1.dev0".')
