/* What `job` says was wrong, and how that reaches a Slurm job's output. */
#include "tests/support/top_books.h"

#include <signal.h>

#define NOON (NOVEMBER + 12 * HOUR)
#define ANN "user=ann job=slurm_1 run=1698840000"
#define TYPES "[.jobs[].findings[].type]"

/* One device of the job, which has 80 GiB. */
struct given {
    const char *host, *device, *names; /* n1, nvidia0 and ANN unless set */
    int minutes;                       /* 120 unless set */
    double busy, held, gib;            /* with any load, it is held all the time unless set */
};

static void give(struct given it) {
    const char *host = it.host ? it.host : "n1", *device = it.device ? it.device : "nvidia0";
    double held = it.held > 0 ? it.held : it.busy != 0;
    char *peak = format(" peak_memory=%.0f", (it.gib > 0 ? it.gib : 60) * (1 << 30));
    books_use(
        (struct books_use){.host = host,
                           .device = device,
                           .names = format("%s%s", it.names ? it.names : ANN, held > 0 ? peak : ""),
                           .from = NOON,
                           .to = NOON + 60L * (it.minutes ? it.minutes : 120),
                           .watts = 300,
                           .allocated = 1,
                           .held = held,
                           .busy = it.busy});
    books_line(
        host, "now",
        format(
            "kind=state host=%s time=1698900000 device=%s state=0 memory_total=85899345920 end=1",
            host, device));
}

static void happen(const char *kind, const char *rest) {
    books_line("n1", "2023-11-01", format("kind=%s host=n1 %s end=1", kind, rest));
}

static void start_again(void) {
    run("rm -r %s", scratch("accel-journal"));
}

static char *said(void) {
    return top_query("job 1", "[.jobs[].findings[] | \"\\(.type): \\(.text)\"] | join(\"|\")");
}

static void a_good_job_has_none_although_it_crashed(void **state) {
    (void)state;
    give((struct given){.busy = 0.8});
    give((struct given){.device = "nvidia1", .busy = 0.97, .gib = 2});
    happen("event", "time=1698847100 device=nvidia0 type=xid code=31 severity=warning job=slurm_1");
    happen("event", "time=1698841000 device=nvidia0 type=state code=5 severity=failure");
    happen("event", "time=1698841060 device=nvidia0 type=state code=0 severity=okay");
    happen("event", "time=1698841000 device=nvidia2 type=xid code=79 severity=failure");
    happen("episode", "from=1698842000 to=1698842200 device=nvidia0 type=throttle");
    assert_string_equal(top_query("job 1", ".jobs[].findings"), "[]");
    assert_string_equal(top("job 1 --brief"),
                        "slurm_1 had 2 GPUs on n1 for 2h.\n"
                        "Efficiency 88%, peak memory 60.0 GiB, energy 1.200 kWh.\n");
}

static void unused_devices_say_how_many_to_ask_for(void **state) {
    (void)state;
    for (int i = 0; i < 4; i++)
        give((struct given){.device = format("nvidia%d", i), .busy = i ? 0 : 0.9});
    assert_string_equal(said(), "\"unused_device: 3 of its 4 GPUs did nothing. Ask for 1\"");
    for (int i = 0; i < 4; i++)
        give((struct given){"n2", format("nvidia%d", i), .busy = i ? 0 : 0.9});
    assert_contains(said(), "6 of its 8 GPUs did nothing. Ask for 1 on each host");
    give((struct given){"n3", .held = 1});
    assert_contains(said(), "worked on only 2 of its 3 hosts: start it on each, or ask for 2");
    start_again();
    give((struct given){.device = "ascend0_0", .busy = 0.009});
    assert_contains(said(), "Its device did next to nothing. Check that the program is set up");
}

static void a_low_load_is_told_from_a_late_start(void **state) {
    (void)state;
    give((struct given){.busy = 0.12});
    assert_contains(said(), "\"low_utilization: Its GPU had a mean load of 12%. Load data faster");
    start_again();
    give((struct given){.busy = 0.2, .held = 0.25});
    assert_contains(said(), "No process was on it for 75% of the time");
}

