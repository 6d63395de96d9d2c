/* NVML for the simulated driver's two devices. Device 1 can be put in MIG mode, and then has an instance in slot 2.
 *
 * Readings are made up, and differ from one another, so that a wrong function, argument or member gives a wrong answer.
 */
#define _GNU_SOURCE
#include <nvml.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define API __attribute__((visibility("default"))) nvmlReturn_t
#define REQUIRE(condition, status) \
    do { if (!(condition)) return NVML_ERROR_##status; } while (0)
#define STARTED() REQUIRE(started, UNINITIALIZED)
#define KNOWN(device) \
    STARTED(); \
    REQUIRE((device) >= devices && (device) <= INSTANCE, INVALID_ARGUMENT)
#define PHYSICAL(device) \
    KNOWN(device); \
    REQUIRE((device) != INSTANCE, INVALID_ARGUMENT)
#define VERSIONED(record, wanted) REQUIRE((record)->version == (wanted), ARGUMENT_VERSION_MISMATCH)
/* `n` is the device's index. The arguments after `value` come before the result. */
#define READING(name, Type, value, ...) \
    API nvmlDevice##name(nvmlDevice_t device, ##__VA_ARGS__, Type *result) { \
        KNOWN(device); \
        unsigned n = device - devices; \
        *result = (value); \
        return NVML_SUCCESS; \
    }
#define PAIR(name, Type, one, other, ...) \
    API nvmlDevice##name(nvmlDevice_t device, ##__VA_ARGS__, Type *first, Type *second) { \
        KNOWN(device); \
        unsigned n = device - devices; \
        *first = (one), *second = (other); \
        return NVML_SUCCESS; \
    }
#define TEXT(name, ...) \
    API nvmlDevice##name(nvmlDevice_t device, char *text, unsigned size) { \
        KNOWN(device); \
        unsigned n = device - devices; \
        return written(snprintf(text, size, __VA_ARGS__), size); \
    }
#define ACTION(name, effect, ...) \
    API nvmlDevice##name(nvmlDevice_t device, ##__VA_ARGS__) { \
        PHYSICAL(device); \
        effect; \
        return NVML_SUCCESS; \
    }

#define DEVICES 2
#define FANS 2
#define LINKS 3
#define MIG_SLOTS 7
#define INSTANCE (devices + DEVICES)
#define BUS_ID "00000000:%02X:00.0"
#define EVENTS (nvmlEventTypeXidCriticalError | nvmlEventTypePState | nvmlEventTypeClock)

static struct nvmlDevice_st { unsigned persistent, mig, fans[FANS], replays; } devices[DEVICES + 1] = {{.replays = 7}};
/* A set delivers each kind of event that it was told of once, and then times out. */
struct nvmlEventSet_st { nvmlDevice_t device; unsigned long long due; };
struct nvmlSystemEventSet_st { unsigned long long due; };
static int started, event_sets;

static nvmlReturn_t written(int length, unsigned size) {
    return (unsigned)length < size ? NVML_SUCCESS : NVML_ERROR_INSUFFICIENT_SIZE;
}

/* For a list of one item. */
static nvmlReturn_t has_room(unsigned *count, const void *items, nvmlReturn_t when_asked_for_count) {
    bool fits = *count && items;
    *count = 1;
    return fits ? NVML_SUCCESS : when_asked_for_count;
}

static unsigned long long take_lowest(unsigned long long *bits) {
    unsigned long long lowest = *bits & -*bits;
    *bits ^= lowest;
    return lowest;
}

__attribute__((visibility("default"))) int simEventSets(void) { return event_sets; }

__attribute__((visibility("default"))) const char *nvmlErrorString(nvmlReturn_t status) {
    return status ? "reported by the simulated NVML" : "Success";
}

/* The machine. */

API nvmlInit_v2(void) { return started++, NVML_SUCCESS; }

API nvmlInitWithFlags(unsigned flags) { return nvmlInit_v2(); }

API nvmlShutdown(void) {
    STARTED();
    return started--, NVML_SUCCESS;
}

