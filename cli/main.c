#include "cli/views.h"

#include <locale.h>

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    struct arguments arguments;
    struct tree tree;
    int status = arguments_parse(&arguments, argc, argv);
    if (status < 0 && tree_open(&tree, arguments.dir, arguments.host)) {
        status = view_status(&tree, &arguments);
        tree_close(&tree);
    }
    fflush(stdout);
    complaints_print();
    return status < 0 ? EXIT_NO_DATA : status;
}
