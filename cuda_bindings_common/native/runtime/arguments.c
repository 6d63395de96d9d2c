/* A call's first pass: match the arguments with the parameters, and convert each. */

typedef struct {
    cb_slot slots[CB_MAX_PARAMS];  /* what C receives */
    cb_slot cells[CB_MAX_PARAMS];  /* scalars that are passed by pointer, and the lengths of lists and buffers */
    PyObject *held[CB_MAX_PARAMS]; /* references for the length of the call, where the bit in `holding` is set */
    uint32_t holding;
    PyObject *const *args;
    bool has_scratch;              /* nothing uses `scratch` yet */
    cb_slot scratch[2 * STACK_KERNEL_PARAMS];
} Frame;

static inline void start(Frame *frame, PyObject *const *args) { frame->holding = 0, frame->args = args, frame->has_scratch = true; }

/* Zeroed memory for the length of the call, or NULL with no exception. */
static NOINLINE void *take_scratch(Frame *frame, size_t size) {
    if (!frame->has_scratch || size > sizeof frame->scratch) return NULL;
    frame->has_scratch = false;
    return memset(frame->scratch, 0, size);
}

static inline PyObject *held(Frame *frame, int index) { return frame->holding & 1u << index ? frame->held[index] : NULL; }

/* Takes over a reference. Fails if that is NULL. */
static int hold(Frame *frame, int index, void *object) {
    if (!object) return -1;
    PyObject *before = held(frame, index);
    frame->held[index] = object, frame->holding |= 1u << index;
    Py_XDECREF(before);
    return 0;
}

static inline void let_go(Frame *frame) {
    for (uint32_t rest = frame->holding; rest; rest &= rest - 1) Py_DECREF(frame->held[cb_trailing_zeros(rest)]);
}

/* Where a parameter's value is. Positions count from 1. */
static inline void *place_of(const cb_function *function, Frame *frame, int position) {
    const cb_field *param = &function->params[position - 1];
    if (param->role == CB_MEMBER) return (char *)frame->slots[param->count - 1].p + param->offset;
    return param->role == CB_IN ? &frame->slots[position - 1] : &frame->cells[position - 1];
}

static inline void write_sibling(const cb_function *function, Frame *frame, int position, uint64_t number) {
    write_integer(place_of(function, frame, position), function->params[position - 1].type->size, number);
}

static inline bool is_named(const cb_field *param, PyObject *keyword) {
    const char *text = PyUnicode_IS_ASCII(keyword) ? PyUnicode_DATA(keyword) : "";
    return !strcmp(text, param->name) || (param->former && !strcmp(text, param->former));
}

COLD static int refuse_arguments(const cb_function *function, Py_ssize_t count, PyObject *names, PyObject **bound) {
    OWNED known = PyList_New(0);
    OWNED missing = PyList_New(0);
    OWNED stray = names ? PySequence_List(names) : PyList_New(0);
    if (!known || !missing || !stray) return -1;
    for (const cb_field *param = function->params; param < function->params + function->param_count; param++) {
        Py_ssize_t position = PyList_GET_SIZE(known);
        if (!(param->flags & CB_TAKEN)) continue;
        if (append_new(known, PyUnicode_FromString(param->name))) return -1;
        if (!bound[position] && append_new(missing, PyUnicode_FromString(param->name))) return -1;
        for (Py_ssize_t index = 0; position >= count && index < PyList_GET_SIZE(stray); index++) {
            if (!is_named(param, PyList_GET_ITEM(stray, index))) continue;
            if (PySequence_DelItem(stray, index)) return -1;
            break;
        }
    }
    const char *name = function->method.ml_name;
    OWNED all = joined(", ", known);
    OWNED wrong = all ? joined(", ", PyList_GET_SIZE(stray) ? stray : missing) : NULL;
    if (wrong && PyList_GET_SIZE(stray)) PyErr_Format(PyExc_TypeError, "%s(%U) got an unknown or repeated %U", name, all, wrong);
    else if (wrong) PyErr_Format(PyExc_TypeError, "%s() is missing %U", name, wrong);
    return -1;
}

