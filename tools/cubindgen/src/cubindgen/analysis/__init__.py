"""Decides how each declaration looks from Python, by rule and by override."""

from __future__ import annotations

from dataclasses import replace

from cubindgen.analysis.calls import bind_function
from cubindgen.analysis.shapes import Shapes
from cubindgen.analysis.unsettled import Unsettled
from cubindgen.binding import Call, Module
from cubindgen.errors import GeneratorError
from cubindgen.libraries import Library
from cubindgen.model import Api, TypedefRef
from cubindgen.overrides import Overrides


def analyse(library: Library, api: Api, overrides: Overrides, shared: Module | None = None) -> Module:
    """Bind everything, or raise naming each declaration that is neither bound nor excluded."""
    unsettled = Unsettled()
    exclusions = find_exclusions(library, api, overrides, unsettled)
    shapes = Shapes(library, api, overrides, unsettled, shared)
    classes = shapes.classes()
    status = shapes.of(TypedefRef(library.status_type))
    calls: list[Call] = []
    for function in api.functions.values():
        if function.name not in exclusions:
            rule_for_function = overrides.find(overrides.function, function.name)
            calls.append(bind_function(function, rule_for_function, shapes, status))
            if rule_for_function and rule_for_function.alias:
                calls.append(replace(calls[-1], name=rule_for_function.alias))
    unsettled.raise_if_any(library.name)
    constants = {name: value for name, value in api.constants.items() if name not in exclusions}
    return Module(library, api, status, classes, constants, calls, exclusions)


def find_exclusions(library: Library, api: Api, overrides: Overrides, unsettled: Unsettled) -> dict[str, str]:
    """Each name that is left out, and why."""
    exclusions = {}
    for name in (*api.functions, *api.constants, *api.unbindable):
        if rule := overrides.find(overrides.exclude, name):
            exclusions[name] = rule.reason
        elif name in api.unbindable:
            unsettled.exclusion(name)

    if library.status_type not in api.typedefs:
        raise GeneratorError(f"{library.headers[0]} does not declare {library.status_type}. Reinstall the toolkit.")
    return exclusions
