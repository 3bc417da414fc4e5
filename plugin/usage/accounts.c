#include "plugin/usage/accounts.h"

#include "plugin/schema/name.h"

#include <stdlib.h>
#include <string.h>

static struct account **bucket_of(const struct account_table *table, const char *name) {
    return &table->buckets[text_hash(name) % table->bucket_count];
}

struct account *accounts_find(const struct account_table *table, const char *name) {
    struct account *account = table->bucket_count ? *bucket_of(table, name) : NULL;
    while (account && strcmp(account->name, name) != 0)
        account = account->next;
    return account;
}

static void insert(struct account_table *table, struct account *account) {
    struct account **bucket = bucket_of(table, account->name);
    account->next = *bucket;
    *bucket = account;
}

static bool grow(struct account_table *table) {
    struct account_table old = *table;
    size_t count = 2 * old.bucket_count + 15;
    struct account **buckets = calloc(count, sizeof(struct account *));
    if (!buckets)
        return false;
    table->buckets = buckets;
    table->bucket_count = count;
    for (size_t i = 0; i < old.bucket_count; i++)
        for (struct account *account = old.buckets[i], *next; account; account = next) {
            next = account->next;
            insert(table, account);
        }
    free(old.buckets);
    return true;
}

struct account *accounts_add(struct account_table *table, const char *name, struct account *owner) {
    if (table->size == table->bucket_count && !grow(table))
        return NULL;
    size_t size = strlen(name) + 1;
    struct account *account = calloc(1, sizeof *account + size);
    if (!account)
        return NULL;
    memcpy(account->name, name, size);
    account->reserved = name_is_reserved(name);
    account->owner = account->reserved ? NULL : owner;
    if (account->owner)
        owner->owned[table->kind]++;
    table->size++;
    table->counted += !account->reserved;
    insert(table, account);
    return account;
}

void accounts_sweep(struct account_table *table, account_visit *keep, void *context) {
    for (size_t i = 0; i < table->bucket_count; i++)
        for (struct account **link = &table->buckets[i], *account; (account = *link);) {
            if (keep && keep(account, context)) {
                link = &account->next;
                continue;
            }
            *link = account->next;
            if (account->owner)
                account->owner->owned[table->kind]--;
            table->size--;
            table->counted -= !account->reserved;
            buffer_free(&account->info_series);
            free(account);
        }
}

void accounts_free(struct account_table *table) {
    accounts_sweep(table, NULL, NULL);
    free(table->buckets);
    *table = (struct account_table){.kind = table->kind};
}
