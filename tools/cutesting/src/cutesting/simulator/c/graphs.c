/* Stream capture, graphs and their executables. No kernel runs, so a condition keeps its default value. */
#include "sim.h"

#pragma GCC diagnostic ignored "-Wunused-parameter" /* Every edge is a plain one. */

static void let_go(Object *copy);

enum { UNSEEN, ENTERED, DONE };

/* Whether there is no cycle among the node and those before it. */
static bool visit(const Work *work, char *states, bool run) {
    char *state = &states[work->node->id];
    if (*state != UNSEEN) return *state == DONE;
    *state = ENTERED;
    for (size_t i = work->node->after.count; i--;)
        if (!visit((Work *)work->node->after.nodes[i], states, run)) return false;
    if (run && !work->node->disabled) run_graph_work(work);
    *state = DONE;
    return true;
}

/* The newest nodes go first where the edges allow it, so that a missing edge gives wrong data. */
static bool visit_all(const Object *graph, bool run) {
    char *states = calloc(graph->graph.added + 1, 1);
    const Work **nodes = calloc(graph->graph.added + 1, sizeof *nodes);
    size_t count = 0;
    for (const Work *node = graph->graph.nodes.first; node; node = node->next) nodes[count++] = node;
    while (count && visit(nodes[count - 1], states, run)) count--;
    free(states);
    free(nodes);
    return !count;
}

static void run_nodes(const Object *graph) { visit_all(graph, true); }

static void fill_rows(Work row) {
    for (size_t i = 0; i < row.node->parameters.memset.height; i++, row.to += row.node->parameters.memset.pitch)
        run_memory_work(&row);
}

bool has_action(const Object *graph, Action action) {
    for (const Work *node = graph->graph.nodes.first; node; node = node->next)
        if (node->action == action) return true;
    return false;
}

unsigned number_of(const Object *graph) { return (unsigned)((uintptr_t)graph / sizeof *graph); }

void run_graph_work(const Work *work) {
    switch (work->action) {
    case COPY:
    case FREE: run_memory_work(work); break;
    case FILL: work->node ? fill_rows(*work) : run_memory_work(work); break;
    case ALLOCATE: work->subject->allocation.gone = false; break;
    case DEALLOCATE: run_memory_work(&(Work){.action = FREE, .subject = work->subject}); break;
    case CALLBACK: run_callback(work->callback, work->to); break;
    case LAUNCH:
        /* cuda.h does not promise that cuLibraryUnload waits for anything. */
        if (!work->subject->live) violation("a kernel ran after its library had been unloaded");
        for (size_t i = 0; i < work->count; i++)
            if (work->bodies[i]->allocation.gone) violation("a kernel ran on memory that had been freed");
        break;
    case CHILD: run_nodes(work->subject); break;
    case REPLAY:
        run_nodes(work->subject);
        let_go(work->subject);
        break;
    case CONDITIONAL: {
        /* A loop's body runs once, since nothing could end it. */
        unsigned index = work->width == CU_GRAPH_COND_TYPE_SWITCH ? work->value : !work->value;
        if (index < work->count) run_nodes(work->bodies[index]);
        break;
    }
    default: break;
    }
}

bool has_callback(const Work *work) {
    if (work->action != CHILD && work->action != REPLAY) return work->action == CALLBACK;
    for (const Work *node = work->subject->graph.nodes.first; node; node = node->next)
        if (has_callback(node)) return true;
    return false;
}

static void keep(Object *graph, Object *user) {
    Reference *added = malloc(sizeof *added);
    *added = (Reference){graph->graph.kept, user};
    graph->graph.kept = added;
}

static void drop(Object *user) {
    if (--user->user.references) return;
    release(user);
    run_destructor(user->user.destroy, user->user.data);
}

/* Gives `holder` a reference to each user object of a graph and of its conditional bodies. */
static void share_user_objects(Object *holder, const Object *graph) {
    for (Reference *kept = graph->graph.kept; kept; kept = kept->next) {
        kept->object->user.references++;
        keep(holder, kept->object);
    }
    for (Work *node = graph->graph.nodes.first; node; node = node->next)
        for (unsigned i = 0; node->action == CONDITIONAL && i < node->count; i++)
            share_user_objects(holder, node->bodies[i]);
}

