#include "backends/probe/inspect.h"

#include "backends/probe/collect.h"
#include "backends/probe/show.h"

/* Loads, and watts from an energy counter, need two reads. */
#define BETWEEN_READS_MS 500

void inspect(struct inspection *shared, FILE *out, sample_printer *print_sample,
             fault_printer *print_fault) {
    struct answer first = {0}, second = {0};
    isolate_read_all(shared, &first);
    if (first.count) {
        isolate_sleep(shared, BETWEEN_READS_MS);
        collect_list(&shared->progress, &second);
    }
    for (uint32_t position = 0; position < second.positions; position++)
        if (!shared->done[position]) {
            const struct sample *sample = isolate_read(shared, position, &second);
            isolate_waiting(shared, true);
            print_sample(out, sample, find_sample(&first, sample->key));
            isolate_done(shared, out, sample);
            isolate_waiting(shared, false);
        }
    const struct answer *last = first.count ? &second : &first;
    isolate_waiting(shared, true);
    if (last->fault.kind || !last->positions)
        print_fault(out, &last->fault);
    answer_free(&first);
    answer_free(&second);
}

void inspect_accident(int32_t at, const char *text) {
    (void)at;
    printf("%s: %s\n", vendors[settings.vendor].name, text);
}

static void show(struct inspection *shared, FILE *out) {
    inspect(shared, out, show_sample, show_fault);
}

const struct task inspect_task = {show, inspect_accident, NULL};
