#include "plugin/probes/probe_set.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A process that has outlived SIGKILL this long is stuck in the kernel. */
#define DYING_NS (500 * MILLISECOND_NS)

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
    set->timeout_ns = backend->timeout_ns;
    set->backoff.interval_ns = backend->interval_ns;

    char interval[24];
    text_format(interval, sizeof interval, "%" PRIu64, backend->interval_ns);
    bool built = add_argument(set, "", probe, NULL) && add_argument(set, "--serve", "", interval) &&
                 add_argument(set, "--sysroot", "", config->sysroot);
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
    for (size_t i = 0; i < MAX_LEAVING; i++)
        if (set->leaving[i].pid)
            child_abandon(&set->leaving[i]);
    for (size_t i = 0; set->argv[i]; i++)
        free(set->argv[i]);
    answer_free(&set->delivery.answer);
}

static size_t count_leaving(const struct probe_set *set) {
    size_t count = 0;
    for (size_t i = 0; i < MAX_LEAVING; i++)
        count += set->leaving[i].pid != 0;
    return count;
}

/* There is always a free slot: nothing starts while MAX_UNKILLABLE are leaving. */
static void dismiss(struct probe_set *set, struct child *child) {
    for (size_t i = 0; child->pid && i < MAX_LEAVING; i++)
        if (!set->leaving[i].pid) {
            child_stop(child);
            set->leaving[i] = *child;
            *child = (struct child){0};
        }
}

static void replace_main(struct probe_set *set) {
    set->backoff.status.restarts++;
    dismiss(set, &set->main);
}

