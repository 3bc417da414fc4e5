#include "cli/common.h"

#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MESSAGE_SIZE 600

#define MOST_WARNINGS 100

struct warning {
    char text[MESSAGE_SIZE];
    char why[128]; /* for skipped files; `text` is then the first of them */
    size_t others;
};

static struct warning *warnings;
static size_t warning_count;
/* The journals of several hosts are read at once. */
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
static void *skipped_paths; /* a search tree, since the dashboard meets them again each second */

static void *checked(void *memory) {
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

static void add_warning(const char *message) {
    if (warning_count >= MOST_WARNINGS)
        message = "more problems are left out";
    for (size_t i = 0; i < warning_count; i++)
        if (strcmp(warnings[i].text, message) == 0)
            return;
    text_copy(APPEND(warnings, warning_count)->text, MESSAGE_SIZE, message);
}

void warn_once(const char *format, ...) {
    char message[MESSAGE_SIZE];
    FORMAT_ARGUMENTS(message, format);
    text_printable(message, sizeof message, message);
    pthread_mutex_lock(&adding);
    add_warning(message);
    pthread_mutex_unlock(&adding);
}

static int by_text(const void *a, const void *b) {
    return strcmp(a, b);
}

static void add_skipped(const char *path, const char *why) {
    if (tfind(path, &skipped_paths, by_text))
        return;
    checked(tsearch(checked(strdup(path)), &skipped_paths, by_text));
    for (size_t i = 0; i < warning_count; i++)
        if (strcmp(warnings[i].why, why) == 0) {
            warnings[i].others++;
            return;
        }
    struct warning *warning = APPEND(warnings, warning_count);
    text_printable(warning->text, sizeof warning->text, path);
    text_copy(warning->why, sizeof warning->why, why);
}

void warn_of_skipped(const char *path, const char *why) {
    pthread_mutex_lock(&adding);
    add_skipped(path, why);
    pthread_mutex_unlock(&adding);
}

static const char *message_of(const struct warning *warning) {
    static char message[2 * MESSAGE_SIZE];
    char others[40] = "";
    if (!*warning->why)
        return warning->text;
    if (warning->others)
        text_format(others, sizeof others, " and %zu more like it", warning->others);
    text_format(message, sizeof message, "skipped %s%s: %s", warning->text, others, warning->why);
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
