#include "backends/backend.h"

#include <stdarg.h>
#include <stdio.h>

struct settings settings = {.groups = DEFAULT_GROUPS, .sysroot = ""};

const char *option(const char *name) {
    const struct vendor *vendor = &vendors[settings.vendor];
    size_t at = vendor_option_find(vendor, name);
    if (at == MAX_OPTIONS)
        return "";
    return settings.options[at] ? settings.options[at] : vendor->options[at].fallback;
}

bool needed(const struct sample *sample, enum series_id id) {
    return group_wanted(device_series[id].group) && sample->readings[id].status < STATUS_VALUE;
}

void report_value(struct sample *sample, enum series_id id, double value) {
    if (needed(sample, id))
        sample->readings[id] = (struct reading){.status = STATUS_VALUE, .value = value};
}

void report_count(struct sample *sample, enum series_id id, uint64_t count, uint32_t basis) {
    if (needed(sample, id))
        sample->readings[id] = (struct reading){STATUS_COUNT, basis, .count = count};
}

void report_status(struct sample *sample, enum series_id id, enum status status) {
    if (needed(sample, id) && status < STATUS_VALUE && status > sample->readings[id].status)
        sample->readings[id].status = status;
}

void report_scaled(struct sample *sample, enum series_id id, uint64_t raw, double scale,
                   uint32_t basis) {
    double scaled = (double)raw * scale;
    if (device_series[id].kind != KIND_TOTAL)
        report_value(sample, id, scaled);
    else if (raw == UINT64_MAX || scaled >= 0x1p64)
        report_count(sample, id, UINT64_MAX, basis);
    else
        report_count(sample, id, (uint64_t)scaled, basis);
}

void report_state(struct sample *sample, enum state state, const char *format, ...) {
    if (state <= sample->state)
        return;
    sample->state = state;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sample->reason, sizeof sample->reason, format, arguments);
    va_end(arguments);
}

void report_fault(struct fault *fault, enum fault_kind kind, const char *format, ...) {
    fault->kind = kind;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->why, sizeof fault->why, format, arguments);
    va_end(arguments);
}
