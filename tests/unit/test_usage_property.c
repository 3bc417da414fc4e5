/* Whatever happens, the energy of the users, the jobs, the accounts and the journal each adds up to
 * the devices'. */
#include "tests/support/books.h"
#include "tests/support/rig.h"

#define DEVICES 6

static uint64_t seed;

static bool one_in(uint64_t chance) {
    return random_below(&seed, chance) == 0;
}

static double figure(uint64_t limit) {
    return one_in(6)   ? (double)NAN
           : one_in(6) ? 0
                       : (double)random_below(&seed, 1000 * limit) / 1000;
}

static void add_processes(struct sample *sample) {
    for (uint64_t parts = one_in(3) ? 1 + random_below(&seed, 3) : 0; parts; parts--)
        rig_value(rig_part(sample, format("mig%d", (int)parts), (double)parts / 7), SERIES_POWER,
                  20);
    rig_value(sample, SERIES_PROCESSES, 0);
    for (uint64_t count = one_in(4) ? 0 : random_below(&seed, 6); count; count--) {
        char user[8];
        text_format(user, sizeof user, "u%d", (int)random_below(&seed, 9));
        struct process *process =
            rig_process(sample, 1 + (uint32_t)random_below(&seed, 30), one_in(9) ? NULL : user,
                        user, figure(1U << 30), figure(110));
        if (!one_in(3))
            text_format(process->job, sizeof process->job, "pbs_%d", (int)random_below(&seed, 15));
        process->part = (int32_t)random_below(&seed, sample->part_count + 1) - 1;
    }
    for (uint64_t count = random_below(&seed, 3); count; count--)
        rig_allocation(sample, format("pbs_%d", (int)random_below(&seed, 15)), "u1")->part =
            (int32_t)random_below(&seed, sample->part_count + 1) - 1;
    if (one_in(12))
        sample->readings[SERIES_PROCESSES].status = (enum status)random_below(&seed, STATUS_VALUE);
}

/* Odd devices of a vendor may be on the meter of the one before. */
static void add_device(unsigned slot, uint64_t *counter_uj, bool shares) {
    *counter_uj =
        one_in(40) ? 0 : *counter_uj + (one_in(15) ? 0 : random_below(&seed, UINT64_C(7000000000)));
    if (slot > 1 && one_in(20))
        return;
    struct sample *sample = rig_device(slot < DEVICES / 2 ? VENDOR_nvidia : VENDOR_ascend, slot);
    if (shares)
        text_format(sample->meter, KEY_SIZE, "0000:%02x:00.0", slot - 1);
    if (!one_in(10))
        rig_count(sample, SERIES_ENERGY, *counter_uj);
    if (!one_in(3))
        rig_value(sample, SERIES_POWER, (double)random_below(&seed, 700000) / 1000);
    sample->state = one_in(25) ? STATE_LOST : one_in(25) ? STATE_ASLEEP : STATE_OK;
    add_processes(sample);
}

static void check_journal(const bool shares[DEVICES]) {
    const char *text = rig_journal();
    for (unsigned slot = 0; slot < DEVICES; slot++) {
        const struct registry *registry =
            &rig.saved.registries[slot < DEVICES / 2 ? VENDOR_nvidia : VENDOR_ascend];
        const char *name = registry_find(registry, format("0000:%02x:00.0", slot))->id.name;
        if (shares[slot] || (slot + 1 < DEVICES && shares[slot + 1]))
            continue;
        assert_near(books_sum(text, format("kind=use * device=%s *", name), "energy_mj"),
                    sent("accel-%s/derive-energy_mj", name).last, 0);
    }
    assert_near(books_sum(text, "kind=use *", "energy_mj"), sent_sum("accel-*/derive-energy_mj"),
                0);
    for (int user = 0; user < 9 && rig.config.max_names > 9; user++)
        assert_near(books_sum(text, format("kind=use * user=u%d *", user), "energy_mj"),
                    sent_sum(format("accel_user-u%d/derive-energy_mj", user)), 0);
    for (char *rest = rig_journal(), value[64]; *rest;) {
        const char *line = text_cut(&rest, '\n');
        time_t from = strtol(books_field(line, "from", value), NULL, 10);
        time_t last = strtol(books_field(line, "to", value), NULL, 10) - 1;
        struct tm start, end;
        if (from)
            assert_true(from <= last && last - from < 3600 && localtime_r(&from, &start) &&
                        localtime_r(&last, &end) && start.tm_hour == end.tm_hour);
    }
}

/* A kill may come after records are appended, and before the state knows of that. */
static void upset(void) {
    if (one_in(25)) {
        if (one_in(2) && rig.saved.journal.closed.length)
            buffer_add(&rig.days, rig.saved.journal.closed.bytes);
        rig_restart(one_in(3));
    }
    if (one_in(15))
        rig_wait((double)random_below(&seed, one_in(4) ? 9000000 : 900000) / 1000);
    if (one_in(30))
        rig_step_clock((int64_t)random_below(&seed, 9000) - 5000);
    rig.disk_full ^= one_in(20);
}

static void live_through_a_history(void) {
    uint64_t counters_uj[DEVICES] = {0};
    bool shares[DEVICES] = {[1] = one_in(2), [4] = one_in(2)};
    rig.saved.usage.ledger.allocating = true;
    rig.config.max_names = one_in(2) ? 5 : 1000;
    for (int reads = 0; reads < 120; reads++) {
        upset();
        for (unsigned slot = 0, late = one_in(12); slot < DEVICES && !late; slot++)
            add_device(slot, &counters_uj[slot], shares[slot]);
        if (one_in(20))
            rig.outcomes[VENDOR_nvidia].status.trouble = TROUBLE_PAUSED;
        rig_read();
        double devices_mj = sent_sum("accel-*/derive-energy_mj");
        assert_near(sent_sum("accel_user-*/derive-energy_mj"), devices_mj, 0);
        assert_near(sent_sum("accel_job-*/derive-energy_mj"), devices_mj, 0);
        assert_near(sent_sum("accel_account-*/derive-energy_mj"), devices_mj, 0);
    }
    rig.disk_full = false;
    rig_read();
    check_journal(shares);
    assert_true(sent_sum("accel_user-u*/derive-energy_mj") > 1e8);
    assert_true(sent_sum("accel_user-*/total_time_in_ms-busy") <=
                sent_sum("accel_user-*/total_time_in_ms-held"));
}

static void energy_adds_up_to_the_millijoule(void **state) {
    for (uint64_t history = 1; history <= 25; history++) {
        seed = history;
        /* Each history passes the moment at which these clocks go back, by an hour or by half. */
        setenv("TZ", history % 2 ? "AAA-5:30BBB,J200,J15/16" : "AAA-5:30BBB-6,J200,J15/16", 1);
        tzset();
        live_through_a_history();
        rig_teardown(state);
        rig_setup(state);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(energy_adds_up_to_the_millijoule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
