/* The names by which Kubernetes' device plugins know Gaudi cards and Ascend chips. */
#include "tests/support/npus.h"
#include "tests/support/sysfs_trees.h"

static void give(const char *devices) {
    write_file(scratch("jobs/slurm_1"), "devices=%s\nuser=carol\n", devices);
}

/* The labels of the devices that are allocated. */
static char *given(const struct answer *answer) {
    char *labels = format("%s", "");
    for (size_t i = 0; i < answer->count; i++)
        if (answer->samples[i].allocation_count)
            labels = format("%s%s;", labels, answer->samples[i].label);
    return labels;
}

static void a_gaudi_is_found_by_its_serial_number_also_while_it_is_reset(void **state) {
    (void)state;
    tree_gaudi(0, 0);
    const char *second = tree_gaudi(1, 1);
    give("AM30000001");
    script("gaudi=2");
    probe_open(VENDOR_gaudi, "");
    assert_string_equal(given(probe_read()), "1;");
    put_files(second, "status=In+reset");
    assert_string_equal(given(probe_read()), "1;");
}

static void an_ascend_chip_is_found_by_its_physical_id_and_not_its_logic_id(void **state) {
    (void)state;
    give("ascend-physical:1");
    assert_string_equal(given(npus_by_library("ascend=2 0.physical=1 1.physical=4")), "0_0;");
    assert_string_equal(given(npus_by_library("ascend=2 0.physical=1 1.physical=4 family=950")),
                        "0_0;");
    const char *a3 = "ascend=2 family=A3 1.physical=5 3.physical=1";
    assert_string_equal(given(npus_by_library(a3)), "1_1;");
    assert_string_equal(given(npus_by_command(a3)), "1_1;");
    assert_string_equal(given(npus_by_command("ascend=2")), "");
}

static void the_physical_id_is_asked_for_until_it_comes_and_then_kept(void **state) {
    (void)state;
    static const char *const failures[] = {"dcmi.logic_id=-8005", "dcmi.logic_id=ones",
                                           "dcmi.physical_id=-8255", "dcmi.physical_id=ones"};
    give("ascend-physical:0");
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        assert_string_equal(given(npus_by_library(format("ascend=2 %s", failures[i]))), "");
        script("ascend=2");
        assert_string_equal(given(probe_read()), "0_0;");
        script("ascend=2 dcmi.health=-8008 dcmi.physical_id=-8008");
        assert_string_equal(given(probe_read()), "0_0;");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_gaudi_is_found_by_its_serial_number_also_while_it_is_reset),
        TEST(an_ascend_chip_is_found_by_its_physical_id_and_not_its_logic_id),
        TEST(the_physical_id_is_asked_for_until_it_comes_and_then_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
