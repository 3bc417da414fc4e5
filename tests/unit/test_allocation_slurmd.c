/* Which GPU conf/slurm-hook takes a number for, against the list that a real `slurmd -G` prints.
 * What AutoDetect finds is told to slurmd in fake_gpus.conf, which Slurm reads for its own tests.
 */
#include "tests/support/test.h"

#include <ctype.h>

#define A100 "NVIDIA A100-SXM4-80GB"
#define A10 "NVIDIA A10"
#define T4 "Tesla T4"
#define GPUS 4
#define NVML "AutoDetect=nvml\n"

/* In the order of the bus. */
struct node {
    const char *models[GPUS];
    int minors[GPUS];
};

static const struct node alike = {{A100, A100, A100, A100}, {2, 3, 0, 1}};
static const struct node mixed = {{A100, T4, A100, T4}, {3, 2, 0, 1}};
static const struct node similar = {{A10, A100, T4, A10}, {1, 3, 0, 2}};

#define TWO_TYPES "Name=gpu Type=a100 File=/dev/nvidia[0-2]\nName=gpu Type=t4 File=/dev/nvidia3"

static const struct layout {
    const char *gres, *gres_conf;
    const struct node *node;
} layouts[] = {
    {"gpu:4", "Name=gpu File=/dev/nvidia[0-3]", &alike},
    {"gpu:2", "Name=gpu File=/dev/nvidia[0-3]", &alike},
    {"gpu", "Name=gpu File=/dev/nvidia2", &alike},
    {"gpu:4", "Name=gpu File=/dev/nvidia[2-3,0-1]", &alike},
    {"gpu:3", "Name=gpu File=/dev/nvidia3,/dev/nvidia[0-1]", &alike},
    {"gpu:4", TWO_TYPES, &mixed},
    {"gpu:t4:1,gpu:a100:3", TWO_TYPES, &mixed},
    {"gpu:t4,gpu:a100:3", TWO_TYPES, &mixed},
    {"gpu:t4:no_consume:1,gpu:a100:no_consume:3", TWO_TYPES, &mixed},
    {"gpu:no_consume:4", TWO_TYPES, &mixed},
    {"gpu:a100:1,gpu:t4:1,gpu:a100:2", TWO_TYPES, &mixed},
    {"gpu:a100:2,gpu:t4:1", TWO_TYPES, &mixed},
    {"gpu:T4:1,gpu:A100:3", TWO_TYPES, &mixed},
    {"gpu:t4:1(S:1),gpu:a100:3(S:0,1)", TWO_TYPES, &mixed},
    {"gpu:a100:0,gpu:t4:1", TWO_TYPES, &mixed},
    {"nic:1,gpu:t4:1,gpu:a100:3", "Name=nic File=/dev/nic0\n" TWO_TYPES, &mixed},
    {"gpu:4", "NodeName=gpu07 Name=gpu File=/dev/nvidia[0-1]\nName=gpu File=/dev/nvidia[2-3]",
     &alike},
    {"gpu:a:2,gpu:b:2",
     "NodeName=gpu[01-09] Name=gpu Type=a File=/dev/nvidia0\nName=gpu Type=b "
     "File=/dev/nvidia[1-2]\n"
     "Name=gpu Type=a File=/dev/nvidia3",
     &alike},
    {"gpu:2",
     "NodeName=gpu[1-9] Name=gpu File=/dev/nvidia[0-1]\n"
     "NodeName=a,gpu[05-08] Name=gpu File=/dev/nvidia[2-3]",
     &alike},
    {"gpu:2", "Name=gpu File=/dev/nvidia0 Links=0,-1\nName=gpu File=/dev/nvidia1 Links=-1,0",
     &alike},
    {"gpu:3", "Name=gpu File=/dev/nvidia1\nInclude more.conf\nName=gpu File=/dev/nvidia0", &alike},
    {"gpu:2", "# a node\r\nname = gpu \\\r\n  files=\"/dev/nvidia[1,3]\" # not 0\r", &alike},
    {"gpu:2", "Name=gpu MultipleFiles=/dev/nvidia2,/dev/other0\nName=gpu File=/dev/nvidia0",
     &alike},
    {"gpu:2", NVML "NodeName=gpu07 AutoDetect=off Name=gpu File=/dev/nvidia[1-2]", &alike},
    {"gpu:4", NVML, &alike},
    {"gpu:a100:4", "NodeName=gpu07 AutoDetect=NVML", &alike},
    {"gpu:3", NVML, &alike},
    {"gpu:a100:2", NVML, &alike},
    {"gpu:2", NVML, &mixed},
    {"gpu:t4:2", NVML, &mixed},
    {"gpu:t4:2,gpu:a100:2", NVML, &mixed},
    {"gpu:t4,gpu:a100-sxm4", NVML, &mixed},
    {"gpu:a10:2,gpu:a100:1", NVML, &similar},
    {"gpu:a10:2", NVML, &similar},
    {"gpu:nvidia:3", NVML, &similar},
    {"gpu:2", NVML "Name=gpu File=/dev/nvidia[1-2]", &alike},
    {"gpu:4", NVML "Name=gpu File=/dev/nvidia3", &alike},
    {"gpu:t4:2,gpu:a100:2", NVML "Name=gpu Type=t4 File=/dev/nvidia[1-2]", &mixed},
    {"gpu:a100:4", NVML "Name=gpu Type=a100 File=/dev/nvidia[0-3]", &alike},
    {"gpu:big:4", NVML "Name=gpu Type=big File=/dev/nvidia[0-3]", &alike},
    {"gpu:a100:2", NVML "Name=gpu Type=a100 File=/dev/nvidia[1-2]", &alike},
    {"gpu:t4:1,gpu:a100:1", NVML "Name=gpu Type=t4 Count=1\nName=gpu Type=a100", &mixed},
};

