/* accel-probe: the command line. */
#include "backends/amd_counters/plan/plan.h"
#include "backends/backend.h"
#include "backends/probe/doctor/doctor.h"
#include "backends/probe/inspect.h"
#include "backends/probe/maintain.h"
#include "backends/probe/record/record.h"
#include "backends/probe/serve.h"
#include "backends/probe/show_json.h"
#include "backends/probe/verify/verify.h"
#include "plugin/schema/control.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_ASSIGNMENTS 32
#define EXIT_PAUSED 3

static const char usage[] =
    "Usage: accel-probe [OPTION]... [BACKEND]\n"
    "       accel-probe verify [OPTION]... [BACKEND]\n"
    "       accel-probe record DIR [OPTION]... [BACKEND]\n"
    "       accel-probe pause | resume | clear DEVICE [--pause-file PATH]\n"
    "       accel-probe doctor [--config FILE]\n"
    "       accel-probe plan --arch ARCH [--blocks LIST] FILE|DIR...   (see plan --help)\n"
    "Show the devices and processes that the accel plugin sees now, or why it sees none.\n"
    "verify compares the readings with those of the vendor's own tool. record copies the files\n"
    "that the backends read, as a tree for --sysroot. Both leave out names and serial numbers.\n"
    "pause returns once the plugin holds no driver, so that a reset can follow; resume ends that.\n"
    "clear says that a device's fault has been dealt with, or that a lost card was taken out.\n"
    "doctor checks this node's set-up, and gives the fix for each part that is wrong.\n"
    "\n"
    "  --set OPTION=VALUE  an option of BACKEND, such as Library=/opt/lib/libnvidia-ml.so.1\n"
    "  --sysroot DIR       where sys/ and proc/ are\n"
    "  --allocations DIR   the plugin's AllocationDir, if that is not " ALLOCATION_DIR "\n"
    "  --collect GROUP     also read an opt-in group, such as sampled_links\n"
    "  --skip GROUP        leave a group out\n"
    "  --timeout SECONDS   give up on a device that takes longer; for pause, on a probe (30)\n"
    "  --pause-file PATH   the plugin's PauseFile; read nothing while it exists "
    "(" DEFAULT_PAUSE_FILE ")\n"
    "  --json              show the same as JSON\n"
    "  --tool PATH         for verify: BACKEND's nvidia-smi, amd-smi, rocm-smi or npu-smi, or "
    "none\n"
    "  --seconds SECONDS   for verify: how long to watch the energy counter (5)\n"
    "  --config FILE       for doctor: collectd's main file, if not that of the running one\n"
    "  --help, --version\n"
    "\n"
    "Exit status: 0 if a device answered (verify: if all agree; doctor: if no part is wrong),\n"
    "1 if not, 2 for wrong usage, 3 during a pause.\n";

static _Noreturn void show_help(void) {
    printf("%s\nBackends, and their options:\n", usage);
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        char list[256] = "";
        vendor_option_list(&vendors[id], list, sizeof list);
        printf("  %-18s  %s\n", vendors[id].name, *list ? list : "none");
    }
    exit(0);
}

enum probe_action { ACTION_SHOW, ACTION_VERIFY, ACTION_RECORD };

struct invocation {
    enum probe_action action;
    bool serve, json;
    bool chosen; /* a backend is named */
    const char *pause_file, *record_folder, *config;
    struct verify_options verify;
    const char *interval; /* in nanoseconds; it may be NULL */
    double timeout_s;
    char *assignments[MAX_ASSIGNMENTS];
    size_t assignment_count;
};

static _Noreturn PRINTF_LIKE(1) void refuse(const char *format, ...) {
    char text[1024];
    FORMAT_ARGUMENTS(text, format);
    fprintf(stderr, "accel-probe: %s\n", text);
    exit(2);
}

