/* A CUDA program with one way of using the API for each word. Every way prints a checksum of
 * results that depend on all of its steps, so a replay that misses a step cannot reproduce them. */
#ifndef TWINBENCH_TESTS_WAYS_H
#define TWINBENCH_TESTS_WAYS_H

#include <cuda.h>
#include <cuda_runtime.h>

enum { ITEMS = 256, BYTES = ITEMS * sizeof(unsigned) };

struct Way {
    Way(const char *word, int launches, void (*run)());
    const char *word;
    int launches;
    void (*run)();
    const Way *next;
};

/* Defines a way, and says how many kernels it runs. */
#define WAY(word, launches)                                                                        \
    static void word();                                                                            \
    static const Way way_##word(#word, launches, word);                                            \
    static void word()

#define CHECK(call) check((int)(call), #call)
void check(int code, const char *call);

/* A driver call, by the name that cuda.h gives it. The program starts without a driver. */
#define QUOTED(name) #name
#define DRIVER(name) ((decltype(&name))driver_call(QUOTED(name)))
void *driver_call(const char *name);

void set_values(unsigned *host, unsigned seed, size_t count = ITEMS);
unsigned *new_buffer(unsigned seed, size_t count = ITEMS);
unsigned *new_pinned(unsigned seed, unsigned flags = cudaHostAllocDefault);
cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking);
cudaEvent_t new_event();

void show_host(const void *host, size_t size = BYTES);
void show(const void *device, size_t size = BYTES);

/* Each file's module has its own. No two uses of it commute. */
[[maybe_unused]] static __global__ void mix(unsigned *to, const unsigned *from, unsigned value)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = to[i] * 31 + from[i] + value;
}

#endif