static bool decode(struct child *child, struct answer *answer) {
    child->asked_ns = 0;
    struct events events = {0};
    events_decode(&child->input, &events);
    events_free(&events);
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

static void take_answer(struct probe_set *set) {
    struct delivery delivery = {.took_ns = now_ns() - set->main.asked_ns,
                                .first = !set->main.answers++};
    if (decode(&set->main, &delivery.answer))
        backoff_answered(&set->backoff, &delivery.answer, now_ns());
    else
        refuse_probe(set, "it is of another version", "Restart collectd");
    set->wanted = false;
    if (set->backoff.status.trouble) {
        answer_free(&delivery.answer);
        dismiss(set, &set->main);
        return;
    }
    if (delivery.answer.bloated) {
        set->backoff.status.recycles++;
        replace_main(set);
    }
    delivery_replace(&set->delivery, &delivery);
    set->delivered = true;
}

static bool has_failed(const struct probe_set *set, const struct child *child) {
    return child->ended || now_ns() >= child_deadline(child, set->timeout_ns);
}

static void check_main(struct probe_set *set) {
    struct child *main = &set->main;
    if (main->pid && child_receive(main))
        take_answer(set);
    if (!main->pid || !has_failed(set, main))
        return;
    const struct progress *progress = main->progress;
    /* systemd sends SIGTERM to the probes together with collectd; that is no crash. */
    if (main->ended && progress->signal == SIGTERM)
        set->wanted = false;
    else if (main->input.length > MAX_ANSWER_BYTES)
        refuse_probe(set, "its answer is longer than 8 MiB, which is the limit",
                     "If so many processes are real, add Skip \"processes\"");
    else if (main->ended && !progress->since_ns)
        refuse_probe(set, "it ended at once", "Run it by hand to see why, or restart collectd");
    else
        backoff_failed(&set->backoff, main->ended ? EXCLUDED_CRASHED : EXCLUDED_HUNG, progress->at,
                       progress->positions, progress->signal, now_ns());
    dismiss(set, main);
}

static void check_trial(struct probe_set *set) {
    struct child *trial = &set->trial;
    struct answer answer = {0};
    if (!trial->pid)
        return;
    bool arrived = child_receive(trial);
    if (!arrived && !has_failed(set, trial))
        return;
    bool sound = arrived && decode(trial, &answer);
    if (backoff_trial_ended(&set->backoff, set->trial_for, sound ? &answer : NULL, now_ns()) &&
        set->main.pid)
        replace_main(set);
    answer_free(&answer);
    dismiss(set, trial);
}

/* Returns when the next of them needs attention. */
static uint64_t check_leaving(struct probe_set *set) {
    uint64_t next_ns = UINT64_MAX;
    set->backoff.status.unkillable = 0;
    for (struct child *child = set->leaving; child < set->leaving + MAX_LEAVING; child++) {
        if (!child->pid || child_reap(child))
            continue;
        uint64_t due_ns = child->kill_ns + (child->killed ? DYING_NS : 0);
        if (child->killed && now_ns() >= due_ns)
            set->backoff.status.unkillable++;
        else
            next_ns = min_u64(next_ns, due_ns);
    }
    return next_ns;
}

static void ask(struct probe_set *set, struct child *child, int32_t trial) {
    struct request request = {.ignored = set->options.ignored};
    backoff_request(&set->backoff, trial, &request);
    child_ask(child, &request);
}

static void start_trial(struct probe_set *set) {
    if (set->trial.pid || count_leaving(set) >= MAX_UNKILLABLE)
        return;
    set->trial_for = backoff_next_trial(&set->backoff, set->options.devices_missing, now_ns());
    if (set->trial_for == TRIAL_NONE)
        return;
    if (child_spawn(&set->trial, set->argv) == 0)
        ask(set, &set->trial, set->trial_for);
    else
        backoff_trial_ended(&set->backoff, set->trial_for, NULL, now_ns());
}

/* The request stays open only while a predecessor is on its way out. */
static void start_main(struct probe_set *set) {
    struct backoff *backoff = &set->backoff;
    if (!backoff_may_start(backoff, now_ns()))
        set->wanted = false;
    else if (backoff->status.unkillable >= MAX_UNKILLABLE) {
        backoff_wait(backoff, TROUBLE_HUNG,
                     "no probe is started while two are stuck in the kernel. The driver needs "
                     "a reset or a reboot",
                     now_ns());
        set->wanted = false;
    } else if (count_leaving(set) == backoff->status.unkillable) {
        int error = child_spawn(&set->main, set->argv);
        if (error) {
            refuse_probe(set, strerror(error), "Install accel-probe beside accel.so");
            set->wanted = false;
        }
    }
}

static void follow_pause(struct probe_set *set) {
    if (set->options.paused) {
        dismiss(set, &set->main);
        dismiss(set, &set->trial);
        backoff_reset(&set->backoff, TROUBLE_PAUSED, "paused while PauseFile exists");
        set->wanted = false;
    } else if (set->backoff.status.trouble == TROUBLE_PAUSED)
        backoff_reset(&set->backoff, TROUBLE_NONE, "");
}

uint64_t probe_set_step(struct probe_set *set) {
    follow_pause(set);
    check_main(set);
    check_trial(set);
    uint64_t next_ns = check_leaving(set);
    if (set->wanted && !set->main.pid)
        start_main(set);
    if (set->wanted && set->main.pid && !set->main.asked_ns) {
        ask(set, &set->main, TRIAL_NONE);
        start_trial(set);
    }
    const struct child *active[] = {&set->main, &set->trial};
    for (size_t i = 0; i < COUNT_OF(active); i++)
        /* The allowance shrinks when a probe leaves AT_START, which wakes nobody. */
        if (active[i]->asked_ns)
            next_ns = min_u64(next_ns, min_u64(child_deadline(active[i], set->timeout_ns),
                                               now_ns() + set->timeout_ns));
    return next_ns;
}

void probe_set_descriptors(const struct probe_set *set, struct pollfd fds[PROBE_SET_DESCRIPTORS]) {
    const struct child *active[] = {&set->main, &set->trial};
    for (size_t i = 0; i < PROBE_SET_DESCRIPTORS; i++) {
        const struct child *child = i < 2 ? active[i] : &set->leaving[i - 2];
        fds[i] = (struct pollfd){.fd = child->pid ? child_descriptor(child) : -1, .events = POLLIN};
    }
}

bool probe_set_is_quiet(const struct probe_set *set) {
    for (size_t i = 0; i < MAX_LEAVING; i++)
        if (set->leaving[i].pid && !set->leaving[i].killed)
            return false;
    return !set->main.pid && !set->trial.pid;
}
