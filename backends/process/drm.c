#include "backends/process/drm.h"

#include "backends/process/fdinfo.h"
#include "backends/process/holders.h"
#include "backends/process/proc.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* More than this in a client's first interval shows that it is older than it seemed. */
#define MOST_FIRST_PERCENT 110
/* A tenth of a second, which covers the commands that a runtime sends as it starts. xe's clock runs
 * at about 20 MHz. */
#define STARTUP_NS (100 * MILLISECOND_NS)
#define STARTUP_CYCLES UINT64_C(2000000)

struct client {
    uint32_t pid;
    bool primary;
    enum process_history history; /* the least that is known of any process that has it */
    uint64_t time_ns;
    struct fdinfo info;
    bool measured; /* whether `percent` holds */
    double percent[ENGINE_CLASSES];
};

struct clients {
    size_t count;
    struct client *at;
};

static struct drm_device {
    char bus[BUS_SIZE];
    uint32_t capacities[ENGINE_CLASSES]; /* kept, so that engines read 0 once the clients go */
    struct clients clients;              /* of the last read, in order of id */
    uint64_t reported_at;                /* the last refresh in which its list was whole */
    struct gpu_clock {
        uint64_t refresh, time_ns, cycles; /* when a client last showed it */
        double cycles_per_ns;              /* 0 until it has been seen twice in a row */
    } clock;
} devices[MAX_DEVICES];

struct gathering {
    const char *bus;
    struct clients clients;
    enum status status;
};

static bool refreshed;
static enum status list_status;
static uint64_t refreshes, refresh_ns, previous_refresh_ns;

static void refresh(void) {
    refreshes++;
    previous_refresh_ns = refresh_ns;
    refresh_ns = now_ns();
    int proc = sysfs_folder("proc");
    list_status = holders_refresh(proc);
    sysfs_close(proc);
    refreshed = true;
}

void drm_refresh(void) {
    refreshed = false;
    if (group_wanted(GROUP_PROCESSES)) /* else only once a device needs its engines */
        refresh();
}

static struct drm_device *find_device(const char *bus) {
    for (struct drm_device *device = devices; device < devices + MAX_DEVICES; device++) {
        if (!*device->bus)
            text_copy(device->bus, BUS_SIZE, bus);
        if (strcmp(device->bus, bus) == 0)
            return device;
    }
    return NULL;
}

static void gather(int proc, uint32_t pid, struct handle *handle, void *context) {
    struct gathering *gathering = context;
    struct clients *clients = &gathering->clients;
    char name[32], text[2 * SYSFS_PAGE];
    text_format(name, sizeof name, "fdinfo/%u", handle->fd);
    ssize_t length = proc_text(proc, pid, name, text, sizeof text);
    if (length < 0) {
        if (length != -ENOENT && length != -ESRCH && length != -EACCES)
            gathering->status = STATUS_FAILED;
        return;
    }
    struct client client = {
        .pid = pid, .primary = handle->primary, .history = handle->history, .time_ns = now_ns()};
    fdinfo_parse(text, &client.info);
    if (*client.info.bus || !*handle->bus)
        text_copy(handle->bus, BUS_SIZE, *client.info.bus ? client.info.bus : "none");
    if (strcmp(handle->bus, gathering->bus) != 0)
        return;
    if (!client.info.has_id) /* then each process counts as one client */
        client.info.id = UINT64_MAX - pid;
    struct client *grown = array_grow(clients->at, clients->count, sizeof *grown);
    if (grown) {
        clients->at = grown;
        grown[clients->count++] = client;
    } else
        gathering->status = STATUS_FAILED;
}

static int by_id(const void *a, const void *b) {
    const struct client *first = a, *second = b;
    return (first->info.id > second->info.id) - (first->info.id < second->info.id);
}

static int by_pid(const void *a, const void *b) {
    const struct client *first = a, *second = b;
    return (first->pid > second->pid) - (first->pid < second->pid);
}

static void sort(struct clients *clients, int (*order)(const void *, const void *)) {
    if (clients->count)
        qsort(clients->at, clients->count, sizeof *clients->at, order);
}

/* A shared render node goes to the lowest PID, as workers inherit it from their parent. A primary
 * node goes to the highest, as systemd opens it for a compositor and keeps a copy. */
static void drop_duplicates(struct clients *clients) {
    size_t kept = 0;
    sort(clients, by_id);
    for (size_t i = 0; i < clients->count; i++) {
        const struct client *client = &clients->at[i];
        if (!kept || by_id(client, &clients->at[kept - 1]) != 0) {
            clients->at[kept++] = *client;
            continue;
        }
        struct client *same = &clients->at[kept - 1];
        enum process_history least =
            client->history < same->history ? client->history : same->history;
        if ((client->pid > same->pid) == client->primary)
            *same = *client;
        same->history = least;
    }
    clients->count = kept;
}

