/* A write plugin that checks each value and keeps sums. It needs WriteThreads 1. */
#include "plugin/collectd.h"

#include "plugin/schema/series.h"
#include "plugin/schema/text.h"
#include "tests/soak/checker.h"

#include <malloc.h>
#include <poll.h>
#include <sys/mman.h>

static struct checker *checker;
static struct seen {
    char name[200];
    enum series_id id; /* for a device's or a part's series */
    int64_t last;
    cdtime_t time;
} table[8192];
static struct gate { _Atomic bool closed; } gates[5]; /* as many as collectd has read threads */

static struct seen *recall(const value_list_t *list) {
    char name[sizeof table->name];
    text_format(name, sizeof name, "%s-%s/%s-%s", list->plugin, list->plugin_instance, list->type,
                list->type_instance);
    size_t at = text_hash(name) % COUNT_OF(table);
    while (*table[at].name && strcmp(table[at].name, name) != 0)
        at = (at + 1) % COUNT_OF(table);
    if (!*table[at].name) {
        if (++checker->series == COUNT_OF(table))
            abort();
        bool of_device = text_starts(name, "accel-") || text_starts(name, "accel_part-");
        text_copy(table[at].name, sizeof name, name);
        table[at].id = of_device ? series_find(strchr(name, '/') + 1) : SERIES_COUNT;
    }
    return &table[at];
}

static bool take_total(const value_list_t *list, struct seen *seen) {
    static const char *const payers[PAYER_COUNT] = {"accel", "accel_user", "accel_job"};
    int64_t gain = list->values->derive - seen->last;
    seen->last = list->values->derive;
    for (enum payer payer = 0; payer < PAYER_COUNT; payer++)
        if (strcmp(list->type_instance, "energy_mj") == 0 &&
            strcmp(list->plugin, payers[payer]) == 0)
            checker->energy_mj[payer] += gain;
    if (strcmp(list->type_instance, "restarts") == 0)
        checker->restarts += gain;
    return gain >= 0;
}

static bool take_gauge(const value_list_t *list, struct seen *seen) {
    double value = list->values->gauge;
    if (strcmp(list->type, "response_time") == 0 && !isnan(value))
        checker->reads[vendor_find(list->plugin_instance)]++;
    if (strcmp(list->plugin, "accel_backend") == 0 && strcmp(list->type_instance, "state") == 0) {
        checker->paused += (value >= STATE_PAUSED) - seen->last;
        seen->last = value >= STATE_PAUSED; /* one that is unwell stays so in a pause */
    }
    return isnan(value) || (seen->id == SERIES_COUNT ? value >= 0 && !isinf(value)
                                                     : series_in_range(seen->id, value));
}

static int take(const data_set_t *type, const value_list_t *list, user_data_t *unused) {
    (void)unused;
    if (strcmp(list->plugin, "checker") == 0) {
        gates[*list->plugin_instance - 'a'].closed = false;
        return 0;
    }
    struct seen *seen = recall(list);
    bool in_order = list->time > seen->time;
    seen->time = list->time;
    checker->values++;
    if (!(type->ds->type == DS_TYPE_GAUGE ? take_gauge : take_total)(list, seen) || !in_order) {
        checker->wrong++;
        plugin_log(LOG_ERR, "checker: %s is impossible, fell or is out of order", seen->name);
    }
    return 0;
}

/* On a busy machine the readers outrun the writer, and collectd's queue grows without bound. So
 * each read thread now and then sends a marker, and waits until that has been written. */
static int await_writer(user_data_t *data) {
    struct gate *gate = data->data;
    value_list_t marker = {
        .values = &(value_t){.gauge = 0}, .values_len = 1, .plugin = "checker", .type = "gauge"};
    *marker.plugin_instance = (char)('a' + (gate - gates));
    gate->closed = true;
    plugin_dispatch_values(&marker);
    while (gate->closed)
        poll(NULL, 0, 2);
    struct mallinfo2 heap = mallinfo2();
    checker->heap_bytes = heap.uordblks + heap.hblkhd;
    return 0;
}

static int initialize(void) {
    int fd = open("checker", O_RDWR | O_CLOEXEC);
    checker = mmap(NULL, sizeof *checker, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (checker == MAP_FAILED)
        return -1;
    memset(table, 0, sizeof table); /* so that filling it does not look like growth */
    plugin_register_write("checker", take, NULL);
    for (size_t i = 0; i < COUNT_OF(gates); i++) {
        char name[16];
        text_format(name, sizeof name, "checker%zu", i);
        plugin_register_complex_read(NULL, name, await_writer, MS_TO_CDTIME_T(197),
                                     &(user_data_t){.data = &gates[i]});
    }
    return 0;
}

void module_register(void) {
    plugin_register_init("checker", initialize);
}
