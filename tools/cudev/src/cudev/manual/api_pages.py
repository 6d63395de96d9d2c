"""The pages of the API reference, which mkdocstrings fills in from a build."""

import json
import os
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from cudev.base import files, process
from cudev.base.errors import FailedError
from cudev.build.configuration import Configuration
from cudev.project.registry import Package

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Inventory:
    # Each public module's exports, in the order of its page.
    modules: dict[str, list[str]] = field(default_factory=dict)
    docstrings: dict[str, str] = field(default_factory=dict)
    # The integer constants.
    numbers: dict[str, int] = field(default_factory=dict)


def take_inventory(configuration: Configuration, package: Package) -> Inventory:
    """Of the namespace that the package's `imports` share."""
    if not package.imports:
        return Inventory()
    namespace = os.path.commonpath([name.replace(".", "/") for name in package.imports]).replace("/", ".")
    command = [*configuration.python_command(), str(_HERE / "inventory.py"), namespace]
    result = process.capture(command, cwd=configuration.directory, env=configuration.variables())
    if result.status != 0:
        raise FailedError(
            f"a module of {namespace} does not import for {configuration.title}: {result.last_words}",
            "Mend it, then run `pixi run docs` again.",
        )
    return msgspec.json.decode(result.stdout, type=Inventory)


def module_page(module: str, exports: Sequence[str], subtitle: str) -> str:
    return f"# {module}\n\n{subtitle}\n\n::: {module}\n    options: {json.dumps({'members': exports})}\n"


def module_list(pages: Sequence[str]) -> str:
    return "".join(f"- [{Path(page).stem}]({page})\n" for page in pages)


def as_markdown(docstring: str) -> str:
    """Text that is laid out for `help()` keeps its lines, and an address at its end becomes a link."""
    if not re.search(r"(?m)\S\n +\S|^https://\S+\Z", docstring):
        return docstring
    text, address = re.split(r"\n?(?=https://\S+\Z|\Z)", docstring, maxsplit=1)
    return f"```text\n{textwrap.dedent(text)}\n```" + (f"\n\n[Full description]({address})" if address else "")


def plugin(site: Path, inventories: Sequence[Inventory], scratch: Path) -> dict[str, object]:
    """What `docs/mkdocs.yml` cannot know of mkdocstrings' settings."""
    texts = {path: as_markdown(text) for inventory in inventories for path, text in inventory.docstrings.items()}
    numbers = {path: number for inventory in inventories for path, number in inventory.numbers.items()}
    files.write_text(path := scratch / "compiled.json", json.dumps({"docstrings": texts, "numbers": numbers}))
    extension = {str(_HERE / "griffe_extension.py"): {"path": str(path)}}
    return {"handlers": {"python": {"paths": [str(site)], "options": {"extensions": [extension]}}}}
