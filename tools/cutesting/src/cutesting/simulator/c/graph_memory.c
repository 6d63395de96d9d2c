/* Memory that graphs allocate. The rules are those of cuda.h, at cuGraphAddMemAllocNode and cuGraphAddMemFreeNode.
 * An address belongs to its node for good, so it is not counted as a handle. */
#include "sim.h"

static struct { uint64_t used, used_high, reserved, reserved_high; } totals[DEVICES];

CUresult allocation_node(CUDA_MEM_ALLOC_NODE_PARAMS_v2 *p, Work *work) {
    Memory memory;
    int device;
    note("allocation size=%zu type=%d location=%d:%d", p->bytesize, p->poolProps.allocType, p->poolProps.location.type,
         p->poolProps.location.id);
    note_access(p->accessDescs, p->accessDescCount);
    TRY(locate(&p->poolProps.location, p->poolProps.allocType, &memory, &device));
    REQUIRE(!p->poolProps.handleTypes, INVALID_VALUE);
    TRY(allocate(&p->dptr, p->bytesize, memory, device, NULL));
    Object *allocation = allocations;
    release(allocation);
    allocation->live = allocation->builtin = allocation->allocation.gone = true;
    allocation->allocation.of_graph = true;
    size_t bytes = p->accessDescCount * sizeof *p->accessDescs;
    if (bytes) p->accessDescs = memcpy(malloc(bytes), p->accessDescs, bytes);
    *work = (Work){.action = ALLOCATE, .subject = allocation};
    return CUDA_SUCCESS;
}

/* A graph may free only what a graph allocates, and only once. */
CUresult free_node(CUdeviceptr pointer, const Object *graph, Work *work) {
    Object *allocation = containing((void *)pointer);
    REQUIRE(allocation && allocation->allocation.of_graph && allocation->allocation.base == (char *)pointer, INVALID_VALUE);
    for (const Work *node = graph->graph.nodes.first; node; node = node->next)
        REQUIRE(node->action != DEALLOCATE || node->subject != allocation, INVALID_VALUE);
    *work = (Work){.action = DEALLOCATE, .subject = allocation};
    return CUDA_SUCCESS;
}

static CUresult capture(Object *stream, Work work, CUgraphNodeParams parameters) {
    TRY(submit(stream, work));
    stream->owner->graph.nodes.last->node->parameters = parameters;
    return CUDA_SUCCESS;
}

CUresult capture_allocation(CUdeviceptr *pointer, size_t size, Object *stream) {
    CUgraphNodeParams p = {.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC};
    p.alloc.bytesize = size;
    p.alloc.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    p.alloc.poolProps.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    p.alloc.poolProps.location.id = stream->device;
    Work work;
    TRY(allocation_node(&p.alloc, &work));
    *pointer = p.alloc.dptr;
    return capture(stream, work, p);
}

CUresult capture_free(CUdeviceptr pointer, Object *stream) {
    Work work;
    TRY(free_node(pointer, stream->owner, &work));
    return capture(stream, work, (CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_MEM_FREE, .free = {pointer}});
}

/* As the calls are made, and not as their work runs. */
void set_outstanding(Object *allocation, bool outstanding) {
    if (allocation->allocation.outstanding == outstanding) return;
    allocation->allocation.outstanding = outstanding;
    __auto_type total = &totals[allocation->device];
    total->used += outstanding ? allocation->allocation.size : -allocation->allocation.size;
    if (total->used > total->used_high) total->used_high = total->used;
    if (total->used > total->reserved) total->reserved = total->used;
    if (total->reserved > total->reserved_high) total->reserved_high = total->reserved;
}

CUresult free_after_graph(Object *allocation, Object *stream) {
    REQUIRE(allocation->allocation.outstanding, INVALID_VALUE);
    Work work = {.action = DEALLOCATE, .subject = allocation};
    if (stream) TRY(submit(stream, work));
    else finish_all(), run_graph_work(&work);
    set_outstanding(allocation, false);
    return CUDA_SUCCESS;
}

API cuDeviceGraphMemTrim(CUdevice device) {
    ENTER();
    REQUIRE(device >= 0 && device < DEVICES, INVALID_DEVICE);
    totals[device].reserved = totals[device].used;
    return CUDA_SUCCESS;
}

API cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void *value) {
    ENTER();
    REQUIRE(device >= 0 && device < DEVICES, INVALID_DEVICE);
    REQUIRE(attribute <= CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH, INVALID_VALUE);
    __auto_type total = totals[device];
    *(uint64_t *)value = (uint64_t[]){total.used, total.used_high, total.reserved, total.reserved_high}[attribute];
    return CUDA_SUCCESS;
}

/* cuda.h, cuDeviceSetGraphMemAttribute: only a high mark, and only to zero. */
API cuDeviceSetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void *value) {
    ENTER();
    REQUIRE(device >= 0 && device < DEVICES, INVALID_DEVICE);
    REQUIRE(!*(uint64_t *)value, INVALID_VALUE);
    if (attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH) totals[device].used_high = totals[device].used;
    else if (attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH) totals[device].reserved_high = totals[device].reserved;
    else return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}
