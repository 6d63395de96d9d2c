cdef extern from "graph_payload.h":
    void *payload_new(object held) except NULL
    void payload_drop(void *payload) noexcept nogil
    void payload_call(void *payload) noexcept nogil


cdef dict capture_modes = {
    "global": cu.CU_STREAM_CAPTURE_MODE_GLOBAL,
    "thread_local": cu.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
    "relaxed": cu.CU_STREAM_CAPTURE_MODE_RELAXED,
}
cdef dict conditional_types = {
    "if": cu.CU_GRAPH_COND_TYPE_IF,
    "while": cu.CU_GRAPH_COND_TYPE_WHILE,
    "switch": cu.CU_GRAPH_COND_TYPE_SWITCH,
}


cdef cu.CUgraph growing_graph(cu.CUstream stream) except? NULL:
    cdef cu.CUstreamCaptureStatus status
    cdef cu.CUgraph graph = NULL
    get_capture_info(stream, &status, &graph, NULL, NULL, NULL)
    return graph


cdef void *attach(cu.CUgraph graph, object held) except NULL:
    """The driver keeps `held` for as long as the graph, or any made from it, exists. Returns its payload."""
    cdef cu.CUuserObject owner = NULL
    cdef void *payload = payload_new(held)
    cdef cu.CUresult status = cu.cuUserObjectCreate(
        &owner, payload, <cu.CUhostFn>payload_drop, 1, cu.CU_USER_OBJECT_NO_DESTRUCTOR_SYNC
    )
    if status != cu.CUDA_SUCCESS:
        payload_drop(payload)
        fail(status)
    status = cu.cuGraphRetainUserObject(graph, owner, 1, cu.CU_GRAPH_USER_OBJECT_MOVE)
    if status != cu.CUDA_SUCCESS:
        cu.cuUserObjectRelease(owner, 1)
        fail(status)
    return payload


def attach_to_capture(uintptr_t stream, held):
    attach(growing_graph(<cu.CUstream>stream), held)


