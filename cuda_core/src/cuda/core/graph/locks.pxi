from cpython.pythread cimport (
    WAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_free_lock, PyThread_release_lock,
    PyThread_type_lock
)

cdef extern from "Python.h":
    unsigned long PyThread_get_thread_ident()

# On the stack of a thread that waits at its gate.
cdef struct Waiter:
    unsigned long thread
    PyThread_type_lock gate
    Waiter *next


@cython.final
cdef class Lock:
    """As `threading.RLock`, which costs more than a graph's update does. Waiting threads take turns."""

    cdef unsigned long thread
    cdef size_t depth
    cdef Waiter *waiters
    # How often the graph that it guards has lost nodes. While that stays the same, a valid node stays valid.
    cdef public size_t removals

    cdef inline int acquire(self) except -1:
        return self.acquire_for(PyThread_get_thread_ident())

    cdef inline int acquire_for(self, unsigned long thread) except -1:
        if FREE_THREADED or self.depth:
            return self.take_turn(thread)
        self.thread, self.depth = thread, 1
        return 0

    cdef int take_turn(self, unsigned long thread) except -1:
        cdef Waiter waiter = Waiter(thread, NULL, NULL)
        cdef Waiter **last = &self.waiters
        with cython.critical_section(self):
            if self.depth == 0 or self.thread == waiter.thread:
                self.thread, self.depth = waiter.thread, self.depth + 1
                return 0
            waiter.gate = PyThread_allocate_lock()
            if waiter.gate == NULL:
                raise MemoryError
            PyThread_acquire_lock(waiter.gate, WAIT_LOCK)
            while last[0] != NULL:
                last = &last[0].next
            last[0] = &waiter
        with nogil:
            PyThread_acquire_lock(waiter.gate, WAIT_LOCK)
        # So that `release` has left the gate.
        with cython.critical_section(self):
            PyThread_free_lock(waiter.gate)
        return 0

    cdef inline void release(self) noexcept:
        if FREE_THREADED or self.waiters != NULL:
            self.end_turn()
        else:
            self.depth -= 1

    cdef void end_turn(self) noexcept:
        cdef Waiter *first
        with cython.critical_section(self):
            self.depth, first = self.depth - 1, self.waiters
            if self.depth == 0 and first != NULL:
                self.thread, self.depth, self.waiters = first.thread, 1, first.next
                PyThread_release_lock(first.gate)

    def __enter__(self):
        self.acquire()

    def __exit__(self, kind, error, traceback):
        self.release()
