#include "plugin/usage/logins.h"

#include <string.h>

static bool may_be_same(const struct login *a, const struct login *b) {
    if (*a->name && *b->name)
        return strcmp(a->name, b->name) == 0;
    return !a->has_uid || !b->has_uid || a->uid == b->uid;
}

void login_complete(struct login *login, const struct run *run, struct ledger *ledger) {
    if (*login->name && login->has_uid)
        return;
    bool is_nobody = !*login->name && !login->has_uid; /* as a pod's allocation has */
    if (run && (run->user_given || is_nobody) && may_be_same(login, &run->user)) {
        if (!*login->name)
            text_copy(login->name, sizeof login->name, run->user.name);
        if (!login->has_uid)
            login->uid = run->user.uid;
        login->has_uid |= run->user.has_uid;
    }
    if (login->has_uid == (*login->name != '\0'))
        return;
    /* While the directory is silent, what it said before holds. */
    const struct ledger_row *known = ledger_find_user(ledger, login->name, login->uid);
    if (!known)
        return;
    *login = (struct login){.has_uid = true, .uid = known->uid};
    text_copy(login->name, sizeof login->name, known->true_name ? known->true_name : known->name);
}

/* "_idle" becomes "x_idle", and so that one must become "xx_idle". */
void account_name(char name[TRUE_NAME_SIZE], const char *account) {
    bool looks_reserved = name_is_reserved(account + strspn(account, "x"));
    text_format(name, TRUE_NAME_SIZE, "%s%s", looks_reserved ? "x" : "", account);
}

void login_name(char name[TRUE_NAME_SIZE], const struct login *login) {
    if (!*login->name)
        text_format(name, TRUE_NAME_SIZE, "uid%u", login->uid);
    else if (name_is_reserved(login->name))
        text_format(name, TRUE_NAME_SIZE, "%s_%u", login->name, login->uid);
    else
        text_copy(name, TRUE_NAME_SIZE, login->name);
}

/* The names of series come from the first 63 bytes. False if a byte had to be changed. */
static bool name_safely(char name[NAME_SIZE], const char *true_name) {
    char start[NAME_SIZE];
    text_copy(start, sizeof start, true_name);
    name_field(name, name_is_reserved(start) ? "x" : "", start);
    return strcmp(name, start) == 0;
}

static void name_with_uid(char name[NAME_SIZE], const struct login *login) {
    char start[NAME_SIZE], text[2 * NAME_SIZE];
    text_printable(start, sizeof start, login->name);
    text_format(text, sizeof text, *start ? "%s_%u" : "%suid%u", start, login->uid);
    name_field(name, "", text);
}

/* Version 0.1.0 kept only the series' name, which login_complete then gives for the true one. */
static bool is_old_series_name(const struct ledger_row *row, const struct login *login) {
    const char *last = strrchr(login->name, '_');
    uint64_t uid;
    return row && !row->true_name && last && text_u64(last + 1, UINT32_MAX, &uid) &&
           uid == login->uid;
}

struct ledger_row *login_open_row(struct ledger *ledger, const struct login *login,
                                  bool uid_pending, uint64_t unix_ns) {
    char name[NAME_SIZE], nameless[16];
    if (is_old_series_name(rows_find(&ledger->tables[ROW_USER], login->name), login))
        return ledger_open(ledger, ROW_USER, login->name, NULL, unix_ns);
    bool is_plain = name_safely(name, login->name) && *name && *name != '_';
    if (!is_plain && login->has_uid)
        name_with_uid(name, login);
    else if (!is_plain && uid_pending)
        return ledger_open(ledger, ROW_USER, NAME_UNKNOWN, NULL, unix_ns);
    if (!*login->name) {
        text_format(nameless, sizeof nameless, ":%u", login->uid); /* no login has a colon */
        return ledger_open_for(ledger, ROW_USER, name, nameless, unix_ns);
    }
    struct ledger_row *row = ledger_open_for(ledger, ROW_USER, name, login->name, unix_ns);
    if (row && !row->reserved && login->has_uid) {
        row->has_uid = true;
        row->uid = login->uid;
    }
    return row;
}

struct ledger_row *account_open_row(struct ledger *ledger, const char *account, uint64_t unix_ns) {
    char name[NAME_SIZE];
    name_safely(name, account);
    return ledger_open_for(ledger, ROW_ACCOUNT, name, account, unix_ns);
}
