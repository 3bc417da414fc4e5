/* Each run of one job, on all its hosts. */
#include "cli/draw/format.h"
#include "cli/draw/table.h"
#include "cli/model/incidents/of_job.h"
#include "cli/views/job/findings.h"
#include "cli/views/views.h"

#include <stdlib.h>
#include <string.h>

/* now.log of a host that stopped this long ago no longer says what runs. */
#define RUNNING_S 600

/* The figures that a job and each of its devices have. */
#define FIGURE_COLUMNS                                                            \
    {NULL, "from", "#", 0}, {NULL, "to", "#", 0}, {"kWh", "kwh", "kWh", 0},       \
        {"ALLOC h", "allocated_hours", "h", 0}, {"HELD h", "held_hours", "h", 0}, \
        {"BUSY h", "busy_hours", "h", 0}, {"EFFIC", "efficiency", "share", 0}, {  \
        "PEAK MEM", "peak_memory", "B", 0                                         \
    }

static const struct column figure_columns[] = {FIGURE_COLUMNS};
static const struct column device_columns[] = {
    {"HOST", "host", NULL, 8}, {"DEVICE", "device", NULL, 12}, FIGURE_COLUMNS};
static const struct column csv_columns[] = {{NULL, "name", NULL, 0},
                                            {NULL, "user", NULL, 0},
                                            {NULL, "account", NULL, 0},
                                            {NULL, "job_from", "#", 0},
                                            {NULL, "host", NULL, 0},
                                            {NULL, "device", NULL, 0},
                                            FIGURE_COLUMNS};
static const struct column event_columns[] = {
    {"TIME", NULL, NULL, 0},  {"HOST", "host", NULL, 8}, {"DEVICE", "device", NULL, 0},
    {"EVENT", NULL, NULL, 0}, {NULL, "from", "#", 0},    {NULL, "to", "#", 0},
    {NULL, "type", NULL, 0},  {NULL, "code", "#", 0},    {NULL, "severity", NULL, 0},
    {NULL, "job", NULL, 0},   {NULL, "user", NULL, 0},   {"DETAILS", "text", NULL, 10},
    {NULL, "uuid", NULL, 0}};

struct figure_values {
    double of[COUNT_OF(figure_columns)];
};

/* Efficiency is the busy share of the time for which it had the devices. */
static struct figure_values values_of(const struct job_figures *figures) {
    const struct use_amounts *whole = &figures->whole;
    double busy_ms = amount_known(whole, USED_BUSY);
    return (struct figure_values){
        {(double)figures->time.from, (double)figures->time.to, amount_shown(whole, USED_ENERGY),
         amount_shown(whole, USED_ALLOCATED), amount_shown(whole, USED_HELD), busy_ms / HOUR_MS,
         busy_ms / amounts_had_ms(whole), figures->peak_memory}};
}

static void add_figures(struct table *table, enum style style, const struct job_figures *figures) {
    struct figure_values values = values_of(figures);
    for (size_t i = 0; i < COUNT_OF(values.of); i++)
        table_number(table, style, values.of[i]);
}

static bool same_place(const struct job_piece *a, const struct job_piece *b) {
    return a->host == b->host && !strcmp(a->device, b->device) && !strcmp(a->part, b->part);
}

static void add_devices(struct table *table, const struct whole_job *job, struct hosts hosts) {
    const struct job_piece *end = job->pieces + job->piece_count;
    for (const struct job_piece *it = job->pieces; it < end;) {
        const struct job_piece *first = it++;
        struct job_figures figures = first->figures;
        char device[1024];
        figures.time.from = first->arrived;
        for (; it < end && same_place(it, first); it++)
            job_figures_add(&figures, &it->figures);
        if (table->columns == csv_columns) {
            table_text(table, STYLE_PLAIN, job->title);
            table_text(table, STYLE_PLAIN, job->user);
            table_text(table, STYLE_PLAIN, job->account);
            table_number(table, STYLE_PLAIN, (double)job->figures.time.from);
        }
        device_and_part(device, sizeof device, first->device, first->part);
        table_text(table, STYLE_BOLD, hosts.items[first->host].name);
        table_text(table, STYLE_PLAIN, device);
        add_figures(table, STYLE_PLAIN, &figures);
    }
}

static struct table table_of_events(const struct incidents *events) {
    static const enum style styles[SEVERITIES] = {STYLE_GOOD, STYLE_WARN, STYLE_BAD};
    struct table table = TABLE_OF(event_columns);
    for (size_t i = 0; i < events->count; i++) {
        const struct incident *it = &events->items[i];
        table_text(&table, STYLE_PLAIN, label_time(it->from, "%b %d %T").text);
        table_text(&table, STYLE_BOLD, it->host);
        table_text(&table, STYLE_PLAIN, it->device);
        table_text(&table, styles[it->severity], label_incident(it).text);
        table_number(&table, STYLE_PLAIN, (double)it->from);
        table_number(&table, STYLE_PLAIN, (double)it->to);
        table_text(&table, STYLE_PLAIN, it->type);
        table_number(&table, STYLE_PLAIN, it->code);
        table_text(&table, STYLE_PLAIN, severity_names[it->severity]);
        table_text(&table, STYLE_PLAIN, it->job_title);
        table_text(&table, STYLE_PLAIN, it->user);
        table_text(&table, STYLE_PLAIN, it->text);
        table_text(&table, STYLE_PLAIN, it->uuid);
    }
    return table;
}

