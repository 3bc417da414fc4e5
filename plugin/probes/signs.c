#include "plugin/probes/signs.h"

#include "plugin/schema/text.h"

#include <glob.h>
#include <string.h>

#define MOST_FILE_BYTES 4096

static bool file_holds(const char *path, const char *text) {
    struct buffer content = {0};
    buffer_read_file(&content, path, MOST_FILE_BYTES);
    bool holds = content.length && strstr(content.bytes, text);
    buffer_free(&content);
    return holds;
}

/* True also if the search fails. */
static bool is_there(const struct device_sign *sign, const char *sysroot) {
    struct buffer pattern = {0};
    for (const char *at = sysroot; *at; at++)
        buffer_format(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    buffer_format(&pattern, "/%s", sign->pattern);
    glob_t paths = {0};
    int error = pattern.failed ? GLOB_NOSPACE : glob(pattern.bytes, GLOB_NOSORT, NULL, &paths);
    bool found = error && error != GLOB_NOMATCH;
    for (size_t i = 0; i < paths.gl_pathc && !found; i++)
        found = !sign->text || file_holds(paths.gl_pathv[i], sign->text);
    globfree(&paths);
    buffer_free(&pattern);
    return found;
}

bool signs_of_device(enum vendor_id vendor, const char *sysroot) {
    const struct device_sign *sign = vendor_device_signs[vendor];
    while (sign && sign->pattern && !is_there(sign, sysroot))
        sign++;
    return !sign || sign->pattern;
}
