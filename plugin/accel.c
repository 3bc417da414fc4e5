/* The plugin's callbacks. */
#include "plugin/collectd.h"

#include "plugin/control.h"
#include "plugin/health/clear.h"
#include "plugin/options.h"
#include "plugin/output.h"
#include "plugin/read_cycle.h"
#include "plugin/self_check.h"
#include "plugin/storage/store.h"

#include <dlfcn.h>
#include <pthread.h>

static struct config config = CONFIG_DEFAULTS;
static bool running;
static bool has_store; /* false while another collectd has it; for the ledger's read alone */
/* A backend with the ledger's interval does the ledger's read too, which saves waking a thread. */
static const struct reader *ledger_reader;
/* Backends whose driver has not come share one read callback, for the same reason. */
static bool awaits_driver[VENDOR_COUNT];
static pthread_t main_thread;
static uint64_t ledger_interval_ns;
static char probe[PATH_MAX];

/* Guards the state and the readers. Nothing waits for a probe, a disk or a log while it is held. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct saved_state state;
static struct reader readers[VENDOR_COUNT];

/* Any backend's read follows the kernel log for all. This lock is taken before the other. */
static pthread_mutex_t kernel_lock = PTHREAD_MUTEX_INITIALIZER;
static struct kernel_log kernel_log = {.fd = -1};

/* It does nothing if the last look is more recent than `age_ns`. */
static void follow_kernel_log(uint64_t age_ns) {
    struct events events[VENDOR_COUNT] = {0};
    if (pthread_mutex_trylock(&kernel_lock) != 0)
        return;
    if (now_ns() < kernel_log.now_ns + age_ns) {
        pthread_mutex_unlock(&kernel_lock);
        return;
    }
    kernel_log_read(&kernel_log, events, now_ns());
    pthread_mutex_lock(&lock);
    state.kernel_cursor = kernel_log.cursor;
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        if (config.backends[id].enabled) {
            readers[id].kernel_log_error = kernel_log.error;
            events_move(&state.registries[id].pending, &events[id]);
        }
        events_free(&events[id]);
    }
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&kernel_lock);
}

static enum control_result carry_out(const char *request, const char *name, struct buffer *out) {
    if (strcmp(request, REQUEST_PAUSE) == 0)
        return supervisor_pause(out) ? CONTROL_DONE : CONTROL_NOT_YET;
    if (strcmp(request, REQUEST_CHECK) == 0) {
        pthread_mutex_lock(&lock);
        enum control_result result = self_check(&config, readers, name, out);
        pthread_mutex_unlock(&lock);
        return result;
    }
    if (strcmp(request, REQUEST_CLEAR) != 0) {
        buffer_add(out, "the plugin does not know this command. Restart collectd");
        return CONTROL_REFUSED;
    }
    pthread_mutex_lock(&lock);
    bool found = health_clear(&state.health, state.registries, name, now_ns(),
                              clock_ns(CLOCK_REALTIME), out);
    pthread_mutex_unlock(&lock);
    return found ? CONTROL_DONE : CONTROL_REFUSED;
}

static void load_state(void) {
    state_init(&state, &config, ledger_interval_ns);
    state.origin.here = origin_marks(hostname_g, config.sysroot);
    has_store = store_open(&config, &state, hostname_g);
    kernel_log_close(&kernel_log);
    kernel_log_init(&kernel_log, config.sysroot, state.kernel_cursor);
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        if (config.backends[id].enabled)
            reader_init(&readers[id], &config, &state, id);
}

/* The other may have been a collectd -T, or one that was just stopping. */
static void take_over_state(void) {
    if (!store_can_open(&config))
        return;
    pthread_mutex_lock(&kernel_lock);
    pthread_mutex_lock(&lock);
    state_free(&state);
    load_state();
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&kernel_lock);
    control_start(config.pause_file, carry_out);
    output_log(LOG_NOTICE, "the other collectd has gone, so this one sends totals and writes");
}

static void begin_ledger(void) {
    if (!has_store)
        take_over_state();
    pthread_mutex_lock(&lock);
    if (!origin_is_in_question(&state.origin))
        usage_send(&state.usage, state.registries, clock_ns(CLOCK_REALTIME));
    pthread_mutex_unlock(&lock);
}

/* Always 0: after a failure collectd would call less and less often, up to once a day. */
static int read_backend(user_data_t *data) {
    struct reader *reader = data->data;
    struct outcome outcome;
    if (reader == ledger_reader)
        begin_ledger();
    pthread_mutex_lock(&lock);
    enum vendor_id vendor = reader->registry->vendor;
    struct read_options options = reader->options;
    bool patient = reader->patient;
    pthread_mutex_unlock(&lock);
    options.pauses_asked = supervisor_pauses_asked();
    options.paused = access(config.pause_file, F_OK) == 0;
    options.awaits_driver = awaits_driver[vendor] || supervisor_awaits_driver(vendor);
    options.only_read = pthread_equal(pthread_self(), main_thread); /* as under collectd -T */
    supervisor_exchange(vendor, &options, patient, &outcome);
    /* A host's only card may fail to start, so even a backend without one looks if no other does.
     */
    follow_kernel_log(patient ? 0 : config.backends[vendor].interval_ns * 3 / 2);

    pthread_mutex_lock(&lock);
    bool was_known = reader->registry->known;
    read_cycle(reader, &outcome, now_ns(), clock_ns(CLOCK_REALTIME));
    /* A host that never had a device gets no file. */
    bool has_news = (was_known || reader->registry->known) && !origin_is_in_question(&state.origin);
    store_commit(&state, has_news, config.backends[vendor].interval_ns);
    pthread_mutex_unlock(&lock);

    store_release(false);
    answer_free(&outcome.delivery.answer);
    return 0;
}

