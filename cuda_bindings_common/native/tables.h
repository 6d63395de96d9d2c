/* The tables that cubindgen writes for each library and that _runtime.c interprets. */
#pragma once

#include "symbols.h"

#include <stddef.h>
#include <stdint.h>

#define CB_MAX_PARAMS 24

/* The scalars come first, and of those the integers last. */
typedef enum {
    CB_BOOL,
    CB_FLOAT,
    CB_INTEGER,
    CB_ENUM,
    CB_HANDLE,        /* a pointer or integer typedef with a class of its own */
    CB_RECORD,        /* a struct or union */
    CB_ADDRESS,       /* void *: None, an integer or a buffer */
    CB_STRING,        /* const char * */
    CB_BYTES,         /* char[N] that holds binary data */
    CB_TEXT,          /* char[N] that holds a C string */
    CB_ARRAY,         /* T[N] */
    CB_LIST,          /* a member that points at an array */
    CB_KERNEL_PARAMS, /* void **, one pointer for each argument of a kernel */
    /* The direct convention's. */
    CB_STR,           /* const char *, as a str */
    CB_STR_ARRAY,     /* char[N], as a str */
    CB_STRUCTS,       /* one or more of a struct, whose class the public module defines */
} cb_kind;

/* What a function does with a parameter. Except for CB_IN, C gets a pointer to the field's type. A CB_IN or
 * CB_INOUT that the caller does not pass has the value `extra`. */
typedef enum {
    CB_IN,
    CB_REF,       /* points at the caller's object, which C may change */
    CB_IN_LIST,
    CB_BUFFER,    /* the caller's memory, whose length can be checked */
    CB_INOUT,
    CB_LENGTH,    /* the length of the sibling `count`, by value */
    CB_OUT,
    CB_MEMBER,    /* no parameter of C's, but a member at `offset` in the struct that is the parameter `count`. If it
                   * has a length, that is in the member `rows` */
    CB_OUT_TEXT,
    CB_OUT_LIST,  /* an array that we allocate */
    CB_OUT_BORROWED, /* an array that the library owns */
} cb_role;

enum {
    CB_TAKEN = 1,     /* the Python caller passes it */
    CB_RETURNED = 2,  /* it is part of the result */
    CB_OPTIONAL = 4,  /* it defaults to 0 */
    CB_NULLABLE = 8,  /* the list may be absent whatever its count says */
    CB_WRITTEN = 16,  /* C writes to the caller's memory */
    CB_TRUNCATED = 32, /* an integer that takes a float, and drops its fraction */
    CB_REPLACED = 64, /* a pointer member that C overwrites, so its list need not agree with its count */
    CB_TERMINATED = 128, /* code that C may read as text, so a buffer must end in a terminator */
    CB_GROWN = 256,   /* the library reports its length: in the sibling `count`, or for a member in `rows` */
    CB_ANY_TRUTH = 512, /* a truth value that takes any number */
    CB_ALWAYS = 1024, /* an output that is returned after a failure too */
    CB_USUAL = 2048,  /* a shortcut takes only structs that `are_usual` here, or a number whose bit is in `extra` */
};

typedef union {
    uint64_t u;
    int64_t i;
    double d;
    float f;
    void *p;
    int pair[2];
} cb_slot;

typedef struct cb_type cb_type;
typedef struct cb_function cb_function;

/* A function's parameter or a record's member. Indexes name its siblings and count from 1; 0 means none. */
typedef struct {
    const char *owner;
    const char *name;
    const char *former; /* a second keyword, which an earlier release had */
    cb_type *type;
    uint32_t offset;
    uint8_t bit_offset, bit_width;
    uint16_t flags;
    /* Its length is `extra`, plus the sibling `count` or what the function `sizer` reports. */
    int32_t extra;
    uint8_t role, count;
    /* A pitched buffer has `rows` rows of that length, `pitch` bytes apart. */
    uint8_t pitch, rows;
    cb_function *sizer;
    uint32_t position; /* among a record's members, from 0. Set at import */
} cb_field;

