/* From what npu-smi printed about one chip to its sample. */
#pragma once

#include "backends/ascend/chip.h"
#include "backends/ascend/smi_parse.h"

enum smi_query { QUERY_USAGES, QUERY_COMMON, QUERY_HEALTH, QUERY_COUNT };

/* One chip's share of a sub-command's output. Where it has none, each figure says why. */
struct smi_reply {
    bool answered, has_chip;
    struct figure figures[SMI_FIELD_COUNT], card_watts;
    struct npu_codes error_codes;
};

/* As DCMI numbers it. */
unsigned smi_health(const struct smi_chip *row);
/* Whether all of npu-smi's own queries about the chip failed. */
bool smi_is_silent(const struct smi_chip *row);
void smi_report(struct chip *chip, const struct smi_chip *row,
                const struct smi_reply replies[QUERY_COUNT], struct sample *sample);
