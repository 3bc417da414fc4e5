/* Every query of the dashboards and of docs/queries.md, and every rule for Prometheus, against
 * real graphite-web, influxd and prometheus. The answers are model-labelled, from the table in
 * site.h; test_queries.jq explains their form. */
#include "tests/support/site.h"

struct answer {
    const char *question, *expected;
};

/* Over the last 15 minutes, for the host n2 and the job slurm_123. All stores must agree. */
static const struct answer panels[] = {
    {"fleet/Devices answering/A", "devices=11"},
    {"fleet/Devices lost or hung/A", "devices=1"},
    {"fleet/Hosts silent/A", "hosts=1"},
    {"fleet/Silent hosts/A", "n4=1"},
    {"fleet/Devices idle/A", "devices=1"},
    {"fleet/Power drawn/A", "power=1200"},
    {"fleet/Memory in use/A", "memory=88G"},
    {"fleet/Hosts/A", "host=n1 column=State=0 host=n2 column=State=6 host=n3 column=State=0"},
    {"fleet/Hosts/B", "host=n1 column=Devices=2 host=n2 column=Devices=1 host=n3 column=Devices=8"},
    {"fleet/Hosts/C", "host=n1 column=Missing=0 host=n2 column=Missing=1 host=n3 column=Missing=0"},
    {"fleet/Hosts/D",
     "host=n1 column=Utilization=45 host=n2 column=Utilization=70 host=n3 column=Utilization=10"},
    {"fleet/Hosts/E",
     "host=n1 column=Memory=50G host=n2 column=Memory=30G host=n3 column=Memory=8G"},
    {"fleet/Hosts/F", "host=n1 column=Power=500 host=n2 column=Power=300 host=n3 column=Power=400"},
    {"fleet/Hosts/G",
     "host=n1 column=Hottest=70 host=n2 column=Hottest=88 host=n3 column=Hottest=47"},
    {"fleet/Hosts/H", "host=n1 column=Idle=1 host=n2 column=Idle=0 host=n3 column=Idle=0"},
    {"fleet/Power/A", "power=900..1400"},
    {"fleet/Mean utilization/A", "utilization=17..24.17"},
    {"fleet/Devices allocated, held and busy/A", "allocated=4"},
    {"fleet/Devices allocated, held and busy/B", "held=3..4"},
    {"fleet/Devices allocated, held and busy/C", "busy=1.6..2.1"},
    {"fleet/Devices in trouble/A", "worst=0..6"},
    {"fleet/Devices in trouble/B", "nvidia0 on n2=3 nvidia1 on n2=3..6"},
    {"fleet/Xids/A", "nvidia0 on n2=2 nvidia1 on n2=1"},
    {"fleet/Resets/A", "amd1 on n3=1"},
    {"fleet/Links down/A", "nvidia1 on n2=1"},
    {"fleet/Uncorrected ECC errors/A", "nvidia0 on n2=2"},
    {"fleet/Ten hottest/A",
     "amd1 on n3=41 amd2 on n3=42 amd3 on n3=43 amd4 on n3=44 amd5 on n3=45 amd6 on n3=46 amd7 on "
     "n3=47 nvidia0 on n1=70 nvidia0 on n2=88 nvidia1 on n2=60"},
    {"fleet/Slowed by heat/A", "nvidia0 on n2=1"},
    {"fleet/Slowed by a hardware brake/A", "nvidia1 on n2=1"},
    {"fleet/Slowed by a narrow PCIe link/A", "nvidia0 on n2=1"},
    {"fleet/Stragglers/A", "nvidia0 on n2=1"},

    {"host/$host", "n1 n2 n3 n4"},
    {"host/Models/A", "nvidia0.NVIDIA_A100=1 nvidia1.NVIDIA_A100=1"},
    {"host/State/A", "nvidia0=0..gap..3 nvidia1=0..gap..6"},
    {"host/Slowed by heat/A", "nvidia0=1..gap..1 nvidia1=0..gap..0"},
    {"host/Slowed by the power limit/A", "nvidia0=0..gap..0 nvidia1=1..gap..1"},
    {"host/Idle/A", "nvidia0=0..gap..0 nvidia1=0..gap..0"},
    {"host/Idle/B", "nvidia0_mig1=0"},
    {"host/Slowed by a narrow PCIe link/A", "nvidia0=1..gap..1 nvidia1=0..gap..0"},
    {"host/Stragglers/A", "nvidia0=0..gap..1 nvidia1=0..gap..0"},
    {"host/Utilization/A", "nvidia0=70..gap..70 nvidia1=50..gap..50"},
    {"host/Tensor activity/A", "nvidia0=35..gap..35 nvidia1=25..gap..25"},
    {"host/Memory used/A", "nvidia0=30G..gap..30G nvidia1=20G..gap..20G"},
    {"host/Power/A", "nvidia0=300..gap..300 nvidia1=200..gap..200"},
    {"host/Power/B", "nvidia0.module=350..gap..350 nvidia1.module=250..gap..250"},
    {"host/Temperature/A", "nvidia0.core=88..gap..88 nvidia1.core=60..gap..60"},
    {"host/Thermal margin/A", "nvidia0=-3..gap..-3 nvidia1=25..gap..25"},
    {"host/Core clock/A", "nvidia0=1.1G..gap..1.5G nvidia1=1.5G..gap..1.5G"},
    {"host/Share of the time slowed/A",
     "nvidia0.thermal=0.25..gap..0.25 nvidia1.hardware=0..gap..1"},
    {"host/Jobs that a device is allocated to/A", "nvidia0=1..gap..1 nvidia1=0..gap..0"},
    {"host/Xids and resets a minute/A", "nvidia0.xids=0..gap..3 nvidia1.xids=0..gap..3"},
    {"host/Xids and resets a minute/B", ""},
    {"host/Code of the latest Xid/A", "nvidia0=13 nvidia1=79"},
    {"host/Links to other devices/A", "nvidia0.up=4..gap..4 nvidia1.up=3..gap..4"},
    {"host/Links to other devices/B", "nvidia0.down=0..gap..0 nvidia1.down=0..gap..1"},
    {"host/PCIe width/A", "nvidia0=8..gap..8 nvidia1=16..gap..16"},
    {"host/PCIe width/B", "nvidia0.possible=16..gap..16 nvidia1.possible=16..gap..16"},
    {"host/PCIe generation/A", "nvidia0=3..gap..3 nvidia1=3..gap..3"},
    {"host/PCIe generation/B", "nvidia0.possible=4..gap..4 nvidia1.possible=4..gap..4"},
    {"host/PCIe and link traffic/A", "nvidia0.pcie_rx=1M..gap..1M nvidia1.pcie_rx=1M..gap..1M"},
    {"host/MIG profiles/A", "nvidia0_mig1.3g_40gb=1"},
    {"host/Utilization of MIG instances and tiles/A", "nvidia0_mig1=35"},
    {"host/Memory of MIG instances and tiles/A", "nvidia0_mig1=15G"},
    {"host/Memory by process/A", "nvidia0-ann.python3=30G..gap..30G nvidia1-cy.gmx=0..20G"},

    /* _idle has n3's 350 W for 900 s, and n2's 200 W for 450 s. cy's job was allocated nothing, so
       its account is _none. */
    {"users/Energy/A", "_idle=0.1125 ann=0.175 bob=0.0375 cy=0.01667"},
    {"users/Device-hours allocated/A", "ann=0.5 bob=0.5 cy=0"},
    {"users/Device-hours held/A", "ann=0.5 bob=0.25 cy=0.08333"},
    {"users/Device-hours busy/A", "ann=0.4 bob=0 cy=0.04167"},
    {"users/Power/A", "_idle=350..550 ann=700 bob=150 cy=0..200"},
    {"users/Memory used/A", "_idle=0 ann=70G bob=10G cy=0..20G"},
    {"users/Devices allocated/A", "ann=2 bob=2 cy=0"},
    {"users/Devices held/A", "ann=2 bob=1 cy=0..1"},
    {"users/Devices busy/A", "ann=1.6 bob=0 cy=0..0.5"},
    {"users/Energy by account/A", "_idle=0.1125 _none=0.01667 lab=0.2125"},
    {"users/Device-hours allocated by account/A", "_none=0 lab=1"},
    {"users/Device-hours busy by account/A", "_none=0.04167 lab=0.4"},

    /* The totals that are sent at read 120 go up to read 119: 1190 s. */
    {"jobs/$job", "slurm_123 slurm_124 slurm_125"},
    {"jobs/Twenty jobs with the most energy/A", "slurm_123=231.4 slurm_124=16.67 slurm_125=49.58"},
    {"jobs/Energy of $job/A", "energy=231.4"},
    {"jobs/User/A", "ann=1"},
    {"jobs/Devices/A", "nvidia0 on n1=1 nvidia0 on n2=1"},
    {"jobs/Power/A", "power=700"},
    {"jobs/Devices allocated, held and busy/A", "allocated=2"},
    {"jobs/Devices allocated, held and busy/B", "held=2"},
    {"jobs/Devices allocated, held and busy/C", "busy=1.6"},
    {"jobs/Memory used/A", "memory=70G"},
};

