#include "plugin/health/xid.h"

enum xid_action { XID_WARN, XID_FAIL, XID_RESET, XID_RESET_UNLESS_SURVIVED };

/* The driver names the process whose channel had the error. For an error of the whole GPU it names
 * whoever was calling it then, which is often a monitor. */
enum xid_scope { OF_CHANNEL, OF_GPU };

#define PROGRAM "; usually the program's fault"
#define HARDWARE "; the hardware's fault"
#define FIRMWARE "; the fault of the driver or firmware"

/* After NVIDIA's catalogue. Any other is a warning. */
static const struct xid {
    uint32_t first, last;
    enum xid_action action;
    enum xid_scope scope;
    const char *cause;
} xids[] = {
    {8, 8, XID_WARN, OF_CHANNEL, "a kernel ran for too long" PROGRAM},
    {11, 11, XID_WARN, OF_CHANNEL, "invalid commands" PROGRAM},
    {13, 13, XID_WARN, OF_CHANNEL, "a kernel raised an exception" PROGRAM},
    {25, 25, XID_WARN, OF_CHANNEL, "invalid commands" PROGRAM},
    {31, 31, XID_WARN, OF_CHANNEL, "access to an invalid address" PROGRAM},
    {32, 32, XID_WARN, OF_CHANNEL, "corrupt commands; usually the fault of PCIe or the driver"},
    {43, 43, XID_WARN, OF_CHANNEL, "a program was stopped after an error" PROGRAM},
    {45, 45, XID_WARN, OF_CHANNEL, "cleanup after a kill or an earlier Xid; no fault in itself"},
    {46, 46, XID_RESET, OF_GPU, "the GPU stopped processing; not the program's fault"},
    {48, 48, XID_RESET, OF_CHANNEL, "double-bit ECC error" HARDWARE},
    {61, 61, XID_WARN, OF_GPU, "micro-controller warning" FIRMWARE},
    {62, 62, XID_RESET, OF_GPU, "micro-controller halted; not the program's fault"},
    {63, 63, XID_WARN, OF_GPU, "bad memory is to be replaced at the next reset" HARDWARE},
    {64, 64, XID_RESET, OF_GPU, "memory repair failed" HARDWARE},
    {68, 68, XID_WARN, OF_CHANNEL, "video decoder error; the fault of its input or the driver"},
    {69, 69, XID_WARN, OF_CHANNEL, "invalid engine command; the program's or the driver's fault"},
    {74, 74, XID_FAIL, OF_GPU, "NVLink error; the hardware's fault, at either end of the link"},
    {79, 79, XID_RESET, OF_GPU, "fallen off the bus" HARDWARE},
    {92, 92, XID_WARN, OF_GPU, "many corrected ECC errors" HARDWARE},
    {94, 94, XID_WARN, OF_CHANNEL, "contained ECC error" HARDWARE ", so run the job again"},
    {95, 95, XID_RESET, OF_CHANNEL, "uncontained ECC error" HARDWARE},
    {109, 109, XID_RESET_UNLESS_SURVIVED, OF_CHANNEL,
     "context switch timeout; " PERHAPS_THE_PROGRAMS},
    {110, 110, XID_RESET, OF_GPU, "security fault" HARDWARE},
    {119, 119, XID_RESET, OF_GPU, "GSP timeout" FIRMWARE},
    {120, 120, XID_RESET, OF_GPU, "GSP error" FIRMWARE},
    {121, 121, XID_WARN, OF_GPU, "corrected errors on the link to the CPU" HARDWARE},
    {136, 136, XID_RESET, OF_GPU, "link training failed" HARDWARE},
    {137, 137, XID_WARN, OF_CHANNEL, "illegal access to a peer's memory" PROGRAM},
    {140, 140, XID_RESET, OF_GPU, "unrecovered ECC error" HARDWARE},
    {143, 143, XID_RESET, OF_GPU, "initialization failed" HARDWARE},
    {144, 150, XID_WARN, OF_GPU, "NVLink error" HARDWARE}, /* the record says if it is fatal */
    {154, 154, XID_WARN, OF_GPU, "the driver's advice has changed"},
    {155, 155, XID_RESET, OF_GPU, "NVLink software error" FIRMWARE},
    {156, 156, XID_RESET, OF_GPU, "resource retirement" HARDWARE},
    {158, 158, XID_RESET, OF_GPU, "fatal timeout; not the program's fault"},
    {175, 175, XID_WARN, OF_GPU, "memory subsystem error" HARDWARE},
};

static struct xid find(uint32_t code) {
    for (size_t i = 0; i < COUNT_OF(xids); i++)
        if (code >= xids[i].first && code <= xids[i].last)
            return xids[i];
    return (struct xid){.action = XID_WARN, .scope = OF_CHANNEL, .cause = ""};
}

void xid_grade(struct event *event) {
    struct xid found = find(event->code);
    event->needs_reset |= found.action >= XID_RESET;
    event->severity = SEVERITY_WARNING;
    if (event->needs_reset || found.action == XID_FAIL)
        event->severity = SEVERITY_FAILURE;
    if (found.scope == OF_GPU)
        event->pid = 0;
    text_copy(event->text, REASON_SIZE, found.cause);
}

bool xid_is_often_survived(uint32_t code) {
    return find(code).action == XID_RESET_UNLESS_SURVIVED;
}
