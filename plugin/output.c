#include "plugin/collectd.h"

#include "plugin/lead_in.h"
#include "plugin/output.h"
#include "plugin/schema/name.h"
#include "plugin/schema/text.h"
#include "plugin/schema/thread.h"

#define MAX_WAITING_MESSAGES 2048
#define DRAIN_NS (300 * MILLISECOND_NS)

struct held_value {
    struct source source;
    const char *type;
    value_t value;
    struct lead_in lead_in;
    char instance[NAME_SIZE], type_instance[NAME_SIZE];
};

/* collectd's writers wake for the first value that is queued, and sleep whenever they catch up. So
 * values are held back and handed over in bursts. */
static struct values_held new_gauges, new_totals;

static struct {
    pthread_mutex_t lock; /* it is held for each dispatch, to keep a series in order */
    struct values_held values;
    bool has_thread;
} lead_ins = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void dispatch(value_list_t *list, struct held_value *it, uint64_t time_ns) {
    list->time = NS_TO_CDTIME_T(time_ns);
    list->interval = NS_TO_CDTIME_T(it->source.interval_ns);
    list->values = &it->value;
    text_copy(list->plugin, sizeof list->plugin, it->source.plugin);
    text_copy(list->plugin_instance, sizeof list->plugin_instance, it->instance);
    text_copy(list->type, sizeof list->type, it->type);
    text_copy(list->type_instance, sizeof list->type_instance, it->type_instance);
    plugin_dispatch_values(list);
}

static struct held_value *add_value(struct values_held *values) {
    struct held_value *grown = array_grow(values->at, values->count, sizeof *grown);
    if (!grown)
        return NULL;
    values->at = grown;
    return &grown[values->count++];
}

/* Sends the next value of the lead-in at this place, and drops it after its last. */
static void step_lead_in(value_list_t *list, size_t at, uint64_t unix_ns) {
    struct held_value *it = &lead_ins.values.at[at];
    uint64_t time_ns = lead_in_next_ns(&it->lead_in, unix_ns);
    dispatch(list, it, time_ns);
    if (time_ns == it->lead_in.last_ns)
        *it = lead_ins.values.at[--lead_ins.values.count];
}

static void *send_lead_ins(void *unused) {
    value_list_t list = {.values_len = 1};
    for (bool any = true; any;) {
        nanosleep(&(struct timespec){.tv_nsec = LEAD_IN_TICK_NS}, NULL);
        pthread_mutex_lock(&lead_ins.lock);
        for (size_t at = lead_ins.values.count; at--;)
            step_lead_in(&list, at, clock_ns(CLOCK_REALTIME));
        any = lead_ins.has_thread = lead_ins.values.count;
        pthread_mutex_unlock(&lead_ins.lock);
    }
    return unused;
}

static void begin_lead_in(const struct held_value *value) {
    struct held_value *added = add_value(&lead_ins.values);
    pthread_t thread;
    if (added)
        *added = *value;
    if (!lead_ins.has_thread && thread_start(&thread, send_lead_ins, NULL) == 0)
        lead_ins.has_thread = pthread_detach(thread) == 0;
}

/* A series' next value may come early, and cuts its lead-in short. */
static void end_lead_in(value_list_t *list, const struct held_value *next) {
    for (size_t at = lead_ins.values.count; at--;) {
        const struct held_value *it = &lead_ins.values.at[at];
        if (strcmp(it->instance, next->instance) == 0 &&
            strcmp(it->source.plugin, next->source.plugin) == 0 &&
            strcmp(it->type_instance, next->type_instance) == 0)
            step_lead_in(list, at, UINT64_MAX);
    }
}

void output_send(struct values_held *values) {
    value_list_t list = {.values_len = 1};
    pthread_mutex_lock(&lead_ins.lock);
    for (size_t i = 0; i < values->count; i++) {
        struct held_value *it = &values->at[i];
        end_lead_in(&list, it);
        if (it->lead_in.last_ns)
            begin_lead_in(it);
        else
            dispatch(&list, it, it->source.time_ns);
    }
    pthread_mutex_unlock(&lead_ins.lock);
    free(values->at);
    *values = (struct values_held){0};
}

void output_take(struct values_held *gauges, struct values_held *totals) {
    *gauges = new_gauges;
    *totals = new_totals;
    new_gauges = new_totals = (struct values_held){0};
}

static void hold(struct values_held *values, const struct source *source, const char *type,
                 const char *instance, value_t value) {
    struct held_value *it = add_value(values);
    if (!it)
        return;
    it->lead_in = (struct lead_in){0};
    it->source = *source;
    it->type = type;
    it->value = value;
    text_copy(it->instance, sizeof it->instance, source->instance);
    text_copy(it->type_instance, sizeof it->type_instance, instance);
}

