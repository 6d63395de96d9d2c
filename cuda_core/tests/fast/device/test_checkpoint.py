import os

import pytest
from cuda.bindings import driver
from cuda.core import CUDAError, Device, checkpoint

from cutesting.platforms import not_on_windows

pytestmark = not_on_windows("CUDA has checkpoints only on Linux")


def test_a_process_goes_through_its_states_in_order(device):
    process, states = checkpoint.Process(os.getpid()), []
    with pytest.raises(CUDAError):
        process.checkpoint()
    for step in process.lock, process.checkpoint, process.restore, process.unlock:
        step()
        states.append(process.state)
    assert states == ["locked", "checkpointed", "locked", "running"] and process.restore_thread_id > 0


def test_moving_to_other_gpus_needs_cuda_13(simulator):
    process = checkpoint.Process(os.getpid())
    swap = {Device(0).uuid: Device(1).uuid, Device(1).uuid: driver.cuDeviceGetUuid(0)[1]}
    if not hasattr(driver, "CUcheckpointGpuPair"):
        with pytest.raises(RuntimeError, match="CUDA 13"):
            process.restore(swap)
        return
    process.lock(timeout_ms=10)
    process.checkpoint()
    process.restore(swap)
    process.unlock()
    assert process.state == "running"
