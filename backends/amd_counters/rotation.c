/* One pass counts through each interval. Starting a pass resets the hardware's counters. */
#include "backends/amd_counters/gpu.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_RECORDS 4096
#define MAX_RECORDS (1U << 20)
/* Counting starts and ends somewhere inside the two calls. A rate is only sent if that leaves its
 * time uncertain by less than this share. */
#define MAX_DOUBT 0.05
/* Far above any real count, and below a register of all ones. */
#define MAX_COUNT 1e19

static struct sdk_record *records;
static size_t capacity;

bool gpu_check(struct counted_gpu *gpu, const char *call, sdk_status status) {
    char failure[REASON_SIZE];
    if (status == SDK_SUCCESS)
        return true;
    text_format(failure, sizeof failure, "%s: %s failed: %s", gpu->bus, call, sdk_explain(status));
    if (strcmp(failure, gpu->failure) != 0)
        report_notice("%s", failure);
    text_copy(gpu->failure, sizeof gpu->failure, failure);
    return false;
}

void gpu_on_start(struct sdk_id context, struct sdk_id agent, sdk_set_config *set_config,
                  void *data) {
    (void)agent;
    struct counted_gpu *gpu = data;
    gpu->counting = gpu_check(gpu, "choosing a pass",
                              set_config(context, gpu->schedule.passes[gpu->current_pass].config));
}

static bool start(struct counted_gpu *gpu) {
    gpu->starting_ns = now_ns();
    sdk_status status = sdk.start_context(gpu->context);
    gpu->started_ns = now_ns();
    /* Even a start that fails can leave the context active. */
    gpu->running = true;
    gpu->counting &= gpu_check(gpu, "starting a pass", status);
    return gpu->counting;
}

bool gpu_stop(struct counted_gpu *gpu) {
    gpu->counting = false;
    sdk_status status = gpu->running ? sdk.stop_context(gpu->context) : SDK_SUCCESS;
    /* "Not found" is the answer for a context that is not active. */
    gpu->running = status != SDK_CONTEXT_NOT_FOUND && !gpu_check(gpu, "stopping a pass", status);
    return !gpu->running;
}

/* Sampling does not reset the counters, so it can be repeated with more room. */
static sdk_status take_records(const struct counted_gpu *gpu, size_t *count, uint64_t *asked_ns) {
    sdk_status status = SDK_OUT_OF_RESOURCES;
    for (size_t room = max_u64(capacity, FIRST_RECORDS);
         status == SDK_OUT_OF_RESOURCES && room <= MAX_RECORDS; room = max_u64(*count, 2 * room)) {
        struct sdk_record *more = room > capacity ? realloc(records, room * sizeof *more) : records;
        if (!more)
            break;
        records = more;
        *count = capacity = room;
        *asked_ns = now_ns();
        status = sdk.sample_device_counting_service(gpu->context, (union sdk_user_data){0},
                                                    SDK_SYNCHRONOUS, records, count);
    }
    return status == SDK_SUCCESS && *count > capacity ? SDK_OUT_OF_RESOURCES : status;
}

/* By name, since some releases put the GPU into the handles that records carry. */
static sdk_status find_counter(const struct scheduled_pass *pass, struct sdk_id id,
                               struct scheduled **counter) {
    struct sdk_counter_info info = {0};
    sdk_status status = sdk.query_counter_info(id, SDK_COUNTER_INFO_V0, &info);
    *counter = NULL;
    for (size_t i = 0; info.name && i < pass->count; i++)
        if (strcmp(pass->counters[i].name, info.name) == 0)
            *counter = &pass->counters[i];
    return status;
}

static sdk_status merge_records(const struct scheduled_pass *pass, size_t count) {
    struct scheduled *counter = NULL;
    struct sdk_id id, last = {0};
    for (size_t i = 0; i < count; i++) {
        sdk_status status = sdk.query_record_counter_id(records[i].id, &id);
        if (status == SDK_SUCCESS && (!i || id.handle != last.handle))
            status = find_counter(pass, last = id, &counter);
        if (status != SDK_SUCCESS)
            return status;
        if (!counter)
            continue;
        double value = records[i].value;
        if (!(value >= 0 && value < MAX_COUNT))
            counter->value = (double)NAN;
        else if (counter->merge != MERGE_MAX)
            counter->value += value;
        else if (value > counter->value)
            counter->value = value;
        counter->records++;
    }
    return SDK_SUCCESS;
}

/* `counted_s` is NaN if it is too uncertain. */
static bool read_pass(struct counted_gpu *gpu, const struct scheduled_pass *pass,
                      double *counted_s) {
    size_t count = 0;
    uint64_t asked_ns = 0;
    for (size_t i = 0; i < pass->count; i++) {
        pass->counters[i].records = 0;
        pass->counters[i].value = 0;
    }
    if (!gpu_check(gpu, "sampling", take_records(gpu, &count, &asked_ns)))
        return false;
    double most_s = to_seconds(now_ns() - gpu->starting_ns);
    double least_s = to_seconds(asked_ns - gpu->started_ns);
    *counted_s = (most_s + least_s) / 2;
    if (most_s - *counted_s >= MAX_DOUBT * *counted_s) {
        *counted_s = (double)NAN;
        report_notice("the SDK's calls took too much of an interval to time a rate. If rates stay "
                      "unknown, raise Interval");
    }
    return gpu_check(gpu, "reading a record", merge_records(pass, count));
}

static double value_of(const struct scheduled *counter, double counted_s) {
    if (!counter->records)
        return (double)NAN;
    double value = counter->value / (counter->merge == MERGE_MEAN ? (double)counter->records : 1);
    for (int power = 0; power < abs(counter->time_power); power++)
        value = counter->time_power > 0 ? value / counted_s : value * counted_s;
    return value;
}

bool gpu_rotate(struct counted_gpu *gpu, struct sample *sample) {
    const struct schedule *schedule = &gpu->schedule;
    bool read = true;
    if (gpu->pass_was_due) {
        const struct scheduled_pass *pass = &schedule->passes[gpu->current_pass];
        double counted_s = 0;
        read = gpu->counting && read_pass(gpu, pass, &counted_s);
        for (size_t i = 0; i < pass->count; i++)
            report_counter(sample, pass->counters[i].name,
                           read ? value_of(&pass->counters[i], counted_s) : (double)NAN,
                           (uint32_t)schedule->pass_count);
        gpu->has_worked |= read;
        gpu->current_pass = (gpu->current_pass + 1) % schedule->pass_count;
    }
    gpu->pass_was_due = true;
    return gpu_stop(gpu) && start(gpu) && read;
}
