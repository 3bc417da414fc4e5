#include "backends/show.h"

#include "backends/collect.h"
#include "backends/sysfs.h"

#include <inttypes.h>
#include <string.h>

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

void show_sample(FILE *out, const struct sample *sample) {
    fprintf(out, "%s%s: %s\n", vendors[settings.vendor].name, sample->label,
            state_names[sample->state]);
    if (*sample->reason)
        show_line(out, "because", sample->reason);
    for (enum info kind = 0; kind < INFO_COUNT; kind++)
        if (*sample->info[kind])
            show_line(out, info_names[kind], sample->info[kind]);
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (sample->readings[id].status != STATUS_UNSUPPORTED)
            show_reading(out, id, &sample->readings[id]);
}

static void show_pci_device(int folder, const char *name, void *out) {
    struct pci_device device;
    sysfs_pci_device(folder, name, &device);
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
    text_printable(why, sizeof why, fault->why);
    fprintf(out, "%s: %s\n", vendors[settings.vendor].name, why);
    int bus = sysfs_folder("sys/bus/pci");
    sysfs_each(bus, "devices", show_pci_device, out);
    sysfs_close(bus);
}
