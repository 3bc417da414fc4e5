/* The parts of a set-up. Each is judged by whoever has the rule: the plugin, accel-top, Slurm or
 * the kernel. */
#pragma once

#include "backends/probe/doctor/config_files.h"
#include "backends/probe/doctor/daemons.h"
#include "plugin/schema/sample.h"

enum part_result { PART_OK, PART_WRONG, PART_SKIPPED };

/* What earlier parts have found, for the later ones. */
struct setup {
    const char *config;
    uint64_t deadline_ns; /* for the plugin's first reads */
    struct running_daemon collectd;
    struct config_files files;
    bool plugin_answers;
    unsigned long devices, expected; /* by accel-top; 0 for none */
    struct buffer slurm_config;
    char text[8 * WHY_SIZE]; /* of the part that was judged last */
};

enum part_result part_says(struct setup *setup, enum part_result result, const char *format, ...)
    PRINTF_LIKE(3);

/* `key` is what the plugin or Slurm calls the part. */
typedef enum part_result part_judge(struct setup *setup, const char *key);

part_judge judge_settings, judge_plugin, judge_by_plugin;
part_judge judge_data, judge_expect;
part_judge judge_slurm, judge_slurm_hook, judge_slurm_health;
part_judge judge_selinux;