/* Prometheus stretches what a total gained to the edges of the range. */
static const struct answer extrapolated[] = {
    {"users/Energy/A", "_idle=0.1122 ann=0.175 bob=0.0375 cy=0.01692"},
    {"users/Device-hours held/A", "ann=0.5 bob=0.25 cy=0.08461"},
    {"users/Device-hours busy/A", "ann=0.4 bob=0 cy=0.0423"},
    {"users/Energy by account/A", "_idle=0.1122 _none=0.01692 lab=0.2125"},
    {"users/Device-hours busy by account/A", "_none=0.0423 lab=0.4"},
};

/* Graphite is asked for steps of 30 s, and the others for steps of 20 s. */
static const struct answer in_longer_steps[] = {
    {"host/Xids and resets a minute/A", "nvidia0.xids=0..gap..2 nvidia1.xids=0..gap..2"},
};

/* InfluxDB gives this one as a table, with a column for the device and one for its host. */
static const struct answer as_table[] = {
    {"fleet/Ten hottest/A", "amd1.n3=41 amd2.n3=42 amd3.n3=43 amd4.n3=44 amd5.n3=45 amd6.n3=46 "
                            "amd7.n3=47 nvidia0.n1=70 nvidia0.n2=88 nvidia1.n2=60"},
};

