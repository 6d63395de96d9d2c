"""The errors that a user sees. Each has a cause, a remedy and an exit status."""

import difflib
from collections.abc import Iterable


class CudevError(Exception):
    exit_status = 1

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause}\n{remedy}".rstrip())
        self.cause = cause
        self.remedy = remedy

    def fields(self) -> dict[str, object]:
        return {"cause": self.cause, "remedy": self.remedy, "exit_status": self.exit_status}


class FailedError(CudevError):
    """A build, test or check failed."""

    exit_status = 1


class UsageError(CudevError):
    """Wrong usage or configuration."""

    exit_status = 2


class UnavailableError(CudevError):
    """Could not check: a tool, the network or a GPU is missing."""

    exit_status = 3


def suggest(word: str, choices: Iterable[str]) -> str:
    """The remedy for a name that is not one of `choices`."""
    names = list(choices)
    if close := difflib.get_close_matches(word.lower(), names, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(names)}." if names else "None is defined."
