/* soak READS INTERVAL PLUGIN_FOLDER [WRAPPER]: a real collectd reads every backend through a storm
 * of faults, and then through milder ones that let the same probes live to the end. A wrapper, such
 * as valgrind, goes before collectd's command; memory is then not judged. */
#include "tests/soak/checker.h"
#include "tests/soak/world.h"
#include "tests/support/daemon.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>

/* The backends that the world has devices for come first. */
#define SOAKED_COUNT (VENDOR_amd_counters + 1)
#define STEP_MS 50
#define LEDGER_EVERY 5 /* reads */
#define LOOKS 60
#define LOOK_MS 17
/* A leak of the smallest block, 32 bytes, at each read would be more than twice as much. */
#define SLACK_KIB 128
#define SLACK_DESCRIPTORS                                                                        \
    1                      /* a probe reopens /proc at each read, and a look may fall in between \
                            */
#define BUSY_SLACK_KIB 512 /* for collectd, with values in its queue */

static uint64_t wanted_reads;
static const char *wrapper = "";
static struct daemon collectd = {.backends = "nvidia amd intel ascend",
                                 .options =
                                     "ReportJobs true\nMaxNames 8\nCollect profile\n"
                                     "<Backend amd>\nCounters SQ_WAVES GRBM_COUNT\n</Backend>\n"};
static struct world world = {.seed = 1};
static struct checker *checker;

struct size {
    long pid;
    uint64_t kib, descriptors;
};

/* The probes, and then collectd. */
struct sizes {
    struct size of[SOAKED_COUNT + 1];
};

static void start_collectd(void) {
    write_bytes(scratch("checker"), &(struct checker){0}, sizeof *checker);
    int fd = open(scratch("checker"), O_RDONLY | O_CLOEXEC);
    checker = mmap(NULL, sizeof *checker, PROT_READ, MAP_SHARED, fd, 0);
    REQUIRE(checker != MAP_FAILED && close(fd) == 0);
    collectd.options = format("%sTimeout %d", collectd.options, *wrapper ? 20 : 5);
    for (enum vendor_id id = 0; id < SOAKED_COUNT; id++)
        if (!vendor_is_add_on(id))
            collectd.options = format("%s\n<Backend %s>\nInterval %g\n</Backend>", collectd.options,
                                      vendors[id].name, collectd.interval_s);
    collectd.interval_s *= LEDGER_EVERY;
    collectd.extra =
        format("WriteThreads 1\nPluginDir \"%s\"\nLoadPlugin checker", absolute("build/soak"));
    daemon_configure(&collectd);
    unsetenv("SIM_CALLS");
    setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0", 1); /* cached blocks count as in use */
    /* No csv files, and none of collectd's warnings about so short an interval. */
    run("sed -i '/^LoadPlugin load/,/^<.Plugin>/d; s/^LogLevel.*/LogLevel err/' %s",
        scratch("collectd.conf"));
    collectd.pid = start("exec %s /usr/sbin/collectd -f -C %s >%s 2>&1", wrapper,
                         scratch("collectd.conf"), scratch("stderr"));
}

static uint64_t reads(void) {
    uint64_t sum = 0;
    for (enum vendor_id id = 0; id < SOAKED_COUNT; id++)
        sum += checker->reads[id];
    return sum;
}

static void live_until(uint64_t count, enum weather weather) {
    while (reads() < count) {
        uint64_t before = reads();
        WAIT_UNTIL((world_step(&world, weather), poll(NULL, 0, STEP_MS), reads() > before));
    }
}

/* Backends and devices that were set aside come back within their back-off. */
static void await_every_backend(void) {
    world_step(&world, CALM);
    for (enum vendor_id id = 0; id < SOAKED_COUNT; id++) {
        uint64_t before = checker->reads[id];
        WAIT_UNTIL(checker->reads[id] > before + 10);
    }
}

/* The least of many looks, since a read in progress holds files and memory for a moment. Memory is
 * collectd's heap in use, or a probe's anonymous pages. */
static struct size least_size(long pid) {
    struct size size = {pid, UINT64_MAX, UINT64_MAX};
    for (int look = 0; look < LOOKS; look++, poll(NULL, 0, LOOK_MS)) {
        const char *pages = strstr(read_file(format("/proc/%ld/status", pid)), "RssAnon:");
        glob_t fds;
        REQUIRE(pages && glob(format("/proc/%ld/fd/*", pid), 0, NULL, &fds) == 0);
        size.kib =
            min_u64(size.kib, pid == collectd.pid ? checker->heap_bytes >> 10
                                                  : strtoull(pages + strlen("RssAnon:"), NULL, 10));
        size.descriptors = min_u64(size.descriptors, fds.gl_pathc);
        globfree(&fds);
    }
    return size;
}

