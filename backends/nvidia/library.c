#include "backends/nvidia/library.h"

#include "backends/shared/library.h"

#include <stdlib.h>

struct nvml nvml;

#define AS_SYMBOL(name, parameters) {"nvml" #name, &nvml.name},
static const struct symbol symbols[] = {NVML_FUNCTIONS(AS_SYMBOL) NVML_NEWER_FUNCTIONS(AS_SYMBOL)};

static const struct meaning meanings[] = {
    {NV_SUCCESS, STATUS_VALUE, "no error"},
    {NV_NOT_SUPPORTED, STATUS_UNSUPPORTED,
     "not supported by this driver or device. Try a newer driver"},
    {NV_FUNCTION_NOT_FOUND, STATUS_UNSUPPORTED,
     "the library lacks a basic function. Check that Library names NVML"},
    {NV_ARGUMENT_VERSION, STATUS_UNSUPPORTED,
     "the library does not know this form of the call. Try another version of the driver"},
    {NV_DEPRECATED, STATUS_UNSUPPORTED,
     "the library has withdrawn this call. Upgrade collectd-accel"},
    {NV_NO_PERMISSION, STATUS_DENIED,
     "permission denied. Run as root, or give this user access to /dev/nvidia*"},
    {NV_OPERATING_SYSTEM, STATUS_DENIED,
     "the system blocks access. Allow /dev/nvidia* in this cgroup or container"},
    {NV_DRIVER_NOT_LOADED, STATUS_FAILED,
     "the kernel driver is not loaded. Run \"modprobe nvidia\", and check that Library is not the "
     "CUDA toolkit's stub"},
    {NV_LIBRARY_MISMATCH, STATUS_FAILED,
     "driver and library versions differ, as after an upgrade. Reboot, or reload the nvidia kernel "
     "modules"},
    {NV_UNINITIALIZED, STATUS_FAILED, "the driver went away. Look for NVRM in the kernel log"},
    {NV_NOT_READY, STATUS_FAILED,
     "the driver is not ready yet. If this lasts, look for NVRM in the kernel log"},
    {NV_GPU_NOT_FOUND, STATUS_FAILED, "the driver found no GPU. Look for NVRM in the kernel log"},
    {NV_INSUFFICIENT_POWER, STATUS_FAILED,
     "a power cable is not attached. Switch the host off, and attach it"},
    {NV_GPU_IS_LOST, STATUS_FAILED,
     "the GPU has fallen off the bus. Look for Xid in the kernel log; it needs a reset or a "
     "reboot"},
    {NV_RESET_REQUIRED, STATUS_FAILED, "the GPU needs a reset. " RESET_STEPS},
    {NV_UNKNOWN, STATUS_FAILED, "the driver gave an error. Look for NVRM in the kernel log"},
};

enum status nvml_status(nv_result result) {
    return MEANING(meanings, result)->status;
}

const char *nvml_explain(nv_result result) {
    static char text[REASON_SIZE];
    text_format(text, sizeof text, "%s (NVML code %u)", MEANING(meanings, result)->text, result);
    return text;
}

void nvml_open(struct fault *fault) {
    if (!library_open(option("Library"), symbols, COUNT_OF(symbols),
                      "If this host has NVIDIA GPUs, install their driver (Debian: libnvidia-ml1) "
                      "or set Library to its path",
                      fault))
        return;
    nv_result result = nvml.Init_v2 ? nvml.Init_v2() : NV_FUNCTION_NOT_FOUND;
    if (result)
        report_fault(fault, FAULT_BROKEN, "NVML will not start: %s", nvml_explain(result));
}

const char *nvml_driver_version(void) {
    static char version[INFO_SIZE];
    if (!*version && NVML(SystemGetDriverVersion, version, sizeof version - 1))
        *version = '\0';
    return version;
}

unsigned long nvml_driver_number(void) {
    char *rest;
    unsigned long major = strtoul(nvml_driver_version(), &rest, 10);
    return *rest == '.' ? major * 1000 + strtoul(rest + 1, NULL, 10) : 0;
}

void nvml_close(void) {
    if (nvml.Shutdown)
        nvml.Shutdown();
}
