/* The readings that NVML gives in one batch. */
#include "backends/nvidia/gpu.h"

#include <limits.h>

#define MAX_LINKS 36
#define HEALTH SERIES_STATE

enum field_scope { WHOLE_GPU, ALL_LINKS, EACH_LINK };

/* A series is the sum of its fields of the lowest choice that the GPU supports. */
static const struct nvidia_field {
    unsigned id;
    enum series_id series;
    double scale;
    uint8_t choice;
    enum field_scope scope;
} fields[] = {
    {NV_FIELD_ENERGY, SERIES_ENERGY, 1e3, 0, WHOLE_GPU},
    {NV_FIELD_POWER_AVERAGE, SERIES_POWER, 1e-3, 0, WHOLE_GPU},
    {NV_FIELD_POWER_INSTANT, SERIES_POWER, 1e-3, 1, WHOLE_GPU},
    {NV_FIELD_POWER_LIMIT, SERIES_POWER_LIMIT, 1e-3, 0, WHOLE_GPU},
    {NV_FIELD_MEMORY_TEMP, SERIES_TEMP_MEMORY, 1, 0, WHOLE_GPU},
    {NV_FIELD_POWER_NS, SERIES_TIME_POWER, 1e-6, 0, WHOLE_GPU},
    {NV_FIELD_THERMAL_NS, SERIES_TIME_THERMAL, 1e-6, 0, WHOLE_GPU},
    {NV_FIELD_ECC_CORRECTED, SERIES_ECC_CORRECTED, 1, 0, WHOLE_GPU},
    {NV_FIELD_ECC_UNCORRECTED, SERIES_ECC_UNCORRECTED, 1, 0, WHOLE_GPU},
    {NV_FIELD_RETIRED_SINGLE, SERIES_RETIRED_PAGES, 1, 0, WHOLE_GPU},
    {NV_FIELD_RETIRED_DOUBLE, SERIES_RETIRED_PAGES, 1, 0, WHOLE_GPU},
    {NV_FIELD_REMAPPED_CORRECTED, SERIES_REMAPPED_ROWS, 1, 0, WHOLE_GPU},
    {NV_FIELD_REMAPPED_UNCORRECTED, SERIES_REMAPPED_ROWS, 1, 0, WHOLE_GPU},
    {NV_FIELD_PCIE_REPLAYS, SERIES_PCIE_REPLAYS, 1, 0, WHOLE_GPU},
    {NV_FIELD_RETIRED_PENDING, HEALTH, 1, 0, WHOLE_GPU},
    {NV_FIELD_REMAPPED_PENDING, HEALTH, 1, 0, WHOLE_GPU},
    {NV_FIELD_REMAPPED_FAILURE, HEALTH, 1, 0, WHOLE_GPU},
    {NV_FIELD_RECOVERY_ACTION, HEALTH, 1, 0, WHOLE_GPU},
    {NV_FIELD_LINK_RX_KIB, SERIES_LINK_RX, 1024, 0, ALL_LINKS},
    {NV_FIELD_LINK_TX_KIB, SERIES_LINK_TX, 1024, 0, ALL_LINKS},
    {NV_FIELD_LINK5_RX_BYTES, SERIES_LINK_RX, 1, 1, EACH_LINK},
    {NV_FIELD_LINK5_TX_BYTES, SERIES_LINK_TX, 1, 1, EACH_LINK},
    {NV_FIELD_LINK_REPLAY, SERIES_LINK_ERRORS, 1, 0, EACH_LINK},
    {NV_FIELD_LINK_RECOVERY, SERIES_LINK_ERRORS, 1, 0, EACH_LINK},
    {NV_FIELD_LINK_CRC, SERIES_LINK_ERRORS, 1, 0, EACH_LINK},
    {NV_FIELD_LINK5_RX_ERRORS, SERIES_LINK_ERRORS, 1, 1, EACH_LINK},
    {NV_FIELD_LINK5_RECOVERIES, SERIES_LINK_ERRORS, 1, 1, EACH_LINK},
};

_Static_assert(COUNT_OF(fields) <= COUNT_OF((struct nvidia_gpu){0}.health), "one for each row");

struct sum {
    enum status status;
    uint8_t choice;
    uint32_t basis;
    uint64_t total;
};

