#include "backends/ascend/library.h"

#include "backends/shared/library.h"

struct dcmi dcmi;

#define AS_SYMBOLS(name, symbol, symbol_v2, ...) \
    {#symbol, &dcmi.name}, {#symbol_v2, &dcmi.name##_v2},
#define AS_SYMBOL(name, symbol, ...) {#symbol, &dcmi.name},
static const struct symbol symbols[] = {NPU_CHIP_FUNCTIONS(AS_SYMBOLS)
                                            NPU_OTHER_FUNCTIONS(AS_SYMBOL)};

static const char *const usual_places[] = {
    "libdcmi.so",
    "/usr/local/Ascend/driver/lib64/driver/libdcmi.so",
    "/usr/local/dcmi/libdcmi.so",
};

#define SMI_UNKNOWN_BOARD (-9005)

static const struct meaning meanings[] = {
    {NPU_OK, STATUS_VALUE, "no error"},
    {NPU_NOT_SUPPORTED, STATUS_UNSUPPORTED, "not supported by this driver. Upgrade it"},
    /* What a driver says to a kind of load or clock that is newer than it is. */
    {NPU_BAD_ARGUMENT, STATUS_UNSUPPORTED, "the driver does not know this call. Upgrade it"},
    {NPU_NOT_PERMITTED, STATUS_DENIED,
     "permission denied. Run as root, or join the driver's group (usually HwHiAiUser)"},
    {NPU_NOT_IN_CONTAINER, STATUS_DENIED,
     "not allowed in this container. Run on the host, or in a privileged one"},
    {NPU_INTERNAL, STATUS_FAILED,
     "internal error. Check that the driver is loaded, that this user may open /dev/davinci*, and "
     "that no other container holds the device"},
    {NPU_OCCUPIED, STATUS_FAILED,
     "another container holds the device. Run on the host, or in a privileged container"},
    {NPU_TIMEOUT, STATUS_FAILED, "the chip does not answer. Look in the kernel log"},
    {NPU_BAD_DEVICE, STATUS_FAILED, "the driver does not know the chip. Look in the kernel log"},
    {NPU_NO_DEVICE, STATUS_FAILED, "the chip is gone. Look in the kernel log; it may need a reset"},
    {NPU_NOT_READY, STATUS_FAILED,
     "the driver is not ready yet. If this lasts, look in the kernel log"},
    {NPU_UPGRADING, STATUS_FAILED, "the firmware is being upgraded. Wait until that has ended"},
    {SMI_UNKNOWN_BOARD, STATUS_FAILED,
     "the board is not recognised, as in a container with only some of its devices. Run on the "
     "host"},
    {0, STATUS_FAILED, "the driver gave an error. Look in the kernel log"},
};

enum status dcmi_status(int result) {
    return MEANING(meanings, result)->status;
}

const char *dcmi_explain(int result) {
    static char text[REASON_SIZE];
    text_format(text, sizeof text, "%s (code %d)", MEANING(meanings, result)->text, result);
    return text;
}

static bool load(const char *name, struct fault *fault) {
    *fault = (struct fault){0};
    return library_open(name, symbols, COUNT_OF(symbols), "", fault);
}

static bool find(struct fault *fault) {
    if (*option("Library"))
        return load(option("Library"), fault);
    for (size_t i = 0; i < COUNT_OF(usual_places); i++)
        if (load(usual_places[i], fault) || fault->kind == FAULT_BROKEN)
            break;
    return !fault->kind;
}

void dcmi_open(struct fault *fault) {
    if (!find(fault))
        return;
    if (!dcmi.init && !dcmi.init_v2) {
        report_fault(fault, FAULT_BROKEN,
                     "the library lacks dcmi_init. Check that Library names libdcmi.so");
        return;
    }
    /* Older chips get a library with the v2 symbols too, so only v1's refusal tells. */
    int result = dcmi.init ? dcmi.init() : NPU_NOT_SUPPORTED;
    dcmi.v2 = result == NPU_NOT_SUPPORTED && dcmi.init_v2;
    if (dcmi.v2)
        result = dcmi.init_v2();
    if (result)
        report_fault(fault, FAULT_BROKEN, "DCMI will not start: %s", dcmi_explain(result));
}

enum status dcmi_result(struct chip *chip, struct sample *sample, int result) {
    enum status status = dcmi_status(result);
    if (result == NPU_NO_DEVICE)
        report_state(sample, STATE_LOST, "%s", dcmi_explain(result));
    if (status == STATUS_FAILED)
        chip->failure = result;
    chip->answered |= status == STATUS_VALUE;
    return status;
}
