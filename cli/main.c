#include "cli/data/flush.h"
#include "cli/views/views.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

/* Each file costs a round trip, so the views of many hosts ask only for what they read. */
static const char *files_read(const struct arguments *arguments) {
    if (arguments->view == VIEW_USAGE)
        return "accel_@(user|job)-*";
    if (arguments->view == VIEW_FLEET && arguments->output != OUTPUT_JSON)
        return "accel?(_backend)-*/"
               "@(gauge-state|percent-utilization|memory-used|bytes-memory_total|"
               "power-draw|temperature-core|temperature-hotspot)";
    return "*";
}

static int run_view(const struct tree *tree, const struct arguments *arguments) {
    static int (*const views[])(const struct tree *, const struct arguments *,
                                struct names) = {view_status, view_chart, view_usage, view_fleet};
    if (arguments->live)
        return view_live(tree, arguments);
    struct names hosts = hosts_chosen(tree, arguments);
    if (arguments->flush)
        flush_hosts(arguments->flush, &tree->root, hosts, files_read(arguments), true);
    return views[arguments->view](tree, arguments, hosts);
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    struct arguments arguments;
    struct tree tree;
    int status = arguments_parse(&arguments, argc, argv);
    if (status < 0 && tree_open(&tree, arguments.dir, arguments.host)) {
        status = run_view(&tree, &arguments);
        tree_close(&tree);
    }
    if (!arguments.live && (fflush(stdout) != 0 || ferror(stdout))) {
        warn_once("cannot write the output: %s", strerror(errno));
        status = EXIT_FAILURE;
    }
    warnings_print();
    return status < 0 ? EXIT_NO_DATA : status;
}
