/* Whether hosts are fit for work: one line, and the exit status of a Nagios plugin. */
#include "cli/draw/rows.h"
#include "cli/model/snapshot/from_rrd.h"
#include "cli/views/views.h"

#include <string.h>

#define FINDINGS_SHOWN 8
#define FINDING_SIZE (WHY_SIZE + 200)

/* The texts are those of the worst verdict so far. */
struct findings {
    enum verdict verdict;
    char text[FINDINGS_SHOWN * (FINDING_SIZE + 2)];
    size_t count;
};

/* Of the devices whose data is fresh. */
struct check_figures {
    int devices, warning, critical, measured;
    double load_sum, power, heat;
};

int check_print(enum verdict verdict, const char *text, const char *perfdata) {
    static const char *const words[] = {"OK", "WARNING", "CRITICAL", "UNKNOWN"};
    printf("ACCEL %s: ", words[verdict]);
    /* Nagios takes what follows a bar for performance data. */
    for (; *text; text++)
        putchar(*text == '|' ? '/' : *text);
    puts(perfdata);
    return verdict;
}

static void find(struct findings *all, enum verdict verdict, const char *format, ...)
    PRINTF_LIKE(3);

static void find(struct findings *all, enum verdict verdict, const char *format, ...) {
    static const int gravities[] = {
        [VERDICT_OK] = 0, [VERDICT_UNKNOWN] = 1, [VERDICT_WARNING] = 2, [VERDICT_CRITICAL] = 3};
    char text[FINDING_SIZE];
    FORMAT_ARGUMENTS(text, format);
    if (gravities[verdict] > gravities[all->verdict])
        *all = (struct findings){.verdict = verdict};
    size_t length = strlen(all->text);
    if (verdict == all->verdict && all->count++ < FINDINGS_SHOWN)
        text_format(all->text + length, sizeof all->text - length, "%s%s", length ? "; " : "",
                    text);
}

static enum verdict verdict_of(enum state state) {
    if (state == STATE_UNKNOWN)
        return VERDICT_UNKNOWN;
    if (state >= STATE_CRITICAL)
        return VERDICT_CRITICAL;
    return state == STATE_WARNING ? VERDICT_WARNING : VERDICT_OK;
}

static void find_state(struct findings *all, const struct snapshot *host, const char *kind,
                       const char *name, enum state state, const char *why) {
    find(all, verdict_of(state), "%s %s%s %s%s%s%s", host->name, kind, name, state_names[state],
         *why ? " (" : "", why, *why ? ")" : "");
}

static void judge_state(struct findings *all, const struct snapshot *host,
                        const struct accelerator *device) {
    struct label flags = flags_label(device, false).words;
    const char *why =
        *device->reason || device->state < STATE_WARNING ? device->reason : flags.text;
    if (device->state == STATE_UNKNOWN)
        find(all, VERDICT_UNKNOWN, "%s %s has no state", host->name, device->name);
    else if (device->state != STATE_OK)
        find_state(all, host, "", device->name, device->state, why);
}

/* What was written before this machine started is stale, however long the interval is. */
static int64_t booted_at(const struct snapshot *host) {
    if (host->past || !is_this_machine(host->of->short_name))
        return 0;
    return host->time - (int64_t)(clock_ns(CLOCK_BOOTTIME) / SECOND_NS);
}

static void count_device(struct check_figures *figures, const struct accelerator *device) {
    double load = device->values[SERIES_UTILIZATION];
    figures->devices++;
    figures->warning += verdict_of(device->state) == VERDICT_WARNING;
    figures->critical += verdict_of(device->state) == VERDICT_CRITICAL;
    figures->measured += !isnan(load);
    figures->load_sum = add_known(figures->load_sum, load);
    figures->power = add_known(figures->power, device->values[SERIES_POWER]);
    figures->heat = fmax(figures->heat, accelerator_temperature(device));
}

