#include "backends/nvidia/window.h"

/* The driver samples up to a second apart. This is a little less, so that reads which are meant to
 * be a second apart count as such. */
#define SHORTEST_NS (950 * MILLISECOND_NS)

void window_advance(struct load_window *window) {
    window->marking = window->started && now_ns() - window->next_ns >= SHORTEST_NS;
    if (!window->marking)
        return;
    window->since_us = window->next_us;
    window->next_ns = now_ns();
}

void window_note(struct load_window *window, uint64_t newest_us) {
    if (window->marking)
        window->next_us = max_u64(window->next_us, newest_us);
}

void window_start(struct load_window *window, uint64_t newest_us) {
    *window = (struct load_window){
        .since_us = newest_us, .started = true, .next_us = newest_us, .next_ns = now_ns()};
}
