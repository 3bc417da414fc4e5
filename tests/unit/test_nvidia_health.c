/* NVLinks, the fabric, and the verdicts that take a call each. */
#include "tests/support/nvidia.h"

#define ALL_18 0x3ffff

static void a_link_is_up_asleep_down_or_unknown(void **state) {
    (void)state;
    const struct sample *gpu = nvidia_first("", "links_asleep=0x3 links_down=0x20");
    assert_int_equal(gpu->links.up, ALL_18 & ~0x20);
    assert_int_equal(gpu->links.down, 0x20);
    assert_int_equal(gpu->state, STATE_OK); /* that is for the plugin to say */
    const char *const unknown[] = {"field165=!999", "field165=7", "DeviceGetFieldValues=ones",
                                   "field165=!3"};
    for (size_t i = 0; i < COUNT_OF(unknown); i++) {
        gpu = nvidia_next(unknown[i]);
        assert_int_equal(gpu->links.up | gpu->links.down, 0);
    }
}

static void a_link_that_goes_down_is_still_known_to_end_at_a_switch(void **state) {
    (void)state;
    assert_int_equal(nvidia_first("", "switched=0xf0")->links.switched, 0xf0);
    const struct sample *gpu = nvidia_next("switched=0xf0 links_down=0x11");
    assert_int_equal(gpu->links.switched & gpu->links.down, 0x10);
    assert_int_equal(occurrences(calls(), "RemoteDeviceType"), 18);
}

static void mig_takes_no_link_down_and_changes_their_basis(void **state) {
    (void)state;
    uint32_t basis = nvidia_first_of_many("")->links.basis;
    const struct sample *gpu = nvidia_next("mig=1:7 field165=0");
    assert_int_equal(gpu->links.up | gpu->links.down, 0);
    gpu = nvidia_next("");
    assert_int_equal(gpu->links.up, ALL_18);
    assert_int_not_equal(gpu->links.basis, basis);
}

static void only_a_new_failed_recovery_is_an_event(void **state) {
    (void)state;
    const size_t cases[][2] = {{1, 0}, {2, 1}, {2, 0}, {0, 0}};
    probe_open(VENDOR_nvidia, "");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        nvidia_next(format("field214=%zu", cases[i][0]));
        assert_int_equal(probe_events()->count, cases[i][1]);
        assert_true(!cases[i][1] || probe_events()->at[0].type == EVENT_LINK);
    }
}

static void a_verdict_stands_until_the_driver_takes_it_back(void **state) {
    (void)state;
    const struct {
        const char *words, *reason;
        enum state state;
    } cases[] = {
        {"sram_exceeded=1", "SRAM", STATE_CRITICAL},
        {"unrepairable=1", "cannot be repaired", STATE_CRITICAL},
        {"unrepairable=1 versioned=1", "cannot be repaired", STATE_CRITICAL},
        {"channel_repair=1", "pending", STATE_WARNING},
        {"tpc_repair=1", "pending", STATE_WARNING},
        {"fabric=3:999", "could not join", STATE_CRITICAL},
        {"fabric=3:999 DeviceGetGpuFabricInfoV=13", "could not join", STATE_CRITICAL},
        {"fabric=3:0:154", "unhealthy", STATE_WARNING},
        {"fabric=3:0:169", "lost bandwidth", STATE_WARNING},
        {"fabric=3:0:1450", "set up wrongly", STATE_WARNING},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        settings.groups = GROUP_BIT(GROUP_ALWAYS);
        assert_contains(nvidia_first_of_many(cases[i].words)->reason, cases[i].reason);
        assert_int_equal(nvidia_next(cases[i].words)->state, cases[i].state);
        assert_int_equal(nvidia_refresh("*=ones")->state, cases[i].state);
        assert_int_equal(nvidia_refresh("*=999 DeviceGetFieldValues=0")->state, cases[i].state);
        assert_int_equal(nvidia_refresh("")->state, STATE_OK);
    }
}

static void no_answer_and_no_fabric_yet_are_no_fault(void **state) {
    (void)state;
    const char *const healthy[] = {"fabric=0:3:0",
                                   "fabric=1:999",
                                   "fabric=2:999",
                                   "fabric=3:0:0",
                                   "fabric=3:0:426",
                                   "versioned=1",
                                   "DeviceGetSramEccErrorStatus=4 sram_exceeded=1"};
    for (size_t i = 0; i < COUNT_OF(healthy); i++)
        assert_int_equal(nvidia_first("", healthy[i])->state, STATE_OK);
}

static enum presence fabric_of(const struct sample *gpu) {
    return gpu->findings[FINDING_FABRIC].presence;
}

