/* Turns a capture of nvidia-smi, in lines of KEY=VALUE, into a script for the stand-in. */
#include "tests/support/nvidia.h"

/* A captured key, the script's key and scale for it, and the words that stand for N/A. */
static const struct {
    const char *from, *to;
    double scale;
    const char *absent;
} figures[] = {
    {"pcie.link.gen.current", "generation", 1, ""},
    {"pcie.link.gen.max", "max_generation", 1, ""},
    {"pcie.link.width.current", "width", 1, ""},
    {"pcie.link.width.max", "max_width", 1, ""},
    {"pcie.replays", "field94", 1, ""},
    {"gpu_recovery_action", "field230", 1, NULL},
    {"fan.speed", "fan", 1, "fans=0"},
    {"clocks_event_reasons.active", "reasons", 1, ""},
    {"clocks_event_reasons_counters.sw_power_cap", "field74", 1e3, NULL},
    {"clocks_event_reasons_counters.sw_thermal_slowdown", "field269", 1e3, NULL},
    {"clocks_event_reasons_counters.hw_thermal_slowdown", "field270", 1e3, NULL},
    {"clocks_event_reasons_counters.hw_power_brake_slowdown", "field271", 1e3, NULL},
    {"memory.total", "total", 1, ""},
    {"memory.reserved", "reserved", 1, ""},
    {"memory.used", "used", 1, ""},
    {"bar1.total", "bar1_total", 1, ""},
    {"bar1.used", "bar1_used", 1, ""},
    {"utilization.gpu", "utilization", 1, ""},
    {"utilization.memory", "bandwidth", 1, ""},
    {"utilization.encoder", "encoder", 1, ""},
    {"utilization.decoder", "decoder", 1, ""},
    {"utilization.jpeg", "jpeg", 1, ""},
    {"utilization.ofa", "ofa", 1, ""},
    {"ecc.errors.corrected.volatile.total", "field3", 1, "field3=!3 DeviceGetTotalEccErrors=3"},
    {"ecc.errors.uncorrected.volatile.total", "field4", 1, NULL},
    {"ecc.errors.uncorrected.aggregate.sram.thresholdExceeded", "sram_exceeded", 1, ""},
    {"retired_pages.single_bit_ecc.count", "field29", 1, NULL},
    {"retired_pages.double_bit.count", "field30", 1, NULL},
    {"retired_pages.pending", "field31", 1, NULL},
    {"remapped_rows.correctable", "field142", 1, NULL},
    {"remapped_rows.uncorrectable", "field143", 1, NULL},
    {"remapped_rows.pending", "field144", 1, NULL},
    {"remapped_rows.failure", "field145", 1, NULL},
    {"temperature.gpu", "temperature", 1, ""},
    {"temperature.gpu.tlimit", "margin", 1, "DeviceGetMarginTemperature=3"},
    {"temperature.memory", "field82", 1, NULL},
    {"power.draw", "watts", 1, ""},
    {"power.draw.average", "field185", 1e3, NULL},
    {"power.draw.instant", "field186", 1e3, NULL},
    {"enforced.power.limit", "limit", 1, ""},
    {"module.power.draw.average", "module", 1, ""},
    {"clocks.current.sm", "clock", 1, ""},
    {"clocks.current.memory", "memory_clock", 1, ""},
    {"clocks.max.sm", "max_clock", 1, ""},
};

char *nvidia_captured(const char *captured, const char *key) {
    char *line = strstr(format("\n%s", captured), format("\n%s=", key));
    if (!line)
        return format("%s", "");
    line += strlen(key) + 2;
    return text_cut(&line, '\n');
}

/* A word other than these two, such as Yes or Reset, raises the flag. */
static double as_number(const char *text) {
    char *end;
    double value = strtod(text, &end);
    return end != text ? value : strcmp(text, "No") != 0 && strcmp(text, "None") != 0;
}

static char *figure_words(const char *captured) {
    char *words = format("fans=1");
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        const char *text = nvidia_captured(captured, figures[i].from);
        REQUIRE(*text);
        if (!strstr(text, "N/A"))
            words = format("%s %s=%.2f", words, figures[i].to, as_number(text) * figures[i].scale);
        else if (figures[i].absent)
            words = format("%s %s", words, figures[i].absent);
        else
            words = format("%s %s=!3", words, figures[i].to);
    }
    return words;
}

/* Splits line KIND.N at its spaces. False if there is no such line. */
static bool numbered(const char *captured, const char *kind, int number, const char *columns[7]) {
    char *line = nvidia_captured(captured, format("%s.%d", kind, number));
    for (size_t i = 0; i < 7; i++)
        columns[i] = text_cut(&line, ' ');
    return *columns[0];
}

static char *mig_words(const char *captured) {
    const char *mode = nvidia_captured(captured, "mig.mode.current"), *at[7];
    if (strcmp(mode, "Enabled") != 0)
        return format("%s", strstr(mode, "N/A") ? "DeviceGetMigMode=3" : "");
    /* The links are there, and their state is refused. */
    char *words = format("links=18 mig=");
    for (int i = 0; numbered(captured, "mig", i, at); i++)
        words = format("%s%s:%s:0:%s:%s:%s:%s,", words, at[0], at[2], at[3], at[4], at[5], at[6]);
    return words;
}

/* A process without a load has no sample. */
static char *list_words(const char *captured, const char *key, char type) {
    char *words = format("%s=", key);
    const char *at[7];
    for (int i = 0; numbered(captured, "process", i, at); i++)
        if (strchr(at[1], type))
            words = format("%s%s:%s:%s:%s:%s,", words, at[0], at[3], *at[4] == '-' ? "0" : at[4],
                           at[2], at[5]);
    return words;
}

char *nvidia_replay(const char *captured) {
    char *name = nvidia_captured(captured, "name");
    for (char *space; (space = strchr(name, ' '));)
        *space = '+';
    const char *fabric = nvidia_captured(captured, "fabric.status");
    const char *fabric_words = strcmp(fabric, "Success") == 0 ? "3:0" : "3:999";
    return format(
        "name=%s driver=%s pstate=%s links=%s fabric=%s %s %s %s %s", name,
        nvidia_captured(captured, "driver_version"), nvidia_captured(captured, "pstate") + 1,
        nvidia_captured(captured, "nvlink.active"), strstr(fabric, "N/A") ? "0:0:0" : fabric_words,
        figure_words(captured), mig_words(captured), list_words(captured, "compute", 'C'),
        list_words(captured, "graphics", 'G'));
}
