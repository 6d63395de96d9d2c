"""A driver that does nothing, so that a benchmark times the Python packages alone."""

from pathlib import Path

from cutesting import native


def build(directory: Path) -> None:
    native.shared_library([Path(__file__).with_name("driver.c")], directory / native.DRIVER, ["-O2"], posix=True)
