/* Error counts and fatal events, from the card's ras/ folder. */
#include "backends/amd/card.h"

#include <errno.h>
#include <string.h>

#define FATAL_ERROR_CODE 1 /* as for the same error in the kernel log */
#define RESET_TAKES_S 120

struct error_sum {
    enum status status; /* the worst of any block; STATUS_UNSUPPORTED before the first */
    uint32_t basis;
    unsigned blocks, refusals;
    uint64_t corrected, uncorrected;
};

struct error_sums {
    struct error_sum ecc, link;
};

static bool add_count(const char *text, const char *key, uint64_t *sum) {
    char value[24];
    uint64_t count;
    if (!sysfs_line(text, key, value, sizeof value) || !text_u64(value, UINT32_MAX - 1, &count))
        return false;
    *sum += count;
    return true;
}

/* "umc_err_count", or "aca_umc" where the firmware collects the errors. Both show the same totals.
 */
static bool is_block(int ras, const char *name) {
    char twin[64];
    if (!text_starts(name, "aca_")) {
        const char *suffix = strstr(name, "_err_count");
        return suffix && strcmp(suffix, "_err_count") == 0;
    }
    text_format(twin, sizeof twin, "%s_err_count", name + 4);
    return !sysfs_exists(ras, twin);
}

/* Deferred errors are beyond repair too, only nothing has used the data yet. The driver retires
 * pages for both. */
static bool add_block(const char *text, struct error_sum *sum) {
    return add_count(text, "ce: ", &sum->corrected) && add_count(text, "ue: ", &sum->uncorrected) &&
           (!strstr(text, "de:") || add_count(text, "de: ", &sum->uncorrected));
}

/* The driver keeps the totals, so a read takes nothing away from other readers. */
static void read_block(int ras, const char *name, void *context) {
    if (!is_block(ras, name))
        return;
    struct error_sums *sums = context;
    struct error_sum *sum = strstr(name, "xgmi_wafl") ? &sums->link : &sums->ecc;
    char text[256];
    int error = sysfs_text(ras, name, text, sizeof text);
    if (error == -ENODATA || (!error && !add_block(text, sum)))
        error = -EBADMSG;

    enum status status = sysfs_status(error);
    if (status == STATUS_UNSUPPORTED) {
        sum->refusals++;
        return;
    }
    if (sum->status == STATUS_UNSUPPORTED || status < sum->status)
        sum->status = status;
    sum->blocks++;
    sum->basis += text_hash(name);
}

/* EINVAL comes both from a block that cannot count and from a query that failed. */
static void judge_blocks(struct error_sum *sum, unsigned *known_blocks) {
    if (sum->refusals && sum->blocks < *known_blocks)
        sum->status = STATUS_FAILED;
    else if (sum->status == STATUS_VALUE)
        *known_blocks = sum->blocks;
}

static struct reading reading_of_sum(const struct error_sum *sum, uint64_t count) {
    return (struct reading){sum->status == STATUS_VALUE ? STATUS_COUNT : sum->status, sum->basis,
                            .count = count};
}

/* True if the card has more errors beyond repair than when they were last counted. */
static bool read_error_counts(struct ras_memory *ras, int device) {
    struct error_sums sums = {0};
    int error = sysfs_each(device, "ras", read_block, &sums);
    if (error)
        sums.ecc.status = sums.link.status = sysfs_status(error);
    judge_blocks(&sums.ecc, &ras->ecc_blocks);
    judge_blocks(&sums.link, &ras->link_blocks);
    ras->corrected = reading_of_sum(&sums.ecc, sums.ecc.corrected);
    ras->uncorrected = reading_of_sum(&sums.ecc, sums.ecc.uncorrected);
    ras->link_errors = reading_of_sum(&sums.link, sums.link.corrected + sums.link.uncorrected);
    if (sums.ecc.status != STATUS_VALUE || sums.link.status == STATUS_FAILED)
        return false;
    uint64_t beyond_repair = sums.ecc.uncorrected + sums.link.uncorrected;
    bool rose = ras->counted && beyond_repair > ras->beyond_repair;
    ras->beyond_repair = beyond_repair;
    ras->counted = true;
    return rose;
}

