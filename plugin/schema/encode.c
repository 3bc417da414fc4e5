#include "plugin/schema/record.h"

#include <math.h>
#include <string.h>

static void begin(struct buffer *out, const char *record, uint64_t first) {
    buffer_add(out, record);
    buffer_u64(out, first);
}

static void finish_with_text(struct buffer *out, const char *text) {
    char printable[WHY_SIZE];
    text_printable(printable, sizeof printable, text);
    buffer_word(out, printable);
    buffer_add(out, "\n");
}

/* What does not fit, NaN included, becomes a number that no range admits. */
static int64_t thousandths(double value) {
    if (!(value > -9e15 && value < 9e15))
        return INT64_MAX;
    int64_t whole = (int64_t)value;
    return whole * 1000 + (int64_t)((value - (double)whole) * 1000 + (value < 0 ? -0.5 : 0.5));
}

static void encode_reading(uint64_t address, enum series_id id, const struct reading *reading,
                           struct buffer *out) {
    begin(out, "r", address);
    buffer_u64(out, id);
    buffer_u64(out, reading->status);
    if (reading->status == STATUS_VALUE)
        buffer_i64(out, thousandths(reading->value));
    if (reading->status == STATUS_COUNT) {
        buffer_u64(out, reading->count);
        buffer_u64(out, reading->basis);
    }
    buffer_add(out, "\n");
}

static void encode_readings(uint64_t address, const struct sample *sample, struct buffer *out) {
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (sample->readings[id].status != STATUS_UNSUPPORTED)
            encode_reading(address, id, &sample->readings[id], out);
}

static void encode_info(uint32_t position, const struct sample *sample, struct buffer *out) {
    for (enum info kind = 0; kind < INFO_COUNT; kind++)
        if (*sample->info[kind]) {
            begin(out, "info", position);
            buffer_u64(out, kind);
            finish_with_text(out, sample->info[kind]);
        }
}

static void encode_part(const struct sample *device, size_t index, struct buffer *out) {
    const struct sample *part = &device->parts[index];
    begin(out, "part", device->position);
    buffer_word(out, part->part);
    buffer_u64(out, part->state);
    buffer_u64(out, part->time_ns);
    buffer_i64(out, thousandths(100 * part->share));
    buffer_add(out, "\n");
    encode_info(device->position, part, out);
    encode_readings(device->position + (index + 1) * MAX_DEVICES, part, out);
}

/* Any local user chooses these bytes. The colon keeps an empty text a word. */
static void add_name(struct buffer *out, const char *text) {
    char word[96] = ":";
    text_printable(word + 1, sizeof word - 1, text);
    for (char *space = word; (space = strchr(space, ' '));)
        *space = '?';
    buffer_word(out, word);
}

static void add_true_name(struct buffer *out, const char *name) {
    buffer_word(out, ":");
    true_name_encode(out, name);
}

static void encode_process(uint32_t position, const struct process *process, struct buffer *out) {
    begin(out, "process", position);
    buffer_u64(out, process->pid);
    buffer_i64(out, process->part);
    buffer_i64(out, isnan(process->memory) ? -1 : thousandths(process->memory));
    buffer_i64(out, isnan(process->utilization) ? -1 : thousandths(process->utilization));
    if (process->identified) {
        buffer_u64(out, process->uid);
        add_true_name(out, process->user);
        add_name(out, process->job);
        add_name(out, process->command);
    }
    if (process->identified && *process->pod) {
        add_name(out, process->pod);
        add_true_name(out, process->pod_namespace);
        add_true_name(out, process->pod_name);
    }
    buffer_add(out, "\n");
}

static void encode_allocation(uint32_t position, const struct allocation *allocation,
                              struct buffer *out) {
    begin(out, "allocation", position);
    buffer_i64(out, allocation->part);
    buffer_u64(out, allocation->since_ms);
    buffer_u64(out, allocation->until_ms);
    buffer_u64(out, (uint64_t)(allocation->share * WHOLE_SHARE + 0.5));
    if (allocation->has_uid)
        buffer_u64(out, allocation->uid);
    else
        buffer_i64(out, allocation->uid_pending ? UID_PENDING : UID_UNKNOWN);
    add_name(out, allocation->job);
    const char *const names[] = {allocation->user, allocation->account, allocation->cluster,
                                 allocation->partition, allocation->name};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        add_true_name(out, names[i]);
    buffer_add(out, "\n");
}

