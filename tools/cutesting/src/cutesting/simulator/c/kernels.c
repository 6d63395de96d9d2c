/* Libraries, kernels and launches. Names and parameters come from the real cubin or PTX; a launch is only logged. */
#include "sim.h"

#include <elf.h>

#define INFO_PREFIX ".nv.info."
/* In a cubin's per-kernel section: the record format that has a length, and the record that describes a parameter. */
#define SIZED_RECORD 4
#define PARAMETER_RECORD 0x17
#define LIMIT(name) (unsigned)device_attribute(0, CU_DEVICE_ATTRIBUTE_##name)

static Object *add_kernel(Object *library, const char *name, size_t length) {
    Object *kernel = create_builtin(KERNEL, 0);
    kernel->kernel.name = strndup(name, length);
    kernel->kernel.parameters = calloc(MAX_PARAMETERS, sizeof *kernel->kernel.parameters);
    kernel->kernel.dynamic_shared = LIMIT(MAX_SHARED_MEMORY_PER_BLOCK);
    kernel->owner = library;
    kernel->next = library->next;
    return library->next = kernel;
}

static void set_parameter(Object *kernel, int index, unsigned offset, unsigned size) {
    if (index >= MAX_PARAMETERS) return;
    kernel->kernel.parameters[index].offset = offset;
    kernel->kernel.parameters[index].size = size;
    if (index >= kernel->kernel.count) kernel->kernel.count = index + 1;
}

static void read_cubin(Object *library, const char *image) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(image + header->e_shoff);
    for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
        const char *name = image + sections[header->e_shstrndx].sh_offset + section->sh_name;
        if (strncmp(name, INFO_PREFIX, strlen(INFO_PREFIX))) continue;
        name += strlen(INFO_PREFIX);
        Object *kernel = add_kernel(library, name, strlen(name));
        for (size_t at = 0; at < section->sh_size;) {
            struct { uint8_t format, type; uint16_t length; uint32_t unused; uint16_t index, offset; uint32_t bits; } r;
            memcpy(&r, image + section->sh_offset + at, section->sh_size - at < sizeof r ? 4 : sizeof r);
            bool sized = r.format == SIZED_RECORD;
            if (sized && r.type == PARAMETER_RECORD) set_parameter(kernel, r.index, r.offset, r.bits >> 18);
            at += 4 + (sized ? r.length : 0);
        }
    }
}

/* Reads `.entry name(.param .u64 a, .param .align 8 .b8 b[24])`. */
static void read_ptx(Object *library, const char *text) {
    while ((text = strstr(text, ".entry "))) {
        text += strlen(".entry ");
        Object *kernel = add_kernel(library, text, strcspn(text, "( \n"));
        const char *end = text + strcspn(text, ")");
        for (unsigned offset = 0; (text = strstr(text, ".param ")) && text < end; text++) {
            unsigned alignment, size = 0;
            if (sscanf(text, ".param .align %u .b8 %*[^[][%u]", &alignment, &size) != 2) {
                sscanf(text, ".param .%*c%u", &size);
                alignment = size = size > 8 ? size / 8 : 1;
            }
            offset = (offset + alignment - 1) / alignment * alignment;
            set_parameter(kernel, kernel->kernel.count, offset, size);
            offset += size;
        }
        text = end;
    }
}

