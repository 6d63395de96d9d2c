/* Finds a library's functions one at a time, on first use. Shared by the Python layer and the Cython twins. */
#pragma once

#include <Python.h>

#include "platform.h"

typedef struct {
    const char *library;           /* cuda-pathfinder's name for it */
    const char *const (*names)[2]; /* each function's symbol, and its per-thread default stream symbol */
    void **addresses;
    void *handle;
    int per_thread;
} cb_symbols;

/* Calls a function of cuda.bindings._loader, which owns the policy and the messages. */
static PyObject *cb_ask_loader(const char *function, const char *library, const char *symbol) {
    PyObject *loader = PyImport_ImportModule("cuda.bindings._loader");
    if (!loader) return NULL;
    PyObject *answer = PyObject_CallMethod(loader, function, symbol ? "ss" : "s", library, symbol);
    Py_DECREF(loader);
    return answer;
}

static void *cb_open(cb_symbols *symbols) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *answer = cb_ask_loader("open_library", symbols->library, NULL);
    unsigned long long handle = 0;
    int per_thread;
    if (answer && PyArg_ParseTuple(answer, "Kp", &handle, &per_thread)) {
        CB_PUBLISH(symbols->per_thread, per_thread);
        CB_PUBLISH(symbols->handle, (void *)handle);
    }
    Py_XDECREF(answer);
    PyGILState_Release(state);
    return (void *)handle;
}

/* Racing threads store the same values, so no lock is needed. Failures are not cached. */
static CB_NOINLINE CB_UNUSED void *cb_resolve(cb_symbols *symbols, int index) {
    void *handle = CB_OBSERVE(symbols->handle);
    if (!handle && !(handle = cb_open(symbols))) return NULL;
    const char *name = symbols->names[index][CB_OBSERVE(symbols->per_thread)];
    void *address = cb_find_symbol(handle, name);
    if (address) {
        CB_PUBLISH(symbols->addresses[index], address);
    } else {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_XDECREF(cb_ask_loader("raise_missing_symbol", symbols->library, name));
        PyGILState_Release(state);
    }
    return address;
}

/* A function's address, or NULL with a Python exception set. The GIL may be held or not. */
static inline void *cb_address(cb_symbols *symbols, int index) {
    void *address = CB_OBSERVE(symbols->addresses[index]);
    return address ? address : cb_resolve(symbols, index);
}

/* The addresses and the tables are shared by the whole process, and need no GIL. */
#if PY_VERSION_HEX >= 0x030D0000
#define CB_INTERPRETER_SLOTS \
    {Py_mod_multiple_interpreters, Py_MOD_MULTIPLE_INTERPRETERS_NOT_SUPPORTED}, {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#elif PY_VERSION_HEX >= 0x030C0000
#define CB_INTERPRETER_SLOTS {Py_mod_multiple_interpreters, Py_MOD_MULTIPLE_INTERPRETERS_NOT_SUPPORTED},
#else
#define CB_INTERPRETER_SLOTS
#endif
