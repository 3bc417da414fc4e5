/* The gpu_metrics decoder, against the kernel's layouts, real tables and damaged ones. */
#include "backends/amd/gpu_metrics.h"
#include "tests/support/amd_tree.h"

enum { U8 = 0, U16 = 2, U32 = 4, U64 = 6 };

/* The kernel's names for what is decoded. Some count only in revisions that start with `only`. */
static const struct {
    const char *field;
    enum amd_metric metric;
    const char *only;
} fields[] = {
    {"temperature_edge", METRIC_TEMP_EDGE, ""},
    {"temperature_gfx", METRIC_TEMP_EDGE, ""},
    {"temperature_hotspot", METRIC_TEMP_HOTSPOT, ""},
    {"temperature_mem", METRIC_TEMP_MEMORY, ""},
    {"average_gfx_activity", METRIC_GFX_ACTIVITY, ""},
    {"average_umc_activity", METRIC_MEMORY_ACTIVITY, ""},
    {"average_mm_activity", METRIC_MEDIA_ACTIVITY, "1."},
    {"vcn_activity", METRIC_MEDIA_ACTIVITY, ""},
    {"vcn_busy", METRIC_MEDIA_ACTIVITY, ""},
    {"jpeg_activity", METRIC_JPEG_ACTIVITY, ""},
    {"jpeg_busy", METRIC_JPEG_ACTIVITY, ""},
    {"average_socket_power", METRIC_SOCKET_POWER, ""},
    {"curr_socket_power", METRIC_SOCKET_POWER, ""},
    {"average_gfx_power", METRIC_GFX_POWER, "2.2"},
    {"average_gfx_power", METRIC_GFX_POWER, "2.3"},
    {"average_gfx_power", METRIC_GFX_POWER, "2.4"},
    {"average_gfx_power", METRIC_GFX_POWER, "3."},
    {"energy_accumulator", METRIC_ENERGY, ""},
    {"current_gfxclk", METRIC_GFX_CLOCK, ""},
    {"current_uclk", METRIC_MEMORY_CLOCK, ""},
    {"average_gfxclk_frequency", METRIC_GFX_CLOCK, "3."},
    {"average_uclk_frequency", METRIC_MEMORY_CLOCK, "3."},
    {"current_fan_speed", METRIC_FAN_RPM, ""},
    {"voltage_gfx", METRIC_VOLTAGE, ""},
    {"pcie_link_width", METRIC_PCIE_WIDTH, ""},
    {"pcie_link_speed", METRIC_PCIE_SPEED, ""},
    {"pcie_replay_count_acc", METRIC_PCIE_REPLAYS, ""},
    {"xgmi_read_data_acc", METRIC_XGMI_READ, ""},
    {"xgmi_write_data_acc", METRIC_XGMI_WRITTEN, ""},
    {"xgmi_link_status", METRIC_XGMI_STATUS, ""},
    {"gfx_activity_acc", METRIC_GFX_SUM, "1.6"},
    {"gfx_activity_acc", METRIC_GFX_SUM, "1.7"},
    {"gfx_activity_acc", METRIC_GFX_SUM, "1.8"},
    {"mem_activity_acc", METRIC_MEMORY_SUM, "1.6"},
    {"mem_activity_acc", METRIC_MEMORY_SUM, "1.7"},
    {"mem_activity_acc", METRIC_MEMORY_SUM, "1.8"},
    {"gfx_busy_acc", METRIC_XCC_SUM, ""},
    {"indep_throttle_status", METRIC_THROTTLE_BITS, ""},
    {"accumulation_counter", METRIC_TICKS, ""},
    {"prochot_residency_acc", METRIC_PROCHOT_TICKS, ""},
    {"ppt_residency_acc", METRIC_POWER_TICKS, ""},
    {"socket_thm_residency_acc", METRIC_CHIP_THERMAL_TICKS, ""},
    {"vr_thm_residency_acc", METRIC_BOARD_THERMAL_TICKS, ""},
    {"hbm_thm_residency_acc", METRIC_MEMORY_THERMAL_TICKS, ""},
    {"throttle_residency_prochot", METRIC_PROCHOT_TICKS, ""},
    {"throttle_residency_spl", METRIC_POWER_TICKS, ""},
    {"throttle_residency_fppt", METRIC_FAST_POWER_TICKS, ""},
    {"throttle_residency_sppt", METRIC_SLOW_POWER_TICKS, ""},
    {"throttle_residency_thm_gfx", METRIC_CHIP_THERMAL_TICKS, ""},
    {"throttle_residency_thm_soc", METRIC_BOARD_THERMAL_TICKS, ""},
};

