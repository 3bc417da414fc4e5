#include "cli/frame.h"

#include "cli/units.h"

struct frame frame_new(const struct tree *tree, const struct arguments *arguments,
                       const struct snapshot *host) {
    return (struct frame){tree, arguments, host};
}

struct grid frame_draw(struct frame *frame, int width, int height) {
    const struct snapshot *host = frame->host;
    struct grid grid = grid_new(width ? width : 100, height ? height : (int)host->device_count + 2,
                                frame->arguments->look);
    grid_text(&grid, 0, 0, grid.width, STYLE_BOLD,
              label("accel-top  %.60s  %s", host->name, frame->arguments->title).text);
    struct table table = device_table(host->devices, host->device_count, SIZE_MAX, grid.width);
    table_draw(&table, &grid, (struct box){0, 1, grid.width, grid.height - 1}, 0);
    table_free(&table);
    return grid;
}
