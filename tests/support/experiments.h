/* Twins that are written in a test, and what the experiments of --explain make of them. */
#ifndef TWINBENCH_TESTS_EXPERIMENTS_H
#define TWINBENCH_TESTS_EXPERIMENTS_H

#include "explain/change.h"
#include "support/case_folder.h"

static Arena arena; /* lasts as long as the program */

#define CUDA(body) "__global__ void k(const float *x, float *y, int n) {" body "}"
#define OPENCL(body) "kernel void k(global const float *x, global float *y, int n) {" body "}"

/* The keys go on from those of each side's section. */
typedef struct {
    const char *cuda, *opencl, *cuda_keys, *opencl_keys;
} Twins;

static inline void read_twins(Twins twins, SideCode pair[2])
{
    const char *keys[] = {twins.cuda_keys ? twins.cuda_keys : "",
                          twins.opencl_keys ? twins.opencl_keys : ""};
    const char *ini =
        arena_printf(&arena,
                     "[values]\nn = int 256\n[buffers]\nx = in float[n] ramp\ny = out "
                     "float[n]\n[verify]\ngeometry = free\n"
                     "[cuda]\nfile = k.cu\n%s%s%s\n[opencl]\nfile = k.cl\n%s%s\n",
                     strstr(keys[0], "call") ? "" : "call = k(x, y, n)\n",
                     strstr(keys[0], "launch") ? "" : "launch = <<<4, 64>>>\n", keys[0],
                     strstr(keys[1], "call") ? "" : "call = k(x, y, n)\n", keys[1]);
    Case model = case_folder_load(ini, twins.cuda ? twins.cuda : CUDA(""),
                                  twins.opencl ? twins.opencl : OPENCL(""), &arena);
    for (size_t i = 0; i < 2; i++) {
        pair[i] = (SideCode){API_NAMES[i], .side = side_copy(&model.sides[i], &arena)};
        side_code_read(&pair[i], &arena);
    }
}

static inline Change change_of(const SideCode pair[2], size_t side, const Experiment *experiment)
{
    Change change = {&arena, &pair[side], &pair[1 - side], .subject = experiment->subject,
                     .is_slower = true};
    change_propose(&change, experiment->propose);
    return change;
}

static inline const char *text_of(const char *path)
{
    Text text = {0};
    Error error;
    assert_ok(file_read(path, SIZE_MAX, &text, &error));
    return text_finish(&text, &arena);
}

/* Each experiment's name and side, and then the launch, flags and text that it leaves. */
static inline const char *all_changes(Twins twins)
{
    SideCode pair[2];
    Text text = {0};
    read_twins(twins, pair);
    Experiments experiments = experiments_for(pair, &arena);
    for (size_t i = 0; i < 2 * experiments.count; i++) {
        Change change = change_of(pair, i % 2, &experiments.items[i / 2]);
        if (change.own_fact)
            text_printf(&text, "[%s, %s]", experiments.items[i / 2].name, API_NAMES[i % 2]);
        if (!change.action)
            continue;
        const Step *step = change.kernels.items[0];
        text_printf(&text, " %s; %s; %s\n", launch_format(&step->call.launch).text,
                    strings_join(&step->source->flags, " ", &arena),
                    change.files.count ? text_of(change.files.items[0]) : "");
    }
    return text_finish(&text, &arena);
}

static inline void assert_change(Twins twins, const char *experiment, const char *part)
{
    const char *changes = all_changes(twins);
    assert_contains(changes, experiment);
    assert_contains(strstr(changes, experiment), part);
}

static inline void assert_none(Twins twins)
{
    assert_string_equal(all_changes(twins), "");
}

#endif
