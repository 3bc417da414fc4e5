#include "backends/process/drm.h"

#include "backends/process/fdinfo.h"
#include "backends/process/holders.h"
#include "backends/process/proc.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct client {
    uint32_t pid;
    bool primary;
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
} devices[MAX_DEVICES];

struct gathering {
    const char *bus;
    struct clients clients;
    enum status status;
};

static bool refreshed;
static enum status list_status;

static void refresh(void) {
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
    struct client client = {.pid = pid, .primary = handle->primary, .time_ns = now_ns()};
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
        if (!kept || by_id(client, &clients->at[kept - 1]) != 0)
            clients->at[kept++] = *client;
        else if ((client->pid > clients->at[kept - 1].pid) == client->primary)
            clients->at[kept - 1] = *client;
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

static void measure(struct client *client, const struct client *before) {
    client->measured = is_timed(client);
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

static void remember(struct drm_device *device, struct clients clients) {
    const struct clients *old = &device->clients;
    for (size_t i = 0; i < clients.count; i++) {
        struct client *client = &clients.at[i];
        const struct client *before =
            old->count ? bsearch(client, old->at, old->count, sizeof *client, by_id) : NULL;
        if (before)
            measure(client, before);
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
            if (!isnan(client->info.memory))
                memory = (isnan(memory) ? 0 : memory) + client->info.memory;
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

    if (group_wanted(GROUP_PROCESSES))
        report_clients(sample, &device->clients);
    report_process_source(sample, gathering.status);
    if (engines)
        report_engines(sample, device, gathering.status);
}

bool drm_has_worked(const char *bus, uint32_t pid) {
    const struct drm_device *device = find_device(bus);
    for (size_t i = 0; device && i < device->clients.count; i++)
        if (device->clients.at[i].pid == pid && has_worked(&device->clients.at[i]))
            return true;
    return false;
}
