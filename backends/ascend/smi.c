/* The chips as npu-smi shows them: its table, then for each card the details that are wanted. */
#include "backends/ascend/chip.h"
#include "backends/ascend/command.h"
#include "backends/ascend/library.h"
#include "backends/ascend/smi_parse.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* Together within the backend's default Timeout. The details get a time that follows the table's,
 * so that one that hangs does not hold every read up for the longest. */
#define TABLE_LIMIT_NS (40 * SECOND_NS)
#define DETAILS_LEAST_NS (5 * SECOND_NS)
#define DETAILS_MOST_NS (30 * SECOND_NS)
#define DETAILS_PER_TABLE 4

enum query { QUERY_USAGES, QUERY_COMMON, QUERY_HEALTH, QUERY_COUNT };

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
static struct command commands[QUERY_COUNT * MAX_DEVICES + 1];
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
    report_fault(fault, FAULT_BROKEN, "\"%s info\" %s; its first line is \"%s\"%s %s", path, what,
                 error.first_line, error.code ? ":" : ".", remedy);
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
        if (!*chip->key || chip->card != row->card || chip->number != row->number ||
            strcmp(chip->info[INFO_BUS], row->bus) != 0 ||
            strcmp(chip->info[INFO_MODEL], row->name) != 0) {
            *chip = (struct chip){.card = row->card, .number = row->number};
            chip_set_key(chip, row->bus);
            text_copy(chip->info[INFO_MODEL], INFO_SIZE, row->name);
        }
        text_copy(chip->info[INFO_DRIVER], INFO_SIZE, table.driver);
        chip->memory = table.has_hbm ? MEMORY_HBM : MEMORY_DDR;
        chip->first = NULL;
        if (at && chip[-1].card == chip->card) {
            chip->first = chip[-1].first ? chip[-1].first : chip - 1;
            chip[-1].first = chip->first;
        }
    }
}

