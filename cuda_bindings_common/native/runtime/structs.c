/* The storage of the direct convention's structs. cuda.bindings._direct.structs adds what involves numpy. */

static Spares spare_structs;

/* Takes over the reference to `block`, which is NULL after a failure. */
static NOINLINE Structs *make_structs(PyTypeObject *cls, cb_type *ctype, Block *block, char *data, Py_ssize_t count) {
    Structs *structs = block ? new_instance(&spare_structs, cls) : NULL;
    if (!structs) return Py_XDECREF(block), NULL;
    structs->ctype = ctype, structs->block = block, structs->data = data ? data : block->data;
    structs->count = count, structs->stride = ctype->size, structs->array = structs->weak_references = NULL;
    PyObject_GC_Track(structs);
    return structs;
}

static inline Structs *zeroed_structs(PyTypeObject *cls, cb_type *ctype, Py_ssize_t count) {
    return make_structs(cls, ctype, zeroed_block(count * ctype->size, 8), NULL, count);
}

static inline PyObject *view_structs(cb_type *ctype, Block *block, char *data, Py_ssize_t count) {
    return (PyObject *)make_structs((PyTypeObject *)ctype->cls, ctype, (Block *)Py_NewRef(block), data, count);
}

static void free_structs(Structs *structs) {
    PyObject_GC_UnTrack(structs);
    if (structs->weak_references) PyObject_ClearWeakRefs((PyObject *)structs);
    Py_XDECREF(structs->array);
    Py_DECREF(structs->block);
    free_object(&spare_structs, structs, is_generated(Py_TYPE(structs)));
}

static int traverse_structs(Structs *structs, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(structs));
    Py_VISIT(structs->block);
    return 0;
}

/* The class alone does not tell, because a program can assign to `__class__`. */
static inline bool holds(PyObject *value, const cb_type *ctype) {
    return ((PyObject *)Py_TYPE(value) == ctype->cls || is_structs(value)) && ((Structs *)value)->ctype == ctype;
}

/* As the function of this name in cuda.bindings._direct.structs. */
static inline bool are_usual(PyObject *value, const cb_type *ctype) {
    Structs *structs = (Structs *)value;
    return holds(value, ctype) && structs->count && structs->count <= MAX_OUTPUT_ITEMS && is_adjacent(structs) && !structs->block->readonly;
}

static int to_count(const char *owner, const char *name, PyObject *value, uint64_t *count) {
    cb_field field = {.owner = owner, .name = name};
    return to_integer(&field, value, 32, false, count) || check_count(&field, *count) ? -1 : 0;
}

static int require_writable(Structs *structs) {
    if (!structs->block->readonly) return 0;
    return PyErr_Format(PyExc_ValueError, "This %s instance is read-only", class_name((PyObject *)structs)), -1;
}

/* Gives the structs their version, unless one of them has any. */
static int set_version(Structs *structs) {
    char *first = structs->data + structs->ctype->version_offset;
    for (Py_ssize_t index = 0; index < structs->count; index++)
        if (*(uint32_t *)(first + index * structs->stride)) return 0;
    if (require_writable(structs)) return -1;
    for (Py_ssize_t index = 0; index < structs->count; index++)
        *(uint32_t *)(first + index * structs->stride) = structs->ctype->version;
    return 0;
}

/* Starts again with `size` zeroed structs, or with one for NULL. */
static int set_up_structs(Structs *structs, PyObject *size) {
    uint64_t count = 1;
    if (size && to_count(structs->ctype->name, "size", size, &count)) return -1;
    Block *block = zeroed_block(count * structs->ctype->size, 8);
    if (!block) return -1;
    LOCK(structs);
    structs->data = block->data, structs->count = (Py_ssize_t)count, structs->stride = structs->ctype->size;
    Py_CLEAR(structs->array);
    Py_SETREF(structs->block, block);
    return 0;
}

static PyObject *structs_zeros(PyTypeObject *cls, PyObject *size) {
    cb_type *ctype = description(cls);
    uint64_t count;
    return !ctype || to_count(ctype->name, "size", size, &count) ? NULL : (PyObject *)zeroed_structs(cls, ctype, count);
}

