#include "backends/probe/show.h"

#include "backends/probe/collect.h"
#include "backends/process/proc.h"
#include "backends/shared/pci.h"
#include "plugin/schema/cmdline.h"

#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#define PROCESS_ROW "  %-13s %7s  %-12s %-14s %10s %5s  %s\n"

static void show_line(FILE *out, const char *name, const char *text) {
    char printable[WHY_SIZE];
    text_printable(printable, sizeof printable, text);
    fprintf(out, "  %-34s %s\n", name, printable);
}

static void describe_value(char *text, size_t size, enum series_id id, double value) {
    const struct series *series = &device_series[id];
    const char *space = *series->unit ? " " : "";
    if (!series_in_range(id, value))
        text_format(text, size, "rejected: %.15g%s%s is impossible", value, space, series->unit);
    else if (series->kind == KIND_TOTAL)
        text_format(text, size, "%.0f %s/s", value, series->unit);
    else if (strcmp(series->unit, "B") == 0)
        text_format(text, size, "%.0f B (%.0f MiB)", value, value / 0x1p20);
    else if (strcmp(series->unit, "Hz") == 0)
        text_format(text, size, "%.0f MHz", value / 1e6);
    else
        text_format(text, size, "%.6g%s%s", value, space, series->unit);
}

static void show_reading(FILE *out, enum series_id id, const struct reading *reading) {
    const struct series *series = &device_series[id];
    char text[WHY_SIZE] = "failed";
    if (reading->status == STATUS_DENIED)
        text_format(text, sizeof text, "denied: needs %s", vendors[settings.vendor].privilege);
    else if (reading->status == STATUS_VALUE)
        describe_value(text, sizeof text, id, reading->value);
    else if (reading->status == STATUS_COUNT && reading->count == UINT64_MAX)
        text_copy(text, sizeof text, "rejected: the counter is all ones");
    else if (reading->status == STATUS_COUNT)
        text_format(text, sizeof text, "%" PRIu64 "%s%s (the driver's count)",
                    id == SERIES_ENERGY ? reading->count / 1000 : reading->count,
                    *series->unit ? " " : "", series->unit);
    show_line(out, series->name, text);
}

struct reading power_of(const struct sample *now, const struct sample *before) {
    const struct reading *to = &now->readings[SERIES_ENERGY];
    const struct reading *from = before ? &before->readings[SERIES_ENERGY] : to;
    if (!before || now->readings[SERIES_POWER].status != STATUS_UNSUPPORTED ||
        from->status != STATUS_COUNT || to->status != STATUS_COUNT || from->basis != to->basis ||
        to->count <= from->count)
        return now->readings[SERIES_POWER];
    double joules = (double)(to->count - from->count) / 1e6;
    return (struct reading){STATUS_VALUE,
                            .value = joules / to_seconds(now->time_ns - before->time_ns)};
}

static void show_finding(FILE *out, const struct finding *finding) {
    char name[64];
    if (finding->presence != PRESENCE_PRESENT)
        return;
    text_format(name, sizeof name, "%s if it lasts", state_names[finding->state]);
    show_line(out, name, finding->reason);
}

static void show_readings(FILE *out, const char *name, const struct sample *sample,
                          const struct sample *before) {
    fprintf(out, "%s: %s\n", name, state_names[sample->state]);
    if (*sample->reason)
        show_line(out, "because", sample->reason);
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        show_finding(out, &sample->findings[kind]);
    for (enum info kind = 0; kind < INFO_COUNT; kind++)
        if (*sample->info[kind])
            show_line(out, info_names[kind], sample->info[kind]);
    char links[64];
    text_format(links, sizeof links, "%d up, %d down or not connected",
                __builtin_popcountll(sample->links.up), __builtin_popcountll(sample->links.down));
    if (sample->links.up | sample->links.down)
        show_line(out, "links", links);
    if (*sample->meter)
        show_line(out, "power is part of that of", sample->meter);
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        struct reading reading =
            id == SERIES_POWER ? power_of(sample, before) : sample->readings[id];
        if (reading.status != STATUS_UNSUPPORTED)
            show_reading(out, id, &reading);
    }
}

void name_of(char name[NAME_BYTES], const struct sample *device, int32_t part) {
    char family[LABEL_SIZE];
    label_family(family, device->label, vendors[settings.vendor].name);
    text_format(name, NAME_BYTES, "%s%s%s%s", family, label_index(device->label),
                part == NO_PART ? "" : "_", part == NO_PART ? "" : device->parts[part].part);
}

static void show_process(FILE *out, const struct sample *device, const struct process *process) {
    char name[NAME_BYTES], pid[16], memory[32] = "-", load[32] = "-";
    name_of(name, device, process->part);
    text_format(pid, sizeof pid, "%u", process->pid);
    if (series_in_range(SERIES_MEMORY_USED, process->memory))
        text_format(memory, sizeof memory, "%.0f MiB", process->memory / 0x1p20);
    if (series_in_range(SERIES_UTILIZATION, process->utilization))
        text_format(load, sizeof load, "%.0f %%", process->utilization);
    if (!process->identified) { /* whatever has that PID here may be a stranger */
        fprintf(out, PROCESS_ROW, name, pid, "?", "?", memory, load, "(not identified)");
        return;
    }
    char user[sizeof process->user], command[sizeof process->command],
        bracketed[sizeof command + 2];
    text_printable(user, sizeof user, process->user);
    if (!*user)
        text_format(user, sizeof user, "uid%u", process->uid);
    text_printable(command, sizeof command, process->command);
    text_format(bracketed, sizeof bracketed, "[%s]", command);
    char *arguments = cmdline_read(settings.sysroot, process->pid);
    fprintf(out, PROCESS_ROW, name, pid, user, *process->job ? process->job : "-", memory, load,
            arguments ? arguments : bracketed);
    free(arguments);
}

