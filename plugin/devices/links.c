#include "plugin/devices/links.h"

#include <math.h>

void links_forget(struct link_history *history) {
    history->seen_up = history->down = 0;
}

uint64_t links_update(struct link_history *history, const struct links *now) {
    if (now->basis != history->basis)
        links_forget(history);
    uint64_t newly_down = now->down & history->seen_up & ~history->down;
    history->basis = now->basis;
    history->seen_up |= now->up;
    history->down = (history->down | newly_down) & ~now->up;
    return newly_down;
}

static void send_count(const struct source *source, enum series_id id, double count) {
    output_gauge(source, device_series[id].type, device_series[id].instance, count);
}

void links_send(struct link_history *history, const struct links *now,
                const struct source *source) {
    bool known = now && (now->up | now->down) & history->seen_up;
    if (known) {
        send_count(source, SERIES_LINKS_UP, __builtin_popcountll(now->up));
        send_count(source, SERIES_LINKS_DOWN, __builtin_popcountll(now->down & history->seen_up));
    } else if (history->open) {
        send_count(source, SERIES_LINKS_UP, NAN);
        send_count(source, SERIES_LINKS_DOWN, NAN);
    }
    history->open = known;
}