static NOINLINE PyObject *view_pinned(PyTypeObject *cls, cb_type *ctype, PyObject *pin, PyObject *kept) {
    Py_buffer *view = &((Pin *)pin)->view;
    bool has_structs = view->ndim == 1 && view->strides && view->itemsize == ctype->size;
    Py_ssize_t count = view->len / ctype->size, stride = has_structs ? view->strides[0] : ctype->size;
    if (!has_structs && !PyBuffer_IsContiguous(view, 'A'))
        return PyErr_Format(PyExc_ValueError, "a %s needs one contiguous buffer", ctype->name);
    Py_ssize_t reach = count ? (count - 1) * stride : 0;
    Block *block = foreign_block((char *)view->buf + Py_MIN(reach, 0), count ? Py_ABS(reach) + ctype->size : 0, pin);
    if (block) block->readonly = view->readonly, block->kept = Py_XNewRef(kept);
    Structs *structs = make_structs(cls, ctype, block, view->buf, count);
    if (structs && count > 1) structs->stride = stride;
    return (PyObject *)structs;
}

static PyObject *structs_over(PyTypeObject *cls, PyObject *args) {
    PyObject *buffer, *kept = NULL;
    cb_type *ctype = description(cls);
    if (!ctype || !PyArg_ParseTuple(args, "O|O!", &buffer, &PyDict_Type, &kept)) return NULL;
    OWNED pin = (PyObject *)pin_buffer(buffer, PyBUF_STRIDES);
    return pin ? view_pinned(cls, ctype, pin, kept) : NULL;
}

/* PyArg_ParseTupleAndKeywords for a vector call. It takes longer than the rest, so a lone argument is spared it. */
COLD static int parse_call(PyObject *const *args, Py_ssize_t count, PyObject *names, const char *format, char **parameters, ...) {
    OWNED positional = NULL;
    OWNED keywords = NULL;
    if (unpack_call(args, count, names, &positional, &keywords)) return -1;
    va_list outputs;
    va_start(outputs, parameters);
    int is_parsed = PyArg_VaParseTupleAndKeywords(positional, keywords, format, parameters, outputs);
    va_end(outputs);
    return is_parsed ? 0 : -1;
}

static PyObject *structs_from_buffer(PyTypeObject *cls, PyObject *const *args, Py_ssize_t given, PyObject *names) {
    PyObject *buffer = given == 1 && !names ? args[0] : NULL;
    cb_type *ctype = description(cls);
    if (!ctype || (!buffer && parse_call(args, given, names, "O:from_buffer", (char *[]){"buffer", NULL}, &buffer))) return NULL;
    OWNED pin = (PyObject *)pin_buffer(buffer, PyBUF_STRIDES);
    if (!pin) return NULL;
    Py_ssize_t length = ((Pin *)pin)->view.len;
    if (ctype->is_array ? length % ctype->size : length != ctype->size)
        return PyErr_Format(LengthError, "a %s takes %u bytes, and the buffer holds %zd", short_name(cls->tp_name), ctype->size, length);
    return view_pinned(cls, ctype, pin, NULL);
}

static PyObject *structs_from_ptr(PyTypeObject *cls, PyObject *const *args, Py_ssize_t given, PyObject *names) {
    static const cb_field field = {.owner = "from_ptr()", .name = "ptr"};
    static char *for_one[] = {"ptr", "readonly", "owner", NULL}, *for_array[] = {"ptr", "size", "readonly", "owner", NULL};
    PyObject *address = given == 1 && !names ? args[0] : NULL, *size = NULL, *owner = Py_None;
    int readonly = false;
    char *data;
    uint64_t count = 1;
    cb_type *ctype = description(cls);
    if (!ctype) return NULL;
    if (ctype->kind != CB_STRUCTS) return PyErr_Format(PyExc_TypeError, "a %s has no from_ptr", short_name(ctype->name));
    if (!address && (ctype->is_array ? parse_call(args, given, names, "O|OpO:from_ptr", for_array, &address, &size, &readonly, &owner)
                                     : parse_call(args, given, names, "O|pO:from_ptr", for_one, &address, &readonly, &owner)))
        return NULL;
    if ((size && to_count(field.owner, "size", size, &count)) || to_raw_address(&field, address, &data)) return NULL;
    if (!data) return complain(PyExc_ValueError, &field, "must not be null (0)"), NULL;
    bool is_copied = !ctype->is_array && owner == Py_None;
    Block *block = is_copied ? zeroed_block(ctype->size, 8) : foreign_block(data, count * ctype->size, owner == Py_None ? NULL : owner);
    if (block && is_copied) memcpy(block->data, data, block->size);
    if (block) block->readonly = readonly;
    return (PyObject *)make_structs(cls, ctype, block, NULL, count);
}

