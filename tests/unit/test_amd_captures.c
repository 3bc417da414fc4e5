/* The backend on the sysfs trees and gpu_metrics tables of real cards. */
#include "tests/support/amd_tree.h"

#define NO NAN /* the series must not exist */

struct column {
    enum series_id series;
    double unit;
};

static void check_row(const char *name, const struct sample *sample, const struct column *columns,
                      size_t count, const double *values) {
    for (size_t i = 0; i < count; i++) {
        enum series_id id = columns[i].series;
        check_near(__FILE__, __LINE__, format("%s of %s", device_series[id].name, name),
                   reading_of(sample, id) / columns[i].unit, values[i], 0.001);
    }
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (sample->readings[id].status == STATUS_FAILED)
            fail_msg("%s of %s failed", device_series[id].name, name);
    assert_int_equal(sample->state, STATE_OK);
    assert_int_equal(probe_events()->count, 0);
    assert_status(sample, ENERGY, UNSUPPORTED);
}

static const struct sample *read_tree(const char *name) {
    use_drm_capture(capture("amd/sysfs/%s", name));
    probe_open(VENDOR_amd, "");
    const struct answer *answer = probe_read();
    REQUIRE(answer->count == 1);
    return answer->samples;
}

static void real_trees_give_their_sensors(void **state) {
    (void)state;
    static const struct column columns[] = {
        {SERIES_UTILIZATION, 1},     {SERIES_TEMP_CORE, 1},      {SERIES_TEMP_HOTSPOT, 1},
        {SERIES_TEMP_MEMORY, 1},     {SERIES_POWER, 1},          {SERIES_POWER_LIMIT, 1},
        {SERIES_CLOCK_CORE, 1e6},    {SERIES_CLOCK_MEMORY, 1e6}, {SERIES_CLOCK_CORE_MAX, 1e6},
        {SERIES_VOLTAGE, 1e-3},      {SERIES_FAN_RPM, 1},        {SERIES_FAN_PERCENT, 1},
        {SERIES_PCIE_GENERATION, 1}, {SERIES_PCIE_WIDTH, 1}};
    // clang-format off
    static const struct {
        const char *name;
        double values[COUNT_OF(columns)];
    } trees[] = {
        {"phoenix",     {0,  25, NO, NO, 3.103,  NO,  800,    400,  2700, 814,  NO,   NO,     NO, NO}},
        {"procfs-vega", {4,  NO, NO, NO, NO,     NO,  852,    167,  1630, NO,   NO,   NO,     3,  16}},
        {"r9-280",      {NO, 37, NO, NO, NO,     NO,  300,    150,  NO,   NO,   NO,   54.510, NO, NO}},
        {"rx5500xt",    {0,  48, 48, NO, 16,     130, 31,     875,  1900, 700,  0,    0,      3,  8}},
        {"rx5700xt",    {0,  58, 58, 62, 29,     220, 10,     875,  1900, 1100, 29,   25.490, 3,  16}},
        {"rx580",       {11, 44, NO, NO, 41.045, 155, 798.08, 1750, 1366, 975,  595,  13.725, 3,  16}},
        {"rx6900xt",    {3,  56, 59, 54, 36,     289, 500,    1000, 2660, 775,  0,    0,      4,  16}},
        {"rx7600s",     {0,  53, 54, 60, 1,      95,  0,      96,   1841, NO,   0,    29.804, 4,  8}},
        {"rx7800xt",    {2,  24, 31, 48, 32,     236, 2011,   456,  2254, 985,  868,  34.902, 4,  16}},
        {"rx7900xtx",   {3,  53, 61, 68, 68,     290, 31,     1249, 2219, 686,  0,    0,      4,  16}},
        {"rx9070",      {25, 48, 52, 72, 49,     200, 900,    1124, 2070, 790,  1944, 45.882, 4,  16}},
        {"strixpoint",  {3,  38, NO, NO, 1.536,  NO,  848,    836,  2900, NO,   NO,   NO,     NO, NO}},
        {"vangogh",     {0,  56, NO, NO, 3.218,  15,  200,    687,  1600, 15,   NO,   NO,     NO, NO}},
        {"vega56",      {0,  38, 38, 39, 8,      260, 26,     167,  1590, 762,  5,    0,      3,  16}},
    };
    // clang-format on
    for (size_t i = 0; i < COUNT_OF(trees); i++)
        check_row(trees[i].name, read_tree(trees[i].name), columns, COUNT_OF(columns),
                  trees[i].values);
}

