/* Who is on a card: DRM clients, and the ROCm processes that KFD lists. No file here wakes it. */
#include "backends/amd/topology.h"
#include "backends/process/drm.h"
#include "backends/process/proc.h"

#include <errno.h>
#include <math.h>
#include <string.h>

/* A ROCm process has one without a card, and one for each card that holds its memory or queues. */
static struct use {
    uint32_t pid;
    const struct amd_card *card;
    double memory;
} * uses;

static size_t count;
static enum status list_status;

struct scan {
    const struct amd_cards *cards;
    int kfd;
    enum status unplaced; /* set once this scan has read the topology */
    uint32_t pid;
};

static void note_status(enum status status) {
    if (status < list_status)
        list_status = status;
}

static void note_error(int error) {
    if (error && error != -ENOENT && error != -ENODEV) /* those two: it has just ended */
        note_status(error == -EACCES ? STATUS_DENIED : STATUS_FAILED);
}

static void add_use(uint32_t pid, const struct amd_card *card, double memory) {
    for (size_t i = count; i-- && uses[i].pid == pid;)
        if (uses[i].card == card) {
            uses[i].memory += memory;
            return;
        }
    struct use *grown = array_grow(uses, count, sizeof *grown);
    if (grown) {
        uses = grown;
        uses[count++] = (struct use){pid, card, memory};
    } else
        note_status(STATUS_FAILED);
}

/* A use that cannot be placed may be of any card, so that no card's list is whole. */
static void place_use(struct scan *scan, const char *gpu_id, double memory) {
    const struct amd_card *card = NULL;
    uint64_t id = 0;
    text_u64(gpu_id, UINT32_MAX, &id);
    if (!topology_find(scan->cards, (uint32_t)id, &card) && !scan->unplaced)
        scan->unplaced = topology_read(scan->kfd);
    if (topology_find(scan->cards, (uint32_t)id, &card))
        add_use(scan->pid, card, memory);
    else
        note_status(scan->unplaced);
}

/* Never add sdma_*, whose read waits for a kernel worker. */
static void read_memory(int process, const char *name, void *scan) {
    int64_t bytes = 0;
    if (!text_starts(name, "vram_"))
        return;
    int error = sysfs_number(process, name, &bytes);
    if (error == -EBADMSG || bytes < 0)
        place_use(scan, name + strlen("vram_"), NAN);
    else if (bytes)
        place_use(scan, name + strlen("vram_"), (double)bytes);
    else
        note_error(error);
}

static void read_queue(int queues, const char *name, void *scan) {
    char path[32], id[16] = "";
    text_format(path, sizeof path, "%s/gpuid", name);
    ssize_t length = sysfs_bytes(queues, path, id, sizeof id - 1); /* it has no newline */
    if (length < 0)
        note_error((int)length);
    else
        place_use(scan, id, 0);
}

static void read_process(int folder, const char *name, void *context) {
    struct scan *scan = context;
    uint64_t pid;
    if (!text_u64(name, INT32_MAX, &pid))
        return;
    scan->pid = (uint32_t)pid;
    add_use(scan->pid, NULL, 0);
    int process = sysfs_subfolder(folder, name);
    note_error(sysfs_each(process, ".", read_memory, scan));
    note_error(sysfs_each(process, "queues", read_queue, scan));
    sysfs_close(process);
}

void cards_find_processes(const struct amd_cards *cards) {
    drm_refresh();
    count = 0;
    if (!group_wanted(GROUP_PROCESSES))
        return;
    struct scan scan = {.cards = cards, .kfd = sysfs_folder("sys/class/kfd/kfd")};
    list_status = STATUS_VALUE;
    note_status(sysfs_status(sysfs_each(scan.kfd, "proc", read_process, &scan)));
    sysfs_close(scan.kfd);
}

static bool has_use(uint32_t pid, const struct amd_card *card) {
    for (size_t i = 0; i < count; i++)
        if (uses[i].pid == pid && uses[i].card == card)
            return true;
    return false;
}

void card_read_processes(const struct amd_card *card, struct sample *sample) {
    drm_report(sample, card->sysfs.pci.bus, false);
    /* ROCm opens every GPU that it can see, and fdinfo times none of its work. */
    size_t kept = 0;
    for (size_t i = 0; i < sample->process_count; i++) {
        struct process process = sample->processes[i];
        if (has_use(process.pid, card))
            process.utilization = NAN;
        else if (has_use(process.pid, NULL) && !drm_has_worked(card->sysfs.pci.bus, process.pid))
            continue;
        sample->processes[kept++] = process;
    }
    sample->process_count = kept;
    for (size_t i = 0; i < count; i++)
        if (uses[i].card == card)
            report_process(sample, NULL, uses[i].pid, uses[i].memory, NAN);
    report_process_source(sample, list_status);
}
