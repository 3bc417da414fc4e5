/* Which folders and records are one host's, and what a view of one host costs. */
#include "tests/support/top_books.h"

#define KWH "[.usage[] | [.name, .kwh]]" ROUNDED
#define KILOWATT 1e6
#define STRETCHES(...) ((const struct books_stretch[]){__VA_ARGS__, {0}})

static void set_in_rrd(const char *host, int state, int64_t time) {
    tree_series(format("%s/accel-amd0/gauge-state", host),
                (struct samples){.end = time, .value = state});
}

static void set_in_journal(const char *host, int state, int64_t time) {
    write_file(scratch("accel-journal/%s/now.log", host),
               "kind=state host=\"%s\" time=%lld interval=10 device=amd0 state=%d end=1\n", host,
               (long long)time, state);
}

static char *own_name(void) {
    return run("uname -n | cut -d . -f 1 | tr -d '\\n'");
}

static void the_folder_of_a_former_name_hides_no_fault(void **state) {
    (void)state;
    static void (*const setters[])(const char *, int, int64_t) = {set_in_rrd, set_in_journal};
    const char *own = own_name(), *names[] = {own, format("%s.example.org", own)};
    for (int trial = 0; trial < 8; trial++) {
        run("rm -rf %s %s", scratch("rrd"), scratch("accel-journal"));
        setters[trial / 4](names[trial % 2], 4, fresh_end());
        setters[trial / 4](names[1 - trial % 2], 0, fresh_end() + (trial & 2 ? HOUR : -DAY));
        const char *const options[] = {"", format("--host %s", names[0]),
                                       format("--host %s", names[1])};
        for (size_t i = 0; i < COUNT_OF(options); i++)
            assert_string_equal(top(format("check %s", options[i])),
                                format("ACCEL CRITICAL: %s amd0 critical\n", own));
        assert_string_equal(top_query("fleet", "[.hosts[].devices[].state]"), "[\"critical\"]");
    }
}

static void two_domains_are_two_hosts_and_this_machine_is_the_live_one(void **state) {
    (void)state;
    const char *own = own_name();
    set_in_journal(format("%s.a.org", own), 4, fresh_end());
    set_in_journal(format("%s.b.org", own), 0, fresh_end() - DAY);
    set_in_rrd("localhost", 0, fresh_end() - HOUR);
    assert_contains(top("check"), format("CRITICAL: %s.a.org amd0", own));
    assert_contains(top(format("check --host %s.b.org", own)), "UNKNOWN");
    assert_string_equal(top_query(format("fleet --host %s", own), ".hosts | length"), "2");
    set_in_rrd(own, 0, fresh_end() - DAY);
    assert_string_equal(top_query("fleet", ".hosts | length"), "4");
    assert_contains(top_errors(), "so it counts as a host of its own");
    assert_contains(top(format("check --host %s.a.org", own)), "CRITICAL");
}

static void a_host_that_is_named_and_has_no_data_is_never_ok(void **state) {
    (void)state;
    set_in_journal("n1", 0, fresh_end());
    set_in_rrd("n2.example.org", 0, fresh_end());
    set_in_journal("n4", 0, fresh_end());
    assert_string_equal(top("check --host 'n[1-4]'"), "ACCEL UNKNOWN: n3 has no data\n");
    assert_int_equal(run_status, 3);
    assert_string_equal(top("check --host 'n[1-2],gpu*'"), "ACCEL UNKNOWN: gpu* has no data\n");
    assert_contains(top("check --host 'n[2-1]'"), "UNKNOWN");
    assert_contains(top("fleet --host 'n[1-4]' --csv"), "flags\nn3,unknown,,0,0,0,,,,,,no data,");
    assert_string_equal(
        top_query("fleet --host 'n[1-4]'", "[.hosts[] | .name, (.devices | length)]"),
        "[\"n3\",0,\"n1\",1,\"n2.example.org\",1,\"n4\",1]");
    assert_contains(top("fleet --host n3"), "n3    ● unknown");
    assert_int_equal(run_status, 1);
    top("check --host 'n[1-999][1-999]'");
    assert_contains(top_errors(), "too many hosts");
}

