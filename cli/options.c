#include "cli/options.h"

#include "cli/draw/format.h"
#include "cli/draw/terminal.h"
#include "cli/times.h"

#include <getopt.h>
#include <langinfo.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define GO_ON (-1)

static const char usage[] =
    "\n"
    "  --dir DIR       the rrdtool plugin's DataDir (default: the usual places)\n"
    "  --journal DIR   the plugin's JournalDir, or none (default: beside DataDir)\n"
    "  --host HOSTS    n1, 'gpu*', n1,n2 or 'n[01-04]' (default: all hosts, but this\n"
    "                  one for the dashboard, chart and check)\n"
    "  --user USER     only this user's processes, events, usage or jobs\n"
    "  --job JOB       only this job's\n"
    "  --month MONTH   the window is this month, such as 2025-03\n"
    "  --since TIME    start of the window (default: 1h before its end; events: 24h)\n"
    "  --until TIME    end of the window, and the moment shown (default: now)\n"
    "  --flush SOCKET  first ask collectd's unixsock or rrdcached to write the files\n"
    "  --device GLOB   chart, events: nvidia0, 'amd*' (default: every device)\n"
    "  --series GLOB   chart: power-draw, 'temperature-*' (default: utilization)\n"
    "  --expect N      check: fewer than N devices on a host is critical\n"
    "  --json, --csv   plain numbers for programs\n"
    "  --ascii         no other characters (default outside a UTF-8 locale)\n"
    "  --title TEXT    shown in the header\n"
    "  --width N, --height N, --once, --help, --version\n"
    "\n"
    "--host, --device and --series repeat. TIME is 90s, 15m, 2h or 7d ago, 22:00,\n"
    "midnight, monday, 'yesterday 22:00', 'last month', 2025-03, '2025-03-01 22:00',\n"
    "what date or syslog prints, or Unix time. In the dashboard, ? lists the keys.\n"
    "Exit status: 0 done, 1 no data, 2 wrong usage.\n"
    "Of check: 0 ok, 1 warning, 2 critical, 3 unknown or wrong usage.\n";

static const struct option known[] = {{"dir", 1, NULL, 'd'},
                                      {"journal", 1, NULL, 'J'},
                                      {"job", 1, NULL, 'B'},
                                      {"month", 1, NULL, 'm'},
                                      {"expect", 1, NULL, 'e'},
                                      {"host", 1, NULL, 'H'},
                                      {"user", 1, NULL, 'u'},
                                      {"since", 1, NULL, 's'},
                                      {"until", 1, NULL, 'U'},
                                      {"flush", 1, NULL, 'f'},
                                      {"device", 1, NULL, 'D'},
                                      {"series", 1, NULL, 'S'},
                                      {"by", 1, NULL, 'b'},
                                      {"width", 1, NULL, 'x'},
                                      {"height", 1, NULL, 'y'},
                                      {"title", 1, NULL, 't'},
                                      {"json", 0, NULL, 'j'},
                                      {"csv", 0, NULL, 'c'},
                                      {"ascii", 0, NULL, 'a'},
                                      {"once", 0, NULL, 'o'},
                                      {"help", 0, NULL, 'h'},
                                      {"version", 0, NULL, 'v'},
                                      {0}};

static int refuse(const char *text, const char *why) {
    warn_once("%s: %s (see accel-top --help)", text, why);
    return EXIT_USAGE;
}

static const char *take_size(const char *text, int least, int *size) {
    uint64_t number;
    if (!text_u64(text, 2000, &number) || (int)number < least)
        return "--width is from 20 to 2000, and --height from 5 to 2000";
    *size = (int)number;
    return NULL;
}

static const char *take_pattern(const char *text, struct patterns *patterns) {
    if (patterns->count == MAX_PATTERNS)
        return "too many; a glob can stand for several";
    patterns->items[patterns->count++] = text;
    return NULL;
}

static const char *take_grouping(const char *text, enum grouping *by) {
    static const char *const names[GROUPING_COUNT] = {"user", "job", "account", "host", "day"};
    for (*by = 0; *by < GROUPING_COUNT; (*by)++)
        if (strcmp(text, names[*by]) == 0)
            return NULL;
    return "--by is user, job, account, host or day";
}

