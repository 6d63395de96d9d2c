# CUDA 12's forms of the calls that CUDA 13 changed or added. since_13 has the same names.

HAS_HOST_AND_MANAGED_POOLS = False


cdef cu.CUresult get_uuid(cu.CUuuid *uuid, int device) except? cu.CUDA_ERROR_NOT_FOUND:
    return cu.cuDeviceGetUuid_v2(uuid, device)


cdef cu.CUmemAllocationType allocation_type(bint managed) noexcept:
    return cu.CU_MEM_ALLOCATION_TYPE_PINNED


cdef int get_current_pool(cu.CUmemoryPool *pool, cu.CUmemLocation *location, bint managed) except -1:
    return fail(cu.CUDA_ERROR_NOT_SUPPORTED)


cdef int get_capture_info(
    cu.CUstream stream, cu.CUstreamCaptureStatus *status, cu.CUgraph *graph, const cu.CUgraphNode **nodes,
    const cu.CUgraphEdgeData **edges, size_t *count
) except -1:
    return check(cu.cuStreamGetCaptureInfo_v3(stream, status, NULL, graph, nodes, edges, count))


cdef int add_node(
    cu.CUgraphNode *node, cu.CUgraph graph, const cu.CUgraphNode *nodes, const cu.CUgraphEdgeData *edges, size_t count,
    cu.CUgraphNodeParams *params
) except -1:
    return check(cu.cuGraphAddNode_v2(node, graph, nodes, edges, count, params))


cdef int continue_after(cu.CUstream stream, cu.CUgraphNode node) except -1:
    return check(cu.cuStreamUpdateCaptureDependencies(stream, &node, 1, cu.CU_STREAM_SET_CAPTURE_DEPENDENCIES))
