#include "tests/support/nvidia.h"

char *nvidia_old_driver(void) {
    return format("Library=%s/libnvidia-ml-old.so.1", absolute("build/sim"));
}

char *nvidia_without_nvml(void) {
    return format("Library=%s", scratch("nvml"));
}

const struct sample *nvidia_first(const char *options, const char *words) {
    probe_open(VENDOR_nvidia, options);
    nvidia_take_calls();
    return nvidia_next(words);
}

const struct sample *nvidia_next(const char *words) {
    script("nvidia=1 %s", words);
    return probe_sample(0);
}

const struct sample *nvidia_first_of_many(const char *words) {
    settings.interval_ns = MILLISECOND_NS;
    return nvidia_first("", words);
}

const struct sample *nvidia_refresh(const char *words) {
    script("nvidia=1 %s", words);
    const struct answer *answer = probe_refresh();
    REQUIRE(answer->count);
    return answer->samples;
}

void nvidia_let_gpm_refresh(void) {
    uint64_t since_ns = now_ns();
    WAIT_UNTIL(now_ns() - since_ns > 100 * MILLISECOND_NS);
}

void nvidia_set_power(int index, const char *status) {
    const char *address = format("0000:%02x:00.0", 0x3b + index);
    write_file(scratch("root/sys/bus/pci/drivers/nvidia/%s/uevent", address), "DRIVER=nvidia\n");
    write_file(scratch("root/sys/bus/pci/devices/%s/power/runtime_status", address), "%s\n",
               status);
}

char *nvidia_take_calls(void) {
    char *made = calls();
    unlink(scratch("calls"));
    return made;
}

const struct nvidia_demand nvidia_demand_limit = {130, 260, 12};

struct nvidia_demand nvidia_next_minute(bool first) {
    const int reads = 6;
    if (first) {
        settings.interval_ns = 10 * SECOND_NS;
        probe_open(VENDOR_nvidia, "");
        script("nvidia=8 compute=11:100:50 tally=1");
        probe_read();
    }
    const char *entries = format("%s.entries", getenv("SIM_SCRIPT"));
    unlink(entries);
    nvidia_take_calls();
    for (int i = 0; i < reads; i++)
        probe_read();
    const char *made = nvidia_take_calls();
    return (struct nvidia_demand){
        .calls = (double)occurrences(made, "\n") / reads,
        .field_entries =
            strtod(run("awk '{ sum += $1 } END { print sum }' %s", entries), NULL) / reads,
        .process_lists = (double)occurrences(made, "RunningProcesses") / reads};
}
