/* The descriptor of a member of the direct convention's structs. It does the common cases itself, and leaves the rest
 * to `read` and `write` in its subclasses, which are in cuda.bindings._direct.members. */

typedef struct Member {
    PyObject_HEAD
    cb_type *owner;         /* NULL until it is placed */
    PyTypeObject *cls;      /* the owner's */
    cb_type *type;          /* of one item */
    cb_type number;
    cb_field field;
    uint32_t length;        /* of an array within the struct */
    bool is_pointer, is_number, is_integer, is_nested;
    struct Member *counter; /* says how many items are in use */
    PyObject *name, *item_dtype;
} Member;

/* A class's members live as long as its description does: for good. */
COLD static PyObject *place_member(Member *member, PyObject *args) {
    PyTypeObject *owner;
    PyObject *name, *label, *item, *counter;
    int is_pointer;
    if (!PyArg_ParseTuple(args, "O!UUIOIpO", &PyType_Type, &owner, &name, &label, &member->field.offset, &item,
                          &member->length, &is_pointer, &counter))
        return NULL;
    if (PyType_Check(item)) {
        if (!(member->type = description((PyTypeObject *)item))) return NULL;
    } else {
        const char *code = PyUnicode_AsUTF8(item);
        if (!code) return NULL;
        member->number = code[0] != 'S'  ? number_type(code)
                         : member->length ? (cb_type){.kind = CB_STR_ARRAY, .size = member->length}
                                          : (cb_type){.kind = CB_STR, .size = sizeof(char *)};
        member->type = &member->number;
    }
    if (!(member->item_dtype = PyObject_GetAttrString((PyObject *)member, "item_dtype"))) return NULL;
    member->counter = PyObject_TypeCheck(counter, MemberType) ? (Member *)Py_NewRef(counter) : NULL;
    member->name = Py_NewRef(name), member->is_pointer = is_pointer, member->field.owner = "setattr()";
    member->is_number = member->type->kind <= CB_INTEGER && !member->length && !is_pointer;
    member->is_integer = member->is_number && member->type->kind == CB_INTEGER;
    member->is_nested = member->type->kind == CB_STRUCTS && !member->length && !is_pointer;
    if (!(member->field.name = PyUnicode_AsUTF8(Py_NewRef(label))) || !(member->owner = description(owner))) return NULL;
    member->cls = (PyTypeObject *)member->owner->cls;
    Py_RETURN_NONE;
}

static inline int require_owner(Member *member, PyObject *instance) {
    if (member->owner && holds(instance, member->owner)) return 0;
    return PyErr_Format(PyExc_TypeError, "this is no member of a %s", class_name(instance)), -1;
}

/* This member of each of the structs. */
static NOINLINE PyObject *column_of(Member *member, Structs *structs) {
    OWNED array = structs_array(structs, NULL);
    return array ? PyObject_GetItem(array, member->name) : NULL;
}

static inline uint64_t items_in_use(Member *member, Structs *structs) {
    Member *counter = member->counter;
    return counter ? read_typed(counter->type, structs->data + counter->field.offset) : Py_MAX(member->length, 1);
}

/* What was assigned to a pointer member, while the pointer is still to that. NULL may come with no exception. */
static PyObject *assigned_items(Member *member, Structs *structs, char **place) {
    static PyObject *ndarray;
    OWNED target = kept_at(structs->block, place);
    cb_type *type = member->type;
    /* The count may have been raised since, by the caller or by a library that wants more room. */
    uint64_t count = items_in_use(member, structs);
    if (target && is_structs(target) && ((Structs *)target)->data == *place)
        return view_structs(type, ((Structs *)target)->block, *place, Py_MIN(count, (uint64_t)((Structs *)target)->count));
    Block *block = (Block *)target;
    if (!target || !Py_IS_TYPE(target, BlockType) || block->data != *place) return NULL;
    count = Py_MIN(count, (uint64_t)block->size / type->size);
    if (type->kind == CB_STRUCTS) return view_structs(type, block, *place, count);
    OWNED length = imported_once(&ndarray, "numpy", "ndarray") ? new_integer(count, false) : NULL;
    return length ? PyObject_Vectorcall(ndarray, (PyObject *[]){length, member->item_dtype, target}, 3, NULL) : NULL;
}

