/* What a backend knows of its devices at one moment. */
#pragma once

#include "plugin/schema/series.h"
#include "plugin/schema/text.h"

#define MAX_DEVICES 256
#define KEY_SIZE 48
#define LABEL_SIZE 24
#define INFO_SIZE 100
#define WHY_SIZE 512
#define REASON_SIZE 160
#define MAX_PARTS 16
#define PART_SIZE 12
#define MAX_PROCESSES 4096  /* on one device */
#define MAX_COUNTERS 4096   /* on one device, in one read */
#define MAX_ALLOCATIONS 256 /* of one device */
#define MAX_ENDED 2048      /* allocations of one device that have ended */
#define ENDED_READS 6
#define TRUE_NAME_SIZE 256
#define NO_PART (-1)
#define ALLOCATION_DIR "/run/collectd-accel/jobs"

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

/* A true name is as its owner spells it, up to 255 bytes. It is usually UTF-8, but may hold any
 * byte except NUL, control characters too, and may be one of the reserved names. This copies one,
 * and cuts a longer one between two characters. */
void true_name_copy(char name[TRUE_NAME_SIZE], const char *text);
/* As one word, in which '%' and two hex digits stand for a '%', a blank, or a byte that is not
 * printable ASCII. Decoding stops at a blank, and is false if the word is damaged. */
void true_name_encode(struct buffer *out, const char *name);
bool true_name_decode(char name[TRUE_NAME_SIZE], const char *word);

struct process {
    uint32_t pid;       /* as the driver gave it */
    int32_t part;       /* an index into the device's parts, or NO_PART */
    double memory;      /* bytes; NaN if unknown */
    double utilization; /* percent of the device, or of the part it runs in; NaN if unknown */
    /* What follows comes from /proc, and holds only if `identified`. */
    bool identified;
    uint32_t uid;
    char user[TRUE_NAME_SIZE]; /* a true name; empty if the uid has none */
    /* In the plugin, `command`, `job` and `pod` have '?' for a blank and for each byte that is not
     * printable ASCII. */
    char command[32];
    char job[64]; /* "slurm_123"; empty for none */
    /* "pod_UID" if it runs in a pod, whether or not the pod has an allocation; else empty. It is
     * the same as `job`, unless the process belongs to a batch job inside that pod. */
    char pod[64];
    /* True names, which the pod's allocation has as `account` and `name`. Both are empty if the
     * kubelet has no log folder for the pod. */
    char pod_namespace[TRUE_NAME_SIZE], pod_name[TRUE_NAME_SIZE];
};

/* One run of a job that was given a device or one of its parts. A run has at most one for the whole
 * device, or else one for each part. The same job with another `since_ms` is another run, as after
 * a requeue. In the time since the probe last looked, the runs of one job do not overlap. */
struct allocation {
    int32_t part; /* an index into the device's parts, or NO_PART */
    uint32_t uid; /* of the user, if `has_uid` */
    bool has_uid; /* the scheduler gave the uid, or the user directory knows the name */
    /* The directory has not answered yet, so a later answer may have the uid. This lasts for five
     * seconds at most, and is usual in the first read that meets a name. */
    bool uid_pending;
    /* The Unix time at which it was given. It is 0 for a pod whose start is unknown, and lies ahead
     * if the clock was set back since; then all that is known is that the allocation stands. */
    uint64_t since_ms;
    /* 0 while it stands. Else the Unix time of its end, from `since_ms` up to the device's
     * `listed_ms`. An epilogue's record makes it exact. Otherwise it is the latest that the end can
     * have been, and no earlier than the `listed_ms` at which the allocation last stood. Such a run
     * can stand again if its file was only missing, or come again with its epilogue's time. */
    uint64_t until_ms;
    /* How much of the device, or of the part, it is: above 0 and up to 1. Only a pod's time-slices
     * make it less than 1. The shares of one device can add up to more than 1, as when a scheduler
     * gives it to several jobs, or a batch job runs inside a pod. */
    double share;
    char job[64]; /* as its processes have it; never empty */
    /* True names, empty where unknown. A pod has no user; its namespace is the account. */
    char user[TRUE_NAME_SIZE], account[TRUE_NAME_SIZE], cluster[TRUE_NAME_SIZE];
    char partition[TRUE_NAME_SIZE], name[TRUE_NAME_SIZE];
};

/* A hardware counter's events a second, or a value derived from such counters. */
struct counter {
    char name[80];
    uint32_t reads; /* until it comes again */
    double value;   /* NaN if it failed */
};

/* A device's links to other devices, a bit each. A link that is in neither mask is unknown. */
struct links {
    uint64_t up, down;
    uint64_t switched; /* those that are known to end at a switch, not at another device */
    uint32_t basis;    /* when it changes, as with the MIG mode, the links' past is forgotten */
    /* The board itself wires these links, and the state of each is known. Only devices that have
     * this set, and are of one model, may be held against each other: one with more links down than
     * another lacks links that it should have. Compare counts, since in a mesh each device leaves
     * other links unused. It is false for a PCIe card, whose bridges are optional, and under MIG,
     * which takes the links out of use. A link that is not `switched` also goes down with the
     * device at its far end, as when that one is lost, is under MIG or has lost its own links. */
    bool wired;
};

/* What the driver itself says about resetting a device. It was asked in this very read, after the
 * read's events were taken, and is never repeated from memory. The driver makes up its mind a
 * moment after an Xid, so "none" speaks only of what happened some seconds before the sample's
 * time. */
enum reset_call {
    RESET_CALL_UNKNOWN, /* it has no such verdict, did not answer, or calls for something else */
    RESET_CALL_NONE,
    RESET_CALL_MADE, /* for a reset or a reboot; the sample's state is then critical or worse */
};

