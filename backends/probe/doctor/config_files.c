#include "backends/probe/doctor/config_files.h"

#include "plugin/schema/control.h"
#include "plugin/schema/text.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wordexp.h>

#define MOST_BYTES (16U << 20)
#define MOST_DEPTH 8 /* as in collectd */
#define SPACES " \t\r"

struct config_walk {
    struct config_files *files;
    char base_dir[PATH_MAX];
    bool loads_any, has_block;
    int depth;
};

struct statement {
    const char *key;      /* with the "<" or "</" of a block */
    char value[PATH_MAX]; /* the first */
};

static int read_path(struct config_walk *walk, const char *path, const char *filter);

static struct statement parse_statement(char *line) {
    struct statement statement = {.key = line + strspn(line, SPACES)};
    char *key_end = line + (statement.key - line) + strcspn(statement.key, SPACES "\">");
    const char *at = key_end + strspn(key_end, SPACES);
    bool is_quoted = *at == '"';
    const char *ends = is_quoted ? "\"" : SPACES "#>";
    at += is_quoted;
    for (size_t length = 0; *at && !strchr(ends, *at) && length < PATH_MAX - 1; at++) {
        at += *at == '\\' && at[1];
        statement.value[length++] = *at;
    }
    *key_end = '\0';
    return statement;
}

static bool is(const char *word, const char *wanted) {
    return strcasecmp(word, wanted) == 0;
}

// NOLINTBEGIN(misc-no-recursion): files include files, to MOST_DEPTH
static void include(struct config_walk *walk, const char *pattern, const char *filter) {
    wordexp_t paths;
    if (wordexp(pattern, &paths, WRDE_NOCMD) != 0)
        return;
    for (size_t i = 0; i < paths.we_wordc; i++)
        read_path(walk, paths.we_wordv[i], filter);
    wordfree(&paths);
}

static void note_settings(struct config_walk *walk, const char *path) {
    if (!realpath(path, walk->files->settings))
        text_copy(walk->files->settings, PATH_MAX, path);
}

static void read_statements(struct config_walk *walk, const char *path, char *text) {
    char pattern[PATH_MAX] = "", filter[NAME_MAX] = "";
    bool in_block = false;
    while (*text) {
        struct statement it = parse_statement(text_cut(&text, '\n'));
        if (is(it.key, "Include")) {
            include(walk, it.value, "*");
        } else if (is(it.key, "<Include")) {
            text_copy(pattern, sizeof pattern, it.value);
            text_copy(filter, sizeof filter, "*");
        } else if (is(it.key, "Filter")) {
            text_copy(filter, sizeof filter, it.value);
        } else if (is(it.key, "</Include")) {
            include(walk, pattern, filter);
        } else if (is(it.key, "BaseDir")) {
            text_copy(walk->base_dir, PATH_MAX, it.value);
        } else if (is(it.key, "AutoLoadPlugin")) {
            walk->loads_any = is(it.value, "true") || is(it.value, "yes") || is(it.value, "on");
        } else if (is(it.key + (*it.key == '<'), "LoadPlugin") && is(it.value, "accel")) {
            walk->files->loads_plugin = true;
            if (!walk->has_block)
                note_settings(walk, path);
        } else if (is(it.key, "<Plugin") && is(it.value, "accel")) {
            in_block = walk->has_block = true;
            walk->files->loads_plugin |= walk->loads_any;
            note_settings(walk, path);
        } else if (is(it.key, "</Plugin")) {
            in_block = false;
        } else if (in_block && is(it.key, "PauseFile")) {
            text_copy(walk->files->pause_file, PATH_MAX, it.value);
        }
    }
}

static int read_file(struct config_walk *walk, const char *path) {
    struct buffer text = {0};
    int error = buffer_read_file(&text, path, MOST_BYTES);
    if (!error && !*walk->files->settings && strcmp(basename(path), "accel.conf") == 0)
        note_settings(walk, path);
    if (text.length)
        read_statements(walk, path, text.bytes);
    buffer_free(&text);
    return error;
}

/* A folder's files come in order, but for those whose names start with a dot. */
static int read_path(struct config_walk *walk, const char *path, const char *filter) {
    if (walk->depth == MOST_DEPTH)
        return 0;
    walk->depth++;
    struct dirent **entries;
    int error = 0, count = scandir(path, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        char entry[PATH_MAX];
        text_join(entry, sizeof entry, path, '/', entries[i]->d_name);
        if (*entries[i]->d_name != '.')
            read_path(walk, entry, filter);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    else if (fnmatch(filter, basename(path), 0) == 0)
        error = read_file(walk, path);
    walk->depth--;
    return error;
}
// NOLINTEND(misc-no-recursion)

int config_files_read(const char *path, struct config_files *files) {
    *files = (struct config_files){.pause_file = DEFAULT_PAUSE_FILE};
    struct config_walk walk = {.files = files, .base_dir = "/var/lib/collectd"};
    int error = read_path(&walk, path, "*");
    if (*files->pause_file != '/') {
        char relative[PATH_MAX];
        text_copy(relative, sizeof relative, files->pause_file);
        text_join(files->pause_file, PATH_MAX, walk.base_dir, '/', relative);
    }
    return error;
}
