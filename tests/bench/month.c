/* month DIR HOSTS JOBS: writes the journal of November 2023 for hosts of 8 devices, each with that
 * many jobs a day. Prints the kWh in it. */
#include "plugin/schema/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#define NOVEMBER INT64_C(1698796800)
#define DAYS 30
#define DEVICES 8
#define JOB_DEVICES 2
#define JOB_MW 400000
#define IDLE_MW 70000

struct node {
    FILE *file;
    int number, jobs_a_day;
    int64_t energy_mj;
};

/* Each pair of devices runs one job after another, and is idle for the last tenth of each turn. */
static int64_t write_use(struct node *node, int device, int64_t from, int64_t hour_end) {
    int pair = device / JOB_DEVICES;
    int64_t turn_s = DAY_S * DEVICES / JOB_DEVICES / node->jobs_a_day;
    int64_t turn = (from + pair * turn_s / 4) / turn_s, run = turn * turn_s - pair * turn_s / 4;
    bool idle = from >= run + turn_s * 9 / 10;
    int64_t to = (int64_t)min_u64(hour_end, run + (idle ? turn_s : turn_s * 9 / 10));
    int64_t ms = idle ? 0 : 1000 * (to - from), mj = (to - from) * (idle ? IDLE_MW : JOB_MW);
    int64_t job = (turn % 100000 * 4 + pair) * 1000 + node->number;
    fprintf(node->file, "kind=use host=node%03d from=%" PRId64 " to=%" PRId64 " device=nvidia%d",
            node->number, from, to, device);
    if (idle)
        fputs(" user=_idle job=_idle", node->file);
    else
        fprintf(node->file, " user=user%d job=slurm_%" PRId64 " run=%" PRId64 " account=lab%d",
                (int)(job % 199), job, run, (int)(job % 199 % 20));
    fprintf(node->file,
            " energy_mj=%" PRId64 " allocated_ms=%" PRId64 " held_ms=%" PRId64 " busy_ms=%" PRId64
            "%s end=1\n",
            mj, ms, ms, ms * 4 / 5, idle ? "" : " peak_memory=71940702208");
    node->energy_mj += mj;
    return to;
}

static void write_hour(struct node *node, int64_t hour) {
    for (int device = 0; device < DEVICES; device++) {
        for (int64_t from = hour; from < hour + HOUR_S;)
            from = write_use(node, device, from, hour + HOUR_S);
        fprintf(node->file,
                "kind=device host=node%03d from=%" PRId64 " to=%" PRId64 " device=nvidia%d "
                "uuid=GPU-5fd4d3a1-0b5c-4e1f-9a77-%012d seen_ms=3600000 allocated_ms=3240000 "
                "held_ms=3240000 busy_ms=2592000 end=1\n",
                node->number, hour, hour + HOUR_S, device, node->number * DEVICES + device);
    }
}

static bool write_day(struct node *node, const char *dir, int day) {
    char path[4096];
    text_format(path, sizeof path, "%s/node%03d", dir, node->number);
    mkdir(path, 0755);
    text_format(path, sizeof path, "%s/node%03d/2023-11-%02d.log", dir, node->number, day + 1);
    node->file = fopen(path, "we");
    if (!node->file)
        return false;
    for (int64_t hour = 0; hour < 24; hour++)
        write_hour(node, NOVEMBER + (int64_t)day * DAY_S + hour * HOUR_S);
    return fclose(node->file) == 0;
}

int main(int argc, char **argv) {
    uint64_t hosts, jobs;
    if (argc != 4 || !text_u64(argv[2], 1000, &hosts) || !text_u64(argv[3], 10000, &jobs) ||
        !jobs) {
        fputs("usage: month DIR HOSTS JOBS\n", stderr);
        return EXIT_FAILURE;
    }
    struct node node = {.jobs_a_day = (int)jobs};
    for (; node.number < (int)hosts; node.number++)
        for (int day = 0; day < DAYS; day++)
            if (!write_day(&node, argv[1], day)) {
                perror(argv[1]);
                return EXIT_FAILURE;
            }
    printf("%.6f\n", (double)node.energy_mj / 3.6e9);
    return EXIT_SUCCESS;
}
