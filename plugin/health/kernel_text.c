#include "plugin/health/kernel_text.h"

#include "plugin/health/xid.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define XID_START "NVRM: Xid ("
#define FIRST_USER_PRIORITY 8 /* the kernel gives user space no priority below this */

/* The patterns match from the start of what follows the driver's prefixes. */
static const struct pattern {
    const char *driver, *glob;
    enum vendor_id vendor;
    enum event_type type;
    uint32_t code;
    const char *text;
} patterns[] = {
#define AMDGPU(glob) "amdgpu", glob, VENDOR_amd
#define I915(glob) "i915", glob, VENDOR_intel
#define XE(glob) "xe", glob, VENDOR_intel
#define RESET EVENT_RESET, 0, "the driver reset it"
#define HUNG_JOB EVENT_ERROR, ERROR_HUNG_JOB, "a job hung"
#define WEDGED EVENT_ERROR, ERROR_WEDGED, "the driver could not reset it"
    {AMDGPU("GPU reset begin!*"), RESET},
    {AMDGPU("ring +([! ]) timeout, *"), HUNG_JOB},
    {AMDGPU("GPU reset end with ret = *"), WEDGED},
    {AMDGPU("uncorrectable hardware error(*"), EVENT_ERROR, ERROR_FATAL_RAS,
     "uncorrectable hardware error"},
    {AMDGPU("device lost from bus!*"), EVENT_ERROR, ERROR_OFF_THE_BUS, "fallen off the bus"},
    {I915("Resetting +([a-z0-9]) for *"), RESET},
    {I915("GPU HANG: ecode *"), HUNG_JOB},
    {I915("Failed to reset chip"), WEDGED},
    {I915("Failed to ?(re-)initialize GPU*, declaring it wedged!"), WEDGED},
    {XE("reset started"), RESET},
    {XE("Timedout job: *"), HUNG_JOB},
    {XE("CRITICAL: Xe has declared device * as wedged*"), WEDGED},
};

bool kernel_text_counts(enum vendor_id vendor, enum event_type type) {
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (patterns[i].vendor == vendor && patterns[i].type == type)
            return true;
    return vendor == VENDOR_nvidia && type == EVENT_XID;
}

/* 0 unless the text starts with a number of nine digits at most. */
static uint32_t number_at(const char *text) {
    size_t digits = strspn(text, DIGITS);
    return digits && digits <= 9 ? (uint32_t)strtoul(text, NULL, 10) : 0;
}

/* Takes "0000:9b:00" or "0000:9b:00.0" off the text. */
static bool take_address(const char **text, char key[KEY_SIZE]) {
    size_t length = strspn(*text, HEX_DIGITS ":.");
    length -= length && (*text)[length - 1] == ':';
    text_copy(key, min_u64(length + 1, KEY_SIZE), *text);
    *text += length;
    return fnmatch("????*:??:??*", key, 0) == 0;
}

/* A user chooses the process name that stands before the driver's own words, so the last place that
 * fits is the one that counts. */
static bool says_fatal(const char *text) {
    const char *last = NULL;
    for (const char *at = text; (at = strstr(at, " XC")); at++)
        last = at;
    while (last && last > text && last[-1] == ' ')
        last--;
    return last && last - text >= 6 && text_starts(last - 6, " Fatal");
}

/* "PCI:0000:9b:00 GPU-I:05): 119, pid=2024380, name=python3, ..." */
static bool parse_xid(const char *text, struct event *event) {
    text += text_starts(text, "PCI:") ? strlen("PCI:") : 0;
    if (!take_address(&text, event->key) || !(text = strchr(text, ')')) ||
        !text_starts(text, "): "))
        return false;
    text += strlen("): ");
    event->type = EVENT_XID;
    event->code = number_at(text);
    text += strspn(text, DIGITS);
    if (text_starts(text, ", pid="))
        event->pid = number_at(text + strlen(", pid="));
    if (event->code >= 144 && event->code <= 150)
        event->needs_reset = says_fatal(text);
    /* Action 2, a reboot, is also announced for a neighbour's fault. */
    if (event->code == 154)
        event->needs_reset = fnmatch(", GPU recovery action changed * to 0x[14] (*", text, 0) == 0;
    xid_grade(event);
    return event->code && *text == ',';
}

/* Between the address and a driver's message stand some of these, by kernel version. */
static const char *skip_prefixes(const char *text) {
    static const char *const words[] = {"amdgpu: ", "[drm] ", "*ERROR* "};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        text += text_starts(text, words[i]) ? strlen(words[i]) : 0;
    while (fnmatch("@(Tile|GT)+([0-9]): *", text, FNM_EXTMATCH) == 0)
        text = strchr(text, ' ') + 1;
    return fnmatch("{+([0-9])}*", text, FNM_EXTMATCH) == 0 ? strchr(text, '}') + 1 : text;
}

/* "amdgpu 0000:c5:00.0: amdgpu: GPU reset begin!" */
static enum vendor_id parse_driver_message(char *line, struct event *event) {
    const char *driver = text_cut(&line, ' '), *text = line;
    if (!take_address(&text, event->key) || !text_starts(text, ": "))
        return VENDOR_COUNT;
    text = skip_prefixes(text + strlen(": "));
    for (const struct pattern *it = patterns; it < patterns + COUNT_OF(patterns); it++) {
        if (strcmp(driver, it->driver) != 0 || fnmatch(it->glob, text, FNM_EXTMATCH) != 0)
            continue;
        const char *pid = strrchr(text, '['); /* "in Xorg [996]" */
        event->type = it->type;
        event->code = it->code;
        event->needs_reset = it->code == ERROR_WEDGED;
        bool mild = it->type == EVENT_RESET || it->code == ERROR_HUNG_JOB;
        event->severity = mild ? SEVERITY_WARNING : SEVERITY_FAILURE;
        event->pid = pid && it->code == ERROR_HUNG_JOB ? number_at(pid + 1) : 0;
        text_copy(event->text, REASON_SIZE, it->text);
        return it->vendor;
    }
    return VENDOR_COUNT;
}

bool kernel_text_parse(char *line, struct kernel_record *record) {
    uint64_t priority, stamp_us;
    char *fields = text_cut(&line, ';');
    *record = (struct kernel_record){.vendor = VENDOR_COUNT};
    if (!text_u64(text_cut(&fields, ','), UINT32_MAX, &priority) ||
        !text_u64(text_cut(&fields, ','), INT64_MAX, &record->sequence) ||
        !text_u64(text_cut(&fields, ','), INT64_MAX / 1000, &stamp_us))
        return false;
    record->event.kernel_us = max_u64(stamp_us, 1);
    if (priority >= FIRST_USER_PRIORITY)
        return true;
    if (!text_starts(line, XID_START))
        record->vendor = parse_driver_message(line, &record->event);
    else if (parse_xid(line + strlen(XID_START), &record->event))
        record->vendor = VENDOR_nvidia;
    return true;
}
