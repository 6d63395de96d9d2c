"""Whether a wheel's compiled files are what its tags promise."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from cudev.base import process
from cudev.base.errors import FailedError
from cudev.base.wheels import Wheel
from cudev.project import platforms
from cudev.project.platforms import Platform
from cudev.workspace.cross import Cross

# The end of an extension module's name, where it says which Python and platform it is for.
_TAGGED = re.compile(r"\.(?:cpython-|cp)(?P<abi>\d+t?)-[^./]+\.(?:so|pyd)$")


def problems(wheel: Wheel, platform: Platform) -> Iterator[str]:
    others = [each for each in platforms.BUILT.values() if each != platform]
    for name in wheel.files:
        if not (found := _TAGGED.search(name)):
            continue
        if f"cp{found['abi']}" != wheel.abi:
            yield f"{name} was compiled for another Python"
        elif found[0] != platform.python_layout(found["abi"]).extension_suffix:
            yield f"{name} is not a module for {platform.name}"
        elif other := next((each for each in others if each.is_own_binary(wheel.files[name])), None):
            yield f"{name} was compiled for {other.name}"


def retagged(wheel: Wheel, platform_tag: str) -> Wheel:
    """A build back end names the platform that it runs on."""
    changed, description = replace(wheel, platform=platform_tag), f"{wheel.info}/WHEEL"
    text = re.sub(rb"(?m)^Tag: .*", f"Tag: {changed.tag}".encode(), wheel.files[description])
    return replace(changed, files={**wheel.files, description: text})


def require_old_glibc(audited: Wheel, platform: Platform) -> None:
    if not set(audited.platform.split(".")) & set(platform.accepted_tags):
        raise FailedError(
            f"auditwheel gives {audited.file_name}, which needs a newer system than {platform.wheel_tag}.",
            "Build it with the pinned cross compiler, whose C library is old enough.",
        )


def require_no_further_dll(wheel: Wheel, cross: Cross, scratch: Path) -> None:
    """What auditwheel does for Linux. CUDA's DLLs are loaded at run time, and so are not among a module's imports."""
    for name in (name for name in wheel.files if name.endswith((".pyd", ".dll"))):
        (module := scratch / "audited.dll").write_bytes(wheel.files[name])
        done = process.capture([cross.tool("objdump"), "-p", module], cwd=scratch, env={**os.environ, "LC_ALL": "C"})
        if not (needed := re.findall(r"DLL Name: (\S+)", done.stdout)):
            raise FailedError(f"{name} in {wheel.file_name} is not a Windows library: {done.last_words}")
        if lacking := [dll for dll in needed if not cross.platform.provides(dll, cross.python)]:
            raise FailedError(
                f"{name} in {wheel.file_name} needs {', '.join(lacking)}, which neither Windows nor Python provides.",
                "Link that library statically, or load it at run time.",
            )
