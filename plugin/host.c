#include "plugin/collectd.h"

#include "plugin/host.h"
#include "plugin/schema/text.h"

static void dispatch(const struct source *source, const char *type, const char *instance,
                     value_t value) {
    value_list_t list = {.values = &value,
                         .values_len = 1,
                         .time = NS_TO_CDTIME_T(source->time_ns),
                         .interval = NS_TO_CDTIME_T(source->interval_ns)};
    text_copy(list.plugin, sizeof list.plugin, source->plugin);
    text_copy(list.plugin_instance, sizeof list.plugin_instance, source->instance);
    text_copy(list.type, sizeof list.type, type);
    text_copy(list.type_instance, sizeof list.type_instance, instance);
    plugin_dispatch_values(&list);
}

void host_gauge(const struct source *source, const char *type, const char *instance, double value) {
    dispatch(source, type, instance, (value_t){.gauge = value});
}

void host_derive(const struct source *source, const char *type, const char *instance,
                 uint64_t total) {
    dispatch(source, type, instance, (value_t){.derive = (derive_t)min_u64(total, INT64_MAX)});
}

void host_log(int level, const char *format, ...) {
    char message[1000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    text_printable(message, sizeof message, message);
    plugin_log(level, "accel plugin: %s", message);
}

void host_notify(int level, const char *plugin, const char *instance, const char *message) {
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
