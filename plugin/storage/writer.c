#include "plugin/storage/writer.h"

#include "plugin/schema/thread.h"

#include <errno.h>

static void request_free(struct write_request *request) {
    buffer_free(&request->text);
    buffer_free(&request->second_text);
}

static void *write_requests(void *context) {
    struct writer *writer = context;
    pthread_mutex_lock(&writer->lock);
    while (writer->running || writer->has_waiting) {
        if (!writer->has_waiting) {
            pthread_cond_wait(&writer->changed, &writer->lock);
            continue;
        }
        struct write_request request = writer->waiting;
        writer->waiting = (struct write_request){0};
        writer->has_waiting = false;
        writer->started_ns = now_ns();
        pthread_mutex_unlock(&writer->lock);
        int error =
            request.text.failed || request.second_text.failed ? ENOMEM : writer->write(&request);
        request_free(&request);
        pthread_mutex_lock(&writer->lock);
        writer->status =
            (struct writer_status){request.number, error ? writer->status.written : request.number,
                                   error, now_ns() - writer->started_ns, ""};
        text_copy(writer->status.name, REQUEST_NAME_SIZE, request.name);
        writer->started_ns = 0;
        pthread_cond_broadcast(&writer->changed);
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

int writer_start(struct writer *writer, int (*write)(const struct write_request *request)) {
    *writer = (struct writer){.write = write, .lock = PTHREAD_MUTEX_INITIALIZER, .running = true};
    condition_init(&writer->changed);
    int error = thread_start(&writer->thread, write_requests, writer);
    if (error)
        writer->running = false;
    return error;
}

void writer_post(struct writer *writer, struct write_request *request) {
    pthread_mutex_lock(&writer->lock);
    request_free(&writer->waiting);
    writer->waiting = *request;
    writer->has_waiting = true;
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_broadcast(&writer->changed);
    *request = (struct write_request){0};
}

struct writer_status writer_await(struct writer *writer, uint64_t until_ns) {
    struct timespec until = to_timespec(until_ns);
    pthread_mutex_lock(&writer->lock);
    while ((writer->has_waiting || writer->started_ns) && until_ns &&
           pthread_cond_timedwait(&writer->changed, &writer->lock, &until) == 0)
        continue;
    struct writer_status status = writer->status;
    if (writer->started_ns)
        status.took_ns = max_u64(status.took_ns, now_ns() - writer->started_ns);
    pthread_mutex_unlock(&writer->lock);
    return status;
}

bool writer_stop(struct writer *writer, uint64_t until_ns) {
    if (!writer->running)
        return true;
    writer_await(writer, until_ns);
    pthread_mutex_lock(&writer->lock);
    bool done = !writer->has_waiting && !writer->started_ns;
    writer->running = false;
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_broadcast(&writer->changed);
    if (done)
        pthread_join(writer->thread, NULL);
    return done;
}
