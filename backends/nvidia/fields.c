/* The readings that NVML gives in batches. */
#include "backends/nvidia/gpu.h"

#include <limits.h>

#define HEALTH SERIES_STATE

/* From this driver on, the times of hardware slowdowns are fields, and from that one on they have
 * other numbers. Outside its range, each number stands for a setting of power smoothing. */
#define BRAKE_FIELDS_CAME 575000
#define BRAKE_FIELDS_MOVED 580082

enum field_scope { WHOLE_GPU, MODULE, ALL_LINKS, EACH_LINK };
enum {
    SLOW = 1,  /* asked for only when that is due; the same for all rows of a series */
    APART = 2, /* in a second batch: on GB200, NVLink 5 and ECC fields can spoil each other */
    EARLY_NUMBER = 4,
    LATE_NUMBER = 8,
};

/* A series is the sum of its fields of the lowest choice that the GPU supports. */
static const struct nvidia_field {
    unsigned id;
    enum series_id series;
    double scale;
    uint8_t choice;
    enum field_scope scope;
    unsigned flags;
} fields[] = {
    {NV_FIELD_ENERGY, SERIES_ENERGY, 1e3, 0, WHOLE_GPU, 0},
    {NV_FIELD_POWER_AVERAGE, SERIES_POWER, 1e-3, 0, WHOLE_GPU, 0},
    {NV_FIELD_POWER_INSTANT, SERIES_POWER, 1e-3, 1, WHOLE_GPU, 0},
    {NV_FIELD_POWER_AVERAGE, SERIES_POWER_MODULE, 1e-3, 0, MODULE, 0},
    {NV_FIELD_POWER_INSTANT, SERIES_POWER_MODULE, 1e-3, 1, MODULE, 0},
    {NV_FIELD_POWER_LIMIT, SERIES_POWER_LIMIT, 1e-3, 0, WHOLE_GPU, 0},
    {NV_FIELD_MEMORY_TEMP, SERIES_TEMP_MEMORY, 1, 0, WHOLE_GPU, 0},
    {NV_FIELD_POWER_NS, SERIES_TIME_POWER, 1e-6, 0, WHOLE_GPU, 0},
    {NV_FIELD_SW_THERMAL_NS, SERIES_TIME_THERMAL, 1e-6, 0, WHOLE_GPU, LATE_NUMBER},
    {NV_FIELD_THERMAL_NS, SERIES_TIME_THERMAL, 1e-6, 1, WHOLE_GPU, 0},
    {NV_FIELD_HW_THERMAL_NS, SERIES_TIME_HARDWARE, 1e-6, 0, WHOLE_GPU, LATE_NUMBER},
    {NV_FIELD_BRAKE_NS, SERIES_TIME_HARDWARE, 1e-6, 0, WHOLE_GPU, LATE_NUMBER},
    {NV_FIELD_EARLY_HW_THERMAL_NS, SERIES_TIME_HARDWARE, 1e-6, 0, WHOLE_GPU, EARLY_NUMBER},
    {NV_FIELD_EARLY_BRAKE_NS, SERIES_TIME_HARDWARE, 1e-6, 0, WHOLE_GPU, EARLY_NUMBER},
    {NV_FIELD_ECC_CORRECTED, SERIES_ECC_CORRECTED, 1, 0, WHOLE_GPU, 0},
    {NV_FIELD_ECC_UNCORRECTED, SERIES_ECC_UNCORRECTED, 1, 0, WHOLE_GPU, 0},
    {NV_FIELD_RETIRED_SINGLE, SERIES_RETIRED_PAGES, 1, 0, WHOLE_GPU, SLOW},
    {NV_FIELD_RETIRED_DOUBLE, SERIES_RETIRED_PAGES, 1, 0, WHOLE_GPU, SLOW},
    {NV_FIELD_REMAPPED_CORRECTED, SERIES_REMAPPED_ROWS, 1, 0, WHOLE_GPU, SLOW},
    {NV_FIELD_REMAPPED_UNCORRECTED, SERIES_REMAPPED_ROWS, 1, 0, WHOLE_GPU, SLOW},
    {NV_FIELD_PCIE_REPLAYS, SERIES_PCIE_REPLAYS, 1, 0, WHOLE_GPU, 0},
    {NV_FIELD_RETIRED_PENDING, HEALTH, 1, 0, WHOLE_GPU, 0},
    {NV_FIELD_REMAPPED_PENDING, HEALTH, 1, 0, WHOLE_GPU, 0},
    {NV_FIELD_REMAPPED_FAILURE, HEALTH, 1, 0, WHOLE_GPU, 0},
    {NV_FIELD_RECOVERY_ACTION, HEALTH, 1, 0, WHOLE_GPU, 0},
    {NV_FIELD_LINK_RX_KIB, SERIES_LINK_RX, 1024, 0, ALL_LINKS, 0},
    {NV_FIELD_LINK_TX_KIB, SERIES_LINK_TX, 1024, 0, ALL_LINKS, 0},
    {NV_FIELD_LINK5_RX_BYTES, SERIES_LINK_RX, 1, 1, ALL_LINKS, APART},
    {NV_FIELD_LINK5_TX_BYTES, SERIES_LINK_TX, 1, 1, ALL_LINKS, APART},
    {NV_FIELD_LINK_REPLAY, SERIES_LINK_ERRORS, 1, 0, EACH_LINK, SLOW | APART},
    {NV_FIELD_LINK_RECOVERY, SERIES_LINK_ERRORS, 1, 0, EACH_LINK, SLOW | APART},
    {NV_FIELD_LINK_CRC, SERIES_LINK_ERRORS, 1, 0, EACH_LINK, SLOW | APART},
    {NV_FIELD_LINK5_RX_ERRORS, SERIES_LINK_ERRORS, 1, 1, ALL_LINKS, SLOW | APART},
    {NV_FIELD_LINK5_RECOVERIES, SERIES_LINK_ERRORS, 1, 1, ALL_LINKS, SLOW | APART},
};

