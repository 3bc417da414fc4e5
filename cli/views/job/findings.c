#include "cli/views/job/findings.h"

#include "cli/draw/format.h"
#include "plugin/schema/condition.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* A shorter job may never have got past its start. */
#define SHORTEST_S 600

/* Shares of the time for which it had a device. */
#define UNUSED_BELOW 0.01
#define LOW_LOAD_BELOW 0.3
#define MOSTLY_ABSENT_BELOW 0.5 /* held */
#define NEEDS_THE_SPEED_ABOVE 0.9
#define SLOWED_FROM 0.05
#define SLOWED_FROM_S 300

#define LOW_MEMORY_BELOW 0.2

#define SAY(findings, type, ...) \
    text_format((findings)->texts[type], sizeof(findings)->texts[type], __VA_ARGS__)

const char *const finding_names[FINDING_TYPES] = {"hardware_fault", "slowed", "unused_device",
                                                  "low_utilization", "low_memory"};

enum device_verdict { DEVICE_UNJUDGED, DEVICE_UNUSED, DEVICE_USED, DEVICE_VERDICTS };

static bool is_a_gpu(const char *device) {
    static const char *const makers[] = {"nvidia", "amd", "intel", "jetson"};
    for (size_t i = 0; i < COUNT_OF(makers); i++)
        if (text_starts(device, makers[i]))
            return true;
    return false;
}

const char *devices_word(const struct job_devices *devices, size_t count) {
    bool are_gpus = true, are_instances = true;
    for (size_t i = 0; i < devices->count; i++) {
        are_gpus &= is_a_gpu(devices->items[i].device) && !*devices->items[i].part;
        are_instances &= text_starts(devices->items[i].part, "mig");
    }
    if (are_gpus)
        return count == 1 ? "GPU" : "GPUs";
    if (are_instances)
        return count == 1 ? "MIG instance" : "MIG instances";
    return count == 1 ? "device" : "devices";
}

static double busy_share(const struct use_amounts *amounts) {
    return amount_known(amounts, USED_BUSY) / amounts_had_ms(amounts);
}

/* Work that others did on it may be the job's own, in a container that has left its cgroup. */
static enum device_verdict judge(const struct job_device *device) {
    const struct job_figures *figures = &device->figures;
    double load = busy_share(&figures->whole);
    bool is_shared = device->others_busy_ms > UNUSED_BELOW * amounts_had_ms(&figures->whole);
    if (figures->from_rrd || period_length(figures->time) < SHORTEST_S || !isfinite(load) ||
        is_shared)
        return DEVICE_UNJUDGED;
    return load < UNUSED_BELOW ? DEVICE_UNUSED : DEVICE_USED;
}

/* A device that does not answer may only be busy. */
static bool is_a_fault(const struct incident *it) {
    return it->severity == SEVERITY_FAILURE && !incident_is_state(it, STATE_UNRESPONSIVE) &&
           !incident_may_be_a_programs(it);
}

/* An event tells more than the state that follows, and one of a single device more than what it
 * brings on the others. 0 tells most. */
static int vagueness(const struct incident *it, const struct incidents *events) {
    if (incident_lasts(it))
        return 2;
    for (const struct incident *other = events->items; other < events->items + events->count;
         other++)
        if (other->code == it->code && !strcmp(other->type, it->type) &&
            strcmp(other->device, it->device) != 0)
            return 1;
    return 0;
}