static void real_trees_give_their_memory(void **state) {
    (void)state;
    static const struct column columns[] = {{SERIES_MEMORY_USED, 1},      {SERIES_MEMORY_TOTAL, 1},
                                            {SERIES_GTT_USED, 1},         {SERIES_GTT_TOTAL, 1},
                                            {SERIES_MEMORY_BANDWIDTH, 1}, {SERIES_PCIE_REPLAYS, 1}};
    static const struct {
        const char *name;
        double values[COUNT_OF(columns)];
    } trees[] = {
        {"phoenix", {1272893440, 4294967296, 211398656, 31433977856, NO, NO}},
        {"procfs-vega", {1490378752, 8573157376, 144560128, 8573157376, NO, 0}},
        {"rx580", {536870912, 4294967296, 92377088, 8342712320, 2, 3}},
        {"rx6900xt", {668274688, 17163091968, 62369792, 16786171904, 0, 0}},
        {"strixpoint", {514580480, 536870912, 3946811392, 16441004032, NO, NO}},
        {"vega56", {16613376, 8573157376, 12337152, 8342863872, NO, 0}},
        {"rx7900xtx", {NO, NO, NO, NO, NO, NO}},
    };
    for (size_t i = 0; i < COUNT_OF(trees); i++)
        check_row(trees[i].name, read_tree(trees[i].name), columns, COUNT_OF(columns),
                  trees[i].values);
}

static void real_trees_give_their_identity(void **state) {
    (void)state;
    const struct sample *sample = read_tree("rx6900xt");
    assert_string_equal(sample->key, "0000:0c:00.0");
    assert_string_equal(sample->info[INFO_MODEL], "AMD Radeon RX 6900 XT");
    assert_string_equal(sample->info[INFO_UUID], "946d7e1ef9b172dd");
    assert_string_equal(sample->info[INFO_FIRMWARE], "113-D4121EXT-CO1");
    assert_string_equal(read_tree("rx5500xt")->info[INFO_FIRMWARE], ""); /* it says xxx-xxx-xxx */
    sample = read_tree("rx9070");
    assert_string_equal(sample->info[INFO_MODEL], "AMD 1002:7550");
    assert_string_equal(read_tree("phoenix")->info[INFO_UUID], "");
}

static void the_real_radeon_tree_has_no_gpu(void **state) {
    (void)state;
    use_drm_capture(capture("amd/sysfs/hd7870"));
    probe_open(VENDOR_amd, "");
    const struct answer *answer = probe_read();
    assert_int_equal(answer->count, 0);
    assert_int_equal(answer->fault.kind, FAULT_ABSENT);
}

