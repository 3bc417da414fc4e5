/* LegacyNames: the series of collectd's gpu_nvidia. */
#include "tests/support/daemon.h"
#include "tests/support/stand_in.h"

static double legacy(const char *series) {
    return last_of(format("gpu_nvidia-1-NVIDIA H100 80GB HBM3/%s", series));
}

static double own(const char *series) {
    return last_of(format("accel-nvidia1/%s", series));
}

static char *folders(void) {
    return run("cd %s && ls | sed -n /^gpu_nvidia/p", scratch("csv/" TEST_HOST));
}

static void the_eight_series_keep_their_names_and_meanings(void **state) {
    (void)state;
    script("watts=300 sampled=123 1.load=0.25 fans=1");
    daemon_run_briefly((struct daemon){.nvidia = "LegacyNames true"});
    assert_string_equal(
        run("ls %s/gpu_nvidia-1-* | sed 's/-....-..-..$//' | sort -u | xargs",
            scratch("csv/" TEST_HOST)),
        "fanspeed frequency-memory frequency-multiprocessor memory-free memory-used "
        "percent-gpu_used power temperature-core\n");
    assert_near(legacy("memory-used"), (15000 + 512) * 0x1p20, 0);
    assert_near(legacy("memory-free"), (81920 - 15000 - 512) * 0x1p20, 0);
    assert_near(legacy("percent-gpu_used"), 25, 0);
    assert_near(legacy("power"), 123, 0);
    const char *const same[][2] = {{"fanspeed", "gauge-fan_percent"},
                                   {"temperature-core", "temperature-core"},
                                   {"frequency-multiprocessor", "frequency-core"},
                                   {"frequency-memory", "frequency-memory"}};
    for (size_t i = 0; i < COUNT_OF(same); i++)
        assert_true(legacy(same[i][0]) == own(same[i][1]));
}

static void the_instance_follows_the_old_options_and_is_never_shared(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"InstanceByGPUName true", ""},
        {"LegacyNames true\nInstanceByGPUName false", "gpu_nvidia-0\ngpu_nvidia-1\n"},
        {"LegacyNames true\nInstanceByGPUIndex false", "gpu_nvidia-NVIDIA H100 80GB HBM3\n"},
        {"LegacyNames true\nInstanceByGPUIndex false\nInstanceByGPUName false", "gpu_nvidia\n"}};
    script("0.temperature=40 1.temperature=41");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        daemon_run_briefly((struct daemon){.nvidia = cases[i][0]});
        assert_string_equal(folders(), cases[i][1]);
    }
    assert_within("gpu_nvidia/temperature-core", 40, 40);
    assert_int_equal(occurrences(daemon_log(), "nvidia1: another GPU has the same gpu_nvidia name"),
                     2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_eight_series_keep_their_names_and_meanings),
        TEST(the_instance_follows_the_old_options_and_is_never_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