static bool find_fault(struct job_findings *findings, const struct incidents *events) {
    const struct incident *fault = NULL;
    int least_vague = INT_MAX;
    const char *blame = "The hardware failed, not the job";
    for (size_t i = 0; i < events->count; i++) {
        const struct incident *it = &events->items[i];
        if (least_vague && is_a_fault(it) && vagueness(it, events) < least_vague) {
            least_vague = vagueness(it, events);
            fault = it;
        }
        if (incident_may_be_a_programs(it))
            blame = "A device failed, perhaps through the program";
    }
    if (!fault)
        return false;
    struct label what = label_incident(fault);
    bool has_details = *fault->text && strcmp(fault->text, what.text) != 0;
    SAY(findings, FINDING_HARDWARE_FAULT,
        "%s: %s on %s %s %s at %s%s%s%s. If the job failed or its results look wrong, run it "
        "again, and tell your administrator",
        blame, fault->device, fault->host, incident_lasts(fault) ? "became" : "had",
        incident_is(fault, EVENT_ECC) ? "memory errors" : what.text,
        label_time(fault->from, "%b %d %R").text, has_details ? " (" : "",
        has_details ? fault->text : "", has_details ? ")" : "");
    return true;
}

/* The time for which an episode held while the job worked on its device. */
static struct period slowed_by(const struct incident *it, const struct job_devices *devices) {
    for (size_t i = 0; condition_of_type(it->type) && i < devices->count; i++) {
        const struct job_device *device = &devices->items[i];
        if (!strcmp(device->host, it->host) && !strcmp(device->device, it->device) &&
            judge(device) != DEVICE_UNUSED)
            return period_shared(device->figures.time, (struct period){it->from, it->to});
    }
    return (struct period){0, 0};
}

static bool find_slowing(struct job_findings *findings, struct period time,
                         const struct job_devices *devices, const struct incidents *events) {
    const struct incident *longest = NULL;
    struct periods slowed = {0};
    int64_t longest_s = 0;
    for (size_t i = 0; i < events->count; i++) {
        struct period period = slowed_by(&events->items[i], devices);
        if (period_length(period))
            *APPEND(slowed.items, slowed.count) = period;
        if (period_length(period) > longest_s) {
            longest_s = period_length(period);
            longest = &events->items[i];
        }
    }
    periods_join(&slowed);
    int64_t slowed_s = periods_overlap_s(&slowed, time);
    free(slowed.items);
    if (!longest || slowed_s < SLOWED_FROM_S ||
        (double)slowed_s < SLOWED_FROM * (double)period_length(time))
        return false;
    SAY(findings, FINDING_SLOWED,
        "The hardware slowed it for %s, which is not the job's fault: %s on %s was %s%s%s%s. Tell "
        "your administrator",
        label_duration(slowed_s / 60 * 60).text, longest->device, longest->host,
        condition_of_type(longest->type)->begins + strlen("is "), *longest->text ? " (" : "",
        longest->text, *longest->text ? ")" : "");
    return true;
}

/* The job's devices, by what it made of them. */
struct device_tally {
    size_t counts[DEVICE_VERDICTS];
    struct use_amounts amounts[DEVICE_VERDICTS];
    size_t hosts, unused_hosts;
    size_t most_needed; /* on any one host */
};

static struct device_tally tally_of(const struct job_devices *devices) {
    struct device_tally tally = {0};
    for (size_t i = 0, needed = 0; i < devices->count; i++) {
        const struct job_device *it = &devices->items[i];
        enum device_verdict verdict = judge(it);
        tally.counts[verdict]++;
        amounts_add(&tally.amounts[verdict], &it->figures.whole, 1);
        needed += verdict != DEVICE_UNUSED;
        if (i + 1 < devices->count && it[1].host == it->host)
            continue;
        tally.hosts++;
        tally.unused_hosts += !needed;
        tally.most_needed = max_u64(tally.most_needed, needed);
        needed = 0;
    }
    return tally;
}

static struct label advise_fewer(const struct device_tally *tally, size_t needed) {
    if (!needed)
        return label("Check that the program is set up to use one, or ask for none");
    if (tally->unused_hosts)
        return label("It worked on only %zu of its %zu hosts: start it on each, or ask for %zu",
                     tally->hosts - tally->unused_hosts, tally->hosts, needed);
    if (tally->hosts > 1 && tally->most_needed * tally->hosts == needed)
        return label("Ask for %zu on each host", tally->most_needed);
    return label("Ask for %zu", needed);
}

