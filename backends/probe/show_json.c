#include "backends/probe/show_json.h"

#include "backends/backend.h"
#include "backends/probe/inspect.h"
#include "backends/probe/show.h"
#include "plugin/schema/cmdline.h"
#include "plugin/schema/json.h"

#include <math.h>
#include <stdlib.h>

#define MAX_FAULTS (VENDOR_COUNT * (MAX_DEVICES + 1))

/* The children print the devices. The faults wait here for the parent, to follow them. */
static struct document {
    bool has_device;
    size_t fault_count;
    struct listed_fault {
        enum vendor_id vendor;
        int32_t position;
        char why[WHY_SIZE];
    } faults[MAX_FAULTS];
} * document;

/* An empty text has no member. */
static void add_text(struct json *json, const char *key, const char *text) {
    char printable[WHY_SIZE];
    text_printable(printable, sizeof printable, text);
    if (*printable)
        json_text(json, key, printable);
}

/* Why a reading has no number, or NULL. */
static const char *problem_of(enum series_id id, const struct reading *reading) {
    switch (reading->status) {
    case STATUS_DENIED:
        return "denied";
    case STATUS_FAILED:
        return "failed";
    case STATUS_VALUE:
        return series_in_range(id, reading->value) ? NULL : "rejected";
    case STATUS_COUNT:
        return reading->count == UINT64_MAX ? "rejected" : NULL;
    default:
        return NULL;
    }
}

enum json_section { SECTION_READINGS, SECTION_RATES, SECTION_PROBLEMS, SECTION_NONE };

static enum json_section section_of(enum series_id id, const struct reading *reading) {
    if (reading->status == STATUS_UNSUPPORTED)
        return SECTION_NONE;
    if (problem_of(id, reading))
        return SECTION_PROBLEMS;
    bool is_rate = reading->status == STATUS_VALUE && device_series[id].kind == KIND_TOTAL;
    return is_rate ? SECTION_RATES : SECTION_READINGS;
}

static void add_reading(struct json *json, enum series_id id, const struct reading *reading) {
    const char *name = device_series[id].name, *problem = problem_of(id, reading);
    uint64_t count = id == SERIES_ENERGY ? reading->count / 1000 : reading->count;
    if (problem)
        json_text(json, name, problem);
    else
        json_number(json, name, reading->status == STATUS_COUNT ? (double)count : reading->value);
}

static void add_readings(struct json *json, const struct sample *sample,
                         const struct sample *before) {
    static const char *const sections[] = {"readings", "rates", "problems"};
    json_text(json, "state", state_names[sample->state]);
    add_text(json, "reason", sample->reason);
    for (enum info kind = 0; kind < INFO_COUNT; kind++)
        add_text(json, info_names[kind], sample->info[kind]);
    add_text(json, "meter", sample->meter);
    if (sample->links.up | sample->links.down) {
        json_number(json, "links_up", __builtin_popcountll(sample->links.up));
        json_number(json, "links_down", __builtin_popcountll(sample->links.down));
    }
    for (enum json_section section = 0; section < SECTION_NONE; section++) {
        json_open(json, sections[section], '{');
        for (enum series_id id = 0; id < SERIES_COUNT; id++) {
            struct reading reading =
                id == SERIES_POWER ? power_of(sample, before) : sample->readings[id];
            if (section_of(id, &reading) == section)
                add_reading(json, id, &reading);
        }
        json_close(json, '}');
    }
}

static void open_named(struct json *json, const char *key, const struct sample *device,
                       int32_t part) {
    char name[NAME_BYTES];
    name_of(name, device, part);
    json_open(json, NULL, '{');
    json_text(json, key, name);
}

static void add_figure(struct json *json, const char *key, enum series_id id, double value) {
    json_number(json, key, series_in_range(id, value) ? value : (double)NAN);
}

static void add_process(struct json *json, const struct sample *device,
                        const struct process *process) {
    open_named(json, "device", device, process->part);
    json_number(json, "pid", process->pid);
    add_figure(json, "memory", SERIES_MEMORY_USED, process->memory);
    add_figure(json, "utilization", SERIES_UTILIZATION, process->utilization);
    if (process->identified) {
        json_number(json, "uid", process->uid);
        add_text(json, "user", process->user);
        add_text(json, "job", process->job);
        add_text(json, "command", process->command);
        char *arguments = cmdline_read(settings.sysroot, process->pid);
        if (arguments)
            json_text(json, "command_line", arguments);
        free(arguments);
    }
    json_close(json, '}');
}