static void encode_allocations(const struct sample *device, struct buffer *out) {
    if (device->listed_ms) {
        begin(out, "listed", device->position);
        buffer_u64(out, device->listed_ms);
        buffer_add(out, "\n");
    }
    for (size_t i = 0; i < device->allocation_count; i++)
        encode_allocation(device->position, &device->allocations[i], out);
    for (size_t i = 0; i < device->ended_count; i++)
        encode_allocation(device->position, &device->ended[i], out);
}

/* Exact, since a counter's values span twenty orders of magnitude. */
static void encode_counter(uint32_t position, const struct counter *counter, struct buffer *out) {
    uint64_t bits;
    memcpy(&bits, &counter->value, sizeof bits);
    begin(out, "counter", position);
    buffer_u64(out, counter->reads);
    buffer_u64(out, bits);
    add_name(out, counter->name);
    buffer_add(out, "\n");
}

static void encode_links(const struct sample *sample, struct buffer *out) {
    const struct links *links = &sample->links;
    if (!(links->up | links->down | links->basis))
        return;
    begin(out, "links", sample->position);
    buffer_u64(out, links->up);
    buffer_u64(out, links->down);
    buffer_u64(out, links->switched);
    buffer_u64(out, links->basis);
    buffer_u64(out, links->wired);
    buffer_add(out, "\n");
}

static void encode_traits(const struct sample *sample, struct buffer *out) {
    bool is_rated = sample->rated_w > 0 && series_in_range(SERIES_POWER, sample->rated_w);
    if (!sample->shares_memory && !is_rated && !sample->in_hive && !sample->reset_call)
        return;
    begin(out, "traits", sample->position);
    buffer_u64(out, sample->shares_memory);
    buffer_i64(out, is_rated ? thousandths(sample->rated_w) : 0);
    buffer_u64(out, sample->in_hive);
    buffer_u64(out, sample->reset_call);
    buffer_add(out, "\n");
}

static void encode_finding(const struct sample *sample, enum finding_kind kind,
                           struct buffer *out) {
    const struct finding *finding = &sample->findings[kind];
    if (finding->presence == PRESENCE_UNKNOWN)
        return;
    begin(out, "finding", sample->position);
    buffer_u64(out, kind);
    buffer_u64(out, finding->presence);
    if (finding->presence == PRESENCE_ABSENT) {
        buffer_add(out, "\n");
        return;
    }
    buffer_u64(out, finding->state);
    buffer_u64(out, finding->after_s);
    finish_with_text(out, finding->reason);
}

static void encode_sample(const struct sample *sample, struct buffer *out) {
    begin(out, "device", sample->position);
    buffer_u64(out, sample->state);
    buffer_u64(out, sample->time_ns);
    buffer_word(out, sample->label);
    finish_with_text(out, sample->key);
    encode_info(sample->position, sample, out);
    if (*sample->reason) {
        begin(out, "reason", sample->position);
        finish_with_text(out, sample->reason);
    }
    if (*sample->meter) {
        begin(out, "meter", sample->position);
        finish_with_text(out, sample->meter);
    }
    encode_links(sample, out);
    encode_traits(sample, out);
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        encode_finding(sample, kind, out);
    encode_readings(sample->position, sample, out);
    for (size_t i = 0; i < sample->part_count; i++)
        encode_part(sample, i, out);
    for (size_t i = 0; i < sample->process_count; i++)
        encode_process(sample->position, &sample->processes[i], out);
    encode_allocations(sample, out);
    for (size_t i = 0; i < sample->counter_count; i++)
        encode_counter(sample->position, &sample->counters[i], out);
}

void answer_encode(const struct answer *answer, struct buffer *out) {
    begin(out, "accel", FINGERPRINT);
    buffer_u64(out, answer->positions);
    buffer_add(out, "\n");
    if (answer->fault.kind) {
        begin(out, "fault", answer->fault.kind);
        finish_with_text(out, answer->fault.why);
    }
    for (const char *line = answer->notices.bytes; line && *line;) {
        char notice[WHY_SIZE];
        size_t length = strcspn(line, "\n");
        text_format(notice, sizeof notice, "%.*s", (int)length, line);
        begin(out, "notice", 0);
        finish_with_text(out, notice);
        line += length + (line[length] != '\0');
    }
    for (size_t i = 0; i < answer->count; i++)
        encode_sample(&answer->samples[i], out);
    begin(out, "end", answer->bloated + 2U * answer->partial);
    buffer_add(out, "\n");
}
