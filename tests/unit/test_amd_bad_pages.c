/* A card's bad pages against its driver's limit. */
#include "tests/support/amd_tree.h"

static const struct sample *with_pages(unsigned count) {
    run("for page in $(seq %u); do printf '0x%%08x : 0x00001000 : R\\n' $page; done >%s", count,
        amd_file(1, "ras/gpu_vram_bad_pages"));
    return amd_first_read();
}

static void set_threshold(const char *value) {
    write_file(scratch("root/sys/module/amdgpu/parameters/bad_page_threshold"), "%s\n", value);
}

static void check_limit(unsigned warning, unsigned limit) {
    assert_int_equal(with_pages(warning - 1)->state, STATE_OK);
    assert_int_equal(with_pages(warning)->state, STATE_WARNING);
    assert_int_equal(with_pages(limit - 1)->state, STATE_WARNING);
    const struct sample *card = with_pages(limit);
    assert_int_equal(card->state, STATE_CRITICAL);
    assert_contains(card->reason, format("limit is %u. Replace the GPU", limit));
}

static void the_limit_is_a_page_for_each_100_mib_or_the_modules_number(void **state) {
    (void)state;
    amd_sim_card(0);
    set_threshold("-1");
    check_limit(1770, 1966);
    set_threshold("-2");
    check_limit(1770, 1966);
    set_threshold("100");
    check_limit(90, 100);
}

static void the_limit_in_debugfs_comes_first(void **state) {
    (void)state;
    amd_sim_card(0);
    set_threshold("-1");
    write_file(scratch("root/sys/kernel/debug/dri/1/ras/bad_page_cnt_threshold"), "128\n");
    check_limit(116, 128);
}

static void without_a_limit_no_number_is_a_fault(void **state) {
    (void)state;
    amd_sim_card(0);
    assert_int_equal(with_pages(2000)->state, STATE_OK);
    set_threshold("0");
    assert_int_equal(with_pages(2000)->state, STATE_OK);
    set_threshold("-1");
    write_file(amd_file(1, "mem_info_vram_total"), "0\n");
    assert_int_equal(with_pages(2000)->state, STATE_OK);
}

static void a_list_that_cannot_be_read_does_not_clear_the_card(void **state) {
    (void)state;
    amd_sim_card(0);
    set_threshold("10");
    with_pages(10);
    write_file(amd_file(1, "ras/gpu_vram_bad_pages"), "?\n");
    assert_int_equal(probe_sample(0)->state, STATE_CRITICAL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_limit_is_a_page_for_each_100_mib_or_the_modules_number),
        TEST(the_limit_in_debugfs_comes_first),
        TEST(without_a_limit_no_number_is_a_fault),
        TEST(a_list_that_cannot_be_read_does_not_clear_the_card),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
