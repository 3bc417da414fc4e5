#include "backends/shared/hwmon.h"

#include <errno.h>
#include <string.h>

enum status liveness_note(struct liveness *liveness, int error) {
    static const int dead[] = {ENODEV, ENXIO, EIO, ETIME, EREMOTEIO, EHWPOISON};
    for (size_t i = 0; liveness && i < COUNT_OF(dead); i++)
        if (-error == dead[i])
            liveness->dead_error = error;
    if (liveness && (error == -EPERM || error == -EBUSY || error == -EACCES))
        liveness->refusal = error;
    if (liveness && !error)
        liveness->answered = true;
    return sysfs_status(error);
}

void liveness_judge(const struct liveness *liveness, const char *driver, struct sample *sample) {
    if (liveness->dead_error && !liveness->answered)
        report_state(sample, STATE_LOST, "no sensor answers: %s. Look for %s in the kernel log",
                     strerror(-liveness->dead_error), driver);
}

void sensors_read(int folder, const struct sensor_file *files, struct sample *sample,
                  struct liveness *liveness) {
    enum series_id present = SERIES_COUNT; /* the series of the last file that the device had */
    for (const struct sensor_file *file = files; file->name; file++) {
        if (!needed(sample, file->series) ||
            (file->flags & OTHER_QUANTITY && file->series == present))
            continue;
        int64_t raw = 0;
        int error = sysfs_number(folder, file->name, &raw);
        if (!error && raw < 0 && file->flags & NEGATIVE_IS_ERROR)
            error = -EBADMSG;
        enum status status = liveness_note(file->flags & CACHED ? NULL : liveness, error);
        if (status == STATUS_UNSUPPORTED ||
            (status == STATUS_VALUE && !raw && file->flags & ZERO_IS_ABSENT))
            continue;
        present = file->series;
        if (status != STATUS_VALUE)
            report_status(sample, file->series, status);
        else if (device_series[file->series].kind == KIND_TOTAL)
            report_scaled(sample, file->series, raw < 0 ? UINT64_MAX : (uint64_t)raw, file->scale,
                          0);
        else
            report_value(sample, file->series, (double)raw * file->scale);
    }
}

static void open_hwmon(int folder, const char *name, void *context) {
    int *hwmon = context;
    if (*hwmon < 0 && text_starts(name, "hwmon"))
        *hwmon = sysfs_subfolder(folder, name);
}

/* The folder's number changes when the driver is reloaded, so it is looked up each time. */
int hwmon_open(int device) {
    int hwmon = device < 0 ? device : -ENOENT;
    sysfs_each(device, "hwmon", open_hwmon, &hwmon);
    return hwmon;
}

void hwmon_read(int device, const struct sensor_file *files, struct sample *sample,
                struct liveness *liveness) {
    int hwmon = hwmon_open(device);
    sensors_read(hwmon, files, sample, liveness);
    sysfs_close(hwmon);
}
