/* Whatever happens, the energy of the users, the jobs, the accounts and the journal each adds up to
 * the devices', on the node and wherever its journal is gathered. */
#include "plugin/storage/journal_files.h"
#include "tests/support/books.h"
#include "tests/support/rig.h"
#include "tests/support/top_tree.h"

#define DEVICES 6

/* Each record drops what it has beyond a whole millisecond. */
#define ROUNDED_MS 300

static uint64_t seed, began_ns;

static bool one_in(uint64_t chance) {
    return random_below(&seed, chance) == 0;
}

static double figure(uint64_t limit) {
    return one_in(6)   ? (double)NAN
           : one_in(6) ? 0
                       : (double)random_below(&seed, 1000 * limit) / 1000;
}

static void add_allocation(struct sample *sample) {
    bool is_pod = one_in(3);
    const char *job = format("%s_%d", is_pod ? "pod" : "pbs", (int)random_below(&seed, 15));
    uint64_t until_ms = rig_unix_ms() - random_below(&seed, 20000);
    uint64_t since_ms = until_ms - random_below(&seed, one_in(2) ? 9000 : 9000000);
    struct allocation *allocation = one_in(4) ? rig_ended(sample, job, "u1", since_ms, until_ms)
                                              : rig_allocation(sample, job, "u1");
    allocation->since_ms = one_in(2) && !allocation->until_ms ? 1000 : since_ms;
    allocation->part = (int32_t)random_below(&seed, sample->part_count + 1) - 1;
    allocation->share = is_pod ? 1 / (double)(1 + random_below(&seed, 3)) : 1;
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
        if (one_in(4))
            text_format(process->pod, sizeof process->pod, "pod_%d", (int)random_below(&seed, 15));
        process->part = (int32_t)random_below(&seed, sample->part_count + 1) - 1;
    }
    for (uint64_t count = random_below(&seed, 4); count; count--)
        add_allocation(sample);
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

