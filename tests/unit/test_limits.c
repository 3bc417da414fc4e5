/* Up to each fixed limit all is taken; past it, the cause is named. */
#include "backends/probe/collect.h"
#include "plugin/storage/state_file.h"
#include "tests/support/amd_tree.h"
#include "tests/support/fake_proc.h"
#include "tests/support/intel_tree.h"
#include "tests/support/npus.h"
#include "tests/support/rig.h"

static const char *notices_of(const struct answer *answer) {
    return answer->notices.bytes ? answer->notices.bytes : "";
}

/* Reads a fresh probe on this script. */
static const struct answer *answer_of(enum vendor_id vendor, const char *options,
                                      const char *words) {
    script("%s", words);
    probe_open(vendor, options);
    return probe_read();
}

static void check_cards(enum vendor_id vendor, const char *driver, const char *options) {
    for (unsigned node = 0; node < MAX_DEVICES; node++)
        intel_card(node, driver, format("0000:%02x:00.0", node));
    const struct answer *answer = answer_of(vendor, options, "");
    assert_int_equal(answer->count, MAX_DEVICES);
    assert_lacks(notices_of(answer), "limit");

    intel_card(300, driver, "0001:00:00.0");
    intel_card(301, driver, "0001:01:00.0");
    assert_int_equal(probe_read()->count, MAX_DEVICES);
    assert_int_equal(occurrences(notices_of(answer), "more than 256 cards"), 1);
    probe_close();
}

static void amd_cards_past_the_limit_are_named_once(void **state) {
    (void)state;
    check_cards(VENDOR_amd, "amdgpu", "");
}

static void intel_cards_past_the_limit_are_named_once(void **state) {
    (void)state;
    check_cards(VENDOR_intel, "xe", NO_LOADER);
}

