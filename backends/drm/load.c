/* The load of the devices whose drivers keep count of it themselves. */
#include "backends/drm/device.h"

#include <errno.h>
#include <math.h>
#include <string.h>

static void report_known(struct sample *sample, enum series_id id, double percent) {
    if (!isnan(percent))
        report_value(sample, id, percent);
}

/* The read takes the lock under which jobs are submitted. */
void ivpu_read_load(struct kernel_device *device, int folder, struct sample *sample) {
    int64_t busy_us;
    if (!needed(sample, SERIES_UTILIZATION))
        return;
    int error = sysfs_number(folder, "npu_busy_time_us", &busy_us);
    if (error)
        report_status(sample, SERIES_UTILIZATION, sysfs_status(error));
    else
        report_known(sample, SERIES_UTILIZATION,
                     busy_percent(device->marks, (struct busy_mark){busy_us, now_ns()}, 1e3));
}

/* A line of gpu_stats has the queue, the driver's clock, the jobs and the busy time. */
static bool parse_queue(const char *text, const char *queue, struct busy_mark *mark) {
    char line[96], *rest = line;
    if (!sysfs_line(text, queue, line, sizeof line))
        return false;
    rest += strspn(rest, "\t");
    const char *time_ns = text_cut(&rest, '\t');
    text_cut(&rest, '\t');
    return text_u64(time_ns, UINT64_MAX, &mark->time_ns) &&
           text_u64(rest, UINT64_MAX, &mark->count);
}

/* The queues work side by side, so the device is as busy as the busiest. */
void v3d_read_load(struct kernel_device *device, int folder, struct sample *sample) {
    enum { RENDER, COMPUTE };
    static const char *const queues[V3D_QUEUES] = {"render\t", "csd\t", "bin\t", "tfu\t"};
    char text[SYSFS_PAGE];
    double percent[V3D_QUEUES], busiest = 0;
    int error = sysfs_text(folder, "gpu_stats", text, sizeof text);
    for (size_t i = 0; i < V3D_QUEUES; i++) {
        struct busy_mark now;
        if (!error && !parse_queue(text, queues[i], &now))
            error = -EBADMSG;
        percent[i] = error ? (double)NAN : busy_percent(&device->marks[i], now, 1);
        if (isnan(percent[i]) || percent[i] > busiest)
            busiest = percent[i];
    }
    report_status(sample, SERIES_UTILIZATION, sysfs_status(error));
    report_known(sample, SERIES_UTILIZATION, busiest);
    report_known(sample, SERIES_ENGINE_RENDER, percent[RENDER]);
    report_known(sample, SERIES_ENGINE_COMPUTE, percent[COMPUTE]);
}

/* "NPU load:  Core0:  4%, Core1:  0%," or "NPU load: 48%". Old drivers print 429496% at times,
 * which is passed on whole for the plugin to reject. */
static int parse_cores(char *text, double *percent) {
    unsigned cores = 0;
    double sum = 0;
    if (!text_starts(text, "NPU load:"))
        return -EBADMSG;
    while (strchr(text, '%')) {
        const char *figure = strrchr(text_cut(&text, '%'), ' ');
        uint64_t load;
        if (!figure || !text_u64(figure + 1, UINT32_MAX, &load))
            return -EBADMSG;
        sum += (double)load;
        *percent = load > 100 ? (double)load : sum / ++cores;
        if (load > 100)
            return 0;
    }
    return cores ? 0 : -EBADMSG;
}

/* Reading `freq` beside it would power the NPU up. */
void rknpu_read_load(struct kernel_device *device, int folder, struct sample *sample) {
    static const char *const places[] = {"sys/kernel/debug/rknpu", "proc/rknpu"};
    (void)folder;
    for (size_t i = 0; i < COUNT_OF(places) && !device->index; i++) {
        char text[256];
        double percent = 0;
        int place = sysfs_folder("%s", places[i]);
        int error = sysfs_text(place, "load", text, sizeof text);
        sysfs_close(place);
        if (!error)
            error = parse_cores(text, &percent);
        if (error)
            report_status(sample, SERIES_UTILIZATION, sysfs_status(error));
        else
            report_value(sample, SERIES_UTILIZATION, percent);
    }
}