/* Anything that is no count, a marker or a negative number, comes out as all ones. */
static uint64_t decode(const nv_field *field) {
    switch (field->type) {
    case NV_TYPE_DOUBLE:
        return field->value.f64 >= 0 && field->value.f64 < 0x1p63 ? (uint64_t)field->value.f64
                                                                  : UINT64_MAX;
    case NV_TYPE_U16:
        return field->value.u16 == UINT16_MAX ? UINT64_MAX : field->value.u16;
    case NV_TYPE_U32:
        return nv_widen(field->value.u32);
    case NV_TYPE_I32:
        return field->value.i32 < 0 ? UINT64_MAX : field->value.u32;
    case NV_TYPE_I64:
        return field->value.i64 < 0 ? UINT64_MAX : field->value.u64;
    case NV_TYPE_ULONG:
    case NV_TYPE_U64:
        return field->value.u64;
    default:
        return UINT64_MAX;
    }
}

/* The batch's own result, or else the entry's. A driver older than a field calls it invalid. */
static enum status entry_status(struct nvidia_gpu *gpu, struct sample *sample, nv_result batch,
                                const nv_field *entry) {
    if (!batch && !entry->result) { /* dozens a read, with one for each link */
        gpu->answered = true;
        return STATUS_VALUE;
    }
    if (!batch && (entry->result == NV_INVALID_ARGUMENT || entry->result == NV_NOT_FOUND))
        return STATUS_UNSUPPORTED;
    return gpu_result(gpu, sample, batch ? batch : entry->result);
}

static uint64_t count_links(struct nvidia_gpu *gpu, struct sample *sample) {
    if (!needed(sample, SERIES_LINK_RX) && !needed(sample, SERIES_LINK_ERRORS))
        return 0;
    nv_field count = {.id = NV_FIELD_LINK_COUNT, .result = NV_NOT_SUPPORTED};
    enum status status =
        entry_status(gpu, sample, NVML(DeviceGetFieldValues, gpu->handle, 1, &count), &count);
    if (status == STATUS_VALUE && decode(&count) <= MAX_LINKS)
        return decode(&count);
    if (status == STATUS_VALUE)
        report_limit("NVLinks on one GPU", MAX_LINKS, "its link totals are not sent");
    gpu->plan.fields_planned = status == STATUS_UNSUPPORTED;
    for (size_t row = 0; row < COUNT_OF(fields); row++)
        if (fields[row].scope != WHOLE_GPU)
            report_status(sample, fields[row].series,
                          status == STATUS_VALUE ? STATUS_FAILED : status);
    return 0;
}

static void make_plan(struct nvidia_gpu *gpu, struct sample *sample) {
    struct gpu_plan *plan = &gpu->plan;
    plan->fields_planned = true;
    plan->field_count = 0;
    uint64_t links = count_links(gpu, sample);
    for (size_t row = 0; row < COUNT_OF(fields); row++) {
        uint64_t entries[] = {[WHOLE_GPU] = 1, [ALL_LINKS] = links > 0, [EACH_LINK] = links};
        if (!needed(sample, fields[row].series))
            continue;
        for (uint64_t link = 0; link < entries[fields[row].scope]; link++)
            plan->fields[plan->field_count++] = (struct planned_field){(uint8_t)row, (uint8_t)link};
    }
}

static void judge_health(struct sample *sample, unsigned id, unsigned value) {
    if (value == 0)
        return;
    if (id == NV_FIELD_REMAPPED_FAILURE)
        report_state(sample, STATE_CRITICAL, "a memory row could not be remapped. Replace the GPU");
    else if (id != NV_FIELD_RECOVERY_ACTION)
        report_state(sample, STATE_WARNING, "a memory repair is pending. Reset the GPU when idle");
    else if (value == NV_RECOVERY_RESET || value == NV_RECOVERY_DRAIN_AND_RESET)
        report_state(sample, STATE_CRITICAL, "the driver asks for a reset of the GPU");
    else if (value == NV_RECOVERY_REBOOT)
        report_state(sample, STATE_CRITICAL, "the driver asks for a reboot");
    else if (value == NV_RECOVERY_DRAIN_P2P)
        report_state(sample, STATE_WARNING, "the driver asks that peer-to-peer work be drained");
    else
        report_state(sample, STATE_WARNING,
                     "the driver asks for recovery action %u. See \"nvidia-smi -q\"", value);
}

