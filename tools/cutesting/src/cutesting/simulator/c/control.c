/* Handles, violations, the call log and injected failures, and the sim* functions through which tests reach them. */
#include "sim.h"

#include <dlfcn.h>
#include <stdarg.h>

#define CAPACITY (1 << 22)

typedef struct { FILE *file; char *text; size_t size; } Log;

static const char *const KIND_NAMES[KINDS] = {
    "context", "stream", "event", "allocation", "pool", "library", "kernel", "graph", "executable", "user object",
    "reservation", "physical memory", "array", "texture or surface", "graphics resource", "link",
};

bool initialized;
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
__thread const char *caller;
/* No slot is used twice, so a stale handle never looks live. Untouched pages cost nothing. */
static Object *objects;
static size_t created;
static long live[KINDS];
static Log calls, launches, violations, with_gil, notes;
static struct { char function[64]; CUresult status; int after, times; } fault;

static void clear(Log *log) {
    if (log->file) fclose(log->file);
    free(log->text);
    log->file = open_memstream(&log->text, &log->size);
}

/* The length of a function's name without its `_v2`. */
static int stem(const char *function) { return (int)strcspn(function, "_"); }

static bool is_faulty(const char *function) {
    if (!fault.times) return false;
    size_t length = stem(function);
    bool named = strlen(fault.function) == length && !strncmp(fault.function, function, length);
    return (named || !strcmp(fault.function, "*")) && fault.after-- <= 0 && fault.times--;
}

CUresult enter(const char *function) {
    pthread_mutex_lock(&lock);
    caller = function;
    if (calls.file) fprintf(calls.file, "%.*s\n", stem(function), function);
    if (with_gil.file && may_not_hold_the_gil(function)) fprintf(with_gil.file, "%.*s\n", stem(function), function);
    /* cuda.h, cuLaunchHostFunc and cuUserObjectCreate: neither kind of callback may call CUDA. */
    if (in_callback) violation("called from a callback");
    REQUIRE(!in_callback, NOT_PERMITTED);
    if (is_faulty(function)) return fault.status;
    REQUIRE(initialized || !strcmp(function, "cuInit"), NOT_INITIALIZED);
    return refuse_if_unsafe(function);
}

void leave(CUresult *entered) {
    (void)entered;
    pthread_mutex_unlock(&lock);
}

static void write_line(Log *log, const char *format, va_list arguments) {
    fprintf(log->file, "%.*s: ", stem(caller), caller);
    vfprintf(log->file, format, arguments);
    fputc('\n', log->file);
}

void violation(const char *format, ...) {
    if (!violations.file) clear(&violations);
    va_list arguments;
    va_start(arguments, format);
    write_line(&violations, format, arguments);
    va_end(arguments);
}

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (notes.file) write_line(&notes, format, arguments);
    va_end(arguments);
}

FILE *launch_log(void) { return launches.file; }

Object *create_builtin(Kind kind, int device) {
    if (!objects) objects = calloc(CAPACITY, sizeof(Object));
    if (!objects || created == CAPACITY) {
        fputs("The simulated driver has run out of handles.\n", stderr);
        _Exit(1);
    }
    objects[created] = (Object){.kind = kind, .live = true, .builtin = true, .device = device};
    return &objects[created++];
}

Object *create(Kind kind, int device) {
    Object *object = create_builtin(kind, device);
    object->builtin = false;
    live[kind]++;
    return object;
}

Object *look_up(Kind kind, const void *handle) {
    uintptr_t offset = (uintptr_t)handle - (uintptr_t)objects;
    Object *object = (Object *)handle;
    if (offset >= created * sizeof(Object) || offset % sizeof(Object) || object->kind != kind) {
        violation("%#zx is no %s", (size_t)handle, KIND_NAMES[kind]);
        return NULL;
    }
    if (!object->live) violation("the %s was already released", KIND_NAMES[kind]);
    return object->live ? object : NULL;
}

void release(Object *object) {
    if (object->builtin) {
        violation("the %s belongs to the driver", KIND_NAMES[object->kind]);
        return;
    }
    object->live = false;
    live[object->kind]--;
}

/* Empties the logs, starts to record calls and launches, and withdraws any failure. */
EXPORT void simReset(void) {
    pthread_mutex_lock(&lock);
    clear(&calls);
    clear(&launches);
    clear(&violations);
    clear(&with_gil);
    clear(&notes);
    fault.times = 0;
    pthread_mutex_unlock(&lock);
}

/* After `after` good calls of `function`, or of any for "*", the next `times` return `status` and do nothing.
 * Returns how many failures of the previous order were never reached. */
