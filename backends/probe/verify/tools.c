#include "backends/probe/verify/tools.h"

#include "backends/backend.h"
#include "backends/shared/command.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TOOL_LIMIT_NS (60 * SECOND_NS)
#define USUAL_PLACES \
    "/usr/bin:/usr/local/bin:/usr/local/sbin:/opt/rocm/bin:/usr/local/Ascend/driver/tools"

static const struct tool_column nvidia_columns[] = {
    {"utilization.gpu", SERIES_UTILIZATION, 1},
    {"utilization.memory", SERIES_MEMORY_BANDWIDTH, 1},
    {"memory.used", SERIES_MEMORY_USED, 0x1p20},
    {"memory.reserved", SERIES_MEMORY_RESERVED, 0x1p20},
    {"memory.total", SERIES_MEMORY_TOTAL, 0x1p20},
    {"power.draw", SERIES_POWER, 1},
    {"enforced.power.limit", SERIES_POWER_LIMIT, 1},
    {"temperature.gpu", SERIES_TEMP_CORE, 1},
    {"temperature.memory", SERIES_TEMP_MEMORY, 1},
    {"fan.speed", SERIES_FAN_PERCENT, 1},
    {"clocks.current.sm", SERIES_CLOCK_CORE, 1e6},
    {"clocks.max.sm", SERIES_CLOCK_CORE_MAX, 1e6},
    {"clocks.current.memory", SERIES_CLOCK_MEMORY, 1e6},
    {"pstate", SERIES_PSTATE, 1},
    {"ecc.errors.corrected.volatile.total", SERIES_ECC_CORRECTED, 1},
    {"ecc.errors.uncorrected.volatile.total", SERIES_ECC_UNCORRECTED, 1},
    {"pcie.link.gen.current", SERIES_PCIE_GENERATION, 1},
    {"pcie.link.width.current", SERIES_PCIE_WIDTH, 1},
    {0},
};

/* amd-smi's "MB" are MiB. */
static const struct tool_column amd_columns[] = {
    {"gfx_activity", SERIES_UTILIZATION, 1},
    {"umc_activity", SERIES_MEMORY_BANDWIDTH, 1},
    {"used_vram", SERIES_MEMORY_USED, 0x1p20},
    {"total_vram", SERIES_MEMORY_TOTAL, 0x1p20},
    {"used_gtt", SERIES_GTT_USED, 0x1p20},
    {"total_gtt", SERIES_GTT_TOTAL, 0x1p20},
    {"socket_power", SERIES_POWER, 1},
    {"edge", SERIES_TEMP_CORE, 1},
    {"hotspot", SERIES_TEMP_HOTSPOT, 1},
    {"mem", SERIES_TEMP_MEMORY, 1},
    {0},
};

/* Its clocks are left out: they are the nominal ones of a level, and ours are measured. */
static const struct tool_column rocm_columns[] = {
    {"GPU use (%)", SERIES_UTILIZATION, 1},
    {"VRAM Total Used Memory (B)", SERIES_MEMORY_USED, 1},
    {"VRAM Total Memory (B)", SERIES_MEMORY_TOTAL, 1},
    {"GTT Total Used Memory (B)", SERIES_GTT_USED, 1},
    {"GTT Total Memory (B)", SERIES_GTT_TOTAL, 1},
    {"Average Graphics Package Power (W)", SERIES_POWER, 1},
    {"Current Socket Graphics Package Power (W)", SERIES_POWER, 1},
    {"Max Graphics Package Power (W)", SERIES_POWER_LIMIT, 1},
    {"Temperature (Sensor edge) (C)", SERIES_TEMP_CORE, 1},
    {"Temperature (Sensor junction) (C)", SERIES_TEMP_HOTSPOT, 1},
    {"Temperature (Sensor memory) (C)", SERIES_TEMP_MEMORY, 1},
    {"Voltage (mV)", SERIES_VOLTAGE, 1e-3},
    {0},
};

/* nvidia-smi refuses a whole query for one field that it does not know, so the field that older
 * drivers lack has a query of its own. */
#define NVIDIA_QUERY "--format=csv,nounits --query-gpu=pci.bus_id,"

/* Of a vendor's tools, the first that is installed is used. */
static const struct tool tools[] = {
    {"nvidia-smi",
     {NVIDIA_QUERY "utilization.gpu,utilization.memory,memory.used,memory.total,power.draw,"
                   "enforced.power.limit,temperature.gpu,temperature.memory,fan.speed,"
                   "clocks.current.sm,clocks.max.sm,clocks.current.memory,pstate,"
                   "ecc.errors.corrected.volatile.total,ecc.errors.uncorrected.volatile.total,"
                   "pcie.link.gen.current,pcie.link.width.current",
      NVIDIA_QUERY "memory.reserved"},
     listing_parse_csv,
     .format = {"pci.bus_id", "pci.bus_id", nvidia_columns},
     .vendor = VENDOR_nvidia},
    {"amd-smi",
     {"metric --usage --power --temperature --mem-usage --csv", "list --csv"},
     listing_parse_csv,
     {"gpu", "gpu_bdf", amd_columns},
     .shows_module_power = true,
     .vendor = VENDOR_amd},
    {"rocm-smi",
     {"--showbus --showuse --showpower --showmaxpower --showtemp --showvoltage --showmeminfo vram "
      "gtt"},
     listing_parse_rocm,
     {"", "PCI Bus", rocm_columns},
     .shows_module_power = true,
     .vendor = VENDOR_amd},
    {"npu-smi", {"info"}, listing_parse_npu, .may_be_our_source = true, .vendor = VENDOR_ascend},
};

const struct tool *tool_at(const char *path) {
    for (const struct tool *tool = tools; tool < tools + COUNT_OF(tools); tool++)
        if (tool->vendor == settings.vendor && strcmp(basename(path), tool->name) == 0)
            return tool;
    return NULL;
}

const struct tool *tool_find(char path[PATH_MAX]) {
    for (const struct tool *tool = tools; tool < tools + COUNT_OF(tools); tool++)
        if (tool->vendor == settings.vendor && (command_find(getenv("PATH"), tool->name, path) ||
                                                command_find(USUAL_PLACES, tool->name, path)))
            return tool;
    return NULL;
}

void tool_list(char *list, size_t size) {
    *list = '\0';
    for (const struct tool *tool = tools; tool < tools + COUNT_OF(tools); tool++)
        if (tool->vendor == settings.vendor)
            text_list_add(list, size, tool->name);
}

/* The exit status decides nothing: rocm-smi fails whenever a card lacks one of the figures. */
void tool_run(const struct tool *tool, const char *path, struct tool_listing *listing,
              char why[REASON_SIZE]) {
    struct command commands[TOOL_QUERIES] = {0};
    size_t count = 0;
    for (; count < TOOL_QUERIES && tool->queries[count]; count++)
        text_copy(commands[count].arguments, sizeof commands->arguments, tool->queries[count]);
    command_run_all(path, commands, count, TOOL_LIMIT_NS);
    memset(listing, 0, sizeof *listing);
    for (struct command *command = commands; command < commands + count; command++) {
        buffer_add(&command->output, "\n"); /* which also ends the text */
        if (!*command->mishap && !command->output.failed)
            tool->parse(command->output.bytes, &tool->format, listing);
        buffer_free(&command->output);
    }
    if (*commands->mishap)
        text_copy(why, REASON_SIZE, commands->mishap);
    else
        text_format(why, REASON_SIZE, "lists no device in a layout that is known (exit status %d)",
                    commands->exit_status);
}
