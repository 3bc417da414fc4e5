#include "cli/draw/table.h"

#include "cli/draw/format.h"

#include <stdlib.h>
#include <string.h>

#define GAP 2

static void add_field(struct table *table, enum style style, const char *text, double number) {
    *APPEND(table->fields, table->field_count) =
        (struct table_field){harmless_copy(text, false), number, style};
}

void table_text(struct table *table, enum style style, const char *text) {
    add_field(table, style, text, UNKNOWN);
}

/* In a bill, a little must not pass for nothing. */
static struct label label_number(double number, const char *unit) {
    static const struct {
        const char *unit;
        double least;
        const char *less;
    } amounts[] = {{"kWh", 0.001, "<0.001"},
                   {"h", 0.01, "<0.01"},
                   {"cost", 0.01, "<0.01"},
                   {"share", 0.01, "<1%"}};
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        if (strcmp(unit, amounts[i].unit) == 0 && number > 0 && number < amounts[i].least / 2)
            return label("%s", amounts[i].less);
    if (strcmp(unit, "cost") == 0 && isfinite(number))
        return label("%.2f", number);
    return strcmp(unit, "share") == 0 ? label_value(100 * number, "%") : label_value(number, unit);
}

void table_number(struct table *table, enum style style, double number) {
    if (table->undrawn) {
        APPEND(table->fields, table->field_count)->number = number;
        return;
    }
    const char *unit = table->columns[table->field_count % table->column_count].unit;
    add_field(table, style, label_number(number, unit).text, number);
}

size_t table_rows(const struct table *table) {
    return table->field_count / table->column_count;
}

void table_free(struct table *table) {
    for (size_t i = 0; i < table->field_count; i++)
        free(table->fields[i].text);
    free(table->fields);
    table->fields = NULL;
    table->field_count = 0;
}

static struct label title_of(const struct table *table, size_t column) {
    const char *title = table->columns[column].title;
    return label("%s%s", title, table->sorted_by && !strcmp(title, table->sorted_by) ? "▼" : "");
}

static int widest_field(const struct table *table, struct look look, size_t column) {
    int width = table->widest[column];
    for (size_t i = column; i < table->field_count; i += table->column_count)
        width = max_int(width, text_columns(look, table->fields[i].text));
    return width;
}

void table_measure(struct table *table, struct look look) {
    for (size_t c = 0; c < table->column_count; c++)
        table->widest[c] = widest_field(table, look, c);
    table_free(table);
}

/* Gives the whole width. A column that is empty in every row takes none. */
static int measure(const struct table *table, struct look look, int limit,
                   int widths[MAX_COLUMNS]) {
    int total = -GAP;
    for (size_t c = 0; c < table->column_count; c++) {
        widths[c] = 0;
        if (!table->columns[c].title)
            continue;
        widths[c] = widest_field(table, look, c);
        if (widths[c] || (!table->field_count && !table->widest[0]))
            widths[c] = max_int(widths[c], text_columns(look, title_of(table, c).text));
        total += widths[c] ? widths[c] + GAP : 0;
    }
    for (size_t c = table->column_count; c-- > 0 && total > limit;)
        if (table->columns[c].least && widths[c] > table->columns[c].least) {
            int cut = min_int(total - limit, widths[c] - table->columns[c].least);
            widths[c] -= cut;
            total -= cut;
        }
    return total;
}

bool table_fits(const struct table *table, struct look look, int width) {
    int widths[MAX_COLUMNS];
    return measure(table, look, width, widths) <= width;
}

int table_draw(const struct table *table, struct grid *grid, struct box box, size_t first) {
    int widths[MAX_COLUMNS], stop = box.x + box.width, x = box.x;
    int left = (int)(table_rows(table) - first);
    int rows = left < box.height ? left : box.height - 2;
    measure(table, grid->look, box.width, widths);
    grid_fill(grid, box.x, box.y, box.width, STYLE_HEADING, ' ');
    for (size_t c = 0; c < table->column_count; c++) {
        if (!widths[c])
            continue;
        struct label title = title_of(table, c);
        struct table_field heading = {title.text, UNKNOWN, STYLE_HEADING};
        for (int row = -1; row < rows; row++) {
            const struct table_field *field =
                row < 0 ? &heading : &table->fields[(first + row) * table->column_count + c];
            int indent =
                table->columns[c].unit ? widths[c] - text_columns(grid->look, field->text) : 0;
            grid_text(grid, x + indent, box.y + 1 + row, min_int(stop, x + widths[c]), field->style,
                      field->text);
        }
        x += widths[c] + GAP;
    }
    if (rows >= 0 && rows < left)
        grid_text(grid, box.x, box.y + 1 + rows, stop, STYLE_DIM,
                  label("… and %d more", left - rows).text);
    return x;
}

