/* The naming rules, and the files that repeat the table of series. */
#include "plugin/schema/journal_keys.h"
#include "plugin/schema/name.h"
#include "plugin/schema/series.h"
#include "tests/support/test.h"

#include <inttypes.h>
#include <math.h>

static const struct {
    const struct series *rows;
    size_t count;
    const char *suffix;
} tables[] = {{device_series, SERIES_COUNT, ""},
              {backend_series, BACKEND_SERIES_COUNT, ""},
              {process_series, PROCESS_SERIES_COUNT, "COMMAND"},
              {owner_series, OWNER_SERIES_COUNT, ""}};

static void unsafe_bytes_become_underscores_and_long_texts_end_in_a_hash(void **state) {
    (void)state;
    char name[NAME_SIZE];
    name_field(name, "info-model-", "RX 6900-XT/\xc3\xa9.");
    assert_string_equal(name, "info-model-RX_6900-XT____");
    name_dashless(name, "nvidia_", "GPU-1");
    assert_string_equal(name, "nvidia_GPU_1");
    name_field(name, "", format("%063d", 1));
    assert_string_equal(name, format("%063d", 1));
    /* Stored files depend on this very hash. */
    name_field(name, "", format("%064d", 1));
    assert_string_equal(name, format("%054d_c6d96932", 0));
}

static void numbers_are_written_as_printf_would(void **state) {
    (void)state;
    struct buffer text = {0};
    for (uint64_t power = 1, digits = 1; digits <= 20; power *= 10, digits++) {
        text.length = 0;
        buffer_u64(&text, power - 1);
        buffer_u64(&text, power);
        buffer_i64(&text, -(int64_t)(power / 10));
        buffer_u64(&text, UINT64_MAX);
        buffer_i64(&text, INT64_MIN);
        assert_string_equal(text.bytes, format(" %" PRIu64 " %" PRIu64 " %" PRId64
                                               " 18446744073709551615 -9223372036854775808",
                                               power - 1, power, -(int64_t)(power / 10)));
    }
    buffer_free(&text);
}

static void types_db_holds_exactly_the_stock_types_in_use(void **state) {
    (void)state;
    char *types = format("%s", "");
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct series *row = tables[i].rows; row < tables[i].rows + tables[i].count;
             row++) {
            const char *stock =
                run("grep -E '^%s[[:space:]]' /usr/share/collectd/types.db", row->type);
            assert_contains(stock, row->kind == KIND_TOTAL ? " value:DERIVE:" : " value:GAUGE:");
            assert_lacks(stock, ",");
            if (!strstr(types, format("\n%s", stock)))
                types = format("%s\n%s", types, stock);
        }
    write_file(scratch("types"), "%s", types);
    assert_string_equal(run("grep -v '^#' types.db | sort"),
                        run("grep . %s | sort", scratch("types")));
}

static void the_manual_has_every_series_with_its_unit_and_meaning(void **state) {
    (void)state;
    const char *manual = read_file("docs/series.md");
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct series *row = tables[i].rows; row < tables[i].rows + tables[i].count;
             row++, count++) {
            const char *line = format("`%s%s` | %s | %s |", row->name, tables[i].suffix, row->unit,
                                      row->description);
            assert_contains(manual, i ? line : format("| %s | %s", group_names[row->group], line));
        }
    assert_int_equal(
        strtoul(run("grep -cE '^[|]( [a-z_]+ [|])? `[a-z_]+-[^ ]+` [|]' docs/series.md"), NULL, 10),
        count + 7); /* the info series */
}

static void the_manual_has_each_kind_of_record_with_exactly_its_keys(void **state) {
    (void)state;
#define AS_KINDS(name, value, kinds) kinds,
    static const unsigned kinds[] = {JOURNAL_KEYS(AS_KINDS)};
    for (unsigned kind = 0; kind < JOURNAL_KINDS; kind++) {
        char *keys = format("%s", "");
        for (enum journal_key key = KEY_host + 1; key < JOURNAL_KEY_COUNT; key++)
            if (kinds[key] >> kind & 1 && key != KEY_writer)
                keys = format("%s `%s`", keys, journal_key_names[key]);
        assert_string_equal(run("grep '^| `%s` |' docs/formats.md | cut -d'|' -f4 | "
                                "grep -o '`[a-z_]*`' | sort -u",
                                journal_kind_names[kind]),
                            run("printf '%%s\\n' '%s' | tr ' ' '\\n' | grep . | sort", keys));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(unsafe_bytes_become_underscores_and_long_texts_end_in_a_hash),
        TEST(numbers_are_written_as_printf_would),
        TEST(types_db_holds_exactly_the_stock_types_in_use),
        TEST(the_manual_has_each_kind_of_record_with_exactly_its_keys),
        TEST(the_manual_has_every_series_with_its_unit_and_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
