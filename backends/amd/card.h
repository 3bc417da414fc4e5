/* One amdgpu card, as the files of this backend share it. */
#pragma once

#include "backends/amd/gpu_metrics.h"
#include "backends/shared/cards.h"
#include "backends/shared/hwmon.h"

/* The first two are boards of two dies; the last is a virtual function. */
#define MI200_IDS 0x7408, 0x740c, 0x740f, 0x7410

#define MI300A_ID 0x74a0

/* What the ras/ folder last said. */
struct ras_memory {
    enum state health;                /* by the last list of bad pages that could be read */
    unsigned ecc_blocks, link_blocks; /* that have given counts */
    struct reading retired, corrected, uncorrected, link_errors;
    uint64_t beyond_repair;            /* errors of all blocks, when they last could be counted */
    int64_t bad_pages, bad_page_limit; /* the limit is 0 while it is not known */
    bool counted, has_events, in_hive;
    uint64_t events, fatal_events; /* of the whole hive, if the card is in one */
    bool fatal_unplaced;           /* the hive had one, and it may have been this card's */
    bool fatal_standing; /* this card or its hive had one, and it has not answered since */
    bool fatal_own;      /* and it is known to have been this card's */
};

struct partitioning {
    char mode[8], profile[INFO_SIZE]; /* "CPX" and "cpx_nps4" */
    unsigned dies;                    /* compute dies; 0 until a table has shown them */
};

struct amd_card {
    struct sysfs_card sysfs;
    bool identified, is_apu;
    char info[INFO_COUNT][INFO_SIZE];
    char serial[32]; /* of the board, where that has two dies */
    bool second_die; /* the first one measures the power of both */
    /* Asked for seldom; 0 where unknown. */
    double max_clock_hz, max_lanes, max_gigatransfers, slowdown_c[3], kfd_bytes;
    struct gpu_metrics previous, table;
    enum status table_status; /* of the read under way; `table` holds only with STATUS_VALUE */
    struct liveness liveness; /* likewise */
    bool slow_missed;         /* sample->slow_due came while it slept */
    uint64_t refused_reads;   /* in a row */
    struct ras_memory ras;
    struct partitioning partitioning;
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
/* Fills card->table, for those that follow. */
void card_read_table(struct amd_card *card, int device, struct sample *sample);
/* Adds a part for each partition of a split card. */
void card_read_partitions(struct amd_card *card, int device, struct sample *sample);
/* The mean loads since the last table. They go before the sensors, which give only a moment's. */
void card_report_loads(const struct amd_card *card, struct sample *sample);
/* Before the sensors, while card->liveness tells of the table alone. */
void card_read_ras(struct amd_card *card, int device, struct sample *sample);
/* That one uses these two. */
void card_read_bad_pages(struct amd_card *card, int device);
void card_judge_bad_pages(const struct amd_card *card, struct sample *sample);
/* The rest of the table, for what the sensors did not give. */
void card_report_table(struct amd_card *card, struct sample *sample);
void card_read_sensors(struct amd_card *card, int device, struct sample *sample);
/* For what neither hwmon nor gpu_metrics gave. */
void card_read_levels(struct amd_card *card, int device, struct sample *sample);
void card_read_replays(int device, struct sample *sample);
/* These three build on what the sensors and the table gave. */
void card_report_module(const struct amd_card *card, struct sample *sample);
void card_read_margin(struct amd_card *card, int device, struct sample *sample);
void card_read_slot(struct amd_card *card, int device, struct sample *sample);
/* Once in each list; the cards must then stay where they are until the next. */
void cards_find_processes(const struct amd_cards *cards);
void card_read_processes(const struct amd_card *card, struct sample *sample);
/* The memory of an MI300A that has no VRAM of its own, as KFD accounts for it. */
void card_read_kfd_memory(const struct amd_cards *cards, struct amd_card *card,
                          struct sample *sample);

/* Gives a series of PCIe generations its value, or none for a rate that no generation has. */
void report_pcie_speed(struct sample *sample, enum series_id id, double gigatransfers);
