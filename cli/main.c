#include "cli/views/views.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#define AS_ROW(name, ...) {#name, __VA_ARGS__},
#define AS_FUNCTION(name, ...) view_##name,
static const struct view views[] = {VIEWS(AS_ROW)};
static view_function *const functions[] = {VIEWS(AS_FUNCTION)};

static int run_view(const struct tree *tree, const struct arguments *arguments) {
    struct names hosts = tree->hosts;
    if (!arguments->host && !views[arguments->view].all_hosts)
        hosts = (struct names){tree->hosts.items + tree->home, 1};
    return functions[arguments->view](tree, arguments, hosts);
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    struct arguments arguments;
    struct tree tree;
    int status = arguments_parse(&arguments, views, COUNT_OF(views), argc, argv);
    bool opened = status < 0 && tree_open(&tree, arguments.dir, arguments.journal, arguments.host);
    if (opened) {
        status = run_view(&tree, &arguments);
        tree_close(&tree);
    } else if (arguments.checks && status != EXIT_SUCCESS) {
        status = check_print(VERDICT_UNKNOWN, warning_first());
    }
    if (!arguments.live && (fflush(stdout) != 0 || ferror(stdout))) {
        warn_once("cannot write the output: %s", strerror(errno));
        status = arguments.checks ? VERDICT_UNKNOWN : EXIT_FAILURE;
    }
    warnings_print();
    return status < 0 ? EXIT_NO_DATA : status;
}
