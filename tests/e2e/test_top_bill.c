/* usage by several keys, for one account, and with prices. */
#include "tests/support/top_books.h"

#define MONTH "usage --month 2023-11 "
#define COSTS "[.usage[] | [.name, .cost]]" ROUNDED
#define KWH "[.usage[] | [.name, .kwh]]" ROUNDED
#define NEW "writer=7c19e04b "
#define BIO NEW "user=ann job=slurm_1 run=1698796800 account=\"bio.lab\" partition=gpu cluster=hpc"
#define H100 "NVIDIA H100 80GB HBM3"
#define A100 "NVIDIA A100-SXM4-80GB"

static void card(const char *host, const char *device, int64_t time, const char *model) {
    books_line(host, books_day(time),
               format("kind=card host=%s time=%lld " NEW "device=%s uuid=GPU-%c model=\"%s\" end=1",
                      host, (long long)time, device, model[strlen("NVIDIA ")], model));
}

/* At one kilowatt, from that hour of November on. */
static struct books_use hours(int first, int count, const char *names) {
    return (struct books_use){.names = names,
                              .from = NOVEMBER + first * HOUR,
                              .to = NOVEMBER + (first + count) * HOUR,
                              .watts = 1000,
                              .allocated = 1,
                              .held = 0.5};
}

/* ann has 2 hours of an H100 and 2 of an A100. bob holds the H100 for half of 3 hours. */
static void make_site(void) {
    card("n1", "nvidia0", NOVEMBER + 5, H100);
    card("n2", "nvidia1", NOVEMBER + 5, A100);
    struct books_use use = hours(0, 2, BIO);
    books_use_alone(use);
    use.host = "n2";
    use.device = "nvidia1";
    books_use_alone(use);
    use = hours(2, 3, NEW "user=bob job=_none");
    use.allocated = 0;
    books_use_alone(use);
    use = hours(5, 1, NEW "user=_idle job=_idle");
    use.allocated = use.held = 0;
    books_use_alone(use);
}

static void the_new_keys_name_what_the_records_have(void **state) {
    (void)state;
    make_site();
    static const char *const expected[][2] = {
        {"partition", "[[\"gpu\",4],[\"_none\",3],[\"_idle\",1]]"},
        {"cluster", "[[\"hpc\",4],[\"_none\",3],[\"_idle\",1]]"},
        {"model", "[[\"" H100 "\",6],[\"" A100 "\",2]]"},
        {"device", "[[\"nvidia0\",6],[\"nvidia1\",2]]"},
        {"'Host, job'",
         "[[\"n1/_idle\",1],[\"n1/_none\",3],[\"n1/slurm_1\",2],[\"n2/slurm_1\",2]]"}};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_string_equal(top_query(format(MONTH "--by %s", expected[i][0]), KWH),
                            expected[i][1]);
        assert_string_equal(top_errors(), "");
    }
}

static void keys_and_cost_come_after_the_released_columns(void **state) {
    (void)state;
    make_site();
    char *window = books_window(NOVEMBER, NOVEMBER + 2 * HOUR);
    assert_string_equal(
        top(format("usage %s --by account,model --price hour=2 --csv", window)),
        "name,kwh,held_hours,busy_hours,coverage,hosts,allocated_hours,account,model,cost\n"
        "bio.lab/" A100 ",2,1,0,1,1,2,bio.lab," A100 ",4\n"
        "bio.lab/" H100 ",2,1,0,1,1,2,bio.lab," H100 ",4\n");
    assert_contains(top(format("usage %s --by host,device --csv", window)),
                    "busy_share,host,device\nn1/nvidia0,2,1,0,1,1,2,2,1,0.5,0,n1,nvidia0\n");
    assert_contains(top(MONTH "--by job --price kwh=1 --csv"), ",cluster,from,to,cost\n");
    char *table = top(MONTH "--by account,model --price hour=2 --width 80");
    assert_contains(table,
                    "\nACCOUNT  MODEL                    kWh  ALLOC h  HELD h  BUSY h   COST");
    assert_contains(table,
                    "\ntotal                           8.000     4.00    3.50    0.00  11.00");
    assert_contains(top(MONTH "--by user,job,account,model --price hour=2 --width 80"), " 11.00\n");
}

static void an_hour_is_allocated_or_else_held_and_the_last_glob_wins(void **state) {
    (void)state;
    make_site();
    assert_string_equal(top_query(MONTH "--price kwh=0.30 --price hour=2", COSTS),
                        "[[\"ann\",9.2],[\"bob\",3.9],[\"_idle\",0.3]]");
    assert_string_equal(
        top_query(MONTH "--price 'hour:NVIDIA H*=9' --price 'hour:*h100*=4' --price hour=1", COSTS),
        "[[\"ann\",10],[\"bob\",6],[\"_idle\",0]]");
    assert_string_equal(top_errors(), "");
}

