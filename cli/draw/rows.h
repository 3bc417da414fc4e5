/* Devices and processes as tables, and the words and colours that they share with the cards. */
#pragma once

#include "cli/draw/format.h"
#include "cli/draw/table.h"
#include "cli/model/snapshot/snapshot.h"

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
struct label flag_name(const struct accelerator *device, enum flag flag);
/* The gravest flag that is a fault, or FLAG_COUNT. */
enum flag gravest_fault(const struct accelerator *device);
/* "ECC errors, too hot"; or if `brief`, "ECC errors +1". */
struct state_label flags_label(const struct accelerator *device, bool brief);
/* Of a part, its profile. */
struct label model_of(const struct accelerator *device);

/* `picked` may be SIZE_MAX. It has as many columns as fit. */
struct table device_table(const struct accelerator *devices, size_t count, size_t picked,
                          struct look look, int width);
/* Looks up command lines for `lines` rows from `first` on. */
struct table process_table(const struct snapshot *host, enum process_order order, size_t first,
                           size_t lines);
