/* What the dashboards say besides their queries, which test_queries.c runs. */
#include "plugin/schema/series.h"
#include "plugin/schema/vendor.h"
#include "tests/support/test.h"

#define PANELS ".uid as $board | .panels[] | "
#define QUERY "(.targets[0] | .target // .query // .expr)"

/* The filter's output for every dashboard of a store, or of "*". */
static char *look(const char *store, const char *filter) {
    write_file(scratch("filter"), "%s", filter);
    char *output = run("jq -rc -f %s conf/grafana/%s-*.json", scratch("filter"), store);
    return output;
}

/* There are panels of that kind, and the condition holds for each. */
static void assert_panels(const char *store, const char *kind, const char *condition) {
    const char *verdicts = look(
        store, format(PANELS "select(%s) | \"\\($board) \\(.title): \\(%s)\"", kind, condition));
    assert_contains(verdicts, ": true\n");
    assert_lacks(verdicts, ": false\n");
}

static void each_asks_the_data_source_that_the_viewer_chose(void **state) {
    (void)state;
    const char *const stores[] = {"graphite", "influxdb", "prometheus"};
    for (size_t i = 0; i < COUNT_OF(stores); i++) {
        const char *variables =
            look(stores[i], ".templating.list[0] | \"\\(.name) \\(.type) \\(.query)\"");
        assert_int_equal(occurrences(variables, format("source datasource %s\n", stores[i])), 4);
        assert_panels(stores[i], "true",
                      format(".datasource == {type: \"%s\", uid: \"${source}\"}", stores[i]));
    }
}

static void all_stores_have_the_same_panels(void **state) {
    (void)state;
    const char *looks = PANELS "[.id, .title, .type, .gridPos, "
                               "(.fieldConfig.defaults | del(.displayName))]";
    assert_string_equal(look("graphite", looks), look("influxdb", looks));
    assert_string_equal(look("graphite", looks), look("prometheus", looks));
}

/* If this fails, run `make dashboards`. */
static void the_committed_files_are_what_their_source_gives(void **state) {
    (void)state;
    run("conf/grafana/source/generate %s", scratch("conf"));
    assert_string_equal(
        try_run("diff -q -x source conf/grafana %s; diff -q conf/prometheus/rules.yml %s",
                scratch("conf/grafana"), scratch("conf/prometheus/rules.yml")),
        "");
    assert_int_equal(run_status, 0);
}

static void no_panel_has_a_time_range_of_its_own(void **state) {
    (void)state;
    assert_panels("*", "true", ".timeFrom == null");
}

static void a_panel_that_is_empty_on_a_healthy_fleet_says_none(void **state) {
    (void)state;
    assert_panels("graphite", QUERY " | test(\"Above|Below\")",
                  ".fieldConfig.defaults.noValue == \"none\"");
}

static void the_table_of_hosts_leads_to_the_host_dashboard_of_its_store(void **state) {
    (void)state;
    assert_panels("*", ".type == \"table\"",
                  ".fieldConfig.overrides[0].properties[1].value[0].url | "
                  "startswith(\"/d/\" + ($board | sub(\"fleet\"; \"host\")) + \"?var-host=\")");
    assert_int_equal(
        occurrences(look("*", "select(.uid | endswith(\"-host\")) | .templating.list[-1].name"),
                    "host\n"),
        3);
}

static void the_table_of_hosts_colours_its_states(void **state) {
    (void)state;
    assert_panels("*", ".type == \"table\"",
                  ".fieldConfig.overrides[] | select(.matcher.options == \"State\") | "
                  "any(.properties[]; .id == \"custom.displayMode\")");
}

static void graphites_prefix_is_that_of_the_sender_and_follows_the_link_to_a_host(void **state) {
    (void)state;
    const char *prefixes =
        look("graphite", ".templating.list[] | select(.name == \"prefix\").query");
    const char *sent = run("sed -n 's/^ *Prefix \"\\(.*\\)\"/\\1/p' conf/graphite/sender.conf");
    assert_string_equal(prefixes, format("%s%s%s%s", sent, sent, sent, sent));
    assert_panels("graphite", ".type == \"table\"",
                  ".fieldConfig.overrides[0] | tojson | contains(\"${prefix:queryparam}\")");
}

/* One that did would miss the devices of every backend that came later. */
static void no_query_or_rule_names_a_vendor(void **state) {
    (void)state;
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        assert_string_equal(
            try_run("grep -liw %s conf/grafana/*.json conf/graphite/* conf/influxdb/* "
                    "conf/prometheus/*",
                    vendors[id].name),
            "");
}

static void a_panel_has_the_unit_of_its_series(void **state) {
    (void)state;
    const char *const units[][2] = {
        {"power-draw", "watt"},          {"percent-utilization", "percent"},
        {"[.]memory-", "bytes"},         {"[.]temperature-", "celsius"},
        {"[.]frequency-", "hertz"},      {"[.]total_bytes-", "Bps"},
        {"thermal_margin", "celsius"},   {"-throttle_[*]", "percentunit"},
        {"energy_wh", "watth"},          {"hitcount.*energy_mj", "kwatth"},
        {"hitcount.*_ms-", "suffix: h"}, {"^(?!.*hitcount).*energy_mj", "watt"},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++)
        assert_panels("graphite",
                      format(".type != \"table\" and (" QUERY " | test(\"%s\"))", units[i][0]),
                      format(".fieldConfig.defaults.unit == \"%s\"", units[i][1]));
}

static void no_graph_bridges_a_gap(void **state) {
    (void)state;
    const char *graph = ".type == \"timeseries\" or .type == \"state-timeline\"";
    assert_panels("*", graph, ".fieldConfig.defaults.custom.spanNulls == false");
    assert_panels("influxdb", graph, "all(.targets[]; .query | endswith(\"fill(null)\"))");
    assert_panels("graphite", graph, "all(.targets[]; .target | test(\"keepLast|Null\") | not)");
}

static void states_are_shown_by_the_plugins_names_for_them(void **state) {
    (void)state;
    const char *names = "";
    for (enum state id = STATE_OK; id < STATE_UNKNOWN; id++)
        names = format("%s\"%d\": \"%s\", ", names, id, state_names[id]);
    assert_panels(
        "*", ".type != \"table\" and (" QUERY " | test(\"gauge-state|'state'|accel:state\"))",
        format("(.fieldConfig.defaults.mappings[0].options | map_values(.text)) == {%.*s}",
               (int)strlen(names) - 2, names));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_asks_the_data_source_that_the_viewer_chose),
        TEST(the_committed_files_are_what_their_source_gives),
        TEST(all_stores_have_the_same_panels),
        TEST(no_panel_has_a_time_range_of_its_own),
        TEST(a_panel_that_is_empty_on_a_healthy_fleet_says_none),
        TEST(the_table_of_hosts_leads_to_the_host_dashboard_of_its_store),
        TEST(the_table_of_hosts_colours_its_states),
        TEST(graphites_prefix_is_that_of_the_sender_and_follows_the_link_to_a_host),
        TEST(no_query_or_rule_names_a_vendor),
        TEST(a_panel_has_the_unit_of_its_series),
        TEST(no_graph_bridges_a_gap),
        TEST(states_are_shown_by_the_plugins_names_for_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
