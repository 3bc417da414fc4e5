/* The amd_counters backend: rocprofiler-sdk's device counting service, a context for each GPU. */
#include "backends/amd_counters/gpu.h"

#include <stdlib.h>
#include <string.h>

#define MAX_FAILED_READS 3
#define FUNCTION_BITS 7U

static struct pmc wanted;
static struct counted_gpu gpus[MAX_DEVICES];
static uint32_t gpu_count;

/* How initialize went; the SDK ignores its result. */
static const char *failed_step = "registering";
static sdk_status failed_status;

static bool read_wanted(struct fault *fault) {
    char *names = strdup(option("Counters"));
    if (names)
        pmc_parse_names(&wanted, (struct pmc_place){"Counters", 0}, names);
    free(names);
    if (*option("CounterFile"))
        pmc_read(&wanted, option("CounterFile"));

    const char *first_error = wanted.errors.bytes;
    for (char *rest = wanted.errors.bytes; rest && *rest;)
        report_notice("%s", text_cut(&rest, '\n'));
    for (char *rest = wanted.unread.bytes; rest && *rest;)
        report_notice("%s", text_cut(&rest, '\n'));
    for (enum filter filter = 0; filter < FILTER_COUNT; filter++)
        if (*wanted.filters[filter])
            report_notice("\"%s:\" in CounterFile has no effect: sampling covers whole GPUs",
                          filter_names[filter]);
    for (size_t i = 0; i < wanted.count; i++)
        if (wanted.counters[i].channel != NO_CHANNEL) {
            report_notice("channels are not sent apart: %s[n], and any like it, gives one series "
                          "for all",
                          wanted.counters[i].name);
            break;
        }
    for (size_t i = 0; i < wanted.count; i++)
        if (wanted.counters[i].device != EVERY_DEVICE)
            report_notice("\"" DEVICE_QUALIFIER
                          "\" has no effect: every GPU samples every counter");

    if (!wanted.count && *option("CounterFile"))
        report_fault(fault, FAULT_BROKEN, "no counters to sample: %s",
                     first_error ? first_error : "CounterFile has none on a pmc: line");
    else if (!wanted.count)
        report_fault(fault, FAULT_ABSENT, "no counters to sample. Set Counters or CounterFile");
    return wanted.count;
}

/* The partitions of a GPU have its address, with their number in place of the function. */
static void add_agent(const struct sdk_agent *agent) {
    struct counted_gpu *gpu = gpus;
    while (gpu < gpus + gpu_count &&
           (gpu->domain != agent->domain || (gpu->location ^ agent->location_id) > FUNCTION_BITS))
        gpu++;
    if (gpu == gpus + MAX_DEVICES)
        return;
    gpu_count += gpu == gpus + gpu_count;
    gpu->agent = agent->id;
    gpu->domain = agent->domain;
    gpu->location = agent->location_id & ~(gpu->partitions++ ? FUNCTION_BITS : 0);
    gpu->gfx_version = agent->gfx_target_version;
    text_copy(gpu->arch, sizeof gpu->arch, agent->name ? agent->name : "this GPU");
    pci_format(gpu->bus, gpu->domain, gpu->location >> 8 & 0xff, gpu->location >> 3 & 0x1f,
               gpu->location & FUNCTION_BITS);
}

static sdk_status take_agents(uint32_t version, const void **agents, size_t count, void *data) {
    (void)version;
    (void)data;
    for (size_t i = 0; i < count; i++)
        if (((const struct sdk_agent *)agents[i])->type == SDK_AGENT_GPU)
            add_agent(agents[i]);
    return SDK_SUCCESS;
}

static int by_bus(const void *a, const void *b) {
    return pci_order(((const struct counted_gpu *)a)->bus, ((const struct counted_gpu *)b)->bus);
}

/* Contexts can only be made here, inside force_configure. */
static int initialize(void (*finalize)(void), void *data) {
    (void)finalize;
    failed_step = "listing its GPUs";
    failed_status =
        sdk.query_available_agents(SDK_AGENT_INFO_V0, take_agents, sizeof(struct sdk_agent), data);
    if (failed_status != SDK_SUCCESS)
        return -1;
    failed_step = NULL;
    qsort(gpus, gpu_count, sizeof *gpus, by_bus);
    for (struct counted_gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++)
        gpu->attached =
            gpu->partitions == 1 &&
            gpu_check(gpu, "making a context", sdk.create_context(&gpu->context)) &&
            gpu_check(gpu, "attaching the counting service",
                      sdk.configure_device_counting_service(gpu->context, (struct sdk_id){0},
                                                            gpu->agent, gpu_on_start, gpu));
    return 0;
}

