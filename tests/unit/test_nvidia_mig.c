/* MIG instances, and GPM for them and for whole GPUs. */
#include "tests/support/nvidia.h"

/* "NAME SLICES" of each part. */
static const char *layout(const struct sample *gpu) {
    char *text = format("%s", "");
    for (size_t i = 0; i < gpu->part_count; i++)
        text = format("%s%s %.3g;", text, gpu->parts[i].part, gpu->parts[i].share * 7);
    return text;
}

static const struct sample *profile_first(const char *words) {
    settings.groups = WITH_PROFILE;
    return nvidia_first("", words);
}

static const struct sample *profile_next(const char *words) {
    nvidia_let_gpm_refresh();
    return nvidia_next(words);
}

static void an_instance_has_its_own_memory_and_the_gpu_no_false_load(void **state) {
    (void)state;
    const struct sample *gpu = nvidia_first("", "mig=1:3,-,5:2");
    assert_string_equal(layout(gpu), "mig1 3;mig5 2;");
    assert_reading(&gpu->parts[0], MEMORY_TOTAL, 30000 * MIB);
    assert_reading(&gpu->parts[1], MEMORY_USED, 10000 * MIB);
    assert_reading(&gpu->parts[1], BAR1_TOTAL, 64 * MIB);
    assert_status(&gpu->parts[0], POWER, UNSUPPORTED);
    assert_reading(gpu, POWER, 380);
    assert_reading(gpu, MEMORY_TOTAL, 81920 * MIB);
    assert_status(gpu, UTILIZATION, UNSUPPORTED);
    assert_lacks(calls(), "Utilization");
}

static void parts_follow_the_layout_and_the_mode(void **state) {
    (void)state;
    assert_string_equal(layout(nvidia_first("", "")), "");
    assert_string_equal(layout(nvidia_next("mig=")), "");
    assert_string_equal(layout(nvidia_next("mig=1:4,2:3,2:3")), "mig1 4;mig2 3;");
    assert_string_equal(layout(nvidia_next("mig=2:1,-,-,-,-,-,13:1")), "mig2 1;mig13 1;");
    assert_string_equal(layout(nvidia_next("mig=0:7 DeviceGetMigMode=999")), "mig0 7;");
    const struct sample *gpu = nvidia_next("");
    assert_string_equal(layout(gpu), "");
    assert_reading(gpu, UTILIZATION, 50);
}

static void without_privilege_used_memory_is_the_sum_of_the_instances(void **state) {
    (void)state;
    const struct sample *gpu = nvidia_first("", "mig=1:3,1:3,5:2 unprivileged=1");
    assert_reading(gpu, MEMORY_USED, 25000 * MIB);
    assert_status(gpu, MEMORY_TOTAL, DENIED);
    assert_status(nvidia_next("mig=1:3,5:99 unprivileged=1"), MEMORY_USED, DENIED);
}

static void gpm_gives_its_figures_from_the_second_read_on(void **state) {
    (void)state;
    assert_status(profile_first(""), SM_ACTIVE, UNSUPPORTED);
    const struct sample *gpu = profile_next("");
    assert_reading(gpu, SM_ACTIVE, 48);
    assert_reading(gpu, SM_OCCUPANCY, 47);
    assert_reading(gpu, TENSOR, 45);
    assert_reading(gpu, DRAM, 40);
    assert_reading(gpu, FP64, 39);
    assert_reading(gpu, FP32, 38);
    assert_reading(gpu, FP16, 37);
    assert_reading(gpu, PCIE_TX, 100 * MIB);
    assert_reading(gpu, PCIE_RX, 300 * MIB);
    assert_reading(gpu, UTILIZATION, 50);

    gpu = profile_next("load=0.9 metric5=!3 metric11=!999");
    assert_reading(gpu, SM_ACTIVE, 88);
    assert_status(gpu, TENSOR, UNSUPPORTED);
    assert_status(gpu, FP64, FAILED);
    assert_int_equal(occurrences(calls(), "GpmSampleGet"), 3);
}

static void gpm_never_compares_samples_that_are_too_close(void **state) {
    (void)state;
    profile_first("");
    for (int i = 0; i < 20; i++) {
        double active = reading_of(probe_sample(0), SERIES_SM_ACTIVE);
        assert_true(isnan(active) || active == 48);
    }
}

static void a_gpu_without_gpm_is_asked_once(void **state) {
    (void)state;
    profile_first("gpm=0");
    assert_status(profile_next("gpm=0"), SM_ACTIVE, UNSUPPORTED);
    assert_int_equal(occurrences(calls(), "Gpm"), 1);
}

static void gpm_gives_instances_and_their_gpu_a_load(void **state) {
    (void)state;
    profile_first("mig=1:3,1:3,5:2");
    const struct sample *gpu = profile_next("mig=1:3,1:3,5:2");
    assert_reading(gpu, UTILIZATION, 49);
    assert_reading(&gpu->parts[0], UTILIZATION, 46);
    assert_reading(&gpu->parts[0], SM_ACTIVE, 45);
    assert_reading(&gpu->parts[1], SM_ACTIVE, 46);
    assert_status(&gpu->parts[1], PCIE_RX, UNSUPPORTED);
}

static void a_new_instance_under_an_old_id_starts_afresh(void **state) {
    (void)state;
    profile_first("mig=1:3,5:2,6:1");
    const struct sample *gpu = profile_next("mig=5:2,1:3:1");
    assert_reading(&gpu->parts[0], SM_ACTIVE, 46);
    assert_status(&gpu->parts[1], SM_ACTIVE, UNSUPPORTED);
    assert_reading(&profile_next("mig=5:2,1:3:1")->parts[1], SM_ACTIVE, 45);
    probe_close();
    assert_int_equal(occurrences(calls(), "SampleFree"), occurrences(calls(), "SampleAlloc"));
}

static void a_part_has_the_profile_of_its_gpu_instance(void **state) {
    (void)state;
    const struct sample *gpu = nvidia_first("", "mig=1:3,1:3,9:1");
    assert_string_equal(gpu->parts[0].info[INFO_PROFILE], "3g.30gb");
    assert_string_equal(gpu->parts[1].info[INFO_PROFILE], "1g.10gb");
    assert_string_equal(gpu->info[INFO_PROFILE], "");
    assert_string_equal(nvidia_next("mig=1:2")->parts[0].info[INFO_PROFILE], "2g.20gb");
}

static void missing_row_remapping_under_mig_is_not_called_denied(void **state) {
    (void)state;
    const struct sample *gpu =
        nvidia_first("", "mig=1:7 field142=!3 field143=!3 field144=!3 field145=!3");
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        assert_int_not_equal(gpu->readings[id].status, STATUS_DENIED);
    assert_status(gpu, REMAPPED_ROWS, UNSUPPORTED);
    assert_int_equal(gpu->state, STATE_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_instance_has_its_own_memory_and_the_gpu_no_false_load),
        TEST(parts_follow_the_layout_and_the_mode),
        TEST(without_privilege_used_memory_is_the_sum_of_the_instances),
        TEST(gpm_gives_its_figures_from_the_second_read_on),
        TEST(gpm_never_compares_samples_that_are_too_close),
        TEST(a_gpu_without_gpm_is_asked_once),
        TEST(gpm_gives_instances_and_their_gpu_a_load),
        TEST(a_new_instance_under_an_old_id_starts_afresh),
        TEST(a_part_has_the_profile_of_its_gpu_instance),
        TEST(missing_row_remapping_under_mig_is_not_called_denied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
