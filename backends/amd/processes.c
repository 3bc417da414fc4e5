/* Who is on a card: DRM clients, and the ROCm processes that KFD lists. No file here wakes it. */
#include "backends/amd/topology.h"
#include "backends/process/drm.h"
#include "backends/process/proc.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#define MAX_ROCM_PROCESSES (2 * MAX_PROCESSES)

/* A ROCm process has one without a card, and one for each partition with its memory or queues. */
static struct use {
    uint32_t pid;
    struct placement place;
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

static void add_use(uint32_t pid, struct placement place, double memory) {
    for (size_t i = count; i-- && uses[i].pid == pid;)
        if (uses[i].place.card == place.card && uses[i].place.partition == place.partition) {
            uses[i].memory += memory;
            return;
        }
    struct use *grown = array_grow(uses, count, sizeof *grown);
    if (grown) {
        uses = grown;
        uses[count++] = (struct use){pid, place, memory};
    } else
        note_status(STATUS_FAILED);
}

/* A use that cannot be placed may be of any card, so that no card's list is whole. */
static void place_use(struct scan *scan, const char *gpu_id, double memory) {
    struct placement place;
    uint64_t id = 0;
    text_u64(gpu_id, UINT32_MAX, &id);
    if (!topology_find(scan->cards, (uint32_t)id, &place) && !scan->unplaced)
        scan->unplaced = topology_read(scan->kfd);
    if (topology_find(scan->cards, (uint32_t)id, &place))
        add_use(scan->pid, place, memory);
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

static void read_context(int folder, const char *name, struct scan *scan) {
    int context = sysfs_subfolder(folder, name);
    note_error(sysfs_each(context, ".", read_memory, scan));
    note_error(sysfs_each(context, "queues", read_queue, scan));
    sysfs_close(context);
}

/* A process's further contexts are folders like its own, inside it. */
static void read_entry(int process, const char *name, void *scan) {
    if (text_starts(name, "context_"))
        read_context(process, name, scan);
    else
        read_memory(process, name, scan);
}

static void read_process(int folder, const char *name, void *context) {
    struct scan *scan = context;
    uint64_t pid;
    if (!text_u64(name, INT32_MAX, &pid))
        return;
    scan->pid = (uint32_t)pid;
    add_use(scan->pid, (struct placement){0}, 0);
    int process = sysfs_subfolder(folder, name);
    note_error(sysfs_each(process, ".", read_entry, scan));
    note_error(sysfs_each(process, "queues", read_queue, scan));
    sysfs_close(process);
}

void cards_find_processes(const struct amd_cards *cards) {
    drm_refresh();
    count = 0;
    bool wanted = group_wanted(GROUP_PROCESSES);
    for (size_t i = 0; i < cards->count; i++)
        wanted |= cards->at[i].sysfs.pci.id == MI300A_ID && group_wanted(GROUP_MEMORY);
    if (!wanted)
        return;
    struct scan scan = {.cards = cards, .kfd = sysfs_folder(KFD_FOLDER)};
    list_status = STATUS_VALUE;
    if (sysfs_has_more(scan.kfd, "proc", (size_t)MAX_ROCM_PROCESSES)) {
        report_limit("ROCm processes", MAX_ROCM_PROCESSES,
                     "while that lasts none is reported, and the cards' energy goes to _unknown");
        note_status(STATUS_FAILED);
    } else
        note_status(sysfs_status(sysfs_each(scan.kfd, "proc", read_process, &scan)));
    sysfs_close(scan.kfd);
}

static bool has_use(uint32_t pid, const struct amd_card *card) {
    for (size_t i = 0; i < count; i++)
        if (uses[i].pid == pid && uses[i].place.card == card)
            return true;
    return false;
}

/* ROCm opens every GPU that it can see, and fdinfo times none of its work. Nor does fdinfo tell the
 * partition, so on a split card KFD alone speaks for a ROCm process. */
static void correct_drm_clients(const struct amd_card *card, struct sample *sample) {
    size_t kept = 0;
    for (size_t i = 0; i < sample->process_count; i++) {
        struct process process = sample->processes[i];
        if (has_use(process.pid, card)) {
            if (sample->part_count)
                continue;
            process.utilization = NAN;
        } else if (has_use(process.pid, NULL) && !drm_has_worked(card->sysfs.pci.bus, process.pid))
            continue;
        sample->processes[kept++] = process;
    }
    sample->process_count = kept;
}

static void count_in_parts(struct sample *sample) {
    for (size_t part = 0; part < sample->part_count; part++) {
        struct reading *number = &sample->parts[part].readings[SERIES_PROCESSES];
        *number = (struct reading){.status = sample->readings[SERIES_PROCESSES].status};
        for (size_t i = 0; i < sample->process_count; i++)
            number->value += sample->processes[i].part == (int32_t)part;
    }
}

/* A partition that the card is not known to have counts as the card itself. */
static const struct sample *part_of(const struct use *use, const struct sample *sample) {
    return use->place.partition < sample->part_count ? &sample->parts[use->place.partition] : NULL;
}

static double memory_in_part(const struct use *use, const struct sample *sample) {
    const struct use *other = use;
    double memory = 0;
    while (other > uses && other[-1].pid == use->pid)
        other--;
    for (; other < uses + count && other->pid == use->pid; other++)
        if (other->place.card == use->place.card && part_of(other, sample) == part_of(use, sample))
            memory += other->memory;
    return memory;
}

void card_read_processes(const struct amd_card *card, struct sample *sample) {
    if (!group_wanted(GROUP_PROCESSES))
        return;
    drm_report(sample, card->sysfs.pci.bus, false);
    correct_drm_clients(card, sample);
    for (size_t i = 0; i < count; i++)
        if (uses[i].place.card == card)
            report_process(sample, part_of(&uses[i], sample), uses[i].pid,
                           memory_in_part(&uses[i], sample), NAN);
    report_process_source(sample, list_status);
    count_in_parts(sample);
}

void card_read_kfd_memory(const struct amd_cards *cards, struct amd_card *card,
                          struct sample *sample) {
    bool has_vram = sample->readings[SERIES_MEMORY_TOTAL].status != STATUS_UNSUPPORTED;
    if (card->sysfs.pci.id != MI300A_ID || has_vram || !group_wanted(GROUP_MEMORY))
        return;
    if (sample->slow_due)
        card->kfd_bytes = topology_memory(cards, card);
    if (card->kfd_bytes > 0)
        report_value(sample, SERIES_MEMORY_TOTAL, card->kfd_bytes);
    double used = 0;
    for (size_t i = 0; i < count; i++)
        if (uses[i].place.card == card)
            used += uses[i].memory;
    sample->readings[SERIES_MEMORY_USED] =
        (struct reading){isnan(used) ? STATUS_FAILED : list_status, .value = used};
}
