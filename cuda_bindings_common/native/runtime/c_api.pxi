# The parts of CPython's API that Cython does not declare.

cdef extern from "Python.h":
    ctypedef struct TypeObject "PyTypeObject":
        TypeObject *tp_base
        object (*tp_new)(TypeObject *, PyObject *, PyObject *)
        int (*tp_init)(PyObject *, PyObject *, PyObject *) noexcept
        void (*tp_free)(void *) noexcept
        PyObject *tp_dict

    ctypedef struct PyType_Slot:
        int slot
        void *pfunc

    ctypedef struct PyType_Spec:
        const char *name
        int basicsize, itemsize
        unsigned int flags
        PyType_Slot *slots

    ctypedef struct PyGetSetDef:
        const char *name
        void *get
        void *set
        void *closure

    enum:
        Py_tp_dealloc, Py_tp_getset
        Py_TPFLAGS_DEFAULT, Py_TPFLAGS_BASETYPE, Py_TPFLAGS_IMMUTABLETYPE

    TypeObject PyLong_Type
    TypeObject *type_of "Py_TYPE"(PyObject *)
    # These deal in bare pointers, for the path of every call. In Python 3.12, a reference that Cython takes and
    # drops again at once stalls the processor: it writes half of the count, then reads the whole.
    PyObject *PyObject_Init(PyObject *, TypeObject *)
    PyObject *PyType_GenericAlloc(TypeObject *, Py_ssize_t) except NULL
    PyObject *new_tuple "PyTuple_New"(Py_ssize_t) except NULL
    PyObject *tuple_item "PyTuple_GET_ITEM"(PyObject *, Py_ssize_t)
    void fill_tuple "PyTuple_SET_ITEM"(PyObject *, Py_ssize_t, PyObject *)
    PyObject *new_reference "Py_NewRef"(PyObject *)

    object PyType_FromSpecWithBases(PyType_Spec *, object bases)
    void PyType_Modified(TypeObject *)
    object PyCFunction_NewEx(PyMethodDef *, object self, object module_name)
    str PyUnicode_InternFromString(const char *)
    int PyUnicode_CompareWithASCIIString(PyObject *, const char *)
    size_t strnlen(const char *, size_t)
    void *PyEval_SaveThread()
    void PyEval_RestoreThread(void *)

cdef extern from *:
    """
    static inline int cb_small_int(PyObject *object, int64_t *value) {
    #if PY_VERSION_HEX >= 0x030C0000
        if (PyLong_Check(object) && PyUnstable_Long_IsCompact((PyLongObject *)object)) {
            *value = PyUnstable_Long_CompactValue((PyLongObject *)object);
            return 1;
        }
    #endif
        return 0;
    }
    #ifdef Py_GIL_DISABLED
    #define CB_HAS_GIL 0
    #else
    #define CB_HAS_GIL 1
    #endif
    #define cb_publish(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
    #define cb_observe(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
    """
    object steal "(PyObject *)"(PyObject *)
    const bint HAS_GIL "CB_HAS_GIL"
    bint small_int "cb_small_int"(object, int64_t *)
    void publish "cb_publish"(int *, int)
    int observe "cb_observe"(int *)


cdef inline PyObject *retain(value) noexcept:
    """A strong reference for a C struct to hold."""
    return new_reference(<PyObject *>value)


# Maps each generated class to the address of its table entry.
cdef dict described = {}


cdef cb_type *description(TypeObject *cls) except NULL:
    cdef PyObject *found
    while cls:
        found = PyDict_GetItem(described, <object><PyObject *>cls)
        if found:
            return <cb_type *><uintptr_t><object>found
        cls = cls.tp_base
    raise TypeError("expected one of the struct, union or handle classes of cuda.bindings")


cdef int skip_init(PyObject *instance, PyObject *args, PyObject *keywords) noexcept:
    """`__new__` does the work. `__init__` exists for subclasses to call, and need not slow the classes themselves."""
    return 0
