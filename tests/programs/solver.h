/* What solver_opencl and solver_cuda share: their words, and their input. Both launch `scale`, then
 * `diffuse` once a step, then `square` and `total`, and print one sum.
 *
 *   n=4096 steps=20
 *   Faults   kernel     diffuse is wrong at its last element
 *            transfer   only the first half of the weights is uploaded
 *            late=K     diffuse is wrong at element 7, in launch K alone
 *   Correct  rounding   diffuse sums in another order
 *            port       other names, orders and arguments; one pool of memory; a padded launch
 *            extra      one more kernel, on a buffer of its own
 *            fused      square and total are one kernel
 *   Habits   wait, rebuild (OpenCL only), roundtrip: in every step. pinned. slow: a needless loop
 */
#ifndef TWINBENCH_TESTS_SOLVER_H
#define TWINBENCH_TESTS_SOLVER_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP = 64, POOL_ALIGNMENT = 4096 };

typedef struct {
    int n, steps, late;
    bool kernel, transfer, rounding, port, extra, fused, wait, rebuild, roundtrip, pinned, slow;
} Options;

static inline bool read_word(const char *word, const char *name, bool *given)
{
    *given |= strcmp(word, name) == 0;
    return strcmp(word, name) == 0;
}

static inline bool read_number(const char *word, const char *start, int *number)
{
    if (strncmp(word, start, strlen(start)) != 0)
        return false;
    *number = (int)strtol(word + strlen(start), NULL, 10);
    return *number > 0;
}

static inline Options read_options(int argc, char **argv)
{
    Options options;
    memset(&options, 0, sizeof options);
    options.n = 4096;
    options.steps = 20;
    for (int i = 1; i < argc; i++) {
#define IS(name) read_word(argv[i], #name, &options.name)
#define NUMBER(name) read_number(argv[i], #name "=", &options.name)
        if (!(NUMBER(n) || NUMBER(steps) || NUMBER(late) || IS(kernel) || IS(transfer) ||
              IS(rounding) || IS(port) || IS(extra) || IS(fused) || IS(wait) || IS(rebuild) ||
              IS(roundtrip) || IS(pinned) || IS(slow))) {
            fprintf(stderr, "unknown word '%s'\n", argv[i]);
            exit(2);
        }
    }
    return options;
}

/* The field, and after it the weights. */
static inline void fill_input(float *host, int n)
{
    for (int i = 0; i < n; i++) {
        host[i] = (float)(i * 37 % 101 + 1) / 101;
        host[n + i] = 1 + (float)(i % 7) / 8;
    }
}

static inline size_t padded_items(const Options *options, int items)
{
    return (size_t)((items + GROUP - 1) / GROUP + (options->port ? 2 : 0)) * GROUP;
}

/* Where the second field starts in the pool. */
static inline size_t pool_offset(size_t bytes)
{
    return (bytes + POOL_ALIGNMENT - 1) / POOL_ALIGNMENT * POOL_ALIGNMENT;
}

#endif