/* Whether the driver times this client's engines. */
static bool is_timed(const struct client *client) {
    for (size_t i = 0; i < ENGINE_CLASSES; i++)
        if (client->info.engines[i].capacity)
            return true;
    return client->info.omits_idle_engines;
}

/* Mali hides a client's times while profiling is off, and keeps what it had counted before. */
static void measure(struct client *client, const struct client *before) {
    client->measured = is_timed(client) && is_timed(before);
    for (size_t i = 0; i < ENGINE_CLASSES; i++) {
        struct fdinfo_engine *now = &client->info.engines[i];
        const struct fdinfo_engine *then = &before->info.engines[i];
        now->busy = max_u64(now->busy, then->busy);
        if (!now->capacity)
            continue;
        uint64_t from = now->in_cycles ? then->total_cycles : before->time_ns;
        uint64_t to = now->in_cycles ? now->total_cycles : client->time_ns;
        client->measured &= from && to > from;
        if (client->measured)
            client->percent[i] =
                100 * (double)(now->busy - then->busy) / (double)(to - from) / now->capacity;
    }
}

/* Follows the clock by which xe times its engines. Gives the cycles since the refresh before, or 0
 * if they are unknown. The clock stops while the GPU is suspended, so its highest rate is the true
 * one. */
static double advance_clock(struct gpu_clock *clock, const struct clients *clients) {
    struct gpu_clock now = {.refresh = refreshes, .cycles_per_ns = clock->cycles_per_ns};
    for (size_t i = 0; i < clients->count && !now.cycles; i++) {
        now.time_ns = clients->at[i].time_ns;
        for (size_t engine = 0; engine < ENGINE_CLASSES; engine++)
            now.cycles = max_u64(now.cycles, clients->at[i].info.engines[engine].total_cycles);
    }
    if (!now.cycles)
        return 0;
    double cycles = now.cycles_per_ns * (double)(now.time_ns - previous_refresh_ns);
    if (clock->cycles && clock->refresh + 1 == refreshes && now.cycles > clock->cycles) {
        cycles = (double)(now.cycles - clock->cycles);
        double rate = cycles / (double)(now.time_ns - clock->time_ns);
        if (rate > now.cycles_per_ns)
            now.cycles_per_ns = rate;
    }
    *clock = now;
    return cycles;
}

/* Whether a client that the device's last list lacks was opened since the refresh before. One in an
 * old process may have been overlooked for a while. */
static bool is_new(const struct drm_device *device, const struct client *client) {
    bool watched = device->reported_at && device->reported_at + 1 == refreshes;
    return client->history == HISTORY_UNBORN || (client->history == HISTORY_SEARCHED && watched);
}

/* A client's times start at 0, so all of a new one's work lies in this interval. */
static void measure_new(struct client *client, double cycles) {
    client->measured = is_timed(client);
    for (size_t i = 0; i < ENGINE_CLASSES && client->measured; i++) {
        const struct fdinfo_engine *engine = &client->info.engines[i];
        if (!engine->busy)
            continue;
        double span = engine->in_cycles ? cycles : (double)(client->time_ns - previous_refresh_ns);
        if (span > 0)
            client->percent[i] = 100 * (double)engine->busy / span / engine->capacity;
        client->measured = span > 0 && client->percent[i] <= MOST_FIRST_PERCENT;
    }
}

static void remember(struct drm_device *device, struct clients clients) {
    const struct clients *old = &device->clients;
    double cycles = advance_clock(&device->clock, &clients);
    for (size_t i = 0; i < clients.count; i++) {
        struct client *client = &clients.at[i];
        const struct client *before =
            old->count ? bsearch(client, old->at, old->count, sizeof *client, by_id) : NULL;
        if (before)
            measure(client, before);
        else if (is_new(device, client))
            measure_new(client, cycles);
        for (size_t engine = 0; engine < ENGINE_CLASSES; engine++)
            if (client->info.engines[engine].capacity)
                device->capacities[engine] = client->info.engines[engine].capacity;
    }
    free(device->clients.at);
    device->clients = clients;
}

/* Adds the client to the load of each class, and gives that of the busiest. */
static double add_load(double percent[ENGINE_CLASSES], const struct client *client) {
    double busiest = 0;
    for (size_t i = 0; i < ENGINE_CLASSES; i++) {
        percent[i] += client->percent[i];
        percent[i] = percent[i] > 100 ? 100 : percent[i];
        busiest = percent[i] > busiest ? percent[i] : busiest;
    }
    return busiest;
}