static const char *take_month(const char *text, struct arguments *it) {
    struct tm date = {.tm_mday = 1, .tm_isdst = -1};
    const char *rest = strspn(text, DIGITS) == 4 ? strptime(text, "%Y-%m", &date) : NULL;
    struct tm next = date;
    next.tm_mon++;
    it->month = mktime(&date);
    it->month_end = mktime(&next);
    return rest && !*rest && it->month > 0 ? NULL : "not a month; try 2025-03";
}

static const char *take_expected(const char *text, int *count) {
    uint64_t number;
    if (!text_u64(text, 100000, &number) || !number)
        return "--expect is a number of devices, from 1";
    *count = (int)number;
    return NULL;
}

static const char *take_hosts(const char *text, struct arguments *it) {
    size_t length = strlen(it->host_list);
    it->host = it->host_list;
    if (text_format(it->host_list + length, sizeof it->host_list - length, "%s%s",
                    length ? "," : "", text))
        return NULL;
    return "too many hosts; a range such as 'n[01-64]' can stand for several";
}

/* NULL, or what is wrong with the option. */
static const char *take(struct arguments *it, int option, const char *text, int64_t now) {
    switch (option) {
    case 'd':
        it->dir = text;
        return NULL;
    case 'J':
        it->journal = text;
        return NULL;
    case 'B':
        it->job = text;
        return NULL;
    case 'm':
        return take_month(text, it);
    case 'e':
        return take_expected(text, &it->expect);
    case 'H':
        return take_hosts(text, it);
    case 'u':
        it->user = text;
        return NULL;
    case 'f':
        it->flush = text;
        return NULL;
    case 't':
        text_printable(it->title, sizeof it->title, text);
        return NULL;
    case 's':
    case 'U':
        *(option == 's' ? &it->since_text : &it->until_text) = text;
        return parse_time(text, now, option == 's' ? &it->since : &it->until)
                   ? NULL
                   : "not a time; try 90s, 15m, 2h, 7d, 22:00, monday, 2025-03-01 (year first), "
                     "'2025-03-01 22:00' or Unix time";
    case 'D':
    case 'S':
        return take_pattern(text, option == 'D' ? &it->devices : &it->series);
    case 'b':
        return take_grouping(text, &it->by);
    case 'x':
        return take_size(text, 20, &it->width);
    case 'y':
        return take_size(text, 5, &it->height);
    case 'j':
    case 'c':
        if (it->output == (option == 'j' ? OUTPUT_CSV : OUTPUT_JSON))
            return "--json and --csv exclude each other";
        it->output = option == 'j' ? OUTPUT_JSON : OUTPUT_CSV;
        return NULL;
    case 'a':
        it->look.ascii = true;
        return NULL;
    case 'o':
        it->live = false;
        return NULL;
    default:
        return option == ':' ? "it needs a value" : "no such option";
    }
}

static int show_help(const struct view *views, size_t view_count) {
    for (size_t i = 0; i < view_count; i++)
        printf("%-6s accel-top %s\n", i ? "" : "Usage:", views[i].help);
    fputs(usage, stdout);
    return EXIT_SUCCESS;
}

/* "chart, usage and fleet": the named views that take all these options. */
static struct label views_taking(const struct view *views, size_t view_count, unsigned options) {
    struct label list = {""};
    for (size_t i = 1; i < view_count; i++)
        if ((views[i].takes & options) == options)
            text_list_add(list.text, sizeof list.text, views[i].name);
    const char *last = strrchr(list.text, ',');
    return last ? label("%.*s and%s", (int)(last - list.text), list.text, last + 1) : list;
}

static int take_view(struct arguments *it, const struct view *views, size_t view_count,
                     char **words, int count) {
    for (size_t i = 1; count && i < view_count; i++)
        if (strcmp(words[0], views[i].name) == 0)
            it->view = i;
    if (count && !it->view)
        return refuse(words[0],
                      label("the views are %s", views_taking(views, view_count, 0).text).text);
    bool names_job = count && strcmp(words[0], "job") == 0 && !it->job;
    if (names_job && count != 2)
        return refuse(words[0], "it takes one job, such as slurm_812 or 812");
    if (names_job)
        it->job = words[1];
    else if (count > 1)
        return refuse(words[1], "one view at a time");
    return GO_ON;
}

