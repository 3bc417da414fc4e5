/* Error codes, links, and how often the driver is asked for what seldom changes. */
#include "tests/support/npus.h"

#define NETWORK (UINT64_C(1) << 63)
#define HCCS UINT64_C(0xfe)

static const struct answer *(*const sources[])(const char *) = {npus_by_library, npus_by_command};

/* With so short an interval, only the first read and each probe_refresh() is `slow_due`. */
static void make_slow_reads_rare(void) {
    settings.interval_ns = SECOND_NS / 100;
}

static void forget_calls(void) {
    write_file(scratch("calls"), "%s", "");
}

static char *codes_of_events(void) {
    char *list = format("%s", "");
    for (size_t i = 0; i < probe_events()->count; i++) {
        const struct event *event = &probe_events()->at[i];
        assert_int_equal(event->type, EVENT_ERROR);
        assert_string_equal(event->key, "0000:c2:00.0_0");
        assert_contains(event->text, format("%04X", event->code));
        assert_false(event->needs_reset);
        list = format("%s%X %s ", list, event->code, severity_names[event->severity]);
    }
    return list;
}

static void an_error_code_is_an_event_once_when_it_appears(void **state) {
    (void)state;
    static const char *const steps[][2] = {
        {"1.health=1 1.codes=80E01801,80E01801", "80E01801 warning "},
        {"1.health=1 1.codes=80E01801", ""},
        {"1.health=1 1.codes=80E01801 dcmi.error_codes=-8005 smi.health=-8005", ""},
        {"1.health=4", ""},
        {"1.health=1 1.codes=A2,80E01801", "A2 warning "},
        {"1.health=3 1.codes=A2,8C084E00,80E01801", "8C084E00 failure "},
        {"1.health=1 1.codes=A2", ""},
        {"1.health=2 1.codes=A2,80E01801", "80E01801 warning "},
        {"", ""},
        {"1.health=1 dcmi.error_codes=ones smi.health=-8005", ""},
        {"1.health=1 1.codes=A2", "A2 warning "},
    };
    for (size_t source = 0; source < COUNT_OF(sources); source++) {
        sources[source]("ascend=2");
        assert_string_equal(codes_of_events(), "");
        for (size_t i = 0; i < COUNT_OF(steps); i++) {
            script("ascend=2 %s", steps[i][0]);
            assert_int_equal(probe_sample(0)->state, STATE_OK);
            assert_string_equal(codes_of_events(), steps[i][1]);
        }
    }
}

static void more_codes_than_a_reason_holds_are_all_events(void **state) {
    (void)state;
    for (size_t source = 0; source < COUNT_OF(sources); source++) {
        sources[source](format("ascend=1 health=2 codes=%s", run("seq -s, 80000001 80000040")));
        REQUIRE(probe_events()->count == 40);
        assert_int_equal(probe_events()->at[39].code, 0x80000040);
        assert_contains(probe_sample(0)->reason, "80000007 80000008. See");
    }
}

static void npu_smi_is_asked_for_standing_codes_only_when_due(void **state) {
    (void)state;
    make_slow_reads_rare();
    npus_by_command("ascend=2 1.health=1 1.codes=A1");
    probe_read();
    script("ascend=2 1.health=1 1.codes=A1,A2");
    forget_calls();
    assert_contains(probe_sample(1)->reason, "error code 00A1. See");
    assert_lacks(calls(), "smi.health");
    probe_refresh();
    probe_read();
    assert_string_equal(codes_of_events(), "A2 warning ");
    script("ascend=2 1.health=2 1.codes=A3");
    probe_read();
    assert_string_equal(codes_of_events(), "A3 warning ");
}

static void a_call_that_was_always_refused_is_made_hourly_in_the_end(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"910B", "dcmi.ddr\n"}, {"A3", "dcmi.card_power\n"}, {"310P", "dcmi.hbm\n"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        make_slow_reads_rare();
        forget_calls();
        npus_by_library(format("ascend=1 family=%s", cases[i][0]));
        size_t a_read = occurrences(calls(), cases[i][1]);
        REQUIRE(a_read > 0);
        for (int read = 0; read < 5; read++)
            assert_true(VALUE(probe_sample(0), POWER) > 0);
        assert_int_equal(occurrences(calls(), cases[i][1]), a_read);
        /* At minutes 0, 1, 3, 7, 15, 31, 63, 123 and 183. */
        for (int minute = 1; minute <= 183; minute++)
            probe_refresh();
        assert_int_equal(occurrences(calls(), cases[i][1]), 9 * a_read);
    }
}

static void a_call_that_has_worked_is_back_within_a_minute(void **state) {
    (void)state;
    make_slow_reads_rare();
    npus_by_library("ascend=1");
    script("ascend=1 dcmi.load2=-8255");
    for (int minute = 0; minute < 10; minute++)
        probe_refresh();
    script("ascend=1");
    assert_status(probe_sample(0), ENGINE_COMPUTE, UNSUPPORTED);
    assert_reading(probe_refresh()->samples, ENGINE_COMPUTE, 40);
}

static void slow_readings_are_repeated_until_they_are_due(void **state) {
    (void)state;
    make_slow_reads_rare();
    struct sample first = npu_copy(npus_by_library("ascend=1"), 0);
    script("ascend=1 ecc=9 port3=0");
    forget_calls();
    const struct sample *chip = probe_sample(0);
    assert_string_equal(npu_differences(chip, &first), "");
    assert_int_equal(chip->links.up, HCCS | NETWORK);
    static const char *const spared[] = {"ecc", "device_info", "network", "ddr", "error_codes"};
    for (size_t i = 0; i < COUNT_OF(spared); i++)
        assert_lacks(calls(), format("dcmi.%s\n", spared[i]));
    chip = probe_refresh()->samples;
    assert_reading(chip, ECC_CORRECTED, 9);
    assert_int_equal(chip->links.down, 1 << 3);
}

