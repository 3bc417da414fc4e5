/* What the operator asked for. It does not change once the plugin runs. */
#pragma once

#include "plugin/schema/vendor.h"

#include <regex.h>

enum name_by { NAME_BY_INDEX, NAME_BY_BUS, NAME_BY_UUID };

enum process_naming { PROCESSES_BY_COMMAND, PROCESSES_BY_PID, PROCESSES_OFF };

#define MOST_NAMES 100000

struct backend_config {
    bool enabled;
    uint64_t interval_ns, timeout_ns; /* 0 until config_finish, unless the block set them */
    char *options[MAX_OPTIONS];       /* NULL for the default */
};

struct selector {
    struct selector *next;
    char *text; /* as it was written */
    bool is_pattern;
    regex_t pattern;
};

struct config {
    struct backend_config backends[VENDOR_COUNT];
    bool backends_listed;
    enum name_by name_by;
    struct selector *selectors;
    bool ignore_selected;
    uint32_t skipped, collected; /* groups, as bits */
    enum process_naming processes;
    bool report_users, report_jobs;
    uint32_t max_names; /* 0 for no cap */
    uint32_t name_days, journal_days;
    char *journal_dir;
    uint64_t timeout_ns;
    char *pause_file, *state_file, *sysroot;
    char *allocation_dir;
    unsigned mistakes;
    char first_mistake[512];
};

#define CONFIG_DEFAULTS \
    { .report_users = true, .max_names = 1000, .name_days = 30, .journal_days = 400 }

/* Fills in every other default. False without memory. */
bool config_finish(struct config *config, uint64_t interval_ns);
void config_free(struct config *config);

/* The groups that are on, as bits. */
uint32_t config_groups(const struct config *config);
bool config_flag(const struct config *config, enum vendor_id vendor, const char *name);
bool selector_matches(const struct selector *selector, const char *name);
/* Whether Device and IgnoreSelected let this device through. */
bool config_selects(const struct config *config, const char *name);
