/* Works out once what a function's calls have in common, for quick_calls.c.
 *
 * A script serves only the usual arguments, which need no conversion and can cause no error. Any others go to `run`.
 */

/* What C receives, followed by room for whatever it gets a pointer to. Offsets count bytes from its start. */
enum { ROOM_START = CB_MAX_PARAMS * sizeof(cb_slot), MEMORY_SIZE = 3072, IN_RESULT = 1 << 15 };

/* What an argument may be besides an int. */
typedef enum { ONLY_INT, A_HANDLE, A_STR, SOME_BYTES, A_RECORD, SOME_STRUCTS, A_BUFFER } Form;

typedef struct {
    int64_t least;
    uint64_t choices; /* the number of ints that serve, from `least` on */
    PyTypeObject *cls;
    const cb_field *param;
    uint16_t offset;  /* with IN_RESULT, in the struct that is returned */
    uint8_t size, form;
} Input;

typedef struct {
    uint16_t offset, target;
} Pointer;

typedef struct {
    uint16_t offset;
    uint8_t size;
    int64_t value;
} Constant;

typedef struct {
    cb_type *type; /* NULL for the struct */
    uint16_t offset;
} Output;

typedef struct cb_script {
    void **address, **sizer_address;
    bool has_only_numbers, has_status, keeps_gil;
    uint8_t pointer_count, constant_count;
    uint8_t struct_slot;
    uint16_t end, result; /* of the room in use, and of C's result where that can tell of a failure */
    cb_type *struct_type; /* of the one struct that is returned */
    const cb_field *measured; /* the one parameter whose length may need a check */
    Input inputs[CB_MAX_PARAMS];
    Pointer pointers[CB_MAX_PARAMS];
    Output outputs[CB_MAX_PARAMS];
    Constant constants[CB_MAX_PARAMS];
    cb_type text;
} Script;

/* Gives a parameter zeroed room to point at. Returns its offset, or 0 if there is none left. */
COLD static uint16_t point_at_room(Script *script, int index, size_t size) {
    uint16_t offset = script->end;
    if (size > (size_t)(MEMORY_SIZE - offset)) return 0;
    script->end += (uint16_t)((size + 7) & ~7);
    script->pointers[script->pointer_count++] = (Pointer){(uint16_t)(index * sizeof(cb_slot)), offset};
    return offset;
}

COLD static Input number_input(const cb_type *ctype, uint16_t offset, uint8_t size) {
    int bits = ctype->kind == CB_BOOL ? 1 : (int)Py_MIN(8 * ctype->size, 63);
    bool is_handle = ctype->kind == CB_HANDLE, is_signed = ctype->is_signed && ctype->kind != CB_BOOL;
    return (Input){.least = is_signed ? -((int64_t)1 << (bits - 1)) : 0, .choices = (uint64_t)1 << bits, .offset = offset,
                   .size = size, .cls = (PyTypeObject *)ctype->cls, .form = is_handle ? A_HANDLE : ONLY_INT};
}

/* Mirrors `convert_taken`. It has no choices and no form if nothing is usual for it. */
COLD static Input pointer_input(Script *script, const cb_function *function, int index) {
    const cb_field *param = &function->params[index];
    uint8_t kind = param->type->kind, role = param->role;
    Input input = {.cls = (PyTypeObject *)param->type->cls, .param = param, .offset = (uint16_t)(index * 8), .size = 8};
    const cb_field *count = param->count ? &function->params[param->count - 1] : NULL;
    if (role == CB_IN_LIST || param->extra || param->rows || param->flags & CB_RETURNED) return input;
    if (count && (count->role != CB_IN || !(count->flags & CB_TAKEN))) return input;
    bool is_address = role == CB_REF ? kind != CB_RECORD : kind == CB_ADDRESS;
    input.choices = is_address ? (uint64_t)1 << 63 : 0;
    if (role != CB_BUFFER && !cb_has_length(param)) {
        if (kind == CB_RECORD || kind == CB_STRUCTS) input.form = kind == CB_RECORD ? A_RECORD : SOME_STRUCTS;
        else if (role == CB_IN && kind != CB_ADDRESS) input.form = kind == CB_STR ? A_STR : kind == CB_STRING ? SOME_BYTES : ONLY_INT;
    } else if (!script->measured && (role == CB_BUFFER || kind == CB_STRUCTS)) {
        script->measured = param, input.form = role == CB_BUFFER ? A_BUFFER : SOME_STRUCTS;
    }
    return input;
}

