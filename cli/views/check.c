/* Whether hosts are fit for work: one line, and the exit status of a Nagios plugin. */
#include "cli/draw/rows.h"
#include "cli/views/views.h"

#include <string.h>

#define FINDINGS_SHOWN 8
#define FINDING_SIZE (WHY_SIZE + 200)

/* The texts are those of the worst verdict so far. */
struct findings {
    enum verdict verdict;
    char text[FINDINGS_SHOWN * (FINDING_SIZE + 2)];
    size_t count, devices;
};

int check_print(enum verdict verdict, const char *text) {
    static const char *const words[] = {"OK", "WARNING", "CRITICAL", "UNKNOWN"};
    printf("ACCEL %s: ", words[verdict]);
    /* Nagios takes what follows a bar for performance data. */
    for (; *text; text++)
        putchar(*text == '|' ? '/' : *text);
    putchar('\n');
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
        *all = (struct findings){.verdict = verdict, .devices = all->devices};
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
    if (host->past || !is_this_machine(host->folder))
        return 0;
    return host->time - (int64_t)(clock_ns(CLOCK_BOOTTIME) / SECOND_NS);
}

static void judge_host(struct findings *all, const struct snapshot *host, int expected) {
    int64_t boot = booted_at(host);
    int fresh = 0, delayed = 0;
    bool alive = false;
    const struct accelerator *silent = NULL;
    for (size_t i = 0; i < host->device_count; i++) {
        const struct accelerator *device = &host->devices[i];
        if (device->state_is_fresh && device->state_time >= boot) {
            judge_state(all, host, device);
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
        alive |= backend->state != STATE_PAUSED;
        if (backend->state >= STATE_WARNING)
            find_state(all, host, BACKEND_PREFIX, backend->name, backend->state, backend->reason);
    }
    all->devices += fresh;
    /* A device that is only as late as a write cache can make it is not missing. */
    if ((fresh || alive) && fresh + delayed < expected)
        find(all, VERDICT_CRITICAL, "%s has %d of %d devices", host->name, fresh, expected);
    else if (silent && (!expected || fresh < expected))
        find(all, VERDICT_UNKNOWN, "the data of %s%s%s is %s old", host->name, fresh ? " " : "",
             fresh ? silent->name : "", label_duration(silent->age_s).text);
    else if (!fresh)
        find(all, VERDICT_UNKNOWN, "%s has no data of any device", host->name);
}

int view_check(const struct tree *tree, const struct arguments *arguments, struct names hosts) {
    struct findings all = {0};
    if (!arguments->host && tree->hosts.count > 1 && !is_this_machine(*hosts.items))
        return check_print(VERDICT_UNKNOWN, "none of the hosts here is this machine; give --host");
    if (tree->lacks_a_host)
        find(&all, VERDICT_UNKNOWN, "a host of --host has no data");
    flush_first(tree, arguments, hosts, "*/gauge-state");
    for (size_t i = 0; i < hosts.count; i++) {
        struct snapshot host;
        snapshot_load(&host, tree, hosts.items[i],
                      (struct snapshot_scope){.until = arguments->until, .depth = DEPTH_STATES});
        judge_host(&all, &host, arguments->expect);
        snapshot_free(&host);
    }
    char line[sizeof all.text + 400], where[FILE_NAME_SIZE];
    struct label more = {""};
    if (all.count > FINDINGS_SHOWN)
        more = label("; and %zu more", all.count - FINDINGS_SHOWN);
    text_printable(where, sizeof where,
                   hosts.count > 1 ? label("%zu hosts", hosts.count).text : *hosts.items);
    if (all.verdict == VERDICT_OK)
        text_format(line, sizeof line, "%zu device%s on %s%s%s%s", all.devices,
                    all.devices == 1 ? "" : "s", where, all.count ? "; " : "", all.text, more.text);
    else
        text_format(line, sizeof line, "%s%s", all.text, more.text);
    return check_print(all.verdict, line);
}
