/* A thread that writes to a disk, so that nobody else waits for it. A newer parcel takes the place
 * of one that is still waiting. */
#pragma once

#include "plugin/schema/text.h"

#include <pthread.h>

struct parcel {
    uint64_t number; /* it never falls */
    struct buffer text, second_text;
};

struct writer_status {
    uint64_t tried, written; /* the numbers of the last such parcels */
    int error;               /* of the last one tried */
    uint64_t took_ns;        /* for that one, or for the present one if that is longer */
};

struct writer {
    pthread_t thread;
    int (*write)(const struct parcel *parcel); /* gives 0 or an errno value */
    pthread_mutex_t lock;                      /* for what follows */
    pthread_cond_t changed;
    struct parcel waiting;
    bool running, has_waiting;
    uint64_t started_ns; /* of the present parcel; 0 for none */
    struct writer_status status;
};

/* Gives 0 or an errno value. */
int writer_start(struct writer *writer, int (*write)(const struct parcel *parcel));
/* Takes the parcel's buffers. */
void writer_post(struct writer *writer, struct parcel *parcel);
/* Waits until it has nothing to do, but no longer than that. */
struct writer_status writer_await(struct writer *writer, uint64_t until_ns);
/* False if it is still writing by then. It is then left behind. */
bool writer_stop(struct writer *writer, uint64_t until_ns);
void parcel_free(struct parcel *parcel);
