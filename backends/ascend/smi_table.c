/* The two tables of `npu-smi info`. A chip takes two rows, and so does the header, whose titles say
 * what the words in each cell are. Widths differ between drivers, and numbers overflow them. */
#include "backends/ascend/smi_parse.h"
#include "plugin/schema/text.h"

#include <ctype.h>
#include <string.h>

#define MAX_CELLS 8
#define MAX_COLUMNS 8 /* in a cell */

enum shape { NUMBER, PAIR, NAME, HEALTH, BUS, IGNORED };

/* A title comes before any that is a prefix of it. A pair fills its field and the next. */
static const struct smi_column {
    const char *title;
    enum shape shape;
    enum smi_field field;
} columns[] = {
    {"NPU ID", NUMBER, SMI_CARD},
    {"NPU Util(%)", NUMBER, SMI_WHOLE_LOAD},
    {"NPU", NUMBER, SMI_CARD},
    {"Chip", NUMBER, SMI_CHIP},
    {"Device", NUMBER, SMI_LOGIC_ID},
    {"Phy-ID", NUMBER, SMI_PHYSICAL_ID},
    {"Power(W)", NUMBER, SMI_POWER},
    {"Temp(C)", NUMBER, SMI_TEMPERATURE},
    {"AICore(%)", NUMBER, SMI_AI_CORE},
    {"Memory-Usage(MB)", PAIR, SMI_DDR_USED},
    {"HBM-Usage(MB)", PAIR, SMI_HBM_USED},
    {"Name", NAME, SMI_FIELD_COUNT},
    {"Health", HEALTH, SMI_FIELD_COUNT},
    {"Bus-Id", BUS, SMI_FIELD_COUNT},
};
static const struct smi_column ignored = {"", IGNORED, SMI_FIELD_COUNT};

struct cells {
    size_t count;
    char *text[MAX_CELLS];
};

struct header_row {
    size_t cell_count;
    const struct smi_column *columns[MAX_CELLS][MAX_COLUMNS + 1];
};

struct parser {
    struct smi_table *table;
    enum { BEFORE, IN_HEADER, IN_CHIPS, IN_PROCESSES, REFUSED } stage;
    struct header_row header[2];
    unsigned shapes;                 /* a bit for each that the header has */
    bool has_field[SMI_FIELD_COUNT]; /* likewise */
    char pending[SMI_LINE_SIZE];     /* a chip's first row */
    size_t cells_after_memory;
    int open_card; /* whose processes are being listed, or -1 */
    bool processes_damaged;
};

/* False unless the line is framed and its cells fit. */
static bool split(char *line, struct cells *cells) {
    size_t length = strlen(line);
    if (length < 2 || line[length - 1] != '|')
        return false;
    char *rest = line + 1;
    for (cells->count = 0; *rest && cells->count < MAX_CELLS;)
        cells->text[cells->count++] = smi_trim(text_cut(&rest, '|'));
    return !*rest;
}

/* NULL for a title that we know with another unit. */
static const struct smi_column *take_title(char **rest) {
    for (const struct smi_column *column = columns; column < columns + COUNT_OF(columns);
         column++) {
        size_t length = strlen(column->title), stem = strcspn(column->title, "(");
        if (text_starts(*rest, column->title) && (!(*rest)[length] || (*rest)[length] == ' ')) {
            *rest = smi_trim(*rest + length);
            return column;
        }
        if (stem < length && strncmp(*rest, column->title, stem + 1) == 0)
            return NULL;
    }
    smi_word(rest);
    *rest = smi_trim(*rest);
    return &ignored;
}

static bool read_header(struct parser *parser, char *line, struct header_row *row) {
    struct cells cells;
    if (!split(line, &cells))
        return false;
    row->cell_count = cells.count;
    for (size_t cell = 0; cell < cells.count; cell++)
        for (size_t at = 0; *cells.text[cell]; at++) {
            const struct smi_column *column = take_title(&cells.text[cell]);
            if (!column || at == MAX_COLUMNS ||
                (column->shape <= PAIR && parser->has_field[column->field]))
                return false;
            row->columns[cell][at] = column;
            parser->shapes |= 1U << column->shape;
            if (column->shape <= PAIR)
                parser->has_field[column->field] = true;
        }
    return true;
}