static void a_jobs_cost_is_that_of_its_part_in_the_window(void **state) {
    (void)state;
    make_site();
    assert_string_equal(top_query(format("usage --by job --price kwh=1 --price hour=2 %s",
                                         books_window(NOVEMBER, NOVEMBER + HOUR / 2)),
                                  "[.usage[] | .kwh, .window_kwh, .cost]"),
                        "[4,1,3]");
}

static void an_allocation_pays_for_the_other_users_of_its_job(void **state) {
    (void)state;
    books_use(hours(1, 1, BIO));
    struct books_use use = hours(0, 2, NEW "user=root job=slurm_1 run=1698796800");
    use.allocated = 0;
    books_use(use);
    assert_string_equal(top_query(MONTH "--price hour=10", COSTS), "[[\"root\",5],[\"ann\",10]]");
}

static void a_device_without_a_price_is_named_and_has_no_cost(void **state) {
    (void)state;
    make_site();
    const char *options = MONTH "--price kwh=1 --price 'hour:*H100*=4'";
    assert_string_equal(top_query(options, COSTS), "[[\"ann\",null],[\"bob\",9],[\"_idle\",1]]");
    assert_string_equal(top_errors(), "accel-top: no --price matches the model " A100
                                      ", so there is no cost for n2/nvidia1\n");
    assert_contains(top(options), "\ntotal  8.000     4.00    3.50    0.00     -\n");
    assert_string_equal(top_query(format("%s --user bob", options), COSTS), "[[\"bob\",9]]");
    assert_string_equal(top_errors(), "");
}

static void a_device_without_a_meter_or_a_model_is_named(void **state) {
    (void)state;
    books_line("n1", "2023-11-01",
               "kind=use host=n1 from=1698796800 to=1698800400 device=npu0 user=ann "
               "held_ms=3600000 end=1");
    assert_string_equal(top_query(MONTH "--price kwh=1", COSTS), "[[\"ann\",null]]");
    assert_contains(top_errors(), "without --price hour=N there is no cost for n1/npu0");
    assert_string_equal(top_query(MONTH "--price kwh=1 --price hour=2", COSTS), "[[\"ann\",2]]");
    assert_contains(top_errors(), "only hours are charged for n1/npu0");
    assert_string_equal(top_query(MONTH "--price hour=2 --price 'hour:A*=9'", COSTS),
                        "[[\"ann\",2]]");
    assert_contains(top_errors(), "the model is unknown, so an hour is charged 2 for n1/npu0");
}

static void a_card_that_is_replaced_is_each_model_for_its_time(void **state) {
    (void)state;
    card("n1", "nvidia0", NOVEMBER, A100);
    card("n1", "nvidia0", NOVEMBER + 3 * HOUR, H100);
    card("n1", "nvidia0", NOVEMBER + 4 * HOUR + 10, A100);
    books_use(hours(0, 6, BIO));
    assert_string_equal(top_query(MONTH "--by model", KWH), "[[\"" A100 "\",5],[\"" H100 "\",1]]");
}

static void an_old_journal_has_the_models_of_its_uuids_or_of_the_rrd_files(void **state) {
    (void)state;
    static const char *const uuids[] = {"GPU-H", "GPU-gone", "GPU-gone-too"};
    for (int i = 0; i < 3; i++) {
        struct books_use use = hours(0, 3 - i, "user=ann");
        use.device = format("nvidia%d", i);
        books_use(use);
        books_line("n1", "2023-11-01",
                   format("kind=device host=n1 from=1698796800 to=1698800400 device=nvidia%d "
                          "uuid=%s end=1",
                          i, uuids[i]));
    }
    books_use(hours(40 * 24, 1, "user=ann"));
    card("n1", "nvidia2", NOVEMBER + 60 * DAY, H100);
    tree_series("n1/accel-nvidia1/gauge-info-model-NVIDIA_A100-SXM4-80GB",
                (struct samples){.end = LONG_AGO, .value = 1});
    assert_string_equal(top_query(MONTH "--by model", KWH),
                        "[[\"" H100 "\",3],[\"" A100 "\",2],[\"_unknown\",1]]");
}

