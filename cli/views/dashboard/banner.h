/* The lines above and below the dashboard's devices. */
#pragma once

#include "cli/views/dashboard/frame.h"

/* What the reader must know before trusting the frame; empty if nothing. */
struct label banner_notice(const struct frame *frame);
/* The first line, and the notice under it. */
void banner_header(const struct frame *frame, struct grid *grid);
/* The last line: the charts' legend, and the chief keys. */
void banner_footer(const struct frame *frame, struct grid *grid);
