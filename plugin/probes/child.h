/* One probe process. collectd reaps every child itself, so a probe is followed by descriptor. */
#pragma once

#include "plugin/schema/record.h"

#include <sys/types.h>

struct child {
    pid_t pid; /* 0 while the slot is free */
    int socket;
    int pidfd;  /* -1 before Linux 5.3 */
    bool ended; /* the socket has closed */
    struct progress *progress;
    struct buffer input;
    uint64_t asked_ns; /* of the request under way; 0 for none */
    unsigned answers;
    uint64_t kill_ns; /* set by child_stop */
    bool killed;
};

/* 0, or an errno value. */
int child_spawn(struct child *child, char *const argv[]);
/* A failure shows as the child's end or its silence. */
void child_ask(struct child *child, const struct request *request);
/* Takes what has arrived, and moves its events to `events` unless that is NULL. True once `input`
 * holds a whole answer. */
bool child_receive(struct child *child, struct events *events);
/* The position of the device that it is reading, or -1. */
int32_t child_device(const struct child *child);
/* When it will have been at its present step for that long; thrice as long for its start. */
uint64_t child_deadline(const struct child *child, uint64_t timeout_ns);

/* Asks it to stop. Then call child_reap until that is true: it kills the child once the grace has
 * run out, frees the slot once it is gone, and never waits. */
void child_stop(struct child *child);
bool child_reap(struct child *child);
/* Frees the slot whether or not the process is gone. */
void child_abandon(struct child *child);

/* What to poll for news of it. */
int child_descriptor(const struct child *child);
