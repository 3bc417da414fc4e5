#include "plugin/health/kernel_lines.h"

#include "plugin/health/errors.h"

#define NVRM(words) "NVRM: GPU ", ": " words, VENDOR_nvidia
#define AMDGPU(words) "amdgpu ", ": " words, VENDOR_amd
#define I915(words) "i915 ", ": " words, VENDOR_intel
#define XE(words) "xe ", ": " words, VENDOR_intel
/* The line starts with the name of whichever driver has the port or the card. */
#define PCI(words) "+([a-z0-9_-]) ", ": " words, ANY_VENDOR

#define ERROR(name) LINE_ERROR, ERROR_##name
#define FATAL "Uncorrect@(ed|able) (Fatal)"

// clang-format off
const struct kernel_line kernel_lines[] = {
    {"NVRM: Xid (?(PCI:)", "*", VENDOR_nvidia, LINE_XID, 0},
    {"nvidia-nvswitch+([0-9]): SXid (PCI:", "): +([0-9]), @(Fatal|Non-fatal),*", VENDOR_nvidia, LINE_SXID, 0},
    {NVRM("GPU has fallen off the bus*"), ERROR(OFF_THE_BUS)},
    {"NVRM: GPU at ", " has fallen off the bus*", VENDOR_nvidia, ERROR(OFF_THE_BUS)},
    {NVRM("@(RmInitAdapter|rm_init_adapter) failed*"), ERROR(NO_START)},
    {"NVRM: The NVIDIA GPU ", "*fallen off the bus and is not responding*", VENDOR_nvidia, ERROR(NO_START)},
    {"nvidia: probe of ", " failed with error *", VENDOR_nvidia, ERROR(NO_START)},
    {"nvidia ", ": probe with driver nvidia failed *", VENDOR_nvidia, ERROR(NO_START)},
    {"NVRM: loading NVIDIA UNIX ", NULL, VENDOR_nvidia, LINE_RESTART, 0},

    {AMDGPU("GPU reset begin!*"), LINE_RESET, 0},
    {AMDGPU("GPU reset(+([0-9])) succeeded!"), LINE_RESTART, 0},
    {AMDGPU("GPU reset end with ret = *"), ERROR(WEDGED)},
    {AMDGPU("ring +([! ]) timeout, *"), ERROR(HUNG_JOB)},
    {AMDGPU("\\[+([a-z0-9])] ?(retry |no-retry )page fault (*"), ERROR(PAGE_FAULT)},
    {AMDGPU("GPU fault detected: *"), ERROR(PAGE_FAULT)},
    {AMDGPU("?( )?(for |in )[Pp]rocess *"), LINE_PROCESS, 0},
    {AMDGPU("uncorrectable hardware error(*"), ERROR(FATAL_RAS)},
    {AMDGPU("device lost from bus!*"), ERROR(OFF_THE_BUS)},
    {AMDGPU("Saved bad pages * reaches threshold *"), ERROR(PAGES_AT_LIMIT)},
    {AMDGPU("RAS records:* exceed threshold:*"), ERROR(PAGES_AT_LIMIT)},
    {AMDGPU("RAS records:* exceeds 90% of threshold:*"), ERROR(PAGES_NEAR_LIMIT)},
    {AMDGPU("@(Fatal error during GPU init|probe with driver amdgpu failed *)"), ERROR(NO_START)},
    {"amdgpu: probe of ", " failed with error *", VENDOR_amd, ERROR(NO_START)},
    {"\\[drm] Initialized amdgpu * for ", " on minor *", VENDOR_amd, LINE_RESTART, 0},

    {I915("Resetting +([a-z0-9]) for *"), LINE_RESET, 0},
    {I915("GPU HANG: ecode *"), ERROR(HUNG_JOB)},
    {I915("Failed to reset chip"), ERROR(WEDGED)},
    {I915("Failed to ?(re-)initialize GPU*, declaring it wedged!"), ERROR(WEDGED)},
    {I915("probe with driver i915 failed *"), ERROR(NO_START)},
    {XE("reset started"), LINE_RESET, 0},
    {XE("Timedout job: *"), ERROR(HUNG_JOB)},
    {XE("Engine reset: *"), ERROR(ENGINE_RESET)},
    {XE("CRITICAL: Xe has declared device * as wedged*"), ERROR(WEDGED)},
    {XE("probe with driver xe failed *"), ERROR(NO_START)},
    {"@(i915|xe): probe of ", " failed with error *", VENDOR_intel, ERROR(NO_START)},
    {"\\[drm] Initialized @(i915|xe) * for ", " on minor *", VENDOR_intel, LINE_RESTART, 0},

    /* The root port only passes the error on, so the address that counts is the source's. */
    {"pcieport *: AER: ?(Multiple )" FATAL " error @(received:|message received from) ", "", ANY_VENDOR, ERROR(PCIE_FATAL)},
    {PCI("?(AER: )PCIe Bus Error: severity=" FATAL ",*"), ERROR(PCIE_FATAL)},
    /* Containment takes the link down, whatever set it off. */
    {PCI("DPC: containment event*"), ERROR(PCIE_FATAL)},
    {PCI("pciehp: Slot(*): @(Link Down|Card not present)"), ERROR(SLOT_DOWN)},
    /* A display controller or an accelerator is found on the bus, so its driver will take it anew. */
    {"pci ", ": \\[????:????] type 00 class 0x@(03|12)*", ANY_VENDOR, LINE_RESTART, 0},
    {0}};
// clang-format on
