/* A host's journal, as accel-top reads and adds it up. */
#include "cli/journal/files.h"
#include "cli/model/use/jobs.h"
#include "tests/fuzz/fuzz.h"

#include <sys/stat.h>
#include <unistd.h>

#define DAY_FILE "n1/2023-11-14.log"

static const struct period window = {1699995600, 1699999200};
static char folder[256], day_file[300];

static void remove_folder(void) {
    unlink(day_file);
    *strrchr(day_file, '/') = '\0';
    rmdir(day_file);
    rmdir(folder);
}

static void make_folder(void) {
    const char *parent = getenv("TMPDIR");
    text_format(folder, sizeof folder, "%s/accel-fuzz-XXXXXX", parent ? parent : "/tmp");
    CHECK(mkdtemp(folder));
    text_format(day_file, sizeof day_file, "%s/n1", folder);
    CHECK(mkdir(day_file, 0700) == 0);
    text_format(day_file, sizeof day_file, "%s/" DAY_FILE, folder);
    atexit(remove_folder);
}

static void write_copies(const uint8_t *data, size_t size, int copies) {
    FILE *file = fopen(day_file, "we");
    CHECK(file);
    while (copies--)
        CHECK(fwrite(data, 1, size, file) == size && fputc('\n', file) != EOF);
    CHECK(fclose(file) == 0);
}

static void check_record(const struct journal_record *it, void *context) {
    const char *const texts[] = {it->host,    it->device,  it->part,     it->uuid,      it->user,
                                 it->job,     it->account, it->cluster,  it->partition, it->name,
                                 it->command, it->type,    it->severity, it->text,      it->reason};
    const double numbers[] = {it->energy_mj, it->seen_ms,     it->allocated_ms, it->held_ms,
                              it->busy_ms,   it->peak_memory, it->state,        it->pid,
                              it->count,     it->memory};
    (void)context;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        CHECK(is_printable(texts[i], strlen(texts[i]) + 1));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        CHECK(!(numbers[i] < 0) && !isinf(numbers[i]));
    CHECK(*it->host && it->from > 0);
    CHECK(it->kind & JOURNAL_SPANS ? it->from < it->to : it->from == it->to);
}

static double energy_in_window(const struct tree *tree) {
    struct whole_jobs jobs = jobs_load(tree, tree->hosts, window, NULL, NULL);
    double sum = 0;
    for (size_t i = 0; i < jobs.count; i++) {
        const struct job_figures *it = &jobs.items[i].figures;
        CHECK(!(it->window.of[USED_ENERGY] > it->whole.of[USED_ENERGY] * (1 + 1e-9)));
        CHECK(jobs.items[i].host_count == 1 && overlap_s(it->time, window));
        sum = add_known(sum, it->window.of[USED_ENERGY]);
    }
    jobs_free(&jobs);
    return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct tree tree = {.root.fd = -1, .hosts = {(char[][FILE_NAME_SIZE]){"n1"}, 1}};
    if (!*folder)
        make_folder();
    CHECK(folder_open(&tree.journal, NULL, "", folder));
    write_copies(data, size, 1);
    journal_read(&tree.journal, "n1", window.from, window.to,
                 (struct journal_query){~0U, check_record, NULL});
    double once = energy_in_window(&tree);
    write_copies(data, size, 2);
    CHECK(fabs(energy_in_window(&tree) - once) <= once * 1e-9);
    folder_close(&tree.journal);
    return 0;
}