/* Over reads 6 to 36, before the trouble. An empty answer is what a panel shows as "none". */
static const struct answer earlier[] = {
    {"fleet/Devices answering/A", "devices=12"},
    {"fleet/Devices lost or hung/A", "devices=0"},
    {"fleet/Silent hosts/A", "n4=1"},
    {"fleet/Power drawn/A", "power=1400"},
    {"fleet/Memory in use/A", "memory=108G"},
    {"fleet/Hosts/A", "host=n1 column=State=0 host=n2 column=State=0 host=n3 column=State=0"},
    {"fleet/Devices in trouble/A", "worst=0"},
    {"fleet/Devices in trouble/B", ""},
    {"fleet/Xids/A", ""},
    {"fleet/Resets/A", ""},
    {"fleet/Links down/A", ""},
    {"fleet/Slowed by a hardware brake/A", ""},
    {"fleet/Stragglers/A", ""},
};

/* At the end, on n1 and n2. A name is the values of its labels, in the order of their keys. */
static const struct answer recorded[] = {
    {"accel:device_info",
     "nvidia0.n1.NVIDIA_H100=1 nvidia0.n2.NVIDIA_A100=1 nvidia1.n1.NVIDIA_H100=1 nvidia1.n2=1"},
    {"accel:power_watts",
     "nvidia0.n1.NVIDIA_H100=400 nvidia0.n2.NVIDIA_A100=300 nvidia1.n1.NVIDIA_H100=100"},
    {"accel:memory_total_bytes",
     "nvidia0.n1.NVIDIA_H100=80G nvidia0.n2.NVIDIA_A100=80G nvidia1.n1.NVIDIA_H100=80G"},
    {"accel:throttle_seconds_total", "thermal.nvidia0.n2=300"},
    {"accel:traffic_bytes_total",
     "nvidia0.n1.pcie_rx=1.2G nvidia0.n2.pcie_rx=1.2G nvidia1.n1.pcie_rx=1.2G"},
    {"accel:processes", "nvidia0.n1=1 nvidia0.n2=1 nvidia1.n1=1"},
    {"accel:backend_state", "nvidia.n1=0 nvidia.n2=0"},
    {"accel:process_utilization_percent",
     "ipykernel.nvidia1.n1.bob=0 python3.nvidia0.n1.ann=90 python3.nvidia0.n2.ann=70"},
    {"accel:process_count",
     "ipykernel.nvidia1.n1.bob=1 python3.nvidia0.n1.ann=1 python3.nvidia0.n2.ann=1"},
    {"accel:job_energy_joules_total", "n1.slurm_123=476000 n1.slurm_125=119000 n2._idle=148000 "
                                      "n2.slurm_123=357000 n2.slurm_124=60000"},
    {"accel:job_allocated_seconds_total",
     "n1.slurm_123=1190 n1.slurm_125=1190 n2.slurm_123=1190 n2.slurm_124=0"},
    {"accel:job_held_seconds_total",
     "n1.slurm_123=1190 n1.slurm_125=1190 n2.slurm_123=1190 n2.slurm_124=300"},
    {"accel:job_busy_seconds_total",
     "n1.slurm_123=1071 n1.slurm_125=0 n2.slurm_123=833 n2.slurm_124=150"},
    {"accel:account_power_watts", "_idle.n2=0 _none.n2=0 lab.n1=500 lab.n2=300"},
    {"accel:account_allocated_devices", "_none.n2=0 lab.n1=2 lab.n2=1"},
    {"accel:account_held_seconds_total", "_none.n2=300 lab.n1=2380 lab.n2=1190"},
    {"accel:account_held_devices", "_none.n2=0 lab.n1=2 lab.n2=1"},
    {"accel:account_busy_devices", "_none.n2=0 lab.n1=0.9 lab.n2=0.7"},
    {"accel:account_memory_used_bytes", "_idle.n2=0 _none.n2=0 lab.n1=50G lab.n2=30G"},
};