static void rrd_files_give_a_hosts_only_model_and_an_accounts_sums(void **state) {
    (void)state;
    static const struct {
        const char *series;
        double value;
    } files[] = {{"accel_user-ann/derive-energy_mj", 700000},
                 {"accel_user-ann/total_time_in_ms-allocated", 1000},
                 {"accel_account-bio_lab/derive-energy_mj", 400000},
                 {"accel_account-bio_lab/total_time_in_ms-allocated", 250},
                 {"accel-amd0/gauge-info-model-MI300X_OAM", 1},
                 {"accel-amd1/gauge-info-model-MI300X_OAM", 1}};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        tree_series(format("n1/%s", files[i].series),
                    (struct samples){.end = LONG_AGO, .count = 720, .value = files[i].value});
    char *bill = format("usage %s --price kwh=1 --price 'hour:MI300*=4'",
                        books_window(LONG_AGO - HOUR, LONG_AGO));
    assert_string_equal(top_query(format("%s --by account,model,partition,device", bill), COSTS),
                        "[[\"_none/MI300X OAM/_unknown/_unknown\",3.3],"
                        "[\"bio_lab/MI300X OAM/_unknown/_unknown\",1.4]]");
    assert_string_equal(top_query(format("%s --by host --account bio.lab", bill), COSTS),
                        "[[\"n1\",1.4]]");
    assert_string_equal(top_errors(), "");
    assert_string_equal(top_query(format("%s --by user,account", bill), COSTS),
                        "[[\"ann/_none\",4.7]]");
    assert_contains(top_errors(), "RRD files do not say which account a user or job had");
    tree_series("n1/accel-amd1/gauge-info-model-MI210",
                (struct samples){.end = LONG_AGO, .value = 1});
    assert_string_equal(top_query(format("%s --by model", bill), COSTS), "[[\"_unknown\",null]]");
}

static void account_narrows_every_grouping_under_either_spelling(void **state) {
    (void)state;
    make_site();
    struct books_use old = hours(0, 1, "user=cy job=slurm_9 run=1698796800 account=bio_lab");
    old.host = "n0";
    books_use(old);
    assert_string_equal(top_query(MONTH "--account bio.lab", KWH), "[[\"ann\",4],[\"cy\",1]]");
    assert_string_equal(top_query(MONTH "--account bio_lab --by job", KWH),
                        "[[\"slurm_1\",4],[\"slurm_9\",1]]");
    assert_string_equal(top_query(MONTH "--account bio.lab --host n0", KWH), "[[\"cy\",1]]");
    assert_string_equal(top_query(MONTH "--account _none", KWH), "[[\"bob\",3]]");
    top(MONTH "--account chem");
    assert_int_equal(run_status, 1);
    assert_contains(top_errors(), "no usage of chem");
}

static void wrong_prices_and_keys_are_refused_with_the_cause(void **state) {
    (void)state;
    make_site();
    static const char *const mistakes[][2] = {
        {"--price kwh=0,30", "kwh=0,30: a price has a decimal point and no comma"},
        {"--price hour=-2", "cannot be negative"},
        {"--price 'hour=$2'", "a plain number"},
        {"--price kwh=", "a plain number"},
        {"--price kwh=.", "a plain number"},
        {"--price kwh=1.2.3", "a plain number"},
        {"--price kwh=nan", "a plain number"},
        {"--price kwh=0x10", "a plain number"},
        {"--price 0.30", "one of kwh=N, hour=N and hour:MODEL=N"},
        {"--price kwh=0.30,hour=2", "each --price is one of"},
        {"--price kwh:H100=1", "each --price is one of"},
        {"--price hour:=1", "each --price is one of"},
        {"--price hour:H100", "each --price is one of"},
        {"--by user,acount", "--by is user, job, account, partition"},
        {"--by ''", "--by is user"},
        {"--by user,user", "each key once"}};
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        assert_string_equal(top(format(MONTH "%s", mistakes[i][0])), "");
        assert_int_equal(run_status, 2);
        assert_contains(top_errors(), mistakes[i][1]);
    }
    top("fleet --price kwh=1");
    assert_contains(top_errors(), "it is only for usage");
}

static void prices_come_from_the_configuration_file_unless_one_is_typed(void **state) {
    (void)state;
    make_site();
    setenv("ACCEL_TOP_CONFIG", scratch("top.conf"), 1);
    write_file(scratch("top.conf"),
               "--price KWH=0.30\r\n--price hour=2\r\n--price hour:NVIDIA H100*=4.50 # new\r\n");
    assert_string_equal(top_query(MONTH "--user ann", COSTS), "[[\"ann\",14.2]]");
    assert_string_equal(top_query(MONTH "--user ann --price hour=1", COSTS), "[[\"ann\",4]]");
    write_file(scratch("top.conf"), "--price hour=2\n--price kwh=0,30\n");
    top(MONTH);
    assert_contains(top_errors(), "top.conf:2: kwh=0,30: a price has a decimal point");
    setenv("ACCEL_TOP_CONFIG", "/dev/null", 1);
}

struct totals {
    double kwh, held, allocated, cost;
};

