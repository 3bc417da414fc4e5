/* Building amdgpu's sysfs under scratch("root"), a file at a time. */
#pragma once

#include "tests/sim/amdgpu.h"
#include "tests/support/probe.h"

#define MI250_ID 0x740c
#define MI300A_ID 0x74a0
#define MI300X_ID 0x74a1
#define NAVI21_ID 0x73bf

/* The path of a file in the device folder of cardN. */
char *amd_file(unsigned node, const char *name);
/* A card that has nothing but its uevent. */
void amd_bare_card(unsigned node, unsigned pci_id, const char *bus);
/* The stand-in MI300X: half loaded, at 400 W. Index 0 is card1. */
void amd_sim_card(unsigned index);

/* A gpu_metrics table in which nothing is available until it is put there. */
struct amd_table {
    size_t size;
    uint8_t bytes[4096];
};

struct amd_table amd_table(unsigned format, unsigned content, size_t size);
void amd_table_put(struct amd_table *table, size_t offset, size_t width, uint64_t value);
/* Adds a record of revision 1.9, whose values count upwards from `first`. */
void amd_table_add(struct amd_table *table, unsigned id, unsigned type, unsigned count,
                   uint64_t first);
void amd_table_write(unsigned node, const struct amd_table *table);

/* Writes ras/event_state, which drivers have in Linux 6.12. */
void amd_ras_events(unsigned node, unsigned fatal, unsigned poison);

/* Opens the backend afresh and reads its first card. */
const struct sample *amd_first_read(void);