EXPORT int simFail(const char *function, CUresult status, int after, int times) {
    pthread_mutex_lock(&lock);
    int unused = fault.times;
    snprintf(fault.function, sizeof fault.function, "%s", function);
    fault.status = status;
    fault.after = after;
    fault.times = times;
    pthread_mutex_unlock(&lock);
    return unused;
}

/* Runs all queued work, as time would. */
EXPORT void simFinish(void) {
    pthread_mutex_lock(&lock);
    caller = "simFinish";
    finish_all();
    pthread_mutex_unlock(&lock);
}

static const char *read_into(Log *answer, const char *name) {
    pthread_mutex_lock(&lock);
    clear(answer);
    Log *log = !strcmp(name, "calls") ? &calls : !strcmp(name, "launches") ? &launches : &violations;
    if (!strcmp(name, "gil")) log = &with_gil;
    if (!strcmp(name, "arguments")) log = &notes;
    if (!strcmp(name, "live")) {
        for (int kind = 0; kind < KINDS; kind++)
            if (live[kind]) fprintf(answer->file, "%s=%ld\n", KIND_NAMES[kind], live[kind]);
    } else if (log->file) {
        fflush(log->file);
        fputs(log->text, answer->file);
    }
    fflush(answer->file);
    pthread_mutex_unlock(&lock);
    return answer->text;
}

/* One entry a line, of "calls", "arguments", "launches", "gil", "violations" or "live".
 * It lasts until the thread asks again. */
EXPORT const char *simRead(const char *name) {
    static __thread Log answer;
    return read_into(&answer, name);
}

/* Runs after the interpreter has gone, so it sees all that finalisation did. */
__attribute__((destructor)) static void report_at_exit(void) {
    const char *path = getenv("CUDEV_SIMULATOR_REPORT");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (!file) return;
    /* Windows has freed the thread's own variables by now. */
    Log answer = {0};
    fprintf(file, "%s--\n", read_into(&answer, "live"));
    fputs(read_into(&answer, "violations"), file);
    fclose(file);
}

API cuGetErrorName(CUresult error, const char **name) {
    switch (error) {
#define STATUS(constant) case constant: *name = #constant; return CUDA_SUCCESS;
#include "statuses.inc"
    default: *name = NULL; return CUDA_ERROR_INVALID_VALUE;
    }
}

API cuGetErrorString(CUresult error, const char **text) {
    TRY(cuGetErrorName(error, text));
    *text = error == CUDA_ERROR_NOT_SUPPORTED ? "not simulated" : "reported by the simulated driver";
    return CUDA_SUCCESS;
}

/* NVRTC and the runtime ask for the driver's private tables. */
API cuGetExportTable(const void **table, const CUuuid *id) {
    (void)id;
    *table = NULL;
    return CUDA_ERROR_NOT_SUPPORTED;
}

/* Where the simulator has two versions of a function, the CUDA version that brought the later one. */
static const struct { const char *symbol; int since; } LATER_VERSIONS[] = {
    {"cuCtxGetDevice_v2", 13000},
    {"cuCtxSynchronize_v2", 13000},
    {"cuGraphAddDependencies_v2", 12030},
    {"cuGraphAddNode_v2", 12030},
    {"cuGraphGetEdges_v2", 12030},
    {"cuGraphNodeGetDependencies_v2", 12030},
    {"cuGraphNodeGetDependentNodes_v2", 12030},
    {"cuGraphRemoveDependencies_v2", 12030},
    {"cuMemAdvise_v2", 12020},
    {"cuMemPrefetchAsync_v2", 12020},
    {"cuStreamGetCaptureInfo_v3", 12030},
    {"cuStreamGetCtx_v2", 12050},
    {"cuStreamUpdateCaptureDependencies_v2", 12030},
};

static bool is_newer_than(const char *symbol, int version) {
    for (size_t i = 0; i < sizeof LATER_VERSIONS / sizeof *LATER_VERSIONS; i++)
        if (!strcmp(LATER_VERSIONS[i].symbol, symbol)) return LATER_VERSIONS[i].since > version;
    return false;
}

/* NVIDIA's bindings find every function through this one. */
API cuGetProcAddress(const char *name, void **address, int version, cuuint64_t flags,
                     CUdriverProcAddressQueryResult *result) {
    static const char *const suffixes[] = {"_v3", "_v2", ""};
    (void)flags;
    void *self = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    *address = NULL;
    for (int i = 0; i < 3 && !is_simulated(*address); i++) {
        char symbol[128];
        snprintf(symbol, sizeof symbol, "%s%s", name, suffixes[i]);
        void *found = is_newer_than(symbol, version) ? NULL : dlsym(self, symbol);
        if (found) *address = found;
    }
    if (result) *result = *address ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}
