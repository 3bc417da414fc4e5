#include "backends/probe/verify/listing.h"

#include "backends/ascend/smi_parse.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_COLUMNS 256

/* NULL if there is no room for a new one. */
static struct listed_device *device_of(struct tool_listing *listing, const char *id) {
    for (size_t i = 0; i < listing->count; i++)
        if (strcmp(listing->devices[i].id, id) == 0)
            return &listing->devices[i];
    if (listing->count == MAX_DEVICES || strlen(id) >= sizeof listing->devices->id)
        return NULL;
    struct listed_device *device = &listing->devices[listing->count++];
    text_copy(device->id, sizeof device->id, id);
    for (enum series_id series = 0; series < SERIES_COUNT; series++)
        device->figures[series] = NAN;
    return device;
}

/* The tools differ in case, and in the length of the domain. */
static void parse_bus(const char *text, char bus[BUS_SIZE]) {
    static const char followers[] = {':', ':', '.', '\0'};
    unsigned numbers[COUNT_OF(followers)];
    for (size_t i = 0; i < COUNT_OF(followers); i++) {
        char *end;
        numbers[i] = (unsigned)strtoul(text, &end, 16);
        if (end == text || *end != followers[i])
            return;
        text = end + 1;
    }
    if (!pci_format(bus, numbers[0], numbers[1], numbers[2], numbers[3]))
        *bus = '\0';
}

/* NaN for "N/A" and the like. A performance state is written "P0". */
static double parse_number(const char *text, enum series_id series) {
    char *end;
    if (series == SERIES_PSTATE && *text == 'P')
        text++;
    double number = strtod(text, &end);
    return end != text && !*end && isfinite(number) ? number : (double)NAN;
}

static void take(struct listed_device *device, const struct tool_format *format, const char *name,
                 const char *text) {
    if (!device)
        return;
    if (strcmp(name, format->bus_name) == 0)
        parse_bus(text, device->bus);
    for (const struct tool_column *column = format->columns; column->name; column++)
        if (strcmp(name, column->name) == 0)
            device->figures[column->series] = parse_number(text, column->series) * column->scale;
}

/* amd-smi quotes its lists, which hold commas. Gives the number of cells. */
static size_t split_cells(char *line, char *cells[MAX_COLUMNS]) {
    size_t count = 0;
    for (bool more = true; more && count < MAX_COLUMNS;) {
        char *cell = line;
        for (bool quoted = false; *line && (quoted || *line != ','); line++)
            quoted ^= *line == '"';
        more = *line;
        *line++ = '\0';
        cells[count++] = smi_trim(cell);
    }
    return count;
}

void listing_parse_csv(char *text, const struct tool_format *format, struct tool_listing *listing) {
    char *names[MAX_COLUMNS], *cells[MAX_COLUMNS];
    size_t width = 0;
    while (*text) {
        size_t count = split_cells(text_cut(&text, '\n'), cells);
        if (strcmp(cells[0], format->id_name) == 0) {
            width = count;
            for (size_t i = 0; i < width; i++) /* nvidia-smi adds the unit: "power.draw [W]" */
                names[i] = text_cut(&cells[i], ' ');
        } else if (count == width && text_made_of(cells[0], HEX_DIGITS "ABCDEF:."))
            for (size_t i = 0; i < width; i++)
                take(device_of(listing, cells[0]), format, names[i], cells[i]);
    }
}

void listing_parse_rocm(char *text, const struct tool_format *format,
                        struct tool_listing *listing) {
    while (*text) {
        char *line = text_cut(&text, '\n');
        if (strcmp(text_cut(&line, '['), "GPU") != 0)
            continue;
        const char *id = text_cut(&line, ']');
        text_cut(&line, ':');
        const char *name = smi_trim(text_cut(&line, ':'));
        if (text_made_of(id, DIGITS))
            take(device_of(listing, id), format, name, smi_trim(line));
    }
}

static void take_figure(struct listed_device *device, enum series_id series, struct figure figure,
                        double scale) {
    if (figure_known(figure))
        device->figures[series] = figure.value * scale;
}

void listing_parse_npu(char *text, const struct tool_format *format, struct tool_listing *listing) {
    static struct smi_table table;
    (void)format;
    if (!smi_parse_table(text, strlen(text), &table))
        return;
    for (const struct smi_chip *chip = table.chips; chip < table.chips + table.count; chip++) {
        char label[LABEL_SIZE];
        text_format(label, sizeof label, "%d_%d", chip->card, chip->number);
        struct listed_device *device = device_of(listing, label);
        if (!device)
            return;
        const struct figure *figures = chip->figures;
        take_figure(device, SERIES_POWER, figures[SMI_POWER], 1);
        take_figure(device, SERIES_TEMP_CORE, figures[SMI_TEMPERATURE], 1);
        take_figure(device, SERIES_ENGINE_COMPUTE, figures[SMI_AI_CORE], 1);
        take_figure(device, SERIES_MEMORY_USED,
                    figures[table.has_hbm ? SMI_HBM_USED : SMI_DDR_USED], 0x1p20);
        take_figure(device, SERIES_MEMORY_TOTAL,
                    figures[table.has_hbm ? SMI_HBM_TOTAL : SMI_DDR_TOTAL], 0x1p20);
    }
}
