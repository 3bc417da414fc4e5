#include "tests/support/stores.h"

#include <signal.h>

static int influx_port, prometheus_port;

char *replaced(const char *text, const char *old, const char *with) {
    const char *at = strstr(text, old);
    char *done = format("%s", "");
    for (; at; text = at + strlen(old), at = strstr(text, old))
        done = format("%s%.*s%s", done, (int)(at - text), text, with);
    return format("%s%s", done, text);
}

static char *socket_entry(const char *protocol, int port) {
    return strstr(read_file(format("/proc/net/%s", protocol)),
                  format("0100007F:%04X 00000000:0000", port));
}

bool listens(const char *protocol, int port) {
    return socket_entry(protocol, port);
}

struct udp_queue udp_queue(int port) {
    char *rest = socket_entry("udp", port), *fields[12];
    REQUIRE(rest);
    rest = text_cut(&rest, '\n');
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        rest += strspn(rest, " ");
        fields[i] = text_cut(&rest, ' ');
    }
    text_cut(&fields[3], ':');
    return (struct udp_queue){strtoul(fields[3], NULL, 16), strtoul(fields[11], NULL, 10)};
}

int carbon_start(void) {
    int port = free_port();
    write_file(
        scratch("carbon/carbon.conf"),
        "[cache]\nSTORAGE_DIR = %s\nLOCAL_DATA_DIR = %s\nCONF_DIR = %s\nLOG_DIR = %s\n"
        "PID_DIR = %s\nUSER =\nMAX_CREATES_PER_MINUTE = inf\nMAX_UPDATES_PER_SECOND = inf\n"
        "LINE_RECEIVER_INTERFACE = 127.0.0.1\nLINE_RECEIVER_PORT = %d\n"
        "PICKLE_RECEIVER_PORT = 0\nCACHE_QUERY_INTERFACE = 127.0.0.1\nCACHE_QUERY_PORT = %d\n"
        "ENABLE_UDP_LISTENER = False\nENABLE_TAGS = False\nCARBON_METRIC_INTERVAL = 0\n"
        "LOG_UPDATES = False\nLOG_CREATES = False\n",
        scratch("carbon"), scratch("whisper"), scratch("carbon"), scratch("carbon"),
        scratch("carbon"), port, free_port());
    start("exec /usr/bin/carbon-cache --config=%s --debug start >%s 2>&1",
          scratch("carbon/carbon.conf"), scratch("carbon.log"));
    WAIT_UNTIL(listens("tcp", port));
    return port;
}

pid_t influxd_start(const char *listener, int port) {
    influx_port = free_port();
    write_file(scratch("influx.conf"),
               "reporting-enabled = false\nreporting-disabled = true\n"
               "bind-address = \"127.0.0.1:%d\"\n[meta]\ndir = \"%s\"\n"
               "[data]\ndir = \"%s\"\nwal-dir = \"%s\"\n[monitor]\nstore-enabled = false\n"
               "[http]\nbind-address = \"127.0.0.1:%d\"\nlog-enabled = false\n%s",
               free_port(), scratch("influx/meta"), scratch("influx/data"), scratch("influx/wal"),
               influx_port, listener);
    pid_t pid =
        start("exec influxd -config %s >%s 2>&1", scratch("influx.conf"), scratch("influx.log"));
    WAIT_UNTIL(listens("udp", port) && listens("tcp", influx_port));
    return pid;
}

char *stores_start(void) {
    write_file(scratch("carbon/storage-schemas.conf"),
               "[all]\npattern = .*\nretentions = 1s:10m\n");
    int carbon = carbon_start(), influx = free_port();
    /* It knows only the project's own types.db, as on a host without collectd. */
    influxd_start(format("[[collectd]]\nenabled = true\nbind-address = \"127.0.0.1:%d\"\n"
                         "database = \"collectd\"\ntypesdb = \"%s\"\nbatch-timeout = \"200ms\"\n"
                         "security-level = \"none\"\n",
                         influx, absolute("types.db")),
                  influx);
    return format("LoadPlugin rrdtool\n<Plugin rrdtool>\nDataDir \"%s\"\nRRATimespan 600\n"
                  "RRARows 600\n</Plugin>\n"
                  "<LoadPlugin write_graphite>\nFlushInterval 1\n</LoadPlugin>\n"
                  "<Plugin write_graphite>\n<Node \"carbon\">\nHost \"127.0.0.1\"\nPort \"%d\"\n"
                  "</Node>\n</Plugin>\n"
                  "<LoadPlugin network>\nFlushInterval 1\n</LoadPlugin>\n"
                  "<Plugin network>\nServer \"127.0.0.1\" \"%d\"\n</Plugin>\n",
                  scratch("rrd"), carbon, influx);
}

