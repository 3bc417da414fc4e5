#include "tests/sim/plan_check.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define MAX_WORDS 4096
#define FAULT(...) snprintf(verdict->fault, sizeof verdict->fault, __VA_ARGS__)

static const struct {
    const char *prefix;
    size_t slots;
} limits[] = {{"SQ", 8},   {"TA_", 2},  {"TD_", 2},  {"TCP_", 4},  {"TCC_", 4}, {"TCA_", 4},
              {"CPC_", 2}, {"CPF_", 2}, {"SPI_", 6}, {"GRBM_", 2}, {"GDS_", 4}};

/* An accumulator's name and event are "LEVEL ACCUMULATOR". */
struct word {
    char name[160], event[160];
    size_t line;
    bool accumulator;
};

struct file {
    size_t count, lines;
    struct word words[MAX_WORDS];
};

static void add_word(struct file *file, const char *name, const char *before) {
    struct word *word = &file->words[file->count++];
    word->line = file->lines;
    word->accumulator = strstr(name, "ACCUM");
    snprintf(word->name, sizeof word->name, "%.79s%s%.79s", word->accumulator ? before : "",
             word->accumulator ? " " : "", name);
    memcpy(word->event, word->name, sizeof word->event);
    char *sum = strstr(word->event, "_sum");
    if (!word->accumulator)
        *(sum ? sum : word->event + strcspn(word->event, "[")) = '\0';
}

static void split(const char *text, struct file *file) {
    file->count = file->lines = 0;
    for (const char *end; *text; text = end + (*end != '\0')) {
        end = text + strcspn(text, "\n");
        if (strncmp(text, "pmc:", 4) != 0)
            continue;
        char name[80], before[80] = "";
        for (text += 4; (text += strspn(text, " \t")) < end && file->count < MAX_WORDS;
             text += strlen(name)) {
            sscanf(text, "%79s", name);
            add_word(file, name, before);
            memcpy(before, name, sizeof before);
        }
        file->lines++;
    }
}

static const struct word *first_named(const struct file *file, const char *name) {
    for (size_t i = 0; i < file->count; i++)
        if (strcmp(file->words[i].name, name) == 0)
            return &file->words[i];
    return NULL;
}

static const struct word *first_of_event(const struct file *file, const char *event) {
    const struct word *word = file->words;
    while (strcmp(word->event, event) != 0)
        word++;
    return word;
}

/* The passes that these lines need at the least. */
static size_t passes_needed(const struct file *file, size_t first, size_t last) {
    size_t used[sizeof limits / sizeof *limits] = {0}, needed = 0, pairs = 0;
    for (const struct word *word = file->words; word < file->words + file->count; word++) {
        if (word->line < first || word->line > last || first_of_event(file, word->event) != word)
            continue;
        pairs += word->accumulator;
        for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
            used[i] += strncmp(word->name, limits[i].prefix, strlen(limits[i].prefix)) == 0;
            if (used[i] > needed * limits[i].slots)
                needed++;
        }
    }
    return pairs > needed ? pairs : needed;
}

static void compare(const struct file *asked, const struct file *planned, struct verdict *verdict) {
    for (size_t i = 0; i < asked->count; i++)
        if (!first_named(planned, asked->words[i].name))
            FAULT("%.159s is missing", asked->words[i].name);
    for (const struct word *word = planned->words; word < planned->words + planned->count; word++)
        if (!first_named(asked, word->name))
            FAULT("%.159s was not asked for", word->name);
        else if (first_named(planned, word->name) != word ||
                 first_of_event(planned, word->event)->line != word->line)
            FAULT("%.159s is collected twice", word->name);
    for (size_t line = 0; line < planned->lines; line++)
        if (passes_needed(planned, line, line) != 1)
            FAULT("pass %zu is empty or over a limit", line + 1);
}

struct verdict plan_check(const char *input, const char *plan) {
    static struct file asked, planned;
    split(input, &asked);
    split(plan, &planned);
    struct verdict verdict = {"", planned.lines, passes_needed(&asked, 0, asked.lines)};
    compare(&asked, &planned, &verdict);
    if (asked.count == MAX_WORDS || planned.count == MAX_WORDS)
        snprintf(verdict.fault, sizeof verdict.fault, "too many words to check");
    return verdict;
}
