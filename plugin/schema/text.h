/* Bounded strings, strict numbers, and arrays and buffers that grow. Nothing here depends on the
 * locale. */
#pragma once

#include "plugin/schema/base.h"

#include <stdarg.h>
#include <stdio.h>

/* Both cut what does not fit. text_format says whether all of it did. */
void text_copy(char *to, size_t size, const char *from);
bool text_format(char *to, size_t size, const char *format, ...) PRINTF_LIKE(3);

/* Inside a function whose last parameters are `format, ...`: prints them into an array. */
#define FORMAT_ARGUMENTS(array, format)                      \
    do {                                                     \
        va_list arguments_;                                  \
        va_start(arguments_, format);                        \
        vsnprintf(array, sizeof(array), format, arguments_); \
        va_end(arguments_);                                  \
    } while (0)

/* Two texts with a separator between them. */
void text_join(char *to, size_t size, const char *first, char between, const char *second);

/* A copy that is safe in a log line or on a terminal: bytes outside printable ASCII become '?'. */
void text_printable(char *to, size_t size, const char *from);

/* Adds `item` to a list separated by ", ". */
void text_list_add(char *list, size_t size, const char *item);

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define LETTERS LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Whether the text is not empty, and has no other bytes than these. */
bool text_made_of(const char *text, const char *bytes);
bool text_starts(const char *text, const char *prefix);
uint32_t text_hash(const char *text);

/* Cuts the next piece off *rest, up to `separator` or the end. Gives "" when none is left. */
char *text_cut(char **rest, char separator);

/* The whole of `text` must be a decimal number that fits, and for text_u64 be at most `max`. */
bool text_u64(const char *text, uint64_t max, uint64_t *value);
bool text_i64(const char *text, int64_t *value);

/* Makes room for one more item in an array that only this function has grown. NULL on failure. */
void *array_grow(void *items, size_t count, size_t item_size);

/* Always NUL-terminated once it holds anything. After a failed allocation, `failed` stays set. */
struct buffer {
    char *bytes;
    size_t length, capacity;
    bool failed;
};

/* Makes room for `more` bytes after `length`. */
bool buffer_reserve(struct buffer *buffer, size_t more);
void buffer_add(struct buffer *buffer, const char *text);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2); /* to 1 KiB */
/* These put a space before what they add. */
void buffer_word(struct buffer *buffer, const char *text);
void buffer_u64(struct buffer *buffer, uint64_t value);
void buffer_i64(struct buffer *buffer, int64_t value);
/* " NAME=VALUE" */
void buffer_field(struct buffer *buffer, const char *name, uint64_t value);
/* Adds the file's bytes. Gives 0 or an errno value: EFBIG, with that much read, past `limit`. */
int buffer_read_file(struct buffer *buffer, const char *path, size_t limit);
/* Writes all of it, through interruptions. On failure errno says why. */
bool buffer_write(const struct buffer *buffer, int fd);
void buffer_free(struct buffer *buffer);

static inline const char *buffer_text(const struct buffer *buffer) {
    return buffer->length ? buffer->bytes : "";
}
