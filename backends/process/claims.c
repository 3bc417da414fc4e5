#include "backends/process/claims.h"

#include "backends/process/proc.h"

#include <string.h>

#define MAX_CLAIMS 4096

static struct claim {
    uint32_t hash; /* of the job */
    bool fallen;
    uint64_t first_at, last_at; /* reads */
    char job[NAME_SIZE], claimant[NAME_SIZE];
} claims[MAX_CLAIMS];

static size_t count;

static bool is_for(const struct claim *claim, const char *job, uint32_t hash) {
    return claim->hash == hash && strcmp(claim->job, job) == 0;
}

static struct claim *find(const struct cgroup *cgroup) {
    uint32_t hash = text_hash(cgroup->job);
    for (struct claim *claim = claims; claim < claims + count; claim++)
        if (is_for(claim, cgroup->job, hash) && strcmp(claim->claimant, cgroup->claimant) == 0)
            return claim;
    return NULL;
}

/* A claimant with a quarter of a full table gives up a place of its own, so that a flood of names
 * does not make us forget the others'. */
static struct claim *make_room(const char *claimant) {
    if (count < MAX_CLAIMS)
        return &claims[count++];
    struct claim *oldest = claims, *oldest_own = NULL;
    size_t own = 0;
    for (struct claim *claim = claims; claim < claims + count; claim++) {
        if (claim->last_at < oldest->last_at)
            oldest = claim;
        if (strcmp(claim->claimant, claimant) != 0)
            continue;
        own++;
        if (!oldest_own || claim->last_at < oldest_own->last_at)
            oldest_own = claim;
    }
    return own >= MAX_CLAIMS / 4 ? oldest_own : oldest;
}

static struct claim *note(const struct cgroup *cgroup, uint64_t read) {
    struct claim *claim = find(cgroup);
    if (!claim) {
        claim = make_room(cgroup->claimant);
        *claim = (struct claim){.hash = text_hash(cgroup->job), .first_at = read};
        text_copy(claim->job, NAME_SIZE, cgroup->job);
        text_copy(claim->claimant, NAME_SIZE, cgroup->claimant);
    }
    claim->last_at = read;
    return claim;
}

static void note_process(int proc, const char *name, void *read) {
    static char text[PROC_TEXT_SIZE];
    uint64_t pid;
    if (!text_u64(name, INT32_MAX, &pid) ||
        proc_text(proc, (uint32_t)pid, "cgroup", text, sizeof text) <= 0)
        return;
    struct cgroup cgroup;
    cgroup_parse(text, &cgroup);
    if (*cgroup.job && !cgroup.only_for_guests)
        note(&cgroup, *(const uint64_t *)read);
}

static bool beats(const struct claim *rival, const struct claim *claim) {
    if (rival == claim || !is_for(rival, claim->job, claim->hash))
        return false;
    return !*rival->claimant || rival->first_at <= claim->first_at;
}

bool claim_stands(int proc, const struct cgroup *cgroup, uint64_t read) {
    static uint64_t searched_at;
    if (!*cgroup->job)
        return true;
    /* The true owner may be on a later device, on another backend's, or on none. */
    if (*cgroup->claimant && searched_at != read && !find(cgroup)) {
        searched_at = read;
        sysfs_each(proc, ".", note_process, &read);
    }
    struct claim *claim = note(cgroup, read);
    for (size_t i = 0; *claim->claimant && !claim->fallen && i < count; i++)
        claim->fallen = beats(&claims[i], claim);
    return !claim->fallen;
}
