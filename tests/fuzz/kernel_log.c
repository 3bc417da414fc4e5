/* A record of the kernel log. Users choose the process names in it, and root can write whole lines.
 */
#include "plugin/health/kernel_text.h"
#include "tests/fuzz/fuzz.h"

static struct kernel_record parse(const char *before, const uint8_t *data, size_t size,
                                  const char *after) {
    struct kernel_record record;
    char *text = text_around(before, data, size, after);
    CHECK(kernel_text_parse(text, &record) || !*before);
    free(text);
    if (record.meaning != MEANS_NOTHING)
        CHECK(is_printable(record.event.key, KEY_SIZE) &&
              is_printable(record.event.text, REASON_SIZE) && record.event.kernel_us);
    return record;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    parse("", data, size, "");
    parse("4,1,1,-;", data, size, "");
    CHECK(parse("12,1,1,-;", data, size, "").meaning == MEANS_NOTHING);

    struct kernel_record named =
        parse("4,1,1,-;NVRM: Xid (PCI:0000:01:00): 145, pid=7, name=", data,
              strnlen((const char *)data, size), ", RLW Nonfatal XC0 i0 Link 13");
    CHECK(named.vendor == VENDOR_nvidia && named.event.code == 145 && !named.event.pid);
    CHECK(!named.event.needs_reset && strcmp(named.event.key, "0000:01:00") == 0);
    return 0;
}
