"""The command that the build runs."""

import argparse
import gc
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from cubindgen import open_report
from cubindgen.errors import exit_status
from cubindgen.generate import generate, write_if_changed
from cubindgen.headers import targets
from cubindgen.headers.toolkit import Toolkit


def _write_stamp(stamp: Path, headers: Sequence[Path]) -> None:
    target, *inputs = (re.sub(r"([ #])", r"\\\1", path.as_posix()).replace("$", "$$") for path in (stamp, *headers))
    write_if_changed(stamp.with_name(f"{stamp.name}.d"), f"{target}: {' '.join(inputs)}\n")
    stamp.touch()


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="cubindgen", description="Generate cuda.bindings from a toolkit's headers.")
    parser.add_argument("--toolkit", type=Path, required=True, help="the CUDA toolkit's root")
    parser.add_argument("--toolkit-version", default="", help="its exact version, for the snapshot")
    parser.add_argument("--major", type=int, required=True, help="the CUDA major that the headers must have")
    parser.add_argument("--common", type=Path, required=True, help="holds libraries.toml, overrides/ and shims/")
    parser.add_argument("--root", type=Path, required=True, help="the line's directory, with its own overrides/")
    parser.add_argument("--platform", choices=targets.PLATFORMS, default=targets.this_platform(), help="to bind for")
    parser.add_argument("--compiler", default="cc", help="that platform's C compiler, whose system headers to use")
    parser.add_argument("--leave-out-open", action="store_true", help="leave out what nobody has settled, and go on")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--stamp", type=Path, help="touched on success; STAMP.d lists the headers, for ninja")
    options = parser.parse_args(argv)
    return exit_status(lambda: _run(options))


def _run(options: argparse.Namespace) -> None:
    toolkit = Toolkit(options.toolkit, options.common / "shims", options.compiler, platform=options.platform)
    toolkit.require_major(options.major)
    try:
        files = generate(
            toolkit, options.common, options.root, options.toolkit_version, leave_out_open=options.leave_out_open
        )
    except open_report.OpenDeclarationsError as error:
        write_if_changed(options.out / open_report.FILE, error.file)
        raise
    for name, text in files.items():
        write_if_changed(options.out / name, text)
    print(open_report.warning(files[open_report.FILE]), end="", file=sys.stderr)
    if options.stamp:
        _write_stamp(options.stamp, toolkit.headers(toolkit.libraries(options.common).values()))


if __name__ == "__main__":
    # The model lives until the end, so looking for garbage only costs time.
    gc.disable()
    sys.exit(main())