static CUresult load(CUlibrary *handle, const char *image) {
    bool is_cubin = !strncmp(image, ELFMAG, SELFMAG);
    REQUIRE(is_cubin || strstr(image, ".version"), INVALID_IMAGE);
    Object *library = create(LIBRARY, 0);
    (is_cubin ? read_cubin : read_ptx)(library, image);
    *handle = (CUlibrary)library;
    return CUDA_SUCCESS;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define LOAD_OPTIONS \
    CUjit_option *jit, void **jit_values, unsigned jit_count, CUlibraryOption *options, void **values, unsigned count

API cuLibraryLoadData(CUlibrary *handle, const void *image, LOAD_OPTIONS) {
    ENTER();
    return load(handle, image);
}

API cuLibraryLoadFromFile(CUlibrary *handle, const char *path, LOAD_OPTIONS) {
    ENTER();
    FILE *file = fopen(path, "rb");
    REQUIRE(file, FILE_NOT_FOUND);
    fseek(file, 0, SEEK_END);
    size_t size = ftell(file);
    rewind(file);
    char *image = calloc(size + 1, 1);
    CUresult status = fread(image, 1, size, file) == size ? load(handle, image) : CUDA_ERROR_INVALID_IMAGE;
    free(image);
    fclose(file);
    return status;
}
#pragma GCC diagnostic pop

API cuLibraryUnload(CUlibrary handle) {
    ENTER();
    LOOK_UP(library, LIBRARY, handle);
    for (Object *kernel = library->next; kernel; kernel = kernel->next) kernel->live = false;
    release(library);
    return CUDA_SUCCESS;
}

API cuLibraryGetKernel(CUkernel *handle, CUlibrary library_handle, const char *name) {
    ENTER();
    LOOK_UP(library, LIBRARY, library_handle);
    Object *kernel = library->next;
    while (kernel && strcmp(kernel->kernel.name, name)) kernel = kernel->next;
    REQUIRE(kernel, NOT_FOUND);
    *handle = (CUkernel)kernel;
    return CUDA_SUCCESS;
}

/* As a kernel stands in for its function, a library does for its module. */
API cuLibraryGetModule(CUmodule *module, CUlibrary handle) {
    ENTER();
    LOOK_UP(library, LIBRARY, handle);
    REQUIRE(current_context(), INVALID_CONTEXT);
    *module = (CUmodule)library;
    return CUDA_SUCCESS;
}

API cuKernelGetFunction(CUfunction *function, CUkernel handle) {
    ENTER();
    LOOK_UP(kernel, KERNEL, handle);
    REQUIRE(current_context(), INVALID_CONTEXT);
    *function = (CUfunction)kernel;
    return CUDA_SUCCESS;
}

API cuKernelGetLibrary(CUlibrary *library, CUkernel handle) {
    ENTER();
    LOOK_UP(kernel, KERNEL, handle);
    *library = (CUlibrary)kernel->owner;
    return CUDA_SUCCESS;
}

API cuKernelGetName(const char **name, CUkernel handle) {
    ENTER();
    LOOK_UP(kernel, KERNEL, handle);
    *name = kernel->kernel.name;
    return CUDA_SUCCESS;
}

API cuKernelGetParamInfo(CUkernel handle, size_t index, size_t *offset, size_t *size) {
    ENTER();
    LOOK_UP(kernel, KERNEL, handle);
    REQUIRE(index < (size_t)kernel->kernel.count, INVALID_VALUE);
    *offset = kernel->kernel.parameters[index].offset;
    if (size) *size = kernel->kernel.parameters[index].size;
    return CUDA_SUCCESS;
}

API cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel handle, CUdevice device) {
    ENTER();
    LOOK_UP(kernel, KERNEL, handle);
    REQUIRE(device >= 0 && device < DEVICES, INVALID_DEVICE);
    REQUIRE(attribute < CU_FUNC_ATTRIBUTE_MAX, INVALID_VALUE);
    int architecture = 10 * device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = LIMIT(MAX_THREADS_PER_BLOCK); break;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: *value = 16; break;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: *value = architecture; break;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: *value = kernel->kernel.dynamic_shared; break;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: *value = -1; break;
    default: *value = 0;
    }
    return CUDA_SUCCESS;
}

API cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel handle, CUdevice device) {
    ENTER();
    LOOK_UP(kernel, KERNEL, handle);
    REQUIRE(device >= 0 && device < DEVICES, INVALID_DEVICE);
    REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, NOT_SUPPORTED);
    REQUIRE((unsigned)value <= LIMIT(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN), INVALID_VALUE);
    kernel->kernel.dynamic_shared = value;
    return CUDA_SUCCESS;
}

static unsigned smaller(unsigned one, unsigned other) { return one < other ? one : other; }

static int resident_blocks(unsigned threads, size_t shared) {
    unsigned blocks = smaller(LIMIT(MAX_THREADS_PER_MULTIPROCESSOR) / threads, LIMIT(MAX_BLOCKS_PER_MULTIPROCESSOR));
    return shared ? smaller(blocks, LIMIT(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) / shared) : blocks;
}

API cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction handle, int threads, size_t shared) {
    ENTER();
    LOOK_UP(kernel, KERNEL, handle);
    REQUIRE(threads > 0, INVALID_VALUE);
    *blocks = resident_blocks(threads, shared);
    return CUDA_SUCCESS;
}

API cuOccupancyMaxPotentialBlockSize(int *grid, int *threads, CUfunction handle, CUoccupancyB2DSize shared_for,
                                     size_t shared, int limit) {
    {
        ENTER();
        LOOK_UP(kernel, KERNEL, handle);
        REQUIRE(limit >= 0, INVALID_VALUE);
    }
    *threads = limit ? smaller(limit, LIMIT(MAX_THREADS_PER_BLOCK)) : LIMIT(MAX_THREADS_PER_BLOCK);
    *grid = resident_blocks(*threads, shared_for ? shared_for(*threads) : shared) * LIMIT(MULTIPROCESSOR_COUNT);
    return CUDA_SUCCESS;
}

