"""The usual arguments take a quicker way to C than the rest. Each edge between the two gives what `run` would."""

import pytest
from cuda.bindings import driver, nvjitlink, nvml

from cutesting import memory

EDGES = [sign * (2**bits + step) for bits in (0, 8, 30, 31, 32, 60, 63, 64) for step in (-1, 0) for sign in (1, -1)]


class Unusual:
    def __init__(self, number):
        self.number = number

    def __index__(self):
        return self.number


def set_member(name, number):
    struct = driver.CUDA_MEMCPY3D() if name != "maxThreadsPerBlock" else driver.CUdevprop()
    setattr(struct, name, number)
    return getattr(struct, name)


@pytest.mark.parametrize(
    ("use", "bits", "is_signed"),
    [
        (lambda echo, number: (driver.cuInit(number), echo.last["Flags"])[1], 32, False),
        (lambda echo, number: (driver.cuDeviceGet(number), echo.last["ordinal"])[1], 32, True),
        (lambda echo, number: (driver.cuMemAlloc(number), echo.last["bytesize"])[1], 64, False),
        (lambda echo, number: (driver.cuMemFreeHost(number), echo.last["p"])[1], 64, False),
        (lambda echo, number: set_member("maxThreadsPerBlock", number), 32, True),
        (lambda echo, number: set_member("Height", number), 64, False),
        (lambda echo, number: set_member("srcHost", number), 64, False),
    ],
)
def test_a_number_crosses_whole_or_raises(driver_echo, use, bits, is_signed):
    least = -(2 ** (bits - 1)) * is_signed
    for number in EDGES:
        for value in (number, Unusual(number)):
            if least <= number < least + 2**bits:
                assert use(driver_echo, value) % 2**bits == number % 2**bits
            else:
                with pytest.raises(OverflowError):
                    use(driver_echo, value)


def test_memory_stays_in_place_during_a_call(driver_echo, nvml_echo):
    host, structs = bytearray(4), nvml.GpuInstancePlacement(1)

    def resize(_call):
        with pytest.raises(BufferError):
            host.extend(bytes(1 << 20))

    def replace_memory(call):
        structs.__init__(1)
        others = [nvml.GpuInstancePlacement(1) for _ in range(20)]
        assert call["placement"] not in [each.ptr for each in others]

    driver_echo.script("cuMemcpyDtoH", during=resize)
    nvml_echo.script("nvmlDeviceCreateGpuInstanceWithPlacement", during=replace_memory)
    driver.cuMemcpyDtoH(host, 1, 4)
    nvml.device_create_gpu_instance_with_placement(1, 2, structs)
    host.append(0)
    assert len(driver_echo.calls + nvml_echo.calls) == 2


def test_text_with_a_zero_is_refused(nvml_echo):
    with pytest.raises(ValueError, match="zero character"):
        nvml.device_get_handle_by_uuid("GPU\0-1")
    nvml_echo.script("nvmlDeviceGetHandleByUUID", read={"uuid": memory.text})
    nvml.device_get_handle_by_uuid("GPU-1")
    assert [call.seen for call in nvml_echo.calls] == [{"uuid": b"GPU-1"}]


def test_a_short_output_buffer_is_refused_on_every_call():
    handle = nvjitlink.create(2, ["-arch=sm_80", "-no-cache"])
    code = b".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry k() { ret; }\n"
    nvjitlink.add_data(handle, nvjitlink.InputType.PTX, code, len(code), "k.ptx")
    nvjitlink.complete(handle)
    size = nvjitlink.get_linked_cubin_size(handle)
    for _ in range(2):
        nvjitlink.get_linked_cubin(handle, whole := bytearray(size))
        with pytest.raises(ValueError, match=f"{size} are needed"):
            nvjitlink.get_linked_cubin(handle, short := bytearray(size - 1))
        assert whole.startswith(b"\x7fELF") and not any(short)
    nvjitlink.destroy(handle)
