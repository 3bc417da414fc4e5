#include "backends/process/users.h"

#include "backends/backend.h"
#include "plugin/schema/thread.h"

#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_USERS 1024
#define MAX_WORKERS 4 /* so that one lookup that hangs does not hold up the other users */
#define ENTRY_BYTES (64U << 10)
#define NAME_LIFE_NS (3600 * SECOND_NS)
#define HUNG_NS (5 * SECOND_NS)
#define FIRST_RETRY_NS SECOND_NS
#define LAST_RETRY_NS (30 * SECOND_NS)

/* A question to the directory, and its answer. */
static struct user {
    bool by_name; /* `name` is the question, and else `uid` is */
    uint32_t uid;
    char name[TRUE_NAME_SIZE];
    bool urgent, answered, found;
    enum { IDLE, QUEUED, ASKING } state;
    uint64_t queued_ns, expires_ns, retry_ns, used_ns;
} users[MAX_USERS];

static size_t count, workers;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t settled; /* made with the first user */

/* A directory that is down often says that there is no such user, so that counts as a failure. */
static void settle(struct user *user, const struct passwd *entry) {
    if (entry && user->by_name)
        user->uid = entry->pw_uid;
    else if (entry)
        true_name_copy(user->name, entry->pw_name);
    user->found |= entry != NULL;
    user->answered = true;
    user->state = IDLE;
    user->retry_ns =
        entry ? 0 : min_u64(max_u64(2 * user->retry_ns, FIRST_RETRY_NS), LAST_RETRY_NS);
    user->expires_ns = now_ns() + (entry ? NAME_LIFE_NS : user->retry_ns);
}

static bool asks_for(const struct user *user, uint32_t uid, const char *name) {
    return user->by_name ? strcmp(user->name, name) == 0 : user->uid == uid;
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
    while (!error && !asks_for(user, entry.pw_uid, entry.pw_name));
    settle(user, error ? NULL : found);
    fclose(file);
    return true;
}

static bool goes_before(const struct user *user, const struct user *other) {
    return user->urgent == other->urgent ? user->queued_ns < other->queued_ns : user->urgent;
}

static struct user *next_queued(void) {
    struct user *next = NULL;
    for (struct user *user = users; user < users + count; user++)
        if (user->state == QUEUED && (!next || goes_before(user, next)))
            next = user;
    return next;
}

/* Nothing else changes the question of a user who is being asked for. */
static void *work(void *unused) {
    (void)unused;
    char *bytes = malloc(ENTRY_BYTES);
    pthread_mutex_lock(&lock);
    for (struct user *user; (user = next_queued());) {
        struct passwd entry, *found = NULL;
        user->state = ASKING;
        pthread_mutex_unlock(&lock);
        if (bytes && user->by_name)
            getpwnam_r(user->name, &entry, bytes, ENTRY_BYTES, &found);
        else if (bytes)
            getpwuid_r(user->uid, &entry, bytes, ENTRY_BYTES, &found);
        pthread_mutex_lock(&lock);
        settle(user, found);
        pthread_cond_broadcast(&settled);
    }
    workers--;
    pthread_mutex_unlock(&lock);
    free(bytes);
    return NULL;
}

static void start_worker(void) {
    pthread_t thread;
    if (workers < MAX_WORKERS && thread_start(&thread, work, NULL) == 0) {
        pthread_detach(thread);
        workers++;
    }
}

static void await_answer(const struct user *user, uint64_t *patience_ns) {
    uint64_t until_ns = now_ns() + *patience_ns;
    struct timespec until = to_timespec(until_ns);
    while (!user->answered && pthread_cond_timedwait(&settled, &lock, &until) == 0)
        continue;
    *patience_ns = until_ns - min_u64(now_ns(), until_ns);
}

/* A user who was found is kept for longer, so that a flood of nameless uids costs nobody a name. */
static uint64_t kept_until(const struct user *user) {
    if (user->state == ASKING)
        return UINT64_MAX;
    return user->used_ns + (user->found ? NAME_LIFE_NS : 0);
}

static struct user *find_user(const struct user *question) {
    struct user *spare = users;
    for (struct user *user = users; user < users + count; user++) {
        if (user->by_name == question->by_name && asks_for(user, question->uid, question->name))
            return user;
        if (kept_until(user) < kept_until(spare))
            spare = user;
    }
    if (count < MAX_USERS)
        spare = &users[count++];
    *spare = *question;
    return spare;
}

/* Replaces the question with what is known. */
static bool ask(struct user *question, uint64_t *patience_ns) {
    pthread_mutex_lock(&lock);
    if (!count)
        condition_init(&settled);
    struct user *user = find_user(question);
    user->used_ns = now_ns();
    bool due = user->state == IDLE && user->used_ns >= user->expires_ns && !ask_file(user);
    if (due) {
        user->state = QUEUED;
        user->queued_ns = user->used_ns;
        user->urgent = question->urgent && !user->answered;
    }
    if (user->state == QUEUED)
        start_worker();
    if (due)
        await_answer(user, patience_ns);
    *question = *user;
    pthread_mutex_unlock(&lock);
    return question->answered || question->used_ns - question->queued_ns >= HUNG_NS;
}

static bool ask_name(struct user user, char *name, size_t size, uint64_t *patience_ns) {
    bool known = ask(&user, patience_ns);
    text_copy(name, size, user.name);
    return known;
}

bool user_name(uint32_t uid, char *name, size_t size, uint64_t *patience_ns) {
    return ask_name((struct user){.uid = uid, .urgent = true}, name, size, patience_ns);
}

bool user_name_in_turn(uint32_t uid, char *name, size_t size, uint64_t *patience_ns) {
    return ask_name((struct user){.uid = uid}, name, size, patience_ns);
}

bool user_id(const char *name, uint32_t *uid, uint64_t *patience_ns) {
    struct user user = {.by_name = true, .uid = NO_UID, .urgent = true};
    text_copy(user.name, sizeof user.name, name);
    bool known = ask(&user, patience_ns);
    *uid = user.uid;
    return known;
}
