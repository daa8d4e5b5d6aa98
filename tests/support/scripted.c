#include "support/scripted.h"

#include "base/random.h"
#include "run/side_facts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double LATENCY_NS = 3000, LONG_WAIT_NS = 30e3, RATE_HZ = 2e9;

enum { RESULT = 42 }; /* the one byte that a workload's kernel writes, if it has a buffer */

struct Device {
    const DeviceScript *script;
    double free_ns; /* when its queue runs dry */
    double draw_ns; /* what each launch costs in this context, beyond the floor */
    bool after_workload;
    unsigned spans;
};

struct Queue {
    Device *device;
    double marks_ns[MARK_COUNT], stamps_ns[MARK_COUNT], record[2];
    double draw_ns;
    bool held;
};

struct Program {
    bool is_harness;
    double source_ns;
};

struct Buffer {
    Device *device;
    unsigned char *bytes;
    double draw, own_draw; /* of its present place, and of its own allocation */
};

struct Job {
    Device *device;
    JobFacts facts;
    const char *kernel;
    Buffer *out;
    uint64_t duration_ns;
};

static struct {
    Script script;
    double now_ns, wander, wandered_ns;
    uint64_t draws;
    size_t calls, live, resets, builds, launches;
    const Device *last, *cached; /* of any launch, and of a workload's */
    bool host_is_cold, is_rebuilt;
} world;

Script script_quiet(double kernel_ns)
{
    return (Script){
        .devices = {{kernel_ns, 1400, 2000, 4000, 32, 1}, {kernel_ns, 1400, 5000, 7000, 32, 1}},
        .switch_ns = 136e3};
}

void script_begin(const Script *script)
{
    memset(&world, 0, sizeof world);
    world.script = *script;
}

size_t script_calls(void)
{
    return world.calls;
}

size_t script_live_objects(void)
{
    return world.live;
}

size_t script_resets(void)
{
    return world.resets;
}

size_t script_builds(void)
{
    return world.builds;
}

static uint64_t now(void)
{
    return (uint64_t)world.now_ns;
}

static Status call(Error *error)
{
    if (++world.calls == world.script.fail_at_call)
        return FAIL(error, STATUS_FAILED, "the scripted failure");
    return STATUS_OK;
}

static double uniform(void)
{
    return 1 - random_unit(world.script.seed, world.draws++);
}

static double normal(void)
{
    double radius = sqrt(-2 * log(uniform()));
    return radius * cos(2 * M_PI * uniform());
}

static double slowness(double at_ns)
{
    const Script *script = &world.script;
    if (script->wander > 0) {
        double kept = exp(-fabs(at_ns - world.wandered_ns) / script->wander_ns);
        world.wander = kept * world.wander + sqrt(1 - kept * kept) * script->wander * normal();
        world.wandered_ns = at_ns;
    }
    double tail = uniform() < script->outliers ? 0.2 / pow(uniform(), 0.7) : 0;
    return exp(script->noise * normal() + world.wander) * (1 + script->drift * at_ns / 1e9) + tail;
}

static Status make(size_t size, void *object, Error *error)
{
    TRY(call(error));
    *(void **)object = memset(reallocate(NULL, 1, size), 0, size);
    world.live++;
    return STATUS_OK;
}

static void unmake(void *object)
{
    world.live--;
    free(object);
}

static Status open_device(size_t index, Device **device, Error *error)
{
    TRY(make(sizeof **device, device, error));
    (*device)->script = &world.script.devices[index];
    if (world.script.context_draw_ns > 0)
        (*device)->draw_ns = uniform() < 0.5 ? world.script.context_draw_ns : 0;
    return STATUS_OK;
}

/* Each API has one device, whose script is that API's. */
static Status open_opencl(size_t index, Device **device, Error *error)
{
    return open_device(API_OPENCL + index, device, error);
}

static void close_device(Device *device)
{
    unmake(device);
}

static Status open_queue(Device *device, Queue **queue, Error *error)
{
    TRY(make(sizeof **queue, queue, error));
    (*queue)->device = device;
    if (world.script.queue_draw_ns > 0)
        (*queue)->draw_ns = world.script.queue_draw_ns * normal();
    return STATUS_OK;
}

static void close_queue(Queue *queue)
{
    unmake(queue);
}

