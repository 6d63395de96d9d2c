cdef int fail_with_reason(cu.CUresult status, str action, str reasons, int reason) except -1:
    try:
        fail(status)
    except CUDAError as error:
        names = {member.value: member.name for member in getattr(bindings(), reasons)}
        raise GraphError(f"Graph {action} failed with {names.get(reason, reason)}. {error}") from None


cdef cu.CUresult destroy_executable(void *value) noexcept nogil:
    return cu.cuGraphExecDestroy(<cu.CUgraphExec>value)


@cython.final
cdef class Executable(Handle):
    # The driver keeps those of launches that are under way, even after an update.
    cdef Needs needs
    # None until one of its nodes is updated.
    cdef Replacements replacements

    # Not __dealloc__: a callback that refers to the graph keeps it alive until the graph is destroyed.
    def __del__(self):
        self.needs = self.replacements = None
        self.dispose()
        self.value = NULL

    cdef int instantiate(self, Contents contents, object options) except -1:
        cdef cu.CUDA_GRAPH_INSTANTIATE_PARAMS params
        cdef Handle upload = None
        memset(&params, 0, sizeof(params))
        if options is not None:
            if options.auto_free_on_launch:
                params.flags |= cu.CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH
            if options.upload_stream is not None:
                upload = stream_handle(options.upload_stream)
                params.flags |= cu.CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD
                params.hUploadStream = <cu.CUstream>upload.value
            if options.device_launch:
                params.flags |= cu.CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH
            if options.use_node_priority:
                params.flags |= cu.CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY
        with nogil:
            status = cu.cuGraphInstantiateWithParams(<cu.CUgraphExec *>&self.value, contents.graph, &params)
        if status != cu.CUDA_SUCCESS and params.result_out != cu.CUDA_GRAPH_INSTANTIATE_SUCCESS:
            fail_with_reason(status, "instantiation", "CUgraphInstantiateResult", params.result_out)
        check(status)
        self.release = destroy_executable
        self.needs = contents.needs
        return 0

    cdef int update(self, Contents contents) except -1:
        cdef cu.CUgraphExecUpdateResultInfo info
        memset(&info, 0, sizeof(info))
        with nogil:
            status = cu.cuGraphExecUpdate(<cu.CUgraphExec>self.value, contents.graph, &info)
        if status == cu.CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE:
            fail_with_reason(status, "update", "CUgraphExecUpdateResult", info.result)
        check(status)
        previous, self.needs = self.needs, contents.needs
        self.replacements = None
        del previous
        release_payloads()
        return 0

    cpdef keep(self, uintptr_t node, list operands):
        """After the node's update, under the graph's lock."""
        if self.replacements is None:
            self.replacements = Replacements(self.needs)
        self.replacements.add(node, operands)

    @property
    def id(self):
        cdef unsigned int number = 0
        IF CUDA_VERSION >= 13010:
            with nogil:
                check(cu.cuGraphExecGetId(<cu.CUgraphExec>self.value, &number))
            return number
        ELSE:
            raise RuntimeError("Graph.id requires CUDA 13.1 or later, and these bindings are older")


cdef class GraphBase:
    """What a program calls in a loop, of a Graph."""

    cdef Executable executable
    # For changes, so that the operands are kept in the order in which the driver got them.
    cdef readonly Lock _lock
    cdef object __weakref__

    @classmethod
    def _instantiate(cls, source, options):
        cdef GraphBase graph = new_instance(cls, ())
        cdef Executable executable = Executable.__new__(Executable)
        cdef Lock lock = <Lock?>source._lock
        graph._lock = Lock.__new__(Lock)
        lock.acquire()
        try:
            if (plain := plain_contents(source)) is not None:
                executable.instantiate(plain, options)
            else:
                with source._contents() as contents:
                    executable.instantiate(contents, options)
        finally:
            lock.release()
        graph.executable = executable
        return graph

    @cython.final
    cdef inline Executable live(self):
        with cython.critical_section(self):
            executable = self.executable
        if executable is None:
            raise RuntimeError("this Graph is closed")
        return executable

    def _live(self):
        return self.live()

    @property
    def _address(self):
        with cython.critical_section(self):
            return 0 if self.executable is None else <uintptr_t>self.executable.value

    @property
    def is_closed(self):
        """Whether `close` was called."""
        return self.executable is None

    def close(self):
        """Destroys the graph. Launches that are under way finish."""
        with cython.critical_section(self):
            previous, self.executable = self.executable, None
        del previous

    def update(self, source):
        """Takes over the parameters of a definition, or a finished builder, whose graph has the same shape."""
        if type(lock := getattr(source, "_lock", None)) is not Lock or isinstance(source, GraphBase):
            raise TypeError(f"expected a GraphBuilder or a GraphDefinition, got {type(source).__name__}")
        cdef Executable executable = self.lock_after(<Lock>lock)
        try:
            if (plain := plain_contents(source)) is not None:
                executable.update(plain)
            else:
                with source._contents(ValueError) as contents:
                    executable.update(contents)
        finally:
            self._lock.release()
            (<Lock>lock).release()

    @cython.final
    cdef inline Executable lock_after(self, Lock first):
        """Takes both locks, unless it raises."""
        cdef unsigned long thread = PyThread_get_thread_ident()
        cdef bint has_both = False
        executable = self.live()
        first.acquire_for(thread)
        # Unlike `except`, `finally` costs nothing until there is an exception.
        try:
            self._lock.acquire_for(thread)
            has_both = True
        finally:
            if not has_both:
                first.release()
        return executable

    def upload(self, stream):
        """Does the work of a first launch ahead of time."""
        cdef Handle executable = self.live(), queue = stream_handle(stream)
        with nogil:
            check(cu.cuGraphUpload(<cu.CUgraphExec>executable.value, <cu.CUstream>queue.value))

    def launch(self, stream):
        """Queues all of the graph's work in `stream`."""
        cdef Executable executable = self.live()
        cdef StreamHandle queue = stream_handle(stream)
        if executable.replacements is not None:
            launch_and_let_go(executable, queue, self._lock)
            return
        with nogil:
            check(cu.cuGraphLaunch(<cu.CUgraphExec>executable.value, <cu.CUstream>queue.value))


cdef inline Contents plain_contents(object source):
    """Those of a finished builder that has only what it captured. Otherwise None."""
    cdef Capture capture = (<BuilderBase>source)._capture if isinstance(source, BuilderBase) else None
    return None if capture is None or capture.hierarchy is not None else capture.contents
