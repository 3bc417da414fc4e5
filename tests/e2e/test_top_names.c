/* True names in every output and across the upgrade, pods, and loads that are unknown. */
#include "tests/support/top_books.h"

#define KWH "[.usage[] | [.name, .kwh]]" ROUNDED
#define MONTH "usage --month 2023-11 "
#define NEW "writer=7c19e04b "
#define JO_ANN NEW "user=\"jo.ann\" uid=1008 "
#define POD "job=pod_1a2b run=1698796800 "

/* That hour of November, at that many kilowatts. */
static void use(const char *host, int hour, double kwh, const char *names) {
    books_use((struct books_use){.host = host,
                                 .names = names,
                                 .from = NOVEMBER + hour * HOUR,
                                 .to = NOVEMBER + (hour + 1) * HOUR,
                                 .watts = 1000 * kwh});
}

static void accounts_that_series_spell_alike_have_rows_of_their_own(void **state) {
    (void)state;
    static const char *const accounts[] = {"bio_lab",        "\"bio.lab\"",
                                           "\"生物\"",       "\"\\xe5\\x8c\\x96\\xe5\\xad\\xa6\"",
                                           "\"e\xcc\x81t\"", "\".idle\""};
    for (int i = 0; i < (int)COUNT_OF(accounts); i++)
        use("n1", i, 9 - i, format(NEW "user=ann job=slurm_%d account=%s", i, accounts[i]));
    use("n1", 0, 1, NEW "user=_idle job=_idle");
    assert_string_equal(top_query(MONTH "--by account", KWH),
                        "[[\"bio_lab\",9],[\"bio.lab\",8],[\"生物\",7],[\"化学\",6],"
                        "[\"e\xcc\x81t\",5],[\".idle\",4],[\"_idle\",1]]");
    const char *table = top(MONTH "--by account");
    assert_contains(table, "\nbio.lab   8.000");
    assert_contains(table, "\n生物      7.000");
    assert_contains(table, "\ne\xcc\x81t        5.000");
    table = top(MONTH "--by account --ascii");
    assert_contains(table, "\nbio.lab        8.000");
    assert_contains(table, "\n\\u751f\\u7269   7.000");
    assert_contains(run("LC_ALL=C " TOP " --dir %s " MONTH "--by account --csv", scratch("rrd")),
                    "\n生物,7,");
}

static void a_wide_name_is_cut_between_its_characters(void **state) {
    (void)state;
    use("n1", 0, 1, NEW "job=slurm_1 user=\"一二三四五六七八九十一二三四五六七八九十\"");
    assert_contains(top(MONTH "--width 50"), "\n一二三四五六七八九十一二…  1.000");
    assert_contains(top(MONTH "--width 21"), "\n一二三四五六七八九…\n");
}

static void no_output_has_control_characters_or_invalid_bytes(void **state) {
    (void)state;
    static const char *const views[] = {MONTH, MONTH "--by account", MONTH "--by job", "job 1",
                                        "events --month 2023-11"};
    static const char *const outputs[] = {"", "--csv", "--json", "--ascii"};
    const char *odd = "\"=\\x1b[2J\\x0a\\xc2\\x9b\\xe2\\x80\\xae\xff\\xed\\xa0\\x80\\xe7\\x94\"";
    const char *shown = "=\\x1b[2J\\x0a\\u009b\\u202e\\xff\\xed\\xa0\\x80\\xe7\\x94";
    use("n1", 0, 1, format(NEW "job=slurm_1 user=%s account=%s name=%s", odd, odd, odd));
    books_line(
        "n1", "2023-11-01",
        format("kind=event host=n1 time=1698796900 device=nvidia0 type=xid user=%s end=1", odd));
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        for (size_t j = 0; j < COUNT_OF(outputs); j++)
            for (const char *at = top(format("%s %s", views[i], outputs[j])); *at; at++)
                assert_true(*at == '\n' || (*at >= ' ' && *at <= '~'));
        assert_contains(top(views[i]), shown);
        assert_contains(top(format("%s --csv", views[i])), format("'%s", shown));
        assert_string_equal(top_query(views[i], "[.. | strings | startswith(\"=\\\\x1b\")] | any"),
                            "true");
    }
}

