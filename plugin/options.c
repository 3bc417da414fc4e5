#include "plugin/collectd.h"

#include "plugin/options.h"
#include "plugin/output.h"
#include "plugin/schema/series.h"
#include "plugin/schema/text.h"

#define LIST_SIZE 320

static PRINTF_LIKE(2) void mistake(struct config *config, const char *format, ...) {
    char message[sizeof config->first_mistake];
    FORMAT_ARGUMENTS(message, format);
    output_log(LOG_ERR, "%s", message);
    if (!config->mistakes++)
        text_copy(config->first_mistake, sizeof config->first_mistake, message);
}

/* collectd makes a boolean of a bare on, off, yes or no. */
static const char *as_text(const oconfig_value_t *value) {
    static char number[32];
    if (value->type == OCONFIG_TYPE_STRING)
        return value->value.string;
    if (value->type == OCONFIG_TYPE_BOOLEAN)
        return value->value.boolean ? "true" : "false";
    text_format(number, sizeof number, "%.15g", value->value.number);
    return number;
}

static void wrong_value(struct config *config, const oconfig_item_t *item, const char *value,
                        const char *allowed) {
    mistake(config, "%s must be %s, not \"%s\"", item->key, allowed, value);
}

/* Reports a block, or a number of values that the option does not take. */
static bool has_values(struct config *config, const oconfig_item_t *item, bool several,
                       const char *allowed) {
    bool right = !item->children_num && item->values_num >= 1 && (several || item->values_num == 1);
    if (!right)
        mistake(config, "%s takes %s: %s", item->key, several ? "one or more values" : "one value",
                allowed);
    return right;
}

/* The index of the value among the choices, or `count` after a mistake. */
static size_t choose(struct config *config, const oconfig_item_t *item, int at,
                     const char *const *choices, size_t count, bool several) {
    char allowed[LIST_SIZE] = "", one_of[LIST_SIZE + 8];
    for (size_t i = 0; i < count; i++)
        text_list_add(allowed, sizeof allowed, choices[i]);
    if (!has_values(config, item, several, allowed))
        return count;
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(as_text(&item->values[at]), choices[i]) == 0)
            return i;
    text_format(one_of, sizeof one_of, "one of %s", allowed);
    wrong_value(config, item, as_text(&item->values[at]), one_of);
    return count;
}

/* A bit for each choice that the option names. */
static uint32_t choose_several(struct config *config, const oconfig_item_t *item,
                               const char *const *choices, size_t count) {
    uint32_t chosen = 0;
    int at = 0;
    do
        chosen |= UINT32_C(1) << choose(config, item, at, choices, count, true);
    while (++at < item->values_num);
    return chosen & ((UINT32_C(1) << count) - 1);
}

static bool read_flag(struct config *config, const oconfig_item_t *item) {
    static const char *const words[] = {"true", "false", "yes", "no", "on", "off"};
    return choose(config, item, 0, words, COUNT_OF(words), false) % 2 == 0;
}

static void read_seconds(struct config *config, const oconfig_item_t *item, uint64_t *ns) {
    static const char allowed[] = "a number of seconds from 0.01 to 86400";
    if (!has_values(config, item, false, allowed))
        return;
    char *end;
    double seconds = strtod(as_text(item->values), &end);
    if (!*end && seconds >= 0.01 && seconds <= 86400)
        *ns = (uint64_t)(seconds * 1e9);
    else
        wrong_value(config, item, as_text(item->values), allowed);
}

static void store(struct config *config, char **to, const char *text) {
    free(*to);
    *to = strdup(text);
    if (!*to)
        mistake(config, "out of memory");
}

static void read_path(struct config *config, const oconfig_item_t *item, bool absolute, char **to) {
    const char *allowed = absolute ? "an absolute path" : "a path";
    if (!has_values(config, item, false, allowed))
        return;
    const char *path = as_text(item->values);
    if (item->values->type == OCONFIG_TYPE_STRING && (absolute ? *path == '/' : *path != '\0'))
        store(config, to, path);
    else
        wrong_value(config, item, path, allowed);
}

/* The option may be repeated. */
static void add_names(struct config *config, char **to, const char *names) {
    char *joined;
    if (asprintf(&joined, "%s%s%s", *to ? *to : "", *to ? " " : "", names) < 0) {
        mistake(config, "out of memory");
        return;
    }
    free(*to);
    *to = joined;
}