/* Whatever met an alert's condition in the last 15 minutes, and its highest value. */
static const struct answer alerts[] = {
    {"AccelDeviceFailed", "nvidia1.n2=6"},
    {"AccelDeviceWarning", "nvidia0.n2=3 nvidia1.n2=3"},
    {"AccelDevicesMissing", "nvidia.n2=1"},
    {"AccelBackendFailed", "amd_counters.n3=4"},
    /* test_prometheus.c has a scrape that fails. */
    {"AccelScrapeFailed", ""},
    {"AccelHostSilent", ""},
    {"AccelHostSilent, after the last read", "n1=1 n2=1 n3=1"},
    {"AccelUncorrectedEcc", "nvidia0.n2.NVIDIA_A100=2"},
    {"AccelXid", "nvidia0.n2=13 nvidia1.n2=79"},
    {"AccelReset", "amd1.n3=1"},
    {"AccelLinkDown", "nvidia1.n2.NVIDIA_A100=1"},
    {"AccelPcieNarrow", "nvidia0.n2.NVIDIA_A100=8"},
    {"AccelStraggler", "nvidia0.n2.NVIDIA_A100=1"},
    {"AccelSlowed", "nvidia0.n2.NVIDIA_A100=1 nvidia1.n2.NVIDIA_A100=1"},
    {"AccelAllocatedIdle", "nvidia1.n1=1"},
};

/* A heading, and the place of the query below it. Prometheus's increase() adds up to half an
 * interval at each end of a series. */
