/* A process's cgroup, stat and status. Any user chooses a command's name, and the names of the
 * cgroups under user@UID.service. */
#include "backends/process/cgroup.h"
#include "backends/process/proc.h"
#include "plugin/schema/name.h"
#include "tests/fuzz/fuzz.h"

static void find_job(const char *before, const uint8_t *data, size_t size, const char *after,
                     char job[NAME_SIZE]) {
    char *text = text_around(before, data, size, after), safe[NAME_SIZE];
    cgroup_job(text, job, NAME_SIZE);
    free(text);
    name_field(safe, "", job);
    CHECK(strcmp(safe, job) == 0 && !name_is_reserved(job));
}

static void check_cgroup(const uint8_t *data, size_t size, size_t line) {
    char job[NAME_SIZE];
    find_job("", data, size, "", job);
    CHECK(!*job || line < size);
    find_job("0::/system.slice/slurmstepd.scope/job_7/", data, line, "\n", job);
    CHECK(strcmp(job, "slurm_7") == 0);
    find_job("0::/user.slice/user-5.slice/user@5.service/", data, line, "\n", job);
    CHECK(!*job || text_starts(job, "container_"));
}

static void check_stat(const uint8_t *data, size_t size) {
    struct proc_stat stat;
    char *text = text_around("", data, size, "");
    if (proc_parse_stat(text, &stat))
        CHECK(strnlen(stat.command, sizeof stat.command) < sizeof stat.command);
    free(text);

    size_t length = strnlen((const char *)data, size);
    text = text_around("9 (", data, length, ") S 1 9 9 0 -1 64 0 0 0 0 3 4 0 0 20 0 1 0 555 0\n");
    CHECK(proc_parse_stat(text, &stat));
    CHECK(stat.start_ticks == 555 && stat.cpu_ticks == 7 && !stat.kernel_thread);
    CHECK(strlen(stat.command) == min_u64(length, sizeof stat.command - 1));
    CHECK(memcmp(stat.command, data, strlen(stat.command)) == 0);
    free(text);
}

static void check_status(const uint8_t *data, size_t size, size_t line) {
    uint32_t uid;
    char *text = text_around("", data, size, "");
    CHECK(!proc_parse_uid(text, &uid) || strstr(text, "Uid:\t"));
    free(text);
    text = text_around("Name:\t", data, line, "\nUid:\t1042\t0\t0\t0\n");
    CHECK(proc_parse_uid(text, &uid) && uid == 1042);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t line = 0; /* the kernel lets no newline into a name */
    while (line < size && data[line] && data[line] != '\n')
        line++;
    check_cgroup(data, size, line);
    check_stat(data, size);
    check_status(data, size, line);
    return 0;
}
