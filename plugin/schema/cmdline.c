#include "plugin/schema/cmdline.h"

#include "plugin/schema/text.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_BYTES (8U << 20) /* more than exec accepts */
#define MAX_BLOCKED 256
#define CHUNK_BYTES 4096
#define LEAST_PATIENCE_NS (20 * MILLISECOND_NS)

static char *make_printable(struct buffer *text) {
    while (text->length && !text->bytes[text->length - 1])
        text->length--;
    if (!text->length) {
        buffer_free(text);
        return NULL;
    }
    for (size_t i = 0; i < text->length; i++)
        if (!text->bytes[i])
            text->bytes[i] = ' ';
    text->bytes[text->length] = '\0';
    text_printable(text->bytes, text->length + 1, text->bytes);
    return text->bytes;
}

static void *fetch(void *path) {
    struct buffer text = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (fd < 0)
        return NULL;
    for (ssize_t length; text.length < MAX_BYTES && buffer_reserve(&text, CHUNK_BYTES) &&
                         (length = read(fd, text.bytes + text.length, CHUNK_BYTES)) > 0;)
        text.length += (size_t)length;
    close(fd);
    return make_printable(&text);
}

char *cmdline_read(const char *root, uint32_t pid) {
    static uint64_t patience_ns = SECOND_NS;
    static uint32_t blocked[MAX_BLOCKED]; /* each holds a thread, and is not tried again */
    static size_t blocked_count;
    for (size_t i = 0; i < blocked_count; i++)
        if (blocked[i] == pid || blocked_count == MAX_BLOCKED)
            return NULL;
    char *path = malloc(PATH_MAX);
    pthread_t thread;
    if (!path || !text_format(path, PATH_MAX, "%s/proc/%u/cmdline", root, pid) ||
        pthread_create(&thread, NULL, fetch, path) != 0) {
        free(path);
        return NULL;
    }
    uint64_t until_ns = clock_ns(CLOCK_REALTIME) + patience_ns;
    struct timespec until = to_timespec(until_ns);
    void *text = NULL;
    if (pthread_timedjoin_np(thread, &text, &until) != 0) {
        pthread_detach(thread);
        blocked[blocked_count++] = pid;
        patience_ns = max_u64(patience_ns / 2, LEAST_PATIENCE_NS);
    }
    return text;
}
