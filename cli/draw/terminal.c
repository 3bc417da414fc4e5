#include "cli/draw/terminal.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS
#include <curses.h>
#include <term.h>

static SCREEN *screen;
static bool coloured;
static volatile sig_atomic_t asked_to_end;
/* What a crash must undo, prepared beforehand since a handler cannot call ncurses. */
static struct termios first_modes;
static char restore_sequence[256];

static void on_request(int number) {
    (void)number;
    asked_to_end = 1;
}

static void on_fatal(int number) {
    tcsetattr(STDIN_FILENO, TCSANOW, &first_modes);
    ssize_t ignored = write(STDOUT_FILENO, restore_sequence, strlen(restore_sequence));
    (void)ignored;
    raise(number);
}

static void catch_signals(void) {
    static const int requests[] = {SIGINT, SIGTERM, SIGHUP};
    static const int fatal[] = {SIGQUIT, SIGABRT, SIGSEGV, SIGBUS,  SIGFPE, SIGILL,
                                SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        sigaction(requests[i], &(struct sigaction){.sa_handler = on_request}, NULL);
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        sigaction(fatal[i], &(struct sigaction){.sa_handler = on_fatal, .sa_flags = SA_RESETHAND},
                  NULL);
}

static void prepare_restore(void) {
    static const char *const capabilities[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
        const char *text = tigetstr(capabilities[i]);
        size_t length = strlen(restore_sequence);
        text_copy(restore_sequence + length, sizeof restore_sequence - length, text ? text : "");
    }
}

/* A terminal that is newer than this machine's terminfo is sure to understand xterm's escapes. */
static const char *known_terminal(int *colours) {
    const char *const names[] = {getenv("TERM"), "xterm-256color", "xterm"};
    *colours = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        int error;
        if (names[i] && setupterm(names[i], STDOUT_FILENO, &error) == OK) {
            *colours = tigetnum("colors");
            del_curterm(cur_term);
            return names[i];
        }
    }
    return NULL;
}

int terminal_colours(void) {
    int colours;
    known_terminal(&colours);
    return colours;
}

bool terminal_open(struct look look) {
    tcgetattr(STDIN_FILENO, &first_modes);
    catch_signals();
    int colours;
    screen = newterm(known_terminal(&colours), stdout, stdin);
    if (!screen) {
        warn_once("ncurses does not know TERM=%s, so this is one frame", getenv("TERM"));
        return false;
    }
    atexit(terminal_close);
    prepare_restore();
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    set_escdelay(50);
    coloured = look.colour && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (short style = 1; coloured && style < STYLE_COUNT; style++)
        init_pair(style, (short)(COLORS >= 256 ? inks[style].rich : inks[style].basic), -1);
    return true;
}

void terminal_close(void) {
    if (!screen)
        return;
    endwin();
    delscreen(screen);
    screen = NULL;
    *restore_sequence = '\0';
}

struct box terminal_size(void) {
    return (struct box){0, 0, COLS, LINES};
}

void terminal_show(const struct grid *grid) {
    erase();
    for (int y = 0; y < min_int(grid->height, LINES); y++)
        for (int x = 0; x < min_int(grid->width, COLS); x++) {
            struct cell cell = grid->cells[(size_t)y * grid->width + x];
            struct ink ink = inks[cell.style];
            cchar_t character;
            if (cell.glyph == GLYPH_COVERED)
                continue;
            setcchar(&character, grid_cluster(grid, cell).codes,
                     (ink.bold ? A_BOLD : 0) | (ink.reverse ? A_REVERSE : 0),
                     (short)(coloured ? cell.style : 0), NULL);
            mvadd_wchnstr(y, x, &character, 1);
        }
    refresh();
}

int terminal_key(int wait_ms) {
    static const int keys[][2] = {{KEY_UP, PRESS_UP},         {KEY_DOWN, PRESS_DOWN},
                                  {KEY_LEFT, PRESS_LEFT},     {KEY_RIGHT, PRESS_RIGHT},
                                  {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
                                  {KEY_ENTER, '\n'},          {KEY_END, 'n'}};
    timeout(wait_ms);
    int key = asked_to_end ? ERR : getch();
    if (asked_to_end || !isatty(STDIN_FILENO))
        return 'q';
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (key == keys[i][0])
            return keys[i][1];
    return key >= 0 && key < 128 ? key : PRESS_NONE;
}
