/* The clients of nvmap, which holds the memory of the GPU and the other engines. */
#include "backends/jetson/jetson.h"
#include "backends/shared/sysfs.h"

#include <math.h>
#include <string.h>

/* A record has the kind of client and the command in 18 columns each, and then the PID and size. A
 * user can put a newline into the command, so none counts before this column. */
#define COMMAND_END 37
#define RECORD_BYTES 59

/* NULL if there is no record left. */
static char *cut_record(char **rest) {
    char *record = *rest;
    if (strnlen(record, COMMAND_END) < COMMAND_END)
        return NULL;
    *rest += COMMAND_END;
    text_cut(rest, '\n');
    return record;
}

static bool cut_last_number(char *record, uint64_t max, uint64_t *number) {
    char *space = strrchr(record, ' ');
    if (!space || !text_u64(space + 1, max, number))
        return false;
    while (space > record && space[-1] == ' ')
        space--;
    *space = '\0';
    return true;
}

/* Daemons that have only opened nvmap are listed with no memory, and the kernel with PID 0. */
static bool add_client(char *record, struct sample *sample) {
    uint64_t kib, pid;
    char *unit = record + strlen(record) - 1;
    if (*unit != 'K')
        return false;
    *unit = '\0';
    if (!cut_last_number(record, UINT64_MAX, &kib) || !cut_last_number(record, INT32_MAX, &pid))
        return false;
    double bytes = (double)kib * 1024;
    for (size_t i = 0; i < sample->process_count; i++)
        if (sample->processes[i].pid == pid)
            bytes += sample->processes[i].memory;
    if (pid && kib)
        report_process(sample, NULL, (uint32_t)pid, bytes, NAN);
    return true;
}

static enum status add_clients(char *text, struct sample *sample) {
    char *record = cut_record(&text);
    if (!record || !text_starts(record, "CLIENT"))
        return STATUS_FAILED;
    while ((record = cut_record(&text))) {
        if (text_starts(record, "total "))
            return STATUS_VALUE;
        if (!add_client(record, sample))
            break;
    }
    return STATUS_FAILED;
}

void jetson_read_processes(struct sample *sample) {
    static char text[MAX_PROCESSES * RECORD_BYTES];
    if (!group_wanted(GROUP_PROCESSES))
        return;
    int heap = sysfs_folder("sys/kernel/debug/nvmap/iovmm");
    int error = sysfs_text(heap, "clients", text, sizeof text);
    sysfs_close(heap);
    report_process_source(sample, error ? sysfs_status(error) : add_clients(text, sample));
}