static const struct answer manual[] = {
    {"Energy of each user/1",
     "accel_user-_idle=0.1568 accel_user-ann=0.2314 accel_user-bob=0.04958 accel_user-cy=0.01667"},
    {"Energy of each user/2", "_idle=0.1568 ann=0.2314 bob=0.04958 cy=0.01667"},
    {"Energy of each user/3", "_idle=0.1579 ann=0.233 bob=0.04992 cy=0.01692"},
    {"Energy of one job/1", "kWh=0.2314"},
    {"Energy of one job/2", "kWh=0.2314"},
    {"Energy of one job/3", "slurm_123=0.2314"},
    {"Idle devices/1", "n1.accel-nvidia1=1"},
    {"Idle devices/2", "n1.nvidia1=1"},
    {"Idle devices/3", "nvidia1.n1.NVIDIA_H100=1"},
    {"Who holds a device idle/1", "n1.accel_proc-nvidia1-bob.count-ipykernel=1"},
    {"Who holds a device idle/2", "n1.nvidia1-bob.ipykernel=1"},
    {"Who holds a device idle/3", "ipykernel.nvidia1.n1.bob=1"},
    {"Devices that are allocated and have no process/1", "n3.accel-amd0=1"},
    {"Devices that are allocated and have no process/2", "n3.amd0=1"},
    {"Devices that are allocated and have no process/3", "amd0.n3=1"},
    {"Allocated and busy hours of each account/1",
     "accel_account-_none.total_time_in_ms-allocated=0 "
     "accel_account-_none.total_time_in_ms-busy=0.04167 "
     "accel_account-lab.total_time_in_ms-allocated=1.322 "
     "accel_account-lab.total_time_in_ms-busy=0.5289"},
    {"Allocated and busy hours of each account/2",
     "_none.allocated=0 _none.busy=0.04167 lab.allocated=1.322 lab.busy=0.5289"},
    {"Allocated and busy hours of each account/3",
     "_none.allocated=0 _none.busy=0.0423 lab.allocated=1.331 lab.busy=0.5325"},
    {"What is running/1",
     "n1.accel_proc-nvidia0-ann.count-python3=1 n1.accel_proc-nvidia1-bob.count-ipykernel=1 "
     "n2.accel_proc-nvidia0-ann.count-python3=1"},
    {"What is running/2",
     "n1.nvidia0-ann.python3=1 n1.nvidia1-bob.ipykernel=1 n2.nvidia0-ann.python3=1"},
    {"What is running/3",
     "ipykernel.nvidia1.n1.bob=1 python3.nvidia0.n1.ann=1 python3.nvidia0.n2.ann=1"},
    {"The three hottest devices/1", "n1.accel-nvidia0=70 n2.accel-nvidia0=88 n3.accel-amd7=47"},
    {"The three hottest devices/2", "n1.nvidia0=70 n2.nvidia0=88 n3.amd7=47"},
    {"The three hottest devices/3",
     "amd7.n3.MI210=47 nvidia0.n1.NVIDIA_H100=70 nvidia0.n2.NVIDIA_A100=88"},
    {"Power of the fleet/1", "watts=1200"},
    {"Power of the fleet/2", "watts=1200"},
    {"Power of the fleet/3", "=1200"},
    {"Power of whole modules/1", "n2.accel-nvidia0=350"},
    {"Power of whole modules/2", "n2.nvidia0=350"},
    {"Power of whole modules/3", "nvidia0.n2.NVIDIA_A100=350"},
    {"Devices slowed by heat or a hardware brake/1", "n2.accel-nvidia0.bool-throttle_thermal=1"},
    {"Devices slowed by heat or a hardware brake/2", "n2.nvidia0.throttle_thermal=1"},
    {"Devices slowed by heat or a hardware brake/3", "nvidia0.n2.NVIDIA_A100=1"},
    {"Seconds lost to a hardware brake/1", "n2.accel-nvidia1=60"},
    {"Seconds lost to a hardware brake/2", "n2.nvidia1=60"},
    {"Seconds lost to a hardware brake/3", "hardware.nvidia1.n2=60.29"},
    {"Devices within 5 degrees of slowing down/1", "n2.accel-nvidia0=-3"},
    {"Devices within 5 degrees of slowing down/2", "n2.nvidia0=-3"},
    {"Devices within 5 degrees of slowing down/3", "nvidia0.n2.NVIDIA_A100=-3"},
    {"Xids and resets of the last day/1",
     "n2.accel-nvidia0.errors-xid=2 n2.accel-nvidia1.errors-xid=1 n3.accel-amd1.errors-resets=1"},
    {"Xids and resets of the last day/2", "n2.nvidia0.xid=2 n2.nvidia1.xid=1 n3.amd1.resets=1"},
    {"Xids and resets of the last day/3", "amd1.n3.resets=1 nvidia0.n2.xid=2 nvidia1.n2.xid=1"},
    {"Devices that had a link down/1", "n2.accel-nvidia1=1"},
    {"Devices that had a link down/2", "n2.nvidia1=1"},
    {"Devices that had a link down/3", "nvidia1.n2.NVIDIA_A100=1"},
    {"Stragglers and narrow PCIe links/1",
     "n2.accel-nvidia0.bool-pcie_narrow=1 n2.accel-nvidia0.bool-straggler=1"},
    {"Stragglers and narrow PCIe links/2", "n2.nvidia0.pcie_narrow=1 n2.nvidia0.straggler=1"},
    {"Stragglers and narrow PCIe links/3",
     "nvidia0.n2.pcie_narrow.NVIDIA_A100=1 nvidia0.n2.straggler.NVIDIA_A100=1"},
    {"Devices with uncorrected ECC errors/1", "n2.accel-nvidia0=2"},
    {"Devices with uncorrected ECC errors/2", "n2.nvidia0=2"},
    {"Devices with uncorrected ECC errors/3", "nvidia0.n2.NVIDIA_A100=2"},
    {"Devices that are critical, hung or lost/1", "n2.accel-nvidia1=6"},
    {"Devices that are critical, hung or lost/2", "n2.nvidia1=6"},
    {"Devices that are critical, hung or lost/3", "nvidia1.n2=6"},
    {"Hosts with fewer than 8 devices/1", "n1=2 n2=1"},
    {"Hosts with fewer than 8 devices/2", "n1=2 n2=1"},
    {"Hosts with fewer than 8 devices/3", "n1=2 n2=1"},
    {"Utilization of one model/1", "mean=45"},
    {"Utilization of one model/2", "n1"},
    {"Utilization of one model/3", "mean=45"},
    {"Utilization of one model/4", "=45"},
    {"MIG instances and their profiles/1",
     "n2.accel_part-nvidia0_mig1.gauge-info-profile-3g_40gb=1"},
    {"MIG instances and their profiles/2", "n2.nvidia0_mig1.info-profile-3g_40gb=1"},
    {"MIG instances and their profiles/3", "nvidia0.n2.mig1.3g_40gb=1"},
};

