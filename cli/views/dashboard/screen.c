#include "cli/views/dashboard/screen.h"

#include "cli/views/dashboard/banner.h"
#include "cli/views/dashboard/card.h"

#include <stdlib.h>

#define USUAL_WIDTH 100
#define USUAL_CARD_HEIGHT 13
#define DECENT_CARD_HEIGHT 10
#define TALLEST_CARD 31
#define FEWEST_PROCESS_LINES 4

struct tiling {
    int across, width, height; /* `across` is 0 if cards do not fit */
};

static int rows_for(int count, int across) {
    return (count + across - 1) / across;
}

/* The tiling whose cards are nearest to a pleasant shape, with few places left empty. */
static struct tiling tile(int count, int width, int height) {
    struct tiling best = {0};
    double least = HUGE_VAL;
    for (int across = 1; across <= count && width / across >= CARD_MIN_WIDTH; across++) {
        int rows = rows_for(count, across);
        struct tiling it = {across, width / across, min_int(height / rows, TALLEST_CARD)};
        if (it.height < CARD_MIN_HEIGHT)
            continue;
        double cost =
            fabs(log(it.width / (4.5 * it.height))) + 3.0 * (rows * across - count) / count;
        if (cost < least) {
            least = cost;
            best = it;
        }
    }
    return best;
}

/* The newest moment for which every live device has rows, so that no line ends short. */
static int64_t chart_end(const struct snapshot *host) {
    int64_t end = host->time;
    for (size_t i = 0; i < host->device_count; i++)
        if (!host->devices[i].stale)
            end = (int64_t)min_u64(end, host->devices[i].updated);
    return end;
}

/* Draws `count` devices from `first` on, and gives the lines used. */
static int draw_cards(struct frame *frame, struct grid *grid, int y, struct tiling tiling,
                      size_t first, int count) {
    const struct snapshot *host = frame->host;
    struct folder folder; /* a host that has only a journal has none, and no charts */
    folder_open(&folder, &frame->tree->root, "", host->folder);
    struct card card = {.host = &folder,
                        .preset = &presets[frame->preset],
                        .end = chart_end(host),
                        .span_s = frame->span_s,
                        .enlarged = frame->enlarged};
    int columns = card_chart_columns(card.preset, tiling.width);
    for (int i = 0; i < count; i++) {
        const struct accelerator *device = &host->devices[first + i];
        card.text_lines = max_int(card.text_lines, card_text_lines(device, tiling.width));
        if (!frame->span_s)
            card.span_s = (int64_t)max_u64(
                card.span_s, device->step_s * (columns >= 60 ? columns / 2 : columns));
    }
    card.text_lines = min_int(card.text_lines, max_int(2, tiling.height / 4));
    for (int i = 0; i < count; i++) {
        card.device = &host->devices[first + i];
        card.picked = frame->arguments->live && count > 1 && first + i == frame->picked;
        card_draw(&card, grid,
                  (struct box){i % tiling.across * tiling.width,
                               y + i / tiling.across * tiling.height, tiling.width, tiling.height});
    }
    folder_close(&folder);
    frame->shown_span_s = card.span_s;
    return rows_for(count, tiling.across) * tiling.height;
}

static int draw_picked(struct frame *frame, struct grid *grid, int y, int height) {
    if (height < CARD_MIN_HEIGHT || grid->width < CARD_MIN_WIDTH)
        return 0;
    return draw_cards(frame, grid, y, (struct tiling){1, grid->width, height}, frame->picked, 1);
}

/* A row a device, and in the room that is left a card for the picked one. */
static int draw_rows(struct frame *frame, struct grid *grid, struct box box, int spare) {
    const struct snapshot *host = frame->host;
    int count = (int)host->device_count, lines = min_int(count + 1, box.height);
    int first = lines > count ? 0 : min_int((int)frame->picked - lines + 3, count - lines + 1);
    struct table table =
        device_table(host->devices, host->device_count,
                     frame->arguments->live ? frame->picked : SIZE_MAX, grid->look, box.width);
    table_draw(&table, grid, (struct box){0, box.y, box.width, lines}, max_int(0, first));
    table_free(&table);
    return lines + draw_picked(frame, grid, box.y + lines, min_int(spare - lines, TALLEST_CARD));
}

