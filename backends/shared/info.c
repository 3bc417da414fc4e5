#include "backends/shared/info.h"

#include "backends/shared/sysfs.h"

#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"
#define PUNCTUATION " .:_-"

/* Intel's header spells the second so. The last is a version read from a chip that is off the bus.
 */
static const char *const placeholders[] = {"unknown",
                                           "unkown",
                                           "n/a",
                                           "[n/a]",
                                           "na",
                                           "none",
                                           "null",
                                           "not available",
                                           "not specified",
                                           "default string",
                                           "to be filled by o.e.m.",
                                           "255.255.255.255"};

bool info_is_placeholder(const char *text) {
    for (size_t i = 0; i < COUNT_OF(placeholders); i++)
        if (strcasecmp(text, placeholders[i]) == 0)
            return true;
    if (text_starts(text, "0x"))
        text += strlen("0x");
    /* An EEPROM that was never written has all bits set. */
    return !*text || text_made_of(text, "0xX" PUNCTUATION) ||
           text_made_of(text, "fF\xff" PUNCTUATION);
}

void info_take(char info[INFO_SIZE], const char *text, size_t size) {
    char copy[INFO_SIZE];
    text_format(copy, sizeof copy, "%.*s", (int)size, text);
    char *trimmed = copy + strspn(copy, BLANKS);
    for (size_t length = strlen(trimmed); length && strchr(BLANKS, trimmed[length - 1]); length--)
        trimmed[length - 1] = '\0';
    if (!info_is_placeholder(trimmed))
        text_copy(info, INFO_SIZE, trimmed);
}

void info_read(char info[INFO_SIZE], int folder, const char *name) {
    char text[SYSFS_PAGE];
    if (!*info && sysfs_text(folder, name, text, sizeof text) == 0)
        info_take(info, text, sizeof text);
}
