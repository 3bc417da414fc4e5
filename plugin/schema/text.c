#include "plugin/schema/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void text_copy(char *to, size_t size, const char *from) {
    size_t length = strnlen(from, size - 1);
    memmove(to, from, length);
    to[length] = '\0';
}

bool text_format(char *to, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(to, size, format, arguments);
    va_end(arguments);
    return length >= 0 && (size_t)length < size;
}

void text_join(char *to, size_t size, const char *first, char between, const char *second) {
    text_copy(to, size - 1, first);
    size_t length = strlen(to);
    to[length++] = between;
    text_copy(to + length, size - length, second);
}

void text_printable(char *to, size_t size, const char *from) {
    text_copy(to, size, from);
    for (; *to; to++)
        if (*to < ' ' || *to > '~')
            *to = '?';
}

void text_list_add(char *list, size_t size, const char *item) {
    size_t length = strlen(list);
    text_format(list + length, size - length, "%s%s", length ? ", " : "", item);
}

bool text_made_of(const char *text, const char *bytes) {
    return *text && !text[strspn(text, bytes)];
}

bool text_starts(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* FNV-1a. Long series names end in this, so it can never change. */
uint32_t text_hash(const char *text) {
    uint32_t hash = 2166136261U;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 16777619U;
    return hash;
}

char *text_cut(char **rest, char separator) {
    char *piece = *rest;
    char *end = piece;
    while (*end && *end != separator)
        end++;
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return piece;
}

bool text_u64(const char *text, uint64_t max, uint64_t *value) {
    uint64_t sum = 0;
    do {
        if (*text < '0' || *text > '9' || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, *text - '0', &sum))
            return false;
    } while (*++text);
    if (sum <= max)
        *value = sum;
    return sum <= max;
}

bool text_i64(const char *text, int64_t *value) {
    bool negative = *text == '-';
    uint64_t size;
    if (!text_u64(text + negative, INT64_MAX, &size))
        return false;
    *value = negative ? -(int64_t)size : (int64_t)size;
    return true;
}

void *array_grow(void *items, size_t count, size_t item_size) {
    bool maybe_full = (count & (count - 1)) == 0;
    return maybe_full ? reallocarray(items, max_u64(2 * count, 1), item_size) : items;
}

bool buffer_reserve(struct buffer *buffer, size_t more) {
    if (buffer->length + more < buffer->capacity)
        return true;
    size_t capacity = 2 * buffer->length + more + 256;
    char *bytes = realloc(buffer->bytes, capacity);
    buffer->failed |= !bytes;
    if (bytes)
        *buffer = (struct buffer){bytes, buffer->length, capacity, buffer->failed};
    return bytes;
}

static void add_bytes(struct buffer *buffer, const char *bytes, size_t length) {
    if (!buffer_reserve(buffer, length))
        return;
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
    buffer->bytes[buffer->length] = '\0';
}

void buffer_add(struct buffer *buffer, const char *text) {
    add_bytes(buffer, text, strlen(text));
}

void buffer_format(struct buffer *buffer, const char *format, ...) {
    char text[1024];
    FORMAT_ARGUMENTS(text, format);
    buffer_add(buffer, text);
}

void buffer_word(struct buffer *buffer, const char *text) {
    buffer_add(buffer, " ");
    buffer_add(buffer, text);
}

static void add_number(struct buffer *buffer, bool negative, uint64_t size) {
    char word[24], *end = word + sizeof word, *first = end;
    do
        *--first = (char)('0' + size % 10);
    while (size /= 10);
    if (negative)
        *--first = '-';
    *--first = ' ';
    add_bytes(buffer, first, (size_t)(end - first));
}

void buffer_u64(struct buffer *buffer, uint64_t value) {
    add_number(buffer, false, value);
}

void buffer_i64(struct buffer *buffer, int64_t value) {
    add_number(buffer, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void buffer_field(struct buffer *buffer, const char *name, uint64_t value) {
    buffer_word(buffer, name);
    size_t blank = buffer->length;
    buffer_u64(buffer, value);
    if (!buffer->failed)
        buffer->bytes[blank] = '=';
}

int buffer_read_file(struct buffer *buffer, const char *path, size_t limit) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), error = 0;
    if (fd < 0)
        return errno;
    for (ssize_t length = 1; length && !error;) {
        char chunk[4096];
        length = read(fd, chunk, sizeof chunk);
        if (length >= 0)
            add_bytes(buffer, chunk, (size_t)length);
        else if (errno != EINTR)
            error = errno;
        if (buffer->failed || buffer->length > limit)
            error = buffer->failed ? ENOMEM : EFBIG;
    }
    close(fd);
    return error;
}

bool buffer_write(const struct buffer *buffer, int fd) {
    if (buffer->failed) {
        errno = ENOMEM;
        return false;
    }
    for (size_t done = 0; done < buffer->length;) {
        ssize_t written = write(fd, buffer->bytes + done, buffer->length - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

void buffer_free(struct buffer *buffer) {
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