static const struct revision {
    unsigned format, content, size;
    const char *partition; /* the struct of each element of xcp_stats */
} revisions[] = {
    {1, 0, 80, ""},
    {1, 1, 96, ""},
    {1, 2, 104, ""},
    {1, 3, 120, ""},
    {1, 4, 288, ""},
    {1, 5, 360, ""},
    {1, 6, 1664, "amdgpu_xcp_metrics"},
    {1, 7, 2208, "amdgpu_xcp_metrics_v1_1"},
    {1, 8, 3872, "amdgpu_xcp_metrics_v1_2"},
    {2, 0, 120, ""},
    {2, 1, 120, ""},
    {2, 2, 128, ""},
    {2, 3, 152, ""},
    {2, 4, 168, ""},
    {3, 0, 264, ""},
};

/* From a block of exactly that size, so that the sanitizer sees a read past its end. */
static bool decode(const uint8_t *bytes, size_t length, struct gpu_metrics *decoded) {
    uint8_t *copy = malloc(length + !length);
    REQUIRE(copy);
    bool sound = gpu_metrics_decode(memcpy(copy, bytes, length), length, decoded);
    free(copy);
    return sound;
}

static enum amd_metric metric_named(const char *field, const char *revision) {
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (strcmp(fields[i].field, field) == 0 && text_starts(revision, fields[i].only))
            return fields[i].metric;
    return METRIC_COUNT;
}

struct row {
    const char *field;
    size_t offset, width, count;
};

static bool next_row(char **layout, const char *name, struct row *row) {
    while (**layout) {
        char *line = text_cut(layout, '\n');
        if (strcmp(text_cut(&line, '\t'), name) != 0)
            continue;
        row->field = text_cut(&line, '\t');
        row->offset = strtoul(line, &line, 10);
        row->width = strtoul(line, &line, 10);
        row->count = strtoul(line, &line, 10);
        return true;
    }
    return false;
}

/* Gives each element of the field a random value that needs its whole width. */
static void fill_field(struct amd_table *table, size_t base, struct row row, const char *name,
                       struct gpu_metrics *expected) {
    static uint64_t seed = 7;
    enum amd_metric metric = metric_named(row.field, name);
    for (size_t i = 0; i < row.count; i++) {
        uint64_t top = UINT64_C(1) << (8 * row.width - 7), value = top + random_below(&seed, top);
        amd_table_put(table, base + row.offset + i * row.width, row.width, value);
        if (metric != METRIC_COUNT) {
            expected->metrics[metric].sum += value;
            expected->metrics[metric].count++;
        }
    }
}

static void fill_table(const struct revision *revision, struct amd_table *table,
                       struct gpu_metrics *expected) {
    const char *name = format("%u.%u", revision->format, revision->content);
    char *layout = read_file(capture("amd/gpu_metrics/layout.tsv"));
    const char *whole = format("%s", layout);
    for (struct row row, inner; next_row(&layout, name, &row);) {
        if (strcmp(row.field, "(sizeof)") == 0)
            assert_int_equal(row.width, revision->size);
        else if (strcmp(row.field, "xcp_stats") != 0)
            fill_field(table, 0, row, name, expected);
        else
            for (size_t part = 0; part < row.count; part++)
                for (char *rest = format("%s", whole);
                     next_row(&rest, revision->partition, &inner);)
                    if (strcmp(inner.field, "(sizeof)") != 0)
                        fill_field(table, row.offset + part * row.width, inner, name, expected);
    }
}

static void every_revision_decodes_at_the_kernels_offsets(void **state) {
    (void)state;
    for (const struct revision *at = revisions; at < revisions + COUNT_OF(revisions); at++) {
        struct amd_table table = amd_table(at->format, at->content, at->size);
        struct gpu_metrics expected = {0}, decoded;
        fill_table(at, &table, &expected);
        assert_true(expected.metrics[METRIC_SOCKET_POWER].count);
        assert_true(decode(table.bytes, table.size, &decoded));
        for (enum amd_metric metric = 0; metric < METRIC_COUNT; metric++)
            if (decoded.metrics[metric].sum != expected.metrics[metric].sum ||
                decoded.metrics[metric].count != expected.metrics[metric].count)
                fail_msg("metric %d of revision %u.%u", metric, at->format, at->content);
    }
}

