/* Clocks and the PCIe link from the pp_dpm_* files, whose lines read "1: 500Mhz *" or
 * "1: 16.0GT/s, x16 619Mhz *". A star marks the current level. */
#include "backends/amd/card.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct levels {
    double top;   /* the last line: one before it may show the present clock, boosted past this */
    bool current; /* there is a star, and all starred lines agree */
    double rate, width;
};

static int read_levels(int device, const char *name, struct levels *levels) {
    char text[SYSFS_PAGE];
    int error = sysfs_text(device, name, text, sizeof text);
    unsigned stars = 0;
    *levels = (struct levels){0};
    for (char *rest = text; *rest;) {
        char *line = text_cut(&rest, '\n'), *unit;
        text_cut(&line, ':');
        double rate = strtod(line, &unit);
        if (unit == line || (strncasecmp(unit, "MHz", 3) != 0 && !text_starts(unit, "GT/s"))) {
            *levels = (struct levels){0};
            return -EBADMSG;
        }
        const char *lanes = strchr(unit, 'x');
        double width = lanes ? strtod(lanes + 1, NULL) : 0;
        levels->top = rate;
        if (!strchr(unit, '*'))
            continue;
        levels->current =
            !stars++ || (levels->current && rate == levels->rate && width == levels->width);
        levels->rate = rate;
        levels->width = width;
    }
    return error;
}

static void read_clock(int device, const char *name, enum series_id id, struct sample *sample) {
    struct levels levels;
    if (!needed(sample, id))
        return;
    report_status(sample, id, sysfs_status(read_levels(device, name, &levels)));
    if (levels.current)
        report_value(sample, id, levels.rate * 1e6);
}

/* current_link_speed and current_link_width are no substitute: since Vega, and on APUs, they
 * describe a link inside the chip. */
static void read_link(int device, struct sample *sample) {
    struct levels levels;
    if (!needed(sample, SERIES_PCIE_GENERATION) && !needed(sample, SERIES_PCIE_WIDTH))
        return;
    enum status status = sysfs_status(read_levels(device, "pp_dpm_pcie", &levels));
    report_status(sample, SERIES_PCIE_GENERATION, status);
    report_status(sample, SERIES_PCIE_WIDTH, status);
    if (levels.current)
        report_pcie_speed(sample, SERIES_PCIE_GENERATION, levels.rate);
    if (levels.current && levels.width > 0)
        report_value(sample, SERIES_PCIE_WIDTH, levels.width);
}

void card_read_levels(struct amd_card *card, int device, struct sample *sample) {
    read_clock(device, "pp_dpm_sclk", SERIES_CLOCK_CORE, sample);
    read_clock(device, "pp_dpm_mclk", SERIES_CLOCK_MEMORY, sample);
    read_link(device, sample);
    if (!(card->max_clock_hz > 0) && needed(sample, SERIES_CLOCK_CORE_MAX)) {
        struct levels levels;
        int error = read_levels(device, "pp_dpm_sclk", &levels);
        report_status(sample, SERIES_CLOCK_CORE_MAX, sysfs_status(error));
        card->max_clock_hz = levels.top * 1e6;
    }
    if (card->max_clock_hz > 0)
        report_value(sample, SERIES_CLOCK_CORE_MAX, card->max_clock_hz);
}
