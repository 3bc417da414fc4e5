/* Files that hold one number each, read by table, and what their errors say of the device. */
#pragma once

#include "backends/backend.h"
#include "backends/shared/sysfs.h"

/* How the files that reach a device have answered in one read. Start it as {0}. */
struct liveness {
    bool answered;
    int dead_error; /* the last error that only a dead device gives; 0 for none */
    int refusal;    /* the last error of a driver that will not ask the device now; 0 for none */
};

/* Takes note of a read's result, 0 or a negative errno. `liveness` may be NULL. */
enum status liveness_note(struct liveness *liveness, int error);
/* Reports the device as lost if no file answered and one said that it is dead. */
void liveness_judge(const struct liveness *liveness, const char *driver, struct sample *sample);

enum {
    ZERO_IS_ABSENT = 1,    /* the driver writes 0 where there is no such sensor */
    OTHER_QUANTITY = 2,    /* it stands in for a row above that is missing, not one that fails */
    CACHED = 4,            /* the driver may answer from memory, so it says nothing of the device */
    NEGATIVE_IS_ERROR = 8, /* the driver prints its errno as the value */
};

struct sensor_file {
    const char *name; /* NULL ends a table */
    double scale;
    enum series_id series;
    unsigned flags;
};

/* Reads those of the files whose series are still needed. */
void sensors_read(int folder, const struct sensor_file *files, struct sample *sample,
                  struct liveness *liveness);
/* Opens the hwmon folder of a device. */
int hwmon_open(int device);
/* sensors_read in the hwmon folder of a device. */
void hwmon_read(int device, const struct sensor_file *files, struct sample *sample,
                struct liveness *liveness);
