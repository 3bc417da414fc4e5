/* A process's cgroup, stat and status, and etc/subuid. Any user chooses a command's name, and the
 * names of the cgroups under user@UID.service. */
#include "backends/process/cgroup.h"
#include "backends/process/proc.h"
#include "backends/process/subuid.h"
#include "plugin/schema/name.h"
#include "tests/fuzz/fuzz.h"

static void check_name(const char *job) {
    char safe[NAME_SIZE];
    name_field(safe, "", job);
    CHECK(strcmp(safe, job) == 0 && !name_is_reserved(job));
}

static struct cgroup parse(const char *before, const uint8_t *data, size_t size,
                           const char *after) {
    struct cgroup cgroup;
    char *text = text_around(before, data, size, after);
    cgroup_parse(text, &cgroup);
    free(text);
    check_name(cgroup.job);
    check_name(cgroup.fallback);
    check_name(cgroup.pod);
    CHECK(!*cgroup.claimant == !*cgroup.fallback);
    return cgroup;
}

static void check_cgroup(const uint8_t *data, size_t size, size_t line) {
    struct cgroup found = parse("", data, size, "");
    CHECK(!*found.job || line < size);
    found = parse("0::/system.slice/slurmstepd.scope/job_7/", data, line, "\n");
    CHECK(strcmp(found.job, "slurm_7") == 0 && !*found.claimant && !found.has_user && !*found.pod);
    found = parse("0::/lxc.payload.a/", data, line, "\n");
    CHECK(!found.has_user && strcmp(*found.claimant ? found.fallback : found.job, "lxc_a") == 0);
    found = parse("0::/user.slice/user-5.slice/user@5.service/", data, line, "\n");
    CHECK(found.has_user && found.user == 5);
    if (found.only_for_guests)
        CHECK(text_starts(found.job, "flux_"));
    else if (*found.job)
        CHECK(text_starts(found.job, "container_") && strcmp(found.claimant, "5") == 0);
}

static void check_subuid(const uint8_t *data, size_t line) {
    struct subuid_range range;
    char *text = text_around("", data, line, "");
    if (subuid_parse(text, &range))
        CHECK(*range.owner && range.count <= UINT32_MAX - range.first);
    free(text);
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
    check_subuid(data, line);
    check_stat(data, size);
    check_status(data, size, line);
    return 0;
}
