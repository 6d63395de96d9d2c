/* The attributes of a record. */

/* The array that was assigned to a pointer member, unless C or a union's other arm has overwritten the pointer. A new
 * reference, or NULL with no exception. */
static Block *own_array(Record *record, const cb_field *field) {
    char **place = (char **)(record->data + field->offset);
    PyObject *block = kept_at(record->block, place);
    if (block && !(Py_IS_TYPE(block, BlockType) && ((Block *)block)->data == *place)) Py_CLEAR(block);
    return (Block *)block;
}

/* Where to remember a member's view. The record must be locked. */
static inline PyObject **view_of(Record *record, const cb_field *field) {
    if (!record->views && !(record->views = PyMem_Calloc(record->ctype->length, sizeof(PyObject *))))
        return (PyObject **)PyErr_NoMemory();
    return &record->views[field->position];
}

static NOINLINE int remember_view(Record *record, const cb_field *field, PyObject *view) {
    LOCK(record);
    PyObject **place = view_of(record, field);
    if (place) Py_XSETREF(*place, Py_XNewRef(view));
    return place ? 0 : -1;
}

static inline PyObject *remembered_view(Record *record, const cb_field *field) {
    LOCK(record);
    return record->views ? Py_XNewRef(record->views[field->position]) : NULL;
}

/* A new list of an array's items. Where those are live views they are made once, and serve while it stays in place. */
static PyObject *list_items(Record *record, const cb_field *field, char *items, Py_ssize_t count, Block *owner) {
    cb_type *element = field->type->element;
    OWNED list = load_items(element, items, count, owner);
    if (!list || !count || (element->kind != CB_RECORD && element->kind != CB_HANDLE)) return Py_XNewRef(list);
    return remember_view(record, field, list) ? NULL : PyList_GetSlice(list, 0, count);
}

static NOINLINE PyObject *load_list(Record *record, const cb_field *field) {
    cb_type *element = field->type->element;
    LOCK(record->block); /* Another thread may be assigning a list, which frees this one. */
    char *items = field->type->kind == CB_ARRAY ? record->data + field->offset : *(char **)(record->data + field->offset);
    OWNED before = items ? remembered_view(record, field) : NULL;
    if (before && PyList_CheckExact(before)) {
        PyObject *first = PyList_GET_ITEM(before, 0);
        if (items == (element->kind == CB_RECORD ? ((Record *)first)->data : ((Handle *)first)->place))
            return PyList_GetSlice(before, 0, PY_SSIZE_T_MAX);
    }
    if (field->type->kind == CB_ARRAY) return list_items(record, field, items, field->type->length, record->block);
    if (!items && !(field->flags & CB_REPLACED)) return PyList_New(0);
    OWNED own = items ? (PyObject *)own_array(record, field) : NULL;
    if (own) return list_items(record, field, ((Block *)own)->data, ((Block *)own)->size / element->size, (Block *)own);

    /* The library sets the pointer, and only a sibling member tells the length. Until then the items read as null. */
    const cb_field *counter = field->count ? &record->ctype->members[field->count - 1] : NULL;
    uint64_t count = field->extra + (counter ? read_typed(counter->type, record->data + counter->offset) : 0);
    if (check_count(field, count)) return NULL;
    if (items) return load_items(element, items, count, record->block);
    OWNED zeros = (PyObject *)zeroed_block(count * element->size, element->alignment);
    return zeros ? load_items(element, ((Block *)zeros)->data, count, NULL) : NULL;
}

static NOINLINE PyObject *load_view(Record *record, const cb_field *field) {
    PyObject *view = load(field->type, record->data + field->offset, record->block);
    if (view && remember_view(record, field, view)) Py_CLEAR(view);
    return view;
}

/* A class can inherit from two records, but its instances are only one of them. */
static INLINE bool has_member(Record *record, const cb_field *field) {
    return (uintptr_t)field - (uintptr_t)record->ctype->members < record->ctype->length * sizeof *field;
}

static inline int require_member(Record *record, const cb_field *field) {
    return has_member(record, field) ? 0 : REFUSE(PyExc_TypeError, field, "is no member of a %s", short_name(record->ctype->name));
}

