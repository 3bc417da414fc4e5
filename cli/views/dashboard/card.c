#include "cli/views/dashboard/card.h"

#include "cli/draw/plot.h"
#include "cli/draw/rows.h"

#include <stdlib.h>
#include <string.h>

#define CHART_MIN_HEIGHT 3
#define PADDING 2

const struct preset presets[] = {
    {{SERIES_UTILIZATION, SERIES_MEMORY_PERCENT}, {"util", "mem"}},
    {{SERIES_POWER, SERIES_POWER_LIMIT}, {"power", "limit"}},
    {{SERIES_TEMP_CORE, SERIES_TEMP_HOTSPOT, SERIES_TEMP_MEMORY}, {"core", "hotspot", "memory"}},
    {{SERIES_CLOCK_CORE, SERIES_CLOCK_MEMORY}, {"clock", "memory"}},
    {{SERIES_PCIE_RX, SERIES_PCIE_TX, SERIES_LINK_RX, SERIES_LINK_TX},
     {"PCIe rx", "tx", "link rx", "tx"}}};
const size_t preset_count = COUNT_OF(presets);

struct named {
    enum series_id id;
    const char *name;
};

/* In the order in which a small card keeps them. */
static const struct named loads[] = {
    {SERIES_MEMORY_BANDWIDTH, "bw"},      {SERIES_ENGINE_AI_CPU, "AI CPU"},
    {SERIES_ENGINE_CTRL_CPU, "ctrl CPU"}, {SERIES_ENGINE_COMPUTE, "compute"},
    {SERIES_ENGINE_VECTOR, "vector"},     {SERIES_ENGINE_RENDER, "render"},
    {SERIES_ENGINE_COPY, "copy"},         {SERIES_ENGINE_MEDIA, "media"},
    {SERIES_ENGINE_ENCODE, "enc"},        {SERIES_ENGINE_DECODE, "dec"},
    {SERIES_ENGINE_JPEG, "jpeg"},         {SERIES_ENGINE_OFA, "ofa"},
    {SERIES_FAN_PERCENT, "fan"}};

/* Named values that run on from line to line. What finds no room in the box is left out. */
struct flow {
    struct grid *grid;
    struct box box;
    bool stale;
    int x, line;
};

/* A value keeps `room` columns, so that its neighbours stand still as it changes. */
static void flow_add(struct flow *flow, const char *name, enum style style, const char *value,
                     int room) {
    int indent = *name ? (int)strlen(name) + 1 : 0;
    int columns = indent + max_int(room, text_columns(flow->grid->look, value));
    if (flow->x && flow->x + columns > flow->box.width) {
        flow->x = 0;
        flow->line++;
    }
    int x = flow->box.x + flow->x, y = flow->box.y + flow->line;
    int stop = flow->box.x + flow->box.width;
    if (flow->line < flow->box.height) {
        grid_text(flow->grid, x, y, stop, STYLE_DIM, name);
        grid_text(flow->grid, x + indent, y, stop, unless_stale(flow->stale, style), value);
    }
    flow->x += columns + (room ? 1 : 2);
}

static void flow_end_line(struct flow *flow) {
    flow->line += flow->x > 0;
    flow->x = 0;
}

static bool flags_fit_border(const struct accelerator *device, int width) {
    size_t needed = strlen(device->name) + strlen(flags_label(device, false).words.text) +
                    strlen(state_label_of(device).words.text);
    return (int)needed + 11 <= width;
}

