/* The plugin without collectd or a probe: a test writes each answer, and time passes as it says. */
#pragma once

#include "plugin/read_cycle.h"
#include "plugin/storage/state.h"
#include "tests/support/fake_output.h"

#define RIG_INTERVAL_S 10

extern struct rig {
    struct config config; /* may be changed before the first read */
    struct saved_state saved;
    struct outcome outcomes[VENDOR_COUNT]; /* of the next read */
    uint64_t now_ns;                       /* the time of the next read */
    bool ledger_lags;                      /* its read loses the race against the backends' */
    uint64_t epoch_ns;                     /* the Unix time less `now_ns` */
    bool has_writer;    /* else records lack that random name, until the clock goes back */
    bool disk_full;     /* the journal's records have to wait */
    struct buffer days; /* the journal's files of the days, in one */
} rig;

/* A test with a fresh rig, in which jobs are reported. */
#define RIG_TEST(function) cmocka_unit_test_setup_teardown(function, rig_setup, rig_teardown)
int rig_setup(void **state);
int rig_teardown(void **state);

/* The Unix time of the next read. */
uint64_t rig_unix_ms(void);
/* Adds a device to the next answer, at the next position, on the bus `slot`. */
struct sample *rig_device(enum vendor_id vendor, unsigned slot);
void rig_value(struct sample *sample, enum series_id id, double value);
void rig_count(struct sample *sample, enum series_id id, uint64_t count);
/* A meter that has counted so many watts since the clock started, and an empty list of processes.
 */
void rig_meter(struct sample *sample, double watts);
struct sample *rig_part(struct sample *device, const char *name, double share);
/* Its uid is 1000, and it has no job. A NULL user is one that could not be identified. */
struct process *rig_process(struct sample *device, uint32_t pid, const char *user,
                            const char *command, double memory, double utilization);

/* Given at the Unix time 1800000000, in the account "lab". */
struct allocation *rig_allocation(struct sample *device, const char *job, const char *user);
struct allocation *rig_ended(struct sample *device, const char *job, const char *user,
                             uint64_t since_ms, uint64_t until_ms);

/* An event of the device on that bus, as its probe sends it ahead of the next answer. */
struct event *rig_event(enum vendor_id vendor, unsigned slot, enum event_type type, uint32_t code);
/* Adds a record of this moment to the kernel log, which the reads follow from then on. */
void rig_kernel_says(unsigned priority, const char *text);

/* One read of each backend, then an interval, then the ledger's read. A backend with no device and
 * no trouble is late. */
void rig_read(void);
void rig_wait(double seconds);
/* Kills and starts the plugin, through the state file's text. */
void rig_restart(bool reboot);
void rig_step_clock(int64_t seconds);
/* The text of now.log, and then that of the days. */
char *rig_journal(void);
/* Writes the journal to scratch("accel-journal/n1"), for accel-top. */
void rig_write_journal(void);
/* The state file's text. */
char *rig_state(void);
