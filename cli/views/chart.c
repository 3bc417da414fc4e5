/* Any series of any devices over a window. */
#include "cli/draw/format.h"
#include "cli/draw/plot.h"
#include "cli/draw/table.h"
#include "cli/rrd/selection.h"
#include "cli/views/views.h"

#include <stdlib.h>
#include <string.h>

#define USUAL_WIDTH 100
#define USUAL_HEIGHT 21
#define LEAST_HEIGHT 5
#define MARGIN 11
/* Past this many values, CSV and JSON get longer steps. */
#define MOST_VALUES 4000000

struct curve {
    const struct chosen_file *choice;
    char name[3 * FILE_NAME_SIZE];
    struct scale scale;
    struct trace trace;
    double least, mean, greatest;
    bool known;
    double errors; /* in the whole window, if it counts them */
    int64_t lag_s;
};

struct chart {
    const struct arguments *arguments;
    struct window window;
    struct curve *curves;
    size_t count;
};

static int width_of(const struct arguments *arguments) {
    return arguments->width ? arguments->width : USUAL_WIDTH;
}

static struct window window_for(const struct arguments *arguments, struct selection selection) {
    int64_t step_s = 1;
    for (size_t i = 0; i < selection.count; i++)
        step_s = (int64_t)max_u64(step_s, selection.items[i].step_s);
    int columns = arguments->output ? (int)(MOST_VALUES / (selection.count + 10)) + 1
                                    : width_of(arguments) - MARGIN - 1;
    return plot_window(arguments->from - arguments->from % step_s,
                       arguments->to - arguments->to % step_s, step_s, columns);
}

/* One error can lie in two columns, so each gets the whole errors that end in it. */
static void show_as_counts(struct curve *curve, struct window window) {
    double sum = 0;
    curve->scale.unit = "errors";
    curve->least = curve->mean = curve->greatest = UNKNOWN;
    for (size_t i = 0; i < window.count; i++) {
        struct bucket *bucket = &curve->trace.means[i];
        double before = round(sum);
        curve->trace.peaks[i].value = UNKNOWN;
        if (isnan(bucket->value))
            continue;
        sum += bucket->value * bucket->known_s;
        bucket->value = round(sum) - before;
        curve->errors = round(sum);
    }
}

/* A mean of codes is another code. A column shows its greatest, and a blend of two the next. */
static void show_as_codes(struct curve *curve, struct window window) {
    double next = UNKNOWN;
    curve->scale.unit = "code";
    curve->mean = UNKNOWN;
    for (size_t i = window.count; i-- > 0;) {
        double code = curve->trace.peaks[i].value;
        double before = i ? curve->trace.peaks[i - 1].value : UNKNOWN;
        bool blend = fabs(code - round(code)) > 1e-6 || (code - before) * (next - code) > 0;
        next = curve->trace.means[i].value = blend ? next : code;
        curve->trace.peaks[i].value = UNKNOWN;
    }
}

static void show_for_people(struct curve *curve, struct window window) {
    enum series_id id = series_find(curve->choice->series);
    if (text_starts(curve->choice->series, "errors-"))
        show_as_counts(curve, window);
    else if (id == SERIES_XID_LAST || id == SERIES_STATE)
        show_as_codes(curve, window);
}

