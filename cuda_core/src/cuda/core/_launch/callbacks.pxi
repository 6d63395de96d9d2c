# Host functions in streams and in graphs.

@cython.final
@cython.no_gc_clear
cdef class Callback:
    """A user's function and its data. The driver has its address, so it must be kept until its last call."""


cdef Callback new_callback(object function, object user_data):
    cdef Callback callback = Callback.__new__(Callback)
    cdef uintptr_t address, data
    from cuda.core._launch.host_functions import resolve

    callback.held, address, data = resolve(function, user_data)
    callback.function, callback.data = <void (*)(void *) noexcept nogil>address, <void *>data
    return callback


cdef extern from "Python.h":
    PyObject *PyObject_CallNoArgs(object function)
    void PyErr_WriteUnraisable(object culprit)


cdef void call_python(void *callback) noexcept with gil:
    """Cython's own report of an exception would end the process on a SystemExit, from the driver's thread."""
    function = (<Callback>callback).held
    cdef PyObject *result = PyObject_CallNoArgs(function)
    if result == NULL:
        PyErr_WriteUnraisable(function)
    else:
        Py_DECREF(<object>result)


cdef void run_queued(void *callback) noexcept nogil:
    if (<Callback>callback).function == NULL:
        call_python(callback)
    else:
        (<Callback>callback).function((<Callback>callback).data)
    if (<Callback>callback).payload != NULL:
        drop_payload((<Callback>callback).payload)


cdef void run_unless_exiting(void *callback) noexcept nogil:
    call_back(run_queued, callback)


cdef int queue_callback(StreamHandle stream, Callback callback) except -1:
    with nogil:
        return check(cu.cuLaunchHostFunc(<cu.CUstream>stream.value, run_unless_exiting, <void *>callback))


def host_node_call(fn, user_data):
    """For a graph's node: what it must keep, and the addresses of its function and its data."""
    cdef Callback callback = new_callback(fn, user_data)
    return callback, <uintptr_t>run_unless_exiting, <uintptr_t><void *>callback


def callable_of(uintptr_t function, uintptr_t data):
    """The Python callable of a live node with these addresses, if it has one."""
    if function != <uintptr_t>run_unless_exiting or (<Callback><void *>data).function != NULL:
        return None
    return (<Callback><void *>data).held


def host_launch(stream, fn, *, user_data=None):
    """Queues a call of `fn` on a thread of the driver's, where no CUDA call is allowed. Later work waits for it.

    `fn` takes no arguments, or is a ctypes function of one pointer: `user_data`, or a copy of it if it is bytes.
    An exception goes to `sys.unraisablehook`. With a GraphBuilder, this is its `callback`.
    """
    if isinstance(stream, StreamHolder):
        return stream.callback(fn, user_data=user_data)
    cdef StreamHandle queue = stream_handle(stream)
    cdef Callback callback = new_callback(fn, user_data)
    if spoils_a_capture(queue):
        raise RuntimeError("host_launch cannot use a capturing stream. Pass its GraphBuilder instead.")
    callback.payload = new_payload(callback)
    try:
        queue_callback(queue, callback)
    except CUDAError:
        drop_payload(callback.payload)
        raise


cdef void copy_on_host(void *record) noexcept nogil:
    cdef uintptr_t[3] fields
    memcpy(fields, record, sizeof(fields))
    if fields[2]:
        memcpy(<void *>fields[0], <void *>fields[1], fields[2])


HOST_COPY_ADDRESS = <uintptr_t>copy_on_host