static void the_present_has_true_names_and_pods(void **state) {
    (void)state;
    long long now = fresh_end();
    tree_device("n1", "amd0", 0, now);
    tree_process("n1", "amd0-_______1001", "python3", 1, 2, now);
    write_file(scratch("accel-journal/n1/now.log"),
               "kind=state host=n1 time=%lld device=amd0 state=0 end=1\n"
               "kind=process host=n1 time=%lld device=amd0 pid=1 user=\"李明\" job=pod_1a2b "
               "command=python3 memory=2 end=1\n"
               "kind=process host=n1 time=%lld device=amd0 pid=2 user=annabel command=top end=1\n"
               "kind=use host=n1 from=9 to=%lld device=amd0 user=_unknown " POD
               "account=ml name=train-0 idle_since=9 end=1\n"
               "kind=use host=n1 from=9 to=%lld device=amd0 user=\"李明\" " POD
               "idle_since=9 end=1\n",
               now, now, now, now, now);
    assert_contains(top(""), "1  李明     ml/train-0  python3");
    assert_contains(top(""), "2  annabel              top");
    static const char *const filters[] = {"--user 李明", "--user _______1001", "--job ml/train-0",
                                          "--job pod_1a2b"};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        assert_string_equal(top_query(filters[i], "[.hosts[0].processes[] | .user, .job, .power]"),
                            "[\"李明\",\"ml/train-0\",200]");
        assert_string_equal(top_query(format("idle %s", filters[i]), "[.idle[] | .user, .job]"),
                            "[\"李明\",\"ml/train-0\"]");
    }
}

/* n1 is not upgraded, and is read first. */
static void a_user_is_one_row_across_the_upgrade(void **state) {
    (void)state;
    books_total("n2/accel_user-jo_ann_1008/derive-energy_mj", NULL, NOVEMBER, 0,
                (const struct books_stretch[]){{NOVEMBER + 3 * HOUR, 1e6, false}, {0}});
    use("n1", 0, 10, "user=jo_ann_1008 job=_none");
    use("n1", 0, 20, "user=jo_ann_2000 job=_none");
    use("n1", 0, 30, "user=jo_ann job=_none");
    use("n2", 1, 1, "user=jo_ann_1008 job=slurm_1 run=1698800400 account=bio_lab");
    use("n2", 2, 1, JO_ANN "job=slurm_1 run=1698800400 account=\"bio.lab\"");
    use("n2", 2, 5, NEW "user=\"jo+ann\" uid=2000 job=_none");
    assert_string_equal(top_query(MONTH, "[.usage[] | [.name, .kwh, .hosts]]" ROUNDED),
                        "[[\"jo_ann\",30,1],[\"jo+ann\",25,2],[\"jo.ann\",13,2]]");
    assert_string_equal(top_errors(), "");
    assert_string_equal(top_query(MONTH "--user jo.ann", KWH), "[[\"jo.ann\",13]]");
    assert_string_equal(top_query(MONTH "--user jo_ann_1008", KWH), "[[\"jo.ann\",13]]");
    assert_string_equal(top_query("job 1", "[.jobs[] | .user, .account, .kwh]"),
                        "[\"jo.ann\",\"bio.lab\",2]");
}

static void a_job_is_one_row_on_hosts_before_and_after_the_upgrade(void **state) {
    (void)state;
    use("n1", 0, 1, "user=jo_ann_1008 job=slurm_1 run=1698796800 account=bio_lab");
    use("n2", 0, 2, JO_ANN "job=slurm_1 run=1698796800 account=\"bio.lab\"");
    assert_string_equal(top_query(MONTH "--by job", "[.usage[] | .user, .account, .kwh, .hosts]"),
                        "[\"jo.ann\",\"bio.lab\",3,2]");
    assert_string_equal(top_query(MONTH "--by account", "[.usage[] | .name, .kwh, .hosts]"),
                        "[\"bio.lab\",3,2]");
}

static void an_account_is_one_row_unless_two_are_spelled_alike(void **state) {
    (void)state;
    use("n1", 0, 1, "user=bob job=slurm_1 run=1698796800 account=bio_lab");
    use("n1", 0, 2, "user=jo_ann job=slurm_2 run=1698796800 account=bio_lab");
    use("n1", 1, 4, JO_ANN "job=slurm_2 run=1698796800 account=\"bio.lab\"");
    use("n1", 0, 0.5, "user=bob job=slurm_3 run=1698796800 account=_idle");
    use("n1", 0, 0.25, "user=_idle job=_idle");
    use("n2", 1, 0.5, NEW "user=bob job=slurm_4 run=1698800400 account=\".idle\"");
    assert_string_equal(top_query(MONTH "--by account", KWH),
                        "[[\"bio.lab\",7],[\".idle\",1],[\"_idle\",0.25]]");
    use("n2", 1, 10, NEW "user=bob job=slurm_5 run=1698800400 account=bio_lab");
    assert_string_equal(top_query(MONTH "--by account", KWH),
                        "[[\"bio_lab\",11],[\"bio.lab\",6],[\".idle\",1],[\"_idle\",0.25]]");
    assert_contains(top_errors(), "bio_lab in older data may be bio.lab or bio_lab");
    assert_string_equal(top_query("job 2", "[.jobs[] | .user, .kwh]"), "[\"jo.ann\",6]");
}

