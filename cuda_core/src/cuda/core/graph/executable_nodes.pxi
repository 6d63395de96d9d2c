# The changes of a Graph's node that a program makes between any two launches.

cdef class ExecutableNodeBase:
    cdef readonly GraphBase _graph
    cdef readonly object _node
    cdef Lock lock
    cdef size_t removals
    cdef cu.CUgraphNode address
    cdef object __weakref__

    @classmethod
    def _of(cls, GraphBase graph not None, node):
        cdef ExecutableNodeBase self = new_instance(cls, ())
        graph.live()
        self.lock = <Lock?>node._hierarchy.lock
        self.removals = self.lock.removals
        self.address = <cu.CUgraphNode><uintptr_t>node._valid_address()
        self._graph, self._node = graph, node
        return self

    @cython.final
    cdef int change(self, cu.CUgraphNodeParams *params, list operands, bint enabled) except -1:
        """Without parameters, it enables or disables the node."""
        if self._graph is None:
            raise RuntimeError(f"this {type(self).__name__} belongs to no graph. Use graph[node].")
        cdef Executable executable = self._graph.lock_after(self.lock)
        cdef cu.CUgraphExec graph = <cu.CUgraphExec>executable.value
        try:
            # A graph that has an executable cannot be lost.
            if self.removals != self.lock.removals:
                self._node._valid_address()
                self.removals = self.lock.removals
            with nogil:
                if params == NULL:
                    check(cu.cuGraphNodeSetEnabled(graph, self.address, enabled))
                else:
                    check(cu.cuGraphExecNodeSetParams(graph, self.address, params))
            if operands is not None:
                executable.keep(<uintptr_t>self.address, operands)
        finally:
            self._graph._lock.release()
            self.lock.release()
        return 0

    def _set_kernel(self, config, kernel, tuple arguments):
        cdef cu.CUgraphNodeParams params
        memset(&params, 0, sizeof(params))
        params.type = cu.CU_GRAPH_NODE_TYPE_KERNEL
        scratch, needed = spell_kernel_node(<uintptr_t>&params.kernel, config, kernel, arguments)
        needed.append(kernel)
        self.change(&params, needed, True)


cdef class SwitchableNodeBase(ExecutableNodeBase):
    def enable(self):
        """Has later launches do its work again."""
        self.change(NULL, None, True)

    def disable(self):
        """Has later launches treat it as an empty node."""
        self.change(NULL, None, False)
