/* Moves a value of any described type between C memory and Python. */

static PyObject *load_items(cb_type *element, char *place, Py_ssize_t count, Block *owner);

/* With an owner, handles and records are live views of its memory. With NULL they are copies. */
static PyObject *load(cb_type *ctype, void *place, Block *owner) {
    switch (ctype->kind) {
    case CB_INTEGER: return load_integer(ctype, place);
    case CB_HANDLE: return load_handle(ctype, place, owner);
    case CB_ENUM: return load_enum(ctype, place);
    case CB_RECORD: return load_record(ctype, place, owner);
    case CB_FLOAT: return PyFloat_FromDouble(ctype->size == 8 ? *(double *)place : *(float *)place);
    case CB_BOOL: return PyBool_FromLong(read_typed(ctype, place) != 0);
    case CB_STRING: return *(char **)place ? PyBytes_FromString(*(char **)place) : Py_NewRef(Py_None);
    case CB_BYTES: return PyBytes_FromStringAndSize(place, ctype->size);
    case CB_TEXT: return PyBytes_FromStringAndSize(place, strnlen(place, ctype->size));
    case CB_STR: return decoded(*(char **)place, PY_SSIZE_T_MAX);
    case CB_STR_ARRAY: return decoded(place, ctype->size);
    case CB_ARRAY: return load_items(ctype->element, place, ctype->length, owner);
    default: return new_integer(*(uintptr_t *)place, false);
    }
}

static NOINLINE PyObject *load_items(cb_type *element, char *place, Py_ssize_t count, Block *owner) {
    PyObject *list = PyList_New(count);
    for (Py_ssize_t index = 0; list && index < count; index++) {
        char *at = place + index * element->size;
        PyObject *item = element->kind == CB_INTEGER ? load_integer(element, at) : load(element, at, owner);
        if (item) PyList_SET_ITEM(list, index, item);
        else Py_CLEAR(list);
    }
    return list;
}

static Block *pack_items(const cb_field *field, cb_type *element, PyObject *items);

static int to_pointer(const cb_field *field, cb_type *ctype, PyObject *value, void **out, PyObject **target) {
    if (ctype->kind == CB_ADDRESS) return to_address(field, value, out, target);
    if (ctype->kind == CB_KERNEL_PARAMS) return to_kernel_params(field, value, out, NULL, target);
    if (ctype->kind == CB_STR) return to_utf8(field, value, out, target) < 0 ? -1 : 0;
    if (value == Py_None && (ctype->kind == CB_LIST || field->flags & CB_NULLABLE)) return 0;
    if (ctype->kind == CB_STRING) return to_string(field, value, out, target);
    OWNED items = as_tuple(field, value);
    if (!items || !PyTuple_GET_SIZE(items)) return items ? 0 : -1;
    if (!(*target = (PyObject *)pack_items(field, ctype->element, items))) return -1;
    *out = ((Block *)*target)->data;
    return 0;
}

static NOINLINE int store_pointer(const cb_field *field, cb_type *ctype, void **place, PyObject *value, Block *owner) {
    void *pointer = NULL;
    OWNED target = NULL;
    if (to_pointer(field, ctype, value, &pointer, &target)) return -1;
    if (!target && !owner->kept) return *place = pointer, 0;
    LOCK(owner);
    /* `s.pointer += offset` passes a bare address, which must not free what it points into. */
    OWNED before = kept_at(owner, place);
    if ((target || !(pointer == *place || points_into(before, pointer))) && keep(owner, place, target)) return -1;
    *place = pointer;
    return 0;
}

/* Whether an item of an array can be written as it is, and with what number unless it is a record. Never raises. */
static INLINE bool read_item(const cb_type *element, uint8_t kind, PyObject *item, cb_slot *slot) {
    if (kind == CB_FLOAT) return PyFloat_CheckExact(item) && read_float(element, item, slot);
    if (kind == CB_INTEGER) return read_short_int(item, &slot->i) && fits(slot->i, element->size * 8, element->is_signed);
    if ((PyObject *)Py_TYPE(item) != element->cls) return false;
    if (kind == CB_RECORD) return ((Record *)item)->is_whole && !((Record *)item)->block->kept;
    return slot->u = ((Handle *)item)->storage, ((Handle *)item)->place == &((Handle *)item)->storage;
}

