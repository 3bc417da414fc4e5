/* What npu-smi prints, as values. These are pure functions of any bytes. */
#pragma once

#include "backends/ascend/api.h"
#include "backends/ascend/figure.h"

#define SMI_LINE_SIZE 512
#define SMI_TEXT_SIZE 72
#define SMI_MAX_PROCESSES 64
#define SMI_PRINTED_PROCESSES 8 /* `npu-smi info` stops there, for each chip */
#define SMI_CHIPS_A_CARD 8

/* In the units printed: W, degrees, percent, MiB and MHz. What is not printed, or printed as NA or
 * a dash, is unsupported; what is no number has failed. */
enum smi_field {
    SMI_CARD,
    SMI_CHIP,
    SMI_LOGIC_ID,
    SMI_PHYSICAL_ID,
    SMI_POWER,
    SMI_TEMPERATURE,
    SMI_AI_CORE,
    SMI_WHOLE_LOAD,
    SMI_DDR_USED,
    SMI_DDR_TOTAL,
    SMI_HBM_USED,
    SMI_HBM_TOTAL,
    SMI_VECTOR,
    SMI_AI_CPU,
    SMI_CTRL_CPU,
    SMI_DDR_BANDWIDTH,
    SMI_HBM_BANDWIDTH,
    SMI_CLOCK,
    SMI_RATED_CLOCK,
    SMI_CORES,
    SMI_FIELD_COUNT
};

struct smi_process {
    uint32_t pid;
    struct figure mib;
    char name[32];
};

struct smi_chip {
    int card, number;
    char name[SMI_TEXT_SIZE], health[SMI_TEXT_SIZE];
    char bus[SMI_TEXT_SIZE]; /* in lower case; empty for none */
    struct figure figures[SMI_FIELD_COUNT];
    /* A value only if the list was read to its end; unsupported where there is no such table. */
    enum status process_list;
    bool list_is_full; /* as long as its source prints, so there may be more */
    size_t process_count;
    struct smi_process processes[SMI_MAX_PROCESSES];
};

struct smi_table {
    char driver[SMI_TEXT_SIZE];
    bool has_hbm, has_chip_ids;
    size_t damaged;                   /* chips whose rows could not be read */
    char first_damage[SMI_TEXT_SIZE]; /* printable */
    size_t count;
    struct smi_chip chips[MAX_DEVICES];
};

/* `npu-smi info`. False unless there is a table whose header we understand. */
bool smi_parse_table(const char *bytes, size_t size, struct smi_table *table);

struct smi_details {
    bool has_chip[SMI_CHIPS_A_CARD];
    struct figure chips[SMI_CHIPS_A_CARD][SMI_FIELD_COUNT];
    struct figure card_watts; /* from the MCU */
    struct npu_codes error_codes;
};

/* `info -t usages`, `-t common` or `-t health` of one card. Unsupported if npu-smi says so; failed
 * if there is nothing else that we know. */
enum status smi_parse_details(const char *bytes, size_t size, struct smi_details *details);

/* `info -t proc-mem` of a chip whose list in the table is full. Only a value changes the chip. */
enum status smi_parse_processes(const char *bytes, size_t size, struct smi_chip *chip);

struct smi_map {
    size_t chips, dead_cards;
};

/* `info -m`. False without its header. */
bool smi_parse_map(const char *bytes, size_t size, struct smi_map *map);

struct smi_error {
    int code;             /* 0 if it names none */
    char first_line[160]; /* printable, and not a table's frame */
};

void smi_parse_error(const char *bytes, size_t size, struct smi_error *error);

/* What the parsers share. */

struct smi_lines {
    const char *bytes;
    size_t size;
};

/* The next line, trimmed and cut to fit. False at the end. */
bool smi_next_line(struct smi_lines *lines, char line[SMI_LINE_SIZE]);
char *smi_trim(char *text);
/* Cuts the next word off *rest. Gives "" when none is left. */
char *smi_word(char **rest);
struct figure smi_figure(const char *text);
/* The figure as an id from 0 to INT32_MAX, or -1. */
int smi_id(struct figure figure);
/* A printable copy with no run of blanks, for a message. */
void smi_quote(char *to, size_t size, const char *line);
