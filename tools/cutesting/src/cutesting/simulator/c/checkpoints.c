/* The states of this process's checkpoint, as cuda.h orders them. No memory moves, and a lock holds up no call. */
#include "sim.h"

#include <unistd.h>

static CUprocessState state;

static CUresult step(int process, CUprocessState from, CUprocessState to) {
    REQUIRE(process == getpid(), NOT_SUPPORTED);
    REQUIRE(state == from, ILLEGAL_STATE);
    finish_all();
    state = to;
    return CUDA_SUCCESS;
}

#define STEP(name, from, to) \
    API cuCheckpointProcess##name(int process, CUcheckpoint##name##Args *arguments) { \
        (void)arguments; \
        ENTER(); \
        return step(process, CU_PROCESS_STATE_##from, CU_PROCESS_STATE_##to); \
    }
STEP(Checkpoint, LOCKED, CHECKPOINTED)
STEP(Unlock, LOCKED, RUNNING)

API cuCheckpointProcessLock(int process, CUcheckpointLockArgs *arguments) {
    ENTER();
    note("timeout=%u", arguments ? arguments->timeoutMs : 0);
    return step(process, CU_PROCESS_STATE_RUNNING, CU_PROCESS_STATE_LOCKED);
}

API cuCheckpointProcessRestore(int process, CUcheckpointRestoreArgs *arguments) {
    (void)arguments;
    ENTER();
#if CUDA_VERSION >= 13000
    /* A simulated device's UUID begins with its ordinal. */
    for (unsigned i = 0; arguments && i < arguments->gpuPairsCount; i++)
        note("device %d to %d", arguments->gpuPairs[i].oldUuid.bytes[0], arguments->gpuPairs[i].newUuid.bytes[0]);
#endif
    return step(process, CU_PROCESS_STATE_CHECKPOINTED, CU_PROCESS_STATE_LOCKED);
}

API cuCheckpointProcessGetState(int process, CUprocessState *out) {
    ENTER();
    REQUIRE(process == getpid(), NOT_SUPPORTED);
    *out = state;
    return CUDA_SUCCESS;
}

API cuCheckpointProcessGetRestoreThreadId(int process, int *thread) {
    ENTER();
    REQUIRE(process == getpid(), NOT_SUPPORTED);
    *thread = process;
    return CUDA_SUCCESS;
}
