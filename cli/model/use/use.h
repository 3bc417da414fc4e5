/* What was used on one host: from the journal from its first record on, and from the RRD files
 * for the time before. */
#pragma once

#include "cli/key_index.h"
#include "cli/model/pods.h"
#include "cli/model/tree.h"
#include "cli/model/use/models.h"
#include "cli/period.h"
#include "cli/price.h"
#include "plugin/schema/name.h"

#define HOUR_MS 3.6e6
#define KWH_MJ 3.6e9

/* In millijoules and milliseconds. Seen is the time for which a device was read, or for which an
 * owner has rows. Unmeasured is the time whose load is unknown, and which busy therefore lacks. */
enum use_amount {
    USED_ENERGY,
    USED_HELD,
    USED_BUSY,
    USED_ALLOCATED,
    USED_SEEN,
    USED_UNMEASURED,
    USED_COUNT
};

struct use_amounts {
    double of[USED_COUNT];
};

#define NO_AMOUNTS ((struct use_amounts){{UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN}})

static inline void amounts_add(struct use_amounts *sum, const struct use_amounts *term,
                               double share) {
    for (enum use_amount i = 0; i < USED_COUNT; i++)
        sum->of[i] = add_known(sum->of[i], term->of[i] * share);
}

/* The time for which its owner had the devices. */
static inline double amounts_had_ms(const struct use_amounts *amounts) {
    return fmax(amounts->of[USED_ALLOCATED], amounts->of[USED_HELD]);
}

/* A busy time that lacks more than a hundredth of the time is unknown, since it would pass for a
 * low load. */
static inline double amount_known(const struct use_amounts *amounts, enum use_amount amount) {
    bool is_short =
        amount == USED_BUSY && amounts->of[USED_UNMEASURED] > amounts_had_ms(amounts) / 100;
    return is_short ? UNKNOWN : amounts->of[amount];
}

/* In kWh or hours. */
static inline double amount_shown(const struct use_amounts *amounts, enum use_amount amount) {
    return amount_known(amounts, amount) / (amount == USED_ENERGY ? KWH_MJ : HOUR_MS);
}

/* A record that stands, or what an owner's RRD files have for one of the periods asked for. */
struct use_span {
    struct period time;
    struct use_amounts amounts;
    const char *account;
    double cost; /* with prices, and in the window; NaN if it has no price */
    bool open;
    bool is_allocated; /* with prices: its hours are the allocated ones, and not the held */
};

/* One device's records, one run's records on one device, or one RRD folder. A text that is not
 * known is "". From RRD files, a job's `user` and `device` can be lists. */
struct use_history {
    bool of_device, from_rrd;
    bool in_window;
    bool has_true_account; /* although it has no writer */
    double uid;
    const char *writer, *device, *part, *user, *job, *account, *cluster, *partition, *name;
    int64_t run;
    struct period time;
    struct use_amounts whole; /* also outside the window; only under `whole_jobs` */
    double peak_memory;
    size_t device_number;   /* among the models, if the request needs those */
    struct use_span *spans; /* in order of time */
    size_t span_count;
};

/* The RRD folders to read for the time before the journal. */
enum { FOLDERS_USERS = 1, FOLDERS_JOBS = 2, FOLDERS_ACCOUNTS = 4, FOLDERS_DEVICES = 8 };

struct use_request {
    struct periods periods; /* the window, in one or more pieces */
    const char *user, *job; /* NULL for all */
    unsigned folders;
    bool whole_jobs;     /* a job that ran in the window is read from its start to its end */
    const char *account; /* NULL for all */
    const struct prices *prices; /* NULL for none */
    bool needs_details; /* the cluster, the partition and the name of a job that is no pod */
    bool needs_models;  /* as prices do */
};

static inline bool request_is_filtered(const struct use_request *request) {
    return request->user || request->job || request->account;
}

#define NO_ACCOUNT_IN_RRD \
    "RRD files do not say which account a user or job had, so their part counts as " NAME_NONE

/* What makes figures from RRD files uncertain. It is summed over the hosts. */
struct rrd_doubts {
    double recovered_mj; /* in the window, but in no row */
    double cut_mj;       /* in rows that reach across an end of a period */
    int64_t cut_step_s;  /* the longest of those rows */
    bool unrecovered;    /* a file has a gap in the window, and its last value is of no help */
    int64_t lag_s;       /* of the file that lags least; -1 if none was read */
};

struct host_use {
    struct use_history *histories;
    size_t count;
    struct periods covered; /* by the journal */
    struct period days;     /* that it has files for */
    struct key_index keys;
    struct arena arena; /* of their texts and spans */
    struct pods pods;
    struct host_models models;
    struct spellings *spellings; /* of all hosts */
};

void host_use_free(struct host_use *use);

/* Sets the unmeasured time of one record, or of one owner's RRD files. */
void amounts_note_unmeasured(struct use_amounts *amounts, bool of_device);

static inline struct device_models *models_of(const struct host_use *use,
                                              const struct use_history *history) {
    return &use->models.devices[history->device_number];
}

struct period request_window(const struct use_request *request);
struct use_amounts history_amounts(const struct use_history *history, struct period period);
double history_cost(const struct use_history *history, struct period period);
/* Sets the time, `in_window` and `whole` of one from the journal. */
void history_sum_up(struct use_history *history, const struct use_request *request);

/* _idle or _unknown, if it is nobody's use; otherwise `fallback`. */
const char *nobody_or(const struct use_history *history, const char *fallback);

static inline const char *span_account(const struct use_history *history,
                                       const struct use_span *span) {
    return *span->account ? span->account : nobody_or(history, NAME_NONE);
}

/* "nvidia0", or "nvidia0_mig3" as a part's series have it. */
void device_and_part(char *name, size_t size, const char *device, const char *part);
