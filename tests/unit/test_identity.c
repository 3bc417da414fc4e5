/* A card's serial number and firmware, from each backend that has them. */
#include "backends/shared/info.h"
#include "tests/support/amd_tree.h"
#include "tests/support/sysfs_trees.h"

static const struct card {
    enum vendor_id vendor;
    const char *words, *serial, *firmware;
    const char *serial_call, *firmware_call, *failure; /* NULL where a file gives it */
} cards[] = {
    {VENDOR_nvidia, "nvidia=1", "1654223000059", "96.00.74.00.01", "DeviceGetSerial",
     "DeviceGetVbiosVersion", "14"},
    {VENDOR_intel, "intel=1", "0x5e1a1000", "PVC2_1.23374", NULL, "zesDeviceEnumFirmwares",
     "0x7ffffffe"},
    {VENDOR_ascend, "ascend=1", "1023C7300000", "7.7.0.6.236", "dcmi.label", "dcmi.firmware",
     "-8005"},
    {VENDOR_ascend, "ascend=1 family=950", "1023C7300000", "7.7.0.6.236", "dcmi.label",
     "dcmi.firmware", "-8005"},
    {VENDOR_ascend, "ascend=1 family=910A", "1023C7300000", "7.7.0.6.236", "dcmi.label",
     "dcmi.firmware", "-8005"},
    {VENDOR_ascend, "ascend=1 family=310", "1023C7300000", "7.7.0.6.236", "dcmi.label",
     "dcmi.firmware", "-8005"},
    {VENDOR_gaudi, "gaudi=1", "AM30000000", "hl-gaudi2-1.20.0-fw-58.0.0-sec-9", "serial", NULL,
     "49"},
    {VENDOR_amd, "", "692411000000", "113-M3000100-102", NULL, NULL, NULL},
    {VENDOR_tenstorrent, "", "0000040331914000", "19.1.0.0", NULL, NULL, NULL},
    {VENDOR_neuron, "", "00000000c0ffee00", "", NULL, NULL, NULL},
};

#define SERIAL_FILES "-name serial_number -o -name tt_serial"
#define FIRMWARE_FILES "-name vbios_version -o -name cpucp_ver -o -name tt_fw_bundle_ver"

static void make_trees(void) {
    amd_sim_card(0);
    tree_gaudi(0, 0);
    tree_tenstorrent(0, "0000:01:00.0");
    tree_neuron(0, 31);
}

static void overwrite(const char *names, const char *text) {
    for (char *files = run("find %s %s", scratch("root"), names); *files;)
        write_file(text_cut(&files, '\n'), "%s\n", text);
}

static const struct sample *first_read(const struct card *card, const char *words) {
    script("%s %s", card->words, words);
    settings.interval_ns = MILLISECOND_NS; /* so that only the first read asks for everything */
    probe_open(card->vendor, "");
    return probe_sample(0);
}

static void check(const struct sample *sample, const char *serial, const char *firmware) {
    assert_int_equal(sample->state, STATE_OK);
    assert_string_equal(sample->info[INFO_SERIAL], serial);
    assert_string_equal(sample->info[INFO_FIRMWARE], firmware);
}

static void both_come_with_the_first_read_and_are_not_asked_for_again(void **state) {
    (void)state;
    make_trees();
    for (const struct card *card = cards; card < cards + COUNT_OF(cards); card++) {
        check(first_read(card, ""), card->serial, card->firmware);
        write_file(scratch("calls"), "\n");
        overwrite(SERIAL_FILES " -o " FIRMWARE_FILES, "1234123412341234");
        check(probe_refresh()->samples, card->serial, card->firmware);
        if (card->serial_call)
            assert_lacks(calls(), format(" %s\n", card->serial_call));
        if (card->firmware_call)
            assert_lacks(calls(), format(" %s\n", card->firmware_call));
        run("rm -r %s", scratch("root/sys"));
        make_trees();
    }
}

static void a_call_that_fails_costs_only_its_text_and_is_tried_again(void **state) {
    (void)state;
    make_trees();
    for (const struct card *card = cards; card < cards + COUNT_OF(cards); card++) {
        if (card->serial_call) {
            check(first_read(card, format("%s=%s", card->serial_call, card->failure)), "",
                  card->firmware);
            script("%s", card->words);
            check(probe_refresh()->samples, card->serial, card->firmware);
        }
        if (card->firmware_call) {
            check(first_read(card, format("%s=%s", card->firmware_call, card->failure)),
                  card->serial, "");
            script("%s", card->words);
            check(probe_sample(0), card->serial, "");
            check(probe_refresh()->samples, card->serial, card->firmware);
        }
    }
}

static void no_backend_takes_a_placeholder_for_a_serial_number(void **state) {
    (void)state;
    static const char *const placeholders[] = {"unknown", "N/A", "0000000000000000",
                                               "FFFFFFFFFFFFFFFF"};
    make_trees();
    for (size_t i = 0; i < COUNT_OF(placeholders); i++) {
        overwrite(SERIAL_FILES, placeholders[i]);
        for (const struct card *card = cards; card < cards + COUNT_OF(cards); card++)
            check(first_read(card, format("serial=%s", placeholders[i])), "", card->firmware);
    }
}

static void a_text_is_trimmed_and_need_not_end(void **state) {
    (void)state;
    static const char *const cases[][2] = {{" PCB 12 \r\n", "PCB 12"},
                                           {"0x0f", "0x0f"},
                                           {"00001", "00001"},
                                           {"123456789012", "1234567890"},
                                           {"", ""},
                                           {"  ", ""},
                                           {"0", ""},
                                           {"0x0", ""},
                                           {"0xffff", ""},
                                           {"\xff\xff", ""},
                                           {"00.00.00", ""},
                                           {"NA ", ""},
                                           {"Unkown", ""},
                                           {"xxx-xxx", ""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char info[INFO_SIZE] = "";
        info_take(info, cases[i][0], 10);
        assert_string_equal(info, cases[i][1]);
    }
}

static void each_nvidia_stand_in_is_another_card(void **state) {
    (void)state;
    script("nvidia=3 2.serial=ABC1 2.vbios=92.00.25.00.08");
    probe_open(VENDOR_nvidia, "");
    check(probe_sample(1), "1654223000060", "96.00.74.00.01");
    check(probe_sample(2), "ABC1", "92.00.25.00.08");
}

static void a_tenstorrent_chip_that_was_flashed_shows_its_new_firmware(void **state) {
    (void)state;
    const char *node = tree_tenstorrent(0, "0000:01:00.0");
    put_files(node, "tt_heartbeat=9000 tt_serial=0000036100000000");
    probe_open(VENDOR_tenstorrent, "");
    check(probe_sample(0), "", "19.1.0.0");
    put_files(node, "tt_heartbeat=12 tt_fw_bundle_ver=19.2.0.0");
    probe_read();
    check(probe_sample(0), "", "19.2.0.0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(both_come_with_the_first_read_and_are_not_asked_for_again),
        TEST(a_call_that_fails_costs_only_its_text_and_is_tried_again),
        TEST(no_backend_takes_a_placeholder_for_a_serial_number),
        TEST(a_text_is_trimmed_and_need_not_end),
        TEST(each_nvidia_stand_in_is_another_card),
        TEST(a_tenstorrent_chip_that_was_flashed_shows_its_new_firmware),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
