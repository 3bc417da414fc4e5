#include "tests/support/rig.h"

#include "plugin/storage/journal_files.h"
#include "plugin/usage/usage.h"

#include <inttypes.h>

#define INTERVAL_NS (RIG_INTERVAL_S * SECOND_NS)
#define EPOCH_NS (UINT64_C(1800000000) * SECOND_NS)
#define CHECKED_BYTES 8192 /* a long journal only repeats its kinds */

struct rig rig;
static struct reader readers[VENDOR_COUNT];
static bool started;
static struct kernel_log kernel_log;
static unsigned kernel_records;

int rig_setup(void **state) {
    rig = (struct rig){.config = CONFIG_DEFAULTS, .saved.boot = "boot", .now_ns = 1000 * SECOND_NS};
    rig.config.report_jobs = true;
    rig.epoch_ns = EPOCH_NS;
    started = false;
    kernel_records = 0;
    state_init(&rig.saved, &rig.config, INTERVAL_NS);
    if (test_setup(state) != 0)
        return -1;
    rig.config.sysroot = strdup(scratch("."));
    return config_finish(&rig.config, INTERVAL_NS) ? 0 : -1;
}

int rig_teardown(void **state) {
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        answer_free(&rig.outcomes[id].delivery.answer);
        events_free(&rig.outcomes[id].events);
    }
    if (kernel_log.fd > 0)
        kernel_log_close(&kernel_log);
    state_free(&rig.saved);
    config_free(&rig.config);
    buffer_free(&rig.days);
    fake_output_reset();
    return test_teardown(state);
}

uint64_t rig_unix_ms(void) {
    return (rig.epoch_ns + rig.now_ns) / MILLISECOND_NS;
}

struct sample *rig_device(enum vendor_id vendor, unsigned slot) {
    struct outcome *outcome = &rig.outcomes[vendor];
    struct sample *sample = answer_add(&outcome->delivery.answer);
    REQUIRE(sample);
    outcome->delivered = true;
    sample->position = outcome->delivery.answer.positions++;
    outcome->status.positions = outcome->delivery.answer.positions;
    sample->time_ns = rig.now_ns;
    sample->listed_ms = rig_unix_ms();
    text_format(sample->key, KEY_SIZE, "0000:%02x:00.0", slot);
    text_format(sample->label, LABEL_SIZE, "%u", sample->position);
    text_copy(sample->info[INFO_BUS], INFO_SIZE, sample->key);
    return sample;
}

void rig_value(struct sample *sample, enum series_id id, double value) {
    sample->readings[id] = (struct reading){.status = STATUS_VALUE, .value = value};
}

void rig_count(struct sample *sample, enum series_id id, uint64_t count) {
    sample->readings[id] = (struct reading){.status = STATUS_COUNT, .count = count};
}

void rig_meter(struct sample *sample, double watts) {
    rig_count(sample, SERIES_ENERGY, (uint64_t)(watts * to_seconds(rig.now_ns) * 1e6));
    rig_value(sample, SERIES_PROCESSES, 0);
}

struct sample *rig_part(struct sample *device, const char *name, double share) {
    struct sample *part = sample_add_part(device);
    REQUIRE(part);
    text_copy(part->part, PART_SIZE, name);
    part->share = share;
    part->time_ns = device->time_ns;
    return part;
}

struct process *rig_process(struct sample *device, uint32_t pid, const char *user,
                            const char *command, double memory, double utilization) {
    struct process *process = sample_add_process(device);
    REQUIRE(process);
    *process = (struct process){pid, NO_PART, memory, utilization, .identified = user, .uid = 1000};
    text_copy(process->user, sizeof process->user, user ? user : "");
    text_copy(process->command, sizeof process->command, command);
    rig_value(device, SERIES_PROCESSES, (double)device->process_count);
    return process;
}

struct allocation *rig_allocation(struct sample *device, const char *job, const char *user) {
    struct allocation *allocation = sample_add_allocation(device);
    REQUIRE(allocation);
    *allocation = (struct allocation){
        NO_PART, 1000, true, .since_ms = EPOCH_NS / MILLISECOND_NS, .share = 1, .account = "lab"};
    text_copy(allocation->job, sizeof allocation->job, job);
    text_copy(allocation->user, sizeof allocation->user, user);
    return allocation;
}

struct allocation *rig_ended(struct sample *device, const char *job, const char *user,
                             uint64_t since_ms, uint64_t until_ms) {
    struct allocation *ended = sample_add_ended(device);
    REQUIRE(ended);
    *ended = *rig_allocation(device, job, user);
    device->allocation_count--;
    ended->since_ms = since_ms;
    ended->until_ms = until_ms;
    return ended;
}

struct event *rig_event(enum vendor_id vendor, unsigned slot, enum event_type type, uint32_t code) {
    struct events *events = &rig.outcomes[vendor].events;
    struct event event = {
        .type = type, .code = code, .severity = SEVERITY_WARNING, .time_ns = rig.now_ns};
    text_format(event.key, KEY_SIZE, "0000:%02x:00.0", slot);
    REQUIRE(events_add(events, &event));
    return &events->at[events->count - 1];
}

