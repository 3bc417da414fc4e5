#include "backends/backend.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

struct settings settings = {.groups = DEFAULT_GROUPS, .sysroot = ""};
_Atomic bool probe_stopping;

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

void format_uuid(char text[INFO_SIZE], const char *prefix, const uint8_t uuid[16]) {
    text_copy(text, INFO_SIZE, prefix);
    for (size_t i = 0; i < 16; i++) {
        bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
        text_format(text + strlen(text), INFO_SIZE - strlen(text), "%s%02x",
                    starts_group ? "-" : "", uuid[i]);
    }
}

struct sample *report_part(struct sample *device, const char *kind, unsigned number, double share) {
    struct sample *part = sample_add_part(device);
    if (part) {
        text_format(part->part, PART_SIZE, "%s%u", kind, number);
        part->share = share;
    } else if (device->part_count == MAX_PARTS)
        report_limit("parts of one device", MAX_PARTS, "the rest get no series");
    return part;
}

static double larger(double a, double b) {
    return isnan(a) || b > a ? b : a;
}

void report_process(struct sample *device, const struct sample *part, uint32_t pid, double memory,
                    double utilization) {
    int32_t index = part ? (int32_t)(part - device->parts) : NO_PART;
    for (size_t i = 0; i < device->process_count; i++) {
        struct process *known = &device->processes[i];
        if (known->pid == pid && known->part == index) {
            known->memory = larger(known->memory, memory);
            known->utilization = larger(known->utilization, utilization);
            return;
        }
    }
    struct process *process = sample_add_process(device);
    if (process) {
        *process = (struct process){pid, index, memory, utilization, .identified = false};
        return;
    }
    if (device->process_count == MAX_PROCESSES)
        report_process_limit(MAX_PROCESSES);
    report_process_source(device, STATUS_FAILED);
}

void report_process_source(struct sample *device, enum status status) {
    struct reading *count = &device->readings[SERIES_PROCESSES];
    if (status == STATUS_UNSUPPORTED || !group_wanted(GROUP_PROCESSES))
        return;
    if (count->status == STATUS_UNSUPPORTED || status < count->status)
        count->status = status;
    count->value = 0;
    for (size_t i = 0; i < device->process_count; i++) {
        size_t first = device->processes[i].part == NO_PART ? i : 0;
        while (device->processes[first].pid != device->processes[i].pid)
            first++;
        count->value += first == i;
    }
}

void report_process_withdrawn(struct sample *device, size_t index) {
    struct process *process = &device->processes[index];
    if (process->part != NO_PART)
        device->parts[process->part].readings[SERIES_PROCESSES].value--;
    memmove(process, process + 1, (--device->process_count - index) * sizeof *process);
    report_process_source(device, device->readings[SERIES_PROCESSES].status);
}

void report_link(struct sample *device, unsigned index, bool up) {
    if (index < 64)
        *(up ? &device->links.up : &device->links.down) |= UINT64_C(1) << index;
}

void report_event(struct event event) {
    struct buffer line = {0};
    event.time_ns = now_ns();
    event_encode(&event, &line);
    if (settings.event_fd)
        buffer_write(&line, settings.event_fd);
    else
        report_notice("%s had %s %u %s", event.key, event_type_names[event.type], event.code,
                      event.text);
    buffer_free(&line);
}

void report_counter(struct sample *device, const char *name, double value, uint32_t reads) {
    struct counter *counter = sample_add_counter(device);
    if (counter) {
        *counter = (struct counter){.reads = reads, .value = value};
        text_copy(counter->name, sizeof counter->name, name);
    } else if (device->counter_count == MAX_COUNTERS)
        report_limit("counter values in one pass", MAX_COUNTERS, "the rest get no series");
}

static struct buffer notices;
static bool partial;

void report_partial(void) {
    partial = true;
}

/* As when systemd stops the probes, which the plugin takes for no crash. */
void report_letting_go(void) {
    if (settings.event_fd)
        raise(SIGTERM);
}

void report_notice(const char *format, ...) {
    char text[WHY_SIZE];
    FORMAT_ARGUMENTS(text, format);
    text_printable(text, sizeof text, text);
    size_t length = strlen(text);
    for (const char *line = notices.bytes; line && !notices.failed && *line;
         line = strchr(line, '\n') + 1)
        if (strncmp(line, text, length) == 0 && line[length] == '\n')
            return;
    fprintf(stderr, "accel-probe: %s\n", text); /* under collectd, that is /dev/null */
    buffer_format(&notices, "%s\n", text);
}

void report_limit(const char *what, unsigned limit, const char *cost) {
    report_notice("there are more than %u %s, which is the limit; %s", limit, what, cost);
}

void report_process_limit(unsigned limit) {
    report_limit("processes on one device", limit,
                 "while that lasts none is reported, and its energy goes to _unknown");
}

void report_take_notices(struct answer *answer) {
    buffer_free(&answer->notices);
    answer->notices = notices;
    answer->partial = partial;
    notices = (struct buffer){0};
    partial = false;
}

void report_finding(struct sample *device, enum finding_kind kind, bool present, uint32_t after_s,
                    const char *reason) {
    struct finding *finding = &device->findings[kind];
    *finding = (struct finding){.presence = PRESENCE_ABSENT};
    if (!present)
        return;
    *finding = (struct finding){PRESENCE_PRESENT, STATE_CRITICAL, after_s, ""};
    text_copy(finding->reason, REASON_SIZE, reason);
}

void report_state(struct sample *sample, enum state state, const char *format, ...) {
    if (state <= sample->state)
        return;
    sample->state = state;
    FORMAT_ARGUMENTS(sample->reason, format);
}

void report_fault(struct fault *fault, enum fault_kind kind, const char *format, ...) {
    fault->kind = kind;
    FORMAT_ARGUMENTS(fault->why, format);
}
