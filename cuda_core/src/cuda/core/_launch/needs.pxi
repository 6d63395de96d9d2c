# What a graph's nodes use, kept alive for as long as they may run.

@cython.final
@cython.no_gc_clear
cdef class Needs:
    """Shared by a graph and the executables that are made from it. Give its `held` to `attach_to_graph`."""

    def __cinit__(self):
        self.held, self.callbacks = {}, []

    def __del__(self):
        # A launch may be under way.
        self.held[<uintptr_t><void *>self.callbacks] = self.callbacks


cdef cu.CUuserObject attach_to_graph(cu.CUgraph graph, object held) except? NULL:
    """The driver keeps `held` for as long as the graph, or any made from it, exists or runs."""
    cdef cu.CUuserObject owner = NULL
    cdef void *payload = new_payload(held)
    cdef cu.CUresult status
    with nogil:
        status = cu.cuUserObjectCreate(&owner, payload, drop_payload, 1, cu.CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)
        if status != cu.CUDA_SUCCESS:
            drop_payload(payload)
            fail(status)
        status = cu.cuGraphRetainUserObject(graph, owner, 1, cu.CU_GRAPH_USER_OBJECT_MOVE)
        if status != cu.CUDA_SUCCESS:
            cu.cuUserObjectRelease(owner, 1)
            fail(status)
    return owner


cdef CaptureFront capture_front(cu.CUstream stream) except *:
    cdef cu.CUstreamCaptureStatus status
    cdef CaptureFront front = CaptureFront(NULL, NULL, NULL, 0)
    IF CUDA_VERSION >= 13000:
        get_info = cu.cuStreamGetCaptureInfo
    ELSE:
        get_info = cu.cuStreamGetCaptureInfo_v3
    with nogil:
        check(get_info(stream, &status, NULL, &front.graph, &front.nodes, &front.edges, &front.count))
    return front
