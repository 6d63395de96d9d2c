# A stream's context, and what must outlive the work that is given to the stream.

# The values of CU_STREAM_LEGACY and CU_STREAM_PER_THREAD. These, like 0, mean a stream of the current context.
cdef enum:
    LEGACY_STREAM = 1
    PER_THREAD_STREAM = 2
    # A stream that nobody waits for lets go of its libraries in batches of this many.
    LIBRARIES_PER_BATCH = 64


@cython.final
@cython.no_gc_clear
cdef class StreamHandle(Handle):
    def __dealloc__(self):
        if self.libraries:
            unload_after(<cu.CUstream>self.value, self.libraries)

    cdef bint is_default(self) noexcept:
        return <uintptr_t>self.value <= PER_THREAD_STREAM

    cdef void capture_into(self, Needs captured) noexcept:
        with cython.critical_section(self):
            previous, self.captured = self.captured, captured
        del previous

    cdef Destination destination(self) noexcept nogil:
        if self.captured is not None:
            return OUR_CAPTURE
        if self.secluded:
            return QUEUED
        # No builder marks a stream that other code captures, or that was drawn into a capture by waiting for it.
        cdef cu.CUstreamCaptureStatus capture = cu.CU_STREAM_CAPTURE_STATUS_NONE
        # If the driver refuses the stream, the caller's own call reports that.
        cu.cuStreamIsCapturing(<cu.CUstream>self.value, &capture)
        return OTHER_CAPTURE if capture == cu.CU_STREAM_CAPTURE_STATUS_ACTIVE else QUEUED

    cdef int retain(self, Destination destination, object needed) except -1:
        cdef Needs captured
        if destination == OTHER_CAPTURE:
            attach_to_graph(capture_front(<cu.CUstream>self.value).graph, needed)
        elif destination == OUR_CAPTURE:
            with cython.critical_section(self):
                captured = self.captured
            if captured is not None:
                captured.held[<uintptr_t><void *>needed] = needed
        return 0

    cdef int keep_loaded(self, Handle library, bint is_new) except -1:
        """After a launch. The driver does not promise that unloading waits for a kernel."""
        if self.release == NULL:
            # We shall not learn when another's stream, or a default one, has finished.
            library.release = NULL
            return 0
        with cython.critical_section(self):
            if self.libraries is None:
                self.libraries = set()
            self.libraries.add(library)
            self.last_library = <void *>library
            is_full = len(self.libraries) > LIBRARIES_PER_BATCH
        # Only at a kernel's first launch, or a program that uses many libraries in turn would do this for ever.
        if is_new and is_full and (libraries := self.take_libraries()):
            unload_after(<cu.CUstream>self.value, libraries)
        return 0

    cdef set take_libraries(self):
        with cython.critical_section(self):
            libraries, self.libraries, self.last_library = self.libraries, None, NULL
        return libraries

    cdef int sync(self) except -1:
        cdef set libraries = None if self.last_library == NULL else self.take_libraries()
        with nogil:
            status = cu.cuStreamSynchronize(<cu.CUstream>self.value)
        if status != cu.CUDA_SUCCESS:
            if libraries is not None:
                for library in libraries:
                    self.keep_loaded(<Handle>library, False)
            fail(status)
        release_payloads()
        return 0


cdef int unload_after(cu.CUstream stream, set libraries) except -1:
    """Keeps the libraries until the stream has done its present work; for good, if it cannot tell us."""
    cdef cu.CUstreamCaptureStatus capture = cu.CU_STREAM_CAPTURE_STATUS_ACTIVE
    cdef void *payload = new_payload(libraries)
    if not may_call_driver():
        return 0
    with nogil:
        isolation = isolate(None)
        cu.cuStreamIsCapturing(stream, &capture)
        if capture == cu.CU_STREAM_CAPTURE_STATUS_NONE:
            if cu.cuStreamQuery(stream) == cu.CUDA_SUCCESS:
                drop_payload(payload)
            else:
                cu.cuLaunchHostFunc(stream, drop_payload, payload)
        restore(isolation, cu.CUDA_SUCCESS)
    release_payloads()
    return 0


cdef StreamHandle new_stream(uintptr_t value, Release release, Handle context):
    cdef StreamHandle stream = StreamHandle.__new__(StreamHandle)
    stream.value, stream.release, stream.context = <void *>value, release, context
    return stream


cdef Handle context_of(StreamHandle stream):
    """With None, as with a default stream, this thread's."""
    cdef cu.CUcontext value = NULL
    if stream is not None and not stream.is_default():
        if stream.context is not None:
            return stream.context
        with nogil:
            check(cu.cuStreamGetCtx(<cu.CUstream>stream.value, &value))
        return context_at(value)
    context = current_context()
    if context is None:
        raise CUDAError("CUDA_ERROR_INVALID_CONTEXT: this thread has no context. Call Device().set_current() first.")
    return context


cdef bint spoils_a_capture(StreamHandle stream) except -1:
    """Whether work in the stream would now be captured, or would be refused because of a capture."""
    cdef cu.CUstreamCaptureStatus capture = cu.CU_STREAM_CAPTURE_STATUS_NONE
    with nogil:
        status = cu.cuStreamIsCapturing(<cu.CUstream>stream.value, &capture)
    if status == cu.CUDA_ERROR_STREAM_CAPTURE_IMPLICIT:
        return True
    check(status)
    return capture != cu.CU_STREAM_CAPTURE_STATUS_NONE
