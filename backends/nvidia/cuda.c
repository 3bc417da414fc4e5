#include "backends/nvidia/cuda.h"

#include "backends/nvidia/bus.h"
#include "backends/nvidia/cuda_api.h"
#include "backends/shared/library.h"

#include <stdlib.h>
#include <string.h>

#define READS_PER_ATTEMPT 60
#define CUDA(name, ...) (cuda.name ? cuda.name(__VA_ARGS__) : CUDA_NO_SYMBOL)

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define AS_POINTER(name, parameters) cu_result(*name) parameters;
static struct { CUDA_FUNCTIONS(AS_POINTER) } cuda;

#define AS_SYMBOL(name, parameters) {"cu" #name, &cuda.name},
static const struct symbol symbols[] = {CUDA_FUNCTIONS(AS_SYMBOL)};

static struct cuda_card {
    cu_device device;
    char key[KEY_SIZE]; /* the one that NVML's view of it has; empty until known */
    char model[INFO_SIZE], uuid[INFO_SIZE];
    bool is_instance; /* under MIG, CUDA shows an instance in place of the GPU */
    bool judged, integrated;
    size_t total_bytes;
    cu_context context;
} cards[MAX_DEVICES];
static uint32_t card_count;
static bool started;

void cuda_prepare(void) {
    unsetenv("CUDA_VISIBLE_DEVICES");
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
    setenv("CUDA_FORCE_PRELOAD_LIBRARIES", "0", 1);
}

static enum status status_of(cu_result result) {
    if (result == CUDA_NO_SYMBOL || result == CUDA_UNSUPPORTED)
        return STATUS_UNSUPPORTED;
    if (result == CUDA_DENIED)
        return STATUS_DENIED;
    return result ? STATUS_FAILED : STATUS_VALUE;
}

static void report_broken(struct fault *fault, const char *what, cu_result result) {
    report_fault(fault, FAULT_BROKEN, "NVML (%s) is missing, and CUDA %s (CUDA code %u). %s",
                 option("Library"), what, result,
                 result == CUDA_MISMATCH
                     ? "Driver and library versions differ: reboot, or reload the nvidia modules"
                     : "Install NVML, and look for NVRM in the kernel log");
}

bool cuda_open(struct fault *fault) {
    struct fault own = {0};
    if (!started && library_open(option("CudaLibrary"), symbols, COUNT_OF(symbols), "", &own)) {
        cu_result result = CUDA(Init, 0);
        started = !result;
        if (result && result != CUDA_NO_DEVICE && result != CUDA_IS_STUB)
            report_broken(&own, "will not start", result);
    }
    if (started || own.kind == FAULT_BROKEN)
        *fault = own;
    return started;
}

uint32_t cuda_list(struct fault *fault) {
    int count = 0;
    cu_result result = CUDA(DeviceGetCount, &count);
    if (result || count < 0)
        report_broken(fault, "cannot list its GPUs", result);
    else if (count > MAX_DEVICES)
        report_fault(fault, FAULT_BROKEN,
                     "CUDA lists %d GPUs; the limit is %d. Try another version of the driver",
                     count, MAX_DEVICES);
    else if (count == 0)
        report_fault(fault, FAULT_ABSENT,
                     "NVML is missing, and CUDA lists no GPU. Look for NVRM in the kernel log");
    return card_count = fault->kind ? 0 : (uint32_t)count;
}

static cu_result find_key(struct cuda_card *card) {
    int ordinal = (int)(card - cards);
    char text[32] = "", *at = text;
    if (*card->key)
        return 0;
    cu_result result = CUDA(DeviceGet, &card->device, ordinal);
    if (result)
        return result;
    result = CUDA(DeviceGetPCIBusId, text, sizeof text - 2, card->device);
    if (status_of(result) == STATUS_UNSUPPORTED) {
        text_format(card->key, KEY_SIZE, "index-%d", ordinal);
        return 0;
    }
    unsigned numbers[4];
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = (unsigned)strtoul(at + (i && *at), &at, 16);
    if (!result)
        pci_format(card->key, numbers[0], numbers[1], numbers[2], numbers[3]);
    return result;
}

static void find_model(struct cuda_card *card) {
    char name[INFO_SIZE] = "";
    if (*card->model || CUDA(DeviceGetName, name, sizeof name - 1, card->device))
        return;
    char *profile = strstr(name, " MIG ");
    card->is_instance = profile;
    if (profile)
        *profile = '\0';
    text_copy(card->model, INFO_SIZE, name);
}