API cuOccupancyAvailableDynamicSMemPerBlock(size_t *shared, CUfunction handle, int blocks, int threads) {
    ENTER();
    LOOK_UP(kernel, KERNEL, handle);
    REQUIRE(blocks > 0 && threads > 0, INVALID_VALUE);
    *shared = smaller(LIMIT(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) / blocks, kernel->kernel.dynamic_shared);
    return CUDA_SUCCESS;
}

static const CUlaunchAttributeValue *launch_attribute(const CUlaunchConfig *config, CUlaunchAttributeID id) {
    for (unsigned i = 0; i < config->numAttrs; i++)
        if (config->attrs[i].id == id) return &config->attrs[i].value;
    return NULL;
}

API cuOccupancyMaxPotentialClusterSize(int *size, CUfunction handle, const CUlaunchConfig *config) {
    ENTER();
    LOOK_UP(kernel, KERNEL, handle);
    REQUIRE(config->blockDimX, INVALID_VALUE);
    *size = 8;
    return CUDA_SUCCESS;
}

API cuOccupancyMaxActiveClusters(int *clusters, CUfunction handle, const CUlaunchConfig *config) {
    ENTER();
    LOOK_UP(kernel, KERNEL, handle);
    const CUlaunchAttributeValue *cluster = launch_attribute(config, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
    REQUIRE(cluster && cluster->clusterDim.x && config->blockDimX, INVALID_CLUSTER_SIZE);
    int blocks = resident_blocks(config->blockDimX, config->sharedMemBytes) * LIMIT(MULTIPROCESSOR_COUNT);
    *clusters = blocks / cluster->clusterDim.x;
    return CUDA_SUCCESS;
}

/* One JSON object, with each argument's bytes in hexadecimal. */
static void log_launch(FILE *log, const CUlaunchConfig *c, const Object *kernel, void **arguments) {
    const CUlaunchAttributeValue *cluster = launch_attribute(c, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
    const CUlaunchAttributeValue *cooperative = launch_attribute(c, CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
    fprintf(log, "{\"kernel\": \"%s\", \"stream\": %zu, \"grid\": [%u, %u, %u], \"block\": [%u, %u, %u], ",
            kernel->kernel.name, (size_t)c->hStream, c->gridDimX, c->gridDimY, c->gridDimZ, c->blockDimX, c->blockDimY,
            c->blockDimZ);
    if (cluster)
        fprintf(log, "\"cluster\": [%u, %u, %u], ", cluster->clusterDim.x, cluster->clusterDim.y, cluster->clusterDim.z);
    const CUlaunchAttributeValue *value;
    if ((value = launch_attribute(c, CU_LAUNCH_ATTRIBUTE_PRIORITY))) fprintf(log, "\"priority\": %d, ", value->priority);
    if ((value = launch_attribute(c, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)))
        fprintf(log, "\"programmatic\": %d, ", value->programmaticStreamSerializationAllowed);
    if ((value = launch_attribute(c, CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE)))
        fprintf(log, "\"policy\": %d, ", value->clusterSchedulingPolicyPreference);
    fprintf(log, "\"shared\": %u, \"cooperative\": %s, \"arguments\": [", c->sharedMemBytes,
            cooperative && cooperative->cooperative ? "true" : "false");
    for (int i = 0; i < kernel->kernel.count; i++) {
        fputs(i ? ", \"" : "\"", log);
        for (unsigned at = 0; at < kernel->kernel.parameters[i].size; at++)
            fprintf(log, "%02x", ((unsigned char *)arguments[i])[at]);
        fputc('"', log);
    }
    fputs("]}\n", log);
}

/* Any argument of 8 bytes that points into a live allocation is taken to be used. */
static Work launch_of(Object *kernel, void **arguments) {
    Work work = {.action = LAUNCH, .subject = kernel, .bodies = calloc(kernel->kernel.count, sizeof(Object *))};
    for (int i = 0; i < kernel->kernel.count; i++) {
        void *address = NULL;
        if (kernel->kernel.parameters[i].size == sizeof address) memcpy(&address, arguments[i], sizeof address);
        Object *allocation = address ? containing(address) : NULL;
        if (!allocation) continue;
        if (!allocation->live) violation("a kernel was launched on memory that had been freed");
        else work.bodies[work.count++] = allocation;
    }
    return work;
}

static CUresult check_launch(const CUlaunchConfig *c, const Object *kernel, void **arguments, void **extra) {
    uint64_t threads = (uint64_t)c->blockDimX * c->blockDimY * c->blockDimZ;
    REQUIRE(!extra, NOT_SUPPORTED);
    REQUIRE(threads && threads <= LIMIT(MAX_THREADS_PER_BLOCK), INVALID_VALUE);
    REQUIRE(c->gridDimX && c->gridDimY && c->gridDimZ, INVALID_VALUE);
    REQUIRE(c->gridDimY <= LIMIT(MAX_GRID_DIM_Y) && c->gridDimZ <= LIMIT(MAX_GRID_DIM_Z), INVALID_VALUE);
    REQUIRE(c->sharedMemBytes <= (unsigned)kernel->kernel.dynamic_shared, INVALID_VALUE);
    REQUIRE(arguments || !kernel->kernel.count, INVALID_VALUE);
    return CUDA_SUCCESS;
}

/* cuda.h, cuGraphAddKernelNode: the node has its own copy of the arguments. */
static CUDA_KERNEL_NODE_PARAMS_v3 kept_launch(const CUlaunchConfig *c, const Object *kernel, void **arguments) {
    void **copies = calloc(kernel->kernel.count + 1, sizeof *copies);
    for (int i = 0; i < kernel->kernel.count; i++)
        copies[i] = memcpy(malloc(kernel->kernel.parameters[i].size), arguments[i], kernel->kernel.parameters[i].size);
    return (CUDA_KERNEL_NODE_PARAMS_v3){
        .func = (CUfunction)kernel, .kern = (CUkernel)kernel, .ctx = (CUcontext)current_context(), .kernelParams = copies,
        .gridDimX = c->gridDimX, .gridDimY = c->gridDimY, .gridDimZ = c->gridDimZ, .sharedMemBytes = c->sharedMemBytes,
        .blockDimX = c->blockDimX, .blockDimY = c->blockDimY, .blockDimZ = c->blockDimZ};
}

/* Like a captured launch, it is logged when it is given to the graph. */
CUresult kernel_node(CUDA_KERNEL_NODE_PARAMS_v3 *p, Work *work) {
    LOOK_UP(kernel, KERNEL, p->func ? (void *)p->func : (void *)p->kern);
    CUlaunchConfig c = {p->gridDimX, p->gridDimY, p->gridDimZ, p->blockDimX, p->blockDimY, p->blockDimZ,
                        p->sharedMemBytes, NULL, NULL, 0};
    TRY(check_launch(&c, kernel, p->kernelParams, p->extra));
    *work = launch_of(kernel, p->kernelParams);
    *p = kept_launch(&c, kernel, p->kernelParams);
    if (launch_log()) log_launch(launch_log(), &c, kernel, p->kernelParams);
    return CUDA_SUCCESS;
}

static CUlaunchAttributeValue *attribute_of(Node *node, CUlaunchAttributeID id) {
    switch (id) {
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION: return &node->cluster;
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE: return &node->cooperative;
    case CU_LAUNCH_ATTRIBUTE_PRIORITY: return &node->priority;
    default: return NULL;
    }
}

API cuGraphKernelNodeGetAttribute(CUgraphNode handle, CUkernelNodeAttrID id, CUkernelNodeAttrValue *value) {
    ENTER();
    Work *work = look_up_node(handle);
    REQUIRE(work && work->action == LAUNCH, INVALID_VALUE);
    REQUIRE(attribute_of(work->node, id), NOT_SUPPORTED);
    *value = *attribute_of(work->node, id);
    return CUDA_SUCCESS;
}

API cuLaunchKernelEx(const CUlaunchConfig *c, CUfunction handle, void **arguments, void **extra) {
    ENTER();
    LOOK_UP(kernel, KERNEL, handle);
    LOOK_UP_STREAM(stream, c->hStream);
    TRY(check_launch(c, kernel, arguments, extra));
    TRY(submit(stream, launch_of(kernel, arguments)));
    if (stream->owner) {
        Node *node = stream->owner->graph.nodes.last->node;
        node->parameters = (CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_KERNEL, .kernel = kept_launch(c, kernel, arguments)};
        for (unsigned i = 0; i < c->numAttrs; i++)
            if (attribute_of(node, c->attrs[i].id)) *attribute_of(node, c->attrs[i].id) = c->attrs[i].value;
    }
    if (launch_log()) log_launch(launch_log(), c, kernel, arguments);
    return CUDA_SUCCESS;
}

API cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y,
                   unsigned z, unsigned shared, CUstream stream, void **arguments, void **extra) {
    CUlaunchConfig config = {grid_x, grid_y, grid_z, x, y, z, shared, stream, NULL, 0};
    return cuLaunchKernelEx(&config, kernel, arguments, extra);
}
