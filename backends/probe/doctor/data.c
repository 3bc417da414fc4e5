/* What accel-top check makes of this node, with the options that the health script gives it. */
#include "backends/probe/doctor/parts.h"
#include "backends/probe/doctor/programs.h"

#include <stdlib.h>
#include <string.h>

#define TOP_CONFIG "/etc/accel-top.conf"

/* The performance data has "devices=FOUND;;EXPECTED:;0". */
static void read_counts(struct setup *setup, char *figures) {
    char *rest = strstr(figures, "devices=");
    if (!rest)
        return;
    text_cut(&rest, '=');
    setup->devices = strtoul(text_cut(&rest, ';'), NULL, 10);
    text_cut(&rest, ';');
    setup->expected = strtoul(rest, NULL, 10);
}

static enum part_result judge_line(struct setup *setup, char *output) {
    char *rest = strstr(output, "ACCEL ");
    if (!rest)
        return part_says(setup, PART_WRONG, "no verdict: %s. Install the package again",
                         text_cut(&output, '\n'));
    char *figures = text_cut(&rest, '\n'), *line = text_cut(&figures, '|');
    if (*figures)
        line[strlen(line) - 1] = '\0';
    if (*figures && !text_starts(figures, " hosts=1 "))
        return part_says(
            setup, PART_WRONG,
            "--host names several hosts, so no node is drained. Take it out of " TOP_CONFIG);
    if (text_starts(line, "ACCEL UNKNOWN"))
        return part_says(setup, PART_WRONG,
                         "accel-top has no fresh data of this node (%s). Mend the parts above "
                         "first. If JournalDir, BaseDir or Hostname is not the default, give "
                         "--journal or --host in " TOP_CONFIG,
                         line);
    read_counts(setup, figures);
    return part_says(setup, PART_OK, "accel-top check says: %s", line);
}

enum part_result judge_data(struct setup *setup, const char *key) {
    (void)key;
    char folders[2 * PATH_MAX];
    struct buffer output;
    const char *own = programs_own_folder();
    text_format(folders, sizeof folders, "%s:%s/../../bin", own, own);
    programs_run(folders, "accel-top", "check --perfdata", &output);
    enum part_result result = output.failed ? PART_SKIPPED : judge_line(setup, output.bytes);
    buffer_free(&output);
    return result;
}

enum part_result judge_expect(struct setup *setup, const char *key) {
    (void)key;
    unsigned long devices = setup->devices, expected = setup->expected;
    if (!devices && !expected)
        return PART_SKIPPED;
    if (!expected)
        return part_says(setup, PART_OK,
                         "not set. To be told of a card that was never seen, put \"--expect %lu\" "
                         "in " TOP_CONFIG,
                         devices);
    if (expected == devices)
        return part_says(setup, PART_OK, "--expect %lu is this node's number of devices", devices);
    return part_says(setup, PART_WRONG,
                     "--expect is %lu, but this node has %lu, so %s. If all its cards are there, "
                     "put \"--expect %lu\" in " TOP_CONFIG,
                     expected, devices,
                     expected > devices ? "it is critical" : "a card could be missing unnoticed",
                     devices);
}