struct exam {
    const struct answer *answers;
    size_t count;
    const struct answer *exceptions; /* these stand in place of some answers */
    size_t exception_count;
    bool partial;        /* a question without an answer is not asked */
    struct buffer sheet; /* the input of test_queries.jq */
};

/* How an answer is put into words; see test_queries.jq. */
struct reading_of {
    const char *calc, *alias, *rename;
};

static const char *expected_for(const struct answer *answers, size_t count, const char *question) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(answers[i].question, question) == 0)
            return answers[i].expected;
    return NULL;
}

/* The answers are only gathered here, because jq takes longer to start than a store to answer. */
static void mark(struct exam *exam, const char *question, const char *json, struct reading_of how) {
    buffer_format(&exam->sheet, "%s\t%s\t%s\t%s\t", question, how.calc, how.alias, how.rename);
    buffer_add(&exam->sheet, replaced(json, "\n", ""));
    buffer_add(&exam->sheet, "\n");
}

static void assert_passed(struct exam *exam) {
    size_t right = 0, wrong = 0;
    REQUIRE(exam->sheet.bytes);
    write_bytes(scratch("sheet"), exam->sheet.bytes, strlen(exam->sheet.bytes));
    buffer_free(&exam->sheet);
    for (char *rows = run("jq -Rr -f tests/e2e/test_queries.jq %s", scratch("sheet")); *rows;) {
        char *got = text_cut(&rows, '\n');
        const char *question = text_cut(&got, '\t');
        const char *expected = expected_for(exam->exceptions, exam->exception_count, question);
        if (!expected)
            expected = expected_for(exam->answers, exam->count, question);
        if (expected && strcmp(got, expected) == 0) {
            right++;
            continue;
        }
        wrong++;
        print_error("%s\n  expected %s\n  got      %s\n", question,
                    expected ? expected : "(there is no expected answer)", got);
    }
    assert_int_equal(wrong, 0);
    assert_int_equal(right, exam->count);
}

enum kind { VARIABLE, GRAPH, FIGURE };
struct request {
    const char *query;
    enum kind kind;
    long from_s, to_s;
};

/* These ask as Grafana does. A graph gets fewer points than there are values, as over a long
 * range. */
static char *ask_graphite_under(const char *prefix, struct request request) {
    char *query = replaced(request.query, "${prefix}", prefix);
    if (text_starts(query, "expand(")) {
        text_cut(&query, '(');
        return site_graphite("metrics/expand", format("query=%s", text_cut(&query, ')')));
    }
    if (request.kind == VARIABLE)
        return site_graphite("metrics/find", format("format=nodelist\nquery=%s", query));
    return site_graphite("render",
                         format("format=json\nmaxDataPoints=30\nfrom=%ld\nuntil=%ld\ntarget=%s",
                                request.from_s, request.to_s, query));
}

static char *ask_graphite(struct request request) {
    return ask_graphite_under("collectd.", request);
}