/* For a class of one struct, and for that of an array. */
static PyMethodDef from_ptr_methods[] = {
    {"from_ptr", METHOD(structs_from_ptr), METH_FASTCALL | METH_KEYWORDS,
     "from_ptr($type, /, ptr, readonly=False, owner=None)\n--\n\n"
     "A view of the struct at `ptr` that keeps `owner` alive, or a copy of it where there is no owner."},
    {"from_ptr", METHOD(structs_from_ptr), METH_FASTCALL | METH_KEYWORDS,
     "from_ptr($type, /, ptr, size=1, readonly=False, owner=None)\n--\n\n"
     "A view of the `size` structs at `ptr`, which keeps `owner` alive."},
};

/* Like a `classmethod`, but it binds to a generated class only once. */
typedef struct {
    PyObject_HEAD
    int is_array;
} FromPtr;

COLD static int init_from_ptr(FromPtr *descriptor, PyObject *args, PyObject *keywords) {
    return PyArg_ParseTupleAndKeywords(args, keywords, "p", (char *[]){"is_array", NULL}, &descriptor->is_array) ? 0 : -1;
}

COLD static PyObject *unbound_from_ptr(FromPtr *descriptor, void *unused) {
    return PyDescr_NewClassMethod(StructsType, &from_ptr_methods[descriptor->is_array]);
}

static PyObject *bind_from_ptr(FromPtr *descriptor, PyObject *instance, PyObject *owner) {
    PyTypeObject *cls = owner && PyType_Check(owner) ? (PyTypeObject *)owner : Py_TYPE(instance ? instance : (PyObject *)descriptor);
    PyMethodDef *method = &from_ptr_methods[descriptor->is_array];
    cb_type *ctype = is_generated(cls) ? description(cls) : NULL;
    if (!ctype) return PyCFunction_New(method, (PyObject *)cls);
    if (!OBSERVE(ctype->from_ptr)) PUBLISH(ctype->from_ptr, PyCFunction_New(method, ctype->cls));
    return Py_XNewRef(ctype->from_ptr);
}

static PyType_Spec from_ptr_spec = {
    "cuda.bindings._runtime.FromPtr", sizeof(FromPtr), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE,
    (PyType_Slot[]){
        {Py_tp_getset, (PyGetSetDef[]){{"__func__", (getter)unbound_from_ptr}, {0}}},
        {Py_tp_init, init_from_ptr},
        {Py_tp_descr_get, bind_from_ptr},
        {0},
    },
};

static PyObject *compare_structs(Structs *structs, PyObject *value, int operation) {
    if (operation != Py_EQ && operation != Py_NE) Py_RETURN_NOTIMPLEMENTED;
    Structs *other = (Structs *)value;
    bool is_equal = PyObject_TypeCheck(value, Py_TYPE(structs)) && other->ctype == structs->ctype && other->count == structs->count;
    for (Py_ssize_t index = 0; is_equal && other != structs && index < structs->count; index++)
        is_equal = !memcmp(structs->data + index * structs->stride, other->data + index * other->stride, structs->ctype->size);
    return Py_NewRef(is_equal == (operation == Py_EQ) ? Py_True : Py_False);
}

static PyObject *structs_array(Structs *structs, void *unused) {
    static PyObject *ndarray;
    if (!imported_once(&ndarray, "numpy", "ndarray")) return NULL;
    LOCK(structs);
    if (structs->array) return Py_NewRef(structs->array);
    Block *block = structs->block;
    OWNED dtype = PyObject_GetAttrString(structs->ctype->cls, "_dtype");
    Py_ssize_t offset = structs->count ? structs->data - block->data : 0;
    PyObject *array = dtype ? PyObject_CallFunction(ndarray, "nOOn(n)", structs->count, dtype, block, offset, structs->stride) : NULL;
    /* The collector cannot see through an array, so one that might be part of a cycle is not remembered. */
    if (!block->base && !block->kept) Py_XSETREF(structs->array, Py_XNewRef(array));
    return array;
}

/* For when the memory starts to keep something alive. */
static void forget_array(Structs *structs) {
    LOCK(structs);
    Py_CLEAR(structs->array);
}