static void describe_node(const struct node *node) {
    const char *detected = "";
    for (int i = 0; i < GPUS; i++) {
        char *type = format("%s", node->models[i]);
        for (char *at = type; *at; at++)
            *at = (char)(*at == ' ' ? '_' : tolower(*at));
        const char *links[GPUS] = {"-1,0,0,0", "0,-1,0,0", "0,0,-1,0", "0,0,0,-1"};
        detected = format("%s%s|1|0|%s|/dev/nvidia%d\n", detected, type, links[i], node->minors[i]);
        write_file(scratch("root/proc/driver/nvidia/gpus/0000:0%d:00.0/information", i),
                   "Model: \t\t %s\nDevice Minor: \t %d\n", node->models[i], node->minors[i]);
    }
    write_file(scratch("etc/fake_gpus.conf"), "%s", detected);
}

static void configure(const struct layout *layout, const char *nodes) {
    describe_node(layout->node);
    write_file(scratch("etc/slurm.conf"),
               "ClusterName=lab\nSlurmctldHost=localhost(127.0.0.1)\nGresTypes=gpu,nic\n"
               "SelectType=select/cons_tres\nProctrackType=proctrack/pgid\n"
               "SlurmdSpoolDir=%s\n%s\n",
               scratch("spool"), nodes);
    write_file(scratch("etc/gres.conf"), "%s\n", layout->gres_conf);
    write_file(scratch("etc/more.conf"), "Name=gpu File=/dev/nvidia3\n");
    if (!strcasestr(layout->gres_conf, "=nvml") || strstr(layout->gres_conf, "=off"))
        REQUIRE(unlink(scratch("etc/fake_gpus.conf")) == 0);
}

/* The minors in its list, as "2301". It wants the device files to exist, so it gets a copy of the
 * configuration in which they lie in the scratch folder. */
static char *slurms_list(const char *options) {
    const char *ranges =
        try_run("cd %s; rm -rf copy; cp -r etc copy; sed -i \"s,/dev/,$PWD/dev/,g\" copy/*; "
                "mkdir -p dev; touch dev/{nvidia{0..3},nic0,other0}; "
                "PATH=$PATH:/usr/sbin slurmd -G -N gpu07 -f $PWD/copy/slurm.conf %s 2>&1 | "
                "grep 'Gres Name=gpu' | grep -oE '/nvidia(\\[[^]]*]|[0-9])' | tr -cd 0-9-",
                scratch("."), options);
    char *list = format("%s", "");
    for (const char *at = ranges; *at; at++) {
        if (*at != '-')
            list = format("%s%c", list, *at);
        else
            for (int minor = at[-1] + 1; minor < at[1]; minor++)
                list = format("%s%c", list, minor);
    }
    return list;
}

