/* The drm backend: the kernel's other GPUs and NPUs. It opens no node, which could wake one. */
#include "backends/drm/device.h"
#include "backends/process/drm.h"
#include "backends/shared/soc.h"

#include <string.h>

static const struct sensor_file ivpu_files[] = {
    {"npu_memory_utilization", 1, SERIES_MEMORY_USED, 0},
    {"npu_current_frequency_mhz", 1e6, SERIES_CLOCK_CORE, 0},
    {"npu_max_frequency_mhz", 1e6, SERIES_CLOCK_CORE_MAX, ZERO_IS_ABSENT},
    {0},
};

static const struct sensor_file nouveau_hwmon[] = {
    {"temp1_input", 1e-3, SERIES_TEMP_CORE, NEGATIVE_IS_ERROR},
    {"power1_input", 1e-6, SERIES_POWER, NEGATIVE_IS_ERROR},
    {"in0_input", 1e-3, SERIES_VOLTAGE, NEGATIVE_IS_ERROR},
    {"fan1_input", 1, SERIES_FAN_RPM, NEGATIVE_IS_ERROR},
    {0},
};

/* Each also needs its place in vendor_signs. */
static const struct kernel_driver drivers[] = {
    {"ivpu", "pci", "intel_vpu", "Intel NPU", .files = ivpu_files, .read_load = ivpu_read_load},
    /* Each read of its hwmon files makes amd_pmf allocate 512 bytes that it does not free. */
    {"amdxdna", "pci", "amdxdna", .model = "AMD XDNA"},
    {"nouveau", "pci", "nouveau", "NVIDIA", .hwmon = nouveau_hwmon, .discrete = true},
    {"v3d", "platform", "v3d", .read_load = v3d_read_load},
    {"panfrost", "platform", "panfrost", .zone = "gpu", .profiling = 1},
    {"panthor", "platform", "panthor", .zone = "gpu", .profiling = 2},
    {"adreno", "platform", "adreno", .zone = "gpu"},
    {"rknpu", "platform", "RKNPU", .zone = "npu", .read_load = rknpu_read_load},
};

static struct kernel_device devices[MAX_DEVICES];
static uint32_t count;

static void add_devices(const struct kernel_driver *driver) {
    static struct bound_device bound[MAX_DEVICES];
    size_t found = bound_list(driver->bus, driver->name, bound, MAX_DEVICES - count);
    for (unsigned i = 0; i < found; i++) {
        struct kernel_device *device = &devices[count++];
        if (device->driver != driver || strcmp(device->bound.name, bound[i].name) != 0)
            *device = (struct kernel_device){.driver = driver, .bound = bound[i]};
        device->index = i;
    }
}

static uint32_t list_devices(struct fault *fault) {
    char names[WHY_SIZE] = "";
    count = 0;
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        add_devices(&drivers[i]);
        text_list_add(names, sizeof names, drivers[i].name);
    }
    if (count)
        drm_refresh();
    else
        report_fault(fault, FAULT_ABSENT, "no device under %s/sys/bus has one of the drivers %s",
                     settings.sysroot, names);
    return count;
}

static int open_device(const struct kernel_device *device) {
    return sysfs_folder("sys/bus/%s/drivers/%s/%s", device->driver->bus, device->driver->name,
                        device->bound.name);
}

static void identify_device(struct sample *sample) {
    const struct kernel_device *device = &devices[sample->position];
    char *model = sample->info[INFO_MODEL];
    int folder = open_device(device);
    bound_identify(&device->bound, sample);
    text_format(sample->label, LABEL_SIZE, "%s-%u", device->driver->family, device->index);
    if (!device->driver->model)
        soc_property(folder, "of_node/compatible", model);
    else if (sysfs_text(folder, "vbnv", model, INFO_SIZE) != 0)
        text_format(model, INFO_SIZE, "%s %04x", device->driver->model, device->bound.pci.id);
    if (device->driver->discrete && pci_suspended(folder))
        sample->state = STATE_ASLEEP;
    sysfs_close(folder);
}

/* Nothing links a thermal zone to a device, so it must be the only one that the zone could mean. */
static bool has_own_zone(const struct kernel_driver *driver) {
    unsigned claims = 0;
    for (uint32_t i = 0; driver->zone && i < count; i++)
        claims += devices[i].driver->zone && strcmp(devices[i].driver->zone, driver->zone) == 0;
    return claims == 1;
}

/* All but the discrete suspend between jobs. Their counters go on, so they never count as asleep.
 */
static void read_device(struct sample *sample) {
    struct kernel_device *device = &devices[sample->position];
    const struct kernel_driver *driver = device->driver;
    if (sample->state == STATE_ASLEEP)
        return;
    int folder = open_device(device);
    sample->shares_memory = !driver->discrete;
    if (driver->read_load && (group_wanted(GROUP_UTILIZATION) || group_wanted(GROUP_ENGINES)))
        driver->read_load(device, folder, sample);
    if (driver->files)
        sensors_read(folder, driver->files, sample, NULL);
    if (driver->hwmon)
        hwmon_read(folder, driver->hwmon, sample, NULL);
    if (has_own_zone(driver))
        soc_read_temperature(driver->zone, sample);
    soc_read_clocks(folder, sample);
    kernel_device_read_clients(device, folder, sample);
    sysfs_close(folder);
}

const struct backend drm_backend = {
    .list = list_devices,
    .identify = identify_device,
    .read = read_device,
};
