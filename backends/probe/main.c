/* accel-probe: the command line. */
#include "backends/amd_counters/plan/plan.h"
#include "backends/backend.h"
#include "backends/probe/inspect.h"
#include "backends/probe/serve.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_ASSIGNMENTS 32

static const char usage[] =
    "Usage: accel-probe [OPTION]... [BACKEND]\n"
    "       accel-probe plan --arch ARCH [--blocks LIST] FILE|DIR...   (see plan --help)\n"
    "Show the devices and processes that the accel plugin sees now, or why it sees none.\n"
    "\n"
    "  --set OPTION=VALUE  an option of BACKEND, such as Library=/opt/lib/libnvidia-ml.so.1\n"
    "  --sysroot DIR       where sys/ and proc/ are\n"
    "  --allocations DIR   the plugin's AllocationDir, if that is not " ALLOCATION_DIR "\n"
    "  --collect GROUP     also read an opt-in group, such as sampled_links\n"
    "  --skip GROUP        leave a group out\n"
    "  --timeout SECONDS   give up on a device that takes longer\n"
    "  --help, --version\n"
    "\n"
    "Exit status: 0 if a device answered, 1 if none did, 2 for wrong usage.\n";

static _Noreturn void show_help(void) {
    printf("%s\nBackends, and their options:\n", usage);
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++) {
        char list[256] = "";
        vendor_option_list(&vendors[id], list, sizeof list);
        printf("  %-18s  %s\n", vendors[id].name, *list ? list : "none");
    }
    exit(0);
}

struct invocation {
    bool serve;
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

static void parse_options(int argc, char **argv, struct invocation *command) {
    static const struct option options[] = {
        {"set", required_argument, NULL, 'o'},         {"sysroot", required_argument, NULL, 'r'},
        {"allocations", required_argument, NULL, 'a'}, {"collect", required_argument, NULL, 'c'},
        {"skip", required_argument, NULL, 'k'},        {"timeout", required_argument, NULL, 't'},
        {"serve", optional_argument, NULL, 's'},       {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},           {0}};
    char *end;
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
            command->timeout_s = strtod(optarg, &end);
            if (*end || !(command->timeout_s > 0))
                refuse("--timeout takes a number of seconds above 0, not \"%s\"", optarg);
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

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "plan") == 0)
        return plan_command(argc - 1, argv + 1);
    struct invocation command = {0};
    settings.allocation_dir = ALLOCATION_DIR;
    parse_options(argc, argv, &command);
    bool chosen = optind < argc;
    if (optind + 1 < argc)
        refuse("name one backend, or none for all");
    if (chosen)
        choose_backend(argv[optind], &command);
    else if (command.serve || command.assignment_count)
        refuse("%s needs a backend's name", command.serve ? "--serve" : "--set");
    if (command.interval)
        text_u64(command.interval, UINT64_MAX, &settings.interval_ns);
    if (command.serve)
        return serve();

    struct stat root;
    if (*settings.sysroot && (stat(settings.sysroot, &root) != 0 || !S_ISDIR(root.st_mode)))
        refuse("--sysroot %s is not a folder", settings.sysroot);
    bool answered = false;
    for (enum vendor_id id = 0; id < VENDOR_COUNT; id++)
        if (chosen ? id == settings.vendor : !vendor_is_add_on(id)) {
            settings.vendor = id;
            answered |= inspect(command.timeout_s > 0 ? command.timeout_s : vendors[id].timeout_s);
        }
    return answered ? 0 : 1;
}
