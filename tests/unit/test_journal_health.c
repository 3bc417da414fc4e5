/* What the journal says of cards, states and backends. */
#include "plugin/storage/journal_files.h"
#include "tests/support/books.h"
#include "tests/support/rig.h"

#define SPANS(figure) books_sum(rig_journal(), "kind=device * device=nvidia0 *", figure)

static struct sample *gpu(unsigned slot) {
    struct sample *sample = rig_device(VENDOR_nvidia, slot);
    rig_meter(sample, 100);
    text_format(sample->info[INFO_UUID], INFO_SIZE, "GPU-%u", slot);
    text_copy(sample->info[INFO_MODEL], INFO_SIZE, "NVIDIA H100");
    text_copy(sample->info[INFO_SERIAL], INFO_SIZE, "1654223000001");
    text_copy(sample->info[INFO_FIRMWARE], INFO_SIZE, "96.00");
    return sample;
}

static void read_with(enum trouble trouble) {
    rig.outcomes[VENDOR_nvidia].status = (struct backend_status){trouble, .why = "mend it"};
    rig_read();
}

static void a_card_is_entered_each_day_and_when_it_changes(void **state) {
    (void)state;
    for (int reads = 0; reads < 3; reads++) {
        gpu(0);
        rig_read();
    }
    assert_contains(rig.days.bytes,
                    "kind=card host=n1 time=1800001000 device=nvidia0 uuid=GPU-0 model=\"NVIDIA "
                    "H100\" serial=1654223000001 bus=\"0000:00:00.0\" firmware=\"96.00\" end=1\n");
    assert_int_equal(occurrences(rig.days.bytes, "kind=card"), 1);
    for (int days = 0; days < 2; days++) {
        text_copy(gpu(0)->info[INFO_FIRMWARE], INFO_SIZE, "97.00");
        rig_read();
        assert_int_equal(occurrences(rig.days.bytes, "firmware=\"97.00\""), days + 1);
        rig_wait(DAY_S);
    }
    assert_int_equal(sent_series("*serial*") + sent_series("*firmware*"), 0);
}

static void a_span_has_the_worst_state_and_the_new_errors(void **state) {
    (void)state;
    static const enum state states[] = {STATE_OK, STATE_WARNING, STATE_CRITICAL, STATE_OK};
    for (unsigned i = 0; i < COUNT_OF(states); i++) {
        struct sample *sample = gpu(0);
        sample->state = states[i];
        rig_count(sample, SERIES_ECC_CORRECTED, 100 + 7 * i);
        rig_count(sample, SERIES_ECC_UNCORRECTED, 5 + i / 2);
        rig_value(sample, SERIES_TEMP_HOTSPOT, 70.6 - i);
        rig_read();
    }
    assert_contains(rig_journal(), " state=4 unfit_ms=10000 peak_temperature=71 ecc_corrected=21 "
                                   "ecc_uncorrected=1 end=1");
}

static void a_lost_device_has_spans_that_name_its_card_after_a_reboot(void **state) {
    (void)state;
    gpu(0);
    gpu(1);
    rig_read();
    rig_restart(true);
    for (int reads = 0; reads < 4; reads++) {
        gpu(1);
        rig_read();
    }
    assert_contains(rig_journal(), " device=nvidia0 uuid=GPU-0 state=6 unfit_ms=30000 end=1");
    assert_contains(rig_journal(), " device=nvidia0 uuid=GPU-0 type=state code=6 ");
    assert_near(SPANS("seen_ms"), 0, 0);
}

static void a_state_found_after_a_gap_is_not_entered_for_the_hours_before(void **state) {
    (void)state;
    gpu(0);
    rig_read();
    read_with(TROUBLE_PAUSED);
    rig_wait(3 * HOUR_S);
    gpu(0)->state = STATE_CRITICAL;
    rig_read();
    assert_int_equal(occurrences(rig_journal(), " state=4 unfit_ms="), 1);
}

static void a_pause_leaves_a_hole(void **state) {
    (void)state;
    gpu(0);
    rig_read();
    for (int reads = 0; reads < 3; reads++)
        read_with(TROUBLE_PAUSED);
    assert_near(SPANS("to"), 1800001001, 0);
}

static void another_card_in_the_slot_does_not_await_the_old_ones_reset(void **state) {
    (void)state;
    gpu(0);
    rig_event(VENDOR_nvidia, 0, EVENT_XID, 48);
    rig_read();
    text_copy(gpu(0)->info[INFO_UUID], INFO_SIZE, "GPU-new");
    rig_read();
    assert_contains(rig_journal(), " uuid=GPU-0 type=state code=4 ");
    assert_contains(rig_journal(), " uuid=GPU-new type=state code=0 ");
}

static void an_event_from_before_the_log_was_read_is_not_the_present_jobs(void **state) {
    (void)state;
    for (int reads = 0; reads < 2; reads++) {
        rig_process(gpu(0), 7, "ann", "python3", 1000, 50);
        if (reads)
            rig_kernel_says(4, "NVRM: Xid (PCI:0000:00:00): 13, Graphics Exception");
        rig_read();
    }
    assert_contains(rig_journal(), " type=xid code=13 severity=warning ");
    assert_lacks(rig_journal(), "severity=warning user=ann");
}

