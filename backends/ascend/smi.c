#include "backends/ascend/smi.h"

#include "backends/ascend/chip.h"
#include "backends/ascend/library.h"
#include "backends/ascend/smi_report.h"
#include "backends/shared/command.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Together within the backend's default Timeout. The details get a time that follows the table's,
 * so that one that hangs does not hold every read up for the longest. */
#define TABLE_LIMIT_NS (40 * SECOND_NS)
#define DETAILS_LEAST_NS (5 * SECOND_NS)
#define DETAILS_MOST_NS (30 * SECOND_NS)
#define DETAILS_PER_TABLE 4

static const char *const usual_places[] = {"/usr/local/sbin/npu-smi", "/usr/local/bin/npu-smi",
                                           "/usr/local/Ascend/driver/tools/npu-smi",
                                           "/usr/sbin/npu-smi", "/usr/bin/npu-smi"};

static const char *path;
static struct smi_table table;
static uint64_t table_ns;
/* Positions are the table's chips, then its damaged rows, then the cards that failed to start. */
static struct chip chips[MAX_DEVICES];
static struct smi_map map;
static bool map_known;
/* The details of this read. Each is shared by the chips of its card. */
static struct command commands[(QUERY_COUNT + 1) * MAX_DEVICES + 1];
static size_t command_count;
static const struct command *asked[MAX_DEVICES][QUERY_COUNT];

bool smi_find(void) {
    path = option("Command");
    if (*path)
        return access(path, F_OK) == 0 || errno == EACCES;
    for (size_t i = 0; !*path && i < COUNT_OF(usual_places); i++)
        if (access(usual_places[i], F_OK) == 0)
            path = usual_places[i];
    return *path;
}

static void blame(const struct command *command, struct fault *fault) {
    struct smi_error error;
    smi_parse_error(command->output.bytes, command->output.length, &error);
    const char *remedy = "Run it by hand to see why";
    if (error.code)
        remedy = dcmi_explain(error.code);
    else if (strstr(error.first_line, "shared libraries"))
        remedy = "Add the driver's lib64/common and lib64/driver to the loader's path";
    char what[sizeof command->mishap] = "prints a layout that is not known";
    if (*command->mishap)
        text_copy(what, sizeof what, command->mishap);
    else if (command->exit_status || error.code)
        text_format(what, sizeof what, "fails with exit status %d", command->exit_status);
    else
        remedy = "Set Library to the path of libdcmi.so, which needs no parsing";
    report_fault(fault, FAULT_BROKEN, "\"%s %s\" %s; its first line is \"%s\"%s %s", path,
                 command->arguments, what, error.first_line, error.code ? ":" : ".", remedy);
}

static void read_table(struct fault *fault) {
    struct command command = {.arguments = "info"};
    command_run_all(path, &command, 1, TABLE_LIMIT_NS);
    table_ns = now_ns();
    if (*command.mishap || !smi_parse_table(command.output.bytes, command.output.length, &table) ||
        (!table.count && (table.damaged || command.exit_status)))
        blame(&command, fault);
    buffer_free(&command.output);
}

/* What is known of a position holds for as long as the same chip is there. */
static void adopt_chips(void) {
    static size_t last_count;
    map_known &= table.count == last_count;
    last_count = table.count;
    for (size_t at = 0; at < table.count; at++) {
        const struct smi_chip *row = &table.chips[at];
        struct chip *chip = &chips[at];
        /* Where its own query failed, npu-smi prints zeros or NA. That is no new device. */
        bool no_bus = !*row->bus || strcmp(row->bus, "0000:00:00.0") == 0;
        if (!*chip->key || chip->card != row->card || chip->number != row->number ||
            (!no_bus && strcmp(chip->info[INFO_BUS], row->bus) != 0)) {
            *chip = (struct chip){.card = row->card, .number = row->number};
            if (!no_bus || !smi_is_silent(row))
                chip_set_key(chip, no_bus ? "" : row->bus);
        }
        *chip->problem = '\0';
        if (!*chip->key)
            text_format(chip->problem, REASON_SIZE, "card %d: %s", row->card, silent_chip);
        if (*row->name)
            text_copy(chip->info[INFO_MODEL], INFO_SIZE, row->name);
        text_copy(chip->info[INFO_DRIVER], INFO_SIZE, table.driver);
        chip->memory = table.has_hbm ? MEMORY_HBM : MEMORY_DDR;
        chip->first = NULL;
        if (at && chip[-1].card == chip->card) {
            chip->first = chip[-1].first ? chip[-1].first : chip - 1;
            chip[-1].first = chip->first;
        }
    }
}

static const struct command *ask(const char *arguments) {
    for (size_t i = 0; i < command_count; i++)
        if (strcmp(commands[i].arguments, arguments) == 0)
            return &commands[i];
    struct command *command = &commands[command_count++];
    *command = (struct command){0};
    text_copy(command->arguments, sizeof command->arguments, arguments);
    return command;
}

static const struct command *ask_about(const struct chip *chip, const char *topic, bool by_chip) {
    char arguments[sizeof commands->arguments];
    if (by_chip)
        text_format(arguments, sizeof arguments, "info -t %s -i %d -c %d", topic, chip->card,
                    chip->number);
    else
        text_format(arguments, sizeof arguments, "info -t %s -i %d", topic, chip->card);
    return ask(arguments);
}

