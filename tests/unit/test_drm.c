/* DRM clients, in a made-up /proc. Each test has buses of its own, since clients are remembered. */
#include "backends/process/drm.h"
#include "tests/support/fake_proc.h"
#include "tests/support/probe.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define XE_COMPUTE "drm-cycles-ccs:\t%d\ndrm-total-cycles-ccs:\t%d\n"

static struct sample sample;
static char bus[2][16];

static int set_up(void **state) {
    static unsigned next_bus;
    if (test_setup(state))
        return -1;
    settings = (struct settings){.groups = DEFAULT_GROUPS, .sysroot = scratch("root")};
    for (unsigned i = 0; i < 2; i++) {
        text_format(bus[i], sizeof bus[i], "0000:%02x:00.0", ++next_bus);
        fake_drm_node(format("renderD%u", 128 + i), bus[i]);
    }
    write_file(scratch("root/proc/uptime"), "1 1\n");
    drm_refresh(); /* forgets the last test's processes */
    return 0;
}

static struct fake_client xe(unsigned device, unsigned id) {
    return (struct fake_client){format("renderD%u", 128 + device), "xe", bus[device], id};
}

static void report(unsigned device) {
    sample_free(&sample);
    sample = (struct sample){0};
    drm_report(&sample, bus[device], true);
}

static void read_first_device(void) {
    drm_refresh();
    report(0);
}

static const struct process *process(uint32_t pid) {
    for (size_t i = 0; i < sample.process_count; i++)
        if (sample.processes[i].pid == pid)
            return &sample.processes[i];
    give_up(__FILE__, __LINE__, "no process %u", pid);
}

static void start_processes(uint32_t first, uint32_t last) {
    for (uint32_t pid = first; pid <= last; pid++) {
        fake_process(pid, 1000, "job", NULL);
        fake_descriptor(pid, 0, "/dev/null");
    }
}

static void shared_client_counts_once_on_each_device(void **state) {
    (void)state;
    start_processes(10, 12);
    fake_drm_client(10, 3, xe(0, 7), "drm-resident-vram0:\t4 KiB\n");
    fake_drm_client(10, 4, xe(0, 7), "drm-resident-vram0:\t4 KiB\n");
    fake_drm_client(10, 5, xe(0, 8), "drm-resident-vram0:\t1 KiB\n");
    fake_drm_client(11, 3, xe(0, 7), "drm-resident-vram0:\t4 KiB\n");
    fake_drm_client(12, 3, xe(1, 7), "drm-resident-vram0:\t2 KiB\n");
    read_first_device();
    assert_near(reading_of(&sample, SERIES_PROCESSES), 1, 0);
    assert_near(process(10)->memory, 5120, 0);
    report(1);
    assert_near(process(12)->memory, 2048, 0);

    fake_exit(10);
    read_first_device();
    assert_int_equal(sample.process_count, 1);
    assert_near(process(11)->memory, 4096, 0);
}

static void primary_node_belongs_to_the_compositor_and_not_to_systemd(void **state) {
    (void)state;
    struct fake_client display = {"card0", "xe", bus[0], 1};
    fake_drm_node("card0", bus[0]);
    start_processes(1, 2);
    fake_drm_client(1, 3, display, "\n");
    fake_drm_client(2, 3, display, "\n");
    read_first_device();
    assert_int_equal(sample.process_count, 1);
    assert_near(process(2)->memory, NAN, 0);
}

static void write_xe_load(uint32_t pid, int compute, int video, int total) {
    fake_drm_client(pid, 3, xe(0, pid),
                    XE_COMPUTE "drm-engine-capacity-ccs:\t4\ndrm-cycles-vcs:\t%d\n"
                               "drm-total-cycles-vcs:\t%d\ndrm-engine-capacity-vcs:\t3\n"
                               "drm-cycles-vecs:\t0\ndrm-total-cycles-vecs:\t%d\n",
                    compute, total, video, total, total);
}