static void drop_user_objects(Object *graph) {
    for (Reference *kept; (kept = graph->graph.kept); free(kept)) {
        graph->graph.kept = kept->next;
        drop(kept->object);
    }
}

/* With the graphs inside it, so that later changes do not reach the copy. */
static Object *copy_of(const Object *graph, bool is_new_definition) {
    Object *copy = create_builtin(GRAPH, 0);
    Work **by_id = calloc((copy->graph.added = graph->graph.added) + 1, sizeof *by_id);
    for (Work *old = graph->graph.nodes.first; old; old = old->next) {
        Work *new = by_id[old->node->id] = append(&copy->graph.nodes, *old);
        Node *node = new->node = memcpy(malloc(sizeof(Node)), old->node, sizeof(Node));
        node->graph = copy;
        node->source = (CUgraphNode)old;
        node->original = is_new_definition ? NULL : node->original ? node->original : (CUgraphNode)old;
        if (new->action == CHILD) {
            new->subject = copy_of(old->subject, is_new_definition);
            node->parameters.graph.graph = (CUgraph)new->subject;
        } else if (new->action == CONDITIONAL) {
            new->bodies = calloc(new->count, sizeof *new->bodies);
            for (size_t i = 0; i < new->count; i++) new->bodies[i] = copy_of(old->bodies[i], is_new_definition);
        }
    }
    for (Work *new = copy->graph.nodes.first; new; new = new->next) {
        Nodes after = new->node->after = united(new->node->after, (Nodes){0});
        for (size_t i = 0; i < after.count; i++) after.nodes[i] = (CUgraphNode)by_id[((Work *)after.nodes[i])->node->id];
    }
    free(by_id);
    return copy;
}

Object *embedded_copy(Object *holder, const Object *graph) {
    share_user_objects(holder, graph);
    return copy_of(graph, true);
}

/* An executable's copy, which keeps the graph's user objects until its last user lets go. */
static Object *snapshot(const Object *graph) {
    Object *copy = copy_of(graph, false);
    share_user_objects(copy, graph);
    copy->graph.users = 1;
    return copy;
}

/* cuda.h, cuGraphExecDestroy: a launch under way goes on, and the executable is freed on its completion. An update
 * replaces the executable's user objects likewise (NVIDIA/cuda-python 2353). */
static void let_go(Object *copy) {
    if (!--copy->graph.users) drop_user_objects(copy);
}

static void dismantle(Object *graph) {
    graph->live = false;
    drop_user_objects(graph);
    for (Work *node = graph->graph.nodes.first; node; node = node->next) dismantle_inside(node);
}

void dismantle_inside(const Work *node) {
    if (node->action == CHILD) dismantle(node->subject);
    for (unsigned i = 0; node->action == CONDITIONAL && i < node->count; i++) dismantle(node->bodies[i]);
}

static CUresult begin_capture(CUstream handle, Object *graph, CUstreamCaptureMode mode) {
    REQUIRE(handle && handle != CU_STREAM_LEGACY, STREAM_CAPTURE_UNSUPPORTED);
    LOOK_UP_STREAM(stream, handle);
    note("mode=%d", mode);
    REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE);
    REQUIRE(!stream->owner, ILLEGAL_STATE);
    if (!graph) {
        graph = create(GRAPH, 0);
        graph->flags = true; /* It belongs to the capture until that ends. */
    }
    graph->graph.origin = stream;
    graph->graph.mode = mode;
    graph->graph.thread = pthread_self();
    stream->owner = graph;
    return CUDA_SUCCESS;
}

API cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    ENTER();
    return begin_capture(stream, NULL, mode);
}

API cuStreamBeginCaptureToGraph(CUstream stream, CUgraph handle, const CUgraphNode *dependencies,
                                const CUgraphEdgeData *edges, size_t count, CUstreamCaptureMode mode) {
    ENTER();
    LOOK_UP(graph, GRAPH, handle);
    TRY(begin_capture(stream, graph, mode));
    graph->graph.origin->stream.front = united((Nodes){(CUgraphNode *)dependencies, count}, (Nodes){0});
    return CUDA_SUCCESS;
}

