#include "backends/probe/collect.h"

#include "backends/allocation/allocation.h"
#include "backends/process/identity.h"

#include <string.h>

#define AS_POINTER(name, ...) &name##_backend,
const struct backend *const backends[VENDOR_COUNT] = {VENDORS(AS_POINTER)};

#define SLOW_PERIOD_NS (60 * SECOND_NS)

static bool opened;
static uint64_t reads;

static void arrive(struct progress *progress, int32_t at) {
    progress->since_ns = now_ns();
    progress->at = at;
}

void collect_list(struct progress *progress, struct answer *answer) {
    const struct backend *backend = backends[settings.vendor];
    answer_free(answer);
    reads++;
    identity_next_read();
    if (!opened) {
        arrive(progress, AT_START);
        if (backend->open)
            backend->open(&answer->fault);
        opened = !answer->fault.kind;
    }
    arrive(progress, AT_LIST);
    if (opened)
        answer->positions = backend->list(&answer->fault);
    progress->positions = answer->positions;
    if (answer->positions && !vendor_is_add_on(settings.vendor))
        allocation_next_read();
}

/* Each position has a read of its own within the minute, so that the dear calls are spread out. */
static bool is_slow_due(const struct request *request, uint32_t position) {
    static uint64_t asked_ns[MAX_DEVICES];
    uint64_t period = settings.interval_ns ? max_u64(SLOW_PERIOD_NS / settings.interval_ns, 1) : 1;
    bool overdue = !asked_ns[position] ||
                   now_ns() - asked_ns[position] > SLOW_PERIOD_NS + settings.interval_ns / 2;
    bool due = request->refresh || overdue || (reads + position) % period == 0;
    if (due)
        asked_ns[position] = now_ns();
    return due;
}

const struct sample *collect_device(struct progress *progress, const struct request *request,
                                    uint32_t position, struct answer *answer) {
    const struct backend *backend = backends[settings.vendor];
    struct sample *sample = answer_add(answer);
    if (!sample)
        return NULL;
    arrive(progress, (int32_t)position);
    sample->position = position;
    sample->slow_due = is_slow_due(request, position);
    text_format(sample->label, sizeof sample->label, "%u", position);
    backend->identify(sample);
    bool wanted = *sample->key && !request_ignores(request, sample->key);
    if (wanted && sample->state != STATE_LOST)
        backend->read(sample);
    if (wanted)
        allocation_attach(sample, backend);
    arrive(progress, AT_LIST);
    if (!sample->time_ns) /* a backend stamps the moment it reads an energy counter */
        sample->time_ns = progress->since_ns;
    for (size_t i = 0; i < sample->part_count; i++)
        if (!sample->parts[i].time_ns)
            sample->parts[i].time_ns = sample->time_ns;
    identity_fill(sample); /* at AT_LIST, since a slow /proc is not the device's fault */
    if (wanted)
        allocation_claim(sample);
    return sample;
}

/* False if there is none. */
static bool drop_longest_list(struct answer *answer) {
    struct sample *longest = answer->samples;
    for (size_t i = 0; i < answer->count; i++)
        if (answer->samples[i].process_count > longest->process_count)
            longest = &answer->samples[i];
    if (!longest || !longest->process_count)
        return false;
    longest->process_count = 0;
    longest->readings[SERIES_PROCESSES].status = STATUS_FAILED;
    return true;
}

/* False if there are none. */
static bool drop_older_ended(struct answer *answer) {
    bool dropped = false;
    for (size_t i = 0; i < answer->count; i++) {
        struct sample *device = &answer->samples[i];
        size_t kept = device->ended_count / 2;
        if (!kept)
            continue;
        memmove(device->ended, device->ended + device->ended_count - kept,
                kept * sizeof *device->ended);
        device->ended_count = kept;
        dropped = true;
    }
    return dropped;
}

/* While the answer is too long. */
static void shorten(struct answer *answer, struct buffer *records, bool (*drop)(struct answer *),
                    const char *notice) {
    for (bool told = false; records->length > MAX_ANSWER_BYTES && drop(answer); told = true) {
        if (!told)
            buffer_add(&answer->notices, notice);
        records->length = 0;
        answer_encode(answer, records);
    }
}

void collect_encode(struct answer *answer, struct buffer *records) {
    report_take_notices(answer);
    records->length = 0;
    answer_encode(answer, records);
    shorten(answer, records, drop_older_ended,
            "an answer is longer than 8 MiB, which is the limit; the older of the jobs that have "
            "ended are left out, and may not be charged in full\n");
    shorten(answer, records, drop_longest_list,
            "the process lists are longer than 8 MiB, which is the limit; the longest are left "
            "out, and their devices' energy goes to _unknown\n");
}

void collect_close(void) {
    if (opened && backends[settings.vendor]->close)
        backends[settings.vendor]->close();
    opened = false;
}