static char *ask_graphite_under_a_longer_prefix(struct request request) {
    return ask_graphite_under("site.gpu.", request);
}

static char *ask_influxdb(struct request request) {
    const char *query =
        replaced(request.query, "$timeFilter",
                 format("time >= %lds and time <= %lds", request.from_s, request.to_s));
    query = replaced(query, "${__to}", format("%ld000", request.to_s));
    return influx_query(replaced(query, "$__interval", "20s"));
}

/* A rule records a read up to one interval after it, so the range is moved by that much. */
static char *ask_prometheus(struct request request) {
    char *query = replaced(request.query, "$__interval", "20s");
    query = replaced(query, "$__range", format("%lds", request.to_s - request.from_s));
    if (request.kind == VARIABLE) {
        text_cut(&query, '(');
        const char *series = text_cut(&query, ',');
        return prometheus_ask(format("label/%s/values", text_cut(&query, ')') + 1),
                              format("match[]=%s", series));
    }
    if (request.kind == FIGURE)
        return prometheus_ask("query", format("time=%ld.999\nquery=%s", request.to_s + 9, query));
    return prometheus_ask("query_range", format("start=%ld.999\nend=%ld.999\nstep=20\nquery=%s",
                                                request.from_s + 9, request.to_s + 9, query));
}

/* A line for each query of a store's dashboards: question, kind, calc, alias, rename and query. */
static char *queries_of(const char *store, const char *board) {
    return run("jq -r -f tests/e2e/test_queries_list.jq conf/grafana/%s-%s.json", store, board);
}

static void examine(struct exam exam, char *rows, char *(*ask)(struct request), long from_s,
                    long to_s) {
    while (*rows) {
        char *row = text_cut(&rows, '\n');
        const char *question = text_cut(&row, '\t');
        enum kind kind = (enum kind)strtol(text_cut(&row, '\t'), NULL, 10);
        struct reading_of how;
        how.calc = text_cut(&row, '\t');
        how.alias = text_cut(&row, '\t');
        how.rename = text_cut(&row, '\t');
        const char *query = replaced(replaced(row, "$host", "n2"), "$job", "slurm_123");
        if (!exam.partial || expected_for(exam.answers, exam.count, question))
            mark(&exam, question, ask((struct request){query, kind, from_s, to_s}), how);
    }
    assert_passed(&exam);
}

static void the_graphite_dashboards_show_what_happened(void **state) {
    (void)state;
    struct exam exam = {.answers = panels,
                        .count = COUNT_OF(panels),
                        .exceptions = in_longer_steps,
                        .exception_count = COUNT_OF(in_longer_steps)};
    /* web1 has no accelerators, so the list of hosts must lack it. */
    run("cd %s && mkdir -p collectd/web1/load site && ln -s ../collectd site/gpu",
        scratch("whisper"));
    run("find %s -type f -exec touch -d '20 minutes ago' {} +", scratch("whisper/collectd/n4"));
    examine(exam, queries_of("graphite", "*"), ask_graphite, site.end_s - 900, site.end_s);
    examine(exam, queries_of("graphite", "*"), ask_graphite_under_a_longer_prefix, site.end_s - 900,
            site.end_s);
}

static void the_influxdb_dashboards_show_what_happened(void **state) {
    (void)state;
    examine((struct exam){.answers = panels,
                          .count = COUNT_OF(panels),
                          .exceptions = as_table,
                          .exception_count = COUNT_OF(as_table)},
            queries_of("influxdb", "*"), ask_influxdb, site.end_s - 900, site.end_s);
}

static void the_prometheus_dashboards_show_what_happened(void **state) {
    (void)state;
    examine((struct exam){.answers = panels,
                          .count = COUNT_OF(panels),
                          .exceptions = extrapolated,
                          .exception_count = COUNT_OF(extrapolated)},
            queries_of("prometheus", "*"), ask_prometheus, site.end_s - 900, site.end_s);
}

static void the_fleet_dashboards_follow_the_time_range(void **state) {
    (void)state;
    struct exam exam = {.answers = earlier, .count = COUNT_OF(earlier), .partial = true};
    long from_s = site.end_s - 1140, to_s = site.end_s - 840;
    examine(exam, queries_of("graphite", "fleet"), ask_graphite, from_s, to_s);
    examine(exam, queries_of("influxdb", "fleet"), ask_influxdb, from_s, to_s);
    examine(exam, queries_of("prometheus", "fleet"), ask_prometheus, from_s, to_s);
}