static bool is_recent(const struct whole_job *job) {
    return llabs(time(NULL) - job->figures.time.to) < RUNNING_S;
}

static bool is_running(const struct whole_job *job) {
    return job->figures.open && is_recent(job);
}

/* RRD files lag, and do not say that a job has ended. */
static bool may_be_running(const struct whole_job *job) {
    return job->figures.from_rrd && !job->figures.open && is_recent(job);
}

static const char *progress_of(const struct whole_job *job) {
    if (may_be_running(job))
        return "seen for";
    return is_running(job) ? "running for" : "ran for";
}

struct job_texts {
    struct {
        const char *key, *title, *text;
    } of[5];
};

static struct job_texts texts_of(const struct whole_job *job) {
    return (struct job_texts){{{"user", "user", job->user},
                               {"account", "account", job->account},
                               {"cluster", "cluster", job->cluster},
                               {"partition", "partition", job->partition},
                               {"job_name", "name", job->name}}};
}

static void job_json(struct json *json, const struct whole_job *job, const struct table *devices,
                     const struct table *events, const struct job_findings *findings) {
    struct job_texts texts = texts_of(job);
    struct figure_values values = values_of(&job->figures);
    json_break(json, 1);
    json_open(json, NULL, '{');
    json_name(json, "name", job->title);
    json_name(json, "id", job->job);
    for (size_t i = 0; i < COUNT_OF(texts.of); i++)
        json_name(json, texts.of[i].key, texts.of[i].text);
    for (size_t i = 0; i < COUNT_OF(values.of); i++)
        json_number(json, figure_columns[i].key, values.of[i]);
    if (may_be_running(job))
        json_number(json, "running", UNKNOWN);
    else
        json_bool(json, "running", is_running(job));
    table_json(devices, json, "devices");
    table_json(events, json, "events");
    json_open(json, "findings", '[');
    for (enum finding_type type = 0; type < FINDING_TYPES; type++) {
        if (!*findings->texts[type])
            continue;
        json_break(json, 2);
        json_open(json, NULL, '{');
        json_text(json, "type", finding_names[type]);
        json_name(json, "text", findings->texts[type]);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

/* Breaks it between words. Further lines are indented. */
static void print_wrapped(const struct arguments *arguments, const char *bullet, const char *text) {
    char *copy = harmless_copy(text, arguments->look.ascii);
    int x = printf("%s", bullet);
    for (char *rest = copy; *rest;) {
        bool is_first = rest == copy;
        const char *word = text_cut(&rest, ' ');
        int columns = text_columns(arguments->look, word);
        if (!is_first && arguments->width && x + 1 + columns >= arguments->width)
            x = printf("\n  ") - 1;
        else if (!is_first)
            x += printf(" ");
        fputs(word, stdout);
        x += columns;
    }
    puts(".");
    free(copy);
}

static void print_findings(const struct arguments *arguments, const struct job_findings *findings,
                           const char *before) {
    for (enum finding_type type = 0; type < FINDING_TYPES; type++)
        if (*findings->texts[type]) {
            fputs(before, stdout);
            before = "";
            print_wrapped(arguments, "- ", findings->texts[type]);
        }
}

/* It names the hosts, since a node's own journal shows only a part of a job that has several. */
static void job_brief(const struct arguments *arguments, const struct whole_job *job,
                      const struct job_devices *devices) {
    const struct job_figures *figures = &job->figures;
    const struct use_amounts *whole = &figures->whole;
    double kwh = amount_shown(whole, USED_ENERGY);
    double efficiency = amount_known(whole, USED_BUSY) / amounts_had_ms(whole);
    struct label had = label("%zu %s", devices->count, devices_word(devices, devices->count));
    struct label where = label("%zu hosts", job->host_count);
    char line[1024];
    if (figures->from_rrd)
        had = label("devices");
    if (job->host_count == 1)
        where = label("%s", devices->items->host);
    text_format(line, sizeof line, "%s %s %s on %s for %s", job->title,
                is_running(job) ? "has had" : "had", had.text, where.text,
                label_duration(period_length(figures->time)).text);
    print_wrapped(arguments, "", line);
    text_format(line, sizeof line, "Efficiency %s",
                isfinite(efficiency) ? label_value(100 * efficiency, "%").text : "unknown");
    if (isfinite(figures->peak_memory))
        text_list_add(line, sizeof line,
                      label("peak memory %s", label_value(figures->peak_memory, "B").text).text);
    if (isfinite(kwh))
        text_list_add(line, sizeof line, label("energy %.3f kWh", kwh).text);
    print_wrapped(arguments, "", line);
}

static void job_draw(const struct arguments *arguments, const struct whole_job *job,
                     struct table *devices, const struct table *events) {
    struct period time = job->figures.time;
    struct job_texts texts = texts_of(job);
    print_heading(arguments, job->title, label_window(time.from, time.to).text);
    printf("%s %s", progress_of(job), label_duration(period_length(time)).text);
    for (size_t i = 0; i < COUNT_OF(texts.of); i++) {
        char *text = harmless_copy(texts.of[i].text, arguments->look.ascii);
        if (*text)
            printf(", %s %s", texts.of[i].title, text);
        free(text);
    }
    putchar('\n');
    if (table_rows(devices) > 1) {
        table_text(devices, STYLE_ACCENT, "total");
        table_text(devices, STYLE_ACCENT, "");
        add_figures(devices, STYLE_ACCENT, &job->figures);
    }
    table_print(devices, arguments->look, arguments->width);
    if (table_rows(events)) {
        putchar('\n');
        table_print(events, arguments->look, arguments->width);
    } else {
        puts("No events.");
    }
}

static void print_job(const struct tree *tree, const struct arguments *arguments,
                      struct hosts hosts, const struct whole_job *job, struct json *json) {
    struct incidents incidents = job_incidents(tree, hosts, job);
    struct job_devices had = job_devices_load(tree, hosts, job);
    struct job_findings findings = findings_of(job, &had, &incidents);
    struct table devices = TABLE_OF(device_columns), events = table_of_events(&incidents);
    add_devices(&devices, job, hosts);
    if (arguments->output == OUTPUT_JSON) {
        job_json(json, job, &devices, &events, &findings);
    } else if (arguments->brief) {
        job_brief(arguments, job, &had);
        print_findings(arguments, &findings, "");
    } else {
        job_draw(arguments, job, &devices, &events);
        print_findings(arguments, &findings, "\n");
    }
    table_free(&devices);
    table_free(&events);
    free(had.items);
    free(incidents.items);
}

static void print_jobs(const struct tree *tree, const struct arguments *arguments,
                       struct hosts hosts, const struct whole_jobs *jobs) {
    struct json json = {0};
    bool is_text = arguments->output == OUTPUT_TEXT;
    size_t first = is_text && arguments->brief ? jobs->count - 1 : 0;
    if (arguments->output == OUTPUT_JSON) {
        json_open(&json, NULL, '{');
        json_open(&json, "jobs", '[');
    }
    for (size_t i = first; i < jobs->count; i++) {
        if (is_text && i > first)
            putchar('\n');
        print_job(tree, arguments, hosts, &jobs->items[i], &json);
    }
    if (arguments->output == OUTPUT_JSON)
        puts("]}");
}

static void print_csv(struct hosts hosts, const struct whole_jobs *jobs) {
    struct table table = TABLE_OF(csv_columns);
    for (size_t i = 0; i < jobs->count; i++)
        add_devices(&table, &jobs->items[i], hosts);
    table_csv(&table);
    table_free(&table);
}

static int oldest_first(const void *left, const void *right) {
    const struct whole_job *a = left, *b = right;
    int64_t after_s = a->figures.time.from - b->figures.time.from;
    return after_s ? (after_s > 0) - (after_s < 0)
                   : (a->pieces > b->pieces) - (a->pieces < b->pieces);
}

static void warn_of_rrd(const struct whole_jobs *jobs) {
    for (size_t i = 0; i < jobs->count; i++)
        if (jobs->items[i].figures.from_rrd)
            warn_once("some of this comes from RRD files, which have no account and no "
                      "figures for each device, and join the runs of one name");
}

int view_job(const struct tree *tree, const struct arguments *arguments, struct hosts hosts) {
    flush_first(tree, arguments, hosts, label(PLUGIN_JOB "-*%s/*", arguments->job).text);
    struct period window = {arguments->since, arguments->to};
    struct whole_jobs jobs =
        window.from ? jobs_load(tree, hosts, window, arguments->user, arguments->job)
                    : jobs_find(tree, hosts, window.to, arguments->user, arguments->job);
    if (!window.from && jobs.window.from > 1 && !arguments->brief)
        warn_once("looked back to %s; --since gives any earlier runs",
                  label_time(jobs.window.from, "%F %R").text);
    int status = jobs.count ? EXIT_SUCCESS : EXIT_NO_DATA;
    warn_of_rrd(&jobs);
    if (jobs.count)
        qsort(jobs.items, jobs.count, sizeof *jobs.items, oldest_first);
    if (tree_is_outdated(tree))
        status = VIEW_AGAIN;
    else if (!jobs.count)
        warn_once("no data: no job %s; `accel-top usage --by job --since 7d` lists jobs%s",
                  arguments->job,
                  tree->journal->folder.fd < 0 ? ", which without a journal need ReportJobs true"
                                               : "");
    else if (arguments->output == OUTPUT_CSV)
        print_csv(hosts, &jobs);
    else
        print_jobs(tree, arguments, hosts, &jobs);
    jobs_free(&jobs);
    return status;
}