API nvmlSystemGetDriverVersion(char *text, unsigned size) {
    STARTED();
    return written(snprintf(text, size, "580.65.06"), size);
}

API nvmlSystemGetNVMLVersion(char *text, unsigned size) {
    STARTED();
    return written(snprintf(text, size, "%d.580.65.06", NVML_API_VERSION), size);
}

API nvmlSystemGetCudaDriverVersion_v2(int *version) { return *version = SIMULATED_CUDA_VERSION, NVML_SUCCESS; }

API nvmlSystemGetCudaDriverVersion(int *version) { return nvmlSystemGetCudaDriverVersion_v2(version); }

API nvmlSystemGetDriverBranch(nvmlSystemDriverBranchInfo_t *info, unsigned size) {
    STARTED();
    VERSIONED(info, nvmlSystemDriverBranchInfo_v1);
    return written(snprintf(info->branch, size, "r580_00"), size);
}

API nvmlSystemGetProcessName(unsigned pid, char *text, unsigned size) {
    STARTED();
    REQUIRE(pid == (unsigned)getpid(), NOT_FOUND);
    return written(snprintf(text, size, "python"), size);
}

/* Which device is which. */

API nvmlDeviceGetCount_v2(unsigned *count) {
    STARTED();
    return *count = DEVICES, NVML_SUCCESS;
}

API nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device) {
    STARTED();
    REQUIRE(index < DEVICES, INVALID_ARGUMENT);
    return *device = devices + index, NVML_SUCCESS;
}

/* The bytes are those of the simulated driver. */
API nvmlDeviceGetUUID(nvmlDevice_t device, char *text, unsigned size) {
    KNOWN(device);
    REQUIRE(size > 40, INSUFFICIENT_SIZE);
    text += sprintf(text, device == INSTANCE ? "MIG" : "GPU");
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        text += sprintf(text, starts_group ? "-%02x" : "%02x", (unsigned char)(17 * i + (device - devices)));
    }
    return NVML_SUCCESS;
}

