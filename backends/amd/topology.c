#include "backends/amd/topology.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define MAX_NODES (8 * MAX_DEVICES)
#define NAMES_LIFE_NS (60 * SECOND_NS)

static struct node {
    uint32_t gpu_id;
    uint64_t domain, location, bytes, render_minor;
} nodes[MAX_NODES];

static size_t count;

static bool property(const char *text, const char *key, uint64_t *value) {
    char digits[24];
    return sysfs_line(text, key, digits, sizeof digits) && text_u64(digits, INT64_MAX, value);
}

static void read_node(int folder, const char *name, void *denied) {
    char text[SYSFS_PAGE];
    int64_t id = 0;
    int inside = sysfs_subfolder(folder, name);
    int error = sysfs_number(inside, "gpu_id", &id);
    if (!error && id > 0 && count < COUNT_OF(nodes)) { /* a CPU has 0 */
        struct node *node = &nodes[count];
        *node = (struct node){.gpu_id = (uint32_t)id};
        error = sysfs_text(inside, "properties", text, sizeof text);
        property(text, "domain ", &node->domain); /* older kernels know only domain 0 */
        property(text, "drm_render_minor ", &node->render_minor);
        count += property(text, "location_id ", &node->location);
        sysfs_text(inside, "mem_banks/0/properties", text, sizeof text);
        property(text, "size_in_bytes ", &node->bytes);
    }
    /* Here EPERM means that our device cgroup excludes the GPU. */
    *(bool *)denied |= error == -EPERM || error == -EACCES;
    sysfs_close(inside);
}

enum status topology_read(int kfd) {
    bool denied = false;
    count = 0;
    int error = sysfs_each(kfd, "topology/nodes", read_node, &denied);
    return denied || error == -EACCES ? STATUS_DENIED : STATUS_FAILED;
}

static const struct amd_card *card_at(const struct amd_cards *cards, const struct node *node,
                                      unsigned function) {
    char bus[BUS_SIZE];
    pci_format(bus, (unsigned)node->domain, (unsigned)node->location >> 8,
               (unsigned)node->location >> 3 & 31, function);
    for (size_t i = 0; i < cards->count; i++)
        if (strcmp(cards->at[i].sysfs.pci.bus, bus) == 0)
            return &cards->at[i];
    return NULL;
}

static struct placement place_node(const struct amd_cards *cards, const struct node *node) {
    unsigned function = node->location & 7;
    const struct amd_card *card = card_at(cards, node, function);
    if (card)
        return (struct placement){card, 0};
    /* A partition has its number in place of the PCI function. */
    return (struct placement){card_at(cards, node, 0), function};
}

bool topology_find(const struct amd_cards *cards, uint32_t gpu_id, struct placement *place) {
    for (const struct node *node = nodes; node < nodes + count; node++)
        if (node->gpu_id == gpu_id) {
            *place = place_node(cards, node);
            return true;
        }
    return false;
}

double topology_memory(const struct amd_cards *cards, const struct amd_card *card) {
    int kfd = sysfs_folder(KFD_FOLDER);
    bool denied = topology_read(kfd) == STATUS_DENIED;
    sysfs_close(kfd);
    double bytes = 0;
    for (const struct node *node = nodes; !denied && node < nodes + count; node++)
        if (place_node(cards, node).card == card)
            bytes += (double)node->bytes;
    return bytes;
}

/* The device plugin for Kubernetes goes by the device behind the node, such as amdgpu_xcp_1. */
static void name_partition(const struct node *node, const struct sample *part, name_visit *visit) {
    char name[PATH_MAX];
    text_format(name, sizeof name, "/dev/dri/renderD%u", (unsigned)node->render_minor);
    visit(part, name);
    int folder = sysfs_folder("sys/class/drm/renderD%u", (unsigned)node->render_minor);
    ssize_t length = readlinkat(folder, "device", name, sizeof name - 1);
    sysfs_close(folder);
    name[length > 0 ? length : 0] = '\0';
    visit(part, basename(name));
}

void topology_name_partitions(const struct amd_cards *cards, const struct sample *sample,
                              name_visit *visit) {
    static uint64_t read_ns;
    if (!read_ns || now_ns() - read_ns > NAMES_LIFE_NS) {
        int kfd = sysfs_folder(KFD_FOLDER);
        topology_read(kfd);
        sysfs_close(kfd);
        read_ns = now_ns();
    }
    for (const struct node *node = nodes; node < nodes + count; node++) {
        struct placement place = place_node(cards, node);
        if (place.card == &cards->at[sample->position] && place.partition < sample->part_count)
            name_partition(node, &sample->parts[place.partition], visit);
    }
}
