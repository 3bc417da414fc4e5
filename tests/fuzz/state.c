/* The state file: what is taken from any text can be written and read again without loss, a file
 * that is cut short is noticed, and the plugin runs on it. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/rig.h"

/* Accounts come in no fixed order. */
static uint64_t hash_of_lines(char *text) {
    uint64_t sum = 0;
    while (*text)
        sum += text_hash(text_cut(&text, '\n'));
    return sum;
}

static void check_cut_is_noticed(char *text, size_t length) {
    struct saved_state saved = {.boot = "boot"};
    state_init(&saved, &rig.config, SECOND_NS);
    CHECK(state_decode(text, length, &saved) != 0);
    state_free(&saved);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    CHECK(rig_setup(NULL) == 0 && rmdir(scratch("%s", "")) == 0); /* teardown would wait for it */
    char *text = text_around("", data, size, "");
    state_decode(text, size, &rig.saved);
    free(text);

    char *first = rig_state();
    check_cut_is_noticed(rig_state(), text_hash(first) % strlen(first));
    rig_restart(false);
    CHECK(hash_of_lines(first) == hash_of_lines(rig_state()));

    for (int read = 0; read < 2; read++) {
        struct sample *device = rig_device(VENDOR_nvidia, 1);
        rig_meter(device, 300);
        rig_count(device, SERIES_ECC_CORRECTED, 5 + read);
        text_copy(rig_process(device, 7, "ann", "train", 1e9, 50)->job, NAME_SIZE, "slurm_1");
        rig_read();
    }
    rig_restart(false);
    return rig_teardown(NULL);
}