static void report_clients(struct sample *sample, struct clients *clients) {
    sort(clients, by_pid);
    for (size_t i = 0; i < clients->count;) {
        uint32_t pid = clients->at[i].pid;
        double percent[ENGINE_CLASSES] = {0}, memory = NAN, busiest = NAN;
        for (; i < clients->count && clients->at[i].pid == pid; i++) {
            const struct client *client = &clients->at[i];
            memory = fdinfo_add_bytes(memory, client->info.memory);
            if (sample->shares_memory)
                memory = fdinfo_add_bytes(memory, client->info.host_memory);
            if (client->measured)
                busiest = add_load(percent, client);
        }
        report_process(sample, NULL, pid, memory, busiest);
    }
    sort(clients, by_id);
}

static bool has_worked(const struct client *client) {
    for (size_t i = 0; i < ENGINE_CLASSES; i++)
        if (client->info.engines[i].busy)
            return true;
    return false;
}

/* What a client that could not be measured means for its device's load. */
static enum status unmeasured_status(const struct client *client) {
    if (has_worked(client))
        return STATUS_FAILED;
    return is_timed(client) ? STATUS_VALUE : STATUS_UNSUPPORTED;
}

static void report_load(struct sample *sample, enum series_id id, enum status status,
                        double percent) {
    if (status == STATUS_VALUE)
        report_value(sample, id, percent);
    else
        report_status(sample, id, status);
}

static void report_engines(struct sample *sample, const struct drm_device *device,
                           enum status status) {
    double percent[ENGINE_CLASSES] = {0}, busiest = 0;
    for (size_t i = 0; i < device->clients.count && status == STATUS_VALUE; i++)
        if (device->clients.at[i].measured)
            busiest = add_load(percent, &device->clients.at[i]);
        else
            status = unmeasured_status(&device->clients.at[i]);
    report_load(sample, SERIES_UTILIZATION, status, busiest);

    double sums[SERIES_COUNT] = {0}, engines[SERIES_COUNT] = {0};
    for (size_t i = 0; i < ENGINE_CLASSES; i++) {
        sums[fdinfo_series(i)] += percent[i] * device->capacities[i];
        engines[fdinfo_series(i)] += device->capacities[i];
    }
    for (enum series_id id = 0; id < SERIES_COUNT; id++)
        if (engines[id] > 0)
            report_load(sample, id, status, sums[id] / engines[id]);
}

static bool needs_engines(const struct sample *sample) {
    bool any = needed(sample, SERIES_UTILIZATION);
    for (size_t i = 0; i < ENGINE_CLASSES; i++)
        any |= needed(sample, fdinfo_series(i));
    return any;
}

void drm_report(struct sample *sample, const char *bus, bool engines) {
    if (!*bus || !(group_wanted(GROUP_PROCESSES) || (engines && needs_engines(sample))))
        return;
    struct drm_device *device = find_device(bus);
    if (!device) {
        report_process_source(sample, STATUS_FAILED);
        return;
    }
    if (!refreshed)
        refresh();
    struct gathering gathering = {.bus = bus, .status = list_status};
    int proc = sysfs_folder("proc");
    if (proc >= 0)
        holders_each(proc, bus, gather, &gathering);
    else
        gathering.status = sysfs_status(proc);
    sysfs_close(proc);
    drop_duplicates(&gathering.clients);
    remember(device, gathering.clients);
    if (gathering.status == STATUS_VALUE)
        device->reported_at = refreshes;

    if (group_wanted(GROUP_PROCESSES))
        report_clients(sample, &device->clients);
    report_process_source(sample, gathering.status);
    if (engines)
        report_engines(sample, device, gathering.status);
}

bool drm_times_engines(const char *bus) {
    const struct drm_device *device = find_device(bus);
    for (size_t i = 0; device && i < ENGINE_CLASSES; i++)
        if (device->capacities[i])
            return true;
    return false;
}

bool drm_has_worked(const char *bus, uint32_t pid) {
    const struct drm_device *device = find_device(bus);
    for (size_t i = 0; device && i < device->clients.count; i++)
        if (device->clients.at[i].pid == pid && has_worked(&device->clients.at[i]))
            return true;
    return false;
}

static bool is_past_startup(const struct client *client) {
    for (size_t i = 0; i < ENGINE_CLASSES; i++) {
        const struct fdinfo_engine *engine = &client->info.engines[i];
        if (engine->busy > (engine->in_cycles ? STARTUP_CYCLES : STARTUP_NS))
            return true;
    }
    return false;
}

bool drm_only_opened(const char *bus, uint32_t pid) {
    const struct drm_device *device = holders_has_several(pid) ? find_device(bus) : NULL;
    bool found = false;
    for (size_t i = 0; device && i < device->clients.count; i++) {
        const struct client *client = &device->clients.at[i];
        if (client->pid != pid)
            continue;
        if (!is_timed(client) || is_past_startup(client))
            return false;
        found = true;
    }
    return found;
}
