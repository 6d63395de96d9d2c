"""What names a device or the host, and the table of a device's attributes."""

import pickle

import numpy as np
import pytest
from cuda.bindings import driver
from cuda.core import Device, Host
from cuda.core._device.properties import DeviceProperties

from cutesting import child
from cutesting.simulator import processes

PROPERTIES = {name: member for name, member in vars(DeviceProperties).items() if not name.startswith("_")}


def test_every_property_has_the_number_of_its_name_in_the_header():
    header = {
        name.removeprefix("CU_DEVICE_ATTRIBUTE_").lower(): int(member)
        for name, member in driver.CUdevice_attribute.__members__.items()
    }
    end = header.pop("max")
    ours = {name: member.number for name, member in PROPERTIES.items() if member.number < end}
    assert len(ours) >= 139
    assert ours == {name: header.get(name) for name in ours}
    # These served stream memory operations and multi-device launches that are gone.
    retired = {92, 93, 94, 96}
    assert {number for number in header.values() if number <= max(ours.values())} == {*ours.values(), *retired}


def test_only_a_property_that_can_change_is_asked_for_again(simulator):
    properties = DeviceProperties(0)
    assert [(properties.warp_size, properties.compute_mode) for _ in range(3)] == [(32, 0)] * 3
    assert len(simulator.calls("cuDeviceGetAttribute")) == 1 + 3
    with pytest.raises(AttributeError):
        properties.warp_size = 1


def test_a_pickle_names_a_device_by_its_uuid(device, second_device):
    pickled = pickle.dumps(device)
    assert pickle.loads(pickled.replace(device.uuid.encode(), second_device.uuid.encode())) is second_device
    with pytest.raises(RuntimeError, match="CUDA_VISIBLE_DEVICES"):
        pickle.loads(pickled.replace(device.uuid.encode(), b"0" * 36))


def test_the_context_that_set_current_returns_can_be_passed_back(device, second_device):
    second_device.set_current()
    previous = device.set_current(device.context)
    assert Device() is device
    device.set_current(previous)
    assert Device() is second_device
    assert device.context != previous == second_device.context


def test_each_host_has_one_object():
    hosts = [Host(), Host(0), Host(numa_id=1), Host.numa_current()]
    assert [(host.numa_id, host.is_numa_current) for host in hosts] == [
        (None, False),
        (0, False),
        (1, False),
        (None, True),
    ]
    assert all(pickle.loads(pickle.dumps(host)) is host is eval(repr(host)) for host in hosts)


@pytest.mark.parametrize("arguments", [{"numa_id": -1}, {"numa_id": True}, {"numa_id": 0, "is_numa_current": True}])
def test_a_wrong_host_is_refused(arguments):
    with pytest.raises(ValueError, match="numa_id"):
        Host(**arguments)


def test_a_primary_context_that_others_have_ended_is_retained_again(backend):
    code = """
        from cuda.bindings import driver
        from cuda.core import Device
        for _ in range(2):
            Device(0).set_current()
            Device(0).create_stream().close()
            driver.cuCtxPopCurrent()
            print(driver.cuDevicePrimaryCtxRelease(0)[0].name)
    """
    assert child.run(code, env=processes.variables(backend)).split() == ["CUDA_SUCCESS"] * 2


def test_every_way_to_call_device_gives_this_threads_object(device):
    assert all(each is device for each in (Device(device_id=0), Device(np.int8(0)), Device.__new__(Device, device)))
    for arguments, keywords in (((0, 0), {}), ((0,), {"device_id": 0}), ((), {"ordinal": 0}), ((0.0,), {})):
        with pytest.raises(TypeError):
            Device(*arguments, **keywords)
