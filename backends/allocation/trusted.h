/* Reading a file that says who pays: only when it has changed, and only if no other user could have
 * written it. */
#pragma once

#include "plugin/schema/text.h"

#include <sys/stat.h>

struct trusted_file {
    struct stat seen;
    const char *problem; /* why it is not used; whoever parses it may set this too */
    int error;           /* of a read that is to be tried again */
    bool told;
};

/* Takes the file's lstat. True if the file has changed; `text` then has its bytes, unless there is
 * a problem. A problem is logged when it is met a second time, since a writer may be at work. */
bool trusted_read(struct trusted_file *file, const char *path, const struct stat *now, size_t limit,
                  struct buffer *text);

/* NULL if no other user can write this file or folder, and else what is wrong with it. */
const char *trusted_writers(const struct stat *file);
bool trusted_is_unchanged(const struct stat *a, const struct stat *b);
