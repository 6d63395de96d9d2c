"""Talking to the CI service: the job's summary, a step's outputs, and how to repeat a failure."""

import json
import os
import re
import shlex
from collections.abc import Mapping, Sequence

from cudev.base import console

# Tests and checks do not get these: one that starts cudev would write to the job's summary, or reach its store.
_JOB_VARIABLES = (
    "CI",
    "GITHUB_ACTIONS",
    "GITHUB_STEP_SUMMARY",
    "GITHUB_OUTPUT",
    "GITHUB_ENV",
    "GITHUB_RUN_ID",
    "GH_TOKEN",
    "CUDEV_STORE",
    "CUDEV_COMMIT",
)
# GitHub drops a summary of over 1 MiB.
_ROWS_SHOWN = 200
_CELL_CHARACTERS = 500


def outside_job(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name not in _JOB_VARIABLES}


def set_output(name: str, value: object) -> None:
    _append("GITHUB_OUTPUT", f"{name}={json.dumps(value)}\n")


def set_variables(variables: Mapping[str, str]) -> None:
    """For the job's later steps."""
    _append("GITHUB_ENV", "".join(f"{name}={value}\n" for name, value in variables.items()))


def summarize(title: str, headings: Sequence[str], rows: Sequence[Sequence[object]], footer: str = "") -> None:
    """Add a table to the job's summary. A cell that is a list has a line for each entry."""

    def line(cells: Sequence[object]) -> str:
        texts = ("<br>".join(map(_escape, cell if isinstance(cell, list) else [cell])) for cell in cells)
        return f"| {' | '.join(texts)} |"

    table = [line(headings), "|---" * len(headings) + "|", *map(line, rows[:_ROWS_SHOWN])] if rows else []
    more = f"{len(rows) - _ROWS_SHOWN} more are in the log. " if len(rows) > _ROWS_SHOWN else ""
    _append("GITHUB_STEP_SUMMARY", "\n".join([f"### {_escape(title)}", "", *table, "", more + _escape(footer), "\n"]))


def print_repeat_command(arguments: Sequence[str]) -> None:
    """What a job needs from CI reaches it by variables, so its arguments alone make sense on a workstation."""
    if any(os.environ.get(name, "").lower() in ("true", "1") for name in ("CI", "GITHUB_ACTIONS")):
        command = console.printable(shlex.join(["pixi", "run", "cudev", *arguments]))
        console.note(f"To repeat this on a workstation, at the same commit:\n  {command}")
        _append("GITHUB_STEP_SUMMARY", f"To repeat this on a workstation, at the same commit:\n\n    {command}\n\n")


def _escape(value: object) -> str:
    """Whatever Markdown or HTML could act on becomes a character reference."""
    text = console.printable(str(value))[:_CELL_CHARACTERS]
    return re.sub(r"[\\`*_\[\]<>&|~!#$@]|:(?=\S)|(?<=www)\.", lambda found: f"&#{ord(found[0])};", text)


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as file:
            file.write(text)
