/* Faults, pauses, restarts, crashes and steps of the clock in random order: no fault that needs a
 * reset ends without evidence, and no healthy card is left above state 2. */
#include "tests/support/node.h"

#include <inttypes.h>

#define SEEDS 40
#define STEPS 120
/* Counters that start again are believed at the third read. */
#define READS_TO_SETTLE 3

/* What is true of each card, whatever the plugin makes of it. */
static struct truth {
    bool is_broken, was_ever_broken;
    unsigned faults;
    unsigned reads_since_repair; /* that had an answer */
} truths[NODE_CARDS];

static void mend(size_t card) {
    truths[card].is_broken = false;
    truths[card].reads_since_repair = 0;
}

static bool is_settled(size_t card) {
    return truths[card].reads_since_repair >= READS_TO_SETTLE;
}

/* A driver that has a verdict calls for a reset after each of these. */
static void break_card(size_t card, uint64_t *seed) {
    static const unsigned xids[] = {48, 79, 95, 109, 119};
    uint64_t which = random_below(seed, COUNT_OF(xids) + 1);
    if (which < COUNT_OF(xids))
        node_xid(card, xids[which]);
    else
        node_kernel_says("pcieport 0000:00:%02zx.0: DPC: containment event, status:0x5", card + 1);
    if (node.cards[card].reset_call)
        node.cards[card].reset_call = RESET_CALL_MADE;
    truths[card].faults += !truths[card].is_broken;
    truths[card].is_broken = truths[card].was_ever_broken = true;
}

static void have_a_mishap(size_t card, uint64_t *seed) {
    static const unsigned xids[] = {13, 31, 43, 45, 63, 94};
    node_xid(card, xids[random_below(seed, COUNT_OF(xids))]);
    node_kernel_says("pcieport 0000:00:%02zx.0: PCIe Bus Error: severity=Corrected, x", card + 1);
    if (node.cards[card].reset_call == RESET_CALL_NONE && !node.trouble && is_settled(card))
        node_kernel_says("NVRM: GPU 0000:%02zx:00.0: RmInitAdapter failed! (0x1)", card + 1);
}

static void reset_card(size_t card) {
    /* A counter that has hardly run shows nothing when it starts again. */
    if (rig.now_ns - node.cards[card].started_ns < 3 * HOUR_S * SECOND_NS / 2 || !is_settled(card))
        return;
    node_reset(card);
    mend(card);
}

static void start_all_anew(bool reboot) {
    if (reboot)
        node_reboot();
    else
        node_kernel_says("NVRM: loading NVIDIA UNIX x86_64 Kernel Module  570.86.15");
    for (size_t card = 0; card < NODE_CARDS; card++) {
        node_reset(card);
        mend(card);
    }
    node.trouble = TROUBLE_NONE;
}

static void act(uint64_t *seed) {
    static const enum trouble troubles[] = {TROUBLE_PAUSED, TROUBLE_PAUSED, TROUBLE_CRASHED_ONCE,
                                            TROUBLE_HUNG};
    size_t card = random_below(seed, NODE_CARDS);
    uint64_t dice = random_below(seed, 100);
    if (dice < 8 && card > 0) /* the first stays healthy */
        break_card(card, seed);
    else if (dice < 20)
        have_a_mishap(card, seed);
    else if (dice < 30)
        node.trouble = troubles[random_below(seed, COUNT_OF(troubles))];
    else if (dice < 55)
        node.trouble = TROUBLE_NONE;
    else if (dice < 65)
        rig_restart(false);
    else if (dice < 72)
        rig_step_clock(((int64_t)random_below(seed, 19) - 9) * DAY_S);
    else if (dice < 78 && !node.trouble)
        rig_wait(2 * HOUR_S);
    else if (dice >= 78 && dice < 92)
        reset_card(card);
    else if (dice >= 92 && dice < 95)
        start_all_anew(dice == 92);
    else if (dice >= 95 && node.cards[card].reset_call != RESET_CALL_MADE &&
             truths[card].is_broken && strstr(node_clear(format("nvidia%zu", card)), "its fault"))
        mend(card);
}

static void verify(uint64_t first_seed, int step, size_t card) {
    struct truth *truth = &truths[card];
    enum state state = node_state(card);
    truth->reads_since_repair += !node.trouble;
    bool is_right = true;
    if (truth->is_broken)
        is_right = state >= STATE_CRITICAL && state != STATE_UNKNOWN;
    else if (!node.trouble && (is_settled(card) || !truth->was_ever_broken))
        is_right = state == STATE_OK || (state == STATE_WARNING && truth->faults >= 3);
    if (!is_right)
        fail_msg("seed %" PRIu64 ", step %d: card %zu is %s, but has state %d", first_seed, step,
                 card, truth->is_broken ? "broken" : "healthy", state);
}

static void faults_end_on_evidence_and_on_nothing_else(void **state) {
    unsigned faults = 0;
    for (uint64_t first_seed = 1; first_seed <= SEEDS; first_seed++) {
        uint64_t seed = first_seed;
        REQUIRE(rig_teardown(state) == 0 && node_setup(state) == 0);
        memset(truths, 0, sizeof truths);
        for (size_t card = 0; card < NODE_CARDS; card++)
            node.cards[card].reset_call = first_seed % 2 ? RESET_CALL_NONE : RESET_CALL_UNKNOWN;
        node_read(1);
        for (int step = 0; step < STEPS; step++) {
            act(&seed);
            node_read(1);
            for (size_t card = 0; card < NODE_CARDS; card++)
                verify(first_seed, step, card);
            if (!node.trouble)
                assert_near(sent("accel_backend-nvidia/gauge-state").last, STATE_OK, 0);
        }
        faults += truths[1].faults + truths[2].faults + truths[3].faults;
    }
    assert_in_range(faults, SEEDS, SEEDS * STEPS);
}

int main(void) {
    const struct CMUnitTest tests[] = {NODE_TEST(faults_end_on_evidence_and_on_nothing_else)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