/* Puts the arguments into `bound` in order. An optional one defaults to its item of the tuple `defaults`, or to 0. */
static NOINLINE int bind(const cb_function *function, PyObject *const *args, Py_ssize_t count, PyObject *names,
                         PyObject *defaults, PyObject **bound) {
    if (count > function->taken)
        return PyErr_Format(PyExc_TypeError, "%s() takes %d arguments, not %zd", function->method.ml_name, function->taken, count), -1;
    Py_ssize_t keywords = names ? PyTuple_GET_SIZE(names) : 0, used = 0, position = 0;
    bool is_complete = true;
    for (const cb_field *param = function->params; position < function->taken; param++) {
        if (!(param->flags & CB_TAKEN)) continue;
        PyObject *value = position < count ? args[position] : NULL;
        /* Keywords mostly come in order, so the search starts after those that were used. */
        for (Py_ssize_t step = 0, next = used; !value && step < keywords; step++, next++) {
            if (next >= keywords) next = 0;
            if (is_named(param, PyTuple_GET_ITEM(names, next))) value = args[count + next], used++;
        }
        if (!value && param->flags & CB_OPTIONAL) {
            OWNED zero = PyLong_FromLong(0); /* CPython holds on to it. */
            Py_ssize_t index = defaults ? position + PyTuple_GET_SIZE(defaults) - function->taken : -1;
            value = index >= 0 ? PyTuple_GET_ITEM(defaults, index) : zero;
        }
        is_complete &= (bound[position++] = value) != NULL;
    }
    return is_complete && used == keywords ? 0 : refuse_arguments(function, count, names, bound);
}

/* Each converter sets the slot. Where a length is to be checked, it leaves that in the cell. */
typedef struct {
    const cb_field *param;
    void **slot;
    int64_t *length;
    PyObject *target; /* to hold during the call */
} Conversion;

static int convert_list(Conversion *to, PyObject *value) {
    cb_type *element = to->param->type;
    OWNED items = value == Py_None ? PyTuple_New(0) : as_tuple(to->param, value);
    if (!items) return -1;
    *to->slot = NULL, *to->length = PyTuple_GET_SIZE(items);
    if (!*to->length) return 0;
    Block *block = pack_items(to->param, element, items);
    if (!(to->target = (PyObject *)block)) return -1;
    *to->slot = block->data;
    if (element->kind != CB_RECORD) return 0;
    if (to->param->flags & CB_WRITTEN) attach(block, &block->base, Py_NewRef(items)); /* for `write_back` */
    return check_records(to->param, element, block, block->data, *to->length);
}

/* A sequence of str, or the address of an array of C strings. */
static int convert_strs(Conversion *to, PyObject *value) {
    if (PyLong_Check(value)) {
        if (to_raw_address(to->param, value, to->slot)) return -1;
        return *to->length = *to->slot ? UNKNOWN_LENGTH : 0, 0;
    }
    if (PyUnicode_Check(value) || PyBytes_Check(value) || !PySequence_Check(value))
        return WRONG_TYPE(to->param, "a sequence of str", value);
    return convert_list(to, value);
}

static int convert_record(Conversion *to, PyObject *value) {
    Record *record = (Record *)value;
    if (require_record(to->param, to->param->type, value)) return -1;
    *to->slot = record->data, *to->length = record->is_whole ? 1 : UNKNOWN_LENGTH;
    return check_records(to->param, record->ctype, record->block, record->data, 1);
}

/* Structs, which can be checked, or their address. */
static int convert_structs(Conversion *to, PyObject *value) {
    Structs *structs = (Structs *)value;
    *to->length = UNKNOWN_LENGTH;
    if (!is_structs(value)) return to_integer(to->param, value, 63, false, (uint64_t *)to->slot);
    if (structs->ctype != to->param->type) return WRONG_CLASS(to->param, to->param->type, " or an address", value);
    *to->slot = structs->data, *to->length = is_adjacent(structs) ? structs->count : 1;
    to->target = Py_NewRef(structs->block);
    if (!is_adjacent(structs) || (!to->param->count && !structs->count))
        return REFUSE(LengthError, to->param, "must be one or more adjacent structs, and holds %zd", structs->count);
    if (to->param->flags & CB_WRITTEN && structs->block->readonly)
        return REFUSE(PyExc_ValueError, to->param, "is read-only, and the library writes to it. Pass a writable one.");
    return structs->ctype->version ? set_version(structs) : 0;
}

