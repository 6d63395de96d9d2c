/* Green contexts, and the division of a device's multiprocessors, in pairs. The rules are cuda.h's. */
#include "sim.h"

#define PAIR 2

static CUdevResource multiprocessors(unsigned count) {
    CUdevResource resource = {.type = count ? CU_DEV_RESOURCE_TYPE_SM : CU_DEV_RESOURCE_TYPE_INVALID};
    resource.sm.smCount = count;
#if CUDA_VERSION >= 13000
    resource.sm.minSmPartitionSize = resource.sm.smCoscheduledAlignment = PAIR;
#endif
    return resource;
}

static CUresult describe(CUdevResource *out, CUdevResourceType type, int device, Share share) {
    *out = multiprocessors(share.sms ? share.sms : device_attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
#if CUDA_VERSION >= 13010
    if (type == CU_DEV_RESOURCE_TYPE_WORKQUEUE_CONFIG) {
        *out = (CUdevResource){.type = type};
        out->wqConfig.device = device;
        out->wqConfig.wqConcurrencyLimit = share.queues ? share.queues : 8;
        out->wqConfig.sharingScope = share.scope;
    }
    if (type == CU_DEV_RESOURCE_TYPE_WORKQUEUE) *out = (CUdevResource){.type = type};
#endif
    return type == out->type ? CUDA_SUCCESS : CUDA_ERROR_INVALID_RESOURCE_TYPE;
}

API cuDeviceGetDevResource(CUdevice device, CUdevResource *out, CUdevResourceType type) {
    ENTER();
    REQUIRE(device >= 0 && device < DEVICES, INVALID_DEVICE);
    return describe(out, type, device, (Share){0});
}

API cuCtxGetDevResource(CUcontext handle, CUdevResource *out, CUdevResourceType type) {
    ENTER();
    LOOK_UP(context, CONTEXT, handle);
    return describe(out, type, context->device, context->context.share);
}

API cuGreenCtxGetDevResource(CUgreenCtx handle, CUdevResource *out, CUdevResourceType type) {
    return cuCtxGetDevResource((CUcontext)handle, out, type);
}

API cuDevSmResourceSplitByCount(CUdevResource *groups, unsigned *count, const CUdevResource *whole, CUdevResource *rest,
                                unsigned flags, unsigned least) {
    ENTER();
    if (groups) note("groups=%u size=%u flags=%u", *count, least, flags);
    REQUIRE(whole->type == CU_DEV_RESOURCE_TYPE_SM, INVALID_RESOURCE_TYPE);
    REQUIRE(least <= whole->sm.smCount, INVALID_RESOURCE_CONFIGURATION);
    unsigned each = least ? (least + PAIR - 1) / PAIR * PAIR : PAIR, possible = whole->sm.smCount / each;
    if (!groups || *count > possible) *count = possible;
    for (unsigned i = 0; groups && i < *count; i++) groups[i] = multiprocessors(each);
    if (rest) *rest = multiprocessors(whole->sm.smCount - *count * each);
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 13010
API cuDevSmResourceSplit(CUdevResource *groups, unsigned count, const CUdevResource *whole, CUdevResource *rest,
                         unsigned flags, CU_DEV_SM_RESOURCE_GROUP_PARAMS *wanted) {
    ENTER();
    REQUIRE(!flags && count && wanted, INVALID_VALUE);
    REQUIRE(whole->type == CU_DEV_RESOURCE_TYPE_SM, INVALID_RESOURCE_TYPE);
    unsigned left = whole->sm.smCount;
    for (unsigned i = 0; i < count; i++) {
        if (groups)
            note("size=%u together=%u preferred=%u flags=%u", wanted[i].smCount, wanted[i].coscheduledSmCount,
                 wanted[i].preferredCoscheduledSmCount, wanted[i].flags);
        if (!wanted[i].smCount) wanted[i].smCount = left;
        unsigned size = wanted[i].smCount;
        REQUIRE(size && size <= left && size % PAIR == 0, INVALID_RESOURCE_CONFIGURATION);
        left -= size;
        if (!groups) continue;
        groups[i] = multiprocessors(size);
        groups[i].sm.flags = wanted[i].flags;
    }
    if (rest) *rest = multiprocessors(left);
    return CUDA_SUCCESS;
}
#endif

/* The driver has no call that frees a description. */
API cuDevResourceGenerateDesc(CUdevResourceDesc *out, CUdevResource *resources, unsigned count) {
    ENTER();
    Share share = {0};
    REQUIRE(count, INVALID_VALUE);
    for (CUdevResource *each = resources; each < resources + count; each++) {
        REQUIRE(each->type != CU_DEV_RESOURCE_TYPE_INVALID, INVALID_RESOURCE_TYPE);
        note("type=%d", each->type);
        if (each->type == CU_DEV_RESOURCE_TYPE_SM) share.sms += each->sm.smCount;
#if CUDA_VERSION >= 13010
        if (each->type != CU_DEV_RESOURCE_TYPE_WORKQUEUE_CONFIG) continue;
        share.queues = each->wqConfig.wqConcurrencyLimit;
        share.scope = each->wqConfig.sharingScope;
#endif
    }
    *out = memcpy(malloc(sizeof share), &share, sizeof share);
    return CUDA_SUCCESS;
}

/* It retains the primary context until it is destroyed. */
API cuGreenCtxCreate(CUgreenCtx *out, CUdevResourceDesc description, CUdevice device, unsigned flags) {
    ENTER();
    REQUIRE(description && flags == CU_GREEN_CTX_DEFAULT_STREAM, INVALID_VALUE);
    REQUIRE(device >= 0 && device < DEVICES, INVALID_DEVICE);
    Object *context = create(CONTEXT, device);
    context->context.share = *(Share *)description;
    primary_context(device)->context.retains++;
    *out = (CUgreenCtx)context;
    return CUDA_SUCCESS;
}

API cuCtxFromGreenCtx(CUcontext *out, CUgreenCtx handle) {
    ENTER();
    LOOK_UP(context, CONTEXT, handle);
    *out = (CUcontext)context;
    return CUDA_SUCCESS;
}

API cuGreenCtxStreamCreate(CUstream *out, CUgreenCtx handle, unsigned flags, int priority) {
    REQUIRE(flags == CU_STREAM_NON_BLOCKING, INVALID_VALUE);
    TRY(cuCtxPushCurrent((CUcontext)handle));
    CUresult status = cuStreamCreateWithPriority(out, flags, priority);
    cuCtxPopCurrent(NULL);
    return status;
}

API cuGreenCtxDestroy(CUgreenCtx handle) {
    ENTER();
    LOOK_UP(context, CONTEXT, handle);
    for (Object *stream = streams; stream; stream = stream->next)
        if (stream->live && stream->stream.green == context) violation("a stream outlives its green context");
    primary_context(context->device)->context.retains--;
    release(context);
    return CUDA_SUCCESS;
}