/* NVIDIA's cuda.core leaves the prefix out. */
API nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device) {
    STARTED();
    char known[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
    for (nvmlDevice_t each = devices; each <= INSTANCE; each++)
        if (!nvmlDeviceGetUUID(each, known, sizeof known) && (!strcmp(known, uuid) || !strcmp(known + 4, uuid)))
            return *device = each, NVML_SUCCESS;
    return NVML_ERROR_NOT_FOUND;
}

API nvmlDeviceGetHandleByPciBusId_v2(const char *id, nvmlDevice_t *device) {
    STARTED();
    unsigned domain, bus, slot;
    REQUIRE(sscanf(id, "%x:%x:%x", &domain, &bus, &slot) == 3, INVALID_ARGUMENT);
    REQUIRE(!domain && !slot && bus - 1 < DEVICES, NOT_FOUND);
    return *device = devices + bus - 1, NVML_SUCCESS;
}

TEXT(GetName, "Simulated GPU %u", n)
TEXT(GetSerial, "serial-%u", n)
READING(GetIndex, unsigned, n)
READING(GetBrand, nvmlBrandType_t, n ? NVML_BRAND_GEFORCE_RTX : NVML_BRAND_NVIDIA)
READING(GetArchitecture, nvmlDeviceArchitecture_t, n ? NVML_DEVICE_ARCH_AMPERE : NVML_DEVICE_ARCH_HOPPER)
PAIR(GetCudaComputeCapability, int, n ? 8 : 9, 0)
READING(GetModuleId, unsigned, 10 + n)
READING(GetMinorNumber, unsigned, 20 + n)
READING(GetNumaNodeId, unsigned, 30 + n)

/* The board. */

READING(GetC2cModeInfoV, nvmlC2cModeInfo_v1_t, (nvmlC2cModeInfo_v1_t){!n})
READING(GetDisplayMode, nvmlEnableState_t, NVML_FEATURE_ENABLED)
READING(GetDisplayActive, nvmlEnableState_t, NVML_FEATURE_DISABLED)
READING(GetPersistenceMode, nvmlEnableState_t, device->persistent)
ACTION(SetPersistenceMode, device->persistent = mode, nvmlEnableState_t mode)
READING(GetAttributes_v2, nvmlDeviceAttributes_t, ((nvmlDeviceAttributes_t){4, 5, 6, 7, 8, 9, 10, 11, 4096}))
READING(GetMemoryInfo_v2, nvmlMemory_v2_t, ((nvmlMemory_v2_t){nvmlMemory_v2, 1ull << 32, 1 << 20, 4093ull << 20, 2 << 20}))
READING(GetBAR1MemoryInfo, nvmlBAR1Memory_t, ((nvmlBAR1Memory_t){300, 200, 100}))
READING(GetUtilizationRates, nvmlUtilization_t, ((nvmlUtilization_t){41, 42}))
TEXT(GetBoardPartNumber, "part-%u", n)
TEXT(GetInforomImageVersion, "image-%u", n)
READING(GetInforomConfigurationChecksum, unsigned, 0xC0FFEE)
ACTION(ValidateInforom, REQUIRE(device == devices, CORRUPTED_INFOROM))

API nvmlDeviceGetInforomVersion(nvmlDevice_t device, nvmlInforomObject_t object, char *text, unsigned size) {
    KNOWN(device);
    return written(snprintf(text, size, "%d.0", object), size);
}

API nvmlDeviceGetLastBBXFlushTime(nvmlDevice_t device, unsigned long long *time, unsigned long *duration) {
    KNOWN(device);
    return *time = 1000, *duration = 50, NVML_SUCCESS;
}

#ifdef nvmlRepairStatus_v1
READING(GetRepairStatus, nvmlRepairStatus_t, ((nvmlRepairStatus_t){nvmlRepairStatus_v1, 1, 0}))
READING(GetAddressingMode, nvmlDeviceAddressingMode_t,
        ((nvmlDeviceAddressingMode_t){nvmlDeviceAddressingMode_v1,
                                      n ? NVML_DEVICE_ADDRESSING_MODE_NONE : NVML_DEVICE_ADDRESSING_MODE_ATS}))
#endif

API nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned *count, nvmlProcessInfo_t *processes) {
    KNOWN(device);
    if (device == devices + 1) return *count = 0, NVML_SUCCESS;
    REQUIRE(!has_room(count, processes, NVML_ERROR_INSUFFICIENT_SIZE), INSUFFICIENT_SIZE);
    *processes = (nvmlProcessInfo_t){getpid(), 2 << 20, device == INSTANCE ? 3 : ~0u, device == INSTANCE ? 4 : ~0u};
    return NVML_SUCCESS;
}

API nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t *fields) {
    KNOWN(device);
    REQUIRE(count > 0, INVALID_ARGUMENT);
    for (nvmlFieldValue_t *field = fields; field < fields + count; field++) {
        *field = (nvmlFieldValue_t){field->fieldId, field->scopeId, 2000, 60, NVML_VALUE_TYPE_UNSIGNED_INT, 0, {0}};
        switch (field->fieldId) {
        case NVML_FI_DEV_NVLINK_LINK_COUNT: field->value.uiVal = LINKS; break;
        case NVML_FI_DEV_PCIE_REPLAY_COUNTER: field->value.uiVal = device->replays; break;
        case NVML_FI_DEV_TOTAL_ENERGY_CONSUMPTION:
            field->valueType = NVML_VALUE_TYPE_UNSIGNED_LONG_LONG, field->value.ullVal = (1ull << 40) + field->scopeId;
            break;
        case NVML_FI_DEV_TEMPERATURE_SHUTDOWN_TLIMIT:
            field->valueType = NVML_VALUE_TYPE_SIGNED_INT, field->value.siVal = -8;
            break;
        case NVML_FI_DEV_MEMORY_TEMP: field->valueType = NVML_VALUE_TYPE_DOUBLE, field->value.dVal = 36.5; break;
        default: field->nvmlReturn = NVML_ERROR_NOT_SUPPORTED;
        }
    }
    return NVML_SUCCESS;
}