static char *hooks_list(const struct node *node) {
    run("env -i SLURM_SCRIPT_CONTEXT=prolog_slurmd SLURM_JOB_ID=3 SLURM_JOB_USER=carol "
        "SLURMD_NODENAME=gpu07 SLURM_CONF=%s SLURM_JOB_GPUS=0,1,2,3 conf/slurm-hook %s %s",
        scratch("etc/slurm.conf"), scratch("jobs"), scratch("root"));
    char *text = read_file(scratch("jobs/slurm_3")), *list = format("%s", "");
    text_cut(&text, '=');
    for (char *names = text_cut(&text, '\n'); *names;) {
        const char *name = text_cut(&names, ',');
        int minor = text_starts(name, "/dev/nvidia") ? name[strlen("/dev/nvidia")] - '0'
                                                     : node->minors[name[strlen("0000:0")] - '0'];
        list = format("%s%d", list, minor);
    }
    return list;
}

static void compare(const struct layout *layout, const char *expected) {
    const char *found = hooks_list(layout->node);
    if (strcmp(found, expected) != 0)
        give_up(__FILE__, __LINE__, "slurmd lists %s and the hook %s for Gres=%s and\n%s", expected,
                found, layout->gres, layout->gres_conf);
}

static void each_layout_gives_slurms_list(void **state) {
    (void)state;
    for (const struct layout *it = layouts; it < layouts + COUNT_OF(layouts); it++) {
        configure(it, format("NodeName=DEFAULT Gres=%s\nNodeName=gpu[06-07]", it->gres));
        const char *expected = slurms_list("");
        assert_string_not_equal(expected, "");
        compare(it, expected);
    }
}

static void a_dynamic_node_has_the_gres_of_slurmds_arguments(void **state) {
    (void)state;
    const struct layout layout = {"gpu:t4:2,gpu:a100:1", NVML, &mixed};
    const char *options = format("-Z --conf 'Feature=new Gres=%s'", layout.gres);
    configure(&layout, "NodeName=other Gres=gpu:4");
    write_file(scratch("root/proc/70/comm"), "slurmd\n");
    run("printf '%%s\\0' slurmd %s >%s", options, scratch("root/proc/70/cmdline"));
    assert_string_equal(slurms_list(options), "201");
    compare(&layout, "201");
}

/* Gives how many GPUs its Gres= asks for. */
static size_t draw_layout(uint64_t *seed, struct layout *layout, struct node *node) {
    static const char *const models[] = {A100, A10, T4};
    static const char *const types[] = {"a100", "a10", "t4", "nvidia", "big"};
    *node = (struct node){.minors = {0}};
    for (int i = 0; i < GPUS; i++) {
        size_t other = random_below(seed, i + 1);
        node->minors[i] = node->minors[other];
        node->minors[other] = i;
        node->models[i] = models[random_below(seed, COUNT_OF(models))];
    }
    bool detects = random_below(seed, 3), typed = random_below(seed, 4);
    *layout = (struct layout){"nic:0", detects ? NVML : "", node};
    size_t wanted = 0, first = random_below(seed, GPUS);
    for (size_t i = 0; i < GPUS; i++) {
        const char *type = types[random_below(seed, COUNT_OF(types))];
        if (wanted && !random_below(seed, 3))
            continue;
        wanted++;
        layout->gres = format("%s,gpu:%s%s1", layout->gres, typed ? type : "", typed ? ":" : "");
        if (!detects || random_below(seed, 2))
            layout->gres_conf = format(
                "%s%sName=gpu Type=%s File=/dev/nvidia%zu\n", layout->gres_conf,
                random_below(seed, 2) ? "NodeName=gpu07 " : "", type, (first + 3 * i) % GPUS);
    }
    return wanted;
}

/* Slurm drains a node that has fewer GPUs than its Gres=. The hook then names none. */
static void drawn_layouts_give_slurms_list(void **state) {
    (void)state;
    uint64_t seed = 22;
    size_t whole = 0, rounds = 40;
    for (size_t round = 0; round < rounds; round++) {
        struct layout layout;
        struct node node;
        size_t wanted = draw_layout(&seed, &layout, &node);
        configure(&layout, format("NodeName=gpu07 Gres=%s", layout.gres));
        /* It refuses a layout that takes one file twice. */
        const char *expected = slurms_list("");
        whole += strlen(expected) == wanted;
        compare(&layout, strlen(expected) == wanted ? expected : "");
    }
    assert_true(whole >= rounds / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_layout_gives_slurms_list),
        TEST(a_dynamic_node_has_the_gres_of_slurmds_arguments),
        TEST(drawn_layouts_give_slurms_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