static void add_curve(struct chart *chart, const struct tree *tree,
                      const struct chosen_file *choice, bool name_host) {
    struct rrd rrd;
    if (!choice_open(choice, &tree->root, &rrd))
        return;
    const struct arguments *arguments = chart->arguments;
    struct curve *curve = APPEND(chart->curves, chart->count);
    *curve = (struct curve){.choice = choice,
                            .scale = scale_of_file(choice->series),
                            .errors = UNKNOWN,
                            .lag_s = rrd_lag_s(&rrd, arguments->to)};
    text_format(curve->name, sizeof curve->name, "%s%s%s/%s", name_host ? choice->host : "",
                name_host ? "/" : "", choice->device, choice->series);
    double factor = arguments->output ? 1 : curve->scale.factor;
    curve->trace =
        (struct trace){plot_read(&rrd, RRD_AVERAGE, chart->window, factor),
                       plot_read(&rrd, RRD_MAX, chart->window, factor), chart->count - 1};
    curve->least = rrd_span(&rrd, RRD_MIN, arguments->from, arguments->to).value * factor;
    curve->mean = rrd_span(&rrd, RRD_AVERAGE, arguments->from, arguments->to).value * factor;
    curve->greatest = rrd_span(&rrd, RRD_MAX, arguments->from, arguments->to).value * factor;
    curve->known = !isnan(curve->mean);
    rrd_release(&rrd);
    if (!arguments->output)
        show_for_people(curve, chart->window);
}

static long long time_of(const struct chart *chart, size_t bucket) {
    return window_start(chart->window) + (int64_t)(bucket + 1) * chart->window.step_s;
}

static void print_csv(const struct chart *chart) {
    fputs("time", stdout);
    for (size_t c = 0; c < chart->count; c++) {
        putchar(',');
        csv_text(chart->curves[c].name);
    }
    for (size_t i = 0; i < chart->window.count; i++) {
        printf("\n%lld", time_of(chart, i));
        for (size_t c = 0; c < chart->count; c++) {
            putchar(',');
            csv_number(chart->curves[c].trace.means[i].value);
        }
    }
    putchar('\n');
}

static void json_buckets(struct json *json, const char *key, const struct bucket *buckets,
                         size_t count) {
    json_break(json, 2);
    json_open(json, key, '[');
    for (size_t i = 0; i < count; i++)
        json_number(json, NULL, buckets[i].value);
    json_close(json, ']');
}

static void print_json(const struct chart *chart) {
    struct json json = {0};
    json_open(&json, NULL, '{');
    json_number(&json, "step", (double)chart->window.step_s);
    json_open(&json, "times", '[');
    for (size_t i = 0; i < chart->window.count; i++)
        json_number(&json, NULL, (double)time_of(chart, i));
    json_close(&json, ']');
    json_break(&json, 1);
    json_open(&json, "series", '[');
    for (const struct curve *it = chart->curves; it < chart->curves + chart->count; it++) {
        json_break(&json, 1);
        json_open(&json, NULL, '{');
        json_text(&json, "host", it->choice->host);
        json_text(&json, "device", it->choice->device);
        json_text(&json, "name", it->choice->series);
        json_text(&json, "unit", it->scale.stored_unit);
        json_number(&json, "min", it->least);
        json_number(&json, "mean", it->mean);
        json_number(&json, "max", it->greatest);
        json_buckets(&json, "values", it->trace.means, chart->window.count);
        json_buckets(&json, "peaks", it->trace.peaks, chart->window.count);
        json_close(&json, '}');
    }
    puts("]}");
}

static bool same_unit(const struct chart *chart, size_t a, size_t b) {
    return strcmp(chart->curves[a].scale.unit, chart->curves[b].scale.unit) == 0;
}

static bool is_first_of_unit(const struct chart *chart, size_t curve) {
    size_t first = 0;
    while (!same_unit(chart, first, curve))
        first++;
    return first == curve;
}

/* Every curve in the unit of that one, over a line of times. */
static void print_panel(const struct chart *chart, size_t first, int height) {
    struct trace *traces = allocate(chart->count, sizeof *traces);
    struct plot plot = {chart->window, chart->curves[first].scale.unit, traces, 0, MARGIN, false};
    for (size_t c = first; c < chart->count; c++)
        if (same_unit(chart, c, first))
            traces[plot.trace_count++] = chart->curves[c].trace;
    struct grid grid = grid_new(width_of(chart->arguments), height + 1, chart->arguments->look);
    struct box box = {0, 0, grid.width - 1, height};
    plot_draw(&plot, &grid, box);
    plot_times(&plot, &grid, box, height);
    grid_print(&grid, stdout);
    grid_free(&grid);
    free(traces);
}

