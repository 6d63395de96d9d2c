/* Reads a struct's attribute by its name. CPython's own way to a descriptor takes longer than reading a member does.
 *
 * Writing keeps that way, because `object.__setattr__` refuses a class that has another.
 */

typedef struct {
    PyObject *name;
    PyTypeObject *cls;
    unsigned int version; /* CPython changes it whenever the class or a base is modified */
    getter get;
    void *closure;
} Attribute;

/* The GIL guards them. */
static Attribute attributes[512];

static INLINE Attribute *attribute_slot(PyTypeObject *cls, PyObject *name) {
    return &attributes[((uintptr_t)name ^ (uintptr_t)cls) / 16 % Py_ARRAY_LENGTH(attributes)];
}

static PyObject *get_by_member(PyObject *instance, void *member) { return get_struct_member(member, instance, NULL); }

static PyObject *first_of_pair(PyObject *pair, PyObject *const *args, Py_ssize_t count) {
    return count ? PyErr_Format(PyExc_TypeError, "getPtr() takes no arguments") : Py_NewRef(PyTuple_GET_ITEM(pair, 0));
}

/* CPython spares only other classes a new method for each call. This one is bound to the address and its block,
 * so that the record can keep it without a cycle. */
static PyObject *get_address_method(Record *record, void *unused) {
    static PyMethodDef method = {"getPtr", METHOD(first_of_pair), METH_FASTCALL, "getPtr($self, /)\n--\n\nThe address of the struct."};
    if (!record->address_method) {
        OWNED address = PyLong_FromVoidPtr(record->data);
        OWNED pair = address ? PyTuple_Pack(2, address, record->block) : NULL;
        PyObject *made = pair ? PyCFunction_New(&method, pair) : NULL;
        Py_XSETREF(record->address_method, made);
    }
    return Py_XNewRef(record->address_method);
}

/* An instance's own attributes cannot hide any of these. */
COLD static PyObject *get_new_attribute(PyObject *instance, PyObject *name) {
    PyTypeObject *cls = Py_TYPE(instance);
    PyObject *found = PyUnicode_CheckExact(name) ? _PyType_Lookup(cls, name) : NULL;
    Attribute learnt = {name, cls, cls->tp_version_tag};
    if (!found || !learnt.version) return PyObject_GenericGetAttr(instance, name);
    if (Py_IS_TYPE(found, &PyGetSetDescr_Type) && PyType_IsSubtype(cls, PyDescr_TYPE(found))) {
        PyGetSetDef *accessors = ((PyGetSetDescrObject *)found)->d_getset;
        learnt.get = accessors->get, learnt.closure = accessors->closure;
    } else if (Py_TYPE(found)->tp_descr_get == (descrgetfunc)get_struct_member && ((Member *)found)->owner) {
        learnt.get = get_by_member, learnt.closure = Py_NewRef(found); /* A placed member lives for good. */
    } else if (Py_IS_TYPE(found, &PyMethodDescr_Type) && is_generated(cls) && is_record(instance) &&
               ((PyMethodDescrObject *)found)->d_method->ml_meth == METHOD(record_address)) {
        learnt.get = (getter)get_address_method;
    }
    if (!learnt.get) return PyObject_GenericGetAttr(instance, name);
    Attribute *slot = attribute_slot(cls, name);
    OWNED displaced = slot->name;
    Py_INCREF(name);
    *slot = learnt;
    return learnt.get(instance, learnt.closure);
}

static PyObject *get_attribute(PyObject *instance, PyObject *name) {
    PyTypeObject *cls = Py_TYPE(instance);
    const Attribute *known = attribute_slot(cls, name);
    bool is_current = known->name == name && known->cls == cls && known->version == cls->tp_version_tag;
    return is_current ? known->get(instance, known->closure) : get_new_attribute(instance, name);
}
