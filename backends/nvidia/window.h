/* Which of the driver's samples belong to a read. nvml.h names no clock for their stamps, and both
 * the wall clock and the time since boot have been seen, so NVML is only handed stamps it gave. */
#pragma once

#include "plugin/schema/base.h"

/* Of one GPU and one call. While it is all zero, the next answer is the driver's whole history, of
 * unknown age, and only serves to start it. */
struct load_window {
    uint64_t since_us; /* the stamp after which samples belong to this read */
    bool started;
    uint64_t next_us; /* the newest stamp that the read at `next_ns` saw */
    uint64_t next_ns;
    bool marking; /* the read under way is that one */
};

/* Before the call. Reads that follow each other closely share their samples. */
void window_advance(struct load_window *window);
/* After it, with the newest stamp in the answer, or 0 for an empty one. */
void window_note(struct load_window *window, uint64_t newest_us);
/* The same for an answer that is the whole history. */
void window_start(struct load_window *window, uint64_t newest_us);