static void low_memory_needs_the_size_of_the_card_that_it_had(void **state) {
    (void)state;
    give((struct given){.busy = 0.6, .gib = 4});
    assert_contains(said(), "\"low_memory: It used at most 4.0 GiB of a GPU's 80.0 GiB. Ask for");
    happen("device", "from=1698840000 to=1698843600 device=nvidia0 uuid=GPU-old");
    books_line(
        "n1", "now",
        "kind=device host=n1 from=1698899000 to=1698900000 device=nvidia0 uuid=GPU-new end=1");
    assert_string_equal(top_query("job 1", TYPES), "[]");
    start_again();
    give((struct given){.busy = 0.95, .gib = 4});
    assert_string_equal(top_query("job 1", TYPES), "[]");
}

static void nothing_is_claimed_of_a_short_job_or_an_unknown_load(void **state) {
    (void)state;
    give((struct given){.minutes = 9});
    assert_string_equal(top_query("job 1", TYPES), "[]");
    start_again();
    give((struct given){.busy = 0.1, .gib = 1});
    give((struct given){.device = "nvidia1"});
    run("sed -i 's/ busy_ms=[0-9]*//' %s", scratch("accel-journal/n1/2023-11-01.log"));
    assert_string_equal(top_query("job 1", TYPES), "[]");
    assert_contains(top("job 1 --brief"), "\nEfficiency unknown, peak memory 1.0 GiB");
}

static void work_in_a_container_beside_the_job_is_not_called_nothing(void **state) {
    (void)state;
    give((struct given){0});
    books_use((struct books_use){
        .names = "user=root job=container_1", .from = NOON - HOUR, .to = NOON, .busy = 1});
    assert_string_equal(top_query("job 1", TYPES), "[\"unused_device\"]");
    books_use((struct books_use){
        .names = "user=root job=container_2", .from = NOON, .to = NOON + HOUR, .busy = 1});
    assert_string_equal(top_query("job 1", TYPES), "[]");
}

static void parts_count_as_the_device_if_it_was_given_whole(void **state) {
    (void)state;
    give((struct given){.names = ANN " part=mig1", .busy = 0.7, .gib = 8});
    give((struct given){.names = ANN " part=mig2"});
    give((struct given){.names = "user=bob job=slurm_2 part=mig3", .busy = 1});
    assert_string_equal(said(),
                        "\"unused_device: 1 of its 2 MIG instances did nothing. Ask for 1\"");
    start_again();
    give((struct given){0});
    books_use((struct books_use){
        .names = ANN " part=tile0", .from = NOON, .to = NOON + 2 * HOUR, .held = 0.5, .busy = 0.5});
    assert_string_equal(top_query("job 1", TYPES), "[]");
}

static void a_pod_is_judged_whole_whichever_users_it_had(void **state) {
    (void)state;
    give((struct given){.names = "user=_unknown job=pod_1 account=ml name=train", .minutes = 20});
    books_use((struct books_use){.names = "user=ann job=pod_1 account=ml name=train",
                                 .from = NOON + 1200,
                                 .to = NOON + 3 * HOUR,
                                 .allocated = 1,
                                 .held = 1,
                                 .busy = 0.9});
    assert_string_equal(top("job ml/train --brief"),
                        "ml/train had 1 GPU on n1 for 3h.\nEfficiency 80%, energy 0.100 kWh.\n");
}

static void a_fault_of_the_hardware_is_named_and_the_job_not_blamed(void **state) {
    (void)state;
    give((struct given){.busy = 0.1});
    give((struct given){.device = "nvidia1"});
    happen("event", "time=1698847205 device=nvidia0 type=state code=6 severity=failure");
    happen("event", "time=1698847210 device=nvidia0 type=xid code=79 severity=failure "
                    "text=\"fallen off the bus\"");
    assert_string_equal(
        said(),
        "\"hardware_fault: The hardware failed, not the job: nvidia0 on n1 had xid 79 at Nov 01 "
        "14:00 (fallen off the bus). If the job failed or its results look wrong, run it "
        "again, and tell your administrator\"");
    assert_contains(top("job 1 --width 60"),
                    "\n\n- The hardware failed, not the job: nvidia0 on n1 had xid\n  79 at");
    start_again();
    give((struct given){.minutes = 1});
    happen("event", "time=1698840030 device=nvidia0 type=xid code=109 severity=failure "
                    "text=\"context switch timeout; the program's or the driver's fault\"");
    assert_string_equal(top_query("job 1", TYPES), "[]");
    happen("event", "time=1698840040 device=nvidia0 type=state code=4 severity=failure");
    assert_contains(said(), "\"hardware_fault: A device failed, perhaps through the program: ");
}