static void real_tables_hold_their_known_values(void **state) {
    (void)state;
    static const enum amd_metric columns[] = {
        METRIC_TEMP_EDGE,    METRIC_TEMP_HOTSPOT, METRIC_TEMP_MEMORY,  METRIC_GFX_ACTIVITY,
        METRIC_SOCKET_POWER, METRIC_GFX_CLOCK,    METRIC_MEMORY_CLOCK, METRIC_ENERGY};
    static const struct {
        const char *file;
        double values[COUNT_OF(columns)];
    } tables[] = {
        {"mangohud-dgpu", {36, 49, 36, 64, 33, 2165, 1000, 3284043806}},
        {"mangohud-apu", {8175, NAN, NAN, 100, 18844, 1040, 687, NAN}},
        {"mi100-t0", {45, 49, 45, 0, 36, 300, 0, 59231}},
        {"mi100-t1", {45, 49, 45, 0, 35, 300, 0, 59601}},
        {"lact-rx6900xt", {56, 59, 54, 3, 36, 500, 1000, 17691682}},
        {"lact-rx7600s", {53, 54, 60, 0, 1, 1200, 96, 0}},
        {"lact-rx7800xt", {24, 31, 48, 24, 32, 2011, 456, 0}},
        {"lact-rx9070", {48, 52, 72, 25, 49, 900, 1124, 0}},
        {"lact-phoenix", {2500, NAN, NAN, 79, 3401, NAN, NAN, NAN}},
        {"lact-strixpoint", {3812, NAN, NAN, 3, 9839, 849, 836, NAN}},
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        uint8_t bytes[4096];
        struct gpu_metrics decoded;
        FILE *file = fopen(capture("amd/gpu_metrics/%s.bin", tables[i].file), "re");
        REQUIRE(file);
        assert_true(decode(bytes, fread(bytes, 1, sizeof bytes, file), &decoded));
        fclose(file);
        for (size_t column = 0; column < COUNT_OF(columns); column++) {
            struct metric_value value = decoded.metrics[columns[column]];
            check_near(__FILE__, __LINE__, format("%s, column %zu", tables[i].file, column),
                       value.count ? (double)value.sum : (double)NAN, tables[i].values[column], 0);
        }
    }
}

static void all_ones_is_not_available_in_any_field(void **state) {
    (void)state;
    for (const struct revision *at = revisions; at < revisions + COUNT_OF(revisions); at++) {
        struct gpu_metrics decoded;
        struct amd_table table = amd_table(at->format, at->content, at->size);
        assert_true(decode(table.bytes, table.size, &decoded));
        for (enum amd_metric metric = 0; metric < METRIC_COUNT; metric++)
            assert_int_equal(decoded.metrics[metric].count, 0);
    }
}

static void a_table_cut_at_any_length_is_refused(void **state) {
    (void)state;
    for (const struct revision *at = revisions; at < revisions + COUNT_OF(revisions); at++) {
        struct gpu_metrics decoded;
        struct amd_table table = amd_table(at->format, at->content, at->size);
        for (size_t length = 0; length < table.size; length++)
            assert_false(decode(table.bytes, length, &decoded));
    }
}

static void unknown_revisions_and_wrong_sizes_are_refused(void **state) {
    (void)state;
    static const unsigned headers[][3] = {{1, 10, 120}, {2, 5, 168}, {4, 0, 264},
                                          {0, 0, 80},   {1, 3, 128}, {1, 7, 1664}};
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        struct gpu_metrics decoded;
        struct amd_table table = amd_table(headers[i][0], headers[i][1], headers[i][2]);
        assert_false(decode(table.bytes, sizeof table.bytes, &decoded));
    }
}

