/* Error counts and retired pages, from the card's ras/ folder. */
#include "backends/amd/card.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct error_sum {
    enum status status; /* the worst of any block; STATUS_UNSUPPORTED before the first */
    uint32_t basis;
    unsigned blocks, refusals;
    uint64_t corrected, uncorrected;
};

struct error_sums {
    struct error_sum ecc, link;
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
static bool add_block(const char *text, struct error_sum *sum) {
    return add_count(text, "ce: ", &sum->corrected) && add_count(text, "ue: ", &sum->uncorrected) &&
           (!strstr(text, "de:") || add_count(text, "de: ", &sum->uncorrected));
}

/* The driver keeps the totals, so a read takes nothing away from other readers. */
static void read_block(int ras, const char *name, void *context) {
    if (!is_block(ras, name))
        return;
    struct error_sums *sums = context;
    struct error_sum *sum = strstr(name, "xgmi_wafl") ? &sums->link : &sums->ecc;
    char text[256];
    int error = sysfs_text(ras, name, text, sizeof text);
    if (error == -ENODATA || (!error && !add_block(text, sum)))
        error = -EBADMSG;

    enum status status = sysfs_status(error);
    if (status == STATUS_UNSUPPORTED) {
        sum->refusals++;
        return;
    }
    if (sum->status == STATUS_UNSUPPORTED || status < sum->status)
        sum->status = status;
    sum->blocks++;
    sum->basis += text_hash(name);
}

/* EINVAL comes both from a block that cannot count and from a query that failed. */
static void judge_refusals(struct error_sum *sum, unsigned *known_blocks) {
    if (sum->refusals && sum->blocks < *known_blocks)
        sum->status = STATUS_FAILED;
    else if (sum->status == STATUS_VALUE)
        *known_blocks = sum->blocks;
}

static void report_sum(struct sample *sample, enum series_id id, const struct error_sum *sum,
                       uint64_t count) {
    report_status(sample, id, sum->status);
    if (sum->status == STATUS_VALUE)
        report_count(sample, id, count, sum->basis);
}

static void read_error_counts(struct amd_card *card, int device, struct sample *sample) {
    struct error_sums sums = {0};
    int error = sysfs_each(device, "ras", read_block, &sums);
    if (error)
        sums.ecc.status = sums.link.status = sysfs_status(error);
    judge_refusals(&sums.ecc, &card->ecc_blocks);
    judge_refusals(&sums.link, &card->link_blocks);
    report_sum(sample, SERIES_ECC_CORRECTED, &sums.ecc, sums.ecc.corrected);
    report_sum(sample, SERIES_ECC_UNCORRECTED, &sums.ecc, sums.ecc.uncorrected);
    report_sum(sample, SERIES_LINK_ERRORS, &sums.link, sums.link.corrected + sums.link.uncorrected);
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

static void read_health(struct amd_card *card, int device, struct sample *sample) {
    struct bad_pages pages = {0};
    int error = count_bad_pages(device, &pages);
    report_status(sample, SERIES_RETIRED_PAGES, sysfs_status(error));
    if (!error)
        report_value(sample, SERIES_RETIRED_PAGES, pages.retired);

    /* Only a whole list can clear a card. */
    enum state health = pages.pending ? STATE_WARNING : STATE_OK;
    if (pages.failed)
        health = STATE_CRITICAL;
    if (!error || health > card->health)
        card->health = health;
    report_state(sample, card->health, "%s",
                 card->health == STATE_CRITICAL
                     ? "a bad memory page could not be retired. Reset or replace the GPU"
                     : "a bad memory page is still in use. End the GPU's jobs, or reset it");
}

void card_read_ras(struct amd_card *card, int device, struct sample *sample) {
    read_health(card, device, sample);
    if (group_wanted(GROUP_ERRORS))
        read_error_counts(card, device, sample);
}
