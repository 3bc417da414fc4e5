#include "plugin/probes/probe_set.h"

#include "plugin/probes/signs.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* So many may be stuck outside any one device before no further probe is started. */
#define MAX_UNKILLABLE 2

static bool add_argument(struct probe_set *set, const char *flag, const char *name,
                         const char *value) {
    size_t at = 0;
    while (set->argv[at])
        at++;
    if (asprintf(&set->argv[at], "%s%s%s%s", flag, name, value ? "=" : "", value ? value : "") < 0)
        set->argv[at] = NULL;
    return set->argv[at];
}

bool probe_set_init(struct probe_set *set, const struct config *config, enum vendor_id vendor,
                    const char *probe) {
    const struct backend_config *backend = &config->backends[vendor];
    set->vendor = vendor;
    set->sysroot = config->sysroot;
    set->timeout_ns = backend->timeout_ns;
    set->backoff.interval_ns = backend->interval_ns;

    char interval[24];
    text_format(interval, sizeof interval, "%" PRIu64, backend->interval_ns);
    bool built = add_argument(set, "", probe, NULL) && add_argument(set, "--serve", "", interval) &&
                 add_argument(set, "--sysroot", "", config->sysroot) &&
                 add_argument(set, "--allocations", "", config->allocation_dir);
    uint32_t groups = config_groups(config);
    for (enum group group = 0; group < GROUP_COUNT; group++)
        if ((groups ^ DEFAULT_GROUPS) & GROUP_BIT(group))
            built &= add_argument(set, groups & GROUP_BIT(group) ? "--collect" : "--skip", "",
                                  group_names[group]);
    for (size_t i = 0; i < MAX_OPTIONS; i++)
        if (backend->options[i])
            built &=
                add_argument(set, "--set=", vendors[vendor].options[i].name, backend->options[i]);
    return built && add_argument(set, "", vendors[vendor].name, NULL);
}

void probe_set_free(struct probe_set *set) {
    leaving_free(&set->leaving);
    for (size_t i = 0; set->argv[i]; i++)
        free(set->argv[i]);
    answer_free(&set->delivery.answer);
    answer_free(&set->from_sides);
    events_free(&set->events);
}

static void replace_main(struct probe_set *set) {
    set->backoff.status.restarts++;
    leaving_add(&set->leaving, &set->main);
}

static bool decode(struct child *child, struct answer *answer) {
    child->asked_ns = 0;
    return answer_decode(child->input.bytes, child->input.length, answer);
}

static void refuse_probe(struct probe_set *set, const char *problem, const char *remedy) {
    char why[WHY_SIZE];
    text_format(why, sizeof why, "cannot run %s: %s. %s", set->argv[0], problem, remedy);
    backoff_wait(&set->backoff, TROUBLE_NO_PROBE, why, now_ns());
}

void delivery_replace(struct delivery *to, struct delivery *from) {
    if (to->answer.notices.bytes)
        buffer_add(&from->answer.notices, to->answer.notices.bytes);
    answer_free(&to->answer);
    *to = *from;
    *from = (struct delivery){0};
}

/* Moves a sample. If `to` has one of that position already, `replace` says which stays. */
static void move_sample(struct answer *to, struct sample *sample, bool replace) {
    size_t at = 0;
    while (at < to->count && to->samples[at].position != sample->position)
        at++;
    if (at < to->count ? !replace : !answer_add(to))
        return;
    sample_free(&to->samples[at]);
    to->samples[at] = *sample;
    *sample = (struct sample){0};
}

static void add_side_samples(struct probe_set *set, struct answer *answer) {
    struct answer *sides = &set->from_sides;
    for (size_t i = 0; sides->positions == answer->positions && i < sides->count; i++)
        move_sample(answer, &sides->samples[i], false);
    if (sides->notices.bytes)
        buffer_add(&answer->notices, sides->notices.bytes);
    answer_free(sides);
}

