#include "tests/support/doctor.h"

void doctor_configure_top(const char *lines) {
    run("mkdir -p %s %s", scratch("no-rrd"), scratch("root"));
    write_file(scratch("accel-top.conf"), "--dir %s\n--journal %s\n%s\n", scratch("no-rrd"),
               scratch("accel-journal"), lines);
}

void doctor_start_node(struct daemon *daemon) {
    doctor_configure_top("");
    daemon_kernel_says("Linux version 6.12");
    daemon_start(daemon);
}

char *doctor_run(const char *options) {
    return try_run("ACCEL_TOP_CONFIG=%s build/accel-probe doctor --config %s --sysroot %s %s 2>&1",
                   scratch("accel-top.conf"), scratch("collectd.conf"), scratch("root"), options);
}

char *doctor_says(const char *part) {
    char *all = doctor_run(""), *name = format("  %-10s  ", part);
    assert_int_equal(run_status, strstr(all, "WRONG  ") != NULL);
    while (*all) {
        char *line = text_cut(&all, '\n'), *after_verdict = line + strlen("WRONG");
        if (text_starts(after_verdict, name))
            return format("%.*s %s", (int)strcspn(line, " "), line, after_verdict + strlen(name));
    }
    return format("no line");
}