static int read_ledger(user_data_t *unused) {
    (void)unused;
    begin_ledger();
    pthread_mutex_lock(&lock);
    store_commit(&state, false, ledger_interval_ns);
    pthread_mutex_unlock(&lock);
    store_release(false);
    return 0;
}

/* Beside the plugin, as in a build folder, or else where `make install` puts it. PluginDir may be
 * relative, so this must be done before collectd moves to its BaseDir. */
static void find_probe(void) {
    Dl_info library;
    char path[PATH_MAX];
    const char *slash = dladdr(&config, &library) ? strrchr(library.dli_fname, '/') : NULL;
    if (!slash ||
        !text_format(path, sizeof path, "%.*s", (int)(slash - library.dli_fname),
                     library.dli_fname) ||
        !realpath(path, probe) || !text_format(path, sizeof path, "%s/accel-probe", probe) ||
        access(path, F_OK) != 0)
        text_copy(path, sizeof path, INSTALLED_PROBE);
    text_copy(probe, sizeof probe, path);
}

/* collectd frees the read callbacks' data before it shuts any plugin down. So this is the last
 * moment at which the plugins that take values and notifications are sure to be alive. */
static void stop_output(void *unused) {
    (void)unused;
    control_stop();
    store_release(true);
    output_stop();
}

static void register_read(const char *name, plugin_read_cb callback, uint64_t interval_ns,
                          user_data_t data) {
    char full[NAME_SIZE];
    text_format(full, sizeof full, "accel/%s", name);
    plugin_register_complex_read("accel", full, callback, NS_TO_CDTIME_T(interval_ns), &data);
}

static void register_backend(enum vendor_id id) {
    register_read(vendors[id].name, read_backend, config.backends[id].interval_ns,
                  (user_data_t){&readers[id], stop_output});
}

static int read_awaiting(user_data_t *unused) {
    (void)unused;
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        if (!awaits_driver[id])
            continue;
        awaits_driver[id] = supervisor_awaits_driver(id);
        if (awaits_driver[id])
            read_backend(&(user_data_t){&readers[id], NULL});
        else
            register_backend(id);
    }
    return 0;
}

static void register_reads(uint64_t interval_ns) {
    bool any_awaits = false;
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        const struct backend_config *backend = &config.backends[id];
        if (!backend->enabled)
            continue;
        if (!ledger_reader && backend->interval_ns == ledger_interval_ns)
            ledger_reader = &readers[id];
        awaits_driver[id] = backend->interval_ns == interval_ns && supervisor_awaits_driver(id);
        any_awaits |= awaits_driver[id];
        if (!awaits_driver[id])
            register_backend(id);
    }
    if (any_awaits)
        register_read("awaiting", read_awaiting, interval_ns, (user_data_t){readers, stop_output});
    if (!ledger_reader)
        register_read("ledger", read_ledger, ledger_interval_ns, (user_data_t){0});
}

/* Before 5.12, this is the only one of our types that collectd's types.db lacks. */
static void supply_bool(void) {
    data_source_t value = {.name = "value", .type = DS_TYPE_GAUGE, .min = 0, .max = 1};
    if (!plugin_get_ds("bool"))
        plugin_register_data_set(&(data_set_t){.type = "bool", .ds_num = 1, .ds = &value});
}

/* A failure here fails `collectd -T` but leaves the daemon running; one in configure() would not.
 */
static int initialize(void) {
    if (running)
        return 0;
    if (config.mistakes) {
        output_log(LOG_ERR, "disabled until its configuration is mended: %s%s",
                   config.first_mistake, config.mistakes > 1 ? " (and more)" : "");
        return -1;
    }
    uint64_t interval_ns = CDTIME_T_TO_NS(plugin_get_interval());
    int error = config_finish(&config, interval_ns) ? supervisor_start(&config, probe) : ENOMEM;
    if (error) {
        output_log(LOG_ERR, "cannot start: %s", strerror(error));
        return -1;
    }
    running = true;
    supply_bool();
    main_thread = pthread_self();
    /* A total that is sent more often than it grows would show spikes between zeros. */
    ledger_interval_ns = interval_ns;
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        if (config.backends[id].enabled)
            ledger_interval_ns = max_u64(ledger_interval_ns, config.backends[id].interval_ns);
    load_state();
    if (has_store)
        control_start(config.pause_file, carry_out);
    else
        output_log(
            LOG_WARNING,
            "another collectd is using StateFile %s. While it runs, this one sends no totals "
            "and writes nothing",
            config.state_file);
    register_reads(interval_ns);
    output_start();
    return 0;
}

static int shut_down(void) {
    if (running) {
        control_stop();
        store_close(&state);
        supervisor_stop();
        kernel_log_close(&kernel_log);
    }
    running = false;
    state_free(&state);
    config_free(&config);
    return 0;
}

static int configure(oconfig_item_t *block) {
    options_read(block, &config);
    return 0;
}

__attribute__((visibility("default"))) void module_register(void) {
    find_probe();
    plugin_register_complex_config("accel", configure);
    plugin_register_init("accel", initialize);
    plugin_register_shutdown("accel", shut_down);
}
