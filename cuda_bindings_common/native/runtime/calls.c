/* One call: convert the arguments, call C, and build the result of the function's convention. */

/* C wrote to a copy of the caller's list of structs; the structs themselves should show it. */
static NOINLINE void write_back(const cb_function *function, Frame *frame) {
    for (int index = 0; index < function->param_count; index++) {
        const cb_field *param = &function->params[index];
        Block *block = (Block *)held(frame, index);
        if (!(param->flags & CB_WRITTEN) || param->type->kind != CB_RECORD || !block || !Py_IS_TYPE(block, BlockType)) continue;
        for (Py_ssize_t item = 0; item < PyTuple_GET_SIZE(block->base); item++)
            memcpy(((Record *)PyTuple_GET_ITEM(block->base, item))->data, block->data + item * param->type->size, param->type->size);
    }
}

static NOINLINE PyObject *load_array(const cb_function *function, Frame *frame, int index) {
    const cb_field *param = &function->params[index];
    cb_type *item = param->type;
    char *place = frame->slots[index].p;
    uint64_t count = frame->cells[index].u;
    if (param->role == CB_OUT_TEXT) return function->raises ? decoded(place, count) : PyBytes_FromStringAndSize(place, count);
    if (param->role == CB_OUT_BORROWED) {
        place = frame->cells[index].p, count = 0;
        if (place && (read_sibling(function, frame, param->count, &count) || check_count(param, count))) return NULL;
        return load_items(item, place, count, NULL);
    }
    PyObject *array = frame->held[index];
    if (item->kind == CB_STRUCTS) return view_structs(item, (Block *)array, place, count);
    if (function->raises) return Py_SIZE(array) == (Py_ssize_t)count ? Py_NewRef(array) : PySequence_GetSlice(array, 0, count);
    /* Structs stay in their array, where they may point at each other. */
    return load_items(item, place, count, item->kind == CB_RECORD ? (Block *)array : NULL);
}

static PyObject *load_member(const cb_function *function, Frame *frame, int index) {
    const cb_field *param = &function->params[index];
    if (param->flags & CB_GROWN) return PyBytes_FromStringAndSize(frame->slots[index].p, frame->cells[index].i);
    char *place = place_of(function, frame, index + 1);
    if (!param->rows) return load(param->type, place, NULL);
    uint64_t used;
    return read_sibling(function, frame, param->rows, &used) ? NULL : PyBytes_FromStringAndSize(place, Py_MIN(used, param->type->size));
}

/* `argument` is what the caller passed for it, if anything. */
static inline PyObject *load_output(const cb_function *function, Frame *frame, int index, PyObject *const *argument) {
    const cb_field *param = &function->params[index];
    cb_type *ctype = param->type;
    if (param->role >= CB_OUT_TEXT) return load_array(function, frame, index);
    if (param->role == CB_REF || (param->flags & CB_TAKEN && ctype->kind == CB_STRUCTS)) return Py_NewRef(*argument);
    if (param->role == CB_MEMBER) return load_member(function, frame, index);
    if (ctype->kind == CB_RECORD || ctype->kind == CB_STRUCTS) return Py_NewRef(frame->held[index]);
    return load(ctype, frame->slots[index].p, NULL);
}

/* `(status, *outputs)`. In the direct convention None, the one output or a tuple of them. */
static INLINE PyObject *success(const cb_function *function, Frame *frame) {
    if (!function->returned) return Py_NewRef(function->raises ? Py_None : function->library->success);
    bool has_status = !function->raises && !function->bare_result;
    PyObject *result = NULL;
    if ((has_status || function->returned > 1) && !(result = PyTuple_New(function->returned + has_status))) return NULL;
    if (has_status) PyTuple_SET_ITEM(result, 0, Py_NewRef(PyTuple_GET_ITEM(function->library->success, 0)));
    PyObject *const *argument = frame->args;
    for (int index = 0, position = has_status; index < function->param_count; argument += function->params[index++].flags & CB_TAKEN) {
        if (!(function->params[index].flags & CB_RETURNED)) continue;
        PyObject *output = load_output(function, frame, index, argument);
        if (!result) return output;
        if (!output) return Py_DECREF(result), NULL;
        PyTuple_SET_ITEM(result, position++, output);
    }
    return result;
}

/* `result` is C's, where that is more than a status. */
static INLINE bool has_failed(const cb_function *function, int status, const cb_slot *result) {
    return status || (function->failure && (function->failure == CB_BY_PAIR ? result->pair[0] : result->i == -1));
}

/* Raises, or gives `(status, None, ...)`, unless an older row is to be tried. `slots` are what C received. */
static NOINLINE PyObject *failure(const cb_function *function, int status, const cb_slot *slots, PyObject *const *args) {
    if (function->older && status == function->outdated) return call_row(function->older, args);
    if (function->raises) {
        const int *pair = !status && function->failure == CB_BY_PAIR ? slots[function->param_count - 1].p : NULL;
        /* Taking the GIL back preserves `errno`. */
        if (!status) status = pair ? pair[0] : errno;
        OWNED error = PyObject_CallFunction(function->library->error, pair ? "ii" : "i", status, pair ? pair[1] : 0);
        if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
        return NULL;
    }
    PyObject *member = load_enum(function->library->status, &status);
    OWNED result = member ? PyTuple_New(function->returned + 1) : NULL;
    if (!result) return Py_XDECREF(member), NULL;
    PyTuple_SET_ITEM(result, 0, member);
    for (int index = 0, position = 1; index < function->param_count; index++) {
        const cb_field *param = &function->params[index];
        if (!(param->flags & CB_RETURNED)) continue;
        PyObject *output = param->flags & CB_ALWAYS ? load(param->type, slots[index].p, NULL) : Py_NewRef(Py_None);
        if (!output) return NULL;
        PyTuple_SET_ITEM(result, position++, output);
    }
    return Py_NewRef(result);
}

static INLINE PyObject *perform(const cb_function *function, Frame *frame) {
    int status = 0;
    if (function->has_lengths && settle_lengths(function, frame, &status)) return NULL;
    if (!status && (function->grown ? invoke_with_room(function, frame, &status) : invoke(function, frame->slots, &status)))
        return NULL;
    if (function->has_lengths && frame->holding && !function->raises) write_back(function, frame);
    const cb_slot *result = function->failure ? &frame->cells[function->param_count - 1] : NULL;
    return has_failed(function, status, result) ? failure(function, status, frame->slots, frame->args) : success(function, frame);
}

/* `args` has one item for each parameter that is taken. */
static NOINLINE PyObject *run(const cb_function *function, PyObject *const *args) {
    Frame frame;
    start(&frame, args);
    PyObject *result = convert_arguments(function, &frame) ? NULL : perform(function, &frame);
    let_go(&frame);
    return result;
}
