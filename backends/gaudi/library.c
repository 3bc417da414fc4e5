/* Starting libhlml, and what its results mean. */
#include "backends/shared/library.h"

#include "backends/gaudi/card.h"

struct hlml_functions hlml;

static enum { UNTRIED, MISSING, BROKEN, STARTED } library;

static void start(void) {
#define AS_SYMBOL(name, ...) {"hlml_" #name, &hlml.name},
    static const struct symbol symbols[] = {HLML_FUNCTIONS(AS_SYMBOL)};
    struct fault fault = {0};
    if (library_open(option("Library"), symbols, COUNT_OF(symbols),
                     "Install the package that has hl-smi, or set Library", &fault)) {
        hl_result result = HL_NOT_SUPPORTED;
        if (hlml.init && hlml.device_get_handle_by_pci_bus_id)
            result = hlml.init();
        if (result == HL_SUCCESS || result == HL_ALREADY_INITIALIZED) {
            library = STARTED;
            return;
        }
        report_fault(&fault, FAULT_BROKEN, "libhlml does not start (error %u). See if hl-smi works",
                     result);
    }
    library = fault.kind == FAULT_ABSENT ? MISSING : BROKEN;
    report_notice("only what sysfs has is read: %s", fault.why);
}

bool hlml_open(void) {
    if (library == UNTRIED)
        start();
    if (library == BROKEN)
        report_partial();
    return library == STARTED;
}

void hlml_close(void) {
    if (library == STARTED && hlml.shutdown)
        hlml.shutdown();
}

enum status gaudi_status(struct gaudi_card *card, hl_result result) {
    if (result == HL_TIMEOUT || result == HL_LOST)
        card->silence = result;
    if (result == HL_SUCCESS)
        return STATUS_VALUE;
    return result == HL_NOT_SUPPORTED ? STATUS_UNSUPPORTED : STATUS_FAILED;
}
