/* A real prometheus that scrapes a real collectd with the plugin, through the files in
 * conf/prometheus. test_queries.c checks what each rule gives over time. */
#include "tests/support/fake_proc.h"
#include "tests/support/receivers.h"
#include "tests/support/stand_in.h"

#include <signal.h>

static char *picked(const char *json, const char *filter) {
    write_file(scratch("answer"), "%s", json);
    return run("jq -jcS '%s' %s", filter, scratch("answer"));
}

/* The labels of each series that the query gives. */
static char *labels_of(const char *query) {
    return picked(prometheus_ask("query", format("query=%s", query)),
                  ".data.result[].metric | del(.__name__)");
}

static char *alert_summaries(void) {
    return picked(prometheus_ask("alerts", ""), "[.data.alerts[].annotations.summary]");
}

static void rules_give_plain_labels_and_alerts_follow_the_node(void **state) {
    (void)state;
    struct receiver node = receiver_prometheus("500ms");
    struct daemon daemon = {.options = "ReportJobs true", .extra = node.sender};
    fake_user(2001, "ann-marie");
    fake_process(4242, 2001, "train", "/system.slice/slurmstepd.scope/job_7/step_0");
    script("nvidia=1 watts=300 sampled=300 compute=4242:1000:50");
    daemon_start(&daemon);
    WAIT_UNTIL(listens("tcp", node.port));
    prometheus_start("");

    WAIT_UNTIL(*labels_of("accel:job_power_watts{job=\"slurm_7\"} > 250 < 350"));
    assert_string_equal(labels_of("accel:job_user_info"),
                        "{\"host\":\"testhost\",\"job\":\"slurm_7\",\"user\":\"ann-marie\"}");
    assert_string_equal(labels_of("accel:user_memory_used_bytes > 0"),
                        "{\"host\":\"testhost\",\"user\":\"ann-marie\"}");
    assert_string_equal(labels_of("accel:process_count"),
                        "{\"command\":\"train\",\"device\":\"nvidia0\",\"host\":\"testhost\","
                        "\"user\":\"ann-marie\"}");
    assert_contains(labels_of("accel:utilization_percent"),
                    "{\"device\":\"nvidia0\",\"host\":\"testhost\",\"model\":\"");

    WAIT_UNTIL(
        strcmp(picked(prometheus_ask("rules", ""), "[.data.groups[].rules[].health] | unique"),
               "[\"ok\"]") == 0);
    assert_string_equal(alert_summaries(), "[]");
    assert_int_equal(stop(daemon.pid, SIGTERM), 0);
    /* collectd 5.12 always logs this one error, as the manual says. */
    assert_contains(daemon_log(), "MHD_OPTION_EXTERNAL_LOGGER is not the first option");
    assert_int_equal(occurrences(daemon_log(), "[error]"), 1);
    WAIT_UNTIL(
        strstr(alert_summaries(), format("collectd at 127.0.0.1:%d does not answer.", node.port)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(rules_give_plain_labels_and_alerts_follow_the_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