static struct sdk_tool *configure(uint32_t version, const char *runtime_version, uint32_t priority,
                                  void *client) {
    (void)version;
    (void)runtime_version;
    (void)priority;
    (void)client;
    static struct sdk_tool tool = {.size = sizeof tool, .initialize = initialize};
    return &tool;
}

/* A probe that counts nothing must not keep the GPUs from users' profilers or from repartitioning.
 */
static bool check_useful(struct fault *fault) {
    const struct counted_gpu *whole = NULL;
    for (const struct counted_gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++) {
        if (gpu->partitions > 1)
            continue;
        if (!gpu->planned || gpu->schedule.pass_count)
            return true;
        whole = gpu;
    }
    if (whole)
        report_fault(fault, FAULT_BROKEN,
                     "none of the counters can be sampled on %s. Correct Counters or CounterFile",
                     whole->arch);
    else if (gpu_count)
        report_fault(fault, FAULT_ABSENT,
                     "every GPU is split into partitions; counters are only sampled in SPX mode");
    else
        report_fault(
            fault, FAULT_ABSENT,
            "rocprofiler-sdk finds no GPU. Check that amdgpu is loaded and /dev/kfd is there");
    return false;
}

static void open_counters(struct fault *fault) {
    if (!read_wanted(fault) || !sdk_load(fault))
        return;
    sdk_status status = sdk.force_configure(configure);
    uint32_t hsa_status = 0;
    if (status != SDK_SUCCESS || failed_step)
        report_fault(fault, FAULT_BROKEN,
                     "rocprofiler-sdk failed while %s: %s. Check that rocminfo works, and that "
                     "collectd does not itself run under a profiler",
                     failed_step ? failed_step : "starting",
                     sdk_explain(status != SDK_SUCCESS ? status : failed_status));
    else if (!check_useful(fault))
        return;
    else if ((hsa_status = sdk.hsa_init()) != 0)
        report_fault(fault, FAULT_BROKEN,
                     "hsa_init failed with status %#x. collectd needs access to /dev/kfd and "
                     "/dev/dri/renderD*",
                     hsa_status);
    else
        hazards_of_host();
}

/* The runtime can start only once in a process, and its queues do not outlive a GPU reset. So a
 * new probe is asked for when a GPU has stopped working, or none works. */
static uint32_t list_gpus(struct fault *fault) {
    const struct counted_gpu *failing = NULL;
    bool any_works = false, one_stopped = false;
    for (const struct counted_gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++)
        if (gpu->failed_reads >= MAX_FAILED_READS) {
            failing = gpu;
            one_stopped |= gpu->has_worked;
        } else
            any_works |= gpu->has_worked;
    if (failing && (one_stopped || !any_works))
        report_fault(fault, FAULT_BROKEN,
                     "%s. Look for another profiler on this GPU, and for amdgpu in the kernel log",
                     failing->failure);
    return !fault->kind && check_useful(fault) ? gpu_count : 0;
}

static void identify_gpu(struct sample *sample) {
    const struct counted_gpu *gpu = &gpus[sample->position];
    text_copy(sample->key, KEY_SIZE, gpu->bus);
    text_copy(sample->info[INFO_BUS], INFO_SIZE, gpu->bus);
    text_copy(sample->info[INFO_MODEL], INFO_SIZE, gpu->arch);
}

static void read_gpu(struct sample *sample) {
    struct counted_gpu *gpu = &gpus[sample->position];
    if (hazards_of_gpu(gpu)) {
        gpu_stop(gpu);
        gpu->pass_was_due = false;
        return;
    }
    bool worked = gpu->attached && (gpu->planned || gpu_plan(gpu, &wanted)) &&
                  (!gpu->schedule.pass_count || gpu_rotate(gpu, sample));
    gpu->failed_reads = worked ? 0 : gpu->failed_reads + 1;
}

static void close_counters(void) {
    for (uint32_t i = 0; i < gpu_count; i++)
        gpu_stop(&gpus[i]);
}

const struct backend amd_counters_backend = {
    .pci_vendor = 0x1002,
    .open = open_counters,
    .list = list_gpus,
    .identify = identify_gpu,
    .read = read_gpu,
    .close = close_counters,
};
