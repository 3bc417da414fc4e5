/* How many events each block of an Instinct GPU can count at once. */
#pragma once

#include "plugin/schema/base.h"

enum block {
    BLOCK_SQ,
    BLOCK_TA,
    BLOCK_TD,
    BLOCK_TCP,
    BLOCK_TCC,
    BLOCK_TCA,
    BLOCK_CPC,
    BLOCK_CPF,
    BLOCK_SPI,
    BLOCK_GRBM,
    BLOCK_GDS,
    BLOCK_COUNT,
};

struct block_limits {
    const char *name;
    unsigned slots;
    unsigned channels; /* on one die; 0 where the architecture says */
};

/* Every gfx9 part has the same. */
extern const struct block_limits blocks[BLOCK_COUNT];

struct arch {
    const char *name, *alias;
    unsigned tcc_channels, tca_channels; /* on one die */
    unsigned dies;                       /* at most */
};

/* NULL or BLOCK_COUNT if there is none of that name. Case does not matter, and SQC is SQ. */
const struct arch *arch_find(const char *name);
enum block block_find(const char *name);

/* How many values of n there are for X[n]. */
unsigned arch_channels(const struct arch *arch, enum block block);

/* Lists for error messages. */
void arch_list(char *list, size_t size);
void block_list(char *list, size_t size);
