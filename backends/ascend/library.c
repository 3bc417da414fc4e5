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