/* A query that fails is no recovery, so the last answer stands. */
static void take_health(struct nvidia_gpu *gpu, struct sample *sample, size_t row,
                        enum status status, uint64_t value) {
    if (status == STATUS_VALUE && value <= UINT8_MAX)
        gpu->health[row] = (uint8_t)value;
    judge_health(sample, fields[row].id, gpu->health[row]);
}

/* One member that cannot be read spoils its sum. */
static void add(struct sum *sum, struct planned_field planned, enum status status, uint64_t value) {
    uint8_t choice = fields[planned.row].choice;
    if (sum->status == STATUS_UNSUPPORTED)
        *sum = (struct sum){.status = STATUS_VALUE, .choice = choice};
    if (choice != sum->choice)
        return;
    if (status < sum->status)
        sum->status = status;
    /* The energy field and its getter are one counter, so a lone member has the getter's basis. */
    if (fields[planned.row].scope != WHOLE_GPU)
        sum->basis = (sum->basis * 31 + fields[planned.row].id) * 31 + planned.link;
    if (__builtin_add_overflow(sum->total, value, &sum->total))
        sum->total = UINT64_MAX;
}

static void report_sums(const struct gpu_plan *plan, const struct sum *sums,
                        struct sample *sample) {
    for (size_t i = 0; i < plan->field_count; i++) {
        const struct nvidia_field *field = &fields[plan->fields[i].row];
        const struct sum *sum = &sums[field->series];
        if (field->series == HEALTH || field->choice != sum->choice ||
            (i && plan->fields[i].row == plan->fields[i - 1].row))
            continue;
        if (sum->status != STATUS_VALUE)
            report_status(sample, field->series, sum->status);
        else if (sum->total || field->series != SERIES_TEMP_MEMORY) /* 0: there is no sensor */
            report_scaled(sample, field->series, sum->total, field->scale, sum->basis);
    }
}

/* Reports what the batch holds, and drops from the plan what is of no use on this GPU. */
static void digest(struct nvidia_gpu *gpu, struct sample *sample, nv_result result,
                   const nv_field *batch) {
    struct gpu_plan *plan = &gpu->plan;
    enum status statuses[COUNT_OF(plan->fields)];
    /* A bit for each choice that lacks a member other than a link, and would come out low. */
    unsigned partial[SERIES_COUNT] = {0};
    size_t count = plan->field_count, kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct nvidia_field *field = &fields[plan->fields[i].row];
        statuses[i] = entry_status(gpu, sample, result, &batch[i]);
        if (statuses[i] == STATUS_UNSUPPORTED && field->scope == WHOLE_GPU &&
            field->series != HEALTH)
            partial[field->series] |= 1U << field->choice;
    }

    struct sum sums[SERIES_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        struct planned_field planned = plan->fields[i];
        const struct nvidia_field *field = &fields[planned.row];
        struct sum *sum = &sums[field->series];
        if (statuses[i] == STATUS_UNSUPPORTED || partial[field->series] >> field->choice & 1)
            continue;
        if (field->series == HEALTH)
            take_health(gpu, sample, planned.row, statuses[i], decode(&batch[i]));
        else
            add(sum, planned, statuses[i], decode(&batch[i]));
        if (field->choice == sum->choice || sum->status != STATUS_VALUE)
            plan->fields[kept++] = planned;
    }
    plan->field_count = kept;
    report_sums(plan, sums, sample);
}

void gpu_read_fields(struct nvidia_gpu *gpu, struct sample *sample) {
    struct gpu_plan *plan = &gpu->plan;
    if (!plan->fields_planned)
        make_plan(gpu, sample);
    if (!plan->field_count || sample->state == STATE_LOST)
        return;

    nv_field batch[COUNT_OF(plan->fields)];
    for (size_t i = 0; i < plan->field_count; i++) {
        const struct nvidia_field *field = &fields[plan->fields[i].row];
        batch[i] = (nv_field){.id = field->id,
                              .scope = field->scope == ALL_LINKS ? UINT_MAX : plan->fields[i].link,
                              .result = NV_NOT_SUPPORTED};
    }
    /* Energy comes first in the batch, so this is nearer to its moment than the batch's end. */
    sample->time_ns = now_ns();
    digest(gpu, sample, NVML(DeviceGetFieldValues, gpu->handle, (int)plan->field_count, batch),
           batch);
}
