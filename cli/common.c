#include "cli/common.h"

#include "cli/unicode.h"

#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MESSAGE_SIZE 600

#define MOST_WARNINGS 100
#define NAMES_LISTED 12

struct warning {
    char text[MESSAGE_SIZE];
    char why[128]; /* for skipped files; `text` is then the first of them */
    size_t others, lines, bytes;
};

static struct warning *warnings;
static size_t warning_count;
/* The journals of several hosts are read at once. */
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
static void *skipped_paths; /* a search tree, since the dashboard meets them again each second */

void *checked(void *memory) {
    if (!memory) {
        fputs("accel-top: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *allocate(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size));
}

void *array_extend(void *items, size_t count, size_t size) {
    items = checked(array_grow(items, count, size));
    memset((char *)items + count * size, 0, size);
    return items;
}

char *harmless_copy(const char *text, bool ascii) {
    const char *plain = text;
    while (*plain >= ' ' && *plain <= '~')
        plain++;
    if (!*plain)
        return checked(strdup(text));
    char *copy = allocate(strlen(text) + 1, ESCAPE_GROWTH);
    unicode_copy(copy, text, ascii);
    return copy;
}

static void add_warning(const char *message) {
    if (warning_count >= MOST_WARNINGS)
        message = "more problems are left out";
    for (size_t i = 0; i < warning_count; i++)
        if (strncmp(warnings[i].text, message, MESSAGE_SIZE - 1) == 0)
            return;
    text_copy(APPEND(warnings, warning_count)->text, MESSAGE_SIZE, message);
}

void warn_once(const char *format, ...) {
    char message[MESSAGE_SIZE];
    FORMAT_ARGUMENTS(message, format);
    char *harmless = harmless_copy(message, MB_CUR_MAX == 1);
    pthread_mutex_lock(&adding);
    add_warning(harmless);
    pthread_mutex_unlock(&adding);
    free(harmless);
}

static int by_text(const void *a, const void *b) {
    return strcmp(a, b);
}

static void add_skipped(const char *path, const char *why, size_t lines, size_t bytes) {
    char key[4 * MESSAGE_SIZE];
    text_join(key, sizeof key, why, ' ', path);
    if (tfind(key, &skipped_paths, by_text))
        return;
    checked(tsearch(checked(strdup(key)), &skipped_paths, by_text));
    size_t i = 0;
    while (i < warning_count && strcmp(warnings[i].why, why) != 0)
        i++;
    if (i < warning_count) {
        warnings[i].others++;
    } else {
        text_printable(APPEND(warnings, warning_count)->text, MESSAGE_SIZE, path);
        text_copy(warnings[i].why, sizeof warnings->why, why);
    }
    warnings[i].lines += lines;
    warnings[i].bytes += bytes;
}

void warn_of_skipped(const char *path, const char *why) {
    pthread_mutex_lock(&adding);
    add_skipped(path, why, 0, 0);
    pthread_mutex_unlock(&adding);
}

void warn_of_skipped_lines(const char *path, size_t lines, size_t bytes) {
    pthread_mutex_lock(&adding);
    add_skipped(path, "they are not whole records of a known kind, as UTF-8 or gzip", lines, bytes);
    pthread_mutex_unlock(&adding);
}

static const char *message_of(const struct warning *warning) {
    static char message[2 * MESSAGE_SIZE];
    char part[80] = "", others[40] = "";
    if (!*warning->why)
        return warning->text;
    if (warning->lines)
        text_format(part, sizeof part, "%zu line%s (%zu bytes) of ", warning->lines,
                    warning->lines == 1 ? "" : "s", warning->bytes);
    if (warning->others)
        text_format(others, sizeof others, " and %zu more like it", warning->others);
    text_format(message, sizeof message, "skipped %s%s%s: %s", part, warning->text, others,
                warning->why);
    return message;
}

const char *warning_latest(void) {
    return warning_count ? message_of(&warnings[warning_count - 1]) : "";
}

const char *warning_first(void) {
    return warning_count ? message_of(warnings) : "";
}

void warnings_print(void) {
    for (size_t i = 0; i < warning_count; i++)
        fprintf(stderr, "accel-top: %s\n", message_of(&warnings[i]));
    free(warnings);
    tdestroy(skipped_paths, free);
    skipped_paths = warnings = NULL;
    warning_count = 0;
}

void name_list_add(struct name_list *list, const char *name) {
    if (list->count++ < NAMES_LISTED && (!list->shown || strlen(list->text) + strlen(name) < 250)) {
        text_list_add(list->text, sizeof list->text, name);
        list->shown++;
    }
}

const char *name_list_end(struct name_list *list) {
    size_t length = strlen(list->text);
    if (list->count > list->shown)
        text_format(list->text + length, sizeof list->text - length, " and %zu more",
                    list->count - list->shown);
    return list->text;
}