static void read_vendor_option(struct config *config, const oconfig_item_t *item,
                               const struct vendor_option *option, char **to) {
    if (option->kind == OPTION_FLAG) {
        store(config, to, read_flag(config, item) ? "true" : "false");
        return;
    }
    const char *allowed = vendor_option_check(option, "");
    if (!has_values(config, item, option->kind == OPTION_NAMES, allowed))
        return;
    for (int i = 0; i < item->values_num; i++) {
        const char *text = as_text(&item->values[i]);
        if (item->values[i].type != OCONFIG_TYPE_STRING || vendor_option_check(option, text))
            wrong_value(config, item, text, allowed);
        else if (option->kind == OPTION_NAMES)
            add_names(config, to, text);
        else
            store(config, to, text);
    }
}

/* The backend that the value at `at` names, or VENDOR_COUNT after a mistake. */
static enum vendor_id choose_vendor(struct config *config, const oconfig_item_t *item, int at,
                                    bool several) {
    const char *names[VENDOR_COUNT];
    size_t count = 0;
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        if (!vendor_is_add_on(id))
            names[count++] = vendors[id].name;
    size_t chosen = choose(config, item, at, names, count, several);
    return chosen < count ? vendor_find(names[chosen]) : VENDOR_COUNT;
}

static void read_backend(struct config *config, const oconfig_item_t *block) {
    oconfig_item_t heading = *block;
    heading.children_num = 0;
    enum vendor_id id = choose_vendor(config, &heading, 0, false);
    for (int i = 0; id < VENDOR_COUNT && i < block->children_num; i++) {
        const oconfig_item_t *item = &block->children[i];
        struct backend_config *backend = &config->backends[id];
        size_t at = vendor_option_find(&vendors[id], item->key);
        char allowed[LIST_SIZE] = "Interval, Timeout";
        vendor_option_list(&vendors[id], allowed, sizeof allowed);
        if (strcasecmp(item->key, "Interval") == 0)
            read_seconds(config, item, &backend->interval_ns);
        else if (strcasecmp(item->key, "Timeout") == 0)
            read_seconds(config, item, &backend->timeout_ns);
        else if (at < MAX_OPTIONS)
            read_vendor_option(config, item, &vendors[id].options[at], &backend->options[at]);
        else
            mistake(config, "unknown option %s in <Backend \"%s\">; allowed are %s", item->key,
                    vendors[id].name, allowed);
    }
    if (id < VENDOR_COUNT && !block->children_num && !config->backends_listed)
        output_log(LOG_INFO, "Backend \"%s\" sets nothing; to choose backends, write Backends",
                   vendors[id].name);
}

static void read_backends(struct config *config, const oconfig_item_t *item) {
    config->backends_listed = true;
    for (int at = 0; at == 0 || at < item->values_num; at++) {
        enum vendor_id id = choose_vendor(config, item, at, true);
        if (id < VENDOR_COUNT)
            config->backends[id].enabled = true;
    }
}

static void add_selector(struct config *config, const oconfig_item_t *item, const char *text) {
    struct selector *selector = calloc(1, sizeof *selector);
    size_t length = strlen(text);
    if (!selector || !(selector->text = strdup(text))) {
        free(selector);
        mistake(config, "out of memory");
        return;
    }
    selector->next = config->selectors;
    config->selectors = selector;
    if (length < 3 || text[0] != '/' || text[length - 1] != '/') {
        if (!text_made_of(text, LETTERS DIGITS "_") || !isalpha((unsigned char)*text))
            wrong_value(config, item, text, "a device's name, such as nvidia0, or a /regex/");
        return;
    }
    selector->text[length - 1] = '\0';
    int error = regcomp(&selector->pattern, selector->text + 1, REG_EXTENDED | REG_NOSUB);
    if (error) {
        char why[128];
        regerror(error, &selector->pattern, why, sizeof why);
        mistake(config, "%s must be a name or a valid /regex/, not \"%s\": %s", item->key, text,
                why);
        return;
    }
    selector->text[length - 1] = '/';
    selector->is_pattern = true;
}