@cython.final
@cython.no_gc_clear
cdef class Capture:
    """A stream's part in a graph. Closing or dropping it ends a capture that it began, and destroys a graph it made."""

    cdef object stream_handle
    cdef cu.CUstream stream
    cdef cu.CUgraph graph
    cdef bint began, owns_graph, marked
    # What the graph's nodes need, shared by every capture that contributes to the graph.
    cdef readonly set needs
    # The capture whose graph this one is a branch or a conditional body of.
    cdef readonly Capture parent
    cdef readonly bint closed
    cdef object __weakref__

    def __cinit__(self, stream_handle, Capture parent, uintptr_t body):
        self.stream_handle = stream_handle
        self.stream = <cu.CUstream><uintptr_t>stream_handle.address
        self.parent = parent
        self.graph = <cu.CUgraph>body
        self.needs = set() if parent is None else parent.needs

    def __dealloc__(self):
        self.release()

    def close(self):
        self.release()
        self.stream_handle = self.needs = self.parent = None

    cdef int release(self) except -1:
        with cython.critical_section(self):
            if self.closed:
                return 0
            self.closed = True
        if self.began:
            self.finish()
        self.unmark()
        if self.owns_graph:
            with nogil:
                cu.cuGraphDestroy(self.graph)
        return 0

    def mark(self):
        """From now on, launches on the stream leave what they need with this graph."""
        self.stream_handle.capture_into(self.needs)
        self.marked = True

    cdef int unmark(self) except -1:
        if self.marked:
            self.marked = False
            self.stream_handle.capture_into(None)
        return 0

    def begin(self, mode):
        if mode not in capture_modes:
            raise ValueError(f"Unsupported build mode: {mode}. The modes are {', '.join(capture_modes)}.")
        cdef cu.CUstreamCaptureMode native_mode = capture_modes[mode]
        with nogil:
            if self.graph == NULL:
                check(cu.cuStreamBeginCapture(self.stream, native_mode))
            else:
                check(cu.cuStreamBeginCaptureToGraph(self.stream, self.graph, NULL, NULL, 0, native_mode))
        self.began = True
        self.mark()

    def end(self):
        cdef cu.CUresult status = self.finish()
        if not self.began:
            self.unmark()
        check(status)

    cdef cu.CUresult finish(self) except? cu.CUDA_ERROR_NOT_FOUND:
        cdef cu.CUgraph graph = NULL
        cdef cu.CUresult status
        with nogil:
            status = cu.cuStreamEndCapture(self.stream, &graph)
        if status == cu.CUDA_SUCCESS:
            self.began = False
            if self.graph == NULL:
                self.graph, self.owns_graph = graph, True
        elif self.status() == cu.CU_STREAM_CAPTURE_STATUS_NONE:
            self.began = False
        return status

    cdef cu.CUstreamCaptureStatus status(self) noexcept:
        cdef cu.CUstreamCaptureStatus status = cu.CU_STREAM_CAPTURE_STATUS_NONE
        cu.cuStreamIsCapturing(self.stream, &status)
        return status

    @property
    def is_active(self):
        cdef cu.CUstreamCaptureStatus status = cu.CU_STREAM_CAPTURE_STATUS_NONE
        check(cu.cuStreamIsCapturing(self.stream, &status))
        if status == cu.CU_STREAM_CAPTURE_STATUS_INVALIDATED:
            raise RuntimeError("The build was invalidated by an earlier error. Close this builder and start anew.")
        return status == cu.CU_STREAM_CAPTURE_STATUS_ACTIVE

    @property
    def has_begun(self):
        return self.began

    @property
    def graph_address(self):
        return <uintptr_t>self.graph

    cdef int append(self, cu.CUgraphNodeParams *params) except -1:
        """Adds a node after all that the stream has captured, and before all that it will."""
        cdef cu.CUstreamCaptureStatus status
        cdef cu.CUgraph graph = NULL
        cdef const cu.CUgraphNode *nodes = NULL
        cdef const cu.CUgraphEdgeData *edges = NULL
        cdef size_t count = 0
        cdef cu.CUgraphNode node = NULL
        get_capture_info(self.stream, &status, &graph, &nodes, &edges, &count)
        add_node(&node, graph, nodes, edges, count, params)
        return continue_after(self.stream, node)

    def create_condition(self, uintptr_t context, default):
        cdef cu.CUgraphConditionalHandle condition = 0
        cdef unsigned int flags = 0 if default is None else cu.CU_GRAPH_COND_ASSIGN_DEFAULT
        check(cu.cuGraphConditionalHandleCreate(
            &condition, growing_graph(self.stream), <cu.CUcontext>context, default or 0, flags
        ))
        return condition

    def add_conditional(self, uintptr_t context, unsigned long long condition, kind, unsigned int count):
        """Returns the addresses of the node's `count` bodies, which the graph owns."""
        cdef cu.CUgraphNodeParams params
        memset(&params, 0, sizeof(params))
        params.type = cu.CU_GRAPH_NODE_TYPE_CONDITIONAL
        params.conditional.handle = condition
        params.conditional.type = conditional_types[kind]
        params.conditional.size = count
        params.conditional.ctx = <cu.CUcontext>context
        self.append(&params)
        return [<uintptr_t>params.conditional.phGraph_out[index] for index in range(count)]

    def embed(self, Capture child not None):
        cdef cu.CUgraphNodeParams params
        memset(&params, 0, sizeof(params))
        params.type = cu.CU_GRAPH_NODE_TYPE_GRAPH
        params.graph.graph = child.graph
        self.append(&params)
        self.needs.update(child.needs)

    def add_callback(self, held, uintptr_t function, uintptr_t argument):
        """Adds a call of `function(argument)`, or of `held()` if there is no function. The graph keeps `held`."""
        cdef void *payload = attach(growing_graph(self.stream), held)
        with nogil:
            if function:
                check(cu.cuLaunchHostFunc(self.stream, <cu.CUhostFn>function, <void *>argument))
            else:
                check(cu.cuLaunchHostFunc(self.stream, <cu.CUhostFn>payload_call, payload))
