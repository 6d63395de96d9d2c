/* Streams and events. Queued work runs as late as CUDA's ordering rules allow. */
#include "sim.h"

/* A full queue makes its stream run, as a real one makes the caller wait. */
#define QUEUE_LIMIT 1024

Object *streams;
static Object *legacy[DEVICES];
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
static __thread Object *per_thread[DEVICES];
static double now;

static Object *enlist(Object *stream) {
    stream->next = streams;
    return streams = stream;
}

CUresult find_stream(CUstream handle, Object **stream) {
    if ((uintptr_t)handle > (uintptr_t)CU_STREAM_PER_THREAD) {
        REQUIRE(*stream = look_up(STREAM, handle), INVALID_HANDLE);
        if (!primary_context((*stream)->device)->context.retains) violation("the stream outlived its context");
        return CUDA_SUCCESS;
    }
    Object *context = current_context();
    REQUIRE(context, INVALID_CONTEXT);
    Object **slot = &(handle == CU_STREAM_PER_THREAD ? per_thread : legacy)[context->device];
    if (!*slot) *slot = enlist(create_builtin(STREAM, context->device));
    *stream = *slot;
    return CUDA_SUCCESS;
}

Work *append(Queue *queue, Work work) {
    Work *added = malloc(sizeof work);
    *added = work;
    added->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = added;
    return queue->last = added;
}

/* The lock is given up during a callback, so another thread may find the stream running. */
void run_to(Object *stream, uint64_t place) {
    while (stream->stream.done < place) {
        if (stream->stream.running) {
            pthread_cond_wait(&progress, &lock);
            continue;
        }
        Work *work = stream->stream.queue.first;
        stream->stream.queue.first = work->next;
        stream->stream.running = true;
        if (work->action == WAIT) run_to(work->subject, work->count);
        else run_graph_work(work);
        free(work);
        stream->stream.running = false;
        stream->stream.done++;
        pthread_cond_broadcast(&progress);
    }
}

void finish(Object *stream) { run_to(stream, stream->stream.queued); }

void finish_all(void) {
    for (Object *stream = streams; stream; stream = stream->next) finish(stream);
}

static void forget_destroyed_streams(void) {
    for (Object **link = &streams, *stream; (stream = *link);)
        if (!stream->live && stream->stream.done == stream->stream.queued) *link = stream->next;
        else link = &stream->next;
}

static void enqueue(Object *stream, Work work) {
    append(&stream->stream.queue, work);
    stream->stream.queued++;
}

static bool implicitly_ordered(Object *one, Object *other) {
    Object *null_stream = legacy[one->device];
    return one != other && one->device == other->device && (one == null_stream || other == null_stream) &&
           !((one->flags | other->flags) & CU_STREAM_NON_BLOCKING);
}

/* cuda.h, cuStreamIsCapturing: the legacy stream is unusable while a blocking stream is captured. */
bool waits_for_a_capture(const Object *stream, bool invalidate) {
    bool found = false;
    for (Object *other = streams; other && stream == legacy[stream->device]; other = other->next) {
        if (!other->owner || !implicitly_ordered(legacy[stream->device], other)) continue;
        other->owner->graph.invalidated |= invalidate;
        found = true;
    }
    return found;
}

CUresult submit(Object *stream, Work work) {
    Object *graph = stream->owner;
    if (graph) {
        REQUIRE(!graph->graph.invalidated, STREAM_CAPTURE_INVALIDATED);
        CUgraphNode node = (CUgraphNode)add_node(graph, work, stream->stream.front);
        stream->stream.front = united((Nodes){&node, 1}, (Nodes){0});
        stream->stream.unjoined = stream != graph->graph.origin;
        return CUDA_SUCCESS;
    }
    REQUIRE(!waits_for_a_capture(stream, true), STREAM_CAPTURE_IMPLICIT);
    for (Object *other = streams; other; other = other->next)
        if (implicitly_ordered(stream, other) && other->stream.done < other->stream.queued)
            enqueue(stream, (Work){.action = WAIT, .subject = other, .count = other->stream.queued});
    enqueue(stream, work);
    if (has_callback(&work)) {
        stream->stream.last_callback = stream->stream.queued;
        expect_callback();
    }
    if (stream->stream.queued - stream->stream.done > QUEUE_LIMIT) finish(stream);
    return CUDA_SUCCESS;
}

