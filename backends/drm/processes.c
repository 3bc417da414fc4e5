/* The clients of a device, and the load that they add up to. */
#include "backends/drm/device.h"
#include "backends/process/drm.h"

#include <math.h>
#include <string.h>

static void consider_render_node(int folder, const char *name, void *owner) {
    char device[32];
    struct pci_device parent;
    if (!text_starts(name, "renderD"))
        return;
    text_join(device, sizeof device, name, '/', "device");
    pci_read(folder, device, &parent);
    if (text_starts(parent.driver, "msm") || strcmp(parent.driver, "mdp4") == 0)
        sysfs_link(folder, device, owner, BUS_SIZE);
}

/* The device that has the nodes; empty if none has. An Adreno's are usually those of the display
 * controller, and rknpu can be built without any. */
static void find_owner(const struct kernel_device *device, int folder, char owner[BUS_SIZE]) {
    *owner = '\0';
    if (sysfs_exists(folder, "drm") || sysfs_exists(folder, "accel"))
        text_copy(owner, BUS_SIZE, device->bound.name);
    else if (strcmp(device->driver->name, "adreno") == 0) {
        int nodes = sysfs_folder("sys/class/drm");
        sysfs_each(nodes, ".", consider_render_node, owner);
        sysfs_close(nodes);
    }
}

/* Profiling costs power, so it is for the operator to switch on. */
static bool is_profiling_off(const struct kernel_device *device, int folder) {
    int64_t mode;
    const struct kernel_driver *driver = device->driver;
    if (!driver->profiling || sysfs_number(folder, "profiling", &mode) != 0 ||
        mode & driver->profiling)
        return false;
    report_notice("%s gives no load until root writes %u to /sys/bus/%s/drivers/%s/%s/profiling",
                  driver->family, driver->profiling, driver->bus, driver->name, device->bound.name);
    return true;
}

/* Whether the driver prints engine times that it may not keep. panfrost does before Linux 6.10,
 * where its switch is in debugfs, and msm does for an Adreno before the 600 series. The models of
 * later ones may be chip ids, which have no dot. */
static bool has_false_times(const struct kernel_device *device, int folder, const char *model) {
    static const char adreno[] = "qcom,adreno-";
    if (device->driver->profiling)
        return !sysfs_exists(folder, "profiling");
    return text_starts(model, "amd,imageon-") ||
           (text_starts(model, adreno) && model[strlen(adreno)] < '6' && strchr(model, '.'));
}

void kernel_device_read_clients(const struct kernel_device *device, int folder,
                                struct sample *sample) {
    char owner[BUS_SIZE];
    find_owner(device, folder, owner);
    if (!*owner)
        return;
    bool untimed = has_false_times(device, folder, sample->info[INFO_MODEL]);
    bool summed = !untimed && !device->driver->read_load && needed(sample, SERIES_UTILIZATION) &&
                  !is_profiling_off(device, folder);
    drm_report(sample, owner, summed);
    for (size_t i = 0; untimed && i < sample->process_count; i++)
        sample->processes[i].utilization = NAN;
    /* A driver that times nobody would otherwise show a load only while it has no clients. */
    if (summed && !drm_times_engines(owner))
        sample->readings[SERIES_UTILIZATION] = (struct reading){0};
}
