"""The part of Device that calls the driver."""

cimport cython
from cpython.number cimport PyNumber_Index
from cpython.object cimport PyObject
from libc.string cimport memset

cimport cuda.bindings.cydriver as cu
from cuda.core._base.handles cimport (
    AttributesBase, Handle, Resource, check, context_at, current_context, current_device, device_count, device_of,
    enter, leave, release_payloads
)
from cuda.core._launch._native cimport create_event, create_stream, stream_handle, wrap_context, wrap_stream

from cuda.core._base import factories
from cuda.core._base.errors import CUDAError
from cuda.core._device.capability import ComputeCapability
from cuda.core._launch._native import DEFAULT_STREAM, Context
from cuda.core._launch.interfaces import MemoryResource

# Kept for the life of the process, as the CUDA runtime does: releasing one would free memory that others still use.
cdef dict primary_contexts = {}


cdef Handle primary_context(int device):
    """Retains it again if others have ended it: numba-cuda's `close` releases a reference that it never took."""
    cdef cu.CUcontext context = NULL
    cdef unsigned int flags
    cdef int active = 0
    if device in primary_contexts:
        with nogil:
            check(cu.cuDevicePrimaryCtxGetState(device, &flags, &active))
    if not active:
        with nogil:
            check(cu.cuDevicePrimaryCtxRetain(&context, device))
        primary_contexts[device] = context_at(context)
    return primary_contexts[device]


cdef extern from "Python.h":
    PyObject *PyThreadState_GetDict()
    Py_ssize_t PyVectorcall_NARGS(size_t)
    ctypedef object (*vectorcallfunc)(object, PyObject **, size_t, PyObject *)
    ctypedef struct CallableType "PyTypeObject":
        vectorcallfunc tp_vectorcall

# The current context is a thread's own, so each thread has its own Device objects, under this key of its dict.
cdef object devices_key = object(), all_devices_key = object()


cpdef find_device(cls, device_id):
    """The work of `Device()`."""
    if type(device_id) is not int:
        if isinstance(device_id, DeviceBase):
            return device_id
        device_id = current_device() if device_id is None else int(PyNumber_Index(device_id))
    cdef dict this_thread = <dict>PyThreadState_GetDict()
    cdef dict devices = this_thread.get(devices_key) or this_thread.setdefault(devices_key, {})
    device = devices.get(device_id)
    if device is None:
        if not 0 <= device_id < device_count():
            raise ValueError(f"device_id must be >= 0 and within [0, {device_count()}), got {device_id}")
        device = DeviceBase.__new__(cls)
        (<DeviceBase>device)._ordinal = device_id
        (<DeviceBase>device).properties = cls._properties_type(device_id)
        devices[device_id] = device
    return device


cdef object call_class(object cls, PyObject **arguments, size_t flags, PyObject *keywords):
    cdef Py_ssize_t count = PyVectorcall_NARGS(flags) + (0 if keywords == NULL else len(<tuple>keywords))
    if count > 1 or (keywords != NULL and <tuple>keywords not in ((), ("device_id",))):
        raise TypeError("Device() takes one argument at most, device_id")
    return find_device(cls, <object>arguments[0] if count else None)


def call_directly(type cls not None):
    """Has a call of the class skip its `__new__` and `__init__`. Its subclasses do not inherit that."""
    (<CallableType *><PyObject *>cls).tp_vectorcall = <vectorcallfunc><void *>call_class


def read_from_device(AttributesBase properties not None, int device):
    properties.read, properties.device = device_attribute, device


cdef object device_attribute(object subject, int attribute, int device):
    """None if the driver is older than the attribute."""
    cdef int value = 0
    cdef cu.CUresult status = cu.cuDeviceGetAttribute(&value, <cu.CUdevice_attribute>attribute, device)
    if status == cu.CUDA_ERROR_INVALID_VALUE:
        return None
    check(status)
    return value


