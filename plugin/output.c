#include "plugin/collectd.h"

#include "plugin/output.h"
#include "plugin/schema/name.h"
#include "plugin/schema/text.h"

/* collectd's writers wake for the first value that is queued, and sleep whenever they catch up. So
 * values are held back and handed over in one burst. */
static struct letter {
    struct source source;
    const char *type;
    value_t value;
    char instance[DATA_MAX_NAME_LEN], type_instance[NAME_SIZE];
} outbox[512];

static size_t letter_count;

void output_flush(void) {
    value_list_t list = {.values_len = 1};
    for (struct letter *letter = outbox; letter < outbox + letter_count; letter++) {
        if (letter->source.plugin) {
            list.time = NS_TO_CDTIME_T(letter->source.time_ns);
            list.interval = NS_TO_CDTIME_T(letter->source.interval_ns);
            text_copy(list.plugin, sizeof list.plugin, letter->source.plugin);
            text_copy(list.plugin_instance, sizeof list.plugin_instance, letter->instance);
        }
        list.values = &letter->value;
        text_copy(list.type, sizeof list.type, letter->type);
        memcpy(list.type_instance, letter->type_instance, NAME_SIZE);
        plugin_dispatch_values(&list);
    }
    letter_count = 0;
}

static void dispatch(const struct source *source, const char *type, const char *instance,
                     value_t value) {
    /* The last that has a source; those after it share that. */
    static const struct letter *heading = outbox;
    if (letter_count == COUNT_OF(outbox))
        output_flush();
    struct letter *letter = &outbox[letter_count];
    letter->source.plugin = NULL;
    if (!letter_count++ || heading->source.plugin != source->plugin ||
        heading->source.time_ns != source->time_ns ||
        heading->source.interval_ns != source->interval_ns ||
        strcmp(heading->instance, source->instance) != 0) {
        letter->source = *source;
        text_copy(letter->instance, sizeof letter->instance, source->instance);
        heading = letter;
    }
    letter->type = type;
    letter->value = value;
    text_copy(letter->type_instance, NAME_SIZE, instance);
}

void output_gauge(const struct source *source, const char *type, const char *instance,
                  double value) {
    dispatch(source, type, instance, (value_t){.gauge = value});
}

void output_derive(const struct source *source, const char *type, const char *instance,
                   uint64_t total) {
    dispatch(source, type, instance, (value_t){.derive = (derive_t)min_u64(total, INT64_MAX)});
}

void output_log(int level, const char *format, ...) {
    char message[1000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    text_printable(message, sizeof message, message);
    plugin_log(level, "accel plugin: %s", message);
}

void output_notify(int level, const char *plugin, const char *instance, const char *message) {
    notification_t notification = {.severity = level <= LOG_ERR       ? NOTIF_FAILURE
                                               : level == LOG_WARNING ? NOTIF_WARNING
                                                                      : NOTIF_OKAY,
                                   .time = cdtime()};
    text_copy(notification.host, sizeof notification.host, hostname_g);
    text_copy(notification.plugin, sizeof notification.plugin, plugin);
    text_copy(notification.plugin_instance, sizeof notification.plugin_instance, instance);
    text_copy(notification.message, sizeof notification.message, message);
    plugin_dispatch_notification(&notification);
}