static PyObject *structs_kept(Structs *structs, void *unused) {
    forget_array(structs);
    return Py_XNewRef(kept_by(structs->block));
}

static PyObject *structs_address(Structs *structs, void *unused) { return PyLong_FromVoidPtr(structs->data); }

static PyObject *structs_as_int(Structs *structs) {
    if (structs->count <= 1 || !structs->ctype->is_array) return structs_address(structs, NULL);
    return PyErr_Format(PyExc_TypeError, "int() takes one %s. For the address of an array, use .ptr", structs->ctype->name);
}

static Py_ssize_t count_structs(Structs *structs) { return structs->count; }

static PyObject *structs_item(Structs *structs, Py_ssize_t index) {
    if (index < 0 || index >= structs->count)
        return PyErr_Format(PyExc_IndexError, "the index is outside these %zd %s", structs->count, structs->ctype->name);
    char *data = structs->data + index * structs->stride;
    return (PyObject *)make_structs(Py_TYPE(structs), structs->ctype, (Block *)Py_NewRef(structs->block), data, 1);
}

/* Not through numpy, whose arrays would hide a cycle from the collector. */
static NOINLINE PyObject *structs_slice(Structs *structs, PyObject *slice) {
    Py_ssize_t first, end, step;
    if (PySlice_Unpack(slice, &first, &end, &step)) return NULL;
    Py_ssize_t count = PySlice_AdjustIndices(structs->count, &first, &end, step);
    char *data = structs->data + (count ? first * structs->stride : 0);
    Structs *view = make_structs(Py_TYPE(structs), structs->ctype, (Block *)Py_NewRef(structs->block), data, count);
    if (view && count > 1) view->stride = step * structs->stride;
    return (PyObject *)view;
}

static PyObject *structs_subscript(Structs *structs, PyObject *key) {
    int64_t index;
    if (read_short_int(key, &index)) return structs_item(structs, index < 0 ? index + structs->count : index);
    if (PySlice_Check(key)) return structs_slice(structs, key);
    return PyObject_CallMethod((PyObject *)structs, "_select", "(O)", key);
}

static int export_structs(PyObject *structs, Py_buffer *view, int flags) {
    OWNED array = PyObject_CallMethod(structs, "_buffer", NULL);
    return array ? PyObject_GetBuffer(array, view, flags) : -1;
}

static PyObject *structs_require_writable(Structs *structs, PyObject *unused) {
    return require_writable(structs) ? NULL : Py_NewRef(Py_None);
}

/* _runtime.pyi explains the private methods. */
static PyType_Spec structs_spec = {
    "cuda.bindings._runtime.Structs", sizeof(Structs), 0, BASE_CLASS,
    (PyType_Slot[]){
        {Py_tp_methods, (PyMethodDef[]){
            {"_describe", describe_structs, METH_VARARGS | METH_CLASS},
            {"_zeros", METHOD(structs_zeros), METH_O | METH_CLASS},
            {"_over", METHOD(structs_over), METH_VARARGS | METH_CLASS},
            {"from_buffer", METHOD(structs_from_buffer), METH_FASTCALL | METH_KEYWORDS | METH_CLASS,
             "from_buffer($type, /, buffer)\n--\n\nA view of a buffer's memory, read-only if that is."},
            {"_require_writable", METHOD(structs_require_writable), METH_NOARGS},
            {0},
        }},
        {Py_tp_getset, (PyGetSetDef[]){
            {"ptr", (getter)structs_address, NULL, "The address of the first struct. It is valid for as long as this object lives."},
            {"_array", (getter)structs_array},
            {"_kept", (getter)structs_kept},
            {0},
        }},
        {Py_tp_members, (PyMemberDef[]){{"__weaklistoffset__", T_PYSSIZET, offsetof(Structs, weak_references), READONLY}, {0}}},
        {Py_tp_new, new_from_python},
        {Py_tp_init, init_from_python},
        {Py_tp_dealloc, free_structs},
        {Py_tp_traverse, traverse_structs},
        {Py_tp_richcompare, compare_structs},
        {Py_tp_iter, PySeqIter_New},
        {Py_nb_int, structs_as_int},
        {Py_sq_length, count_structs},
        {Py_sq_item, structs_item},
        {Py_mp_subscript, structs_subscript},
        {Py_bf_getbuffer, export_structs},
        GET_ATTRIBUTE_SLOT,
        {0},
    },
};