static unsigned health_of(const struct smi_chip *row) {
    static const char *const words[] = {"OK", "Warning", "Alarm", "Critical"};
    unsigned health = NPU_HEALTHY;
    while (health < COUNT_OF(words) && strcasecmp(row->health, words[health]) != 0)
        health++;
    return health;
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

static void read_details(uint64_t limit_ns) {
    while (command_count)
        buffer_free(&commands[--command_count].output);
    memset(asked, 0, sizeof asked);
    const struct command *mapping = map_known ? NULL : ask("info -m");
    for (size_t at = 0; at < table.count; at++) {
        const struct chip *chip = &chips[at];
        if (group_wanted(GROUP_UTILIZATION) || group_wanted(GROUP_ENGINES))
            asked[at][QUERY_USAGES] = ask_about(chip, "usages", false);
        if (wants_common(chip, &table.chips[at]))
            asked[at][QUERY_COMMON] = ask_about(chip, "common", false);
        if (health_of(&table.chips[at]) != NPU_HEALTHY)
            asked[at][QUERY_HEALTH] = ask_about(chip, "health", table.has_chip_ids);
    }
    command_run_all(path, commands, command_count, limit_ns);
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
        report_fault(fault, FAULT_ABSENT, "npu-smi lists no NPU. Look in the kernel log");
    return (uint32_t)min_u64(positions, MAX_DEVICES);
}

void smi_identify(struct sample *sample) {
    if (sample->position < table.count)
        chip_identify(&chips[sample->position], sample);
    else if (sample->position < table.count + table.damaged)
        report_state(sample, STATE_LOST, "npu-smi prints a chip that cannot be read: \"%s\"",
                     table.first_damage);
    else
        report_state(sample, STATE_LOST, "%s", dead_card);
}

/* The chip's figures in one of the details. Where there are none, each says why. */
static const struct figure *details_of(size_t at, enum query query, struct smi_details *details) {
    const struct command *command = asked[at][query];
    enum status status = command ? STATUS_FAILED : STATUS_UNSUPPORTED;
    *details = (struct smi_details){0};
    if (command && !*command->mishap)
        status = smi_parse_details(command->output.bytes, command->output.length, details);
    struct figure *figures = details->chips[chips[at].number];
    if (details->has_chip[chips[at].number])
        return figures;
    for (enum smi_field field = 0; field < SMI_FIELD_COUNT; field++)
        figures[field].status = status == STATUS_VALUE ? STATUS_FAILED : status;
    if (status != STATUS_VALUE)
        details->card_watts.status = status;
    return figures;
}

static struct figure either(struct figure first, struct figure second) {
    return first.status >= second.status ? first : second;
}

static void report_loads(struct chip *chip, const struct figure *row, struct sample *sample) {
    struct smi_details details;
    const struct figure *usages = details_of(sample->position, QUERY_USAGES, &details);
    report_figure(sample, SERIES_ENGINE_VECTOR, usages[SMI_VECTOR], 1);
    report_figure(sample, SERIES_ENGINE_AI_CPU, usages[SMI_AI_CPU], 1);
    report_figure(sample, SERIES_ENGINE_CTRL_CPU, usages[SMI_CTRL_CPU], 1);
    report_figure(sample, SERIES_MEMORY_BANDWIDTH,
                  usages[table.has_hbm ? SMI_HBM_BANDWIDTH : SMI_DDR_BANDWIDTH], 1);
    /* For a chip that is split into virtual ones, this line is left out and the table shows 0. */
    if (details.has_chip[chip->number] && usages[SMI_AI_CORE].status == STATUS_UNSUPPORTED)
        return;
    struct figure cores = either(row[SMI_AI_CORE], usages[SMI_AI_CORE]);
    report_figure(sample, SERIES_ENGINE_COMPUTE, cores, 1);
    if (!chip_report_whole_load(chip, sample, either(row[SMI_WHOLE_LOAD], usages[SMI_WHOLE_LOAD])))
        report_figure(sample, SERIES_UTILIZATION, cores, 1);
}

static void report_common(struct chip *chip, const struct figure *row, struct sample *sample) {
    struct smi_details details;
    const struct figure *common = details_of(sample->position, QUERY_COMMON, &details);
    if (!chip->facts_known) {
        chip->cores = common[SMI_CORES];
        chip->rated_mhz = common[SMI_RATED_CLOCK];
        chip->facts_known = details.has_chip[chip->number] && chip->cores.status != STATUS_FAILED &&
                            chip->rated_mhz.status != STATUS_FAILED;
    }
    report_figure(sample, SERIES_CORES, chip->cores, 1);
    report_figure(sample, SERIES_CLOCK_CORE_MAX, chip->rated_mhz, 1e6);
    report_figure(sample, SERIES_CLOCK_CORE, common[SMI_CLOCK], 1e6);
    if (!chip_owns_meter(chip, sample))
        return;
    struct figure own = chip_measured(chip, row[SMI_POWER]);
    struct figure card = chip_measured(chip, details.card_watts);
    bool lacks_own = own.status == STATUS_UNSUPPORTED;
    chip->has_card_meter |= chip->first && figure_known(card);
    report_figure(sample, SERIES_POWER, chip->has_card_meter || lacks_own ? card : own, 1);
}

static void report_processes(const struct smi_chip *row, struct sample *sample) {
    if (!group_wanted(GROUP_PROCESSES))
        return;
    for (size_t i = 0; i < row->process_count; i++) {
        struct figure mib = row->processes[i].mib;
        report_process(sample, NULL, row->processes[i].pid,
                       figure_known(mib) && mib.value >= 0 ? mib.value * MIB : (double)NAN, NAN);
    }
    report_process_source(sample, row->process_list);
}

void smi_read(struct sample *sample) {
    struct chip *chip = &chips[sample->position];
    const struct smi_chip *row = &table.chips[sample->position];
    const struct figure *figures = row->figures;
    struct smi_details health;
    details_of(sample->position, QUERY_HEALTH, &health);
    sample->time_ns = table_ns;
    chip_report_health(sample, health_of(row), health.error_codes);
    report_figure(sample, SERIES_TEMP_CORE, figures[SMI_TEMPERATURE], 1);
    chip_report_memory(chip, sample, MEMORY_HBM, figures[SMI_HBM_USED], figures[SMI_HBM_TOTAL]);
    chip_report_memory(chip, sample, MEMORY_DDR, figures[SMI_DDR_USED], figures[SMI_DDR_TOTAL]);
    report_loads(chip, figures, sample);
    report_common(chip, figures, sample);
    report_processes(row, sample);
}
