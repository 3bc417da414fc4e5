#include "plugin/probes/probe_set.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A process that has outlived SIGKILL this long is stuck in the kernel. */
#define DYING_NS (500 * MILLISECOND_NS)

static bool add_argument(struct watch *watch, const char *flag, const char *name,
                         const char *value) {
    size_t at = 0;
    while (watch->argv[at])
        at++;
    if (asprintf(&watch->argv[at], "%s%s%s%s", flag, name, value ? "=" : "", value ? value : "") <
        0)
        watch->argv[at] = NULL;
    return watch->argv[at];
}

bool watch_init(struct watch *watch, const struct config *config, enum vendor_id vendor,
                const char *probe) {
    const struct backend_config *backend = &config->backends[vendor];
    watch->timeout_ns = backend->timeout_ns;
    watch->policy.interval_ns = backend->interval_ns;

    bool built = add_argument(watch, "", probe, NULL) && add_argument(watch, "--serve", "", NULL) &&
                 add_argument(watch, "--sysroot", "", config->sysroot);
    uint32_t groups = config_groups(config);
    for (enum group group = 0; group < GROUP_COUNT; group++)
        if ((groups ^ DEFAULT_GROUPS) & GROUP_BIT(group))
            built &= add_argument(watch, groups & GROUP_BIT(group) ? "--collect" : "--skip", "",
                                  group_names[group]);
    for (size_t i = 0; i < MAX_OPTIONS; i++)
        if (backend->options[i])
            built &=
                add_argument(watch, "--set=", vendors[vendor].options[i].name, backend->options[i]);
    return built && add_argument(watch, "", vendors[vendor].name, NULL);
}

void watch_free(struct watch *watch) {
    for (size_t i = 0; i < MAX_LEAVING; i++)
        if (watch->leaving[i].pid)
            child_abandon(&watch->leaving[i]);
    for (size_t i = 0; watch->argv[i]; i++)
        free(watch->argv[i]);
    answer_free(&watch->delivery.answer);
}

static size_t count_leaving(const struct watch *watch) {
    size_t count = 0;
    for (size_t i = 0; i < MAX_LEAVING; i++)
        count += watch->leaving[i].pid != 0;
    return count;
}

/* There is always a free slot: nothing starts while MAX_UNKILLABLE are leaving. */
static void dismiss(struct watch *watch, struct child *child) {
    for (size_t i = 0; child->pid && i < MAX_LEAVING; i++)
        if (!watch->leaving[i].pid) {
            child_stop(child);
            watch->leaving[i] = *child;
            *child = (struct child){0};
        }
}

static void replace_main(struct watch *watch) {
    watch->policy.standing.restarts++;
    dismiss(watch, &watch->main);
}

static bool decode(struct child *child, struct answer *answer) {
    child->asked_ns = 0;
    return answer_decode(child->input.bytes, child->input.length, answer);
}

static void refuse_probe(struct watch *watch, const char *problem, const char *remedy) {
    char why[WHY_SIZE];
    text_format(why, sizeof why, "cannot run %s: %s. %s", watch->argv[0], problem, remedy);
    policy_back_off(&watch->policy, TROUBLE_NO_PROBE, why, now_ns());
}

void delivery_replace(struct delivery *to, struct delivery *from) {
    if (to->answer.notices.bytes)
        buffer_add(&from->answer.notices, to->answer.notices.bytes);
    answer_free(&to->answer);
    *to = *from;
    *from = (struct delivery){0};
}

static void take_answer(struct watch *watch) {
    struct delivery delivery = {.took_ns = now_ns() - watch->main.asked_ns,
                                .first = !watch->main.answers++};
    if (decode(&watch->main, &delivery.answer))
        policy_answered(&watch->policy, &delivery.answer, now_ns());
    else
        refuse_probe(watch, "it is of another version", "Restart collectd");
    watch->wanted = false;
    if (watch->policy.standing.trouble) {
        answer_free(&delivery.answer);
        dismiss(watch, &watch->main);
        return;
    }
    if (delivery.answer.bloated) {
        watch->policy.standing.recycles++;
        replace_main(watch);
    }
    delivery_replace(&watch->delivery, &delivery);
    watch->delivered = true;
}

static bool has_failed(const struct watch *watch, const struct child *child) {
    return child->ended || now_ns() >= child_deadline(child, watch->timeout_ns);
}

static void tend_main(struct watch *watch) {
    struct child *main = &watch->main;
    if (main->pid && child_receive(main))
        take_answer(watch);
    if (!main->pid || !has_failed(watch, main))
        return;
    const struct progress *progress = main->progress;
    /* systemd sends SIGTERM to the probes together with collectd; that is no crash. */
    if (main->ended && progress->signal == SIGTERM)
        watch->wanted = false;
    else if (main->input.length > MAX_ANSWER_BYTES)
        refuse_probe(watch, "its answer is longer than 8 MiB, which is the limit",
                     "If so many processes are real, add Skip \"processes\"");
    else if (main->ended && !progress->since_ns)
        refuse_probe(watch, "it ended at once", "Run it by hand to see why, or restart collectd");
    else
        policy_failed(&watch->policy, main->ended ? ASIDE_CRASHED : ASIDE_HUNG, progress->at,
                      progress->positions, progress->signal, now_ns());
    dismiss(watch, main);
}

