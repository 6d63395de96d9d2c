"""What tests would compile, made beforehand for a bundle, whose machine has only Python. Run it with a directory."""

import hashlib
import os
import pickle
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

VARIABLE = "CUDEV_PREBUILT"


def answer(function: Callable[..., object], args: Sequence[object], kwargs: Mapping[str, object]) -> Any:
    """What that call returned where the bundle was made. A test that needs any other is skipped."""
    import pytest

    directory = Path(os.environ[VARIABLE])

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, pid: str) -> Path:
            return directory / pid

    if not (path := _place(directory, function, args, kwargs)).exists():
        pytest.skip("it compiles C of its own, and a bundle has no compiler", allow_module_level=True)
    with path.open("rb") as file:
        return Unpickler(file).load()


def _place(
    directory: Path, function: Callable[..., object], args: Sequence[object], kwargs: Mapping[str, object]
) -> Path:
    call = repr((function.__module__, function.__name__, args, kwargs))
    return directory / f"{hashlib.sha256(call.encode()).hexdigest()[:16]}.pickle"


def _record(directory: Path) -> None:
    # Imported late, because these import this module.
    from cutesting import environment, headers
    from cutesting.echo import stand_ins

    class Pickler(pickle.Pickler):
        def persistent_id(self, obj: object) -> str | None:
            if not isinstance(obj, PurePath):
                return None
            if not obj.is_relative_to(environment.cache()):
                return obj.name
            # A library comes with its neighbours, such as an echo library's manifest.
            shutil.copytree(obj.parent, directory / obj.parent.name, ignore=shutil.ignore_patterns("*.c"))
            return f"{obj.parent.name}/{obj.name}"

    directory.mkdir(parents=True, exist_ok=True)
    for name in headers.library_names():
        for function in (headers.api, stand_ins.build):
            with _place(directory, function, (name,), {}).open("wb") as file:
                Pickler(file, protocol=5).dump(function(name))


if __name__ == "__main__":
    _record(Path(sys.argv[1]))
