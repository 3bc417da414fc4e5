/* amdgpu-load ROOT CARDS: keeps stand-in AMD cards under the script's load until it is ended.
 * The script key kfd gives the PIDs of ROCm processes, with commas between: 0.kfd=4242,4243. */
#include "tests/sim/amdgpu.h"
#include "tests/sim/script.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: amdgpu-load ROOT CARDS\n", stderr);
        return 2;
    }
    for (;; poll(NULL, 0, 50)) {
        script_load();
        for (unsigned index = 0; index < strtoul(argv[2], NULL, 10); index++) {
            int wave = 5 + (int)index;
            struct sim_card card = {.index = index,
                                    .kfd = script_text((int)index, "kfd"),
                                    .load = script_load_level(wave),
                                    .watts = 140 + 580 * script_load_level(wave),
                                    .joules = script_joules(wave, 140, 720),
                                    .ticks = (unsigned)(unsigned long)(script_time() * 1000)};
            if (!sim_card_write(argv[1], &card)) {
                perror(argv[1]);
                return 1;
            }
        }
    }
}
