"""The five libraries of the direct convention: completeness, wrong values, ownership, threads and loading."""

import copy
import enum
import gc
import importlib
import inspect
import json
import pickle
import re
import weakref
from pathlib import Path

import numpy as np
import pytest
from cuda.bindings import nvml

from cubindgen.headers.model import RecordRef
from cutesting import child, headers
from cutesting.echo import stand_ins
from cutesting.platforms import cufile, needs_cufile

LIBRARIES = [name for name in headers.library_names() if headers.library(name).is_direct]


@pytest.mark.parametrize("library", LIBRARIES)
def test_everything_that_the_header_declares_is_there(library):
    model, names = headers.api(library), vars(importlib.import_module(f"cuda.bindings.{library}"))
    prototypes = " ".join(each.__doc__ for each in names.values() if inspect.isbuiltin(each))
    capsules = importlib.import_module(f"cuda.bindings.cy{library}").__pyx_capi__
    functions = [name for name in model.functions if name[0] != "_"]
    # On headers that nobody has reviewed, the module names those that it leaves out.
    left_out = set(re.findall(r"\w+", names.get("_LEFT_OUT", "")))
    assert {name for name in functions if f"{name}(" not in prototypes or name not in capsules} <= left_out

    enums = [each for each in names.values() if isinstance(each, enum.EnumMeta)]
    assert all(pickle.loads(pickle.dumps(member)) is member for each in enums for member in each)
    values = [[int(member) for member in each] for each in enums]
    for declared in model.enums.values():
        distinct = list(dict.fromkeys(value for _, value in declared.values))
        assert distinct in [each[: len(distinct)] for each in values]
    found = {value for each in values for value in each} | {each for each in names.values() if type(each) in (int, str)}
    assert set(model.constants.values()) <= found

    layouts = [[each.itemsize, *(each.fields[name][1] for name in each.names)] for each in dtypes(names)]
    for name, ctype in model.typedefs.items():
        record = model.records[target.name] if isinstance(target := model.resolve(ctype), RecordRef) else None
        if record and record.members and model.origins[record.name].name in model.header_hashes:
            assert [record.size, *(member.offset_bits // 8 for member in record.members)] in layouts, name


def dtypes(names):
    return [each for each in names.values() if isinstance(each, np.dtype)]


@pytest.mark.parametrize("library", LIBRARIES)
def test_wrong_values_in_every_position_kill_nothing_and_never_wrap(library):
    report = json.loads(
        child.fork(f"from direct_wrong_types import main; main({library!r})", path=Path(__file__).parent, numpy=True)
    )
    assert len(report) > 20
    # The annotation `int` does not say whether C's is signed.
    allowed = {"str": {"string"}, "float64": {"float", "-1", "2**64"}, "_Address": {"-1"}, "int": {"-1"}}
    allowed |= {f"int{bits}": {"-1"} for bits in (8, 16, 32, 64)} | {"bool": {"-1", "2**64"}}
    optional = {kind for kind, _ in report.values() if kind.endswith(" | None")}
    allowed |= {kind: {"None", *allowed.get(kind.removesuffix(" | None"), ())} for kind in optional}
    assert {place: taken for place, (kind, taken) in report.items() if not set(taken) <= allowed.get(kind, set())} == {}


def test_unsigned_numbers_do_not_wrap(nvml_echo):
    with pytest.raises(OverflowError, match="index"):
        nvml.device_get_handle_by_index_v2(-1)
    with pytest.raises(OverflowError, match=r"ProcessInfo\.pid"):
        nvml.ProcessInfo(2).pid = np.array([1, 2**32])
    with pytest.raises(OverflowError):
        nvml.PlatformInfo_v2().ib_guid = [256] * 16
    assert nvml_echo.calls == []


def test_a_view_keeps_its_parent_alive():
    data = np.zeros(1, nvml.excluded_device_info_dtype)
    alive = weakref.ref(data)
    view = nvml.ExcludedDeviceInfo.from_data(data).pci_info
    del data
    gc.collect()
    view.bus = 7
    assert alive()["pci_info"]["bus"] == 7
    del view
    assert alive() is None


def test_a_pointer_member_keeps_its_array_alive_and_never_reads_past_it():
    details = nvml.ProcessDetailList_v1()
    for count in (2, 0, 1):
        items = nvml.ProcessDetail_v1(count)
        items.pid = 5
        details.proc_array = items
        del items
        gc.collect()
        assert (details.num_proc_array_entries, [each.pid for each in details.proc_array]) == (count, [5] * count)
    details.num_proc_array_entries = 1000
    assert len(details.proc_array) == 1
    with pytest.raises(TypeError, match="points at other memory"):
        copy.copy(details)


def test_structs_are_equal_if_their_class_count_and_bytes_are():
    left, right = nvml.ProcessInfo(4), nvml.ProcessInfo(2)
    left[2].pid = right[1].pid = 7
    assert left[::2] == right and left[::-2] != right and left[:3] != right and left[:0] == right[:0]
    assert nvml.Memory() == nvml.Memory() != nvml.BAR1Memory() and nvml.Memory() != bytes(nvml.Memory())
    with pytest.raises(TypeError):
        hash(left)


def test_views_take_keywords_and_check_lengths():
    processes = nvml.ProcessInfo(3)
    assert nvml.ProcessInfo.from_ptr(ptr=processes.ptr, size=3, owner=processes) == processes
    assert nvml.ProcessInfo.from_buffer(buffer=bytes(processes)) == processes
    assert list(inspect.signature(nvml.Memory.from_ptr).parameters) == ["ptr", "readonly", "owner"]
    subclass = type("Subclass", (nvml.ProcessInfo,), {})
    assert type(subclass.from_ptr(processes.ptr, 3)) is subclass
    for cls, length in ((nvml.Memory, 48), (nvml.Memory, 0), (nvml.ProcessInfo, 25)):
        with pytest.raises(ValueError, match=f"takes 24 bytes, and the buffer holds {length}"):
            cls.from_buffer(bytes(length))
    with pytest.raises(TypeError):
        nvml.Memory.from_buffer(24)


def test_from_ptr_copies_unless_there_is_an_owner():
    memory = nvml.Memory()
    snapshot, view = nvml.Memory.from_ptr(memory.ptr), nvml.Memory.from_ptr(memory.ptr, readonly=True, owner=memory)
    memory.total = 3
    alive = weakref.ref(memory)
    del memory
    assert (snapshot.total, view.total, alive() is None) == (0, 3, False)
    with pytest.raises(ValueError, match="read-only"):
        view.total = 4


@needs_cufile
def test_arrays_of_structs():
    requests = cufile.IOParams(3)
    requests.opcode = [cufile.Opcode.READ, cufile.Opcode.WRITE, cufile.Opcode.READ]
    requests[-1].u.batch.size_ = 4096
    requests[0] = requests[2]
    assert requests.u.batch.size_.tolist() == [4096, 0, 4096]
    assert [each.opcode for each in requests[1:]] == [1, 0]
    assert requests[1].ptr - requests.ptr == cufile.io_params_dtype.itemsize
    assert pickle.loads(pickle.dumps(requests)) == requests == cufile.IOParams.from_buffer(bytes(requests))
    with pytest.raises(IndexError):
        requests[3]
    with pytest.raises(TypeError, match=r"\.ptr"):
        int(requests)


def test_text_ends_at_its_terminator_and_bytes_keep_their_zeros():
    info, platform = nvml.PciInfo(), nvml.PlatformInfo_v2()
    info.bus_id = "a longer text"
    info.bus_id = "é"
    platform.ib_guid = b"\1\0" * 8
    assert (info.bus_id, platform.ib_guid.tobytes()) == ("é", b"\1\0" * 8)
    with pytest.raises(ValueError, match="at most 31 bytes"):
        info.bus_id = "x" * 32
    assert nvml.PciInfo.from_buffer(b"x" * nvml.pci_info_dtype.itemsize).bus_id == "x" * 32


def test_first_calls_from_many_threads():
    code = """
        import sys, threading
        from concurrent.futures import ThreadPoolExecutor
        from cutesting.echo.library import Echo

        echo, barrier = Echo(sys.argv[1]), threading.Barrier(16)
        def first(_):
            barrier.wait()
            from cuda.bindings import nvml, nvvm
            return nvml.device_get_margin_temperature(1), nvvm.version()[0] > 0
        print(set(ThreadPoolExecutor(16).map(first, range(16))), len(echo.calls))
    """
    assert child.run(code, stand_ins.build("nvml")) == "{(0, True)} 16"


def test_a_missing_symbol_fails_only_its_own_call_and_alike_each_time():
    code = """
        import sys
        from cutesting.echo.library import Echo
        from cuda.bindings import nvml

        echo = Echo(sys.argv[1])
        for _ in range(2):
            try:
                nvml.device_get_name(1)
            except RuntimeError as error:
                print(error)
            print(nvml.init_v2())
        print(nvml.NotSupportedError(3))
    """
    lines = child.run(code, stand_ins.build("nvml", only={"nvmlInit_v2"})).splitlines()
    assert lines == [*[lines[0], "None"] * 2, "ERROR_NOT_SUPPORTED (3)"]
    assert "nvmlDeviceGetName" in lines[0]
