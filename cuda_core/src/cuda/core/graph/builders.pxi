cdef class BuilderBase:
    """What a program calls in a loop, of a GraphBuilder."""

    cdef readonly Capture _capture
    cdef readonly object _stream
    # Shared by the builders of one graph.
    cdef readonly Lock _lock
    cdef readonly bint _ended, _join_required, _owns_stream
    cdef object __weakref__

    @classmethod
    def _on(cls, stream, bint owns_stream, BuilderBase parent=None, Handle body=None):
        cdef BuilderBase builder = new_instance(cls, ())
        cdef Capture root = None if parent is None else parent._capture.parent or parent._capture
        builder._stream, builder._owns_stream = stream, owns_stream
        builder._lock = Lock.__new__(Lock) if parent is None else parent._lock
        builder._join_required = parent is not None and body is None
        builder._capture = Capture.__new__(Capture, stream, root, body)
        return builder

    cpdef Capture _live(self):
        if self._capture is None or self._capture.closed:
            raise RuntimeError("this GraphBuilder is closed")
        return self._capture

    @cython.final
    cdef Capture locked(self):
        """Takes the lock, unless it raises."""
        capture = BuilderBase._live(self)
        self._lock.acquire()
        if capture.closed:
            self._lock.release()
            BuilderBase._live(self)
        return capture

    @property
    def stream(self):
        """The Stream that is captured."""
        BuilderBase._live(self)
        return self._stream

    def begin_building(self, mode="relaxed"):
        """With `global`, unsafe CUDA calls fail on all threads meanwhile; with `thread_local`, on this one."""
        capture = self.locked()
        try:
            if self._ended:
                raise RuntimeError("Cannot resume building after building has ended.")
            if capture.began or self._join_required:
                raise GraphError("Graph builder is already building.")
            capture.begin(mode)
        finally:
            self._lock.release()
        return self

    def end_building(self):
        """Stops recording, and returns this builder."""
        capture = self.locked()
        try:
            if self._join_required:
                raise RuntimeError("A branch cannot end the building. Join it, and end the one that join() returns.")
            if not capture.began:
                raise RuntimeError("Graph builder is not building. Call begin_building() first.")
            capture.end()
            self._ended = True
        finally:
            self._lock.release()
        return self
