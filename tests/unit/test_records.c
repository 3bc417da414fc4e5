/* What a probe says, as the plugin reads it. */
#include "plugin/schema/record.h"
#include "tests/support/rig.h"

static struct answer answer;

static char *encode(const struct answer *from) {
    struct buffer out = {0};
    answer_encode(from, &out);
    char *text = format("%s", out.bytes);
    buffer_free(&out);
    return text;
}

static bool decode(const char *text) {
    answer_free(&answer);
    return answer_decode(format("%s", text), strlen(text), &answer);
}

static char *two_devices(void) {
    rig.now_ns = 1;
    for (unsigned slot = 0; slot < 2; slot++) {
        struct sample *sample = rig_device(VENDOR_nvidia, slot);
        text_copy(sample->info[INFO_MODEL], INFO_SIZE, "H100\nend 0");
        rig_value(sample, SERIES_TEMP_CORE, -12.25);
        rig_value(sample, SERIES_MEMORY_TOTAL, 85899345921);
        rig_count(sample, SERIES_ENERGY, UINT64_MAX - 1);
        rig_value(rig_part(sample, "mig1", 0.25), SERIES_MEMORY_USED, 3);
        rig_process(sample, 7, "ann", "a b\nr 0 2 3 9", NAN, 12.5)->part = 0;
        sample->links = (struct links){.up = 5, .down = 2, .wired = true};
        sample->reset_call = RESET_CALL_MADE;
        sample->in_hive = true;
        sample->findings[FINDING_FABRIC] =
            (struct finding){PRESENCE_PRESENT, STATE_CRITICAL, 300, "wait\nend 0"};
        sample->findings[FINDING_SENSORS].presence = PRESENCE_ABSENT;
        sample->listed_ms = 1800000009000;
        rig_allocation(sample, "slurm_1", "jo ann\n%41")->share = 0.25;
        struct allocation *ended = sample_add_ended(sample);
        REQUIRE(ended);
        *ended = (struct allocation){0, .uid_pending = true, .until_ms = 7, .share = 1, .job = "a"};
        struct counter *counter = sample_add_counter(sample);
        REQUIRE(counter);
        *counter = (struct counter){"SQ_WAVES", 2, 1e-9};
    }
    return encode(&rig.outcomes[VENDOR_nvidia].delivery.answer);
}

static void an_answer_arrives_exactly_and_no_text_can_forge_a_record(void **state) {
    (void)state;
    const char *text = two_devices();
    assert_true(decode(text));
    assert_int_equal(answer.rejected, 0);
    REQUIRE(answer.count == 2);
    const struct sample *sample = &answer.samples[1];
    assert_near(sample->readings[SERIES_TEMP_CORE].value, -12.25, 0);
    assert_near(sample->readings[SERIES_MEMORY_TOTAL].value, 85899345921, 0);
    assert_int_equal(sample->readings[SERIES_ENERGY].count, UINT64_MAX - 1);
    assert_int_equal(sample->readings[SERIES_UTILIZATION].status, STATUS_UNSUPPORTED);
    assert_string_equal(sample->processes[0].command, "a?b?r?0?2?3?9");
    REQUIRE(sample->allocation_count == 1 && sample->ended_count == 1);
    assert_string_equal(sample->allocations->user, "jo ann\n%41");
    assert_near(sample->allocations->share, 0.25, 0);
    assert_true(sample->ended->until_ms == 7 && sample->ended->uid_pending);
    assert_near(sample->counters[0].value, 1e-9, 0);
    assert_true(sample->links.wired && sample->in_hive && sample->reset_call == RESET_CALL_MADE);
    assert_int_equal(sample->findings[FINDING_FABRIC].after_s, 300);
    assert_int_equal(sample->findings[FINDING_SENSORS].presence, PRESENCE_ABSENT);
    assert_string_equal(encode(&answer), text);
    for (size_t length = 0; length <= strlen(text); length++)
        assert_int_equal(answer_complete(text, length), length == strlen(text));
}

static void a_damaged_byte_costs_at_most_its_own_device(void **state) {
    (void)state;
    const char *text = two_devices(), *second = strstr(text, "device 1");
    for (const char *at = strchr(text, '\n') + 1; at < second - 1; at++)
        for (const char *byte = "x \n-"; *byte; byte++) {
            assert_true(decode(format("%.*s%c%s", (int)(at - text), text, *byte, at + 1)));
            assert_contains(encode(&answer), second);
        }
}

static void a_damaged_process_is_unknown_and_still_there(void **state) {
    (void)state;
    char *text = two_devices();
    strstr(text, ":ann")[0] = 'x';
    assert_true(decode(text));
    assert_int_equal(answer.rejected, 1);
    REQUIRE(answer.samples[0].process_count == 1);
    assert_false(answer.samples[0].processes[0].identified);
}

static void a_damaged_finding_is_unknown(void **state) {
    (void)state;
    static const char *const damaged[] = {"9 1",       "1 3",       "1 1 4",   "1 2",
                                          "1 2 6 0 x", "1 2 0 0 x", "1 2 4 0", "1 2 4 -1 x"};
    const char *text = two_devices(), *line = strstr(text, "finding 0 1 1\n");
    REQUIRE(line);
    for (size_t i = 0; i < COUNT_OF(damaged); i++) {
        assert_true(decode(format("%.*sfinding 0 %s%s", (int)(line - text), text, damaged[i],
                                  strchr(line, '\n'))));
        assert_int_equal(answer.rejected, 1);
        assert_int_equal(answer.samples[0].findings[FINDING_SENSORS].presence, PRESENCE_UNKNOWN);
    }
}

static void a_probe_of_another_version_is_refused(void **state) {
    (void)state;
    assert_false(decode(format("accel 1 2%s", strchr(two_devices(), '\n'))));
    assert_int_equal(answer.count, 0);
}

static void a_request_names_what_to_skip_and_to_ignore(void **state) {
    (void)state;
    struct buffer line = {0};
    struct request request;
    request_encode(&(struct request){3, .skip = {false, true}, " !0000:01:00.0_1"}, &line);
    line.bytes[line.length - 1] = '\0';
    assert_true(request_decode(line.bytes, &request));
    assert_true(request.positions == 3 && !request.skip[0] && request.skip[1] && !request.skip[2]);
    assert_true(request_ignores(&request, "0000:01:00.0_1"));
    assert_false(request_ignores(&request, "0000:01:00.0"));
    buffer_free(&line);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(an_answer_arrives_exactly_and_no_text_can_forge_a_record),
        RIG_TEST(a_damaged_byte_costs_at_most_its_own_device),
        RIG_TEST(a_damaged_process_is_unknown_and_still_there),
        RIG_TEST(a_damaged_finding_is_unknown),
        RIG_TEST(a_probe_of_another_version_is_refused),
        RIG_TEST(a_request_names_what_to_skip_and_to_ignore),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
