/* Dimensional analysis: an event has power 1, a number 0; products add powers, and quotients
 * subtract them. A derived name is read like its expression in brackets. */
#include "backends/amd_counters/formula.h"

#include "plugin/schema/text.h"

#include <ctype.h>
#include <string.h>

#define MAX_DEPTH 32
#define UNREADABLE "its definition cannot be read"

struct power {
    int time;
    int instances; /* 1 if each instance gives its own share of the value */
};

struct bracket {
    const char *resume; /* where the name stood, if this is its expression */
    bool reduces, has_sum, divides;
    struct power sum, product;
};

struct formula_reader {
    const char *at;
    size_t depth;
    struct bracket brackets[MAX_DEPTH];
};

const struct sdk_counter_info *catalogue_find(const struct catalogue *catalogue, const char *name,
                                              size_t length) {
    for (size_t i = 0; i < catalogue->count; i++)
        if (strncmp(catalogue->at[i].name, name, length) == 0 && !catalogue->at[i].name[length])
            return &catalogue->at[i];
    return NULL;
}

static void multiply(struct formula_reader *reader, struct power factor) {
    struct bracket *top = &reader->brackets[reader->depth];
    top->product.time += top->divides ? -factor.time : factor.time;
    top->product.instances += top->divides ? -factor.instances : factor.instances;
}

static void end_product(struct bracket *top) {
    if (!top->has_sum || top->product.time > top->sum.time)
        top->sum.time = top->product.time;
    if (!top->has_sum || top->product.instances > top->sum.instances)
        top->sum.instances = top->product.instances;
    top->has_sum = true;
    top->divides = false;
    top->product = (struct power){0};
}

static const char *enter(struct formula_reader *reader, struct bracket bracket, const char *at) {
    if (reader->depth + 1 == MAX_DEPTH)
        return UNREADABLE;
    reader->brackets[++reader->depth] = bracket;
    reader->at = at;
    return NULL;
}

static const char *leave(struct formula_reader *reader) {
    struct bracket *top = &reader->brackets[reader->depth];
    if (!reader->depth || (*reader->at == ')') == (top->resume != NULL))
        return UNREADABLE;
    end_product(top);
    reader->at = top->resume ? top->resume : reader->at + 1;
    reader->depth--;
    multiply(reader, (struct power){top->sum.time, top->reduces ? 0 : top->sum.instances});
    return NULL;
}

/* Reads up to the bracket that ends a call. A sum over only some dimensions leaves shares. */
static void skip_arguments(struct formula_reader *reader) {
    const char *how = reader->at + strspn(reader->at, ", ");
    size_t length = strcspn(how, ")");
    if (text_starts(how, "sum") && memchr(how, '[', length))
        reader->brackets[reader->depth].reduces = false;
    reader->at = how + length;
}

static const char *add_term(struct formula *formula, const struct sdk_counter_info *basic,
                            const char *after) {
    struct term term = {basic, NOT_ACCUMULATED};
    after += strspn(after, ", ");
    if (text_starts(after, "HIGH_RES") || text_starts(after, "LOW_RES"))
        term.accumulation = *after == 'H' ? ACCUMULATED_HIGH : ACCUMULATED_LOW;
    else if (text_starts(basic->name, "SQ_ACCUM_PREV") ||
             (text_starts(basic->name, "SQ_") && strstr(basic->name, "_LEVEL")))
        return "a level counter or its accumulator means nothing by itself under rocprofiler-sdk. "
               "Ask for a derived one, such as MeanOccupancyPerCU or VmemLatency";
    for (size_t i = 0; i < formula->term_count; i++)
        if (formula->terms[i].basic == basic && formula->terms[i].accumulation == term.accumulation)
            return NULL;
    if (formula->term_count == MAX_TERMS)
        return "it has more terms than fit in a pass";
    formula->terms[formula->term_count++] = term;
    return NULL;
}

static const char *read_word(struct formula_reader *reader, const struct catalogue *catalogue,
                             struct formula *formula) {
    const char *word = reader->at, *end = word;
    while (isalnum((unsigned char)*end) || *end == '_' || *end == '.')
        end++;
    reader->at = end + strspn(end, " ");
    if (end == word)
        return UNREADABLE;
    if (*reader->at == '(')
        return enter(reader, (struct bracket){.reduces = text_starts(word, "reduce")},
                     reader->at + 1);
    const struct sdk_counter_info *counter = catalogue_find(catalogue, word, (size_t)(end - word));
    if (!counter) /* numbers and the GPU's properties, such as simd_count, have no capitals */
        return isupper((unsigned char)*word) ? "this GPU lacks one of its terms" : NULL;
    if (*counter->expression)
        return enter(reader, (struct bracket){.resume = reader->at}, counter->expression);
    if (!*counter->block)
        return NULL;
    multiply(reader, (struct power){1, 1});
    return add_term(formula, counter, reader->at);
}

const char *formula_read(const struct catalogue *catalogue, const struct sdk_counter_info *counter,
                         struct formula *formula) {
    struct formula_reader reader = {.at = counter->name};
    const char *why = NULL;
    *formula = (struct formula){0};
    while (!why && (*reader.at || reader.depth)) {
        struct bracket *top = &reader.brackets[reader.depth];
        if (!*reader.at || *reader.at == ')')
            why = leave(&reader);
        else if (*reader.at == '(')
            why = enter(&reader, (struct bracket){0}, reader.at + 1);
        else if (*reader.at == ',')
            skip_arguments(&reader);
        else if (*reader.at == '*' || *reader.at == '/')
            top->divides = *reader.at++ == '/';
        else if (*reader.at == '+' || *reader.at == '-') {
            end_product(top);
            reader.at++;
        } else if (isspace((unsigned char)*reader.at))
            reader.at++;
        else
            why = read_word(&reader, catalogue, formula);
    }
    /* Each die's GRBM counts the same clock. */
    bool clocks = true;
    for (size_t i = 0; i < formula->term_count; i++)
        clocks &= strcmp(formula->terms[i].basic->block, "GRBM") == 0;
    struct power power = reader.brackets[0].product;
    formula->time_power = power.time;
    formula->merge = clocks ? MERGE_MAX : MERGE_SUM;
    if (power.instances != 1)
        formula->merge = MERGE_MEAN;
    return why;
}
