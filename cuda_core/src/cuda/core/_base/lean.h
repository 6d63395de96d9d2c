/* Comes before each module's C. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

/* Cython ends every way out of a function with one Py_XDECREF for each variable. As a call and not inline, that saves
   a tenth of the C compiler's time. */
#undef Py_XDECREF
#define Py_XDECREF(object) lean_xdecref((PyObject *)(object))

static inline void lean_xdecref(PyObject *object) {
    if (object) Py_DecRef(object);
}

/* Cython keeps a traceback's code objects by line number alone, so a frame would get the name of whatever raised first
   at that line of any included file. This puts the file in the key. The first token tells a declaration from a call. */
#define __pyx_find_code_object(key) __pyx_find_code_object(LEAN_KEY_##key)
#define __pyx_insert_code_object(key, code) __pyx_insert_code_object(LEAN_KEY_##key, code)
#define LEAN_KEY_int int
#define LEAN_KEY_c_line !c_line ? (int)(((uintptr_t)filename & 0x7FFFF) << 12 ^ py_line) : c_line
