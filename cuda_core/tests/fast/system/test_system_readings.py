"""Each member gives the reading that the simulated NVML keeps for it. No two of those are alike."""

import gc
import os

import pytest
from cuda.core import system
from cuda.core.system.typing import DeviceArch, FieldId

from cutesting import environment, subjects


@pytest.fixture
def first(simulator):
    return system.Device(index=0)


@pytest.fixture
def second(simulator):
    return system.Device(index=1)


def read(source, names):
    return [getattr(source, name) for name in names.split()]


def indices(devices):
    return [each.index for each in devices]


def test_identity(first, second):
    assert read(first, "serial brand module_id minor_number numa_node_id") == ["serial-0", "NVIDIA", 10, 20, 30]
    assert (first.arch, second.arch, second.brand) == (DeviceArch.HOPPER, DeviceArch.AMPERE, "GeForce RTX")
    assert read(first, "is_c2c_enabled is_display_connected is_display_active") == [True, True, False]
    assert (system.get_kernel_mode_driver_version(), system.get_driver_branch()) == ((580, 65, 6), "r580_00")


def test_memory_and_engines(first, second):
    assert read(first.memory_info, "total reserved free used") == [1 << 32, 1 << 20, 4093 << 20, 2 << 20]
    assert read(first.bar1_memory_info, "total free used") + read(first.utilization, "gpu memory") == [
        300,
        200,
        100,
        41,
        42,
    ]
    counts = "multiprocessor shared_copy_engine shared_decoder shared_encoder shared_jpeg shared_ofa "
    counts += "gpu_instance_slice compute_instance_slice "
    assert read(first.attributes, counts.replace(" ", "_count ") + "memory_size_mb") == [*range(4, 12), 4096]
    [process] = first.compute_running_processes
    assert (process.pid, process.used_gpu_memory, second.compute_running_processes) == (os.getpid(), 2 << 20, [])
    with pytest.raises(system.NotSupportedError):
        read(process, "gpu_instance_id")


def test_inforom(first, second):
    names = "image_version board_part_number configuration_checksum bbx_flush_time"
    assert read(first.inforom, names) == ["image-0", "part-0", 0xC0FFEE, (1000, 50)]
    assert first.inforom.get_version("power") == "2.0"
    first.inforom.validate()
    with pytest.raises(system.CorruptedInforomError):
        second.inforom.validate()


@pytest.mark.skipif(environment.major() < 13, reason="needs CUDA 13")
def test_repairs_and_addressing(first, second):
    assert read(first.repair_status, "channel_repair_pending tpc_repair_pending") == [True, False]
    assert (first.addressing_mode, second.addressing_mode) == ("ats", None)


@pytest.mark.skipif(environment.major() >= 13 or subjects.core_is_peer(), reason="it is about ours on CUDA 12's NVML")
def test_what_needs_a_newer_driver_says_which(first):
    for read_it in (lambda: first.addressing_mode, lambda: first.repair_status.tpc_repair_pending):
        with pytest.raises(NotImplementedError, match="CUDA 13"):
            read_it()


def test_clocks(first, second):
    clock = first.get_clock("memory")
    assert (clock.get_current_mhz(), clock.get_current_mhz("customer_boost_max")) == (1020, 1023)
    assert (clock.get_max_mhz(), clock.get_max_customer_boost_mhz()) == (2002, 1902)
    assert clock.get_min_max_clock_of_pstate_mhz(8) == (202, 1992)
    assert read(clock.get_offsets(8), "clock_offset_mhz min_offset_mhz max_offset_mhz") == [28, -100, 100]
    assert (first.performance_state, second.performance_state, first.supported_pstates) == (8, None, [0, 8])
    assert first.current_clock_event_reasons == ["gpu_idle", "sw_thermal_slowdown"]
    assert first.supported_clock_event_reasons[-1] == "display_clock_setting"
    assert first.is_auto_boosted_clocks_enabled == (True, False)
    loads = first.dynamic_pstates_info
    assert (len(loads), *read(loads[1], "is_present percentage inc_threshold dec_threshold")) == (8, True, 54, 55, 56)


def test_fans(first, second):
    fan, names = first.get_fan(1), "speed target_speed speed_rpm min_max_speed control_policy"
    fan.speed = 66
    assert read(fan, names) == [66, 66, 1501, (20, 100), "manual"]
    fan.set_default_speed()
    assert read(fan, names) == [31, 41, 1501, (20, 100), "temperature_controlled"]
    assert read(first.cooler, "signal_type target") == ["variable", ["gpu", "power_supply"]]
    for device, number in ((second, 0), (first, -1)):
        with pytest.raises(ValueError, match="range"):
            device.get_fan(number)


