#include "backends/process/fdinfo.h"
#include "tests/support/test.h"

static struct fdinfo parse(const char *text) {
    struct fdinfo info;
    fdinfo_parse(format("%s", text), &info);
    return info;
}

/* The first class of that series. */
static struct fdinfo_engine engine(const struct fdinfo *info, enum series_id id) {
    size_t at = 0;
    while (fdinfo_series(at) != id)
        at++;
    return info->engines[at];
}

static void memory_is_the_devices_own_and_counts_once(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double bytes;
    } cases[] = {
        {"drm-memory-vram:\t3 KiB\ndrm-memory-gtt: \t9 KiB\n", 3072},
        {"drm-total-vram:\t9 KiB\ndrm-resident-vram:\t3 KiB\ndrm-memory-vram:\t3 KiB\n", 3072},
        {"drm-resident-vram0:\t1 MiB\ndrm-resident-vram1:\t12\n", 1048588},
        {"drm-total-local0:\t5\ndrm-total-stolen-local0:\t7\ndrm-total-cycles-rcs:\t9\n", 5},
        {"drm-resident-system0:\t4 KiB\n", NAN},
        {"drm-resident-vram0:\t4 pages\n", NAN},
        {"drm-resident-vram0:\t-4\n:\n\ndrm-\ndrm-resident-vram0", NAN},
        {"drm-resident-vram0:\t99999999999999999999999\n", NAN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_near(parse(cases[i].text).memory, cases[i].bytes, 0);
}

static void capacity_is_not_busy_time(void **state) {
    (void)state;
    struct fdinfo info = parse("drm-engine-capacity-video:\t2\ndrm-engine-video:\t70 ns\n"
                               "drm-engine-video-enhance:\t5 ns\ndrm-engine-capacity-copy:\t3\n"
                               "drm-engine-render:\t1 ns\ndrm-engine-capacity-render:\t0\n");
    assert_int_equal(engine(&info, SERIES_ENGINE_MEDIA).busy, 70);
    assert_int_equal(engine(&info, SERIES_ENGINE_MEDIA).capacity, 2);
    assert_int_equal(engine(&info, SERIES_ENGINE_COPY).capacity, 0);
    assert_int_equal(engine(&info, SERIES_ENGINE_RENDER).capacity, 1);
}

static void real_output_of_all_three_drivers_is_understood(void **state) {
    (void)state;
    static const struct {
        const char *name, *bus;
        uint64_t id, memory_kib;
        enum series_id series;
        struct fdinfo_engine engine;
    } cases[] = {
        {"amdgpu-compute", "0000:83:00.0", 1203108, 76, SERIES_ENGINE_COMPUTE, {0}},
        {"amdgpu-gfx", "0000:08:00.0", 217, 2068, SERIES_ENGINE_RENDER, {1, 107322799, 0, false}},
        {"i915-dg2", "0000:0a:00.0", 1261, 19848, SERIES_ENGINE_RENDER, {1, 371387589, 0, false}},
        {"xe", "0000:03:00.0", 3, 23992, SERIES_ENGINE_RENDER, {1, 28257900, 7655183225, true}},
        {"xe-two-tile",
         "0000:4d:00.0",
         173,
         65072580 + 63753540,
         SERIES_ENGINE_COPY,
         {16, 395, 24339816184, true}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fdinfo info = parse(read_file(capture("amd/fdinfo/%s.txt", cases[i].name)));
        struct fdinfo_engine found = engine(&info, cases[i].series);
        assert_string_equal(info.bus, cases[i].bus);
        assert_int_equal(info.id, cases[i].id);
        assert_near(info.memory, (double)cases[i].memory_kib * 1024, 0);
        assert_int_equal(found.capacity, cases[i].engine.capacity);
        assert_int_equal(found.busy, cases[i].engine.busy);
        assert_int_equal(found.total_cycles, cases[i].engine.total_cycles);
        assert_int_equal(found.in_cycles, cases[i].engine.in_cycles);
    }
}

static void host_memory_is_kept_apart_and_counts_once(void **state) {
    (void)state;
    assert_near(
        parse("drm-total-gtt:\t9\ndrm-resident-gtt:\t3\ndrm-resident-system:\t4\n").host_memory, 7,
        0);
    assert_near(parse("drm-memory-gtt: \t2 KiB\ndrm-memory-cpu: \t1 KiB\n").host_memory, 3072, 0);
    assert_near(parse("drm-resident-vram0:\t5\ndrm-total-cycles-rcs:\t9\n").host_memory, NAN, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(memory_is_the_devices_own_and_counts_once),
        TEST(capacity_is_not_busy_time),
        TEST(real_output_of_all_three_drivers_is_understood),
        TEST(host_memory_is_kept_apart_and_counts_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