static bool wants_common(const struct chip *chip, const struct smi_chip *row) {
    bool card_may_meter =
        chip->has_card_meter || (chip->first && !chip->facts_known) ||
        (chip->number == 0 && !figure_known(chip_measured(chip, row->figures[SMI_POWER])));
    return group_wanted(GROUP_CLOCKS) || (group_wanted(GROUP_INFO) && !chip->facts_known) ||
           (group_wanted(GROUP_POWER) && card_may_meter);
}

static bool wants_codes(const struct chip *chip, unsigned health) {
    return health_has_codes(health) && (health != chip->health_of_codes || chip->codes_due);
}

static bool wants_more_processes(const struct smi_chip *row) {
    return group_wanted(GROUP_PROCESSES) && row->process_list == STATUS_VALUE && row->list_is_full;
}

static void report_failure(const struct command *command) {
    struct fault fault;
    blame(command, &fault);
    report_notice("%s", fault.why);
}

static void take_processes(const struct command *command, struct smi_chip *row) {
    if (*command->mishap ||
        smi_parse_processes(command->output.bytes, command->output.length, row) == STATUS_FAILED)
        report_failure(command);
}

static void read_details(uint64_t limit_ns) {
    while (command_count)
        buffer_free(&commands[--command_count].output);
    memset(asked, 0, sizeof asked);
    const struct command *mapping = map_known ? NULL : ask("info -m");
    const struct command *lists[MAX_DEVICES] = {0};
    for (size_t at = 0; at < table.count; at++) {
        const struct chip *chip = &chips[at];
        if (group_wanted(GROUP_UTILIZATION) || group_wanted(GROUP_ENGINES))
            asked[at][QUERY_USAGES] = ask_about(chip, "usages", false);
        if (wants_common(chip, &table.chips[at]))
            asked[at][QUERY_COMMON] = ask_about(chip, "common", false);
        if (wants_codes(chip, smi_health(&table.chips[at])))
            asked[at][QUERY_HEALTH] = ask_about(chip, "health", table.has_chip_ids);
        if (wants_more_processes(&table.chips[at]))
            lists[at] = ask_about(chip, "proc-mem", table.has_chip_ids);
    }
    command_run_all(path, commands, command_count, limit_ns);
    for (size_t at = 0; at < table.count; at++)
        if (lists[at])
            take_processes(lists[at], &table.chips[at]);
    if (mapping)
        map_known =
            smi_parse_map(mapping->output.bytes, mapping->output.length, &map) && !*mapping->mishap;
}

uint32_t smi_list(struct fault *fault) {
    uint64_t start_ns = now_ns();
    read_table(fault);
    if (fault->kind)
        return 0;
    adopt_chips();
    read_details(
        min_u64(DETAILS_LEAST_NS + DETAILS_PER_TABLE * (table_ns - start_ns), DETAILS_MOST_NS));
    size_t positions = table.count + table.damaged + map.dead_cards;
    if (!positions && map.chips)
        report_fault(fault, FAULT_BROKEN,
                     "\"%s info\" shows none of the %zu chips that it maps. Look in the kernel log",
                     path, map.chips);
    else if (!positions)
        report_fault(fault, FAULT_EMPTY, "npu-smi lists no NPU. Look in the kernel log");
    else if (positions > MAX_DEVICES)
        report_limit("chips", MAX_DEVICES, "the rest are not read");
    return (uint32_t)min_u64(positions, MAX_DEVICES);
}

void smi_identify(struct sample *sample) {
    if (sample->position < table.count)
        chip_identify(&chips[sample->position], sample);
    else if (sample->position < table.count + table.damaged)
        report_state(sample, STATE_LOST,
                     "npu-smi prints a chip that cannot be read: \"%s\". Run \"npu-smi info\"",
                     table.first_damage);
    else
        report_state(sample, STATE_LOST, "%s", dead_card);
}

static void parse_details(size_t at, enum smi_query query, struct smi_reply *reply) {
    const struct command *command = asked[at][query];
    struct smi_details details = {0};
    enum status status = command ? STATUS_FAILED : STATUS_UNSUPPORTED;
    if (command && !*command->mishap)
        status = smi_parse_details(command->output.bytes, command->output.length, &details);
    int number = chips[at].number;
    if (status == STATUS_FAILED && (at == 0 || asked[at - 1][query] != command))
        report_failure(command);
    *reply = (struct smi_reply){.answered = status == STATUS_VALUE,
                                .has_chip = details.has_chip[number],
                                .error_codes = details.error_codes};
    struct figure none = {status == STATUS_VALUE ? STATUS_FAILED : status, 0};
    for (enum smi_field field = 0; field < SMI_FIELD_COUNT; field++)
        reply->figures[field] = reply->has_chip ? details.chips[number][field] : none;
    reply->card_watts = status == STATUS_VALUE ? details.card_watts : none;
}

void smi_read(struct sample *sample) {
    struct smi_reply replies[QUERY_COUNT];
    for (enum smi_query query = 0; query < QUERY_COUNT; query++)
        parse_details(sample->position, query, &replies[query]);
    sample->time_ns = table_ns;
    smi_report(&chips[sample->position], &table.chips[sample->position], replies, sample);
    chip_read_pcie(&chips[sample->position], sample);
}

struct figure smi_physical_id(uint32_t position) {
    if (position >= table.count)
        return (struct figure){0};
    struct figure printed = table.chips[position].figures[SMI_PHYSICAL_ID];
    if (figure_known(printed))
        chips[position].physical_id = printed;
    return chips[position].physical_id;
}