void rig_kernel_says(unsigned priority, const char *text) {
    if (!kernel_records)
        write_file(scratch("dev/kmsg"), "%s", "");
    FILE *file = fopen(scratch("dev/kmsg"), "a");
    REQUIRE(file);
    fprintf(file, "%u,%u,%" PRIu64 ",-;%s\n", priority, kernel_records++, rig.now_ns / 1000, text);
    fclose(file);
}

static void follow_kernel_log(void) {
    struct events events[VENDOR_COUNT] = {0};
    kernel_log_read(&kernel_log, events, rig.now_ns);
    rig.saved.kernel_cursor = kernel_log.cursor;
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        readers[id].kernel_log_error = kernel_log.error;
        events_move(&rig.saved.registries[id].pending, &events[id]);
    }
}

static void start_plugin(void) {
    if (kernel_log.fd > 0)
        kernel_log_close(&kernel_log);
    if (rig.has_writer)
        journal_init(&rig.saved.journal, "n1");
    else
        text_copy(rig.saved.journal.host, sizeof rig.saved.journal.host, "n1");
    kernel_log = (struct kernel_log){0};
    kernel_log_init(&kernel_log, scratch("."), rig.saved.kernel_cursor);
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        reader_init(&readers[id], &rig.config, &rig.saved, id);
    started = true;
}

static void read_ledger(void) {
    if (!origin_is_in_question(&rig.saved.origin))
        usage_send(&rig.saved.usage, rig.saved.registries, rig.epoch_ns + rig.now_ns);
}

void rig_read(void) {
    if (!started)
        start_plugin();
    if (kernel_records)
        follow_kernel_log();
    if (!rig.ledger_lags)
        read_ledger();
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        read_cycle(&readers[id], &rig.outcomes[id], rig.now_ns, rig.epoch_ns + rig.now_ns);
        answer_free(&rig.outcomes[id].delivery.answer);
        rig.outcomes[id] = (struct outcome){.delivered = false};
    }
    struct journal *journal = &rig.saved.journal;
    if (!rig.disk_full && journal->closed.length && !origin_is_in_question(&rig.saved.origin)) {
        buffer_add(&rig.days, journal->closed.bytes);
        journal_confirm(journal, journal->written + journal->closed.length);
    }
    read_ledger();
    rig_wait(RIG_INTERVAL_S);
    if (!rig.ledger_lags)
        read_ledger();
}

void rig_wait(double seconds) {
    rig.now_ns += (uint64_t)(seconds * 1e9);
}

void rig_step_clock(int64_t seconds) {
    rig.epoch_ns += (uint64_t)seconds * SECOND_NS;
    fake_output_forget_times();
}

/* A reader takes a key only from the kinds that the table gives it to. */
static void check_keys(const char *line) {
#define AS_KINDS(name, value, kinds) kinds,
    static const unsigned kinds[] = {JOURNAL_KEYS(AS_KINDS)};
    char field[32];
    for (enum journal_key key = 0; key < JOURNAL_KEY_COUNT; key++) {
        text_format(field, sizeof field, " %s=", journal_key_names[key]);
        if (memmem(line, strcspn(line, "\"\n"), field, strlen(field)))
            REQUIRE(line_is_of(line, kinds[key]));
    }
}

char *rig_journal(void) {
    struct buffer text = {0};
    state_print_open(&rig.saved, true, &text);
    buffer_add(&text, buffer_text(&rig.days));
    for (const char *line = text.bytes; *line && line < text.bytes + CHECKED_BYTES;
         line = strchr(line, '\n') + 1)
        check_keys(line);
    char *copy = format("%s", text.bytes);
    buffer_free(&text);
    return copy;
}

void rig_write_journal(void) {
    struct journal_files files;
    struct buffer now = {0};
    const char *writer = *rig.saved.journal.writer ? rig.saved.journal.writer : "00000000";
    run("rm -rf %s", scratch("accel-journal"));
    journal_files_init(&files, scratch("accel-journal"), &(struct journal){.host = "n1"}, 400);
    state_print_open(&rig.saved, true, &now);
    assert_int_equal(journal_files_write(&files, writer, &rig.days, rig.days.length, &now), 0);
    buffer_free(&now);
}

char *rig_state(void) {
    struct buffer text = {0};
    state_encode(&rig.saved, &text);
    char *copy = format("%s", text.bytes);
    buffer_free(&text);
    return copy;
}

void rig_restart(bool reboot) {
    char *text = rig_state();
    state_free(&rig.saved);
    state_init(&rig.saved, &rig.config, INTERVAL_NS);
    if (reboot) {
        text_format(rig.saved.boot, sizeof rig.saved.boot, "boot%u", text_hash(text));
        kernel_records = 0;
    }
    assert_int_equal(state_decode(text, strlen(text), &rig.saved), 0);
    started = false;
    rig_wait(2);
}
