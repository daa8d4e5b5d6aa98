/* A replay is cut into pieces of consecutive launches, and each piece is read on its own held
 * slope. A few launches of each kernel are pieces by themselves. Their mean says how the time of a
 * longer piece is shared among its kernels, so the kernels add up to the whole. */
#include "profile/replay_timer.h"

#include "base/host.h"
#include "base/random.h"
#include "timing/device_state.h"
#include "timing/sample.h"
#include "timing/timer_check.h"

#include <math.h>

enum {
    MOST_IN_PIECE = 64, /* a fuller queue blocks the host */
    MOST_PIECES = 256,  /* beyond this, a replay reads a random choice of them */
    FIRST_SHIFTS = 32,
    LATER_SHIFTS = 4
};

/* As recorded. A piece must end well within the timeout of one launch. */
static const uint64_t LONGEST_PIECE_NS = 50000000;

typedef struct {
    size_t first, count; /* among the commands */
    double ns;
} Piece;

typedef struct {
    size_t seen, read, read_alone; /* launches */
    double read_ns, alone_ns;
} KernelTally;

/* One replay, while it runs. */
typedef struct {
    ReplayTimer *timer;
    size_t number;
    Queue *queue;
    Arena arena;
    KernelTally *tallies;
    Piece piece; /* that is being enqueued */
    Piece *read;
    size_t read_count;
} TimedReplay;

static size_t kernel_at(const ReplayTimer *timer, size_t command)
{
    return (size_t)(kernel_of(timer->kernels, timer->commands.items[command]) -
                    timer->kernels->items);
}

static Status enqueue_piece(void *context, Queue *queue, Error *error)
{
    const TimedReplay *run = context;
    for (size_t i = 0; i < run->piece.count; i++)
        TRY(replay_enqueue(run->timer->side->replay, queue,
                           run->timer->commands.items[run->piece.first + i], error));
    return STATUS_OK;
}

/* On a GPU, a launch costs up to 0.2 us more or less in each place of its queue, and 1 us more in a
 * few. Fewer than `most` empty kernels give it another place in each replay, so that this averages
 * out. */
static Status shift_queue(TimedReplay *run, size_t most, Error *error)
{
    Work nothing = work_floor(&run->timer->device);
    size_t count = random_bits(run->number, ~run->read_count) % most;
    for (size_t i = 0; i < count && run->timer->side->info.kind != DEVICE_CPU; i++)
        TRY(nothing.enqueue(nothing.context, run->queue, error));
    return STATUS_OK;
}

/* Runs the piece, and keeps its time unless the reading was lost. */
static Status read_piece(TimedReplay *run, bool is_alone, Error *error)
{
    ReplayTimer *timer = run->timer;
    Work work = {&timer->device, enqueue_piece, .context = run};
    Sample sample = {.queue = run->queue};
    double held = (double)(run->piece.count + MARK_COUNT), enqueue_ns;
    Slope slope = {1, .hold_ns = timer->hold_each_ns * held};
    TRY(shift_queue(run, run->read_count ? LATER_SHIFTS : FIRST_SHIFTS, error));
    TRY(replay_wait(timer->side->replay, run->queue, error));
    if (timer->clock == CLOCK_WALL)
        TRY(sample_wall(&work, &sample, &enqueue_ns, error));
    else
        TRY(sample_device(&work, &slope, &sample, error));
    timer->hold_each_ns = 2 * slope.hold_ns / held; /* a lost reading cannot be taken again */
    /* Less than the floor is read when another process takes the GPU between the first marks. */
    if (sample.quality != SAMPLE_GOOD ||
        (timer->floor_ns > 0 && sample.ns < timer->floor_ns * (double)run->piece.count / 2))
        return STATUS_OK;
    run->piece.ns = sample.ns;
    *ARENA_PUSH(&run->arena, run->read, run->read_count) = run->piece;
    KernelTally *tally = &run->tallies[kernel_at(timer, run->piece.first)];
    tally->read_alone += is_alone;
    tally->alone_ns += is_alone ? sample.ns : 0;
    return STATUS_OK;
}

static bool is_due_alone(const TimedReplay *run, size_t command)
{
    size_t kernel = kernel_at(run->timer, command);
    size_t stride = (run->timer->made[kernel] + MOST_ALONE - 1) / MOST_ALONE;
    return run->tallies[kernel].seen % stride == random_bits(run->number, 0) % stride;
}

