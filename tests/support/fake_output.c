#include "tests/support/fake_output.h"

#include "plugin/lead_in.h"
#include "plugin/output.h"
#include "plugin/schema/name.h"

#include <fnmatch.h>

static struct sent table[16384]; /* open addressing */
static size_t used[COUNT_OF(table) / 2], used_count;
static struct buffer log_lines, notifications;

void (*fake_output_tap)(const struct sent *series);

void fake_output_reset(void) {
    while (used_count)
        table[used[--used_count]] = (struct sent){.count = 0};
    buffer_free(&log_lines);
    buffer_free(&notifications);
}

void fake_output_forget_times(void) {
    for (size_t i = 0; i < used_count; i++)
        table[used[i]].time_ns = 0;
}

static struct sent *slot_of(const char *name) {
    size_t at = text_hash(name) % COUNT_OF(table);
    while (table[at].count && strcmp(table[at].name, name) != 0)
        at = (at + 1) % COUNT_OF(table);
    return &table[at];
}

static void require_safe(const char *field) {
    char safe[NAME_SIZE];
    name_field(safe, "", field);
    if (!*field || strcmp(safe, field) != 0)
        fail_msg("\"%s\" is no safe name", field);
}

static void record(const struct source *source, const char *type, const char *instance,
                   double value, bool total) {
    char name[sizeof table->name];
    require_safe(source->instance);
    require_safe(instance);
    text_format(name, sizeof name, "%s-%s/%s-%s", source->plugin, source->instance, type, instance);
    struct sent *series = slot_of(name);
    if (isinf(value) ||
        (series->count && (source->time_ns <= series->time_ns || (total && value < series->last))))
        fail_msg("%s went from %f to %f in %.3f s", name, series->last, value,
                 to_seconds(source->time_ns) - to_seconds(series->time_ns));
    if (!series->count++) {
        REQUIRE(used_count < COUNT_OF(used));
        used[used_count++] = (size_t)(series - table);
        text_copy(series->name, sizeof series->name, name);
        series->first = value;
    }
    series->last = value;
    series->time_ns = source->time_ns;
    series->interval_ns = source->interval_ns;
    series->total = total;
    if (fake_output_tap)
        fake_output_tap(series);
}

void output_gauge(const struct source *source, const char *type, const char *instance,
                  double value) {
    record(source, type, instance, value, false);
}

void output_derive(const struct source *source, const char *type, const char *instance,
                   uint64_t total) {
    record(source, type, instance, (double)total, true);
}

void output_derive_again(const struct source *source, const char *type, const char *instance,
                         uint64_t total, uint64_t after_ns) {
    struct lead_in lead_in = {after_ns, source->time_ns, source->interval_ns, false};
    struct source next = *source;
    for (uint64_t now = source->time_ns;; now += LEAD_IN_TICK_NS) {
        next.time_ns = lead_in_next_ns(&lead_in, now);
        output_derive(&next, type, instance, total);
        if (next.time_ns == source->time_ns)
            break;
    }
}

void output_sum(const struct source *source, const char *type, const char *instance, double sum) {
    record(source, type, instance, sum, false);
}

void output_log(int level, const char *format, ...) {
    char line[1000];
    va_list arguments;
    (void)level;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    buffer_add(&log_lines, line);
    buffer_add(&log_lines, "\n");
}

void output_notify(int level, const char *plugin, const char *instance, enum event_type type,
                   uint32_t code, const char *text) {
    char line[700];
    text_format(line, sizeof line, "%d %s-%s/%s-%u: %s\n", level, plugin, instance,
                event_type_names[type], code, text);
    buffer_add(&notifications, line);
}

struct sent sent(const char *series, ...) {
    char name[sizeof table->name];
    va_list arguments;
    va_start(arguments, series);
    vsnprintf(name, sizeof name, series, arguments);
    va_end(arguments);
    return slot_of(name)->count ? *slot_of(name) : (struct sent){.first = NAN, .last = NAN};
}

static size_t add_up(const char *pattern, double *sum) {
    size_t count = 0, plain = strcspn(pattern, "*?[");
    const char *tail = strrchr(pattern, '/');
    if (!tail || strpbrk(tail, "*?[]"))
        tail = "";
    for (size_t i = 0; i < used_count; i++) /* fnmatch is slow under ASan */
        if (strncmp(pattern, table[used[i]].name, plain) == 0 &&
            strstr(table[used[i]].name, tail) && fnmatch(pattern, table[used[i]].name, 0) == 0) {
            count++;
            *sum += table[used[i]].last;
        }
    return count;
}

size_t sent_series(const char *pattern) {
    return add_up(pattern, &(double){0});
}

double sent_sum(const char *pattern) {
    double sum = 0;
    add_up(pattern, &sum);
    return sum;
}

const char *fake_log(void) {
    return log_lines.bytes ? log_lines.bytes : "";
}

const char *fake_notifications(void) {
    return notifications.bytes ? notifications.bytes : "";
}
