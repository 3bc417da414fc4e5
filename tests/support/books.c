#include "tests/support/books.h"

#include <fnmatch.h>

struct copy {
    char key[520];
    double to, amount;
};

const char *books_field(const char *line, const char *key, char value[64]) {
    char start[32];
    text_format(start, sizeof start, " %s=", key);
    const char *at = memmem(line, strcspn(line, "\n"), start, strlen(start));
    at = at ? at + strlen(start) : "";
    text_copy(value, min_u64(strcspn(at, " \n") + 1, 64), at);
    return value;
}

static int in_order(const void *a, const void *b) {
    const struct copy *first = a, *second = b;
    int order = strcmp(first->key, second->key);
    if (!order)
        order = (first->to > second->to) - (first->to < second->to);
    return order ? order : (first->amount > second->amount) - (first->amount < second->amount);
}

double books_sum(const char *text, const char *pattern, const char *figure) {
    static const char *const keys[] = {"from", "time", "device", "part",
                                       "user", "job",  "run",    "writer"};
    struct copy *copies = calloc(occurrences(text, "\n") + 1, sizeof *copies);
    char *all = strdup(text), value[64];
    size_t count = 0;
    REQUIRE(copies && all);
    for (char *rest = all; *rest;) {
        const char *line = text_cut(&rest, '\n');
        if (fnmatch(pattern, line, 0) != 0 || fnmatch("* end=1", line, 0) != 0)
            continue;
        struct copy *copy = &copies[count];
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            text_list_add(copy->key, sizeof copy->key, books_field(line, keys[i], value));
        copy->to = strtod(books_field(line, "to", value), NULL);
        copy->amount = strtod(books_field(line, figure, value), NULL);
        count++;
    }
    qsort(copies, count, sizeof *copies, in_order);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += strcmp(copies[i].key, copies[i + 1].key) == 0 ? 0 : copies[i].amount;
    free(copies);
    free(all);
    return sum;
}
