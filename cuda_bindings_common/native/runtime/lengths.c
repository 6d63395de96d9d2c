/* A call's second pass: once every count is known, check the caller's lists and buffers, and allocate outputs. */

/* Calls C, and leaves its status in `status`. A first call may set the library up, so it always releases the GIL. */
static NOINLINE int invoke(const cb_function *function, cb_slot *slots, int *status) {
    cb_symbols *symbols = function->library->symbols;
    bool is_inline = function->symbol < 0;
    void *address = is_inline ? NULL : OBSERVE(symbols->addresses[function->symbol]);
    if (function->keeps_gil && (address || is_inline)) return *status = function->thunk(address, slots), 0;
    if (!address && !is_inline && !(address = cb_resolve(symbols, function->symbol))) return -1;
    PyThreadState *thread = PyEval_SaveThread();
    *status = function->thunk(address, slots);
    PyEval_RestoreThread(thread);
    return 0;
}

static int read_sibling(const cb_function *function, Frame *frame, int position, uint64_t *out) {
    const cb_field *param = &function->params[position - 1];
    *out = read_typed(param->type, place_of(function, frame, position));
    return param->type->is_signed && (int64_t)*out < 0 ? REFUSE(LengthError, param, "must not be negative") : 0;
}

/* A zeroed `array.array`. */
static PyObject *new_numbers(cb_type *item, Py_ssize_t count, void **data) {
    static PyObject *array;
    if (!OBSERVE(item->one_zero)) {
        const char *codes = item->kind == CB_FLOAT ? "..fd" : item->is_signed ? "bhiq" : "BHIQ";
        if (!imported_once(&array, "array", "array")) return NULL;
        PyObject *made = PyObject_CallFunction(array, "C[i]", codes[cb_trailing_zeros(item->size)], 0);
        if (!made) return NULL;
        PUBLISH(item->one_zero, made);
    }
    Py_buffer view;
    OWNED numbers = PySequence_Repeat(item->one_zero, count);
    if (!numbers || PyObject_GetBuffer(numbers, &view, PyBUF_SIMPLE)) return NULL;
    *data = view.buf;
    PyBuffer_Release(&view);
    return Py_NewRef(numbers);
}

static int allocate_output(const cb_function *function, Frame *frame, int index, uint64_t count) {
    const cb_field *param = &function->params[index];
    void **slot = &frame->slots[index].p;
    if (check_count(param, count)) return -1;
    frame->cells[index].u = count;
    if (param->role == CB_OUT) { /* One struct, and bytes that follow it. */
        Block *block = zeroed_block(count, 8);
        *slot = block ? block->data : NULL;
        return hold(frame, index, make_structs((PyTypeObject *)param->type->cls, param->type, block, NULL, 1));
    }
    if (function->raises && param->role == CB_OUT_LIST && param->type->kind != CB_STRUCTS)
        return hold(frame, index, new_numbers(param->type, count, slot));
    if (param->role != CB_OUT_TEXT || !(*slot = take_scratch(frame, count))) {
        if (hold(frame, index, zeroed_block(count * param->type->size, param->type->alignment))) return -1;
        *slot = ((Block *)frame->held[index])->data;
    }
    /* Programs strip the padding that NVIDIA's bindings leave after the terminator. */
    if (!function->raises && param->role == CB_OUT_TEXT && param->count) memset(*slot, ' ', count);
    /* A null array asks the library for the count alone. */
    if (!function->raises && param->role == CB_OUT_LIST && !count) *slot = NULL;
    return 0;
}

/* Python keeps a terminator after the last byte of these. */
static inline bool has_terminator(const Pin *pin) { return PyBytes_Check(pin->view.obj) || PyByteArray_Check(pin->view.obj); }

/* C reads code as text up to a terminator, whatever size it is given. Binary code has a zero among its first bytes. */
static int terminate(Frame *frame, int index, uint64_t size) {
    Pin *pin = (Pin *)frame->held[index];
    const char *text = pin->view.buf;
    if (size < (uint64_t)pin->view.len ? !text[size] : has_terminator(pin)) return 0;
    if (memchr(text, 0, size)) return 0;
    if (hold(frame, index, PyBytes_FromStringAndSize(text, size))) return -1;
    frame->slots[index].p = PyBytes_AS_STRING(frame->held[index]);
    return 0;
}

static int check_length(const cb_function *function, Frame *frame, int index, uint64_t needed) {
    const cb_field *param = &function->params[index];
    /* Stands in for b"", which is enough to receive an empty log: that is only a terminator. */
    static char empty_output[1];
    int64_t length = frame->cells[index].i;
    if (length == UNKNOWN_LENGTH || (!length && param->flags & CB_NULLABLE)) return 0;
    if (param->flags & CB_TERMINATED) {
        if (!param->count) needed = length;
        /* Programs that were ported from C pass `strlen(text) + 1`. */
        if (!function->raises && needed == (uint64_t)length + 1 && has_terminator((Pin *)frame->held[index])) return 0;
        if (needed <= (uint64_t)length) return terminate(frame, index, needed);
    }
    if (param->sizer && !length && needed <= 1) return frame->slots[index].p = empty_output, 0;
    if (needed <= (uint64_t)length) return 0;
    if (param->type->kind == CB_STRUCTS)
        return REFUSE(LengthError, param, "must be %llu adjacent structs, and holds %lld", (unsigned long long)needed, (long long)length);
    return REFUSE(LengthError, param, "holds %lld %s, but %llu are needed. Pass a larger one, or ask for less.",
                  (long long)length, param->role == CB_BUFFER ? "bytes" : "items", (unsigned long long)needed);
}

