/* month DIR HOSTS JOBS DAYS OLD_DAYS: writes a journal from 1 November 2023 on, for hosts of 8
 * devices that each run JOBS jobs a day. The first OLD_DAYS are as version 0.1.0 wrote them.
 *
 * Of each 20 hosts, the first two swap their nvidia2 on the 11th. The first one's card fails for an
 * hour on the 5th, and again on the 20th, in its new host. A job's own Xid and a throttling episode
 * come on every host each day. Every fourth host has another model. */
#include "plugin/schema/text.h"

#include <stdlib.h>
#include <sys/stat.h>

#define NOVEMBER INT64_C(1698796800)
#define DEVICES 8
#define JOB_DEVICES 2
#define JOB_MW 400000
#define IDLE_MW 70000
#define RACK_HOSTS 20
#define BAD_DEVICE 2
#define SWAP_DAY 10

struct node {
    FILE *file;
    int number, jobs_a_day, day;
    bool is_old;
};

static void put(const struct node *node, const char *format, ...) PRINTF_LIKE(2);

static void put(const struct node *node, const char *format, ...) {
    char text[400];
    FORMAT_ARGUMENTS(text, format);
    fputs(text, node->file);
}

static unsigned writer_of(const struct node *node) {
    return 0x7c19e04bU + (unsigned)node->number;
}

/* A record of a moment has `to` 0. */
static void begin(const struct node *node, const char *kind, long long from, long long to,
                  int device) {
    put(node, "kind=%s host=node%03d", kind, node->number);
    if (to)
        put(node, " from=%lld to=%lld", from, to);
    else
        put(node, " time=%lld", from);
    if (!node->is_old)
        put(node, " writer=%08x", writer_of(node));
    put(node, " device=nvidia%d", device);
}

static int card_of(const struct node *node, int device) {
    bool moved = device == BAD_DEVICE && node->number % RACK_HOSTS < 2 && node->day >= SWAP_DAY;
    return (node->number ^ moved) * DEVICES + device;
}

static void begin_with_card(const struct node *node, const char *kind, long long from, long long to,
                            int device) {
    begin(node, kind, from, to, device);
    put(node, " uuid=GPU-5fd4d3a1-0b5c-4e1f-9a77-%012d", card_of(node, device));
}

/* One user in ten, and one account in five, has a name that series spell otherwise. */
static void put_owner(const struct node *node, long long job, long long run) {
    int user = (int)(job % 199), account = user % 20, uid = 1000 + user;
    if (user % 10)
        put(node, " user=user%d", user);
    else if (node->is_old)
        put(node, " user=jo_ann%d_%d", user, uid);
    else
        put(node, " user=\"jo.ann%d\"", user);
    put(node, " job=slurm_%lld run=%lld", job, run);
    if (!node->is_old)
        put(node, " uid=%d", uid);
    if (account % 5)
        put(node, " account=lab%d", account);
    else
        put(node, node->is_old ? " account=bio_lab%d" : " account=\"bio.lab%d\"", account);
    put(node, " cluster=hpc partition=%s name=train_%lld", job % 3 ? "gpu" : "long", job % 977);
}

/* Each pair of devices runs one job after another, and is idle for the last tenth of each turn. */
static long long write_use(const struct node *node, int device, long long from, long long end) {
    int pair = device / JOB_DEVICES;
    long long turn_s = DAY_S * DEVICES / JOB_DEVICES / node->jobs_a_day;
    long long turn = (from + pair * turn_s / 4) / turn_s, run = turn * turn_s - pair * turn_s / 4;
    bool idle = from >= run + turn_s * 9 / 10;
    long long to = (long long)min_u64(end, run + (idle ? turn_s : turn_s * 9 / 10));
    long long ms = idle ? 0 : 1000 * (to - from);
    begin(node, "use", from, to, device);
    if (idle)
        put(node, " user=_idle job=_idle");
    else
        put_owner(node, (turn % 100000 * 4 + pair) * 1000 + node->number, run);
    put(node, " energy_mj=%lld allocated_ms=%lld held_ms=%lld busy_ms=%lld%s end=1\n",
        (to - from) * (idle ? IDLE_MW : JOB_MW), ms, ms, ms * 4 / 5,
        idle ? "" : " peak_memory=71940702208");
    return to;
}

static void write_event(const struct node *node, long long time, int device, const char *rest) {
    begin_with_card(node, "event", time, 0, device);
    put(node, " %s end=1\n", rest);
}