static Status build(Device *device, const Source *source, Program **program, Error *error)
{
    (void)device;
    TRY(make(sizeof **program, program, error));
    (*program)->is_harness = same_string(source->name, "harness");
    if (source->path && world.script.source_ns)
        (*program)->source_ns = world.script.source_ns(source);
    world.builds++;
    return STATUS_OK;
}

static Status rebuild(Program *program, Error *error)
{
    (void)program;
    world.is_rebuilt = true;
    return call(error);
}

static void release_program(Program *program)
{
    unmake(program);
}

static Status wait_for(Queue *queue, Error *error)
{
    const Device *device = queue->device;
    TRY(call(error));
    if (queue->held)
        abort(); /* a real device would hang here */
    world.host_is_cold |= device->free_ns - world.now_ns > LONG_WAIT_NS;
    world.now_ns = fmax(world.now_ns, device->free_ns) + LATENCY_NS;
    return STATUS_OK;
}

static Status create(Device *device, Memory memory, Extent extent, Buffer **buffer, Error *error)
{
    if (memory == MEMORY_EXPORTABLE && device->script->lacks_room)
        return FAIL(error, STATUS_UNAVAILABLE, "no room");
    size_t bytes = memory == MEMORY_EXPORTABLE ? 0 : extent_with_guards(extent); /* a stage */
    TRY(make(sizeof **buffer + bytes, buffer, error));
    double draw = world.script.place_draw > 0 ? normal() : 0;
    **buffer = (Buffer){device, (unsigned char *)(*buffer + 1), draw, draw};
    return STATUS_OK;
}

static Status move(Queue *queue, Buffer *buffer, Buffer *into, size_t offset, Error *error)
{
    (void)queue;
    buffer->draw = into ? into->own_draw + 3 * random_unit(1, offset) - 1.5 : buffer->own_draw;
    return call(error);
}

static Status write_bytes(Queue *queue, Buffer *buffer, size_t offset, const void *bytes,
                          size_t size, Error *error)
{
    memcpy(buffer->bytes + offset, bytes, size);
    return wait_for(queue, error);
}

static Status read_bytes(Queue *queue, Buffer *buffer, size_t offset, void *bytes, size_t size,
                         Error *error)
{
    memcpy(bytes, buffer->bytes + offset, size);
    return wait_for(queue, error);
}

static void destroy(Buffer *buffer)
{
    unmake(buffer);
}

static Status prepare(Device *device, const JobSpec *spec, Buffer *const *buffers, Job **job,
                      Error *error)
{
    const KernelCall *kernel = spec->call;
    TRY(make(sizeof **job, job, error));
    **job = (Job){device,
                  {.launch = kernel->launch},
                  spec->program->is_harness ? kernel->kernel : NULL,
                  kernel->argument_count && buffers ? buffers[0] : NULL,
                  (uint64_t)spec->program->source_ns};
    if (!spec->program->is_harness && world.script.launch_ns)
        (*job)->duration_ns += (uint64_t)world.script.launch_ns(&kernel->launch);
    (*job)->facts.blocks_host = !spec->program->is_harness && device->script->blocks_host;
    (*job)->facts.has_variables = !spec->program->is_harness && device->script->first_launch_ns > 0;
    if (spec->program->is_harness && kernel->argument_count == 2)
        memcpy(&(*job)->duration_ns, kernel->arguments[1].bytes, sizeof(uint64_t));
    return STATUS_OK;
}

static const JobFacts *describe(const Job *job)
{
    return &job->facts;
}

static void release(Job *job)
{
    unmake(job);
}

static void compute(const Job *job)
{
    const DeviceScript *script = job->device->script;
    world.resets += same_string(job->kernel, "restore");
    if (!job->out)
        return;
    if (!job->kernel) {
        job->out->bytes[0] = RESULT;
    } else if (same_string(job->kernel, "clock_rate")) {
        double hz = RATE_HZ * (1 - script->slowing * world.now_ns / 1e9);
        uint64_t counted[] = {(uint64_t)(hz / 1e9 * (double)job->duration_ns), job->duration_ns};
        memcpy(job->out->bytes, counted, sizeof counted);
    } else if (same_string(job->kernel, "witness")) {
        Shape grid = launch_groups(&job->facts.launch), block = job->facts.launch.group;
        uint64_t groups = shape_total(grid) - script->drops_a_group;
        uint32_t counts[4 + 2 * AXES] = {(uint32_t)groups, 0,
                                         (uint32_t)(groups * shape_total(block))};
        for (size_t i = 0; i < AXES; i++) {
            counts[4 + i] = (uint32_t)grid.axis[i];
            counts[4 + AXES + i] = (uint32_t)block.axis[i];
        }
        memcpy(job->out->bytes, counts, sizeof counts);
    }
}

