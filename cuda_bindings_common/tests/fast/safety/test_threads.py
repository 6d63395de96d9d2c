"""Calls release the GIL, and the first ones may come from many threads."""

import ctypes
import threading
from pathlib import Path

import pytest
from cuda.bindings import driver, nvml, runtime

from cutesting import child, environment, headers, native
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


# Sets `locks` from 0 to 1. Each function is passed on with all the arguments that registers can hold.
LOCK_COUNTER = """
    #define _GNU_SOURCE
    #include <dlfcn.h>
    #include <string.h>
    int locks = -1;
    #define COUNTED(name) long name(long a, long b, long c, long d, long e, long f, long g) { \\
        static long (*real)(long, long, long, long, long, long, long); Dl_info caller; \\
        if (!real) real = dlsym(RTLD_NEXT, #name); \\
        if (!locks && dladdr(__builtin_return_address(0), &caller)) \\
            locks += !!strstr(caller.dli_fname, "/libnv"); \\
        return real(a, b, c, d, e, f, g); }
    COUNTED(pthread_mutex_lock) COUNTED(pthread_rwlock_rdlock) COUNTED(pthread_rwlock_wrlock) COUNTED(sem_wait)
"""


@pytest.mark.skipif(
    environment.target_platform() != "linux-64", reason="needs LD_PRELOAD, in a process with no emulator"
)
def test_a_function_that_keeps_the_gil_takes_no_lock():
    root = environment.REPOSITORY / f"cuda_bindings_{environment.major()}"
    plans = {name: headers.planned(name, root) for name in ("nvrtc", "nvjitlink", "nvvm", "nvfatbin")}
    names = [f"{name}.{call.name}" for name, plan in plans.items() for call in plan.calls if call.keeps_gil]
    counter = native.library_of(LOCK_COUNTER, "libcounter.so")
    arguments = [counter, *names]
    found = child.run(
        "import kept_gil; kept_gil.main()", *arguments, env={"LD_PRELOAD": str(counter)}, path=Path(__file__).parent
    )
    assert found.splitlines() == [*(f"{name} 0" for name in names), "compiling 1"] and len(names) > 15


def test_an_array_member_can_be_read_while_another_thread_assigns_it():
    """Only a free-threaded Python can interleave the two."""
    placements, seen = nvml.VgpuPlacementList_v2(), set()

    def assign():
        for length in (1, 300) * 5000:
            placements.placement_ids = [7] * length

    placements.placement_ids = [7]
    writer = threading.Thread(target=assign)
    writer.start()
    while not seen or writer.is_alive():
        seen.add(int(placements.placement_ids[-1]))
    assert seen == {7}