static void take_answer(struct probe_set *set) {
    struct delivery delivery = {.took_ns = now_ns() - set->main.asked_ns,
                                .first = !set->main.answers++};
    if (decode(&set->main, &delivery.answer))
        backoff_answered(&set->backoff, &delivery.answer, delivery.first ? 0 : delivery.took_ns,
                         now_ns());
    else
        refuse_probe(set, "it is of another version", "Restart collectd");
    set->wanted = false;
    if (set->backoff.status.trouble) {
        answer_free(&delivery.answer);
        answer_free(&set->from_sides);
        leaving_add(&set->leaving, &set->main);
        return;
    }
    if (delivery.answer.bloated) {
        set->backoff.status.recycles++;
        replace_main(set);
    }
    add_side_samples(set, &delivery.answer);
    delivery_replace(&set->delivery, &delivery);
    set->delivered = true;
}

static bool has_failed(const struct probe_set *set, const struct child *child) {
    return child->ended || now_ns() >= child_deadline(child, set->timeout_ns);
}

static void end_failed_main(struct probe_set *set) {
    struct child *child = &set->main;
    const struct progress *progress = child->progress;
    /* systemd sends SIGTERM to the probes together with collectd; that is no crash. */
    if (child->ended && progress->signal == SIGTERM)
        set->wanted = false;
    else if (child->input.length > MAX_ANSWER_BYTES)
        refuse_probe(set, "its answer is longer than 8 MiB, which is the limit",
                     "Run it by hand to see why");
    else if (child->ended && !progress->since_ns)
        refuse_probe(set, "it ended at once", "Run it by hand to see why, or restart collectd");
    else {
        backoff_failed(&set->backoff, child->ended ? EXCLUDED_CRASHED : EXCLUDED_HUNG, progress->at,
                       progress->positions, progress->signal, now_ns());
        if (child->ended && child_device(child) >= 0)
            buffer_format(&set->from_sides.notices,
                          "the probe crashed on device %d (signal %d), and was replaced\n",
                          progress->at, progress->signal);
    }
    leaving_add(&set->leaving, child);
}

static struct side *free_side(struct probe_set *set) {
    for (struct side *side = set->sides; side < set->sides + MAX_SIDES; side++)
        if (!side->child.pid)
            return side;
    return NULL;
}

/* The stalled probe stays with its device until Timeout, and a new one reads the others. */
static void leave_main_behind(struct probe_set *set) {
    int32_t at = child_device(&set->main);
    uint32_t positions = set->main.progress->positions;
    if (at < 0 || positions < 2 || positions > MAX_DEVICES ||
        now_ns() < child_deadline(&set->main, backoff_patience_ns(&set->backoff)))
        return;
    set->main.progress->cut_short = true;
    backoff_stalled(&set->backoff, (uint32_t)at, positions);
    struct side *side = free_side(set);
    if (side) {
        *side = (struct side){set->main, at, true};
        set->main = (struct child){0};
    } else
        leaving_add(&set->leaving, &set->main);
}

static void check_main(struct probe_set *set) {
    if (set->main.pid && child_receive(&set->main, &set->events))
        take_answer(set);
    if (set->main.pid && has_failed(set, &set->main))
        end_failed_main(set);
    if (set->main.pid)
        leave_main_behind(set);
}

/* `answer` is NULL if the probe failed. False if the probe is to end. */
static bool take_side_answer(struct probe_set *set, const struct side *side, struct answer *answer,
                             uint64_t took_ns) {
    uint32_t at = (uint32_t)side->purpose;
    if (!set->backoff.devices[at].isolated) /* the driver's list has changed */
        return false;
    if (!answer || answer->fault.kind) {
        backoff_side_failed(&set->backoff, side->child.ended ? EXCLUDED_CRASHED : EXCLUDED_HUNG, at,
                            now_ns());
        return false;
    }
    set->from_sides.positions = answer->positions;
    for (size_t i = 0; i < answer->count; i++)
        if (answer->samples[i].position == at)
            move_sample(&set->from_sides, &answer->samples[i], true);
    if (answer->notices.bytes)
        buffer_add(&set->from_sides.notices, answer->notices.bytes);
    return !backoff_side_answered(&set->backoff, at, took_ns) && !side->was_main &&
           !answer->bloated;
}