static void read_device(struct config *config, const oconfig_item_t *item) {
    if (has_values(config, item, true, "a device's name or a /regex/"))
        for (int i = 0; i < item->values_num; i++)
            add_selector(config, item, as_text(&item->values[i]));
}

static void read_name_by(struct config *config, const oconfig_item_t *item) {
    static const char *const words[] = {"index", "bus", "uuid"};
    config->name_by = (enum name_by)choose(config, item, 0, words, COUNT_OF(words), false);
}

static void read_skip(struct config *config, const oconfig_item_t *item) {
    config->skipped |=
        choose_several(config, item, group_names + GROUP_INFO, GROUP_COUNT - GROUP_INFO)
        << GROUP_INFO;
}

static void read_collect(struct config *config, const oconfig_item_t *item) {
    config->collected |=
        choose_several(config, item, group_names + GROUP_PROFILE, GROUP_COUNT - GROUP_PROFILE)
        << GROUP_PROFILE;
}

static void read_processes(struct config *config, const oconfig_item_t *item) {
    static const char *const words[] = {"command", "pid", "off"};
    if (item->values_num == 1 && strcasecmp(as_text(item->values), "false") == 0)
        config->processes = PROCESSES_OFF;
    else
        config->processes =
            (enum process_naming)choose(config, item, 0, words, COUNT_OF(words), false);
}

static void read_count(struct config *config, const oconfig_item_t *item, uint32_t least,
                       uint32_t most, const char *allowed, uint32_t *to) {
    uint64_t count;
    if (!has_values(config, item, false, allowed))
        return;
    if (text_u64(as_text(item->values), most, &count) && count >= least)
        *to = (uint32_t)count;
    else
        wrong_value(config, item, as_text(item->values), allowed);
}

static void read_max_names(struct config *config, const oconfig_item_t *item) {
    read_count(config, item, 0, MOST_NAMES, "a whole number up to 100000, or 0 for no cap",
               &config->max_names);
}

static void read_option(struct config *config, const oconfig_item_t *item) {
    /* Each has a function of its own, or a place for its value. */
    const struct {
        const char *name;
        void (*read)(struct config *config, const oconfig_item_t *item);
        bool *flag;
        uint64_t *duration_ns;
        uint32_t *days;
        char **path;
        bool absolute;
    } options[] = {
        {"Backends", .read = read_backends},
        {"Backend", .read = read_backend},
        {"NameBy", .read = read_name_by},
        {"Device", .read = read_device},
        {"IgnoreSelected", .flag = &config->ignore_selected},
        {"Skip", .read = read_skip},
        {"Collect", .read = read_collect},
        {"Processes", .read = read_processes},
        {"ReportUsers", .flag = &config->report_users},
        {"ReportJobs", .flag = &config->report_jobs},
        {"MaxNames", .read = read_max_names},
        {"NameDays", .days = &config->name_days},
        {"JournalDir", .path = &config->journal_dir},
        {"JournalDays", .days = &config->journal_days},
        {"Timeout", .duration_ns = &config->timeout_ns},
        {"PauseFile", .path = &config->pause_file},
        {"StateFile", .path = &config->state_file},
        {"SysRoot", .path = &config->sysroot, .absolute = true},
        {"AllocationDir", .path = &config->allocation_dir, .absolute = true},
    };
    char allowed[LIST_SIZE] = "";
    size_t at = 0;
    for (; at < COUNT_OF(options) && strcasecmp(item->key, options[at].name) != 0; at++)
        text_list_add(allowed, sizeof allowed, options[at].name);
    if (at == COUNT_OF(options))
        mistake(config, "unknown option %s; allowed are %s", item->key, allowed);
    else if (options[at].flag)
        *options[at].flag = read_flag(config, item);
    else if (options[at].duration_ns)
        read_seconds(config, item, options[at].duration_ns);
    else if (options[at].days)
        read_count(config, item, 1, 36500, "a whole number of days from 1 to 36500",
                   options[at].days);
    else if (options[at].path)
        read_path(config, item, options[at].absolute, options[at].path);
    else
        options[at].read(config, item);
}

void options_read(const oconfig_item_t *block, struct config *config) {
    for (int i = 0; i < block->children_num; i++)
        read_option(config, &block->children[i]);
}
