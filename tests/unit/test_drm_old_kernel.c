/* Finding DRM clients before Linux 6.2, where /proc/PID/fd does not show that it has changed. */
#include "backends/process/drm.h"
#include "tests/support/fake_proc.h"

#include <sys/stat.h>

#define BUS "0000:03:00.0"

/* Takes the C library's place. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
int fstatat(int folder, const char *path, struct stat *status, int flags) {
    (void)folder, (void)path, (void)flags;
    *status = (struct stat){.st_mode = S_IFDIR};
    return 0;
}

static size_t clients_after(unsigned reads) {
    size_t count = 0;
    while (reads--) {
        struct sample sample = {0};
        drm_refresh();
        drm_report(&sample, BUS, false);
        count = sample.process_count;
        sample_free(&sample);
    }
    return count;
}

static void new_client_is_found_in_five_reads_by_cpu_time_or_start_time(void **state) {
    (void)state;
    settings.sysroot = scratch("root");
    /* A crowd that keeps the sweep busy for longer than the test lasts. */
    fake_process(1000, 0, "crowd", NULL);
    for (unsigned fd = 0; fd < 100; fd++)
        fake_descriptor(1000, fd, "socket:[1]");
    for (uint32_t pid = 1001; pid < 1200; pid++)
        REQUIRE(symlink("1000", scratch("root/proc/%u", pid)) == 0);
    for (uint32_t pid = 2000; pid <= 2001; pid++)
        fake_process(pid, 1000, "job", NULL);
    assert_int_equal(clients_after(1), 0);

    fake_drm_client(2000, 3, (struct fake_client){"renderD128", "xe", BUS, 1}, "\n");
    assert_int_equal(clients_after(5), 0);
    run("sed -i 's/ 7 3 / 8 3 /' %s", scratch("root/proc/2000/stat"));
    assert_int_equal(clients_after(5), 1);

    fake_process(2001, 1000, "job", NULL);
    fake_drm_client(2001, 3, (struct fake_client){"renderD128", "xe", BUS, 2}, "\n");
    assert_int_equal(clients_after(5), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(new_client_is_found_in_five_reads_by_cpu_time_or_start_time)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
