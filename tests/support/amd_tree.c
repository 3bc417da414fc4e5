#include "tests/support/amd_tree.h"

char *amd_file(unsigned node, const char *name) {
    return scratch("root/sys/class/drm/card%u/device/%s", node, name);
}

void amd_bare_card(unsigned node, unsigned pci_id, const char *bus) {
    write_file(amd_file(node, "uevent"), "DRIVER=amdgpu\nPCI_ID=1002:%04X\nPCI_SLOT_NAME=%s\n",
               pci_id, bus);
}

void amd_sim_card(unsigned index) {
    struct sim_card card = {.index = index, .load = 0.5, .watts = 400, .joules = 1000, .ticks = 1};
    REQUIRE(sim_card_write(scratch("root"), &card));
}

struct amd_table amd_table(unsigned format, unsigned content, size_t size) {
    struct amd_table table = {.size = size};
    memset(table.bytes, 0xff, sizeof table.bytes);
    amd_table_put(&table, 0, 4, size | format << 16 | content << 24);
    if (format == 1 && content == 9)
        amd_table_put(&table, 4, 4, 0);
    return table;
}

void amd_table_put(struct amd_table *table, size_t offset, size_t width, uint64_t value) {
    REQUIRE(offset + width <= table->size);
    for (size_t i = 0; i < width; i++, value >>= 8)
        table->bytes[offset + i] = (uint8_t)value;
}

void amd_table_add(struct amd_table *table, unsigned id, unsigned type, unsigned count,
                   uint64_t first) {
    size_t at = table->size, width = (size_t)1 << type / 2;
    table->size += 8 + count * width;
    amd_table_put(table, 0, 2, table->size);
    table->bytes[4]++;
    amd_table_put(table, at, 8, type << 20 | id << 10 | count);
    for (size_t i = 0; i < count; i++)
        amd_table_put(table, at + 8 + i * width, width, first + i);
}

void amd_table_write(unsigned node, const struct amd_table *table) {
    write_bytes(amd_file(node, "gpu_metrics"), table->bytes, table->size);
}

void amd_ras_events(unsigned node, unsigned fatal, unsigned poison) {
    write_file(amd_file(node, "ras/event_state"),
               "current seqno: %u\nFatal Error: count:%u, last_seqno:%u\n"
               "Poison Creation: count:%u, last_seqno:%u\n"
               "Poison Consumption: count:0, last_seqno:18446744073709551615\n",
               fatal + poison, fatal, fatal, poison, fatal + poison);
}

const struct sample *amd_first_read(void) {
    probe_open(VENDOR_amd, "");
    return probe_sample(0);
}
