/* What a vendor's tool printed, as figures in the units of our series. The parsers are pure
 * functions of any text, which they destroy. They skip lines that they do not know. */
#pragma once

#include "backends/shared/pci.h"

/* One figure of a tool, by the name that the tool gives it. A table ends with an empty row. */
struct tool_column {
    const char *name;
    enum series_id series;
    double scale;
};

struct listed_device {
    char id[32];                  /* the tool's own name for it */
    char bus[BUS_SIZE];           /* as sysfs spells it; empty where `id` is the device's label */
    double figures[SERIES_COUNT]; /* NaN where the tool has none */
};

/* Starts zeroed. A parser adds to what is there. */
struct tool_listing {
    size_t count;
    struct listed_device devices[MAX_DEVICES];
};

struct tool_format {
    const char *id_name, *bus_name;
    const struct tool_column *columns;
};

/* A header that starts with `id_name`, and a line for each device. */
void listing_parse_csv(char *text, const struct tool_format *format, struct tool_listing *listing);
/* Lines of "GPU[ID] : NAME: VALUE". */
void listing_parse_rocm(char *text, const struct tool_format *format, struct tool_listing *listing);
/* The table of `npu-smi info`. */
void listing_parse_npu(char *text, const struct tool_format *format, struct tool_listing *listing);
