#include "plugin/schema/record.h"

#include <string.h>

void request_encode(const struct request *request, struct buffer *out) {
    buffer_format(out, "read %u %d", request->positions, request->refresh);
    for (uint32_t i = 0; i < request->positions; i++)
        if (request->skip[i])
            buffer_format(out, " -%u", i);
    buffer_add(out, request->ignored);
    buffer_add(out, "\n");
}

bool request_decode(char *line, struct request *request) {
    uint64_t number;
    if (strcmp(text_cut(&line, ' '), "read") != 0 ||
        !text_u64(text_cut(&line, ' '), MAX_DEVICES, &number))
        return false;
    *request = (struct request){.positions = (uint32_t)number};
    request->refresh = *text_cut(&line, ' ') == '1';
    while (*line == '-') {
        if (!text_u64(text_cut(&line, ' ') + 1, MAX_DEVICES - 1, &number))
            return false;
        request->skip[number] = true;
    }
    request->ignored = line;
    return true;
}

bool request_ignores(const struct request *request, const char *key) {
    size_t length = strlen(key);
    for (const char *at = request->ignored; (at = strchr(at, '!'));) {
        at++;
        if (strncmp(at, key, length) == 0 && (at[length] == ' ' || !at[length]))
            return true;
    }
    return false;
}
