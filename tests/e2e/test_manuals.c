/* The man pages against the programs' own lists of options. */
#include "plugin/schema/series.h"
#include "tests/support/daemon.h"
#include "tests/support/stand_in.h"

#define PLUGIN_PAGE "collectd-accel.5"

/* The headings of the page's entries from the section `from` to the next, with spaces around each
 * word. */
static char *entries(const char *page, const char *from) {
    return run("sed -n '/^.S[HS] %s$/,/^.S%s /p' docs/man/%s | sed -n '/^.T[PQ]/{n;p}' | "
               "sed 's/\\\\f[BIR]//g; s/\\\\-/-/g' | tr '<>,\\n' ' ' | sed 's/.*/ & /'",
               from, strcmp(from, "OPTIONS") == 0 ? "H" : "[HS]", page);
}

/* `words` has one a line. Gives how many. */
static size_t assert_each_listed(const char *list, char *words) {
    size_t count = 0;
    for (; *words; count++)
        assert_contains(list, format(" %s ", text_cut(&words, '\n')));
    return count;
}

static char *allowed_instead_of(struct daemon daemon) {
    daemon_configure(&daemon);
    unlink(scratch("log"));
    try_run("/usr/sbin/collectd -T -C %s 2>&1", scratch("collectd.conf"));
    return run("sed -n 's/.*allowed are //p' %s | sed -n 1p | tr -s ', ' '\\n'", scratch("log"));
}

static void every_option_of_the_plugin_has_an_entry(void **state) {
    (void)state;
    char *options = allowed_instead_of((struct daemon){.options = "Unknown 1"});
    assert_true(assert_each_listed(entries(PLUGIN_PAGE, "OPTIONS"), options) >= 15);
    for (enum group group = GROUP_ALWAYS + 1; group < GROUP_COUNT; group++)
        assert_contains(read_file("docs/man/" PLUGIN_PAGE), group_names[group]);
}

static void every_option_of_a_backend_has_an_entry_with_its_default(void **state) {
    (void)state;
    const char *page = run("sed 's/\\\\-/-/g' docs/man/" PLUGIN_PAGE);
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        const struct vendor *vendor = &vendors[id];
        if (vendor_is_add_on(id))
            continue;
        char *options = allowed_instead_of((struct daemon){
            .options = format("<Backend \"%s\">\nUnknown 1\n</Backend>", vendor->name)});
        char *listed = format("%s%s", entries(PLUGIN_PAGE, "Every backend"),
                              entries(PLUGIN_PAGE, vendor->name));
        assert_true(assert_each_listed(listed, options) >= (vendor->options->name ? 3 : 2));
        for (size_t i = 0; i < MAX_OPTIONS && vendor->options[i].name; i++)
            if (*vendor->options[i].fallback)
                assert_contains(page, format(" is %s.", vendor->options[i].fallback));
    }
}

static void check_flags(const char *page, const char *help) {
    static const char flags[] = "grep -o -- '--[a-z][a-z-]*' | sort -u";
    char *offered = run("(%s) | %s", help, flags);
    assert_contains(offered, "--version\n");
    assert_string_equal(run("echo '%s' | %s", entries(page, "OPTIONS"), flags), offered);
}

static void the_probes_page_has_the_flags_of_its_help(void **state) {
    (void)state;
    check_flags("accel-probe.1", "build/accel-probe --help; build/accel-probe plan --help");
}

static void the_viewers_page_has_the_flags_of_its_help(void **state) {
    (void)state;
    check_flags("accel-top.1", "build/accel-top --help");
}

static void the_pages_format_without_a_warning(void **state) {
    (void)state;
    assert_string_equal(
        run("for page in docs/man/*.[15]; do groff -man -Tutf8 -ww -z $page 2>&1; done"), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_option_of_the_plugin_has_an_entry),
        TEST(every_option_of_a_backend_has_an_entry_with_its_default),
        TEST(the_probes_page_has_the_flags_of_its_help),
        TEST(the_viewers_page_has_the_flags_of_its_help),
        TEST(the_pages_format_without_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
