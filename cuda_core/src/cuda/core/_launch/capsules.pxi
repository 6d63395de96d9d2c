# DLPack capsules, for buffers and views.

from cpython.pycapsule cimport PyCapsule_New
from libc.stdlib cimport free, malloc

cdef extern from "Python.h":
    int Py_IsInitialized() nogil
    void *PyGILState_GetThisThreadState() nogil
    int PyGILState_Check() nogil
    void Py_DecRef(PyObject *)
    # These take a capsule that is being destroyed, which must not gain a reference.
    int is_named "PyCapsule_IsValid"(PyObject *, const char *)
    void *pointer_of "PyCapsule_GetPointer"(PyObject *, const char *)


cdef void delete_tensor(void *managed, void *keeper) noexcept nogil:
    free(managed)
    # A consumer may outlive the interpreter. While that shuts down, only the thread that does so can run Python.
    if Py_IsInitialized() or (PyGILState_GetThisThreadState() != NULL and PyGILState_Check()):
        drop_keeper(keeper)


cdef void drop_keeper(void *keeper) noexcept with gil:
    Py_DecRef(<PyObject *>keeper)


cdef void delete_unversioned(void *managed) noexcept nogil:
    delete_tensor(managed, (<Unversioned *>managed).manager)


cdef void delete_versioned(void *managed) noexcept nogil:
    delete_tensor(managed, (<Versioned *>managed).manager)


cdef void destroy_capsule(PyObject *capsule) noexcept:
    """A consumer renames the capsule, and then calls the deleter itself."""
    if is_named(capsule, "dltensor"):
        delete_unversioned(pointer_of(capsule, "dltensor"))
    elif is_named(capsule, "dltensor_versioned"):
        delete_versioned(pointer_of(capsule, "dltensor_versioned"))


cdef Versioned *new_tensor(object keeper, Tensor *model, bint readonly) except NULL:
    """A copy of `model`, shape and strides included, that holds `keeper` until its deleter is called."""
    cdef size_t length = model.ndim * sizeof(int64_t)
    cdef Versioned *managed = <Versioned *>malloc(sizeof(Versioned) + 2 * length)
    if managed == NULL:
        raise MemoryError
    managed[0] = Versioned(1, 0, <void *>keeper, delete_versioned, READ_ONLY if readonly else 0, model[0])
    managed.tensor.shape = <int64_t *>memcpy(managed + 1, model.shape, length)
    managed.tensor.strides = <int64_t *>memcpy(managed.tensor.shape + model.ndim, model.strides, length)
    Py_INCREF(keeper)
    return managed


cdef object new_capsule(object keeper, Tensor *model, bint readonly, bint versioned):
    cdef Versioned *managed = new_tensor(keeper, model, readonly)
    cdef Tensor tensor = managed.tensor
    if not versioned:
        (<Unversioned *>managed)[0] = Unversioned(tensor, <void *>keeper, delete_unversioned)
    cdef const char *name = b"dltensor_versioned" if versioned else b"dltensor"
    try:
        return PyCapsule_New(managed, name, <void (*)(object) noexcept>destroy_capsule)
    except MemoryError:
        delete_tensor(managed, <void *>keeper)
        raise


cdef bint accept_request(Tensor *tensor, object max_version, object dl_device, object copy) except -1:
    """Checks the arguments of `__dlpack__`, and returns whether the consumer reads versioned capsules."""
    if copy:
        raise BufferError("copy=True is not supported. Copy the memory first.")
    if dl_device is not None and dl_device != (device := (tensor.device_type, tensor.device_id)):
        raise BufferError(f"the memory is on DLPack device {device}, and cannot be exported to dl_device={dl_device}")
    if max_version is None:
        return False
    if not isinstance(max_version, tuple):
        raise TypeError(f"max_version must be a tuple, not {type(max_version).__name__}")
    if len(<tuple>max_version) != 2:
        raise BufferError(f"max_version must be (major, minor), not {max_version}")
    return <int>(<tuple>max_version)[0] >= 1