static void tend_trial(struct watch *watch) {
    struct child *trial = &watch->trial;
    struct answer answer = {0};
    if (!trial->pid)
        return;
    bool arrived = child_receive(trial);
    if (!arrived && !has_failed(watch, trial))
        return;
    bool sound = arrived && decode(trial, &answer);
    if (policy_trial_ended(&watch->policy, watch->trial_for, sound ? &answer : NULL, now_ns()) &&
        watch->main.pid)
        replace_main(watch);
    answer_free(&answer);
    dismiss(watch, trial);
}

/* Returns when the next of them needs attention. */
static uint64_t tend_leaving(struct watch *watch) {
    uint64_t next_ns = UINT64_MAX;
    watch->policy.standing.unkillable = 0;
    for (struct child *child = watch->leaving; child < watch->leaving + MAX_LEAVING; child++) {
        if (!child->pid || child_reap(child))
            continue;
        uint64_t due_ns = child->kill_ns + (child->killed ? DYING_NS : 0);
        if (child->killed && now_ns() >= due_ns)
            watch->policy.standing.unkillable++;
        else
            next_ns = min_u64(next_ns, due_ns);
    }
    return next_ns;
}

static void ask(struct watch *watch, struct child *child, int32_t trial) {
    struct request request = {.ignored = watch->wish.ignored};
    policy_request(&watch->policy, trial, &request);
    child_ask(child, &request);
}

static void start_trial(struct watch *watch) {
    if (watch->trial.pid || count_leaving(watch) >= MAX_UNKILLABLE)
        return;
    watch->trial_for = policy_next_trial(&watch->policy, watch->wish.devices_missing, now_ns());
    if (watch->trial_for == TRIAL_NONE)
        return;
    if (child_spawn(&watch->trial, watch->argv) == 0)
        ask(watch, &watch->trial, watch->trial_for);
    else
        policy_trial_ended(&watch->policy, watch->trial_for, NULL, now_ns());
}

/* The wish stays open only while a predecessor is on its way out. */
static void start_main(struct watch *watch) {
    struct policy *policy = &watch->policy;
    if (!policy_may_start(policy, now_ns()))
        watch->wanted = false;
    else if (policy->standing.unkillable >= MAX_UNKILLABLE) {
        policy_back_off(policy, TROUBLE_HUNG,
                        "no probe is started while two are stuck in the kernel. The driver needs "
                        "a reset or a reboot",
                        now_ns());
        watch->wanted = false;
    } else if (count_leaving(watch) == policy->standing.unkillable) {
        int error = child_spawn(&watch->main, watch->argv);
        if (error) {
            refuse_probe(watch, strerror(error), "Install accel-probe beside accel.so");
            watch->wanted = false;
        }
    }
}

static void follow_pause(struct watch *watch) {
    if (watch->wish.paused) {
        dismiss(watch, &watch->main);
        dismiss(watch, &watch->trial);
        policy_reset(&watch->policy, TROUBLE_PAUSED, "paused while PauseFile exists");
        watch->wanted = false;
    } else if (watch->policy.standing.trouble == TROUBLE_PAUSED)
        policy_reset(&watch->policy, TROUBLE_NONE, "");
}

uint64_t watch_step(struct watch *watch) {
    follow_pause(watch);
    tend_main(watch);
    tend_trial(watch);
    uint64_t next_ns = tend_leaving(watch);
    if (watch->wanted && !watch->main.pid)
        start_main(watch);
    if (watch->wanted && watch->main.pid && !watch->main.asked_ns) {
        ask(watch, &watch->main, TRIAL_NONE);
        start_trial(watch);
    }
    const struct child *active[] = {&watch->main, &watch->trial};
    for (size_t i = 0; i < COUNT_OF(active); i++)
        /* The allowance shrinks when a probe leaves AT_START, which wakes nobody. */
        if (active[i]->asked_ns)
            next_ns = min_u64(next_ns, min_u64(child_deadline(active[i], watch->timeout_ns),
                                               now_ns() + watch->timeout_ns));
    return next_ns;
}

void watch_descriptors(const struct watch *watch, struct pollfd fds[WATCH_DESCRIPTORS]) {
    for (size_t i = 0; i < WATCH_DESCRIPTORS; i++) {
        const struct child *child = i == 0   ? &watch->main
                                    : i == 1 ? &watch->trial
                                             : &watch->leaving[i - 2];
        fds[i] = (struct pollfd){.fd = child->pid ? child_descriptor(child) : -1, .events = POLLIN};
    }
}

bool watch_is_quiet(const struct watch *watch) {
    for (size_t i = 0; i < MAX_LEAVING; i++)
        if (watch->leaving[i].pid && !watch->leaving[i].killed)
            return false;
    return !watch->main.pid && !watch->trial.pid;
}
