/* One NVIDIA GPU, as the files of this backend share it. */
#pragma once

#include "backends/nvidia/library.h"

/* What a GPU turned out to support. It is learnt afresh now and then, so that nothing stays
 * switched off for good. */
struct gpu_plan {
    unsigned reads;
    uint64_t unsupported; /* a bit for each row of the table in getters.c */
    bool no_memory, no_bar1, no_mig, no_xids, no_gpm, has_gpm;
    bool fields_planned;
    size_t field_count;
    struct planned_field {
        uint8_t row, link;
    } fields[288]; /* every row of the table in fields.c, with 36 links */
};

/* Two GPM samples, used in turn. */
struct gpm {
    nv_gpm_sample earlier, later;
    uint64_t earlier_ns; /* 0 without a baseline */
};

/* A MIG device: a compute instance, of which a GPU instance has one or more. */
struct mig_device {
    nv_device handle;
    struct sample *part; /* its GPU instance */
    unsigned id;         /* of that GPU instance */
    bool first;          /* of that GPU instance's devices */
};

struct mig {
    bool enabled;
    unsigned slots;
    /* Of the read under way: handles go stale when an instance is destroyed. */
    bool whole;
    size_t count;
    struct mig_device devices[MAX_PARTS];
};

struct xids {
    nv_event_set set;
    bool listening;
    uint32_t basis;
    uint64_t count;
    uint16_t latest[8];
};

struct nvidia_gpu {
    nv_device handle; /* NULL until identified, and again once lost */
    char key[KEY_SIZE];
    char info[INFO_COUNT][INFO_SIZE];
    bool identity_whole;
    struct reading facts[SERIES_COUNT]; /* the readings that never change */
    struct gpu_plan plan;
    uint8_t health[48]; /* the driver's last word on it, by row of the table in fields.c */
    bool memory_judged, memory_is_hosts;
    uint64_t processes_us; /* when they were last read, by the wall clock */
    struct mig mig;
    struct xids xids;
    struct gpm gpm;
    struct instance_gpm {
        unsigned id;
        char uuid[NV_UUID_SIZE];
        struct gpm gpm;
    } instance_gpm[MAX_PARTS];
    /* Of the read under way. */
    bool answered, has_mps_clients;
    nv_result failure;
};

/* Takes note of any call's result, which may say that the GPU is lost or needs a reset. `sample`
 * is the device's, also for a call about one of its instances. */
enum status gpu_result(struct nvidia_gpu *gpu, struct sample *sample, nv_result result);

/* Attaches the GPU if need be. Gives its key and info, or says why not. */
void gpu_identify(struct nvidia_gpu *gpu, struct sample *sample);
/* Frees what NVML holds for it, and forgets it. */
void gpu_release(struct nvidia_gpu *gpu);

/* The stages of a read, in their order. None uses the handle once the sample says lost. */
void gpu_read_mig(struct nvidia_gpu *gpu, struct sample *sample);
/* Everything that one nvmlDeviceGetFieldValues can give, health included. */
void gpu_read_fields(struct nvidia_gpu *gpu, struct sample *sample);
void gpu_read_gpm(struct nvidia_gpu *gpu, struct sample *sample);
/* What takes a call each. */
void gpu_read_getters(struct nvidia_gpu *gpu, struct sample *sample);
void gpu_read_memory(struct nvidia_gpu *gpu, struct sample *sample);
void gpu_read_processes(struct nvidia_gpu *gpu, struct sample *sample);
/* Also for a GPU that is lost, whose reason then names its last Xid. */
void gpu_read_xids(struct nvidia_gpu *gpu, struct sample *sample);

void gpm_free(struct gpm *gpm);
void xids_stop(struct xids *xids);

/* The all-ones marker stays one when widened. */
static inline uint64_t nv_widen(unsigned value) {
    return value == UINT32_MAX ? UINT64_MAX : value;
}
