/* Makes the classes of handles and structs, and their instances. */

/* CPython has no room for our data in a class, so a generated one's `tp_getset` points into this. */
typedef struct {
    cb_type *ctype;
    PyGetSetDef accessors[];
} ClassData;

static inline cb_type *own_description(PyTypeObject *cls) {
    return ((ClassData *)((char *)cls->tp_getset - offsetof(ClassData, accessors)))->ctype;
}

static cb_type *description(PyTypeObject *cls) {
    for (; cls; cls = cls->tp_base)
        if (is_generated(cls)) return own_description(cls);
    PyErr_SetString(PyExc_TypeError, "expected one of the struct, union or handle classes of cuda.bindings");
    return NULL;
}

static PyObject *make_instance(PyTypeObject *cls, cb_type *ctype) {
    if (ctype->kind == CB_STRUCTS) return (PyObject *)zeroed_structs(cls, ctype, 1);
    if (ctype->kind == CB_HANDLE) {
        Handle *handle = make_handle(cls, ctype, 0);
        if (handle && !is_generated(cls)) PyObject_GC_Track(handle);
        return (PyObject *)handle;
    }
    Record *record = zeroed_record(cls, ctype);
    if (record && ctype->initial) memcpy(record->data, ctype->initial, ctype->size);
    return (PyObject *)record;
}

/* Applies a constructor's arguments: `(init_value, _ptr)`, `(_ptr)` or `(size)`. One that was not given is NULL. */
static int set_up(PyObject *instance, cb_type *ctype, PyObject *first, PyObject *second) {
    if (ctype->kind == CB_HANDLE) return set_up_handle((Handle *)instance, first, second);
    return ctype->kind == CB_RECORD ? set_up_record((Record *)instance, first) : set_up_structs((Structs *)instance, first);
}

static int set_up_from(PyObject *instance, cb_type *ctype, PyObject *args, PyObject *keywords) {
    static char *for_handle[] = {"init_value", "_ptr", NULL}, *for_array[] = {"size", NULL};
    char **names = ctype->kind == CB_HANDLE ? for_handle : ctype->kind == CB_RECORD ? for_handle + 1 : for_array + !ctype->is_array;
    const char *format = !names[0] ? ":__init__" : names[1] ? "|OO:__init__" : "|O:__init__";
    PyObject *first = NULL, *second = NULL;
    return PyArg_ParseTupleAndKeywords(args, keywords, format, names, &first, &second) ? set_up(instance, ctype, first, second) : -1;
}

/* The arguments of a subclass with its own `__init__` mean what that likes, so none is taken for an address unless it
 * is named `_ptr`. A handle's subclass need not pass its value on. */
COLD static int set_up_subclass(PyObject *instance, cb_type *ctype, PyObject *args, PyObject *keywords) {
    PyObject *address = keywords ? PyDict_GetItemString(keywords, "_ptr") : NULL;
    if (ctype->kind == CB_RECORD) return set_up_record((Record *)instance, address);
    if (set_up_handle((Handle *)instance, NULL, address)) return -1;
    PyObject *value = keywords ? PyDict_GetItemString(keywords, "init_value") : NULL;
    if (set_up_handle((Handle *)instance, !value && PyTuple_GET_SIZE(args) ? PyTuple_GET_ITEM(args, 0) : value, address))
        PyErr_Clear();
    return 0;
}

static inline bool has_own_init(PyTypeObject *cls) { return cls->tp_init != init_from_python; }

static PyObject *new_from_python(PyTypeObject *cls, PyObject *args, PyObject *keywords) {
    cb_type *ctype = description(cls);
    OWNED instance = ctype ? make_instance(cls, ctype) : NULL;
    if (!instance || ctype->kind == CB_STRUCTS) return Py_XNewRef(instance);
    return (has_own_init(cls) ? set_up_subclass : set_up_from)(instance, ctype, args, keywords) ? NULL : Py_NewRef(instance);
}

