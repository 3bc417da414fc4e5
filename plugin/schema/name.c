#include "plugin/schema/name.h"

#include "plugin/schema/text.h"

#include <string.h>

bool name_is_reserved(const char *name) {
    static const char *const reserved[] = {NAME_IDLE, NAME_UNKNOWN, NAME_OTHER, NAME_NONE};
    for (size_t i = 0; *name == '_' && i < COUNT_OF(reserved); i++)
        if (strcmp(name, reserved[i]) == 0)
            return true;
    return false;
}

static void build(char name[NAME_SIZE], const char *prefix, const char *text, bool keep_dash) {
    text_copy(name, NAME_SIZE, prefix);
    size_t length = strlen(name);
    const char *at = text;
    for (; *at && length < NAME_SIZE - 1; at++) {
        bool safe = (*at >= 'a' && *at <= 'z') || (*at >= 'A' && *at <= 'Z') ||
                    (*at >= '0' && *at <= '9') || (*at == '-' && keep_dash);
        name[length++] = (char)(safe ? *at : '_');
    }
    name[length] = '\0';
    if (*at)
        text_format(name + NAME_SIZE - 10, 10, "_%08x", text_hash(text));
}

void name_field(char name[NAME_SIZE], const char *prefix, const char *text) {
    build(name, prefix, text, true);
}

void name_dashless(char name[NAME_SIZE], const char *prefix, const char *text) {
    build(name, prefix, text, false);
}
