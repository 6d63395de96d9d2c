"""A hand-written function that the generator has made a row of the tables does what its source says."""

import importlib
import inspect

import pytest
from cuda.bindings import _nvml, nvml
from cuda.bindings._direct.errors import Checked

from cubindgen.emit.direct.function import table_row
from cutesting import environment, headers, memory
from cutesting.echo.responder import Responder

GIVEN = 201
MISMATCH = nvml.Return.ERROR_ARGUMENT_VERSION_MISMATCH


@pytest.fixture(scope="module")
def plan():
    return headers.planned("nvml", environment.REPOSITORY / f"cuda_bindings_{environment.major()}")


def argument(parameter):
    by_name = {"p_scheduler": "VgpuSchedulerState", "set_bw_mode": "NvlinkSetBwMode", "values": "FieldValue"}
    if cls := by_name.get(parameter.name) or parameter.annotation.partition("nvml.")[2]:
        return getattr(nvml, cls)()
    if parameter.name == "type":
        return nvml.UUIDType.ASCII
    return {"Buffer": b"given", "str": "given"}.get(parameter.annotation, GIVEN)


def plain(result):
    if isinstance(result, tuple):
        return [*map(plain, result)]
    if not hasattr(result, "_members"):
        return result
    values = {member: getattr(result, member) for member in result._members}
    return type(result), {key: len(value) if hasattr(value, "__len__") else value for key, value in values.items()}


@pytest.mark.parametrize("items", [0, 3])
def test_each_row_does_what_its_source_says(nvml_echo, plan, items):
    def outcome(call, function, parameters, *leading):
        responder = Responder(plan.api, call.function, items, given={GIVEN})
        status = nvml.Return.ERROR_INSUFFICIENT_SIZE
        nvml_echo.script(call.function.name, during=responder, result=lambda: status * responder.too_small)
        return plain(function(*leading, *map(argument, parameters))), responder.log

    in_python = []
    for call in (each for each in plan.calls if each.definition):
        if (row := table_row(plan, call)).wrapper and not row.shortcut:
            in_python.append(call.name)
            continue
        file, _, name = call.wrapper.partition(".")
        source = getattr(importlib.import_module(f"cuda.bindings._irregular.{file}"), name)
        parameters = [each for each in inspect.signature(source).parameters.values() if each.default is each.empty][1:]
        checked = Checked(getattr(_nvml, call.name), nvml.NvmlError.for_status)
        assert outcome(call, getattr(nvml, call.name), parameters) == outcome(call, source, parameters, checked), name
    # An edit that the generator cannot follow would make a function ten times slower, and say nothing.
    assert set(in_python) <= {
        *("device_get_gpu_instances", "gpu_instance_get_compute_instances"),
        *("device_get_vgpu_utilization", "system_event_set_wait"),
    }


@pytest.mark.skipif(environment.major() == 12, reason="CUDA 12 always asks for version 2")
def test_an_older_driver_gets_an_older_struct(nvml_echo):
    newer, older = (memory.i32(cls._version) for cls in (nvml.GpuFabricInfo_v3, nvml.GpuFabricInfo_v2))
    read, statuses = {"gpuFabricInfo": memory.block(4)}, iter([MISMATCH, 0, MISMATCH, MISMATCH])
    nvml_echo.script("nvmlDeviceGetGpuFabricInfoV", read=read, result=lambda: next(statuses))
    assert type(nvml.device_get_gpu_fabric_info_v(1)) is nvml.GpuFabricInfo_v2
    assert [call.seen["gpuFabricInfo"] for call in nvml_echo.calls] == [newer, older]
    with pytest.raises(nvml.ArgumentVersionMismatchError):
        nvml.device_get_gpu_fabric_info_v(1)


@pytest.mark.parametrize(("kind", "uuid"), [(1, b"GPU-1"), (1, b"x" * 40), (2, bytes(range(16)))])
def test_a_uuid_reaches_c_with_its_version_and_type(nvml_echo, kind, uuid):
    name = "nvmlDeviceGetHandleByUUIDV"
    nvml_echo.script(name, read={"uuid": memory.block(49)}, write={"device": memory.u64(0x7F0012345600)})
    assert nvml.device_get_handle_by_uuidv(kind, uuid) == 0x7F0012345600
    assert nvml_echo.last.seen["uuid"] == memory.i32(nvml.UUID._version, kind) + uuid.ljust(41, b"\0")
    with pytest.raises(ValueError, match="not 41"):
        nvml.device_get_handle_by_uuidv(kind, b"x" * 41)


def test_field_values_are_counted_and_returned_or_else_made(nvml_echo):
    values = nvml.FieldValue(3)
    assert nvml.device_get_field_values(1, values) is values
    assert list(nvml.device_get_field_values(1, [7, (8, 9)]).field_id) == [7, 8]
    assert len(nvml.device_get_field_values(1, nvml.FieldValue(0))) == 0
    with pytest.raises(ValueError, match="read-only"):
        nvml.device_get_field_values(1, nvml.FieldValue.from_buffer(bytes(nvml.field_value_dtype.itemsize)))
    assert [call["valuesCount"] for call in nvml_echo.calls] == [3, 2]


@pytest.mark.skipif(not hasattr(nvml, "device_read_prm_counters_v1"), reason="new in CUDA 13")
def test_no_length_reaches_past_its_memory(nvml_echo):
    with pytest.raises(TypeError, match="PRMCounter_v1"):
        nvml.device_read_prm_counters_v1(1, nvml.PRMCounter_v1(2).ptr)
    with pytest.raises(ValueError, match="at most 496"):
        nvml.device_read_write_prm_v1(1, bytes(497))
    with pytest.raises(ValueError, match="null"):
        nvml.device_set_nvlink_bw_mode(1, 0)
    assert nvml_echo.calls == []
    nvml_echo.script(
        "nvmlDeviceReadWritePRM_v1", read={"buffer": memory.block(4)}, write={"buffer": memory.i32(9999, 5)}
    )
    assert nvml.device_read_write_prm_v1(1, b"abc") == (5, b"abc".ljust(496, b"\0"))
    assert nvml_echo.last.seen == {"buffer": memory.i32(3)}
