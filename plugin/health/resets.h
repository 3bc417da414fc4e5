/* The faults that hold a device critical until there is evidence of a reset, and how often it has
 * had one. */
#pragma once

#include "plugin/devices/device.h"

/* So many faults within the time make a card suspect. */
#define REPEATED_FAULTS 3
#define REPEATED_WITHIN_S (7 * DAY_S)

/* A place in this boot, by our clock and in the kernel log. */
struct boot_moment {
    uint64_t time_ns;
    uint64_t record; /* the sequence number plus 1; 0 if it is not from that log */
};

struct boot_moment moment_of(const struct event *event);
/* Whether the first is no later than the second. The kernel log's own order is the surer. */
bool moment_precedes(struct boot_moment first, struct boot_moment second);

/* A driver that calls for no reset outranks our table for a doubtful fault, but not a certain. */
enum certainty { CERTAIN, DOUBTFUL, CERTAINTIES };

struct reset_history {
    /* These are kept in the state file, for the rest of the boot. */
    struct awaited_reset {
        enum event_type type; /* these two are of the first cause */
        uint32_t code;
        struct boot_moment latest; /* its time is 0 while no reset is awaited */
        bool called_for;           /* by the driver itself */
    } awaited[CERTAINTIES];
    struct boot_moment ended; /* what came before this has been dealt with */
    bool counted;             /* the present fault is among `faults_s` */
    uint64_t epoch_s;         /* the Unix time at which our clock was 0; it shows the steps */
    /* And these across boots: the Unix times of the last faults, the newest first. */
    uint64_t faults_s[REPEATED_FAULTS];
};

/* For an event that needs a reset. */
void resets_await(struct reset_history *history, const struct event *event);
/* There is evidence of a reset at that moment. */
void resets_end(struct reset_history *history, struct boot_moment evidence);
/* The same for all that it awaits. */
void resets_end_all(struct reset_history *history, uint64_t now);
/* Takes in what the driver itself says of a reset. */
void resets_heed_driver(struct reset_history *history, const struct sample *sample);
/* The fault that holds the device critical in this read, or NULL. `read` may be NULL. */
const struct awaited_reset *resets_awaited(const struct reset_history *history,
                                           const struct device_read *read);
/* At each read: counts a fault that has begun, and gives whether there have been too many. */
bool resets_count(struct reset_history *history, bool is_faulty, uint64_t now, uint64_t unix_ns);
