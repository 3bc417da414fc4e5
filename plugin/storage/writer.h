/* A thread that writes to a disk, so that nobody else waits for it. A newer request takes the place
 * of one that is still waiting. */
#pragma once

#include "plugin/schema/text.h"

#include <pthread.h>

#define REQUEST_NAME_SIZE 16

struct write_request {
    uint64_t number; /* it never falls */
    struct buffer text, second_text;
    char name[REQUEST_NAME_SIZE]; /* for the files */
    bool last;                    /* collectd is stopping */
};

struct writer_status {
    uint64_t tried, written;      /* the numbers of the last such requests */
    int error;                    /* of the last one tried */
    uint64_t took_ns;             /* for that one, or for the present one if that is longer */
    char name[REQUEST_NAME_SIZE]; /* of the last one tried */
};

struct writer {
    pthread_t thread;
    int (*write)(const struct write_request *request); /* gives 0 or an errno value */
    pthread_mutex_t lock;                              /* for what follows */
    pthread_cond_t changed;
    struct write_request waiting;
    bool running, has_waiting;
    uint64_t started_ns; /* of the present request; 0 for none */
    struct writer_status status;
};

/* Gives 0 or an errno value. */
int writer_start(struct writer *writer, int (*write)(const struct write_request *request));
/* Takes the request's buffers. */
void writer_post(struct writer *writer, struct write_request *request);
/* Waits until it has nothing to do, but no longer than that. */
struct writer_status writer_await(struct writer *writer, uint64_t until_ns);
/* False if it is still writing by then. It is then left behind. */
bool writer_stop(struct writer *writer, uint64_t until_ns);
