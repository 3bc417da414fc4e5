/* The versions of the commands, and of packages, in repositories that the test makes, as dpkg ranks
 * them. */
#include "tests/support/test.h"

#define GIT "GIT_CONFIG_GLOBAL=/dev/null git -c user.name=test -c user.email=test@example.org "
#define NOON 1705320000

static void make_repository(void) {
    run("mkdir %s && cp -a --parents .gitattributes Makefile plugin/schema/base.h "
        "conf/packaging/version %s",
        scratch("full"), scratch("full"));
    run("cd %s && mkdir backends cli docs && " GIT "init -q && " GIT "add -A", scratch("full"));
}

static char *version_in(const char *tree) {
    char *output =
        run("cd %s && conf/packaging/version 2>%s", scratch("%s", tree), scratch("said"));
    return text_cut(&output, '\n');
}

static char *commit_at(long time_s) {
    run("cd %s && GIT_COMMITTER_DATE='%ld +0900' " GIT "commit -q --allow-empty -m change",
        scratch("full"), time_s);
    return version_in("full");
}

static void assert_rises(const char *from, const char *to) {
    run("dpkg --compare-versions '%s' lt '%s'", from, to);
}

static void each_commit_ranks_above_the_last_whatever_its_clock_said(void **state) {
    (void)state;
    const long times_s[] = {NOON, NOON, NOON + 1, NOON - 3600, NOON + 86400 - 3 * 3600};
    const char *last = "0.1.0";
    make_repository();
    for (size_t i = 0; i < COUNT_OF(times_s); i++) {
        const char *version = commit_at(times_s[i]);
        assert_rises(last, version);
        assert_string_equal(read_file(scratch("said")), "");
        last = version;
    }
    assert_string_equal(last, ACCEL_VERSION "+20240116.090000.5");
}

static void a_shallow_clone_and_an_archive_rank_by_their_commit(void **state) {
    (void)state;
    make_repository();
    commit_at(NOON);
    const char *before = commit_at(NOON + 1);
    commit_at(NOON + 2);
    run("cd %s && " GIT "clone -q --depth 1 file://$PWD ../shallow && " GIT
        "archive --prefix=archive/ HEAD | tar -x -C ..",
        scratch("full"));
    const char *shallow = version_in("shallow");
    assert_contains(read_file(scratch("said")), "shallow");
    assert_string_equal(version_in("archive"), shallow);
    assert_rises(before, shallow);
    assert_rises(shallow, commit_at(NOON + 3));
}

static void a_copy_without_git_goes_by_its_newest_file_even_inside_another_clone(void **state) {
    (void)state;
    make_repository();
    const char *outer = commit_at(NOON);
    run("cd %s && mkdir copy && cp -r Makefile plugin backends cli conf docs copy && "
        "find copy -exec touch -d @%d {} + && touch -d @%d copy/Makefile",
        scratch("full"), NOON - 60, NOON + 60);
    assert_string_equal(version_in("full/copy"), ACCEL_VERSION "+20240115.120100.0");
    assert_contains(read_file(scratch("said")), "newest file");
    assert_rises(outer, version_in("full/copy"));
}

static void both_commands_give_the_version_that_a_package_would_have(void **state) {
    (void)state;
    const char *version = run("conf/packaging/version 2>/dev/null");
    assert_string_equal(run("build/accel-probe --version"), format("accel-probe %s", version));
    assert_string_equal(run("build/accel-top --version"), format("accel-top %s", version));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_commit_ranks_above_the_last_whatever_its_clock_said),
        TEST(a_shallow_clone_and_an_archive_rank_by_their_commit),
        TEST(a_copy_without_git_goes_by_its_newest_file_even_inside_another_clone),
        TEST(both_commands_give_the_version_that_a_package_would_have),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
