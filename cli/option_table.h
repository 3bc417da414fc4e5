/* Every option, and what its value means. A new one is a row of the table. */
#pragma once

#include "cli/arguments.h"

enum {
    OPTION_REPEATS = 1 << 0,
    OPTION_REFUSED = 1 << 1,    /* by the other views; without this, they only warn */
    OPTION_ONLY_DRAWN = 1 << 2, /* it has no effect with --json or --csv */
    /* One of these on the command line overrides all of its kind in the configuration file. */
    OPTION_WINDOW = 1 << 3,
    OPTION_OUTPUT = 1 << 4,
};

struct option_row {
    const char *name, *value; /* `value` is its word in --help, or NULL if it takes none */
    /* Gives NULL, or what is wrong with the text. Without it, the text or `true` goes to `field`.
     */
    const char *(*take)(struct arguments *it, const char *text);
    size_t field;
    const char *views; /* those that take it, in the words of a message; NULL for all */
    unsigned traits;
    const char *help;
};

#define MOST_OPTIONS 48

extern const struct option_row option_rows[];
extern const size_t option_count;

/* NULL, or what is wrong with the text. */
const char *option_take(const struct option_row *row, struct arguments *it, const char *text);
