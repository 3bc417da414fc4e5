/* One Intel GPU, as the files of this backend share it. It is known to Level Zero, to sysfs, or to
 * both. */
#pragma once

#include "backends/intel/library.h"
#include "backends/shared/cards.h"
#include "backends/shared/hwmon.h"
#include "backends/shared/tally.h"

#define FOLDER_SIZE 40
#define MAX_GTS (2 * MAX_TILES) /* a tile can have a second one, for video */

enum kind { ENGINES, POWER_DOMAINS, MEMORIES, SENSORS, CLOCKS, ERROR_SETS, PORTS, KIND_COUNT };

/* An engine, a sensor or the like, in Level Zero. */
struct component {
    l0_handle handle;
    uint32_t type; /* of a memory, its location */
    int tile;
    double max_mhz;       /* of a clock */
    uint32_t port_status; /* as last asked for; 0 is unknown */
    struct {
        bool tried;
        uint64_t read; /* the one that gave `stats` */
        l0_engine_stats stats;
    } mark; /* of an engine */
};

struct components {
    enum status status; /* STATUS_VALUE once all of them are known */
    uint64_t next_try;  /* a read */
    uint32_t count;
    struct component *at;
};

struct intel_gpu {
    char bus[BUS_SIZE];
    char info[INFO_COUNT][INFO_SIZE];
    unsigned tiles; /* 0 for a GPU of one piece */
    uint64_t reads;
    struct meter_choice {
        uint32_t row; /* of the table in energy.c, from 1; 0 until chosen */
        unsigned waited;
    } meter, tile_meter;

    l0_handle handle; /* NULL if Level Zero does not have it */
    bool in_survival_mode, integrated, counts_bytes, counts_replays, firmware_known;
    struct components components[KIND_COUNT];
    l0_pci_speed card_speed; /* the most that the card can do, whatever its slot */

    /* What is asked for only while `slow_due`. That stays set until a read finds the GPU awake. */
    bool slow_due;
    struct checkup {
        bool cancels;                                  /* xe refuses every request */
        bool failed, wedged, surviving, awaits_repair; /* as Level Zero says */
    } checkup;
    l0_pci_speed max_speed; /* of the card and its slot; 0 where unknown */
    double rated_w;
    int64_t critical_mc[2]; /* of the package and the memory, in millidegrees; 0 where unknown */

    struct idle_mark {
        uint64_t read, time_ns;
        int64_t idle_ms;
    } idle_marks[MAX_GTS];

    char node[24]; /* "card1"; empty if sysfs never had it */
    bool present, xe;
    struct sysfs_layout {
        uint64_t next_survey; /* a read */
        char hwmon[FOLDER_SIZE], tile_hwmons[MAX_TILES][FOLDER_SIZE];
        char gts[MAX_TILES][FOLDER_SIZE]; /* what the names of a tile's clock files begin with */
    } layout;

    /* Of the read under way. */
    struct sample *sample;
    int card;                 /* its folder in sysfs */
    struct liveness liveness; /* Level Zero's answers count too */
    bool counts_engines;      /* Level Zero has engine counters, and we may read them */
    l0_result failure;
};

/* devices.c: the GPUs that are there now, in PCI order. Sets the fault if there are none. */
uint32_t intel_find_gpus(struct intel_gpu *listed[MAX_DEVICES], struct fault *fault);
int intel_open_card(const struct intel_gpu *gpu);

/* components.c. The first takes note of any call's result, which may say that the GPU is lost. */
enum status intel_result(struct intel_gpu *gpu, l0_result result);
const struct components *intel_components(struct intel_gpu *gpu, enum kind kind);

/* Whether more calls may be made in this read. */
static inline bool intel_reachable(const struct intel_gpu *gpu) {
    return gpu->sample->state != STATE_LOST && gpu->sample->state != STATE_ASLEEP;
}

/* A value that the driver marks as unknown is not one that failed. */
static inline enum status known_if(enum status status, bool known) {
    return status == STATUS_VALUE && !known ? STATUS_UNSUPPORTED : status;
}

#define INTEL_CALL(gpu, ...) \
    (intel_reachable(gpu) ? intel_result(gpu, L0(__VA_ARGS__)) : STATUS_FAILED)

void intel_read_engines(struct intel_gpu *gpu);
void intel_read_energy(struct intel_gpu *gpu);
/* The rest of what Level Zero gives of its components. */
void intel_read_getters(struct intel_gpu *gpu);
void intel_read_firmware(struct intel_gpu *gpu);
void intel_read_pcie(struct intel_gpu *gpu);
void intel_read_health(struct intel_gpu *gpu);
/* The time out of the idle state, as the load where nothing better has given one. */
void intel_read_awake_time(struct intel_gpu *gpu);
/* And from their fdinfo the engine load, unless Level Zero counts it. */
void intel_read_processes(struct intel_gpu *gpu);

/* sensors.c: what sysfs gives. The survey finds the files, and without Level Zero the tiles. */
void intel_survey(struct intel_gpu *gpu);
/* Reads the file whose name is `start` and `end` joined. An empty `start` is unsupported. */
enum status intel_file(struct intel_gpu *gpu, const char *start, const char *end, int64_t *value);
void intel_read_sensors(struct intel_gpu *gpu);
