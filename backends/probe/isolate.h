/* Runs a task on a backend in a child process, so that a device that hangs or crashes is named and
 * the rest still follow. */
#pragma once

#include "plugin/schema/record.h"

/* Shared with the child, so that its successor can go on where it ended. */
struct inspection {
    struct progress progress;
    _Atomic bool waiting; /* and not for the driver: a pager can take as long as it likes */
    _Atomic bool answered, finished;
    bool done[MAX_DEVICES]; /* shown, or blamed */
};

struct task {
    /* In the child, for the devices that are not done. Only `out` leads to standard output. */
    void (*run)(struct inspection *shared, FILE *out);
    /* In the parent: the child hung or crashed at a position, or at AT_START or AT_LIST. */
    void (*accident)(int32_t at, const char *text);
    /* After the last backend; it may be NULL. False if the task failed. */
    bool (*conclude)(void);
};

enum ending { ENDING_SILENT, ENDING_ANSWERED, ENDING_PAUSED };

/* For the backend that `settings` names. The child is killed as soon as `pause_file` appears. */
enum ending isolate(const struct task *task, double timeout_s, const char *pause_file);
bool is_paused(const char *pause_file);

/* Zeroed memory that children share with their parent. It ends the program if there is none. */
void *isolate_share(size_t size);

/* What follows is for the child. */

void isolate_waiting(struct inspection *shared, bool waiting);
void isolate_sleep(struct inspection *shared, int milliseconds);
/* Adds the device to an answer that collect_list has begun. */
const struct sample *isolate_read(struct inspection *shared, uint32_t position,
                                  struct answer *answer);
/* Replaces the answer with one of every device that is not done. */
void isolate_read_all(struct inspection *shared, struct answer *answer);
/* Flushes what was printed of the device, and marks it as done. */
void isolate_done(struct inspection *shared, FILE *out, const struct sample *sample);

/* NULL if the answer has no such device. */
const struct sample *find_sample(const struct answer *answer, const char *key);
