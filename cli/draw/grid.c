#include "cli/draw/grid.h"

#include "cli/unicode.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define GLYPH_BITS 0x7ffffffU
#define STYLE_BITS 0x1fU

/* Middle tones, which can be read on a dark and on a light background. */
const struct ink inks[STYLE_COUNT] = {[STYLE_PLAIN] = {-1, -1, false, false},
                                      [STYLE_BOLD] = {-1, -1, true, false},
                                      [STYLE_DIM] = {245, -1, false, false},
                                      [STYLE_FAINT] = {239, 4, false, false},
                                      [STYLE_GOOD] = {71, 2, false, false},
                                      [STYLE_WARN] = {172, 3, true, false},
                                      [STYLE_BAD] = {203, 1, true, false},
                                      [STYLE_IDLE] = {170, 5, true, false},
                                      [STYLE_ACCENT] = {38, 6, true, false},
                                      [STYLE_BADGE] = {38, 6, true, true},
                                      [STYLE_ALERT] = {172, 3, true, true},
                                      [STYLE_HEADING] = {71, 2, false, true},
                                      [STYLE_LINE] = {38, 6, false, false},
                                      {136, 3, false, false},
                                      {170, 5, false, false},
                                      {71, 2, false, false},
                                      {203, 1, false, false},
                                      {69, 4, false, false},
                                      {208, 3, true, false},
                                      {244, -1, false, false}};

static unsigned ascii_for(unsigned glyph) {
    static const uint16_t rich[] = u"─│╌━═┈·●…■▼▴▶";
    static const char plain[] = "-|~=#..*~#v^>";
    for (size_t i = 0; rich[i]; i++)
        if (rich[i] == glyph)
            return (unsigned char)plain[i];
    return glyph < 128 ? glyph : '+';
}

struct grid grid_new(int width, int height, struct look look) {
    size_t count = (size_t)width * height;
    struct grid grid = {width, height, look, allocate(count, sizeof(struct cell)), NULL, 0};
    for (size_t i = 0; i < count; i++)
        grid.cells[i].glyph = ' ';
    return grid;
}

void grid_free(struct grid *grid) {
    free(grid->cells);
    free(grid->clusters);
}

/* NULL outside the grid. */
static struct cell *cell_at(const struct grid *grid, int x, int y) {
    bool inside = x >= 0 && y >= 0 && x < grid->width && y < grid->height;
    return inside ? &grid->cells[(size_t)y * grid->width + x] : NULL;
}

/* Half of a wide character takes the other half with it. */
void grid_put(struct grid *grid, int x, int y, enum style style, unsigned glyph) {
    struct cell *cell = cell_at(grid, x, y);
    if (!cell)
        return;
    if (cell->glyph == GLYPH_COVERED && x > 0)
        cell[-1].glyph = ' ';
    if (x + 1 < grid->width && cell[1].glyph == GLYPH_COVERED)
        cell[1].glyph = ' ';
    *cell = (struct cell){(grid->look.ascii ? ascii_for(glyph) : glyph) & GLYPH_BITS,
                          style & STYLE_BITS};
}

void grid_fill(struct grid *grid, int x, int y, int width, enum style style, unsigned glyph) {
    for (int i = 0; i < width; i++)
        grid_put(grid, x + i, y, style, glyph);
}

void grid_border(struct grid *grid, struct box box, enum style style) {
    int right = box.x + box.width - 1, bottom = box.y + box.height - 1;
    grid_fill(grid, box.x, box.y, box.width, style, u'─');
    grid_fill(grid, box.x, bottom, box.width, style, u'─');
    for (int y = box.y; y <= bottom; y++) {
        grid_put(grid, box.x, y, style, u'│');
        grid_put(grid, right, y, style, u'│');
    }
    grid_put(grid, box.x, box.y, style, u'╭');
    grid_put(grid, right, box.y, style, u'╮');
    grid_put(grid, box.x, bottom, style, u'╰');
    grid_put(grid, right, bottom, style, u'╯');
}

/* Those that we draw with. Each takes one column, and has a likeness in ASCII. */
static bool is_our_glyph(unsigned code) {
    return (code >= u'─' && code <= u'◿') || code == u'·' || code == u'…';
}

