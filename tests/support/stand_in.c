#include "tests/support/stand_in.h"

void stand_ins_attach(void) {
    setenv("SIM_SCRIPT", scratch("script"), 1);
    setenv("SIM_CALLS", scratch("calls"), 1);
    write_file(scratch("root/proc/sys/kernel/osrelease"), "6.12.0\n");
}

char *stand_in_options(enum vendor_id vendor) {
    const char *sim = absolute("build/sim");
    switch (vendor) {
    case VENDOR_nvidia:
        return format("Library=%s/libnvidia-ml.so.1 CudaLibrary=%s/libcuda.so.1", sim, sim);
    case VENDOR_amd:
    case VENDOR_amd_counters:
        return format("Library=%s/librocprofiler-sdk.so.1", sim);
    case VENDOR_intel:
        return format("Library=%s/libze_loader.so.1", sim);
    case VENDOR_ascend:
        return format("Library=%s/libdcmi.so Command=%s/npu-smi", sim, sim);
    case VENDOR_gaudi:
        return format("Library=%s/libhlml.so", sim);
    default:
        return format("%s", "");
    }
}

void script(const char *format, ...) {
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    write_file(scratch("script"), "%s\n", text);
}

char *calls(void) {
    return read_file(scratch("calls"));
}

void use_drm_capture(const char *path) {
    const char *drm = scratch("root/sys/class/drm");
    run("rm -rf %s && mkdir -p %s && cp -r --no-preserve=mode %s/. %s", drm, drm, path, drm);
}