static void a_slow_reading_that_failed_is_asked_for_at_the_next_read(void **state) {
    (void)state;
    static const char *const failures[] = {"device_info=-8005", "device_info=ones",
                                           "network=-8006"};
    make_slow_reads_rare();
    npus_by_library("ascend=1");
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        script("ascend=1 dcmi.ecc=-8005 dcmi.%s", failures[i]);
        const struct sample *chip = probe_refresh()->samples;
        assert_status(chip, ECC_CORRECTED, FAILED);
        assert_int_equal(chip->links.up | chip->links.down, 0);
        assert_int_equal(chip->state, STATE_OK);
        script("ascend=1");
        chip = probe_sample(0);
        assert_reading(chip, ECC_CORRECTED, 3);
        assert_int_equal(chip->links.up, HCCS | NETWORK);
    }
}

static void each_link_is_up_or_down_or_unknown(void **state) {
    (void)state;
    static const struct {
        const char *words;
        uint64_t up, down;
    } cases[] = {
        {"family=A3", HCCS | NETWORK, 0},
        {"port1=0 port2=2 port7=-1", 0x7c | NETWORK, 0x02},
        {"ping=2", HCCS, NETWORK},
        {"ping=5", HCCS, NETWORK},
        {"ping=1", HCCS, 0},
        {"ping=6", HCCS, 0},
        {"dcmi.network=ones", HCCS, 0},
        {"dcmi.network=-8005", HCCS, 0},
        {"dcmi.device_info=-8002", NETWORK, 0},
        {"family=910A", NETWORK, 0},
        {"family=310P", 0, 0},
        {"family=950 port4=0 port5=2", 0x60, 0x19f},
        {"family=950 port4=0 ub_whole=3", 0x60, 0},
        {"family=950 dcmi.ub_ports=ones", 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample chip = npu_copy(npus_by_library(format("ascend=1 %s", cases[i].words)), 0);
        assert_int_equal(chip.links.up, cases[i].up);
        assert_int_equal(chip.links.down, cases[i].down);
        assert_int_equal(chip.links.switched, (cases[i].up | cases[i].down) & NETWORK);
        assert_int_equal(chip.state, STATE_OK);
    }
}

static void the_network_is_down_after_two_lost_pings(void **state) {
    (void)state;
    make_slow_reads_rare();
    npus_by_library("ascend=1");
    script("ascend=1 ping=2");
    assert_int_equal(probe_refresh()->samples->links.down, 0);
    script("ascend=1");
    assert_int_equal(probe_sample(0)->links.down, 0);
    script("ascend=1 ping=3");
    assert_int_equal(probe_refresh()->samples->links.down, 0);
    assert_int_equal(probe_sample(0)->links.down, NETWORK);
}

static void write_link(const char *folder, const char *kind, const char *width, const char *speed) {
    write_file(format("%s/%s_link_width", folder, kind), "%s\n", width);
    write_file(format("%s/%s_link_speed", folder, kind), "%s\n", speed);
}

static void the_pcie_link_is_bounded_by_the_chip_and_by_its_slot(void **state) {
    (void)state;
    const char *slot = scratch("root/sys/devices/pci0000:c0/0000:c0:00.0");
    const char *device = format("%s/0000:c1:00.0", slot),
               *list = scratch("root/sys/bus/pci/devices");
    run("mkdir -p %s %s && ln -s %s %s", device, list, device, list);
    write_link(device, "max", "16", "16.0 GT/s PCIe");
    write_link(device, "current", "4", "2.5 GT/s PCIe");
    assert_status(npus_by_library("ascend=1")->samples, PCIE_WIDTH, UNSUPPORTED);
    write_link(slot, "max", "8", "32.0 GT/s PCIe");
    for (size_t source = 0; source < COUNT_OF(sources); source++) {
        make_slow_reads_rare();
        sources[source]("ascend=1");
        const struct sample *chip = probe_sample(0);
        assert_reading(chip, PCIE_WIDTH, 4);
        assert_reading(chip, PCIE_GENERATION, 1);
        assert_reading(chip, PCIE_WIDTH_MAX, 8);
        assert_reading(chip, PCIE_GENERATION_MAX, 4);
    }
    write_link(device, "current", "63", "Unknown");
    assert_status(probe_sample(0), PCIE_WIDTH, UNSUPPORTED);
    assert_status(probe_sample(0), PCIE_GENERATION, UNSUPPORTED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_error_code_is_an_event_once_when_it_appears),
        TEST(more_codes_than_a_reason_holds_are_all_events),
        TEST(npu_smi_is_asked_for_standing_codes_only_when_due),
        TEST(a_call_that_was_always_refused_is_made_hourly_in_the_end),
        TEST(a_call_that_has_worked_is_back_within_a_minute),
        TEST(slow_readings_are_repeated_until_they_are_due),
        TEST(a_slow_reading_that_failed_is_asked_for_at_the_next_read),
        TEST(each_link_is_up_or_down_or_unknown),
        TEST(the_network_is_down_after_two_lost_pings),
        TEST(the_pcie_link_is_bounded_by_the_chip_and_by_its_slot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
