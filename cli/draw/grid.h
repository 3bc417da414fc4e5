/* A rectangle of characters that every view draws on, and that the printers put out. */
#pragma once

#include "cli/common.h"

#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_WARN,
    STYLE_BAD,
    STYLE_IDLE,
    STYLE_ACCENT,
    STYLE_BADGE,
    STYLE_ALERT,
    STYLE_HEADING,
    STYLE_LINE, /* the first of LINE_STYLES */
    STYLE_COUNT = STYLE_LINE + 8
};

#define LINE_STYLES (STYLE_COUNT - STYLE_LINE)

/* Colour numbers on terminals of 256 and of 8 colours; -1 is the terminal's own. */
struct ink {
    short rich, basic;
    bool bold, reverse;
};

extern const struct ink inks[STYLE_COUNT];

/* A character, and the marks that combine with it. It ends in 0. */
struct cluster {
    wchar_t codes[5];
};

/* What the second column of a wide character holds. */
#define GLYPH_COVERED 0
#define FIRST_CLUSTER 0x110000U

struct cell {
    unsigned glyph : 27; /* a code point, or FIRST_CLUSTER plus a number among the grid's */
    unsigned style : 5;
};

struct look {
    bool ascii, colour;
    bool few_colours; /* the terminal has the basic eight only */
};

struct grid {
    int width, height;
    struct look look;
    struct cell *cells;
    struct cluster *clusters;
    size_t cluster_count;
};

struct box {
    int x, y, width, height;
};

struct grid grid_new(int width, int height, struct look look);
void grid_free(struct grid *grid);

/* What falls outside the grid is dropped. Glyphs become ASCII here if the look asks for that. */
void grid_put(struct grid *grid, int x, int y, enum style style, unsigned glyph);
void grid_fill(struct grid *grid, int x, int y, int width, enum style style, unsigned glyph);
void grid_border(struct grid *grid, struct box box, enum style style);
/* Writes any text, with escapes for what the terminal must not get or cannot show. It is cut with
 * an ellipsis before column `stop`. Gives the column after it. */
int grid_text(struct grid *grid, int x, int y, int stop, enum style style, const char *text);
int text_columns(struct look look, const char *text);

struct cluster grid_cluster(const struct grid *grid, struct cell cell);
/* Without trailing blanks, and with escapes only if the look has colour. */
void grid_print(const struct grid *grid, FILE *out);