/* The place of a parameter that the caller does not pass, or of one that is passed by pointer. 0 if it has none. */
COLD static uint16_t find_room(Script *script, const cb_field *param, int index, const uint16_t *places, cb_type **output) {
    cb_type *ctype = param->type;
    switch (param->role) {
    case CB_MEMBER:
        if (param->rows || (ctype->kind > CB_HANDLE && (ctype->kind != CB_STR_ARRAY || param->flags & CB_TAKEN))) return 0;
        return param->offset < MEMORY_SIZE ? (uint16_t)(places[param->count - 1] + param->offset) : 0;
    case CB_OUT_TEXT:
        if (param->count || param->sizer || script->text.size || script->has_status) return 0;
        script->text = (cb_type){.kind = CB_STR_ARRAY, .size = (uint32_t)param->extra}, *output = &script->text;
        return point_at_room(script, index, param->extra);
    case CB_INOUT:
        if (ctype->kind > CB_HANDLE || param->count) return 0;
        if (!(param->flags & CB_TAKEN)) script->constants[script->constant_count++] = (Constant){script->end, 8, param->extra};
        return point_at_room(script, index, sizeof(cb_slot));
    case CB_OUT: break;
    default: return 0;
    }
    if (ctype->kind == CB_RECORD || (ctype->kind == CB_STRUCTS && param->flags & CB_RETURNED)) {
        if (script->struct_type) return 0;
        script->struct_type = ctype, script->struct_slot = (uint8_t)index, *output = NULL;
        return IN_RESULT;
    }
    if (ctype->kind == CB_STRUCTS && ctype->version)
        script->constants[script->constant_count++] = (Constant){(uint16_t)(script->end + ctype->version_offset), 4, ctype->version};
    return point_at_room(script, index, Py_MAX(ctype->size, sizeof(cb_slot)));
}

COLD static bool fill_script(Script *script, const cb_function *function) {
    uint16_t places[CB_MAX_PARAMS];
    Input *inputs[CB_MAX_PARAMS] = {0}, *input = script->inputs;
    Output *output = script->outputs;
    for (int index = 0; index < function->param_count; index++) {
        const cb_field *param = &function->params[index];
        cb_type *ctype = param->type, *loaded = ctype;
        bool is_in_slot = param->role <= CB_BUFFER, is_number = ctype->kind <= CB_HANDLE && (param->role == CB_IN || !is_in_slot);
        places[index] = is_in_slot ? (uint16_t)(index * sizeof(cb_slot)) : find_room(script, param, index, places, &loaded);
        if (!is_in_slot && !places[index]) return false;
        if (param->flags & CB_TAKEN) {
            *input = is_number ? number_input(ctype, places[index], param->role == CB_MEMBER ? (uint8_t)ctype->size : 8)
                               : pointer_input(script, function, index);
            if ((is_number && ctype->kind == CB_FLOAT) || (!input->choices && !input->form)) return false;
            script->has_only_numbers &= is_number, inputs[index] = input++;
        } else if (is_in_slot) {
            script->constants[script->constant_count++] = (Constant){places[index], 8, param->extra};
        }
        if (param->flags & CB_RETURNED) *output++ = (Output){loaded, places[index]};
        if (param->flags & CB_RETURNED && loaded && places[index] & IN_RESULT) return false;
        script->has_only_numbers &= is_number && param->role != CB_MEMBER;
    }
    /* A negative length is an error. */
    for (const cb_field *param = function->params; param < function->params + function->param_count; param++)
        if (param->count && param->role <= CB_BUFFER && inputs[param->count - 1]->least)
            inputs[param->count - 1]->least = 0, inputs[param->count - 1]->choices /= 2;
    script->has_only_numbers &= !script->constant_count;
    script->result = function->failure ? places[function->param_count - 1] : 0;
    return true;
}

COLD static void **address_of(const cb_function *function) {
    static void *of_inline_function = &of_inline_function;
    return function->symbol < 0 ? &of_inline_function : &function->library->symbols->addresses[function->symbol];
}

/* NULL, with no exception, for a function that needs `run` whatever its arguments are. */
COLD static Script *write_script(const cb_function *function) {
    Script *script = function->grown ? NULL : PyMem_Calloc(1, sizeof(Script));
    if (!script) return NULL;
    script->address = address_of(function), script->keeps_gil = function->keeps_gil;
    script->has_status = !function->raises && !function->bare_result;
    script->has_only_numbers = true, script->end = ROOM_START;
    if (!fill_script(script, function)) return PyMem_Free(script), NULL;
    if (script->measured && script->measured->sizer) script->sizer_address = address_of(script->measured->sizer);
    return script;
}
