/* One amdgpu card, as the files of this backend share it. */
#pragma once

#include "backends/amd/gpu_metrics.h"
#include "backends/shared/cards.h"
#include "backends/shared/hwmon.h"

/* The first two are boards of two dies; the last is a virtual function. */
#define MI200_IDS 0x7408, 0x740c, 0x740f, 0x7410

struct amd_card {
    struct sysfs_card sysfs;
    bool identified;
    char info[INFO_COUNT][INFO_SIZE];
    char serial[32]; /* of the board, where that has two dies */
    bool second_die; /* the first one measures the power of both */
    double max_clock_hz;
    struct gpu_metrics previous;
    enum state health;                /* by the last list of bad pages that could be read */
    unsigned ecc_blocks, link_blocks; /* RAS blocks that have given counts */
    struct liveness liveness;         /* of the read under way */
};

struct amd_cards {
    size_t count;
    struct amd_card *at;
};

bool card_is_mi200(const struct amd_card *card);
bool card_has_two_dies(const struct amd_card *card);

/* `device` is the card's open device folder. */
void card_identify(struct amd_card *card, int device);
/* The only files that can be read without waking a suspended card. */
void card_read_memory(int device, struct sample *sample);
void card_read_sensors(struct amd_card *card, int device, struct sample *sample);
void card_read_metrics(struct amd_card *card, int device, struct sample *sample);
/* For what neither hwmon nor gpu_metrics gave. */
void card_read_levels(struct amd_card *card, int device, struct sample *sample);
void card_read_replays(int device, struct sample *sample);
void card_read_ras(struct amd_card *card, int device, struct sample *sample);
/* Once in each list; the cards must then stay where they are until the next. */
void cards_find_processes(const struct amd_cards *cards);
void card_read_processes(const struct amd_card *card, struct sample *sample);

/* Reports nothing for a rate that no generation has. */
void report_pcie_speed(struct sample *sample, double gigatransfers);