static NOINLINE PyObject *get_member(Record *record, const cb_field *field) {
    if (require_member(record, field)) return NULL;
    char *place = record->data + field->offset;
    uint8_t kind = field->type->kind;
    if (field->bit_width) return load_bits(field, place);
    if (kind == CB_INTEGER) return load_integer(field->type, place);
    if (kind == CB_RECORD || kind == CB_HANDLE) {
        PyObject *view = remembered_view(record, field);
        return view ? view : load_view(record, field);
    }
    return kind == CB_LIST || kind == CB_ARRAY ? load_list(record, field) : load(field->type, place, record->block);
}

/* A loop that assigns lists of one length can reuse the array, while only this member refers to that. */
static INLINE bool overwrite_list(Record *record, const cb_field *field, PyObject *value) {
    Block *block = HAS_GIL && record->views ? (Block *)record->views[field->position] : NULL;
    if (!block || !Py_IS_TYPE(block, BlockType) || block->data != *(char **)(record->data + field->offset)) return false;
    cb_type *element = field->type->element;
    /* The references are in `views` and in `kept`. */
    return Py_REFCNT(block) == 2 && !block->kept && overwrite_items(element, block->data, block->count, value);
}

static NOINLINE int set_list(Record *record, const cb_field *field, PyObject *value) {
    char *place = record->data + field->offset;
    if (store(field, field->type, place, value, record->block)) return -1;
    OWNED block = (PyObject *)own_array(record, field);
    if (block) ((Block *)block)->count = ((Block *)block)->size / field->type->element->size;
    if (remember_view(record, field, block && !((Block *)block)->kept ? block : NULL)) return -1;
    if (!field->count || field->flags & CB_REPLACED) return 0;
    /* Even an empty list leaves a block, by which a call can check the count. */
    if (!block && (!(block = (PyObject *)foreign_block(NULL, 0, NULL)) || keep(record->block, place, block))) return -1;
    ((Block *)block)->member = (cb_field *)field, ((Block *)block)->counter = &record->ctype->members[field->count - 1];
    return 0;
}

static NOINLINE int set_member(Record *record, PyObject *value, const cb_field *field) {
    if (require_member(record, field)) return -1;
    if (!value) return REFUSE(PyExc_AttributeError, field, "is part of a C struct and cannot be deleted");
    char *place = record->data + field->offset;
    if (field->bit_width) return store_bits(field, place, value);
    if (field->type->kind <= CB_HANDLE) return store_scalar(field, field->type, place, value);
    return field->type->kind == CB_LIST ? set_list(record, field, value) : store(field, field->type, place, value, record->block);
}

/* The commonest kinds of member have accessors of their own, which leave all but the usual case to those above. */

#define INTEGER_ACCESSORS(type, is_signed)                                                                              \
    static PyObject *get_##type(Record *record, const cb_field *field) {                                                \
        if (!has_member(record, field)) return get_member(record, field);                                               \
        return new_integer((uint64_t)*(type *)(record->data + field->offset), is_signed);                               \
    }                                                                                                                   \
    static int set_##type(Record *record, PyObject *value, const cb_field *field) {                                     \
        int64_t number;                                                                                                 \
        if (!value || !read_short_int(value, &number) || !fits(number, 8 * sizeof(type), is_signed) || !has_member(record, field)) \
            return set_member(record, value, field);                                                                    \
        return *(type *)(record->data + field->offset) = (type)number, 0;                                               \
    }
INTEGER_ACCESSORS(int32_t, true)
INTEGER_ACCESSORS(uint32_t, false)
INTEGER_ACCESSORS(uint64_t, false)

static PyObject *get_view(Record *record, const cb_field *field) {
    PyObject *view = has_member(record, field) ? remembered_view(record, field) : NULL;
    return view ? view : get_member(record, field);
}

static PyObject *get_integers(Record *record, const cb_field *field) {
    if (!has_member(record, field)) return get_member(record, field);
    return load_items(field->type->element, record->data + field->offset, field->type->length, NULL);
}

