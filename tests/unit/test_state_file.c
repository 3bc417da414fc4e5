/* Whatever stops a write, the state file on disk is a whole one. */
#include "plugin/storage/state_file.h"
#include "tests/support/rig.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define KILLS 60
#define ROOM_BYTES 65536

static struct buffer state_of(unsigned users) {
    struct buffer text = {0};
    buffer_add(&text, "accel-state 1\n");
    for (unsigned user = 0; user < users; user++)
        buffer_add(&text, format("user u%u . 1800000000 7 123456789 123456 12345\n", user));
    buffer_add(&text, "end\n");
    return text;
}

/* Opens the file as the next collectd would. */
static size_t users_in(const char *path) {
    struct state_file store;
    state_free(&rig.saved);
    state_init(&rig.saved, &rig.config, SECOND_NS);
    state_file_open(&store, path, true, &rig.saved);
    unlink(store.recent);
    assert_lacks(fake_log(), "damaged");
    return rig.saved.usage.ledger.tables[ROW_USER].size;
}

/* Writes both texts in turn, and is killed by a timer of its own, so that load cannot delay it. */
static _Noreturn void write_until_killed(struct state_file *store, const struct buffer texts[2],
                                         long after_ns) {
    timer_t timer;
    struct sigevent kill = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (timer_create(CLOCK_MONOTONIC, &kill, &timer) != 0 ||
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = after_ns}, NULL) != 0)
        _exit(1);
    for (size_t turn = 0;; turn++)
        state_file_write(store, &texts[turn % 2]);
}

static void sigkill_at_any_moment_leaves_one_whole_file_or_the_other(void **state) {
    (void)state;
    struct state_file store;
    state_file_open(&store, scratch("state"), true, &rig.saved);
    struct buffer texts[2] = {state_of(1500), state_of(1000)};
    uint64_t seed = 7;
    state_file_write(&store, &texts[1]);
    for (int kills = 0, in_mid_write = 0; kills < KILLS || in_mid_write < KILLS / 4; kills++) {
        REQUIRE(kills < 20 * KILLS);
        long after_ns = 1 + (long)random_below(&seed, MILLISECOND_NS << kills % 4);
        int status;
        pid_t writer = fork();
        if (writer == 0)
            write_until_killed(&store, texts, after_ns);
        REQUIRE(waitpid(writer, &status, 0) == writer && WTERMSIG(status) == SIGKILL);
        in_mid_write += access(scratch("state.new"), F_OK) == 0;
        size_t users = users_in(store.path);
        assert_true(users == 1000 || users == 1500);
    }
    write_file(scratch("state.new"), "accel-st");
    state_file_write(&store, &texts[0]);
    assert_int_equal(users_in(store.path), 1500);
    buffer_free(&texts[0]);
    buffer_free(&texts[1]);
}

/* A real small disk if this user may mount one, else a limit on file size. */
static void a_full_disk_keeps_the_last_file(void **state) {
    (void)state;
    const char *disk = scratch("disk");
    run("mkdir %s", disk);
    bool mounted = unshare(CLONE_NEWNS) == 0 &&
                   mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
                   mount("tmpfs", disk, "tmpfs", 0, format("size=%d", 2 * ROOM_BYTES)) == 0;
    print_message("Using %s.\n", mounted ? "a small tmpfs" : "RLIMIT_FSIZE");
    struct state_file store;
    state_file_open(&store, scratch("disk/state"), true, &rig.saved);
    struct buffer small = state_of(10), large = state_of(5000), next = state_of(11);
    struct rlimit before;
    state_file_write(&store, &small);

    REQUIRE(getrlimit(RLIMIT_FSIZE, &before) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    REQUIRE(mounted || setrlimit(RLIMIT_FSIZE, &(struct rlimit){ROOM_BYTES, before.rlim_max}) == 0);
    assert_int_equal(state_file_write(&store, &large), mounted ? ENOSPC : EFBIG);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &before) == 0);
    assert_int_equal(users_in(store.path), 10);
    assert_string_equal(run("ls %s", disk), "state\n");

    state_file_write(&store, &next);
    assert_int_equal(users_in(store.path), 11);
    REQUIRE(!mounted || umount(disk) == 0);
    buffer_free(&small);
    buffer_free(&large);
    buffer_free(&next);
}

static void after_a_reboot_the_recent_copy_counts_if_it_is_whole_and_newer(void **state) {
    (void)state;
    const char *path = scratch("state"), *recent = scratch("state.recent");
    struct buffer synced = state_of(1), copy = state_of(2);
    write_bytes(path, synced.bytes, synced.length);
    run("touch -d '1 hour ago' %s", path);
    write_bytes(recent, copy.bytes, copy.length);
    assert_int_equal(users_in(path), 2);
    write_bytes(recent, copy.bytes, copy.length);
    run("touch -d '2 hours ago' %s", recent);
    assert_int_equal(users_in(path), 1);
    copy.bytes[30] = '\0';
    write_bytes(recent, copy.bytes, copy.length);
    assert_int_equal(users_in(path), 1);
    buffer_free(&synced);
    buffer_free(&copy);
}

static bool opens_in_doubt(struct state_file *file) {
    state_free(&rig.saved);
    state_init(&rig.saved, &rig.config, SECOND_NS);
    state_file_open(file, scratch("state"), true, &rig.saved);
    return rig.saved.in_doubt;
}

static void only_collectds_own_file_in_shared_memory_counts(void **state) {
    (void)state;
    struct state_file file;
    struct buffer saved = state_of(1), unsaved = state_of(2);
    write_bytes(scratch("state"), saved.bytes, saved.length);
    assert_false(opens_in_doubt(&file));
    const char *name = format("%s", file.unsaved.prefix);
    run("touch %s.writable && chmod 666 %s.writable && mkdir %s.folder && ln -s %s %s.link", name,
        name, name, scratch("state"), name);
    if (!geteuid())
        run("touch %s && chmod 600 %s && chown 65534 %s", name, name, name);
    assert_false(opens_in_doubt(&file));

    unsaved_keep(&file.unsaved, &unsaved);
    assert_false(opens_in_doubt(&file));
    assert_int_equal(rig.saved.usage.ledger.tables[ROW_USER].size, 2);
    unsaved_keep(&file.unsaved, NULL);
    assert_true(opens_in_doubt(&file));
    assert_int_equal(rig.saved.usage.ledger.tables[ROW_USER].size, 1);
    unsaved_clear(&file.unsaved);
    assert_false(opens_in_doubt(&file));
    run("rm -r %s*", name);
    buffer_free(&saved);
    buffer_free(&unsaved);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(after_a_reboot_the_recent_copy_counts_if_it_is_whole_and_newer),
        RIG_TEST(sigkill_at_any_moment_leaves_one_whole_file_or_the_other),
        RIG_TEST(only_collectds_own_file_in_shared_memory_counts),
        RIG_TEST(a_full_disk_keeps_the_last_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
