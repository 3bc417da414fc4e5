/* Which name a device gets, and for how long. */
#include "tests/support/probe.h"
#include "tests/support/rig.h"

#define DAY 86400.0

/* "3a 4b" is a card in slot 3 with the UUID a, then one in slot 4. Gives the names, in that order.
 */
static const char *names_of(const char *cards) {
    static char names[256];
    const struct registry *registry = &rig.saved.registries[VENDOR_nvidia];
    for (const char *card = cards; card < cards + strlen(cards); card += 3)
        text_format(rig_device(VENDOR_nvidia, (unsigned)(*card - '0'))->info[INFO_UUID], INFO_SIZE,
                    "%.*s", card[1] != '_', card + 1);
    rig_read();
    *names = '\0';
    for (const char *card = cards; card < cards + strlen(cards); card += 3) {
        const struct device *device = registry_find(registry, format("0000:0%c:00.0", *card));
        REQUIRE(device);
        text_list_add(names, sizeof names, device->id.name);
    }
    return names;
}

static void a_newcomer_never_inherits_a_lost_devices_name(void **state) {
    (void)state;
    assert_string_equal(names_of("1a 2b 3c"), "nvidia0, nvidia1, nvidia2");
    rig_restart(true);
    assert_string_equal(names_of("2b 3c"), "nvidia1, nvidia2");
    assert_near(sent("accel-nvidia0/gauge-state").last, STATE_LOST, 0);
    assert_string_equal(names_of("0d 2b 3c 5e"), "nvidia4, nvidia1, nvidia2, nvidia3");
}

static void a_name_stays_with_the_slot_or_moves_with_the_card(void **state) {
    (void)state;
    names_of("1a 2b");
    assert_string_equal(names_of("1c 2b"), "nvidia0, nvidia1");
    assert_string_equal(names_of("2b 7c"), "nvidia1, nvidia0");
    assert_near(sent("accel_backend-nvidia/count-devices_missing").last, 0, 0);
}

static void another_card_in_the_slot_does_not_bring_its_past_energy(void **state) {
    (void)state;
    for (int reads = 0; reads < 3; reads++) {
        struct sample *sample = rig_device(VENDOR_nvidia, 1);
        sample->info[INFO_UUID][0] = reads < 2 ? 'a' : 'b';
        rig_meter(sample, reads < 2 ? 100 : 101);
        rig_read();
    }
    assert_near(sent("accel-nvidia0/derive-energy_mj").last, 1e6, 0);
}

static void a_lost_device_is_forgotten_after_seven_days(void **state) {
    (void)state;
    names_of("1a 2b");
    names_of("2b");
    rig_wait(6.9 * DAY);
    names_of("2b");
    rig_restart(true);
    rig_wait(30 * DAY); /* while the host is off, nobody can notice */
    names_of("2b");
    assert_near(sent("accel_backend-nvidia/count-devices_missing").last, 1, 0);
    rig_wait(0.2 * DAY);
    names_of("2b");
    names_of("2b");
    assert_near(sent("accel_backend-nvidia/count-devices_missing").last, 0, 0);
    assert_string_equal(names_of("0c 2b"), "nvidia0, nvidia1");
}

static void a_whole_new_set_starts_afresh(void **state) {
    (void)state;
    names_of("1a 2b");
    assert_string_equal(names_of("3c 4d"), "nvidia0, nvidia1");
}

static void a_missing_or_duplicate_uuid_falls_back_to_the_index(void **state) {
    (void)state;
    rig.config.name_by = NAME_BY_UUID;
    assert_string_equal(names_of("1a 2b 3b 4_"), "nvidia_a, nvidia1, nvidia2, nvidia3");
}

static void two_devices_on_one_address_get_two_names(void **state) {
    (void)state;
    rig.config.name_by = NAME_BY_BUS;
    names_of("1a 1b");
    assert_int_equal(sent("accel-nvidia_0000_01_00_0/gauge-state").count, 1);
    assert_int_equal(sent("accel-nvidia1/gauge-state").count, 1);
}

static void a_lost_device_that_then_hangs_is_missing_once(void **state) {
    (void)state;
    struct outcome *outcome = &rig.outcomes[VENDOR_nvidia];
    names_of("1a 2b");
    rig_device(VENDOR_nvidia, 1);
    rig_device(VENDOR_nvidia, 2)->state = STATE_LOST;
    rig_read();
    rig_device(VENDOR_nvidia, 1);
    outcome->status.positions = ++outcome->delivery.answer.positions;
    outcome->status.excluded[1] = EXCLUDED_HUNG;
    rig_read();
    assert_near(sent("accel_backend-nvidia/count-devices_missing").last, 1, 0);
    assert_lacks(fake_log(), "cannot be identified");
}