/* C gets a copy, which has the version whatever the caller's memory holds. */
static int copy_struct(Conversion *to, PyObject *value) {
    cb_type *ctype = to->param->type;
    if (convert_structs(to, value)) return -1;
    if (!*to->slot) return REFUSE(PyExc_ValueError, to->param, "must not be null (0)");
    Block *copy = zeroed_block(ctype->size, 8);
    if (copy) *to->slot = memcpy(copy->data, *to->slot, ctype->size);
    if (copy && ctype->version) *(uint32_t *)(copy->data + ctype->version_offset) = ctype->version;
    Py_XSETREF(to->target, (PyObject *)copy);
    return copy ? 0 : -1;
}

static int convert_member(const cb_function *function, Frame *frame, Conversion *to, PyObject *value) {
    const cb_field *param = to->param;
    char *place = (char *)frame->slots[param->count - 1].p + param->offset;
    Structs *owner = (Structs *)held(frame, param->count - 1);
    switch (param->type->kind) {
    case CB_STRUCTS:
        if (!is_structs(value)) return WRONG_CLASS(param, param->type, "", value);
        if (convert_structs(to, value)) return -1;
        *(void **)place = *to->slot;
        break;
    case CB_TEXT:
        if (!PyObject_CheckBuffer(value)) return WRONG_TYPE(param, "a buffer, such as bytes", value);
        if ((*to->length = store_chars(param, param->type, place, value)) < 0) return -1;
        break;
    case CB_STR:
        if (value == Py_None) return 0;
        if (to_utf8(param, value, (void **)place, &to->target) < 0) return -1;
        return owner ? keep(owner->block, place, to->target ? to->target : value) : 0;
    default: return store(param, param->type, place, value, NULL);
    }
    if (param->rows) write_sibling(function, frame, param->rows, *to->length);
    return 0;
}

/* One object, or its address. Where the parameter has a count, a list will do as well. */
static int convert_reference(Conversion *to, PyObject *value) {
    const cb_field *param = to->param;
    Handle *handle = (Handle *)value;
    if (param->type->kind == CB_STRUCTS) return convert_structs(to, value);
    if (param->count && (PyList_Check(value) || PyTuple_Check(value))) return convert_list(to, value);
    if (value == Py_None) return *to->slot = NULL, *to->length = 0, 0;
    if (param->type->kind == CB_RECORD) return convert_record(to, value);
    if (is_handle(value) && handle->ctype->family == param->type->family)
        return *to->slot = handle->place, *to->length = handle->place == &handle->storage ? 1 : UNKNOWN_LENGTH, 0;
    /* For an iterator, a bare number would be its value and not its address. */
    if (param->flags & CB_RETURNED) return WRONG_CLASS(param, param->type, " or None", value);
    if (!PyLong_Check(value)) return WRONG_CLASS(param, param->type, " or its address", value);
    *to->length = UNKNOWN_LENGTH;
    return to_raw_address(param, value, to->slot);
}

static int convert_address(Conversion *to, PyObject *value) {
    if (to_address(to->param, value, to->slot, &to->target)) return -1;
    *to->length = to->target ? ((Pin *)to->target)->view.len : UNKNOWN_LENGTH;
    return 0;
}

/* The direct convention takes no None, and writes to no `bytes`. */
static int convert_strict_buffer(Conversion *to, PyObject *value) {
    bool is_written = to->param->flags & CB_WRITTEN;
    if (PyLong_Check(value) || (PyObject_CheckBuffer(value) && !(is_written && PyBytes_Check(value)))) {
        if (!convert_address(to, value)) return 0;
        if (!PyErr_ExceptionMatches(PyExc_TypeError)) return -1;
        PyErr_Clear();
    }
    const char *wanted = is_written ? "a writable buffer, such as a bytearray," : "a buffer, such as bytes,";
    return REFUSE(NotABufferError, to->param, "must be %s or an address, not %s", wanted, class_name(value));
}

