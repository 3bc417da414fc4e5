/* Which records of the kernel log are events. The texts follow the drivers' format strings. */
#include "plugin/health/kernel_text.h"
#include "tests/support/test.h"

#define XID "NVRM: Xid (PCI:0000:9b:00): "
#define AMDGPU "amdgpu 0000:c5:00.0: "
#define I915 "i915 0000:03:00.0: [drm] "
#define XE "xe 0000:03:00.0: [drm] "

/* "nvidia 0000:9b:00 xid 79 failure reset 12", with the PID last; "" if it is no event. */
static const char *meaning(unsigned priority, const char *text) {
    struct kernel_record record;
    const struct event *event = &record.event;
    REQUIRE(kernel_text_parse(format("%u,7,123456,-,caller=T1;%s", priority, text), &record));
    assert_int_equal(record.sequence, 7);
    if (record.meaning == MEANS_NOTHING)
        return "";
    const char *vendor = event->of_bus ? "any" : vendors[record.vendor].name;
    if (record.meaning == MEANS_PROCESS)
        return format("%s %s process %u", vendor, event->key, event->pid);
    if (event->is_restart)
        return format("%s %s restart", vendor, event->key);
    return format("%s %s %s %u %s%s %u", vendor, event->key, event_type_names[event->type],
                  event->code, severity_names[event->severity], event->needs_reset ? " reset" : "",
                  event->pid);
}

static void each_drivers_troubles_are_understood(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {XID "13, pid=41, name=a, Graphics Exception", "nvidia 0000:9b:00 xid 13 warning 41"},
        {XID "79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus.",
         "nvidia 0000:9b:00 xid 79 failure reset 0"},
        {"NVRM: Xid (PCI:0000:9b:00 GPU-I:05 GPU-CI:00): 31, pid=7, Ch 00000008",
         "nvidia 0000:9b:00 xid 31 warning 7"},
        {"NVRM: Xid (0000:9b:00): 74, NVLink: fatal error", "nvidia 0000:9b:00 xid 74 failure 0"},
        {XID "149, NETIR_INT  Fatal   XC0 i0 Link -1", "nvidia 0000:9b:00 xid 149 failure reset 0"},
        {XID "145, pid=8, name=a Fatal XC, RLW_RXPIPE Nonfatal XC0 i0 Link 13",
         "nvidia 0000:9b:00 xid 145 warning 0"},
        {XID "154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)",
         "nvidia 0000:9b:00 xid 154 failure reset 0"},
        {XID "154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)",
         "nvidia 0000:9b:00 xid 154 warning 0"},
        {AMDGPU "amdgpu: GPU reset begin!", "amd 0000:c5:00.0 reset 0 warning 0"},
        {AMDGPU "GPU reset begin!. Source: 3", "amd 0000:c5:00.0 reset 0 warning 0"},
        {AMDGPU "amdgpu: ring gfx_0.0.0 timeout, signaled seq=1, emitted seq=3",
         "amd 0000:c5:00.0 error 2 warning 0"},
        {AMDGPU "amdgpu: GPU reset end with ret = -19", "amd 0000:c5:00.0 error 3 failure reset 0"},
        {AMDGPU "amdgpu: {2}uncorrectable hardware error(ERREVENT_ATHUB_INTERRUPT) detected!",
         "amd 0000:c5:00.0 error 1 failure 0"},
        {AMDGPU "amdgpu: device lost from bus!", "amd 0000:c5:00.0 error 4 failure reset 0"},
        {I915 "GPU HANG: ecode 12:1:85dffffb, in a[1] [99]",
         "intel 0000:03:00.0 error 2 warning 99"},
        {I915 "GT0: Resetting chip for stopped heartbeat", "intel 0000:03:00.0 reset 0 warning 0"},
        {I915 "*ERROR* GT0: Failed to reset chip", "intel 0000:03:00.0 error 3 failure reset 0"},
        {XE "Tile0: GT1: reset started", "intel 0000:03:00.0 reset 0 warning 0"},
        {XE "GT0: Timedout job: seqno=1, flags=0x0 in no process [-1]",
         "intel 0000:03:00.0 error 2 warning 0"},
        {XE "*ERROR* CRITICAL: Xe has declared device 0000:03:00.0 as wedged.\\x0aIOCTLs",
         "intel 0000:03:00.0 error 3 failure reset 0"},
        {"NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  595.45.04", "nvidia  restart"},
        {AMDGPU "amdgpu: GPU reset(2) succeeded!", "amd 0000:c5:00.0 restart"},
        {"[drm] Initialized xe 1.1.0 for 0000:03:00.0 on minor 0", "intel 0000:03:00.0 restart"},
        {"pci 10000:c5:00.0: [1002:74a1] type 00 class 0x120000", "any 10000:c5:00.0 restart"},
        {"nvidia: probe of 0000:9b:00.0 failed with error -1",
         "nvidia 0000:9b:00.0 error 5 failure 0"},
        {"nvidia 0000:9b:00.0: probe with driver nvidia failed with error -1",
         "nvidia 0000:9b:00.0 error 5 failure 0"},
        {AMDGPU "amdgpu: Fatal error during GPU init", "amd 0000:c5:00.0 error 5 failure 0"},
        {AMDGPU "probe with driver amdgpu failed with error -12",
         "amd 0000:c5:00.0 error 5 failure 0"},
        {"i915: probe of 0000:03:00.0 failed with error -5",
         "intel 0000:03:00.0 error 5 failure 0"},
        {"i915 0000:03:00.0: probe with driver i915 failed with error -5",
         "intel 0000:03:00.0 error 5 failure 0"},
        {"pcieport 0000:00:03.1: AER: Multiple Uncorrectable (Fatal) error message received from "
         "0000:9b:00.0",
         "any 0000:9b:00.0 error 6 failure reset 0"},
        {AMDGPU "amdgpu: GPU fault detected: 146 0x0000480c", "amd 0000:c5:00.0 error 8 warning 0"},
        {AMDGPU "amdgpu:  in process a pid 41 thread a pid 42", "amd 0000:c5:00.0 process 41"},
        {AMDGPU "amdgpu: RAS records:130 exceed threshold:128",
         "amd 0000:c5:00.0 error 10 failure 0"},
        {"nvidia-nvswitch10: SXid (PCI:0000:05:00.0): 22013, Non-fatal, Link 12 Minion",
         "nvidia 0000:05:00.0 sxid 22013 warning 0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(meaning(4, cases[i][0]), cases[i][1]);
        assert_string_equal(meaning(12, cases[i][0]), ""); /* written from user space */
    }
}