@cython.auto_pickle(False)
cdef class DeviceBase:
    cdef readonly int _ordinal
    cdef readonly object properties
    """The driver's attributes of this device."""
    cdef Handle _context, _primary
    cdef object _capability, _arch, _uuid, _resource

    @cython.final
    cdef inline Handle ready(self):
        with cython.critical_section(self):
            context = self._context
        if context is None:
            raise CUDAError(f"Device {self._ordinal} is not yet initialized. Call its set_current() first.")
        return context

    @classmethod
    def get_all_devices(cls):
        """Every device that CUDA sees, by ordinal."""
        cdef int ordinal
        cdef dict this_thread = <dict>PyThreadState_GetDict()
        return this_thread.get(all_devices_key) or this_thread.setdefault(
            all_devices_key, tuple([find_device(cls, ordinal) for ordinal in range(device_count())])
        )

    def __int__(self):
        return self._ordinal

    def __eq__(self, other):
        return self._ordinal == (<DeviceBase>other)._ordinal if isinstance(other, DeviceBase) else NotImplemented

    def __hash__(self):
        return self._ordinal

    def _any_context(self):
        """The handle of its context, even before `set_current`: unpickling in a new process comes before that."""
        with cython.critical_section(self):
            context = self._context
        return context or primary_context(self._ordinal)

    def _can_access(self, int peer):
        cdef int answer = 0
        check(cu.cuDeviceCanAccessPeer(&answer, self._ordinal, peer))
        return answer != 0

    @property
    def device_id(self):
        """Its ordinal among the devices that CUDA sees."""
        return self._ordinal

    @property
    def compute_capability(self):
        """Its `(major, minor)` version."""
        with cython.critical_section(self):
            if self._capability is None:
                known = self.properties
                self._capability = ComputeCapability(known.compute_capability_major, known.compute_capability_minor)
            return self._capability

    @property
    def arch(self):
        """The compute capability as in `sm_90`, without the prefix."""
        with cython.critical_section(self):
            if self._arch is None:
                self._arch = "%d%d" % self.compute_capability
            return self._arch

    @property
    def default_stream(self):
        """The legacy default stream, or with CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM=1 the per-thread one."""
        return DEFAULT_STREAM

    @property
    def memory_resource(self):
        """What `allocate` uses: the device's current pool, unless it has no pools or another resource was assigned."""
        with cython.critical_section(self):
            if self._resource is None:
                self._resource = factories.default_memory_resource(self)
            return self._resource

    @memory_resource.setter
    def memory_resource(self, resource):
        if not isinstance(resource, MemoryResource):
            raise TypeError(f"Expected type MemoryResource, but got {type(resource).__name__}")
        with cython.critical_section(self):
            resource, self._resource = self._resource, resource

    def allocate(self, size, *, stream):
        """`size` bytes from `memory_resource`, which work in `stream` may use at once."""
        self.ready()
        return self.memory_resource.allocate(size, stream=stream)

    @property
    def name(self):
        """The product's name."""
        cdef char name[256]
        memset(name, 0, sizeof(name))
        check(cu.cuDeviceGetName(name, sizeof(name) - 1, self._ordinal))
        return name.decode(errors="replace")

    @property
    def pci_bus_id(self):
        """Its address, as `domain:bus:device.function`."""
        cdef char name[32]
        memset(name, 0, sizeof(name))
        check(cu.cuDeviceGetPCIBusId(name, sizeof(name) - 1, self._ordinal))
        return name.decode()

    @property
    def uuid(self):
        """A name that is the same in every process. That of the instance, for a MIG device."""
        with cython.critical_section(self):
            if self._uuid is None:
                self._uuid = self.read_uuid()
            return self._uuid

    @cython.final
    cdef str read_uuid(self):
        cdef cu.CUuuid uuid
        IF CUDA_VERSION >= 13000:
            check(cu.cuDeviceGetUuid(&uuid, self._ordinal))
        ELSE:
            check(cu.cuDeviceGetUuid_v2(&uuid, self._ordinal))
        digits = (<char *>uuid.bytes)[:16].hex()
        return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"

    @property
    def context(self):
        """The context that `set_current` last chose on this thread."""
        return wrap_context(self.ready())

    def set_current(self, ctx=None):
        """Makes the primary context current on this thread. With `ctx`, makes that current and returns the last one.

        A context of another device is handed to that Device, so what this returns can always be passed back.
        """
        cdef Handle context, previous = None
        cdef cu.CUcontext current = NULL
        # Giving up the GIL costs more than asking.
        check(cu.cuCtxGetCurrent(&current))
        if ctx is None:
            with cython.critical_section(self):
                if self._primary is None or current != <cu.CUcontext>self._primary.value:
                    self._primary = primary_context(self._ordinal)
                context = self._primary
        elif type(ctx) is Context:
            context = (<Resource>ctx).live()
            previous = context if current == <cu.CUcontext>context.value else current_context()
            if context is not self._primary:
                self = find_device(type(self), device_of(context))
        else:
            raise TypeError(f"ctx must be a Context, not {type(ctx).__name__}")
        if current != <cu.CUcontext>context.value:
            with nogil:
                check(cu.cuCtxSetCurrent(<cu.CUcontext>context.value))
        with cython.critical_section(self):
            context, self._context = self._context, context
        return None if previous is None else wrap_context(previous)

    def create_stream(self, obj=None, options=None):
        """A new stream, or a Stream for `obj`, which has `__cuda_stream__` and is kept alive."""
        cdef Handle context = self.ready()
        if obj is None:
            return create_stream(context, options)
        if options is not None:
            raise ValueError("obj and options cannot be both specified")
        return wrap_stream(stream_handle(obj))

    def create_event(self, options=None):
        """A new event that is not recorded yet."""
        return create_event(self.ready(), options)

    def sync(self):
        """Waits for all work in the device's context."""
        cdef Handle context = self.ready()
        with nogil:
            entered = enter(context)
            leave(entered, cu.cuCtxSynchronize())
        release_payloads()