static uint32_t group_bit(const char *name) {
    enum group group = group_find(name);
    if (group != GROUP_COUNT && group != GROUP_ALWAYS)
        return GROUP_BIT(group);
    char list[256] = "";
    for (group = GROUP_ALWAYS + 1; group < GROUP_COUNT; group++)
        text_list_add(list, sizeof list, group_names[group]);
    refuse("no group \"%s\"; there are %s", name, list);
}

static void set_sysroot(char *path) {
    size_t length = strlen(path);
    while (length && path[length - 1] == '/')
        path[--length] = '\0';
    settings.sysroot = path;
}

static void assign(char *assignment) {
    const struct vendor *vendor = &vendors[settings.vendor];
    const char *name = text_cut(&assignment, '=');
    size_t at = vendor_option_find(vendor, name);
    if (at == MAX_OPTIONS) {
        char list[256] = "";
        vendor_option_list(vendor, list, sizeof list);
        refuse("%s has no option \"%s\"; it has %s", vendor->name, name, *list ? list : "none");
    }
    const char *allowed = vendor_option_check(&vendor->options[at], assignment);
    if (allowed)
        refuse("%s must be %s", name, allowed);
    settings.options[at] = assignment;
}

static double parse_seconds(const char *flag, const char *text) {
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds > 0))
        refuse("%s takes a number of seconds above 0, not \"%s\"", flag, text);
    return seconds;
}

