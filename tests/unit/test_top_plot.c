#include "cli/draw/plot.h"
#include "tests/support/test.h"

#include <locale.h>

#define COLUMNS 8

/* A line is a digit per column, in quarters of 100 %, or a space for a gap. */
static struct grid draw(const char *first, const char *second, const char *peaks, int height) {
    const char *lines[] = {first, second, peaks};
    struct bucket buckets[3][COLUMNS];
    for (size_t line = 0; line < 3; line++)
        for (size_t x = 0; x < COLUMNS; x++)
            buckets[line][x].value =
                lines[line] && lines[line][x] != ' ' ? 25 * (lines[line][x] - '0') : UNKNOWN;
    struct trace traces[] = {{buckets[0], buckets[2], 0}, {buckets[1], NULL, 1}};
    struct plot plot = {{COLUMNS, 1, COLUMNS}, "%", traces, 2, 4, true};
    struct grid grid = grid_new(4 + COLUMNS, height, (struct look){.colour = true});
    plot_draw(&plot, &grid, (struct box){0, 0, grid.width, height});
    return grid;
}

/* Frees the grid. */
static char *text_of(struct grid grid) {
    FILE *file = fopen(scratch("plot"), "we");
    REQUIRE(file);
    grid.look.colour = false;
    grid_print(&grid, file);
    fclose(file);
    grid_free(&grid);
    return read_file(scratch("plot"));
}

static void line_steps_and_a_gap_stays_open(void **state) {
    (void)state;
    assert_string_equal(text_of(draw("0033  11", NULL, "0043  11", 5)), "100┤┈┈▴┈┈┈┈┈\n"
                                                                        "   │  ┌─\n"
                                                                        " 50┤┈┈│┈┈┈┈┈\n"
                                                                        "   │  │   ──\n"
                                                                        "  0┤──┘┈┈┈┈┈\n");
}

static void lines_that_meet_form_junctions(void **state) {
    (void)state;
    assert_string_equal(text_of(draw("04422000", "22222222", NULL, 5)), "100┤┈┌─┐┈┈┈┈\n"
                                                                        "   │ │ │\n"
                                                                        " 50┤─┼─┴─┬──\n"
                                                                        "   │ │   │\n"
                                                                        "  0┤─┘┈┈┈└──\n");
    assert_string_equal(text_of(draw("04444000", "02222000", NULL, 5)), "100┤┈┌───┐┈┈\n"
                                                                        "   │ │   │\n"
                                                                        " 50┤┈├───┤┈┈\n"
                                                                        "   │ │   │\n"
                                                                        "  0┤─┘┈┈┈└──\n");
}

static void shared_run_shows_both_colours(void **state) {
    (void)state;
    struct grid grid = draw("44444444", "44444444", NULL, 5);
    for (int x = 0; x < COLUMNS; x++)
        assert_int_equal(grid.cells[4 + x].style, pen_style(x % 2));
    grid_free(&grid);
}

static void taller_axis_has_more_labels(void **state) {
    (void)state;
    static const int heights[][2] = {{2, 2}, {3, 3}, {9, 5}, {11, 6}, {51, 11}};
    for (size_t i = 0; i < COUNT_OF(heights); i++)
        assert_int_equal(occurrences(text_of(draw(NULL, NULL, NULL, heights[i][0])), "┤"),
                         heights[i][1]);
}

int main(void) {
    REQUIRE(setlocale(LC_CTYPE, "C.UTF-8"));
    const struct CMUnitTest tests[] = {
        TEST(line_steps_and_a_gap_stays_open), TEST(lines_that_meet_form_junctions),
        TEST(shared_run_shows_both_colours), TEST(taller_axis_has_more_labels)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