struct points rrd_points(const char *series) {
    /* From a copy, since rrdtool's lock would make collectd drop an update. */
    return points_parse(try_run("cp %s %s 2>/dev/null && rrdtool fetch %s AVERAGE -r 1 -s -300 | "
                                "sed -n '/nan/d; s/: /,/p'",
                                scratch("rrd/" TEST_HOST "/%s.rrd", series), scratch("copy.rrd"),
                                scratch("copy.rrd")));
}

struct points whisper_points(const char *series) {
    return points_parse(try_run("whisper-fetch --from=$(($(date +%%s) - 300)) %s 2>/dev/null | "
                                "sed -n '/None/d; s/\\t/,/p'",
                                scratch("whisper/" TEST_HOST "/%s.wsp", series)));
}

char *influx_query(const char *query) {
    write_file(scratch("query"), "%s", query);
    return try_run("curl -s --noproxy '*' -G 'http://127.0.0.1:%d/query?db=collectd&epoch=ms' "
                   "--data-urlencode q@%s",
                   influx_port, scratch("query"));
}

struct points influx_points(const char *format, ...) {
    char query[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(query, sizeof query, format, arguments);
    va_end(arguments);
    write_file(scratch("answer"), "%s", influx_query(query));
    return points_parse(
        run("jq -r '.results[0].series[0].values[]? | \"\\(.[0] / 1000),\\(.[1])\"' %s",
            scratch("answer")));
}

size_t influx_count(void) {
    write_file(scratch("answer"), "%s", influx_query("SELECT count(value) FROM /^accel/"));
    return strtoul(run("jq '[.results[0].series[]?.values[0][1]] | add' %s", scratch("answer")),
                   NULL, 10);
}

char *http_get(int port, const char *path, const char *parameters) {
    const char *options = "";
    char *rest = replaced(replaced(parameters, "\\", "\\\\"), "\"", "\\\"");
    while (*rest)
        options = format("%sdata-urlencode = \"%s\"\n", options, text_cut(&rest, '\n'));
    write_file(scratch("curl"), "%s", options);
    return try_run("curl -s --noproxy '*' -G -K %s 'http://127.0.0.1:%d/%s'", scratch("curl"), port,
                   path);
}

pid_t prometheus_start(const char *flags) {
    prometheus_port = free_port();
    pid_t pid = start("cd %s && exec prometheus --config.file=prometheus.yml "
                      "--storage.tsdb.path=data --web.listen-address=127.0.0.1:%d %s >log 2>&1",
                      scratch("prometheus"), prometheus_port, flags);
    WAIT_UNTIL(strstr(http_get(prometheus_port, "-/ready", ""), "is Ready"));
    return pid;
}

char *prometheus_ask(const char *path, const char *parameters) {
    return http_get(prometheus_port, format("api/v1/%s", path), parameters);
}

pid_t prometheus_backfill(pid_t pid, const char *rules, long from_s, long to_s, const char *flags) {
    run("no_proxy='*' promtool tsdb create-blocks-from rules -q --url=http://127.0.0.1:%d "
        "--start=%ld --end=%ld --output-dir=%s %s 2>%s || { grep -v level=info %s >&2; false; }",
        prometheus_port, from_s, to_s, scratch("prometheus/new"), rules, scratch("backfill.log"),
        scratch("backfill.log"));
    stop(pid, SIGKILL);
    run("cd %s && mv new/* data", scratch("prometheus"));
    return prometheus_start(flags);
}
