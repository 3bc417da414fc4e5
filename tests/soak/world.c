#include "tests/soak/world.h"

#include "tests/sim/amdgpu.h"
#include "tests/support/fake_proc.h"
#include "tests/support/stand_in.h"

#define USERS 4
/* A job is remembered for ten minutes, longer than the soak, so ever new ones would look like a
 * leak. */
#define JOBS 300
#define FIRST_PID 900000
#define PLACES 8 /* for processes; each is on its own set of devices */
#define STEPS_A_FAULT 4

/* Words of the stand-ins' script, or a file of the second AMD card that is overwritten. */
static const struct fault {
    enum weather weather;
    const char *words, *file;
} faults[] = {
    {CALM, "", NULL},
    {ROUGH, "0.DeviceGetTotalEnergyConsumption=999 1.DeviceGetUtilizationRates=4", NULL},
    {ROUGH, "DeviceGetComputeRunningProcesses_v2=999 zesDeviceProcessesGetState=0x7ffffffe", NULL},
    {ROUGH, "zesPowerGetEnergyCounter=0x7ffffffe dcmi.power=-8005", NULL},
    {ROUGH, "0.DeviceGetTotalEnergyConsumption=ones zesPowerGetEnergyCounter=ones", NULL},
    {ROUGH, "0.DeviceGetUtilizationRates=slow:300", NULL},
    {ROUGH, "0.joules=1e9", NULL},
    {ROUGH, "0.frozen=5", NULL},
    {ROUGH, "temperature=2112 utilization=2619 health=2", NULL},
    {ROUGH, "1.mig=1:3,2:2", NULL},
    {ROUGH, "0.storm=13", NULL},
    {ROUGH, "", "gpu_metrics"},
    {ROUGH, "", "hwmon/hwmon3/power1_input"},
    {STORM, "", "uevent"},
    {STORM, "1.*=15", NULL},
    {STORM, "nvidia=1 ascend=0", NULL},
    {STORM, "0.*=abort", NULL},
    {STORM, "1.*=segv", NULL},
    {STORM, "1.DeviceGetUtilizationRates=hang", NULL},
    {STORM, "zesPowerGetEnergyCounter=leak-fds", NULL},
    {STORM, "dcmi.power=leak-memory", NULL},
};

static const struct fault *fault = faults;
static uint32_t pids[PLACES];

static void replace_process(struct world *world, size_t place) {
    uint64_t *seed = &world->seed, number = world->processes++;
    fake_exit(pids[place]);
    /* Few enough that they are used again. */
    uint32_t pid = pids[place] = FIRST_PID + (uint32_t)(random_below(seed, 500) * PLACES + place);
    if (random_below(seed, 10) == 0)
        return; /* the driver lists it, but it has ended */
    fake_process(pid, 1000 + (uint32_t)random_below(seed, USERS),
                 format("run) %u\xff", (unsigned)random_below(seed, 1000)),
                 format("/system.slice/slurmstepd.scope/job_%u/step_0", (unsigned)number % JOBS));
    if (place < 2)
        fake_drm_client(
            pid, 5, (struct fake_client){"renderD128", "amdgpu", "0000:80:00.0", (unsigned)number},
            "drm-memory-vram:\t4096 KiB\ndrm-engine-gfx:\t1000 ns\n");
}

static void write_devices(struct world *world) {
    double now_s = to_seconds(now_ns());
    for (unsigned index = 0; index < 2; index++) {
        struct sim_card card = {.index = index,
                                .load = 0.5,
                                .watts = 400,
                                .joules = 400 * now_s,
                                .ticks = (unsigned)(uint64_t)(now_s * 1000),
                                .kfd = format("%u", pids[2 + index])};
        REQUIRE(sim_card_write(scratch("root"), &card));
    }
    if (fault->file)
        write_file(scratch("root/sys/class/drm/card9/device/%s", fault->file), "%llx",
                   (unsigned long long)world->seed);
    script("lively=1 nvidia=2 intel=1 ascend=1 0.compute=%u:900:30,%u:70:5 1.compute=%u:500:9:1 "
           "clients=%u,%u npu_pids=%u,%u %s",
           pids[0], pids[4], pids[5], pids[6], pids[2], pids[7], pids[4], fault->words);
}

void world_begin(struct world *world) {
    for (uint32_t user = 0; user < USERS - 1; user++) /* the last has no name */
        fake_user(1000 + user, format("user%u", user));
    for (size_t place = 0; place < PLACES; place++)
        replace_process(world, place);
    write_devices(world);
}

void world_step(struct world *world, enum weather weather) {
    if (fault->weather > weather || random_below(&world->seed, STEPS_A_FAULT) == 0) {
        bool calm = fault != faults; /* between faults, so that devices get to come back */
        do
            fault = calm ? faults : &faults[random_below(&world->seed, COUNT_OF(faults))];
        while (fault->weather > weather);
        world->faults += fault != faults;
    }
    replace_process(world, random_below(&world->seed, PLACES));
    write_devices(world);
}
