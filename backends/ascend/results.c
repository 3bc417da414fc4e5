#include "backends/ascend/results.h"

#include "backends/ascend/api.h"
#include "backends/shared/library.h"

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