/* `kind` is a constant, so that each kind gets loops of its own. */
static INLINE bool overwrite_each(const cb_type *element, uint8_t kind, char *place, Py_ssize_t count, PyObject **items) {
    cb_slot slot = {0};
    uint32_t size = element->size;
    for (Py_ssize_t index = 0; index < count; index++)
        if (!read_item(element, kind, items[index], &slot)) return false;
    for (Py_ssize_t index = 0; index < count; index++, place += size) {
        if (kind == CB_RECORD) memmove(place, ((Record *)items[index])->data, size);
        else if (kind == CB_HANDLE) write_integer(place, size, ((Handle *)items[index])->storage);
        else read_item(element, kind, items[index], &slot), write_integer(place, size, slot.u);
    }
    return true;
}

/* Overwrites an array from a list or tuple of exactly `count` plain items: numbers that fit, or handles or records of the
 * very class that point at nothing of Python's. Otherwise it does nothing, and never raises. */
static NOINLINE bool overwrite_items(const cb_type *element, char *place, Py_ssize_t count, PyObject *value) {
    if (!PyList_CheckExact(value) && !PyTuple_CheckExact(value)) return false;
    LOCK(value);
    PyObject **items = PySequence_Fast_ITEMS(value);
    if (Py_SIZE(value) != count) return false;
    if (element->kind == CB_RECORD) return overwrite_each(element, CB_RECORD, place, count, items);
    if (element->kind == CB_HANDLE) return overwrite_each(element, CB_HANDLE, place, count, items);
    if (element->kind == CB_FLOAT) return overwrite_each(element, CB_FLOAT, place, count, items);
    return (element->kind == CB_INTEGER || element->kind == CB_ENUM) && overwrite_each(element, CB_INTEGER, place, count, items);
}

static NOINLINE int store_array(const cb_field *field, cb_type *ctype, char *place, PyObject *value, Block *owner) {
    if (!owner->kept && overwrite_items(ctype->element, place, ctype->length, value)) return 0;
    OWNED items = as_tuple(field, value);
    if (!items) return -1;
    if (PyTuple_GET_SIZE(items) != ctype->length)
        return REFUSE(LengthError, field, "takes exactly %u items, not %zd", ctype->length, PyTuple_GET_SIZE(items));
    OWNED packed = (PyObject *)pack_items(field, ctype->element, items);
    return packed ? copy_memory(owner, place, (Block *)packed, ((Block *)packed)->data, ctype->size) : -1;
}

/* Writes `value` into `owner`'s memory, wholly or, if it raises, not at all. */
static int store(const cb_field *field, cb_type *ctype, char *place, PyObject *value, Block *owner) {
    if (ctype->kind <= CB_HANDLE) return store_scalar(field, ctype, place, value);
    switch (ctype->kind) {
    case CB_RECORD:
        if (require_record(field, ctype, value)) return -1;
        return copy_memory(owner, place, ((Record *)value)->block, ((Record *)value)->data, ctype->size);
    case CB_BYTES:
    case CB_TEXT: return store_chars(field, ctype, place, value) < 0 ? -1 : 0;
    case CB_STR_ARRAY: return store_str(field, ctype->size, place, value);
    case CB_ARRAY: return store_array(field, ctype, place, value, owner);
    default: return store_pointer(field, ctype, (void **)place, value, owner);
    }
}

/* A C array of a tuple's items, which keeps alive whatever they point at. */
static NOINLINE Block *pack_items(const cb_field *field, cb_type *element, PyObject *items) {
    Block *block = zeroed_block(PyTuple_GET_SIZE(items) * element->size, element->alignment);
    if (block && overwrite_items(element, block->data, PyTuple_GET_SIZE(items), items)) return block;
    bool is_text = element->kind == CB_STRING || element->kind == CB_STR;
    if (block && is_text) attach(block, &block->base, Py_NewRef(items));
    for (Py_ssize_t index = 0; block && index < PyTuple_GET_SIZE(items); index++) {
        PyObject *item = PyTuple_GET_ITEM(items, index);
        char *place = block->data + index * element->size;
        if (element->kind == CB_STRING && PyBytes_Check(item)) *(char **)place = PyBytes_AS_STRING(item);
        else if (store(field, element, place, item, block)) Py_CLEAR(block);
    }
    return block;
}