def test_temperatures(first, second):
    temperature = first.temperature
    assert (temperature.get_sensor(), temperature.margin, second.temperature.get_threshold("slowdown")) == (45, 38, 89)
    with pytest.warns(DeprecationWarning, match="get_field_values"):
        temperature.get_threshold("slowdown")
    names = "controller default_min_temp default_max_temp current_temp target"
    sensors = [read(sensor, names) for sensor in temperature.get_thermal_settings("all")]
    assert sensors == [["gpu_internal", -5, 95, 45, "gpu"], ["lm64", 0, 85, 40, "vcd_inlet"]]


def test_buses(first):
    names = "bus_id domain bus device vendor_id device_id subsystem_id base_class sub_class"
    assert read(first.pci_info, names) == ["00000000:01:00.0", 0, 1, 0, 0x10DE, 0x2330, 0x16C110DE, 3, 2]
    names = "max_link_generation link_generation current_link_generation max_link_width current_link_width"
    assert read(first.pci_info, f"{names} rx_throughput tx_throughput") == [5, 4, 1, 16, 8, 600, 700]
    assert [(link.state, link.version) for link in first.get_nvlinks()] == [
        (True, (4, 0)),
        (False, (2, 2)),
        (True, (2, 2)),
    ]
    with pytest.raises(ValueError, match="range"):
        first.get_nvlink(3)


def test_cpus_are_found_whatever_their_numbers(second):
    assert (second.get_cpu_affinity(), second.get_cpu_affinity("socket")) == ([1, 65], [0, 1, 65])


def test_neighbours(first, second):
    assert (second.get_memory_affinity(), second.get_memory_affinity("socket")) == ([1], [3])
    assert [indices(system.Device.get_all_devices_with_cpu_affinity(cpu)) for cpu in (1, 9)] == [[1], []]
    assert [indices(first.get_topology_nearest_gpus(level)) for level in ("single", "node")] == [[], [1]]
    assert system.get_topology_common_ancestor(first, second) == "hostbridge"
    assert [system.get_p2p_status(first, second, kind) for kind in ("read", "atomics")] == ["ok", "GPU not supported"]


def test_fields_have_their_own_types_and_errors(first):
    energy, counter = FieldId.DEV_TOTAL_ENERGY_CONSUMPTION, FieldId.DEV_PCIE_REPLAY_COUNTER
    fields = first.get_field_values([(energy, 5), FieldId.DEV_TEMPERATURE_SHUTDOWN_TLIMIT, FieldId.DEV_MEMORY_TEMP])
    assert fields.get_all_values() == [(1 << 40) + 5, -8, 36.5]
    assert read(fields[0], "field_id scope_id timestamp latency_usec") == [energy, 5, 2000, 60]
    mixed = first.get_field_values([counter, FieldId.DEV_ECC_CURRENT])
    assert mixed[0].value == first.pci_info.replay_counter == 7
    with pytest.raises(system.NotSupportedError):
        mixed.validate()
    first.clear_field_values([counter])
    assert (first.pci_info.replay_counter, len(first.get_field_values([]))) == (0, 0)


def test_settings_and_mig(second):
    second.mig.mode = second.is_persistence_mode_enabled = True
    assert [second.is_persistence_mode_enabled, *read(second.mig, "mode pending_mode device_count")] == [True] * 3 + [7]
    [instance] = second.mig.get_all_devices()
    assert (instance.mig.is_mig_device, second.mig.is_mig_device, instance.mig.parent.index) == (True, False, 1)
    assert read(instance.compute_running_processes[0], "gpu_instance_id compute_instance_id") == [3, 4]
    for refused in (instance.to_cuda_device, lambda: instance.pci_info):
        with pytest.raises(RuntimeError, match=r"CUDA|PCI"):
            refused()
    second.mig.mode = second.is_persistence_mode_enabled = False
    assert not second.is_persistence_mode_enabled and not list(second.mig.get_all_devices())


def test_a_gpus_events(simulator, second):
    assert second.get_supported_event_types() == ["pstate", "xid_critical_error", "clock"]
    events = second.register_events(["xid_critical_error", "clock"])
    names = "device event_type event_data gpu_instance_id compute_instance_id"
    assert read(events.wait(1), names) == [second, "xid_critical_error", 79, 3, 4]
    with pytest.raises(ValueError, match="Xid"):
        read(events.wait(1), "event_data")
    with pytest.raises(system.NvmlTimeoutError):
        events.wait(1)
    with pytest.raises(system.NotSupportedError):
        second.register_events("mig_config_change")
    del events
    gc.collect()
    assert simulator.nvml.simEventSets() == 0


def test_the_machines_events(simulator, second):
    before = simulator.nvml.simEventSets()
    events = system.register_events(["bind", "unbind"]).wait(1, 4)
    assert [(event.event_type, event.device.index) for event in events] == [("unbind", 1), ("bind", 1)]
    assert simulator.nvml.simEventSets() == before
