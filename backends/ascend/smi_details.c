/* npu-smi's outputs that are not framed tables: "key : value" lists, processes, the map and errors.
 */
#include "backends/ascend/smi_parse.h"
#include "plugin/schema/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *key;
    enum smi_field field;
} keys[] = {
    {"Chip ID", SMI_CHIP},
    {"Aicore Usage Rate(%)", SMI_AI_CORE},
    {"NPU Utilization(%)", SMI_WHOLE_LOAD},
    {"Aivector Usage Rate(%)", SMI_VECTOR},
    {"Vectorcore Usage Rate(%)", SMI_VECTOR},
    {"Aicpu Usage Rate(%)", SMI_AI_CPU},
    {"Ctrlcpu Usage Rate(%)", SMI_CTRL_CPU},
    {"DDR Bandwidth Usage Rate(%)", SMI_DDR_BANDWIDTH},
    {"Memory Bandwidth Usage Rate(%)", SMI_DDR_BANDWIDTH},
    {"HBM Bandwidth Usage Rate(%)", SMI_HBM_BANDWIDTH},
    {"Aicore curFreq(MHZ)", SMI_CLOCK},
    {"Aicore Freq(MHZ)", SMI_RATED_CLOCK},
    {"Aicore Count", SMI_CORES},
    {"NPU Real-time Power(W)", SMI_POWER},
    {"Power Dissipation(W)", SMI_POWER},
};

/* Lines between blank ones. The chip's id starts it in one output and ends it in another. */
struct smi_block {
    struct figure figures[SMI_FIELD_COUNT];
    bool seen[SMI_FIELD_COUNT];
    bool has_figures, is_mcu, muddled;
};

static void add_figure(struct smi_block *block, const char *key, const char *value) {
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        enum smi_field field = keys[i].field;
        if (strcasecmp(key, keys[i].key) != 0)
            continue;
        block->muddled |= block->seen[field];
        block->seen[field] = block->has_figures = true;
        block->figures[field] = smi_figure(value);
    }
}

/* Only the 950, which prints no count of chips, may leave the id out. */
static bool end_block(struct smi_block *block, bool counts_chips, struct smi_details *details) {
    int chip = block->seen[SMI_CHIP] || counts_chips ? smi_id(block->figures[SMI_CHIP]) : 0;
    bool sound = block->has_figures && !block->muddled;
    bool of_chip = sound && !block->is_mcu && chip >= 0 && chip < SMI_CHIPS_A_CARD;
    if (sound && block->is_mcu)
        details->card_watts = block->figures[SMI_POWER];
    if (of_chip) {
        details->has_chip[chip] = true;
        memcpy(details->chips[chip], block->figures, sizeof block->figures);
    }
    *block = (struct smi_block){0};
    return of_chip;
}

static void add_codes(struct npu_codes *codes, char *list) {
    for (const char *word; *(word = smi_word(&list)) && codes->count < NPU_MAX_ERROR_CODES;)
        if (strlen(word) <= 8 && text_made_of(word, DIGITS "ABCDEFabcdef"))
            codes->at[codes->count++] = (unsigned)strtoul(word, NULL, 16);
}

enum status smi_parse_details(const char *bytes, size_t size, struct smi_details *details) {
    *details = (struct smi_details){0};
    struct smi_lines lines = {bytes, size};
    struct smi_block block = {0};
    bool understood = false, refused = false, counts_chips = false;
    for (char line[SMI_LINE_SIZE]; smi_next_line(&lines, line);) {
        if (!*line)
            understood |= end_block(&block, counts_chips, details);
        refused |= strstr(line, "not support") != NULL;
        char *rest = line;
        const char *key = smi_trim(text_cut(&rest, ':'));
        char *value = smi_trim(rest);
        add_figure(&block, key, value);
        counts_chips |= strcmp(key, "Chip Count") == 0;
        block.is_mcu |= strcmp(key, "Chip Name") == 0 && strcasecmp(value, "mcu") == 0;
        understood |= strcmp(key, "Health Status") == 0;
        if (strcmp(key, "Error Code") == 0)
            add_codes(&details->error_codes, value);
    }
    understood |= end_block(&block, counts_chips, details);
    if (understood)
        return STATUS_VALUE;
    return refused ? STATUS_UNSUPPORTED : STATUS_FAILED;
}

/* The name between the two figures is a user's choice, but too short to hold the second title. */
static bool add_process(struct smi_chip *chip, char *rest) {
    static const char title[] = " Process memory(MB):";
    char *memory = strstr(rest, title);
    if (!memory || chip->process_count == SMI_MAX_PROCESSES)
        return false;
    memory += sizeof title - 1;
    struct figure mib = smi_figure(smi_word(&memory));
    int pid = smi_id(smi_figure(smi_word(&rest)));
    chip->processes[chip->process_count++] = (struct smi_process){(uint32_t)pid, mib, ""};
    return pid > 0;
}

enum status smi_parse_processes(const char *bytes, size_t size, struct smi_chip *chip) {
    static const char start[] = "Process id:";
    struct smi_lines lines = {bytes, size};
    struct smi_chip longer = *chip;
    longer.process_count = 0;
    bool idle = false, refused = false;
    for (char line[SMI_LINE_SIZE]; smi_next_line(&lines, line);) {
        if (!text_starts(line, start)) {
            idle |= text_starts(line, "No process in device");
            refused |= strstr(line, "not support") != NULL;
        } else if (!add_process(&longer, line + sizeof start - 1))
            return STATUS_FAILED;
    }
    if (!longer.process_count && !idle)
        return refused ? STATUS_UNSUPPORTED : STATUS_FAILED;
    /* Unless there are more, the table's list stands, since it is of the same moment as the rest.
     */
    if (longer.process_count > chip->process_count)
        *chip = longer;
    /* These are libdcmi's limits, in older drivers and in newer ones. */
    chip->list_is_full = chip->process_count == 32 || chip->process_count == SMI_MAX_PROCESSES;
    return STATUS_VALUE;
}

bool smi_parse_map(const char *bytes, size_t size, struct smi_map *map) {
    *map = (struct smi_map){0};
    struct smi_lines lines = {bytes, size};
    bool headed = false;
    /* All forms start with the card and end with the name. A 3559 is a card's own CPU. */
    for (char line[SMI_LINE_SIZE]; smi_next_line(&lines, line);) {
        headed |= text_starts(line, "NPU ID") && strstr(line, "Chip Name");
        const char *blank = strrchr(line, ' ');
        bool is_npu = blank && strcasecmp(blank, " Mcu") != 0 && strcmp(blank, " 3559") != 0;
        char *rest = line;
        struct figure card = smi_figure(smi_word(&rest));
        if (!headed || !figure_known(card))
            continue;
        map->dead_cards += card.value < 0 && smi_id(smi_figure(smi_word(&rest))) <= 0;
        map->chips += card.value >= 0 && is_npu;
    }
    return headed;
}

void smi_parse_error(const char *bytes, size_t size, struct smi_error *error) {
    static const char mark[] = "ret is ";
    *error = (struct smi_error){0};
    struct smi_lines lines = {bytes, size};
    for (char line[SMI_LINE_SIZE]; smi_next_line(&lines, line);) {
        if (!*error->first_line && line[strspn(line, "+-=")])
            smi_quote(error->first_line, sizeof error->first_line, line);
        char *code = strstr(line, mark);
        int64_t value;
        if (!code)
            continue;
        code += sizeof mark - 1;
        code[strspn(code, "-0123456789")] = '\0';
        if (text_i64(code, &value) && value >= INT32_MIN && value <= INT32_MAX)
            error->code = (int)value;
    }
}
