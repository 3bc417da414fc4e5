#include "plugin/probes/leaving.h"

#define DYING_NS (500 * MILLISECOND_NS)

void leaving_add(struct leaving *leaving, struct child *child) {
    if (!child->pid)
        return;
    child_stop(child);
    leaving->at[leaving->count++] = *child;
    *child = (struct child){0};
}

bool leaving_is_stuck(const struct child *child) {
    return child->killed && now_ns() >= child->kill_ns + DYING_NS;
}

uint64_t leaving_check(struct leaving *leaving) {
    uint64_t next_ns = UINT64_MAX;
    for (size_t i = leaving->count; i--;) {
        struct child *child = &leaving->at[i];
        if (child_reap(child))
            *child = leaving->at[--leaving->count];
        else if (!leaving_is_stuck(child))
            next_ns = min_u64(next_ns, child->kill_ns + (child->killed ? DYING_NS : 0));
    }
    return next_ns;
}

bool leaving_holds(const struct leaving *leaving, int32_t position) {
    for (size_t i = 0; i < leaving->count; i++)
        if (child_device(&leaving->at[i]) == position)
            return true;
    return false;
}

void leaving_free(struct leaving *leaving) {
    while (leaving->count)
        child_abandon(&leaving->at[--leaving->count]);
}