static void show_processes(FILE *out, const struct sample *device) {
    bool lacking = device->readings[SERIES_PROCESSES].status == STATUS_DENIED;
    if (device->process_count)
        fprintf(out, PROCESS_ROW, "DEVICE", "PID", "USER", "JOB", "MEMORY", "LOAD", "COMMAND");
    for (size_t i = 0; i < device->process_count; i++) {
        show_process(out, device, &device->processes[i]);
        lacking |= !device->processes[i].identified;
    }
    int proc = sysfs_folder("proc");
    if (lacking && (proc < 0 || !proc_is_hosts(proc)))
        fprintf(out,
                "  %s/proc does not show the host's processes. Share the host's PID namespace, or "
                "set SysRoot (--sysroot) to the host's tree\n",
                settings.sysroot);
    sysfs_close(proc);
}

static bool is_harmless(wchar_t character) {
    bool sets_direction = (character >= 0x202a && character <= 0x202e) ||
                          (character >= 0x2066 && character <= 0x2069);
    return iswprint((wint_t)character) && !sets_direction;
}

void printable_name(char printable[TRUE_NAME_SIZE], const char *name) {
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    true_name_copy(printable, name);
    for (char *at = printable; *at;) {
        wchar_t character;
        size_t left = strlen(at), length = mbrtowc(&character, at, left, &(mbstate_t){0});
        if (length <= left && is_harmless(character))
            at += length;
        else
            *at++ = '?';
    }
    uselocale(before);
}

static void show_allocation(FILE *out, const struct sample *device,
                            const struct allocation *given) {
    char name[NAME_BYTES], user[TRUE_NAME_SIZE], account[TRUE_NAME_SIZE], own[TRUE_NAME_SIZE];
    name_of(name, device, given->part);
    printable_name(user, given->user);
    printable_name(account, given->account);
    printable_name(own, given->name);
    fprintf(out, "  %-34s ", given->until_ms ? "ended" : "allocated");
    if (given->share < 1)
        fprintf(out, "%.3g %% of ", 100 * given->share);
    fprintf(out, "%s to %s (user %s, account %s", name, given->job, *user ? user : "-",
            *account ? account : "-");
    if (*own)
        fprintf(out, ", name %s", own);
    fputc(')', out);
    if (given->until_ms && given->since_ms)
        fprintf(out, " for %.1f s", (double)(given->until_ms - given->since_ms) / 1000);
    if (given->until_ms)
        fprintf(out, ", until %.0f s ago", (double)(device->listed_ms - given->until_ms) / 1000);
    fputc('\n', out);
}

/* Of those that have ended, the last is enough to show that the epilogue works. */
static void show_allocations(FILE *out, const struct sample *device) {
    for (size_t i = 0; i < device->allocation_count; i++)
        show_allocation(out, device, &device->allocations[i]);
    const struct allocation *last = device->ended;
    for (size_t i = 0; i < device->ended_count; i++)
        if (device->ended[i].until_ms > last->until_ms)
            last = &device->ended[i];
    if (device->ended_count)
        show_allocation(out, device, last);
}

static void show_counters(FILE *out, const struct sample *sample) {
    for (size_t i = 0; i < sample->counter_count; i++) {
        const struct counter *counter = &sample->counters[i];
        char name[16 + sizeof counter->name], text[96];
        text_format(name, sizeof name, "gauge-" COUNTER_PREFIX "%s", counter->name);
        text_format(text, sizeof text, counter->reads > 1 ? "%g (in the first of %u passes)" : "%g",
                    counter->value, counter->reads);
        show_line(out, name, text);
    }
}

const struct sample *part_before(const struct sample *now, const struct sample *before,
                                 size_t part) {
    bool same = before && part < before->part_count &&
                strcmp(before->parts[part].part, now->parts[part].part) == 0;
    return same ? &before->parts[part] : NULL;
}

void show_sample(FILE *out, const struct sample *sample, const struct sample *before) {
    char name[NAME_BYTES];
    name_of(name, sample, NO_PART);
    show_readings(out, name, sample, before);
    show_counters(out, sample);
    show_allocations(out, sample);
    show_processes(out, sample);
    for (size_t i = 0; i < sample->part_count; i++) {
        name_of(name, sample, (int32_t)i);
        show_readings(out, name, &sample->parts[i], part_before(sample, before, i));
    }
}

static void show_pci_device(int folder, const char *name, void *out) {
    struct pci_device device;
    pci_read(folder, name, &device);
    uint32_t base_class = device.class_code >> 16; /* 3: display; 0x12: accelerator */
    if (device.vendor != backends[settings.vendor]->pci_vendor ||
        (base_class != 3 && base_class != 0x12))
        return;
    char text[WHY_SIZE];
    text_format(text, sizeof text, "is on the PCI bus (%04x:%04x), held by %s", device.vendor,
                device.id, *device.driver ? device.driver : "no driver");
    show_line(out, device.bus, text);
}

void show_fault(FILE *out, const struct fault *fault) {
    char why[WHY_SIZE];
    text_printable(why, sizeof why, fault->kind ? fault->why : "the driver lists no device");
    fprintf(out, "%s: %s\n", vendors[settings.vendor].name, why);
    int bus = sysfs_folder("sys/bus/pci");
    sysfs_each(bus, "devices", show_pci_device, out);
    sysfs_close(bus);
}
