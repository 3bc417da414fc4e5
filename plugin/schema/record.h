/* How the plugin and a probe talk. The plugin sends one line and the probe answers with several:
 *
 *   read POSITIONS REFRESH [-POSITION]... [!KEY]...   skip that position; only identify that key
 *
 *   event ...                                                        any number; see event.h
 *   accel FINGERPRINT POSITIONS
 *   fault KIND TEXT
 *   notice 0 TEXT
 *   device POSITION STATE TIME_NS [LABEL KEY]
 *   info POSITION KIND TEXT                                  of the last part, once there is one
 *   reason POSITION TEXT
 *   meter POSITION KEY
 *   links POSITION UP DOWN SWITCHED BASIS WIRED
 *   traits POSITION SHARES_MEMORY RATED_MILLIWATTS IN_HIVE RESET_CALL
 *   finding POSITION KIND PRESENCE [STATE AFTER_S TEXT]
 *   part POSITION NAME STATE TIME_NS SHARE_THOUSANDTHS_OF_A_PERCENT
 *   r ADDRESS SERIES STATUS [THOUSANDTHS | COUNT BASIS]      a position, plus 256 for each part
 *   process POSITION PID PART MEMORY UTILIZATION             -1 for unknown
 *       [UID :USER :JOB :COMMAND [:POD :NAMESPACE :NAME]]
 *   listed POSITION UNIX_MS
 *   allocation POSITION PART SINCE_MS UNTIL_MS SHARE_BILLIONTHS UID     a UID of -2 is pending
 *       :JOB :USER :ACCOUNT :CLUSTER :PARTITION :NAME
 *   counter POSITION READS BITS_OF_A_DOUBLE :NAME
 *   end FLAGS                                               1 for bloated, plus 2 for partial
 *
 * A true name is as true_name_encode spells it.
 *
 * Each record repeats its device's position, so that a damaged line cannot hand one device's
 * readings to another. Series travel by number; the fingerprint shows that both sides mean the same
 * table, which an upgrade under a running collectd can undo. */
#pragma once

#include "plugin/schema/event.h"

#include <stdatomic.h>

/* Raise this when a record changes its meaning. */
#define FORMAT_REVISION 3
#define AS_FINGERPRINT(id, type, instance, ...) type instance
#define FINGERPRINT (text_hash(DEVICE_SERIES(AS_FINGERPRINT)) + FORMAT_REVISION)

#define RECORD_FD 3   /* a stream socket */
#define PROGRESS_FD 4 /* a struct progress, to be mapped */
#define MAX_ANSWER_BYTES (8U << 20)

/* From the request to stop until the kill. */
#define GRACE_NS (1500 * MILLISECOND_NS)

enum { UID_UNKNOWN = -1, UID_PENDING = -2 };
#define WHOLE_SHARE 1000000000

enum { AT_START = -1, AT_LIST = -2 };

/* Where a probe is. Being shared memory, it can be read after a hang or a crash. */
struct progress {
    _Atomic uint64_t since_ns;
    _Atomic int32_t at; /* a position, AT_START or AT_LIST */
    _Atomic uint32_t positions;
    _Atomic bool cut_short; /* set by the plugin: answer after the device at hand */
    _Atomic int32_t signal; /* the one that ended it; collectd takes the exit status away */
};

struct request {
    uint32_t positions; /* `skip` holds only while the driver lists this many devices */
    bool refresh;       /* ask for everything now, since something has happened */
    bool skip[MAX_DEVICES];
    const char *ignored; /* " !KEY" for each device that is to be identified but not read */
};

void request_encode(const struct request *request, struct buffer *out);
/* `line` has no newline, and must outlive the request. */
bool request_decode(char *line, struct request *request);
bool request_ignores(const struct request *request, const char *key);

void answer_encode(const struct answer *answer, struct buffer *out);

/* Whether the bytes end with an answer's last record. */
bool answer_complete(const char *bytes, size_t length);

/* Reads a complete answer into a zeroed one, destroying the bytes. A bad record is left out and
 * counted. False if the answer comes from another version of the probe. */
bool answer_decode(char *bytes, size_t length, struct answer *answer);
