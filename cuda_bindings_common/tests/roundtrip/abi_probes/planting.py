"""For tests that give a copy of the build a fault, and probe that."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from cutesting import child, environment, extensions, headers
from cutesting.host import host_path

SUFFIX = EXTENSION_SUFFIXES[0]
GENERATED = environment.site().parent / "bindings" / "generated"
ROOT = environment.COMMON.parent / f"cuda_bindings_{environment.major()}"


def copy_of_build(directory: Path) -> Path:
    return Path(shutil.copytree(environment.site(), directory / "site"))


def edit(path: Path, *changes: tuple[str, str]) -> None:
    text = path.read_text("utf-8")
    for pattern, replacement in changes:
        text, count = re.subn(pattern, replacement, text, count=1)
        assert count, f"{path} has no {pattern}"
    path.write_text(text, "utf-8")


def compile_module(site: Path, name: str, *sources: Path, ahead: Sequence[Path] = ()) -> None:
    """Headers in `ahead` take the place of the toolkit's."""
    includes = [*ahead, environment.COMMON / "native", *headers.toolkit().include_dirs]
    extensions.compile_module(sources, site / f"cuda/bindings/{name}{SUFFIX}", includes)


def probe(name: str, site: Path, *, path: Sequence[Path] = (), **request: object) -> dict[str, str]:
    """Each check's faults, as one text."""
    asked, answered = site.with_name("request.json"), site.with_name("answer.json")
    asked.write_text(json.dumps(request, default=str))
    search = child.search_path(site, *path, *environment.python_path_without_build())
    env = {**os.environ, "PYTHONPATH": search, "CUDEV_SITE": host_path(site)}
    subprocess.run([sys.executable, "-P", "-m", "abi_probes", name, asked, answered], env=env, check=True)
    return {check: "\n".join(result["faults"]) for check, result in json.loads(answered.read_text()).items()}
