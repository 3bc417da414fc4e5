/* Lines, words and numbers in npu-smi's output. */
#include "backends/ascend/smi_parse.h"
#include "plugin/schema/text.h"

#include <string.h>

#define BLANKS " \t\r"

char *smi_trim(char *text) {
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length && strchr(BLANKS, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

bool smi_next_line(struct smi_lines *lines, char line[SMI_LINE_SIZE]) {
    if (!lines->size)
        return false;
    const char *end = memchr(lines->bytes, '\n', lines->size);
    size_t length = end ? (size_t)(end - lines->bytes) : lines->size;
    size_t kept = min_u64(length, SMI_LINE_SIZE - 1);
    for (size_t i = 0; i < kept; i++)
        line[i] = (char)(lines->bytes[i] ? lines->bytes[i] : '?');
    line[kept] = '\0';
    if (kept < length) /* so that what is left cannot pass for a whole row or number */
        line[kept - 1] = '?';
    const char *text = smi_trim(line);
    memmove(line, text, strlen(text) + 1);
    lines->bytes += length + (end != NULL);
    lines->size -= length + (end != NULL);
    return true;
}

char *smi_word(char **rest) {
    char *word = *rest + strspn(*rest, BLANKS);
    *rest = word + strcspn(word, BLANKS);
    if (**rest)
        *(*rest)++ = '\0';
    return word;
}

struct figure smi_figure(const char *text) {
    if (strcmp(text, "NA") == 0 || strcmp(text, "-") == 0)
        return (struct figure){STATUS_UNSUPPORTED, 0};
    const char *digits = text + (*text == '-');
    size_t whole = strspn(digits, DIGITS);
    size_t decimals = digits[whole] == '.' ? strspn(digits + whole + 1, DIGITS) : 0;
    size_t length = whole + (decimals ? decimals + 1 : 0);
    if (!whole || digits[length] || length > 20)
        return (struct figure){STATUS_FAILED, 0};
    double value = 0, divisor = 1;
    for (size_t i = 0; i < length; i++) {
        value = i == whole ? value : value * 10 + (digits[i] - '0');
        divisor *= i > whole ? 10 : 1;
    }
    return (struct figure){STATUS_VALUE, (*text == '-' ? -value : value) / divisor};
}

int smi_id(struct figure figure) {
    bool fits = figure_known(figure) && figure.value >= 0 && figure.value <= INT32_MAX;
    return fits && figure.value == (int)figure.value ? (int)figure.value : -1;
}

void smi_quote(char *to, size_t size, const char *line) {
    char tight[SMI_LINE_SIZE];
    size_t length = 0;
    for (; *line && length + 1 < sizeof tight; line++)
        if (line[0] != ' ' || line[1] != ' ')
            tight[length++] = *line;
    tight[length] = '\0';
    text_printable(to, size, tight);
}
