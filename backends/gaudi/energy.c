/* Power and energy. The firmware counts millijoules, but nothing says that the library passes them
 * on unscaled. So the counter is used only once it has agreed with sampled power. */
#include "backends/gaudi/card.h"

#define AGREEMENTS_TO_TRUST 3
#define DISAGREEMENTS_TO_TELL 30
#define TOLERANCE 1.25

static void compare(struct energy_trial *trial, uint64_t count_mj, double watts, uint64_t time_ns) {
    if (trial->time_ns) {
        double sampled_j = (trial->watts + watts) / 2 * to_seconds(time_ns - trial->time_ns);
        double counted_j = (double)(count_mj - trial->count_mj) / 1e3;
        bool agrees = counted_j < sampled_j * TOLERANCE && counted_j > sampled_j / TOLERANCE;
        trial->agreements = agrees ? trial->agreements + 1 : 0;
        trial->disagreements = agrees ? 0 : trial->disagreements + 1;
    }
    if (trial->disagreements == DISAGREEMENTS_TO_TELL)
        report_notice("the energy counter does not agree with sampled power. Until it does, energy "
                      "is estimated from the samples");
    trial->count_mj = count_mj;
    trial->watts = watts;
    trial->time_ns = time_ns;
}

void gaudi_read_energy(struct gaudi_card *card, struct sample *sample) {
    unsigned milliwatts = 0;
    unsigned long long count_mj = 0;
    if (!group_wanted(GROUP_POWER))
        return;
    enum status power = HLML_GET(card, power_usage, &milliwatts);
    if (power == STATUS_VALUE)
        report_value(sample, SERIES_POWER, milliwatts / 1e3);
    else
        report_status(sample, SERIES_POWER, power);

    if (HLML_GET(card, total_energy_consumption, &count_mj) != STATUS_VALUE)
        return;
    sample->time_ns = now_ns();
    if (card->trial.agreements < AGREEMENTS_TO_TRUST && power == STATUS_VALUE)
        compare(&card->trial, count_mj, milliwatts / 1e3, sample->time_ns);
    if (card->trial.agreements == AGREEMENTS_TO_TRUST)
        report_scaled(sample, SERIES_ENERGY, count_mj, 1e3, 0);
}
