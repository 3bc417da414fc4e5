#include "backends/probe/record/scrub.h"

#include "backends/probe/isolate.h"
#include "backends/shared/info.h"

#include <string.h>

#define MAX_ALIASES 8192
#define LEAST_SERIAL_BYTES 4

static struct alias_table {
    unsigned count;
    char texts[MAX_ALIASES][128];
} * aliases;

/* A file, or the first word of a line, whose name holds one of these identifies hardware. */
static const char *const identifiers[] = {"serial",  "uuid",    "guid",     "unique_id",
                                          "hive_id", "asic_id", "board_id", "ecid"};

void scrub_begin(void) {
    aliases = isolate_share(ALIAS_KINDS * sizeof *aliases);
}

unsigned scrub_alias(enum alias_kind kind, const char *text) {
    struct alias_table *table = &aliases[kind];
    unsigned at = 0;
    while (at < table->count && strncmp(table->texts[at], text, sizeof *table->texts - 1) != 0)
        at++;
    if (at == table->count && at < MAX_ALIASES)
        text_copy(table->texts[table->count++], sizeof *table->texts, text);
    return at + 1;
}

static bool names_identifier(const char *text, size_t length) {
    char name[128];
    text_copy(name, min_u64(sizeof name, length + 1), text);
    for (size_t i = 0; i < COUNT_OF(identifiers); i++)
        if (strcasestr(name, identifiers[i]))
            return true;
    return false;
}

/* Keeps the length and the punctuation, which backends check, and a value that means "none". */
static void replace_serial(char *value, size_t length) {
    char serial[sizeof *aliases->texts];
    if (text_starts(value, "0x")) {
        value += 2;
        length -= 2;
    }
    text_copy(serial, min_u64(sizeof serial, length + 1), value);
    if (length < LEAST_SERIAL_BYTES || info_is_placeholder(serial))
        return;
    unsigned alias = scrub_alias(ALIAS_SERIAL, serial);
    while (length--)
        if (strchr(LETTERS DIGITS, value[length])) {
            value[length] = DIGITS[alias % 10];
            alias /= 10;
        }
}

static void replace_serials(const char *name, char *text) {
    bool whole_file = names_identifier(name, strlen(name));
    while (*text) {
        char *end = text + strcspn(text, "\n"), *value = text;
        size_t key_length = strcspn(text, ":=\n");
        if (text + key_length == end)
            key_length = strcspn(text, " \t\n");
        if (!whole_file)
            value += key_length + strspn(text + key_length, ":= \t");
        if (whole_file || names_identifier(text, key_length))
            replace_serial(value, (size_t)(end - value));
        text = end + (*end != '\0');
    }
}

/* Moves back over one word, and the spaces before it. */
static const char *word_before(const char *line, const char *end) {
    while (end > line && end[-1] != ' ')
        end--;
    while (end > line && end[-1] == ' ')
        end--;
    return end;
}

/* Tegra's nvmap lists "CLIENT PROCESS PID SIZE". A process's name can hold spaces and newlines, so
 * only the numbers at a line's end are kept. */
static void replace_clients(struct buffer *content) {
    struct buffer clean = {0};
    buffer_add(&clean, "CLIENT                        PROCESS      PID        SIZE\n");
    for (char *rest = content->bytes; *rest;) {
        const char *line = text_cut(&rest, '\n');
        const char *size = word_before(line, line + strlen(line)), *pid = word_before(line, size);
        if (pid > line && text_made_of(pid, DIGITS " K"))
            buffer_format(&clean, "%-18s %18s%s\n", "user", "command", pid);
        else if (text_starts(line, "total ") && text_made_of(size, DIGITS " K"))
            buffer_format(&clean, "total%s\n", size);
    }
    buffer_free(content);
    *content = clean;
}

/* A program chooses its own drm-client-name. */
static void keep_drm_figures(struct buffer *content) {
    struct buffer clean = {0};
    for (char *rest = content->bytes; *rest;) {
        const char *line = text_cut(&rest, '\n');
        if ((text_starts(line, "drm-") && !text_starts(line, "drm-client-name")) ||
            text_starts(line, "amdxdna_accel_driver-"))
            buffer_format(&clean, "%.200s\n", line);
    }
    buffer_free(content);
    *content = clean;
}

void scrub_file(const char *path, struct buffer *content) {
    if (!content->length)
        return;
    if (strstr(path, "/fdinfo/"))
        keep_drm_figures(content);
    else if (strcmp(basename(path), "clients") == 0)
        replace_clients(content);
    else
        replace_serials(basename(path), content->bytes);
}
