#include "backends/backend.h"
#include "backends/shared/pci.h"
#include "tests/support/test.h"

#include <errno.h>
#include <fcntl.h>

static void only_a_whole_decimal_number_is_a_number(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int error;
        int64_t value;
    } cases[] = {
        {"17163091968\n", 0, 17163091968},
        {"-5000\n", 0, -5000},
        {"", -ENODATA, 0},
        {"171", -EBADMSG, 0},
        {"\n", -EBADMSG, 0},
        {"12 W\n", -EBADMSG, 0},
        {"1\n2\n", -EBADMSG, 0},
        {"18446744073709551615\n", -EBADMSG, 0},
        {"0000000000000000000000000000000000001\n", -EBADMSG, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t value = 0;
        write_file(scratch("file"), "%s", cases[i].text);
        assert_int_equal(sysfs_number(AT_FDCWD, scratch("file"), &value), cases[i].error);
        assert_int_equal(value, cases[i].value);
    }
}

static void padding_of_archived_files_is_ignored(void **state) {
    (void)state;
    static const char padded[SYSFS_PAGE] = "active\n";
    char text[16];
    write_bytes(scratch("file"), padded, sizeof padded);
    assert_int_equal(sysfs_text(AT_FDCWD, scratch("file"), text, sizeof text), 0);
    assert_string_equal(text, "active");
}

static void count_entry(int folder, const char *name, void *context) {
    int64_t value = 0;
    assert_int_equal(sysfs_number(folder, name, &value), 0);
    *(int64_t *)context += value;
    errno = EIO; /* what a visit leaves there is no failure of the listing */
}

static void folders_are_named_from_the_sysroot_and_listed_without_hidden_entries(void **state) {
    (void)state;
    int64_t sum = 0;
    settings.sysroot = scratch("root");
    write_file(scratch("root/sys/x7/a"), "1\n");
    write_file(scratch("root/sys/x7/b"), "2\n");
    write_file(scratch("root/sys/x7/.c"), "4\n");
    int folder = sysfs_folder("sys/x%d", 7);
    assert_int_equal(sysfs_each(folder, ".", count_entry, &sum), 0);
    assert_int_equal(sum, 3);
    sysfs_close(folder);
}

static void a_folders_failure_is_the_result_of_reads_in_it(void **state) {
    (void)state;
    char text[8] = "stale";
    settings.sysroot = scratch("root");
    assert_int_equal(sysfs_folder("none"), -ENOENT);
    assert_int_equal(sysfs_folder("%5000s", ""), -ENAMETOOLONG);
    assert_int_equal(sysfs_text(-EACCES, "file", text, sizeof text), -EACCES);
    assert_string_equal(text, "");
    assert_int_equal(sysfs_each(-EIO, ".", count_entry, NULL), -EIO);
}

static void a_reset_is_a_passing_failure_and_no_lack_of_privilege(void **state) {
    (void)state;
    assert_int_equal(sysfs_status(-EPERM), STATUS_FAILED);
    assert_int_equal(sysfs_status(-EBUSY), STATUS_FAILED);
    assert_int_equal(sysfs_status(-EACCES), STATUS_DENIED);
    assert_int_equal(sysfs_status(-EOPNOTSUPP), STATUS_UNSUPPORTED);
}

static void a_key_matches_only_at_the_start_of_a_line(void **state) {
    (void)state;
    const char *text = "sub_id 1\nid 23456\nlast 7";
    char value[4];
    assert_true(sysfs_line(text, "id ", value, sizeof value));
    assert_string_equal(value, "234");
    assert_true(sysfs_line(text, "last ", value, sizeof value));
    assert_string_equal(value, "7");
    assert_false(sysfs_line(text, "ast ", value, sizeof value));
}

static void assert_is_the_card(const char *path) {
    struct pci_device device;
    pci_read(AT_FDCWD, path, &device);
    assert_string_equal(device.bus, "0000:0c:00.0");
    assert_string_equal(device.driver, "amdgpu");
    assert_int_equal(device.vendor, 0x1002);
    assert_int_equal(device.id, 0x73bf);
}

static void a_pci_device_is_known_by_its_uevent_or_else_by_its_links(void **state) {
    (void)state;
    write_file(scratch("a/uevent"),
               "DRIVER=amdgpu\nPCI_ID=1002:73BF\nPCI_SLOT_NAME=0000:0c:00.0\n");
    assert_is_the_card(scratch("a"));
    write_file(scratch("0000:0c:00.0/uevent"), "DRIVER=amd");
    write_file(scratch("0000:0c:00.0/vendor"), "0x1002\n");
    write_file(scratch("0000:0c:00.0/device"), "0x73bf\n");
    REQUIRE(symlink("../drivers/amdgpu", scratch("0000:0c:00.0/driver")) == 0);
    REQUIRE(symlink("./0000:0c:00.0", scratch("b")) == 0);
    assert_is_the_card(scratch("b"));

    struct pci_device device;
    write_file(scratch("a/uevent"), "DRIVER=amdgpu\nPCI_SLOT_NAME=../../etc\n");
    pci_read(AT_FDCWD, scratch("a"), &device);
    assert_string_equal(device.bus, "");
}

static void a_device_on_its_way_to_sleep_counts_as_suspended(void **state) {
    (void)state;
    static const char *const states[] = {"suspended", "suspending", "active", "unsupported"};
    int device = sysfs_subfolder(AT_FDCWD, scratch("."));
    assert_false(pci_suspended(device));
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        write_file(scratch("power/runtime_status"), "%s\n", states[i]);
        assert_int_equal(pci_suspended(device), i < 2);
    }
    sysfs_close(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(only_a_whole_decimal_number_is_a_number),
        TEST(padding_of_archived_files_is_ignored),
        TEST(folders_are_named_from_the_sysroot_and_listed_without_hidden_entries),
        TEST(a_folders_failure_is_the_result_of_reads_in_it),
        TEST(a_reset_is_a_passing_failure_and_no_lack_of_privilege),
        TEST(a_key_matches_only_at_the_start_of_a_line),
        TEST(a_pci_device_is_known_by_its_uevent_or_else_by_its_links),
        TEST(a_device_on_its_way_to_sleep_counts_as_suspended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