static void check_allocated_time(const char *text) {
    double passed_ms = (double)(rig.now_ns - began_ns) / 1e6;
    for (unsigned slot = 0; slot < DEVICES; slot++) {
        const char *device =
            format("device=%s%u *", slot < DEVICES / 2 ? "nvidia" : "ascend", slot % (DEVICES / 2));
        double jobs_ms = books_sum(text, format("kind=use * %s", device), "allocated_ms");
        assert_in_range(jobs_ms, 1, passed_ms);
        assert_near(books_sum(text, format("kind=device * %s", device), "allocated_ms"), jobs_ms,
                    ROUNDED_MS);
    }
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
    check_allocated_time(text);
    static const char *const kinds[] = {"user", "job", "account"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        assert_near(sent_sum(format("accel_%s-*/total_time_in_ms-allocated", kinds[i])),
                    books_sum(text, "kind=use *", "allocated_ms"), DEVICES * ROUNDED_MS);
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

/* A kill may come after records are appended, and before the state knows of that. True if one
 * came. */
static bool upset(void) {
    bool restarts = one_in(25);
    if (restarts) {
        if (one_in(2) && rig.saved.journal.closed.length)
            buffer_add(&rig.days, rig.saved.journal.closed.bytes);
        rig_restart(one_in(3));
    }
    if (one_in(15))
        rig_wait((double)random_below(&seed, one_in(4) ? 9000000 : 900000) / 1000);
    if (one_in(30))
        rig_step_clock((int64_t)random_below(&seed, 9000) - 5000);
    if (one_in(30))
        rig_step_clock(-(int64_t)random_below(&seed, LONGEST_WAIT_S));
    rig.disk_full ^= one_in(20);
    return restarts;
}

static void read_devices(uint64_t counters_uj[DEVICES], const bool shares[DEVICES]) {
    for (unsigned slot = 0, late = one_in(12); slot < DEVICES && !late; slot++)
        add_device(slot, &counters_uj[slot], shares[slot]);
    if (one_in(20))
        rig.outcomes[VENDOR_nvidia].status.trouble = TROUBLE_PAUSED;
    rig_read();
}

static void live_through_a_history(void) {
    began_ns = rig.now_ns;
    uint64_t counters_uj[DEVICES] = {0};
    bool shares[DEVICES] = {[1] = one_in(2), [4] = one_in(2)};
    rig.saved.usage.ledger.allocating = true;
    rig.config.max_names = one_in(2) ? 5 : 1000;
    for (int reads = 0; reads < 120; reads++) {
        upset();
        read_devices(counters_uj, shares);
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

static struct journal_files files;

static void open_files(void) {
    uint64_t written = files.written;
    journal_init(&rig.saved.journal, "n1");
    journal_files_init(&files, scratch("node"), &rig.saved.journal, 400);
    files.written = written;
    files.rescue_now = files.rescue_open = !rig.saved.same_boot;
}

/* As the store does after a read. */
static bool write_files(void) {
    struct buffer now = {0};
    state_print_open(&rig.saved, true, &now);
    int error =
        journal_files_write(&files, rig.saved.journal.writer, &rig.days, rig.days.length, &now);
    buffer_free(&now);
    if (error) {
        assert_int_equal(error, NEEDS_NEW_WRITER);
        state_close_records(&rig.saved);
        journal_draw_writer(&rig.saved.journal);
    }
    return !error;
}

/* rsync passes over a file of the same size and second, and here an hour takes a moment. */
static void gather(void) {
    run("mkdir -p %s && cd %s && rsync -a --ignore-times node/ central/", scratch("node"),
        scratch("."));
}

/* The power is cut just after a gathering. The image has no state file, or this old one. */
static void reimage(const char *old_state) {
    gather();
    run("rm -r %s", scratch("node"));
    state_free(&rig.saved);
    state_init(&rig.saved, &rig.config, RIG_INTERVAL_S * SECOND_NS);
    text_copy(rig.saved.boot, sizeof rig.saved.boot, format("image%d", (int)(seed % 99999)));
    char *text = format("%s", old_state);
    state_decode(text, strlen(text), &rig.saved);
    fake_output_reset();
    rig_restart(true);
    open_files();
}

static void handle_files(void) {
    static const char *const commands[] = {
        "gzip -k --suffix .$RANDOM$RANDOM.gz $(ls central/n1/*.log | grep -v now.log | head -n 1)",
        "for file in node/n1/2*.log; do gzip -f $file; done",
        "rm -rf central/n1.copy && cp -r central/n1 central/n1.copy"};
    gather();
    try_run("cd %s && { %s; } 2>&1 </dev/null", scratch("."),
            commands[random_below(&seed, COUNT_OF(commands))]);
}

static uint64_t meters_mj(void) {
    uint64_t sum = 0;
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        for (size_t i = 0; i < rig.saved.registries[id].count; i++)
            sum += rig.saved.registries[id].devices[i]->history.totals[SERIES_ENERGY].sum / 1000;
    return sum;
}

static void live_through_gatherings(void) {
    uint64_t counters_uj[DEVICES] = {0}, used_mj = 0;
    const bool shares[DEVICES] = {0};
    const char *old_state = "";
    rig.has_writer = true;
    rig.epoch_ns -= (730 * DAY_S - 15 * HOUR_S) * SECOND_NS; /* in the past, and near midnight */
    began_ns = rig.now_ns;
    files.written = 0;
    open_files();
    bool is_written = false;
    for (int reads = 0; reads < 120 || !is_written; reads++) {
        if (is_written && one_in(25))
            reimage(one_in(2) ? old_state : "");
        else if (upset())
            open_files();
        rig.disk_full &= reads < 120;
        uint64_t before_mj = meters_mj();
        read_devices(counters_uj, shares);
        used_mj += meters_mj() - before_mj;
        is_written = !rig.disk_full && write_files();
        if (is_written && one_in(20))
            handle_files();
        if (is_written && one_in(20))
            old_state = rig_state();
    }
    gather();
    const char *kwh = top_query(
        format("usage --journal %s --since 2025-01-01 --until 2025-02-01", scratch("central")),
        "[.usage[].kwh] | add");
    assert_near(strtod(kwh, NULL) * 3.6e9, (double)used_mj, 0.01);
    assert_lacks(top_errors(), "skipped");
    check_allocated_time(run("zcat -f %s/*", scratch("central/n1")));
}

static void the_central_bill_equals_the_meters(void **state) {
    setenv("TZ", "AAA-5:30", 1);
    tzset();
    for (uint64_t history = 1; history <= 8; history++) {
        seed = history;
        live_through_gatherings();
        rig_teardown(state);
        rig_setup(state);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(energy_adds_up_to_the_millijoule),
        RIG_TEST(the_central_bill_equals_the_meters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