static void an_episode_that_only_an_old_now_log_has_is_kept(void **state) {
    (void)state;
    struct journal_files files;
    const char *episode =
        "kind=episode host=n1 from=1800000000 to=1800000100 type=throttle end=1\n";
    write_file(scratch("journal/n1/now.log"), "%skind=state host=n1 time=1800000100 end=1\n",
               episode);
    journal_files_init(&files, scratch("journal"), &(struct journal){.host = "n1"}, 10);
    files.rescue_now = true;
    assert_int_equal(
        journal_files_write(&files, "0000000a", &(struct buffer){0}, 0, &(struct buffer){0}), 0);
    assert_string_equal(run("cat %s/2027-01-15*", scratch("journal/n1")), episode);
}

static void the_state_record_has_a_row_of_fleet(void **state) {
    (void)state;
    for (int reads = 0; reads < 362; reads++) {
        struct sample *sample = gpu(0);
        rig_value(sample, SERIES_UTILIZATION, 87.5);
        rig_value(sample, SERIES_MEMORY_USED, 2e10);
        rig_value(sample, SERIES_MEMORY_TOTAL, 8e10);
        rig_value(sample, SERIES_TEMP_CORE, -5);
        if (!reads)
            rig_event(VENDOR_nvidia, 0, EVENT_XID, 13);
        rig_read();
        if (reads == 359)
            assert_contains(rig_journal(), " device=nvidia0 state=0 utilization=87.5 power=100 "
                                           "memory=20000000000 memory_total=80000000000 "
                                           "temperature=-5.0 processes=0 xid=13 flags=xid end=1");
    }
    assert_contains(rig_journal(), " temperature=-5.0 processes=0 end=1");
}

static void a_backend_that_will_not_start_has_a_state_and_one_event(void **state) {
    (void)state;
    read_with(TROUBLE_ABSENT);
    assert_string_equal(rig_journal(), "");
    read_with(TROUBLE_BROKEN);
    rig_restart(true);
    read_with(TROUBLE_BROKEN);
    assert_string_equal(rig_journal(),
                        "kind=state host=n1 time=1800001022 interval=10 backend=nvidia state=4 "
                        "reason=\"mend it\" end=1\n"
                        "kind=event host=n1 time=1800001010 backend=nvidia type=state code=4 "
                        "severity=failure text=\"mend it\" end=1\n");
    read_with(TROUBLE_ABSENT);
    assert_lacks(rig_journal(), "kind=state");
    assert_contains(rig_journal(), " backend=nvidia type=state code=0 ");
}

static void a_device_whose_backend_is_still_starting_is_not_missing_from_now_log(void **state) {
    (void)state;
    gpu(0);
    rig_device(VENDOR_amd, 1);
    rig_read();
    rig_restart(false);
    gpu(0);
    rig_read();
    assert_contains(rig_journal(), " interval=10 device=amd0 end=1\n");
}

static void a_device_that_awaits_a_reset_is_critical_without_an_answer(void **state) {
    (void)state;
    gpu(0);
    rig_read();
    rig_event(VENDOR_nvidia, 0, EVENT_XID, 119);
    rig_read();
    assert_near(sent("accel-nvidia0/gauge-state").last, STATE_CRITICAL, 0);
    read_with(TROUBLE_CRASHED);
    assert_near(sent("accel-nvidia0/gauge-state").last, STATE_CRITICAL, 0);
    assert_contains(rig_journal(), " device=nvidia0 state=4 reason=\"Xid 119: reset the GPU ");
}

static void a_link_that_is_down_does_not_make_a_critical_device_a_warning(void **state) {
    (void)state;
    gpu(0)->links = (struct links){.up = 3, .switched = 3};
    rig_read();
    gpu(0)->links = (struct links){.up = 1, .down = 2, .switched = 3};
    rig_event(VENDOR_nvidia, 0, EVENT_XID, 79);
    rig_read();
    assert_near(sent("accel-nvidia0/count-links_down").last, 1, 0);
    assert_near(sent("accel-nvidia0/gauge-state").last, STATE_CRITICAL, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_card_is_entered_each_day_and_when_it_changes),
        RIG_TEST(a_span_has_the_worst_state_and_the_new_errors),
        RIG_TEST(a_lost_device_has_spans_that_name_its_card_after_a_reboot),
        RIG_TEST(a_state_found_after_a_gap_is_not_entered_for_the_hours_before),
        RIG_TEST(a_pause_leaves_a_hole),
        RIG_TEST(another_card_in_the_slot_does_not_await_the_old_ones_reset),
        RIG_TEST(an_event_from_before_the_log_was_read_is_not_the_present_jobs),
        RIG_TEST(an_episode_that_only_an_old_now_log_has_is_kept),
        RIG_TEST(the_state_record_has_a_row_of_fleet),
        RIG_TEST(a_backend_that_will_not_start_has_a_state_and_one_event),
        RIG_TEST(a_device_whose_backend_is_still_starting_is_not_missing_from_now_log),
        RIG_TEST(a_device_that_awaits_a_reset_is_critical_without_an_answer),
        RIG_TEST(a_link_that_is_down_does_not_make_a_critical_device_a_warning)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