/* Spelt as NVML does. */
static void find_uuid(struct cuda_card *card) {
    cu_uuid uuid;
    if (*card->uuid || !*card->model || card->is_instance)
        return;
    cu_result result = CUDA(DeviceGetUuid_v2, &uuid, card->device);
    if (status_of(result) == STATUS_UNSUPPORTED)
        result = CUDA(DeviceGetUuid, &uuid, card->device);
    if (!result)
        format_uuid(card->uuid, "GPU-", (const uint8_t *)uuid.bytes);
}

static void report_lost(struct sample *sample, cu_result result) {
    report_state(sample, STATE_LOST, "CUDA gave error %u. Look for NVRM in the kernel log", result);
}

void cuda_identify(struct sample *sample) {
    struct cuda_card *card = &cards[sample->position];
    cu_result result = find_key(card);
    if (result) {
        report_lost(sample, result);
        return;
    }
    if (bus_suspended(card->key))
        sample->state = STATE_ASLEEP;
    else {
        find_model(card);
        find_uuid(card);
    }
    text_copy(sample->key, KEY_SIZE, card->key);
    text_copy(sample->info[INFO_BUS], INFO_SIZE, strchr(card->key, ':') ? card->key : "");
    text_copy(sample->info[INFO_MODEL], INFO_SIZE, card->model);
    text_copy(sample->info[INFO_UUID], INFO_SIZE, card->uuid);
}

static cu_result find_total(struct cuda_card *card) {
    int integrated = 1;
    size_t total_bytes = 0;
    if (card->judged)
        return 0;
    cu_result result = CUDA(DeviceGetAttribute, &integrated, CUDA_INTEGRATED, card->device);
    if (!result && !integrated)
        result = CUDA(DeviceTotalMem_v2, &total_bytes, card->device);
    card->integrated = integrated;
    card->total_bytes = total_bytes;
    card->judged =
        !result && (integrated == 1 || series_in_range(SERIES_MEMORY_TOTAL, (double)total_bytes));
    return result;
}

static void release_context(struct cuda_card *card) {
    if (card->context && cuda.DevicePrimaryCtxRelease_v2)
        cuda.DevicePrimaryCtxRelease_v2(card->device);
    card->context = NULL;
}

static void read_used(struct cuda_card *card, struct sample *sample) {
    size_t free_bytes = 0, total_bytes = 0;
    cu_context context = card->context;
    cu_result result = context ? 0 : CUDA(DevicePrimaryCtxRetain, &context, card->device);
    if (!result) {
        card->context = context;
        result = CUDA(CtxSetCurrent, context);
    }
    if (!result)
        result = CUDA(MemGetInfo_v2, &free_bytes, &total_bytes);
    if (!result)
        report_value(sample, SERIES_MEMORY_USED, (double)card->total_bytes - (double)free_bytes);
    else
        release_context(card);
    report_status(sample, SERIES_MEMORY_USED, status_of(result));
}

/* Gives the result of the one call that is always made, which shows that the GPU still answers. */
static cu_result read_card(struct cuda_card *card, struct sample *sample) {
    int mode = -1;
    cu_result answer = CUDA(DeviceGetAttribute, &mode, CUDA_COMPUTE_MODE, card->device);
    /* In an exclusive mode, our context would be the only one allowed. */
    bool shared = !answer && mode == CUDA_MODE_SHARED;
    if (!shared)
        release_context(card);
    if (!group_wanted(GROUP_MEMORY) || !*card->model || card->is_instance)
        return answer;
    cu_result result = find_total(card);
    report_status(sample, SERIES_MEMORY_TOTAL, status_of(result));
    if (result || card->integrated)
        return answer;
    report_value(sample, SERIES_MEMORY_TOTAL, (double)card->total_bytes);
    if (shared && strcmp(option("CudaContext"), "true") == 0)
        read_used(card, sample);
    return answer;
}

void cuda_read(struct sample *sample) {
    cu_result result = read_card(&cards[sample->position], sample);
    if (status_of(result) == STATUS_FAILED)
        report_lost(sample, result);
}

void cuda_add_memory(struct sample *sample) {
    static unsigned wait;
    struct fault fault = {0};
    /* Starting CUDA wakes every GPU. */
    if (!card_count && !wait-- &&
        (bus_list()->suspended || !cuda_open(&fault) || !cuda_list(&fault)))
        wait = READS_PER_ATTEMPT;
    for (struct cuda_card *card = cards; card < cards + card_count; card++)
        if (!find_key(card) && strcmp(card->key, sample->key) == 0) {
            find_model(card);
            read_card(card, sample);
            return;
        }
}

void cuda_close(void) {
    for (size_t i = 0; i < COUNT_OF(cards); i++)
        if (cards[i].context)
            release_context(&cards[i]);
}
