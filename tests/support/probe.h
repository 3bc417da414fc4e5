/* Runs a backend inside the test, under the sanitizers, against scratch("root") and the stand-ins.
 * A backend keeps its state in statics, so each probe_open forks a fresh process to host it; what
 * it reads comes back through the real record format. */
#pragma once

#include "backends/backend.h"
#include "tests/support/stand_in.h"

/* Set `settings.groups` first to change the groups, and `settings.interval_ns` for not every read
 * to be `slow_due`. `options` is "Library=/path Other=value"; an option that it leaves out points
 * at its stand-in. */
void probe_open(enum vendor_id vendor, const char *options);
/* One read of every device. The answer is valid until the next read. Fails if the backend crashes.
 */
const struct answer *probe_read(void);
/* The same, as the plugin asks after an event. */
const struct answer *probe_refresh(void);
/* Those of the last read. */
const struct events *probe_events(void);
/* One read, of which this device must be a part. */
const struct sample *probe_sample(size_t index);
/* Fails unless the backend shuts down cleanly. The next probe_open does this too. */
void probe_close(void);

/* The gauge, or the counter, as a number; NaN unless there is one. */
double reading_of(const struct sample *sample, enum series_id id);

#define assert_reading(sample, id, expected) \
    assert_near(reading_of(sample, SERIES_##id), expected, 1e-5)
#define assert_status(sample, id, expected) \
    assert_int_equal((sample)->readings[SERIES_##id].status, STATUS_##expected)

/* Starts to note which files of these folders are opened; `folders` is a glob. */
int watch_files(const char *folders);
/* Ends the watch. Gives a line for each file that was opened. */
char *files_opened(int watch);
