/* Every query of the dashboards and of docs/queries.md, against real graphite-web and influxd. The
 * answers are model-labelled, from the table in site.h; test_queries.jq explains their form. */
#include "tests/support/site.h"

struct answer {
    const char *question, *expected;
};

/* Over the last 15 minutes, for the host n2 and the job slurm_123. Both stores must agree. */
static const struct answer panels[] = {
    {"fleet/Devices answering/A", "devices=11"},
    {"fleet/Devices lost or hung/A", "devices=1"},
    {"fleet/Power now/A", "power=1200"},
    {"fleet/Memory in use/A", "memory=88G"},
    {"fleet/Power/A", "power=900..1400"},
    {"fleet/Mean utilization/A", "utilization=17..24.17"},
    {"fleet/Devices in trouble/A", "n2.nvidia0=3 n2.nvidia1=6"},
    {"fleet/Ten hottest/A", "n1.nvidia0=70 n2.nvidia0=88 n3.amd0=40 n3.amd1=41 n3.amd2=42 "
                            "n3.amd3=43 n3.amd4=44 n3.amd5=45 n3.amd6=46 n3.amd7=47"},
    {"fleet/Slowed by heat or a hardware brake/A", "n2.nvidia0=1"},
    {"fleet/Uncorrected ECC errors/A", "n2.nvidia0=2"},

    {"host/$host", "n1 n2 n3"},
    {"host/Models/A", "nvidia0.info-model-NVIDIA_A100=1"},
    {"host/State/A", "nvidia0=0..gap..3 nvidia1=0..gap..6"},
    {"host/Slowed by heat/A", "nvidia0=1..gap..1 nvidia1=0..gap..0"},
    {"host/Utilization/A", "nvidia0=70..gap..70 nvidia1=50..gap..50"},
    {"host/Memory used/A", "nvidia0=30G..gap..30G nvidia1=20G..gap..20G"},
    {"host/Power/A", "nvidia0=300..gap..300 nvidia1=200..gap..200"},
    {"host/Temperature/A", "nvidia0.core=88..gap..88 nvidia1.core=60..gap..60"},
    {"host/Core clock/A", "nvidia0=1.5G..gap..1.5G nvidia1=1.5G..gap..1.5G"},
    {"host/PCIe and link traffic/A", "nvidia0.pcie_rx=1M..gap..1M nvidia1.pcie_rx=1M..gap..1M"},
    {"host/Memory by process/A", "nvidia0-ann.python3=30G..gap..30G nvidia1-cy.gmx=0..20G"},

    /* _idle has n3's 400 W for 900 s, and n2's 200 W for 450 s. */
    {"users/Energy/A", "_idle=0.125 ann=0.175 bob=0.025 cy=0.01667"},
    {"users/Device-hours held/A", "ann=0.5 bob=0.25 cy=0.08333"},
    {"users/Device-hours busy/A", "ann=0.4 bob=0 cy=0.04167"},
    {"users/Power/A", "_idle=400..600 ann=700 bob=100 cy=0..200"},
    {"users/Devices held/A", "ann=2 bob=1 cy=0..1"},
    {"users/Memory used/A", "_idle=0 ann=70G bob=10G cy=0..20G"},

    /* The totals that are sent at read 120 go up to read 119: 1190 s. */
    {"jobs/$job", "slurm_123 slurm_124 slurm_125"},
    {"jobs/Twenty jobs with the most energy/A", "slurm_123=231.4 slurm_124=16.67 slurm_125=33.06"},
    {"jobs/Energy of $job/A", "energy=231.4"},
    {"jobs/User/A", "info-user-ann=1"},
    {"jobs/Devices/A", "n1.info-device-nvidia0=1 n2.info-device-nvidia0=1"},
    {"jobs/Power/A", "power=700"},
    {"jobs/Devices held and busy/A", "held=2"},
    {"jobs/Devices held and busy/B", "busy=1.6"},
    {"jobs/Memory used/A", "memory=70G"},
};

/* A heading, and the place of the query below it. */
static const struct answer manual[] = {
    {"Energy of each user/1", "accel_user-_idle=0.1733 accel_user-ann=0.2314 "
                              "accel_user-bob=0.03306 accel_user-cy=0.01667"},
    {"Energy of each user/2", "_idle=0.1733 ann=0.2314 bob=0.03306 cy=0.01667"},
    {"Energy of one job/1", "kWh=0.2314"},
    {"Energy of one job/2", "kWh=0.2314"},
    {"Who holds a device idle/1", "n1.accel_proc-nvidia1-bob.percent-ipykernel=0"},
    {"Who holds a device idle/2", "n1.nvidia1-bob.ipykernel=0"},
    {"What is running/1",
     "n1.accel_proc-nvidia0-ann.count-python3=1 n1.accel_proc-nvidia1-bob.count-ipykernel=1 "
     "n2.accel_proc-nvidia0-ann.count-python3=1"},
    {"What is running/2",
     "n1.nvidia0-ann.python3=1 n1.nvidia1-bob.ipykernel=1 n2.nvidia0-ann.python3=1"},
    {"The three hottest devices/1", "n1.accel-nvidia0=70 n2.accel-nvidia0=88 n3.accel-amd7=47"},
    {"The three hottest devices/2", "n1.nvidia0=70 n2.nvidia0=88 n3.amd7=47"},
    {"Power of the fleet/1", "watts=1200"},
    {"Power of the fleet/2", "watts=1200"},
    {"Devices slowed by heat or a hardware brake/1", "n2.accel-nvidia0.bool-throttle_thermal=1"},
    {"Devices slowed by heat or a hardware brake/2", "n2.nvidia0.throttle_thermal=1"},
    {"Devices with uncorrected ECC errors/1", "n2.accel-nvidia0=2"},
    {"Devices with uncorrected ECC errors/2", "n2.nvidia0=2"},
    {"Devices that are critical, hung or lost/1", "n2.accel-nvidia1=6"},
    {"Devices that are critical, hung or lost/2", "n2.nvidia1=6"},
    {"Hosts with fewer than 8 devices/1", "n1=2 n2=1"},
    {"Hosts with fewer than 8 devices/2", "n1=2 n2=1"},
    {"Utilization of one model/1", "mean=45"},
    {"Utilization of one model/2", "n1"},
    {"Utilization of one model/3", "mean=45"},
};