static void add_true_name(struct json *json, const char *key, const char *name) {
    char printable[TRUE_NAME_SIZE];
    printable_name(printable, name);
    if (*printable)
        json_text(json, key, printable);
}

static void add_allocation(struct json *json, const struct sample *device,
                           const struct allocation *allocation) {
    open_named(json, "device", device, allocation->part);
    add_text(json, "job", allocation->job);
    add_true_name(json, "user", allocation->user);
    if (allocation->has_uid)
        json_number(json, "uid", allocation->uid);
    add_true_name(json, "account", allocation->account);
    add_true_name(json, "cluster", allocation->cluster);
    add_true_name(json, "partition", allocation->partition);
    add_true_name(json, "name", allocation->name);
    json_number(json, "share", allocation->share);
    if (allocation->since_ms)
        json_number(json, "since", (double)allocation->since_ms / 1000);
    if (allocation->until_ms)
        json_number(json, "until", (double)allocation->until_ms / 1000);
    json_close(json, '}');
}

static void add_findings(struct json *json, const struct sample *device) {
    json_open(json, "findings", '[');
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++) {
        const struct finding *finding = &device->findings[kind];
        if (finding->presence != PRESENCE_PRESENT)
            continue;
        json_open(json, NULL, '{');
        json_text(json, "state", state_names[finding->state]);
        json_number(json, "after_seconds", finding->after_s);
        add_text(json, "reason", finding->reason);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void print_device(FILE *out, const struct sample *sample, const struct sample *before) {
    struct json json = {.follows = document->has_device, .out = out};
    document->has_device = true;
    json_break(&json, 2);
    open_named(&json, "name", sample, NO_PART);
    json_text(&json, "backend", vendors[settings.vendor].name);
    add_readings(&json, sample, before);
    add_findings(&json, sample);
    json_open(&json, "counters", '{');
    for (size_t i = 0; i < sample->counter_count; i++) {
        char name[sizeof sample->counters->name];
        text_printable(name, sizeof name, sample->counters[i].name);
        json_number(&json, name, sample->counters[i].value);
    }
    json_close(&json, '}');
    json_open(&json, "processes", '[');
    for (size_t i = 0; i < sample->process_count; i++)
        add_process(&json, sample, &sample->processes[i]);
    json_close(&json, ']');
    json_open(&json, "allocations", '[');
    for (size_t i = 0; i < sample->allocation_count; i++)
        add_allocation(&json, sample, &sample->allocations[i]);
    json_close(&json, ']');
    json_open(&json, "ended", '[');
    for (size_t i = 0; i < sample->ended_count; i++)
        add_allocation(&json, sample, &sample->ended[i]);
    json_close(&json, ']');
    json_open(&json, "parts", '[');
    for (size_t i = 0; i < sample->part_count; i++) {
        open_named(&json, "name", sample, (int32_t)i);
        add_readings(&json, &sample->parts[i], part_before(sample, before, i));
        json_close(&json, '}');
    }
    json_close(&json, ']');
    json_close(&json, '}');
}

static void keep_accident(int32_t at, const char *text) {
    if (document->fault_count == COUNT_OF(document->faults))
        return;
    struct listed_fault *fault = &document->faults[document->fault_count++];
    *fault = (struct listed_fault){.vendor = settings.vendor, .position = at};
    text_copy(fault->why, sizeof fault->why, text);
}

static void keep_fault(FILE *out, const struct fault *fault) {
    (void)out;
    keep_accident(AT_LIST, fault->kind ? fault->why : "the driver lists no device");
}

static void print_devices(struct inspection *shared, FILE *out) {
    inspect(shared, out, print_device, keep_fault);
}

static bool print_faults(void) {
    struct json json = {0};
    json_close(&json, ']');
    json_break(&json, 1);
    json_open(&json, "faults", '[');
    for (size_t i = 0; i < document->fault_count; i++) {
        const struct listed_fault *fault = &document->faults[i];
        json_break(&json, 2);
        json_open(&json, NULL, '{');
        json_text(&json, "backend", vendors[fault->vendor].name);
        if (fault->position >= 0)
            json_number(&json, "position", fault->position);
        add_text(&json, "reason", fault->why);
        json_close(&json, '}');
    }
    json_close(&json, ']');
    json_close(&json, '}');
    putchar('\n');
    return true;
}

const struct task *show_json_begin(void) {
    static const struct task task = {print_devices, keep_accident, print_faults};
    struct json json = {0};
    document = isolate_share(sizeof *document);
    json_open(&json, NULL, '{');
    json_open(&json, "devices", '[');
    return &task;
}
