/* The backend on real GPUs, as the stand-in replays what nvidia-smi said of them. */
#include "tests/support/nvidia.h"

static const struct {
    const char *key;
    enum series_id id;
    double scale;
} figures[] = {
    {"pcie.link.gen.current", SERIES_PCIE_GENERATION, 1},
    {"pcie.link.gen.max", SERIES_PCIE_GENERATION_MAX, 1},
    {"pcie.link.width.current", SERIES_PCIE_WIDTH, 1},
    {"pcie.link.width.max", SERIES_PCIE_WIDTH_MAX, 1},
    {"pcie.replays", SERIES_PCIE_REPLAYS, 1},
    {"fan.speed", SERIES_FAN_PERCENT, 1},
    {"clocks_event_reasons_counters.sw_power_cap", SERIES_TIME_POWER, 1e-3},
    {"clocks_event_reasons_counters.sw_thermal_slowdown", SERIES_TIME_THERMAL, 1e-3},
    {"clocks_event_reasons_counters.hw_thermal_slowdown", SERIES_TIME_HARDWARE, 1e-3},
    {"memory.total", SERIES_MEMORY_TOTAL, MIB},
    {"memory.reserved", SERIES_MEMORY_RESERVED, MIB},
    {"memory.used", SERIES_MEMORY_USED, MIB},
    {"bar1.total", SERIES_BAR1_TOTAL, MIB},
    {"bar1.used", SERIES_BAR1_USED, MIB},
    {"utilization.gpu", SERIES_UTILIZATION, 1},
    {"utilization.memory", SERIES_MEMORY_BANDWIDTH, 1},
    {"utilization.encoder", SERIES_ENGINE_ENCODE, 1},
    {"utilization.decoder", SERIES_ENGINE_DECODE, 1},
    {"utilization.jpeg", SERIES_ENGINE_JPEG, 1},
    {"utilization.ofa", SERIES_ENGINE_OFA, 1},
    {"ecc.errors.corrected.volatile.total", SERIES_ECC_CORRECTED, 1},
    {"ecc.errors.uncorrected.volatile.total", SERIES_ECC_UNCORRECTED, 1},
    {"retired_pages.double_bit.count", SERIES_RETIRED_PAGES, 1},
    {"remapped_rows.correctable", SERIES_REMAPPED_ROWS, 1},
    {"temperature.gpu", SERIES_TEMP_CORE, 1},
    {"temperature.gpu.tlimit", SERIES_THERMAL_MARGIN, 1},
    {"temperature.memory", SERIES_TEMP_MEMORY, 1},
    {"power.draw", SERIES_POWER, 1},
    {"enforced.power.limit", SERIES_POWER_LIMIT, 1},
    {"module.power.draw.average", SERIES_POWER_MODULE, 1},
    {"clocks.current.sm", SERIES_CLOCK_CORE, 1e6},
    {"clocks.current.memory", SERIES_CLOCK_MEMORY, 1e6},
    {"clocks.max.sm", SERIES_CLOCK_CORE_MAX, 1e6},
};

static char *captured(const char *name) {
    return read_file(capture("nvidia/%s.txt", name));
}

static void check_healthy(const char *text, const struct sample *gpu) {
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        const char *figure = nvidia_captured(text, figures[i].key);
        double expected =
            strstr(figure, "N/A") ? (double)NAN : strtod(figure, NULL) * figures[i].scale;
        check_near(__FILE__, __LINE__, figures[i].key, reading_of(gpu, figures[i].id), expected,
                   1e-6);
    }
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        assert_int_not_equal(gpu->readings[id].status, STATUS_FAILED);
    assert_string_equal(gpu->info[INFO_MODEL], nvidia_captured(text, "name"));
    assert_string_equal(gpu->info[INFO_DRIVER], nvidia_captured(text, "driver_version"));
    assert_string_equal(format("P%g", reading_of(gpu, SERIES_PSTATE)),
                        nvidia_captured(text, "pstate"));
    assert_string_equal(format("%d", __builtin_popcountll(gpu->links.up)),
                        nvidia_captured(text, "nvlink.active"));
    assert_reading(gpu, PROCESSES, (double)occurrences(text, "\nprocess."));
    assert_reading(gpu, THROTTLE_POWER, 0);
    assert_reading(gpu, THROTTLE_HARDWARE, 0);
    assert_int_equal(gpu->links.down, 0);
    assert_int_equal(gpu->state, STATE_OK);
    assert_int_equal(probe_events()->count, 0);
}

static void healthy_gpus_give_their_values_and_no_alarm(void **state) {
    (void)state;
    const char *const gpus[] = {"geforce-rtx-4080-super_595.71.05", "h100-80gb-hbm3_590.48.01",
                                "h100-mig_590.48.01"};
    for (size_t i = 0; i < COUNT_OF(gpus); i++) {
        const char *idle = captured(format("%s.idle", gpus[i])),
                   *busy = captured(format("%s.load", gpus[i]));
        check_healthy(idle, nvidia_first_of_many(nvidia_replay(idle)));
        check_healthy(idle, probe_sample(0));
        check_healthy(busy, nvidia_refresh(nvidia_replay(busy)));
        check_healthy(busy, probe_sample(0));
    }
}

static void real_instances_have_their_memory_and_processes(void **state) {
    (void)state;
    const char *text = captured("h100-mig_590.48.01.load");
    const struct sample *gpu = nvidia_first("", nvidia_replay(text));
    assert_int_equal(gpu->part_count, occurrences(text, "\nmig.") - 1);
    for (size_t i = 0; i < gpu->part_count; i++) {
        const struct sample *part = &gpu->parts[i];
        assert_contains(text, format("=%s 0 %.3g %g %g %g %g\n", part->part + strlen("mig"),
                                     part->share * 7, reading_of(part, SERIES_MEMORY_USED) / MIB,
                                     reading_of(part, SERIES_MEMORY_TOTAL) / MIB,
                                     reading_of(part, SERIES_BAR1_USED) / MIB,
                                     reading_of(part, SERIES_BAR1_TOTAL) / MIB));
    }
    assert_int_equal(gpu->process_count, 3);
    for (const struct process *at = gpu->processes; at < gpu->processes + gpu->process_count; at++)
        assert_contains(text, format("=%u C %s %g ", at->pid,
                                     gpu->parts[at->part].part + strlen("mig"), at->memory / MIB));
}

static void real_transcoders_have_the_load_of_their_encoder(void **state) {
    (void)state;
    const char *text = captured("geforce-rtx-4080-super_595.71.05.load");
    const struct sample *gpu = nvidia_first("", nvidia_replay(text));
    size_t busy = 0;
    for (const struct process *at = gpu->processes; at < gpu->processes + gpu->process_count;
         at++) {
        char *line = strstr(format("%s", text), format("=%u ", at->pid));
        REQUIRE(line);
        double encoder = strtod(strrchr(text_cut(&line, '\n'), ' '), NULL);
        assert_near(at->utilization, encoder < 0 ? 0 : encoder, 0);
        busy += at->utilization > 0;
    }
    assert_int_equal(busy, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(healthy_gpus_give_their_values_and_no_alarm),
        TEST(real_instances_have_their_memory_and_processes),
        TEST(real_transcoders_have_the_load_of_their_encoder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
