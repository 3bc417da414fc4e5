/* What a backend knows of its devices at one moment. */
#pragma once

#include "plugin/schema/series.h"

#define MAX_DEVICES 256
#define KEY_SIZE 48
#define LABEL_SIZE 24
#define INFO_SIZE 100
#define WHY_SIZE 512
#define REASON_SIZE 160

/* Rising by how much each says: a later status replaces an earlier one. */
enum status {
    STATUS_UNSUPPORTED,
    STATUS_DENIED,
    STATUS_FAILED,
    STATUS_VALUE, /* `value` is a gauge, or a total's gain per second since the last sample */
    STATUS_COUNT, /* `count` is a total's raw counter */
};

/* In the units of the series table, except that SERIES_ENERGY counts microjoules. */
struct reading {
    enum status status;
    /* What the counter is made of, such as the number of links in a sum. Counts of different bases
     * are never compared. */
    uint32_t basis;
    union {
        double value;
        uint64_t count;
    };
};

struct sample {
    uint32_t position; /* in the driver's list; only good until that list changes */
    enum state state;
    uint64_t time_ns;
    char key[KEY_SIZE];     /* the slot, stable across boots; empty if it could not be identified */
    char label[LABEL_SIZE]; /* the vendor's index, "0" or "4_0", from which its first name comes */
    char info[INFO_COUNT][INFO_SIZE];
    char reason[REASON_SIZE]; /* why the state is not ok */
    struct reading readings[SERIES_COUNT];
};

/* A key is made of a-z0-9:._- and a label of 0-9_, with room to count upwards. */
bool sample_key_is_valid(const char *key, const char *label);

enum fault_kind {
    FAULT_NONE,
    FAULT_ABSENT, /* no library, or no device */
    FAULT_BROKEN, /* the library is there but does not work */
};

/* Why a backend sees nothing, and what to do about it. */
struct fault {
    enum fault_kind kind;
    char why[WHY_SIZE];
};

struct answer {
    struct fault fault;
    uint32_t positions; /* devices that the driver lists, skipped ones included */
    bool bloated;       /* the probe has leaked too much to be kept */
    uint32_t rejected;  /* records that made no sense */
    size_t count, capacity;
    struct sample *samples;
};

/* A zeroed sample at the end of the answer. NULL past the limit or without memory. */
struct sample *answer_add(struct answer *answer);
void answer_free(struct answer *answer);
