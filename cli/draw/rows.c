#include "cli/draw/rows.h"

#include "cli/model/command_line.h"

#include <stdlib.h>
#include <string.h>

static enum style state_style(enum state state) {
    static const enum style styles[] = {STYLE_GOOD, STYLE_DIM, STYLE_DIM, STYLE_WARN,
                                        STYLE_BAD,  STYLE_BAD, STYLE_BAD, STYLE_DIM};
    return styles[state];
}

enum style heat_style(double celsius) {
    if (celsius >= 85)
        return STYLE_BAD;
    return celsius >= 75 ? STYLE_WARN : STYLE_PLAIN;
}

enum style fullness_style(double percent) {
    if (percent >= 90)
        return STYLE_BAD;
    return percent >= 70 ? STYLE_WARN : STYLE_GOOD;
}

enum style unless_stale(bool stale, enum style style) {
    return stale ? STYLE_DIM : style;
}

struct state_label state_label_for(enum state state, bool stale, int64_t age_s) {
    enum style style = state_style(state);
    if (stale)
        return (struct state_label){label("%s %s %s", state_names[state],
                                          label_duration(llabs(age_s)).text,
                                          age_s < 0 ? "ahead" : "ago"),
                                    style == STYLE_BAD ? style : STYLE_WARN};
    return (struct state_label){label("%s", state_names[state]), style};
}

struct state_label state_label_of(const struct accelerator *device) {
    struct state_label shown = state_label_for(device->state, device->stale, device->age_s);
    if (shown.style == STYLE_GOOD && gravest_fault(device) != FLAG_COUNT)
        shown.style = STYLE_WARN;
    if (device->flags[FLAG_IDLE] && !device->stale)
        return (struct state_label){
            label("%s, %s", shown.words.text, device->held_idle ? "held idle" : "idle"),
            shown.style == STYLE_GOOD ? STYLE_IDLE : shown.style};
    return shown;
}

struct label flag_name(const struct accelerator *device, enum flag flag) {
    if (flag == FLAG_XID && !isnan(device->values[SERIES_XID_LAST]))
        return label("Xid %.0f", device->values[SERIES_XID_LAST]);
    if (flag == FLAG_PCIE)
        return label("PCIe x%.0f", device->values[SERIES_PCIE_WIDTH]);
    return label("%s", flag_sources[flag].words);
}

enum flag gravest_fault(const struct accelerator *device) {
    for (enum flag flag = 0; flag < FLAG_POWER_CAP; flag++)
        if (device->flags[flag])
            return flag;
    return FLAG_COUNT;
}

struct state_label flags_label(const struct accelerator *device, bool brief) {
    struct state_label shown = {.style = device->flags[FLAG_ECC] ? STYLE_BAD : STYLE_WARN};
    int left_out = 0;
    for (enum flag flag = 0; flag < FLAG_IDLE; flag++)
        if (device->flags[flag] && brief && *shown.words.text)
            left_out++;
        else if (device->flags[flag])
            text_list_add(shown.words.text, sizeof shown.words.text, flag_name(device, flag).text);
    if (left_out)
        shown.words = label("%s +%d", shown.words.text, left_out);
    return shown;
}

/* "1g_10gb" was "1g.10gb". */
static struct label profile_of(const struct accelerator *part) {
    struct label profile = label("%s", part->info[INFO_PROFILE]);
    for (char *at = profile.text; (at = strchr(at, '_')); at++)
        if (at[1] >= '0' && at[1] <= '9')
            *at = '.';
    return profile;
}

struct label model_of(const struct accelerator *device) {
    if (*device->info[INFO_PROFILE])
        return profile_of(device);
    struct label model = {""}, words = label("%s", device->info[INFO_MODEL]);
    for (char *rest = words.text; *rest;) {
        const char *word = text_cut(&rest, '_');
        /* What is left of (R) and (TM). */
        if (*word && strcmp(word, "R") != 0 && strcmp(word, "TM") != 0)
            model = label("%s%s%s", model.text, *model.text ? " " : "", word);
    }
    return model;
}

