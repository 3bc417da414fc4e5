#include "tests/support/sysfs_trees.h"

#include "tests/support/fake_proc.h"

#include <sys/stat.h>

void put_files(const char *folder, const char *pattern, ...) {
    char words[2048];
    FORMAT_ARGUMENTS(words, pattern);
    for (char *rest = words; *rest;) {
        char *value = text_cut(&rest, ' ');
        const char *name = text_cut(&value, '=');
        for (char *plus; (plus = strchr(value, '+'));)
            *plus = ' ';
        write_file(format("%s/%s", folder, name), "%s\n", value);
    }
}

static void put_link(const char *target, const char *path) {
    write_file(path, "%s", "");
    REQUIRE(unlink(path) == 0 && symlink(target, path) == 0);
}

char *tree_bound_device(const char *bus, const char *driver, const char *name) {
    char *device = scratch("root/sys/devices/%s/port-%s/%s", bus, name, name);
    char *drivers = scratch("root/sys/bus/%s/drivers/%s", bus, driver);
    bool on_pci = strcmp(bus, "pci") == 0;
    write_file(format("%s/uevent", device), "DRIVER=%s\n%s", driver,
               on_pci ? format("PCI_ID=ABCD:643E\nPCI_SLOT_NAME=%s\n", name) : "");
    put_link(device, format("%s/%s", drivers, name));
    put_link(drivers, format("%s/driver", device));
    write_file(format("%s/unbind", drivers), "%s", "");
    return device;
}

char *tree_node(const char *device, const char *class, const char *node) {
    char *folder = format("%s/%s/%s", device, class, node);
    put_link(device, format("%s/device", folder));
    put_link(folder, scratch("root/sys/class/%s/%s", class, node));
    return folder;
}

void tree_zone(unsigned number, const char *type, const char *millidegrees) {
    put_files(scratch("root/sys/class/thermal/thermal_zone%u", number), "type=%s temp=%s", type,
              millidegrees);
}

static void put_pcie_link(const char *device) {
    put_files(device, "current_link_speed=16.0+GT/s+PCIe current_link_width=8 "
                      "max_link_speed=32.0+GT/s+PCIe max_link_width=16 "
                      "../max_link_speed=16.0+GT/s+PCIe ../max_link_width=16");
}

char *nvmap_client(const char *command, unsigned pid, unsigned kib) {
    return format("%-18s %18s %8u %10uK\n", "user", command, pid, kib);
}

void tree_nvmap(const char *clients) {
    write_file(scratch("root/sys/kernel/debug/nvmap/iovmm/clients"),
               "%-18s %18s %8s %11s\n%s%-18s %18s %8s %10uK\n", "CLIENT", "PROCESS", "PID", "SIZE",
               clients, "total", "", "", 0);
}

char *tree_jetson(void) {
    static const char model[] = "Test Orin Kit";
    char *gpu = tree_bound_device("platform", "gk20a", "17000000.gpu");
    put_files(gpu, "load=425 devfreq/17000000.gpu/cur_freq=510000000 "
                   "devfreq/17000000.gpu/max_freq=625000000");
    write_bytes(scratch("root/sys/firmware/devicetree/base/model"), model, sizeof model);
    write_file(scratch("root/etc/nv_tegra_release"), "# R36 (release), REVISION: 4.3, GCID: 1\n");
    tree_zone(0, "cpu-thermal", "70000");
    tree_zone(1, "gpu-thermal", "51500");
    put_files(scratch("root/sys/class/hwmon/hwmon0"), "name=pwmfan in1_label=VDD_GPU");
    put_files(scratch("root/sys/class/hwmon/hwmon1"),
              "name=ina3221 in1_label=VDD_IN in1_input=5000 curr1_input=2000 "
              "in2_label=VDD_CPU_GPU_CV in2_input=5000 curr2_input=800 "
              "in3_label=VDD_SOC in3_input=5000 curr3_input=300");
    tree_nvmap("");
    return gpu;
}

char *tree_tenstorrent(unsigned number, const char *address) {
    char *device = tree_bound_device("pci", "tenstorrent", address);
    char *node = tree_node(device, "tenstorrent", format("tenstorrent!%u", number));
    put_pcie_link(device);
    put_files(node, "tt_card_type=p150a tt_asic_id=12AB00000000000%u tt_aiclk=1350", number);
    put_files(node, "tt_serial=000004033191400%u tt_fw_bundle_ver=19.1.0.0", number);
    put_files(format("%s/hwmon/hwmon4", device), "temp1_input=60500 power1_input=80000000 "
                                                 "power1_max=150000000 in0_input=800 "
                                                 "fan1_input=2500");
    put_files(scratch("root/sys/module/tenstorrent"), "version=2.6.0");
    write_file(scratch("root/proc/driver/tenstorrent/%u/pids", number), "%s", "");
    return node;
}

