#include "plugin/health/links.h"

void links_forget(struct link_history *history) {
    history->seen_up = history->down = 0;
}

void links_keep(struct link_history *history, uint64_t kept) {
    history->seen_up &= kept;
    history->down &= kept;
}

void links_interrupt(struct link_history *history) {
    history->seen_up = history->down;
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

void links_count(const struct link_history *history, const struct links *now,
                 struct history *values) {
    if (!((now->up | now->down) & history->seen_up))
        return;
    history_set(values, SERIES_LINKS_UP, __builtin_popcountll(now->up));
    history_set(values, SERIES_LINKS_DOWN, __builtin_popcountll(now->down & history->seen_up));
}
