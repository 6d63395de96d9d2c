/* Functions whose `void *` has the type that an enum argument selects. A `Selector` of cuda.bindings._irregular.cells
 * gives the types, and each gets its own copy of the function's row. */

enum { SELECTABLE = 64, PATH_SIZE = 1024 };

typedef struct {
    int key, value; /* the first enum parameter and the first `void *` */
    int argument;   /* the key's place among the Python arguments */
    cb_function *any, *rows[SELECTABLE];
} Selection;

/* `form` is a handle or struct class, a code of `number_type`, or "path". */
COLD static cb_type *selected_type(PyObject *form, bool is_taken) {
    if (PyType_Check(form)) return description((PyTypeObject *)form);
    const char *code = PyUnicode_AsUTF8(form);
    cb_type *ctype = code ? permanent(1, sizeof(cb_type)) : NULL;
    if (ctype) *ctype = strcmp(code, "path") ? number_type(code) : (cb_type){.kind = is_taken ? CB_STRING : CB_TEXT, .size = PATH_SIZE};
    return ctype;
}

COLD static cb_function *copy_row(const cb_function *function) {
    cb_function *row = permanent(1, sizeof(cb_function) + function->param_count * sizeof(cb_field));
    if (!row) return NULL;
    *row = *function;
    row->start = call_first, row->script = NULL, row->wrapper = NULL, row->found = NULL;
    row->params = memcpy(row + 1, function->params, function->param_count * sizeof(cb_field));
    return row;
}

COLD static cb_function *selected_row(const cb_function *function, int value, cb_type *ctype) {
    cb_function *row = ctype ? copy_row(function) : NULL;
    if (!row) return NULL;
    cb_field *param = &row->params[value];
    param->type = ctype, param->flags |= CB_ANY_TRUTH;
    param->role = param->flags & CB_RETURNED ? CB_OUT : ctype->kind <= CB_HANDLE ? CB_INOUT : CB_IN;
    /* What the caller never sees is a pointer to the value's size. */
    for (param = row->params; param < row->params + row->param_count; param++) {
        if (param->flags) continue;
        param->role = CB_INOUT, param->extra = (int32_t)ctype->size;
        if (ctype->kind == CB_STRING) param->count = (uint8_t)(value + 1), row->has_lengths = true;
    }
    return row;
}

COLD static Selection *make_selection(const cb_function *function, PyObject *forms) {
    Selection found = {.key = -1, .value = -1};
    for (int index = function->param_count; index--;) {
        if (function->params[index].type->kind == CB_ENUM) found.key = index;
        if (function->params[index].type->kind == CB_ADDRESS) found.value = index;
    }
    if (found.key < 0 || found.value < 0 || !PyDict_Check(forms))
        return (Selection *)PyErr_Format(PyExc_TypeError, "a Selector cannot serve %s()", function->method.ml_name);
    for (int index = 0; index < found.key; index++) found.argument += function->params[index].flags & CB_TAKEN;
    const cb_field *value = &function->params[found.value];
    if (!(found.any = selected_row(function, found.value, value->type))) return NULL;
    PyObject *key, *form;
    int64_t number;
    for (Py_ssize_t step = 0; PyDict_Next(forms, &step, &key, &form);) {
        if (!read_int(key, &number) || number < 0 || number >= SELECTABLE)
            return (Selection *)PyErr_Format(PyExc_ValueError, "the attribute %R has no row. Raise SELECTABLE.", key);
        if (!(found.rows[number] = selected_row(function, found.value, selected_type(form, value->flags & CB_TAKEN)))) return NULL;
    }
    Selection *selection = permanent(1, sizeof found);
    return selection ? memcpy(selection, &found, sizeof found) : NULL;
}

static cb_function *row_for(const Selection *selection, uint64_t key) {
    const cb_field *param = &selection->any->params[selection->key];
    if (key < SELECTABLE && selection->rows[key]) return selection->rows[key];
    complain(PyExc_ValueError, param, "is %llu, whose type is unknown. Pass a member of %s, from a supported toolkit.",
             (unsigned long long)key, short_name(param->type->name));
    return NULL;
}

/* The key is a list, and C gets a pointer to room for each value. */
static PyObject *select_many(const Selection *selection, Frame *frame) {
    const cb_function *function = selection->any;
    int status = 0, value = selection->value;
    uint64_t count;
    if (convert_arguments(function, frame) || settle_lengths(function, frame, &status) ||
        read_sibling(function, frame, function->params[selection->key].count, &count))
        return NULL;
    const uint32_t *keys = frame->slots[selection->key].p;
    size_t room = sizeof(cb_slot);
    for (uint64_t index = 0; index < count; index++) {
        if (!row_for(selection, keys[index])) return NULL;
        room = Py_MAX(room, selection->rows[keys[index]]->params[value].type->size);
    }
    if (hold(frame, value, zeroed_block(count * (sizeof(void *) + room), 8))) return NULL;
    char **places = frame->slots[value].p = ((Block *)frame->held[value])->data;
    for (uint64_t index = 0; index < count; index++) places[index] = (char *)(places + count) + index * room;
    if (invoke(function, frame->slots, &status)) return NULL;
    if (status) return failure(function, status, frame->slots, frame->args);
    OWNED values = PyList_New(0);
    for (uint64_t index = 0; values && index < count; index++)
        if (append_new(values, load(selection->rows[keys[index]]->params[value].type, places[index], NULL))) return NULL;
    return values ? PyTuple_Pack(2, PyTuple_GET_ITEM(function->library->success, 0), values) : NULL;
}

static PyObject *run_selected(const Selection *selection, PyObject *const *args) {
    const cb_field *param = &selection->any->params[selection->key];
    if (param->role == CB_IN_LIST) {
        Frame frame;
        start(&frame, args);
        PyObject *result = select_many(selection, &frame);
        return let_go(&frame), result;
    }
    uint64_t key;
    cb_function *row = to_integer(param, args[selection->argument], 32, false, &key) ? NULL : row_for(selection, key);
    if (!row) return NULL;
    if (PyLong_Check(args[selection->argument])) return call_row(row, args);
    /* Asked again, another object might name an attribute that needs more room. */
    PyObject *fixed[CB_MAX_PARAMS];
    OWNED number = new_integer(key, false);
    memcpy(fixed, args, row->taken * sizeof *args);
    return (fixed[selection->argument] = number) ? call_row(row, fixed) : NULL;
}
