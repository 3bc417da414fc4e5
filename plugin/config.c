#include "plugin/config.h"

#include "plugin/schema/series.h"

#include <stdlib.h>
#include <string.h>

static bool default_to(char **text, const char *fallback) {
    if (!*text)
        *text = strdup(fallback);
    return *text;
}

bool config_finish(struct config *config, uint64_t interval_ns) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        struct backend_config *backend = &config->backends[id];
        backend->enabled |= !config->backends_listed;
        if (!backend->interval_ns)
            backend->interval_ns = interval_ns;
        if (!backend->timeout_ns)
            backend->timeout_ns =
                config->timeout_ns ? config->timeout_ns : (uint64_t)(vendors[id].timeout_s * 1e9);
    }
    return default_to(&config->pause_file, "/run/collectd-accel.pause") &&
           default_to(&config->state_file, "accel.state") && default_to(&config->sysroot, "/");
}

void config_free(struct config *config) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        for (size_t i = 0; i < MAX_OPTIONS; i++)
            free(config->backends[id].options[i]);
    for (struct selector *selector = config->selectors, *next; selector; selector = next) {
        next = selector->next;
        if (!selector->name)
            regfree(&selector->pattern);
        free(selector->name);
        free(selector);
    }
    free(config->pause_file);
    free(config->state_file);
    free(config->sysroot);
    *config = (struct config){0};
}

uint32_t config_groups(const struct config *config) {
    return (DEFAULT_GROUPS | config->collected) & ~config->skipped;
}

bool config_selects(const struct config *config, const char *name) {
    for (const struct selector *selector = config->selectors; selector; selector = selector->next)
        if (selector->name ? strcmp(selector->name, name) == 0
                           : regexec(&selector->pattern, name, 0, NULL, 0) == 0)
            return !config->ignore_selected;
    return config->ignore_selected || !config->selectors;
}
