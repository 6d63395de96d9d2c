"""Writes a plan as files. Each convention has an emitter for its Python layer, and they share the rest."""

import json
from dataclasses import replace

from cubindgen.emit import declarations, direct, snapshot, tuple_convention, twins
from cubindgen.errors import GeneratorError
from cubindgen.plan.model import Module
from cubindgen.plan.unsettled import Unsettled, sentence


def expressible(module: Module) -> Module:
    """Leaves out the calls that the module's convention cannot make."""
    convention = direct if module.library.is_direct else tuple_convention
    calls, left_out, unsettled = [], dict(module.left_out), Unsettled(None)
    for call in module.calls:
        try:
            convention.signature(module, call)
            calls.append(call)
        except GeneratorError as error:
            unsettled.unbindable(call.function.name, sentence(error), call.function)
            left_out[call.name] = unsettled.of_function(call.function.name)
    return replace(module, calls=calls, left_out=left_out)


def files(module: Module, toolkit_version: str) -> dict[str, str]:
    name = module.library.name
    convention = direct if module.library.is_direct else tuple_convention
    if module.left_out:  # For cuda.bindings._left_out.
        reasons = {name: f"{group[0].name}: {group[0].problem}" for name, group in module.left_out.items()}
        module = replace(module, constants={**module.constants, "_LEFT_OUT": json.dumps(reasons)})
    signatures = {call.name: convention.signature(module, call) for call in module.calls}
    return {
        **convention.files(module),
        f"cy{name}.pxd": declarations.emit(module),
        f"cy{name}.c": twins.emit(module),
        f"api/{name}.toml": snapshot.emit(module, toolkit_version, signatures),
    }
