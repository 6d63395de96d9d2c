/* A graph's nodes: their parameters and their edges. */
#include "sim.h"

#define LOOK_UP_NODE(name, handle) \
    Work *name = look_up_node(handle); \
    REQUIRE(name, INVALID_VALUE)

Work *look_up_node(CUgraphNode handle) {
    Work *work = (Work *)handle;
    if (!work || (!work->node->destroyed && work->node->graph->live)) return work;
    violation("the node was already destroyed");
    return NULL;
}

static bool includes(Nodes set, CUgraphNode node) {
    for (size_t i = 0; i < set.count; i++)
        if (set.nodes[i] == node) return true;
    return false;
}

Nodes united(Nodes one, Nodes other) {
    Nodes both = {calloc(one.count + other.count + 1, sizeof(CUgraphNode)), 0};
    for (size_t i = 0; i < one.count + other.count; i++) {
        CUgraphNode node = i < one.count ? one.nodes[i] : other.nodes[i - one.count];
        if (!includes(both, node)) both.nodes[both.count++] = node;
    }
    return both;
}

static Nodes without(Nodes set, CUgraphNode node) {
    Nodes rest = {calloc(set.count + 1, sizeof node), 0};
    for (size_t i = 0; i < set.count; i++)
        if (set.nodes[i] != node) rest.nodes[rest.count++] = set.nodes[i];
    return rest;
}

/* The parameters of captured work. Those of a launch and of memory are added by the calls that know them. */
static CUgraphNodeParams described(const Work *w) {
    CUgraphNodeParams p;
    memset(&p, 0, sizeof p);
    p.type = CU_GRAPH_NODE_TYPE_EMPTY;
    if (w->action == COPY) {
        p.type = CU_GRAPH_NODE_TYPE_MEMCPY;
        p.memcpy.copyCtx = (CUcontext)current_context();
        p.memcpy.copyParams = (CUDA_MEMCPY3D){
            .srcMemoryType = CU_MEMORYTYPE_UNIFIED, .srcDevice = (CUdeviceptr)w->from, .WidthInBytes = w->count,
            .dstMemoryType = CU_MEMORYTYPE_UNIFIED, .dstDevice = (CUdeviceptr)w->to, .Height = 1, .Depth = 1};
    } else if (w->action == FILL) {
        p.type = CU_GRAPH_NODE_TYPE_MEMSET;
        p.memset = (CUDA_MEMSET_NODE_PARAMS_v2){.dst = (CUdeviceptr)w->to, .value = w->value, .elementSize = w->width,
                                                .width = w->count, .height = 1, .ctx = (CUcontext)current_context()};
    } else if (w->action == CALLBACK) {
        p.type = CU_GRAPH_NODE_TYPE_HOST;
        p.host.fn = w->callback;
        p.host.userData = w->to;
    } else if (w->action == CHILD) {
        p.type = CU_GRAPH_NODE_TYPE_GRAPH;
        p.graph.graph = (CUgraph)w->subject;
    }
    return p;
}

Work *add_node(Object *graph, Work work, Nodes after) {
    work.node = malloc(sizeof(Node));
    *work.node = (Node){.graph = graph, .after = united(after, (Nodes){0}), .id = graph->graph.added++};
    work.node->parameters = described(&work);
    return append(&graph->graph.nodes, work);
}

static char *side_of_copy(CUmemorytype type, const void *host, CUdeviceptr device) {
    return type == CU_MEMORYTYPE_HOST ? (char *)host : type == CU_MEMORYTYPE_ARRAY ? NULL : (char *)device;
}

