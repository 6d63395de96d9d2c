def initialize():
    """Starts the driver, and returns the number of devices."""
    cdef int count = 0
    with nogil:
        check(cu.cuInit(0))
        check(cu.cuDeviceGetCount(&count))
    return count


def current_device():
    """The device of this thread's context, or else 0."""
    cdef cu.CUcontext context = NULL
    cdef cu.CUdevice device = 0
    check(cu.cuCtxGetCurrent(&context))
    if context != NULL:
        check(cu.cuCtxGetDevice(&device))
    return device


def device_attribute(int device, int attribute):
    """None if the driver is older than the attribute."""
    cdef int value = 0
    cdef cu.CUresult status = cu.cuDeviceGetAttribute(&value, <cu.CUdevice_attribute>attribute, device)
    if status == cu.CUDA_ERROR_INVALID_VALUE:
        return None
    check(status)
    return value


def device_name(int device):
    cdef char name[256]
    memset(name, 0, sizeof(name))
    check(cu.cuDeviceGetName(name, sizeof(name) - 1, device))
    return name.decode(errors="replace")


def device_pci_bus_id(int device):
    cdef char name[32]
    memset(name, 0, sizeof(name))
    check(cu.cuDeviceGetPCIBusId(name, sizeof(name) - 1, device))
    return name.decode()


def device_uuid(int device):
    cdef cu.CUuuid uuid
    check(get_uuid(&uuid, device))
    return (<char *>uuid.bytes)[:16]


def can_access_peer(int device, int peer):
    cdef int answer = 0
    check(cu.cuDeviceCanAccessPeer(&answer, device, peer))
    return answer != 0


def retain_primary_context(int device):
    cdef cu.CUcontext context = NULL
    with nogil:
        check(cu.cuDevicePrimaryCtxRetain(&context, device))
    return <uintptr_t>context


def swap_context(uintptr_t context):
    """Replaces this thread's context, and returns the one it had, or 0."""
    cdef cu.CUcontext previous = NULL
    with nogil:
        check(cu.cuCtxGetCurrent(&previous))
        check(cu.cuCtxSetCurrent(<cu.CUcontext>context))
    return <uintptr_t>previous