static void submit(Device *device)
{
    world.now_ns +=
        device->script->launch_ns + (world.host_is_cold ? world.script.cold_host_ns : 0);
    world.host_is_cold = false;
    device->free_ns = fmax(device->free_ns, world.now_ns + LATENCY_NS);
    if (world.last && world.last != device)
        device->free_ns += world.script.switch_ns;
    world.last = device;
}

static Status enqueue(Job *job, Queue *queue, Error *error)
{
    Device *device = queue->device;
    const DeviceScript *script = device->script;
    TRY(call(error));
    submit(device);
    queue->record[0] = device->free_ns;
    bool skips = !job->kernel && job->out && job->out->bytes[0] == RESULT;
    if (!job->kernel)
        device->free_ns += (script->floor_ns + (double)job->duration_ns +
                            script->kernel_ns * (1 - skips * script->skipped)) *
                           slowness(device->free_ns) *
                           (1 + (job->out ? world.script.place_draw * job->out->draw : 0));
    else
        device->free_ns +=
            script->floor_ns + (double)job->duration_ns +
            (same_string(job->kernel, "restore") || same_string(job->kernel, "copy_bytes") ? 50e3
                                                                                           : 0);
    if (!job->kernel && world.script.cycle &&
        (world.launches++ + world.script.seed) % world.script.cycle < world.script.cycle / 2)
        device->free_ns += 0.3 * script->kernel_ns;
    device->free_ns += device->draw_ns + queue->draw_ns;
    device->free_ns += !job->kernel && world.is_rebuilt ? script->first_launch_ns : 0;
    world.is_rebuilt &= job->kernel != NULL;
    device->free_ns += !job->kernel && world.cached != device ? world.script.evicted_ns : 0;
    world.cached = job->kernel ? world.cached : device;
    device->after_workload = !job->kernel;
    queue->record[1] = device->free_ns;
    compute(job);
    return STATUS_OK;
}

static Status mark(Queue *queue, unsigned index, Error *error)
{
    Device *device = queue->device;
    TRY(call(error));
    submit(device);
    double step_ns = (double)device->script->mark_step_ns;
    if (device->after_workload && step_ns > 0)
        device->free_ns = ceil(device->free_ns / step_ns) * step_ns;
    queue->marks_ns[index] = device->free_ns += device->script->mark_ns;
    queue->stamps_ns[index] = device->script->stamps_early ? world.now_ns : device->free_ns;
    return STATUS_OK;
}

static Status flush(Queue *queue, Error *error)
{
    (void)queue;
    return call(error);
}

/* A hold is a delay longer than any filling of the queue. */
static Status hold(Queue *queue, bool held, Error *error)
{
    queue->held = false;
    TRY(call(error));
    queue->held = held;
    if (held)
        queue->device->free_ns = world.now_ns + 1e6;
    return STATUS_OK;
}

static Status pending(Queue *queue, unsigned index, bool *is_pending, Error *error)
{
    *is_pending = queue->marks_ns[index] > world.now_ns && !queue->device->script->cannot_hold;
    return call(error);
}

static Status span(Queue *queue, unsigned from, unsigned to, Reading *reading, Error *error)
{
    Device *device = queue->device;
    const DeviceScript *script = device->script;
    uint64_t stamps[2];
    if (script->no_stamps)
        return FAIL(error, STATUS_UNAVAILABLE, "no stamps");
    for (size_t i = 0; i < 2; i++) {
        double ns = queue->stamps_ns[i ? to : from] * script->timer_gain;
        stamps[i] = ((uint64_t)1 << 60) + (uint64_t)(floor(ns / script->tick_ns) * script->tick_ns);
    }
    bool backwards = script->backwards_every && ++device->spans % script->backwards_every == 0;
    *reading = reading_from_stamps(stamps[backwards], stamps[!backwards]);
    return call(error);
}

static Status profiling(Queue *queue, bool on, Error *error)
{
    (void)queue, (void)on;
    return call(error);
}

