/* make install and make uninstall, inside the scratch folder. They run in a copy of the tree, since
 * they relink the plugin that other tests are loading. tests/package has the packages' tests. */
#include "tests/support/daemon.h"
#include "tests/support/stand_in.h"

#define STAGED_FOLDER "stage/etc/collectd/collectd.conf.d"
#define STAGED_CONF STAGED_FOLDER "/accel.conf"

static void copy_tree(void) {
    run("mkdir -p %s && cp -a --parents Makefile LICENSE plugin backends cli conf docs tests "
        "build/obj build/LIBEXECDIR build/accel.so build/accel-probe build/accel-top %s",
        scratch("tree"), scratch("tree"));
}

static char *make(const char *arguments) {
    return try_run("umask 077; env -u MAKEFLAGS make --no-print-directory -C %s %s 2>&1",
                   scratch("tree"), arguments);
}

static char *make_staged(const char *target) {
    char *output = make(format("%s DESTDIR=%s", target, scratch("stage")));
    if (run_status)
        fail_msg("%s", output);
    return output;
}

static void a_staged_install_is_whole_and_uninstall_leaves_no_file(void **state) {
    (void)state;
    copy_tree();
    write_file(scratch("stage/usr/lib/collectd/load.so"), "another's");
    make_staged("install");
    const char *files = run("find %s ! -type d -printf '%%m %%P %%l\\n'", scratch("stage"));
    assert_contains(files, "644 usr/lib/collectd/accel.so \n");
    assert_contains(files, "644 etc/collectd/collectd.conf.d/accel.conf \n");
    assert_contains(files, "755 usr/local/bin/accel-top \n");
    assert_contains(files, "755 usr/local/libexec/collectd-accel/slurm-hook \n");
    assert_contains(files, "755 usr/local/libexec/collectd-accel/slurm-health-check \n");
    assert_contains(files, " usr/local/bin/accel-probe ../libexec/collectd-accel/accel-probe\n");
    assert_contains(files, "644 usr/local/share/man/man5/collectd-accel.5 \n");
    assert_string_equal(run("find %s -type d ! -perm -055", scratch("stage")), "");
    char *doc = scratch("stage/usr/local/share/doc/collectd-accel");
    assert_string_equal(try_run("cd %s; diff -r docs %s/docs 2>&1; diff -r conf %s/conf/ 2>&1",
                                scratch("tree"), doc, doc),
                        "Only in docs: man\nOnly in conf: packaging\n");

    make_staged("uninstall");
    assert_string_equal(
        run("find %s ! -type d -printf %%P -o -name '*accel*' -print", scratch("stage")),
        "usr/lib/collectd/load.so");
    make_staged("uninstall");
}

static void edited_settings_outlive_an_upgrade_and_a_removal(void **state) {
    (void)state;
    const char *edited = "LoadPlugin accel # edited\n";
    copy_tree();
    write_file(scratch(STAGED_CONF), "%s", edited);
    make_staged("install");
    assert_string_equal(read_file(scratch(STAGED_CONF)), edited);
    assert_contains(make_staged("uninstall"), "Kept your settings");
    assert_string_equal(run("ls %s", scratch(STAGED_FOLDER)), "");
    make_staged("install");
    assert_string_equal(read_file(scratch(STAGED_CONF)), edited);
}

static void settings_that_an_earlier_release_set_aside_come_back(void **state) {
    (void)state;
    copy_tree();
    write_file(scratch(STAGED_CONF ".removed"), "# edited\n");
    make_staged("install");
    assert_string_equal(read_file(scratch(STAGED_CONF)), "# edited\n");
}

/* RHEL's collectd.conf includes its folder with no filter. */
static void collectd_starts_after_a_removal_whatever_copies_were_in_its_folder(void **state) {
    (void)state;
    struct daemon daemon = {.extra = format("Include \"%s\"", scratch(STAGED_FOLDER))};
    copy_tree();
    write_file(scratch(STAGED_CONF), "LoadPlugin accel\n<Plugin accel>\nTimeout 5\n</Plugin>\n");
    make_staged("install");
    run("cp %s %s", scratch(STAGED_CONF), scratch(STAGED_CONF "~"));
    make_staged("uninstall");
    daemon_configure(&daemon);
    run("sed -i '/^PluginDir/,$d' %s", scratch("collectd.conf"));
    run("/usr/sbin/collectd -T -C %s", scratch("collectd.conf"));
}

static void under_another_prefix_the_plugin_finds_its_probe(void **state) {
    (void)state;
    struct daemon daemon = {.plugin_folder = scratch("plugins")};
    char *install = format("install PREFIX='%s' PLUGINDIR=%s CONFDIR=%s", scratch("my prefix"),
                           daemon.plugin_folder, scratch("conf.d"));
    copy_tree();
    assert_contains(make(install), format("Include \"%s/*.conf\"", scratch("conf.d")));
    assert_lacks(make(install), "accel.so");
    run("rm -r %s", scratch("tree"));
    daemon_start(&daemon);
    WAIT_UNTIL(count_of("accel-nvidia0/power-draw") >= 1);
    assert_contains(run("ps -o args= --ppid %d", daemon.pid), scratch("my prefix/libexec"));
    daemon_stop(&daemon);
}

static void an_unknown_or_relative_folder_is_refused_before_any_file_is_written(void **state) {
    (void)state;
    copy_tree();
    assert_contains(make(format("install DESTDIR=%s COLLECTD=%s", scratch("stage"), scratch("no"))),
                    "collectd was not found");
    assert_int_not_equal(run_status, 0);
    assert_contains(make(format("install DESTDIR=%s BINDIR=bin", scratch("stage"))),
                    "\"bin\" is not an absolute path");
    assert_int_not_equal(access(scratch("stage"), F_OK), 0);
}

static void a_collectd_that_lacks_the_type_bool_gets_it_from_the_plugin(void **state) {
    (void)state;
    run("grep -vw ^bool /usr/share/collectd/types.db >%s", scratch("types.db"));
    script("0.reasons=32");
    daemon_run_briefly((struct daemon){.extra = format("TypesDB \"%s\"", scratch("types.db"))});
    assert_near(last_of("accel-nvidia0/bool-throttle_thermal"), 1, 0);
    assert_near(last_of("accel-nvidia1/bool-throttle_thermal"), 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_staged_install_is_whole_and_uninstall_leaves_no_file),
        TEST(edited_settings_outlive_an_upgrade_and_a_removal),
        TEST(settings_that_an_earlier_release_set_aside_come_back),
        TEST(collectd_starts_after_a_removal_whatever_copies_were_in_its_folder),
        TEST(under_another_prefix_the_plugin_finds_its_probe),
        TEST(an_unknown_or_relative_folder_is_refused_before_any_file_is_written),
        TEST(a_collectd_that_lacks_the_type_bool_gets_it_from_the_plugin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
