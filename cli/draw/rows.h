/* Devices and processes as tables, and the words and colours that they share with the cards. */
#pragma once

#include "cli/data/snapshot.h"
#include "cli/draw/format.h"
#include "cli/draw/table.h"

enum process_order {
    SORT_DEVICE,
    SORT_MEMORY,
    SORT_LOAD,
    SORT_POWER,
    SORT_USER,
    SORT_PID,
    SORT_COUNT
};

enum style heat_style(double celsius);
enum style fullness_style(double percent);
/* `style`, or a dim one for old data. */
enum style unless_stale(bool stale, enum style style);

struct state_label {
    struct label words; /* "ok", "held idle", "ok 5m ago" */
    enum style style;
};

struct state_label state_label_for(enum state state, bool stale, int64_t age_s);
struct state_label state_label_of(const struct accelerator *device);
struct label model_of(const struct accelerator *device);

/* `picked` may be SIZE_MAX. A wider table has more columns. */
struct table device_table(const struct accelerator *devices, size_t count, size_t picked,
                          int width);
/* Looks up command lines for `lines` rows from `first` on. */
struct table process_table(const struct snapshot *host, enum process_order order, size_t first,
                           size_t lines);
