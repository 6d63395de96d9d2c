"""The stream variable picks between a function's legacy and per-thread symbols."""

import pytest
from cuda.bindings import driver, runtime

from cutesting import child
from cutesting.echo import stand_ins
from cutesting.environment import STREAM_VARIABLE

PROLOGUE = f"""
import os, sys
from cutesting.echo.library import Echo
from cuda.bindings import driver, runtime

VARIABLE = "{STREAM_VARIABLE}"
echoes = Echo(sys.argv[1]), Echo(sys.argv[2])

def synchronize():
    for echo, function in zip(echoes, (driver.cuStreamSynchronize, runtime.cudaStreamSynchronize)):
        try:
            function(0)
            print(echo.last.symbol)
        except ValueError as error:
            print("refused" if VARIABLE in str(error) and not echo.calls else error)
"""
LEGACY = ["cuStreamSynchronize", "cudaStreamSynchronize"]
PER_THREAD = ["cuStreamSynchronize_ptsz", "cudaStreamSynchronize_ptsz"]


def run(code, value):
    paths = [stand_ins.load(library).path for library in ("driver", "runtime")]
    return child.fork(PROLOGUE + code, *paths, env={STREAM_VARIABLE: value}).split()


def test_driver_calls_use_this_runs_variant(driver_echo, stream_variant):
    driver.cuMemcpyHtoD(0x1000, b"data", 4)
    driver.cuLaunchKernel(1, 1, 1, 1, 1, 1, 1, 0, 0, None, 0)
    driver.cuMemFree(0x1000)
    assert [call.symbol for call in driver_echo.calls] == [
        stream_variant("cuMemcpyHtoD_v2", "cuMemcpyHtoD_v2_ptds"),
        stream_variant("cuLaunchKernel", "cuLaunchKernel_ptsz"),
        "cuMemFree_v2",
    ]


def test_runtime_calls_use_this_runs_variant(runtime_echo, stream_variant):
    runtime.cudaMemset(0x1000, 0, 4)
    runtime.cudaMemsetAsync(0x1000, 0, 4, 0)
    runtime.cudaFree(0x1000)
    assert [call.symbol for call in runtime_echo.calls] == [
        stream_variant("cudaMemset", "cudaMemset_ptds"),
        stream_variant("cudaMemsetAsync", "cudaMemsetAsync_ptsz"),
        "cudaFree",
    ]


@pytest.mark.parametrize(
    ("value", "symbols"), [(None, LEGACY), ("", LEGACY), ("0", LEGACY), ("1", PER_THREAD), ("2", PER_THREAD)]
)
def test_the_variables_values(value, symbols):
    assert run("synchronize()", value) == symbols


def test_a_value_that_is_no_integer_fails_every_call():
    assert run("synchronize(); synchronize()", "yes") == ["refused"] * 4


def test_the_variable_is_read_once_at_the_first_call():
    code = "os.environ[VARIABLE] = '1'; synchronize(); os.environ[VARIABLE] = '0'; synchronize()"
    assert run(code, None) == PER_THREAD * 2