/* Checks the parameters, and points them to the driver's own copies of what they point to. */
static CUresult work_of(CUgraphNodeParams *p, Object *holder, Work *work) {
    switch (p->type) {
    case CU_GRAPH_NODE_TYPE_EMPTY: *work = (Work){.action = NOTHING}; return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_KERNEL: return kernel_node(&p->kernel, work);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC: return allocation_node(&p->alloc, work);
    case CU_GRAPH_NODE_TYPE_MEM_FREE: return free_node(p->free.dptr, holder, work);
    case CU_GRAPH_NODE_TYPE_HOST:
        REQUIRE(p->host.fn, INVALID_VALUE);
        *work = (Work){.action = CALLBACK, .callback = p->host.fn, .to = p->host.userData};
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: {
        LOOK_UP(event, EVENT, p->eventRecord.event);
        *work = (Work){.action = NOTHING, .subject = event};
        return CUDA_SUCCESS;
    }
    case CU_GRAPH_NODE_TYPE_MEMSET: {
        const CUDA_MEMSET_NODE_PARAMS_v2 *m = &p->memset;
        size_t row = m->width * m->elementSize;
        note("fill value=%#x element=%u width=%zu height=%zu", m->value, m->elementSize, m->width, m->height);
        /* cuda.h, cuGraphAddMemsetNode. */
        REQUIRE(m->elementSize == 1 || m->elementSize == 2 || m->elementSize == 4, INVALID_VALUE);
        REQUIRE(m->width && m->height && (m->height == 1 || m->pitch >= row), INVALID_VALUE);
        *work = (Work){.action = FILL, .to = (char *)m->dst, .count = m->width, .value = m->value, .width = m->elementSize};
        TRY(find_range(work->to, (m->height - 1) * m->pitch + row, &work->subject));
        REQUIRE(work->subject, INVALID_VALUE);
        return CUDA_SUCCESS;
    }
    case CU_GRAPH_NODE_TYPE_MEMCPY: {
        const CUDA_MEMCPY3D *c = &p->memcpy.copyParams;
        REQUIRE(c->Height == 1 && c->Depth == 1 && !c->srcXInBytes && !c->dstXInBytes, NOT_SUPPORTED);
        *work = (Work){.action = COPY, .count = c->WidthInBytes};
        work->to = side_of_copy(c->dstMemoryType, c->dstHost, c->dstDevice);
        work->from = side_of_copy(c->srcMemoryType, c->srcHost, c->srcDevice);
        TRY(find_range(work->to, work->count, &work->subject));
        return find_range(work->from, work->count, &work->source);
    }
    case CU_GRAPH_NODE_TYPE_GRAPH: {
        LOOK_UP(child, GRAPH, p->graph.graph);
        /* cuda.h, cuGraphAddChildGraphNode. */
        REQUIRE(!has_action(child, ALLOCATE) && !has_action(child, DEALLOCATE) && !has_action(child, CONDITIONAL),
                NOT_SUPPORTED);
        *work = (Work){.action = CHILD, .subject = embedded_copy(holder, child)};
        p->graph.graph = (CUgraph)work->subject;
        return CUDA_SUCCESS;
    }
    case CU_GRAPH_NODE_TYPE_CONDITIONAL: {
        CUDA_CONDITIONAL_NODE_PARAMS *c = &p->conditional;
        unsigned most = c->type == CU_GRAPH_COND_TYPE_SWITCH ? UINT16_MAX : c->type == CU_GRAPH_COND_TYPE_IF ? 2 : 1;
        note("conditional type=%d size=%u", c->type, c->size);
        REQUIRE(c->handle && c->size && c->size <= most, INVALID_VALUE);
        REQUIRE(look_up(CONTEXT, c->ctx), INVALID_CONTEXT);
        *work = (Work){.action = CONDITIONAL, .count = c->size, .value = (unsigned)c->handle, .width = c->type};
        work->bodies = calloc(c->size, sizeof *work->bodies);
        for (unsigned i = 0; i < c->size; i++) work->bodies[i] = create_builtin(GRAPH, 0);
        c->phGraph_out = (CUgraph *)work->bodies;
        return CUDA_SUCCESS;
    }
    default: return CUDA_ERROR_NOT_SUPPORTED;
    }
}

