"""What Windows lacks, and what it does differently."""

import os
import threading

import pytest
from cuda.core import (
    DeviceMemoryResource,
    PinnedMemoryResource,
    Program,
    ProgramOptions,
    VirtualMemoryResource,
    checkpoint,
)
from cuda.core.utils import FileStreamProgramCache

from cutesting import environment

on_windows = pytest.mark.skipif(not environment.is_windows(), reason="it is about what Windows lacks or forbids")

LINUX_ALONE = {
    "device pool": lambda device: DeviceMemoryResource(device, {"ipc_enabled": True}),
    "pinned pool": lambda device: PinnedMemoryResource({"ipc_enabled": True}),
    "imported pool": lambda device: DeviceMemoryResource.from_allocation_handle(device, 0),
    "file descriptors": lambda device: VirtualMemoryResource(device, {"handle_type": "posix_fd"}),
    "checkpoint": lambda device: checkpoint.Process(os.getpid()).lock(),
}


@on_windows
@pytest.mark.parametrize("feature", LINUX_ALONE)
def test_a_feature_of_linux_says_so(device, feature):
    with pytest.raises(RuntimeError, match="needs Linux"):
        LINUX_ALONE[feature](device)


@on_windows
def test_the_cache_waits_for_a_reader_and_outlasts_one_that_stays(tmp_path):
    cache = FileStreamProgramCache(tmp_path)
    cache["key"] = b"first"
    (entry,) = (path for path in tmp_path.rglob("*") if path.is_file())
    with entry.open("rb") as reader:
        cache["key"] = b"refused"
        cache.clear()
        assert (cache["key"], list(tmp_path.glob("tmp/*"))) == (b"first", [])
        threading.Timer(0.01, reader.close).start()
        while cache["key"] != b"second":
            cache["key"] = b"second"


@pytest.mark.parametrize("folder", ["José", "кэш 缓存"])
def test_a_header_is_found_in_a_folder_of_any_name(tmp_path, folder):
    """Windows' C library reads a path in the user's code page, which need not even have these letters."""
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "answer.h").write_text("#define ANSWER 4242\n")
    source = '#include "answer.h"\n__global__ void kernel(int *out) { *out = ANSWER; }'
    options = ProgramOptions(arch="sm_90", include_path=tmp_path / folder)
    assert b"4242" in Program(source, "c++", options).compile("ptx").code