ACTION(ClearFieldValues, REQUIRE(count > 0, INVALID_ARGUMENT);
       while (count--) if (fields[count].fieldId == NVML_FI_DEV_PCIE_REPLAY_COUNTER) device->replays = 0,
       int count, nvmlFieldValue_t *fields)

/* Clocks. */

READING(GetClock, unsigned, 1000 + 10 * type + id, nvmlClockType_t type, nvmlClockId_t id)
READING(GetMaxClockInfo, unsigned, 2000 + type, nvmlClockType_t type)
READING(GetMaxCustomerBoostClock, unsigned, 1900 + type, nvmlClockType_t type)
PAIR(GetMinMaxClockOfPState, unsigned, 200 + type, 2000 - state, nvmlClockType_t type, nvmlPstates_t state)
PAIR(GetAutoBoostedClocksEnabled, nvmlEnableState_t, NVML_FEATURE_ENABLED, NVML_FEATURE_DISABLED)
READING(GetPerformanceState, nvmlPstates_t, n ? NVML_PSTATE_UNKNOWN : NVML_PSTATE_8)
READING(GetCurrentClocksEventReasons, unsigned long long,
        n ? 0 : nvmlClocksEventReasonGpuIdle | nvmlClocksEventReasonSwThermalSlowdown)
READING(GetSupportedClocksEventReasons, unsigned long long, 2 * nvmlClocksEventReasonDisplayClockSetting - 1)
READING(GetDynamicPstatesInfo, nvmlGpuDynamicPstatesInfo_t,
        ((nvmlGpuDynamicPstatesInfo_t){0, {{1, 51, 52, 53}, {1, 54, 55, 56}}}))

API nvmlDeviceGetClockOffsets(nvmlDevice_t device, nvmlClockOffset_t *offset) {
    KNOWN(device);
    VERSIONED(offset, nvmlClockOffset_v1);
    offset->clockOffsetMHz = 10 * offset->type + offset->pstate;
    return offset->minClockOffsetMHz = -100, offset->maxClockOffsetMHz = 100, NVML_SUCCESS;
}

API nvmlDeviceGetSupportedPerformanceStates(nvmlDevice_t device, nvmlPstates_t *states, unsigned bytes) {
    KNOWN(device);
    for (unsigned i = 0; i < bytes / sizeof *states; i++) states[i] = i < 2 ? 8 * i : NVML_PSTATE_UNKNOWN;
    return NVML_SUCCESS;
}

/* Cooling. Device 1 has no fan, like most boards for servers. */

READING(GetNumFans, unsigned, n ? 0 : FANS)
READING(GetFanSpeed_v2, unsigned, device->fans[fan % FANS] ?: 30 + fan, unsigned fan)
READING(GetTargetFanSpeed, unsigned, device->fans[fan % FANS] ?: 40 + fan, unsigned fan)
READING(GetFanControlPolicy_v2, nvmlFanControlPolicy_t,
        device->fans[fan % FANS] ? NVML_FAN_POLICY_MANUAL : NVML_FAN_POLICY_TEMPERATURE_CONTINOUS_SW, unsigned fan)
PAIR(GetMinMaxFanSpeed, unsigned, 20, 100)
ACTION(SetFanSpeed_v2, REQUIRE(fan < FANS && speed <= 100, INVALID_ARGUMENT); device->fans[fan] = speed,
       unsigned fan, unsigned speed)
ACTION(SetDefaultFanSpeed_v2, device->fans[fan % FANS] = 0, unsigned fan)
ACTION(GetFanSpeedRPM, VERSIONED(fan, nvmlFanSpeedInfo_v1); fan->speed = 1500 + fan->fan, nvmlFanSpeedInfo_t *fan)
ACTION(GetCoolerInfo, REQUIRE(device == devices, NOT_SUPPORTED); VERSIONED(cooler, nvmlCoolerInfo_v1);
       cooler->signalType = NVML_THERMAL_COOLER_SIGNAL_VARIABLE;
       cooler->target = NVML_THERMAL_COOLER_TARGET_GPU | NVML_THERMAL_COOLER_TARGET_POWER_SUPPLY,
       nvmlCoolerInfo_t *cooler)
