/* Where every call starts, and the way to the hand-written functions of cuda.bindings._irregular. */

typedef struct cb_wrapper {
    PyObject *function, *defaults;
    PyObject *binding;    /* its first argument */
    bool needs_buffers;   /* it has nothing to do unless an argument holds a Python buffer */
    Selection *selection; /* it is a Selector */
    cb_function *numbers; /* the row to use instead while its lists hold only integers */
} Wrapper;

/* A new reference, or NULL with no exception. */
COLD static PyObject *attribute_if_any(PyObject *object, const char *name) {
    PyObject *value = PyObject_GetAttrString(object, name);
    if (!value) PyErr_Clear();
    return value;
}

/* `lists` gives the code of the items and the name of the count, by the name of each parameter that is a list. */
COLD static cb_function *row_with_lists(const cb_function *plain, PyObject *lists) {
    cb_function *row = copy_row(plain);
    for (int index = 0; row && index < row->param_count; index++) {
        cb_field *param = &row->params[index];
        PyObject *form = PyDict_GetItemString(lists, param->name), *code;
        const char *count;
        if (!form) continue;
        if (!PyArg_ParseTuple(form, "Os", &code, &count) || !(param->type = selected_type(code, true))) return NULL;
        for (int other = 0; other < row->param_count; other++)
            if (!strcmp(row->params[other].name, count)) param->count = (uint8_t)(other + 1);
        if (!param->count) return (cb_function *)PyErr_Format(PyExc_TypeError, "%s has no %s", param->owner, count);
        param->role = CB_IN_LIST, row->has_lengths = true;
    }
    return row;
}

static bool are_numbers(PyObject *list) {
    if (!PyList_Check(list) && !PyTuple_Check(list)) return list == Py_None;
    LOCK(list);
    int64_t number;
    for (Py_ssize_t index = 0; index < PySequence_Fast_GET_SIZE(list); index++)
        if (!read_short_int(PySequence_Fast_GET_ITEM(list, index), &number) || number < 0) return false;
    return true;
}

static bool has_only_numbers(const cb_function *row, PyObject *const *args) {
    for (const cb_field *param = row->params; param < row->params + row->param_count; args += param++->flags & CB_TAKEN)
        if (param->role == CB_IN_LIST && !are_numbers(*args)) return false;
    return true;
}

/* At the first call, to keep it out of the import time. */
COLD static Wrapper *find_wrapper(PyObject *module, cb_function *function) {
    OWNED find = imported("cuda.bindings._irregular", "find");
    OWNED module_name = PyModule_GetNameObject(module);
    OWNED plain = find && module_name ? PyCFunction_NewEx(&function->plain->method, module, module_name) : NULL;
    PyObject *error = function->raises ? function->library->error : Py_None, *found, *binding;
    OWNED pair = plain ? PyObject_CallFunction(find, "sOO", function->wrapper, plain, error) : NULL;
    if (!pair || !PyArg_ParseTuple(pair, "OO", &found, &binding)) return NULL;
    OWNED forms = attribute_if_any(found, "forms");
    OWNED mark = attribute_if_any(found, "needs_buffers");
    OWNED defaults = attribute_if_any(found, "__defaults__");
    OWNED lists = attribute_if_any(found, "number_lists");
    cb_function *numbers = lists && PyDict_Check(lists) ? row_with_lists(function->plain, lists) : NULL;
    Selection *selection = forms && PyDict_Check(forms) ? make_selection(function, forms) : NULL;
    Wrapper *wrapper = PyErr_Occurred() ? NULL : permanent(1, sizeof(Wrapper));
    if (!wrapper) return NULL;
    *wrapper = (Wrapper){Py_NewRef(found), defaults && PyTuple_Check(defaults) ? Py_NewRef(defaults) : NULL,
                         Py_NewRef(binding), mark == Py_True, selection, numbers};
    PUBLISH(function->found, wrapper);
    return wrapper;
}

static bool is_or_keeps_buffer(PyObject *value) {
    return is_record(value) ? ((Record *)value)->block->kept != NULL : PyObject_CheckBuffer(value);
}

/* A struct that is passed as an address is memory of Python's too. */
static bool holds_buffer(const cb_function *row, PyObject *const *args) {
    for (const cb_field *param = row->params; param < row->params + row->param_count; param++) {
        PyObject *value = param->flags & CB_TAKEN ? *args++ : NULL;
        if (!value || PyLong_Check(value)) continue;
        if (is_or_keeps_buffer(value) || (param->type->kind == CB_ADDRESS && is_record(value))) return true;
        if (!PyList_Check(value) && !PyTuple_Check(value)) continue;
        LOCK(value);
        for (Py_ssize_t index = 0; index < PySequence_Fast_GET_SIZE(value); index++)
            if (is_or_keeps_buffer(PySequence_Fast_GET_ITEM(value, index))) return true;
    }
    return false;
}

static bool is_usual_for(const cb_field *param, PyObject *value) {
    if (param->type->kind == CB_STRUCTS) return are_usual(value, param->type);
    int64_t number;
    return read_short_int(value, &number) && (uint64_t)number < 32 && param->extra >> number & 1;
}

/* The parameters that a shortcut lacks must be None. */
static bool suits_shortcut(const cb_function *function, PyObject *const *args) {
    const cb_function *row = function->shortcut;
    for (int position = row->taken; position < function->taken; position++)
        if (args[position] != Py_None) return false;
    for (const cb_field *param = row->params; param < row->params + row->param_count; args += param++->flags & CB_TAKEN)
        if (param->flags & CB_USUAL && !is_usual_for(param, *args)) return false;
    return true;
}

static PyObject *call_wrapper(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *names, cb_function *function) {
    PyObject *arguments[1 + CB_MAX_PARAMS], **bound = arguments + 1;
    Wrapper *wrapper = OBSERVE(function->found);
    if (!wrapper && !(wrapper = find_wrapper(module, function))) return NULL;
    if (names || count != function->taken) {
        if (bind(function, args, count, names, wrapper->defaults, bound)) return NULL;
        args = bound;
    }
    if (wrapper->selection) return run_selected(wrapper->selection, args);
    if (function->shortcut && suits_shortcut(function, args)) return call_row(function->shortcut, args);
    if (wrapper->needs_buffers && !holds_buffer(function->plain, args)) return call_row(function->plain, args);
    if (wrapper->numbers && has_only_numbers(wrapper->numbers, args)) return call_row(wrapper->numbers, args);
    for (int index = 0; index < function->taken; index++) bound[index] = args[index];
    arguments[0] = wrapper->binding;
    return PyObject_Vectorcall(wrapper->function, arguments, 1 + function->taken, NULL);
}

static NOINLINE PyObject *call_with_names(PyObject *const *args, Py_ssize_t count, PyObject *names, cb_function *function) {
    PyObject *bound[CB_MAX_PARAMS];
    return bind(function, args, count, names, NULL, bound) ? NULL : call_row(function, bound);
}

static PyObject *call_generally(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *names, cb_function *function) {
    return names || count != function->taken ? call_with_names(args, count, names, function) : run(function, args);
}

COLD static PyObject *call_first(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *names, cb_function *function) {
    Script *script = function->wrapper ? NULL : write_script(function);
    if (script) PUBLISH(function->script, script);
    cb_start *chosen = function->wrapper ? call_wrapper : !script ? call_generally : script->has_only_numbers ? call_with_numbers : call_quickly;
    PUBLISH(function->start, chosen);
    return chosen(module, args, count, names, function);
}
