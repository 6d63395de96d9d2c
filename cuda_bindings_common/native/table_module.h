/* Turns one library's generated tables into an extension module. */
#pragma once

#include "tables.h"

static cb_runtime runtime;
static cb_library library;

/* Each function is an ordinary built-in of its module, so it has a signature, pickles, and is called fast. */
#define CB_ENTRY(entry, function)                                                                        \
    static PyObject *entry(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *names) { \
        return runtime.call(module, args, count, names, &function);                                      \
    }
#define CB_METHOD(name, entry, doc) {name, (PyCFunction)(void (*)(void))entry, METH_FASTCALL | METH_KEYWORDS, doc}
#define CB_LAYOUT(type) .size = sizeof(type), .alignment = _Alignof(type)

static int execute(PyObject *module) {
    PyObject *provider = PyImport_ImportModule("cuda.bindings._runtime");
    if (!provider) return -1;
    PyObject *capsule = PyObject_GetAttrString(provider, "entry_points");
    Py_DECREF(provider);
    if (!capsule) return -1;
    cb_runtime *entry_points = PyCapsule_GetPointer(capsule, "cb_runtime");
    Py_DECREF(capsule);
    if (!entry_points) return -1;
    runtime = *entry_points;
    return runtime.populate(module, &library);
}

static PyModuleDef_Slot slots[] = {
    {Py_mod_exec, execute},
#if PY_VERSION_HEX >= 0x030C0000
    {Py_mod_multiple_interpreters, Py_MOD_MULTIPLE_INTERPRETERS_NOT_SUPPORTED},
#endif
#if PY_VERSION_HEX >= 0x030D0000
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0, NULL},
};

#define CB_MODULE(name, doc)                                                                                 \
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "cuda.bindings." #name, doc, .m_slots = slots}; \
    PyMODINIT_FUNC PyInit_##name(void) { return PyModuleDef_Init(&definition); }
