"""nvml and cufile on echo libraries. The compat suite compares every function with NVIDIA's as well."""

import ctypes
import errno
import pickle
from pathlib import Path

import pytest
from cuda.bindings import nvml

from cutesting import child, extensions, headers, memory, native
from cutesting.echo import stand_ins
from cutesting.echo.responder import Responder
from cutesting.platforms import cufile, needs_cufile

CLIENT = Path(__file__).parents[1] / "cython/direct_client.pyx"
LINUX_CLIENT = CLIENT.parent / "linux/linux_client.pyx"


def answer(echo, name, items=2):
    responder = Responder(headers.api("nvml"), headers.api("nvml").functions[name], items, given={201})
    echo.script(name, during=responder, result=lambda: nvml.Return.ERROR_INSUFFICIENT_SIZE * responder.too_small)
    return responder


def test_numbers_text_and_the_gil(nvml_echo):
    nvml_echo.script("nvmlDeviceGetHandleByUUID", read={"uuid": memory.text}, write={"device": memory.u64(77)})
    assert nvml.device_get_handle_by_uuid(uuid="GPU-é") == 77
    assert (nvml_echo.last.seen, nvml_echo.last.gil_held) == ({"uuid": "GPU-é".encode()}, False)
    nvml_echo.script("nvmlDeviceGetName", write={"name": b"H100\0junk"})
    assert (nvml.device_get_name(77), nvml_echo.last["length"]) == ("H100", nvml.DEVICE_NAME_V2_BUFFER_SIZE)


def test_a_struct_comes_back_with_its_version_set(nvml_echo):
    responder = answer(nvml_echo, "nvmlDeviceGetMemoryInfo_v2")
    info = nvml.device_get_memory_info_v2(1)
    assert responder.log == [{"device": 1, "memory": {"memory0.version": nvml.MEMORY_V2}}]
    assert isinstance(info, nvml.Memory_v2) and info.total > 0


def test_each_status_has_a_class_and_unknown_values_keep_their_number(nvml_echo):
    nvml_echo.script("nvmlDeviceGetBrand", write={"type": memory.i32(9999)})
    assert nvml.device_get_brand(1) == 9999
    for status, cls in ((3, nvml.NotSupportedError), (999, nvml.UnknownError), (777, nvml.NvmlError)):
        nvml_echo.script("nvmlDeviceGetBrand", result=status)
        with pytest.raises(nvml.NvmlError) as caught:
            nvml.device_get_brand(1)
        restored = pickle.loads(pickle.dumps(caught.value))
        assert (type(restored), restored.status) == (cls, status)


def test_a_list_that_grows_or_shrinks_between_calls_is_returned_whole(nvml_echo):
    responder = answer(nvml_echo, "nvmlDeviceGetComputeRunningProcesses_v3")
    lengths = iter([2, 5, 3])

    def during(call):
        responder.items = next(lengths)
        responder(call)

    nvml_echo.script(responder.function.name, during=during, result=lambda: 7 * responder.too_small)
    processes = nvml.device_get_compute_running_processes_v3(1)
    assert [each["infoCount"] for each in responder.log] == [0, 2, 5]
    assert len(processes) == 3 and processes.pid.all()


def test_a_list_that_never_stops_growing_raises(nvml_echo):
    def during(call):
        memory.poke(call["count"], memory.i32(len(nvml_echo.calls)))

    nvml_echo.script("nvmlDeviceGetAccountingPids", during=during, result=7)
    with pytest.raises(nvml.InsufficientSizeError):
        nvml.device_get_accounting_pids(1)


@pytest.mark.skipif(not hasattr(nvml, "gpu_instance_get_active_vgpus"), reason="new in CUDA 12.9")
@pytest.mark.parametrize("items", [0, 3])
def test_lists_that_the_peer_cannot_return(nvml_echo, items):
    for name in ("nvmlDeviceGetSupportedVgpus", "nvmlGpuInstanceGetActiveVgpus", "nvmlDeviceGetVgpuProcessUtilization"):
        answer(nvml_echo, name, items)
    assert [type(each) for each in nvml.device_get_supported_vgpus(1)] == [int] * items
    assert len(nvml.gpu_instance_get_active_vgpus(1).vgpu_instances) == items
    assert len(nvml.device_get_vgpu_process_utilization(1, 0)) == items


def test_metadata_keeps_its_whole_tail(nvml_echo):
    size = nvml.vgpu_metadata_dtype.itemsize + 100

    def during(call):
        if memory.unsigned(memory.peek(call["bufferSize"], 4)) >= size:
            memory.poke(call["vgpuMetadata"], b"x" * size)
        memory.poke(call["bufferSize"], memory.i32(size))

    nvml_echo.script("nvmlVgpuInstanceGetMetadata", during=during, result=lambda: 7 * (len(nvml_echo.calls) == 1))
    nvml_echo.script("nvmlGetVgpuCompatibility", read={"vgpuMetadata": memory.block(size)})
    nvml.get_vgpu_compatibility(nvml.vgpu_instance_get_metadata(1), nvml.VgpuPgpuMetadata())
    assert nvml_echo.last.seen == {"vgpuMetadata": b"x" * size}


