"""Calls release the GIL, and the first ones may come from many threads."""

import ctypes
import threading

import pytest
from cuda.bindings import driver, runtime

from cutesting import child
from cutesting.echo import stand_ins

# Only a deadlock lasts this long.
PATIENCE_SECONDS = 60


def test_the_stand_in_notices_a_held_gil(driver_echo):
    ctypes.PyDLL(str(driver_echo.path)).cuInit(0)
    assert driver_echo.last.gil_held


def test_calls_release_the_gil(driver_echo, runtime_echo):
    driver.cuCtxSynchronize()
    driver.cuMemAlloc(256)
    driver.cuMemcpyDtoH(bytearray(4), 0x1000, 4)
    driver.cuLaunchKernel(1, 1, 1, 1, 1, 1, 1, 0, 0, ((1,), (ctypes.c_int,)), 0)
    driver.cuPointerGetAttribute(driver.CUpointer_attribute.CU_POINTER_ATTRIBUTE_CONTEXT, 0x1000)
    runtime.cudaDeviceSynchronize()
    assert [call.gil_held for call in driver_echo.calls + runtime_echo.calls] == [False] * 6


def test_a_blocked_call_does_not_hold_up_others(driver_echo):
    entered, released, outcome = threading.Event(), threading.Event(), []

    def block(_call):
        entered.set()
        outcome.append(released.wait(PATIENCE_SECONDS))

    driver_echo.script("cuCtxSynchronize", during=block)
    driver_echo.script("cuEventQuery", during=lambda _call: released.set())
    waiter = threading.Thread(target=driver.cuCtxSynchronize)
    waiter.start()
    assert entered.wait(PATIENCE_SECONDS)
    driver.cuEventQuery(1)
    waiter.join()
    assert outcome == [True]


@pytest.mark.streams
def test_many_threads_make_their_first_call_together():
    code = """
        import sys, threading
        from concurrent.futures import ThreadPoolExecutor
        from cutesting.echo.library import Echo
        from cuda.bindings import driver

        echo, barrier = Echo(sys.argv[1]), threading.Barrier(16)

        def first_call(flags):
            barrier.wait()
            return driver.cuInit(flags)[0] is driver.CUresult.CUDA_SUCCESS

        with ThreadPoolExecutor(16) as pool:
            print(sum(pool.map(first_call, range(16))), sum(call["Flags"] for call in echo.calls))
    """
    assert child.run(code, stand_ins.build("driver")) == f"16 {sum(range(16))}"
