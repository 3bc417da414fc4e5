/* The plugin's callbacks. */
#include "plugin/collectd.h"

#include "plugin/options.h"
#include "plugin/output.h"
#include "plugin/read_cycle.h"
#include "plugin/storage/state_file.h"
#include "plugin/usage/apportion.h"

#include <dlfcn.h>
#include <pthread.h>

#define SAVE_INTERVAL_NS (30 * SECOND_NS)

static struct config config = CONFIG_DEFAULTS;
static bool running;
static struct state_file state_file;
static char probe[PATH_MAX];

/* Guards the state and the readers. Nothing waits for a probe, a disk or a log while it is held. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct saved_state state;
static struct reader readers[VENDOR_COUNT];

/* Any backend's read follows the kernel log for all. This lock is taken before the other. */
static pthread_mutex_t kernel_lock = PTHREAD_MUTEX_INITIALIZER;
static struct kernel_log kernel_log;

static void follow_kernel_log(struct reader *reader) {
    struct events events[VENDOR_COUNT] = {0};
    if (!reader->patient || pthread_mutex_trylock(&kernel_lock) != 0)
        return;
    kernel_log_read(&kernel_log, events, now_ns());
    pthread_mutex_lock(&lock);
    state.kernel_cursor = kernel_log.cursor;
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        readers[id].kernel_log_error = kernel_log.error;
        if (config.backends[id].enabled)
            events_move(&state.registries[id].pending, &events[id]);
        events_free(&events[id]);
    }
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&kernel_lock);
}

/* Always 0: after a failure collectd would call less and less often, up to once a day. */
static int read_backend(user_data_t *data) {
    struct reader *reader = data->data;
    struct outcome outcome;
    reader->options.paused = access(config.pause_file, F_OK) == 0;
    supervisor_exchange(reader->registry->vendor, &reader->options, reader->patient, &outcome);
    follow_kernel_log(reader);

    pthread_mutex_lock(&lock);
    read_cycle(reader, &outcome, now_ns(), clock_ns(CLOCK_REALTIME));
    output_flush();
    pthread_mutex_unlock(&lock);

    answer_free(&outcome.delivery.answer);
    return 0;
}

static int read_ledger(user_data_t *unused) {
    (void)unused;
    pthread_mutex_lock(&lock);
    usage_send(&state.usage, state.registries, clock_ns(CLOCK_REALTIME));
    output_flush();
    pthread_mutex_unlock(&lock);
    return 0;
}

/* A host that never had a device gets no file. */
static int save_state(user_data_t *unused) {
    static bool worth_saving;
    struct buffer text = {0};
    (void)unused;
    pthread_mutex_lock(&lock);
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        worth_saving |= state.registries[id].known;
    state_encode(&state, &text);
    pthread_mutex_unlock(&lock);
    if (worth_saving)
        state_file_write(&state_file, &text);
    buffer_free(&text);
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
 * moment at which the plugins that handle notifications are sure to be alive. */
static void stop_output(void *unused) {
    (void)unused;
    output_stop();
}

static void register_read(const char *name, plugin_read_cb callback, uint64_t interval_ns,
                          user_data_t data) {
    char full[NAME_SIZE];
    text_format(full, sizeof full, "accel/%s", name);
    plugin_register_complex_read("accel", full, callback, NS_TO_CDTIME_T(interval_ns), &data);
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
    /* A total that is sent more often than it grows would show spikes between zeros. */
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        if (config.backends[id].enabled)
            interval_ns = max_u64(interval_ns, config.backends[id].interval_ns);
    state_init(&state, &config, interval_ns);
    state_file_open(&state_file, config.state_file, &state);
    kernel_log_init(&kernel_log, config.sysroot, state.kernel_cursor);
    if (config_accounts(&config))
        register_read("ledger", read_ledger, interval_ns, (user_data_t){0});
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        if (config.backends[id].enabled) {
            reader_init(&readers[id], &config, &state, id);
            register_read(vendors[id].name, read_backend, config.backends[id].interval_ns,
                          (user_data_t){.data = &readers[id]});
        }
    register_read("state", save_state, SAVE_INTERVAL_NS, (user_data_t){&state, stop_output});
    output_start();
    return 0;
}

static int shut_down(void) {
    if (running) {
        save_state(NULL);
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