static void load_is_the_busiest_class_and_adds_up_over_clients(void **state) {
    (void)state;
    start_processes(10, 11);
    write_xe_load(10, 5000, 0, 1000);
    write_xe_load(11, 0, 0, 1000);
    read_first_device();
    assert_near(process(10)->utilization, NAN, 0);
    assert_int_equal(sample.readings[SERIES_UTILIZATION].status, STATUS_FAILED);

    write_xe_load(10, 7000, 0, 2000);
    write_xe_load(11, 400, 1200, 2000);
    read_first_device();
    assert_near(process(10)->utilization, 50, 1e-9);
    assert_near(process(11)->utilization, 40, 1e-9);
    assert_near(reading_of(&sample, SERIES_UTILIZATION), 60, 1e-9);
    assert_near(reading_of(&sample, SERIES_ENGINE_COMPUTE), 60, 1e-9);
    assert_near(reading_of(&sample, SERIES_ENGINE_MEDIA), 30, 1e-9);
    assert_int_equal(sample.readings[SERIES_ENGINE_RENDER].status, STATUS_UNSUPPORTED);

    fake_exit(10);
    write_xe_load(11, 800, 1200, 3000);
    read_first_device();
    assert_near(reading_of(&sample, SERIES_UTILIZATION), 10, 1e-9);

    fake_close(11, 3);
    read_first_device();
    assert_near(reading_of(&sample, SERIES_PROCESSES), 0, 0);
    assert_near(reading_of(&sample, SERIES_ENGINE_COMPUTE), 0, 0);
}

static void counter_that_steps_back_is_held(void **state) {
    (void)state;
    static const struct {
        int busy, total;
        double percent;
    } steps[] = {
        {500, 1000, NAN}, {400, 2000, 0}, {600, 3000, 10}, {700, 3000, NAN}, {9000, 4000, 100}};
    start_processes(10, 10);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        fake_drm_client(10, 3, xe(0, 1), XE_COMPUTE, steps[i].busy, steps[i].total);
        read_first_device();
        assert_near(process(10)->utilization, steps[i].percent, 1e-9);
    }
}

static void nanoseconds_are_divided_by_the_time_between_reads(void **state) {
    (void)state;
    struct fake_client client = {"renderD128", "amdgpu", bus[0], 1};
    start_processes(10, 10);
    fake_drm_client(10, 3, client, "\n"); /* amdgpu lists no engine until it has been used */
    uint64_t outer_ns = now_ns();
    read_first_device();
    uint64_t inner_ns = now_ns();
    fake_drm_client(10, 3, client, "drm-engine-gfx:\t1000 ns\n");
    inner_ns = now_ns() - inner_ns;
    read_first_device();
    outer_ns = now_ns() - outer_ns;
    assert_in_range(100 * 1000 / process(10)->utilization, inner_ns, outer_ns);
    assert_near(reading_of(&sample, SERIES_ENGINE_RENDER), process(10)->utilization, 1e-9);
}

static void old_kernel_gives_processes_but_no_load(void **state) {
    (void)state;
    start_processes(10, 11);
    for (uint32_t pid = 10; pid <= 11; pid++) {
        fake_descriptor(pid, 3, "/dev/dri/renderD128");
        write_file(scratch("root/proc/%u/fdinfo/3", pid), "pos:\t0\n");
    }
    read_first_device();
    read_first_device();
    assert_near(reading_of(&sample, SERIES_PROCESSES), 2, 0);
    assert_near(process(10)->utilization, NAN, 0);
    assert_int_equal(sample.readings[SERIES_UTILIZATION].status, STATUS_UNSUPPORTED);
}

static void partition_node_is_placed_by_its_fdinfo(void **state) {
    (void)state;
    start_processes(10, 10);
    fake_drm_client(10, 3, (struct fake_client){"renderD135", "amdgpu", bus[1], 1}, "\n");
    read_first_device();
    assert_int_equal(sample.process_count, 0);
    report(1);
    assert_int_equal(sample.process_count, 1);
}

static int watch_opens(const char *path) {
    int watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    REQUIRE(inotify_add_watch(watch, path, IN_OPEN) >= 0);
    return watch;
}

static bool was_opened(int watch) {
    char events[4096];
    bool opened = read(watch, events, sizeof events) > 0;
    close(watch);
    return opened;
}