struct exam {
    const struct answer *answers;
    size_t count, right, wrong;
};

static void mark(struct exam *exam, const char *question, const char *json, const char *calc,
                 const char *alias) {
    const char *expected = "(there is no expected answer)";
    for (size_t i = 0; i < exam->count; i++)
        if (strcmp(exam->answers[i].question, question) == 0)
            expected = exam->answers[i].expected;
    write_file(scratch("answer"), "%s", json);
    const char *got = run("jq -j --arg calc '%s' --arg alias '%s' -f tests/e2e/test_queries.jq %s",
                          calc, alias, scratch("answer"));
    if (strcmp(got, expected) == 0) {
        exam->right++;
        return;
    }
    exam->wrong++;
    print_error("%s\n  expected %s\n  got      %s\n  from     %.200s\n", question, expected, got,
                json);
}

static void assert_passed(const struct exam *exam) {
    assert_int_equal(exam->wrong, 0);
    assert_int_equal(exam->right, exam->count);
}

static char *influx_at_end(const char *query) {
    return influx_query(replaced(query, "now()", format("%lds", site.end_s)));
}

/* As Grafana does. A graph gets fewer points than there are values, as over a long range. */
static char *ask_graphite(const char *query, const char *minutes, bool variable) {
    if (variable)
        return site_graphite("metrics/find", format("format=nodelist\nquery=%s", query));
    return site_graphite(
        "render", format("format=json\nmaxDataPoints=30\nfrom=-%sin\ntarget=%s", minutes, query));
}

static char *ask_influxdb(const char *query, const char *minutes, bool variable) {
    (void)variable;
    query = replaced(query, "$timeFilter", format("time >= now() - %s and time <= now()", minutes));
    return influx_at_end(replaced(query, "$__interval", "20s"));
}

static void examine_dashboards(const char *store, char *(*ask)(const char *, const char *, bool)) {
    struct exam exam = {panels, COUNT_OF(panels), 0, 0};
    char *rows =
        run("jq -r '(.uid | split(\"-\")[2]) as $board | "
            "(.templating.list[] | select(.type == \"query\") | [\"\\($board)/$\\(.name)\", \"\", "
            "\"\", "
            "  (if .datasource.type == \"graphite\" then .regex // \"/(.*)/\" | .[1:-1] | "
            "   sub(\"[(]\"; \"(?<name>\") else \"\" end), .query]), "
            "(.. | objects | select(.targets) | . as $panel | .targets[] | "
            "  [\"\\($board)/\\($panel.title)/\\(.refId)\", $panel.timeFrom // \"15m\", "
            "   $panel.options.reduceOptions.calcs[0] // \"range\", .alias, .target // .query]) | "
            "join(\"\\t\")' conf/grafana/%s-*.json",
            store);
    while (*rows) {
        char *row = text_cut(&rows, '\n');
        const char *question = text_cut(&row, '\t'), *minutes = text_cut(&row, '\t');
        const char *calc = text_cut(&row, '\t'), *alias = text_cut(&row, '\t');
        const char *query = replaced(replaced(row, "$host", "n2"), "$job", "slurm_123");
        mark(&exam, question, ask(query, minutes, !*minutes), calc, alias);
    }
    assert_passed(&exam);
}

static void the_graphite_dashboards_show_what_happened(void **state) {
    (void)state;
    examine_dashboards("graphite", ask_graphite);
}

static void the_influxdb_dashboards_show_what_happened(void **state) {
    (void)state;
    examine_dashboards("influxdb", ask_influxdb);
}

static void the_queries_in_the_manual_answer_their_questions(void **state) {
    (void)state;
    struct exam exam = {manual, COUNT_OF(manual), 0, 0};
    const char *heading = NULL;
    int place = 0;
    for (char *page = read_file("docs/queries.md"); *page;) {
        const char *line = text_cut(&page, '\n');
        if (text_starts(line, "## ")) {
            heading = line + 3;
            place = 0;
        } else if (heading && text_starts(line, "```")) {
            const char *query = text_cut(&page, '`');
            text_cut(&page, '\n');
            const char *json = strcmp(line, "```graphite") == 0
                                   ? site_graphite("render", format("format=json\n%s", query))
                                   : influx_at_end(query);
            mark(&exam, format("%s/%d", heading, ++place), json, "lastNotNull", "");
        }
    }
    assert_passed(&exam);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_graphite_dashboards_show_what_happened),
        cmocka_unit_test(the_influxdb_dashboards_show_what_happened),
        cmocka_unit_test(the_queries_in_the_manual_answer_their_questions),
    };
    return cmocka_run_group_tests(tests, site_setup, site_teardown);
}
