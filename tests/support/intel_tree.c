#include "tests/support/intel_tree.h"

void intel_card(unsigned node, const char *driver, const char *bus) {
    write_file(scratch("root/sys/class/drm/card%u/device/uevent", node),
               "DRIVER=%s\nPCI_CLASS=38000\nPCI_ID=8086:0BD5\nPCI_SLOT_NAME=%s\n", driver, bus);
}

void intel_files(unsigned node, const char *folder, const char *words) {
    for (char *rest = format("%s", words); *rest;) {
        char *value = text_cut(&rest, ' ');
        const char *name = text_cut(&value, '=');
        write_file(scratch("root/sys/class/drm/card%u/%s/%s", node, folder, name), "%s\n", value);
    }
}

const struct sample *intel_read_at(double clock_s, const char *words) {
    script("intel=1 clock=%g %s", clock_s, words);
    return probe_sample(0);
}

const struct sample *intel_second_read(const char *words) {
    probe_open(VENDOR_intel, "");
    intel_read_at(100, words);
    return intel_read_at(110, words);
}