/* The ledger trails the devices by a read, so they are compared while all is paused. Gives
 * collectd's size then. */
static struct size check_ledger(void) {
    _Atomic uint64_t *energy_mj = checker->energy_mj;
    run("build/accel-probe pause --pause-file %s", scratch("pause"));
    WAIT_UNTIL(checker->paused == SOAKED_COUNT);
    WAIT_UNTIL(energy_mj[PAYER_USERS] == energy_mj[PAYER_DEVICES] &&
               energy_mj[PAYER_JOBS] == energy_mj[PAYER_DEVICES]);
    print_message("after %" PRIu64 " reads, devices, users and jobs each have %" PRIu64 " mJ\n",
                  reads(), energy_mj[PAYER_DEVICES]);
    struct size size = least_size(collectd.pid);
    REQUIRE(energy_mj[PAYER_DEVICES] > 0 && unlink(scratch("pause")) == 0);
    return size;
}

static struct sizes measure(void) {
    struct sizes sizes;
    await_every_backend();
    for (enum vendor_id id = 0; id < SOAKED_COUNT; id++)
        sizes.of[id] = least_size(strtol(daemon_probes(&collectd, vendors[id].name), NULL, 10));
    sizes.of[SOAKED_COUNT] = least_size(collectd.pid);
    return sizes;
}

static bool is_flat(const char *name, struct size from, struct size to, uint64_t slack_kib) {
    print_message("%-18s %" PRIu64 " -> %" PRIu64 " KiB, %" PRIu64 " -> %" PRIu64
                  " descriptors%s\n",
                  name, from.kib, to.kib, from.descriptors, to.descriptors,
                  from.pid == to.pid ? "" : ", but it was replaced");
    return from.pid == to.pid && to.kib <= from.kib + slack_kib &&
           to.descriptors <= from.descriptors + SLACK_DESCRIPTORS;
}

/* Lives through that share of the reads; a pause then ends every back-off. */
static struct size weather_storm(uint64_t percent) {
    live_until(wanted_reads * percent / 100, STORM);
    world_step(&world, CALM);
    struct size paused = check_ledger();
    await_every_backend();
    return paused;
}

static void check_flatness(void) {
    struct size paused = weather_storm(15);
    struct sizes early = measure();
    weather_storm(50);
    live_until(wanted_reads * 55 / 100, ROUGH);
    struct sizes middle = measure();
    live_until(wanted_reads, ROUGH);
    struct sizes late = measure();
    bool flat = is_flat("collectd", early.of[SOAKED_COUNT], late.of[SOAKED_COUNT], BUSY_SLACK_KIB);
    for (enum vendor_id id = 0; id < SOAKED_COUNT; id++)
        flat &=
            is_flat(format("%s probe", vendors[id].name), middle.of[id], late.of[id], SLACK_KIB);
    flat &= is_flat("collectd paused", paused, check_ledger(), SLACK_KIB);
    assert_true(flat);
}

static void nothing_grows_and_the_ledger_adds_up(void **state) {
    (void)state;
    world_begin(&world);
    start_collectd();
    await_every_backend();
    if (*wrapper) {
        weather_storm(70);
        live_until(wanted_reads, ROUGH);
        check_ledger();
    } else
        check_flatness();
    assert_int_equal(stop(collectd.pid, SIGTERM), 0);
    for (enum vendor_id id = 0; id < SOAKED_COUNT; id++)
        print_message("%s: %" PRIu64 " reads\n", vendors[id].name, checker->reads[id]);
    print_message("%" PRIu64 " values of %" PRIu64 " series; %" PRIu64 " processes, %" PRIu64
                  " faults, %" PRIu64 " probes replaced\n",
                  checker->values, checker->series, world.processes, world.faults,
                  checker->restarts);
    assert_string_equal(run("sed -n /checker:/p %s | sed -n 1,10p", scratch("log")), "");
    assert_int_equal(checker->wrong, 0);
}

int main(int argc, char **argv) {
    if (argc < 4 || !text_u64(argv[1], UINT32_MAX, &wanted_reads)) {
        fputs("usage: soak READS INTERVAL PLUGIN_FOLDER [WRAPPER]\n", stderr);
        return 2;
    }
    collectd.interval_s = strtod(argv[2], NULL);
    collectd.plugin_folder = argv[3];
    wrapper = argc > 4 ? argv[4] : "";
    const struct CMUnitTest tests[] = {TEST(nothing_grows_and_the_ledger_adds_up)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
