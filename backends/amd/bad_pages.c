/* The pages of a card's memory that have had errors beyond repair, and what they say of it. */
#include "backends/amd/card.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define BYTES_PER_BAD_PAGE (100 << 20)

struct bad_pages {
    unsigned retired, pending, failed;
};

/* Lines read "0x00000001 : 0x00001000 : R": reserved, P for pending or F for failed. The list can
 * be longer than one read, and is empty on a sound card. */
static int count_bad_pages(int device, struct bad_pages *pages) {
    int fd = sysfs_open(device, "ras/gpu_vram_bad_pages");
    if (fd < 0)
        return fd;
    FILE *list = fdopen(fd, "r");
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

/* The limit at which the driver calls the card worn out; 0 if there is none, or it is not known.
 * Only debugfs tells it. Otherwise this follows Linux 6.12, whose default is higher than that of
 * later drivers. */
static int64_t find_limit(const struct amd_card *card, int device) {
    int64_t limit = 0, setting = 0, vram_bytes = 0;
    int debug = sysfs_folder("sys/kernel/debug/dri/%s", card->sysfs.node + strlen("card"));
    int error = sysfs_number(debug, "ras/bad_page_cnt_threshold", &limit);
    sysfs_close(debug);
    if (!error)
        return limit;
    int module = sysfs_folder("sys/module/amdgpu/parameters");
    sysfs_number(module, "bad_page_threshold", &setting);
    sysfs_close(module);
    if (setting >= 0)
        return setting;
    sysfs_number(device, "mem_info_vram_total", &vram_bytes);
    return vram_bytes / BYTES_PER_BAD_PAGE;
}

void card_read_bad_pages(struct amd_card *card, int device) {
    struct ras_memory *ras = &card->ras;
    struct bad_pages pages = {0};
    int error = count_bad_pages(device, &pages);
    /* Until about Linux 6.10 the driver looked each page up at the wrong address, and called them
     * all failed. Versions say little where drivers are backported, but event_state came later. */
    if (!ras->has_events) {
        pages.retired += pages.failed;
        pages.failed = 0;
    }
    ras->retired = (struct reading){sysfs_status(error), .value = pages.retired};

    /* Only a whole list can clear a card. */
    enum state health = pages.pending ? STATE_WARNING : STATE_OK;
    if (pages.failed)
        health = STATE_CRITICAL;
    if (!error || health > ras->health)
        ras->health = health;
    if (error)
        return;
    ras->bad_pages = pages.retired + pages.pending + pages.failed;
    if (ras->bad_pages && ras->bad_page_limit <= 0)
        ras->bad_page_limit = find_limit(card, device);
}

void card_judge_bad_pages(const struct amd_card *card, struct sample *sample) {
    const struct ras_memory *ras = &card->ras;
    int64_t pages = ras->bad_pages, limit = ras->bad_page_limit;
    if (limit > 0 && pages >= limit)
        report_state(sample, STATE_CRITICAL,
                     "it has %" PRId64 " bad memory pages, and its driver's limit is %" PRId64
                     ". Replace the GPU",
                     pages, limit);
    if (ras->health == STATE_CRITICAL)
        report_state(sample, STATE_CRITICAL,
                     "a bad memory page could not be retired. Reset or replace the GPU");
    if (ras->health == STATE_WARNING)
        report_state(sample, STATE_WARNING,
                     "a bad memory page is still in use. End the GPU's jobs, or reset it");
    if (limit > 0 && (double)pages * 10 >= (double)limit * 9)
        report_state(sample, STATE_WARNING,
                     "it has %" PRId64 " bad memory pages, near its driver's limit of %" PRId64
                     ". Plan to replace the GPU",
                     pages, limit);
}