/* A series that the device lacks is left out, and one without a value is a dash. */
static void flow_vitals(struct flow *flow, const struct accelerator *device) {
    const double *values = device->values;
    const bool *listed = device->listed;
    double heat = accelerator_temperature(device), limit = values[SERIES_POWER_LIMIT];
    struct label power = label_value(values[SERIES_POWER], "W");
    if (!isnan(limit))
        power = label("%.*s/%s", (int)strcspn(power.text, " "), power.text,
                      label_value(limit, "W").text);
    struct label clock = label_value(values[SERIES_CLOCK_CORE], "Hz");
    struct state_label flags = flags_label(device, false);
    if (*flags.words.text && !flags_fit_border(device, flow->box.width + 2 * PADDING))
        flow_add(flow, "", flags.style,
                 flags_label(device, (int)strlen(flags.words.text) > flow->box.width).words.text,
                 0);
    if (listed[SERIES_CLOCK_CORE])
        flow_add(flow, "", STYLE_PLAIN, *clock.text == '-' ? "- MHz" : clock.text, 9);
    if (listed[SERIES_TEMP_CORE] || listed[SERIES_TEMP_HOTSPOT])
        flow_add(flow, "", isnan(heat) || heat >= 75 ? heat_style(heat) : STYLE_GOOD,
                 isnan(heat) ? "-°C" : label_value(heat, "C").text, 5);
    if (listed[SERIES_POWER])
        flow_add(flow, "", values[SERIES_POWER] >= 0.95 * limit ? STYLE_WARN : STYLE_BOLD,
                 strcmp(power.text, "-") == 0 ? "- W" : power.text, 10);
    if (listed[SERIES_UTILIZATION])
        flow_add(flow, "util", pen_style(0), label_value(values[SERIES_UTILIZATION], "%").text, 4);
    for (size_t i = 0; i < COUNT_OF(loads); i++)
        if (device->has[loads[i].id])
            flow_add(flow, loads[i].name, STYLE_PLAIN, label_value(values[loads[i].id], "%").text,
                     4);
    if (device->part_count)
        flow_add(flow, "parts", STYLE_PLAIN, label("%zu", device->part_count).text, 0);
}

static bool tells_of_trouble(const struct accelerator *device, enum series_id id) {
    if (counts_errors(id))
        return device->errors[id] > 0;
    if (id == SERIES_PCIE_WIDTH || id == SERIES_PCIE_WIDTH_MAX)
        return device->flags[FLAG_PCIE];
    bool is_error = device_series[id].group == GROUP_ERRORS || id == SERIES_LINKS_DOWN;
    return is_error && device->values[id] > 0;
}

/* Under the name that `chart --series` takes. */
static void flow_series(struct flow *flow, const struct accelerator *device, enum series_id id,
                        enum style style) {
    struct scale scale = scale_of(id);
    struct label value = label_value(device->values[id] * scale.factor, scale.unit);
    if (counts_errors(id))
        value = label("%s in %s", label_value(device->errors[id], "#").text,
                      label_duration(FLAGGED_FOR_S).text);
    flow_add(flow, device_series[id].name, style, value.text, 0);
}

static void flow_faults(struct flow *flow, const struct accelerator *device) {
    if (*device->reason)
        flow_add(flow, "", state_label_of(device).style, device->reason, 0);
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (device->has[id] && tells_of_trouble(device, id))
            flow_series(flow, device, id, STYLE_WARN);
    flow_end_line(flow);
}

/* Everything else. What never changes comes last, and is the first to be left out. */
static void flow_details(struct flow *flow, const struct accelerator *device) {
    for (enum series_id id = SERIES_DDR_USED; id < SERIES_COUNT; id++) {
        enum group group = device_series[id].group;
        bool dull = (group == GROUP_POWER && id != SERIES_POWER_MODULE) || group == GROUP_ERRORS ||
                    (strcmp(device_series[id].type, "bool") == 0 && device->values[id] == 0) ||
                    (group == GROUP_THROTTLE && device->values[id] == 0);
        if (device->has[id] && !dull && !tells_of_trouble(device, id))
            flow_series(flow, device, id, STYLE_PLAIN);
    }
    for (size_t i = 0; i < device->counter_count; i++)
        flow_add(flow, device->counters[i].series, STYLE_PLAIN,
                 label_value(device->counters[i].value, "").text, 0);
    for (enum info kind = INFO_MODEL + 1; kind < INFO_SERIES_COUNT; kind++)
        if (*device->info[kind])
            flow_add(flow, info_names[kind], STYLE_PLAIN, device->info[kind], 0);
    flow_end_line(flow);
}

int card_text_lines(const struct accelerator *device, int width) {
    struct flow flow = {.grid = &(struct grid){0}, .box = {.width = width - 2 * PADDING}};
    flow_vitals(&flow, device);
    flow_end_line(&flow);
    return flow.line;
}