static int set_integers(Record *record, PyObject *value, const cb_field *field) {
    const cb_type *type = field->type;
    bool is_plain = value && has_member(record, field) && !record->block->kept;
    return is_plain && overwrite_items(type->element, record->data + field->offset, type->length, value) ? 0 : set_member(record, value, field);
}

static PyObject *get_float(Record *record, const cb_field *field) {
    if (!has_member(record, field)) return get_member(record, field);
    char *place = record->data + field->offset;
    return PyFloat_FromDouble(field->type->size == 8 ? *(double *)place : *(float *)place);
}

static int set_float(Record *record, PyObject *value, const cb_field *field) {
    cb_slot slot;
    if (!value || !PyFloat_CheckExact(value) || !read_float(field->type, value, &slot) || !has_member(record, field))
        return set_member(record, value, field);
    return write_integer(record->data + field->offset, field->type->size, slot.u), 0;
}

static int set_address(Record *record, PyObject *value, const cb_field *field) {
    int64_t number;
    if (!value || !read_short_int(value, &number) || number < 0 || record->block->kept || !has_member(record, field))
        return set_member(record, value, field);
    return *(int64_t *)(record->data + field->offset) = number, 0;
}

static int set_array_pointer(Record *record, PyObject *value, const cb_field *field) {
    return value && has_member(record, field) && overwrite_list(record, field, value) ? 0 : set_member(record, value, field);
}

static PyGetSetDef accessors_of(cb_field *field) {
    const cb_type *type = field->type;
#define ACCESSORS(get, set) (PyGetSetDef){field->name, (getter)get, (setter)set, NULL, field}
    switch (field->bit_width ? CB_BOOL : type->kind) {
    case CB_INTEGER:
        if (type->size == 4) return type->is_signed ? ACCESSORS(get_int32_t, set_int32_t) : ACCESSORS(get_uint32_t, set_uint32_t);
        return type->size == 8 && !type->is_signed ? ACCESSORS(get_uint64_t, set_uint64_t) : ACCESSORS(get_member, set_member);
    case CB_FLOAT: return ACCESSORS(get_float, set_float);
    case CB_HANDLE:
    case CB_RECORD: return ACCESSORS(get_view, set_member);
    case CB_ADDRESS:
    case CB_KERNEL_PARAMS: return ACCESSORS(get_uint64_t, set_address);
    case CB_ARRAY: return type->element->kind == CB_INTEGER ? ACCESSORS(get_integers, set_integers) : ACCESSORS(get_member, set_member);
    case CB_LIST: return ACCESSORS(get_member, set_array_pointer);
    default: return ACCESSORS(get_member, set_member);
    }
}

/* A repr shows every arm of a union, so it follows no pointer that it did not make. */
COLD static PyObject *show_member(Record *record, const cb_field *field) {
    uint8_t kind = field->type->kind;
    bool is_opaque = kind == CB_ADDRESS || kind == CB_STRING || kind == CB_KERNEL_PARAMS;
    void **place = (void **)(record->data + field->offset);
    if (kind == CB_LIST) {
        if (!*place) return PyUnicode_FromFormat("%s : []", field->name);
        OWNED own = (PyObject *)own_array(record, field);
        is_opaque = !own;
    }
    OWNED value = is_opaque ? PyLong_FromVoidPtr(*place) : get_member(record, field);
    OWNED text = !value ? NULL : is_opaque ? PyNumber_ToBase(value, 16) : PyObject_Repr(value);
    if (!text || kind != CB_RECORD) return text ? PyUnicode_FromFormat("%s : %U", field->name, text) : NULL;
    OWNED lines = PyUnicode_FromFormat(PyUnicode_GET_LENGTH(text) ? "%s :\n%U" : "%s :", field->name, text);
    return lines ? PyObject_CallMethod(lines, "replace", "ss", "\n", "\n    ") : NULL;
}

COLD static PyObject *show_record(Record *record) {
    OWNED lines = PyList_New(0);
    for (uint32_t index = 0; lines && index < record->ctype->length; index++)
        if (append_new(lines, show_member(record, &record->ctype->members[index]))) return NULL;
    return lines ? joined("\n", lines) : NULL;
}
