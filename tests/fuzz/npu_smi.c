/* Every output of npu-smi. */
#include "backends/ascend/smi_parse.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>

static void check_figures(const struct figure figures[SMI_FIELD_COUNT]) {
    for (enum smi_field field = 0; field < SMI_FIELD_COUNT; field++)
        CHECK(figures[field].status <= STATUS_VALUE && isfinite(figures[field].value));
}

static void check_processes(const struct smi_chip *chip) {
    CHECK(chip->process_count <= SMI_MAX_PROCESSES);
    for (size_t i = 0; i < chip->process_count; i++)
        CHECK(chip->processes[i].pid > 0 && isfinite(chip->processes[i].mib.value));
}

static void check_chip(const struct smi_table *table, const struct smi_chip *chip) {
    char key[KEY_SIZE];
    CHECK(chip->card >= 0 && chip->number >= 0 && chip->number < SMI_CHIPS_A_CARD);
    CHECK(text_format(key, sizeof key, "%s-%d", chip->bus, chip->number));
    CHECK(sample_key_is_valid(key, "0"));
    check_figures(chip->figures);
    for (const struct smi_chip *other = table->chips; other < chip; other++)
        CHECK(other->card != chip->card || other->number != chip->number);
    check_processes(chip);
}

/* Libraries log before and after the table. */
static void check_noise_changes_nothing(const char *bytes, size_t size,
                                        const struct smi_table *table) {
    static const char before[] = "[WARNING] DRV: Health | Version: 1\n", after[] = "\nProcess 1\n";
    static struct smi_table noisy;
    char *text = text_around(before, bytes, size, after);
    CHECK(smi_parse_table(text, strlen(before) + size + strlen(after), &noisy));
    CHECK(noisy.count == table->count && noisy.damaged == table->damaged);
    for (size_t i = 0; i < noisy.count; i++)
        CHECK(noisy.chips[i].process_list == table->chips[i].process_list &&
              noisy.chips[i].process_count == table->chips[i].process_count);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *bytes = (const char *)data;
    static struct smi_table table;
    if (smi_parse_table(bytes, size, &table)) {
        CHECK(is_printable(table.driver, sizeof table.driver));
        CHECK(is_printable(table.first_damage, sizeof table.first_damage));
        for (size_t i = 0; i < table.count; i++)
            check_chip(&table, &table.chips[i]);
        check_noise_changes_nothing(bytes, size, &table);
    }

    struct smi_details details;
    enum status status = smi_parse_details(bytes, size, &details);
    CHECK(details.error_codes.count <= NPU_MAX_ERROR_CODES);
    for (size_t chip = 0; chip < SMI_CHIPS_A_CARD; chip++) {
        CHECK(status == STATUS_VALUE || !details.has_chip[chip]);
        check_figures(details.chips[chip]);
    }

    struct smi_chip listed = {0};
    if (smi_parse_processes(bytes, size, &listed) != STATUS_VALUE)
        CHECK(listed.process_count == 0);
    check_processes(&listed);

    struct smi_map map;
    CHECK(smi_parse_map(bytes, size, &map) || map.chips + map.dead_cards == 0);
    struct smi_error error;
    smi_parse_error(bytes, size, &error);
    CHECK(is_printable(error.first_line, sizeof error.first_line));
    return 0;
}