static void print_lines(const struct table *table, struct look look, int width, bool heading) {
    int widths[MAX_COLUMNS], rows = (int)table_rows(table);
    int needed = max_int(1, measure(table, look, INT32_MAX, widths));
    struct grid grid = grid_new(width ? min_int(width, needed) : needed, rows + heading, look);
    table_draw(table, &grid, (struct box){0, heading - 1, grid.width, rows + 1}, 0);
    grid_print(&grid, stdout);
    grid_free(&grid);
}

void table_print(const struct table *table, struct look look, int width) {
    print_lines(table, look, width, true);
}

void table_print_rows(const struct table *table, struct look look, int width) {
    print_lines(table, look, width, false);
}

void json_name(struct json *json, const char *key, const char *name) {
    char *text = harmless_copy(name, false);
    if (*text)
        json_text(json, key, text);
    else
        json_number(json, key, UNKNOWN);
    free(text);
}

void csv_number(double number) {
    if (fabs(number) < 1e15 && number == floor(number)) /* which is several times as fast */
        printf("%lld", (long long)number);
    else if (isfinite(number))
        printf("%.15g", number);
}

void csv_text(const char *text) {
    bool formula = *text && strchr("=+-@ ", *text), quoted = strpbrk(text, "\",;");
    if (quoted)
        putc_unlocked('"', stdout);
    if (formula)
        putc_unlocked('\'', stdout);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', stdout);
        putc_unlocked(*text, stdout);
    }
    if (quoted)
        putc_unlocked('"', stdout);
}

static bool is_list(const struct column *column) {
    return column->unit && *column->unit == *UNIT_LIST;
}

/* `fields` NULL: the heading. */
static void csv_row(const struct table *table, const struct table_field *fields) {
    bool follows = false;
    for (size_t c = 0; c < table->column_count; c++) {
        if (!table->columns[c].key)
            continue;
        if (follows)
            putc_unlocked(',', stdout);
        follows = true;
        if (fields && table->columns[c].unit && !is_list(&table->columns[c]))
            csv_number(fields[c].number);
        else
            csv_text(fields ? fields[c].text : table->columns[c].key);
    }
    putc_unlocked('\n', stdout);
}

void table_csv(const struct table *table) {
    csv_row(table, NULL);
    table_csv_rows(table);
}

void table_csv_rows(const struct table *table) {
    for (size_t i = 0; i < table->field_count; i += table->column_count)
        csv_row(table, &table->fields[i]);
}

void table_json(const struct table *table, struct json *json, const char *key) {
    json_open(json, key, '[');
    table_json_rows(table, json);
    json_close(json, ']');
}

static void json_list(struct json *json, const char *key, const char *items) {
    char *copy = checked(strdup(items));
    json_open(json, key, '[');
    for (char *rest = copy; *rest;)
        json_text(json, NULL, text_cut(&rest, *UNIT_LIST));
    json_close(json, ']');
    free(copy);
}

void table_json_rows(const struct table *table, struct json *json) {
    for (size_t row = 0; row < table_rows(table); row++) {
        json_break(json, 2);
        json_open(json, NULL, '{');
        for (size_t c = 0; c < table->column_count; c++) {
            const struct column *column = &table->columns[c];
            const struct table_field *field = &table->fields[row * table->column_count + c];
            if (is_list(column))
                json_list(json, column->key, field->text);
            else if (column->key && (column->unit || !*field->text))
                json_number(json, column->key, field->number);
            else if (column->key)
                json_text(json, column->key, field->text);
        }
        json_close(json, '}');
    }
}