static void fdinfo_of_a_device_that_is_not_reported_stays_unread(void **state) {
    (void)state;
    start_processes(10, 10);
    fake_drm_client(10, 3, xe(0, 1), "\n");
    fake_drm_client(10, 4, xe(1, 2), "\n");
    drm_refresh();
    fake_drm_client(10, 3, xe(1, 3), "\n");
    int watch = watch_opens(scratch("root/proc/10/fdinfo"));
    report(0);
    read_first_device();
    assert_false(was_opened(watch));
    watch = watch_opens(scratch("root/proc/10/fdinfo"));
    report(1);
    assert_true(was_opened(watch));
}

static void skipped_groups_cost_no_search(void **state) {
    (void)state;
    start_processes(10, 10);
    fake_drm_client(10, 3, xe(0, 1), XE_COMPUTE, 0, 1000);
    settings.groups = GROUP_BIT(GROUP_POWER);
    int watch = watch_opens(scratch("root/proc"));
    read_first_device();
    assert_false(was_opened(watch));

    settings.groups = GROUP_BIT(GROUP_UTILIZATION);
    read_first_device();
    fake_drm_client(10, 3, xe(0, 1), XE_COMPUTE, 250, 2000);
    read_first_device();
    assert_near(reading_of(&sample, SERIES_UTILIZATION), 25, 1e-9);
    assert_int_equal(sample.process_count, 0);
}

static void closed_process_denies_the_list_without_privilege(void **state) {
    (void)state;
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct held[2] = {0}, dropped[2];
    start_processes(10, 12);
    REQUIRE(chmod(scratch("root/proc/11/fd"), 0) == 0 && syscall(SYS_capget, &header, held) == 0);
    memcpy(dropped, held, sizeof held);
    dropped->effective = 0;
    REQUIRE(syscall(SYS_capset, &header, dropped) == 0);
    read_first_device();
    REQUIRE(syscall(SYS_capset, &header, held) == 0);
    REQUIRE(chmod(scratch("root/proc/11/fd"), 0755) == 0);
    assert_int_equal(sample.readings[SERIES_PROCESSES].status, STATUS_DENIED);
    assert_int_equal(sample.readings[SERIES_UTILIZATION].status, STATUS_DENIED);
    read_first_device();
    assert_near(reading_of(&sample, SERIES_PROCESSES), 0, 0);
}

static void one_odd_process_does_not_blank_the_list(void **state) {
    (void)state;
    start_processes(10, 11);
    fake_drm_client(10, 3, xe(0, 1), "\n");
    write_file(scratch("root/proc/12/fd"), "not a folder");
    read_first_device();
    assert_near(reading_of(&sample, SERIES_PROCESSES), 1, 0);
}

static void proc_of_a_container_is_not_the_whole_list(void **state) {
    (void)state;
    start_processes(1, 1);
    REQUIRE(mkdir(scratch("root/proc/1/ns"), 0755) == 0);
    REQUIRE(symlink("pid:[4026532999]", scratch("root/proc/1/ns/pid")) == 0);
    read_first_device();
    assert_int_equal(sample.readings[SERIES_PROCESSES].status, STATUS_DENIED);
}

/* 300 processes of 100 descriptors. They share one folder, so opening it counts the searches. */
static void start_crowd(void) {
    start_processes(1000, 1000);
    for (unsigned fd = 1; fd < 100; fd++)
        fake_descriptor(1000, fd, "socket:[1]");
    for (uint32_t pid = 1001; pid < 1300; pid++)
        REQUIRE(symlink("1000", scratch("root/proc/%u", pid)) == 0);
}

static size_t searches_in_a_read(void) {
    static char events[1 << 16];
    int watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    /* Equal events in a row would be merged. */
    REQUIRE(inotify_add_watch(watch, scratch("root/proc/1000/fd"), IN_OPEN | IN_CLOSE) >= 0);
    read_first_device();
    ssize_t length = read(watch, events, sizeof events);
    close(watch);
    return length > 0 ? (size_t)length / sizeof(struct inotify_event) / 2 : 0;
}