static void parse_options(int argc, char **argv, struct invocation *command) {
    static const struct option options[] = {{"set", required_argument, NULL, 'o'},
                                            {"sysroot", required_argument, NULL, 'r'},
                                            {"allocations", required_argument, NULL, 'a'},
                                            {"collect", required_argument, NULL, 'c'},
                                            {"skip", required_argument, NULL, 'k'},
                                            {"timeout", required_argument, NULL, 't'},
                                            {"pause-file", required_argument, NULL, 'p'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"tool", required_argument, NULL, 'T'},
                                            {"seconds", required_argument, NULL, 'S'},
                                            {"serve", optional_argument, NULL, 's'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {"config", required_argument, NULL, 'C'},
                                            {0}};
    for (int flag; (flag = getopt_long(argc, argv, "h", options, NULL)) != -1;)
        switch (flag) {
        case 'o':
            if (command->assignment_count == MAX_ASSIGNMENTS)
                refuse("more than %d --set options", MAX_ASSIGNMENTS);
            command->assignments[command->assignment_count++] = optarg;
            break;
        case 'r':
            set_sysroot(optarg);
            break;
        case 'a':
            settings.allocation_dir = optarg;
            break;
        case 'c':
            settings.groups |= group_bit(optarg);
            break;
        case 'k':
            settings.groups &= ~group_bit(optarg);
            break;
        case 't':
            command->timeout_s = parse_seconds("--timeout", optarg);
            break;
        case 'p':
            command->pause_file = optarg;
            break;
        case 'C':
            command->config = optarg;
            break;
        case 'j':
            command->json = true;
            break;
        case 'T':
            command->verify.tool = optarg;
            break;
        case 'S':
            command->verify.seconds = parse_seconds("--seconds", optarg);
            break;
        case 's':
            command->serve = true;
            command->interval = optarg;
            break;
        case 'h':
            show_help();
        case 'V':
            puts("accel-probe " ACCEL_VERSION);
            exit(0);
        default:
            refuse("try --help");
        }
}

static void choose_backend(const char *name, struct invocation *command) {
    settings.vendor = vendor_find(name);
    if (settings.vendor == VENDOR_COUNT) {
        char list[256];
        vendor_list(list, sizeof list);
        refuse("no backend \"%s\"; there are %s", name, list);
    }
    for (size_t i = 0; i < command->assignment_count; i++)
        assign(command->assignments[i]);
}

/* `words` are what is left after the options. */
static void parse_words(char **words, struct invocation *command) {
    if (*words && strcmp(*words, "verify") == 0) {
        command->action = ACTION_VERIFY;
        words++;
    } else if (*words && strcmp(*words, "record") == 0) {
        if (!words[1])
            refuse("record needs a folder to write to");
        command->action = ACTION_RECORD;
        command->record_folder = words[1];
        words += 2;
    }
    command->chosen = *words;
    if (command->chosen && words[1])
        refuse("name one backend, or none for all");
    if (command->chosen)
        choose_backend(*words, command);
    else if (command->serve || command->assignment_count)
        refuse("%s needs a backend's name", command->serve ? "--serve" : "--set");
}

static void check_usage(const struct invocation *command) {
    const char *tool = command->verify.tool;
    struct stat root;
    if (*settings.sysroot && (stat(settings.sysroot, &root) != 0 || !S_ISDIR(root.st_mode)))
        refuse("--sysroot %s is not a folder", settings.sysroot);
    if (command->json && command->action != ACTION_SHOW)
        refuse("--json does not go with verify or record");
    if ((tool || command->verify.seconds > 0) && command->action != ACTION_VERIFY)
        refuse("--tool and --seconds are for verify");
    if (!tool || strcmp(tool, NO_TOOL) == 0)
        return;
    if (!command->chosen)
        refuse("--tool needs a backend's name");
    if (!tool_at(tool))
        refuse("--tool takes the path of nvidia-smi for nvidia, of amd-smi or rocm-smi for amd, of "
               "npu-smi for ascend, or " NO_TOOL);
}

static int say_paused(const struct invocation *command) {
    fprintf(stderr,
            "accel-probe: the plugin is paused, since %s exists. Opening a driver now could spoil "
            "a reset or an upgrade; run \"accel-probe resume\" when the work is done\n",
            command->pause_file);
    return EXIT_PAUSED;
}

/* Gives the exit status. */
static int run(const struct invocation *command, const struct task *task) {
    enum vendor_id chosen = settings.vendor;
    bool answered = false, paused = false;
    for (enum vendor_id id = 0; id < VENDOR_COUNT && !paused; id++) {
        if (command->chosen ? id != chosen : vendor_is_add_on(id))
            continue;
        settings.vendor = id;
        double timeout_s = command->timeout_s > 0 ? command->timeout_s : vendors[id].timeout_s;
        enum ending ending = isolate(task, timeout_s, command->pause_file);
        answered |= ending == ENDING_ANSWERED;
        paused = ending == ENDING_PAUSED;
    }
    if (paused)
        return say_paused(command);
    bool succeeded = (!task->conclude || task->conclude()) && answered;
    return fflush(stdout) == 0 && succeeded ? 0 : 1;
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "plan") == 0)
        return plan_command(argc - 1, argv + 1);
    struct invocation command = {.pause_file = DEFAULT_PAUSE_FILE};
    settings.allocation_dir = ALLOCATION_DIR;
    parse_options(argc, argv, &command);
    if (maintain_is_command(argv[optind]))
        return maintain(argv + optind, command.pause_file, command.timeout_s);
    if (argv[optind] && strcmp(argv[optind], "doctor") == 0) {
        if (argv[optind + 1] || command.json)
            refuse("doctor takes only --config, --sysroot and --timeout");
        return doctor(command.config, command.timeout_s);
    }
    if (command.config)
        refuse("--config is for doctor");
    parse_words(argv + optind, &command);
    if (command.interval)
        text_u64(command.interval, UINT64_MAX, &settings.interval_ns);
    if (command.serve) /* the plugin heeds its own PauseFile */
        return serve();
    check_usage(&command);
    if (is_paused(command.pause_file))
        return say_paused(&command);

    const struct task *task = &inspect_task;
    if (command.action == ACTION_VERIFY)
        task = verify_begin(&command.verify);
    else if (command.action == ACTION_RECORD)
        task = record_begin(command.record_folder);
    else if (command.json)
        task = show_json_begin();
    return task ? run(&command, task) : 1;
}