static int margin_of(const struct preset *preset) {
    const char *unit = scale_of(preset->series[0]).unit;
    if (*unit == '%')
        return 4;
    if (*unit == 'B')
        return 11;
    return *unit == 'H' ? 10 : 7;
}

int card_chart_columns(const struct preset *preset, int width) {
    return max_int(1, width - 2 * PADDING - margin_of(preset));
}

static void draw_border(const struct card *card, struct grid *grid, struct box box) {
    struct state_label shown = state_label_of(card->device);
    enum style style = shown.style == STYLE_BAD ? STYLE_BAD : STYLE_FAINT;
    if (card->picked)
        style = STYLE_ACCENT;
    int right = box.x + box.width - 1;
    grid_border(grid, box, style);
    struct label state = label(" ● %s ", shown.words.text);
    int stop = max_int(box.x + 1, right - 1 - text_columns(grid->look, state.text));
    grid_text(grid, stop, box.y, right, shown.style, state.text);
    struct state_label flags = flags_label(card->device, false);
    if (*flags.words.text && flags_fit_border(card->device, box.width)) {
        stop -= (int)strlen(flags.words.text) + 1;
        grid_text(grid, stop, box.y, right, flags.style, label(" %s", flags.words.text).text);
    }
    int x = grid_text(grid, box.x + 1, box.y, stop, card->picked ? STYLE_ACCENT : STYLE_BOLD,
                      label("%s%s ", card->picked ? "▶" : " ", card->device->name).text);
    if (*card->device->info[INFO_MODEL] && stop - x > 4)
        grid_put(grid, grid_text(grid, x, box.y, stop - 1, STYLE_DIM, model_of(card->device).text),
                 box.y, STYLE_DIM, ' ');
}

static void draw_memory(const struct accelerator *device, struct grid *grid, struct box line) {
    struct label amount =
        label_memory(device->values[SERIES_MEMORY_USED], device->values[SERIES_MEMORY_TOTAL]);
    double full = accelerator_memory_percent(device);
    struct flow share = {.grid = grid, .box = line, .stale = device->stale};
    if (!device->listed[SERIES_MEMORY_TOTAL] && !device->listed[SERIES_MEMORY_PERCENT]) {
        flow_add(&share, "mem", STYLE_PLAIN, amount.text, 0);
        return;
    }
    flow_add(&share, "mem", pen_style(1), label_value(full, "%").text, 4);
    int x = line.x + share.x,
        width = line.width - share.x - 1 - max_int(13, (int)strlen(amount.text));
    grid_fill(grid, x, line.y, isnan(full) ? 0 : width, STYLE_FAINT, u'·');
    if (full > 0)
        grid_fill(grid, x, line.y, (int)lround(fmin(full, 100) * width / 100),
                  unless_stale(device->stale, fullness_style(full)), u'■');
    grid_text(grid, line.x + line.width - (int)strlen(amount.text), line.y, line.x + line.width,
              unless_stale(device->stale, STYLE_PLAIN), amount.text);
}

static bool charts(const struct preset *preset, enum series_id id) {
    for (size_t i = 0; i < CARD_LINES && preset->names[i]; i++)
        if (preset->series[i] == id)
            return true;
    return false;
}

/* In place of the first preset, a device without a load charts the first of these that it has. */
static const struct preset *preset_for(const struct card *card) {
    static const enum series_id choices[] = {SERIES_UTILIZATION,    SERIES_POWER,
                                             SERIES_TEMP_CORE,      SERIES_TEMP_HOTSPOT,
                                             SERIES_MEMORY_PERCENT, SERIES_CLOCK_CORE};
    for (size_t i = 0; card->preset == presets && i < COUNT_OF(choices); i++)
        for (size_t p = 0; card->device->listed[choices[i]] && p < preset_count; p++)
            if (charts(&presets[p], choices[i]))
                return &presets[p];
    return card->preset;
}

static bool has_any_of(const struct accelerator *device, const struct preset *preset) {
    for (size_t i = 0; i < CARD_LINES && preset->names[i]; i++)
        if (device->listed[preset->series[i]])
            return true;
    return false;
}

