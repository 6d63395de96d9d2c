"""The summary of a test run, and its exit status."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from cudev.base import actions, console
from cudev.base.errors import CudevError, FailedError, UnavailableError, UsageError
from cudev.testing.results import Result

_COUNTS = ("passed", "failed", "skipped")
_REASONS_SHOWN = 3


def finish(
    suites: Sequence[Result],
    checks: Sequence[Result] = (),
    *,
    as_json: bool,
    require_gpu: bool = False,
    more: Mapping[str, object] | None = None,
) -> int:
    """Report a test run, with the totals as the last line, and return its exit status."""
    results = [*checks, *suites]
    error = verdict(results, require_gpu=require_gpu)
    _summarize(results)
    if as_json:
        fields = {"suites": [asdict(suite) for suite in suites], "checks": [asdict(check) for check in checks]}
        console.print_json({**fields, **(more or {}), **({"error": error.fields()} if error else {})})
    else:
        _print_table(results)
    if error:
        console.note(f"error: {error}")
    (console.note if as_json else console.say)(_totals(results))
    return error.exit_status if error else 0


def finish_empty(message: str, *, as_json: bool) -> None:
    """Report that nothing needed to run, which is a success."""
    actions.summarize("Tests", (), (), message)
    (console.note if as_json else console.say)(message)
    if as_json:
        console.print_json({"suites": [], "checks": []})


def verdict(results: Sequence[Result], *, require_gpu: bool = False) -> CudevError | None:
    """Why the run is not a success, if it is not."""
    if failed := [result.label for result in results if result.failed]:
        return FailedError(f"failed: {', '.join(failed)}.")
    if not any(result.selected for result in results):
        return UsageError(
            f"no test was selected in {', '.join(dict.fromkeys(result.name for result in results)) or 'any suite'}.",
            "Check the paths, -k and -m, or choose another suite with --suite.",
        )
    if require_gpu:
        on_gpu = [result for result in results if result.gpu and result.selected]
        if not on_gpu:
            return UnavailableError(
                "--require-gpu: no GPU test was selected.", "Widen the selection, or drop the flag."
            )
        if idle := next((result for result in on_gpu if not result.passed), None):
            return UnavailableError(
                f"--require-gpu: {idle.label} did not run: {next(iter(idle.skip_reasons), 'no test was executed')}",
                "Run this on a machine with an NVIDIA GPU and its driver.",
            )
    return None


def _summarize(results: Sequence[Result]) -> None:
    rows = [(result.label, "failed", failure) for result in results for failure in result.failures]
    rows += [(r.label, f"{count} skipped", reason) for r in results for reason, count in r.skip_reasons.items()]
    actions.summarize("Tests", ("suite", "outcome", "test or reason"), rows, _totals(results))


def _print_table(results: Sequence[Result]) -> None:
    rows = [(r.name, r.cuda or "", r.passed, r.failed, r.skipped, f"{r.seconds:.1f}", _remarks(r)) for r in results]
    console.print_table(("suite", "CUDA", *_COUNTS, "seconds", "why"), rows, numeric=(*_COUNTS, "seconds"))


def _totals(results: Sequence[Result]) -> str:
    return ", ".join(f"{sum(getattr(result, count) for result in results)} {count}" for count in _COUNTS)


def _remarks(result: Result) -> str:
    remarks = [f"failed: {failure}" for failure in result.failures]
    remarks += [f"{count} skipped: {reason}" for reason, count in result.skip_reasons.items()]
    if len(remarks) > _REASONS_SHOWN:
        remarks[_REASONS_SHOWN:] = [f"and {len(remarks) - _REASONS_SHOWN} more"]
    return "\n".join(remarks) or ("" if result.selected else "nothing selected")
