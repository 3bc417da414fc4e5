/* The dashboard on a terminal: its keys, and when it reads the files again. */
#include "cli/draw/terminal.h"
#include "cli/rrd/flush.h"
#include "cli/views/dashboard/card.h"
#include "cli/views/dashboard/screen.h"
#include "cli/views/dashboard/status.h"

#include <stdlib.h>

#define FLUSH_EVERY_S 10
#define SHORTEST_SPAN_S 10
#define LONGEST_SPAN_S (INT64_C(400) * 86400)

struct session {
    struct frame frame;
    struct snapshot host;
    size_t host_index;
    struct tree everyone; /* opened once another host than this machine is asked for */
    int64_t until;        /* 0 follows the present */
    int64_t flushed;
    bool help;
};

static void draw_help(struct grid *grid) {
    static const char *const lines[][2] = {{"", ""},
                                           {"Up Down", "pick a device"},
                                           {"Enter", "enlarge it, and back"},
                                           {"Left Right", "pan through time"},
                                           {"+ -", "zoom in and out"},
                                           {"n", "back to now"},
                                           {"Space", "pause"},
                                           {"c", "chart other series"},
                                           {"h H", "next and previous host"},
                                           {"s", "sort the processes"},
                                           {"PgUp PgDn", "scroll them"},
                                           {"q", "quit"},
                                           {"", ""}};
    enum { WIDTH = 40, HEIGHT = COUNT_OF(lines) };
    int x = max_int(0, (grid->width - WIDTH) / 2), y = max_int(0, (grid->height - HEIGHT) / 2);
    for (int i = 0; i < HEIGHT; i++) {
        grid_fill(grid, x, y + i, WIDTH, STYLE_PLAIN, ' ');
        grid_text(grid, x + 3, y + i, grid->width, STYLE_ACCENT, lines[i][0]);
        grid_text(grid, x + 15, y + i, grid->width, STYLE_PLAIN, lines[i][1]);
    }
    grid_border(grid, (struct box){x, y, WIDTH, HEIGHT}, STYLE_ACCENT);
    grid_text(grid, x + 2, y, grid->width, STYLE_BOLD, " Keys ");
}

static void reload(struct session *it) {
    const struct tree *tree = it->frame.tree;
    const struct arguments *arguments = it->frame.arguments;
    const struct host *host = &tree->hosts.items[it->host_index];
    if (arguments->flush && !it->until && time(NULL) - it->flushed >= FLUSH_EVERY_S) {
        char folder[FILE_NAME_SIZE];
        text_copy(folder, sizeof folder, host->rrd);
        flush_hosts(arguments->flush, &tree->root, (struct names){&folder, 1}, "*", false);
        it->flushed = time(NULL);
    }
    snapshot_free(&it->host);
    snapshot_load(&it->host, tree, host,
                  (struct snapshot_scope){
                      .until = it->until, .user = arguments->user, .job = arguments->job});
}

static int64_t span_of(const struct frame *frame) {
    if (frame->span_s)
        return frame->span_s;
    return frame->shown_span_s ? frame->shown_span_s : 300;
}

/* 0 is the present. */
static void go_to(struct session *it, int64_t moment) {
    it->until = moment < time(NULL) ? moment : 0;
    it->frame.paused = false;
    reload(it);
}

static void pan(struct session *it, int direction) {
    int64_t moment = it->host.time + direction * (span_of(&it->frame) / 4);
    go_to(it, moment > 0 ? moment : 1);
}

static size_t step_index(size_t index, bool forward, size_t count) {
    size_t next = forward ? index + 1 : index + count - 1;
    return count ? next % count : 0;
}

static void change_host(struct session *it, bool forward) {
    struct tree_request request = it->frame.tree->request;
    request.all_hosts = true;
    if (!request.terms.count && !it->everyone.journal && tree_open(&it->everyone, request)) {
        it->frame.tree = &it->everyone;
        it->host_index = it->everyone.home;
    }
    it->host_index = step_index(it->host_index, forward, it->frame.tree->hosts.count);
    it->flushed = 0;
}

static void press(struct session *it, int key) {
    struct frame *frame = &it->frame;
    size_t page = max_int(1, frame->process_lines - 1);
    it->help = key == '?' && !it->help;
    switch (key) {
    case PRESS_UP:
    case PRESS_DOWN:
    case '\t':
        frame->picked = step_index(frame->picked, key != PRESS_UP, it->host.device_count);
        break;
    case '\n':
    case PRESS_ESCAPE:
        frame->enlarged = key == '\n' && !frame->enlarged;
        break;
    case PRESS_LEFT:
    case PRESS_RIGHT:
        pan(it, key == PRESS_LEFT ? -1 : 1);
        break;
    case '+':
    case '=':
        frame->span_s = (int64_t)max_u64(span_of(frame) / 2, SHORTEST_SPAN_S);
        break;
    case '-':
        frame->span_s = (int64_t)min_u64(span_of(frame) * 2, LONGEST_SPAN_S);
        break;
    case 'n':
        go_to(it, 0);
        break;
    case ' ':
    case 'p':
        frame->paused = !frame->paused;
        break;
    case 'c':
        frame->preset = step_index(frame->preset, true, preset_count);
        break;
    case 'h':
    case 'H':
        change_host(it, key == 'h');
        go_to(it, frame->paused ? it->host.time : it->until);
        break;
    case 's':
        frame->order = step_index(frame->order, true, SORT_COUNT);
        frame->first_process = 0;
        break;
    case PRESS_PAGE_UP:
        frame->first_process -= min_u64(page, frame->first_process);
        break;
    case PRESS_PAGE_DOWN:
        frame->first_process += page;
        break;
    default:
        break;
    }
}

static void show(struct session *it) {
    const struct arguments *arguments = it->frame.arguments;
    struct box size = terminal_size();
    struct grid grid = screen_draw(
        &it->frame, arguments->width ? min_int(arguments->width, size.width) : size.width,
        arguments->height ? min_int(arguments->height, size.height) : size.height);
    if (it->help)
        draw_help(&grid);
    terminal_show(&grid);
    grid_free(&grid);
}

int view_dashboard(const struct tree *tree, const struct arguments *arguments, struct hosts hosts) {
    if (!arguments->live || !terminal_open(arguments->look)) {
        struct arguments once = *arguments;
        once.look.colour &= !once.live;
        once.live = false;
        flush_first(tree, &once, hosts, "*");
        return status_print(tree, &once, hosts, false);
    }
    struct session it = {.host_index = tree->home, .until = arguments->until};
    it.frame = frame_new(tree, arguments, &it.host);
    reload(&it);
    for (int key = PRESS_NONE; key != 'q';) {
        if (key != PRESS_NONE)
            press(&it, key);
        if (!it.frame.paused && !it.until && it.host.time != time(NULL))
            reload(&it);
        show(&it);
        /* Just after the next second, when the clock in the header changes. */
        key = terminal_key(1020 - (int)(clock_ns(CLOCK_REALTIME) % SECOND_NS / MILLISECOND_NS));
    }
    terminal_close();
    snapshot_free(&it.host);
    if (it.everyone.journal)
        tree_close(&it.everyone);
    return EXIT_SUCCESS;
}