static struct label label_bar(double percent, int width) {
    struct label bar = {""};
    for (int i = 0; i < width && !isnan(percent); i++)
        bar = label("%s%s", bar.text, (i + 0.5) * 100 / width <= percent ? "■" : "·");
    return bar;
}

/* What a row has room for. */
struct row_layout {
    int bar;
    bool extras, model, all_flags, bytes;
};

/* Empty for a series that the device lacks, so that a column which all lack takes no room. */
static struct label reading(const struct accelerator *device, enum series_id id) {
    return device->listed[id] ? label_value(device->values[id], device_series[id].unit)
                              : label("%s", "");
}

static void add_device_row(struct table *table, const struct accelerator *device, bool picked,
                           struct row_layout layout) {
    const double *values = device->values;
    struct state_label shown = state_label_of(device);
    struct state_label flags = flags_label(device, !layout.all_flags);
    enum style plain = unless_stale(device->stale, STYLE_PLAIN);
    enum style load = unless_stale(device->stale, STYLE_LINE);
    double full = accelerator_memory_percent(device), heat = accelerator_temperature(device);
    bool has_memory = device->listed[SERIES_MEMORY_USED] || device->listed[SERIES_MEMORY_TOTAL];
    struct label memory = label_value(full, "%");
    if (layout.bytes || isnan(full))
        memory = label_memory(values[SERIES_MEMORY_USED], values[SERIES_MEMORY_TOTAL]);
    bool has_model = layout.model || *device->info[INFO_PROFILE];
    table_text(table, picked ? STYLE_ACCENT : STYLE_BOLD,
               label("%s %s", picked ? "▶" : " ", device->name).text);
    table_text(table, shown.style,
               device->state == STATE_UNKNOWN && !device->listed[SERIES_STATE] && !device->stale
                   ? ""
                   : label("● %s", shown.words.text).text);
    table_text(table, flags.style, flags.words.text);
    table_text(table, STYLE_DIM, has_model ? model_of(device).text : "");
    table_text(table, load, reading(device, SERIES_UTILIZATION).text);
    table_text(table, load, label_bar(values[SERIES_UTILIZATION], layout.bar).text);
    table_text(table, full >= 70 ? unless_stale(device->stale, fullness_style(full)) : plain,
               has_memory ? memory.text : "");
    table_text(table, plain, reading(device, SERIES_POWER).text);
    table_text(table, STYLE_DIM, layout.extras ? reading(device, SERIES_POWER_LIMIT).text : "");
    table_text(
        table, unless_stale(device->stale, heat_style(heat)),
        reading(device, device->listed[SERIES_TEMP_CORE] ? SERIES_TEMP_CORE : SERIES_TEMP_HOTSPOT)
            .text);
    table_text(table, plain, layout.extras ? reading(device, SERIES_CLOCK_CORE).text : "");
}

struct table device_table(const struct accelerator *devices, size_t count, size_t picked,
                          struct look look, int width) {
    static const struct column columns[] = {
        {"  DEVICE", NULL, NULL, 0}, {"STATE", NULL, NULL, 0}, {"FLAGS", NULL, NULL, 0},
        {"MODEL", NULL, NULL, 9},    {"UTIL", NULL, "%", 0},   {"", NULL, NULL, 0},
        {"MEMORY", NULL, "B", 0},    {"POWER", NULL, "W", 0},  {"LIMIT", NULL, "W", 0},
        {"TEMP", NULL, "C", 0},      {"CLOCK", NULL, "Hz", 0}};
    static const struct row_layout layouts[] = {
        {10, true, true, true, true},   {10, false, true, true, true},
        {5, false, true, true, true},   {5, false, false, true, true},
        {5, false, false, false, true}, {5, false, false, false, false},
        {0, false, false, false, false}};
    for (const struct row_layout *layout = layouts;; layout++) {
        struct table table = TABLE_OF(columns);
        for (size_t i = 0; i < count; i++)
            add_device_row(&table, &devices[i], i == picked, *layout);
        /* The model is cut to keep the bar, but not to make room for the extras. */
        if (layout + 1 == layouts + COUNT_OF(layouts) ||
            table_fits(&table, look, layout->extras ? width - 20 : width))
            return table;
        table_free(&table);
    }
}

