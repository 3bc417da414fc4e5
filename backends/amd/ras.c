/* Error counts and retired pages, from the card's ras/ folder. */
#include "backends/amd/card.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct tally {
    enum status status; /* the worst of any block; STATUS_UNSUPPORTED before the first */
    uint32_t basis;
    unsigned blocks, refusals;
    uint64_t corrected, uncorrected;
};

struct tallies {
    struct tally ecc, link;
};

static bool add_count(const char *text, const char *key, uint64_t *sum) {
    char value[24];
    uint64_t count;
    if (!sysfs_line(text, key, value, sizeof value) || !text_u64(value, UINT32_MAX - 1, &count))
        return false;
    *sum += count;
    return true;
}

/* "umc_err_count", or "aca_umc" where the firmware collects the errors. Both show the same totals.
 */
static bool is_block(int ras, const char *name) {
    char twin[64];
    if (!text_starts(name, "aca_")) {
        const char *suffix = strstr(name, "_err_count");
        return suffix && strcmp(suffix, "_err_count") == 0;
    }
    text_format(twin, sizeof twin, "%s_err_count", name + 4);
    return faccessat(ras, twin, F_OK, 0) != 0;
}

/* Deferred errors are beyond repair too, only nothing has used the data yet. The driver retires
 * pages for both. */
static bool add_block(const char *text, struct tally *tally) {
    return add_count(text, "ce: ", &tally->corrected) &&
           add_count(text, "ue: ", &tally->uncorrected) &&
           (!strstr(text, "de:") || add_count(text, "de: ", &tally->uncorrected));
}

/* The driver keeps the totals, so a read takes nothing away from other readers. */
static void read_block(int ras, const char *name, void *context) {
    if (!is_block(ras, name))
        return;
    struct tallies *tallies = context;
    struct tally *tally = strstr(name, "xgmi_wafl") ? &tallies->link : &tallies->ecc;
    char text[256];
    int error = sysfs_text(ras, name, text, sizeof text);
    if (error == -ENODATA || (!error && !add_block(text, tally)))
        error = -EBADMSG;

    enum status status = sysfs_status(error);
    if (status == STATUS_UNSUPPORTED) {
        tally->refusals++;
        return;
    }
    if (tally->status == STATUS_UNSUPPORTED || status < tally->status)
        tally->status = status;
    tally->blocks++;
    tally->basis += text_hash(name);
}

/* EINVAL comes both from a block that cannot count and from a query that failed. */
static void judge_refusals(struct tally *tally, unsigned *known_blocks) {
    if (tally->refusals && tally->blocks < *known_blocks)
        tally->status = STATUS_FAILED;
    else if (tally->status == STATUS_VALUE)
        *known_blocks = tally->blocks;
}

static void report_tally(struct sample *sample, enum series_id id, const struct tally *tally,
                         uint64_t count) {
    report_status(sample, id, tally->status);
    if (tally->status == STATUS_VALUE)
        report_count(sample, id, count, tally->basis);
}

static void read_error_counts(struct card *card, int device, struct sample *sample) {
    struct tallies tallies = {0};
    int error = sysfs_each(device, "ras", read_block, &tallies);
    if (error)
        tallies.ecc.status = tallies.link.status = sysfs_status(error);
    judge_refusals(&tallies.ecc, &card->ecc_blocks);
    judge_refusals(&tallies.link, &card->link_blocks);
    report_tally(sample, SERIES_ECC_CORRECTED, &tallies.ecc, tallies.ecc.corrected);
    report_tally(sample, SERIES_ECC_UNCORRECTED, &tallies.ecc, tallies.ecc.uncorrected);
    report_tally(sample, SERIES_LINK_ERRORS, &tallies.link,
                 tallies.link.corrected + tallies.link.uncorrected);
}

struct bad_pages {
    unsigned retired, pending, failed;
};

/* Lines read "0x00000001 : 0x00001000 : R": reserved, P for pending or F for failed. The list can
 * be longer than one read, and is empty on a sound card. */
static int count_bad_pages(int device, struct bad_pages *pages) {
    if (device < 0)
        return device;
    int fd = openat(device, "ras/gpu_vram_bad_pages", O_RDONLY | O_CLOEXEC);
    FILE *list = fd < 0 ? NULL : fdopen(fd, "r");
    int error = list ? 0 : -errno;
    if (!list) {
        sysfs_close(fd);
        return error;
    }
    for (char line[96]; !error && fgets(line, sizeof line, list);) {
        const char *flag = strrchr(line, ':');
        if (flag && strcmp(flag, ": R\n") == 0)
            pages->retired++;
        else if (flag && strcmp(flag, ": P\n") == 0)
            pages->pending++;
        else if (flag && strcmp(flag, ": F\n") == 0)
            pages->failed++;
        else
            error = -EBADMSG;
    }
    if (ferror(list))
        error = -EIO;
    fclose(list);
    return error;
}

static void read_health(struct card *card, int device, struct sample *sample) {
    struct bad_pages pages = {0};
    int error = count_bad_pages(device, &pages);
    report_status(sample, SERIES_RETIRED_PAGES, sysfs_status(error));
    if (!error)
        report_value(sample, SERIES_RETIRED_PAGES, pages.retired);

    /* Only a whole list can clear a card. */
    enum state health = pages.failed ? STATE_CRITICAL : pages.pending ? STATE_WARNING : STATE_OK;
    if (!error || health > card->health)
        card->health = health;
    report_state(sample, card->health, "%s",
                 card->health == STATE_CRITICAL
                     ? "a bad memory page could not be retired. Reset or replace the GPU"
                     : "a bad memory page is still in use. End the GPU's jobs, or reset it");
}

void card_read_ras(struct card *card, int device, struct sample *sample) {
    read_health(card, device, sample);
    if (group_wanted(GROUP_ERRORS))
        read_error_counts(card, device, sample);
}