char *tree_neuron(unsigned number, unsigned minor) {
    char *chip = scratch("root/sys/devices/virtual/neuron_device/neuron%u", number);
    put_files(chip,
              "dev=243:%u info/architecture/device_name=Inferentia2 "
              "info/serial_number=00000000c0ffee%02u",
              number, number);
    put_link(chip, scratch("root/sys/class/neuron_device/neuron%u", number));
    put_files(scratch("root/sys/module/neuron"), "version=2.%u.7.0", minor);
    for (unsigned core = 0; core < 2; core++)
        put_files(format("%s/neuron_core%u/stats", chip, core),
                  "memory_usage/device_mem/total=%u memory_usage/device_mem/present=64 "
                  "%sother_info/nc_time_in_use/total=0",
                  1000 * (core + 1), minor > 30 ? "application/" : "");
    char *counters =
        format("%s/%s", chip, minor > 30 ? "health_status/ecc_counters" : "stats/hardware");
    put_files(counters,
              "mem_ecc_uncorrected=0 mem_ecc_repairable_uncorrected=0 sram_ecc_uncorrected=0");
    if (minor >= 30) {
        put_files(counters, "mem_ecc_corrected=0 sram_ecc_corrected=0");
        put_files(chip,
                  "%shealth_status/unhealthy_components=", minor > 30 ? "" : "stats/hardware/");
    }
    if (minor > 30)
        put_files(scratch("root/sys/class/neuron_device/neuron_soc"), "hbm_capacity=32");
    return chip;
}

char *tree_gaudi(unsigned node, unsigned index) {
    char *device = tree_bound_device("pci", "habanalabs", format("0000:3%u:00.0", index));
    tree_node(device, "accel", format("accel%u", node));
    put_files(scratch("root/sys/class/accel/accel_controlD%u", node), "dev=510:%u", node);
    put_pcie_link(device);
    put_files(device, "status=Operational device_type=GAUDI2 max_power=600000 "
                      "cpucp_ver=hl-gaudi2-1.20.0-fw-58.0.0-sec-9");
    put_files(scratch("root/sys/module/habanalabs"), "version=1.20.0-test");
    return device;
}

void tree_open_node(uint32_t pid, unsigned fd, const char *path, const char *lines) {
    write_file(scratch("root/proc/%u/fdinfo/%u", pid, fd), "pos:\t0\nflags:\t02100002\n%s", lines);
    fake_descriptor(pid, fd, path);
}

/* Gives the number of readings that were lost. */
static size_t compare_with_sound(enum vendor_id vendor, const double *sound, const char *file) {
    size_t lost = 0;
    probe_open(vendor, "");
    const struct sample *sample = probe_sample(0);
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        double value = reading_of(sample, id);
        lost += isnan(value) && !isnan(sound[id]);
        if (!isnan(value) && value != sound[id])
            fail_msg("%s is %g after damage to %s", device_series[id].name, value, file);
    }
    if (sample->state >= STATE_WARNING)
        fail_msg("the device is unwell after damage to %s: %s", file, sample->reason);
    return lost;
}

size_t fail_each_file(enum vendor_id vendor, size_t most_lost) {
    static const char *const damaged[] = {"", "x y\n", "12", "99999999999999999999999\n"};
    double sound[SERIES_COUNT];
    size_t costly = 0;
    probe_open(vendor, "");
    const struct sample *sample = probe_sample(0);
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        sound[id] = reading_of(sample, id);
    char *files = run("find %s -type f -path '*/root/sys/*' -o -type f -path '*/proc/driver/*'",
                      scratch("root"));
    while (*files) {
        const char *file = text_cut(&files, '\n');
        REQUIRE(rename(file, scratch("aside")) == 0);
        size_t lost = compare_with_sound(vendor, sound, file);
        REQUIRE(mkdir(file, 0755) == 0); /* so that read() fails */
        lost = max_u64(lost, compare_with_sound(vendor, sound, file));
        REQUIRE(rmdir(file) == 0);
        for (size_t i = 0; i < COUNT_OF(damaged); i++) {
            write_file(file, "%s", damaged[i]);
            lost = max_u64(lost, compare_with_sound(vendor, sound, file));
        }
        REQUIRE(rename(scratch("aside"), file) == 0);
        if (lost > most_lost)
            fail_msg("damage to %s costs %zu readings", file, lost);
        costly += lost > 0;
    }
    return costly;
}

double sensors_figure(const char *text, const char *label) {
    const char *line = strstr(text, format("\n%s:", label));
    REQUIRE(line);
    char *unit;
    double figure = strtod(line + strlen(label) + 2, &unit);
    if (text_starts(unit, " m"))
        return figure / 1e3;
    return text_starts(unit, " k") ? figure * 1e3 : figure;
}
