/* Fails each call of NVML and CUDA in turn: with each error, with markers, and by leaving its
 * symbol out. Whatever is then reported must be true, or of a kind that the plugin rejects. */
#include "backends/nvidia/api.h"
#include "backends/nvidia/cuda_api.h"
#include "tests/support/nvidia.h"

#include <sys/stat.h>

#define STEADY "frozen=1000 fans=1 field138=10 field139=20 compute=11:100:60:1,12:200:20:5 "
#define LISTS(form, code)                                                                       \
    " DeviceGetComputeRunningProcesses" form "=" code " DeviceGetGraphicsRunningProcesses" form \
    "=" code " DeviceGetMPSComputeRunningProcesses" form "=" code

#define AS_NVML_NAME(name, parameters) #name,
#define AS_CUDA_NAME(name, parameters) ("cu" #name),
static const char *const functions[] = {
    NVML_FUNCTIONS(AS_NVML_NAME) NVML_NEWER_FUNCTIONS(AS_NVML_NAME) CUDA_FUNCTIONS(AS_CUDA_NAME)};

static const struct fault_word {
    const char *nvml, *cuda;
    bool lasting; /* "not supported" is believed for a while */
} faults[] = {{"999", "999", false}, {"2", "1", true},       {"3", "801", true},
              {"4", "800", false},   {"7", "2", false},      {"15", "46", false},
              {"16", "4", false},    {"ones", "ones", false}};

static const struct setup {
    const char *library, *words;
    uint32_t more_groups;
    bool only_new_calls;
} setups[] = {
    {"libnvidia-ml.so.1", "", GROUP_BIT(GROUP_SAMPLED_LINKS), false},
    {"libnvidia-ml-old.so.1", "field83=!3 field3=!3 field4=!3 field94=!3", 0, true},
    {"libnvidia-ml.so.1", LISTS("_v2", "3") " DeviceGetGpuFabricInfoV=13", 0, true},
    {"libnvidia-ml.so.1", LISTS("_v2", "13") LISTS("_v3", "13"), 0, true},
    {"libnvidia-ml.so.1", "mig=1:3,5:2 unprivileged=1", 0, false},
    {"libnvidia-ml.so.1", "mig=1:3,5:2", GROUP_BIT(GROUP_PROFILE), true},
    {"libcuda.so.1", "", 0, false},
    {"libcuda.so.1", "cuDeviceGetUuid_v2=801", 0, true},
};

/* Without these there is no telling which GPU it is, or that it answers. */
static const char *const vital[] = {"DeviceGetHandleByIndex", "DeviceGetPciInfo", "cuDeviceGet"};
/* These feed several groups. */
static const char *const wide[] = {"DeviceGetFieldValues", "Mig", "Gpm", "GpuInstanceId",
                                   "Attributes"};

static const struct setup *setup;
static const char *function, *case_name;
static struct sample truth, true_parts[2];

