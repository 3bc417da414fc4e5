#include "cli/options.h"

#include "cli/draw/format.h"
#include "cli/draw/terminal.h"
#include "cli/option_table.h"
#include "cli/times.h"

#include <getopt.h>
#include <langinfo.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define GO_ON (-1)
/* What getopt_long gives for the first row of the table. */
#define FIRST_ROW 256

static const char help_ending[] =
    "  --help, --version\n"
    "\n"
    "KEYS are user, job, account, partition, cluster, host, device, model and day.\n"
    "--host, --device, --series and --price repeat. Without --host, the dashboard,\n"
    "chart and check show this host, and the others all.\n"
    "TIME is 90s, 15m, 2h or 7d ago, 22:00, midnight, monday, 'yesterday 22:00',\n"
    "'last month', 2025-03, '2025-03-01 22:00', what date or syslog prints, or Unix\n"
    "time. In the dashboard, ? lists the keys.\n"
    "/etc/accel-top.conf, or the file in ACCEL_TOP_CONFIG, has defaults, one a line.\n"
    "Exit status: 0 done, 1 no data, 2 wrong usage.\n"
    "Of check: 0 ok, 1 warning, 2 critical, 3 unknown or wrong usage.\n";

struct option_parser {
    struct arguments *it;
    const struct view *views;
    size_t view_count;
    bool typed[MOST_OPTIONS];
    unsigned typed_traits;
    int window_line; /* the last line of the configuration file that set the window */
};

static int refuse(const char *text, const char *why) {
    warn_once("%s: %s (see accel-top --help)", text, why);
    return EXIT_USAGE;
}

static int refuse_line(const struct config_file *config, int line, const char *text,
                       const char *why) {
    if (!line)
        return refuse(text, why);
    warn_once("%s:%d: %s: %s", config->path, line, text, why);
    return EXIT_USAGE;
}

static int show_help(const struct option_parser *parser) {
    for (size_t i = 0; i < parser->view_count; i++)
        printf("%-6s accel-top %s\n", i ? "" : "Usage:", parser->views[i].help);
    putchar('\n');
    for (const struct option_row *row = option_rows; row < option_rows + option_count; row++)
        printf("  %-15s %s\n", label("%s %s", row->name, row->value ? row->value : "").text,
               row->help);
    fputs(help_ending, stdout);
    return EXIT_SUCCESS;
}

static int take_typed(struct option_parser *parser, int argc, char **argv) {
    struct option known[MOST_OPTIONS + 3] = {{"help", 0, NULL, 'h'}, {"version", 0, NULL, 'v'}};
    for (size_t i = 0; i < option_count; i++)
        known[2 + i] = (struct option){option_rows[i].name + strlen("--"),
                                       option_rows[i].value != NULL, NULL, FIRST_ROW + (int)i};
    for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        const char *word = argv[optind - 1];
        if (option == 'h')
            return show_help(parser);
        if (option == 'v') {
            puts("accel-top " ACCEL_VERSION);
            return EXIT_SUCCESS;
        }
        if (option == ':')
            return refuse(word, "it needs a value");
        if (option == '?')
            return refuse(optopt && optopt < FIRST_ROW && !text_starts(word, "--")
                              ? label("-%c", optopt).text
                              : word,
                          "no such option");
        const struct option_row *row = &option_rows[option - FIRST_ROW];
        const char *problem = option_take(row, parser->it, optarg);
        if (problem)
            return refuse(word, problem);
        if (row->value && parser->typed[option - FIRST_ROW] && !(row->traits & OPTION_REPEATS))
            warn_once("only the last %s counts", row->name);
        parser->typed[option - FIRST_ROW] = true;
        parser->typed_traits |= row->traits;
    }
    return GO_ON;
}

/* `option_count` if there is none. */
static size_t find_option(const char *name) {
    size_t i = 0;
    while (i < option_count && strcasecmp(name, option_rows[i].name) != 0)
        i++;
    return i;
}

static int take_view(struct option_parser *parser, char **words, int count) {
    struct arguments *it = parser->it;
    struct name_list names = {0};
    for (size_t i = 1; count && i < parser->view_count; i++) {
        name_list_add(&names, parser->views[i].name);
        if (strcmp(words[0], parser->views[i].name) == 0)
            it->view = i;
    }
    if (count && !it->view)
        return refuse(words[0], label("the views are %s", name_list_end(&names)).text);
    it->checks = it->expect || strcmp(parser->views[it->view].name, "check") == 0;
    bool names_job = count && strcmp(words[0], "job") == 0 && !it->job;
    if (names_job && count != 2)
        return refuse(words[0], "it takes one job, such as slurm_812 or 812");
    if (!names_job && count > 1)
        return refuse(words[1], "one view at a time");
    if (names_job) {
        it->job = words[1];
        parser->typed[find_option("--job")] = true;
    }
    return GO_ON;
}

/* fleet --json lists the processes, and so has a use for their owner. */
static bool is_for_view(const struct option_parser *parser, const struct option_row *row) {
    const char *view = parser->views[parser->it->view].name;
    bool is_owner = !strcmp(row->name, "--user") || !strcmp(row->name, "--job");
    if (is_owner && parser->it->output == OUTPUT_JSON && !strcmp(view, "fleet"))
        return true;
    return !row->views || strstr(row->views, view);
}

