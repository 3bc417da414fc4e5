/* What was wrong with a job, in words for its owner. */
#pragma once

#include "cli/model/incidents/incident.h"
#include "cli/model/job_devices.h"

enum finding_type {
    FINDING_HARDWARE_FAULT,
    FINDING_SLOWED,
    FINDING_UNUSED_DEVICE,
    FINDING_LOW_UTILIZATION,
    FINDING_LOW_MEMORY,
    FINDING_TYPES
};

extern const char *const finding_names[FINDING_TYPES];

struct job_findings {
    char texts[FINDING_TYPES][2 * WHY_SIZE]; /* "" for those that it does not have */
};

/* `events` are the job's, oldest first. */
struct job_findings findings_of(const struct whole_job *job, const struct job_devices *devices,
                                const struct incidents *events);
/* "GPUs", "MIG instance" or "devices", as fits that many of these. */
const char *devices_word(const struct job_devices *devices, size_t count);