#define EXPECT(condition) \
    ((condition) ? (void)0 : give_up(__FILE__, __LINE__, "%s: %s", case_name, #condition))

static bool function_among(const char *const *parts, size_t count) {
    while (count && !strstr(function, parts[count - 1]))
        count--;
    return count;
}

static bool for_cuda(void) {
    return text_starts(setup->library, "libcuda");
}

static void open_on(const char *library) {
    settings.groups |= setup->more_groups;
    probe_open(VENDOR_nvidia,
               for_cuda()
                   ? format("%s CudaContext=true CudaLibrary=%s", nvidia_without_nvml(), library)
                   : format("Library=%s CudaLibrary=%s", library, scratch("cuda")));
}

static char *whole_library(void) {
    return absolute(format("build/sim/%s", setup->library));
}

/* A copy in which the function has another name. */
static char *library_without_function(void) {
    struct stat status;
    REQUIRE(stat(whole_library(), &status) == 0);
    size_t size = (size_t)status.st_size;
    char *bytes = malloc(size);
    FILE *file = fopen(whole_library(), "rb");
    REQUIRE(bytes && file && fread(bytes, 1, size, file) == size && fclose(file) == 0);
    const char *symbol = format("%s%s", for_cuda() ? "" : "nvml", function);
    char *name = memmem(bytes, size, symbol, strlen(symbol) + 1);
    REQUIRE(name);
    *name = 'x';
    write_bytes(scratch("library"), bytes, size);
    free(bytes);
    return scratch("library");
}

static bool passes_for_true(const struct sample *sample, enum series_id id) {
    const struct reading *reading = &sample->readings[id];
    return reading->status == STATUS_COUNT
               ? reading->count != UINT64_MAX
               : reading->status == STATUS_VALUE && series_in_range(id, reading->value);
}

/* Gives a bit for each group that has lost a reading. */
static uint32_t check_readings(const struct sample *sample, const struct sample *right) {
    uint32_t lost = 0;
    for (enum series_id id = 0; id < SERIES_COUNT; id++) {
        double expected = reading_of(right, id);
        /* The older memory call counts reserved memory as used. */
        if (id == SERIES_MEMORY_USED && passes_for_true(right, SERIES_MEMORY_RESERVED) &&
            !passes_for_true(sample, SERIES_MEMORY_RESERVED))
            expected += reading_of(right, SERIES_MEMORY_RESERVED);
        if (passes_for_true(sample, id) && reading_of(sample, id) != expected)
            give_up(__FILE__, __LINE__, "%s: %s is %g, not %g", case_name, device_series[id].name,
                    reading_of(sample, id), expected);
        if (!passes_for_true(sample, id) && passes_for_true(right, id))
            lost |= GROUP_BIT(device_series[id].group);
    }
    return lost;
}

static uint32_t check_gpu(const struct sample *gpu) {
    uint32_t lost = check_readings(gpu, &truth);
    EXPECT(!*gpu->info[INFO_MODEL] || strcmp(gpu->info[INFO_MODEL], truth.info[INFO_MODEL]) == 0);
    EXPECT(gpu->state == STATE_OK || *gpu->reason);
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        EXPECT(gpu->findings[kind].presence != PRESENCE_PRESENT);
    EXPECT(!gpu->links.down && !(gpu->links.up & ~truth.links.up));
    for (const struct sample *part = gpu->parts; part < gpu->parts + gpu->part_count; part++) {
        const struct sample *right = &true_parts[strcmp(part->part, true_parts[0].part) != 0];
        EXPECT(strcmp(part->part, right->part) == 0 && part->share == right->share);
        lost |= check_readings(part, right);
    }
    for (const struct process *at = gpu->processes; at < gpu->processes + gpu->process_count;
         at++) {
        EXPECT(at->pid == 11 || at->pid == 12);
        EXPECT(isnan(at->memory) || at->memory == (at->pid == 11 ? 100 : 200) * MIB);
        EXPECT(isnan(at->utilization) || at->utilization == (at->pid == 11 ? 60 : 20));
    }
    return lost | (gpu->part_count < truth.part_count ? GROUP_BIT(GROUP_MEMORY) : 0);
}

static void check_whole(const struct sample *gpu) {
    EXPECT(check_gpu(gpu) == 0 && gpu->state == STATE_OK && *gpu->info[INFO_MODEL]);
}

static void check_stricken(const struct sample *gpu, const char *fault) {
    uint32_t lost = check_gpu(gpu);
    if (gpu->state == STATE_LOST)
        EXPECT(strcmp(fault, "15") == 0 || function_among(vital, COUNT_OF(vital)));
    else {
        EXPECT(gpu->state == STATE_OK || strcmp(fault, "16") == 0);
        EXPECT((lost & (lost - 1)) == 0 || function_among(wide, COUNT_OF(wide)));
    }
}

/* Twice, since GPM and Xids need a read to begin. */
static const struct answer *read_with(size_t gpus, const char *words) {
    script("nvidia=%zu " STEADY "%s %s", gpus, setup->words, words);
    const struct answer *answer = probe_read();
    for (size_t i = 0; i < answer->count; i++)
        check_gpu(&answer->samples[i]);
    if (answer->fault.kind)
        return answer;
    if (setup->more_groups & GROUP_BIT(GROUP_PROFILE))
        nvidia_let_gpm_refresh();
    return probe_read();
}

static const char *word_of(const struct fault_word *fault) {
    return for_cuda() ? fault->cuda : fault->nvml;
}

/* A GPU for each fault from the start, a GPU for each that comes later, and a sound one. */
static void fail_on_gpus(void) {
    const size_t count = COUNT_OF(faults);
    open_on(whole_library());
    for (size_t late = 0; late <= 1; late++) {
        char *words = format("%s", "");
        for (size_t i = 0; i < count; i++)
            words = format("%s %zu.%s=%s", words, late * count + i, function, word_of(&faults[i]));
        case_name = words;
        const struct answer *answer = read_with(2 * count + 1, words);
        EXPECT(answer->count == 2 * count + 1);
        check_whole(&answer->samples[2 * count]);
        for (size_t i = 0; i < count; i++) {
            case_name = format("%s=%s, round %zu", function, word_of(&faults[i]), late);
            check_stricken(&answer->samples[late * count + i], word_of(&faults[i]));
            if (late && !faults[i].lasting)
                check_whole(&answer->samples[i]);
        }
    }
}

static void fail_everywhere(const char *library, const char *fault) {
    static const char *const basic[] = {"Init", "GetCount"};
    case_name = format("%s=%s", function, *fault ? fault : "missing");
    open_on(library);
    const struct answer *answer = read_with(1, *fault ? case_name : "");
    if (answer->fault.kind)
        EXPECT(answer->fault.kind == FAULT_BROKEN && function_among(basic, COUNT_OF(basic)) &&
               strstr(answer->fault.why, " code "));
    else
        check_stricken(&answer->samples[0], fault);
}

static const char *learn_the_truth(void) {
    open_on(whole_library());
    nvidia_take_calls();
    const char *words = format(STEADY "%s", setup->words);
    nvidia_next(words);
    nvidia_let_gpm_refresh();
    truth = *nvidia_next(words);
    for (size_t i = 0; i < truth.part_count; i++)
        true_parts[i] = truth.parts[i];
    probe_close();
    return nvidia_take_calls();
}

static void each_call_fails_in_turn(void **state) {
    (void)state;
    bool tried[COUNT_OF(functions)] = {false};
    for (setup = setups; setup < setups + COUNT_OF(setups); setup++) {
        const char *made = learn_the_truth();
        for (size_t i = 0; i < COUNT_OF(functions); i++) {
            function = functions[i];
            if (!strstr(made, format(" %s\n", function)) || (tried[i] && setup->only_new_calls))
                continue;
            tried[i] = true;
            if (strstr(made, format(" 0 %s\n", function)))
                fail_on_gpus();
            else
                for (size_t at = 0; at < COUNT_OF(faults); at++)
                    fail_everywhere(whole_library(), word_of(&faults[at]));
            fail_everywhere(library_without_function(), "");
            probe_close();
            unlink(scratch("calls"));
        }
    }
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        case_name = functions[i];
        EXPECT(tried[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(each_call_fails_in_turn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