static void a_pod_is_one_job_under_its_namespace_and_name(void **state) {
    (void)state;
    use("n1", 0, 1, NEW "user=_unknown " POD "account=ml name=train-0");
    use("n1", 1, 2, NEW POD "user=ann");
    use("n1", 5, 4, NEW "user=bob job=pod_1a2b run=1698814800 account=ml name=train-0");
    use("n1", 0, 9, NEW "user=ann job=pod_ffff run=1698796800 account=web name=train-0");
    books_line("n1", "2023-11-01",
               "kind=event host=n1 time=1698796900 device=nvidia0 type=xid job=pod_1a2b end=1");
    assert_string_equal(top_query(MONTH "--by job", "[.usage[] | [.name, .user, .kwh]]"),
                        "[[\"web/train-0\",\"ann\",9],[\"ml/train-0\",\"ann\",7]]");
    static const char *const names[] = {"ml/train-0", "pod_1a2b", "1a2b"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_string_equal(
            top_query(format("job %s", names[i]), "[.jobs[] | .name, .id, .kwh, .events[].job]"),
            "[\"ml/train-0\",\"pod_1a2b\",7,\"ml/train-0\"]");
        assert_string_equal(
            top_query(format("events --month 2023-11 --job %s", names[i]), "[.events[].job]"),
            "[\"ml/train-0\"]");
    }
}

static void load(int job, int hour, int seconds, const char *times) {
    const char *start = format("host=n1 from=%lld to=%lld " NEW "device=nvidia%d",
                               (long long)(NOVEMBER + hour * HOUR),
                               (long long)(NOVEMBER + hour * HOUR + seconds), job);
    books_line("n1", "2023-11-01",
               format("kind=use %s user=u%d job=slurm_%d run=1698796800 energy_mj=%d "
                      "allocated_ms=%d000 %s end=1",
                      start, job, job, 100 - 10 * job, seconds, times));
    books_line("n1", "2023-11-01",
               format("kind=device %s seen_ms=%d000 allocated_ms=%d000 %s end=1", start, seconds,
                      seconds, times));
}

static void a_sum_that_lacks_much_of_its_load_is_unknown(void **state) {
    (void)state;
    load(1, 0, 3600, "held_ms=0 busy_ms=0"); /* before its first process */
    load(1, 1, 3600, "held_ms=3600000");
    load(2, 0, 3600, "held_ms=0"); /* its processes cannot be listed */
    load(3, 0, 3600, "held_ms=3600000 busy_ms=1800000");
    load(3, 1, 10, "held_ms=10000");
    load(4, 0, 3600, "held_ms=0 busy_ms=0");
    assert_string_equal(top_query(MONTH, "[.usage | sort_by(.name)[].busy_hours]"),
                        "[null,null,0.5,0]");
    assert_string_equal(top_query(MONTH "--by host", "[.usage[] | .busy_hours, .busy_share]"),
                        "[null,null]");
    top(MONTH);
    assert_contains(top_errors(), "unknown for 2.00 of these hours; the rest have 0.50 busy hours");
    static const char *const efficiencies[] = {"[null]", "[null]", "[0.499]", "[0]"};
    for (size_t i = 0; i < COUNT_OF(efficiencies); i++)
        assert_string_equal(top_query(format("job %zu", i + 1), "[.jobs[].efficiency]" ROUNDED),
                            efficiencies[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(accounts_that_series_spell_alike_have_rows_of_their_own),
        TEST(a_wide_name_is_cut_between_its_characters),
        TEST(no_output_has_control_characters_or_invalid_bytes),
        TEST(the_present_has_true_names_and_pods),
        TEST(a_user_is_one_row_across_the_upgrade),
        TEST(a_job_is_one_row_on_hosts_before_and_after_the_upgrade),
        TEST(an_account_is_one_row_unless_two_are_spelled_alike),
        TEST(a_pod_is_one_job_under_its_namespace_and_name),
        TEST(a_sum_that_lacks_much_of_its_load_is_unknown)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