/* Whether a parameter needs the second pass of a call. */
static inline int cb_has_length(const cb_field *param) {
    if (param->flags & (CB_TERMINATED | CB_GROWN)) return param->flags & CB_TERMINATED;
    if (param->role == CB_IN || param->role == CB_MEMBER || param->role == CB_OUT_BORROWED) return 0;
    return param->count || param->sizer || (param->extra && param->role != CB_INOUT);
}

typedef struct {
    const char *name;
    int64_t value;
} cb_enumerator;

struct cb_type {
    uint8_t kind, is_signed, is_pointer;
    uint8_t is_stream;        /* its class offers `__cuda_stream__` */
    uint16_t alignment;
    uint32_t size;
    uint32_t length;          /* of an array, or of `members` or `enumerators` */
    const char *name;         /* a class's qualified name, or the C spelling */
    cb_type *element;
    cb_type *base;            /* the class that this typedef's class derives from */
    const char *foreign_base; /* the same, in the module named by the library's `shares_handles_with` */
    cb_field *members;
    const cb_enumerator *enumerators;
    const void *initial;      /* what a new record holds, where that is not zeros */
    /* Set at import. */
    cb_type *family;          /* the first ancestor; classes of one family stand in for each other */
    PyObject *cls;
    PyObject *by_value;       /* an enum's members */
    /* Of CB_STRUCTS: whether its class is for any number of them, and what its `version` member holds, if anything. */
    uint8_t is_array;
    uint32_t version, version_offset;
    /* Set at first use. */
    struct cb_span *spans;
    PyObject *from_ptr;       /* bound to the class */
    PyObject *one_zero;       /* an `array.array` of this type */
};

/* How a function whose last parameter stands for C's result fails. */
enum { CB_BY_PAIR = 1, CB_BY_ERRNO };

/* Carries out a call from Python. Only a row that has a wrapper needs `module`. */
typedef PyObject *cb_start(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *names, cb_function *);

struct cb_function {
    PyMethodDef method;
    cb_start *start;          /* set at import, and replaced at the first call by the quickest that serves */
    struct cb_script *script;
    int (*thunk)(void *address, cb_slot *slots);
    cb_field *params;
    uint8_t param_count, taken, returned;
    uint8_t has_lengths;      /* some parameter needs a second pass, once the counts are known */
    uint8_t bare_result;      /* returns its one output with no status */
    uint8_t raises;           /* it has the direct convention */
    uint8_t grown;            /* the parameter that is CB_GROWN */
    uint8_t failure;          /* its result is a status and a second code, or a count that is -1 with `errno` set */
    uint8_t keeps_gil;        /* it can neither block nor call back */
    int symbol;               /* -1 for an inline function */
    struct cb_library *library;
    /* A hand-written function of cuda.bindings._irregular, and the plain binding that it is handed. */
    const char *wrapper;
    cb_function *plain;
    cb_function *shortcut;    /* does what the wrapper does with the usual arguments */
    cb_function *older;       /* takes over if C answers `outdated` */
    int outdated;
    struct cb_wrapper *found; /* set at the first call */
};

typedef struct {
    const char *name;
    uint64_t value;
    uint8_t is_signed;
    const char *text;
} cb_constant;

typedef struct {
    const char *name;
    cb_type *type;
} cb_export;

/* `exports`, `constants` and `functions` end with an entry that has no name. */
typedef struct cb_library {
    cb_symbols *symbols;
    cb_type *status;
    const cb_export *exports;
    const cb_constant *constants;
    cb_function *functions;
    const char *shares_handles_with;
    int too_small;          /* the status that asks for more room */
    /* Set at import. */
    PyObject *success;      /* (SUCCESS,) */
    PyObject *error;        /* makes the exception for a status */
    PyObject *check_option; /* sees each str in a list before C does */
} cb_library;

typedef struct {
    int (*populate)(PyObject *module, cb_library *library);
    PyObject *(*publish)(PyObject *args, cb_library *library);
} cb_runtime;
