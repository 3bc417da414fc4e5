#include "tests/support/probe.h"

#include "backends/probe/collect.h"

#include <glob.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

static pid_t host;
static int channel;
static struct answer answer;
static struct buffer records;
static struct events events;

static void apply(const char *options) {
    for (char *rest = format("%s", options); *rest;) {
        char *value = text_cut(&rest, ' ');
        size_t at = vendor_option_find(&vendors[settings.vendor], text_cut(&value, '='));
        REQUIRE(at < MAX_OPTIONS);
        settings.options[at] = value;
    }
}

static _Noreturn void serve_reads(void) {
    static struct progress progress;
    static const int handled_by_cmocka[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS};
    for (size_t i = 0; i < COUNT_OF(handled_by_cmocka); i++)
        signal(handled_by_cmocka[i], SIG_DFL);
    settings.event_fd = channel;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    REQUIRE(freopen("/dev/null", "w", stdout));
    for (char byte; read(channel, &byte, 1) == 1;) {
        collect_list(&progress, &answer);
        for (uint32_t position = 0; position < answer.positions; position++)
            collect_device(&progress, &(struct request){.ignored = "", .refresh = byte == 'R'},
                           position, &answer);
        collect_encode(&answer, &records);
        buffer_write(&records, channel);
    }
    collect_close();
    _exit(0);
}

void probe_open(enum vendor_id vendor, const char *options) {
    probe_close();
    stand_ins_attach();
    settings =
        (struct settings){vendor, settings.groups, scratch("root"),
                          .interval_ns = settings.interval_ns, .allocation_dir = scratch("jobs")};
    apply(stand_in_options(vendor));
    apply(options);
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    fflush(NULL);
    host = fork();
    REQUIRE(host >= 0);
    channel = ends[host == 0];
    close(ends[host != 0]);
    if (host == 0)
        serve_reads();
    settings.groups = DEFAULT_GROUPS;
    settings.interval_ns = 0;
}

static const struct answer *ask(const char *request) {
    REQUIRE(send(channel, request, 1, MSG_NOSIGNAL) == 1);
    for (records.length = 0; !answer_complete(records.bytes, records.length);) {
        REQUIRE(buffer_reserve(&records, 4096));
        ssize_t length = read(channel, records.bytes + records.length, 4096);
        if (length <= 0) {
            close(channel);
            host = 0;
            give_up(__FILE__, __LINE__, "the backend crashed");
        }
        records.length += (size_t)length;
    }
    answer_free(&answer);
    events_free(&events);
    REQUIRE(events_decode(&records, &events) == 0);
    REQUIRE(answer_decode(records.bytes, records.length, &answer) && !answer.rejected);
    return &answer;
}

const struct answer *probe_read(void) {
    return ask("r");
}

const struct answer *probe_refresh(void) {
    return ask("R");
}

const struct events *probe_events(void) {
    return &events;
}

const struct sample *probe_sample(size_t index) {
    if (probe_read()->count <= index)
        give_up(__FILE__, __LINE__, "no device %zu: %s", index, answer.fault.why);
    return &answer.samples[index];
}

void probe_close(void) {
    pid_t ending = host;
    int status;
    if (!host)
        return;
    host = 0;
    shutdown(channel, SHUT_WR);
    REQUIRE(waitpid(ending, &status, 0) == ending && close(channel) == 0 && status == 0);
}

double reading_of(const struct sample *sample, enum series_id id) {
    const struct reading *reading = &sample->readings[id];
    return reading->status == STATUS_COUNT   ? (double)reading->count
           : reading->status == STATUS_VALUE ? reading->value
                                             : (double)NAN;
}

int watch_files(const char *folders) {
    int watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    glob_t found;
    REQUIRE(watch >= 0 && glob(folders, GLOB_BRACE | GLOB_ONLYDIR, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        REQUIRE(inotify_add_watch(watch, found.gl_pathv[i], IN_OPEN) >= 0);
    globfree(&found);
    return watch;
}

char *files_opened(int watch) {
    _Alignas(struct inotify_event) char bytes[4096];
    char *names = format("%s", "");
    for (ssize_t length; (length = read(watch, bytes, sizeof bytes)) > 0;)
        for (const char *at = bytes; at < bytes + length;) {
            const struct inotify_event *event = (const void *)at;
            if (!(event->mask & IN_ISDIR))
                names = format("%s%s\n", names, event->name);
            at += sizeof *event + event->len;
        }
    close(watch);
    return names;
}
