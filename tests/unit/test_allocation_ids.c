/* Allocations of a backend that is only a list of names, on a host whose user directory is slow. */
#include "backends/allocation/allocation.h"
#include "tests/support/test.h"

#include <pwd.h>
#include <semaphore.h>

#define POD "0c0c0c0c-1111-4222-8333-444444444444"

static sem_t directory_answers;

/* Takes the place of the C library's, as a directory service. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
int getpwnam_r(const char *name, struct passwd *entry, char *bytes, size_t size,
               struct passwd **found) {
    bool known = strcmp(name, "jo.ann") == 0;
    if (known)
        sem_wait(&directory_answers);
    text_copy(bytes, size, name);
    *entry = (struct passwd){.pw_name = bytes, .pw_uid = 1042};
    *found = known ? entry : NULL;
    return 0;
}

static void other_names(const struct sample *sample, name_visit *visit) {
    (void)sample;
    visit(NULL, "ascend-physical:3");
    visit(NULL, "AM51004217");
}

/* With a share of 0 if the device has none. */
static struct allocation read_allocation(void) {
    struct sample device = {.label = "1_0"};
    settings.sysroot = scratch("root");
    settings.allocation_dir = scratch("jobs");
    allocation_next_read();
    allocation_attach(&device, &(struct backend){.other_names = other_names});
    allocation_claim(&device);
    struct allocation first =
        device.allocation_count ? *device.allocations : (struct allocation){0};
    sample_free(&device);
    return first;
}

static void ascend_and_gaudi_ids_find_their_chip_and_no_other(void **state) {
    (void)state;
    static const struct {
        const char *id;
        double share;
    } cases[] = {{"Ascend910-3", 1},        {"Ascend310-3", 1}, {"Ascend310P-3", 1},
                 {"Ascend310P-3-1", 0.5},   {"Ascend910-1", 0}, {"Ascend910-30", 0},
                 {"Ascend910-3c-100-3", 0}, {"AM51004217", 1},  {"AM51004218", 0}};
    run("mkdir -p %s", scratch("root/sys/fs/cgroup/kubepods/pod" POD));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file(scratch("root/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint"),
                   "{\"Data\":{\"PodDeviceEntries\":[{\"PodUID\":\"" POD
                   "\",\"DeviceIDs\":{\"-1\":[\"%s\"]}}],"
                   "\"RegisteredDevices\":{\"a/b\":[\"Ascend310P-3-0\",\"Ascend310P-3-1\"]}}}",
                   cases[i].id);
        assert_near(read_allocation().share, cases[i].share, 0);
    }
}

static void a_name_gets_its_uid_once_the_directory_answers(void **state) {
    (void)state;
    write_file(scratch("jobs/pbs_1"), "devices=AM51004217\nuser=jo.ann\n");
    struct allocation allocation = read_allocation();
    assert_true(allocation.uid_pending && !allocation.has_uid);
    sem_post(&directory_answers);
    WAIT_UNTIL(read_allocation().has_uid);
    allocation = read_allocation();
    assert_true(allocation.uid == 1042 && !allocation.uid_pending);

    write_file(scratch("jobs/pbs_1"), "devices=AM51004217\nuser=nobody.here\n");
    WAIT_UNTIL(!read_allocation().uid_pending);
    assert_false(read_allocation().has_uid);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(ascend_and_gaudi_ids_find_their_chip_and_no_other),
        TEST(a_name_gets_its_uid_once_the_directory_answers),
    };
    sem_init(&directory_answers, 0, 0);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
