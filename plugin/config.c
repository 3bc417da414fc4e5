#include "plugin/config.h"

#include "plugin/schema/control.h"
#include "plugin/schema/sample.h"

#include <stdlib.h>
#include <string.h>

static bool default_to(char **text, const char *fallback) {
    if (!*text)
        *text = strdup(fallback);
    return *text;
}

/* An add-on takes its owner's options. It runs if one of them, other than a library, is set. */
static bool configure_add_on(struct config *config, enum vendor_id id) {
    const struct backend_config *owner = &config->backends[vendors[id].owner];
    struct backend_config *add_on = &config->backends[id];
    add_on->interval_ns = owner->interval_ns;
    add_on->timeout_ns = owner->timeout_ns;
    for (size_t i = 0; i < MAX_OPTIONS; i++) {
        if (!owner->options[i])
            continue;
        add_on->enabled |= owner->enabled && vendors[id].options[i].kind != OPTION_LIBRARY;
        if (!default_to(&add_on->options[i], owner->options[i]))
            return false;
    }
    return true;
}

bool config_finish(struct config *config, uint64_t interval_ns) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        struct backend_config *backend = &config->backends[id];
        backend->enabled |= !config->backends_listed && !vendor_is_add_on(id);
        if (!backend->interval_ns)
            backend->interval_ns = interval_ns;
        if (!backend->timeout_ns)
            backend->timeout_ns =
                config->timeout_ns ? config->timeout_ns : (uint64_t)(vendors[id].timeout_s * 1e9);
    }
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        if (vendor_is_add_on(id) && !configure_add_on(config, id))
            return false;
    return default_to(&config->journal_dir, "accel-journal") &&
           default_to(&config->allocation_dir, ALLOCATION_DIR) &&
           default_to(&config->pause_file, DEFAULT_PAUSE_FILE) &&
           default_to(&config->state_file, "accel.state") && default_to(&config->sysroot, "/");
}

void config_free(struct config *config) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        for (size_t i = 0; i < MAX_OPTIONS; i++)
            free(config->backends[id].options[i]);
    for (struct selector *selector = config->selectors, *next; selector; selector = next) {
        next = selector->next;
        if (selector->is_pattern)
            regfree(&selector->pattern);
        free(selector->text);
        free(selector);
    }
    free(config->journal_dir);
    free(config->pause_file);
    free(config->state_file);
    free(config->sysroot);
    free(config->allocation_dir);
    *config = (struct config)CONFIG_DEFAULTS;
}

uint32_t config_groups(const struct config *config) {
    return (DEFAULT_GROUPS | config->collected) & ~config->skipped;
}

bool config_flag(const struct config *config, enum vendor_id vendor, const char *name) {
    size_t at = vendor_option_find(&vendors[vendor], name);
    const char *value = config->backends[vendor].options[at];
    return strcmp(value ? value : vendors[vendor].options[at].fallback, "true") == 0;
}

bool selector_matches(const struct selector *selector, const char *name) {
    if (selector->is_pattern)
        return regexec(&selector->pattern, name, 0, NULL, 0) == 0;
    return strcmp(selector->text, name) == 0;
}

bool config_selects(const struct config *config, const char *name) {
    for (const struct selector *selector = config->selectors; selector; selector = selector->next)
        if (selector_matches(selector, name))
            return !config->ignore_selected;
    return config->ignore_selected || !config->selectors;
}
