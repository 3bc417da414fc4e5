#include "cli/config.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_PATH "/etc/accel-top.conf"
#define MOST_BYTES (1U << 20)

/* Takes off quotes and backslashes in place, as a shell would, and a comment. Words without quotes
 * make one value. NULL, or what is wrong. */
static const char *unquote_value(char *value) {
    char quote = '\0', *to = value, *end = value;
    bool starts_word = true;
    for (const char *at = value; *at && (quote || !starts_word || *at != '#'); at++) {
        if (!quote && starts_word && text_starts(at, "--"))
            return "give one option on each line";
        starts_word = !quote && strchr(BLANKS, *at);
        if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
        else if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\", at[1]))))
            *to++ = *++at;
        else
            *to++ = *at;
        if (!starts_word)
            end = to;
    }
    *end = '\0';
    return quote ? "a quote is not closed" : NULL;
}

static const char *parse_line(char *text, struct config_line *line) {
    if (!text_starts(text, "--"))
        return "a line is a long option, such as --expect 8, or a comment after #";
    char *end = text + strcspn(text, BLANKS "="), *value = end + strspn(end, BLANKS);
    if (*value == '=')
        value += 1 + strspn(value + 1, BLANKS);
    line->option = text;
    line->value = *value && *value != '#' ? value : NULL;
    const char *problem = line->value ? unquote_value(value) : NULL;
    *end = '\0';
    return problem;
}

/* A line ends in LF, CRLF or CR. */
static char *cut_line(char **rest) {
    char *line = *rest, *end = line + strcspn(line, "\r\n");
    *rest = end + (*end != '\0') + text_starts(end, "\r\n");
    *end = '\0';
    return line;
}

bool config_file_read(struct config_file *config) {
    const char *named = getenv("ACCEL_TOP_CONFIG");
    bool is_named = named && *named;
    config->path = is_named ? named : USUAL_PATH;
    int error = buffer_read_file(&config->text, config->path, MOST_BYTES);
    if (error == ENOENT && !is_named)
        return true;
    if (error || strlen(buffer_text(&config->text)) != config->text.length) {
        warn_once("%s: %s", config->path,
                  error ? strerror(error) : "it is not plain text; save it as UTF-8");
        return false;
    }
    char *rest = config->text.bytes;
    for (int number = 1; config->text.length && *rest; number++) {
        char *text = cut_line(&rest);
        text += text_starts(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        text += strspn(text, BLANKS);
        if (!*text || *text == '#')
            continue;
        struct config_line *line = APPEND(config->lines, config->count);
        line->number = number;
        const char *problem = parse_line(text, line);
        if (problem) {
            warn_once("%s:%d: %s", config->path, number, problem);
            return false;
        }
    }
    return true;
}

void config_file_free(struct config_file *config) {
    buffer_free(&config->text);
    free(config->lines);
}
