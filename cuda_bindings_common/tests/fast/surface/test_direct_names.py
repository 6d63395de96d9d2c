"""The names of NVIDIA's current releases, beside those of its earlier ones."""

import numpy
import pytest
from cuda.bindings import nvjitlink, nvml

from cutesting import memory
from cutesting.echo import stand_ins


@pytest.fixture
def echo():
    yield stand_ins.load("nvml")
    stand_ins.load("nvml").reset()


def test_an_enums_member_has_its_short_name_and_answers_to_the_long_one():
    assert nvml.ClockType.CLOCK_SM is nvml.ClockType.SM is nvml.ClockType["CLOCK_SM"]
    assert [each.name for each in nvml.ClockType] == ["GRAPHICS", "SM", "MEM", "VIDEO", "COUNT"]
    # Where the rest would start with a digit, the words stay.
    assert nvml.NvlinkVersion.VERSION_1_0.name == "NVLINK_VERSION_1_0"
    assert nvml.Pstates.PSTATE_0.name == "PSTATE_0"


def test_errors_that_python_has_too_go_by_two_names():
    assert nvml.TimeoutError is nvml.NvmlTimeoutError is type(nvml.NvmlError.for_status(10))
    assert nvml.MemoryError.__name__ == "NvmlMemoryError"


def test_field_numbers_are_those_of_a_current_driver():
    """CUDA 12's own header has the first at 256 and the second at 251."""
    assert nvml.FieldId.PWR_SMOOTHING_ENABLED == 251
    assert nvml.FieldId.DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN == 269


def test_later_statuses_and_functions_have_names_on_every_toolkit():
    assert nvjitlink.Result(18).name == "ERROR_LTO_NOT_ENABLED"
    assert callable(nvjitlink.get_linked_ltoir)


@pytest.mark.parametrize("keyword", ["index", "ind_ex"])
def test_a_respelled_parameter_takes_either_keyword(echo, keyword):
    nvml.device_get_handle_by_index_v2(**{keyword: 3})
    assert echo.last["index"] == 3
    with pytest.raises(TypeError):
        nvml.device_get_handle_by_index_v2(index=1, ind_ex=2)


def test_a_respelled_member_has_both_names():
    data = numpy.zeros(1, nvml.cooler_info_v1_dtype)
    info = nvml.CoolerInfo_v1.from_data(data)
    info.ind_ex = 3
    assert (info.index, info.ind_ex, data["index"][0], data["ind_ex"][0]) == (3, 3, 3, 3)


@pytest.mark.parametrize("finds_by_id", [True, False])
@pytest.mark.parametrize("allowed", [2, 300])
def test_mig_instances_get_the_room_that_their_profile_allows(echo, allowed, finds_by_id):
    """As nvml.h describes it: the count is only written, and the array must hold the profile's `instanceCount`."""

    def profile(call):
        info = nvml.GpuInstanceProfileInfo_v3.from_ptr(call["info"], owner=call)
        info.id, info.instance_count = 19, allowed

    handles = range(1, allowed + 1)
    echo.script("nvmlDeviceGetGpuInstanceProfileInfoV", during=profile)
    if hasattr(nvml, "device_get_gpu_instance_profile_info_by_id_v"):
        status = 0 if finds_by_id else nvml.Return.ERROR_NOT_SUPPORTED
        echo.script("nvmlDeviceGetGpuInstanceProfileInfoByIdV", during=profile, result=status)
    answer = {"gpuInstances": b"".join(map(memory.u64, handles)), "count": memory.i32(allowed)}
    echo.script("nvmlDeviceGetGpuInstances", write=answer)
    assert list(nvml.device_get_gpu_instances(1, 19)) == list(handles)