static void write_device(const struct node *node, int device, long long hour) {
    bool is_bad = card_of(node, device) % (RACK_HOSTS * DEVICES) == BAD_DEVICE;
    bool fails = is_bad && (node->day == 4 || node->day == 19) && hour % DAY_S == 3 * HOUR_S;
    bool is_hot = device == node->day % DEVICES && hour % DAY_S == 14 * HOUR_S;
    if (fails) {
        write_event(node, hour, device, "type=xid code=79 severity=failure text=\"off the bus\"");
        write_event(node, hour, device, "type=state code=4 severity=failure text=critical");
        write_event(node, hour + HOUR_S - 1, device, "type=state code=0 severity=okay text=ok");
    }
    if (is_hot)
        write_event(node, hour + 60, device, "type=xid code=13 severity=warning pid=4242");
    if (is_hot && !node->is_old) {
        begin_with_card(node, "episode", hour + 600, hour + 1200, device);
        put(node, " type=throttle text=\"too hot\" end=1\n");
    }
    begin_with_card(node, "device", hour, hour + HOUR_S, device);
    put(node, " seen_ms=3600000 allocated_ms=3240000 held_ms=3240000 busy_ms=2592000");
    if (!node->is_old)
        put(node,
            " state=%d unfit_ms=%d throttled_ms=%d peak_temperature=%d ecc_corrected=%d "
            "ecc_uncorrected=%d",
            4 * fails, 3600000 * fails, 600000 * is_hot, is_hot ? 88 : 64, is_bad, fails);
    put(node, " end=1\n");
}

static void write_card(const struct node *node, int device, long long time) {
    begin_with_card(node, "card", time, 0, device);
    put(node,
        " model=\"NVIDIA %s\" serial=1654223%06d bus=\"0000:%02x:00.0\" "
        "firmware=\"96.00.74.00.01\" driver=\"570.86.15\" end=1\n",
        node->number % 4 == 3 ? "A100-SXM4-80GB" : "H100 80GB HBM3", card_of(node, device),
        0x1b + 0x20 * device);
}

static void write_day(const struct node *node, long long day) {
    for (int device = 0; !node->is_old && device < DEVICES; device++)
        write_card(node, device, day);
    for (long long hour = day; hour < day + DAY_S; hour += HOUR_S)
        for (int device = 0; device < DEVICES; device++) {
            for (long long from = hour; from < hour + HOUR_S;)
                from = write_use(node, device, from, hour + HOUR_S);
            write_device(node, device, hour);
        }
}

static void write_now(const struct node *node, long long time) {
    for (int device = 0; device < DEVICES; device++) {
        begin(node, "state", time, 0, device);
        put(node, " interval=10 state=0 utilization=80 power=400 memory=71940702208 "
                  "memory_total=85520809984 temperature=64 processes=1 allocations=1 end=1\n");
    }
}

/* The day after the last one is now.log. */
static bool write_file(struct node *node, const char *dir, bool is_now) {
    char path[4096], name[32] = "now", writer[16] = "";
    time_t day = NOVEMBER + node->day * DAY_S;
    if (!is_now)
        strftime(name, sizeof name, "%F", gmtime_r(&day, &(struct tm){0}));
    if (!is_now && !node->is_old)
        text_format(writer, sizeof writer, ".%08x", writer_of(node));
    text_format(path, sizeof path, "%s/node%03d", dir, node->number);
    mkdir(path, 0755);
    text_format(path, sizeof path, "%s/node%03d/%s%s.log", dir, node->number, name, writer);
    node->file = fopen(path, "we");
    if (!node->file)
        return false;
    (is_now ? write_now : write_day)(node, day);
    return fclose(node->file) == 0;
}

int main(int argc, char **argv) {
    uint64_t hosts, jobs, days, old_days;
    if (argc != 6 || !text_u64(argv[2], 1000, &hosts) || !text_u64(argv[3], 10000, &jobs) ||
        !jobs || !text_u64(argv[4], 1000, &days) || !text_u64(argv[5], days, &old_days)) {
        fputs("usage: month DIR HOSTS JOBS DAYS OLD_DAYS\n", stderr);
        return EXIT_FAILURE;
    }
    for (struct node node = {.jobs_a_day = (int)jobs}; node.number < (int)hosts; node.number++)
        for (node.day = 0; node.day <= (int)days; node.day++) {
            node.is_old = node.day < (int)old_days;
            if (!write_file(&node, argv[1], node.day == (int)days)) {
                perror(argv[1]);
                return EXIT_FAILURE;
            }
        }
    return EXIT_SUCCESS;
}
