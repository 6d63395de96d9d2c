"""The structs and enums of a module in the direct convention, against the C compiler's.

Names are matched by their letters alone, so that the generator's renaming is not taken on trust.
"""

import re
from collections.abc import Collection
from types import ModuleType

import numpy

from abi_probes import layouts
from abi_probes.compiler import Facts, Member, Type
from abi_probes.results import Mismatch, Result, expect


def check(module: ModuleType, prefix: str, facts: Facts, result: Result) -> None:
    classes = {_letters(name): each for name, each in vars(module).items() if isinstance(each, type)}
    for names, ctype in facts.own:
        with result.checking(f"{module.__name__}, C's {names[-1]}"):
            keys = (_letters(name.removesuffix("_t")).removeprefix(_letters(prefix)) for name in reversed(names))
            cls = next((classes[key] for key in keys if key in classes), None)
            if cls is None:
                raise Mismatch("there is no class for it")
            if ctype.kind == "enum":
                found = {name: cls.__members__.get(_member_for(name, cls.__members__)) for name in ctype.values}
                layouts.check_enum(found, ctype, result)
            else:
                expect("an address modulo the alignment", cls().ptr % facts.alignments[names[0]], 0)
                _check_struct(f"{module.__name__}.{cls.__name__}", cls, ctype, result)


def _letters(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())


def _member_for(name: str, members: Collection[str]) -> str:
    """The longest member that C's name ends with, or else that is C's name less some words."""
    endings = [each for each in members if _letters(name).endswith(_letters(each))]
    shortened = (each for each in members if re.search(each.replace("_", "_(.*_)?") + "$", name))
    return max(endings or shortened, key=len, default="")


def _check_struct(path: str, cls: type, ctype: Type, result: Result) -> None:
    result.counts["structs"] += 1
    dtype = cls._dtype
    expect("the size", dtype.itemsize, ctype.size)
    expect("the number of members", len(dtype.names), len(ctype.members))
    by_letters = {_letters(name): name for name in dtype.names}
    for member, in_order in zip(ctype.members, dtype.names, strict=True):
        name = by_letters.get(_letters(member.name), in_order)
        with result.checking(f"{path}.{name}", "members"):
            _check_member(f"{path}.{name}", cls, name, member, result)


def _check_member(path: str, cls: type, name: str, member: Member, result: Result) -> None:
    form, offset = cls._dtype.fields[name][:2]
    item = member.type.target if member.type.kind == "array" else member.type
    expect("the offset", offset, member.offset_bits // 8)
    expect("the width", (form.itemsize, form.base.itemsize), (member.type.size, item.size))
    if item.kind == "record":
        if (inner := getattr(cls, name).cls).__name__.startswith("_"):
            _check_struct(path, inner, item, result)
    elif item.kind in ("integer", "float"):
        # Text is int8 on every platform, as in NVIDIA's, though Arm's `char` has no sign.
        is_signed = item.signed or (item.name == "char" and member.type.kind == "array")
        expect("numpy's kind", form.base.kind, "f" if item.kind == "float" else "i" if is_signed else "u")
    # The rest are read through numpy, with the dtype that was just checked.
    if isinstance(getattr(cls(), name), int | float | numpy.number):
        layouts.check_value(member, name, cls._dtype.itemsize, cls.from_buffer, path)
