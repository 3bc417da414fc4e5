#include "tests/support/stand_in.h"

void stand_ins_attach(void) {
    setenv("SIM_SCRIPT", scratch("script"), 1);
    setenv("SIM_CALLS", scratch("calls"), 1);
    write_file(scratch("root/proc/sys/kernel/osrelease"), "6.12.0\n");
}

char *stand_ins_options(void) {
    return format("<Backend \"nvidia\">\nLibrary \"%s/libnvidia-ml.so.1\"\n</Backend>\n",
                  absolute("build/sim"));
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
    assert_int_equal(run_status, 0);
}