void output_gauge(const struct source *source, const char *type, const char *instance,
                  double value) {
    hold(&new_gauges, source, type, instance, (value_t){.gauge = value});
}

void output_derive(const struct source *source, const char *type, const char *instance,
                   uint64_t total) {
    hold(&new_totals, source, type, instance,
         (value_t){.derive = (derive_t)min_u64(total, INT64_MAX)});
}

void output_derive_again(const struct source *source, const char *type, const char *instance,
                         uint64_t total, uint64_t after_ns) {
    size_t at = new_totals.count;
    output_derive(source, type, instance, total);
    if (at < new_totals.count)
        new_totals.at[at].lead_in =
            (struct lead_in){after_ns, source->time_ns, source->interval_ns, false};
}

void output_sum(const struct source *source, const char *type, const char *instance, double sum) {
    hold(&new_totals, source, type, instance, (value_t){.gauge = sum});
}

/* A log line, or a notification if that has a severity. */
struct message {
    struct message *next;
    int level;
    char line[1000];
    notification_t notification;
};

static struct {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct message *first, *last;
    size_t count, dropped;
    bool open;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void deliver(const struct message *message) {
    if (message->notification.severity)
        plugin_dispatch_notification(&message->notification);
    else
        plugin_log(message->level, "accel plugin: %s", message->line);
}

static void *deliver_queue(void *unused) {
    pthread_mutex_lock(&queue.lock);
    while (queue.open || queue.first) {
        struct message *message = queue.first;
        if (!message) {
            pthread_cond_wait(&queue.changed, &queue.lock);
            continue;
        }
        queue.first = message->next;
        size_t dropped = --queue.count ? 0 : queue.dropped;
        queue.dropped -= dropped;
        pthread_mutex_unlock(&queue.lock);
        deliver(message);
        free(message);
        if (dropped)
            ERROR("accel plugin: %zu messages were dropped while the log was blocked", dropped);
        pthread_mutex_lock(&queue.lock);
    }
    pthread_mutex_unlock(&queue.lock);
    return unused;
}

static void post(const struct message *message) {
    pthread_mutex_lock(&queue.lock);
    bool open = queue.open;
    struct message *copy = open && queue.count < MAX_WAITING_MESSAGES ? malloc(sizeof *copy) : NULL;
    if (copy) {
        *copy = *message;
        *(queue.count++ ? &queue.last->next : &queue.first) = copy;
        queue.last = copy;
        pthread_cond_signal(&queue.changed);
    }
    queue.dropped += open && !copy;
    pthread_mutex_unlock(&queue.lock);
    if (!open)
        deliver(message);
}

void output_start(void) {
    pthread_mutex_lock(&queue.lock);
    queue.open = thread_start(&queue.thread, deliver_queue, NULL) == 0;
    pthread_mutex_unlock(&queue.lock);
}

void output_stop(void) {
    pthread_mutex_lock(&lead_ins.lock);
    free(lead_ins.values.at);
    lead_ins.values = (struct values_held){0};
    pthread_mutex_unlock(&lead_ins.lock);

    struct timespec until = to_timespec(clock_ns(CLOCK_REALTIME) + DRAIN_NS);
    pthread_mutex_lock(&queue.lock);
    bool was_open = queue.open;
    queue.open = false;
    pthread_cond_signal(&queue.changed);
    pthread_mutex_unlock(&queue.lock);
    if (!was_open || pthread_timedjoin_np(queue.thread, NULL, &until) == 0)
        return;
    pthread_mutex_lock(&queue.lock);
    for (struct message *message; (message = queue.first); free(message))
        queue.first = message->next;
    pthread_mutex_unlock(&queue.lock);
}

void output_log(int level, const char *format, ...) {
    struct message message = {.level = level};
    FORMAT_ARGUMENTS(message.line, format);
    text_printable(message.line, sizeof message.line, message.line);
    post(&message);
}

void output_notify(int level, const char *plugin, const char *instance, enum event_type type,
                   uint32_t code, const char *text) {
    struct message message = {.notification = {.severity = NOTIF_OKAY, .time = cdtime()}};
    notification_t *it = &message.notification;
    if (level <= LOG_WARNING)
        it->severity = level == LOG_WARNING ? NOTIF_WARNING : NOTIF_FAILURE;
    text_copy(it->host, sizeof it->host, hostname_g);
    text_copy(it->plugin, sizeof it->plugin, plugin);
    text_copy(it->plugin_instance, sizeof it->plugin_instance, instance);
    text_copy(it->type, sizeof it->type, event_type_names[type]);
    text_format(it->type_instance, sizeof it->type_instance, "%u", code);
    text_printable(it->message, sizeof it->message, text);
    post(&message);
}
