/* The runtime's objects, and its shorthand for CPython's API. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include "../tables.h"

#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <structmember.h>

#define COLD CB_COLD
#define NOINLINE CB_NOINLINE
#define INLINE CB_INLINE

/* `OWNED name = ...` is a reference, or NULL, that is dropped at the end of its scope. */
#define OWNED CB_AT_END_OF_SCOPE(drop) PyObject *
static inline void drop(PyObject **variable) { Py_DecRef(*variable); }

/* `LOCK(object)` lasts until the end of its scope. */
#ifdef Py_GIL_DISABLED
#define HAS_GIL false
#define LOCK(object)                                                           \
    CB_AT_END_OF_SCOPE(PyCriticalSection_End) PyCriticalSection section;       \
    PyCriticalSection_Begin(&section, (PyObject *)(object))
#else
#define HAS_GIL true
#define LOCK(object) (void)0
#endif

/* What is made at first use is stored whole. Threads that race make equal things, and all but one are leaked. */
#define PUBLISH CB_PUBLISH
#define OBSERVE CB_OBSERVE

#define METHOD(function) (PyCFunction)(void (*)(void))(function)
#define FINAL_CLASS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION)
#define BASE_CLASS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_BASETYPE)

/* No call returns more items than this, and making them would take minutes. */
enum { MAX_OUTPUT_ITEMS = 1 << 24, UNKNOWN_LENGTH = -1 };

/* Memory that structs, their views and arrays share. Nothing here has a `tp_clear`, because every cycle passes
 * through `kept` or through a user's object. */
typedef struct {
    PyObject_HEAD
    char *data;
    Py_ssize_t size;
    void *allocation;
    PyObject *kept;             /* for each pointer in the memory, by its address, the object that it points into */
    PyObject *base;             /* one more object to keep alive, such as the owner of foreign memory */
    cb_field *member, *counter; /* of an array that was assigned to a pointer member: that, and its count */
    Py_ssize_t count;           /* and how many items it has */
    bool readonly;
    _Alignas(16) char room[256]; /* spares most structs a second allocation */
} Block;

/* Holds a buffer, so that its memory is neither freed nor moved. */
typedef struct {
    PyObject_HEAD
    Py_buffer view;
    bool is_exported; /* otherwise `view.obj` is a plain reference */
} Pin;

typedef struct {
    PyObject_HEAD
    void *place;
    cb_type *ctype;
    uint64_t storage;
    Block *owner; /* the memory that `place` lies in, for a live view of a member */
} Handle;

/* A struct or union of the tuple convention. */
typedef struct {
    PyObject_HEAD
    char *data;
    cb_type *ctype;
    Block *block;
    PyObject **views; /* for each member, the views that were last read or the array last assigned; none holds the record */
    PyObject *address_method; /* `getPtr`, once it has been read */
    bool is_whole;    /* no view, which might be the first item of an array */
} Record;

/* Any number of structs of the direct convention. */
typedef struct {
    PyObject_HEAD
    char *data;
    cb_type *ctype;
    Block *block;
    Py_ssize_t count, stride;
    PyObject *array; /* numpy's view of them, once it is asked for */
    PyObject *weak_references;
} Structs;

static PyTypeObject *BlockType, *PinType, *HandleType, *RecordType, *StructsType, *MemberType, *FromPtrType;

static inline bool is_handle(PyObject *value) { return PyObject_TypeCheck(value, HandleType); }
static inline bool is_record(PyObject *value) { return PyObject_TypeCheck(value, RecordType); }
static inline bool is_structs(PyObject *value) { return PyObject_TypeCheck(value, StructsType); }

/* In attributes.c. */
static PyObject *get_attribute(PyObject *instance, PyObject *name);
/* The last of a class's slots. Without a GIL it ends them. */
#define GET_ATTRIBUTE_SLOT {HAS_GIL ? Py_tp_getattro : 0, get_attribute}

/* In wrappers.c. */
static cb_start call_first, call_generally;

/* `args` has one item for each parameter that the row takes. */
static inline PyObject *call_row(cb_function *row, PyObject *const *args) {
    return OBSERVE(row->start)(NULL, args, row->taken, NULL, row);
}

/* In classes.c. */
static PyObject *construct(PyObject *cls, PyObject *const *args, size_t count, PyObject *names);
static cb_type *description(PyTypeObject *cls);
static PyObject *describe_structs(PyObject *cls, PyObject *args);

/* One of the generated classes, and no program's subclass. */
static inline bool is_generated(PyTypeObject *cls) { return cls->tp_vectorcall == construct; }

/* Freed objects of one size, reused because most live for one statement. The GIL guards them. */
typedef struct {
    int count;
    PyObject *objects[16];
} Spares;

/* The object is not tracked by the collector, and its fields are not set. */
static inline void *new_object(Spares *spares, PyTypeObject *cls) {
    if (HAS_GIL && spares->count) return PyObject_Init(spares->objects[--spares->count], cls);
    return PyObject_GC_New(PyObject, cls);
}

/* The same, for a class that may be a program's subclass, whose instances have another size. */
static inline void *new_instance(Spares *spares, PyTypeObject *cls) {
    if (is_generated(cls)) return new_object(spares, cls);
    PyObject *instance = cls->tp_alloc(cls, 0);
    if (instance) PyObject_GC_UnTrack(instance);
    return instance;
}

static inline void free_object(Spares *spares, void *object, bool is_reusable) {
    PyTypeObject *cls = Py_TYPE((PyObject *)object);
    if (HAS_GIL && is_reusable && spares->count < (int)Py_ARRAY_LENGTH(spares->objects))
        spares->objects[spares->count++] = object;
    else
        cls->tp_free(object);
    Py_DECREF(cls);
}

COLD static PyObject *imported(const char *module_name, const char *name) {
    OWNED module = PyImport_ImportModule(module_name);
    return module ? PyObject_GetAttrString(module, name) : NULL;
}

/* A borrowed reference, which `cache` holds for good. */
static inline PyObject *imported_once(PyObject **cache, const char *module_name, const char *name) {
    if (!OBSERVE(*cache)) {
        PyObject *found = imported(module_name, name);
        if (!found) return NULL;
        PUBLISH(*cache, found);
    }
    return *cache;
}

/* Zeroed, and never freed. */
COLD static void *permanent(size_t count, size_t size) {
    void *memory = PyMem_Calloc(count, size);
    return memory ? memory : PyErr_NoMemory();
}

/* Appends a new reference, which may be NULL after a failure. */
static NOINLINE int append_new(PyObject *list, PyObject *item) {
    OWNED given = item;
    return item ? PyList_Append(list, item) : -1;
}

COLD static PyObject *joined(const char *separator, PyObject *list) {
    OWNED text = PyUnicode_FromString(separator);
    return text ? PyUnicode_Join(text, list) : NULL;
}

/* Gives a vector call's arguments as a tuple and a dict, which the caller drops even after a failure. */
COLD static int unpack_call(PyObject *const *args, Py_ssize_t count, PyObject *names, PyObject **positional, PyObject **keywords) {
    if (!(*positional = PyTuple_New(count))) return -1;
    for (Py_ssize_t index = 0; index < count; index++) PyTuple_SET_ITEM(*positional, index, Py_NewRef(args[index]));
    if (!(*keywords = PyDict_New())) return -1;
    for (Py_ssize_t index = 0; names && index < PyTuple_GET_SIZE(names); index++)
        if (PyDict_SetItem(*keywords, PyTuple_GET_ITEM(names, index), args[count + index])) return -1;
    return 0;
}