static void real_tables_alone_give_their_readings(void **state) {
    (void)state;
    static const struct column columns[] = {
        {SERIES_UTILIZATION, 1},    {SERIES_TEMP_CORE, 1},       {SERIES_TEMP_HOTSPOT, 1},
        {SERIES_TEMP_MEMORY, 1},    {SERIES_POWER, 1},           {SERIES_CLOCK_CORE, 1e6},
        {SERIES_CLOCK_MEMORY, 1e6}, {SERIES_PCIE_GENERATION, 1}, {SERIES_PCIE_WIDTH, 1},
        {SERIES_THROTTLE_POWER, 1}, {SERIES_THROTTLE_THERMAL, 1}};
    // clang-format off
    static const struct {
        const char *name;
        unsigned pci_id;
        double values[COUNT_OF(columns)];
    } tables[] = {
        {"mangohud-dgpu",   0x73bf, {64, 36,    49, 36, 33,     2165, 1000, 3,  8,  0,  0}},
        {"mangohud-apu",    0x163f, {NO, 81.75, NO, NO, 18.844, 1040, 687,  NO, NO, 1,  0}},
        {"mi100-t0",        0x738c, {0,  45,    49, 45, 36,     300,  NO,   4,  16, 0,  0}},
        {"mi100-t1",        0x738c, {0,  45,    49, 45, 35,     300,  NO,   4,  16, 0,  0}},
        {"lact-rx6900xt",   0x73bf, {3,  56,    59, 54, 36,     500,  1000, 4,  16, 0,  0}},
        {"lact-rx7600s",    0x7480, {0,  53,    54, 60, 1,      1200, 96,   4,  8,  0,  0}},
        {"lact-rx7800xt",   0x747e, {24, 24,    31, 48, 32,     2011, 456,  4,  16, 0,  0}},
        {"lact-rx9070",     0x7550, {25, 48,    52, 72, 49,     900,  1124, 4,  16, 0,  0}},
        {"lact-phoenix",    0x15bf, {NO, 25,    NO, NO, 3.401,  NO,   NO,   NO, NO, NO, NO}},
        {"lact-strixpoint", 0x150e, {NO, 38.12, NO, NO, 9.839,  849,  836,  NO, NO, NO, NO}},
    };
    // clang-format on
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        amd_bare_card(0, tables[i].pci_id, "0000:03:00.0");
        run("cat %s >%s", capture("amd/gpu_metrics/%s.bin", tables[i].name),
            amd_file(0, "gpu_metrics"));
        check_row(tables[i].name, amd_first_read(), columns, COUNT_OF(columns), tables[i].values);
    }
}

static void real_trees_give_their_margin_and_tell_an_apu(void **state) {
    (void)state;
    static const struct column columns[] = {
        {SERIES_THERMAL_MARGIN, 1}, {SERIES_POWER_MODULE, 1}, {SERIES_PCIE_WIDTH_MAX, 1}};
    static const struct {
        const char *name;
        double values[COUNT_OF(columns)];
    } trees[] = {
        {"phoenix", {NO, 3.103, NO}}, {"strixpoint", {NO, 9.087, NO}}, {"vangogh", {NO, 3.218, NO}},
        {"rx580", {NO, NO, NO}},      {"vega56", {47, NO, NO}},        {"rx5500xt", {57, NO, NO}},
        {"rx6900xt", {44, NO, NO}},   {"rx9070", {36, NO, NO}},
    };
    for (size_t i = 0; i < COUNT_OF(trees); i++) {
        const struct sample *sample = read_tree(trees[i].name);
        check_row(trees[i].name, sample, columns, COUNT_OF(columns), trees[i].values);
        assert_int_equal(sample->shares_memory, !isnan(trees[i].values[1]));
    }
}

/* For longer than the backend waits for a reset to end. */
static void assert_stays_healthy(const char *name) {
    settings.interval_ns = 30 * SECOND_NS;
    probe_open(VENDOR_amd, "");
    settings.interval_ns = 0;
    for (int read = 0; read < 8; read++) {
        const struct sample *sample = probe_sample(0);
        if (sample->state != STATE_OK || sample->links.down || probe_events()->count)
            fail_msg("%s is called sick: %s", name, sample->reason);
    }
}

static void no_healthy_capture_raises_an_alarm(void **state) {
    (void)state;
    char *trees = run("ls %s | grep -v hd7870", capture("amd/sysfs"));
    char *tables = run("ls %s/*.bin", capture("amd/gpu_metrics"));
    while (*tables) {
        const char *table = text_cut(&tables, '\n');
        amd_bare_card(0, NAVI21_ID, "0000:03:00.0");
        run("cat %s >%s", table, amd_file(0, "gpu_metrics"));
        assert_stays_healthy(table);
    }
    while (*trees) {
        const char *tree = text_cut(&trees, '\n');
        use_drm_capture(capture("amd/sysfs/%s", tree));
        assert_stays_healthy(tree);
    }
    use_drm_capture(capture("amd/mi350x-vf/sys/class/drm"));
    assert_stays_healthy("mi350x-vf");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(real_trees_give_their_sensors),
        TEST(real_trees_give_their_memory),
        TEST(real_trees_give_their_identity),
        TEST(the_real_radeon_tree_has_no_gpu),
        TEST(real_tables_alone_give_their_readings),
        TEST(real_trees_give_their_margin_and_tell_an_apu),
        TEST(no_healthy_capture_raises_an_alarm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
