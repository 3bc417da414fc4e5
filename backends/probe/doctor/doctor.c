#include "backends/probe/doctor/doctor.h"

#include "backends/probe/doctor/parts.h"
#include "plugin/schema/control.h"

#define WAITS_S 30
#define DROP_IN "The drop-in accel-systemd.conf, among the manual's examples, grants capabilities"

static const struct {
    const char *name;
    part_judge *judge;
    const char *key;
    const char *fix; /* where the judge's own words have none */
} parts[] = {
    {"settings", judge_settings, NULL, NULL},
    {"plugin", judge_plugin, CHECK_VERSION, NULL},
    {"devices", judge_by_plugin, CHECK_DEVICES, NULL},
    {"privileges", judge_by_plugin, CHECK_PRIVILEGES, DROP_IN},
    {"kernel log", judge_by_plugin, CHECK_KERNEL_LOG, DROP_IN ". The unit must not hide /dev/kmsg"},
    {"state file", judge_by_plugin, CHECK_STATE_FILE, "Mend that disk, or set another StateFile"},
    {"journal", judge_by_plugin, CHECK_JOURNAL, "Mend that folder, or set another JournalDir"},
    {"data", judge_data, NULL, NULL},
    {"expect", judge_expect, NULL, NULL},
    {"Slurm", judge_slurm, NULL, NULL},
    {"prologue", judge_slurm_hook, "Prolog", NULL},
    {"epilogue", judge_slurm_hook, "Epilog", NULL},
    {"health", judge_slurm_health, "HealthCheckProgram", NULL},
    {"SELinux", judge_selinux, NULL, NULL},
};

enum part_result part_says(struct setup *setup, enum part_result result, const char *format, ...) {
    char text[sizeof setup->text];
    FORMAT_ARGUMENTS(text, format);
    text_printable(setup->text, sizeof setup->text, text);
    return result;
}

int doctor(const char *config, double timeout_s) {
    static const char *const words[] = {[PART_OK] = "ok", [PART_WRONG] = "WRONG"};
    static struct setup setup;
    setup.deadline_ns = now_ns() + (uint64_t)((timeout_s > 0 ? timeout_s : WAITS_S) * 1e9);
    setup.config = daemon_find_collectd(config, &setup.collectd);
    bool any_is_wrong = false;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        enum part_result result = parts[i].judge(&setup, parts[i].key);
        if (result == PART_SKIPPED)
            continue;
        any_is_wrong |= result == PART_WRONG;
        printf("%-5s  %-10s  %s", words[result], parts[i].name, setup.text);
        if (result == PART_WRONG && parts[i].fix)
            printf(". %s", parts[i].fix);
        putchar('\n');
        fflush(stdout);
    }
    buffer_free(&setup.slurm_config);
    return any_is_wrong || ferror(stdout);
}
