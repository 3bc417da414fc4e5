#include "cli/match.h"

#include "plugin/schema/name.h"

#include <string.h>

static bool is_spelled_with_uid(const char *name, const char *spelled) {
    char safe[NAME_SIZE];
    name_field(safe, "", name);
    size_t length = strlen(safe);
    bool gets_uid = *safe == '_' || strcmp(safe, name) != 0;
    return gets_uid && text_starts(spelled, safe) && spelled[length] == '_' &&
           text_made_of(spelled + length + 1, DIGITS);
}

bool user_matches(const char *given, const char *stored) {
    return !given || strcmp(given, stored) == 0 || is_spelled_with_uid(given, stored) ||
           is_spelled_with_uid(stored, given);
}

bool job_matches(const char *given, const char *stored) {
    if (!given || strcmp(given, stored) == 0)
        return true;
    char safe[NAME_SIZE];
    name_field(safe, "", given);
    const char *id = strchr(stored, '_');
    return strcmp(safe, stored) == 0 || (id && id != stored && strcmp(safe, id + 1) == 0);
}