static NOINLINE PyObject *get_other(Member *member, Structs *structs) {
    cb_type *type = member->type;
    char *place = structs->data + member->field.offset;
    bool is_one = structs->count && !member->owner->is_array;
    if (member->is_pointer) {
        LOCK(structs->block); /* Another thread may be assigning an array, which frees this one. */
        if (structs->count && (!*(void **)place || !items_in_use(member, structs))) return PyList_New(0);
        PyObject *items = structs->count ? assigned_items(member, structs, (char **)place) : NULL;
        if (items || PyErr_Occurred()) return items;
    } else if (type->kind == CB_STR && structs->count) {
        return load(type, place, NULL);
    } else if (type->kind == CB_STR_ARRAY && is_one) {
        return decoded(place, type->size);
    } else if (type->kind == CB_STRUCTS && is_one) {
        return view_structs(type, structs->block, place, Py_MIN(items_in_use(member, structs), Py_MAX(member->length, 1)));
    }
    OWNED column = column_of(member, structs);
    bool is_plain = !member->is_pointer && type->kind != CB_STR && (member->length || type->kind != CB_STRUCTS);
    if (!column || (is_plain && member->owner->is_array)) return Py_XNewRef(column);
    static PyObject *read;
    if (!imported_once(&read, "cuda.bindings._direct.members", "read")) return NULL;
    return PyObject_Vectorcall(read, (PyObject *[]){(PyObject *)member, (PyObject *)structs, column}, 3, NULL);
}

static NOINLINE PyObject *get_any(Member *member, PyObject *instance) {
    if (!instance || instance == Py_None) return Py_NewRef(member);
    if (require_owner(member, instance)) return NULL;
    Structs *structs = (Structs *)instance;
    if (!member->is_number || structs->count != 1) return get_other(member, structs);
    char *place = structs->data + member->field.offset;
    return member->number.kind == CB_INTEGER ? load_integer(&member->number, place) : load(&member->number, place, NULL);
}

/* Whether `instance` is one struct of exactly the member's class. */
static INLINE bool is_one_owner(Member *member, PyObject *instance) {
    Structs *structs = (Structs *)instance;
    return instance && Py_TYPE(instance) == member->cls && structs->ctype == member->owner && structs->count == 1;
}

static PyObject *get_struct_member(Member *member, PyObject *instance, PyObject *cls) {
    if (!member->is_integer || !is_one_owner(member, instance)) return get_any(member, instance);
    return load_integer(&member->number, ((Structs *)instance)->data + member->field.offset);
}

static void set_count(Member *member, Structs *structs, uint64_t count) {
    Member *counter = member->counter;
    if (counter) write_integer(structs->data + counter->field.offset, counter->type->size, count);
}

/* These three take one struct. They return 1 once they have assigned the value, and 0 if it is none of theirs. */

static NOINLINE int set_text(Member *member, Structs *structs, char *place, PyObject *value) {
    if (member->type->kind == CB_STR_ARRAY)
        return !PyUnicode_Check(value) ? 0 : store_str(&member->field, member->length, place, value) ? -1 : 1;
    void *text = NULL;
    OWNED encoded = NULL;
    if (value != Py_None && to_utf8(&member->field, value, &text, &encoded) < 0) return -1;
    if (keep(structs->block, place, encoded ? encoded : text ? value : NULL)) return -1;
    return *(void **)place = text, 1;
}

static int set_pointed_at(Member *member, Structs *structs, char *place, PyObject *value) {
    cb_type *type = member->type, *counter = member->counter->type;
    bool is_array = holds(value, type) && is_adjacent((Structs *)value);
    Py_ssize_t count = is_array ? ((Structs *)value)->count : PyList_CheckExact(value) ? PyList_GET_SIZE(value) : 0;
    if (!count || !fits(count, counter->size * 8, counter->is_signed)) return 0;
    OWNED target = is_array ? view_structs(type, ((Structs *)value)->block, ((Structs *)value)->data, count)
                            : (PyObject *)zeroed_block(count * type->size, 8);
    if (!target) return -1;
    char *items = is_array ? ((Structs *)target)->data : ((Block *)target)->data;
    if (!is_array && !overwrite_items(type, items, count, value)) return 0;
    LOCK(structs->block);
    if (keep(structs->block, place, target)) return -1;
    return *(char **)place = items, set_count(member, structs, count), 1;
}

