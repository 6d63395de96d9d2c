"""Attributes of pointers, pools, graph memory, managed ranges and core dumps, and shareable handles."""

from __future__ import annotations

import array
from typing import Any

from cuda.bindings import driver
from cuda.bindings._irregular import Call, Result
from cuda.bindings._irregular.cells import BOOL, INT, ONE_BYTE_BOOL, PATH, UINT, UINT64, Selector, first_items
from cuda.bindings._runtime import LengthError, checked_integer

_DEVICE_POINTER = driver.CUdeviceptr
CUUINT64 = driver.cuuint64_t
_MAX_RANGE_DATA = 1 << 20

POINTER = Selector(
    driver.CUpointer_attribute,
    "CU_POINTER_ATTRIBUTE_",
    {
        "CONTEXT": driver.CUcontext,
        "MEMPOOL_HANDLE": driver.CUmemoryPool,
        "P2P_TOKENS": driver.CUDA_POINTER_ATTRIBUTE_P2P_TOKENS,
        **dict.fromkeys(("DEVICE_ORDINAL", "LOCALITY_DOMAIN_ORDINAL"), INT),
        **dict.fromkeys(("DEVICE_POINTER", "RANGE_START_ADDR", "MAPPING_BASE_ADDR"), _DEVICE_POINTER),
        **dict.fromkeys(("MEMORY_TYPE", "ALLOWED_HANDLE_TYPES", "IS_GPU_DIRECT_RDMA_CAPABLE", "ACCESS_FLAGS"), UINT),
        **dict.fromkeys(("HOST_POINTER", "BUFFER_ID", "RANGE_SIZE", "MAPPING_SIZE", "MEMORY_BLOCK_ID"), UINT64),
        **dict.fromkeys(("SYNC_MEMOPS", "IS_MANAGED", "IS_LEGACY_CUDA_IPC_CAPABLE", "MAPPED"), BOOL),
        "IS_HW_DECOMPRESS_CAPABLE": BOOL,
    },
)
POOL = Selector(
    driver.CUmemPool_attribute,
    "CU_MEMPOOL_ATTR_",
    {
        **dict.fromkeys(("REUSE_FOLLOW_EVENT_DEPENDENCIES", "REUSE_ALLOW_OPPORTUNISTIC"), INT),
        **dict.fromkeys(("REUSE_ALLOW_INTERNAL_DEPENDENCIES", "HW_DECOMPRESS_ENABLED", "LOCALITY_DOMAIN_ID"), INT),
        **dict.fromkeys(("ALLOCATION_TYPE", "LOCATION_ID", "LOCATION_TYPE"), INT),
        "EXPORT_HANDLE_TYPES": UINT,
        **dict.fromkeys(("RELEASE_THRESHOLD", "RESERVED_MEM_CURRENT", "RESERVED_MEM_HIGH"), CUUINT64),
        **dict.fromkeys(("USED_MEM_CURRENT", "USED_MEM_HIGH", "MAX_POOL_SIZE"), CUUINT64),
    },
)
GRAPH_MEMORY = Selector(
    driver.CUgraphMem_attribute, "", dict.fromkeys(driver.CUgraphMem_attribute.__members__, CUUINT64)
)
SHAREABLE_HANDLE = Selector(
    driver.CUmemAllocationHandleType,
    "CU_MEM_HANDLE_TYPE_",
    {
        "NONE": INT,
        "POSIX_FILE_DESCRIPTOR": INT,
        "WIN32": UINT64,
        "WIN32_KMT": UINT,
        "FABRIC": driver.CUmemFabricHandle,
    },
)
COREDUMP = Selector(
    driver.CUcoredumpSettings,
    "CU_COREDUMP_",
    {
        **dict.fromkeys(("ENABLE_ON_EXCEPTION", "TRIGGER_HOST", "LIGHTWEIGHT", "ENABLE_USER_TRIGGER"), ONE_BYTE_BOOL),
        **dict.fromkeys(("FILE", "PIPE"), PATH),
        "GENERATION_FLAGS": UINT,
    },
)

get_pointer = get_pointer_many = set_pointer = POINTER
get_pool = set_pool = POOL
get_graph_memory = set_graph_memory = GRAPH_MEMORY
export_handle = SHAREABLE_HANDLE
get_coredump = set_coredump = COREDUMP

_ACCESSED_BY = driver.CUmem_range_attribute.CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY
_ZERO, _NO_ADDRESSES = array.array("i", [0]), array.array("Q", [0])


def _range_size(call: Call, size: object) -> int:
    number = checked_integer(call.__name__, "dataSize", size, 64, False)
    if number > _MAX_RANGE_DATA:
        raise LengthError(f"{call.__name__}(): dataSize is {number}. Ask for at most {_MAX_RANGE_DATA} bytes.")
    return number


def get_range(call: Call, size: Any, attribute: object, pointer: object, count: object) -> Result:
    if type(size) is not int or not 0 <= size <= _MAX_RANGE_DATA:
        size = _range_size(call, size)
    if not isinstance(attribute, int):
        attribute = checked_integer(call.__name__, "attribute", attribute, 32, False)
    cell = _ZERO * (size // 4 + 1)
    (status,) = call(cell, size, attribute, pointer, count)
    return status, None if status else cell[:-1].tolist() if attribute == _ACCESSED_BY else cell[0]


def get_range_many(call: Call, sizes: Any, attributes: Any, number: Any, pointer: object, count: object) -> Result:
    if type(number) is not int or number < 0:
        number = checked_integer(call.__name__, "numAttributes", number, 64, False)
    sizes, attributes = (
        first_items(call, "dataSizes", sizes, number),
        first_items(call, "attributes", attributes, number),
    )
    cells, addresses = [], _NO_ADDRESSES * number
    for index, size in enumerate(sizes):
        if type(size) is not int or not 0 <= size <= _MAX_RANGE_DATA:
            size = sizes[index] = _range_size(call, size)
        if not isinstance(attributes[index], int):
            attributes[index] = checked_integer(call.__name__, "attributes", attributes[index], 32, False)
        cells.append(cell := _ZERO * (size // 4 + 1))
        addresses[index] = cell.buffer_info()[0]
    (status,) = call(addresses, sizes, attributes, number, pointer, count)
    if status:
        return status, None
    return status, [cell[:-1].tolist() if attributes[at] == _ACCESSED_BY else cell[0] for at, cell in enumerate(cells)]