static void a_library_that_lists_too_much_is_told_the_limit(void **state) {
    (void)state;
    static const struct {
        enum vendor_id vendor;
        const char *options, *words, *cause;
    } cases[] = {
        {VENDOR_nvidia, "", "nvidia=257", "NVML lists 257 GPUs; the limit is 256"},
        {VENDOR_nvidia, "Library=/none", "nvidia=257", "CUDA lists 257 GPUs; the limit is 256"},
        {VENDOR_nvidia, "", "nvidia=1 links=37", "more than 36 NVLinks"},
        {VENDOR_intel, "", "intel=1 claims=257", "more than 256 entries in a list"},
        {VENDOR_ascend, NO_LIBRARY, "ascend=1 npu_pids=1,2,3,4,5,6,7,8,9 smi.proc-mem=-8005",
         "more than 8 processes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct answer *answer = answer_of(cases[i].vendor, cases[i].options, cases[i].words);
        assert_contains(format("%s%s", answer->fault.why, notices_of(answer)), cases[i].cause);
    }
    probe_close();
}

static void a_list_that_dcmi_may_have_cut_is_named(void **state) {
    (void)state;
    const struct answer *answer =
        npus_by_library(format("ascend=1 npu_pids=%s", run("seq -s, 64")));
    assert_status(answer->samples, PROCESSES, FAILED);
    assert_contains(notices_of(answer), "more than 64 processes on one device");
    probe_close();
}

static void a_process_with_too_many_drm_descriptors_is_still_listed(void **state) {
    (void)state;
    amd_sim_card(0);
    fake_process(50, 1000, "hoarder", NULL);
    for (unsigned fd = 0; fd <= 1024; fd++)
        fake_drm_client(50, fd, (struct fake_client){"renderD128", "amdgpu", "0000:80:00.0", fd},
                        "drm-memory-vram:\t4 KiB\n");
    const struct answer *answer = answer_of(VENDOR_amd, "", "");
    assert_reading(answer->samples, PROCESSES, 1);
    assert_contains(notices_of(answer), "more than 1024 DRM descriptors in one process");
    probe_close();
}

static void processes_parts_and_counters_stop_at_their_limits(void **state) {
    (void)state;
    struct answer answer = {0};
    struct sample *device = answer_add(&answer);
    for (uint32_t i = 0; i < MAX_PROCESSES; i++)
        report_process(device, NULL, i + 1, 1, 1);
    report_process_source(device, STATUS_VALUE);
    assert_reading(device, PROCESSES, MAX_PROCESSES);

    for (uint32_t i = 0; i < MAX_COUNTERS + 50; i++) {
        report_counter(device, "SQ_WAVES", 1, 1);
        report_part(device, "mig", i, 0.1);
    }
    for (uint32_t i = 0; i < 50; i++)
        report_process(device, NULL, 100000 + i, 1, 1);
    report_process_source(device, STATUS_VALUE);
    report_take_notices(&answer);
    assert_status(device, PROCESSES, FAILED);
    assert_true(device->process_count == MAX_PROCESSES && device->part_count == MAX_PARTS &&
                device->counter_count == MAX_COUNTERS);
    assert_int_equal(occurrences(notices_of(&answer), "\n"), 3);
    assert_contains(notices_of(&answer), "more than 4096 processes on one device");
    assert_contains(notices_of(&answer), "more than 4096 counter values");
    assert_contains(notices_of(&answer), "more than 16 parts");
    answer_free(&answer);
}

static void a_backend_that_remembers_too_many_devices_says_so(void **state) {
    (void)state;
    struct registry *registry = &rig.saved.registries[VENDOR_amd];
    rig_device(VENDOR_amd, 1);
    rig_read();
    struct device_id id = {0};
    do {
        text_format(id.key, KEY_SIZE, "gone%zu", registry->count);
        text_format(id.label, LABEL_SIZE, "9%zu", registry->count);
    } while (registry_add(registry, &id));
    rig_device(VENDOR_amd, 1);
    rig_read();
    assert_lacks(fake_log(), "limit");
    for (int read = 0; read < 2; read++) {
        rig_device(VENDOR_amd, 1);
        rig_device(VENDOR_amd, 2);
        rig_read();
    }
    assert_int_equal(occurrences(fake_log(), "512 devices are remembered, which is the limit"), 1);
    assert_int_equal(sent("accel-amd0/gauge-state").count, 4);
}

static void parts_past_those_remembered_count_as_rejected(void **state) {
    (void)state;
    for (unsigned id = 0; id <= 64; id++) {
        rig_count(rig_part(rig_device(VENDOR_nvidia, 1), format("mig%u", id), 1), SERIES_XID, 0);
        rig_read();
        assert_near(sent("accel_backend-nvidia/errors-rejected").last, id == 64, 0);
    }
}

static void the_last_notice_that_is_logged_says_so(void **state) {
    (void)state;
    static struct notices notices;
    notices_log(&notices, "amd", run("seq 2000"));
    assert_int_equal(occurrences(fake_log(), "\n"), 1024);
    assert_contains(fake_log(), "amd: 1024. This is the limit");
}

static void a_state_file_of_a_terabyte_is_read_only_up_to_the_limit(void **state) {
    (void)state;
    struct state_file store;
    write_file(scratch("state"), "accel-state 1\nuser ann . 0 1 5 0 0\n");
    REQUIRE(truncate(scratch("state"), (off_t)1 << 40) == 0);
    state_file_open(&store, scratch("state"), true, &rig.saved);
    assert_contains(fake_log(), "the limit of 64 MiB");
    assert_contains(read_file(scratch("state")), "user ann . 0 1 5 0 0\nend\n");
}

static void an_answer_past_the_limit_loses_only_its_longest_lists(void **state) {
    (void)state;
    struct answer *answer = &rig.outcomes[VENDOR_nvidia].delivery.answer;
    struct buffer records = {0};
    const char *name = format("%063d", 0);
    for (unsigned slot = 0; slot < 16; slot++) {
        struct sample *sample = rig_device(VENDOR_nvidia, slot);
        sample->time_ns = now_ns();
        rig_value(sample, SERIES_TEMP_CORE, 50);
        for (uint32_t pid = 1; pid <= (slot ? MAX_PROCESSES : 1); pid++)
            text_copy(rig_process(sample, pid, name, name, 1, 1)->job, NAME_SIZE, name);
    }
    collect_encode(answer, &records);
    answer_free(answer);
    assert_in_range(records.length, MAX_ANSWER_BYTES / 2, MAX_ANSWER_BYTES);
    assert_true(answer_decode(records.bytes, records.length, answer));
    buffer_free(&records);
    rig.now_ns = now_ns();
    rig_read();
    assert_near(sent_sum("accel-*/temperature-core"), 16 * 50, 0);
    assert_near(sent("accel-nvidia0/count-processes").last, 1, 0);
    assert_near(sent("accel-nvidia1/count-processes").last, NAN, 0);
    assert_contains(fake_log(), "the longest are left out");
}

static void an_answer_past_the_limit_keeps_the_jobs_that_ended_last(void **state) {
    (void)state;
    struct answer *answer = &rig.outcomes[VENDOR_nvidia].delivery.answer;
    struct buffer records = {0};
    for (unsigned slot = 0; slot < 16; slot++) {
        struct sample *sample = rig_device(VENDOR_nvidia, slot);
        for (uint64_t until_ms = 1; until_ms <= 1000; until_ms++) {
            struct allocation *ended = sample_add_ended(sample);
            REQUIRE(ended);
            ended->until_ms = until_ms;
            memset(ended->account, '%', sizeof ended->account - 1);
        }
    }
    collect_encode(answer, &records);
    assert_in_range(records.length, MAX_ANSWER_BYTES / 2, MAX_ANSWER_BYTES);
    assert_int_equal(answer->samples[15].ended->until_ms, 501);
    assert_contains(records.bytes, "the older of the jobs that have ended are left out");
    buffer_free(&records);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(an_answer_past_the_limit_loses_only_its_longest_lists),
        RIG_TEST(an_answer_past_the_limit_keeps_the_jobs_that_ended_last),
        TEST(amd_cards_past_the_limit_are_named_once),
        TEST(intel_cards_past_the_limit_are_named_once),
        TEST(a_library_that_lists_too_much_is_told_the_limit),
        TEST(a_list_that_dcmi_may_have_cut_is_named),
        TEST(a_process_with_too_many_drm_descriptors_is_still_listed),
        TEST(processes_parts_and_counters_stop_at_their_limits),
        RIG_TEST(a_backend_that_remembers_too_many_devices_says_so),
        RIG_TEST(parts_past_those_remembered_count_as_rejected),
        RIG_TEST(the_last_notice_that_is_logged_says_so),
        RIG_TEST(a_state_file_of_a_terabyte_is_read_only_up_to_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
