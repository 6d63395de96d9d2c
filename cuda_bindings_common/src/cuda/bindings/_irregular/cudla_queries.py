"""The cuDLA queries whose answer is in a union, or is the status itself."""

from __future__ import annotations

from cuda.bindings import cudla
from cuda.bindings._direct.errors import Checked


def module_get_attributes(call: Checked, h_module: int, attr_type: int) -> int | list[cudla.ModuleTensorDescriptor]:
    """A count, or one descriptor for each tensor."""
    if attr_type not in (
        cudla.ModuleAttributeType.NUM_INPUT_TENSORS,
        cudla.ModuleAttributeType.NUM_OUTPUT_TENSORS,
        cudla.ModuleAttributeType.NUM_OUTPUT_TASK_STATISTICS,
    ):
        return _descriptors(call, h_module, attr_type)
    attribute = cudla.ModuleAttribute._versioned()
    call(h_module, attr_type, attribute)
    return attribute.num_input_tensors


def _descriptors(call: Checked, h_module: int, attr_type: int) -> list[cudla.ModuleTensorDescriptor]:
    kinds, attribute = cudla.ModuleAttributeType, cudla.ModuleAttribute()
    counted_by = {
        kinds.INPUT_TENSOR_DESCRIPTORS: kinds.NUM_INPUT_TENSORS,
        kinds.OUTPUT_TENSOR_DESCRIPTORS: kinds.NUM_OUTPUT_TENSORS,
        kinds.OUTPUT_TASK_STATISTICS_DESCRIPTORS: kinds.NUM_OUTPUT_TASK_STATISTICS,
    }
    if attr_type not in counted_by:  # Of a later attribute, nothing says how much room it needs.
        raise ValueError(f"module_get_attributes(): attr_type must be a known ModuleAttributeType, not {attr_type!r}")
    call(h_module, counted_by[kinds(attr_type)], attribute)
    descriptors = cudla.ModuleTensorDescriptor._zeros(attribute.num_input_tensors)
    attribute.input_tensor_desc = descriptors.ptr
    call(h_module, attr_type, attribute)
    return list(descriptors)


def status_of(call: Checked, *arguments: object) -> int:
    return int(call.unchecked(*arguments)[0])


def get_last_error(call: Checked, dev_handle: int) -> int:
    """The status of the last task, which is returned and not raised."""
    return status_of(call, dev_handle)
