/* A host's journal, as accel-top reads and adds it up. */
#include "cli/journal/files.h"
#include "cli/model/use/jobs.h"
#include "tests/fuzz/fuzz.h"

#include <locale.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wctype.h>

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
    CHECK(setlocale(LC_CTYPE, "C.UTF-8"));
}

static void write_copies(const uint8_t *data, size_t size, int copies) {
    FILE *file = fopen(day_file, "we");
    CHECK(file);
    while (copies--)
        CHECK(fwrite(data, 1, size, file) == size && fputc('\n', file) != EOF);
    CHECK(fclose(file) == 0);
}

/* libc says what is valid UTF-8, and what is a control character. */
static void check_harmless(const char *name) {
    char *ascii = harmless_copy(name, true), *text = harmless_copy(name, false);
    CHECK(is_printable(ascii, strlen(ascii) + 1));
    wchar_t code;
    for (int at = 0, size; text[at]; at += size) {
        size = mbtowc(&code, text + at, MB_CUR_MAX);
        CHECK(size > 0 && code <= 0x10ffff && !iswcntrl(code));
    }
    free(ascii);
    free(text);
}

static void check_record(const struct journal_record *it, void *context) {
    const char *const texts[] = {it->host, it->writer,   it->device, it->part,  it->uuid,
                                 it->type, it->severity, it->text,   it->reason};
    const char *const names[] = {it->user,      it->job,  it->account, it->cluster,
                                 it->partition, it->name, it->command};
    const double numbers[] = {it->energy_mj, it->seen_ms,     it->allocated_ms, it->held_ms,
                              it->busy_ms,   it->peak_memory, it->state,        it->pid,
                              it->count,     it->memory};
    (void)context;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        CHECK(is_printable(texts[i], strlen(texts[i]) + 1));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        check_harmless(names[i]);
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
        double in_window = jobs.items[i].window.of[USED_ENERGY];
        CHECK(!(in_window > it->whole.of[USED_ENERGY] * (1 + 1e-9)));
        CHECK(jobs.items[i].host_count == 1 && overlap_s(it->time, window));
        sum = add_known(sum, in_window);
    }
    jobs_free(&jobs);
    return sum;
}

/* The short list of jobs, with prices, has the same energy. */
static void check_priced(const struct tree *tree, double energy_mj) {
    struct period period = window;
    struct prices prices = {0};
    CHECK(!prices_add(&prices, "kwh=1") && !prices_add(&prices, "hour:*H*=2"));
    struct whole_jobs jobs = jobs_list(
        tree, tree->hosts,
        (struct use_request){.periods = {&period, 1}, .prices = &prices, .needs_models = true});
    double sum = 0;
    for (size_t piece = 0; piece < jobs.piece_count;) {
        struct whole_job job = job_at(&jobs, piece);
        CHECK(!(job.figures.cost < job.window.of[USED_ENERGY] / KWH_MJ * (1 - 1e-9)));
        sum = add_known(sum, job.window.of[USED_ENERGY]);
        piece += job.piece_count;
    }
    CHECK(fabs(sum - energy_mj) <= energy_mj * 1e-9);
    jobs_free(&jobs);
    prices_free(&prices);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const struct host_source source = {"n1", "n1", true, ""};
    struct host host = host_named("n1");
    host.sources = &source;
    host.source_count = 1;
    struct spellings spellings = {0};
    struct tree tree = {
        .root.fd = -1, .spellings = &spellings, .journal = journals_new(), .hosts = {&host, 1}};
    if (!*folder)
        make_folder();
    CHECK(folder_open(&tree.journal->folder, NULL, "", folder));
    write_copies(data, size, 1);
    journal_read(tree.journal, &host, window.from, window.to,
                 (struct journal_query){~0U, check_record, NULL});
    double once = energy_in_window(&tree);
    check_priced(&tree, once);
    write_copies(data, size, 2);
    CHECK(fabs(energy_in_window(&tree) - once) <= once * 1e-9);
    journals_free(tree.journal);
    spellings_free(&spellings);
    return 0;
}
