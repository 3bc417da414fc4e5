/* The screen and the keyboard, through ncurses. The terminal is restored however the program ends,
 * short of SIGKILL. */
#pragma once

#include "cli/draw/grid.h"

/* Other keys are their ASCII codes. */
enum {
    PRESS_NONE = -1, /* the wait ran out, or the size changed */
    PRESS_ESCAPE = 27,
    PRESS_UP = 256,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN
};

/* How many colours the terminal has; less than 1 for none. */
int terminal_colours(void);

/* False, with a warning, if ncurses cannot drive this terminal. */
bool terminal_open(struct look look);
void terminal_close(void);

struct box terminal_size(void);
void terminal_show(const struct grid *grid);
/* 'q' once a signal has asked for the end, or the terminal is gone. */
int terminal_key(int wait_ms);
