#include "plugin/health/kernel_text.h"

#include "plugin/health/errors.h"
#include "plugin/health/kernel_lines.h"
#include "plugin/health/xid.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_USER_PRIORITY 8 /* the kernel gives user space no priority below this */
#define SHORTEST_ADDRESS "0000:00:00"
/* A line may name the port that logs it before the device that it is about. */
#define ADDRESSES_TRIED 2

bool kernel_text_counts(enum vendor_id vendor, enum event_type type) {
    for (const struct kernel_line *line = kernel_lines; line->before; line++)
        if (line->vendor == vendor && ((line->kind == LINE_XID && type == EVENT_XID) ||
                                       (line->kind == LINE_RESET && type == EVENT_RESET)))
            return true;
    return false;
}

static bool matches(const char *pattern, const char *text) {
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* 0 unless the text starts with a number of nine digits at most. */
static uint32_t number_at(const char *text) {
    size_t digits = strspn(text, DIGITS);
    return digits && digits <= 9 ? (uint32_t)strtoul(text, NULL, 10) : 0;
}

/* A user chooses the process name that stands before the driver's own words, so the last place that
 * fits is the one that counts. */
static bool says_fatal(const char *text) {
    const char *last = NULL;
    for (const char *at = text; (at = strstr(at, " XC")); at++)
        last = at;
    while (last && last > text && last[-1] == ' ')
        last--;
    return last && last - text >= 6 && text_starts(last - 6, " Fatal");
}

/* " GPU-I:05): 119, pid=2024380, name=python3, ..." */
static bool parse_xid(const char *text, struct event *event) {
    if (!(text = strchr(text, ')')) || !text_starts(text, "): "))
        return false;
    text += strlen("): ");
    event->type = EVENT_XID;
    event->code = number_at(text);
    text += strspn(text, DIGITS);
    if (text_starts(text, ", pid="))
        event->pid = number_at(text + strlen(", pid="));
    if (event->code >= 144 && event->code <= 150)
        event->needs_reset = says_fatal(text);
    /* Action 2, a reboot, is also announced for a neighbour's fault. */
    if (event->code == XID_RECOVERY_ACTION)
        event->needs_reset = fnmatch(", GPU recovery action changed * to 0x[14] (*", text, 0) == 0;
    xid_grade(event);
    return event->code && *text == ',';
}

/* "): 20034, Fatal, Link 30 ..." */
static void parse_sxid(const char *text, struct event *event) {
    event->type = EVENT_SXID;
    event->code = number_at(text + strlen("): "));
    event->needs_reset = text_starts(strchr(text, ','), ", Fatal");
    event->severity = event->needs_reset ? SEVERITY_FAILURE : SEVERITY_WARNING;
    text_format(event->text, REASON_SIZE, "a %sfatal error of the NVSwitch at %s",
                event->needs_reset ? "" : "non-", event->key);
}

/* "process python3 pid 4100 thread python3 pid 4213". A user chooses both names, so a line in which
 * two places fit names nobody. */
static uint32_t amd_pid(const char *text) {
    uint32_t pid = 0;
    unsigned places = 0;
    for (const char *at = text; (at = strstr(at, " pid ")); at++) {
        if (!matches(" pid +([0-9]) thread *", at))
            continue;
        pid = number_at(at + strlen(" pid "));
        places++;
    }
    return places == 1 ? pid : 0;
}

/* "in Xorg [996]" */
static uint32_t intel_pid(const char *text) {
    const char *bracket = strrchr(text, '[');
    return bracket ? number_at(bracket + 1) : 0;
}

/* `text` is what follows the address. */
static enum record_meaning interpret(const struct kernel_line *line, const char *text,
                                     struct event *event) {
    event->of_bus = line->vendor == ANY_VENDOR;
    if (line->vendor == VENDOR_amd)
        event->pid = amd_pid(text);
    else if (line->code == ERROR_HUNG_JOB)
        event->pid = intel_pid(text);
    switch (line->kind) {
    case LINE_XID:
        return parse_xid(text, event) ? MEANS_EVENT : MEANS_NOTHING;
    case LINE_PROCESS:
        return MEANS_PROCESS;
    case LINE_SXID:
        parse_sxid(text, event);
        break;
    case LINE_ERROR:
        event->type = EVENT_ERROR;
        event->code = line->code;
        error_grade(event);
        break;
    case LINE_RESET:
        event->type = EVENT_RESET;
        event->severity = SEVERITY_WARNING;
        text_copy(event->text, REASON_SIZE, "the driver reset it");
        break;
    case LINE_RESTART:
        event->is_restart = true;
        break;
    }
    return MEANS_EVENT;
}

/* Finds the first "0000:9b:00" or "0000:9b:00.0", and gives its length. NULL if there is none. */
static char *find_address(char *text, size_t *length) {
    for (; *(text += strcspn(text, HEX_DIGITS)); text += *length) {
        *length = strspn(text, HEX_DIGITS ":.");
        *length -= text[*length - 1] == ':';
        if (*length < strlen(SHORTEST_ADDRESS) || *length >= KEY_SIZE)
            continue;
        char address[KEY_SIZE];
        text_copy(address, *length + 1, text);
        if (matches("????*:??:??*", address))
            return text;
    }
    return NULL;
}

/* Between the address and a driver's message stand some of these, by kernel version. */
static void drop_prefixes(char *message) {
    static const char *const words[] = {"amdgpu: ", "[drm] ", "*ERROR* "};
    const char *text = message;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        text += text_starts(text, words[i]) ? strlen(words[i]) : 0;
    while (matches("@(Tile|GT)+([0-9]): *", text))
        text = strchr(text, ' ') + 1;
    if (matches("{+([0-9])}*", text))
        text = strchr(text, '}') + 1;
    memmove(message, text, strlen(text) + 1);
}

static const struct kernel_line *line_around(const char *text, char *address, const char *after) {
    const struct kernel_line *line = kernel_lines;
    char first = *address;
    *address = '\0';
    while (line->before &&
           !(line->after && matches(line->before, text) && matches(line->after, after)))
        line++;
    *address = first;
    return line->before ? line : NULL;
}

/* Also gives the address, and what follows it. */
static const struct kernel_line *find_line(char *text, char key[KEY_SIZE], char **after) {
    *after = text;
    for (const struct kernel_line *line = kernel_lines; line->before; line++)
        if (!line->after && text_starts(text, line->before))
            return line;
    size_t length;
    char *address;
    for (int tries = 0; tries < ADDRESSES_TRIED && (address = find_address(*after, &length));
         tries++) {
        *after = address + length;
        if (text_starts(*after, ": "))
            drop_prefixes(*after + strlen(": "));
        const struct kernel_line *line = line_around(text, address, *after);
        if (line) {
            text_copy(key, length + 1, address);
            return line;
        }
    }
    return NULL;
}

bool kernel_text_parse(char *line, struct kernel_record *record) {
    uint64_t priority, stamp_us;
    char *fields = text_cut(&line, ';'), *after;
    *record = (struct kernel_record){.meaning = MEANS_NOTHING};
    if (!text_u64(text_cut(&fields, ','), UINT32_MAX, &priority) ||
        !text_u64(text_cut(&fields, ','), INT64_MAX, &record->sequence) ||
        !text_u64(text_cut(&fields, ','), INT64_MAX / 1000, &stamp_us))
        return false;
    record->event.kernel_us = max_u64(stamp_us, 1);
    record->event.sequence = record->sequence;
    const struct kernel_line *known =
        priority < FIRST_USER_PRIORITY ? find_line(line, record->event.key, &after) : NULL;
    if (known) {
        record->vendor = known->vendor;
        record->meaning = interpret(known, after, &record->event);
    }
    return true;
}
