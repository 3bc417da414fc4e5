#include "plugin/probes/supervisor.h"

#include "plugin/schema/thread.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define WAIT_NS (250 * MILLISECOND_NS)
#define ONLY_READ_WAIT_NS (600 * SECOND_NS)
#define MAX_WAITERS 2
/* After a late answer each callback sends the one before, which leaves no gap but is an interval
 * old. Catching up costs one sample, so it is done only once answers have been quick this often. */
#define QUICK_TO_CATCH_UP 60

struct mailbox {
    struct probe_set set; /* only the thread touches this; the lock guards the rest */
    struct read_options options;
    bool has_new_request;
    bool busy; /* the last request has had no answer or refusal yet */
    struct outcome outcome;
    bool has_let_go; /* it is paused, and no probe is left */
    pid_t probe;     /* any that is */
    unsigned quick;
    /* Only the backend's read callback touches these. */
    const char *const *awaited_signs; /* NULL once its driver may be there */
    const char *sysroot;
};

static struct {
    pthread_t thread;
    int wakeup_fd;
    pthread_mutex_t lock; /* for what follows; never held while blocked */
    pthread_cond_t served;
    struct mailbox *mailboxes[VENDOR_COUNT]; /* NULL for backends that are off */
    unsigned waiters;
    bool stopping;
    _Atomic uint64_t pauses_asked;
    bool waiter_may_go_on; /* only the thread touches this */
} self = {.lock = PTHREAD_MUTEX_INITIALIZER, .wakeup_fd = -1};

static void fetch_request(struct probe_set *set, struct mailbox *mailbox) {
    if (mailbox->has_new_request) {
        mailbox->options.refresh |= set->options.refresh; /* that no probe was asked for yet */
        set->options = mailbox->options;
        set->wanted = true;
        mailbox->has_new_request = false;
    }
    set->options.paused |= self.stopping;
}

static void post_outcome(struct probe_set *set, struct mailbox *mailbox) {
    struct outcome *outcome = &mailbox->outcome;
    outcome->status = set->backoff.status;
    events_move(&outcome->events, &set->events);
    if (set->delivered) {
        delivery_replace(&outcome->delivery, &set->delivery);
        outcome->delivered = true;
        set->delivered = false;
    }
    mailbox->probe = probe_set_any_probe(set);
    mailbox->has_let_go = set->options.paused && !mailbox->probe;
    bool was_busy = mailbox->busy;
    mailbox->busy = set->wanted || mailbox->has_new_request;
    self.waiter_may_go_on |= was_busy && !mailbox->busy;
}

static bool exchange_mail(void (*exchange)(struct probe_set *, struct mailbox *)) {
    pthread_mutex_lock(&self.lock);
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        if (self.mailboxes[id])
            exchange(&self.mailboxes[id]->set, self.mailboxes[id]);
    bool stopping = self.stopping;
    pthread_mutex_unlock(&self.lock);
    return stopping;
}

static void *supervise(void *unused) {
    (void)unused;
    for (;;) {
        struct pollfd fds[1 + VENDOR_COUNT * PROBE_SET_DESCRIPTORS] = {{self.wakeup_fd, POLLIN, 0}};
        nfds_t count = 1;
        uint64_t next_ns = UINT64_MAX;
        bool done = exchange_mail(fetch_request);
        for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
            if (self.mailboxes[id]) {
                next_ns = min_u64(next_ns, probe_set_step(&self.mailboxes[id]->set));
                count += probe_set_descriptors(&self.mailboxes[id]->set, fds + count);
                done &= probe_set_is_quiet(&self.mailboxes[id]->set);
            }
        if (done)
            return NULL;
        exchange_mail(post_outcome);
        if (self.waiter_may_go_on)
            pthread_cond_broadcast(&self.served);
        self.waiter_may_go_on = false;

        uint64_t left_ms = (next_ns - min_u64(next_ns, now_ns())) / MILLISECOND_NS + 1;
        eventfd_t wakeups;
        if (poll(fds, count, (int)min_u64(left_ms, INT32_MAX)) > 0 && fds[0].revents)
            eventfd_read(self.wakeup_fd, &wakeups);
    }
}

static void release(void) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        if (!self.mailboxes[id])
            continue;
        probe_set_free(&self.mailboxes[id]->set);
        answer_free(&self.mailboxes[id]->outcome.delivery.answer);
        events_free(&self.mailboxes[id]->outcome.events);
        free(self.mailboxes[id]);
        self.mailboxes[id] = NULL;
    }
    if (self.wakeup_fd >= 0)
        close(self.wakeup_fd);
    self.wakeup_fd = -1;
}

static int start_thread(void) {
    condition_init(&self.served);
    int error = thread_start(&self.thread, supervise, NULL);
    if (!error)
        pthread_setname_np(self.thread, "accel");
    return error;
}

