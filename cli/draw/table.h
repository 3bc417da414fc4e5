/* Rows and columns, to be drawn on a grid or printed as CSV or JSON. */
#pragma once

#include "cli/draw/grid.h"
#include "plugin/schema/json.h"

#define MAX_COLUMNS 32

/* A text with commas between its items, which JSON has as an array. */
#define UNIT_LIST ","

struct column {
    const char *title; /* NULL: only in CSV and JSON */
    const char *key;   /* NULL: only on a grid */
    const char *unit;  /* as for label_value, "cost", or "share" for 0 to 1; NULL for text */
    int least;         /* if not 0, the column may be cut down to this width */
};

struct table_field {
    char *text;
    double number;
    enum style style;
};

struct table {
    const struct column *columns;
    size_t column_count;
    struct table_field *fields;
    size_t field_count;
    const char *sorted_by;   /* the title to mark */
    int widest[MAX_COLUMNS]; /* of the rows that table_measure has dropped */
    bool undrawn;            /* it is only for CSV or JSON, so its numbers need no text */
};

#define TABLE_OF(array) ((struct table){.columns = (array), .column_count = COUNT_OF(array)})

/* Each adds the next field, row after row, and makes its text harmless. Text in a numeric column
 * only changes the alignment. */
void table_text(struct table *table, enum style style, const char *text);
void table_number(struct table *table, enum style style, double number);
size_t table_rows(const struct table *table);
/* Leaves it without rows, and ready for more. */
void table_free(struct table *table);

/* Whether it fits in that many columns, once those that may be cut are. */
bool table_fits(const struct table *table, struct look look, int width);
/* A heading, then the rows from `first` on. If they do not all fit, the last line counts the rest.
 * Gives the column after the table. */
int table_draw(const struct table *table, struct grid *grid, struct box box, size_t first);
/* `width` 0: as wide as it needs. */
void table_print(const struct table *table, struct look look, int width);
void table_csv(const struct table *table);
void table_json(const struct table *table, struct json *json, const char *key);
/* A long table need not be held whole. These print more rows after those that are printed. To be
 * drawn, all its rows must first go through table_measure, which drops them. */
void table_measure(struct table *table, struct look look);
void table_print_rows(const struct table *table, struct look look, int width);
void table_csv_rows(const struct table *table);
void table_json_rows(const struct table *table, struct json *json);

/* Any text, made harmless; null for "". */
void json_name(struct json *json, const char *key, const char *name);
/* It takes a harmless text, and never lets that start a formula. */
void csv_text(const char *text);
/* Nothing unless it is finite. */
void csv_number(double number);
