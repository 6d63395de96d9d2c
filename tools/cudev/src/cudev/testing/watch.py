"""`test --watch`: running again whenever a file is saved."""

import time
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NoReturn

from cudev.base import console, report
from cudev.base.errors import CudevError
from cudev.project.repository import Repository
from cudev.testing.inputs import Inputs, Tree

_SECONDS_BETWEEN_LOOKS = 0.3
_NAMES_SHOWN = 3


def watch(repository: Repository, run: Callable[[Repository, Collection[str] | None], report.Report]) -> NoReturn:
    """`run` gets the files that were saved since it last got as far as the tests, or None until it first has."""
    tree = Tree(repository)
    saved: set[str] | None = None
    # Taken before the run, so that a file which is saved during it starts another.
    seen = tree.read(tree.listing())
    is_repeat = False
    while True:
        try:
            # A copy, which reads the registry anew.
            report.render(run(replace(repository), saved))
            saved = set()
        except CudevError as error:
            report.render(report.Report(error=error))
        before, seen = seen, tree.read(tree.listing())
        # The run may have read an edit that is undone by now.
        disturbed = before.differences(seen) | before.rewritten(seen)
        # One repeat is enough for that: a test that rewrites an input would otherwise start runs for ever.
        is_repeat = bool(disturbed) and not before.differences(seen) and not is_repeat
        if is_repeat or before.differences(seen):
            seen = _at_rest(tree, seen)
        else:
            if disturbed:
                console.note(f"warning: {_named(disturbed)} was written during this run too, and is as before.")
            console.note("Watching for saved files. Ctrl-C stops.")
            while not before.differences(seen):
                seen = _at_rest(tree, seen)
        names = disturbed | before.differences(seen)
        console.note(f"Saved: {_named(names)}")
        saved = None if saved is None else saved | names


def _named(names: Collection[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return console.printable(", ".join(sorted(names)[:_NAMES_SHOWN]) + more)


def _at_rest(tree: Tree, last: Inputs) -> Inputs:
    """Waits until two looks find the same, as they do once a checkout of many files has ended."""
    while True:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        now = tree.read(tree.listing())
        if not now.differences(last):
            return now
        last = now
