cdef extern from "Python.h":
    uint64_t PyThreadState_GetID(PyThreadState *)


@cython.final
cdef class Allocation(Handle):
    """Memory that is freed with its last reference: a Buffer's, a DLPack consumer's, a view's, a graph's or a call's.

    That may be dropped on any thread, so `context` is None only where the stream supplies one, or none is needed.
    """

    # Not __dealloc__: in a reference cycle, this runs while the resource is still whole.
    def __del__(self):
        if self.custom or self.free_after != NULL:
            try:
                self.free(False)
            except Exception as error:
                warn_unreleased(error)

    cdef int order_in(self, StreamHandle stream) except -1:
        with cython.critical_section(self):
            previous, self.stream, self.thread = self.stream, stream, PyThreadState_GetID(PyThreadState_Get())
        del previous
        return 0

    cdef int free(self, bint as_told) except -1:
        """`as_told`: the user has just named the stream, so a resource of theirs may mean to free in its capture."""
        if not self.custom and (self.free_after == NULL or self.value == NULL):
            return 0
        if not may_call_driver():
            return release_later(self.heir())
        cdef StreamHandle stream = self.stream
        cdef Destination destination = QUEUED
        cdef Isolation isolation
        # Another thread's per-thread stream cannot be named from here, but the legacy stream waits for it.
        if stream is not None and stream.is_default() and self.thread != PyThreadState_GetID(PyThreadState_Get()):
            stream = LEGACY_HANDLE
        if self.context is None and (stream is None or stream.is_default()):
            return free_now(self, stream)
        try:
            # Then `isolate` touches only this thread's state.
            if is_current(self.context):
                isolation = isolate(None)
            else:
                with nogil:
                    isolation = isolate(self.context)
        except CUDAError:
            self.free_after, self.custom = NULL, False
            raise
        try:
            if stream is None or (as_told and self.free_after == NULL) or not is_held_up(stream):
                return free_now(self, stream)
            with nogil:
                destination = stream.destination()
            # A free would break the capture. The graph may use the memory by its address, so it inherits it.
            return release_later(self.heir()) if destination == QUEUED else stream.retain(destination, self.heir())
        finally:
            if isolation & 1:
                with nogil:
                    restore(isolation, cu.CUDA_SUCCESS)
            else:
                restore(isolation, cu.CUDA_SUCCESS)

    cdef Allocation heir(self):
        """Takes over the duty to free, because an object's `__del__` runs only once."""
        cdef Allocation heir = Allocation.__new__(Allocation)
        heir.value, heir.size, heir.context, heir.owner = self.value, self.size, self.context, self.owner
        heir.resource, heir.pool, heir.stream, heir.thread = self.resource, self.pool, self.stream, self.thread
        heir.free_after, heir.custom = self.free_after, self.custom
        self.free_after, self.custom = NULL, False
        return heir


cdef bint is_held_up(StreamHandle stream) except -1:
    if stream.secluded and stream.captured is None:
        return False
    try:
        return spoils_a_capture(stream)
    except CUDAError:
        # The free reports what is wrong with the stream.
        return False


cdef int free_now(Allocation memory, StreamHandle stream) except -1:
    cdef Free free_after = memory.free_after
    cdef bint custom = memory.custom
    memory.free_after, memory.custom = NULL, False
    if not custom:
        return free_memory(free_after, <uintptr_t>memory.value, stream, None)
    queue = DEFAULT_STREAM if stream is None or stream is DEFAULT_HANDLE else wrap_stream(stream)
    memory.resource.deallocate(<uintptr_t>memory.value, memory.size, stream=queue)
    return 0


cdef int free_memory(Free free_after, uintptr_t pointer, StreamHandle stream, Handle context) except -1:
    cdef cu.CUstream *queue = NULL if stream is None else <cu.CUstream *>&stream.value
    with nogil:
        entered = enter(context)
        return leave(entered, free_after(pointer, queue))


cdef Handle context_for(object resource):
    """This thread's context, if any. Memory that no device can reach must not need a driver."""
    cdef cu.CUcontext context = NULL
    if not driver_is_started():
        try:
            if not resource.is_device_accessible:
                return None
        except (AttributeError, TypeError):
            pass
    try:
        cu.cuCtxGetCurrent(&context)
    except Exception:
        return None  # There is no driver.
    return None if context == NULL else context_at(context)


ctypedef struct Placement:
    bint on_host, on_device, is_managed
    int device


cdef Placement locate(uintptr_t pointer) except *:
    """An address that the driver does not know is ordinary host memory."""
    cdef unsigned int memory_type = 0, managed = 0
    cdef int device = -1
    cdef cu.CUpointer_attribute[3] attributes = [
        cu.CU_POINTER_ATTRIBUTE_MEMORY_TYPE, cu.CU_POINTER_ATTRIBUTE_IS_MANAGED, cu.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
    ]
    cdef void *answers[3]
    answers[0], answers[1], answers[2] = &memory_type, &managed, &device
    device_count()
    with nogil:
        check(cu.cuPointerGetAttributes(3, attributes, answers, pointer))
    if memory_type == 0:
        return Placement(True, False, False, -1)
    return Placement(memory_type == cu.CU_MEMORYTYPE_HOST or managed != 0, True, managed != 0, device)