/* A misplaced option is refused, unless scripts may already pass it. Then it gets a warning. */
static int judge_options(const struct arguments *it, const struct view *views, size_t view_count) {
    const struct {
        const char *name;
        unsigned option;
        bool given, refused, only_drawn;
    } options[] = {{"--device", GIVEN_DEVICE, it->devices.count, .refused = true},
                   {"--series", GIVEN_SERIES, it->series.count, .refused = true},
                   {"--by", GIVEN_BY, it->by != BY_USER, .refused = true},
                   {"--expect", GIVEN_EXPECT, it->expect, .refused = true},
                   {"--by", GIVEN_BY, .given = it->given['b']},
                   {"--user", GIVEN_USER, .given = it->given['u']},
                   {"--job", GIVEN_JOB, .given = it->given['B']},
                   {"--since", GIVEN_SINCE, it->given['s'], .only_drawn = !it->view},
                   {"--month", GIVEN_SINCE, .given = it->given['m'], .refused = true},
                   {"--until", GIVEN_UNTIL, .given = it->given['U']},
                   {"--journal", GIVEN_JOURNAL, .given = it->given['J']},
                   {"--json", GIVEN_TABLE, .given = it->given['j']},
                   {"--csv", GIVEN_TABLE, .given = it->given['c']},
                   {"--title", GIVEN_TABLE, it->given['t'], .only_drawn = true},
                   {"--width", GIVEN_TABLE, it->given['x'], .only_drawn = true},
                   {"--height", GIVEN_HEIGHT, it->given['y'], .only_drawn = true}};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *name = options[i].name;
        bool taken = views[it->view].takes & options[i].option;
        if (!options[i].given)
            continue;
        if (!taken && options[i].refused)
            return refuse(name, label("it is only for %s",
                                      views_taking(views, view_count, options[i].option).text)
                                    .text);
        /* fleet --json lists the processes, and so has a use for their owner. */
        taken |= options[i].option & GIVEN_OWNER && it->output == OUTPUT_JSON &&
                 views[it->view].takes & GIVEN_OWNER_IN_JSON;
        if (!taken)
            warn_once("%s has no effect on %s", name, views[it->view].name);
        else if (options[i].only_drawn && it->output)
            warn_once("%s has no effect with --json or --csv", name);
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
    it->live &= capable && isatty(STDIN_FILENO) && !it->view && !it->output;
    struct winsize size;
    if (it->live || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return;
    if (!it->width && size.ws_col >= 20)
        it->width = size.ws_col;
    if (!it->height && size.ws_row > 5)
        it->height = size.ws_row - 1; /* the prompt follows */
}

static void note_given(struct arguments *it, int option) {
    const struct option *row = known;
    while (row->name && row->val != option)
        row++;
    if (row->has_arg && it->given[option] && !strchr("HDS", option))
        warn_once("only the last --%s counts", row->name);
    it->given[option] = true;
}

static int take_window(struct arguments *it, int64_t now) {
    if (it->month && (it->since || it->until))
        return refuse("--month", "it stands for --since and --until, so give neither");
    if (it->month >= now)
        return refuse("--month", "it has not begun");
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
        return refuse("--since", "it must be earlier than --until, and than now");
    return GO_ON;
}

int arguments_parse(struct arguments *it, const struct view *views, size_t view_count, int argc,
                    char **argv) {
    int64_t now = time(NULL);
    *it = (struct arguments){.live = true};
    for (int i = 1; i < argc; i++)
        it->checks |= strcmp(argv[i], "check") == 0 || text_starts(argv[i], "--expect");
    for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        if (option == 'h')
            return show_help(views, view_count);
        if (option == 'v') {
            puts("accel-top " ACCEL_VERSION);
            return EXIT_SUCCESS;
        }
        const char *problem = take(it, option, optarg, now);
        if (problem && option == '?' && optopt && !text_starts(argv[optind - 1], "--"))
            return refuse(label("-%c", optopt).text, problem);
        if (problem)
            return refuse(argv[optind - 1], problem);
        note_given(it, option);
    }
    int status = take_window(it, now);
    if (status == GO_ON)
        status = take_view(it, views, view_count, argv + optind, argc - optind);
    if (status == GO_ON) {
        it->checks = views[it->view].takes & GIVEN_EXPECT || it->expect;
        status = judge_options(it, views, view_count);
    }
    ask_terminal(it);
    return status;
}
