/* A CUDA driver on host memory, for the tests of cuda.core. It runs no kernels.
 *
 * Work waits in its stream until something synchronises with it, so a missing dependency shows as wrong data.
 * Only a host callback makes its stream run unasked, and not at once.
 * What the real driver leaves undefined, such as a second release, is recorded as a violation.
 */
#pragma once

#define _GNU_SOURCE
#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The majors map these names to different versions. The simulator defines each version under its own name. */
#undef cuDeviceGetUuid
#undef cuEventElapsedTime
#undef cuGraphAddNode
#undef cuStreamGetCaptureInfo
#undef cuStreamUpdateCaptureDependencies

#define EXPORT __attribute__((visibility("default")))
#define API EXPORT CUresult CUDAAPI
#define DEVICES 2
#define MAX_PARAMETERS 64

#define REQUIRE(condition, status) \
    do { if (!(condition)) return CUDA_ERROR_##status; } while (0)
#define TRY(call) \
    do { CUresult status_ = (call); if (status_) return status_; } while (0)
/* Opens every driver function: takes the lock until the function returns, logs the call, and fails it if told to. */
#define ENTER() \
    __attribute__((cleanup(leave))) CUresult entered_ = enter(__func__); \
    if (entered_) return entered_
/* Declares `name` as the live object behind a handle. */
#define LOOK_UP(name, kind, handle) \
    Object *name = look_up(kind, handle); \
    REQUIRE(name, INVALID_HANDLE)
#define LOOK_UP_STREAM(name, handle) \
    Object *name; \
    TRY(find_stream(handle, &name))

typedef enum {
    CONTEXT, STREAM, EVENT, ALLOCATION, POOL, LIBRARY, KERNEL, GRAPH, EXECUTABLE, USER_OBJECT,
    RESERVATION, PHYSICAL, ARRAY, TEXTURE, GRAPHICS, LINK, KINDS
} Kind;
typedef enum { DEVICE_MEMORY, PINNED_MEMORY, MANAGED_MEMORY } Memory;
typedef enum { NOTHING, WAIT, COPY, FILL, FREE, LAUNCH, CALLBACK, CHILD, CONDITIONAL, REPLAY, ALLOCATE, DEALLOCATE } Action;
typedef struct Object Object;
/* The host is the first accessor. */
typedef struct { bool read_mostly, accessed_by[DEVICES + 1]; CUmemLocation preferred, prefetched; } Advice;
/* A green context's part of its device. 0 is the default. */
typedef struct { int sms, queues, scope; } Share;

/* A set that is never changed, so it can be shared. */
typedef struct { CUgraphNode *nodes; size_t count; } Nodes;

/* What work has besides when it is a graph's node. */
typedef struct {
    Object *graph;
    Nodes after;
    CUgraphNodeParams parameters;
    unsigned id;
    bool destroyed, disabled;
    CUlaunchAttributeValue cluster, cooperative, priority; /* Those of a captured launch. */
    CUgraphNode original; /* In an executable, the node that it was made from. */
    CUgraphNode source;   /* In any copy, the node that it was copied from. */
} Node;

/* An entry of a stream's queue, or a node of a graph. */
typedef struct Work {
    struct Work *next;
    Action action;
    Object *subject, *source; /* What is waited for, written, freed, launched or embedded; what is read. */
    char *to, *from;
    uint64_t count;           /* Bytes, elements, bodies, or the place in the queue that is waited for. */
    unsigned value, width;    /* A fill's pattern and its size; a condition's value and type. */
    CUhostFn callback;
    Object **bodies;          /* A conditional node's graphs, or the `count` allocations that a launch points into. */
    Node *node;
} Work;

typedef struct { Work *first, *last; } Queue;
typedef struct Reference { struct Reference *next; Object *object; } Reference;

struct Object {
    Kind kind;
    bool live, builtin; /* The driver owns what is built in, and it is not counted. */
    int device;
    unsigned flags;
    int file;      /* Holds the memory that other processes can map. */
    bool imported; /* Another process owns the memory. */
    Object *owner; /* An allocation's pool, a kernel's library, the graph that a stream or an event is captured in. */
    Object *next;  /* In the list of streams, of allocations, or of a library's kernels. */
    union {
        struct { int retains; Share share; } context;
        struct {
            Queue queue;
            uint64_t queued, done, last_callback;
            int priority;
            Object *green;
            bool unjoined, running;
            Nodes front; /* In a capture, what its next node follows. */
        } stream;
        struct { Object *stream; uint64_t place; double milliseconds; Nodes front; } event;
        struct {
            char *base;
            size_t size, offset; /* The offset is within a shared pool's file. */
            Memory memory;
            bool gone, of_graph, outstanding, registered, mapped, forbidden;
            Advice advice;
        } allocation;
        struct { CUDA_ARRAY3D_DESCRIPTOR shape; char *data; unsigned levels, users; } array;
        struct { Memory memory; uint64_t limit, used, reserved, high, threshold, identity; unsigned access[DEVICES]; } pool;
        struct { char *name; int count, dynamic_shared; struct { unsigned offset, size; } *parameters; } kernel;
        struct {
            Queue nodes;
            unsigned added; /* The number of nodes that it ever had. */
            Object *origin;
            Reference *kept;
            bool invalidated;
            CUstreamCaptureMode mode; /* That of its capture, and the thread that began it. */
            pthread_t thread;
            unsigned users;           /* Of an executable's copy: the executable, and each launch under way. */
        } graph;
        struct { char *image, *info, *errors; size_t size, info_size, errors_size; } link;
        struct { CUhostFn destroy; void *data; unsigned references; } user;
    };
};

/* control.c */
extern bool initialized;
extern pthread_mutex_t lock;
extern __thread const char *caller;
CUresult enter(const char *function);
void leave(CUresult *entered);
Object *create(Kind kind, int device);
Object *create_builtin(Kind kind, int device);
Object *look_up(Kind kind, const void *handle);
void release(Object *object);
void violation(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Logs arguments that decide what a real driver does, though they change little or nothing here. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
FILE *launch_log(void);

/* devices.c */
Object *current_context(void);
Object *primary_context(int device);
int device_attribute(int device, CUdevice_attribute attribute);

/* rules.c */
CUresult refuse_if_unsafe(const char *function);
CUresult refuse_unsafe_call(void);
bool may_not_hold_the_gil(const char *function);

/* callbacks.c */
extern __thread bool in_callback;
void run_callback(CUhostFn function, void *data);
void run_destructor(CUhostFn function, void *data);
void expect_callback(void);

/* streams.c */
extern Object *streams;
void run_to(Object *stream, uint64_t place);
bool waits_for_a_capture(const Object *stream, bool invalidate);
CUresult find_stream(CUstream handle, Object **stream);
Work *append(Queue *queue, Work work);
CUresult submit(Object *stream, Work work);
void finish(Object *stream);
void finish_all(void);
bool end_capture(Object *graph);
void record_event(Object *event, Object *stream);

/* unsimulated.c */
bool is_simulated(const void *function);

/* memory.c */
extern Object *allocations;
Object *containing(const void *address);
Object *list_allocation(void *base, size_t size, Memory memory, int device);
void run_memory_work(const Work *work);
CUresult allocate(void *result, size_t size, Memory memory, int device, Object *pool);
CUresult find_range(const char *start, size_t size, Object **allocation);
void note_access(const CUmemAccessDesc *access, size_t count);
CUresult locate(const CUmemLocation *location, CUmemAllocationType type, Memory *memory, int *device);

/* kernels.c */
CUresult kernel_node(CUDA_KERNEL_NODE_PARAMS_v3 *parameters, Work *work);

/* nodes.c */
Work *look_up_node(CUgraphNode handle);
Nodes united(Nodes one, Nodes other);
Work *add_node(Object *graph, Work work, Nodes after);
CUresult set_parameters(Work *node, CUgraphNodeParams parameters, Object *holder);

/* graph_memory.c */
CUresult allocation_node(CUDA_MEM_ALLOC_NODE_PARAMS_v2 *parameters, Work *work);
CUresult free_node(CUdeviceptr pointer, const Object *graph, Work *work);
CUresult capture_allocation(CUdeviceptr *pointer, size_t size, Object *stream);
CUresult capture_free(CUdeviceptr pointer, Object *stream);
void set_outstanding(Object *allocation, bool outstanding);
CUresult free_after_graph(Object *allocation, Object *stream);

/* batches.c */
CUresult check_managed(CUdeviceptr start, size_t size, const CUmemLocation *to);

/* sharing.c */
CUresult share_pool(Object *pool);
void *grow_shared_pool(Object *pool, size_t size, size_t *offset);
uint64_t identity_of(int file);

/* graphs.c */
void run_graph_work(const Work *work);
bool has_callback(const Work *work);
bool has_action(const Object *graph, Action action);
Object *embedded_copy(Object *holder, const Object *graph);
void dismantle_inside(const Work *node);
unsigned number_of(const Object *graph);
