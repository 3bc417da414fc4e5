/* Which GPUs there are: those of sysfs and those of Level Zero, joined by their PCI address. */
#include "backends/intel/gpu.h"
#include "backends/shared/info.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* In PCI order. One that leaves is kept, since Level Zero names its devices only once. */
static struct intel_gpu *gpus[MAX_DEVICES];
static size_t gpu_count;

static struct intel_gpu *gpu_at(const char *bus) {
    size_t at = 0;
    while (at < gpu_count && pci_order(gpus[at]->bus, bus) < 0)
        at++;
    if (at < gpu_count && strcmp(gpus[at]->bus, bus) == 0)
        return gpus[at];
    if (gpu_count == MAX_DEVICES)
        report_limit("cards", MAX_DEVICES, "the rest are not read");
    struct intel_gpu *gpu = gpu_count < MAX_DEVICES ? calloc(1, sizeof *gpu) : NULL;
    if (!gpu)
        return NULL;
    for (size_t i = gpu_count++; i > at; i--)
        gpus[i] = gpus[i - 1];
    text_copy(gpu->bus, BUS_SIZE, bus);
    text_copy(gpu->info[INFO_BUS], INFO_SIZE, bus);
    return gpus[at] = gpu;
}

int intel_open_card(const struct intel_gpu *gpu) {
    return *gpu->node ? sysfs_folder("sys/class/drm/%s", gpu->node) : -ENOENT;
}

static void describe_card(struct intel_gpu *gpu, const struct pci_device *pci) {
    char release[64];
    int kernel = sysfs_folder("proc/sys/kernel");
    sysfs_text(kernel, "osrelease", release, sizeof release);
    sysfs_close(kernel);
    text_format(gpu->info[INFO_DRIVER], INFO_SIZE, "%s%s%s", pci->driver, *release ? " " : "",
                release);
    if (!*gpu->info[INFO_MODEL] && pci->id)
        text_format(gpu->info[INFO_MODEL], INFO_SIZE, "Intel %04x:%04x", pci->vendor, pci->id);
}

/* Gives whether the card is awake. */
static bool take_card(const struct card_list *list, uint32_t position) {
    const struct sysfs_card *card = &list->at[position];
    bool xe = strcmp(card->pci.driver, "xe") == 0;
    struct intel_gpu *gpu = gpu_at(card->pci.bus);
    if (!gpu)
        return false;
    if (strcmp(gpu->node, card->node) != 0 || gpu->xe != xe) {
        text_copy(gpu->node, sizeof gpu->node, card->node);
        describe_card(gpu, &card->pci);
        gpu->layout.next_survey = 0;
        gpu->slow_due = true;
        if (gpu->xe != xe)
            gpu->meter = gpu->tile_meter = (struct meter_choice){0};
        gpu->xe = xe;
    }
    gpu->present = true;
    int device = cards_open(list, position);
    bool awake = !pci_suspended(device);
    sysfs_close(device);
    return awake;
}