static void a_fabric_that_is_not_joined_is_critical_after_five_minutes(void **state) {
    (void)state;
    const char *const waiting[] = {"fabric=1", "fabric=2:999",
                                   "fabric=2 DeviceGetGpuFabricInfoV=13"};
    for (size_t i = 0; i < COUNT_OF(waiting); i++) {
        const struct sample *gpu = nvidia_first_of_many(waiting[i]);
        const struct finding *finding = &gpu->findings[FINDING_FABRIC];
        assert_int_equal(gpu->state, STATE_OK);
        assert_int_equal(finding->presence, PRESENCE_PRESENT);
        assert_int_equal(finding->state, STATE_CRITICAL);
        assert_int_equal(finding->after_s, 300);
        assert_contains(finding->reason, "nvidia-fabricmanager");
        assert_int_equal(fabric_of(nvidia_next("DeviceGetGpuFabricInfoV=999")), PRESENCE_PRESENT);
        assert_int_equal(fabric_of(nvidia_next("")), PRESENCE_ABSENT);
    }
}

static void a_fabric_is_not_awaited_without_one_or_under_mig(void **state) {
    (void)state;
    const char *const healthy[] = {"", "fabric=0:3:0", "fabric=3:3", "fabric=1 mig=1:7",
                                   "fabric=3:999 mig=1:7"};
    for (size_t i = 0; i < COUNT_OF(healthy); i++) {
        const struct sample *gpu = nvidia_first("", healthy[i]);
        assert_int_equal(fabric_of(gpu), PRESENCE_ABSENT);
        assert_int_equal(gpu->state, STATE_OK);
    }
    assert_int_equal(fabric_of(nvidia_first(nvidia_old_driver(), "")), PRESENCE_ABSENT);
    assert_int_equal(fabric_of(nvidia_first("", "DeviceGetGpuFabricInfoV=999")), PRESENCE_UNKNOWN);
}

static void sensors_that_fail_together_are_critical_once_that_outlasts_a_read(void **state) {
    (void)state;
    const struct {
        const char *words;
        enum presence presence;
    } cases[] = {
        {"err=1 fans=1", PRESENCE_PRESENT},
        {"err=1 DeviceGetFanSpeed=3", PRESENCE_PRESENT},
        {"fans=1 DeviceGetFanSpeed=999 DeviceGetFanSpeedRPM=999", PRESENCE_ABSENT},
        {"DeviceGetFanSpeed=999 DeviceGetTemperatureV=999", PRESENCE_ABSENT},
        {"temperature=0 sampled=0", PRESENCE_ABSENT},
        {"", PRESENCE_ABSENT},
    };
    probe_open(VENDOR_nvidia, "");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct sample *gpu = nvidia_next(cases[i].words);
        assert_int_equal(gpu->state, STATE_OK);
        assert_int_equal(gpu->findings[FINDING_SENSORS].presence, cases[i].presence);
    }
    const struct finding *finding =
        &nvidia_first(nvidia_old_driver(), "err=1")->findings[FINDING_SENSORS];
    assert_true(finding->state == STATE_CRITICAL && finding->after_s == 0);
    assert_contains(finding->reason, "Reset the GPU");
    settings.groups = GROUP_BIT(GROUP_ALWAYS);
    assert_int_equal(nvidia_first("", "")->findings[FINDING_SENSORS].presence, PRESENCE_UNKNOWN);
}

static void the_call_for_a_reset_is_that_of_this_read_alone(void **state) {
    (void)state;
    const struct {
        const char *words;
        enum reset_call call;
        enum state state;
    } reads[] = {
        {"", RESET_CALL_NONE, STATE_OK},
        {"field230=!999", RESET_CALL_UNKNOWN, STATE_OK},
        {"field230=1", RESET_CALL_MADE, STATE_CRITICAL},
        {"field230=!999", RESET_CALL_UNKNOWN, STATE_CRITICAL},
        {"DeviceGetFieldValues=ones", RESET_CALL_UNKNOWN, STATE_CRITICAL},
        {"field230=2", RESET_CALL_MADE, STATE_CRITICAL},
        {"field230=3", RESET_CALL_UNKNOWN, STATE_WARNING},
        {"field230=4", RESET_CALL_MADE, STATE_CRITICAL},
        {"DeviceGetMigMode=16", RESET_CALL_MADE, STATE_CRITICAL},
        {"DeviceGetTemperatureV=16", RESET_CALL_MADE, STATE_CRITICAL},
        {"", RESET_CALL_NONE, STATE_OK},
        {"field230=!3", RESET_CALL_UNKNOWN, STATE_OK},
    };
    settings.groups = GROUP_BIT(GROUP_ALWAYS) | GROUP_BIT(GROUP_THERMAL);
    nvidia_first_of_many("");
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        const struct sample *gpu = nvidia_next(reads[i].words);
        assert_int_equal(gpu->reset_call, reads[i].call);
        assert_int_equal(gpu->state, reads[i].state);
    }
}