/* Makes one word of "3133 / 65536". */
static void close_up_pairs(char *text) {
    char *to = text;
    for (const char *from = text; *from; from++)
        if (*from != ' ' || (from[strspn(from, " ")] != '/' && (to == text || to[-1] != '/')))
            *to++ = *from;
    *to = '\0';
}

static void store(struct smi_chip *chip, const struct smi_column *column, char *word) {
    if (column->shape == PAIR) {
        chip->figures[column->field] = smi_figure(text_cut(&word, '/'));
        chip->figures[column->field + 1] = smi_figure(word);
    } else if (column->shape == NUMBER)
        chip->figures[column->field] = smi_figure(word);
    else if (column->shape == NAME)
        text_copy(chip->name, SMI_TEXT_SIZE, word);
    else if (column->shape != IGNORED)
        text_copy(column->shape == HEALTH ? chip->health : chip->bus, SMI_TEXT_SIZE, word);
}

/* With a word too many or too few, nothing in the cell can be told from its neighbour. */
static void read_cell(struct smi_chip *chip, const struct smi_column *const *list, char *text) {
    char *words[MAX_COLUMNS];
    size_t count = 0;
    bool matches = true;
    close_up_pairs(text);
    for (; list[count]; count++) {
        bool takes_rest = list[count]->shape == NAME && !list[count + 1];
        words[count] = takes_rest ? smi_trim(text) : smi_word(&text);
        text += takes_rest ? strlen(text) : 0;
        matches &= takes_rest || *words[count];
    }
    matches &= !*smi_word(&text);
    for (size_t i = 0; i < count; i++)
        store(chip, list[i], matches ? words[i] : text + strlen(text));
}

static bool read_row(struct smi_chip *chip, const struct header_row *header, const char *line) {
    char copy[SMI_LINE_SIZE];
    struct cells cells;
    text_copy(copy, sizeof copy, line);
    if (!split(copy, &cells) || cells.count != header->cell_count)
        return false;
    for (size_t cell = 0; cell < cells.count; cell++)
        read_cell(chip, header->columns[cell], cells.text[cell]);
    return true;
}

static bool tidy_bus(char *bus) {
    static const char form[] = "xxxx:xx:xx.x";
    if (strcmp(bus, "NA") == 0) {
        *bus = '\0';
        return true;
    }
    size_t length = strlen(bus), extra = length - (sizeof form - 1); /* a domain can be longer */
    if (length < sizeof form - 1 || extra > 4)
        return false;
    for (size_t i = 0; i < length; i++) {
        int wanted = i < extra ? 'x' : form[i - extra];
        if (wanted == 'x' ? !isxdigit((unsigned char)bus[i]) : bus[i] != wanted)
            return false;
        bus[i] = (char)tolower((unsigned char)bus[i]);
    }
    return true;
}

static struct smi_chip *find_chip(struct smi_table *table, int card, int number) {
    for (struct smi_chip *chip = table->chips; chip < table->chips + table->count; chip++)
        if (chip->card == card && chip->number == number)
            return chip;
    return NULL;
}

/* `second` is "" if the chip had only one row. */
static void add_chip(struct parser *parser, const char *second) {
    struct smi_table *table = parser->table;
    struct smi_chip chip = {0};
    bool sound = read_row(&chip, &parser->header[0], parser->pending) &&
                 read_row(&chip, &parser->header[1], second) && tidy_bus(chip.bus);
    chip.card = smi_id(chip.figures[SMI_CARD]);
    chip.number = table->has_chip_ids ? smi_id(chip.figures[SMI_CHIP]) : 0;
    if (sound && chip.card >= 0 && chip.number >= 0 && chip.number < SMI_CHIPS_A_CARD &&
        table->count < MAX_DEVICES && !find_chip(table, chip.card, chip.number))
        table->chips[table->count++] = chip;
    else if (!table->damaged++)
        smi_quote(table->first_damage, sizeof table->first_damage, parser->pending);
    *parser->pending = '\0';
}

static void start_processes(struct parser *parser, char *line) {
    struct cells cells;
    parser->stage = IN_PROCESSES;
    for (size_t i = 0; i < parser->table->count; i++)
        parser->table->chips[i].process_list = STATUS_FAILED;
    if (split(line, &cells) && cells.count >= 4 && strcmp(cells.text[1], "Process id") == 0 &&
        strcmp(cells.text[3], "Process memory(MB)") == 0)
        parser->cells_after_memory = cells.count - 4;
    else
        parser->processes_damaged = true;
}