int supervisor_start(const struct config *config, const char *probe) {
    self.stopping = false;
    self.wakeup_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int error = self.wakeup_fd < 0 ? errno : 0;
    for (enum vendor_id id = 0; !error && id < VENDOR_COUNT; id++) {
        if (!config->backends[id].enabled)
            continue;
        self.mailboxes[id] = calloc(1, sizeof(struct mailbox));
        if (!self.mailboxes[id] || !probe_set_init(&self.mailboxes[id]->set, config, id, probe))
            error = ENOMEM;
        else {
            self.mailboxes[id]->awaited_signs = vendor_signs[id];
            self.mailboxes[id]->sysroot = config->sysroot;
        }
    }
    if (!error)
        error = start_thread();
    if (error)
        release();
    return error;
}

void supervisor_stop(void) {
    pthread_mutex_lock(&self.lock);
    self.stopping = true;
    pthread_mutex_unlock(&self.lock);
    eventfd_write(self.wakeup_fd, 1);
    pthread_join(self.thread, NULL);
    release();
}

uint64_t supervisor_pauses_asked(void) {
    return self.pauses_asked;
}

bool supervisor_pause(struct buffer *why) {
    bool all_let_go = true;
    pthread_mutex_lock(&self.lock);
    self.pauses_asked++;
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        struct mailbox *mailbox = self.mailboxes[id];
        if (!mailbox)
            continue;
        if (!mailbox->options.paused) {
            mailbox->options.paused = mailbox->has_new_request = true;
            mailbox->has_let_go = false;
        }
        if (!mailbox->has_let_go && all_let_go)
            buffer_format(why, "a probe of %s, process %d, has not ended", vendors[id].name,
                          mailbox->probe);
        all_let_go &= mailbox->has_let_go;
    }
    pthread_mutex_unlock(&self.lock);
    eventfd_write(self.wakeup_fd, 1);
    return all_let_go;
}

static void await_answer(const struct mailbox *mailbox) {
    /* The supervisor gives up on a probe by itself, so the long wait ends too. */
    struct timespec until =
        to_timespec(now_ns() + (mailbox->options.only_read ? ONLY_READ_WAIT_NS : WAIT_NS));
    self.waiters++;
    while (mailbox->busy && pthread_cond_timedwait(&self.served, &self.lock, &until) == 0)
        continue;
    self.waiters--;
}

static void take_outcome(struct mailbox *mailbox, struct outcome *outcome) {
    outcome->status = mailbox->outcome.status;
    events_move(&outcome->events, &mailbox->outcome.events);
    if (!mailbox->outcome.delivered)
        return;
    delivery_replace(&outcome->delivery, &mailbox->outcome.delivery);
    outcome->delivered = true;
    mailbox->outcome.delivered = false;
}

/* A host that has never had the driver pays for no probe, and does not wake the thread. */
bool supervisor_awaits_driver(enum vendor_id vendor) {
    struct mailbox *mailbox = self.mailboxes[vendor];
    for (const char *const *sign = mailbox->awaited_signs; sign && *sign; sign++) {
        char path[PATH_MAX];
        text_join(path, sizeof path, mailbox->sysroot, '/', *sign);
        if (access(path, F_OK) == 0 || errno != ENOENT)
            mailbox->awaited_signs = NULL;
    }
    return mailbox->awaited_signs;
}

void supervisor_exchange(enum vendor_id vendor, const struct read_options *options, bool patient,
                         struct outcome *outcome) {
    struct mailbox *mailbox = self.mailboxes[vendor];
    *outcome = (struct outcome){0};
    if (!options->paused && options->awaits_driver) {
        outcome->status.trouble = TROUBLE_ABSENT;
        text_copy(outcome->status.why, WHY_SIZE,
                  "its kernel driver is not loaded. If this host has such devices, load it");
        return;
    }
    pthread_mutex_lock(&self.lock);
    take_outcome(mailbox, outcome);
    /* A pause is granted at once, whatever the probe is doing. */
    bool worth_waiting = patient && (!mailbox->busy || options->paused);
    if (outcome->delivered) {
        bool quick = outcome->delivery.took_ns < WAIT_NS / 2 && self.waiters < MAX_WAITERS;
        mailbox->quick = quick ? mailbox->quick + 1 : 0;
        worth_waiting &= mailbox->quick >= QUICK_TO_CATCH_UP || options->paused ||
                         (outcome->delivery.first && !outcome->status.restarts);
    }
    mailbox->options = *options;
    /* A read that looked for PauseFile just before it was made must not end that pause. */
    mailbox->options.paused |= options->pauses_asked != self.pauses_asked;
    mailbox->has_new_request = mailbox->busy = true;
    /* The thread is woken outside the lock, so that it does not wake only to wait for the lock. */
    pthread_mutex_unlock(&self.lock);
    eventfd_write(self.wakeup_fd, 1);
    pthread_mutex_lock(&self.lock);
    if (worth_waiting && self.waiters < MAX_WAITERS) {
        await_answer(mailbox);
        take_outcome(mailbox, outcome);
        mailbox->quick = 0;
    }
    pthread_mutex_unlock(&self.lock);
}