ACTION(GetTemperatureV, VERSIONED(reading, nvmlTemperature_v1); reading->temperature = 45, nvmlTemperature_t *reading)
ACTION(GetMarginTemperature, VERSIONED(margin, nvmlMarginTemperature_v1); margin->marginTemperature = 38,
       nvmlMarginTemperature_t *margin)
READING(GetTemperatureThreshold, unsigned, 90 - kind, nvmlTemperatureThresholds_t kind)
READING(GetThermalSettings, nvmlGpuThermalSettings_t,
        ((nvmlGpuThermalSettings_t){sensor == NVML_THERMAL_TARGET_ALL ? 2 : 1,
                                    {{NVML_THERMAL_CONTROLLER_GPU_INTERNAL, -5, 95, 45, NVML_THERMAL_TARGET_GPU},
                                     {NVML_THERMAL_CONTROLLER_LM64, 0, 85, 40, NVML_THERMAL_TARGET_VCD_INLET}}}),
        unsigned sensor)

/* Buses and neighbours. Device n is near the CPUs n and 65, and near NUMA node n. */

#define PCI(name, Type, more) \
    API nvmlDevice##name(nvmlDevice_t device, Type *pci) { \
        PHYSICAL(device); \
        pci->domain = pci->device = 0, pci->bus = device - devices + 1; \
        pci->pciDeviceId = 0x233010DE, pci->pciSubSystemId = 0x16C110DE; \
        more; \
        return written(snprintf(pci->busId, sizeof pci->busId, BUS_ID, pci->bus), sizeof pci->busId); \
    }
PCI(GetPciInfo_v3, nvmlPciInfo_t, )
PCI(GetPciInfoExt, nvmlPciInfoExt_t, VERSIONED(pci, nvmlPciInfoExt_v1); pci->baseClass = 3; pci->subClass = 2)
READING(GetGpuMaxPcieLinkGeneration, unsigned, 5)
READING(GetMaxPcieLinkGeneration, unsigned, 4)
READING(GetCurrPcieLinkGeneration, unsigned, 1)
READING(GetMaxPcieLinkWidth, unsigned, 16)
READING(GetCurrPcieLinkWidth, unsigned, 8)
READING(GetPcieThroughput, unsigned, counter == NVML_PCIE_UTIL_RX_BYTES ? 600 : 700, nvmlPcieUtilCounter_t counter)
READING(GetPcieReplayCounter, unsigned, device->replays)
READING(GetNvLinkState, nvmlEnableState_t, link != 1, unsigned link)
READING(GetNvLinkVersion, unsigned, link ? NVML_NVLINK_VERSION_2_2 : NVML_NVLINK_VERSION_4_0, unsigned link)
READING(GetTopologyCommonAncestor, nvmlGpuTopologyLevel_t,
        other == device ? NVML_TOPOLOGY_INTERNAL : NVML_TOPOLOGY_HOSTBRIDGE, nvmlDevice_t other)
READING(GetP2PStatus, nvmlGpuP2PStatus_t,
        index == NVML_P2P_CAPS_INDEX_ATOMICS ? NVML_P2P_STATUS_GPU_NOT_SUPPORTED : NVML_P2P_STATUS_OK,
        nvmlDevice_t other, nvmlGpuP2PCapsIndex_t index)
ACTION(SetCpuAffinity, )
ACTION(ClearCpuAffinity, )
ACTION(GetMemoryAffinity, REQUIRE(size, INVALID_ARGUMENT); memset(set, 0, size * sizeof *set);
       *set = 1ul << (device - devices + 2 * scope), unsigned size, unsigned long *set, nvmlAffinityScope_t scope)
ACTION(GetCpuAffinityWithinScope, REQUIRE(size, INVALID_ARGUMENT); memset(set, 0, size * sizeof *set);
       *set = scope ? 3 : 1ul << (device - devices); if (size > 8 / sizeof *set) set[8 / sizeof *set] = 2,
       unsigned size, unsigned long *set, nvmlAffinityScope_t scope)