static void find_unused(struct job_findings *findings, const struct job_devices *devices,
                        const struct device_tally *tally) {
    size_t count = devices->count, unused = tally->counts[DEVICE_UNUSED];
    if (!unused)
        return;
    struct label which = label("%zu of its %zu", unused, count);
    if (unused == count)
        which = count == 1 ? label("Its") : label("Its %zu", count);
    bool worked_a_minute = tally->amounts[DEVICE_UNUSED].of[USED_BUSY] >= 60e3 * (double)unused;
    SAY(findings, FINDING_UNUSED_DEVICE, "%s %s did %s. %s", which.text,
        devices_word(devices, count), worked_a_minute ? "next to nothing" : "nothing",
        advise_fewer(tally, count - unused).text);
}

/* "Its GPU", or "The 2 GPUs that it used". */
static struct label those_used(const struct job_devices *devices, size_t used) {
    const char *word = devices_word(devices, used);
    if (used == devices->count)
        return label("Its %s", word);
    return used == 1 ? label("The %s that it used", word)
                     : label("The %zu %s that it used", used, word);
}

static void find_low_load(struct job_findings *findings, const struct job_devices *devices,
                          const struct device_tally *tally) {
    const struct use_amounts *amounts = &tally->amounts[DEVICE_USED];
    size_t used = tally->counts[DEVICE_USED];
    double load = busy_share(amounts), held = amounts->of[USED_HELD] / amounts_had_ms(amounts);
    if (!(load < LOW_LOAD_BELOW))
        return;
    struct label advice = label("Load data faster (more CPU cores, larger batches), or ask for %s",
                                used == 1 ? "a smaller or shared one" : "fewer");
    if (held < MOSTLY_ABSENT_BELOW)
        advice = label("No process was on %s for %.0f%% of the time: do that part in a job "
                       "without %s",
                       used == 1 ? "it" : "them", 100 * (1 - held), devices_word(devices, 2));
    SAY(findings, FINDING_LOW_UTILIZATION, "%s had a mean load of %.0f%%. %s",
        those_used(devices, used).text, 100 * load, advice.text);
}

static void find_low_memory(struct job_findings *findings, const struct job_devices *devices,
                            const struct device_tally *tally) {
    double peak = 0, least_total = INFINITY;
    for (const struct job_device *it = devices->items; it < devices->items + devices->count; it++) {
        if (judge(it) != DEVICE_USED)
            continue;
        if (!(it->figures.peak_memory > 0 && it->memory_total > 0))
            return;
        peak = fmax(peak, it->figures.peak_memory);
        least_total = fmin(least_total, it->memory_total);
    }
    if (peak < LOW_MEMORY_BELOW * least_total &&
        busy_share(&tally->amounts[DEVICE_USED]) <= NEEDS_THE_SPEED_ABOVE)
        SAY(findings, FINDING_LOW_MEMORY,
            "It used at most %s of a %s's %s. Ask for one with less memory, or for a part of one",
            label_value(peak, "B").text, devices_word(devices, 1),
            label_value(least_total, "B").text);
}

/* A job that the hardware has stopped or slowed is not blamed for what it then left undone. */
struct job_findings findings_of(const struct whole_job *job, const struct job_devices *devices,
                                const struct incidents *events) {
    struct job_findings findings = {0};
    if (name_is_reserved(job->job))
        return findings;
    bool has_fault = find_fault(&findings, events);
    if (period_length(job->figures.time) < SHORTEST_S)
        return findings;
    bool is_slowed = find_slowing(&findings, job->figures.time, devices, events);
    if (has_fault)
        return findings;
    struct device_tally tally = tally_of(devices);
    find_unused(&findings, devices, &tally);
    if (is_slowed || tally.counts[DEVICE_UNJUDGED] || !tally.counts[DEVICE_USED])
        return findings;
    find_low_load(&findings, devices, &tally);
    find_low_memory(&findings, devices, &tally);
    return findings;
}
