/* One NVIDIA GPU, as the files of this backend share it. */
#pragma once

#include "backends/nvidia/library.h"

#define MAX_LINKS 36

/* What a GPU turned out to support. It is learnt afresh now and then, so that nothing stays
 * switched off for good. */
struct gpu_plan {
    unsigned reads;
    uint64_t unsupported; /* a bit for each row of the table in getters.c */
    unsigned no_checks;   /* the same for health.c */
    bool no_memory, no_bar1, no_mig, no_samples, no_rates, no_gpm, has_gpm;
    bool no_link_states, no_link_failures, no_fabric;
    bool events_planned, fields_planned;
    size_t field_count;
    struct planned_field {
        uint8_t row, link;
    } fields[48 + 3 * MAX_LINKS]; /* every row of the table in fields.c */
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
    uint32_t changes; /* of the mode */
    unsigned slots;
    /* Of the read under way: handles go stale when an instance is destroyed. */
    bool whole;
    size_t count;
    struct mig_device devices[MAX_PARTS];
};

struct listener {
    nv_event_set set;
    unsigned long long types; /* that are registered */
    enum status status;       /* of the registration for Xids */
    nv_result wait_result;    /* of the latest look into the set */
    bool worn;                /* the set is to be replaced */
    uint32_t last_xid;
};

struct nvlinks {
    unsigned count;
    uint64_t up, down, switched;
    bool doubtful;   /* a query failed, so the next read asks again */
    uint64_t traced; /* those whose far end has been asked for */
    bool failures_known;
    uint64_t failures;
};

/* Which of the driver's samples belong to a read: those of the GPU, and of its processes. nvml.h
 * names no clock for their stamps, and both the wall clock and the time since boot have been seen,
 * so it goes by stamps that NVML gave. Its stamps are 0 while there are no samples. */
struct load_window {
    uint64_t since_us;       /* the stamp after which samples belong to this read */
    uint64_t last_second_us; /* the same for the last second alone */
    uint64_t next_us;        /* the newest stamp that the read at `next_ns` saw */
    uint64_t next_ns;
};

/* What the process lists held when they were last asked for. */
struct listing {
    bool others_empty;  /* the graphics and MPS lists */
    bool filled;        /* one process was alone on the GPU, and kept it busy */
    uint64_t pid_sum;   /* of all the lists */
    double spare_bytes; /* in use, but by no process of the compute list */
    bool video,
        video_before; /* a process used an encoder or a decoder, in this read and the last */
};

struct nvidia_gpu {
    nv_device handle; /* NULL until identified, and again once lost */
    char key[KEY_SIZE];
    char info[INFO_COUNT][INFO_SIZE];
    bool identity_whole;               /* the driver has answered for the model and the UUID */
    bool board_known;                  /* the same for the serial number and the firmware */
    struct reading kept[SERIES_COUNT]; /* for the readings that are not asked for each time */
    bool kept_stale;                   /* the next read is to ask for them, whether due or not */
    struct gpu_plan plan;
    uint8_t health[48];      /* the driver's last word on it, by row of the table in fields.c */
    const char *verdicts[8]; /* the same for health.c; NULL for none */
    nv_fabric fabric;        /* and on its fabric; all zero without one */
    bool fabric_known;
    bool memory_judged, memory_is_hosts;
    bool in_module; /* its energy counter also covers a CPU */
    struct load_window window;
    struct mig mig;
    struct listener listener;
    struct nvlinks links;
    struct listing listing;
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

/* Keeps a reading for later reads, if it is sound. Otherwise they ask again. */
void gpu_keep(struct nvidia_gpu *gpu, const struct sample *sample, enum series_id id);
/* Gives the sample the reading that was kept. False if there is none. */
bool gpu_repeat(const struct nvidia_gpu *gpu, struct sample *sample, enum series_id id);

/* The status of an entry in a batch of fields that gave the result `batch`. */
enum status field_status(struct nvidia_gpu *gpu, struct sample *sample, nv_result batch,
                         const nv_field *entry);
/* Anything that is no count, a marker or a negative number, comes out as all ones. */
uint64_t field_number(const nv_field *field);

/* Attaches the GPU if need be. Gives its key and info, or says why not. */
void gpu_identify(struct nvidia_gpu *gpu, struct sample *sample);
/* Frees what NVML holds for it, and forgets it. */
void gpu_release(struct nvidia_gpu *gpu);

/* The stages of a read, in their order. None uses the handle once the sample says lost. */
void gpu_listen(struct nvidia_gpu *gpu, struct sample *sample);
void gpu_read_mig(struct nvidia_gpu *gpu, struct sample *sample);
/* What nvmlDeviceGetFieldValues gives as counts, and as verdicts on the memory and the driver. */
void gpu_read_fields(struct nvidia_gpu *gpu, struct sample *sample);
void gpu_read_links(struct nvidia_gpu *gpu, struct sample *sample);
void gpu_read_health(struct nvidia_gpu *gpu, struct sample *sample);
void gpu_read_fabric(struct nvidia_gpu *gpu, struct sample *sample);
void gpu_read_gpm(struct nvidia_gpu *gpu, struct sample *sample);
void gpu_read_load(struct nvidia_gpu *gpu, struct sample *sample);
void gpu_read_memory(struct nvidia_gpu *gpu, struct sample *sample);
void gpu_read_processes(struct nvidia_gpu *gpu, struct sample *sample);
/* What takes a call each. */
void gpu_read_getters(struct nvidia_gpu *gpu, struct sample *sample);

/* After them. */
void gpu_judge_sensors(struct sample *sample);

/* Reports the events that are waiting. This needs no handle, and no answer from the GPU. */
void gpu_drain_events(struct nvidia_gpu *gpu);
/* For a GPU that is lost: drains its events, and puts its last Xid into the reason. */
void gpu_explain_loss(struct nvidia_gpu *gpu, struct sample *sample);

void gpm_free(struct gpm *gpm);
void listener_stop(struct listener *listener);

/* The all-ones marker stays one when widened. */
static inline uint64_t nv_widen(unsigned value) {
    return value == UINT32_MAX ? UINT64_MAX : value;
}
