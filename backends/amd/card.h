/* One amdgpu card, as the files of this backend share it. */
#pragma once

#include "backends/amd/gpu_metrics.h"
#include "backends/backend.h"
#include "backends/sysfs.h"

#define TEMP_CHANNELS 3

struct card {
    char node[24]; /* "card1" */
    struct pci_device pci;
    char info[INFO_COUNT][INFO_SIZE];
    char hwmon[32];                             /* "hwmon/hwmon5" */
    enum series_id temperatures[TEMP_CHANNELS]; /* by label; SERIES_COUNT for none */
    double max_clock_hz;
    struct gpu_metrics previous;
    /* Of the read under way. */
    bool answered;
    int dead_error;
};

bool card_is_mi200(const struct card *card);

/* `device` is the card's open device folder. */
void card_identify(struct card *card, int device);
/* The only files that can be read without waking a suspended card. */
void card_read_memory(int device, struct sample *sample);
void card_read_sensors(struct card *card, int device, struct sample *sample);
void card_read_metrics(struct card *card, int device, struct sample *sample);
/* For what neither hwmon nor gpu_metrics gave. */
void card_read_levels(struct card *card, int device, struct sample *sample);
void card_read_ras(int device, struct sample *sample);

/* Takes note of how a read that reaches the card's firmware went. */
enum status card_result(struct card *card, int error);

/* Reports nothing for a rate that no generation has. */
void report_pcie_speed(struct sample *sample, double gigatransfers);
