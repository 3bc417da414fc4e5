/* Lays out a frame of the dashboard. */
#pragma once

#include "cli/views/dashboard/frame.h"

/* A width or height of 0 is chosen to suit the content. */
struct grid screen_draw(struct frame *frame, int width, int height);
