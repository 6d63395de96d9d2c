"""What holds on any machine: NVML agrees with CUDA, and each reading answers or says that the GPU lacks it."""

import contextlib
import inspect
import os
import pickle

import pytest
from cuda.bindings import driver
from cuda.core import system

from cutesting import child
from cutesting.calls import check
from cutesting.simulator import processes

REFUSALS = (system.NotSupportedError, system.NoPermissionError, system.FunctionNotFoundError, NotImplementedError)


@pytest.fixture
def gpu(device):
    return device.to_system_device()


def test_nvml_and_cuda_describe_the_same_gpu(device, gpu):
    assert gpu.to_cuda_device() is device
    assert (gpu.uuid_without_prefix, gpu.cuda_compute_capability) == (device.uuid, device.compute_capability)
    assert device.name.startswith(gpu.name)
    assert (gpu.pci_info.bus, gpu.pci_info.vendor_id) == (device.properties.pci_bus_id, 0x10DE)
    memory = gpu.memory_info
    assert memory.total >= check(driver.cuDeviceTotalMem(0)) >= memory.free


def test_every_name_finds_the_same_gpu(gpu):
    found = [
        system.Device(index=gpu.index),
        system.Device(uuid=gpu.uuid.encode()),
        system.Device(pci_bus_id=gpu.pci_bus_id),
    ]
    assert {each.uuid for each in found} == {gpu.uuid}
    assert [each.index for each in system.Device.get_all_devices()] == list(range(system.get_num_devices()))


def test_the_objects_of_one_gpu_are_equal(gpu):
    assert {system.Device(gpu.index), pickle.loads(pickle.dumps(gpu))} == {gpu}


def test_what_holds_a_handle_of_nvmls_stays_in_its_process(simulator, gpu):
    parts = [gpu.get_clock("sm"), gpu.get_fan(), gpu.temperature, gpu.inforom, gpu.mig, gpu.pci_info]
    for part in *parts, gpu.register_events("clock"), system.register_events("bind"):
        with pytest.raises(TypeError, match="cannot be pickled or copied"):
            pickle.dumps(part)


def test_the_versions(device):
    major, minor = system.get_user_mode_driver_version()
    assert 1000 * major + 10 * minor == check(driver.cuDriverGetVersion())
    assert system.get_nvml_version()[1:] == system.get_kernel_mode_driver_version()
    assert "python" in system.get_process_name(os.getpid())


def test_every_reading_answers_or_is_refused_by_name(gpu):
    answered = []
    for name, member in vars(system.Device).items():
        if inspect.isdatadescriptor(member) and not name.startswith("_"):
            # A GPU that is not a MIG instance has no attributes, and an older driver lacks the newest functions.
            with contextlib.suppress(*REFUSALS, system.InvalidArgumentError, RuntimeError):
                answered.append((name, getattr(gpu, name)))
    assert len(answered) >= 20


@pytest.mark.parametrize("names", [{}, {"index": 0, "uuid": "GPU-0"}])
def test_a_gpu_needs_exactly_one_name(names):
    with pytest.raises(ValueError, match="exactly one"):
        system.Device(**names)


def test_wrong_arguments_are_refused(device, gpu):
    with pytest.raises(system.InvalidArgumentError):
        system.Device(index=system.get_num_devices())
    with pytest.raises(ValueError, match="graphics"):
        gpu.get_clock("wall")
    with pytest.raises(ValueError, match="15"):
        gpu.get_clock("sm").get_offsets(16)
    with pytest.raises(ValueError, match=r"(?i)field.?id"):
        gpu.get_field_values(["energy"])
    with pytest.raises(TypeError, match=r"system\..*Device"):
        system.get_p2p_status(gpu, device, "read")


def test_without_nvml_cuda_counts_the_devices(simulator, tmp_path):
    code = """
        from cuda.bindings import nvml
        from cuda.pathfinder import DynamicLibNotFoundError
        from cuda.core import system
        def absent():
            raise DynamicLibNotFoundError("nvml")
        nvml.init_v2 = absent
        print(system.get_num_devices())
    """
    assert child.run(code, env=processes.variables(simulator)) == "2"
