/* What one frame of the dashboard is to show. */
#pragma once

#include "cli/arguments.h"
#include "cli/draw/rows.h"

struct frame {
    const struct tree *tree;
    const struct arguments *arguments;
    const struct snapshot *host;
    /* What the keys change. */
    int64_t span_s; /* 0 suits the charts' width */
    size_t picked, preset, first_process;
    enum process_order order;
    bool enlarged, paused;
    /* What the last frame had, for the keys to go on from. */
    int64_t shown_span_s;
    int process_lines;
};

static inline struct frame frame_new(const struct tree *tree, const struct arguments *arguments,
                                     const struct snapshot *host) {
    return (struct frame){.tree = tree,
                          .arguments = arguments,
                          .host = host,
                          .span_s = arguments->since ? arguments->to - arguments->from : 0};
}
