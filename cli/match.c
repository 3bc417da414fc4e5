#include "cli/match.h"

#include "plugin/schema/name.h"

#include <string.h>

bool user_matches(const char *given, const char *stored) {
    if (!given || strcmp(given, stored) == 0)
        return true;
    char safe[NAME_SIZE];
    name_field(safe, "", given);
    size_t length = strlen(safe);
    bool gets_uid = *safe == '_' || strcmp(safe, given) != 0;
    return gets_uid && text_starts(stored, safe) && stored[length] == '_' &&
           text_made_of(stored + length + 1, DIGITS);
}

bool job_matches(const char *given, const char *stored) {
    if (!given || strcmp(given, stored) == 0)
        return true;
    char safe[NAME_SIZE];
    name_field(safe, "", given);
    const char *id = strchr(stored, '_');
    return strcmp(safe, stored) == 0 || (id && id != stored && strcmp(safe, id + 1) == 0);
}
