#include "cli/options.h"

#include "cli/draw/format.h"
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
    "  --journal DIR   the plugin's JournalDir, or none (default: beside the RRD folder)\n"
    "  --host GLOB     which hosts (default: this one; all for usage and fleet)\n"
    "  --user USER     only this user's processes, usage or jobs\n"
    "  --job JOB       only this job's\n"
    "  --month MONTH   the window is this month, such as 2025-03\n"
    "  --since TIME    start of the window (chart, usage: 1h before its end)\n"
    "  --until TIME    end of the window, and the moment shown (default: now)\n"
    "  --flush SOCKET  first ask collectd's unixsock or rrdcached to write the files\n"
    "  --device GLOB   chart: nvidia0, 'amd*', nvidia0_mig3 (default: every device)\n"
    "  --series GLOB   chart: power-draw, 'temperature-*' (default: utilization)\n"
    "  --json, --csv   plain numbers for programs\n"
    "  --ascii         no other characters (default outside a UTF-8 locale)\n"
    "  --title TEXT    shown in the header\n"
    "  --width N, --height N, --once, --help, --version\n"
    "\n"
    "--device and --series repeat. TIME is 90s, 15m, 2h or 7d ago, 22:00,\n"
    "'yesterday 22:00', 2025-03-01, '2025-03-01 22:00', or Unix time.\n"
    "In the dashboard, ? lists the keys.\n"
    "Exit status: 0 done, 1 no data, 2 wrong usage.\n";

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
        it->host = text;
        return NULL;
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
        return parse_time(text, now, option == 's' ? &it->since : &it->until)
                   ? NULL
                   : "not a time; try 90s, 15m, 2h, 7d, 22:00, 2025-03-01 (year first), "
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
    const struct {
        const char *name;
        unsigned option;
        bool given;
    } special[] = {{"--device", GIVEN_DEVICE, it->devices.count},
                   {"--series", GIVEN_SERIES, it->series.count},
                   {"--by", GIVEN_BY, it->by != BY_USER},
                   {"--expect", GIVEN_EXPECT, it->expect}};
    for (size_t i = 1; count && i < view_count; i++)
        if (strcmp(words[0], views[i].name) == 0)
            it->view = i;
    if (count && !it->view)
        return refuse(words[0],
                      label("the views are %s", views_taking(views, view_count, 0).text).text);
    if (count > 1)
        return refuse(words[1], "one view at a time");
    for (size_t i = 0; i < COUNT_OF(special); i++)
        if (special[i].given && !(views[it->view].takes & special[i].option))
            return refuse(
                special[i].name,
                label("only %s takes it", views_taking(views, view_count, special[i].option).text)
                    .text);
    return GO_ON;
}

static void ask_terminal(struct arguments *it) {
    const char *no_colour = getenv("NO_COLOR"), *term = getenv("TERM");
    bool capable = isatty(STDOUT_FILENO) && term && *term && strcmp(term, "dumb") != 0;
    it->look.ascii |= strcmp(nl_langinfo(CODESET), "UTF-8") != 0;
    it->look.colour = capable && !(no_colour && *no_colour);
    it->live &= capable && isatty(STDIN_FILENO) && !it->view && !it->output;
    struct winsize size;
    if (it->live || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return;
    if (!it->width && size.ws_col >= 20)
        it->width = size.ws_col;
    if (!it->height && size.ws_row > 5)
        it->height = size.ws_row - 1; /* the prompt follows */
}

int arguments_parse(struct arguments *it, const struct view *views, size_t view_count, int argc,
                    char **argv) {
    int64_t now = time(NULL);
    *it = (struct arguments){.live = true};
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
    }
    if (it->month && (it->since || it->until))
        return refuse("--month", "it stands for --since and --until, so give neither");
    if (it->month >= now)
        return refuse("--month", "it has not begun");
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
    int status = take_view(it, views, view_count, argv + optind, argc - optind);
    ask_terminal(it);
    return status;
}