API cuGraphAddNode_v2(CUgraphNode *result, CUgraph handle, const CUgraphNode *dependencies, const CUgraphEdgeData *edges,
                      size_t count, CUgraphNodeParams *parameters) {
    (void)edges;
    ENTER();
    LOOK_UP(graph, GRAPH, handle);
    Nodes after = {(CUgraphNode *)dependencies, count};
    for (size_t i = 0; i < count; i++) {
        LOOK_UP_NODE(earlier, dependencies[i]);
        /* cuda.h, cuGraphAddNode: no duplicates. */
        REQUIRE(earlier->node->graph == graph && !includes((Nodes){after.nodes, i}, dependencies[i]), INVALID_VALUE);
    }
    CUgraphNodeParams own = *parameters;
    Work work;
    TRY(work_of(&own, graph, &work));
    Work *added = add_node(graph, work, after);
    added->node->parameters = own;
    if (work.action == CONDITIONAL) parameters->conditional.phGraph_out = own.conditional.phGraph_out;
    if (work.action == ALLOCATE) parameters->alloc.dptr = own.alloc.dptr;
    *result = (CUgraphNode)added;
    return CUDA_SUCCESS;
}

/* cuda.h, cuGraphNodeSetParams: the type stays, and nodes of memory cannot be changed. */
CUresult set_parameters(Work *node, CUgraphNodeParams parameters, Object *holder) {
    REQUIRE(parameters.type == node->node->parameters.type, INVALID_VALUE);
    REQUIRE(node->action != ALLOCATE && node->action != DEALLOCATE && node->action != CONDITIONAL, NOT_SUPPORTED);
    Work work;
    TRY(work_of(&parameters, holder, &work));
    work.next = node->next;
    work.node = node->node;
    work.node->parameters = parameters;
    *node = work;
    return CUDA_SUCCESS;
}

API cuGraphNodeSetParams(CUgraphNode handle, CUgraphNodeParams *parameters) {
    ENTER();
    LOOK_UP_NODE(work, handle);
    Work replaced = *work;
    TRY(set_parameters(work, *parameters, work->node->graph));
    dismantle_inside(&replaced);
    return CUDA_SUCCESS;
}

/* Each older structure is the start of the newer one. */
#define GETTER(function, TYPE, Result, member) \
    API function(CUgraphNode handle, Result *result) { \
        ENTER(); \
        LOOK_UP_NODE(work, handle); \
        REQUIRE(work->node->parameters.type == CU_GRAPH_NODE_TYPE_##TYPE, INVALID_VALUE); \
        memcpy(result, &work->node->parameters.member, sizeof *result); \
        return CUDA_SUCCESS; \
    }
GETTER(cuGraphKernelNodeGetParams, KERNEL, CUDA_KERNEL_NODE_PARAMS, kernel)
GETTER(cuGraphMemcpyNodeGetParams, MEMCPY, CUDA_MEMCPY3D, memcpy.copyParams)
GETTER(cuGraphMemsetNodeGetParams, MEMSET, CUDA_MEMSET_NODE_PARAMS, memset)
GETTER(cuGraphHostNodeGetParams, HOST, CUDA_HOST_NODE_PARAMS, host)
GETTER(cuGraphChildGraphNodeGetGraph, GRAPH, CUgraph, graph.graph)
GETTER(cuGraphEventRecordNodeGetEvent, EVENT_RECORD, CUevent, eventRecord.event)
GETTER(cuGraphEventWaitNodeGetEvent, WAIT_EVENT, CUevent, eventWait.event)
GETTER(cuGraphMemAllocNodeGetParams, MEM_ALLOC, CUDA_MEM_ALLOC_NODE_PARAMS, alloc)
GETTER(cuGraphMemFreeNodeGetParams, MEM_FREE, CUdeviceptr, free.dptr)

#define READER(function, Result, value) \
    API function(CUgraphNode handle, Result *result) { \
        ENTER(); \
        LOOK_UP_NODE(work, handle); \
        *result = value; \
        return CUDA_SUCCESS; \
    }
READER(cuGraphNodeGetType, CUgraphNodeType, work->node->parameters.type)
#if CUDA_VERSION >= 13010
READER(cuGraphNodeGetLocalId, unsigned, work->node->id)
READER(cuGraphNodeGetToolsId, unsigned long long, (uint64_t)number_of(work->node->graph) << 32 | work->node->id)
#endif
#if CUDA_VERSION >= 13020
READER(cuGraphNodeGetParams, CUgraphNodeParams, work->node->parameters)
#endif

/* cuda.h, cuGraphDestroyNode and cuGraphRemoveDependencies: not in a graph that allocates or frees. */
static bool is_fixed(const Object *graph) { return has_action(graph, ALLOCATE) || has_action(graph, DEALLOCATE); }

API cuGraphDestroyNode(CUgraphNode handle) {
    ENTER();
    LOOK_UP_NODE(work, handle);
    REQUIRE(!is_fixed(work->node->graph), INVALID_VALUE);
    Queue *nodes = &work->node->graph->graph.nodes;
    nodes->last = NULL;
    for (Work **link = &nodes->first, *other; (other = *link);) {
        if (includes(other->node->after, handle)) other->node->after = without(other->node->after, handle);
        if (other == work) *link = other->next;
        else link = &(nodes->last = other)->next;
    }
    work->node->destroyed = true;
    dismantle_inside(work);
    return CUDA_SUCCESS;
}

/* Without `nodes`, only counts them. Every edge is a plain one. */
static CUresult list_neighbours(CUgraphNode handle, bool earlier, CUgraphNode *nodes, CUgraphEdgeData *edges, size_t *count) {
    LOOK_UP_NODE(work, handle);
    size_t found = 0;
    for (Work *other = work->node->graph->graph.nodes.first; other && (!nodes || found < *count); other = other->next) {
        if (!(earlier ? includes(work->node->after, (CUgraphNode)other) : includes(other->node->after, handle))) continue;
        if (nodes) nodes[found] = (CUgraphNode)other;
        if (nodes && edges) memset(&edges[found], 0, sizeof *edges);
        found++;
    }
    *count = found;
    return CUDA_SUCCESS;
}

API cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode *nodes, CUgraphEdgeData *edges, size_t *count) {
    ENTER();
    return list_neighbours(node, true, nodes, edges, count);
}