static void check_side(struct probe_set *set, struct side *side) {
    struct child *child = &side->child;
    struct answer answer = {0};
    bool arrived = child_receive(child, &set->events), goes_on = false;
    if (!arrived && !has_failed(set, child))
        return;
    uint64_t took_ns = now_ns() - child->asked_ns;
    struct answer *sound = arrived && decode(child, &answer) ? &answer : NULL;
    bool terminated = child->ended && child->progress->signal == SIGTERM;
    if (side->purpose != FOR_SEARCH)
        goes_on = !terminated && take_side_answer(set, side, sound, took_ns);
    else if (backoff_search_ended(&set->backoff, sound, now_ns()) && set->main.pid)
        replace_main(set);
    answer_free(&answer);
    if (!goes_on)
        leaving_add(&set->leaving, child);
}

/* A device that holds a probe in the kernel gets no other, even after a pause. */
static void note_stuck_probes(struct probe_set *set) {
    set->backoff.status.unkillable = 0;
    for (const struct child *it = set->leaving.at; it < set->leaving.at + set->leaving.count;
         it++) {
        int32_t at = child_device(it);
        uint32_t positions = it->progress->positions;
        if (!leaving_is_stuck(it))
            continue;
        set->backoff.status.unkillable++;
        if (at >= 0 && positions <= MAX_DEVICES && !set->options.paused)
            backoff_stuck(&set->backoff, (uint32_t)at, positions);
    }
}

/* Counts the leaving probes that are not at an isolated device, and so bear on every new probe. */
static size_t count_in_the_way(const struct probe_set *set, bool stuck) {
    size_t count = 0;
    for (const struct child *it = set->leaving.at; it < set->leaving.at + set->leaving.count;
         it++) {
        int32_t at = child_device(it);
        count += leaving_is_stuck(it) == stuck && (at < 0 || !set->backoff.devices[at].isolated);
    }
    return count;
}

/* Every running probe must find room when it comes to leave. */
static bool too_many_are_stuck(const struct probe_set *set) {
    return count_in_the_way(set, true) >= MAX_UNKILLABLE ||
           set->leaving.count + 1 + MAX_SIDES >= MAX_LEAVING;
}

static void ask(struct probe_set *set, struct child *child, int32_t purpose) {
    struct request request = {.refresh = set->options.refresh, .ignored = set->options.ignored};
    backoff_request(&set->backoff, purpose, &request);
    child_ask(child, &request);
}

static void start_side(struct probe_set *set, int32_t purpose) {
    if (!backoff_side_is_due(&set->backoff, purpose, set->options.devices_missing, now_ns()))
        return;
    for (const struct side *other = set->sides; other < set->sides + MAX_SIDES; other++)
        if (other->child.pid && other->purpose == purpose)
            return;
    struct side *side = free_side(set);
    if (!side || leaving_holds(&set->leaving, purpose) || too_many_are_stuck(set))
        return;
    *side = (struct side){.purpose = purpose};
    child_spawn(&side->child, set->argv); /* after a failure the next read tries again */
}

static void ask_all(struct probe_set *set) {
    ask(set, &set->main, FOR_MAIN);
    for (int32_t at = 0; at < (int32_t)set->backoff.status.positions; at++)
        start_side(set, at);
    start_side(set, FOR_SEARCH);
    for (struct side *side = set->sides; side < set->sides + MAX_SIDES; side++)
        if (side->child.pid && !side->child.asked_ns)
            ask(set, &side->child, side->purpose);
    set->options.refresh = false;
}

static const char *spawn_remedy(int error) {
    if (error == EACCES || error == EPERM)
        return "Its mode or SELinux forbids that; accel-probe doctor shows a denial, and the fix";
    if (error == ENOENT || error == ENOEXEC)
        return "Install accel-probe beside accel.so";
    return "Check collectd's limits on memory, processes and open files";
}

