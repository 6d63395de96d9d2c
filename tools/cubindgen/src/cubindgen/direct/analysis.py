"""Decides how each declaration of a library in the direct convention looks from Python."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from pathlib import Path

from cubindgen.analysis import find_exclusions
from cubindgen.analysis.shapes import Shapes
from cubindgen.analysis.unsettled import Unsettled
from cubindgen.binding import Module
from cubindgen.direct.functions import Functions
from cubindgen.direct.names import Names
from cubindgen.direct.plan import DirectModule
from cubindgen.direct.rules import DirectOverrides
from cubindgen.direct.types import Types
from cubindgen.errors import GeneratorError
from cubindgen.libraries import Library
from cubindgen.model import Api, EnumRef, RecordRef, TypedefRef


def analyse(library: Library, api: Api, overrides: DirectOverrides, wrappers: list[Path]) -> DirectModule:
    """Bind everything, or raise naming each declaration that is neither bound nor excluded."""
    unsettled = Unsettled()
    exclusions = find_exclusions(library, api, overrides, unsettled)
    shapes = Shapes(library, api, overrides, unsettled, None)
    types = Types(shapes, Names(library, overrides), overrides)
    functions = Functions(types, wrappers)
    c_functions = [function for function in api.functions.values() if function.name not in exclusions]
    bound = [functions.bind(function) for function in c_functions]
    unsettled.raise_if_any(library.name)

    status = _status_enum(library, api)
    constants = {name: value for name, value in api.constants.items() if name not in exclusions}
    # A function that a macro renames has a twin under both names.
    twins = [
        replace(call, name=name)
        for function, call in bound
        for name in dict.fromkeys([function.c.name, function.c.symbol or function.c.name])
    ]
    shape = shapes.of(status)
    private = replace(library, name=f"_{library.name}")
    enums, python_constants = types.enums(constants)
    module = DirectModule(
        twins=Module(library, api, shape, {}, constants, twins, exclusions),
        tables=Module(private, api, shape, {shape.name: shape}, {}, [call for _, call in bound], exclusions),
        status_enum=types.names.type(types.c_name(status.name)),
        functions=[function for function, _ in bound],
        enums=enums,
        structs=list(types.structs.values()),
        aliases=types.aliases(),
        constants=python_constants,
        exports=overrides.export,
    )
    _require_distinct_names(module)
    return module


def _status_enum(library: Library, api: Api) -> EnumRef:
    status = api.resolve(TypedefRef(library.status_type))
    if isinstance(status, RecordRef) and api.records[status.name].size == 8:
        status = api.resolve((api.records[status.name].members or ())[0].type)
    if not isinstance(status, EnumRef):
        raise GeneratorError(f"{library.status_type} is neither an enum nor a pair of them. Mend libraries.toml.")
    return status


def _require_distinct_names(module: DirectModule) -> None:
    names = [*module.enums, *module.aliases, *module.constants]
    names += [each.name for group in (module.functions, module.structs, module.exports) for each in group]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise GeneratorError(
            f"cuda.bindings.{module.twins.library.name} would define {', '.join(repeated)} twice. Add a [[rename]]."
        )