API cuGraphNodeGetDependentNodes_v2(CUgraphNode node, CUgraphNode *nodes, CUgraphEdgeData *edges, size_t *count) {
    ENTER();
    return list_neighbours(node, false, nodes, edges, count);
}

API cuGraphGetEdges_v2(CUgraph handle, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *edges, size_t *count) {
    ENTER();
    LOOK_UP(graph, GRAPH, handle);
    size_t found = 0;
    for (Work *later = graph->graph.nodes.first; later; later = later->next)
        for (size_t i = 0; i < later->node->after.count && (!from || found < *count); i++, found++) {
            if (!from) continue;
            from[found] = later->node->after.nodes[i], to[found] = (CUgraphNode)later;
            if (edges) memset(&edges[found], 0, sizeof *edges);
        }
    *count = found;
    return CUDA_SUCCESS;
}

API cuGraphNodeFindInClone(CUgraphNode *out, CUgraphNode original, CUgraph handle) {
    ENTER();
    LOOK_UP(clone, GRAPH, handle);
    Work *found = clone->graph.nodes.first;
    while (found && found->node->source != original) found = found->next;
    REQUIRE(found, INVALID_VALUE);
    *out = (CUgraphNode)found;
    return CUDA_SUCCESS;
}

/* cuda.h: adding an edge that exists is an error, and so is removing one that does not. */
static CUresult change_edges(CUgraph handle, const CUgraphNode *from, const CUgraphNode *to, size_t count, bool add) {
    LOOK_UP(graph, GRAPH, handle);
    REQUIRE(add || !is_fixed(graph), INVALID_VALUE);
    for (size_t i = 0; i < count; i++) {
        LOOK_UP_NODE(first, from[i]);
        LOOK_UP_NODE(second, to[i]);
        Nodes *after = &second->node->after;
        REQUIRE(first != second && first->node->graph == graph && second->node->graph == graph, INVALID_VALUE);
        REQUIRE(includes(*after, from[i]) != add, INVALID_VALUE);
        *after = add ? united(*after, (Nodes){(CUgraphNode *)&from[i], 1}) : without(*after, from[i]);
    }
    return CUDA_SUCCESS;
}

API cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, const CUgraphEdgeData *edges,
                              size_t count) {
    (void)edges;
    ENTER();
    return change_edges(graph, from, to, count, true);
}

API cuGraphRemoveDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                 const CUgraphEdgeData *edges, size_t count) {
    (void)edges;
    ENTER();
    return change_edges(graph, from, to, count, false);
}
