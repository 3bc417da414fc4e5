#include "plugin/health/xid.h"

enum xid_action { XID_WARN, XID_FAIL, XID_RESET };

/* After NVIDIA's catalogue. Most Xids are a program's own fault, and need no row. */
static const struct xid {
    uint32_t first, last;
    enum xid_action action;
    const char *cause;
} xids[] = {
    {46, 46, XID_RESET, "the GPU stopped processing"},
    {48, 48, XID_RESET, "double-bit ECC error"},
    {62, 62, XID_RESET, "micro-controller halted"},
    {64, 64, XID_RESET, "memory repair failed"},
    {74, 74, XID_FAIL, "NVLink error"}, /* it may be the peer's fault */
    {79, 79, XID_RESET, "fallen off the bus"},
    {95, 95, XID_RESET, "uncontained ECC error"},
    {109, 109, XID_RESET, "context switch timeout"},
    {110, 110, XID_RESET, "security fault"},
    {119, 119, XID_RESET, "GSP timeout"},
    {120, 120, XID_RESET, "GSP error"},
    {136, 136, XID_RESET, "link training failed"},
    {140, 140, XID_RESET, "unrecovered ECC error"},
    {143, 143, XID_RESET, "initialization failed"},
    {144, 150, XID_WARN, "NVLink error"}, /* the record says whether it is fatal */
    {154, 154, XID_WARN, "the driver's advice has changed"},
    {155, 155, XID_RESET, "NVLink software error"},
    {156, 156, XID_RESET, "resource retirement"},
    {158, 158, XID_RESET, "fatal timeout"},
};

void xid_grade(struct event *event) {
    struct xid found = {.action = XID_WARN, .cause = ""};
    for (size_t i = 0; i < COUNT_OF(xids); i++)
        if (event->code >= xids[i].first && event->code <= xids[i].last)
            found = xids[i];
    event->needs_reset |= found.action == XID_RESET;
    event->severity =
        event->needs_reset || found.action == XID_FAIL ? SEVERITY_FAILURE : SEVERITY_WARNING;
    text_copy(event->text, REASON_SIZE, found.cause);
}