static void a_slowed_job_is_not_told_that_its_load_was_low(void **state) {
    (void)state;
    give((struct given){.busy = 0.2});
    give((struct given){.device = "nvidia1"});
    happen("episode", "from=1698840000 to=1698847200 device=nvidia1 type=throttle");
    assert_string_equal(top_query("job 1", TYPES), "[\"unused_device\",\"low_utilization\"]");
    happen("episode",
           "from=1698830000 to=1698842400 device=nvidia0 type=throttle text=\"too hot\"");
    happen("episode", "from=1698841200 to=1698843000 device=nvidia0 type=straggler");
    assert_string_equal(top_query("job 1", TYPES), "[\"slowed\",\"unused_device\"]");
    assert_contains(
        said(),
        "slowed it for 50m, which is not the job's fault: nvidia0 on n1 was throttled (too hot)");
}

/* The batch script of docs/billing.md, with `work` for its last line, while job 1 is running and
 * its number has been used before. The plugin sees a fault during any `sleep`. */
static char *batch_script(const char *work) {
    int64_t now = time(NULL);
    give((struct given){.busy = 0.8});
    books_use((struct books_use){.names = "user=bob job=slurm_1",
                                 .from = now - HOUR,
                                 .to = now,
                                 .allocated = 1,
                                 .open = true});
    write_file(scratch("bin/accel-top"), "#!/bin/sh\nexec %s \"$@\"\n",
               absolute("build/asan/accel-top"));
    write_file(scratch("bin/sleep"),
               "#!/bin/sh\necho 'kind=event host=n1 time=%lld device=nvidia0 type=xid code=79 "
               "severity=failure end=1' >>%s\n",
               (long long)now, scratch("accel-journal/n1/%s.log", books_day(now)));
    write_file(scratch("accel-top.conf"), "--journal %s\n", scratch("accel-journal"));
    write_file(scratch("job"), "%s%s\n",
               run("sed -n '/^```bash/,/^```$/{/^```/!p}' docs/billing.md | sed '$d'"), work);
    run("chmod +x %s %s/*", scratch("job"), scratch("bin"));
    return format(
        "env ACCEL_TOP_CONFIG=%s PATH=%s:\"$PATH\" SLURM_JOB_ID=1 SLURM_JOB_NODELIST='n[1-2]' %s",
        scratch("accel-top.conf"), scratch("bin"), scratch("job"));
}

static void the_manuals_script_reports_and_keeps_the_jobs_status(void **state) {
    (void)state;
    char *output = run("%s 2>&1", batch_script("echo result"));
    assert_contains(output, "result\nslurm_1 has had 1 GPU on n1 for 1h.\n");
    assert_contains(output, "\n- Its GPU did nothing.");
    assert_contains(output, "n2");
    assert_int_equal(occurrences(output, "slurm_1 "), 1);

    assert_contains(try_run("%s 2>&1", batch_script("set -e; (exit 7)")),
                    "\n- The hardware failed");
    assert_int_equal(run_status, 7);
    assert_contains(run("%s 2>&1", batch_script("set -e; SLURM_JOB_ID=2")), "no job 2");
}

static void the_manuals_script_also_reports_at_the_time_limit(void **state) {
    (void)state;
    char *script = batch_script("/bin/sleep 60 & echo $! >&2; wait");
    pid_t job = start("exec %s >%s 2>%s", script, scratch("output"), scratch("child"));
    WAIT_UNTIL(*read_file(scratch("child")));
    pid_t child = (pid_t)strtol(read_file(scratch("child")), NULL, 10);
    stop(job, SIGTERM);
    kill(child, SIGTERM);
    assert_contains(read_file(scratch("output")), "slurm_1 has had 1 GPU");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_good_job_has_none_although_it_crashed),
        TEST(unused_devices_say_how_many_to_ask_for),
        TEST(a_low_load_is_told_from_a_late_start),
        TEST(low_memory_needs_the_size_of_the_card_that_it_had),
        TEST(nothing_is_claimed_of_a_short_job_or_an_unknown_load),
        TEST(work_in_a_container_beside_the_job_is_not_called_nothing),
        TEST(parts_count_as_the_device_if_it_was_given_whole),
        TEST(a_pod_is_judged_whole_whichever_users_it_had),
        TEST(a_fault_of_the_hardware_is_named_and_the_job_not_blamed),
        TEST(a_slowed_job_is_not_told_that_its_load_was_low),
        TEST(the_manuals_script_reports_and_keeps_the_jobs_status),
        TEST(the_manuals_script_also_reports_at_the_time_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
