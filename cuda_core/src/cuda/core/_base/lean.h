/* Comes before each module's C. Cython ends every way out of a function with one Py_XDECREF for each variable. As a
   call and not inline, that saves a tenth of the C compiler's time. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#undef Py_XDECREF
#define Py_XDECREF(object) lean_xdecref((PyObject *)(object))

static inline void lean_xdecref(PyObject *object) {
    if (object) Py_DecRef(object);
}
