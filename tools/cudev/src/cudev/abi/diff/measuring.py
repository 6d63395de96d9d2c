"""Asking the C compiler about the structs whose .pxd files cannot tell whether their layout changed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cudev.abi.diff.layouts import StructLayout, Types
from cudev.abi.diff.rules import Finding, Rule
from cudev.abi.diff.values import is_reserved
from cudev.abi.surface.declarations import Declaration
from cudev.abi.surface.model import Surface
from cudev.base import process

_INCLUDE_PATTERNS = ("include", "targets/*/include", "nvvm/include")
# The key of the whole struct among its members.
_WHOLE = ""

type Extents = dict[str, range]
"""The bytes that a struct and each of its members cover."""


@dataclass(frozen=True)
class Headers:
    """Where one side's headers may be: directories of them, or toolkits' roots."""

    directories: Sequence[Path]
    env: Mapping[str, str]
    compiler: str = "cc"

    def measure(self, surface: Surface, finding: Finding) -> Extents | None:
        """None if the headers are not here, or have no such members. A bit field has no address to ask for."""
        name, layout = _declared(surface, finding)
        spelling = next((found for m in surface.values() if (found := m.notes.external_structs.get(name))), None)
        if spelling is None or layout is None or not self.directories:
            return None
        header, c_type = spelling
        paths = {path: re.sub(r"\[\w*]", "[0]", path) for path in layout.members}
        pairs = [("0", f"sizeof({c_type})")]
        pairs += [(f"offsetof({c_type}, {p})", f"sizeof((({c_type} *)0)->{p})") for p in paths.values()]
        # The numbers are read from the assembly, because another platform's program would not run here.
        lines = "".join(f'__asm__ volatile("# extent %c0 %c1" : : "i"({at}), "i"({size}));' for at, size in pairs)
        included = header if header.startswith("<") else f'"{header}"'
        source = f"#include <stddef.h>\n#include {included}\nvoid cudev_probe(void) {{{lines}}}\n"
        inner = [path for each in self.directories for pattern in _INCLUDE_PATTERNS for path in each.glob(pattern)]
        flags = [f"-I{directory}" for directory in (*self.directories, *inner)]
        command = [self.compiler, "-w", *flags, "-S", "-x", "c", "-", "-o", "-"]
        if (compiled := process.capture(command, cwd=Path("/"), env=self.env, stdin=source)).status != 0:
            return None
        numbers = [(int(at), int(size)) for at, size in re.findall(r"extent (\d+) (\d+)", compiled.stdout)]
        return {path: range(at, at + size) for path, (at, size) in zip([_WHOLE, *paths], numbers, strict=True)}


def settle(finding: Finding, old: Surface, new: Surface, headers: Sequence[Headers]) -> list[Finding]:
    """What the compiler makes of a `layout-unknown`, which stays if it cannot tell either."""
    before, after = headers[0].measure(old, finding), headers[1].measure(new, finding)
    if after is None or (declared := _declared(old, finding)[1]) is None:
        return [finding]
    if before is not None:
        if faults := list(_faults(before, after)):
            return [
                replace(finding, rule=Rule.STRUCT_LAYOUT_CHANGED, detail=f"by the C compiler, {'; '.join(faults[:3])}")
            ]
    elif not _is_as_declared(declared, after) and not _only_gains_arms(declared, after):
        return [finding]
    detail = f"by the C compiler, it still has {len(after[_WHOLE])} bytes"
    added = [path for path in after if path not in (_WHOLE, *declared.members) and not is_reserved(path)]
    additions = [
        replace(finding, rule=Rule.ADDED, name=f"{finding.name}.{path}", detail=f"member; {detail}") for path in added
    ]
    return additions or [replace(finding, rule=Rule.RESERVED_CHANGED, detail=detail)]


def _declared(surface: Surface, finding: Finding) -> tuple[str, StructLayout | None]:
    types = Types(surface, finding.module, measured=False)
    name = types.resolve(Declaration(finding.name, "", "")).base
    return name, types.layout(name)


def _faults(before: Extents, after: Extents) -> Iterator[str]:
    if before[_WHOLE] != after[_WHOLE]:
        yield f"its size went from {len(before[_WHOLE])} to {len(after[_WHOLE])} bytes"
    for path, extent in before.items():
        if not is_reserved(path) and path in after and after[path].start != extent.start:
            yield f"{path} moved from byte {extent.start} to {after[path].start}"


def _is_as_declared(old: StructLayout, now: Extents) -> bool:
    """The new headers lay it out just as the old .pxd says."""
    kept = [(member.offset, now[path].start) for path, member in old.members.items() if path in now]
    return old.size == 8 * len(now[_WHOLE]) and all(bits == 8 * start for bits, start in kept)


def _only_gains_arms(old: StructLayout, now: Extents) -> bool:
    """Each new member lies within an old one, so it is an arm of a union that had the room for it."""
    if not old.members.keys() <= now.keys():
        return False
    rooms = [now[path] for path in old.members]
    new = [extent for path, extent in now.items() if path not in (_WHOLE, *old.members)]
    return all(any(room.start <= extent.start and extent.stop <= room.stop for room in rooms) for extent in new)
