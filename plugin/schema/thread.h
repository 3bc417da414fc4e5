/* Starting a thread that must not receive the program's signals. */
#pragma once

#include <pthread.h>
#include <signal.h>

/* As pthread_create, with every signal blocked in the new thread. */
static inline int thread_start(pthread_t *thread, void *(*run)(void *), void *context) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}
