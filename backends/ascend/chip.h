/* One chip, and the rules that hold whether DCMI or npu-smi describes it. */
#pragma once

#include "backends/ascend/figure.h"
#include "backends/ascend/refusal.h"
#include "backends/backend.h"
#include "backends/shared/pcie.h"

#define MIB 0x1p20

enum main_memory { MEMORY_UNKNOWN, MEMORY_HBM, MEMORY_DDR };

struct chip {
    int card, number;
    const struct chip *first; /* of its card, if the card has several */
    char key[KEY_SIZE];
    char info[INFO_COUNT][INFO_SIZE];
    char problem[REASON_SIZE]; /* why this position has no key */

    enum main_memory memory;
    struct figure cores, rated_mhz, physical_id;
    bool facts_known, has_whole_load, has_card_meter, is_split;

    unsigned health_of_codes;
    struct npu_codes codes; /* those that stand, and have been reported */
    struct refusals refusals;

    /* What is repeated from memory until it is `slow_due`. */
    enum status ecc_status;
    struct links links;
    struct pcie_best best_link;
    struct npu_ecc ecc;
    bool ecc_known, links_known, ping_lost;
    bool board_known; /* the driver has answered for the serial number and the firmware */
    bool codes_known; /* this probe has seen which stand */
    bool codes_due;   /* by npu-smi, whose next read is to ask for them again */

    /* Of this read. */
    bool answered;
    int failure;
};

extern const char dead_card[], silent_chip[];

/* `bus` is lower case, or empty for a chip that is on none. */
void chip_set_key(struct chip *chip, const char *bus);
void chip_identify(const struct chip *chip, struct sample *sample);

void report_figure(struct sample *sample, enum series_id id, struct figure figure, double scale);
/* Reports the whole chip's load. False if it has never had one, and the AI cores' must do. */
bool chip_report_whole_load(struct chip *chip, struct sample *sample, struct figure percent);
/* In MiB. DDR is the second pool of a chip with HBM. */
void chip_report_memory(const struct chip *chip, struct sample *sample, enum main_memory pool,
                        struct figure used, struct figure total);

/* Ends the list of processes, after the memory has been reported. `limit` is the length at which
 * the source cuts lists if this one is that long, and else 0. */
void chip_end_processes(struct sample *sample, enum status status, unsigned limit);

/* A card has one meter, and its first chip reports it. Tells the others so. */
bool chip_owns_meter(const struct chip *chip, struct sample *sample);
/* For the chip that owns the meter. */
void chip_report_power(const struct chip *chip, struct sample *sample, struct figure watts);
/* `watts`, unless it is one of the values that stand in for a measurement. */
struct figure chip_measured(const struct chip *chip, struct figure watts);

/* In health.c. */
bool health_has_codes(unsigned health);
/* For such a health: sends an event for each code that the chip did not have before. */
void chip_report_codes(struct chip *chip, unsigned health, const struct npu_codes *codes);
void chip_report_health(struct chip *chip, struct sample *sample, unsigned health);

/* In pcie.c. */
void chip_read_pcie(struct chip *chip, struct sample *sample);