/* A job on one device, somewhere around the window. What falls in it is added to the totals. */
static void add_random_job(uint64_t *seed, int job, int64_t from, int64_t to, struct totals *of_all,
                           struct totals *of_account) {
    int host = (int)random_below(seed, 3), device = (int)random_below(seed, 2);
    int account = (int)random_below(seed, 3);
    struct books_use use = {.host = format("n%d", host),
                            .device = format("nvidia%d", device),
                            .from = from - DAY + (int64_t)random_below(seed, 3 * DAY),
                            .watts = (double)random_below(seed, 700),
                            .allocated = 0.5 * (double)random_below(seed, 3),
                            .held = 0.25 * (double)random_below(seed, 5)};
    use.to = use.from + 1 + (int64_t)random_below(seed, DAY);
    use.names = format(NEW "user=u%d job=%s_%d run=%lld name=x%d%s cluster=c%d%s",
                       (int)random_below(seed, 4), job % 5 ? "slurm" : "pod", job,
                       (long long)use.from, job, account ? format(" account=a%d", account) : "",
                       job % 2, job % 3 ? " partition=gpu part=mig1" : "");
    books_use(use);
    books_use(use); /* written twice */
    double seconds =
        fmax(0, fmin((double)use.to, (double)to) - fmax((double)use.from, (double)from));
    double kwh = use.watts * seconds / 3.6e6, price = (host + device) % 2 ? 4.5 : 2;
    for (struct totals *it = of_all; it; it = it == of_all && account == 1 ? of_account : NULL) {
        it->kwh += kwh;
        it->held += use.held * seconds / HOUR;
        it->allocated += use.allocated * seconds / HOUR;
        it->cost +=
            0.3 * kwh + price * (use.allocated > 0 ? use.allocated : use.held) * seconds / HOUR;
    }
}

static char *random_keys(uint64_t *seed, size_t first) {
    static const char *const keys[] = {"job",  "user",   "account", "partition", "cluster",
                                       "host", "device", "model",   "day"};
    char *list = format("%s", keys[first % COUNT_OF(keys)]);
    for (size_t i = 1; first >= COUNT_OF(keys) && i < COUNT_OF(keys); i++)
        if (!random_below(seed, 3))
            list = format("%s,%s", list, keys[(first + i) % COUNT_OF(keys)]);
    return list;
}

static void assert_totals(const char *options, struct totals expected) {
    char *sums =
        top_query(options, "[.usage[] | [.window_kwh // .kwh, .window_held_hours // .held_hours, "
                           ".window_allocated_hours // .allocated_hours, .cost]] | "
                           "transpose | map(add)");
    const double figures[] = {expected.kwh, expected.held, expected.allocated, expected.cost};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (!(fabs(strtod(sums + 1, &sums) - figures[i]) < 1e-6))
            fail_msg("%s: sum %zu is not %f", options, i, figures[i]);
}

static void any_grouping_adds_up_to_the_same_totals(void **state) {
    (void)state;
    uint64_t seed = 25;
    int64_t from = NOVEMBER + 2 * DAY + 5000, to = from + DAY + 7777;
    struct totals of_all = {0}, of_account = {0};
    for (int i = 0; i < 6 * 7; i++)
        card(format("n%d", i % 3), format("nvidia%d", i % 2), NOVEMBER + i / 6 * DAY,
             (i % 3 + i % 2) % 2 ? H100 : A100);
    for (int job = 1; job <= 60; job++)
        add_random_job(&seed, job, from, to, &of_all, &of_account);
    assert_true(of_account.cost > 0);
    for (size_t i = 0; i < 27; i++) {
        char *bill =
            format("usage %s --by %s --price kwh=0.3 --price hour=2 --price 'hour:*H100*=4.5'",
                   books_window(from, to), random_keys(&seed, i));
        assert_totals(bill, of_all);
        assert_totals(format("%s --account a1", bill), of_account);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_new_keys_name_what_the_records_have),
        TEST(keys_and_cost_come_after_the_released_columns),
        TEST(an_hour_is_allocated_or_else_held_and_the_last_glob_wins),
        TEST(a_jobs_cost_is_that_of_its_part_in_the_window),
        TEST(an_allocation_pays_for_the_other_users_of_its_job),
        TEST(a_device_without_a_price_is_named_and_has_no_cost),
        TEST(a_device_without_a_meter_or_a_model_is_named),
        TEST(a_card_that_is_replaced_is_each_model_for_its_time),
        TEST(an_old_journal_has_the_models_of_its_uuids_or_of_the_rrd_files),
        TEST(rrd_files_give_a_hosts_only_model_and_an_accounts_sums),
        TEST(account_narrows_every_grouping_under_either_spelling),
        TEST(wrong_prices_and_keys_are_refused_with_the_cause),
        TEST(prices_come_from_the_configuration_file_unless_one_is_typed),
        TEST(any_grouping_adds_up_to_the_same_totals)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