static void a_journal_and_rrd_files_that_differ_by_a_domain_are_billed_once(void **state) {
    (void)state;
    books_total("n1.example.org/accel_user-ann/derive-energy_mj", NULL, NOVEMBER, 0,
                STRETCHES({NOVEMBER + 3 * HOUR, KILOWATT, false}));
    books_use_alone((struct books_use){.names = "user=ann job=_none",
                                       .from = NOVEMBER + HOUR,
                                       .to = NOVEMBER + 3 * HOUR,
                                       .watts = 1000});
    assert_string_equal(top_query("usage --month 2023-11 --by host", KWH), "[[\"n1\",3]]");
    assert_string_equal(top_query("usage --month 2023-11 --host n1.example.org", KWH),
                        "[[\"ann\",3]]");
}

static void write_rrd_hours(const char *host, int64_t from, int hours) {
    books_total(format("%s/accel_user-ann/derive-energy_mj", host), NULL, from, 0,
                STRETCHES({from + hours * HOUR, KILOWATT, false}));
    tree_series(format("%s/accel-amd0/gauge-state", host),
                (struct samples){.end = from + hours * HOUR, .count = hours * 360, .value = 3});
}

static void the_rrd_files_of_both_names_count_and_a_copy_does_not(void **state) {
    (void)state;
    write_rrd_hours("n1.example.org", NOVEMBER, 1);
    write_rrd_hours("n1", NOVEMBER + HOUR, 2);
    assert_string_equal(top_query("usage --month 2023-11 --by host", KWH), "[[\"n1\",3]]");
    assert_contains(top("check --until '2023-11-01 00:30'"), "n1 amd0 warning");
    assert_string_equal(top_query("events --month 2023-11", "[.events[] | .to - .from]"),
                        "[10800]");
    assert_string_equal(top_query("chart --month 2023-11 --series state", "[.series[].host]"),
                        "[\"n1.example.org\",\"n1\"]");
    run("cd %s && rm -r n1.example.org && cp -r n1 n1.old", scratch("rrd"));
    assert_string_equal(top_query("usage --month 2023-11 --by host", KWH), "[[\"n1\",2]]");
}

static void add_hosts(int first, int last) {
    run("cd %s && seq -f n%%g %d %d | tee names | xargs -n 1 ln -s n1 && "
        "cd ../accel-journal && xargs -n 1 ln -s n1 <../rrd/names && rm ../rrd/names",
        scratch("rrd"), first, last);
}

static long system_calls(const char *view) {
    run("strace -f -o %s build/accel-top --dir %s %s >/dev/null || [ $? = 3 ]", scratch("calls"),
        scratch("rrd"), view);
    return (long)occurrences(read_file(scratch("calls")), "\n");
}

static void one_host_costs_no_more_among_many(void **state) {
    (void)state;
    static const char *const views[] = {"check --host n1", "--host n1", "chart --host n1"};
    long among_ten[COUNT_OF(views)];
    tree_device("n1", "amd0", 0, fresh_end());
    set_in_journal("n1", 0, fresh_end());
    tree_write();
    add_hosts(2, 10);
    for (size_t i = 0; i < COUNT_OF(views); i++)
        among_ten[i] = system_calls(views[i]);
    add_hosts(11, 200);
    for (size_t i = 0; i < COUNT_OF(views); i++)
        assert_in_range(system_calls(views[i]), 50, among_ten[i] * 3 / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_folder_of_a_former_name_hides_no_fault),
        TEST(two_domains_are_two_hosts_and_this_machine_is_the_live_one),
        TEST(a_host_that_is_named_and_has_no_data_is_never_ok),
        TEST(a_journal_and_rrd_files_that_differ_by_a_domain_are_billed_once),
        TEST(the_rrd_files_of_both_names_count_and_a_copy_does_not),
        TEST(one_host_costs_no_more_among_many)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