static void a_reset_ends_the_call_and_starts_the_counters_again(void **state) {
    (void)state;
    const struct sample *gpu = nvidia_first("", "field230=1 watts=100");
    assert_contains(gpu->reason, "nvidia-smi --gpu-reset");
    double before_uj = reading_of(gpu, SERIES_ENERGY), reset_s = to_seconds(now_ns());
    gpu = nvidia_next(format("reset=%f watts=100", reset_s));
    assert_int_equal(gpu->reset_call, RESET_CALL_NONE);
    assert_true(reading_of(gpu, SERIES_ENERGY) < before_uj);
    assert_true(reading_of(gpu, SERIES_ENERGY) <= 101e6 * (to_seconds(now_ns()) - reset_s) + 1000);
    assert_reading(gpu, ECC_CORRECTED, 0);
}

static void only_a_module_with_all_states_known_has_wired_links(void **state) {
    (void)state;
    const char *const wired[] = {"", "links_down=0x3ffff", "name=NVIDIA+A100-SXM4-80GB switched=0",
                                 "name=NVIDIA+H200", "name=NVIDIA+GB200"};
    const char *const others[] = {"name=NVIDIA+H100+PCIe",
                                  "name=NVIDIA+H200+NVL",
                                  "name=Tesla+V100-PCIE-32GB",
                                  "name=NVIDIA+RTX+A6000",
                                  "name=NVIDIA+A40",
                                  "mig=1:7",
                                  "field165=!999",
                                  "links=0"};
    for (size_t i = 0; i < COUNT_OF(wired); i++)
        assert_true(nvidia_first("", wired[i])->links.wired);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(nvidia_first("", others[i])->links.wired);
}

static void a_host_that_gave_every_gpu_to_vfio_has_no_broken_backend(void **state) {
    (void)state;
    const char *uevent = scratch("root/sys/bus/pci/devices/0000:3c:00.0/uevent");
    static const struct {
        const char *driver, *script;
        enum fault_kind otherwise;
    } cases[] = {{"vfio-pci", "Init_v2=9", FAULT_BROKEN},
                 {"pci-stub", "Init_v2=9", FAULT_BROKEN},
                 {"nvgrace_gpu_vfio_pci", "nvidia=0", FAULT_EMPTY}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file(scratch("root/sys/bus/pci/devices/0000:3b:00.0/uevent"),
                   "DRIVER=%s\nPCI_CLASS=30200\nPCI_ID=10DE:2330\n", cases[i].driver);
        write_file(uevent, "DRIVER=snd_hda_intel\nPCI_CLASS=40300\nPCI_ID=10DE:1AEF\n");
        script("%s", cases[i].script);
        probe_open(VENDOR_nvidia, "");
        assert_int_equal(probe_read()->fault.kind, FAULT_ABSENT);
        write_file(uevent, "PCI_CLASS=30200\nPCI_ID=10DE:2330\n");
        assert_int_equal(probe_read()->fault.kind, cases[i].otherwise);
    }
}

static void each_code_that_stops_nvml_comes_with_a_remedy_that_fits_a_reason(void **state) {
    (void)state;
    for (int code = 1; code <= 30; code++) {
        script("Init_v2=%d", code);
        probe_open(VENDOR_nvidia, "");
        const char *why = probe_read()->fault.why;
        assert_contains(why, ". ");
        assert_contains(why, format("(NVML code %d)", code));
        assert_true(strlen(why) < REASON_SIZE);
        if (code == 18)
            assert_contains(why, "Reboot, or reload the nvidia kernel modules");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_link_is_up_asleep_down_or_unknown),
        TEST(a_link_that_goes_down_is_still_known_to_end_at_a_switch),
        TEST(mig_takes_no_link_down_and_changes_their_basis),
        TEST(only_a_new_failed_recovery_is_an_event),
        TEST(a_verdict_stands_until_the_driver_takes_it_back),
        TEST(no_answer_and_no_fabric_yet_are_no_fault),
        TEST(a_fabric_that_is_not_joined_is_critical_after_five_minutes),
        TEST(a_fabric_is_not_awaited_without_one_or_under_mig),
        TEST(sensors_that_fail_together_are_critical_once_that_outlasts_a_read),
        TEST(the_call_for_a_reset_is_that_of_this_read_alone),
        TEST(a_reset_ends_the_call_and_starts_the_counters_again),
        TEST(only_a_module_with_all_states_known_has_wired_links),
        TEST(a_host_that_gave_every_gpu_to_vfio_has_no_broken_backend),
        TEST(each_code_that_stops_nvml_comes_with_a_remedy_that_fits_a_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