enum finding_kind {
    FINDING_FABRIC,  /* it has not joined its fabric */
    FINDING_SENSORS, /* it is listed, but its sensors answer with errors */
    FINDING_KINDS
};

enum presence { PRESENCE_UNKNOWN, PRESENCE_ABSENT, PRESENCE_PRESENT };

/* Something that is a fault only once it has lasted. It is no part of the sample's state and
 * reason. The plugin times each kind for each device, so that a new probe does not start the time
 * anew:
 * - The time starts at the first sample that has it present, and ends at one that has it absent.
 * - At a later sample that has it present, `after_s` or more from that start, the device gets this
 *   state and reason, unless it has a worse one. So with 0 it counts from the second sample on.
 * - Unknown says nothing. It neither starts the time, nor ends it, nor ends the state. */
struct finding {
    enum presence presence;
    /* These hold only while it is present. */
    enum state state; /* a warning, or critical */
    uint32_t after_s;
    char reason[REASON_SIZE];
};

/* A device, or one of its parts. A part has only `part`, `share`, state, time, info and readings.
 */
struct sample {
    uint32_t position; /* in the driver's list; only good until that list changes */
    enum state state;
    uint64_t time_ns;
    char key[KEY_SIZE];     /* the slot, stable across boots; empty if it could not be identified */
    char label[LABEL_SIZE]; /* the vendor's index, "0", "4_0" or "v3d-0", for its first name */
    char info[INFO_COUNT][INFO_SIZE];
    char reason[REASON_SIZE]; /* why the state is not ok */
    enum reset_call reset_call;
    struct reading readings[SERIES_COUNT];
    /* The key of the device whose power and energy include this one's; empty for its own. */
    char meter[KEY_SIZE];

    struct links links;
    double rated_w; /* bounds its power where it has no limit; 0 if unknown */
    struct finding findings[FINDING_KINDS];
    /* It is in a hive, a group of AMD cards that are joined by xGMI, and the backend can tell which
     * of them has failed. The kernel logs "uncorrectable hardware error(" for whichever card takes
     * the hive's interrupt, so that line is no event of a card that has this set. The backend sends
     * that event, EVENT_ERROR with code 1, for the card whose own errors rose, once the reset is
     * over. Every sample of an awake card has this, so the last one holds while there is none. */
    bool in_hive;
    bool shares_memory; /* it works in the host's memory, so a process may hold more than it has */
    bool slow_due;      /* in the probe: this read is to ask for what seldom changes */

    char part[PART_SIZE]; /* "mig3", "tile1" */
    double share;         /* of its device that a part is, above 0 and up to 1 */
    size_t part_count;
    struct sample *parts;

    /* The whole list only if SERIES_PROCESSES has a value. */
    size_t process_count;
    struct process *processes;

    /* The Unix time at which the probe looked for allocations, shortly before `time_ns`. It is the
     * same for all devices of an answer, and 0 if it did not look, as for an ignored device.
     *
     * `allocations` stood at that time, and `ended` had ended by then. An ended one is repeated in
     * ENDED_READS answers, in case one is lost. A new probe also gives, as often, all that
     * epilogues have recorded, however old: the last 1000 jobs since the host booted.
     *
     * So to count each moment once, keep for each device the last `listed_ms` that was charged,
     * also across restarts and pauses. Charge each allocation of both lists for the part of its
     * time that lies between that and this `listed_ms`. Nothing need be kept for each job, and a
     * job that came and went between two answers always has some time there. With no earlier
     * `listed_ms`, or after the clock was set back, start from this one. */
    uint64_t listed_ms;
    size_t allocation_count, ended_count;
    struct allocation *allocations, *ended;

    size_t counter_count;
    struct counter *counters;
};

/* A key is made of a-z0-9:._- and a label of 0-9_, with room to count upwards. A family of a-z0-9
 * and a dash may start a label. The family then takes the backend's place in the device's name. */
bool sample_key_is_valid(const char *key, const char *label);
/* What follows the family, if there is one. */
const char *label_index(const char *label);
/* The label's family, or else `backend`. */
void label_family(char family[LABEL_SIZE], const char *label, const char *backend);
bool sample_part_is_valid(const char *name);

enum fault_kind {
    FAULT_NONE,
    FAULT_ABSENT, /* no library, or no device */
    FAULT_BROKEN, /* the library is there but does not work */
    FAULT_EMPTY,  /* the driver is loaded and works, but lists no device */
};

/* Why a backend sees nothing, and what to do about it. */
struct fault {
    enum fault_kind kind;
    char why[WHY_SIZE];
};

struct answer {
    struct fault fault;
    uint32_t positions;    /* devices that the driver lists, skipped ones included */
    bool bloated;          /* the probe has leaked too much to be kept */
    bool partial;          /* a library that was started afresh might give more */
    uint32_t rejected;     /* records that made no sense */
    struct buffer notices; /* for the log, a line each */
    size_t count;
    struct sample *samples;
};

/* A zeroed sample at the end of the answer. NULL past the limit or without memory. */
struct sample *answer_add(struct answer *answer);
/* The same for a part, a process, an allocation or a counter. A part stays where it is; the others
 * may move when the next one is added. */
struct sample *sample_add_part(struct sample *device);
struct process *sample_add_process(struct sample *device);
struct allocation *sample_add_allocation(struct sample *device);
struct allocation *sample_add_ended(struct sample *device);
struct counter *sample_add_counter(struct sample *device);
void sample_free(struct sample *sample);
void answer_free(struct answer *answer);
