/* A probe's answers, one read each, through the plugin. An input leaves out the start of each
 * greeting, whose fingerprint changes with the table of series. The stand-in for collectd refuses
 * unsafe names, infinite values and totals that fall. */
#include "plugin/schema/record.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/rig.h"

#define MAX_READS 6

static void compare_readings(const struct sample *a, const struct sample *b) {
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        const struct reading *one = &a->readings[id], *other = &b->readings[id];
        CHECK(one->status == other->status);
        if (one->status == STATUS_COUNT)
            CHECK(one->count == other->count && one->basis == other->basis);
        if (one->status == STATUS_VALUE && series_in_range(id, one->value))
            CHECK(fabs(one->value - other->value) <= 1e-12 * fabs(one->value));
    }
}

static void check_round_trip(const struct answer *answer) {
    struct buffer text = {0};
    struct answer again = {0};
    answer_encode(answer, &text);
    CHECK(answer_complete(text.bytes, text.length));
    CHECK(answer_decode(text.bytes, text.length, &again));
    CHECK(!again.rejected && again.count == answer->count);
    for (size_t i = 0; i < again.count; i++) {
        const struct sample *a = &answer->samples[i], *b = &again.samples[i];
        CHECK(a->position == b->position && a->state == b->state && strcmp(a->key, b->key) == 0);
        CHECK(a->part_count == b->part_count && a->process_count == b->process_count &&
              a->counter_count == b->counter_count);
        CHECK(a->allocation_count == b->allocation_count && a->ended_count == b->ended_count);
        for (size_t at = 0; at < a->allocation_count; at++)
            CHECK(strcmp(a->allocations[at].account, b->allocations[at].account) == 0);
        compare_readings(a, b);
        for (size_t part = 0; part < a->part_count; part++)
            compare_readings(&a->parts[part], &b->parts[part]);
    }
    answer_free(&again);
    buffer_free(&text);
}

/* An input gives ages, since the rig has a clock of its own. Returns a hash of who is there. */
static uint32_t date_samples(struct answer *answer) {
    uint32_t cast = 0;
    for (struct sample *sample = answer->samples;
         sample && sample < answer->samples + answer->count; sample++) {
        sample->time_ns = rig.now_ns - sample->time_ns % rig.now_ns;
        for (size_t i = 0; i < sample->part_count; i++)
            sample->parts[i].time_ns = rig.now_ns - sample->parts[i].time_ns % rig.now_ns;
        cast = (cast * 31 + text_hash(sample->key)) * 31 + text_hash(sample->info[INFO_UUID]);
    }
    return cast;
}

static void check_ranges(const struct device *device) {
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        if (!device->history.gauge_open[id] ||
            !sent("accel-%s/%s", device->id.name, device_series[id].name).count)
            continue;
        CHECK(
            series_in_range(id, sent("accel-%s/%s", device->id.name, device_series[id].name).last));
    }
}

static bool add_energy(struct ledger_row *row, void *sum_mj) {
    *(uint64_t *)sum_mj += row->amounts[AMOUNT_ENERGY_MJ];
    return true;
}

/* `energy_mj` has each device's total at the read before, by its serial. */
static void check_read(uint64_t *energy_mj, uint64_t *devices_mj, uint64_t serials_before) {
    const struct registry *registry = &rig.saved.registries[VENDOR_nvidia];
    for (size_t i = 0; i < registry->count; i++) {
        const struct device *device = registry->devices[i];
        uint64_t total_mj = device->history.totals[SERIES_ENERGY].sum / 1000;
        check_ranges(device);
        if (device->id.serial <= serials_before) /* a new one may inherit a total with its name */
            *devices_mj += total_mj - energy_mj[device->id.serial];
        energy_mj[device->id.serial] = total_mj;
    }
    for (enum row_kind kind = ROW_USER; kind <= ROW_JOB; kind++) {
        uint64_t owners_mj = 0;
        rows_sweep_awake(&rig.saved.usage.ledger.tables[kind], add_energy, &owners_mj);
        rows_sweep_asleep(&rig.saved.usage.ledger.tables[kind], add_energy, &owners_mj);
        CHECK(owners_mj == *devices_mj);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t energy_mj[MAX_READS * MAX_DEVICES + 1] = {0}, devices_mj = 0;
    uint32_t last_cast = 0;
    CHECK(rig_setup(NULL) == 0 && rmdir(scratch("%s", "")) == 0); /* teardown would wait for it */
    rig.config.max_names = 8;
    const char *greeting = format("accel %u ", FINGERPRINT);
    for (int read = 0; size && read < MAX_READS; read++) {
        const uint8_t *end = memmem(data, size, "\nend 0\n", 7);
        size_t length = end ? (size_t)(end - data) + 7 : size;
        struct outcome *outcome = &rig.outcomes[VENDOR_nvidia];
        struct answer *answer = &outcome->delivery.answer;
        char *text = text_around(greeting, data, length, "");
        outcome->delivered = answer_decode(text, strlen(greeting) + length, answer);
        outcome->status.positions = answer->positions;
        free(text);
        check_round_trip(answer);
        /* A name that was freed may go to a new device, whose totals start at 0. */
        uint32_t cast = date_samples(answer);
        if (cast != last_cast)
            fake_output_reset();
        last_cast = cast;
        uint64_t serials = rig.saved.registries[VENDOR_nvidia].serials;
        rig_read();
        check_read(energy_mj, &devices_mj, serials);
        data += length;
        size -= length;
    }
    rig_restart(false); /* whatever was taken in makes a state file that can be read */
    return rig_teardown(NULL);
}
