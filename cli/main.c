#include "cli/options.h"
#include "cli/views/views.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#define AS_ROW(name, ...) {#name, __VA_ARGS__},
#define AS_FUNCTION(name, ...) view_##name,
static const struct view views[] = {VIEWS(AS_ROW)};
static view_function *const functions[] = {VIEWS(AS_FUNCTION)};

/* -1 if there is no host to show. */
static int run_view(const struct tree *tree, const struct arguments *arguments) {
    const struct view *view = &views[arguments->view];
    struct hosts hosts = tree->hosts;
    if (view->shows_absent)
        hosts.count += tree->absent_count;
    if (!hosts.count)
        return -1;
    if (!arguments->hosts.count && !view->all_hosts)
        hosts = (struct hosts){hosts.items + tree->home, 1};
    return functions[arguments->view](tree, arguments, hosts);
}

static int run(const struct arguments *arguments) {
    struct tree tree;
    int status;
    tree_open(&tree, (struct tree_request){arguments->dir, arguments->journal, arguments->hosts,
                                           views[arguments->view].all_hosts});
    while ((status = run_view(&tree, arguments)) == VIEW_AGAIN)
        tree_list_hosts(&tree);
    tree_close(&tree);
    return status;
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    struct arguments arguments;
    int status = arguments_parse(&arguments, views, COUNT_OF(views), argc, argv);
    bool refused = status > 0;
    if (status < 0)
        status = run(&arguments);
    if (arguments.checks && (refused || status < 0))
        status = check_print(VERDICT_UNKNOWN, refused ? warning_latest() : warning_first(), "");
    if (!arguments.live && (fflush(stdout) != 0 || ferror(stdout))) {
        warn_once("cannot write the output: %s", strerror(errno));
        status = arguments.checks ? VERDICT_UNKNOWN : EXIT_FAILURE;
    }
    warnings_print();
    arguments_free(&arguments);
    return status < 0 ? EXIT_NO_DATA : status;
}