static void what_a_healthy_host_or_a_users_text_says_is_no_event(void **state) {
    (void)state;
    const char *const texts[] = {
        AMDGPU "amdgpu: ring gfx_0.0.0 uses VM inv eng 0 on hub 0",
        AMDGPU "amdgpu: MODE2 reset",
        AMDGPU "[drm] device wedged, but recovered through reset",
        AMDGPU "amdgpu: 0 uncorrectable hardware errors detected in umc block",
        I915 "*ERROR* Failed to reset GuC, ret = -110",
        I915 "GPU HANG[12] context reset due to GPU hang",
        XE "GT0: reset done",
        "[drm] Initialized nvidia-drm 0.0.0 20160202 for 0000:9b:00.0 on minor 1",
        "pci 0000:9b:00.1: [10de:22ba] type 00 class 0x040300",
        "pcieport 0000:00:03.0: DPC: enabled with IRQ 28",
        "pcieport 0000:00:03.0: pciehp: Slot(1): Link Down/Up ignored (recovered by DPC)",
        "pcieport 0000:00:03.0: AER: Uncorrected (Non-Fatal) error received: 0000:9b:00.0",
        "nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 20009, Correctable, Link 04 RX",
        "NVRM: GPU at PCI:0000:9b:00: GPU-5fd4d3a1",
        "NVRM: Xid (a)[7]: segfault at 0 ip 0 sp 0 error 4",
        "traps: " XID "79, x",
        "",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_string_equal(meaning(6, texts[i]), "");
}

static void the_xids_for_which_nvidia_asks_a_reset_are_failures(void **state) {
    (void)state;
    char codes[200] = "";
    for (unsigned code = 1; code < 200; code++)
        if (strstr(meaning(4, format(XID "%u, x", code)), "failure reset"))
            text_list_add(codes, sizeof codes, format("%u", code));
    assert_string_equal(codes,
                        "46, 48, 62, 64, 79, 95, 109, 110, 119, 120, 136, 140, 143, 155, 156, 158");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_drivers_troubles_are_understood),
        TEST(what_a_healthy_host_or_a_users_text_says_is_no_event),
        TEST(the_xids_for_which_nvidia_asks_a_reset_are_failures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
