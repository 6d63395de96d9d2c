"""The summary of a test run, and its exit status."""

from collections.abc import Sequence

from cudev.base import actions, console
from cudev.base.errors import CudevError, FailedError, UnavailableError, UsageError
from cudev.base.report import Report, Text, TextTable
from cudev.testing.results import Result

_COUNTS = ("passed", "failed", "skipped")
_REASONS_SHOWN = 3


def of_run(
    suites: Sequence[Result],
    checks: Sequence[Result] = (),
    *,
    require_gpu: bool = False,
    brief: bool = False,
    **more: object,
) -> Report:
    """The totals are its last line. A CI job's summary gets the failures and the skips."""
    results = [*checks, *suites]
    _summarize(results)
    shown = [result for result in results if result.selected or result.failed]
    rows = [
        (_name(r), r.toolkit or r.cuda or "", r.passed, r.failed, r.skipped, f"{r.seconds:.1f}", _remarks(r))
        for r in shown
    ]
    table = TextTable(("suite", "CUDA", *_COUNTS, "seconds", "why"), rows, numeric=(*_COUNTS, "seconds"))
    error = verdict(results, require_gpu=require_gpu)
    fields = {"suites": suites, "checks": checks, **more}
    text: Text = [line for result in shown for line in _in_brief(result)] if brief or not rows else [table]
    return Report(fields, text, error=error, footer=totals(results))


def of_nothing(why: str) -> Report:
    """Nothing needed to run, which is a success."""
    actions.summarize("Tests", (), (), why)
    return Report({"suites": [], "checks": []}, footer=why)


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
    actions.summarize("Tests", ("suite", "outcome", "test or reason"), rows, totals(results))


def totals(results: Sequence[Result]) -> str:
    counts = ", ".join(f"{sum(getattr(result, count) for result in results)} {count}" for count in _COUNTS)
    emulated = sum(result.passed for result in results if result.emulated)
    if all(result.emulated for result in results):
        return f"{counts}, emulated" if results else counts
    return f"{counts}; {emulated} of the passes are emulated" if emulated else counts


def _name(result: Result) -> str:
    return f"{result.name}\n{result.platform}, emulated" if result.emulated else result.name


def _in_brief(result: Result) -> list[str]:
    remarks = [f"  {remark}" for remark in _remarks(result).splitlines()]
    return [f"{result.label}: {totals([result])} in {result.seconds:.1f} s", *remarks]


def _remarks(result: Result) -> str:
    remarks = [f"failed: {console.printable(failure)}" for failure in result.failures]
    remarks += [f"{count} skipped: {console.printable(reason)}" for reason, count in result.skip_reasons.items()]
    if len(remarks) > _REASONS_SHOWN:
        remarks[_REASONS_SHOWN:] = [f"and {len(remarks) - _REASONS_SHOWN} more"]
    return "\n".join(["cached", *remarks] if result.cached else remarks)