static void print_legend(const struct chart *chart) {
    static const struct column columns[] = {{"", NULL, NULL, 0},    {"SERIES", NULL, NULL, 12},
                                            {"MIN", NULL, "", 0},   {"MEAN", NULL, "", 0},
                                            {"MAX ▴", NULL, "", 0}, {"COUNT", NULL, "", 0}};
    struct look look = chart->arguments->look;
    struct table table = TABLE_OF(columns);
    for (const struct curve *it = chart->curves; it < chart->curves + chart->count; it++) {
        table_text(&table, pen_style(it->trace.pen), pen_sample(look, it->trace.pen));
        table_text(&table, pen_style(it->trace.pen), it->name);
        const double figures[] = {it->least, it->mean, it->greatest};
        bool counts = !isnan(it->errors);
        for (size_t i = 0; i < COUNT_OF(figures); i++)
            table_text(&table, i == 1 ? STYLE_BOLD : STYLE_PLAIN,
                       counts ? "" : label_value(figures[i], it->scale.unit).text);
        table_text(&table, STYLE_BOLD, counts ? label_value(it->errors, "#").text : "");
    }
    table_print(&table, look, width_of(chart->arguments));
    table_free(&table);
}

static void print_text(const struct chart *chart, struct hosts hosts) {
    int panels = 0, given = chart->arguments->height;
    for (size_t c = 0; c < chart->count; c++)
        panels += is_first_of_unit(chart, c);
    int room = given ? given - 2 - (int)chart->count : USUAL_HEIGHT + panels;
    print_heading(chart->arguments,
                  hosts.count > 1 ? label("%zu hosts", hosts.count).text : hosts.items->name,
                  label_window(chart->arguments->from, chart->arguments->to).text);
    for (size_t c = 0; c < chart->count; c++)
        if (is_first_of_unit(chart, c))
            print_panel(chart, c, max_int(LEAST_HEIGHT, room / max_int(1, panels) - 1));
    print_legend(chart);
}

int view_chart(const struct tree *tree, const struct arguments *arguments, struct hosts hosts) {
    flush_first(tree, arguments, hosts, "*");
    struct names folders = rrd_folders_of(tree, hosts, arguments->from);
    struct selection selection = select_files(&tree->root, folders, &arguments->devices,
                                              &arguments->series, arguments->from);
    struct chart chart = {.arguments = arguments, .window = window_for(arguments, selection)};
    bool any = false;
    int64_t lag_s = INT64_MAX;
    for (size_t i = 0; i < selection.count; i++)
        add_curve(&chart, tree, &selection.items[i], hosts.count > 1 || folders.count > 1);
    for (size_t c = 0; c < chart.count; c++) {
        any |= chart.curves[c].known;
        lag_s = (int64_t)min_u64(lag_s, chart.curves[c].lag_s);
    }
    warn_of_lag(arguments, chart.count ? lag_s : 0);
    if (!folders.count)
        warn_of_no_rrd("a chart");
    else if (!any)
        warn_once("no data: nothing to chart from %s%s",
                  label_window(arguments->from, arguments->to).text,
                  chart.count ? "; check --since, and if collectd caches its writes, use --flush"
                              : "");
    else if (arguments->output == OUTPUT_CSV)
        print_csv(&chart);
    else if (arguments->output == OUTPUT_JSON)
        print_json(&chart);
    else
        print_text(&chart, hosts);
    for (size_t c = 0; c < chart.count; c++) {
        free(chart.curves[c].trace.means);
        free(chart.curves[c].trace.peaks);
    }
    free(chart.curves);
    free(selection.items);
    free(folders.items);
    return any ? EXIT_SUCCESS : EXIT_NO_DATA;
}