static void set_change_time(uint32_t pid, time_t seconds) {
    const struct timespec times[2] = {{seconds, 0}, {seconds, 0}};
    REQUIRE(utimensat(AT_FDCWD, scratch("root/proc/%u/fd", pid), times, 0) == 0);
}

static void steady_read_searches_under_a_tenth_of_the_host(void **state) {
    (void)state;
    start_crowd();
    assert_int_equal(searches_in_a_read(), 300);
    for (int i = 0; i < 4; i++)
        assert_in_range(searches_in_a_read(), 1, 6);
    for (int i = 0; i < 4; i++) {
        set_change_time(1000, i);
        assert_in_range(searches_in_a_read(), 7, 29);
    }
}

static size_t reads_until(size_t processes) {
    size_t reads = 0;
    for (; sample.process_count < processes && reads < 100; reads++)
        read_first_device();
    return reads;
}

static void new_client_is_found_within_the_stated_bounds(void **state) {
    (void)state;
    start_crowd();
    start_processes(2000, 2001);
    set_change_time(2000, 1);
    set_change_time(2001, 1);
    read_first_device();

    start_processes(2002, 2002);
    fake_drm_client(2002, 3, xe(0, 1), "\n");
    assert_int_equal(reads_until(1), 1);
    fake_drm_client(2000, 3, xe(0, 2), "\n");
    assert_in_range(reads_until(2), 1, 3);
    fake_drm_client(2001, 0, xe(0, 3), "\n"); /* in another descriptor's place: no sign */
    set_change_time(2001, 1);
    assert_in_range(reads_until(3), 1, 64);
}

static void a_client_is_found_within_two_minutes_on_a_host_that_keeps_changing(void **state) {
    (void)state;
    static const unsigned intervals_s[] = {10, 30, 60, 300};
    start_crowd();
    start_processes(2000, 2000);
    for (unsigned fd = 1; fd < 3000; fd++)
        fake_descriptor(2000, fd, "socket:[1]");
    read_first_device();
    for (unsigned i = 0; i < COUNT_OF(intervals_s); i++) {
        settings.interval_ns = intervals_s[i] * SECOND_NS;
        fake_drm_client(2000, 3000 + i, xe(0, 1 + i), "drm-resident-vram0:\t1 KiB\n");
        set_change_time(2000, 1 + i);
        for (unsigned seconds = 0; seconds == 0 || seconds + intervals_s[i] < 120;
             seconds += intervals_s[i]) {
            set_change_time(1000, 1000 * i + seconds); /* the crowd takes up the budget */
            read_first_device();
        }
        assert_near(process(2000)->memory, 1024 * (i + 1), 0);
    }
}

static void host_memory_counts_on_a_gpu_that_shares_it(void **state) {
    (void)state;
    start_processes(10, 10);
    fake_drm_client(
        10, 3, (struct fake_client){"renderD128", "amdgpu", bus[0], 1},
        "drm-memory-vram:\t7 MiB\ndrm-memory-gtt: \t24664 MiB\ndrm-resident-gtt:\t24664 MiB\n");
    read_first_device();
    assert_near(process(10)->memory, 7 * 0x1p20, 0);
    sample_free(&sample);
    sample = (struct sample){.shares_memory = true};
    drm_report(&sample, bus[0], false);
    assert_near(process(10)->memory, 24671 * 0x1p20, 0);
}

static void a_new_client_in_each_interval_is_measured_from_zero(void **state) {
    (void)state;
    start_processes(10, 10);
    fake_drm_client(10, 3, xe(0, 10), XE_COMPUTE, 100, 1000);
    read_first_device();
    for (unsigned pid = 11; pid < 14; pid++) {
        fake_exit(pid - 1);
        start_processes(pid, pid);
        fake_drm_client(pid, 3, xe(0, pid), XE_COMPUTE, 400, 1000 * ((int)pid - 9));
        read_first_device();
        assert_near(process(pid)->utilization, 40, 1e-9);
        assert_near(reading_of(&sample, SERIES_UTILIZATION), 40, 1e-9);
    }

    /* In an old process, whose descriptors were all known. */
    fake_drm_client(13, 3, xe(0, 20), XE_COMPUTE, 250, 5000);
    read_first_device();
    assert_near(reading_of(&sample, SERIES_UTILIZATION), 25, 1e-9);

    /* After a read without clients, the interval's cycles come from the clock's rate. */
    fake_exit(13);
    read_first_device();
    start_processes(14, 14);
    fake_drm_client(14, 3, xe(0, 21), XE_COMPUTE, 1, 7000);
    read_first_device();
    assert_true(reading_of(&sample, SERIES_UTILIZATION) > 0);
}

