/* Ways to order work, and to learn that it has ended. */
#include "ways.h"

#include <thread>

/* Long enough for a recorder that read a download too early to get the wrong bytes. */
static __global__ void linger()
{
    for (long long start = clock64(); clock64() - start < 20000000;) {
    }
}

WAY(default_streams, 4)
{
    unsigned *a = new_buffer(1), *b = new_buffer(2);
    cudaStream_t blocking = new_stream(cudaStreamDefault);
    mix<<<1, ITEMS, 0, blocking>>>(a, b, 1);
    mix<<<1, ITEMS>>>(b, a, 2);
    mix<<<1, ITEMS, 0, cudaStreamPerThread>>>(a, b, 3);
    mix<<<1, ITEMS, 0, cudaStreamLegacy>>>(b, a, 4);
    show(b);
}

WAY(events, 3)
{
    unsigned *a = new_buffer(1), *b = new_buffer(2), *host = new_pinned(3);
    cudaStream_t first = new_stream(), second = new_stream();
    cudaEvent_t event = new_event();
    linger<<<1, 1, 0, first>>>();
    mix<<<1, ITEMS, 0, first>>>(a, b, 1);
    CHECK(cudaEventRecord(event, first));
    CHECK(cudaStreamSynchronize(second));
    CHECK(cudaStreamWaitEvent(second, event));
    mix<<<1, ITEMS, 0, second>>>(b, a, 2);
    CHECK(cudaMemcpyAsync(host, b, BYTES, cudaMemcpyDeviceToHost, second));
    CHECK(cudaEventRecord(event, second));
    CHECK(cudaStreamDestroy(second));
    CHECK(cudaEventSynchronize(event));
    show_host(host);
    set_values(host, 4);
}

/* The host learns of the end by asking, or because a free waits, and then reuses the memory. */
WAY(queries, 6)
{
    unsigned *a = new_buffer(1), *spare = new_buffer(2), *host = new_pinned(3);
    cudaStream_t stream = new_stream();
    cudaEvent_t event = new_event();
    for (unsigned i = 0; i < 3; i++) {
        linger<<<1, 1, 0, stream>>>();
        mix<<<1, ITEMS, 0, stream>>>(a, a, i);
        CHECK(cudaMemcpyAsync(host, a, BYTES, cudaMemcpyDeviceToHost, stream));
        CHECK(cudaEventRecord(event, stream));
        if (i == 2)
            CHECK(cudaFree(spare));
        while (i < 2 &&
               (i ? cudaEventQuery(event) : cudaStreamQuery(stream)) == cudaErrorNotReady) {
        }
        show_host(host);
        set_values(host, 4);
    }
}

/* A download into pageable memory has ended when its call returns, though the call is Async. */
WAY(pageable_download, 2)
{
    unsigned *a = new_buffer(1), host[ITEMS];
    cudaStream_t stream = new_stream();
    for (unsigned i = 0; i < 2; i++) {
        mix<<<1, ITEMS, 0, stream>>>(a, a, i);
        CHECK(cudaMemcpyAsync(host, a, BYTES, cudaMemcpyDeviceToHost, stream));
        show_host(host);
    }
    CHECK(cudaStreamSynchronize(stream));
}

/* Even a small upload waits for the stream's earlier work, and the recorder counts on that. */
WAY(small_upload, 2)
{
    unsigned *a = new_buffer(1), *b = new_buffer(2), *host = new_pinned(3), value = 4;
    mix<<<1, ITEMS>>>(a, b, 1);
    linger<<<1, 1>>>();
    CHECK(cudaMemcpyAsync(host, a, BYTES, cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpy(b, &value, sizeof value, cudaMemcpyHostToDevice));
    show_host(host);
    set_values(host, 5);
}

WAY(host_function, 2)
{
    unsigned *a = new_buffer(1), *b = new_buffer(2), *host = new_pinned(3);
    cudaStream_t stream = new_stream();
    linger<<<1, 1, 0, stream>>>();
    CHECK(cudaLaunchHostFunc(
        stream, [](void *to) { set_values((unsigned *)to, 4); }, host));
    CHECK(cudaMemcpyAsync(b, host, BYTES, cudaMemcpyHostToDevice, stream));
    mix<<<1, ITEMS, 0, stream>>>(a, b, 1);
    CHECK(cudaStreamSynchronize(stream));
    show(a);
}

WAY(threads, 200)
{
    unsigned *results[4];
    std::thread workers[4];
    for (unsigned t = 0; t < 4; t++)
        workers[t] = std::thread([t, &results] {
            unsigned *a = new_buffer(t), *host = results[t] = new_pinned(t);
            for (unsigned i = 0; i < 50; i++) {
                CHECK(cudaMemcpyAsync(a, host, BYTES / 2, cudaMemcpyDefault, cudaStreamPerThread));
                mix<<<1, ITEMS, 0, cudaStreamPerThread>>>(a, a, i);
                CHECK(cudaMemcpyAsync(host, a, BYTES, cudaMemcpyDefault, cudaStreamPerThread));
                CHECK(cudaStreamSynchronize(cudaStreamPerThread));
            }
        });
    for (unsigned t = 0; t < 4; t++) {
        workers[t].join();
        show_host(results[t]);
    }
}

/* A wait or a copy by the recorder, in the other thread, would spoil this capture. */
WAY(capture_in_other_thread, 3)
{
    unsigned *a = new_buffer(1), *b = new_buffer(2), *host = new_pinned(3);
    cudaStream_t captured = new_stream(cudaStreamDefault), own = new_stream();
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    mix<<<1, ITEMS, 0, own>>>(a, b, 1);
    CHECK(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
    mix<<<1, ITEMS, 0, captured>>>(a, b, 2);
    std::thread([&] {
        mix<<<1, ITEMS, 0, own>>>(b, a, 3);
        CHECK(cudaMemcpyAsync(host, b, BYTES, cudaMemcpyDeviceToHost, own));
    }).join();
    CHECK(cudaStreamEndCapture(captured, &graph));
    CHECK(cudaStreamSynchronize(own));
    CHECK(cudaGraphInstantiateWithFlags(&ready, graph, 0));
    CHECK(cudaGraphLaunch(ready, captured));
    show(a);
    show_host(host);
}

WAY(reset_device, 2)
{
    for (unsigned i = 0; i < 2; i++) {
        unsigned *a = new_buffer(i), *host = new_pinned(2);
        mix<<<1, ITEMS>>>(a, host, i);
        show(a);
        CHECK(cudaDeviceReset());
    }
}