static void a_new_uuid_does_not_inherit_its_slots_totals(void **state) {
    (void)state;
    rig.config.name_by = NAME_BY_UUID;
    for (int reads = 0; reads < 4; reads++) {
        struct sample *sample = rig_device(VENDOR_nvidia, 1);
        sample->info[INFO_UUID][0] = reads < 2 ? 'a' : 'b';
        rig_meter(sample, 100);
        rig_read();
    }
    assert_near(sent("accel-nvidia_b/derive-energy_mj").first, 0, 0);
    assert_near(sent_sum("accel-*/derive-energy_mj"), sent_sum("accel_user-*/derive-energy_mj"), 0);
}

static void like_cards_on_two_pci_domains_get_four_names(void **state) {
    (void)state;
    script("nvidia=4 2.domain=1 2.bus=0x3b 3.domain=1 3.bus=0x3c");
    probe_open(VENDOR_nvidia, "");
    const struct sample *gpus = probe_read()->samples;
    for (enum name_by by = NAME_BY_INDEX; by <= NAME_BY_UUID; by++) {
        rig.config.name_by = by;
        rig_restart(false);
        fake_output_reset();
        for (unsigned i = 0; i < 4; i++) {
            struct sample *sample = rig_device(VENDOR_nvidia, i);
            text_copy(sample->key, KEY_SIZE, gpus[i].key);
            text_copy(sample->info[INFO_BUS], INFO_SIZE, gpus[i].info[INFO_BUS]);
            /* They differ only past the length of a name. */
            text_format(sample->info[INFO_UUID], INFO_SIZE, "%070u", i);
        }
        rig_read();
        assert_int_equal(sent_series(by == NAME_BY_INDEX ? "accel-nvidia?/gauge-state"
                                                         : "accel-nvidia_*/gauge-state"),
                         4);
        assert_int_equal(sent_series("accel-nvidia_000[01]_3[bc]_00_0/gauge-state"),
                         by == NAME_BY_BUS ? 4 : 0);
    }
}

static void names_follow_their_cards_when_every_address_shifts_by_one(void **state) {
    (void)state;
    names_of("1a 2b 3c");
    rig_restart(true);
    assert_string_equal(names_of("2a 3b 4c"), "nvidia0, nvidia1, nvidia2");
    assert_near(sent_sum("accel-*/gauge-state"), 0, 0);
    assert_string_equal(fake_notifications(), "");

    rig_restart(true);
    assert_string_equal(names_of("1a 2c"), "nvidia0, nvidia2");
    assert_near(sent("accel-nvidia1/gauge-state").last, STATE_LOST, 0);
}

static void a_card_that_is_slow_to_answer_after_a_shift_is_not_taken_for_replaced(void **state) {
    (void)state;
    names_of("1a 2b");
    rig_restart(true);
    text_copy(rig_device(VENDOR_nvidia, 2)->info[INFO_UUID], INFO_SIZE, "a");
    rig.outcomes[VENDOR_nvidia].delivery.answer.positions = 2;
    rig_read();
    assert_int_equal(rig.saved.registries[VENDOR_nvidia].count, 2);
    assert_string_equal(names_of("2a 3b"), "nvidia0, nvidia1");
}

static void the_totals_under_a_name_go_on_when_its_card_is_replaced(void **state) {
    (void)state;
    const struct {
        unsigned slot;
        const char *uuid;
        uint64_t joules;
    } cards[] = {{1, "a", 50000}, {1, "b", 90000}, {2, "c", 10}};
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        for (uint64_t reads = 0; reads < 2; reads++) {
            struct sample *sample = rig_device(VENDOR_nvidia, cards[i].slot);
            text_copy(sample->info[INFO_UUID], INFO_SIZE, cards[i].uuid);
            rig_count(sample, SERIES_ENERGY, (cards[i].joules + reads * 1000) * 1000000);
            rig_read();
        }
        assert_near(sent("accel-nvidia0/derive-energy_mj").last, (double)(i + 1) * 1e6, 0);
        rig_restart(true);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_card_that_is_slow_to_answer_after_a_shift_is_not_taken_for_replaced),
        RIG_TEST(names_follow_their_cards_when_every_address_shifts_by_one),
        RIG_TEST(the_totals_under_a_name_go_on_when_its_card_is_replaced),
        RIG_TEST(a_newcomer_never_inherits_a_lost_devices_name),
        RIG_TEST(a_name_stays_with_the_slot_or_moves_with_the_card),
        RIG_TEST(another_card_in_the_slot_does_not_bring_its_past_energy),
        RIG_TEST(a_lost_device_is_forgotten_after_seven_days),
        RIG_TEST(a_whole_new_set_starts_afresh),
        RIG_TEST(a_missing_or_duplicate_uuid_falls_back_to_the_index),
        RIG_TEST(two_devices_on_one_address_get_two_names),
        RIG_TEST(a_lost_device_that_then_hangs_is_missing_once),
        RIG_TEST(a_new_uuid_does_not_inherit_its_slots_totals),
        RIG_TEST(like_cards_on_two_pci_domains_get_four_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