static int set_within(Member *member, Structs *structs, char *place, PyObject *value) {
    cb_type *type = member->type;
    Structs *source = (Structs *)value;
    Py_ssize_t count = Py_MAX(member->length, 1);
    if (type->kind != CB_STRUCTS) {
        if (!member->length || !overwrite_items(type, place, count, value)) return 0;
    } else if (!holds(value, type) || source->count != count || !is_adjacent(source)) {
        return 0;
    } else if (copy_memory(structs->block, place, source->block, source->data, count * type->size)) {
        return -1;
    }
    return set_count(member, structs, count), 1;
}

static NOINLINE int set_other(Member *member, Structs *structs, PyObject *value) {
    if (structs->count == 1 && !member->is_number) {
        char *place = structs->data + member->field.offset;
        bool is_text = member->type->kind == CB_STR || member->type->kind == CB_STR_ARRAY;
        int done = (member->is_pointer ? set_pointed_at : is_text ? set_text : set_within)(member, structs, place, value);
        if (structs->array && structs->block->kept) forget_array(structs);
        if (done) return done < 0 ? -1 : 0;
    }
    static PyObject *write;
    OWNED column = imported_once(&write, "cuda.bindings._direct.members", "write") ? column_of(member, structs) : NULL;
    PyObject *arguments[] = {(PyObject *)member, (PyObject *)structs, column, value};
    OWNED done = column ? PyObject_Vectorcall(write, arguments, 4, NULL) : NULL;
    return done ? 0 : -1;
}

static NOINLINE int set_any(Member *member, PyObject *instance, PyObject *value) {
    Structs *structs = (Structs *)instance;
    if (require_owner(member, instance) || require_writable(structs)) return -1;
    if (!value) return REFUSE(PyExc_AttributeError, &member->field, "is part of a C struct and cannot be deleted");
    if (!member->is_number || !(PyLong_Check(value) || PyFloat_CheckExact(value))) return set_other(member, structs, value);
    cb_slot slot;
    if (to_scalar(&member->field, &member->number, value, &slot)) return -1;
    if (structs->count == 1) return write_integer(structs->data + member->field.offset, member->number.size, slot.u), 0;
    Py_ssize_t count = member->owner->is_array ? structs->count : Py_MIN(structs->count, 1);
    for (char *place = structs->data + member->field.offset; count--; place += structs->stride)
        write_integer(place, member->number.size, slot.u);
    return 0;
}

static int set_struct_member(Member *member, PyObject *instance, PyObject *value) {
    Structs *structs = (Structs *)instance, *source = (Structs *)value;
    if (!value || !is_one_owner(member, instance) || structs->block->readonly) return set_any(member, instance, value);
    char *place = structs->data + member->field.offset;
    cb_slot slot;
    if (member->is_integer && read_short_int(value, &slot.i) && fits(slot.i, member->number.size * 8, member->number.is_signed))
        return write_integer(place, member->number.size, slot.u), 0;
    if (member->is_number && PyFloat_CheckExact(value) && read_float(&member->number, value, &slot))
        return write_integer(place, member->number.size, slot.u), 0;
    if (member->is_nested && (PyObject *)Py_TYPE(value) == member->type->cls && source->ctype == member->type && source->count == 1 &&
        !source->block->kept && !structs->block->kept)
        return memmove(place, source->data, source->ctype->size), 0;
    if (member->type->kind == CB_STR && !member->is_pointer && !structs->array)
        return set_text(member, structs, place, value) < 0 ? -1 : 0;
    return set_any(member, instance, value);
}

static PyType_Spec member_spec = {
    "cuda.bindings._runtime.Member", sizeof(Member), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE,
    (PyType_Slot[]){
        {Py_tp_methods, (PyMethodDef[]){{"_place", METHOD(place_member), METH_VARARGS}, {0}}},
        {Py_tp_descr_get, get_struct_member},
        {Py_tp_descr_set, set_struct_member},
        {0},
    },
};
