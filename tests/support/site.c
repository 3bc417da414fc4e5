#include "tests/support/site.h"

#include "tests/support/rig.h"

#include <time.h>

#define LAST_READ 120

static const struct card {
    const char *host, *model;
    enum vendor_id vendor;
    unsigned copies;
    double watts, utilization, celsius, memory;
    const char *user, *command, *job;
    int job_from, job_until, lost_from;
    bool ailing;
} cards[] = {
    {"n1", "NVIDIA H100", VENDOR_nvidia, 1, 400, 90, 70, 40e9, "ann", "python3", "slurm_123", 0,
     LAST_READ, 0, false},
    {"n1", "NVIDIA H100", VENDOR_nvidia, 1, 100, 0, 35, 10e9, "bob", "ipykernel", "slurm_125", 0,
     LAST_READ, 0, false},
    {"n2", "NVIDIA A100", VENDOR_nvidia, 1, 300, 70, 88, 30e9, "ann", "python3", "slurm_123", 0,
     LAST_READ, 0, true},
    {"n2", "NVIDIA A100", VENDOR_nvidia, 1, 200, 50, 60, 20e9, "cy", "gmx", "slurm_124", 66, 95,
     105, false},
    {"n3", "MI210", VENDOR_amd, 8, 50, 10, 40, 1e9, NULL, NULL, NULL, 0, 0, 0, false},
};

struct site site;
static struct {
    const char *host;
    int socket;
    uint64_t first_ns;
    size_t numbers, totals; /* a total's first value gives no rate */
    FILE *scrapes;          /* every value, as write_prometheus shows it */
} feed;

static void add_to_scrapes(const struct sent *series, long time_s) {
    char name[sizeof series->name], *rest = name;
    text_copy(name, sizeof name, series->name);
    const char *plugin = text_cut(&rest, '-'), *instance = text_cut(&rest, '/');
    const char *type = text_cut(&rest, '-');
    fprintf(feed.scrapes, "collectd_%s_%s%s{%s=\"%s\",type=\"%s\",instance=\"%s\"} %.15g %ld000\n",
            plugin, type, series->total ? "_total" : "", plugin, instance, rest, feed.host,
            series->last, time_s);
}

static void forward(const struct sent *series) {
    if (!feed.first_ns)
        feed.first_ns = series->time_ns;
    long read = (long)((series->time_ns - feed.first_ns) / SECOND_NS / RIG_INTERVAL_S);
    bool of_device = text_starts(series->name, "accel-") || text_starts(series->name, "accel_proc");
    if (read > LAST_READ || (strcmp(feed.host, "n2") == 0 && of_device && read >= 42 && read <= 53))
        return;
    long time_s = site.end_s - (LAST_READ - read) * RIG_INTERVAL_S;
    collectd_command(feed.socket, "PUTVAL %s/%s %ld:%.15g", feed.host, series->name, time_s,
                     series->last);
    add_to_scrapes(series, time_s);
    feed.numbers += !isnan(series->last);
    feed.totals += series->total && series->count == 1;
}

/* The rig runs no add-on backend, so its two series are sent as they stand here. */
static void send_add_on(int read) {
    uint64_t time_ns = feed.first_ns + read * SECOND_NS * RIG_INTERVAL_S;
    forward(
        &(struct sent){"accel_backend-amd_counters/count-devices", .last = 8, .time_ns = time_ns});
    forward(&(struct sent){"accel_backend-amd_counters/gauge-state", .last = STATE_CRITICAL,
                           .time_ns = time_ns});
}

static void play_dead_host(void) {
    feed.host = "n4";
    for (int read = 0; read <= 3; read++)
        forward(&(struct sent){"accel_backend-nvidia/count-devices", .last = 8,
                               .time_ns = feed.first_ns + read * SECOND_NS * RIG_INTERVAL_S});
}

