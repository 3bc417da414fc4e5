#include "cli/common.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MESSAGE_SIZE 600

static char (*warnings)[MESSAGE_SIZE];
static size_t warning_count;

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

void warn_once(const char *format, ...) {
    char message[MESSAGE_SIZE];
    FORMAT_ARGUMENTS(message, format);
    text_printable(message, sizeof message, message);
    /* A tree copied from another architecture has a hundred thousand bad files. */
    if (warning_count >= 100)
        text_copy(message, sizeof message, "more problems are left out");
    for (size_t i = 0; i < warning_count; i++)
        if (strcmp(warnings[i], message) == 0)
            return;
    text_copy(*APPEND(warnings, warning_count), MESSAGE_SIZE, message);
}

const char *warning_latest(void) {
    return warning_count ? warnings[warning_count - 1] : "";
}

void warnings_print(void) {
    for (size_t i = 0; i < warning_count; i++)
        fprintf(stderr, "accel-top: %s\n", warnings[i]);
    free(warnings);
    warnings = NULL;
    warning_count = 0;
}
