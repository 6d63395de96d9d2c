"""Handles, the contexts that they belong to, and the driver's failures."""

cimport cython

import atexit
import os
import warnings
from weakref import WeakValueDictionary

from cuda.core._base.errors import CUDAError, CUDAOutOfMemoryError, CUDAWarning

include "threads.pxi"
include "attributes.pxi"


@cython.freelist(16)
@cython.no_gc_clear
cdef class Handle:
    """A driver object that is released with its last reference. A kind with calls of its own is a subclass.

    A subclass with a `__del__` needs a field too. Otherwise it shares this free list, and is reused as finalised.
    """

    def __dealloc__(self):
        cdef cu.CUresult status
        if self.release == NULL:
            return
        if not self.harmless or stuck or is_in_callback():
            self.dispose()
            return
        with nogil:
            status = self.release(self.value)
        if status != cu.CUDA_SUCCESS:
            warn_unreleased(error_of(status))

    cdef void dispose(self) noexcept:
        """Releases it now, for a subclass's `__del__`. Its context and its owner stay."""
        cdef Release release = self.release
        self.release = NULL
        if release == NULL or stuck:
            return
        if is_in_callback():
            heir = new_handle(self.value, release, self.context)
            heir.harmless, heir.owner = self.harmless, self.owner
            release_later(heir)
        else:
            release_in_isolation(release, self.value, self.context)

    @property
    def address(self):
        """For a public `handle` property. Our own modules pass the Handle."""
        return <uintptr_t>self.value


cdef int release_in_isolation(Release release, void *value, Handle context) except -1:
    try:
        with nogil:
            isolation = isolate(context)
            restore(isolation, release(value))
    except CUDAError as error:
        warn_unreleased(error)
    # The driver may have let go of what the object kept.
    release_dropped()
    return 0


cdef int warn_unreleased(object error) except -1:
    """Nothing leaks when the process ends, or when the driver or the context has gone and taken its objects along."""
    if not Py_IsFinalizing() and not str(error).startswith(
        ("CUDA_ERROR_DEINITIALIZED", "CUDA_ERROR_CONTEXT_IS_DESTROYED")
    ):
        warnings.warn(f"A release failed, so something may have leaked. {type(error).__name__}: {error}", CUDAWarning)
    return 0


cdef Handle new_handle(void *value, Release release, Handle context):
    cdef Handle handle = Handle.__new__(Handle)
    handle.value, handle.release, handle.context = value, release, context
    return handle


@cython.freelist(16)
cdef class Resource:
    """An object with a Handle. Two are equal while they are open and stand for the same driver object."""

    def __init__(self, *args, **kwargs):
        raise RuntimeError(
            f"{type(self).__name__} objects cannot be instantiated directly. Get one from a Device or an ObjectCode."
        )

    cdef void adopt(self, Handle handle) noexcept:
        self._owned = handle
        self._identity = <uintptr_t>handle.value

    cdef Handle live(self):
        """The caller's reference keeps the driver object alive, even if another thread closes this one."""
        cdef Handle handle
        with cython.critical_section(self):
            handle = self._owned
        if handle is None:
            raise RuntimeError(f"this {type(self).__name__} is closed")
        return handle

    cdef Handle drop(self):
        """Closes this object. Returns its handle, or None if it was closed already."""
        with cython.critical_section(self):
            handle = self._owned
            self._owned = None
        return handle

    cdef uintptr_t address(self) noexcept:
        return 0 if self._owned is None else self._identity

    def __eq__(self, other):
        if self is other:
            return True
        if type(other) is not type(self) and not isinstance(other, Resource):
            return NotImplemented
        if self._owned is None or (<Resource>other)._owned is None:
            return False
        return self._identity == (<Resource>other)._identity and type(self._owned) is type((<Resource>other)._owned)

    def __hash__(self):
        # Addresses are aligned, and a set looks at the low bits first.
        return <Py_hash_t>(self._identity ^ self._identity >> 8)

    def __repr__(self):
        return f"<{type(self).__name__} handle={hex(self.address())}>"

    def __reduce__(self):
        raise TypeError(f"a {type(self).__name__} belongs to this process, and cannot be pickled or copied")


# By address. The flag spares most programs the look-up.
cdef object owned_contexts = WeakValueDictionary()
cdef bint owns_contexts = False


cdef Handle own_context(cu.CUcontext value, Release release):
    """A context that is released after the last handle in it, even one that was made while it was merely current."""
    global owns_contexts
    owns_contexts = True
    context = owned_contexts[<uintptr_t>value] = new_handle(value, release, None)
    return context


cdef Handle context_at(cu.CUcontext value):
    """The handle of a context that the driver named: the one that owns it, or else a borrowed one."""
    owned = owned_contexts.get(<uintptr_t>value) if owns_contexts else None
    return new_handle(value, NULL, None) if owned is None else owned


cdef Handle current_context():
    """None if this thread has none."""
    cdef cu.CUcontext context = NULL
    check(cu.cuCtxGetCurrent(&context))
    return None if context == NULL else context_at(context)


cdef Isolation isolate(Handle context) except -1 nogil:
    """Like `enter`, for calls that the user did not ask for at this moment: releases and set-up on first use.

    In the relaxed mode they do not invalidate a capture that is under way, on this thread or on another.
    """
    cdef cu.CUstreamCaptureMode mode = cu.CU_STREAM_CAPTURE_MODE_RELAXED
    cdef int entered = enter(context)
    cu.cuThreadExchangeStreamCaptureMode(&mode)
    return 2 * <int>mode + entered


cdef int restore(Isolation isolation, cu.CUresult status) except -1 nogil:
    cdef cu.CUstreamCaptureMode mode = <cu.CUstreamCaptureMode>(isolation >> 1)
    cu.cuThreadExchangeStreamCaptureMode(&mode)
    return leave(isolation & 1, status)


cdef int device_of(Handle context) except -1:
    cdef cu.CUdevice device = 0
    if is_current(context):
        check(cu.cuCtxGetDevice(&device))
    else:
        with nogil:
            entered = enter(context)
            leave(entered, cu.cuCtxGetDevice(&device))
    return device


cdef int current_device() except -1:
    """0 if this thread has no context."""
    cdef cu.CUcontext context = NULL
    device_count()
    check(cu.cuCtxGetCurrent(&context))
    return 0 if context == NULL else device_of(None)


cdef int known_count = -1


cdef bint driver_is_started() noexcept:
    return known_count >= 0


cpdef int device_count() except -1:
    """Starts the driver if need be. A failure is not remembered."""
    global known_count
    cdef int count = 0
    if known_count < 0:
        with nogil:
            check(cu.cuInit(0))
            check(cu.cuDeviceGetCount(&count))
        known_count = count
    return known_count


cdef object driver = None


cdef object bindings():
    """cuda.bindings.driver, which is too slow to import up front."""
    global driver
    if driver is None:
        from cuda.bindings import driver
    return driver


cdef object error_of(cu.CUresult status):
    cdef const char *name = NULL
    cdef const char *meaning = NULL
    cu.cuGetErrorName(status, &name)
    cu.cuGetErrorString(status, &meaning)
    if name == NULL:
        return CUDAError(f"the driver returned the unknown status {<int>status}")
    kind = CUDAOutOfMemoryError if status == cu.CUDA_ERROR_OUT_OF_MEMORY else CUDAError
    return kind(f"{name.decode()}: {meaning.decode() if meaning else ''}")


cdef int fail(cu.CUresult status) except -1 nogil:
    with gil:
        raise error_of(status)
