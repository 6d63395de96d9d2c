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


@cython.final
@cython.no_gc_clear
cdef class Capture:
    """A stream's part in a graph. Closing or dropping it ends a capture that it began, and destroys a graph it made.

    The driver's graphs are not thread-safe, so the builder's lock is held for every call.
    """

    cdef StreamHandle handle
    cdef cu.CUstream stream
    cdef cu.CUgraph graph
    # The outermost graph, once its capture has ended. Its branches and bodies keep it too.
    cdef readonly Root outermost
    cdef bint began, marked
    # What the graph's nodes need, shared by every capture that contributes to the graph.
    cdef readonly Needs needs
    # Of the outermost capture, once its graph is looked at node by node.
    cdef public object hierarchy
    # Of the outermost capture: weak references to its branches and bodies, which must end before the graph goes.
    cdef public list dependents
    # The capture whose graph this one is a branch or a conditional body of.
    cdef readonly Capture parent
    # Of the outermost capture, once it has ended.
    cdef Contents contents
    cdef readonly bint closed
    cdef object __weakref__

    def __cinit__(self, stream, Capture parent, Handle body):
        self.handle = stream_handle(stream)
        self.stream = <cu.CUstream>self.handle.value
        self.parent = parent
        self.graph = NULL if body is None else <cu.CUgraph>body.value
        self.needs = Needs.__new__(Needs) if parent is None else parent.needs
        self.outermost = Root.__new__(Root) if parent is None else parent.outermost

    # Not __dealloc__: a callback that refers to the builder keeps it alive until the graph is destroyed.
    def __del__(self):
        if not self.closed:
            self.close()

    cpdef close(self):
        with cython.critical_section(self):
            if self.closed:
                return
            self.closed = True
        goes_on = self.began and may_call_driver() and self.finish() == cu.CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD
        self.unmark()
        self.needs = self.parent = None
        self.contents = None
        self.hierarchy = None
        self.outermost = None
        self.handle = None
        if goes_on:
            warn_unreleased(CUDAError("Only the thread that began a capture can end it, unless its mode is 'relaxed'."))

    cpdef mark(self):
        """From now on, launches on the stream leave what they need with this graph."""
        self.handle.capture_into(self.needs)
        self.marked = True

    cdef int unmark(self) except -1:
        if self.marked:
            self.marked = False
            self.handle.capture_into(None)
        return 0

    cdef begin(self, mode):
        if mode not in capture_modes:
            raise ValueError(f"Unsupported build mode: {mode}. The modes are {', '.join(capture_modes)}.")
        cdef cu.CUstreamCaptureMode native_mode = capture_modes[mode]
        # What is waiting to be freed on the stream would otherwise stay with this graph.
        release_payloads()
        with nogil:
            if self.graph == NULL:
                check(cu.cuStreamBeginCapture(self.stream, native_mode))
            else:
                check(cu.cuStreamBeginCaptureToGraph(self.stream, self.graph, NULL, NULL, 0, native_mode))
        self.began = True
        self.mark()

    cdef end(self):
        cdef cu.CUresult status = self.finish()
        if not self.began:
            self.unmark()
        check(status)
        if self.parent is None:
            attach_to_graph(self.graph, self.needs.held)
            self.contents = Contents.__new__(Contents)
            self.contents.graph, self.contents.needs = self.graph, self.needs

    cdef cu.CUresult finish(self) except? cu.CUDA_ERROR_NOT_FOUND:
        cdef cu.CUgraph graph = NULL
        cdef cu.CUresult status
        with nogil:
            status = cu.cuStreamEndCapture(self.stream, &graph)
        if status == cu.CUDA_SUCCESS:
            self.began = False
            if self.graph == NULL:
                self.graph = graph
                self.outermost.value, self.outermost.release = graph, destroy_graph
        elif self.status() == cu.CU_STREAM_CAPTURE_STATUS_NONE:
            self.began = False
            if self.parent is None:
                self.outermost.is_lost = True
        return status

    cdef cu.CUstreamCaptureStatus status(self) noexcept:
        cdef cu.CUstreamCaptureStatus status = cu.CU_STREAM_CAPTURE_STATUS_NONE
        with nogil:
            cu.cuStreamIsCapturing(self.stream, &status)
        return status

    @property
    def is_active(self):
        cdef cu.CUstreamCaptureStatus status = cu.CU_STREAM_CAPTURE_STATUS_NONE
        with nogil:
            check(cu.cuStreamIsCapturing(self.stream, &status))
        if status == cu.CU_STREAM_CAPTURE_STATUS_INVALIDATED:
            raise RuntimeError("The build was invalidated by an earlier error. Close this builder and start anew.")
        return status == cu.CU_STREAM_CAPTURE_STATUS_ACTIVE

    @property
    def has_begun(self):
        return self.began

    @property
    def address(self):
        return <uintptr_t>self.graph

    def print_dot(self, bytes path not None, unsigned int flags):
        cdef const char *name = path
        with nogil:
            check(cu.cuGraphDebugDotPrint(self.graph, name, flags))

    cdef uintptr_t append(self, cu.CUgraphNodeParams *params) except? 0:
        """Adds a node after all that the stream has captured, and before all that it will."""
        cdef CaptureFront front = capture_front(self.stream)
        cdef cu.CUgraphNode node = NULL
        cdef unsigned int replace = cu.CU_STREAM_SET_CAPTURE_DEPENDENCIES
        with nogil:
            IF CUDA_VERSION >= 13000:
                check(cu.cuGraphAddNode(&node, front.graph, front.nodes, front.edges, front.count, params))
                check(cu.cuStreamUpdateCaptureDependencies(self.stream, &node, NULL, 1, replace))
            ELSE:
                check(cu.cuGraphAddNode_v2(&node, front.graph, front.nodes, front.edges, front.count, params))
                check(cu.cuStreamUpdateCaptureDependencies(self.stream, &node, 1, replace))
        return <uintptr_t>node

    def create_condition(self, Resource context not None, default):
        cdef cu.CUgraphConditionalHandle condition = 0
        cdef unsigned int value = default or 0, flags = 0 if default is None else cu.CU_GRAPH_COND_ASSIGN_DEFAULT
        cdef cu.CUgraph graph = capture_front(self.stream).graph
        with nogil:
            check(cu.cuGraphConditionalHandleCreate(&condition, graph, <cu.CUcontext>context._identity, value, flags))
        return condition

    def add_conditional(self, Resource context not None, unsigned long long condition, kind, unsigned int count):
        """Returns the node's address and its `count` bodies, which the graph owns."""
        cdef cu.CUgraphNodeParams params
        memset(&params, 0, sizeof(params))
        params.type = cu.CU_GRAPH_NODE_TYPE_CONDITIONAL
        params.conditional.handle = condition
        params.conditional.type = conditional_types[kind]
        params.conditional.size = count
        params.conditional.ctx = <cu.CUcontext>context._identity
        node = self.append(&params)
        return node, [new_handle(params.conditional.phGraph_out[index], NULL, None) for index in range(count)]

    def embed(self, Capture child not None):
        cdef cu.CUgraphNodeParams params
        memset(&params, 0, sizeof(params))
        params.type = cu.CU_GRAPH_NODE_TYPE_GRAPH
        params.graph.graph = child.graph
        self.append(&params)
        self.needs.held[id(child.needs.held)] = child.needs.held
        self.needs.callbacks.append(child.needs)

    def add_callback(self, function, user_data):
        cdef Callback callback = new_callback(function, user_data)
        queue_callback(self.handle, callback)
        self.needs.callbacks.append(callback)