API nvmlSystemGetTopologyGpuSet(unsigned cpu, unsigned *count, nvmlDevice_t *near) {
    STARTED();
    if (cpu >= DEVICES) return *count = 0, NVML_SUCCESS;
    if (!has_room(count, near, NVML_ERROR_INSUFFICIENT_SIZE)) *near = devices + cpu;
    return NVML_SUCCESS;
}

API nvmlDeviceGetTopologyNearestGpus(nvmlDevice_t device, nvmlGpuTopologyLevel_t level, unsigned *count,
                                     nvmlDevice_t *near) {
    PHYSICAL(device);
    if (level < NVML_TOPOLOGY_HOSTBRIDGE) return *count = 0, NVML_SUCCESS;
    if (!has_room(count, near, NVML_ERROR_INSUFFICIENT_SIZE)) *near = devices + (device == devices);
    return NVML_SUCCESS;
}

/* MIG. nvml.h: a slot without an instance answers NOT_FOUND. */

READING(IsMigDeviceHandle, unsigned, device == INSTANCE)
READING(GetMaxMigDeviceCount, unsigned, device->mig ? MIG_SLOTS : 0)
ACTION(GetMigMode, REQUIRE(device != devices, NOT_SUPPORTED); *current = *pending = device->mig,
       unsigned *current, unsigned *pending)
ACTION(SetMigMode, REQUIRE(device != devices, NOT_SUPPORTED); device->mig = mode; *activation = NVML_SUCCESS,
       unsigned mode, nvmlReturn_t *activation)
ACTION(GetMigDeviceHandleByIndex, REQUIRE(device->mig && index == 2, NOT_FOUND); *instance = INSTANCE,
       unsigned index, nvmlDevice_t *instance)

API nvmlDeviceGetDeviceHandleFromMigDeviceHandle(nvmlDevice_t instance, nvmlDevice_t *parent) {
    REQUIRE(instance == INSTANCE, INVALID_ARGUMENT);
    return *parent = devices + 1, NVML_SUCCESS;
}

/* Events. */

READING(GetSupportedEventTypes, unsigned long long, EVENTS)
ACTION(RegisterEvents, REQUIRE(!(kinds & ~EVENTS), NOT_SUPPORTED); set->device = device; set->due |= kinds,
       unsigned long long kinds, nvmlEventSet_t set)

API nvmlEventSetCreate(nvmlEventSet_t *set) {
    STARTED();
    return event_sets++, *set = calloc(1, sizeof **set), NVML_SUCCESS;
}

API nvmlEventSetFree(nvmlEventSet_t set) { return event_sets--, free(set), NVML_SUCCESS; }

API nvmlEventSetWait_v2(nvmlEventSet_t set, nvmlEventData_t *event, unsigned milliseconds) {
    REQUIRE(set->due, TIMEOUT);
    *event = (nvmlEventData_t){set->device, take_lowest(&set->due), 79, 3, 4};
    return NVML_SUCCESS;
}

API nvmlSystemEventSetCreate(nvmlSystemEventSetCreateRequest_t *request) {
    STARTED();
    return event_sets++, request->set = calloc(1, sizeof *request->set), NVML_SUCCESS;
}

API nvmlSystemEventSetFree(nvmlSystemEventSetFreeRequest_t *request) {
    return event_sets--, free(request->set), NVML_SUCCESS;
}

API nvmlSystemRegisterEvents(nvmlSystemRegisterEventRequest_t *request) {
    return request->set->due |= request->eventTypes, NVML_SUCCESS;
}

API nvmlSystemEventSetWait(nvmlSystemEventSetWaitRequest_t *request) {
    const unsigned second_bus = 2 << 8;
    REQUIRE(request->set->due, TIMEOUT);
    for (request->numEvent = 0; request->set->due && request->numEvent < request->dataSize; request->numEvent++)
        request->data[request->numEvent] = (nvmlSystemEventData_v1_t){take_lowest(&request->set->due), second_bus};
    return NVML_SUCCESS;
}