/* The readings that only n2's cards have. */
static void add_details(struct sample *sample, const struct card *card, int read) {
    uint64_t links_down = card->lost_from && read >= 100 ? 1 : 0;
    sample->links = (struct links){.up = 0xf & ~links_down, .down = links_down};
    rig_value(sample, SERIES_PCIE_WIDTH, card->ailing && read >= 12 ? 8 : 16);
    rig_value(sample, SERIES_PCIE_WIDTH_MAX, 16);
    rig_value(sample, SERIES_PCIE_GENERATION, 3);
    rig_value(sample, SERIES_PCIE_GENERATION_MAX, 4);
    rig_value(sample, SERIES_THERMAL_MARGIN, 85 - card->celsius);
    rig_value(sample, SERIES_TENSOR, card->utilization / 2);
    rig_value(sample, SERIES_POWER_MODULE, card->watts + 50);
    rig_value(sample, SERIES_THROTTLE_POWER, !card->ailing);
    rig_value(sample, SERIES_THROTTLE_HARDWARE, !card->ailing && read >= 60 && read <= 65);
    if (!card->ailing) {
        uint64_t braked_reads = read < 60 ? 0 : min_u64(read - 59, 6);
        rig_count(sample, SERIES_TIME_HARDWARE, braked_reads * RIG_INTERVAL_S * 1000);
        return;
    }
    rig_count(sample, SERIES_TIME_THERMAL, rig.now_ns / MILLISECOND_NS / 4);
    struct sample *part = rig_part(sample, "mig1", 0.5);
    text_copy(part->info[INFO_PROFILE], INFO_SIZE, "3g.40gb");
    rig_value(part, SERIES_UTILIZATION, 35);
    rig_value(part, SERIES_MEMORY_USED, 15e9);
}

static void add_events(const char *host, int read) {
    if (strcmp(host, "n2") == 0 && (read == 70 || read == 75))
        rig_event(VENDOR_nvidia, 2, EVENT_XID, 13);
    if (strcmp(host, "n2") == 0 && read == 105)
        rig_event(VENDOR_nvidia, 3, EVENT_XID, 79);
    if (strcmp(host, "n3") == 0 && read == 90)
        rig_event(VENDOR_amd, 5, EVENT_RESET, 0);
}

static void add_card(const struct card *card, unsigned copy, int read) {
    struct sample *sample = rig_device(card->vendor, (unsigned)(card - cards) + copy);
    text_copy(sample->info[INFO_MODEL], INFO_SIZE, card->model);
    sample->state = card->ailing && read == 80 ? STATE_WARNING : STATE_OK;
    rig_meter(sample, card->watts);
    rig_value(sample, SERIES_UTILIZATION, card->utilization);
    rig_value(sample, SERIES_TEMP_CORE, card->celsius + copy);
    rig_value(sample, SERIES_MEMORY_USED, card->memory);
    rig_value(sample, SERIES_MEMORY_TOTAL, 80e9);
    rig_value(sample, SERIES_CLOCK_CORE, card->ailing && read >= 36 ? 1.1e9 : 1.5e9);
    rig_value(sample, SERIES_THROTTLE_THERMAL, card->ailing);
    rig_count(sample, SERIES_ECC_UNCORRECTED, card->ailing ? 2 : 0);
    rig_count(sample, SERIES_PCIE_RX, rig.now_ns / 1000);
    if (strcmp(card->host, "n2") == 0)
        add_details(sample, card, read);
    if (card->user && card->job_until == LAST_READ)
        rig_allocation(sample, card->job, card->user);
    if (!card->user && copy == 0)
        rig_allocation(sample, "slurm_125", "bob");
    if (card->user && read >= card->job_from && read <= card->job_until) {
        struct process *process =
            rig_process(sample, 4242, card->user, card->command, card->memory, card->utilization);
        text_copy(process->job, sizeof process->job, card->job);
    }
}

