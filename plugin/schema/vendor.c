#include "plugin/schema/vendor.h"

#include "plugin/schema/text.h"

#include <string.h>
#include <strings.h>

#define AS_ROW(name, owner, timeout_s, privilege, ...) \
    {#name, VENDOR_##owner, timeout_s, privilege, {__VA_ARGS__}},
const struct vendor vendors[VENDOR_COUNT] = {VENDORS(AS_ROW)};

#define SIGNS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define PCI "sys/bus/pci/drivers/"
#define PLATFORM "sys/bus/platform/drivers/"

const char *const *const vendor_signs[VENDOR_COUNT] = {
    [VENDOR_jetson] = SIGNS(PLATFORM "gk20a"),
    [VENDOR_drm] =
        SIGNS(PCI "intel_vpu", PCI "amdxdna", PCI "nouveau", PLATFORM "v3d", PLATFORM "panfrost",
              PLATFORM "panthor", PLATFORM "adreno", PLATFORM "RKNPU"),
    [VENDOR_tenstorrent] = SIGNS("sys/class/tenstorrent"),
    [VENDOR_neuron] = SIGNS("sys/class/neuron_device"),
    [VENDOR_gaudi] = SIGNS("sys/module/habanalabs"),
};

#define DEVICE_SIGNS(...) ((const struct device_sign[]){__VA_ARGS__, {NULL, NULL}})
#define DRM_CARD(driver) \
    { "sys/class/drm/card*/device/uevent", "DRIVER=" driver "\n" }
#define BOUND(driver) \
    { PCI driver "/*:*", NULL }

/* dxg is the device of WSL. An Ascend SoC is not on PCI. */
const struct device_sign *const vendor_device_signs[VENDOR_COUNT] = {
    [VENDOR_nvidia] = DEVICE_SIGNS(BOUND("nvidia"), {"dev/nvidia*", NULL}, {"dev/dxg", NULL}),
    [VENDOR_amd] = DEVICE_SIGNS(DRM_CARD("amdgpu")),
    [VENDOR_intel] = DEVICE_SIGNS(DRM_CARD("i915"), DRM_CARD("xe"), BOUND("i915"), BOUND("xe")),
    [VENDOR_ascend] = DEVICE_SIGNS(BOUND("devdrv_device_driver"), {"dev/davinci*", NULL}),
    [VENDOR_amd_counters] = DEVICE_SIGNS(DRM_CARD("amdgpu")),
};

/* Some cards have a variant of vfio-pci, such as nvgrace_gpu_vfio_pci. */
bool driver_keeps_for_guests(const char *driver) {
    return strstr(driver, "vfio") || strcmp(driver, "pci-stub") == 0;
}

enum vendor_id vendor_find(const char *name) {
    enum vendor_id id = 0;
    while (id < VENDOR_COUNT && strcasecmp(vendors[id].name, name) != 0)
        id++;
    return id;
}

size_t vendor_option_find(const struct vendor *vendor, const char *name) {
    for (size_t i = 0; i < MAX_OPTIONS && vendor->options[i].name; i++)
        if (strcasecmp(vendor->options[i].name, name) == 0)
            return i;
    return MAX_OPTIONS;
}

const char *vendor_option_check(const struct vendor_option *option, const char *value) {
    bool absolute = *value == '/';
    if (option->kind == OPTION_PATH && !absolute)
        return "an absolute path";
    /* A relative path would load code, as root, from collectd's working directory. */
    if (option->kind == OPTION_LIBRARY && !absolute && (!*value || strchr(value, '/')))
        return "a soname or an absolute path";
    if (option->kind == OPTION_NAMES && !text_made_of(value, LETTERS DIGITS "_[] "))
        return "names of counters, such as SQ_WAVES or TCC_HIT[0]";
    if (option->kind == OPTION_FLAG && strcmp(value, "true") != 0 && strcmp(value, "false") != 0)
        return "true or false";
    return NULL;
}

void vendor_list(char *list, size_t size) {
    *list = '\0';
    for (size_t i = 0; i < VENDOR_COUNT; i++)
        text_list_add(list, size, vendors[i].name);
}

void vendor_option_list(const struct vendor *vendor, char *list, size_t size) {
    for (size_t i = 0; i < MAX_OPTIONS && vendor->options[i].name; i++)
        text_list_add(list, size, vendor->options[i].name);
}
