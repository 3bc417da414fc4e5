/* One chip, and the rules that hold whether DCMI or npu-smi describes it. */
#pragma once

#include "backends/ascend/figure.h"
#include "backends/backend.h"

#define MIB 0x1p20

enum main_memory { MEMORY_UNKNOWN, MEMORY_HBM, MEMORY_DDR };

struct chip {
    int card, number;
    const struct chip *first; /* of its card, if the card has several */
    char key[KEY_SIZE];
    char info[INFO_COUNT][INFO_SIZE];
    char problem[REASON_SIZE]; /* why this position has no key */

    struct figure cores, rated_mhz;
    enum main_memory memory;
    bool facts_known, has_whole_load, has_card_meter, is_split;

    /* Of this read. */
    bool answered;
    int failure;
};

extern const char dead_card[], silent_chip[];

/* `bus` is lower case, or empty for a chip that is on none. */
void chip_set_key(struct chip *chip, const char *bus);
void chip_identify(const struct chip *chip, struct sample *sample);

void report_figure(struct sample *sample, enum series_id id, struct figure figure, double scale);
/* `codes` are the driver's error codes, or empty. */
void chip_report_health(struct sample *sample, unsigned health, const char *codes);
/* Reports the whole chip's load. False if it has never had one, and the AI cores' must do. */
bool chip_report_whole_load(struct chip *chip, struct sample *sample, struct figure percent);
/* In MiB. DDR is the second pool of a chip with HBM. */
void chip_report_memory(const struct chip *chip, struct sample *sample, enum main_memory pool,
                        struct figure used, struct figure total);

/* A card has one meter, and its first chip reports it. Tells the others so. */
bool chip_owns_meter(const struct chip *chip, struct sample *sample);
/* `watts`, unless it is one of the values that stand in for a measurement. */
struct figure chip_measured(const struct chip *chip, struct figure watts);
