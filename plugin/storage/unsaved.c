#include "plugin/storage/unsaved.h"

#include "plugin/storage/files.h"
#include "plugin/storage/state.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Every user may make files there. None can remove ours, or take a name that is drawn by lot. */
static bool is_ours(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
           file_is_private(&status);
}

/* There are two only after a kill in unsaved_keep. The later one's totals were not sent then. */
static void take_file(struct unsaved *unsaved, const char *path, struct buffer *text) {
    if (unsaved->whole) {
        unlink(path);
        return;
    }
    unsaved_clear(unsaved);
    text_copy(unsaved->path, sizeof unsaved->path, path);
    unsaved->whole = !buffer_read_file(text, path, MAX_STATE_BYTES) && state_is_whole(text);
    if (!unsaved->whole)
        buffer_free(text);
}

void unsaved_open(struct unsaved *unsaved, const char *state_path, struct buffer *text) {
    char folder[PATH_MAX] = "", pattern[NAME_SIZE];
    if (*state_path != '/' && !getcwd(folder, sizeof folder))
        *folder = '\0';
    *unsaved = (struct unsaved){.whole = false};
    text_format(unsaved->prefix, sizeof unsaved->prefix, "/dev/shm/collectd-accel-unsaved-%08x%08x",
                text_hash(folder), text_hash(state_path));
    text_format(pattern, sizeof pattern, "%s*", unsaved->prefix);
    glob_t found;
    if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (is_ours(found.gl_pathv[i]))
            take_file(unsaved, found.gl_pathv[i], text);
    globfree(&found);
}

void unsaved_keep(struct unsaved *unsaved, const struct buffer *text) {
    char path[NAME_SIZE];
    text_format(path, sizeof path, "%s.XXXXXX", unsaved->prefix);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0) {
        if (unsaved->whole && truncate(unsaved->path, 0) != 0)
            unsaved_clear(unsaved);
        unsaved->whole = false;
        return;
    }
    bool whole = text && text->length && !text->failed && buffer_write(text, fd);
    close(fd);
    unsaved_clear(unsaved);
    text_copy(unsaved->path, sizeof unsaved->path, path);
    unsaved->whole = whole;
}

void unsaved_clear(struct unsaved *unsaved) {
    if (*unsaved->path)
        unlink(unsaved->path);
    *unsaved->path = '\0';
    unsaved->whole = false;
}
