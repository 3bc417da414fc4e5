/* One NVIDIA GPU, as the files of this backend share it. */
#pragma once

#include "backends/nvidia/library.h"

/* What a GPU turned out to support. It is learnt afresh now and then, so that nothing stays
 * switched off for good. */
struct gpu_plan {
    unsigned reads;
    uint64_t unsupported; /* a bit for each row of the table in getters.c */
    bool fields_planned;
    size_t field_count;
    struct planned_field {
        uint8_t row, link;
    } fields[288]; /* every row of the table in fields.c, with 36 links */
};

struct gpu {
    nv_device handle; /* NULL until identified, and again once lost */
    char key[KEY_SIZE];
    char info[INFO_COUNT][INFO_SIZE];
    bool identity_whole;
    struct reading facts[SERIES_COUNT]; /* the readings that never change */
    struct gpu_plan plan;
    struct {
        enum state state;
        char reason[REASON_SIZE];
    } verdict; /* the driver's last word on its health */
    /* Of the read under way. */
    bool answered;
    nv_result failure;
};

/* Takes note of any call's result, which may say that the GPU is lost or needs a reset. */
enum status gpu_result(struct gpu *gpu, struct sample *sample, nv_result result);

/* Everything that one nvmlDeviceGetFieldValues can give, health included. */
void gpu_read_fields(struct gpu *gpu, struct sample *sample);
/* The rest, one call at a time. */
void gpu_read_getters(struct gpu *gpu, struct sample *sample);
void gpu_read_processes(struct gpu *gpu, struct sample *sample);

/* The all-ones marker stays one when widened. */
static inline uint64_t nv_widen(unsigned value) {
    return value == UINT32_MAX ? UINT64_MAX : value;
}