/* Sets the piece that starts at a launch. Returns whether that launch is due to be read alone. */
static bool cut_piece(TimedReplay *run, size_t first)
{
    Commands commands = run->timer->commands;
    bool is_alone = is_due_alone(run, first);
    size_t end = first;
    uint64_t recorded_ns = 0;
    for (; end < commands.count && commands.items[end]->kind == EVENT_LAUNCH; end++) {
        recorded_ns += commands.items[end]->device_end_ns - commands.items[end]->device_start_ns;
        if (end > first && (is_alone || is_due_alone(run, end) || end - first == MOST_IN_PIECE ||
                            recorded_ns > LONGEST_PIECE_NS))
            break;
        run->tallies[kernel_at(run->timer, end)].seen++;
    }
    run->piece.count = end - first;
    return is_alone;
}

static Status run_pieces(TimedReplay *run, Error *error)
{
    const ReplayTimer *timer = run->timer;
    for (size_t at = 0; at < timer->commands.count; at += run->piece.count) {
        bool is_launch = timer->commands.items[at]->kind == EVENT_LAUNCH;
        run->piece = (Piece){at, .count = 1};
        bool is_alone = is_launch && cut_piece(run, at);
        bool is_read = is_alone || (is_launch && random_bits(run->number, at) % timer->stride == 0);
        if (is_read)
            TRY(read_piece(run, is_alone, error));
        for (size_t i = at; !is_read && i < at + run->piece.count; i++)
            TRY(replay_command(timer->side->replay, run->queue, timer->commands.items[i], NULL,
                               error));
    }
    return replay_wait(timer->side->replay, run->queue, error);
}

/* A kernel that is bound by the L2 cache takes some percent more or less in each place of its
 * buffers. These take the memory that the last replay has just freed, so the next lies elsewhere.
 * A driver keeps small buffers and large ones apart. Where there is no room, nothing moves. */
static void take_freed_memory(TimedReplay *run)
{
    static const size_t STEPS[] = {4 << 10, 2 << 20}, MOST_STEPS[] = {128, 3};
    const OpenDevice *device = &run->timer->device;
    Error ignored;
    for (size_t i = 0; i < COUNT_OF(STEPS); i++) {
        Buffer **place = &run->timer->spacers[(COUNT_OF(STEPS) * run->number + i) % SPACER_COUNT];
        Buffer *old = *place;
        Extent extent = {.bytes = STEPS[i] * (1 + random_bits(i, run->number) % MOST_STEPS[i])};
        *place = NULL;
        if (device->backend->create(device->handle, MEMORY_DEVICE, extent, place, &ignored) ==
            STATUS_OK) /* OpenCL allocates it at its first use */
            (void)device->backend->write(run->queue, *place, 0, "", 1, &ignored);
        if (old)
            device->backend->destroy(old);
    }
}

/* The median of a few readings, since another process may interrupt one. If they are lost, the last
 * replay's floor stands. */
static Status read_floor(TimedReplay *run, Error *error)
{
    enum { READINGS = 3 };
    Work nothing = work_floor(&run->timer->device);
    Slope slope = slope_for_floor(&nothing, (Slope){.launches = 1});
    Sample sample = {.queue = run->queue};
    double readings_ns[READINGS];
    size_t count = 0;
    TRY(sample_rehearse(&nothing, &slope, sample.queue, error));
    for (unsigned tries = 0; tries < 3 * READINGS && count < READINGS; tries++) {
        TRY(sample_device(&nothing, &slope, &sample, error));
        if (sample.quality == SAMPLE_GOOD && sample.ns > 0)
            readings_ns[count++] = sample.ns;
    }
    if (count)
        run->timer->floor_ns = median_of(readings_ns, count);
    return STATUS_OK;
}

static Status run_replay(TimedReplay *run, Error *error)
{
    const ReplayTimer *timer = run->timer;
    TRY(replay_begin(timer->side->replay, run->queue, timer->unwritten, error));
    if (timer->side->info.kind != DEVICE_CPU)
        take_freed_memory(run);
    if (timer->side->info.kind != DEVICE_CPU && timer->device.marks == TIMER_TRUE)
        TRY(read_floor(run, error));
    return run_pieces(run, error);
}

