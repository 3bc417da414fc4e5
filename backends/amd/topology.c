#include "backends/amd/topology.h"

#include <errno.h>
#include <string.h>

#define MAX_NODES (8 * MAX_DEVICES)

static struct node {
    uint32_t gpu_id;
    uint64_t domain, location;
} nodes[MAX_NODES];

static size_t count;

static bool property(const char *text, const char *key, uint64_t *value) {
    char digits[24];
    return sysfs_line(text, key, digits, sizeof digits) && text_u64(digits, UINT32_MAX, value);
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
        count += property(text, "location_id ", &node->location);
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

bool topology_find(const struct amd_cards *cards, uint32_t gpu_id, const struct amd_card **card) {
    for (const struct node *node = nodes; node < nodes + count; node++)
        if (node->gpu_id == gpu_id) {
            *card = card_at(cards, node, node->location & 7);
            if (!*card) /* a partition has its number in place of the PCI function */
                *card = card_at(cards, node, 0);
            return true;
        }
    return false;
}
