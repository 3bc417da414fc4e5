/* What the libFuzzer targets share. */
#pragma once

#include "plugin/schema/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A property that must hold for every input. */
#define CHECK(condition)   \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* The three in a row and a NUL, with no spare byte that could hide an overrun. Free it. */
static inline char *text_around(const char *before, const void *data, size_t size,
                                const char *after) {
    char *text = malloc(strlen(before) + size + strlen(after) + 1);
    CHECK(text);
    memcpy(mempcpy(stpcpy(text, before), data, size), after, strlen(after) + 1);
    return text;
}

static inline bool is_printable(const char *text, size_t size) {
    size_t length = 0;
    while (length < size && text[length] >= ' ' && text[length] <= '~')
        length++;
    return length < size && !text[length];
}
