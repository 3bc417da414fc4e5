/* The processes on a GPU, from NVML's three lists. */
#include "backends/nvidia/gpu.h"

#include <stdlib.h>
#include <string.h>

/* Drivers 535.43 to 535.86 write entries of this size from the _v3 calls. */
#define WIDE_ENTRY 32

static const struct list {
    nv_result (**v1)(nv_device, unsigned *, nv_process_v1 *);
    nv_result (**v2)(nv_device, unsigned *, nv_process *);
    nv_result (**v3)(nv_device, unsigned *, nv_process *);
} lists[] = {
#define FORMS(name) \
    { &nvml.name, &nvml.name##_v2, &nvml.name##_v3 }
    FORMS(DeviceGetComputeRunningProcesses),
    FORMS(DeviceGetGraphicsRunningProcesses),
    FORMS(DeviceGetMPSComputeRunningProcesses),
};

static uint64_t entries[MAX_PROCESSES * (WIDE_ENTRY / sizeof(uint64_t))];
static unsigned pids[COUNT_OF(lists) * MAX_PROCESSES];

static bool writes_wide_entries(void) {
    return text_starts(nvml.driver_version, "535.") &&
           strtoul(nvml.driver_version + 4, NULL, 10) < 98;
}

static nv_result fetch(const struct list *list, nv_device handle, unsigned *count, size_t *stride) {
    *count = MAX_PROCESSES;
    *stride = sizeof(nv_process);
    nv_result result = NV_TRY(*list->v2, handle, count, (nv_process *)entries);
    if (nvml_unsupported(result)) {
        *count = MAX_PROCESSES;
        *stride = writes_wide_entries() ? WIDE_ENTRY : sizeof(nv_process);
        result = NV_TRY(*list->v3, handle, count, (nv_process *)entries);
    }
    if (result == NV_FUNCTION_NOT_FOUND) {
        *count = MAX_PROCESSES;
        *stride = sizeof(nv_process_v1);
        result = NV_TRY(*list->v1, handle, count, (nv_process_v1 *)entries);
    }
    return !result && *count > MAX_PROCESSES ? NV_INSUFFICIENT_SIZE : result;
}

static int by_pid(const void *a, const void *b) {
    unsigned first = *(const unsigned *)a, second = *(const unsigned *)b;
    return (first > second) - (first < second);
}

void gpu_read_processes(struct gpu *gpu, struct sample *sample) {
    if (!needed(sample, SERIES_PROCESSES))
        return;
    size_t found = 0;
    bool listed = false;
    for (size_t i = 0; i < COUNT_OF(lists) && sample->state != STATE_LOST; i++) {
        unsigned count;
        size_t stride;
        enum status status =
            gpu_result(gpu, sample, fetch(&lists[i], gpu->handle, &count, &stride));
        report_status(sample, SERIES_PROCESSES, status);
        listed |= status == STATUS_VALUE;
        for (size_t entry = 0; status == STATUS_VALUE && entry < count; entry++)
            memcpy(&pids[found++], (const char *)entries + entry * stride, sizeof *pids);
    }
    /* A count without one of the lists would be too low. */
    if (!listed || sample->readings[SERIES_PROCESSES].status != STATUS_UNSUPPORTED)
        return;
    qsort(pids, found, sizeof *pids, by_pid);
    size_t distinct = 0;
    for (size_t i = 0; i < found; i++)
        distinct += i == 0 || pids[i] != pids[i - 1];
    report_value(sample, SERIES_PROCESSES, (double)distinct);
}