static bool event_number(const char *text, const char *key, uint64_t *number) {
    char value[64], *rest = value;
    return sysfs_line(text, key, value, sizeof value) &&
           text_u64(text_cut(&rest, ','), INT64_MAX, number);
}

/* True if there has been a RAS event of any kind since the last read. The driver answers from
 * memory, even during a reset. */
static bool read_events(struct ras_memory *ras, int device) {
    char text[512];
    uint64_t events, fatal_events;
    if (sysfs_text(device, "ras/event_state", text, sizeof text) ||
        !event_number(text, "current seqno: ", &events) ||
        !event_number(text, "Fatal Error: count:", &fatal_events))
        return false;
    bool changed = !ras->has_events || events != ras->events;
    ras->fatal_unplaced |= ras->has_events && fatal_events > ras->fatal_events;
    ras->has_events = true;
    ras->events = events;
    ras->fatal_events = fatal_events;
    return changed;
}

/* The cards of an xGMI hive share one event_state, so there a fatal event belongs only to a card
 * whose own errors rose. Those cannot be counted until the reset is over. */
static void place_fatal_event(struct amd_card *card, bool errors_rose) {
    struct ras_memory *ras = &card->ras;
    bool ours = errors_rose || !ras->in_hive;
    ras->fatal_unplaced = !ours && ras->uncorrected.status == STATUS_FAILED;
    if (!ours)
        return;
    struct event event = {.type = EVENT_ERROR,
                          .code = FATAL_ERROR_CODE,
                          .severity = SEVERITY_FAILURE,
                          .text = "uncorrectable hardware error"};
    text_copy(event.key, KEY_SIZE, card->sysfs.pci.bus);
    report_event(event);
    ras->fatal_standing = ras->fatal_own = true;
}

static void judge_fatal_error(struct amd_card *card, struct sample *sample) {
    static const char reason[] = "it has not recovered from an uncorrectable hardware error. Reset "
                                 "the GPU if the driver does not";
    struct ras_memory *ras = &card->ras;
    /* From a fatal error until the reset, the driver denies what it would have to ask the firmware
     * for. That also shows an error from before this probe. In a hive it does so on every card, so
     * there it is a card's fault only if the reset does not come. */
    const struct liveness *table = &card->liveness;
    ras->fatal_standing |= ras->fatal_events && table->refusal == -EACCES;
    ras->fatal_standing &= table->refusal || table->dead_error;
    ras->fatal_own &= ras->fatal_standing;
    if (ras->fatal_standing && (ras->fatal_own || !ras->in_hive))
        report_state(sample, STATE_CRITICAL, "%s", reason);
    if (ras->in_hive && (ras->fatal_standing || table->answered))
        report_finding(sample, FINDING_SENSORS, ras->fatal_standing, RESET_TAKES_S, reason);
}

static bool is_unsettled(const struct reading *reading) {
    return reading->status == STATUS_FAILED;
}

static void repeat(struct sample *sample, enum series_id id, struct reading reading) {
    if (needed(sample, id))
        sample->readings[id] = reading;
}

/* Each block's count is a query to the hardware or its firmware, so they are seldom asked for. */
void card_read_ras(struct amd_card *card, int device, struct sample *sample) {
    struct ras_memory *ras = &card->ras;
    bool due = read_events(ras, device) || sample->slow_due, errors_rose = false;
    if (due)
        ras->in_hive = sysfs_exists(device, "xgmi_hive_info");
    bool counts_due = due || is_unsettled(&ras->uncorrected) || is_unsettled(&ras->link_errors);
    if (counts_due && group_wanted(GROUP_ERRORS))
        errors_rose = read_error_counts(ras, device);
    if (ras->fatal_unplaced)
        place_fatal_event(card, errors_rose);
    if (due || errors_rose || is_unsettled(&ras->retired) || ras->health != STATE_OK)
        card_read_bad_pages(card, device);
    repeat(sample, SERIES_ECC_CORRECTED, ras->corrected);
    repeat(sample, SERIES_ECC_UNCORRECTED, ras->uncorrected);
    repeat(sample, SERIES_LINK_ERRORS, ras->link_errors);
    repeat(sample, SERIES_RETIRED_PAGES, ras->retired);
    judge_fatal_error(card, sample);
    card_judge_bad_pages(card, sample);
    sample->in_hive = ras->in_hive && ras->has_events && ras->counted;
}