/* For handles and records `__new__` has done the work, unless a subclass's `__init__` is calling this. */
static int init_from_python(PyObject *instance, PyObject *args, PyObject *keywords) {
    cb_type *ctype = is_handle(instance) ? ((Handle *)instance)->ctype
                     : is_record(instance) ? ((Record *)instance)->ctype : ((Structs *)instance)->ctype;
    return ctype->kind == CB_STRUCTS || has_own_init(Py_TYPE(instance)) ? set_up_from(instance, ctype, args, keywords) : 0;
}

COLD static PyObject *construct_slowly(PyObject *cls, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    OWNED positional = NULL;
    OWNED keywords = NULL;
    if (unpack_call(args, count, names, &positional, &keywords)) return NULL;
    return PyType_Type.tp_call(cls, positional, keywords);
}

/* Calling a generated class with at most one argument skips `__new__` and `__init__`. No subclass inherits this. */
static PyObject *construct(PyObject *cls, PyObject *const *args, size_t flagged_count, PyObject *names) {
    static const cb_field address = {.name = "_ptr"};
    cb_type *ctype = own_description((PyTypeObject *)cls);
    Py_ssize_t count = PyVectorcall_NARGS(flagged_count);
    bool is_address = names && !count && PyTuple_GET_SIZE(names) == 1 && is_named(&address, PyTuple_GET_ITEM(names, 0));
    bool is_usual = ctype->kind == CB_STRUCTS ? !names && count <= ctype->is_array : is_address || (!names && count <= 1);
    if (!is_usual) return construct_slowly(cls, args, count, names);
    PyObject *instance = make_instance((PyTypeObject *)cls, ctype);
    if (!instance || (!count && !is_address)) return instance;
    bool is_second = is_address && ctype->kind == CB_HANDLE;
    if (set_up(instance, ctype, is_second ? NULL : args[0], is_second ? args[0] : NULL)) Py_CLEAR(instance);
    return instance;
}

static PyObject *make_class(cb_type *ctype, PyObject *base) {
    uint32_t count = ctype->kind == CB_RECORD && !ctype->base ? ctype->length : 0;
    ClassData *data = permanent(1, sizeof(ClassData) + (count + 1) * sizeof(PyGetSetDef));
    if (!data) return NULL;
    data->ctype = ctype;
    for (uint32_t index = 0; index < count; index++) {
        ctype->members[index].position = index;
        data->accessors[index] = accessors_of(&ctype->members[index]);
    }
    PyType_Slot slots[] = {
        {Py_tp_getset, data->accessors},
        {Py_tp_dealloc, ((PyTypeObject *)base)->tp_dealloc},
        {ctype->is_stream ? Py_tp_methods : 0, stream_methods},
        {0},
    };
    /* Immutable, or assigning to `__class__` could give one struct another's name. */
    PyType_Spec spec = {ctype->name, 0, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE, slots};
    PyObject *cls = PyType_FromSpecWithBases(&spec, base);
    if (cls) ((PyTypeObject *)cls)->tp_vectorcall = construct;
    return cls;
}

/* Makes a class that Python defined, with empty `__slots__`, a generated class of the direct convention. */
COLD static PyObject *describe_structs(PyObject *object, PyObject *args) {
    PyTypeObject *cls = (PyTypeObject *)object;
    cb_type described = {.kind = CB_STRUCTS, .alignment = 8, .name = cls->tp_name};
    int is_array;
    if (!PyArg_ParseTuple(args, "IpII", &described.size, &is_array, &described.version, &described.version_offset)) return NULL;
    if (cls->tp_basicsize != sizeof(Structs) || cls->tp_dictoffset || cls->tp_getset)
        return PyErr_Format(PyExc_TypeError, "%s needs `__slots__ = ()`", cls->tp_name);
    ClassData *data = permanent(1, sizeof(ClassData) + sizeof(PyGetSetDef));
    OWNED name = PyBytes_FromString(cls->tp_name);
    if (!data || !name || !(data->ctype = permanent(1, sizeof(cb_type)))) return NULL;
    described.name = PyBytes_AS_STRING(Py_NewRef(name)), described.is_array = (uint8_t)is_array, described.cls = Py_NewRef(cls);
    *data->ctype = described;
    cls->tp_getset = data->accessors, cls->tp_vectorcall = construct, cls->tp_dealloc = StructsType->tp_dealloc;
    Py_RETURN_NONE;
}
