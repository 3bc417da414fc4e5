/* Something that happened to a device, whichever vendor or source tells of it. */
#pragma once

#include "plugin/schema/name.h"
#include "plugin/schema/sample.h"

/* The state file stores these by number, so new ones go last. */
enum event_type {
    EVENT_STATE,
    EVENT_XID,
    EVENT_ECC,
    EVENT_RESET,
    EVENT_LINK,
    EVENT_ERROR,
    EVENT_THROTTLE, /* this and the next two are the types of episodes */
    EVENT_PCIE_WIDTH,
    EVENT_STRAGGLER,
    EVENT_SXID,
    EVENT_CLEAR,
    EVENT_TYPES
};
enum severity { SEVERITY_OKAY, SEVERITY_WARNING, SEVERITY_FAILURE, SEVERITIES };

extern const char *const event_type_names[EVENT_TYPES];
extern const char *const severity_names[SEVERITIES];

/* The type as it is spelled before a code in a sentence: "Xid", "error". */
const char *event_type_word(enum event_type type);

static inline enum severity severity_of_state(enum state state) {
    if (state < STATE_WARNING)
        return SEVERITY_OKAY;
    return state == STATE_WARNING ? SEVERITY_WARNING : SEVERITY_FAILURE;
}

/* In the text of a failure, this says that a program may have caused it. */
#define PERHAPS_THE_PROGRAMS "the program's or the driver's fault"

struct event {
    char key[KEY_SIZE]; /* of the device, or the start of its PCI address */
    enum event_type type;
    uint32_t code;
    enum severity severity;
    bool needs_reset; /* the device is critical until it has been reset */
    bool backlog;     /* it is from before the kernel log was first read */
    bool unseen;      /* the kernel logged it while collectd was stopped or paused */
    bool of_bus;      /* the key may be that of a port above the device, and of any vendor's */
    bool is_restart;  /* it is no event, but evidence that the driver starts the device anew */
    bool standing;    /* a new probe found it active, so an earlier one may have told of it */
    uint32_t pid;     /* 0 if unknown */
    char text[REASON_SIZE];
    uint64_t time_ns;   /* monotonic; at or soon after the moment */
    uint64_t kernel_us; /* the kernel log's own stamp; 0 from a source that gives no time */
    uint64_t sequence;  /* of its record in the kernel log */
};

/* Whose process it was; empty where that is not known. */
struct event_owner {
    char user[TRUE_NAME_SIZE], job[NAME_SIZE];
};

/* More than a kernel log of 2 MiB holds, so that a flood does not delay the fault that ends it. */
#define MAX_EVENTS 65536

struct events {
    size_t count;
    struct event *at;
};

/* False past MAX_EVENTS, or without memory. */
bool events_add(struct events *events, const struct event *event);
/* Adds all of `from`, and empties it. */
void events_move(struct events *to, struct events *from);
void events_free(struct events *events);

/* A probe sends each event at once, ahead of its answer, so that it outlives a hang:
 *   event KEY TYPE CODE SEVERITY NEEDS_RESET STANDING PID TIME_NS TEXT */
void event_encode(const struct event *event, struct buffer *out);
/* Takes the whole event records off the start of the bytes. Gives the number that were unusable. */
size_t events_decode(struct buffer *bytes, struct events *events);