API cuStreamEndCapture(CUstream handle, CUgraph *result) {
    ENTER();
    LOOK_UP_STREAM(stream, handle);
    Object *graph = stream->owner;
    REQUIRE(graph, ILLEGAL_STATE);
    REQUIRE(graph->graph.origin == stream, STREAM_CAPTURE_UNMATCHED);
    /* cuda.h, cuStreamEndCapture. */
    REQUIRE(graph->graph.mode == CU_STREAM_CAPTURE_MODE_RELAXED || pthread_equal(graph->graph.thread, pthread_self()),
            STREAM_CAPTURE_WRONG_THREAD);
    if (!graph->live) violation("the graph was destroyed while it was being captured");
    bool joined = end_capture(graph), good = joined && !graph->graph.invalidated;
    if (result) *result = good ? (CUgraph)graph : NULL;
    if (!good && graph->flags) {
        release(graph);
        dismantle(graph);
    }
    graph->flags = false;
    REQUIRE(!graph->graph.invalidated, STREAM_CAPTURE_INVALIDATED);
    REQUIRE(joined, STREAM_CAPTURE_UNJOINED);
    return CUDA_SUCCESS;
}

API cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
                              const CUgraphNode **dependencies, const CUgraphEdgeData **edges, size_t *count) {
    static const CUgraphEdgeData plain_edges[1024];
    ENTER();
    LOOK_UP_STREAM(stream, handle);
    REQUIRE(!waits_for_a_capture(stream, false), STREAM_CAPTURE_IMPLICIT);
    *status = !stream->owner                     ? CU_STREAM_CAPTURE_STATUS_NONE
              : stream->owner->graph.invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                                 : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (id) *id = (uintptr_t)stream->owner;
    if (graph) *graph = (CUgraph)stream->owner;
    if (dependencies) *dependencies = stream->stream.front.nodes;
    if (edges) *edges = plain_edges;
    if (count) *count = stream->stream.front.count;
    return CUDA_SUCCESS;
}

API cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
                              const CUgraphNode **dependencies, size_t *count) {
    return cuStreamGetCaptureInfo_v3(stream, status, id, graph, dependencies, NULL, count);
}

API cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
    return cuStreamGetCaptureInfo_v3(stream, status, NULL, NULL, NULL, NULL, NULL);
}

API cuStreamUpdateCaptureDependencies_v2(CUstream handle, CUgraphNode *dependencies, const CUgraphEdgeData *edges,
                                         size_t count, unsigned flags) {
    ENTER();
    LOOK_UP_STREAM(stream, handle);
    REQUIRE(stream->owner, ILLEGAL_STATE);
    Nodes kept = flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES ? (Nodes){0} : stream->stream.front;
    stream->stream.front = united(kept, (Nodes){dependencies, count});
    return CUDA_SUCCESS;
}

API cuStreamUpdateCaptureDependencies(CUstream stream, CUgraphNode *dependencies, size_t count, unsigned flags) {
    return cuStreamUpdateCaptureDependencies_v2(stream, dependencies, NULL, count, flags);
}

API cuGraphCreate(CUgraph *graph, unsigned flags) {
    ENTER();
    *graph = (CUgraph)create(GRAPH, 0);
    return CUDA_SUCCESS;
}

API cuGraphDestroy(CUgraph handle) {
    ENTER();
    LOOK_UP(graph, GRAPH, handle);
    if (graph->graph.origin) violation("the graph is still being captured");
    release(graph);
    REQUIRE(!graph->builtin, INVALID_VALUE);
    dismantle(graph);
    return CUDA_SUCCESS;
}

API cuGraphGetNodes(CUgraph handle, CUgraphNode *nodes, size_t *count) {
    ENTER();
    LOOK_UP(graph, GRAPH, handle);
    size_t found = 0;
    for (Work *node = graph->graph.nodes.first; node && (!nodes || found < *count); node = node->next, found++)
        if (nodes) nodes[found] = (CUgraphNode)node;
    *count = found;
    return CUDA_SUCCESS;
}