/* Gives the lines used. Devices come before all but the first few processes. */
static int draw_devices(struct frame *frame, struct grid *grid, struct box box) {
    const struct snapshot *host = frame->host;
    int count = (int)host->device_count;
    int wanted = host->process_count ? (int)host->process_count + 1 : 0;
    int fair = box.height - min_int(wanted, max_int(FEWEST_PROCESS_LINES, box.height / 3));
    int most = box.height - min_int(wanted, min_int(FEWEST_PROCESS_LINES, box.height / 3));
    if (!count)
        return 0;
    int lines = frame->enlarged ? draw_picked(frame, grid, box.y, most) : 0;
    if (lines)
        return lines;
    struct tiling best = {0};
    for (int height = fair; height <= most && best.height < DECENT_CARD_HEIGHT; height++) {
        struct tiling tiling = tile(count, box.width, height);
        if (!best.across || tiling.height >= DECENT_CARD_HEIGHT)
            best = tiling;
    }
    if (best.across)
        return draw_cards(frame, grid, box.y, best, 0, count);
    return draw_rows(frame, grid, (struct box){0, box.y, box.width, most}, fair);
}

static void draw_processes(struct frame *frame, struct grid *grid, struct box box) {
    int count = (int)frame->host->process_count;
    frame->process_lines = box.height - 1;
    if (!count || box.height < 2)
        return;
    frame->first_process = min_u64(frame->first_process, max_int(0, count - frame->process_lines));
    struct table table = process_table(frame->host, frame->order, frame->first_process, box.height);
    table_draw(&table, grid, box, frame->first_process);
    table_free(&table);
}

/* Room for every device and process, where no screen sets a limit. */
static struct tiling unbounded_tiling(int count, int width) {
    int across = max_int(1, min_int(count, width / (USUAL_WIDTH / 2)));
    return (struct tiling){across, width / across, USUAL_CARD_HEIGHT};
}

static struct grid draw(struct frame *frame, int width, int height) {
    const struct snapshot *host = frame->host;
    int top = 1 + (*banner_notice(frame).text != '\0'), count = (int)host->device_count;
    width = width ? width : USUAL_WIDTH;
    struct tiling tiling = unbounded_tiling(count, width);
    bool cards = !height && width >= CARD_MIN_WIDTH;
    if (!height)
        height = top + (cards ? rows_for(count, tiling.across) * tiling.height : count + 1) +
                 (host->process_count ? (int)host->process_count + 1 : 0) + 1;
    struct grid grid = grid_new(width, height, frame->arguments->look);
    struct box box = {0, top, width, height - top - 1};
    frame->shown_span_s = 0;
    banner_header(frame, &grid);
    if (box.height < 2)
        return grid;
    int lines =
        cards ? draw_cards(frame, &grid, top, tiling, 0, count) : draw_devices(frame, &grid, box);
    draw_processes(frame, &grid, (struct box){0, top + lines, width, box.height - lines});
    banner_footer(frame, &grid);
    return grid;
}

/* An enlarged card has only its own processes under it. */
struct grid screen_draw(struct frame *frame, int width, int height) {
    const struct snapshot *host = frame->host;
    frame->picked = min_u64(frame->picked, max_int(0, (int)host->device_count - 1));
    if (!frame->enlarged)
        return draw(frame, width, height);
    struct snapshot narrowed = *host;
    narrowed.processes = NULL;
    narrowed.process_count = 0;
    for (size_t i = 0; i < host->process_count; i++)
        if (snapshot_device(host, host->processes[i].device) == &host->devices[frame->picked])
            *APPEND(narrowed.processes, narrowed.process_count) = host->processes[i];
    frame->host = &narrowed;
    struct grid grid = draw(frame, width, height);
    frame->host = host;
    free(narrowed.processes);
    return grid;
}