/* The request stays open only while a predecessor is on its way out. */
static void start_main(struct probe_set *set) {
    struct backoff *backoff = &set->backoff;
    if (!backoff_may_start(backoff, now_ns()))
        set->wanted = false;
    else if (backoff_needs_sign(backoff, now_ns()) && !signs_of_device(set->vendor, set->sysroot)) {
        backoff_found_no_sign(backoff, now_ns());
        set->wanted = false;
    } else if (count_in_the_way(set, false))
        return;
    else if (too_many_are_stuck(set)) {
        backoff_wait(backoff, TROUBLE_HUNG,
                     "no probe is started while two are stuck in the kernel. The driver needs "
                     "a reset or a reboot",
                     now_ns());
        set->wanted = false;
    } else {
        int error = child_spawn(&set->main, set->argv);
        if (error) {
            refuse_probe(set, strerror(error), spawn_remedy(error));
            set->wanted = false;
        }
    }
}

static void follow_pause(struct probe_set *set) {
    if (set->options.paused) {
        leaving_add(&set->leaving, &set->main);
        for (struct side *side = set->sides; side < set->sides + MAX_SIDES; side++)
            leaving_add(&set->leaving, &side->child);
        answer_free(&set->from_sides);
        backoff_reset(&set->backoff, TROUBLE_PAUSED, "paused while PauseFile exists");
        set->wanted = false;
    } else if (set->backoff.status.trouble == TROUBLE_PAUSED)
        backoff_reset(&set->backoff, TROUBLE_NONE, "");
}

/* A probe wakes nobody when it moves on to its next step, which may be allowed less time. */
static uint64_t next_look_ns(const struct child *child, uint64_t allowed_ns) {
    uint64_t deadline_ns = child_deadline(child, allowed_ns), now = now_ns();
    if (!child->asked_ns)
        return UINT64_MAX;
    return deadline_ns > now ? min_u64(deadline_ns, now + allowed_ns) : now + allowed_ns / 4;
}

uint64_t probe_set_step(struct probe_set *set) {
    follow_pause(set);
    check_main(set);
    for (struct side *side = set->sides; side < set->sides + MAX_SIDES; side++)
        if (side->child.pid)
            check_side(set, side);
    uint64_t next_ns = leaving_check(&set->leaving);
    note_stuck_probes(set);
    if (set->wanted && !set->main.pid)
        start_main(set);
    if (set->wanted && set->main.pid && !set->main.asked_ns)
        ask_all(set);
    next_ns = min_u64(next_ns, next_look_ns(&set->main, backoff_patience_ns(&set->backoff)));
    next_ns = min_u64(next_ns, next_look_ns(&set->main, set->timeout_ns));
    for (struct side *side = set->sides; side < set->sides + MAX_SIDES; side++)
        next_ns = min_u64(next_ns, next_look_ns(&side->child, set->timeout_ns));
    return next_ns;
}

static size_t add_descriptor(const struct child *child, struct pollfd *fds, size_t count) {
    if (child->pid)
        fds[count++] = (struct pollfd){.fd = child_descriptor(child), .events = POLLIN};
    return count;
}

size_t probe_set_descriptors(const struct probe_set *set,
                             struct pollfd fds[PROBE_SET_DESCRIPTORS]) {
    size_t count = add_descriptor(&set->main, fds, 0);
    for (size_t i = 0; i < MAX_SIDES; i++)
        count = add_descriptor(&set->sides[i].child, fds, count);
    for (size_t i = 0; i < set->leaving.count; i++)
        count = add_descriptor(&set->leaving.at[i], fds, count);
    return count;
}

pid_t probe_set_any_probe(const struct probe_set *set) {
    for (size_t i = 0; i < MAX_SIDES; i++)
        if (set->sides[i].child.pid)
            return set->sides[i].child.pid;
    return set->leaving.count ? set->leaving.at->pid : set->main.pid;
}

bool probe_set_is_quiet(const struct probe_set *set) {
    for (size_t i = 0; i < set->leaving.count; i++)
        if (!set->leaving.at[i].killed)
            return false;
    return set->options.paused;
}