static int compare_processes(const void *left, const void *right, void *order) {
    const struct process_row *a = left, *b = right;
    int by[SORT_COUNT] = {
        [SORT_DEVICE] = strverscmp(a->device, b->device),
        [SORT_MEMORY] = descending(a->values[PROCESS_MEMORY], b->values[PROCESS_MEMORY]),
        [SORT_LOAD] = descending(a->values[PROCESS_UTILIZATION], b->values[PROCESS_UTILIZATION]),
        [SORT_POWER] = descending(a->values[PROCESS_POWER], b->values[PROCESS_POWER]),
        [SORT_USER] = strcmp(a->user, b->user),
        [SORT_PID] = descending(-a->values[PROCESS_PID], -b->values[PROCESS_PID])};
    int result = by[*(enum process_order *)order];
    /* Load and power change every frame, and as ties would make the rows jump about. */
    static const enum process_order ties[] = {SORT_DEVICE, SORT_MEMORY, SORT_USER, SORT_PID};
    for (size_t i = 0; !result && i < COUNT_OF(ties); i++)
        result = by[ties[i]];
    return result;
}

struct table process_table(const struct snapshot *host, enum process_order order, size_t first,
                           size_t lines) {
    static const struct column columns[] = {{"DEVICE", "device", NULL, 0},
                                            {"PID", "pid", "#", 0},
                                            {"USER", "user", NULL, 8},
                                            {"JOB", NULL, NULL, 10},
                                            {NULL, "command", NULL, 0},
                                            {NULL, "count", "#", 0},
                                            {"COMMAND", NULL, NULL, 12},
                                            {"MEMORY", "memory", "B", 0},
                                            {"LOAD", "utilization", "%", 0},
                                            {"POWER", "power", "W", 0},
                                            {"", NULL, NULL, 0},
                                            {"COMMAND LINE", NULL, NULL, 12},
                                            {NULL, "job", NULL, 0}};
    static const char *const titles[SORT_COUNT] = {"DEVICE", "MEMORY", "LOAD",
                                                   "POWER",  "USER",   "PID"};
    struct table table = TABLE_OF(columns);
    bool here = !host->past && is_this_machine(host->of->short_name);
    table.sorted_by = titles[order];
    if (host->process_count)
        qsort_r(host->processes, host->process_count, sizeof *host->processes, compare_processes,
                &order);
    for (size_t i = 0; i < host->process_count; i++) {
        const struct process_row *process = &host->processes[i];
        enum style style =
            unless_stale(process->stale, process->held_idle ? STYLE_IDLE : STYLE_PLAIN);
        char line[400] = "";
        if (i >= first && i - first < lines && here && !process->stale)
            command_line_of(process->values[PROCESS_PID], process->command, line, sizeof line);
        table_text(&table, style, process->device);
        table_number(&table, style, process->values[PROCESS_PID]);
        table_text(&table, style, process->user);
        table_text(&table, style, process->job);
        table_text(&table, style, process->command);
        table_number(&table, style, process->values[PROCESS_NUMBER]);
        table_text(&table, style == STYLE_PLAIN ? STYLE_BOLD : style,
                   process->values[PROCESS_NUMBER] > 1
                       ? label("%s (%.0f)", process->command, process->values[PROCESS_NUMBER]).text
                       : process->command);
        table_number(&table, style, process->values[PROCESS_MEMORY]);
        table_number(&table, style, process->values[PROCESS_UTILIZATION]);
        table_number(&table, style, process->values[PROCESS_POWER]);
        table_text(&table, style, process->held_idle ? "idle" : "");
        table_text(&table, STYLE_DIM, line);
        table_text(&table, style, process->job);
    }
    return table;
}
