#include "backends/probe/verify/verify.h"

#include "backends/backend.h"
#include "backends/probe/inspect.h"
#include "backends/probe/verify/table.h"
#include "backends/shared/timing.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_SECONDS 5
#define LEAST_SECONDS 1
#define BETWEEN_READS_MS 250

static struct verify_options options;

/* Of all backends. A device is verified if a figure agrees with the tool's and none differs. */
static struct verify_totals { unsigned verified, differing, unverified; } * totals;

/* What the child gathers. The tool's round i runs between our reads i and i + 1. */
static const struct tool *tool;
static char tool_path[PATH_MAX];
static struct answer reads[ROUNDS + 1];
static struct tool_listing listings[ROUNDS];
static struct energy_watch watches[MAX_DEVICES]; /* in the order of reads[0] */

static const char *backend_name(void) {
    return vendors[settings.vendor].name;
}

static void choose_tool(void) {
    if (!options.tool)
        tool = tool_find(tool_path);
    else if (text_format(tool_path, sizeof tool_path, "%s", options.tool))
        tool = tool_at(tool_path);
}

/* Our own read of no device is no reason to skip the first round: the tool may see some. */
static void run_rounds(struct inspection *shared, char why[REASON_SIZE]) {
    for (size_t round = 0; round < ROUNDS; round++) {
        isolate_waiting(shared, true);
        tool_run(tool, tool_path, &listings[round], why);
        if (!listings[round].count || !reads[0].count)
            return;
        isolate_sleep(shared, BETWEEN_READS_MS);
        isolate_read_all(shared, &reads[round + 1]);
    }
}

/* False if no device has both a counter and watts. */
static bool watch_once(struct inspection *shared, struct answer *answer) {
    bool any = false;
    isolate_read_all(shared, answer);
    for (size_t i = 0; i < reads[0].count; i++) {
        const struct sample *sample = find_sample(answer, reads[0].samples[i].key);
        if (sample && *sample->key)
            any |= energy_watch_add(&watches[i], sample);
    }
    return any;
}

static void watch_energy(struct inspection *shared) {
    struct answer answer = {0};
    isolate_waiting(shared, false);
    bool any = watch_once(shared, &answer);
    for (uint64_t start_ns = now_ns(); any && to_seconds(now_ns() - start_ns) < options.seconds;) {
        isolate_sleep(shared, BETWEEN_READS_MS);
        watch_once(shared, &answer);
    }
    answer_free(&answer);
}

static bool is_same_device(const struct listed_device *listed, const struct sample *sample) {
    if (tool->format.bus_name)
        return *listed->bus && strcmp(listed->bus, sample->info[INFO_BUS]) == 0;
    return strcmp(listed->id, sample->label) == 0;
}

static double their_figure(size_t round, const struct sample *sample, enum series_id id) {
    for (size_t i = 0; i < listings[round].count; i++)
        if (is_same_device(&listings[round].devices[i], sample))
            return listings[round].devices[i].figures[id];
    return NAN;
}

static double our_figure(size_t read, const char *key, enum series_id id) {
    const struct sample *sample = find_sample(&reads[read], key);
    if (!sample)
        return NAN;
    bool has_module = sample->readings[SERIES_POWER_MODULE].status == STATUS_VALUE;
    if (id == SERIES_POWER && tool->shows_module_power && has_module)
        return compare_figure(sample, SERIES_POWER_MODULE);
    return compare_figure(sample, id);
}

static struct comparison compare_series(const struct sample *sample, enum series_id id) {
    double ours[ROUNDS + 1], theirs[ROUNDS];
    for (size_t i = 0; i <= ROUNDS; i++)
        ours[i] = our_figure(i, sample->key, id);
    for (size_t i = 0; i < ROUNDS; i++)
        theirs[i] = their_figure(i, sample, id);
    struct comparison comparison = compare_rounds(id, ours, theirs);
    /* We asked, and got an error or nonsense. A tool's 0 often means that it did too. */
    bool ours_is_broken = sample->readings[id].status >= STATUS_FAILED;
    bool theirs_is_sound = comparison.theirs > 0 && series_in_range(id, comparison.theirs);
    if (comparison.agreement == AGREEMENT_ONLY_THEIRS && ours_is_broken && theirs_is_sound)
        comparison.agreement = AGREEMENT_DIFFERS;
    return comparison;
}

