# A location is (type, id), with the type as ManagedMemoryLocationType spells it; None is no location.
cdef dict location_types = {
    "device": cu.CU_MEM_LOCATION_TYPE_DEVICE,
    "host": cu.CU_MEM_LOCATION_TYPE_HOST,
    "host_numa": cu.CU_MEM_LOCATION_TYPE_HOST_NUMA,
}


cdef int set_location(cu.CUmemLocation *target, tuple location) except -1:
    memset(target, 0, sizeof(cu.CUmemLocation))
    if location is not None:
        target.type = location_types[location[0]]
        target.id = location[1] or 0
    return 0


def create_pool(tuple location, bint managed, size_t max_size):
    cdef cu.CUmemPoolProps properties
    cdef cu.CUmemoryPool pool = NULL
    memset(&properties, 0, sizeof(properties))
    properties.allocType = allocation_type(managed)
    properties.maxSize = max_size
    set_location(&properties.location, location)
    with nogil:
        check(cu.cuMemPoolCreate(&pool, &properties))
    return <uintptr_t>pool


def current_pool(tuple location, bint managed):
    cdef cu.CUmemLocation place
    cdef cu.CUmemoryPool pool = NULL
    set_location(&place, location)
    if place.type == cu.CU_MEM_LOCATION_TYPE_DEVICE and not managed:
        check(cu.cuDeviceGetMemPool(&pool, place.id))
    else:
        get_current_pool(&pool, &place, managed)
    return <uintptr_t>pool


def pool_attribute(uintptr_t pool, int attribute):
    # Some are ints, which fill the low half.
    cdef unsigned long long value = 0
    check(cu.cuMemPoolGetAttribute(<cu.CUmemoryPool>pool, <cu.CUmemPool_attribute>attribute, &value))
    return value


def keep_freed_memory(uintptr_t pool):
    """By default a pool returns all unused memory at each synchronisation, which makes the next allocation slow."""
    cdef unsigned long long threshold = <unsigned long long>-1
    if pool_attribute(pool, cu.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) == 0:
        check(cu.cuMemPoolSetAttribute(<cu.CUmemoryPool>pool, cu.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold))


def pool_access(uintptr_t pool, int device):
    cdef cu.CUmemLocation place
    cdef cu.CUmemAccess_flags flags = cu.CU_MEM_ACCESS_FLAGS_PROT_NONE
    set_location(&place, ("device", device))
    check(cu.cuMemPoolGetAccess(&flags, <cu.CUmemoryPool>pool, &place))
    return flags == cu.CU_MEM_ACCESS_FLAGS_PROT_READWRITE


def set_pool_access(uintptr_t pool, int device, bint allowed):
    cdef cu.CUmemAccessDesc access
    set_location(&access.location, ("device", device))
    access.flags = cu.CU_MEM_ACCESS_FLAGS_PROT_READWRITE if allowed else cu.CU_MEM_ACCESS_FLAGS_PROT_NONE
    with nogil:
        check(cu.cuMemPoolSetAccess(<cu.CUmemoryPool>pool, &access, 1))


def pointer_attributes(uintptr_t pointer):
    """Whether the driver knows the address, whether it is on the host, whether it is managed, and its device."""
    cdef unsigned int memory_type = 0, managed = 0
    cdef int device = -1
    cdef cu.CUpointer_attribute[3] attributes = [
        cu.CU_POINTER_ATTRIBUTE_MEMORY_TYPE, cu.CU_POINTER_ATTRIBUTE_IS_MANAGED, cu.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
    ]
    cdef void *answers[3]
    answers[0], answers[1], answers[2] = &memory_type, &managed, &device
    with nogil:
        check(cu.cuPointerGetAttributes(3, attributes, answers, pointer))
    return memory_type != 0, memory_type == cu.CU_MEMORYTYPE_HOST, managed != 0, device