/* Takes every stream out of a capture. Returns whether all had been joined. */
bool end_capture(Object *graph) {
    bool joined = true;
    for (Object *stream = streams; stream; stream = stream->next) {
        if (stream->owner != graph) continue;
        joined &= !stream->stream.unjoined;
        stream->owner = NULL;
        stream->stream.unjoined = false;
        stream->stream.front = (Nodes){0};
    }
    graph->graph.origin = NULL;
    return joined;
}

static CUresult refuse_in_capture(Object *stream) {
    if (!stream->owner) return CUDA_SUCCESS;
    stream->owner->graph.invalidated = true;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

API cuStreamCreateWithPriority(CUstream *handle, unsigned flags, int priority) {
    ENTER();
    REQUIRE(current_context(), INVALID_CONTEXT);
    note("flags=%u priority=%d", flags, priority);
    REQUIRE(flags <= CU_STREAM_NON_BLOCKING, INVALID_VALUE);
    Object *stream = enlist(create(STREAM, current_context()->device));
    stream->flags = flags;
    stream->stream.green = current_context()->builtin ? NULL : current_context();
    stream->stream.priority = priority > 0 ? 0 : priority < -5 ? -5 : priority;
    *handle = (CUstream)stream;
    return CUDA_SUCCESS;
}

API cuStreamCreate(CUstream *handle, unsigned flags) { return cuStreamCreateWithPriority(handle, flags, 0); }

API cuStreamDestroy(CUstream handle) {
    ENTER();
    LOOK_UP_STREAM(stream, handle);
    release(stream);
    REQUIRE(!stream->builtin, INVALID_HANDLE);
    Object *graph = stream->owner;
    if (graph && graph->graph.origin == stream) {
        /* The capture is abandoned, and so is a graph that nobody else was given. */
        end_capture(graph);
        if (graph->flags && graph->live) release(graph);
    }
    /* cuda.h, cuStreamDestroy: it returns at once, and the stream's work goes on. */
    stream->owner = NULL;
    forget_destroyed_streams();
    return CUDA_SUCCESS;
}

API cuStreamGetFlags(CUstream handle, unsigned *flags) {
    ENTER();
    LOOK_UP_STREAM(stream, handle);
    *flags = stream->flags;
    return CUDA_SUCCESS;
}

API cuStreamGetPriority(CUstream handle, int *priority) {
    ENTER();
    LOOK_UP_STREAM(stream, handle);
    *priority = stream->stream.priority;
    return CUDA_SUCCESS;
}

API cuStreamGetDevice(CUstream handle, CUdevice *device) {
    ENTER();
    LOOK_UP_STREAM(stream, handle);
    *device = stream->device;
    return CUDA_SUCCESS;
}

API cuStreamGetCtx_v2(CUstream handle, CUcontext *context, CUgreenCtx *green) {
    ENTER();
    LOOK_UP_STREAM(stream, handle);
    if (context) *context = (CUcontext)primary_context(stream->device);
    if (green) *green = (CUgreenCtx)stream->stream.green;
    return CUDA_SUCCESS;
}

/* cuda.h: the first form gives a green context as a CUcontext. */
API cuStreamGetCtx(CUstream handle, CUcontext *context) {
    CUgreenCtx green;
    TRY(cuStreamGetCtx_v2(handle, context, &green));
    if (green) *context = (CUcontext)green;
    return CUDA_SUCCESS;
}

API cuStreamGetGreenCtx(CUstream handle, CUgreenCtx *green) { return cuStreamGetCtx_v2(handle, NULL, green); }

API cuStreamSynchronize(CUstream handle) {
    ENTER();
    LOOK_UP_STREAM(stream, handle);
    TRY(refuse_in_capture(stream));
    TRY(submit(stream, (Work){.action = NOTHING}));
    finish(stream);
    return CUDA_SUCCESS;
}

/* Unfinished work is reported once and then runs, so that a polling loop ends. A callback may wait for the
 * thread that polls, and runs by itself. */
static CUresult poll(Object *stream, uint64_t place) {
    bool ready = stream->stream.done >= place;
    if (stream->stream.done >= stream->stream.last_callback) run_to(stream, place);
    return ready ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

API cuStreamQuery(CUstream handle) {
    ENTER();
    LOOK_UP_STREAM(stream, handle);
    TRY(refuse_in_capture(stream));
    return poll(stream, stream->stream.queued);
}

API cuLaunchHostFunc(CUstream handle, CUhostFn callback, void *data) {
    ENTER();
    LOOK_UP_STREAM(stream, handle);
    return submit(stream, (Work){.action = CALLBACK, .callback = callback, .to = data});
}

API cuEventCreate(CUevent *handle, unsigned flags) {
    ENTER();
    REQUIRE(current_context(), INVALID_CONTEXT);
    note("flags=%u", flags);
    REQUIRE(!(flags & CU_EVENT_INTERPROCESS) || flags & CU_EVENT_DISABLE_TIMING, INVALID_VALUE);
    Object *event = create(EVENT, current_context()->device);
    event->flags = flags;
    *handle = (CUevent)event;
    return CUDA_SUCCESS;
}

API cuEventDestroy(CUevent handle) {
    ENTER();
    LOOK_UP(event, EVENT, handle);
    if (!primary_context(event->device)->context.retains) violation("the event outlived its context");
    release(event);
    return CUDA_SUCCESS;
}

void record_event(Object *event, Object *stream) {
    event->owner = stream->owner;
    event->event.stream = stream;
    event->event.front = stream->stream.front;
    event->event.place = stream->stream.queued;
    event->event.milliseconds = now += 0.25;
}

API cuEventRecord(CUevent handle, CUstream stream_handle) {
    ENTER();
    LOOK_UP(event, EVENT, handle);
    LOOK_UP_STREAM(stream, stream_handle);
    REQUIRE(event->device == stream->device, INVALID_HANDLE);
    if (!stream->owner) TRY(submit(stream, (Work){.action = NOTHING}));
    record_event(event, stream);
    /* Another process cannot make this one's work run, so it runs now. */
    if (event->flags & CU_EVENT_INTERPROCESS && !stream->owner) finish(stream);
    return CUDA_SUCCESS;
}

API cuEventRecordWithFlags(CUevent handle, CUstream stream, unsigned flags) {
    return flags ? CUDA_ERROR_NOT_SUPPORTED : cuEventRecord(handle, stream);
}

API cuStreamWaitEvent(CUstream handle, CUevent event_handle, unsigned flags) {
    ENTER();
    LOOK_UP_STREAM(stream, handle);
    LOOK_UP(event, EVENT, event_handle);
    REQUIRE(!flags, NOT_SUPPORTED);
    Object *source = event->event.stream;
    if (!source) return CUDA_SUCCESS;
    if (!event->owner) {
        REQUIRE(!stream->owner, STREAM_CAPTURE_ISOLATION);
        return submit(stream, (Work){.action = WAIT, .subject = source, .count = event->event.place});
    }
    REQUIRE(event->owner->graph.origin, CAPTURED_EVENT);
    REQUIRE(!stream->owner || stream->owner == event->owner, STREAM_CAPTURE_MERGE);
    /* Waiting from inside the capture joins; from outside, it forks. */
    if (stream->owner && stream != source && source->stream.unjoined) {
        source->stream.unjoined = false;
        stream->stream.unjoined = stream != event->owner->graph.origin;
    }
    stream->owner = event->owner;
    stream->stream.front = united(stream->stream.front, event->event.front);
    return CUDA_SUCCESS;
}

API cuEventQuery(CUevent handle) {
    ENTER();
    LOOK_UP(event, EVENT, handle);
    REQUIRE(!event->owner, CAPTURED_EVENT);
    return event->event.stream ? poll(event->event.stream, event->event.place) : CUDA_SUCCESS;
}

API cuEventSynchronize(CUevent handle) {
    ENTER();
    LOOK_UP(event, EVENT, handle);
    REQUIRE(!event->owner, CAPTURED_EVENT);
    if (event->event.stream) run_to(event->event.stream, event->event.place);
    return CUDA_SUCCESS;
}

/* The clock advances a quarter of a millisecond with each record. */
API cuEventElapsedTime_v2(float *milliseconds, CUevent start_handle, CUevent end_handle) {
    ENTER();
    LOOK_UP(start, EVENT, start_handle);
    LOOK_UP(end, EVENT, end_handle);
    REQUIRE(!((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING), INVALID_HANDLE);
    REQUIRE(start->event.stream && end->event.stream, INVALID_HANDLE);
    REQUIRE(start->event.stream->stream.done >= start->event.place, NOT_READY);
    REQUIRE(end->event.stream->stream.done >= end->event.place, NOT_READY);
    *milliseconds = (float)(end->event.milliseconds - start->event.milliseconds);
    return CUDA_SUCCESS;
}

API cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    return cuEventElapsedTime_v2(milliseconds, start, end);
}
