/* The members of `enum.IntEnum` classes. cuda.bindings._enums makes the classes, and says why. */

#define ENUMS "cuda.bindings._enums"

static PyObject *new_member(PyObject *cls, PyObject *name, PyObject *value, Py_ssize_t order) {
    static PyObject *keys;
    if (!imported_once(&keys, ENUMS, "MEMBER_KEYS")) return NULL;
    OWNED arguments = PyTuple_Pack(1, value);
    OWNED position = PyLong_FromSsize_t(order);
    OWNED member = arguments && position ? PyLong_Type.tp_new((PyTypeObject *)cls, arguments, NULL) : NULL;
    PyObject *values[] = {value, name, cls, position};
    for (size_t index = 0; member && index < Py_ARRAY_LENGTH(values); index++)
        if (PyObject_GenericSetAttr(member, PyTuple_GET_ITEM(keys, index), values[index])) return NULL;
    return Py_XNewRef(member);
}

/* Gives a blank class the members in a dict of names and values. Returns its dict of members by value, borrowed. */
static PyObject *add_members(PyObject *cls, PyObject *members) {
    PyObject *attributes = ((PyTypeObject *)cls)->tp_dict, *name, *value;
    PyObject *by_name = PyDict_GetItemString(attributes, "_member_map_");
    PyObject *by_value = PyDict_GetItemString(attributes, "_value2member_map_");
    PyObject *names = PyDict_GetItemString(attributes, "_member_names_");
    PyObject *hashable = PyDict_GetItemString(attributes, "_hashable_values_");
    if (!by_name || !by_value || !names) return PyErr_Format(PyExc_TypeError, "%R is not laid out as an enum", cls);
    for (Py_ssize_t position = 0; PyDict_Next(members, &position, &name, &value);) {
        OWNED member = Py_XNewRef(PyDict_GetItem(by_value, value));
        if (!member && (!(member = new_member(cls, name, value, PyList_GET_SIZE(names))) ||
                        PyDict_SetItem(by_value, value, member) || PyList_Append(names, name) ||
                        (hashable && PyList_Append(hashable, value))))
            return NULL;
        if (PyDict_SetItem(attributes, name, member) || PyDict_SetItem(by_name, name, member)) return NULL;
    }
    PyType_Modified((PyTypeObject *)cls);
    return by_value;
}

static PyObject *make_enum(cb_type *ctype, PyObject *module_name) {
    static PyObject *blank;
    if (!imported_once(&blank, ENUMS, "blank_enum")) return NULL;
    OWNED cls = PyObject_CallFunction(blank, "sO", short_name(ctype->name), module_name);
    OWNED members = PyDict_New();
    if (!cls || !members) return NULL;
    for (const cb_enumerator *each = ctype->enumerators; each < ctype->enumerators + ctype->length; each++) {
        OWNED value = PyLong_FromLongLong(each->value);
        if (!value || PyDict_SetItemString(members, each->name, value)) return NULL;
    }
    ctype->by_value = add_members(cls, members);
    return ctype->by_value ? Py_NewRef(cls) : NULL;
}

/* For a value that only a newer library knows. */
COLD static PyObject *stand_in_member(PyObject *cls, PyObject *value) {
    OWNED name = PyUnicode_FromFormat("UNKNOWN_%S", value);
    return name ? new_member(cls, name, value, -1) : NULL;
}

static PyObject *load_enum(const cb_type *ctype, const void *place) {
    OWNED value = load_integer(ctype, place);
    if (!value) return NULL;
    PyObject *member = PyDict_GetItemWithError(ctype->by_value, value);
    return member ? Py_NewRef(member) : stand_in_member(ctype->cls, value);
}

/* `Class(number)`. Whatever is not a known number goes to the enum module. */
static PyObject *call_enum(PyTypeObject *cls, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    static PyObject *key, *general;
    if (count == 1 && !names && PyLong_CheckExact(args[0])) {
        OWNED by_value = imported_once(&key, ENUMS, "BY_VALUE") ? PyObject_GetAttr((PyObject *)cls, key) : NULL;
        if (!by_value) return NULL;
        PyObject *member = PyDict_Check(by_value) ? PyDict_GetItem(by_value, args[0]) : NULL;
        if (member) return Py_NewRef(member);
    }
    OWNED bound = imported_once(&general, ENUMS, "GENERAL_CALL") ? PyMethod_New(general, (PyObject *)cls) : NULL;
    return bound ? PyObject_Vectorcall(bound, args, count, names) : NULL;
}

COLD static int add_enum_call(PyObject *module) {
    static PyMethodDef method = {"__call__", METHOD(call_enum), METH_FASTCALL | METH_KEYWORDS, "__call__($self, /, value)\n--\n\n"};
    OWNED descriptor = PyDescr_NewMethod(&PyType_Type, &method);
    return PyModule_AddObjectRef(module, "call_enum", descriptor);
}