static void share_out(TimedReplay *run, Piece piece)
{
    const ReplayTimer *timer = run->timer;
    double weights = 0;
    recording_visit(timer->side->recording, timer->commands.items[piece.first]);
    for (size_t i = piece.first; i < piece.first + piece.count; i++)
        weights += timer->alone_ns[kernel_at(timer, i)];
    for (size_t i = piece.first; i < piece.first + piece.count; i++) {
        size_t kernel = kernel_at(timer, i);
        run->tallies[kernel].read++;
        run->tallies[kernel].read_ns += piece.ns * timer->alone_ns[kernel] / weights;
    }
}

/* The shares come from this replay alone, so that its sample does not depend on the others. */
static void add_up(TimedReplay *run, double *sample)
{
    ReplayTimer *timer = run->timer;
    const KernelList *kernels = timer->kernels;
    for (size_t i = 0; i < kernels->count; i++)
        if (run->tallies[i].read_alone) /* noise can take a short launch below zero */
            timer->alone_ns[i] =
                fmax(run->tallies[i].alone_ns / (double)run->tallies[i].read_alone, 1);
    for (size_t i = 0; i < run->read_count; i++)
        share_out(run, run->read[i]);
    sample[kernels->count] = 0;
    for (size_t i = 0; i < kernels->count; i++) {
        const KernelTally *tally = &run->tallies[i];
        sample[i] = NAN;
        if (tally->read)
            sample[i] = timer->total_ns[i] =
                tally->read_ns / (double)tally->read * (double)kernels->items[i].launch_count;
        sample[kernels->count] += timer->total_ns[i];
    }
}

/* Launch overhead varies randomly between queues, so each replay has a new one. */
Status replay_timer_sample(ReplayTimer *timer, size_t number, double *sample, Error *error)
{
    const ReplaySide *side = timer->side;
    TimedReplay run = {timer, .number = number};
    TRY(side->backend->open_queue(side->device, &run.queue, error));
    run.tallies = arena_allocate(&run.arena, timer->kernels->count, sizeof(KernelTally));
    Status status = run_replay(&run, error);
    if (status == STATUS_OK) {
        add_up(&run, sample);
        side->backend->close_queue(run.queue);
    }
    arena_release(&run.arena);
    return status;
}

static size_t count_pieces(const ReplayTimer *timer)
{
    size_t pieces = 0;
    for (size_t i = 0, run = 0; i < timer->commands.count; i++) {
        const Event *command = recording_visit(timer->side->recording, timer->commands.items[i]);
        run = command->kind == EVENT_LAUNCH ? run + 1 : 0;
        pieces += run % MOST_IN_PIECE == 1;
    }
    return pieces;
}

Status replay_timer_start(ReplayTimer *timer, Arena *arena, Error *error)
{
    const ReplaySide *side = timer->side;
    OpenDevice *device = &timer->device;
    timer->total_ns = arena_allocate(arena, timer->kernels->count, sizeof(double));
    timer->alone_ns = arena_allocate(arena, timer->kernels->count, sizeof(double));
    for (size_t i = 0; i < timer->kernels->count; i++) {
        timer->total_ns[i] = NAN;
        timer->alone_ns[i] = 1;
    }
    timer->stride = count_pieces(timer) / MOST_PIECES + 1;
    *device =
        (OpenDevice){side->backend, side->device, side->info, .host = {host_now_ns, watch_beat}};
    TRY(replay_wait(side->replay, side->queue, error));
    TRY(device_start(device, error));
    TRY(check_marks(device, error));
    Work nothing = work_floor(device);
    timer->hold_each_ns = slope_for(&nothing, INFINITY).hold_ns / MARK_COUNT;
    timer->clock =
        device->marks == TIMER_TRUE && device_can_be_held(device) ? CLOCK_DEVICE : CLOCK_WALL;
    return side->info.kind == DEVICE_CPU ? STATUS_OK : device_warm(device, &(bool){false}, error);
}

void replay_timer_stop(ReplayTimer *timer)
{
    for (size_t i = 0; i < SPACER_COUNT; i++)
        if (timer->spacers[i])
            timer->device.backend->destroy(timer->spacers[i]);
    device_stop(&timer->device);
}