/* The low half of the handle is the condition's value. */
API cuGraphConditionalHandleCreate(CUgraphConditionalHandle *condition, CUgraph handle, CUcontext context,
                                   unsigned value, unsigned flags) {
    static uint64_t serial;
    ENTER();
    LOOK_UP(graph, GRAPH, handle);
    REQUIRE(look_up(CONTEXT, context), INVALID_CONTEXT);
    note("default=%u flags=%u", value, flags);
    *condition = ++serial << 32 | (flags & CU_GRAPH_COND_ASSIGN_DEFAULT ? value : 0);
    return CUDA_SUCCESS;
}

API cuGraphDebugDotPrint(CUgraph handle, const char *path, unsigned flags) {
    ENTER();
    LOOK_UP(graph, GRAPH, handle);
    note("flags=%#x", flags);
    FILE *file = fopen(path, "w");
    REQUIRE(file, OPERATING_SYSTEM);
    fprintf(file, "digraph dot { // flags=%u\n", flags);
    for (Work *node = graph->graph.nodes.first; node; node = node->next) fprintf(file, "\"%p\";\n", (void *)node);
    fputs("}\n", file);
    fclose(file);
    return CUDA_SUCCESS;
}

API cuGraphInstantiateWithParams(CUgraphExec *result, CUgraph handle, CUDA_GRAPH_INSTANTIATE_PARAMS *parameters) {
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    ENTER();
    LOOK_UP(graph, GRAPH, handle);
    note("flags=%u", (unsigned)parameters->flags);
    REQUIRE(!graph->graph.origin, ILLEGAL_STATE);
    /* cuda.h, CUgraphInstantiateResult. */
    if (!visit_all(graph, false)) {
        parameters->result_out = CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE;
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (parameters->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) {
        LOOK_UP_STREAM(stream, parameters->hUploadStream);
    }
    Object *executable = create(EXECUTABLE, 0);
    executable->flags = (unsigned)parameters->flags;
    executable->owner = snapshot(graph);
    parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
    *result = (CUgraphExec)executable;
    return CUDA_SUCCESS;
}

API cuGraphInstantiateWithFlags(CUgraphExec *result, CUgraph graph, unsigned long long flags) {
    return cuGraphInstantiateWithParams(result, graph, &(CUDA_GRAPH_INSTANTIATE_PARAMS){.flags = flags});
}

API cuGraphExecGetFlags(CUgraphExec handle, cuuint64_t *flags) {
    ENTER();
    LOOK_UP(executable, EXECUTABLE, handle);
    *flags = executable->flags & ~CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 13010
API cuGraphExecGetId(CUgraphExec handle, unsigned *id) {
    ENTER();
    LOOK_UP(executable, EXECUTABLE, handle);
    *id = number_of(executable);
    return CUDA_SUCCESS;
}

API cuGraphGetId(CUgraph handle, unsigned *id) {
    ENTER();
    LOOK_UP(graph, GRAPH, handle);
    *id = number_of(graph);
    return CUDA_SUCCESS;
}
#endif

static CUgraphExecUpdateResult compare(const Object *one, const Object *other) {
    Work *old = one->graph.nodes.first, *new = other->graph.nodes.first;
    for (; old && new && old->node->after.count == new->node->after.count; old = old->next, new = new->next)
        if (old->node->parameters.type != new->node->parameters.type) return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
    return old || new ? CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED : CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

API cuGraphExecUpdate(CUgraphExec handle, CUgraph graph_handle, CUgraphExecUpdateResultInfo *info) {
    *info = (CUgraphExecUpdateResultInfo){.result = CU_GRAPH_EXEC_UPDATE_ERROR};
    ENTER();
    LOOK_UP(executable, EXECUTABLE, handle);
    LOOK_UP(graph, GRAPH, graph_handle);
    REQUIRE(!(info->result = compare(executable->owner, graph)), GRAPH_EXEC_UPDATE_FAILURE);
    Object *replaced = executable->owner;
    executable->owner = snapshot(graph);
    /* Its nodes are still known by those of the graph that was instantiated, and stay disabled. */
    for (Work *old = replaced->graph.nodes.first, *new = executable->owner->graph.nodes.first; old;
         old = old->next, new = new->next) {
        new->node->original = old->node->original;
        new->node->disabled = old->node->disabled;
    }
    let_go(replaced);
    return CUDA_SUCCESS;
}

API cuGraphUpload(CUgraphExec handle, CUstream stream_handle) {
    ENTER();
    LOOK_UP(executable, EXECUTABLE, handle);
    LOOK_UP_STREAM(stream, stream_handle);
    return CUDA_SUCCESS;
}

/* A whole launch waits for the events that its nodes wait for, and those that they record come after it. */
static CUresult order_events(const Object *graph, Object *stream, CUgraphNodeType type) {
    for (Work *node = graph->graph.nodes.first; node; node = node->next) {
        if (node->action == CHILD) TRY(order_events(node->subject, stream, type));
        if (node->node->parameters.type != type) continue;
        LOOK_UP(event, EVENT, node->subject);
        if (type == CU_GRAPH_NODE_TYPE_EVENT_RECORD) record_event(event, stream);
        else if (event->event.stream)
            TRY(submit(stream, (Work){.action = WAIT, .subject = event->event.stream, .count = event->event.place}));
    }
    return CUDA_SUCCESS;
}

API cuGraphLaunch(CUgraphExec handle, CUstream stream_handle) {
    ENTER();
    LOOK_UP(executable, EXECUTABLE, handle);
    LOOK_UP_STREAM(stream, stream_handle);
    Object *copy = executable->owner;
    if (stream->owner) return submit(stream, (Work){.action = CHILD, .subject = embedded_copy(stream->owner, copy)});
    /* cuda.h, cuGraphLaunch: what the last launch left allocated must be freed first. */
    for (Work *node = copy->graph.nodes.first; node; node = node->next)
        REQUIRE(node->action != ALLOCATE || !node->subject->allocation.outstanding ||
                    executable->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH,
                INVALID_VALUE);
    TRY(order_events(copy, stream, CU_GRAPH_NODE_TYPE_WAIT_EVENT));
    /* cuda.h, cuGraphLaunch: it is ordered behind the executable's last launch, in whichever stream. */
    if (executable->event.stream && executable->event.stream != stream)
        TRY(submit(stream, (Work){.action = WAIT, .subject = executable->event.stream, .count = executable->event.place}));
    copy->graph.users++;
    CUresult status = submit(stream, (Work){.action = REPLAY, .subject = copy});
    if (status) {
        let_go(copy);
        return status;
    }
    executable->event.stream = stream;
    executable->event.place = stream->stream.queued;
    for (Work *node = copy->graph.nodes.first; node; node = node->next)
        if (node->action == ALLOCATE || node->action == DEALLOCATE) set_outstanding(node->subject, node->action == ALLOCATE);
    return order_events(copy, stream, CU_GRAPH_NODE_TYPE_EVENT_RECORD);
}

static Work *made_from(const Object *copy, CUgraphNode original) {
    for (Work *node = copy->graph.nodes.first, *found; node; node = node->next) {
        if (node->node->original == original) return node;
        if (node->action == CHILD && (found = made_from(node->subject, original))) return found;
        for (unsigned i = 0; node->action == CONDITIONAL && i < node->count; i++)
            if ((found = made_from(node->bodies[i], original))) return found;
    }
    return NULL;
}

/* cuda.h, cuGraphExecNodeSetParams: the node must still be in the graph that was instantiated, and launches that are
 * queued already are not affected. So the executable gets a new copy if they use the present one. */
static CUresult find_in_executable(CUgraphExec handle, CUgraphNode original, Work **node, Object **copy) {
    LOOK_UP(executable, EXECUTABLE, handle);
    REQUIRE(look_up_node(original) && made_from(executable->owner, original), INVALID_VALUE);
    Object *shared = executable->owner;
    if (shared->graph.users > 1) {
        executable->owner = snapshot(shared);
        let_go(shared);
    }
    *node = made_from(*copy = executable->owner, original);
    return CUDA_SUCCESS;
}

API cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode original, CUgraphNodeParams *parameters) {
    ENTER();
    Work *node;
    Object *copy;
    TRY(find_in_executable(executable, original, &node, &copy));
    if (node->action == CHILD && parameters->type == CU_GRAPH_NODE_TYPE_GRAPH) {
        LOOK_UP(child, GRAPH, parameters->graph.graph);
        REQUIRE(compare(node->subject, child) == CU_GRAPH_EXEC_UPDATE_SUCCESS, INVALID_VALUE);
    }
    /* cuda.h, cuGraphExecMemsetNodeSetParams. */
    if (node->action == FILL && parameters->type == CU_GRAPH_NODE_TYPE_MEMSET) {
        const CUDA_MEMSET_NODE_PARAMS_v2 *old = &node->node->parameters.memset, *new = &parameters->memset;
        REQUIRE(old->height == new->height && (old->height == 1 || old->width == new->width), INVALID_VALUE);
    }
    return set_parameters(node, *parameters, copy);
}

/* cuda.h, cuGraphNodeSetEnabled: only launches, fills and copies. */
static CUresult find_switchable(CUgraphExec executable, CUgraphNode original, Work **node) {
    Object *copy;
    TRY(find_in_executable(executable, original, node, &copy));
    REQUIRE((*node)->action == LAUNCH || (*node)->action == FILL || (*node)->action == COPY, INVALID_VALUE);
    return CUDA_SUCCESS;
}

API cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode original, unsigned enabled) {
    ENTER();
    Work *node;
    TRY(find_switchable(executable, original, &node));
    node->node->disabled = !enabled;
    return CUDA_SUCCESS;
}

API cuGraphNodeGetEnabled(CUgraphExec executable, CUgraphNode original, unsigned *enabled) {
    ENTER();
    Work *node;
    TRY(find_switchable(executable, original, &node));
    *enabled = !node->node->disabled;
    return CUDA_SUCCESS;
}

API cuGraphExecDestroy(CUgraphExec handle) {
    ENTER();
    LOOK_UP(executable, EXECUTABLE, handle);
    release(executable);
    let_go(executable->owner);
    return CUDA_SUCCESS;
}

API cuUserObjectCreate(CUuserObject *handle, void *data, CUhostFn destroy, unsigned references, unsigned flags) {
    ENTER();
    REQUIRE(references && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, INVALID_VALUE);
    Object *user = create(USER_OBJECT, 0);
    user->user.destroy = destroy;
    user->user.data = data;
    user->user.references = references;
    *handle = (CUuserObject)user;
    return CUDA_SUCCESS;
}

API cuUserObjectRelease(CUuserObject handle, unsigned count) {
    ENTER();
    LOOK_UP(user, USER_OBJECT, handle);
    REQUIRE(count <= user->user.references, INVALID_VALUE);
    while (count--) drop(user);
    return CUDA_SUCCESS;
}

API cuGraphReleaseUserObject(CUgraph handle, CUuserObject user_handle, unsigned count) {
    ENTER();
    LOOK_UP(graph, GRAPH, handle);
    LOOK_UP(user, USER_OBJECT, user_handle);
    while (count--) {
        Reference **link = &graph->graph.kept;
        while (*link && (*link)->object != user) link = &(*link)->next;
        Reference *found = *link;
        REQUIRE(found, INVALID_VALUE);
        *link = found->next;
        free(found);
        drop(user);
    }
    return CUDA_SUCCESS;
}

API cuGraphRetainUserObject(CUgraph handle, CUuserObject user_handle, unsigned count, unsigned flags) {
    ENTER();
    LOOK_UP(graph, GRAPH, handle);
    LOOK_UP(user, USER_OBJECT, user_handle);
    if (!(flags & CU_GRAPH_USER_OBJECT_MOVE)) user->user.references += count;
    while (count--) keep(graph, user);
    return CUDA_SUCCESS;
}
