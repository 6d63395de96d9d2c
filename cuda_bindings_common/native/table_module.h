/* Turns one library's generated tables into an extension module. */
#pragma once

#include "tables.h"

static cb_runtime runtime;
static cb_library library;

/* Each function is an ordinary built-in of its module, so it has a signature, pickles, and is called fast. */
#define CB_ENTRY(entry, function)                                                                        \
    static PyObject *entry(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *names) { \
        return CB_OBSERVE(function.start)(module, args, count, names, &function);                        \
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

static PyModuleDef_Slot slots[] = {{Py_mod_exec, execute}, CB_INTERPRETER_SLOTS{0, NULL}};

/* The private module of a direct library has `publish(module, error, check_option)`, which the public one calls. */
static PyObject *publish(PyObject *module, PyObject *args) { return runtime.publish(args, &library); }
static CB_UNUSED PyMethodDef direct_methods[] = {{"publish", publish, METH_VARARGS}, {0}};

#define CB_MODULE(name, doc, methods)                                                                              \
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "cuda.bindings." #name, doc, 0, methods, slots}; \
    PyMODINIT_FUNC PyInit_##name(void) { return PyModuleDef_Init(&definition); }
