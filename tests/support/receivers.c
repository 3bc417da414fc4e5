#include "tests/support/receivers.h"

#include <sys/socket.h>
#include <sys/un.h>

/* A file that no longer has `old` must not be run: it would name some other address or folder. */
static char *swapped(const char *text, const char *old, const char *with) {
    assert_contains(text, old);
    return replaced(text, old, with);
}

static char *shipped(const char *store, const char *file, const char *usual_port, int port) {
    char *text = read_file(format("conf/%s/%s", store, file));
    text = swapped(text, format("%s.example.com", store), "127.0.0.1");
    return swapped(text, usual_port, format("%d", port));
}

struct receiver receiver_graphite(void) {
    run("mkdir -p %s && cp conf/graphite/storage-*.conf %s", scratch("carbon"), scratch("carbon"));
    int port = carbon_start();
    return (struct receiver){shipped("graphite", "sender.conf", "2003", port), port, 0};
}

struct receiver receiver_influxdb(void) {
    int port = free_port();
    const char *listener = swapped(shipped("influxdb", "listener.toml", "25826", port),
                                   "/usr/share/collectd", absolute("."));
    return (struct receiver){shipped("influxdb", "sender.conf", "25826", port), port,
                             influxd_start(listener, port)};
}

struct receiver receiver_prometheus(const char *interval) {
    int port = free_port();
    const char *const files[][2] = {
        {"scrape.yml", "prometheus.yml"}, {"rules.yml", "rules.yml"}, {"alerts.yml", "alerts.yml"}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *text = read_file(format("conf/prometheus/%s", files[i][0]));
        if (i == 0)
            text = swapped(text, "node1.example.com:9103", format("127.0.0.1:%d", port));
        write_file(scratch("prometheus/%s", files[i][1]), "%s",
                   swapped(text, "interval: 10s", format("interval: %s", interval)));
    }
    const char *sender = read_file("conf/prometheus/sender.conf");
    sender = swapped(sender, "node1.example.com", "127.0.0.1");
    return (struct receiver){swapped(sender, "9103", format("%d", port)), port, 0};
}

struct receiver receiver_central(void) {
    int port = free_port();
    const char *plugins = shipped("central", "receiver.conf", "25826", port);
    plugins = swapped(plugins, "/var/lib/collectd/rrd", scratch("rrd"));
    plugins = swapped(plugins, "/run/collectd-unixsock", scratch("central.sock"));
    pid_t pid = collectd_start("central", plugins);
    close(collectd_connect(scratch("central.sock")));
    WAIT_UNTIL(listens("udp", port));
    return (struct receiver){shipped("central", "sender.conf", "25826", port), port, pid};
}

char *central_complaints(void) {
    /* Only root may give the socket to the group root. */
    return run("sed -En '/chown/d; /\\[(error|warning|notice)\\]|not found/p' %s",
               scratch("central.log"));
}

pid_t collectd_start(const char *name, const char *plugins) {
    const char *path = scratch("%s/collectd.conf", name);
    write_file(path,
               "Hostname \"%s\"\nFQDNLookup false\nBaseDir \"%s\"\nLoadPlugin logfile\n"
               "<Plugin logfile>\nFile stdout\nPrintSeverity true\n</Plugin>\n%s",
               name, scratch("%s", name), plugins);
    return start("exec /usr/sbin/collectd -f -C %s >%s 2>&1", path, scratch("%s.log", name));
}

int collectd_connect(const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    text_copy(address.sun_path, sizeof address.sun_path, path);
    WAIT_UNTIL(connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
    return fd;
}

void collectd_command(int socket, const char *format, ...) {
    char command[512], answer[512] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    REQUIRE(dprintf(socket, "%s\n", command) > 0 && read(socket, answer, sizeof answer - 1) > 0);
    if (!text_starts(answer, "0 "))
        fail_msg("%s: %s", command, answer);
}

int graphite_web_start(void) {
    int port = free_port();
    const char *folder = scratch("web");
    write_file(scratch("web/settings_of_test.py"),
               "SECRET_KEY = 'test'\nTIME_ZONE = 'UTC'\nCARBONLINK_HOSTS = []\n"
               "TAGDB = 'graphite.tags.base.DummyTagDB'\nWHISPER_DIR = '%s'\n"
               "CONF_DIR = STORAGE_DIR = LOG_DIR = '%s'\nSTANDARD_DIRS = [WHISPER_DIR]\n",
               scratch("whisper"), folder);
    start("PYTHONPATH=%s GRAPHITE_SETTINGS_MODULE=settings_of_test exec graphite-manage runserver "
          "--noreload 127.0.0.1:%d >%s 2>&1",
          folder, port, scratch("web.log"));
    return port;
}
