/* What the driver's threads, and threads that outlive the interpreter, share with Python. Only handles.pyx includes it. */
#pragma once

#include <Python.h>
#include <stdlib.h>

#include "platform.h"

#if PY_VERSION_HEX < 0x030D0000
#define Py_IsFinalizing _Py_IsFinalizing
#endif

#define LOAD CB_LOAD
#define STORE CB_STORE
#define ADD CB_ADD

/* A burst of drops is released together, and a release that had to be put off is not retried in a tight loop. */
#define RELEASE_DELAY_MILLISECONDS 10
#define CALLBACK_PATIENCE_MILLISECONDS 5000

typedef struct Payload {
    PyObject *object;
    struct Payload *next;
} Payload;

static Payload *dropped;
static PyThread_type_lock never_free, has_dropped, signalling;
static int has_releaser, callbacks, compilers, exiting, stuck, exited;
static unsigned long exiting_thread;
static CB_THREAD_LOCAL int in_callback;

static void nap(int milliseconds) { PyThread_acquire_lock_timed(never_free, 1000 * milliseconds, 0); }

/* Python objects that the driver holds. It drops them on a thread where no CUDA call is allowed, and freeing an object
   can make such calls, so a thread of ours frees them. The main thread will not do: it may be waiting in `join()`. */

static void release_dropped(void) {
    if (!LOAD(dropped) || in_callback) return;
    for (Payload *next, *held = CB_EXCHANGE(dropped, NULL); held; held = next) {
        next = held->next;
        Py_DECREF(held->object);
        free(held);
    }
}

/* Whether this thread may run Python. If so, the interpreter's exit waits for its `ADD(callbacks, -1)`. */
static int admit(void) {
    ADD(callbacks, 1);
    if (!LOAD(exiting)) return 1;
    ADD(callbacks, -1);
    return 0;
}

static void release_forever(void *unused) {
    for (;;) {
        PyThread_acquire_lock(has_dropped, WAIT_LOCK);
        do {
            nap(RELEASE_DELAY_MILLISECONDS);
            if (!LOAD(dropped)) break;
            if (!admit()) return;
            PyGILState_STATE state = PyGILState_Ensure();
            release_dropped();
            PyGILState_Release(state);
            ADD(callbacks, -1);
        } while (LOAD(dropped));
    }
}

static void *payload_new(PyObject *object) {
    Payload *held = malloc(sizeof *held);
    if (!held) return PyErr_NoMemory();
    held->object = Py_NewRef(object);
    if (!CB_EXCHANGE(has_releaser, 1) &&
        PyThread_start_new_thread(release_forever, NULL) == PYTHREAD_INVALID_THREAD_ID)
        STORE(has_releaser, 0);
    return held;
}

static void payload_drop(void *data) {
    Payload *held = data, *first = LOAD(dropped);
    do held->next = first;
    while (!CB_REPLACE(dropped, first, held));
    if (first) return;
    /* A lock is released only when it is held, whether or not the last signal was taken. */
    PyThread_acquire_lock(signalling, WAIT_LOCK);
    PyThread_acquire_lock(has_dropped, NOWAIT_LOCK);
    PyThread_release_lock(has_dropped);
    PyThread_release_lock(signalling);
}

/* Python ends or hangs a thread that asks for the GIL during its exit. If that is the driver's thread, the stream
   never finishes, so the exit waits for running callbacks and skips later ones. */
static void run_callback(void (*function)(void *), void *data) {
    if (!admit()) return;
    in_callback = 1;
    function(data);
    in_callback = 0;
    ADD(callbacks, -1);
}

static void stop_callbacks(void) {
    exiting_thread = PyThread_get_thread_ident();
    STORE(exiting, 1);
    for (int waited = 0; LOAD(callbacks) && waited < CALLBACK_PATIENCE_MILLISECONDS; waited++) nap(1);
    STORE(stuck, LOAD(callbacks));
}

static int is_in_callback(void) { return LOAD(callbacks) && in_callback; }

/* A compiler's static data is destroyed at the process's exit, under any daemon thread that is inside it. So the exit
   waits for those threads, and they go no further: ending one would run the compiler's thread-local destructors. */

static void park(void) {
    for (;;) nap(1000);
}

static void leave_compiler(void) {
    ADD(compilers, -1);
    if (LOAD(exiting) && Py_IsFinalizing() && PyThread_get_thread_ident() != exiting_thread) park();
}

static void enter_compiler(void) {
    ADD(compilers, 1);
    if (!LOAD(exited) || Py_IsInitialized()) return;
    ADD(compilers, -1);
    park();
}

static void wait_for_compilers(void) {
    STORE(exited, 1);
    while (LOAD(compilers)) nap(1);
}

/* Also for the child of a fork, which has none of its parent's other threads. */
static int reset_threads(void) {
    PyThread_type_lock *locks[] = {&never_free, &has_dropped, &signalling};
    for (int i = 0; i < 3; i++)
        if (!(*locks[i] = PyThread_allocate_lock())) return PyErr_NoMemory(), -1;
    PyThread_acquire_lock(never_free, WAIT_LOCK);
    has_releaser = callbacks = compilers = 0;
    dropped = NULL;
    return 0;
}
