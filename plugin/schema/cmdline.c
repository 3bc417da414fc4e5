#include "plugin/schema/cmdline.h"

#include "plugin/schema/text.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#define MAX_BYTES (8U << 20) /* more than exec accepts */
#define MAX_BLOCKED 256
#define LEAST_PATIENCE_NS (20 * MILLISECOND_NS)

static void *fetch(void *path) {
    struct buffer text = {0};
    buffer_read_file(&text, path, MAX_BYTES);
    free(path);
    while (text.length && !text.bytes[text.length - 1])
        text.length--;
    for (size_t i = 0; i < text.length; i++)
        if (!text.bytes[i])
            text.bytes[i] = ' ';
    if (text.length)
        text_printable(text.bytes, text.length + 1, text.bytes);
    else
        buffer_free(&text);
    return text.bytes;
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
