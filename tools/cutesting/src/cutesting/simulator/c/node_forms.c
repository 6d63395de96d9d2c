/* The graph functions for one kind of node, and those without edge data, in terms of the general ones. */
#include "sim.h"

#undef cuGraphAddDependencies
#undef cuGraphRemoveDependencies
#undef cuGraphNodeGetDependencies
#undef cuGraphNodeGetDependentNodes
#undef cuGraphGetEdges

#define PLACE CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count
#define OF_TYPE(TYPE) {.type = CU_GRAPH_NODE_TYPE_##TYPE}
#define ADD(parameters) cuGraphAddNode_v2(node, graph, after, NULL, count, &parameters)

API cuGraphAddNode(PLACE, CUgraphNodeParams *parameters) { return ADD(*parameters); }

API cuGraphAddEmptyNode(PLACE) {
    CUgraphNodeParams p = OF_TYPE(EMPTY);
    return ADD(p);
}

/* Each older structure is the start of the newer one. */
#define ADDER(function, TYPE, member, Given, address) \
    API function(PLACE, Given given) { \
        CUgraphNodeParams p = OF_TYPE(TYPE); \
        memcpy(&p.member, address, sizeof *(address)); \
        return ADD(p); \
    }
ADDER(cuGraphAddKernelNode, KERNEL, kernel, const CUDA_KERNEL_NODE_PARAMS *, given)
ADDER(cuGraphAddHostNode, HOST, host, const CUDA_HOST_NODE_PARAMS *, given)
ADDER(cuGraphAddChildGraphNode, GRAPH, graph.graph, CUgraph, &given)
ADDER(cuGraphAddEventRecordNode, EVENT_RECORD, eventRecord.event, CUevent, &given)
ADDER(cuGraphAddEventWaitNode, WAIT_EVENT, eventWait.event, CUevent, &given)
ADDER(cuGraphAddMemFreeNode, MEM_FREE, free.dptr, CUdeviceptr, &given)

API cuGraphAddMemAllocNode(PLACE, CUDA_MEM_ALLOC_NODE_PARAMS *given) {
    CUgraphNodeParams p = OF_TYPE(MEM_ALLOC);
    memcpy(&p.alloc, given, sizeof *given);
    TRY(ADD(p));
    given->dptr = p.alloc.dptr;
    return CUDA_SUCCESS;
}

API cuGraphAddMemsetNode(PLACE, const CUDA_MEMSET_NODE_PARAMS *given, CUcontext context) {
    CUgraphNodeParams p = OF_TYPE(MEMSET);
    memcpy(&p.memset, given, sizeof *given);
    p.memset.ctx = context;
    return ADD(p);
}

API cuGraphAddMemcpyNode(PLACE, const CUDA_MEMCPY3D *given, CUcontext context) {
    CUgraphNodeParams p = OF_TYPE(MEMCPY);
    p.memcpy.copyParams = *given;
    p.memcpy.copyCtx = context;
    return ADD(p);
}

API cuGraphAddDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count) {
    return cuGraphAddDependencies_v2(graph, from, to, NULL, count);
}

API cuGraphRemoveDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count) {
    return cuGraphRemoveDependencies_v2(graph, from, to, NULL, count);
}

API cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode *nodes, size_t *count) {
    return cuGraphNodeGetDependencies_v2(node, nodes, NULL, count);
}

API cuGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode *nodes, size_t *count) {
    return cuGraphNodeGetDependentNodes_v2(node, nodes, NULL, count);
}

API cuGraphGetEdges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count) {
    return cuGraphGetEdges_v2(graph, from, to, NULL, count);
}