static Status records(Queue *queue, Profile *profile, Error *error)
{
    double ns = (queue->record[1] - queue->record[0]) * queue->device->script->timer_gain;
    double late = queue->device->after_workload ? queue->device->script->late_records : 0;
    ns += late > 0 && random_unit(world.script.seed, world.draws++) < late ? 100e3 : 0;
    *profile = (Profile){{reading_from_stamps(0, (uint64_t)ns)}, .count = 1};
    return wait_for(queue, error);
}

const Backend *script_backend(Api api)
{
    static Backend backends[API_COUNT];
    backends[api] = (Backend){.api = api,
                              .open = api == API_CUDA ? open_device : open_opencl,
                              .close = close_device,
                              .open_queue = open_queue,
                              .close_queue = close_queue,
                              .build = build,
                              .rebuild = rebuild,
                              .release_program = release_program,
                              .create = create,
                              .write = write_bytes,
                              .read = read_bytes,
                              .move = move,
                              .destroy = destroy,
                              .prepare = prepare,
                              .describe = describe,
                              .release = release,
                              .enqueue = enqueue,
                              .mark = mark,
                              .flush = flush,
                              .hold = hold,
                              .pending = pending,
                              .wait = wait_for,
                              .span = span,
                              .profiling = profiling,
                              .records = records};
    return &backends[api];
}

DeviceSet *script_devices(Result *result)
{
    static TargetName both[] = {{.api = API_CUDA}, {.api = API_OPENCL}};
    result_begin(result, "a simulation");
    DeviceSet *devices = device_set_for(&(TargetNames){both, API_COUNT, false}, &result->arena);
    devices->host.now = now;
    for (Api api = 0; api < API_COUNT; api++) {
        const DeviceScript *script = &world.script.devices[api];
        Platform *platform = &devices->platforms.apis[api];
        *platform = (Platform){.tried = true, .backend = script_backend(api), .devices.count = 1};
        platform->devices.items[0] = (DeviceInfo){.name = {"simulated"},
                                                  .uuid = {"simulated"},
                                                  .kind = script->is_cpu ? DEVICE_CPU : DEVICE_GPU,
                                                  .memory_bytes = 1 << 30,
                                                  .largest_buffer_bytes = 1 << 28,
                                                  .has_double = !script->lacks_double,
                                                  .has_kernel_timer = !script->is_cpu,
                                                  .limits = launch_default_limits(api)};
    }
    for (Api api = 0; api < API_COUNT; api++) {
        OpenDevice *device;
        device_set_open(devices, both[api], result, &device, &(Error){""});
    }
    return devices;
}

static Status enqueue_work(void *job, Queue *queue, Error *error)
{
    return enqueue(job, queue, error);
}

Work script_work(OpenDevice *device, Job *job)
{
    return (Work){device,
                  enqueue_work,
                  NULL,
                  job,
                  job->facts.mark_step_ns,
                  job->facts.mark_step_ns > 0,
                  .blocks_host = job->facts.blocks_host};
}

static Status reset_nothing(void *context, Queue *queue, Error *error)
{
    (void)context, (void)queue;
    return call(error);
}

Simulated script_measure(const Script *script, size_t sides, const StopRule *rule, Arena *arena)
{
    Result result;
    script_begin(script);
    DeviceSet *devices = script_devices(&result);
    Job jobs[API_COUNT];
    Sampler samplers[API_COUNT];
    for (size_t side = 0; side < sides; side++) {
        OpenDevice *device = devices->items[side].open;
        jobs[side] =
            (Job){device->handle, .facts = {.blocks_host = script->devices[side].blocks_host,
                                            .mark_step_ns = script->devices[side].mark_step_ns}};
        samplers[side] = (Sampler){.work = script_work(device, &jobs[side])};
        samplers[side].work.reset = script->resets ? reset_nothing : NULL;
    }
    Measurement measurement = {samplers, sides, .rule = rule};
    measure(&measurement);
    Simulated found = {.stop = measurement.stop,
                       .clock = measurement.clock,
                       .margin = samplers[sides - 1].progress.margin,
                       .ratio = samplers[sides - 1].progress.ratio,
                       .blocks = samplers[sides - 1].progress.blocks,
                       .floor_samples = samplers->floor.count};
    for (size_t side = 0; side < sides; side++) {
        side_set_timing(&found.sides[side], &samplers[side], true, arena);
        sampler_clear(&samplers[side]);
    }
    device_set_close(devices);
    result_release(&result);
    return found;
}
