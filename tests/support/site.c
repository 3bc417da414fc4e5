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
} feed;

static void forward(const struct sent *series) {
    if (!feed.first_ns)
        feed.first_ns = series->time_ns;
    long read = (long)((series->time_ns - feed.first_ns) / SECOND_NS / RIG_INTERVAL_S);
    bool of_device = text_starts(series->name, "accel-") || text_starts(series->name, "accel_proc");
    if (read > LAST_READ || (strcmp(feed.host, "n2") == 0 && of_device && read >= 42 && read <= 53))
        return;
    collectd_command(feed.socket, "PUTVAL %s/%s %ld:%.15g", feed.host, series->name,
                     site.end_s - (LAST_READ - read) * RIG_INTERVAL_S, series->last);
    feed.numbers += !isnan(series->last);
    feed.totals += series->total && series->count == 1;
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
    rig_value(sample, SERIES_CLOCK_CORE, 1.5e9);
    rig_value(sample, SERIES_THROTTLE_THERMAL, card->ailing);
    rig_count(sample, SERIES_ECC_UNCORRECTED, card->ailing ? 2 : 0);
    rig_count(sample, SERIES_PCIE_RX, rig.now_ns / 1000);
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
        rig_read();
        /* This is far faster than life, and UDP does not wait. */
        WAIT_UNTIL(udp_queue(influx_port).waiting_bytes < 50000);
    }
}

char *site_graphite(const char *path, const char *parameters) {
    const char *options = "";
    for (char *rest = format("%s", parameters); *rest;)
        options = format("%sdata-urlencode = \"%s\"\n", options, text_cut(&rest, '\n'));
    write_file(scratch("curl"), "%s", options);
    return try_run("curl -s --noproxy '*' -G -K %s 'http://127.0.0.1:%d/%s?noCache=1&now=%ld'",
                   scratch("curl"), site.web_port, path, site.end_s);
}

static size_t graphite_count(void) {
    write_file(scratch("rows"), "%s",
               site_graphite("render", "format=raw\nfrom=-21min\ntarget=collectd.*.*.*"));
    return strtoul(try_run("cut -d '|' -f 2 %s | tr , '\\n' | grep -c '^[0-9]'", scratch("rows")),
                   NULL, 10);
}

int site_setup(void **state) {
    if (rig_setup(state) != 0)
        return -1;
    site = (struct site){time(NULL) / 60 * 60, graphite_web_start()};
    struct receiver influxdb = receiver_influxdb();
    collectd_start("node",
                   format("%s%sLoadPlugin unixsock\n<Plugin unixsock>\n"
                          "SocketFile \"%s\"\n</Plugin>\n",
                          receiver_graphite().sender, influxdb.sender, scratch("node.sock")));
    feed.socket = collectd_connect(scratch("node.sock"));
    fake_output_tap = forward;
    for (int host = 1; host <= 3; host++)
        play_host(format("n%d", host), influxdb.port);
    fake_output_tap = NULL;
    close(feed.socket);
    WAIT_UNTIL(influx_count() == feed.numbers);
    WAIT_UNTIL(listens("tcp", site.web_port) && graphite_count() == feed.numbers - feed.totals);
    return 0;
}

int site_teardown(void **state) {
    return rig_teardown(state);
}
