/* Reading sysfs and /proc under SysRoot. Failures are negative errno values. A folder may itself be
 * such a failure, which then is the result. Nothing stays open between reads. */
#pragma once

#include "plugin/schema/sample.h"

#include <dirent.h>
#include <sys/types.h>

#define SYSFS_PAGE 4096

/* If set, it is told of each name before that is opened with these flags of open(). */
extern void (*sysfs_observer)(int folder, const char *name, int flags);

/* Opens a folder, named from the root: "sys/class/drm/%s". */
int sysfs_folder(const char *format, ...) PRINTF_LIKE(1);
int sysfs_subfolder(int folder, const char *name);
void sysfs_close(int folder);

/* Calls `visit` for each entry that is not hidden. */
typedef void sysfs_visit(int folder, const char *name, void *context);
int sysfs_each(int folder, const char *name, sysfs_visit *visit, void *context);

/* Whether the folder has more entries than `most`. It reads no further than that takes. */
bool sysfs_has_more(int folder, const char *name, size_t most);

bool sysfs_exists(int folder, const char *name);
/* For a file that takes more than one read(). The caller closes it. */
int sysfs_open(int folder, const char *name);

/* One read(), since each takes a new sample in the driver. */
ssize_t sysfs_bytes(int folder, const char *name, void *bytes, size_t size);
/* Without its last newline. A file that lacks one was cut short: -EBADMSG. Empty: -ENODATA. */
int sysfs_text(int folder, const char *name, char *text, size_t size);
/* A decimal number and nothing else. */
int sysfs_number(int folder, const char *name, int64_t *value);
/* The last part of a link's target; empty if it is no link. */
void sysfs_link(int folder, const char *name, char *target, size_t size);
/* What a kernel module gives as its version; empty if nothing. */
void sysfs_module_version(const char *module, char version[INFO_SIZE]);

enum status sysfs_status(int error);

/* The value of the line that starts with `key`, in text that sysfs_text gave. */
bool sysfs_line(const char *text, const char *key, char *value, size_t size);