static l0_result adopt(l0_handle handle) {
    l0_device_properties device = {.stype = L0_DEVICE_PROPERTIES, .core.stype = L0_CORE_PROPERTIES};
    l0_pci_properties pci = {.stype = L0_PCI_PROPERTIES};
    char bus[BUS_SIZE];
    for (size_t i = 0; i < gpu_count; i++)
        if (gpus[i]->handle == handle)
            return L0_SUCCESS;
    l0_result result = L0(zesDeviceGetProperties, handle, &device);
    bool in_survival_mode = result == L0_SURVIVAL_MODE; /* then only its address can be had */
    /* The loader brings in the driver of Intel's NPUs too. */
    if ((result && !in_survival_mode) || device.core.type > L0_TYPE_GPU)
        return result;
    result = L0(zesDevicePciGetProperties, handle, &pci);
    if (result)
        return result;
    if (!pci_format(bus, pci.domain, pci.bus, pci.device, pci.function))
        return L0_UNKNOWN;
    struct intel_gpu *gpu = gpu_at(bus);
    if (!gpu || gpu->handle)
        return gpu ? L0_SUCCESS : L0_UNKNOWN;

    gpu->handle = handle;
    gpu->in_survival_mode = in_survival_mode;
    if (device.tiles > MAX_TILES)
        report_limit("tiles on one GPU", MAX_TILES, "they get no series");
    gpu->tiles = device.tiles > 1 && device.tiles <= MAX_TILES ? device.tiles : 0;
    gpu->integrated = device.core.flags & L0_INTEGRATED;
    gpu->card_speed = pci.max_speed;
    gpu->slow_due = true;
    gpu->counts_bytes = pci.counts_bytes;
    gpu->counts_replays = pci.counts_replays;
    info_take(gpu->info[INFO_MODEL], device.model, sizeof device.model);
    info_take(gpu->info[INFO_MODEL], device.core.name, sizeof device.core.name);
    info_take(gpu->info[INFO_SERIAL], device.serial, sizeof device.serial);
    if (memcmp(device.core.uuid, (uint8_t[16]){0}, sizeof device.core.uuid) != 0)
        format_uuid(gpu->info[INFO_UUID], "", device.core.uuid);
    if (!*gpu->info[INFO_DRIVER])
        info_take(gpu->info[INFO_DRIVER], device.driver, sizeof device.driver);
    return L0_SUCCESS;
}

/* Whether nothing is left to ask for. */
static bool ask_level_zero(struct fault *fault) {
    struct handles devices = {0};
    fault->kind = FAULT_NONE;
    if (!l0_start(fault))
        return false;
    l0_result result = l0_devices(&devices);
    bool settled = l0_status(result) != STATUS_FAILED;
    for (uint32_t i = 0; i < devices.count; i++) {
        l0_result adopted = adopt(devices.at[i]);
        settled &= l0_status(adopted) != STATUS_FAILED;
        result = result ? result : adopted;
    }
    if (result)
        report_fault(fault, result == L0_UNINITIALIZED ? FAULT_ABSENT : FAULT_BROKEN,
                     "Level Zero cannot list its GPUs: %s", l0_explain(result));
    return settled;
}

static void explain_absence(const struct fault *library, const struct fault *sysfs,
                            struct fault *fault) {
    if (library->kind == FAULT_BROKEN || sysfs->kind == FAULT_BROKEN)
        *fault = library->kind == FAULT_BROKEN ? *library : *sysfs;
    else if (sysfs->kind == FAULT_EMPTY)
        *fault = *sysfs;
    else
        report_fault(fault, FAULT_ABSENT, "%s, and %s", sysfs->why,
                     library->kind ? library->why : "Level Zero lists no GPU");
}

uint32_t intel_find_gpus(struct intel_gpu *listed[MAX_DEVICES], struct fault *fault) {
    static bool settled, explained;
    static unsigned cards_at_start;
    static struct fault library;
    static struct card_list cards = {"sys/class/drm", "card", .drivers = {"i915", "xe"}};
    struct fault sysfs = {0};
    bool awake = false;
    for (size_t i = 0; i < gpu_count; i++) {
        if (!gpus[i]->present) /* if it returns, its hwmon will have another number */
            gpus[i]->layout.next_survey = 0;
        gpus[i]->present = false;
    }
    for (uint32_t position = cards_list(&cards, &sysfs); position--;)
        awake |= take_card(&cards, position);
    /* Starting Level Zero wakes every GPU, so it waits until one is awake anyway. */
    if (!settled && (awake || !cards.count)) {
        if (!l0_attempted())
            cards_at_start = cards.count;
        settled = ask_level_zero(&library);
    }
    /* The loader remembers its first look, and a driver or a card may have come since. */
    if (l0_attempted() && awake && (library.kind || cards.count > cards_at_start))
        report_partial();

    uint32_t count = 0;
    for (size_t i = 0; i < gpu_count; i++)
        if (gpus[i]->present || !*gpus[i]->node)
            listed[count++] = gpus[i];
    if (!count)
        explain_absence(&library, &sysfs, fault);
    else if (library.kind && !explained) {
        report_notice("some values will be missing: %s", library.why);
        explained = true;
    }
    return count;
}
