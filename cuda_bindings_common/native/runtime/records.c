/* Structs and unions of the tuple convention. */

static Spares spare_records;

/* Takes over the reference to `block`, which is NULL after a failure. */
static NOINLINE Record *make_record(PyTypeObject *cls, cb_type *ctype, Block *block, char *view) {
    Record *record = block ? new_instance(&spare_records, cls) : NULL;
    if (!record) return Py_XDECREF(block), NULL;
    record->ctype = ctype, record->block = block, record->views = NULL, record->address_method = NULL;
    record->data = view ? view : block->data, record->is_whole = !view;
    PyObject_GC_Track(record);
    return record;
}

static inline Record *zeroed_record(PyTypeObject *cls, cb_type *ctype) {
    return make_record(cls, ctype, zeroed_block(ctype->size, ctype->alignment), NULL);
}

static PyObject *load_record(cb_type *ctype, char *place, Block *owner) {
    PyTypeObject *cls = (PyTypeObject *)ctype->cls;
    Record *record = owner ? make_record(cls, ctype, (Block *)Py_NewRef(owner), place) : zeroed_record(cls, ctype);
    if (record && !owner) memcpy(record->data, place, ctype->size);
    return (PyObject *)record;
}

static void forget_views(Record *record) {
    Py_CLEAR(record->address_method);
    PyObject **views = record->views;
    if (!views) return;
    record->views = NULL;
    for (uint32_t index = 0; index < record->ctype->length; index++) Py_XDECREF(views[index]);
    PyMem_Free(views);
}

/* Makes the record stand for the memory at `address`, unless that is null. */
static int set_up_record(Record *record, PyObject *address) {
    cb_field field = {.owner = record->ctype->name, .name = "_ptr"};
    char *place = NULL;
    if (address && address != Py_None && to_raw_address(&field, address, &place)) return -1;
    if (!place) return 0;
    LOCK(record);
    record->data = place, record->is_whole = false;
    forget_views(record);
    return 0;
}

static void free_record(Record *record) {
    PyObject_GC_UnTrack(record);
    forget_views(record);
    Py_DECREF(record->block);
    free_object(&spare_records, record, is_generated(Py_TYPE(record)));
}

static int traverse_record(Record *record, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(record));
    Py_VISIT(record->block);
    Py_VISIT(record->address_method);
    for (uint32_t index = 0; record->views && index < record->ctype->length; index++) Py_VISIT(record->views[index]);
    return 0;
}

static inline int require_record(const cb_field *field, const cb_type *ctype, PyObject *value) {
    if (is_record(value) && ((Record *)value)->ctype->family == ctype->family) return 0;
    return WRONG_CLASS(field, ctype, "", value);
}

static PyObject *record_address(Record *record, PyObject *unused) { return PyLong_FromVoidPtr(record->data); }

static PyObject *show_record(Record *record);

static PyType_Spec record_spec = {
    "cuda.bindings._runtime.Record", sizeof(Record), 0, BASE_CLASS,
    (PyType_Slot[]){
        {Py_tp_doc, "A C struct or union. A nested member is a live view that keeps its memory alive."},
        {Py_tp_methods, (PyMethodDef[]){{"getPtr", METHOD(record_address), METH_NOARGS, "The address of the struct."}, {0}}},
        {Py_tp_new, new_from_python},
        {Py_tp_init, init_from_python},
        {Py_tp_dealloc, free_record},
        {Py_tp_traverse, traverse_record},
        {Py_tp_repr, show_record},
        GET_ATTRIBUTE_SLOT,
        {0},
    },
};
