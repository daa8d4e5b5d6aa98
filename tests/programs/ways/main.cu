/* usage: ways WORD      With no word, it lists each word with its number of launches. */
#include "ways.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <vector>

static const Way *ways;

Way::Way(const char *word, int launches, void (*run)())
    : word(word), launches(launches), run(run), next(ways)
{
    ways = this;
}

void check(int code, const char *call)
{
    if (code) {
        fprintf(stderr, "%s failed with %d\n", call, code);
        exit(3);
    }
}

void *driver_call(const char *name)
{
    void *call = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    check(!call, name);
    return call;
}

void set_values(unsigned *host, unsigned seed, size_t count)
{
    for (size_t i = 0; i < count; i++)
        host[i] = (seed * 1009 + (unsigned)i) * 2654435761U;
}

unsigned *new_buffer(unsigned seed, size_t count)
{
    std::vector<unsigned> host(count);
    unsigned *device;
    set_values(host.data(), seed, count);
    CHECK(cudaMalloc(&device, count * sizeof *device));
    CHECK(cudaMemcpy(device, host.data(), count * sizeof *device, cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize()); /* the copy may return before the device has the data */
    return device;
}

unsigned *new_pinned(unsigned seed, unsigned flags)
{
    unsigned *pinned;
    CHECK(cudaHostAlloc(&pinned, BYTES, flags));
    set_values(pinned, seed);
    return pinned;
}

cudaStream_t new_stream(unsigned flags)
{
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

cudaEvent_t new_event()
{
    cudaEvent_t event;
    CHECK(cudaEventCreate(&event));
    return event;
}

void show_host(const void *host, size_t size)
{
    unsigned sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = sum * 131 + ((const unsigned char *)host)[i];
    printf("%08x\n", sum);
}

void show(const void *device, size_t size)
{
    std::vector<char> host(size);
    CHECK(cudaMemcpy(host.data(), device, size, cudaMemcpyDeviceToHost));
    show_host(host.data(), size);
}

int main(int argc, char **argv)
{
    for (const Way *way = ways; way; way = way->next) {
        if (argc < 2) {
            printf("%s %d\n", way->word, way->launches);
        } else if (strcmp(argv[1], way->word) == 0) {
            way->run();
            CHECK(cudaGetLastError());
            return 0;
        }
    }
    return argc < 2 ? 0 : 2;
}
