#include "tests/support/node.h"

#include "plugin/health/clear.h"

#include <inttypes.h>

struct node node;
bool node_cleared;

int node_setup(void **state) {
    int error = rig_setup(state);
    node = (struct node){.vendor = VENDOR_nvidia};
    for (size_t card = 0; card < NODE_CARDS; card++)
        text_format(node.cards[card].uuid, sizeof node.cards[card].uuid, "GPU-%zu", card);
    run("cd %s && mkdir -p sys/bus/pci/devices && for n in 1 2 3 4; do "
        "d=devices/pci0000:00/0000:00:0$n.0/0000:0$n:00.0; mkdir -p sys/$d; "
        "ln -s ../../../$d sys/bus/pci/devices; done",
        scratch("."));
    node_kernel_says("Linux version 6.12");
    return error;
}

static void answer_for(size_t at) {
    const struct node_card *card = &node.cards[at];
    struct sample *sample = rig_device(node.vendor, (unsigned)at + 1);
    text_format(sample->label, LABEL_SIZE, "%zu", at);
    text_copy(sample->info[INFO_UUID], INFO_SIZE, card->uuid);
    text_copy(sample->info[INFO_MODEL], INFO_SIZE, "a model");
    rig_count(sample, SERIES_ENERGY, (rig.now_ns - card->started_ns) / 10);
    rig_value(sample, SERIES_PROCESSES, 0);
    sample->reset_call = card->reset_call;
    if (card->reset_call == RESET_CALL_MADE) {
        sample->state = STATE_CRITICAL;
        text_copy(sample->reason, REASON_SIZE, "the driver asks for a reset");
    }
    if (node.complete)
        node.complete(at, sample);
}

void node_read(unsigned reads) {
    while (reads--) {
        for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
            struct backend_status *status = &rig.outcomes[id].status;
            status->trouble = id == node.vendor ? node.trouble : TROUBLE_ABSENT;
            text_copy(status->why, WHY_SIZE, status->trouble ? "try modprobe" : "");
        }
        for (size_t card = 0; card < NODE_CARDS && !node.trouble; card++)
            if (!node.cards[card].unlisted)
                answer_for(card);
        rig_read();
    }
}

void node_pause(void) {
    node.trouble = TROUBLE_PAUSED;
    node_read(1);
}

void node_reset(size_t card) {
    node.cards[card].started_ns = rig.now_ns - SECOND_NS;
    if (node.cards[card].reset_call == RESET_CALL_MADE)
        node.cards[card].reset_call = RESET_CALL_NONE;
}

void node_reboot(void) {
    rig_restart(true);
    node_kernel_says("Linux version 6.12");
    for (size_t card = 0; card < NODE_CARDS; card++)
        node_reset(card);
}

void node_kernel_says(const char *format, ...) {
    char text[512];
    FORMAT_ARGUMENTS(text, format);
    rig_kernel_says(4, text);
}

void node_xid(size_t card, unsigned code) {
    node_kernel_says("NVRM: Xid (PCI:0000:%02zx:00): %u, pid=7, name=a, details", card + 1, code);
}

void node_bind(size_t card, const char *driver) {
    const char *link = scratch("sys/bus/pci/devices/0000:%02zx:00.0", card + 1);
    if (driver)
        run("ln -sfn ../../../../bus/pci/drivers/%s %s/driver", driver, link);
    else
        run("rm -r $(realpath %s) %s", link, link);
}

enum state node_state(size_t card) {
    double state = sent("accel-%s%zu/gauge-state", vendors[node.vendor].name, card).last;
    return isnan(state) ? STATE_UNKNOWN : (enum state)state;
}

char *node_clear(const char *name) {
    struct buffer out = {0};
    node_cleared = health_clear(&rig.saved.health, rig.saved.registries, name, rig.now_ns,
                                rig.epoch_ns + rig.now_ns, &out);
    char *text = format("%s", buffer_text(&out));
    buffer_free(&out);
    return text;
}

/* The rig has a clock of its own, so its last read is moved to the present. */
char *node_check(const char *options) {
    struct buffer text = {0}, moved = {0};
    int64_t read_s = (int64_t)((rig.epoch_ns + rig.now_ns) / SECOND_NS) - RIG_INTERVAL_S;
    state_print_open(&rig.saved, true, &text);
    for (char *rest = text.bytes, *at; text.length && *rest;) {
        char *line = text_cut(&rest, '\n');
        if (!line_is_of(line, JOURNAL_STATE) || !(at = strstr(line, " time=")))
            continue;
        *at = '\0';
        int64_t time_s = strtoll(at + strlen(" time="), &at, 10) - read_s + time(NULL);
        buffer_add(&moved, format("%s time=%" PRId64 "%s\n", line, time_s, at));
    }
    write_file(scratch("journal/n1/now.log"), "%s", buffer_text(&moved));
    buffer_free(&text);
    buffer_free(&moved);
    char *line = try_run("mkdir -p %s; build/accel-top check --dir %s --journal %s --host n1 %s",
                         scratch("rrd"), scratch("rrd"), scratch("journal"), options);
    return format("%d %s", run_status, line);
}