def test_structs_given_by_address_are_checked_where_they_can_be(cufile_echo):
    requests = cufile.IOParams(2)
    cufile.batch_io_submit(1, 2, requests, 0)
    cufile.batch_io_submit(1, 2, requests.ptr, 0)
    with pytest.raises(ValueError, match="must be 3 adjacent structs"):
        cufile.batch_io_submit(1, 3, requests, 0)
    with pytest.raises(TypeError, match="must be a DrvProps"):
        cufile.driver_get_properties(cufile.Descr())
    assert [call["iocbp"] for call in cufile_echo.calls] == [requests.ptr] * 2


@pytest.mark.parametrize(("status", "cuda", "text"), [(5011, 2, "CUDA_ERROR_OUT_OF_MEMORY"), (7777, 8888, "UNKNOWN")])
def test_cufile_errors_carry_both_statuses(cufile_echo, status, cuda, text):
    cufile_echo.script("cuFileDriverOpen", result=memory.i32(status, cuda))
    with pytest.raises(cufile.cuFileError, match=text) as caught:
        cufile.driver_open()
    restored = pickle.loads(pickle.dumps(caught.value))
    assert (restored.status, restored.cuda_error) == (status, cuda)


def test_cufile_succeeds_whatever_it_leaves_in_the_drivers_status(cufile_echo):
    cufile_echo.script("cuFileGetVersion", result=memory.i32(0, 999), write={"version": memory.i32(1170)})
    assert cufile.get_version() == 1170


@needs_cufile
def test_a_failed_transfer_raises_with_errno():
    """The echo library's hook is Python code, which may change errno, so this stand-in is plain C."""
    source = (
        "#include <errno.h>\nlong cuFileRead(void) { errno = EBADF; return -1; } long cuFileWrite(void) { return 9; }"
    )
    library = native.library_of(source, native.library_file("cufile"))
    code = """
        import ctypes, sys
        from cuda.bindings import cufile
        ctypes.CDLL(sys.argv[1])
        try:
            cufile.read(1, 2, 9, 0, 0)
        except cufile.cuFileError as error:
            print(error.status, str(error).split()[0], cufile.write(1, 2, 9, 0, 0))
    """
    assert child.run(code, library) == f"{errno.EBADF} EBADF 9"


def test_the_cython_layer(nvml_echo):
    client, total = extensions.load(CLIENT), ctypes.c_uint64(1 << 40)
    nvml_echo.script("nvmlDeviceGetMemoryInfo", write={"memory": bytes(total)})
    assert (client.total_memory(5), nvml_echo.last["device"]) == (total.value, 5)
    assert all(major > 0 for major in client.compiler_versions())


def test_the_cython_layer_returns_a_pair_of_statuses(cufile_echo):
    cufile_echo.script("cuFileDriverSetPollMode", result=memory.i32(5001, 3))
    assert extensions.load(LINUX_CLIENT).set_poll_mode() == (5001, 3)
    assert (cufile_echo.last["poll"], cufile_echo.last.gil_held) == (1, False)


@pytest.mark.parametrize(
    ("client", "call", "library", "present", "missing"),
    [
        (CLIENT, "total_memory(1)", "nvml", "nvmlInit_v2", "nvmlDeviceGetMemoryInfo"),
        pytest.param(
            LINUX_CLIENT, "set_poll_mode()", "cufile", "cuFileDriverOpen", "cuFileDriverSetPollMode", marks=needs_cufile
        ),
    ],
    ids=["nvml", "cufile"],
)
def test_a_missing_symbol_raises_in_the_cython_layer(client, call, library, present, missing):
    code = f"""
        import sys
        from cutesting.echo.library import Echo

        sys.path.append(sys.argv[1])
        import {client.stem} as client
        echo = Echo(sys.argv[2])
        try:
            client.{call}
        except RuntimeError as error:
            print(str(error).split()[1])
    """
    assert child.run(code, extensions.build(client).parent, stand_ins.build(library, only={present})) == f'"{missing}"'


def test_check_status_size_forgives_only_too_little_room():
    assert nvml.check_status_size(nvml.Return.ERROR_INSUFFICIENT_SIZE) == nvml.check_status_size(0) == 0
    with pytest.raises(nvml.NotSupportedError):
        nvml.check_status_size(nvml.Return.ERROR_NOT_SUPPORTED)


def test_every_versioned_struct_carries_its_version(nvml_echo):
    nvml_echo.script("nvmlGpmQueryDeviceSupport", read={"gpmSupport": memory.block(4)})
    nvml_echo.script("nvmlGpmMetricsGet", read={"metricsGet": memory.block(4)})
    nvml.gpm_query_device_support(1)
    nvml.gpm_metrics_get(nvml.GpmMetricsGet())
    assert [[*call.seen.values()] for call in nvml_echo.calls] == [[memory.i32(1)]] * 2
    classes = {each for each in vars(nvml).values() if "version" in getattr(each, "_members", ())}
    # The library sets these two.
    assert {each.__name__ for each in classes if not each._version} == {"VgpuMetadata", "VgpuPgpuMetadata"}