static void judge_device(FILE *out, const struct sample *sample, const struct energy_watch *watch) {
    bool listed = false, agrees = false;
    for (size_t i = 0; i < listings->count && *sample->key; i++)
        listed |= is_same_device(&listings->devices[i], sample);
    print_device_heading(out, sample, listed ? tool->name : NULL);
    if (listings->count && !listed)
        fprintf(out, "  %s does not list it\n", tool->name);
    struct comparison energy = energy_watch_compare(watch);
    bool differs = energy.agreement == AGREEMENT_DIFFERS;
    for (enum series_id id = 0; id < SERIES_COUNT && listed; id++) {
        struct comparison comparison = compare_series(sample, id);
        print_comparison(out, id, &comparison);
        agrees |= comparison.agreement == AGREEMENT_AGREES;
        differs |= comparison.agreement == AGREEMENT_DIFFERS;
    }
    print_energy(out, &energy, watch->seconds);
    if (differs)
        totals->differing++;
    else if (agrees)
        totals->verified++;
    else
        totals->unverified++;
}

/* AMD's tools list each partition of a card, as a further function at the card's address. */
static bool is_one_of_ours(const struct listed_device *listed) {
    for (const struct sample *sample = reads->samples; sample < reads->samples + reads->count;
         sample++) {
        size_t slot = strcspn(listed->bus, ".");
        if (is_same_device(listed, sample) ||
            (slot && strncmp(listed->bus, sample->info[INFO_BUS], slot + 1) == 0))
            return true;
    }
    return false;
}

/* Those that hung or crashed are missing from our reads too, and have been counted. */
static void judge_missing(FILE *out) {
    size_t missing = 0, blamed = reads->positions - reads->count;
    for (size_t i = 0; i < listings->count; i++)
        missing += !is_one_of_ours(&listings->devices[i]);
    if (missing <= blamed)
        return;
    fprintf(out, "%s: %s lists devices that we do not see: %zu\n", backend_name(), tool->name,
            missing - blamed);
    totals->unverified += (unsigned)(missing - blamed);
}

static void ask_tool(struct inspection *shared, FILE *out) {
    char why[REASON_SIZE], names[64];
    choose_tool();
    bool is_our_source = tool && tool->may_be_our_source && !timing_saw_library();
    if (tool && !is_our_source)
        run_rounds(shared, why);
    if (!reads->count || listings->count)
        return;
    tool_list(names, sizeof names);
    fprintf(out, "%s: nothing to compare with: ", backend_name());
    if (is_our_source)
        fprintf(out, "our readings come from %s itself\n", tool->name);
    else if (tool)
        fprintf(out, "%s %s\n", tool->name, why);
    else if (*names)
        fprintf(out, "no tool (%s) was found or given with --tool\n", names);
    else
        fputs("verify knows no tool of this vendor\n", out);
}

/* The fault's own text can hold paths, and so a user's name. */
static void judge_fault(FILE *out, const struct fault *fault) {
    bool broken = fault->kind == FAULT_BROKEN;
    fprintf(out, "%s: %s; \"accel-probe %s\" says why\n", backend_name(),
            broken ? "its driver does not work" : "no device", backend_name());
    totals->unverified += broken;
}

static void verify_backend(struct inspection *shared, FILE *out) {
    /* Notices, and what vendor libraries print, can name processes. */
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    timing_enable();
    isolate_read_all(shared, reads);
    if (reads->count) { /* loads need two reads */
        isolate_sleep(shared, BETWEEN_READS_MS);
        isolate_read_all(shared, reads);
    }
    ask_tool(shared, out);
    if (reads->count)
        watch_energy(shared);

    isolate_waiting(shared, true);
    if (!reads->positions)
        judge_fault(out, &reads->fault);
    for (size_t i = 0; i < reads->count; i++) {
        judge_device(out, &reads->samples[i], &watches[i]);
        isolate_done(shared, out, &reads->samples[i]);
    }
    judge_missing(out);
    if (reads->count)
        print_slowest_calls(out);
}

static void count_accident(int32_t at, const char *text) {
    inspect_accident(at, text);
    totals->unverified++;
}

static bool conclude(void) {
    bool passed = totals->verified && !totals->differing && !totals->unverified;
    const char *verdict = passed ? "PASSED" : "NOT VERIFIED";
    printf("%s. Devices that agree: %u; that differ: %u; with nothing to compare: %u\n",
           totals->differing ? "FAILED" : verdict, totals->verified, totals->differing,
           totals->unverified);
    return passed;
}

const struct task *verify_begin(const struct verify_options *given) {
    static const struct task task = {verify_backend, count_accident, conclude};
    options = *given;
    if (options.seconds <= 0)
        options.seconds = DEFAULT_SECONDS;
    if (options.seconds < LEAST_SECONDS)
        options.seconds = LEAST_SECONDS;
    totals = isolate_share(sizeof *totals);
    puts("accel-probe " ACCEL_VERSION " verify");
    return &task;
}