/* -1 if it must be shown as an escape. */
static int columns_of(struct look look, unsigned code) {
    if ((code >= ' ' && code <= '~') || is_our_glyph(code))
        return 1;
    if (code == u'°')
        return !look.ascii;
    return !look.ascii && unicode_is_harmless(code) ? wcwidth((wchar_t)code) : -1;
}

int text_columns(struct look look, const char *text) {
    int sum = 0;
    while (*text) {
        unsigned code = unicode_next(&text);
        int columns = columns_of(look, code);
        sum += columns < 0 ? (int)strlen(unicode_escape(code).text) : columns;
    }
    return sum;
}

struct cluster grid_cluster(const struct grid *grid, struct cell cell) {
    if (cell.glyph >= FIRST_CLUSTER)
        return grid->clusters[cell.glyph - FIRST_CLUSTER];
    return (struct cluster){{(wchar_t)cell.glyph}};
}

/* Marks past those that a terminal's cell holds are dropped. */
static void add_mark(struct grid *grid, struct cell *cell, unsigned code) {
    struct cluster cluster = grid_cluster(grid, *cell);
    size_t length = wcslen(cluster.codes);
    if (length + 1 == COUNT_OF(cluster.codes))
        return;
    cluster.codes[length] = (wchar_t)code;
    cell->glyph = (FIRST_CLUSTER + grid->cluster_count) & GLYPH_BITS;
    *APPEND(grid->clusters, grid->cluster_count) = cluster;
}

/* Gives the column after what fits before `stop`. */
static int put_text(struct grid *grid, int x, int y, int stop, enum style style, const char *text) {
    struct cell *last = NULL;
    while (*text) {
        unsigned code = unicode_next(&text);
        int columns = columns_of(grid->look, code);
        struct escape escape = columns < 0 ? unicode_escape(code) : (struct escape){""};
        if (x + (columns < 0 ? (int)strlen(escape.text) : columns) > stop)
            break;
        for (const char *at = escape.text; *at; at++)
            grid_put(grid, x++, y, style, (unsigned char)*at);
        if (!columns && last && !grid->look.ascii)
            add_mark(grid, last, code);
        if (columns <= 0)
            continue;
        if (columns == 2)
            grid_put(grid, x + 1, y, style, ' ');
        grid_put(grid, x, y, style, code);
        last = cell_at(grid, x, y);
        struct cell *second = columns == 2 ? cell_at(grid, x + 1, y) : NULL;
        if (second)
            second->glyph = GLYPH_COVERED;
        x += columns;
    }
    return x;
}

int grid_text(struct grid *grid, int x, int y, int stop, enum style style, const char *text) {
    if (x >= stop || x + text_columns(grid->look, text) <= stop)
        return put_text(grid, x, y, stop, style, text);
    x = put_text(grid, x, y, stop - 1, style, text);
    grid_put(grid, x, y, style, u'…');
    return x + 1;
}

static void print_style(struct look look, enum style style, FILE *out) {
    fprintf(out, "\033[0%s%s", inks[style].bold ? ";1" : "", inks[style].reverse ? ";7" : "");
    if (look.few_colours && inks[style].basic >= 0)
        fprintf(out, ";3%d", inks[style].basic);
    if (!look.few_colours && inks[style].rich >= 0)
        fprintf(out, ";38;5;%d", inks[style].rich);
    putc('m', out);
}

static void print_cell(const struct grid *grid, struct cell cell, FILE *out) {
    if (cell.glyph >= 0x80)
        fprintf(out, "%ls", grid_cluster(grid, cell).codes);
    else if (cell.glyph != GLYPH_COVERED)
        putc((int)cell.glyph, out);
}

void grid_print(const struct grid *grid, FILE *out) {
    for (int y = 0; y < grid->height; y++) {
        const struct cell *row = &grid->cells[(size_t)y * grid->width];
        int length = grid->width;
        while (length && row[length - 1].glyph == ' ' &&
               !(grid->look.colour && inks[row[length - 1].style].reverse))
            length--;
        enum style style = STYLE_PLAIN;
        for (int x = 0; x < length; x++) {
            if (grid->look.colour && row[x].style != style)
                print_style(grid->look, style = row[x].style, out);
            print_cell(grid, row[x], out);
        }
        if (style != STYLE_PLAIN)
            print_style(grid->look, STYLE_PLAIN, out);
        putc('\n', out);
    }
}
