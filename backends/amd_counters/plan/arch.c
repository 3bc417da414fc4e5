#include "backends/amd_counters/plan/arch.h"

#include "plugin/schema/text.h"

#include <strings.h>

/* From aqlprofile's block tables and rocprofiler-compute's mi_gpu_spec.yaml. */
const struct block_limits blocks[BLOCK_COUNT] = {
    [BLOCK_SQ] = {"SQ", 8, 1},     [BLOCK_TA] = {"TA", 2, 16},  [BLOCK_TD] = {"TD", 2, 16},
    [BLOCK_TCP] = {"TCP", 4, 16},  [BLOCK_TCC] = {"TCC", 4, 0}, [BLOCK_TCA] = {"TCA", 4, 0},
    [BLOCK_CPC] = {"CPC", 2, 1},   [BLOCK_CPF] = {"CPF", 2, 1}, [BLOCK_SPI] = {"SPI", 6, 1},
    [BLOCK_GRBM] = {"GRBM", 2, 1}, [BLOCK_GDS] = {"GDS", 4, 1},
};

static const struct arch archs[] = {
    {"gfx900", "vega10", 16, 2, 1}, {"gfx906", "mi50", 16, 2, 1}, {"gfx908", "mi100", 32, 32, 1},
    {"gfx90a", "mi200", 32, 32, 1}, {"gfx940", NULL, 16, 32, 8},  {"gfx941", NULL, 16, 32, 8},
    {"gfx942", "mi300", 16, 32, 8}, {"gfx950", NULL, 16, 32, 8},
};

const struct arch *arch_find(const char *name) {
    for (const struct arch *arch = archs; arch < archs + COUNT_OF(archs); arch++)
        if (strcasecmp(name, arch->name) == 0 ||
            (arch->alias && strcasecmp(name, arch->alias) == 0))
            return arch;
    return NULL;
}

enum block block_find(const char *name) {
    enum block block = 0;
    while (block < BLOCK_COUNT && strcasecmp(name, blocks[block].name) != 0)
        block++;
    return strcasecmp(name, "SQC") == 0 ? BLOCK_SQ : block;
}

unsigned arch_channels(const struct arch *arch, enum block block) {
    if (block == BLOCK_TCC)
        return arch->dies * arch->tcc_channels;
    return arch->dies * (block == BLOCK_TCA ? arch->tca_channels : blocks[block].channels);
}

void arch_list(char *list, size_t size) {
    *list = '\0';
    for (size_t i = 0; i < COUNT_OF(archs); i++)
        text_list_add(list, size, archs[i].name);
    for (size_t i = 0; i < COUNT_OF(archs); i++)
        if (archs[i].alias)
            text_list_add(list, size, archs[i].alias);
}

void block_list(char *list, size_t size) {
    *list = '\0';
    for (enum block block = 0; block < BLOCK_COUNT; block++)
        text_list_add(list, size, blocks[block].name);
}