/* A rule ends a card's list. A card that the table does not get to has no known list. */
static void close_card(struct parser *parser) {
    struct smi_table *table = parser->table;
    for (struct smi_chip *chip = table->chips; chip < table->chips + table->count; chip++)
        if (chip->card == parser->open_card) {
            chip->process_list = STATUS_VALUE;
            chip->list_is_full = chip->process_count == SMI_PRINTED_PROCESSES;
        }
    parser->open_card = -1;
}

/* Any user chooses the name, bars included, so the cells around it are taken from both ends. */
static bool add_process(struct parser *parser, char *line) {
    static const char idle[] = "| No running processes found in NPU ";
    if (text_starts(line, idle)) {
        line += sizeof idle - 1;
        parser->open_card = smi_id(smi_figure(smi_word(&line)));
        return true;
    }
    char *name = line + 1, *ids = text_cut(&name, '|'), *bar = NULL;
    int pid = smi_id(smi_figure(smi_trim(text_cut(&name, '|'))));
    for (size_t i = 0; i < parser->cells_after_memory + 2; i++) {
        bar = strrchr(name, '|');
        if (!bar || (i == 0 && bar[1]))
            return false;
        *bar = '\0';
    }
    parser->open_card = smi_id(smi_figure(smi_word(&ids)));
    int number = parser->table->has_chip_ids ? smi_id(smi_figure(smi_word(&ids))) : 0;
    struct smi_chip *chip = find_chip(parser->table, parser->open_card, number);
    if (!chip) /* that of a damaged row, which harms no other */
        return parser->open_card >= 0 && number >= 0 && parser->table->damaged;
    if (!bar || pid <= 0 || chip->process_count == SMI_MAX_PROCESSES)
        return false;
    struct smi_process *process = &chip->processes[chip->process_count++];
    *process = (struct smi_process){(uint32_t)pid, smi_figure(smi_trim(bar + 1)), ""};
    text_copy(process->name, sizeof process->name, smi_trim(name));
    return true;
}

static void look_for_header(struct parser *parser, char *line) {
    char *version = strstr(line, "Version:");
    if (version) {
        version += strlen("Version:");
        text_printable(parser->table->driver, SMI_TEXT_SIZE, smi_trim(text_cut(&version, '|')));
    } else if (strstr(line, "Health"))
        parser->stage = read_header(parser, line, &parser->header[0]) ? IN_HEADER : REFUSED;
}

static void finish_header(struct parser *parser, char *line) {
    unsigned needed = 1U << HEALTH | 1U << BUS;
    bool known = read_header(parser, line, &parser->header[1]) && parser->has_field[SMI_CARD] &&
                 (parser->shapes & needed) == needed;
    parser->table->has_hbm = parser->has_field[SMI_HBM_USED];
    parser->table->has_chip_ids = parser->has_field[SMI_CHIP];
    parser->stage = known ? IN_CHIPS : REFUSED;
}

static void take_row(struct parser *parser, char *line) {
    if (parser->stage == BEFORE)
        look_for_header(parser, line);
    else if (parser->stage == IN_HEADER)
        finish_header(parser, line);
    else if (parser->stage == IN_PROCESSES)
        parser->processes_damaged |= !add_process(parser, line);
    else if (strstr(line, "Process"))
        start_processes(parser, line);
    else if (*parser->pending)
        add_chip(parser, line);
    else
        text_copy(parser->pending, sizeof parser->pending, line);
}

bool smi_parse_table(const char *bytes, size_t size, struct smi_table *table) {
    memset(table, 0, offsetof(struct smi_table, chips));
    struct parser parser = {.table = table, .open_card = -1};
    struct smi_lines lines = {bytes, size};
    /* Other lines are the logs of libraries, and warnings. */
    for (char line[SMI_LINE_SIZE]; parser.stage != REFUSED && smi_next_line(&lines, line);) {
        if (*line == '|')
            take_row(&parser, line);
        else if (*line == '+' && *parser.pending)
            add_chip(&parser, "");
        else if (*line == '+')
            close_card(&parser);
    }
    if (*parser.pending)
        add_chip(&parser, "");
    for (size_t i = 0; parser.processes_damaged && i < table->count; i++)
        table->chips[i].process_list = STATUS_FAILED;
    return parser.stage == IN_CHIPS || parser.stage == IN_PROCESSES;
}
