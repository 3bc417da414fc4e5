/* One frame of the dashboard. */
#pragma once

#include "cli/model.h"
#include "cli/options.h"
#include "cli/rows.h"

struct frame {
    const struct tree *tree;
    const struct arguments *arguments;
    const struct snapshot *host;
};

struct frame frame_new(const struct tree *tree, const struct arguments *arguments,
                       const struct snapshot *host);
/* A width or height of 0 is chosen to suit the content. */
struct grid frame_draw(struct frame *frame, int width, int height);
