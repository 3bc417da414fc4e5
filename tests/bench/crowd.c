/* crowd asleep|awake: 2,000 processes with 50 to 1,000 open files each, which last until
 * this one is ended. It prints the first eight PIDs once all are there. Awake, each runs once
 * a second. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define PROCESSES 2000
#define LEAST_FILES 50
#define MOST_FILES 1000

static _Noreturn void live(int files, int ready, int period_ms) {
    const int kinds[] = {open("/dev/null", O_RDONLY), socket(AF_UNIX, SOCK_STREAM, 0), ready};
    int last = 0;
    while (last >= 0 && last < files - 1)
        last = dup(kinds[last % 3]);
    char done = (char)(last >= 0);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || write(ready, &done, 1) != 1)
        _exit(1);
    for (;;)
        poll(NULL, 0, period_ms);
}

int main(int argc, char **argv) {
    int ready[2];
    if (argc != 2 || pipe(ready) != 0)
        return 2;
    int period_ms = strcmp(argv[1], "asleep") == 0 ? -1 : 1000;
    for (int i = 0; i < PROCESSES; i++) {
        int files = LEAST_FILES + i * 389 % (MOST_FILES - LEAST_FILES + 1);
        char done = 0;
        pid_t child = fork();
        if (child == 0)
            live(files, ready[1], period_ms);
        if (child < 0 || read(ready[0], &done, 1) != 1 || !done) {
            perror("cannot start the crowd");
            return 1;
        }
        if (i < 8)
            printf("%d ", child);
    }
    puts("");
    fflush(stdout);
    pause();
}
