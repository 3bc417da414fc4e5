/* The CUDA driver API, in place of NVML and beside it. */
#include "tests/support/nvidia.h"

#define NO_MEMORY "DeviceGetMemoryInfo_v2=3 DeviceGetMemoryInfo=3 "

static char *with_context(void) {
    return format("%s CudaContext=true", nvidia_without_nvml());
}

static const struct fault *fault_of(const char *options, const char *words) {
    probe_open(VENDOR_nvidia, options);
    script("%s", words);
    return &probe_read()->fault;
}

static void without_nvml_cuda_gives_the_inventory_and_makes_no_context(void **state) {
    (void)state;
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    const struct sample *gpu = nvidia_first(nvidia_without_nvml(), "nvidia=2");
    unsetenv("CUDA_VISIBLE_DEVICES");
    assert_string_equal(gpu[0].info[INFO_MODEL], "NVIDIA H100 80GB HBM3");
    assert_string_equal(gpu[1].info[INFO_BUS], "0000:3c:00.0");
    assert_reading(gpu, MEMORY_TOTAL, 81408 * MIB);
    assert_status(gpu, MEMORY_USED, UNSUPPORTED);
    assert_lacks(calls(), "Ctx");
}

static void a_gpu_is_the_same_device_when_nvml_arrives(void **state) {
    (void)state;
    const char *words = "domain=2 bus=171 uuid=4000000000";
    struct sample before = *nvidia_first(with_context(), words);
    REQUIRE(symlink(absolute("build/sim/libnvidia-ml.so.1"), scratch("nvml")) == 0);
    const struct sample *after = nvidia_next(words);
    assert_reading(after, POWER, 380);
    assert_string_equal(before.key, after->key);
    assert_string_equal(before.info[INFO_UUID], after->info[INFO_UUID]);
    assert_int_equal(occurrences(calls(), "CtxRelease"), 1);
}

static void used_memory_takes_one_context_for_each_gpu(void **state) {
    (void)state;
    nvidia_first(with_context(), "nvidia=2");
    const struct sample *gpu = nvidia_next("nvidia=2 1.load=0.25");
    assert_reading(&gpu[0], MEMORY_USED, 30000 * MIB);
    assert_reading(&gpu[1], MEMORY_USED, 15000 * MIB);
    probe_close();
    assert_int_equal(occurrences(calls(), "CtxRetain"), 2);
    assert_int_equal(occurrences(calls(), "CtxRelease"), 2);
}

static void the_only_context_of_an_exclusive_gpu_is_left_to_jobs(void **state) {
    (void)state;
    assert_status(nvidia_first(with_context(), "mode=3"), MEMORY_USED, UNSUPPORTED);
    assert_lacks(calls(), "Ctx");
    assert_status(nvidia_next(""), MEMORY_USED, VALUE);
    nvidia_next("mode=3");
    assert_contains(calls(), "CtxRelease");
}

static void the_memory_of_the_host_or_of_one_instance_is_not_the_gpus(void **state) {
    (void)state;
    assert_status(nvidia_first(with_context(), "integrated=1"), MEMORY_TOTAL, UNSUPPORTED);
    const struct sample *gpu = nvidia_first(with_context(), "mig=1:1");
    assert_status(gpu, MEMORY_TOTAL, UNSUPPORTED);
    assert_string_equal(gpu->info[INFO_MODEL], "NVIDIA H100 80GB HBM3");
    assert_string_equal(gpu->info[INFO_UUID], "");
}

static void cuda_adds_the_memory_that_nvml_lacks_to_the_same_device(void **state) {
    (void)state;
    probe_open(VENDOR_nvidia, "CudaContext=true");
    script("1.DeviceGetMemoryInfo_v2=3 1.DeviceGetMemoryInfo=3 1.load=0.25");
    const struct answer *answer = probe_read();
    assert_int_equal(answer->count, 2);
    assert_reading(&answer->samples[0], MEMORY_TOTAL, 81920 * MIB);
    assert_reading(&answer->samples[1], MEMORY_TOTAL, 81408 * MIB);
    assert_reading(&answer->samples[1], MEMORY_USED, 15000 * MIB);
    assert_int_equal(occurrences(calls(), "CtxRetain"), 1);
}

static void the_probe_with_its_context_is_not_a_user_of_the_gpu(void **state) {
    (void)state;
    nvidia_first("CudaContext=true", NO_MEMORY);
    long probe = strtol(calls(), NULL, 10);
    assert_reading(nvidia_next(format(NO_MEMORY "compute=%ld,1", probe)), PROCESSES, 1);
}

static void cuda_is_not_started_without_need_or_beside_a_sleeping_gpu(void **state) {
    (void)state;
    nvidia_first("CudaContext=true", "");
    assert_lacks(calls(), " cu");
    nvidia_set_power(0, "active");
    nvidia_set_power(1, "suspended");
    nvidia_first("", NO_MEMORY "nvidia=2");
    assert_lacks(calls(), " cu");
}

static void cuda_does_not_hide_a_broken_nvml(void **state) {
    (void)state;
    const struct fault *fault = fault_of("", "Init_v2=9");
    assert_int_equal(fault->kind, FAULT_BROKEN);
    assert_contains(fault->why, "the kernel driver is not loaded");
    assert_lacks(calls(), " cu");
}

static void cuda_without_a_gpu_is_absent_and_with_a_wrong_driver_broken(void **state) {
    (void)state;
    assert_int_equal(fault_of(nvidia_without_nvml(), "nvidia=0")->kind, FAULT_ABSENT);
    assert_int_equal(fault_of(nvidia_without_nvml(), "cuInit=34")->kind, FAULT_ABSENT);
    const struct fault *fault = fault_of(nvidia_without_nvml(), "cuInit=803");
    assert_int_equal(fault->kind, FAULT_BROKEN);
    assert_contains(fault->why, "Driver and library versions differ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(without_nvml_cuda_gives_the_inventory_and_makes_no_context),
        TEST(a_gpu_is_the_same_device_when_nvml_arrives),
        TEST(used_memory_takes_one_context_for_each_gpu),
        TEST(the_only_context_of_an_exclusive_gpu_is_left_to_jobs),
        TEST(the_memory_of_the_host_or_of_one_instance_is_not_the_gpus),
        TEST(cuda_adds_the_memory_that_nvml_lacks_to_the_same_device),
        TEST(the_probe_with_its_context_is_not_a_user_of_the_gpu),
        TEST(cuda_is_not_started_without_need_or_beside_a_sleeping_gpu),
        TEST(cuda_does_not_hide_a_broken_nvml),
        TEST(cuda_without_a_gpu_is_absent_and_with_a_wrong_driver_broken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
