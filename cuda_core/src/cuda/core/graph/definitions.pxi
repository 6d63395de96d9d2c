# What explicit graphs need of handles. Their nodes are made in Python, through the bindings.

cdef cu.CUresult destroy_graph(void *value) noexcept nogil:
    return cu.cuGraphDestroy(<cu.CUgraph>value)


@cython.final
cdef class Root(Handle):
    """An outermost graph. One that is being captured has no value yet."""

    # Its capture failed, so the driver has destroyed it.
    cdef readonly bint is_lost


def new_graph():
    """The Root of an empty graph, and its Needs."""
    cdef Root root = Root.__new__(Root)
    cdef Needs needs = Needs()
    device_count()
    with nogil:
        check(cu.cuGraphCreate(<cu.CUgraph *>&root.value, 0))
    root.release = destroy_graph
    attach_to_graph(<cu.CUgraph>root.value, needs.held)
    return root, needs


def add_kernel_node(uintptr_t graph, list earlier not None, config, kernel, tuple arguments):
    """After one node at most. Returns its address, and what it must keep of the arguments."""
    cdef cu.CUgraphNodeParams params
    cdef cu.CUgraphNode node = NULL, after = <cu.CUgraphNode><uintptr_t>earlier[0] if earlier else NULL
    memset(&params, 0, sizeof(params))
    params.type = cu.CU_GRAPH_NODE_TYPE_KERNEL
    scratch, needed = spell_kernel_node(<uintptr_t>&params.kernel, config, kernel, arguments)
    IF CUDA_VERSION >= 13000:
        add = cu.cuGraphAddNode
    ELSE:
        add = cu.cuGraphAddNode_v2
    with nogil:
        check(add(&node, <cu.CUgraph>graph, &after if after else NULL, NULL, after != NULL, &params))
    return <uintptr_t>node, needed


def add_need(Needs needs not None, needed):
    needs.callbacks.append(needed)


def present_context():
    return context_of(None)


def twin_of(Resource resource not None):
    """The same driver object, which closing `resource` does not affect."""
    cdef Resource twin = type(resource).__new__(type(resource))
    twin.adopt(resource.live())
    twin._detail = resource._detail
    return twin


def borrow(kind, uintptr_t address, owner):
    cdef Resource resource = kind.__new__(kind)
    resource.adopt(new_handle(<void *>address, NULL, current_context()))
    resource._owned.owner = owner
    return resource


@cython.final
cdef class Contents:
    """A graph, with what an executable that is made or updated from it must keep.

    `operands` are those of the explicit nodes, as they are now. The graph holds them only inside a `with` block, so
    that the driver passes them on to this one executable.
    """

    cdef cu.CUgraph graph
    cdef Needs needs
    cdef bint lends
    cdef cu.CUuserObject loan

    def __init__(self, uintptr_t graph, Needs needs not None, operands):
        self.graph, self.lends = <cu.CUgraph>graph, operands is not None
        self.needs = Needs() if self.lends else needs
        if self.lends:
            self.needs.callbacks.append((needs, operands))

    def __enter__(self):
        if self.lends:
            self.loan = attach_to_graph(self.graph, self.needs.held)
        return self

    def __exit__(self, kind, error, traceback):
        if self.lends:
            with nogil:
                check(cu.cuGraphReleaseUserObject(self.graph, self.loan, 1))
