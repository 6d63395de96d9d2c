cdef int fail_with_reason(cu.CUresult status, str action, str reasons, int reason) except -1:
    from cuda.bindings import driver

    try:
        fail(status)
    except CUDAError as error:
        names = {member.value: member.name for member in getattr(driver, reasons)}
        raise CUDAError(f"Graph {action} failed with {names.get(reason, reason)}. {error}") from None


def instantiate(uintptr_t graph, bint auto_free, upload_stream, bint device_launch, bint use_node_priority):
    cdef cu.CUDA_GRAPH_INSTANTIATE_PARAMS params
    cdef cu.CUgraphExec executable = NULL
    cdef cu.CUresult status
    memset(&params, 0, sizeof(params))
    if auto_free:
        params.flags |= cu.CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH
    if upload_stream is not None:
        params.flags |= cu.CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD
        params.hUploadStream = <cu.CUstream><uintptr_t>upload_stream
    if device_launch:
        params.flags |= cu.CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH
    if use_node_priority:
        params.flags |= cu.CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY
    with nogil:
        status = cu.cuGraphInstantiateWithParams(&executable, <cu.CUgraph>graph, &params)
    if status != cu.CUDA_SUCCESS and params.result_out != cu.CUDA_GRAPH_INSTANTIATE_SUCCESS:
        fail_with_reason(status, "instantiation", "CUgraphInstantiateResult", params.result_out)
    check(status)
    return <uintptr_t>executable


def update_executable(uintptr_t executable, uintptr_t graph):
    cdef cu.CUgraphExecUpdateResultInfo info
    cdef cu.CUresult status
    memset(&info, 0, sizeof(info))
    with nogil:
        status = cu.cuGraphExecUpdate(<cu.CUgraphExec>executable, <cu.CUgraph>graph, &info)
    if status == cu.CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE:
        fail_with_reason(status, "update", "CUgraphExecUpdateResult", info.result)
    check(status)


def upload_executable(uintptr_t executable, uintptr_t stream):
    with nogil:
        check(cu.cuGraphUpload(<cu.CUgraphExec>executable, <cu.CUstream>stream))


def launch_executable(uintptr_t executable, uintptr_t stream):
    with nogil:
        check(cu.cuGraphLaunch(<cu.CUgraphExec>executable, <cu.CUstream>stream))


def print_graph(uintptr_t graph, bytes path not None, unsigned int flags):
    cdef const char *name = path
    with nogil:
        check(cu.cuGraphDebugDotPrint(<cu.CUgraph>graph, name, flags))
