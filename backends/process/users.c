#include "backends/process/users.h"

#include "backends/backend.h"
#include "plugin/schema/thread.h"

#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_USERS 1024
#define MAX_LOOKUPS 4 /* at once, so that one that hangs does not hold up the other users */
#define ENTRY_BYTES (64U << 10)
#define NAME_LIFE_NS (3600 * SECOND_NS)
#define FAILURE_LIFE_NS (60 * SECOND_NS)

static struct user {
    uint32_t uid;
    bool known, pending;
    uint64_t expires_ns, used_ns;
    char name[64];
} users[MAX_USERS];

static size_t count, lookups;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t answered = PTHREAD_COND_INITIALIZER;

/* A name outlives a failure: a directory that is down often says that there is no such user. */
static void settle(struct user *user, const struct passwd *entry, int error) {
    if (entry)
        text_copy(user->name, sizeof user->name, entry->pw_name);
    user->known |= entry || !error || error == ENOENT || error == ESRCH;
    user->expires_ns = now_ns() + (entry ? NAME_LIFE_NS : FAILURE_LIFE_NS);
}

static bool ask_file(struct user *user) {
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/etc/passwd", settings.sysroot);
    FILE *file = *settings.sysroot ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    static char bytes[ENTRY_BYTES];
    struct passwd entry, *found = NULL;
    int error;
    do
        error = fgetpwent_r(file, &entry, bytes, sizeof bytes, &found);
    while (!error && entry.pw_uid != user->uid);
    settle(user, error ? NULL : found, error);
    fclose(file);
    return true;
}

static void *ask_directory(void *context) {
    struct user *user = context;
    struct passwd entry, *found = NULL;
    char *bytes = malloc(ENTRY_BYTES);
    int error = bytes ? getpwuid_r(user->uid, &entry, bytes, ENTRY_BYTES, &found) : ENOMEM;
    pthread_mutex_lock(&lock);
    settle(user, found, error);
    user->pending = false;
    lookups--;
    pthread_cond_broadcast(&answered);
    pthread_mutex_unlock(&lock);
    free(bytes);
    return NULL;
}

static void start_lookup(struct user *user) {
    pthread_t thread;
    user->pending = thread_start(&thread, ask_directory, user) == 0;
    if (user->pending) {
        pthread_detach(thread);
        lookups++;
    }
}

static void await_lookup(const struct user *user, uint64_t *patience_ns) {
    uint64_t until_ns = now_ns() + *patience_ns;
    struct timespec until = to_timespec(until_ns);
    while (user->pending && !user->known &&
           pthread_cond_clockwait(&answered, &lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
    *patience_ns = until_ns - min_u64(now_ns(), until_ns);
}

/* When the table is full, the user who was asked for longest ago makes room. */
static struct user *find_user(uint32_t uid) {
    struct user *spare = users;
    for (struct user *user = users; user < users + count; user++) {
        if (user->uid == uid)
            return user;
        if (spare->pending || (!user->pending && user->used_ns < spare->used_ns))
            spare = user;
    }
    if (count < MAX_USERS)
        spare = &users[count++];
    *spare = (struct user){.uid = uid};
    return spare;
}

bool user_name(uint32_t uid, char *name, size_t size, uint64_t *patience_ns) {
    pthread_mutex_lock(&lock);
    struct user *user = find_user(uid);
    user->used_ns = now_ns();
    if (!user->pending && user->used_ns >= user->expires_ns && !ask_file(user) &&
        lookups < MAX_LOOKUPS) {
        start_lookup(user);
        await_lookup(user, patience_ns);
    }
    bool known = user->known;
    text_copy(name, size, user->name);
    pthread_mutex_unlock(&lock);
    return known;
}
