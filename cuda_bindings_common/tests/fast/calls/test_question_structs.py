"""NVML's and cuFile's newest functions, whose structs carry inputs, on stand-ins that follow the headers."""

import struct

import pytest
from cuda.bindings import nvml

from cutesting import memory
from cutesting.memory import i32, u64
from cutesting.platforms import cufile

newest_nvml = pytest.mark.skipif(not hasattr(nvml, "event_set_wait_v3"), reason="needs the nvml.h of CUDA 13.5")
TOO_SMALL = 7


@newest_nvml
@pytest.mark.parametrize(
    ("name", "symbol", "param"),
    [
        ("event_set_wait_v3", "nvmlEventSetWait_v3", "params"),
        ("event_set_get_context_info_v1", "nvmlEventSetGetContextInfo_v1", "params"),
        (
            "event_set_get_gpu_operational_event_context_legacy_xid_v1",
            "nvmlEventSetGetGpuOperationalEventContextLegacyXid_v1",
            "params",
        ),
        ("device_get_accounting_stats_v2", "nvmlDeviceGetAccountingStats_v2", "stats"),
    ],
)
def test_the_question_reaches_the_library_and_the_answer_comes_back(nvml_echo, name, symbol, param):
    nvml_echo.script(symbol, read={param: memory.block(4)}, during=lambda call: memory.poke(call[param] + 4, i32(9)))
    answer = getattr(nvml, name)(1, 41)
    assert (nvml_echo.last.seen, memory.peek(answer.ptr, 8)) == ({param: i32(41)}, i32(41, 9))


@newest_nvml
@pytest.mark.parametrize("payload", [b"", b"\0raw" * 3000])
def test_a_contexts_data_is_returned_whole(nvml_echo, payload):
    statuses = []

    def serve(call):
        data, index, room = struct.unpack("QII", memory.peek(call["params"], 16))
        assert index == 3
        statuses.append(TOO_SMALL if room < len(payload) else 0)
        if data and not statuses[-1]:
            memory.poke(data, payload)
        memory.poke(call["params"] + 12, i32(len(payload)))

    nvml_echo.script("nvmlEventSetGetContextData_v1", during=serve, result=lambda: statuses[-1])
    assert nvml.event_set_get_context_data_v1(1, 3) == payload


@newest_nvml
def test_error_records_are_read_until_the_cursor_reaches_the_end(nvml_echo):
    records, statuses = [b"first" * 100, b"second", b""], []

    def serve(call):
        handle, buffer, room = struct.unpack("QQI", memory.peek(call["cper"] + 88, 20))
        statuses.append(TOO_SMALL if room < len(records[handle]) else 0)
        memory.poke(call["cper"] + 104, i32(len(records[handle])))
        if buffer and not statuses[-1]:
            memory.poke(buffer, records[handle])
            memory.poke(call["cper"] + 88, u64(handle + 1))

    nvml_echo.script("nvmlSystemGetCPER_v1", during=serve, result=lambda: statuses[-1])
    cursor = nvml.CPERCursor_v1()
    assert [bytes(nvml.system_get_cper_v1(cursor).buffer) for _ in records] == records


@newest_nvml
def test_a_cgroups_path_is_text(nvml_echo):
    nvml_echo.script("nvmlDeviceGetMemoryLimits_v1", read={"limits": memory.pointers(memory.text)})
    assert nvml.device_get_memory_limits_v1(1, "/sys/fs/cgroup/é").name_space == "/sys/fs/cgroup/é"
    assert list(nvml_echo.last.seen["limits"]) == ["/sys/fs/cgroup/é".encode()]


@newest_nvml
def test_telemetry_fills_the_callers_samples_and_no_more(nvml_echo):
    def serve(call):
        slots = memory.pointer_at(call["samples"], 1)
        count, samples = struct.unpack("I4xQ", memory.peek(slots + 8, 16))
        memory.poke(samples, u64(*range(count)))

    nvml_echo.script("nvmlDeviceGetNvLinkTelemetrySamples_v1", during=serve)
    slots = nvml.NvlinkTelemetrySample_v1(1)
    slots[0].samples = [0] * 3
    nvml.device_get_nv_link_telemetry_samples_v1(1, slots)
    assert list(slots[0].samples) == [0, 1, 2]
    slots[0].sample_count = 4
    with pytest.raises(ValueError, match="holds 3"):
        nvml.device_get_nv_link_telemetry_samples_v1(1, slots)


@pytest.mark.skipif(cufile and not hasattr(cufile, "readv"), reason="needs the cufile.h of CUDA 13.5")
@pytest.mark.parametrize(("name", "symbol"), [("readv", "cuFileReadv"), ("writev", "cuFileWritev")])
def test_a_vectored_transfer_takes_its_count_from_the_array(cufile_echo, name, symbol):
    vectors = cufile.IOVec(2)
    vectors.base_, vectors.len = [16, 32], [5, 6]
    cufile_echo.script(symbol, read={"iov": memory.block(32)}, result=11)
    assert getattr(cufile, name)(1, vectors, 100) == 11
    call = cufile_echo.last
    assert (call.seen, call["iovcnt"], call["file_offset"], call["flags"]) == ({"iov": u64(16, 5, 32, 6)}, 2, 100, 0)
