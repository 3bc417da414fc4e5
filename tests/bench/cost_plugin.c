/* The benchmark's own collectd plugin. Its writer only counts. With BENCH_RECORD it also lists each
 * value's name there; with BENCH_REPLAY it is the baseline, and dispatches those names as
 * constants. */
#include "plugin/collectd.h"

#include "tests/bench/tally.h"

static struct tally *tally;
static FILE *record;
static struct name { char plugin[16], instance[32], type[24], type_instance[64]; } names[1024];
static size_t name_count;

static int count_value(const data_set_t *set, const value_list_t *list, user_data_t *unused) {
    (void)set, (void)unused;
    atomic_fetch_add_explicit(&tally->values, 1, memory_order_relaxed);
    if (record)
        fprintf(record, "%s %s %s %s\n", list->plugin, list->plugin_instance, list->type,
                list->type_instance);
    return 0;
}

static int replay(void) {
    value_list_t list = {.values = &(value_t){.derive = 1}, .values_len = 1, .time = cdtime()};
    for (const struct name *name = names; name < names + name_count; name++) {
        memcpy(list.plugin, name->plugin, sizeof name->plugin);
        memcpy(list.plugin_instance, name->instance, sizeof name->instance);
        memcpy(list.type, name->type, sizeof name->type);
        memcpy(list.type_instance, name->type_instance, sizeof name->type_instance);
        plugin_dispatch_values(&list);
    }
    return 0;
}

static void load_names(FILE *file) {
    for (struct name *name = names; name < names + sizeof names / sizeof *names &&
                                    fscanf(file, "%15s %31s %23s %63s", name->plugin,
                                           name->instance, name->type, name->type_instance) == 4;
         name++)
        name_count++;
    fclose(file);
    plugin_register_read("bench", replay);
}

void module_register(void) {
    const char *to = getenv("BENCH_RECORD"), *from = getenv("BENCH_REPLAY");
    FILE *file = from ? fopen(from, "re") : NULL;
    tally = tally_map();
    record = to ? fopen(to, "we") : NULL;
    if (record)
        setlinebuf(record);
    if (file)
        load_names(file);
    plugin_register_write("bench", count_value, NULL);
}
