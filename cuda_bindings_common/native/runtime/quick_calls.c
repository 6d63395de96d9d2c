/* Calls with the usual arguments, by a function's script. Each does exactly what `run` would do, or leaves it to that. */

typedef union {
    cb_slot slots[MEMORY_SIZE / sizeof(cb_slot)];
    char bytes[MEMORY_SIZE];
} Memory;

static INLINE bool read_number(const Input *input, PyObject *value, cb_slot *slot) {
    if (read_short_int(value, &slot->i)) return slot->u - (uint64_t)input->least < input->choices;
    if (Py_TYPE(value) != input->cls || input->form != A_HANDLE) return false;
    return slot->u = read_typed(((Handle *)value)->ctype, ((Handle *)value)->place), true;
}

static INLINE PyObject *load_quickly(const Output *output, char *memory, PyObject *made) {
    cb_type *ctype = output->type;
    if (!ctype) return Py_NewRef(made);
    char *place = memory + output->offset;
    if (ctype->kind == CB_INTEGER) return load_integer(ctype, place);
    if (ctype->kind == CB_HANDLE) return (PyObject *)make_handle((PyTypeObject *)ctype->cls, ctype, read_typed(ctype, place));
    return ctype->kind == CB_STR_ARRAY ? decoded(place, ctype->size) : load(ctype, place, NULL);
}

static NOINLINE PyObject *load_tuple(const cb_function *function, const Script *script, char *memory, PyObject *made) {
    PyObject *result = PyTuple_New(function->returned + script->has_status);
    if (!result) return NULL;
    PyObject **item = &PyTuple_GET_ITEM(result, 0);
    if (script->has_status) *item++ = Py_NewRef(PyTuple_GET_ITEM(function->library->success, 0));
    for (const Output *output = script->outputs; output < script->outputs + function->returned; output++)
        if (!(*item++ = load_quickly(output, memory, made))) return Py_DECREF(result), NULL;
    return result;
}

/* `made` is the struct to return, if any. */
static INLINE PyObject *conclude(const cb_function *function, const Script *script, int status, char *memory, PyObject *made,
                                 PyObject *const *args) {
    if (has_failed(function, status, (cb_slot *)(memory + script->result))) return failure(function, status, (cb_slot *)memory, args);
    if (!function->returned) return Py_NewRef(function->raises ? Py_None : function->library->success);
    if (function->returned > 1 || script->has_status) return load_tuple(function, script, memory, made);
    return load_quickly(script->outputs, memory, made);
}

/* Leaves the first call, which finds the symbol, to `invoke`. */
static INLINE int invoke_quickly(const cb_function *function, const Script *script, cb_slot *slots, int *status) {
    void *address = OBSERVE(*script->address);
    if (!address) return invoke(function, slots, status);
    if (script->keeps_gil) return *status = function->thunk(address, slots), 0;
    PyThreadState *thread = PyEval_SaveThread();
    *status = function->thunk(address, slots);
    PyEval_RestoreThread(thread);
    return 0;
}

/* Every parameter is a number or a handle, or points at one. */
static PyObject *call_with_numbers(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *names, cb_function *function) {
    if (names || count != function->taken) return call_generally(module, args, count, names, function);
    const Script *script = function->script;
    cb_slot slots[2 * CB_MAX_PARAMS];
    char *memory = (char *)slots;
    for (const Pointer *each = script->pointers, *end = each + script->pointer_count; each < end; each++)
        *(void **)(memory + each->offset) = memory + each->target, *(uint64_t *)(memory + each->target) = 0;
    for (Py_ssize_t index = 0; index < count; index++) {
        cb_slot slot;
        if (!read_number(&script->inputs[index], args[index], &slot)) return run(function, args);
        *(cb_slot *)(memory + script->inputs[index].offset) = slot;
    }
    int status;
    return invoke_quickly(function, script, slots, &status) ? NULL : conclude(function, script, status, memory, NULL, args);
}

/* The memory behind the arguments, which must stay in place while C runs. */
typedef struct {
    Py_ssize_t length; /* of the script's `measured`, in items */
    Py_buffer view;    /* of that, if it is a bytearray: the export keeps it from being resized */
    int block_count;
    Block *blocks[CB_MAX_PARAMS];
} Held;

