/* The amd backend beside Prometheus's node-exporter, which reads the same real trees. */
#include "tests/support/amd_tree.h"

#include <glob.h>
#include <signal.h>

static const struct pair {
    const char *metric, *sensor;
    enum series_id series;
    double scale;
} pairs[] = {
    {"node_drm_gpu_busy_percent", NULL, SERIES_UTILIZATION, 1},
    {"node_drm_memory_vram_used_bytes", NULL, SERIES_MEMORY_USED, 1},
    {"node_drm_memory_vram_size_bytes", NULL, SERIES_MEMORY_TOTAL, 1},
    {"node_drm_memory_gtt_used_bytes", NULL, SERIES_GTT_USED, 1},
    {"node_drm_memory_gtt_size_bytes", NULL, SERIES_GTT_TOTAL, 1},
    {"node_hwmon_temp_celsius", "temp1", SERIES_TEMP_CORE, 1},
    {"node_hwmon_temp_celsius", "temp2", SERIES_TEMP_HOTSPOT, 1},
    {"node_hwmon_temp_celsius", "temp3", SERIES_TEMP_MEMORY, 1},
    {"node_hwmon_power_average_watt", "power1", SERIES_POWER, 1},
    {"node_hwmon_power_cap_watt", "power1", SERIES_POWER_LIMIT, 1},
    {"node_hwmon_in_volts", "in0", SERIES_VOLTAGE, 1},
    {"node_hwmon_fan_rpm", "fan1", SERIES_FAN_RPM, 1},
    {"node_hwmon_pwm", "pwm1", SERIES_FAN_PERCENT, 100.0 / 255},
};

/* The captures lack the links by which node-exporter finds a card's sensors. */
static void use_tree(const char *path) {
    use_drm_capture(path);
    run("cd %s && rm -rf hwmon && mkdir hwmon && for sensors in drm/card*/device/hwmon/hwmon*; do "
        "[ -d $sensors ] || continue; ln -s ../.. $sensors/device && ln -s ../$sensors hwmon; done",
        scratch("root/sys/class"));
}

/* NaN if it has no such line. */
static double value_in(const char *page, const struct pair *pair) {
    for (char *rest = format("%s", page); *rest;) {
        const char *line = text_cut(&rest, '\n');
        if (text_starts(line, pair->metric) && line[strlen(pair->metric)] == '{' &&
            (!pair->sensor || strstr(line, format("sensor=\"%s\"", pair->sensor))))
            return strtod(strrchr(line, ' '), NULL) * pair->scale;
    }
    return NAN;
}

static size_t compare(const char *tree, const char *page, const struct sample *sample) {
    size_t agreed = 0;
    for (const struct pair *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++) {
        double theirs = value_in(page, pair), ours = reading_of(sample, pair->series);
        if (pair->series == SERIES_POWER && sample->shares_memory) /* hwmon includes the CPU */
            ours = reading_of(sample, SERIES_POWER_MODULE);
        /* It has no gpu_metrics to fall back on, and says 0 for what a card lacks. */
        if (isnan(theirs) || (theirs == 0 && isnan(ours)))
            continue;
        check_near(__FILE__, __LINE__, format("%s of %s", device_series[pair->series].name, tree),
                   ours, theirs, 0.001); /* records carry three decimals */
        agreed++;
    }
    return agreed;
}

static void node_exporter_agrees_on_every_real_tree(void **state) {
    (void)state;
    glob_t trees;
    REQUIRE(glob(format("%s/*", capture("amd/sysfs")), GLOB_ONLYDIR, NULL, &trees) == 0);
    assert_int_equal(trees.gl_pathc, 15);
    use_tree(trees.gl_pathv[0]);
    int port = free_port();
    pid_t exporter =
        start("exec prometheus-node-exporter --path.sysfs=%s --collector.disable-defaults "
              "--collector.drm --collector.hwmon --web.listen-address=127.0.0.1:%d 2>%s",
              scratch("root/sys"), port, scratch("log"));
    const char *fetch = format("curl -sf --noproxy '*' http://127.0.0.1:%d/metrics", port);
    WAIT_UNTIL(*try_run("%s", fetch));
    size_t agreed = 0;
    for (char **tree = trees.gl_pathv; *tree; tree++) {
        use_tree(*tree);
        const char *page = run("%s | grep ^node_", fetch);
        probe_open(VENDOR_amd, "");
        const struct answer *answer = probe_read();
        if (answer->count) /* one tree is of the radeon driver */
            agreed += compare(*tree, page, answer->samples);
    }
    assert_int_equal(agreed, 116); /* so that no comparison is passed over unseen */
    globfree(&trees);
    stop(exporter, SIGTERM);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(node_exporter_agrees_on_every_real_tree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
