#include "plugin/usage/accounts.h"

#include "plugin/schema/name.h"

#include <stdlib.h>
#include <string.h>

static struct account **bucket_of(const struct book *book, const char *name) {
    return &book->buckets[text_hash(name) % book->bucket_count];
}

struct account *book_find(const struct book *book, const char *name) {
    struct account *account = book->bucket_count ? *bucket_of(book, name) : NULL;
    while (account && strcmp(account->name, name) != 0)
        account = account->next;
    return account;
}

static void file(struct book *book, struct account *account) {
    struct account **bucket = bucket_of(book, account->name);
    account->next = *bucket;
    *bucket = account;
}

static bool grow(struct book *book) {
    struct book old = *book;
    size_t count = 2 * old.bucket_count + 15;
    struct account **buckets = calloc(count, sizeof(struct account *));
    if (!buckets)
        return false;
    book->buckets = buckets;
    book->bucket_count = count;
    for (size_t i = 0; i < old.bucket_count; i++)
        for (struct account *account = old.buckets[i], *next; account; account = next) {
            next = account->next;
            file(book, account);
        }
    free(old.buckets);
    return true;
}

struct account *book_add(struct book *book, const char *name, struct account *owner) {
    if (book->size == book->bucket_count && !grow(book))
        return NULL;
    size_t size = strlen(name) + 1;
    struct account *account = calloc(1, sizeof *account + size);
    if (!account)
        return NULL;
    memcpy(account->name, name, size);
    account->reserved = name_is_reserved(name);
    account->owner = account->reserved ? NULL : owner;
    if (account->owner)
        owner->owned[book->kind]++;
    book->size++;
    book->counted += !account->reserved;
    file(book, account);
    return account;
}

void book_sweep(struct book *book, account_visit *keep, void *context) {
    for (size_t i = 0; i < book->bucket_count; i++)
        for (struct account **link = &book->buckets[i], *account; (account = *link);) {
            if (keep && keep(account, context)) {
                link = &account->next;
                continue;
            }
            *link = account->next;
            if (account->owner)
                account->owner->owned[book->kind]--;
            book->size--;
            book->counted -= !account->reserved;
            buffer_free(&account->facts);
            free(account);
        }
}

void book_free(struct book *book) {
    book_sweep(book, NULL, NULL);
    free(book->buckets);
    *book = (struct book){.kind = book->kind};
}
