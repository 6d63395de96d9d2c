"""Code and options that would make a library read past a buffer, or end the process."""

import numpy as np
import pytest
from cuda.bindings import driver, nvfatbin, nvjitlink

from cutesting import child, memory

PTX = b".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry k() { ret; }\n"
FOLLOWED = PTX + b"other bytes"
UNTERMINATED = [FOLLOWED, memoryview(FOLLOWED)[: len(PTX)], np.frombuffer(FOLLOWED, np.uint8)[: len(PTX)]]


@pytest.mark.parametrize("code", UNTERMINATED, ids=type)
def test_the_linker_reads_only_the_size_that_it_is_given(code):
    # Its cache needs private tables of the driver, which a stand-in lacks.
    handle = nvjitlink.create(2, ["-arch=sm_80", "-no-cache"])
    try:
        nvjitlink.add_data(handle, nvjitlink.InputType.PTX, code, len(PTX), "k.ptx")
        nvjitlink.complete(handle)
        assert nvjitlink.get_linked_cubin_size(handle) > 0
    finally:
        nvjitlink.destroy(handle)


def test_a_fatbin_holds_only_the_size_that_it_is_given():
    def fatbin(code):
        handle = nvfatbin.create(["-compress=false"], 1)
        nvfatbin.add_ptx(handle, code, len(PTX), "80", "k", "")
        nvfatbin.get(handle, result := bytearray(nvfatbin.size(handle)))
        nvfatbin.destroy(handle)
        return result

    assert fatbin(FOLLOWED) == fatbin(PTX)


def test_the_driver_gets_terminated_text_and_binary_code_as_it_is(driver_echo):
    for function, name in (("cuModuleLoadData", "image"), ("cuLibraryLoadData", "code"), ("cuLinkAddData", "data")):
        driver_echo.script(function, read={name: memory.text})
    code, binary = UNTERMINATED[1], np.frombuffer(b"\x7fELF\0\1", np.uint8)
    driver.cuModuleLoadData(code)
    driver.cuLibraryLoadData(code, [], [], 0, [], [], 0)
    driver.cuLinkAddData(1, 1, FOLLOWED, len(PTX), b"k", 0, [], [])
    driver.cuLinkAddData(1, 1, PTX, len(PTX) + 1, b"k", 0, [], [])
    assert [[*call.seen.values()] for call in driver_echo.calls] == [[PTX]] * 4
    driver.cuModuleLoadData(binary)
    assert driver_echo.last["image"] == binary.ctypes.data


def test_an_architecture_of_one_digit_raises():
    code = """
        import sys
        from cuda.bindings import nvjitlink
        for name in sys.argv[1:]:
            try:
                nvjitlink.create(3, ["-lto", "-arch=sm_80", f"-arch={name}"])
            except nvjitlink.nvJitLinkError as error:
                print(f"-arch={name} names no architecture" in str(error))
    """
    names = ["sm_9", "sm_01", "lto_9", "sm_ 9", "sm_+9", "sm_9x", f"sm_{2**32 + 9}", f"sm_{9:030}"]
    assert child.fork(code, *names).split() == ["True"] * len(names)
