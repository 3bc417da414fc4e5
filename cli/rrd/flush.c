#include "cli/rrd/flush.h"

#include "plugin/schema/name.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define PATIENCE_S 3
/* No cache holds a value for this long. */
#define LONG_ENDED_S 86400

struct peer {
    const char *path, *only;
    FILE *replies; /* NULL once the conversation has failed */
    char reply[256];
    bool is_collectd, ended_too;
    char root[PATH_MAX];
    /* The last file that collectd was asked for and must have news of. */
    char awaited[PATH_MAX];
    int64_t awaited_updated;
};

static void hang_up(struct peer *peer, const char *why) {
    if (why)
        warn_once("cannot flush through %s: %s", peer->path, why);
    if (peer->replies)
        fclose(peer->replies);
    peer->replies = NULL;
}

static void dial(struct peer *peer) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct timeval patience = {.tv_sec = PATIENCE_S};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    errno = ENAMETOOLONG;
    if (text_format(address.sun_path, sizeof address.sun_path, "%s", peer->path) &&
        connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        peer->replies = fdopen(fd, "r");
    if (!peer->replies) {
        hang_up(peer, strerror(errno));
        close(fd);
    }
}

/* Both answer with a number and a message, then that many more lines. Negative is a refusal. */
static long ask(struct peer *peer, const char *before, const char *name, const char *after) {
    char line[2 * PATH_MAX + 100], *end;
    text_copy(line, sizeof line, before);
    size_t length = strlen(line);
    for (; *name; name++) {
        if (strchr("\\\" ", *name))
            line[length++] = '\\';
        line[length++] = *name;
    }
    text_format(line + length, sizeof line - length, "%s\n", after);
    if (!peer->replies)
        return -1;
    bool heard = send(fileno(peer->replies), line, strlen(line), MSG_NOSIGNAL) > 0 &&
                 fgets(peer->reply, sizeof peer->reply, peer->replies);
    long status = heard ? strtol(peer->reply, &end, 10) : -1;
    heard = heard && end != peer->reply && status < 1000;
    for (long more = status + !strchr(peer->reply, '\n'); heard && more > 0; more--)
        heard = fgets(line, sizeof line, peer->replies);
    peer->reply[strcspn(peer->reply, "\n")] = '\0';
    if (!heard)
        hang_up(peer, "it does not answer as collectd's unixsock or rrdcached would");
    return heard ? status : -1;
}

static void flush_file(struct peer *peer, const char *identifier, int64_t updated) {
    char path[PATH_MAX];
    bool recent = time(NULL) - updated < LONG_ENDED_S;
    /* A newline in a name would start a command of its own. */
    if (strpbrk(identifier, "\r\n") || strpbrk(peer->root, "\r\n") ||
        !text_format(path, sizeof path, "%s/%s.rrd", peer->root, identifier))
        return;
    if (!peer->is_collectd) {
        if (ask(peer, "FLUSH ", path, "") < 0 && peer->replies)
            hang_up(peer, peer->reply);
        return;
    }
    bool alive = ask(peer, "GETVAL \"", identifier, "\"") >= 0;
    if (alive || (peer->ended_too && recent))
        ask(peer, "FLUSH plugin=rrdtool plugin=rrdcached identifier=\"", identifier, "\"");
    if (alive) {
        text_copy(peer->awaited, sizeof peer->awaited, path);
        peer->awaited_updated = updated;
    }
}

static void flush_folder(struct peer *peer, const struct folder *root, const char *name) {
    struct folder folder;
    if (!folder_open(&folder, root, "", name))
        return;
    struct names files = folder_list(&folder, "", ".rrd");
    for (size_t i = 0; i < files.count && peer->replies; i++) {
        struct rrd rrd;
        char identifier[4 * FILE_NAME_SIZE];
        text_format(identifier, sizeof identifier, "%s/%s", name, files.items[i]);
        if (fnmatch(peer->only, strchr(identifier, '/') + 1, FNM_EXTMATCH) != 0 ||
            !folder_rrd(&folder, "", files.items[i], &rrd))
            continue;
        rrd_release(&rrd);
        if (time(NULL) - rrd.updated > rrd.step_s)
            flush_file(peer, identifier, rrd.updated);
    }
    free(files.items);
    folder_close(&folder);
}

/* collectd answers once a file is queued, and writes its queue in order. */
static void await_writes(const struct peer *peer) {
    struct rrd rrd;
    uint64_t deadline_ns = now_ns() + PATIENCE_S * SECOND_NS;
    while (*peer->awaited && now_ns() < deadline_ns &&
           !rrd_open_at(&rrd, AT_FDCWD, peer->awaited)) {
        rrd_release(&rrd);
        if (rrd.updated != peer->awaited_updated)
            return;
        poll(NULL, 0, 10);
    }
}

void flush_hosts(const char *socket_path, const struct folder *root, struct names hosts,
                 const char *only, bool ended_too) {
    struct peer peer = {.path = socket_path + (text_starts(socket_path, "unix:") ? 5 : 0),
                        .only = only,
                        .ended_too = ended_too};
    if (!realpath(root->path, peer.root))
        return;
    dial(&peer);
    peer.is_collectd = ask(&peer, "HELP", "", "") < 0;
    for (size_t i = 0; i < hosts.count && peer.replies; i++) {
        struct folder host;
        if (!folder_open(&host, root, "", hosts.items[i]))
            continue;
        struct names entries = folder_list(&host, PLUGIN_DEVICE, "");
        for (size_t j = 0; j < entries.count; j++) {
            char name[3 * FILE_NAME_SIZE];
            text_format(name, sizeof name, "%s/" PLUGIN_DEVICE "%s", hosts.items[i],
                        entries.items[j]);
            flush_folder(&peer, root, name);
        }
        free(entries.items);
        folder_close(&host);
    }
    hang_up(&peer, NULL);
    await_writes(&peer);
}