static INLINE bool read_pointer(const Script *script, const Input *input, PyObject *value, cb_slot *slot, Held *held) {
    switch (input->form) {
    case A_STR:
        if (!PyUnicode_CheckExact(value) || !PyUnicode_IS_COMPACT_ASCII(value)) return false;
        return strlen(slot->p = PyUnicode_DATA(value)) == (size_t)PyUnicode_GET_LENGTH(value);
    case SOME_BYTES: return PyBytes_CheckExact(value) && (slot->p = PyBytes_AS_STRING(value));
    case A_RECORD: return Py_TYPE(value) == input->cls && !((Record *)value)->block->kept && (slot->p = ((Record *)value)->data);
    case SOME_STRUCTS: {
        Structs *structs = (Structs *)value;
        cb_type *ctype = input->param->type;
        if (!are_usual(value, ctype) || (ctype->version && !*(uint32_t *)(structs->data + ctype->version_offset))) return false;
        if (input->param == script->measured) held->length = structs->count;
        return held->blocks[held->block_count++] = (Block *)Py_NewRef(structs->block), slot->p = structs->data, true;
    }
    case A_BUFFER:
        if (PyBytes_CheckExact(value) && !(input->param->flags & CB_WRITTEN))
            return held->length = PyBytes_GET_SIZE(value), slot->p = PyBytes_AS_STRING(value), true;
        if (!PyByteArray_CheckExact(value) || !PyByteArray_GET_SIZE(value)) return false;
        if (PyObject_GetBuffer(value, &held->view, PyBUF_SIMPLE)) return PyErr_Clear(), false;
        return held->length = held->view.len, slot->p = held->view.buf, true;
    default: return false;
    }
}

/* Both `bytes` and `bytearray` have a terminator after their last byte. */
static INLINE bool is_long_enough(const cb_field *param, const cb_slot *slots, Py_ssize_t length) {
    if (!param->count) return true;
    uint64_t needed = slots[param->count - 1].u;
    return param->flags & CB_TERMINATED ? needed == (uint64_t)length : needed <= (uint64_t)length;
}

/* Asks for the size and fills the buffer in one release of the GIL. False if `run` must see to it. */
static NOINLINE bool invoke_if_it_fits(const cb_function *function, const Script *script, cb_slot *slots, Py_ssize_t length, int *status) {
    const cb_function *sizer = script->measured->sizer;
    void *address = OBSERVE(*script->address), *sizer_address = OBSERVE(*script->sizer_address);
    if (!address || !sizer_address) return false;
    cb_slot *last = &slots[sizer->param_count - 1], displaced = *last;
    uint64_t size = 0;
    last->p = &size;
    PyThreadState *thread = PyEval_SaveThread();
    *status = sizer->thunk(sizer_address, slots);
    *last = displaced;
    bool fits = size <= (uint64_t)length;
    if (!*status && fits) *status = function->thunk(address, slots);
    PyEval_RestoreThread(thread);
    return fits;
}

static PyObject *call_quickly(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *names, cb_function *function) {
    if (names || count != function->taken) return call_generally(module, args, count, names, function);
    const Script *script = function->script;
    Memory memory;
    PyObject *made = NULL, *result = NULL;
    char *data = NULL;
    if (script->struct_type && !(made = new_output_struct(script->struct_type, &data))) return NULL;
    if (made) memory.slots[script->struct_slot].p = data;
    if (script->end > ROOM_START + 32) memset(memory.bytes + ROOM_START, 0, script->end - ROOM_START);
    else memset(memory.bytes + ROOM_START, 0, 32);
    for (const Pointer *each = script->pointers, *end = each + script->pointer_count; each < end; each++)
        *(void **)(memory.bytes + each->offset) = memory.bytes + each->target;
    for (const Constant *each = script->constants, *end = each + script->constant_count; each < end; each++)
        write_integer(memory.bytes + each->offset, each->size, each->value);

    Held held;
    held.length = UNKNOWN_LENGTH, held.view.obj = NULL, held.block_count = 0;
    bool is_usual = true;
    for (Py_ssize_t index = 0; is_usual && index < count; index++) {
        const Input *input = &script->inputs[index];
        cb_slot slot = {0};
        is_usual = read_number(input, args[index], &slot) || read_pointer(script, input, args[index], &slot, &held);
        write_integer(input->offset & IN_RESULT ? data + (input->offset - IN_RESULT) : memory.bytes + input->offset, input->size, slot.u);
    }
    int status = 0;
    bool is_measured = held.length != UNKNOWN_LENGTH, is_sized = is_measured && script->sizer_address;
    if (is_usual && is_measured)
        is_usual = is_sized ? invoke_if_it_fits(function, script, memory.slots, held.length, &status)
                            : is_long_enough(script->measured, memory.slots, held.length);
    if (!is_usual) result = run(function, args);
    else if (is_sized || !invoke_quickly(function, script, memory.slots, &status)) result = conclude(function, script, status, memory.bytes, made, args);
    if (held.view.obj) PyBuffer_Release(&held.view);
    for (int index = 0; index < held.block_count; index++) Py_DECREF(held.blocks[index]);
    Py_XDECREF(made);
    return result;
}
