#include "backends/probe/verify/table.h"

#include "backends/backend.h"
#include "backends/probe/show.h"
#include "backends/shared/timing.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define ROW "  %-26s %13s %13s %11s  %s\n"
#define CELL_SIZE 32
#define SLOWEST_SHOWN 5

static const char *const verdicts[] = {
    [AGREEMENT_AGREES] = "agrees",
    [AGREEMENT_DIFFERS] = "DIFFERS",
    [AGREEMENT_UNSTEADY] = "too unsteady to tell",
    [AGREEMENT_ONLY_THEIRS] = "only the tool has it",
};

void print_device_heading(FILE *out, const struct sample *sample, const char *tool) {
    static const enum info shown[] = {INFO_MODEL, INFO_DRIVER};
    char name[NAME_BYTES], text[INFO_SIZE];
    name_of(name, sample, NO_PART);
    fprintf(out, "%s: %s", name, state_names[sample->state]);
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        text_printable(text, sizeof text, sample->info[shown[i]]);
        if (*text)
            fprintf(out, ", %s %s", info_names[shown[i]], text);
    }
    fputc('\n', out);
    if (tool)
        fprintf(out, ROW, "SERIES", "OURS", tool, "TOLERANCE", "VERDICT");
}

static void format_cell(char cell[CELL_SIZE], enum series_id id, double figure) {
    const char *unit = device_series[id].unit;
    if (isnan(figure))
        text_copy(cell, CELL_SIZE, "-");
    else if (strcmp(unit, "B") == 0)
        text_format(cell, CELL_SIZE, "%.0f MiB", figure / 0x1p20);
    else if (strcmp(unit, "Hz") == 0)
        text_format(cell, CELL_SIZE, "%.0f MHz", figure / 1e6);
    else if (device_series[id].kind == KIND_TOTAL)
        text_format(cell, CELL_SIZE, "%.0f", figure);
    else
        text_format(cell, CELL_SIZE, "%.4g%s%s", figure, *unit ? " " : "", unit);
}

void print_comparison(FILE *out, enum series_id id, const struct comparison *comparison) {
    char ours[CELL_SIZE], theirs[CELL_SIZE], tolerance[CELL_SIZE];
    format_cell(ours, id, comparison->ours);
    format_cell(theirs, id, comparison->theirs);
    format_cell(tolerance, id, comparison->tolerance);
    if (comparison->agreement != AGREEMENT_NONE)
        fprintf(out, ROW, device_series[id].name, ours, theirs, tolerance,
                verdicts[comparison->agreement]);
}

void print_energy(FILE *out, const struct comparison *comparison, double seconds) {
    if (comparison->agreement == AGREEMENT_NONE)
        fputs("  energy: not checked, since that takes both a counter and sampled watts\n", out);
    else
        fprintf(out,
                "  energy over %.1f s: the counter gives %.1f W, the samples %.1f W, tolerance "
                "%.1f W: %s\n",
                seconds, comparison->ours, comparison->theirs, comparison->tolerance,
                verdicts[comparison->agreement]);
}

void print_slowest_calls(FILE *out) {
    const struct timing *timings;
    size_t count = min_u64(timing_list(&timings), SLOWEST_SHOWN);
    if (count)
        fprintf(out, "%s: the slowest calls and files\n", vendors[settings.vendor].name);
    for (const struct timing *timing = timings; timing < timings + count; timing++)
        fprintf(out, "  %-44s longest %8.3f ms, mean %8.3f ms of %" PRIu64 "\n", timing->name,
                (double)timing->longest_ns / 1e6,
                (double)timing->total_ns / 1e6 / (double)timing->calls, timing->calls);
}