/* A sizer takes the same leading arguments as the function that it serves. */
static NOINLINE int ask_size(const cb_function *sizer, Frame *frame, uint64_t *size, int *status) {
    cb_slot slots[CB_MAX_PARAMS];
    for (int index = 0; index < sizer->param_count - 1; index++) slots[index] = frame->slots[index];
    slots[sizer->param_count - 1].p = size;
    return invoke(sizer, slots, status);
}

static int needed_length(const cb_function *function, Frame *frame, const cb_field *param, uint64_t *needed, int *status) {
    uint64_t count = 0, rows, pitch;
    if (param->sizer ? ask_size(param->sizer, frame, &count, status) : param->count && read_sibling(function, frame, param->count, &count))
        return -1;
    *needed = param->extra >= 0 ? plus(count, param->extra) : count - Py_MIN(count, (uint64_t)-param->extra);
    if (!param->rows || !*needed) return 0;
    if (read_sibling(function, frame, param->rows, &rows) || read_sibling(function, frame, param->pitch, &pitch)) return -1;
    *needed = rows ? plus(*needed, times(rows - 1, pitch)) : 0;
    return 0;
}

/* `packed` holds the caller's own strings, unless the caller passed an address. */
static int check_options(PyObject *check, Block *packed, const char **options, uint64_t count) {
    for (uint64_t index = 0; options && index < count; index++) {
        OWNED option = packed ? Py_NewRef(PyTuple_GET_ITEM(packed->base, index)) : decoded(options[index], PY_SSIZE_T_MAX);
        OWNED done = option ? PyObject_CallOneArg(check, option) : NULL;
        if (!done) return -1;
    }
    return 0;
}

/* Sets `status` if a query for a size fails. */
static NOINLINE int settle_lengths(const cb_function *function, Frame *frame, int *status) {
    for (int index = 0; index < function->param_count && !*status; index++) {
        const cb_field *param = &function->params[index];
        uint64_t needed;
        if (!cb_has_length(param)) continue;
        if (param->role == CB_INOUT || param->role == CB_LENGTH) { /* The length of another parameter. */
            (param->role == CB_INOUT ? frame->cells : frame->slots)[index] = frame->cells[param->count - 1];
            continue;
        }
        if (needed_length(function, frame, param, &needed, status)) return -1;
        if (*status) break;
        if (param->flags & CB_TAKEN ? check_length(function, frame, index, needed) : allocate_output(function, frame, index, needed))
            return -1;
        PyObject *check = function->library->check_option;
        if (!check || param->type->kind != CB_STR) continue;
        if (check_options(check, (Block *)held(frame, index), frame->slots[index].p, needed)) return -1;
    }
    return 0;
}

/* Gives the output whose length only the library knows room for `count` items. */
static int make_room(const cb_function *function, Frame *frame, int index, uint64_t count) {
    const cb_field *param = &function->params[index];
    if (!count) return frame->slots[index].p = NULL, 0;
    if (allocate_output(function, frame, index, count)) return -1;
    if (param->role != CB_MEMBER) return 0;
    void **pointer = place_of(function, frame, index + 1);
    *pointer = frame->slots[index].p;
    Structs *owner = (Structs *)held(frame, param->count - 1);
    return owner ? keep(owner->block, pointer, frame->held[index]) : 0;
}

#define EACH_GROWN(index) \
    for (int index = function->grown - 1; index < function->param_count; index++) if (function->params[index].flags & CB_GROWN)

/* Given too little room, the library reports the length. That may grow between two calls, but not for ever. Several
 * outputs share one length. */
static NOINLINE int invoke_with_room(const cb_function *function, Frame *frame, int *status) {
    const cb_field *param = &function->params[function->grown - 1];
    int counter = param->role == CB_MEMBER ? param->rows : param->count, too_small = function->library->too_small;
    uint64_t room = param->role == CB_OUT ? param->type->size : 0, count;
    for (int attempt = 0; attempt < 8; attempt++, room = count) {
        EACH_GROWN(index) if (make_room(function, frame, index, room)) return -1;
        write_sibling(function, frame, counter, room);
        if (invoke(function, frame->slots, status)) return -1;
        if (*status && *status != too_small) return 0;
        if (read_sibling(function, frame, counter, &count)) return -1;
        if (count > room) continue;
        /* With no room and nothing to return, "too small" is no failure. */
        if (!room) *status = 0;
        EACH_GROWN(index) {
            if (!room && param->role != CB_MEMBER && allocate_output(function, frame, index, 0)) return -1;
            if (param->role != CB_OUT_TEXT) frame->cells[index].u = count;
        }
        return 0;
    }
    return *status = too_small, 0;
}
