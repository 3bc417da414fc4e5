#include "cli/model/use/names.h"

#include "plugin/schema/name.h"

#include <string.h>

static void rename_account(struct use_history *history, const char *name) {
    for (size_t i = 0; name != history->account && i < history->span_count; i++)
        if (history->spans[i].account == history->account)
            history->spans[i].account = name;
    history->account = name;
}

static bool is_spelled(const char *name, const char *safe) {
    char spelled[NAME_SIZE];
    name_field(spelled, "", name);
    return strcmp(spelled, safe) == 0;
}

/* A run that goes on across the upgrade tells whose it is, even if two names are spelled alike. */
static void name_by_run(struct use_history *old, const struct use_history *history) {
    if (is_spelled(history->user, old->user))
        old->user = history->user;
    if (is_spelled(history->account, old->account)) {
        rename_account(old, history->account);
        old->has_true_account = true;
    }
}

static void name_by_runs(struct host_use *use) {
    struct use_history *end = use->histories + use->count;
    int64_t upgraded = 0;
    for (const struct use_history *it = use->histories; it < end; it++)
        if (!*it->writer)
            upgraded = later(upgraded, it->run);
    for (const struct use_history *it = use->histories; it < end; it++) {
        if (!*it->writer || !it->run || it->run > upgraded)
            continue;
        for (struct use_history *old = use->histories; old < end; old++)
            if (old->run == it->run && !*old->writer && strcmp(old->job, it->job) == 0)
                name_by_run(old, it);
    }
}

/* While the user directory is down, a plugin that was just upgraded knows only the old spelling. */
static bool has_true_user(const struct use_history *history) {
    const char *last = strrchr(history->user, '_');
    uint64_t uid;
    bool ends_in_uid = last && text_u64(last + 1, UINT32_MAX, &uid) && (double)uid == history->uid;
    return *history->writer && !ends_in_uid;
}

void use_name_owners(struct host_use *use) {
    if (!use->count)
        return;
    struct use_history *end = use->histories + use->count;
    for (const struct use_history *it = use->histories; it < end; it++) {
        pods_note(&use->pods, it->job, it->account, it->name);
        if (has_true_user(it))
            spellings_learn(use->spellings, NAME_OF_USER, it->user, it->uid);
        if (*it->writer)
            spellings_learn(use->spellings, NAME_OF_ACCOUNT, it->account, UNKNOWN);
    }
    name_by_runs(use);
    for (struct use_history *it = use->histories; it < end; it++) {
        if (!has_true_user(it) && !name_is_reserved(it->user))
            it->user = spellings_find(use->spellings, NAME_OF_USER, it->user);
        if (!*it->writer && !it->has_true_account)
            rename_account(it, spellings_find(use->spellings, NAME_OF_ACCOUNT, it->account));
    }
}