static int take_line(struct option_parser *parser, const struct config_line *line) {
    const struct config_file *config = &parser->it->config;
    size_t number = find_option(line->option);
    if (number == option_count)
        return refuse_line(config, line->number, line->option, "no such option");
    const struct option_row *row = &option_rows[number];
    bool overridden = parser->typed[number] ||
                      row->traits & parser->typed_traits & (OPTION_WINDOW | OPTION_OUTPUT);
    if (overridden || !is_for_view(parser, row))
        return GO_ON;
    if (!row->value != !line->value)
        return refuse_line(config, line->number, line->option,
                           row->value ? "it needs a value" : "it takes no value");
    if (row->traits & OPTION_WINDOW)
        parser->window_line = line->number;
    const char *problem = option_take(row, parser->it, line->value);
    return problem ? refuse_line(config, line->number, line->value ? line->value : line->option,
                                 problem)
                   : GO_ON;
}

static int take_configured(struct option_parser *parser) {
    struct config_file *config = &parser->it->config;
    int status = config_file_read(config) ? GO_ON : EXIT_USAGE;
    for (size_t i = 0; status == GO_ON && i < config->count; i++)
        status = take_line(parser, &config->lines[i]);
    return status;
}

/* A misplaced option is refused, unless scripts may already pass it, as they may --by user. Then it
 * gets a warning. */
static int judge_typed(const struct option_parser *parser, const struct option_row *row) {
    const struct arguments *it = parser->it;
    bool is_default = !strcmp(row->name, "--by") && it->by.count == 1 && *it->by.keys == BY_USER;
    bool is_span_of_cards = !strcmp(row->name, "--since") && !it->view;
    if (is_for_view(parser, row)) {
        if (it->output && (row->traits & OPTION_ONLY_DRAWN || is_span_of_cards))
            warn_once("%s has no effect with --json or --csv", row->name);
    } else if (row->traits & OPTION_REFUSED && !is_default) {
        return refuse(row->name, label("it is only for %s", row->views).text);
    } else {
        warn_once("%s has no effect on %s", row->name, parser->views[it->view].name);
    }
    return GO_ON;
}

static void ask_terminal(struct arguments *it) {
    const char *no_colour = getenv("NO_COLOR"), *term = getenv("TERM");
    bool capable = isatty(STDOUT_FILENO) && term && *term && strcmp(term, "dumb") != 0;
    it->look.ascii |= strcmp(nl_langinfo(CODESET), "UTF-8") != 0;
    int colours = capable && !(no_colour && *no_colour) ? terminal_colours() : 0;
    it->look.colour = colours >= 8;
    it->look.few_colours = colours < 256;
    it->live = !it->once && capable && isatty(STDIN_FILENO) && !it->view && !it->output;
    struct winsize size;
    if (it->live || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return;
    if (!it->width && size.ws_col >= 20)
        it->width = size.ws_col;
    if (!it->height && size.ws_row > 5)
        it->height = size.ws_row - 1; /* the prompt follows */
}

static int take_window(struct arguments *it, int line) {
    int64_t now = it->now;
    if (it->month && (it->since || it->until))
        return refuse_line(&it->config, line, "--month",
                           "it stands for --since and --until, so give neither");
    if (it->month >= now)
        return refuse_line(&it->config, line, "--month", "it has not begun");
    if (it->since && it->until)
        settle_window(it->since_text, it->until_text, now, &it->since, &it->until);
    if (it->month) {
        it->since = it->month;
        it->until = it->month_end;
    }
    if (it->until >= now)
        it->until = 0;
    it->to = it->until ? it->until : now;
    it->from = it->since ? it->since : it->to - 3600;
    if (it->from >= it->to)
        return refuse_line(&it->config, line, "--since",
                           "it must be earlier than --until, and than now");
    return GO_ON;
}

int arguments_parse(struct arguments *it, const struct view *views, size_t view_count, int argc,
                    char **argv) {
    struct option_parser parser = {.it = it, .views = views, .view_count = view_count};
    *it = (struct arguments){.now = time(NULL), .by = {{BY_USER}, 1}};
    for (int i = 1; i < argc; i++)
        it->checks |= strcmp(argv[i], "check") == 0 || text_starts(argv[i], "--expect");
    int status = take_typed(&parser, argc, argv);
    if (status == GO_ON)
        status = take_view(&parser, argv + optind, argc - optind);
    if (status == GO_ON)
        status = take_configured(&parser);
    if (status == GO_ON)
        status = take_window(it, parser.window_line);
    for (size_t i = 0; status == GO_ON && i < option_count; i++)
        if (parser.typed[i])
            status = judge_typed(&parser, &option_rows[i]);
    if (status == GO_ON)
        ask_terminal(it);
    return status;
}

void arguments_free(struct arguments *it) {
    free(it->hosts.items);
    prices_free(&it->prices);
    config_file_free(&it->config);
}
