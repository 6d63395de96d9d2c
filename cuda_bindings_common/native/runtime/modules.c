/* Fills a library's module from its tables, at import. */

/* Takes over the reference to `value`, which is NULL after a failure. */
static NOINLINE int define(PyObject *module, const char *name, PyObject *value) {
    OWNED given = value;
    return value ? PyDict_SetItemString(PyModule_GetDict(module), name, value) : -1;
}

/* Borrowed. */
static PyObject *class_of(cb_type *ctype, const cb_library *library, PyObject *module_name) {
    if (ctype->cls) return ctype->cls;
    ctype->family = ctype;
    if (ctype->kind == CB_ENUM) return ctype->cls = make_enum(ctype, module_name);
    OWNED base = ctype->base           ? Py_XNewRef(class_of(ctype->base, library, module_name))
                 : ctype->foreign_base ? imported(library->shares_handles_with, ctype->foreign_base)
                                       : Py_NewRef(ctype->kind == CB_RECORD ? RecordType : HandleType);
    if (!base) return NULL;
    if (is_generated((PyTypeObject *)base)) ctype->family = own_description((PyTypeObject *)base)->family;
    return ctype->cls = make_class(ctype, base);
}

static PyObject *size_of(PyObject *module, PyObject *args, PyObject *keywords) {
    PyObject *cls;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O:sizeof", (char *[]){"objType", NULL}, &cls)) return NULL;
    if (!PyType_Check(cls))
        return PyErr_Format(PyExc_TypeError, "sizeof() takes a struct, union or handle class, not an instance of %s", class_name(cls));
    cb_type *ctype = description((PyTypeObject *)cls);
    return ctype ? PyLong_FromUnsignedLong(ctype->size) : NULL;
}

/* A build on headers that nobody has reviewed says why it lacks a name. */
COLD static int explain_left_out(PyObject *module) {
    PyObject *namespace = PyModule_GetDict(module);
    if (!PyDict_GetItemString(namespace, "_LEFT_OUT")) return 0;
    OWNED explain = imported("cuda.bindings._left_out", "explain");
    OWNED done = explain ? PyObject_CallOneArg(explain, namespace) : NULL;
    return done ? 0 : -1;
}

/* None of these thousands of objects is garbage, and the collector would look at each several times. */
COLD static int define_classes(PyObject *module, cb_library *library, PyObject *name) {
    int was_collecting = PyGC_Disable(), failed = 0;
    for (const cb_export *export = library->exports; export->name && !failed; export++)
        failed = define(module, export->name, Py_XNewRef(class_of(export->type, library, name)));
    if (was_collecting) PyGC_Enable();
    return failed;
}

/* The row that may take a call over from this one. */
static inline cb_function *next_row(const cb_function *row) { return row->shortcut ? row->shortcut : row->older; }

/* The private module of a direct library gets the plain bindings of the hand-written functions. */
COLD static int populate(PyObject *module, cb_library *library) {
    OWNED name = PyModule_GetNameObject(module);
    if (!name) return -1;
    if (define_classes(module, library, name)) return -1;
    for (const cb_constant *each = library->constants; each->name; each++)
        if (define(module, each->name, each->text ? PyUnicode_FromString(each->text) : new_integer(each->value, each->is_signed)))
            return -1;
    for (cb_function *each = library->functions; each->method.ml_name; each++) {
        for (cb_function *row = each; row; row = next_row(row)) row->start = call_first;
        if (each->plain) each->plain->start = call_first;
        cb_function *row = each->raises ? each->plain : each;
        if (row && define(module, row->method.ml_name, PyCFunction_NewEx(&row->method, module, name))) return -1;
    }
    int status = 0;
    library->success = Py_BuildValue("(N)", load_enum(library->status, &status));
    if (!library->success || define(module, "sizeof", imported("cuda.bindings._runtime", "sizeof"))) return -1;
    return explain_left_out(module);
}

COLD static int find_struct_classes(PyObject *module, cb_function *row) {
    for (cb_field *param = row->params; param < row->params + row->param_count; param++) {
        if (param->type->kind != CB_STRUCTS) continue;
        OWNED cls = PyObject_GetAttrString(module, param->type->name);
        cb_type *ctype = cls ? description((PyTypeObject *)cls) : NULL;
        if (!ctype) return -1;
        param->type = ctype;
    }
    return 0;
}

/* Adds the functions to a direct library's public module, which has defined the struct classes that they name. */
COLD static PyObject *publish(PyObject *args, cb_library *library) {
    PyObject *module, *error, *check = NULL;
    if (!PyArg_ParseTuple(args, "O!O|O", &PyModule_Type, &module, &error, &check)) return NULL;
    OWNED name = PyModule_GetNameObject(module);
    if (!name) return NULL;
    library->error = Py_NewRef(error), library->check_option = Py_XNewRef(check);
    for (cb_function *each = library->functions; each->method.ml_name; each++) {
        for (cb_function *row = each; row; row = next_row(row))
            if (find_struct_classes(module, row)) return NULL;
        if (define(module, each->method.ml_name, PyCFunction_NewEx(&each->method, module, name))) return NULL;
    }
    return explain_left_out(module) ? NULL : Py_NewRef(Py_None);
}