static const struct record {
    unsigned id, type, count;
    enum amd_metric metric; /* METRIC_COUNT for one that is to be stepped over */
    uint64_t first, sum;
} records[] = {
    {0, U16, 1, METRIC_TEMP_HOTSPOT, 61, 61},
    {1, U16, 1, METRIC_TEMP_MEMORY, 52, 52},
    {2, U16, 1, METRIC_COUNT, 48, 0},
    {3, U16, 1, METRIC_SOCKET_POWER, 930, 930},
    {4, U16, 1, METRIC_GFX_ACTIVITY, 97, 97},
    {5, U16, 1, METRIC_MEMORY_ACTIVITY, 41, 41},
    {999, U8, 3, METRIC_COUNT, 1, 0},
    {7, U64, 1, METRIC_ENERGY, 1ULL << 50, 1ULL << 50},
    {9, U64, 1, METRIC_TICKS, 1ULL << 33, 1ULL << 33},
    {10, U32, 1, METRIC_PROCHOT_TICKS, 70000, 70000},
    {11, U64, 1, METRIC_POWER_TICKS, UINT32_MAX, UINT32_MAX},
    {12, U32, 1, METRIC_CHIP_THERMAL_TICKS, 12, 12},
    {13, U32, 1, METRIC_BOARD_THERMAL_TICKS, 13, 13},
    {14, U32, 1, METRIC_MEMORY_THERMAL_TICKS, 14, 14},
    {16, U16, 1, METRIC_PCIE_WIDTH, 16, 16},
    {17, U16, 1, METRIC_PCIE_SPEED, 320, 320},
    {25, U64, 1, METRIC_PCIE_REPLAYS, 25, 25},
    {29, U64, 8, METRIC_XGMI_READ, 100, 828},
    {30, U64, 8, METRIC_XGMI_WRITTEN, 200, 1628},
    {33, U16, 8, METRIC_GFX_CLOCK, 2000, 16028},
    {37, U16, 1, METRIC_MEMORY_CLOCK, 1900, 1900},
    {41, U16, 40, METRIC_JPEG_ACTIVITY, 0, 780},
    {42, U16, 4, METRIC_MEDIA_ACTIVITY, 10, 46},
};

static void records_decode_as_far_as_they_are_whole(void **state) {
    (void)state;
    struct amd_table table = amd_table(1, 9, 8);
    size_t ends[COUNT_OF(records)];
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        amd_table_add(&table, records[i].id, records[i].type, records[i].count, records[i].first);
        ends[i] = table.size;
    }
    for (size_t length = 0; length <= table.size; length++) {
        struct gpu_metrics decoded;
        assert_int_equal(decode(table.bytes, length, &decoded), length >= 8);
        for (size_t i = 0; i < COUNT_OF(records); i++) {
            if (records[i].metric == METRIC_COUNT)
                continue;
            struct metric_value value = decoded.metrics[records[i].metric];
            assert_int_equal(value.count, length < ends[i] ? 0 : records[i].count);
            assert_int_equal(value.sum, length < ends[i] ? 0 : records[i].sum);
        }
    }
}

static void records_end_at_their_count_or_at_an_unknown_type(void **state) {
    (void)state;
    /* The first descriptor is the kernel's own: the hotspot, as one u16 in degrees. */
    uint8_t bytes[] = {28, 0, 1,    9, 2, 0, 0, 0,        //
                       1,  0, 0x20, 2, 0, 0, 0, 0, 61, 0, //
                       1,  4, 0x20, 2, 0, 0, 0, 0, 52, 0};
    struct gpu_metrics decoded;
    assert_true(decode(bytes, sizeof bytes, &decoded));
    assert_int_equal(decoded.metrics[METRIC_TEMP_MEMORY].sum, 52);
    for (unsigned count = 1; count <= 2; count++) {
        bytes[4] = (uint8_t)count;
        bytes[20] = count == 1 ? 0x20 : 0x80;
        assert_true(decode(bytes, sizeof bytes, &decoded));
        assert_int_equal(decoded.metrics[METRIC_TEMP_HOTSPOT].sum, 61);
        assert_int_equal(decoded.metrics[METRIC_TEMP_MEMORY].count, 0);
    }
}

static void random_records_are_never_read_past_their_end(void **state) {
    (void)state;
    uint64_t seed = 19;
    for (int round = 0; round < 3000; round++) {
        struct gpu_metrics decoded;
        struct amd_table table = amd_table(1, 9, 8 + random_below(&seed, 300));
        for (size_t i = 4; i < table.size; i++)
            table.bytes[i] = (uint8_t)(random_below(&seed, 2) * random_below(&seed, 256));
        assert_true(decode(table.bytes, table.size, &decoded));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_revision_decodes_at_the_kernels_offsets),
        TEST(real_tables_hold_their_known_values),
        TEST(all_ones_is_not_available_in_any_field),
        TEST(a_table_cut_at_any_length_is_refused),
        TEST(unknown_revisions_and_wrong_sizes_are_refused),
        TEST(records_decode_as_far_as_they_are_whole),
        TEST(records_end_at_their_count_or_at_an_unknown_type),
        TEST(random_records_are_never_read_past_their_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
