#include "backends/amd_counters/plan/pmc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_SHOWN_ERRORS 20
#define MAX_WORDS 200000
#define BLANKS " \t\f\v"

const char *const filter_names[FILTER_COUNT] = {"gpu", "range", "kernel"};

void pmc_error(struct pmc *pmc, struct pmc_place place, const char *format, ...) {
    if (++pmc->error_count > MAX_SHOWN_ERRORS) {
        if (pmc->error_count == MAX_SHOWN_ERRORS + 1)
            buffer_add(&pmc->errors, "further mistakes are not shown\n");
        return;
    }
    char why[400], line[16] = "", text[1000];
    FORMAT_ARGUMENTS(why, format);
    if (place.line)
        text_format(line, sizeof line, ":%u", place.line);
    text_format(text, sizeof text, "%s%s: %s", place.file, line, why);
    text_printable(text, sizeof text, text);
    buffer_format(&pmc->errors, "%s\n", text);
}

/* Cuts rocprofv3's ":device=N" off the word. */
static bool parse_qualifier(char *word, struct pmc_counter *counter) {
    char *qualifier = strstr(word, DEVICE_QUALIFIER);
    uint64_t device;
    if (!qualifier)
        return true;
    if (!text_u64(qualifier + strlen(DEVICE_QUALIFIER), INT32_MAX, &device))
        return false;
    *qualifier = '\0';
    counter->device = (int)device;
    return true;
}

static bool parse_counter(const char *word, struct pmc_counter *counter) {
    size_t length = strspn(word, LETTERS "0123456789_");
    if (!strspn(word, LETTERS) || length >= PMC_NAME_SIZE)
        return false;
    text_copy(counter->name, length + 1, word);
    if (!word[length])
        return true;
    char digits[10];
    int used = 0;
    uint64_t channel;
    if (sscanf(word + length, "[%9[0-9]]%n", digits, &used) != 1 || !used || word[length + used] ||
        !text_u64(digits, INT32_MAX, &channel))
        return false;
    counter->channel = (int)channel;
    return true;
}

static bool make_room(struct pmc *pmc) {
    struct pmc_counter *grown =
        pmc->count < MAX_WORDS ? array_grow(pmc->counters, pmc->count, sizeof *grown) : NULL;
    if (grown)
        pmc->counters = grown;
    return grown;
}

void pmc_parse_names(struct pmc *pmc, struct pmc_place place, char *names) {
    size_t first = pmc->count;
    char *rest = NULL;
    for (char *word = strtok_r(names, BLANKS ",", &rest); word;
         word = strtok_r(NULL, BLANKS ",", &rest)) {
        struct pmc_counter counter = {"", NO_CHANNEL, EVERY_DEVICE, pmc->count == first, place};
        if (!parse_qualifier(word, &counter) || !parse_counter(word, &counter))
            pmc_error(pmc, place,
                      "\"%.100s\" is not a counter; write NAME, NAME[CHANNEL] or NAME:device=N",
                      word);
        else if (!make_room(pmc))
            pmc_error(pmc, place, "%s: no room for more than %zu names", word, pmc->count);
        else
            pmc->counters[pmc->count++] = counter;
    }
}

static char *trim(char *text) {
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length && strchr(BLANKS, text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

/* rocprof has one of each filter for all passes, so files that differ cannot be merged. */
static void set_filter(struct pmc *pmc, struct pmc_place place, enum filter filter,
                       const char *value) {
    char *kept = pmc->filters[filter];
    if (strlen(value) >= PMC_FILTER_SIZE)
        pmc_error(pmc, place, "%s: is longer than %d bytes", filter_names[filter],
                  PMC_FILTER_SIZE - 1);
    else if (*value && *kept && strcmp(kept, value) != 0)
        pmc_error(pmc, place, "\"%s: %.100s\" contradicts the earlier \"%.100s\"; a plan has one",
                  filter_names[filter], value, kept);
    else if (*value)
        text_copy(kept, PMC_FILTER_SIZE, value);
}

static void parse_line(struct pmc *pmc, struct pmc_place place, char *line) {
    char *rest = trim(text_cut(&line, '#'));
    if (!*rest)
        return;
    bool keyed = strchr(rest, ':');
    const char *key = trim(text_cut(&rest, ':'));
    /* omniperf's own roofline file has this spelling. */
    if (strcasecmp(key, "kernels") == 0)
        key = "kernel";
    enum filter filter = 0;
    while (filter < FILTER_COUNT && strcasecmp(key, filter_names[filter]) != 0)
        filter++;
    if (keyed && strcasecmp(key, "pmc") == 0)
        pmc_parse_names(pmc, place, rest);
    else if (keyed && filter < FILTER_COUNT)
        set_filter(pmc, place, filter, trim(rest));
    else
        pmc_error(pmc, place, "\"%.60s\": a line starts with pmc:, gpu:, range:, kernel: or #",
                  key);
}

/* Byte order marks, also where files were joined, and the no-break spaces of web pages. */
static void blank_invisibles(char *text) {
    static const char *const invisibles[] = {"\xef\xbb\xbf", "\xc2\xa0"};
    for (; *text; text++)
        for (size_t i = 0; i < COUNT_OF(invisibles); i++)
            if (*text == *invisibles[i] && text_starts(text, invisibles[i]))
                memset(text, ' ', strlen(invisibles[i]));
}

/* "JSON" or "YAML" if the first line that is no comment starts such a document, else NULL. */
static const char *other_format(const char *text) {
    text += strspn(text, BLANKS "\r\n");
    while (*text == '#') {
        text += strcspn(text, "\r\n");
        text += strspn(text, BLANKS "\r\n");
    }
    if (*text == '{' || *text == '[')
        return "JSON";
    bool yaml = *text == '-' || text_starts(text, "jobs:") || text_starts(text, "%YAML");
    return yaml ? "YAML" : NULL;
}

void pmc_parse(struct pmc *pmc, const char *file, char *text, size_t size) {
    struct pmc_place place = {file, 0};
    if (strlen(text) != size) {
        pmc_error(pmc, place, "this is UTF-16 or binary; save it as ASCII or UTF-8");
        return;
    }
    blank_invisibles(text);
    const char *format = other_format(text);
    if (format) {
        pmc_error(pmc, place,
                  "this is rocprofv3's %s format, which is not read; give a text file with a line "
                  "such as \"pmc: SQ_WAVES GRBM_COUNT\" for each job",
                  format);
        return;
    }
    while (*text) {
        char *line = text, *end = text + strcspn(text, "\r\n");
        text = end + (text_starts(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';
        place.line++;
        parse_line(pmc, place, line);
    }
}

void pmc_free(struct pmc *pmc) {
    for (size_t i = 0; i < pmc->file_count; i++)
        free(pmc->files[i]);
    free(pmc->files);
    free(pmc->counters);
    buffer_free(&pmc->errors);
    buffer_free(&pmc->unread);
    *pmc = (struct pmc){0};
}