static void a_new_clients_nanoseconds_are_divided_by_the_whole_interval(void **state) {
    (void)state;
    uint64_t outer_ns = now_ns();
    read_first_device();
    uint64_t inner_ns = now_ns();
    start_processes(10, 10);
    fake_drm_client(10, 3, (struct fake_client){"renderD128", "i915", bus[0], 1},
                    "drm-engine-video:\t1000 ns\n");
    inner_ns = now_ns() - inner_ns;
    read_first_device();
    assert_in_range(100 * 1000 / reading_of(&sample, SERIES_UTILIZATION), inner_ns,
                    now_ns() - outer_ns);
}

static void work_that_may_be_older_than_the_interval_is_not_put_into_it(void **state) {
    (void)state;
    struct fake_client client = {"renderD128", "i915", bus[0], 1};
    start_processes(10, 10);
    read_first_device();
    fake_drm_client(10, 3, client, "drm-engine-video:\t1000 ns\n");
    drm_refresh(); /* a read in which the device is asleep */
    read_first_device();
    assert_status(&sample, UTILIZATION, FAILED);

    client.id++; /* an hour of work, which a new process can only have inherited */
    start_processes(11, 11);
    fake_drm_client(11, 3, client, "drm-engine-video:\t3600000000000 ns\n");
    read_first_device();
    assert_status(&sample, UTILIZATION, FAILED);
}

static void a_client_that_was_overlooked_is_not_taken_for_new(void **state) {
    (void)state;
    start_crowd();
    start_processes(2000, 2000);
    set_change_time(2000, 1);
    read_first_device();
    read_first_device();
    fake_drm_client(2000, 0, (struct fake_client){"renderD128", "i915", bus[0], 1},
                    "drm-engine-video:\t1000 ns\n");
    set_change_time(2000, 1);
    assert_in_range(reads_until(1), 2, 64);
    assert_status(&sample, UTILIZATION, FAILED);
}

#define DRM_TEST(function) cmocka_unit_test_setup_teardown(function, set_up, test_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        DRM_TEST(shared_client_counts_once_on_each_device),
        DRM_TEST(primary_node_belongs_to_the_compositor_and_not_to_systemd),
        DRM_TEST(load_is_the_busiest_class_and_adds_up_over_clients),
        DRM_TEST(counter_that_steps_back_is_held),
        DRM_TEST(nanoseconds_are_divided_by_the_time_between_reads),
        DRM_TEST(old_kernel_gives_processes_but_no_load),
        DRM_TEST(partition_node_is_placed_by_its_fdinfo),
        DRM_TEST(fdinfo_of_a_device_that_is_not_reported_stays_unread),
        DRM_TEST(skipped_groups_cost_no_search),
        DRM_TEST(closed_process_denies_the_list_without_privilege),
        DRM_TEST(one_odd_process_does_not_blank_the_list),
        DRM_TEST(proc_of_a_container_is_not_the_whole_list),
        DRM_TEST(steady_read_searches_under_a_tenth_of_the_host),
        DRM_TEST(new_client_is_found_within_the_stated_bounds),
        DRM_TEST(a_client_is_found_within_two_minutes_on_a_host_that_keeps_changing),
        DRM_TEST(host_memory_counts_on_a_gpu_that_shares_it),
        DRM_TEST(a_new_client_in_each_interval_is_measured_from_zero),
        DRM_TEST(a_new_clients_nanoseconds_are_divided_by_the_whole_interval),
        DRM_TEST(work_that_may_be_older_than_the_interval_is_not_put_into_it),
        DRM_TEST(a_client_that_was_overlooked_is_not_taken_for_new),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
