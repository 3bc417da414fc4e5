/* The jetson backend: the one GPU of a Tegra module, under the nvgpu driver. */
#include "backends/jetson/jetson.h"
#include "backends/shared/cards.h"
#include "backends/shared/hwmon.h"
#include "backends/shared/soc.h"

#include <stdlib.h>
#include <string.h>

#define DRIVER "gk20a" /* on every chip */

static struct bound_device gpu;

static uint32_t list_gpu(struct fault *fault) {
    size_t count = bound_list("platform", DRIVER, &gpu, 1);
    if (!count)
        report_fault(fault, FAULT_ABSENT, "no GPU under %s/sys/bus/platform/drivers/" DRIVER,
                     settings.sysroot);
    return (uint32_t)count;
}

/* "# R38 (release), REVISION: 2.0, ..." is 38.2.0. */
static void find_release(int root, char release[INFO_SIZE]) {
    static const char key[] = "REVISION: ";
    char text[INFO_SIZE];
    soc_property(root, "etc/nv_tegra_release", text);
    char *revision = strstr(text, key);
    if (!revision || !text_starts(text, "# R"))
        return;
    revision += strlen(key);
    text_format(release, INFO_SIZE, "%lu.%s", strtoul(text + 3, NULL, 10),
                text_cut(&revision, ','));
}

static void identify_gpu(struct sample *sample) {
    int root = sysfs_folder(".");
    bound_identify(&gpu, sample);
    soc_property(root, "sys/firmware/devicetree/base/model", sample->info[INFO_MODEL]);
    find_release(root, sample->info[INFO_DRIVER]);
    sysfs_close(root);
}

/* The GPU gates itself whenever it idles. It then gives a load of 0, and stays off. */
static void read_gpu(struct sample *sample) {
    static const struct sensor_file load[] = {{"load", 0.1, SERIES_UTILIZATION, 0}, {0}};
    int device = sysfs_folder("sys/bus/platform/drivers/" DRIVER "/%s", gpu.name);
    sample->shares_memory = true;
    sensors_read(device, load, sample, NULL);
    soc_read_clocks(device, sample);
    sysfs_close(device);
    soc_read_temperature("gpu", sample);
    jetson_read_power(sample);
    jetson_read_processes(sample);
}

const struct backend jetson_backend = {
    .list = list_gpu,
    .identify = identify_gpu,
    .read = read_gpu,
};