static void judge_host(struct findings *all, struct check_figures *figures,
                       const struct snapshot *host, int expected) {
    int64_t boot = booted_at(host);
    int fresh = 0, delayed = 0;
    bool alive = false;
    const struct accelerator *silent = NULL;
    for (size_t i = 0; i < host->device_count; i++) {
        const struct accelerator *device = &host->devices[i];
        if (device->state_is_fresh && device->state_time >= boot) {
            judge_state(all, host, device);
            count_device(figures, device);
            fresh++;
        } else {
            silent = device;
            delayed += device->age_s <= CACHE_SPREAD_S;
        }
    }
    for (size_t i = 0; i < host->backend_count; i++) {
        const struct backend_state *backend = &host->backends[i];
        if (backend->stale || backend->updated < boot || backend->state == STATE_UNKNOWN)
            continue;
        alive = true;
        if (backend->state >= STATE_WARNING)
            find_state(all, host, BACKEND_PREFIX, backend->name, backend->state, backend->reason);
    }
    /* A device that is only as late as a write cache can make it is not missing. */
    if ((fresh || alive) && fresh + delayed < expected)
        find(all, VERDICT_CRITICAL, "%s has %d of %d devices", host->name, fresh, expected);
    else if (silent && (!expected || fresh < expected))
        find(all, VERDICT_UNKNOWN, "the data of %s%s%s is %s", host->name, fresh ? " " : "",
             fresh ? silent->name : "", label_age(silent->age_s).text);
    else if (!fresh)
        find(all, VERDICT_UNKNOWN, "%s has no data%s", host->name,
             host->of->source_count ? " of any device" : "");
}

static struct label perfdata_value(double value, const char *unit) {
    return isnan(value) ? label("U") : label("%.0f%s", value, unit);
}

/* Always the same labels, since a grapher makes its file from the first line that it sees. */
static void format_perfdata(char *text, size_t size, const struct check_figures *figures,
                            size_t hosts, int expected) {
    text_format(text, size,
                " | hosts=%zu devices=%d;;%s;0 warning=%d;0;;0 critical=%d;;0;0 "
                "utilization=%s;;;0;100 power=%s temperature=%s",
                hosts, figures->devices, expected ? label("%zu:", hosts * expected).text : "",
                figures->warning, figures->critical,
                perfdata_value(figures->load_sum / figures->measured, "%").text,
                perfdata_value(figures->power, "").text, perfdata_value(figures->heat, "").text);
}

int view_check(const struct tree *tree, const struct arguments *arguments, struct hosts hosts) {
    struct findings all = {0};
    struct check_figures figures = {.load_sum = UNKNOWN, .power = UNKNOWN, .heat = UNKNOWN};
    struct snapshot_scope scope = {.until = arguments->until,
                                   .depth = arguments->perfdata ? DEPTH_SUMMARY : DEPTH_STATES};
    if (!arguments->hosts.count && tree->hosts.count > 1 &&
        !is_this_machine(hosts.items->short_name))
        return check_print(VERDICT_UNKNOWN, "none of the hosts here is this machine; give --host",
                           "");
    flush_first(tree, arguments, hosts, arguments->perfdata ? SUMMARY_FILES : "*/gauge-state");
    for (size_t i = 0; i < hosts.count; i++) {
        struct snapshot host;
        snapshot_load(&host, tree, &hosts.items[i], scope);
        judge_host(&all, &figures, &host, arguments->expect);
        snapshot_free(&host);
    }
    char line[sizeof all.text + 400], perfdata[400] = "";
    struct label more = {""};
    if (all.count > FINDINGS_SHOWN)
        more = label("; and %zu more", all.count - FINDINGS_SHOWN);
    if (all.verdict == VERDICT_OK)
        text_format(line, sizeof line, "%d device%s on %s%s%s%s", figures.devices,
                    figures.devices == 1 ? "" : "s",
                    hosts.count > 1 ? label("%zu hosts", hosts.count).text : hosts.items->name,
                    all.count ? "; " : "", all.text, more.text);
    else
        text_format(line, sizeof line, "%s%s", all.text, more.text);
    if (arguments->perfdata)
        format_perfdata(perfdata, sizeof perfdata, &figures, hosts.count, arguments->expect);
    return check_print(all.verdict, line, perfdata);
}
