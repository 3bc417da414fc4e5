#include "cli/draw/rows.h"

#include "cli/data/process.h"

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
        return (struct state_label){
            label("%s %s ago", state_names[state], label_duration(age_s).text),
            style == STYLE_BAD ? style : STYLE_WARN};
    return (struct state_label){label("%s", state_names[state]), style};
}

struct state_label state_label_of(const struct accelerator *device) {
    struct state_label shown = state_label_for(device->state, device->stale, device->age_s);
    if (device->held_idle && !device->stale)
        return (struct state_label){label("%s, held idle", shown.words.text),
                                    shown.style == STYLE_GOOD ? STYLE_IDLE : shown.style};
    return shown;
}

struct label model_of(const struct accelerator *device) {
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
    const char *empty = isnan(percent) ? " " : "·";
    for (int i = 0; i < width; i++)
        bar = label("%s%s", bar.text, (i + 0.5) * 100 / width <= percent ? "■" : empty);
    return bar;
}

struct table device_table(const struct accelerator *devices, size_t count, size_t picked,
                          int width) {
    static const struct column columns[] = {{"  DEVICE", NULL, NULL, 0}, {"STATE", NULL, NULL, 0},
                                            {"MODEL", NULL, NULL, 5},    {"UTIL", NULL, "%", 0},
                                            {"", NULL, NULL, 0},         {"MEMORY", NULL, "B", 0},
                                            {"POWER", NULL, "W", 0},     {"LIMIT", NULL, "W", 0},
                                            {"TEMP", NULL, "C", 0},      {"CLOCK", NULL, "Hz", 0}};
    struct table table = TABLE_OF(columns);
    bool wide = width >= 120;
    for (size_t i = 0; i < count; i++) {
        const struct accelerator *device = &devices[i];
        const double *values = device->values;
        struct state_label shown = state_label_of(device);
        enum style plain = unless_stale(device->stale, STYLE_PLAIN);
        double full = accelerator_memory_percent(device), heat = accelerator_temperature(device);
        enum style memory_style = unless_stale(device->stale, fullness_style(full));
        table_text(&table, i == picked ? STYLE_ACCENT : STYLE_BOLD,
                   label("%s %s", i == picked ? "▶" : " ", device->name).text);
        table_text(&table, shown.style, label("● %s", shown.words.text).text);
        table_text(&table, STYLE_DIM, model_of(device).text);
        table_number(&table, unless_stale(device->stale, STYLE_LINE), values[SERIES_UTILIZATION]);
        table_text(&table, memory_style, label_bar(full, wide ? 10 : 0).text);
        table_text(&table, isnan(full) ? plain : memory_style,
                   label_memory(values[SERIES_MEMORY_USED], values[SERIES_MEMORY_TOTAL]).text);
        table_number(&table, plain, values[SERIES_POWER]);
        table_text(&table, STYLE_DIM,
                   wide ? label_value(values[SERIES_POWER_LIMIT], "W").text : "");
        table_number(&table, unless_stale(device->stale, heat_style(heat)), heat);
        table_text(&table, plain, wide ? label_value(values[SERIES_CLOCK_CORE], "Hz").text : "");
    }
    return table;
}

static int compare_processs(const void *left, const void *right, void *order) {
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
    static const struct column columns[] = {
        {"DEVICE", "device", NULL, 0}, {"PID", "pid", "#", 0},          {"USER", "user", NULL, 8},
        {NULL, "command", NULL, 0},    {NULL, "count", "#", 0},         {"COMMAND", NULL, NULL, 12},
        {"MEMORY", "memory", "B", 0},  {"LOAD", "utilization", "%", 0}, {"POWER", "power", "W", 0},
        {"", NULL, NULL, 0},           {"COMMAND LINE", NULL, NULL, 12}};
    static const char *const titles[SORT_COUNT] = {"DEVICE", "MEMORY", "LOAD",
                                                   "POWER",  "USER",   "PID"};
    struct table table = TABLE_OF(columns);
    bool here = !host->past && is_this_machine(host->folder);
    table.sorted_by = titles[order];
    if (host->process_count)
        qsort_r(host->processes, host->process_count, sizeof *host->processes, compare_processs,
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
    }
    return table;
}
