/* Which columns `usage` has, and what a row has in each. */
#pragma once

#include "cli/draw/format.h"
#include "cli/draw/table.h"
#include "cli/views/usage/sums.h"

/* It points into itself. */
struct usage_table {
    const struct arguments *arguments;
    struct table table;
    struct column columns[MAX_COLUMNS];
    unsigned fields[MAX_COLUMNS];
    size_t first_key; /* its column, where there are several */
    struct label titles[GROUPING_COUNT];
};

void usage_table_init(struct usage_table *it, const struct arguments *arguments,
                      const struct usage_row *total);
/* A row without hosts is the total. */
void usage_table_add(struct usage_table *it, enum style style, const struct usage_row *row);
/* A narrow terminal does without the columns that matter least, and then cuts the names further. */
void usage_table_fit(struct usage_table *it);
