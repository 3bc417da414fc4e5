#include "plugin/self_check.h"

#include "plugin/storage/store.h"

#include <string.h>
#include <syslog.h>

static enum control_result say(struct buffer *text, enum control_result result, const char *words) {
    buffer_add(text, words);
    return result;
}

/* NULL if this backend has no complaint of that part. */
static const char *problem_of(const struct backend_log *log, const char *part) {
    const struct complaint *complaint = NULL;
    if (strcmp(part, CHECK_PRIVILEGES) == 0)
        complaint = &log->denial;
    else if (strcmp(part, CHECK_KERNEL_LOG) == 0)
        complaint = &log->kernel;
    else if (strcmp(part, CHECK_DEVICES) == 0 && log->trouble.level == LOG_ERR)
        complaint = &log->trouble;
    return complaint && complaint->said ? complaint->problem : NULL;
}

static enum control_result check_disk(const struct complaint *complaint, const char *path,
                                      struct buffer *text) {
    if (!complaint)
        return CONTROL_NOT_YET;
    if (complaint->said)
        return say(text, CONTROL_REFUSED, complaint->problem);
    buffer_format(text, "%s is being written", path);
    return CONTROL_DONE;
}

/* `found` is empty on a node without devices. */
static enum control_result check_the_rest(const struct config *config, const char *found,
                                          const char *part, struct buffer *text) {
    if (strcmp(part, CHECK_DEVICES) == 0 && *found)
        return say(text, CONTROL_DONE, found);
    if (strcmp(part, CHECK_DEVICES) == 0)
        return say(text, CONTROL_REFUSED,
                   "the plugin finds none. Run accel-probe to see why. If that finds some, check "
                   "Backends and SysRoot, and that collectd's unit hides no device");
    if (!*found)
        return say(text, CONTROL_DONE, "not used until there is a device");
    if (strcmp(part, CHECK_PRIVILEGES) == 0)
        return say(text, CONTROL_DONE, "collectd is denied no reading");
    if (strcmp(part, CHECK_KERNEL_LOG) == 0)
        return say(text, CONTROL_DONE, "collectd reads it, or these devices do not need it");
    if (strcmp(part, CHECK_STATE_FILE) == 0)
        return check_disk(store_state_complaint(), config->state_file, text);
    if (strcmp(config->journal_dir, "none") == 0)
        return say(text, CONTROL_DONE, "JournalDir is none");
    return check_disk(store_journal_complaint(), config->journal_dir, text);
}

enum control_result self_check(const struct config *config,
                               const struct reader readers[VENDOR_COUNT], const char *part,
                               struct buffer *text) {
    char found[WHY_SIZE] = "", item[NAME_SIZE];
    if (strcmp(part, CHECK_VERSION) == 0)
        return say(text, CONTROL_DONE, ACCEL_VERSION);
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        if (!config->backends[id].enabled)
            continue;
        const struct reader *reader = &readers[id];
        if (!reader->registry->settled)
            return CONTROL_NOT_YET;
        const char *problem = problem_of(&reader->log, part);
        if (problem) {
            buffer_format(text, "%s: ", vendors[id].name);
            return say(text, CONTROL_REFUSED, problem);
        }
        text_format(item, sizeof item, "%zu of %s", reader->registry->count, vendors[id].name);
        if (reader->registry->count && !vendor_is_add_on(id))
            text_list_add(found, sizeof found, item);
    }
    return check_the_rest(config, found, part, text);
}
