# Ownership. A public object points to a Handle, and so does all that depends on it; closing only drops a reference.
#
# Cython drops a field's old value before it stores the new one, and a release lets other threads run. So keep the old
# value in a variable while you assign to a field that they can reach.

from libc.stdint cimport uintptr_t

cimport cuda.bindings.cydriver as cu

# Called without the GIL, in the handle's context and in the relaxed capture mode. A failure becomes a CUDAWarning.
ctypedef cu.CUresult (*Release)(void *) noexcept nogil


# What `isolate` changed on this thread, for `restore` to undo: twice the capture mode, plus what `enter` returned.
# After a function that returns a struct, Cython would take the GIL to look for an exception.
ctypedef int Isolation


cdef class Handle:
    cdef void *value
    # NULL for what is borrowed.
    cdef Release release
    # The release needs no context and cannot spoil a capture, so it is spared those calls.
    cdef bint harmless
    # These two are kept until after the release. Either may be None.
    cdef Handle context
    cdef object owner
    cdef object __weakref__

    cdef void dispose(self) noexcept


cdef class Resource:
    cdef Handle _owned
    # Outlasts closing, so that the hash does not change.
    cdef uintptr_t _identity
    # A buffer's size, or an event's or a stream's flags. A subclass with no field of its own shares the free list.
    cdef size_t _detail
    cdef object __weakref__

    cdef void adopt(self, Handle handle) noexcept
    cdef Handle live(self)
    cdef Handle drop(self)
    cdef uintptr_t address(self) noexcept


# The value of the attribute with that number. The device is -1 unless one was chosen.
ctypedef object (*Read)(object subject, int number, int device)


cdef class AttributesBase:
    cdef Read read
    cdef object subject
    cdef int device


cdef object new_attributes(object cls, Read read, object subject)
cdef Handle new_handle(void *value, Release release, Handle context)
cdef Handle own_context(cu.CUcontext value, Release release)
cdef Handle context_at(cu.CUcontext value)
cdef Handle current_context()
cdef bint driver_is_started() noexcept
cdef Isolation isolate(Handle context) except -1 nogil
cdef int restore(Isolation isolation, cu.CUresult status) except -1 nogil
cdef int warn_unreleased(object error) except -1
cdef int device_of(Handle context) except -1
cdef int current_device() except -1
cpdef int device_count() except -1
cdef object bindings()
cdef int fail(cu.CUresult status) except -1 nogil

# See threads.h. A payload is a reference that any thread may drop, even one of the driver's.
cdef void *new_payload(object held) except NULL
cdef void drop_payload(void *payload) noexcept nogil
cdef int release_later(object held) except -1
cdef void release_payloads() noexcept
cdef void call_back(cu.CUhostFn function, void *data) noexcept nogil
cdef bint may_call_driver() noexcept
cdef void begin_compiling() noexcept nogil
cdef void end_compiling() noexcept nogil


cdef extern from *:
    """
    #define new_instance(cls, arguments) ((PyTypeObject *)(cls))->tp_new((PyTypeObject *)(cls), arguments, NULL)
    """
    # `cls.__new__(cls, *arguments)` for a class that is known to be a subclass of a compiled one.
    object new_instance(object cls, tuple arguments)
    const bint FREE_THREADED "CYTHON_COMPILING_IN_CPYTHON_FREETHREADING"


cdef inline Handle held_by(Resource resource):
    """`resource.live()`, without the call."""
    if FREE_THREADED or resource._owned is None:
        return resource.live()
    return resource._owned


cdef inline bint is_current(Handle context) except -1:
    """True for None. The call needs the GIL, because giving that up would cost more than the call does."""
    cdef cu.CUcontext current = NULL
    if context is None:
        return True
    check(cu.cuCtxGetCurrent(&current))
    return current == <cu.CUcontext>context.value


cdef inline int check(cu.CUresult status) except -1 nogil:
    return 0 if status == cu.CUDA_SUCCESS else fail(status)


cdef inline int enter(Handle context) except -1 nogil:
    """Makes `context` current, unless it is None. Give the result to `leave`. Call both without the GIL."""
    cdef cu.CUcontext current = NULL
    if context is None:
        return 0
    check(cu.cuCtxGetCurrent(&current))
    if current == <cu.CUcontext>context.value:
        return 0
    check(cu.cuCtxPushCurrent(<cu.CUcontext>context.value))
    return 1


cdef inline int leave(int entered, cu.CUresult status) except -1 nogil:
    """Undoes `enter`, and then checks the status of the call that was made in the context."""
    cdef cu.CUcontext popped
    if entered:
        cu.cuCtxPopCurrent(&popped)
    return check(status)
