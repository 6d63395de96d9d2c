/* Turns one library's generated twins into the extension module that Cython clients cimport.
 *
 * A client reads only `__pyx_capi__`, which has a capsule for each function, named by its signature.
 */
#pragma once

#include "symbols.h"

typedef struct {
    const char *name, *signature;
    void *function;
} cb_twin;

/* `cb_address` for code that is compiled without optimisation, as thousands of twins are. */
#define CB_FIND(index) (CB_OBSERVE(symbol_addresses[index]) ? symbol_addresses[index] : cb_resolve(&symbols, index))

/* Takes over the reference to `value`, which is NULL after a failure. */
static int cb_define(PyObject *namespace, const char *name, PyObject *value) {
    int failed = !value || PyDict_SetItemString(namespace, name, value);
    Py_XDECREF(value);
    return -failed;
}

/* `twins` ends with an entry that has no name. `_COMPILER` and `_SYMBOLS` are for cuda.bindings._internal. */
static int cb_export_twins(PyObject *module, const cb_twin *twins, const char *symbols) {
    PyObject *namespace = PyModule_GetDict(module), *capsules = PyDict_New();
    if (cb_define(namespace, "__pyx_capi__", capsules)) return -1;
    for (; twins->name; twins++)
        if (cb_define(capsules, twins->name, PyCapsule_New(twins->function, twins->signature, NULL))) return -1;
    if (cb_define(namespace, "_COMPILER", PyBytes_FromString(CB_COMPILER))) return -1;
    return cb_define(namespace, "_SYMBOLS", PyUnicode_FromString(symbols));
}

#define CB_TWIN_MODULE(name, doc, twins, symbols)                                                        \
    static int execute(PyObject *module) { return cb_export_twins(module, twins, symbols); }             \
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, execute}, CB_INTERPRETER_SLOTS{0, NULL}};           \
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "cuda.bindings." #name, doc, 0, NULL, slots}; \
    PyMODINIT_FUNC PyInit_##name(void) { return PyModuleDef_Init(&definition); }
