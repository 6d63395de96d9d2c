# What the updates of a Graph's nodes were given. A launch under way may still use what a later update has replaced.

cdef enum:
    # Letting go costs a host call in the stream, so it is done in batches of at least this many.
    REPLACED_PER_BATCH = 16


@cython.final
@cython.no_gc_clear
cdef class Replacements:
    # Both by id. The garbage collector must see the others, as with `Needs.callbacks`, and must not free the handles.
    cdef dict handles, others
    # The operands that each node has now.
    cdef dict present
    cdef Py_ssize_t limit

    def __cinit__(self, Needs needs not None):
        self.handles, self.others, self.present, self.limit = {}, {}, {}, REPLACED_PER_BATCH
        needs.held[id(self.handles)] = self.handles
        needs.callbacks.append(self.others)

    cdef int add(self, uintptr_t node, list operands) except -1:
        cdef list keys = []
        for operand in operands:
            if isinstance(operand, Resource):
                operand = (<Resource>operand).live()
            keys.append(key := <uintptr_t><void *>operand)
            (self.handles if isinstance(operand, Handle) else self.others)[key] = operand
        self.present[node] = keys
        return 0

    cdef list take_replaced(self):
        """None until there is a batch."""
        if len(self.handles) + len(self.others) < self.limit:
            return None
        cdef set used = set().union(*self.present.values())
        self.limit = len(used) + max(len(used), REPLACED_PER_BATCH)
        cdef list replaced = []
        for kept in (self.handles, self.others):
            for key in kept.keys() - used:
                replaced.append(kept.pop(key))
        return replaced


cdef int launch_and_let_go(Executable executable, StreamHandle stream, Lock lock) except -1:
    """A launch begins after all earlier ones of its graph (cuda.h), so what was replaced is of no use after it."""
    cdef Replacements given
    cdef void *payload = NULL
    with nogil:
        destination = stream.destination()
    lock.acquire()
    try:
        if (given := executable.replacements) is not None:
            if destination != QUEUED:
                stream.retain(destination, (dict(given.handles), dict(given.others)))
            elif replaced := given.take_replaced():
                payload = new_payload(replaced)
        # After a failure the payload stays for good, because an earlier launch may be using it.
        with nogil:
            check(cu.cuGraphLaunch(<cu.CUgraphExec>executable.value, <cu.CUstream>stream.value))
            if payload != NULL:
                cu.cuLaunchHostFunc(<cu.CUstream>stream.value, drop_payload, payload)
    finally:
        lock.release()
    return 0