_Static_assert(COUNT_OF(fields) <= COUNT_OF((struct nvidia_gpu){0}.health), "one for each row");

struct sum {
    enum status status;
    uint8_t choice;
    uint32_t basis;
    uint64_t total;
};

uint64_t field_number(const nv_field *field) {
    switch (field->type) {
    case NV_TYPE_DOUBLE:
        /* Some drivers leave this type in place over an integer. No real double is so small. */
        if (field->value.u64 < UINT64_C(1) << 52)
            return field->value.u64 == UINT32_MAX ? UINT64_MAX : field->value.u64;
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

/* A driver older than a field calls it invalid. */
enum status field_status(struct nvidia_gpu *gpu, struct sample *sample, nv_result batch,
                         const nv_field *entry) {
    if (!batch && !entry->result) { /* dozens a read, with one for each link */
        gpu->answered = true;
        return STATUS_VALUE;
    }
    if (!batch && (entry->result == NV_INVALID_ARGUMENT || entry->result == NV_NOT_FOUND))
        return STATUS_UNSUPPORTED;
    return gpu_result(gpu, sample, batch ? batch : entry->result);
}

static void count_links(struct nvidia_gpu *gpu, struct sample *sample) {
    nv_field count = {.id = NV_FIELD_LINK_COUNT, .result = NV_NOT_SUPPORTED};
    enum status status =
        field_status(gpu, sample, NVML(DeviceGetFieldValues, gpu->handle, 1, &count), &count);
    if (status == STATUS_VALUE && field_number(&count) <= MAX_LINKS) {
        gpu->links.count = (unsigned)field_number(&count);
        gpu->links.doubtful = true;
        return;
    }
    if (status == STATUS_VALUE)
        report_limit("NVLinks on one GPU", MAX_LINKS, "its links are not read");
    gpu->plan.fields_planned = status == STATUS_UNSUPPORTED;
    for (size_t row = 0; row < COUNT_OF(fields); row++)
        if (fields[row].scope >= ALL_LINKS)
            report_status(sample, fields[row].series,
                          status == STATUS_VALUE ? STATUS_FAILED : status);
}

static bool driver_has(const struct nvidia_field *field) {
    if (field->flags & LATE_NUMBER)
        return nvml_driver_number() >= BRAKE_FIELDS_MOVED;
    if (field->flags & EARLY_NUMBER)
        return nvml_driver_number() >= BRAKE_FIELDS_CAME &&
               nvml_driver_number() < BRAKE_FIELDS_MOVED;
    return true;
}

static void make_plan(struct nvidia_gpu *gpu, struct sample *sample) {
    struct gpu_plan *plan = &gpu->plan;
    plan->fields_planned = true;
    plan->field_count = 0;
    if (!gpu->links.count)
        count_links(gpu, sample);
    unsigned links = gpu->links.count;
    const unsigned entries[] = {
        [WHOLE_GPU] = 1, [MODULE] = 1, [ALL_LINKS] = links > 0, [EACH_LINK] = links};
    for (size_t row = 0; row < COUNT_OF(fields); row++) {
        if (!needed(sample, fields[row].series) || !driver_has(&fields[row]))
            continue;
        for (unsigned link = 0; link < entries[fields[row].scope]; link++)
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
        report_state(sample, STATE_CRITICAL,
                     "the driver asks for a reset of the GPU. " RESET_STEPS);
    else if (value == NV_RECOVERY_REBOOT)
        report_state(sample, STATE_CRITICAL,
                     "the driver asks for a reboot. Drain the host, and reboot it");
    else if (value == NV_RECOVERY_DRAIN_P2P)
        report_state(sample, STATE_WARNING,
                     "the driver asks that peer-to-peer work be drained. End the jobs that use "
                     "several GPUs");
    else
        report_state(sample, STATE_WARNING,
                     "the driver asks for recovery action %u. See \"nvidia-smi -q\"", value);
}

static void note_reset_call(struct sample *sample, uint64_t action) {
    if (action == NV_RECOVERY_RESET || action == NV_RECOVERY_DRAIN_AND_RESET ||
        action == NV_RECOVERY_REBOOT)
        sample->reset_call = RESET_CALL_MADE;
    else if (action == 0 && sample->reset_call == RESET_CALL_UNKNOWN)
        sample->reset_call = RESET_CALL_NONE;
}

/* A query that fails is no recovery, so the last answer stands. */
static void take_health(struct nvidia_gpu *gpu, struct sample *sample, size_t row,
                        enum status status, uint64_t value) {
    if (status == STATUS_VALUE && value <= UINT8_MAX)
        gpu->health[row] = (uint8_t)value;
    if (status == STATUS_VALUE && fields[row].id == NV_FIELD_RECOVERY_ACTION)
        note_reset_call(sample, value);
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

/* A planned field's part in one read. */
struct field_answer {
    bool asked;
    enum status status;
    uint64_t value;
};

static void report_sum(struct nvidia_gpu *gpu, struct sample *sample,
                       const struct nvidia_field *field, const struct sum *sum) {
    bool no_sensor =
        sum->total == 0 && (field->series == SERIES_TEMP_MEMORY || field->scope == MODULE);
    if (sum->status != STATUS_VALUE)
        report_status(sample, field->series, sum->status);
    else if (!no_sensor)
        report_scaled(sample, field->series, sum->total, field->scale, sum->basis);
    if (field->flags & SLOW)
        gpu_keep(gpu, sample, field->series);
}

/* Reports the answers, and drops from the plan what is of no use on this GPU. */
static void digest(struct nvidia_gpu *gpu, struct sample *sample,
                   const struct field_answer *answers) {
    struct gpu_plan *plan = &gpu->plan;
    /* A bit for each choice that lacks a member other than a link, and would come out low. */
    unsigned partial[SERIES_COUNT] = {0};
    size_t count = plan->field_count, kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct nvidia_field *field = &fields[plan->fields[i].row];
        bool lacking = answers[i].asked && answers[i].status == STATUS_UNSUPPORTED;
        if (lacking && field->scope != EACH_LINK && field->series != HEALTH)
            partial[field->series] |= 1U << field->choice;
    }

    struct sum sums[SERIES_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        struct planned_field planned = plan->fields[i];
        const struct nvidia_field *field = &fields[planned.row];
        const struct field_answer *answer = &answers[i];
        struct sum *sum = &sums[field->series];
        if (!answer->asked) {
            plan->fields[kept++] = planned;
            continue;
        }
        if (answer->status == STATUS_UNSUPPORTED || partial[field->series] >> field->choice & 1)
            continue;
        if (field->series == HEALTH)
            take_health(gpu, sample, planned.row, answer->status, answer->value);
        else
            add(sum, planned, answer->status, answer->value);
        if (field->choice == sum->choice || sum->status != STATUS_VALUE)
            plan->fields[kept++] = planned;
    }
    plan->field_count = kept;
    for (const struct nvidia_field *field = fields; field < fields + COUNT_OF(fields); field++) {
        const struct sum *sum = &sums[field->series];
        if (sum->status != STATUS_UNSUPPORTED && field->choice == sum->choice)
            report_sum(gpu, sample, field, sum);
    }
}

/* Asks for the planned fields that are due and have this APART flag. */
static void ask_batch(struct nvidia_gpu *gpu, struct sample *sample, unsigned apart,
                      struct field_answer *answers) {
    const struct gpu_plan *plan = &gpu->plan;
    nv_field batch[COUNT_OF(plan->fields)];
    struct field_answer *places[COUNT_OF(plan->fields)];
    int count = 0;
    for (size_t i = 0; i < plan->field_count; i++) {
        const struct nvidia_field *field = &fields[plan->fields[i].row];
        const unsigned scopes[] = {
            [MODULE] = NV_SCOPE_MODULE, [ALL_LINKS] = UINT_MAX, [EACH_LINK] = plan->fields[i].link};
        if ((field->flags & APART) != apart)
            continue;
        if (field->flags & SLOW && !sample->slow_due && gpu_repeat(gpu, sample, field->series))
            continue;
        places[count] = &answers[i];
        batch[count++] =
            (nv_field){.id = field->id, .scope = scopes[field->scope], .result = NV_NOT_SUPPORTED};
    }
    if (!count || sample->state == STATE_LOST)
        return;
    /* Energy comes first in its batch, so this is nearer to its moment than the batch's end. */
    if (!apart)
        sample->time_ns = now_ns();
    nv_result result = NVML(DeviceGetFieldValues, gpu->handle, count, batch);
    for (int i = 0; i < count; i++)
        *places[i] = (struct field_answer){true, field_status(gpu, sample, result, &batch[i]),
                                           field_number(&batch[i])};
}

void gpu_read_fields(struct nvidia_gpu *gpu, struct sample *sample) {
    struct field_answer answers[COUNT_OF(gpu->plan.fields)] = {0};
    if (!gpu->plan.fields_planned)
        make_plan(gpu, sample);
    ask_batch(gpu, sample, 0, answers);
    ask_batch(gpu, sample, APART, answers);
    digest(gpu, sample, answers);
}