/* For a chart that the footer's legend does not describe. */
static void draw_legend(const struct plot *plot, const struct preset *preset, struct grid *grid,
                        struct box box) {
    int x = box.x + plot->margin;
    for (size_t i = 0; i < plot->trace_count; i++) {
        size_t pen = plot->traces[i].pen;
        x = grid_text(grid, x, box.y, box.x + box.width, pen_style(pen),
                      label(" %s %s ", pen_sample(grid->look, pen), preset->names[pen]).text);
    }
}

static void draw_chart(const struct card *card, struct grid *grid, struct box box) {
    const struct preset *preset = preset_for(card);
    if (card->host->fd < 0 || !has_any_of(card->device, preset)) {
        const char *text =
            card->host->fd < 0 ? "charts need collectd's rrdtool" : "no series for this chart";
        grid_text(grid, box.x + max_int(0, (box.width - (int)strlen(text)) / 2),
                  box.y + box.height / 2, box.x + box.width, STYLE_DIM, text);
        return;
    }
    struct scale scale = scale_of(preset->series[0]);
    struct window window = plot_window(card->end - card->span_s, card->end, card->device->step_s,
                                       card_chart_columns(preset, box.width + 2 * PADDING));
    /* Buckets on round times keep their shape as they scroll. */
    window.end += (window.step_s - window.end % window.step_s) % window.step_s;
    struct trace traces[CARD_LINES] = {0};
    struct plot plot = {window, scale.unit, traces, 0, margin_of(preset), *scale.unit == '%'};
    struct folder folder;
    if (folder_open(&folder, card->host, "", card->device->folder)) {
        struct rrd rrd;
        for (size_t i = 0; i < CARD_LINES && preset->names[i]; i++)
            if (folder_rrd(&folder, "", device_series[preset->series[i]].name, &rrd)) {
                traces[plot.trace_count++] =
                    (struct trace){plot_read(&rrd, RRD_AVERAGE, window, scale.factor), NULL, i};
                rrd_release(&rrd);
            }
        folder_close(&folder);
    }
    plot_draw(&plot, grid, box);
    plot_times(&plot, grid, box, box.y + box.height);
    if (preset != card->preset)
        draw_legend(&plot, preset, grid, box);
    for (size_t i = 0; i < plot.trace_count; i++)
        free(traces[i].means);
}

/* Takes up to that many lines off the top of `rest`, but leaves a chart its own. */
static struct box take_lines(struct box *rest, int lines) {
    struct box taken = *rest;
    taken.height = max_int(0, min_int(lines, rest->height - CHART_MIN_HEIGHT));
    rest->y += taken.height;
    rest->height -= taken.height;
    return taken;
}

static void draw_details(const struct accelerator *device, struct grid *grid, struct box *rest) {
    struct flow flow = {.grid = grid, .box = *rest, .stale = device->stale};
    flow.box.height = rest->height - CHART_MIN_HEIGHT;
    flow_faults(&flow, device);
    take_lines(rest, flow.line);
    if (device->part_count && rest->height >= 2 * CHART_MIN_HEIGHT) {
        struct table parts =
            device_table(device->parts, device->part_count, SIZE_MAX, grid->look, rest->width);
        table_draw(&parts, grid, take_lines(rest, (int)device->part_count + 1), 0);
        table_free(&parts);
    }
    flow = (struct flow){.grid = grid, .box = *rest, .stale = device->stale};
    flow.box.height = min_int(rest->height / 3, rest->height - CHART_MIN_HEIGHT);
    flow_details(&flow, device);
    take_lines(rest, min_int(flow.box.height, flow.line));
}

void card_draw(const struct card *card, struct grid *grid, struct box box) {
    const struct accelerator *device = card->device;
    struct box rest = {box.x + PADDING, box.y + 1, box.width - 2 * PADDING, box.height - 2};
    draw_border(card, grid, box);
    int lines = min_int(card->text_lines, rest.height - CHART_MIN_HEIGHT - 1);
    flow_vitals(
        &(struct flow){.grid = grid, .box = take_lines(&rest, lines), .stale = device->stale},
        device);
    if (device->listed[SERIES_MEMORY_USED] || device->listed[SERIES_MEMORY_TOTAL])
        draw_memory(device, grid, take_lines(&rest, 1));
    if (card->enlarged)
        draw_details(device, grid, &rest);
    draw_chart(card, grid, rest);
}