static void play_host(const char *host, int influx_port) {
    state_free(&rig.saved);
    state_init(&rig.saved, &rig.config, RIG_INTERVAL_S * SECOND_NS);
    rig_restart(false);
    fake_output_reset();
    feed.host = host;
    feed.first_ns = 0;
    for (int read = 0; read <= LAST_READ; read++) {
        for (const struct card *card = cards; card < cards + COUNT_OF(cards); card++)
            if (strcmp(card->host, host) == 0 && (!card->lost_from || read < card->lost_from))
                for (unsigned copy = 0; copy < card->copies; copy++)
                    add_card(card, copy, read);
        add_events(host, read);
        rig_read();
        if (strcmp(host, "n3") == 0)
            send_add_on(read);
        /* This is far faster than life, and UDP does not wait. */
        WAIT_UNTIL(udp_queue(influx_port).waiting_bytes < 50000);
    }
}

/* What write_prometheus shows now is among the lines that we wrote in its stead. */
static void check_scrapes(int port) {
    REQUIRE(fflush(feed.scrapes) == 0);
    write_file(scratch("page"), "%s", http_get(port, "metrics", ""));
    assert_contains(read_file(scratch("page")), format("instance=\"%s\"", feed.host));
    assert_string_equal(
        run("awk 'NR == FNR { known[$0] } NR > FNR && !/^#|^$/ && !($0 in known)' %s %s",
            scratch("scrapes"), scratch("page")),
        "");
}

/* Prometheus can only scrape and record at the pace of the clock, so its own tool fills in the
 * past. That tool marks no series as ended; a look back of under an interval has the same effect.
 */
static void fill_prometheus(void) {
    const char *rules = "conf/prometheus/rules.yml", *flags = "--query.lookback-delta=9999ms";
    long from_s = site.end_s - (long)LAST_READ * RIG_INTERVAL_S, to_s = site.end_s + 120;
    write_file(scratch("prometheus/prometheus.yml"), "%s", "");
    run("cd %s && { sed 's/000$//' ../scrapes; echo '# EOF'; } >history && "
        "promtool tsdb create-blocks-from openmetrics -q history data",
        scratch("prometheus"));
    pid_t pid = prometheus_start(flags);
    /* The rules that add a model need what the first round records. */
    for (int round = 0; round < 2; round++)
        pid = prometheus_backfill(pid, rules, from_s, to_s, flags);
}

char *site_graphite(const char *path, const char *parameters) {
    return http_get(site.web_port, path, format("noCache=1\nnow=%ld\n%s", site.end_s, parameters));
}

static size_t graphite_count(void) {
    write_file(scratch("rows"), "%s",
               site_graphite("render", "format=raw\nfrom=-21min\ntarget=collectd.*.*.*"));
    return strtoul(try_run("cut -d '|' -f 2 %s | tr , '\\n' | grep -c '^[-0-9]'", scratch("rows")),
                   NULL, 10);
}

int site_setup(void **state) {
    if (rig_setup(state) != 0)
        return -1;
    site = (struct site){time(NULL) / 60 * 60, graphite_web_start()};
    struct receiver influxdb = receiver_influxdb(), prometheus = receiver_prometheus("10s");
    collectd_start("node", format("%s%s%sLoadPlugin unixsock\n<Plugin unixsock>\n"
                                  "SocketFile \"%s\"\n</Plugin>\n",
                                  receiver_graphite().sender, influxdb.sender, prometheus.sender,
                                  scratch("node.sock")));
    feed.socket = collectd_connect(scratch("node.sock"));
    fake_output_tap = forward;
    feed.scrapes = fopen(scratch("scrapes"), "w");
    REQUIRE(feed.scrapes);
    /* With a kernel log to read, the totals of Xids and resets are there from the start. */
    rig_kernel_says(6, "booted");
    for (int host = 1; host <= 3; host++) {
        play_host(format("n%d", host), influxdb.port);
        check_scrapes(prometheus.port);
    }
    play_dead_host();
    fake_output_tap = NULL;
    close(feed.socket);
    fclose(feed.scrapes);
    fill_prometheus();
    WAIT_UNTIL(influx_count() == feed.numbers);
    WAIT_UNTIL(listens("tcp", site.web_port) && graphite_count() == feed.numbers - feed.totals);
    return 0;
}

int site_teardown(void **state) {
    return rig_teardown(state);
}