static int convert_taken(const cb_function *function, Frame *frame, Conversion *to, PyObject *value) {
    const cb_field *param = to->param;
    uint8_t kind = param->type->kind;
    switch (param->role) {
    case CB_REF: return convert_reference(to, value);
    case CB_IN_LIST: return kind == CB_STR ? convert_strs(to, value) : convert_list(to, value);
    case CB_INOUT:
        if (kind == CB_STRUCTS) return copy_struct(to, value);
        return *to->slot = to->length, other_to_scalar(param, param->type, value, (cb_slot *)to->length);
    case CB_MEMBER: return convert_member(function, frame, to, value);
    case CB_BUFFER:
        if (function->raises) return convert_strict_buffer(to, value);
        if (kind != CB_ADDRESS && !PyObject_CheckBuffer(value)) return WRONG_TYPE(param, "a buffer, such as a bytearray", value);
        return convert_address(to, value);
    }
    switch (kind) {
    case CB_KERNEL_PARAMS: return to_kernel_params(param, value, to->slot, take_scratch(frame, 0), &to->target);
    case CB_ADDRESS: return convert_address(to, value);
    case CB_STR: return to_utf8(param, value, to->slot, &to->target) < 0 ? -1 : 0;
    case CB_STRING: return to_string(param, value, to->slot, &to->target) ? -1 : (*to->length = PyBytes_GET_SIZE(to->target), 0);
    default: return convert_record(to, value);
    }
}

static NOINLINE int convert_pointer(const cb_function *function, Frame *frame, int index, PyObject *value) {
    Conversion to = {&function->params[index], &frame->slots[index].p, &frame->cells[index].i, NULL};
    int failed = convert_taken(function, frame, &to, value);
    if (to.target) frame->held[index] = to.target, frame->holding |= 1u << index;
    return failed;
}

/* A zeroed struct of either convention, with its version. */
static inline PyObject *new_output_struct(cb_type *ctype, char **data) {
    if (ctype->kind == CB_RECORD) {
        Record *record = zeroed_record((PyTypeObject *)ctype->cls, ctype);
        return *data = record ? record->data : NULL, (PyObject *)record;
    }
    Structs *structs = zeroed_structs((PyTypeObject *)ctype->cls, ctype, 1);
    if (structs && ctype->version) *(uint32_t *)(structs->data + ctype->version_offset) = ctype->version;
    return *data = structs ? structs->data : NULL, (PyObject *)structs;
}

/* Room for an output that fits no cell. */
static NOINLINE int make_output(const cb_field *param, Frame *frame, int index) {
    cb_type *ctype = param->type;
    char **slot = (char **)&frame->slots[index].p;
    if (ctype->kind == CB_TEXT) {
        if (hold(frame, index, zeroed_block(ctype->size, 8))) return -1;
        return *slot = ((Block *)frame->held[index])->data, 0;
    }
    if (param->flags & CB_RETURNED || ctype->kind == CB_RECORD || !(*slot = take_scratch(frame, ctype->size)))
        return hold(frame, index, new_output_struct(ctype, slot));
    if (ctype->version) *(uint32_t *)(*slot + ctype->version_offset) = ctype->version;
    return 0;
}

static NOINLINE int convert_arguments(const cb_function *function, Frame *frame) {
    PyObject *const *args = frame->args;
    const cb_field *param = function->params;
    for (int index = 0, count = function->param_count; index < count; index++, param++) {
        uint8_t kind = param->type->kind;
        cb_slot *slot = &frame->slots[index];
        if (param->flags & CB_TAKEN) {
            bool is_scalar = param->role == CB_IN && kind <= CB_HANDLE;
            if (is_scalar ? to_scalar(param, param->type, *args, slot) : convert_pointer(function, frame, index, *args)) return -1;
            args++;
        } else if (param->role == CB_IN) {
            slot->i = param->extra;
        } else if (param->role == CB_OUT && (kind == CB_RECORD || kind == CB_STRUCTS || kind == CB_TEXT) && !(param->flags & CB_GROWN)) {
            if (make_output(param, frame, index)) return -1;
        } else {
            frame->cells[index].i = param->role == CB_INOUT ? param->extra : 0;
            slot->p = &frame->cells[index];
        }
    }
    return 0;
}
