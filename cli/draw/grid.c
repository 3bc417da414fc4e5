#include "cli/draw/grid.h"

#include <stdlib.h>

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
    struct grid grid = {width, height, look, allocate(count, sizeof(struct cell))};
    for (size_t i = 0; i < count; i++)
        grid.cells[i].glyph = ' ';
    return grid;
}

void grid_free(struct grid *grid) {
    free(grid->cells);
}

void grid_put(struct grid *grid, int x, int y, enum style style, unsigned glyph) {
    if (x >= 0 && y >= 0 && x < grid->width && y < grid->height)
        grid->cells[(size_t)y * grid->width + x] =
            (struct cell){(uint16_t)(grid->look.ascii ? ascii_for(glyph) : glyph), (uint8_t)style};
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

/* Only our own literals are more than ASCII, but a label may have cut one short. 0 at the end. */
static unsigned next_glyph(struct look look, const char **text) {
    if (look.ascii && text_starts(*text, "°"))
        *text += sizeof "°" - 1;
    unsigned glyph = (unsigned char)**text;
    if (!glyph)
        return 0;
    int more = glyph >= 0xe0 ? 2 : glyph >= 0xc0;
    if (more)
        glyph &= 0x3fU >> more;
    for (++*text; more && (**text & 0xc0) == 0x80; more--)
        glyph = glyph << 6 | (*(*text)++ & 0x3f);
    return more || glyph < ' ' || (glyph > '~' && glyph < 0xa0) ? '?' : glyph;
}

int text_columns(struct look look, const char *text) {
    int columns = 0;
    while (next_glyph(look, &text))
        columns++;
    return columns;
}

int grid_text(struct grid *grid, int x, int y, int stop, enum style style, const char *text) {
    for (unsigned glyph; x < stop && (glyph = next_glyph(grid->look, &text)); x++)
        grid_put(grid, x, y, style, x == stop - 1 && *text ? u'…' : glyph);
    return x;
}

static void print_style(struct look look, enum style style, FILE *out) {
    fprintf(out, "\033[0%s%s", inks[style].bold ? ";1" : "", inks[style].reverse ? ";7" : "");
    if (look.few_colours && inks[style].basic >= 0)
        fprintf(out, ";3%d", inks[style].basic);
    if (!look.few_colours && inks[style].rich >= 0)
        fprintf(out, ";38;5;%d", inks[style].rich);
    putc('m', out);
}

static void print_glyph(int glyph, FILE *out) {
    if (glyph >= 0x800) {
        putc(0xe0 | glyph >> 12, out);
        putc(0x80 | (glyph >> 6 & 0x3f), out);
    } else if (glyph >= 0x80) {
        putc(0xc0 | glyph >> 6, out);
    }
    putc(glyph < 0x80 ? glyph : 0x80 | (glyph & 0x3f), out);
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
            print_glyph(row[x].glyph, out);
        }
        if (style != STYLE_PLAIN)
            print_style(grid->look, STYLE_PLAIN, out);
        putc('\n', out);
    }
}
