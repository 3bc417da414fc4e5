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

/* The driver keeps the totals, so a read takes nothing away from other readers. */
static void read_block(int ras, const char *name, void *context) {
    const char *suffix = strstr(name, "_err_count");
    if (!(suffix && !suffix[10]) && !text_starts(name, "aca_"))
        return;
    struct tallies *tallies = context;
    struct tally *tally = strstr(name, "xgmi_wafl") ? &tallies->link : &tallies->ecc;
    char text[256];
    int error = sysfs_text(ras, name, text, sizeof text);
    if (!error && !(add_count(text, "ce: ", &tally->corrected) &&
                    add_count(text, "ue: ", &tally->uncorrected)))
        error = -EBADMSG;
    add_count(text, "de: ", &tally->uncorrected); /* deferred: beyond repair, but not yet read */

    enum status status = sysfs_status(error == -ENODATA ? -EBADMSG : error);
    if (status == STATUS_UNSUPPORTED)
        return;
    if (tally->status == STATUS_UNSUPPORTED || status < tally->status)
        tally->status = status;
    tally->basis += text_hash(name);
}

static void report_tally(struct sample *sample, enum series_id id, const struct tally *tally,
                         uint64_t count) {
    report_status(sample, id, tally->status);
    if (tally->status == STATUS_VALUE)
        report_count(sample, id, count, tally->basis);
}

/* Lines read "0x00000001 : 0x00001000 : R": reserved, P for pending or F for failed. The list can
 * be longer than one read. */
static void read_bad_pages(int device, struct sample *sample) {
    int fd = openat(device, "ras/gpu_vram_bad_pages", O_RDONLY | O_CLOEXEC);
    FILE *list = fd < 0 ? NULL : fdopen(fd, "r");
    if (!list) {
        report_status(sample, SERIES_RETIRED_PAGES, sysfs_status(-errno));
        sysfs_close(fd);
        return;
    }
    char line[96];
    unsigned pages = 0;
    bool sound = true;
    while (sound && fgets(line, sizeof line, list)) {
        const char *flag = strrchr(line, ':');
        if (flag && strcmp(flag, ": P\n") == 0)
            report_state(sample, STATE_WARNING,
                         "a bad memory page is still in use. Reset the GPU when idle");
        else if (flag && strcmp(flag, ": F\n") == 0)
            report_state(sample, STATE_CRITICAL,
                         "a bad memory page could not be retired. Reset or replace the GPU");
        else if (flag && strcmp(flag, ": R\n") == 0)
            pages++;
        else
            sound = false;
    }
    if (sound && !ferror(list))
        report_value(sample, SERIES_RETIRED_PAGES, pages);
    report_status(sample, SERIES_RETIRED_PAGES, STATUS_FAILED);
    fclose(list);
}

void card_read_ras(int device, struct sample *sample) {
    read_bad_pages(device, sample);
    if (!group_wanted(GROUP_ERRORS))
        return;
    struct tallies tallies = {0};
    sysfs_each(device, "ras", read_block, &tallies);
    report_tally(sample, SERIES_ECC_CORRECTED, &tallies.ecc, tallies.ecc.corrected);
    report_tally(sample, SERIES_ECC_UNCORRECTED, &tallies.ecc, tallies.ecc.uncorrected);
    report_tally(sample, SERIES_LINK_ERRORS, &tallies.link,
                 tallies.link.corrected + tallies.link.uncorrected);
}