static void no_host_is_silent_before_it_has_died(void **state) {
    (void)state;
    const struct answer none[] = {{"fleet/Hosts silent/A", ""}, {"fleet/Silent hosts/A", ""}};
    struct exam exam = {.answers = none, .count = COUNT_OF(none), .partial = true};
    long from_s = site.end_s - 1500, to_s = site.end_s - 1170;
    examine(exam, queries_of("graphite", "fleet"), ask_graphite, from_s, to_s);
    examine(exam, queries_of("influxdb", "fleet"), ask_influxdb, from_s, to_s);
    examine(exam, queries_of("prometheus", "fleet"), ask_prometheus, from_s, to_s);
}

static char *ask_as_the_manual_says(const char *fence, const char *query) {
    if (strcmp(fence, "```graphite") == 0)
        return site_graphite("render", format("format=json\n%s", query));
    if (strcmp(fence, "```sql") == 0)
        return influx_query(replaced(query, "now()", format("%lds", site.end_s)));
    return ask_prometheus((struct request){replaced(query, "\n", " "), FIGURE, 0, site.end_s});
}

static void the_queries_in_the_manual_answer_their_questions(void **state) {
    (void)state;
    struct exam exam = {.answers = manual, .count = COUNT_OF(manual)};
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
            mark(&exam, format("%s/%d", heading, ++place), ask_as_the_manual_says(line, query),
                 (struct reading_of){"lastNotNull", "", ""});
        }
    }
    assert_passed(&exam);
}

static bool uses(const char *dashboards, const char *name) {
    for (const char *at = dashboards; (at = strstr(at, name)); at++)
        if (strchr("[{)", at[strlen(name)]))
            return true;
    return false;
}

static void every_recording_rule_gives_its_values_and_labels(void **state) {
    (void)state;
    struct exam exam = {.answers = recorded, .count = COUNT_OF(recorded)};
    const char *dashboards = run("cat conf/grafana/prometheus-*.json");
    for (char *names = run("sed -n 's/.*- record: //p' conf/prometheus/rules.yml"); *names;) {
        const char *name = text_cut(&names, '\n');
        /* The dashboards' answers cover the rules that they use. */
        if (expected_for(recorded, COUNT_OF(recorded), name) || !uses(dashboards, name))
            mark(&exam, name,
                 ask_prometheus(
                     (struct request){format("%s{host!=\"n3\"}", name), FIGURE, 0, site.end_s}),
                 (struct reading_of){"last", "", ""});
    }
    assert_passed(&exam);
}

static void every_alert_picks_out_what_it_is_for(void **state) {
    (void)state;
    struct exam exam = {.answers = alerts, .count = COUNT_OF(alerts)};
    for (char *rules = read_file("conf/prometheus/alerts.yml");
         (rules = strstr(rules, "alert: "));) {
        rules += strlen("alert: ");
        const char *name = text_cut(&rules, '\n');
        char *expression = run("sed -n '/alert: %s$/,/labels:/p' conf/prometheus/alerts.yml | "
                               "sed -E '/alert:|for:|labels:/d; s/expr: >?//' | tr -d '\\n'",
                               name);
        struct request request = {expression, GRAPH, site.end_s - 900, site.end_s};
        struct reading_of how = {"max", "", ""};
        mark(&exam, name, ask_prometheus(request), how);
        if (strcmp(name, "AccelHostSilent") == 0) {
            request.to_s += 100;
            mark(&exam, "AccelHostSilent, after the last read", ask_prometheus(request), how);
        }
    }
    assert_passed(&exam);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_graphite_dashboards_show_what_happened),
        cmocka_unit_test(the_influxdb_dashboards_show_what_happened),
        cmocka_unit_test(the_prometheus_dashboards_show_what_happened),
        cmocka_unit_test(the_fleet_dashboards_follow_the_time_range),
        cmocka_unit_test(no_host_is_silent_before_it_has_died),
        cmocka_unit_test(the_queries_in_the_manual_answer_their_questions),
        cmocka_unit_test(every_recording_rule_gives_its_values_and_labels),
        cmocka_unit_test(every_alert_picks_out_what_it_is_for),
    };
    return cmocka_run_group_tests(tests, site_setup, site_teardown);
}
