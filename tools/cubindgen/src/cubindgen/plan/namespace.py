"""Decides which classes and constants a module has."""

import re
from collections.abc import Iterator

from cubindgen.headers.model import EnumRef, RecordRef, TypedefRef
from cubindgen.plan.model import Kind, Shape
from cubindgen.plan.names import ShortNames, snake_case
from cubindgen.plan.shapes import Shapes

Constants = dict[str, int | str]


def namespace(shapes: Shapes, macros: Constants) -> tuple[list[tuple[str, Shape]], Constants]:
    """The classes, under each of their names, and the constants."""
    if not isinstance(names := shapes.names, ShortNames):
        return list(_c_classes(shapes).items()), macros
    enums, left = _enums(shapes, names, macros)
    in_c = {
        names.type(enum.name): enum.c_spelling for enum in shapes.api.enums.values() if shapes.api.is_own(enum.name)
    }
    classes = [
        (name, Shape(Kind.ENUM, name, in_c.get(name, ""), enumerators=tuple(members.items())))
        for name, members in enums.items()
    ]
    return [*classes, *_structs(shapes, names)], {names.member_of_enum(macro, ()): macros[macro] for macro in left}


def _c_classes(shapes: Shapes) -> dict[str, Shape]:
    """A class for every type, under each name that C knows it by."""
    api = shapes.api
    found = {name: shapes.of(RecordRef(name)) for name, record in api.records.items() if record.members is not None}
    named = {name: shapes.of(TypedefRef(name)) for name in api.typedefs if not api.is_opaque(TypedefRef(name))}
    found |= {name: shape for name, shape in named.items() if shape.is_class}
    found |= {shape.name: shape for shape in (shapes.of(EnumRef(name)) for name in api.enums)}
    return found | {name: found[target] for name, target in api.type_macros.items() if target in found}


def _enums(shapes: Shapes, names: ShortNames, macros: Constants) -> tuple[dict[str, dict[str, int]], list[str]]:
    """The members of each enum class, and the macros that none of them took."""
    api, overrides = shapes.api, shapes.overrides
    found: dict[str, dict[str, int]] = {}
    for enum in api.enums.values():
        if api.is_own(enum.name):
            name, rule = names.type(enum.name), overrides.find(overrides.enum, names.owner(enum.name))
            strip = rule.strip if rule else (f"{names.prefix}_{snake_case(name)}_".upper(),)
            found[name] = {}
            shortened = names.short_members([member for member, _ in enum.values])
            for (member, number), short in zip(enum.values, shortened, strict=True):
                spellings = [names.member_of_enum(member, strip)]
                if shapes.library.short_enum_names:
                    # The first is the member's own name, which is in capitals even if C's is not.
                    spellings.insert(0 if short.isupper() else 1, short)
                found[name] |= dict.fromkeys(spellings, number)
    left = dict(macros)
    values = {**macros, **dict(pair for enum in api.enums.values() for pair in enum.values)}
    for rule in (rule for rule in overrides.enum if rule.name):
        for macro in overrides.matching(rule, values):
            if isinstance(value := values[macro], int):
                found.setdefault(rule.name, {})[names.member_of_enum(macro, rule.strip)] = value
                left.pop(macro, None)
    for addition in overrides.addition:
        found[addition.enum] = found.get(addition.enum, {}) | addition.members
    return found, list(left)


def _structs(shapes: Shapes, names: ShortNames) -> Iterator[tuple[str, Shape]]:
    """The library's own structs and those that they hold, each after its parts."""
    api = shapes.api
    for name, record in api.records.items():
        if record.members is not None and not record.anonymous and api.is_own(name):
            shapes.of(RecordRef(name))
    for name, shape in shapes.records.items():
        owner, dtype = names.owner(name), f"{snake_case(shape.name)}_dtype"
        shape.dtype = names.renamed(dtype, dtype)
        shape.is_array = shapes.overrides.find(shapes.overrides.array, owner) is not None
        if any(member.name == "version" for member in shape.members):
            shape.version = _version(api.constants, owner.removesuffix("_t"))
        yield shape.name, shape
        yield from {names.typedef(alias): shape for alias in names.typedefs.get(name, [])[1:]}.items()


def _version(macros: Constants, struct: str) -> int:
    """The value for the `version` member of `xName_v2_t` is the macro `xName_v2`, and of `xName_t` `X_NAME_VERSION`."""
    value = macros.get(struct if re.search(r"_v\d+$", struct) else f"{snake_case(struct).upper()}_VERSION")
    return value if isinstance(value, int) else 0
