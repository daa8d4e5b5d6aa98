/* A replay is cut into pieces of consecutive launches, and each piece is read on its own held
 * slope. A few launches of each kernel are pieces by themselves. Their mean says how the time of a
 * longer piece is shared among its kernels, so the kernels add up to the whole. */
#include "diff/kernel_times.h"

#include "base/host.h"
#include "base/random.h"
#include "timing/device_state.h"
#include "timing/paired.h"
#include "timing/sample.h"
#include "timing/timer_check.h"

#include <math.h>

enum {
    MOST_ALONE = 16,            /* of one kernel's launches, in one replay */
    MOST_IN_PIECE = 64,         /* a fuller queue blocks the host */
    MOST_PIECES = 1024,         /* beyond this, a replay reads a random choice of them */
    REPLAYS_FOR_A_VERDICT = 48, /* on two programs, which have none by the usual number */
    USUAL_REPLAYS = 12          /* unless the user asks for a precision or a count */
};

/* As recorded. A piece must end well within the timeout of one launch. */
static const uint64_t LONGEST_PIECE_NS = 50000000;

typedef struct {
    size_t first, count; /* among the commands */
    double ns;
} Piece;

/* One kernel on one side. */
typedef struct {
    size_t seen, read, read_alone; /* launches; the last is over all replays */
    double read_ns, alone_ns;
    double latest_ns; /* of all its launches, from the last replay that read any; or NaN */
} KernelTally;

typedef struct {
    ReplaySide *side;
    const KernelList *kernels;
    const size_t *made; /* see TimingPlan */
    uint32_t unwritten;
    OpenDevice device; /* never closed, as nothing in the worker is */
    Commands commands;
    Piece piece;         /* that is being enqueued */
    double hold_each_ns; /* for each launch or mark behind a hold */
    double floor_ns;     /* of a GPU */
    KernelTally *tallies;
    double **samples; /* by replay, and then by kernel, with the whole last */
} SideTimer;

typedef struct {
    const TimingRequest *request;
    Arena arena;
    SideTimer timers[MOST_REPLAY_SIDES];
    TimingPlan plan;
    Clock clock;
    size_t stride;  /* one piece in so many is read */
    size_t replays; /* on each side */
    ProgramTime *program;
} Timing;

static size_t kernel_index(const SideTimer *timer, const Event *launch)
{
    return (size_t)(kernel_of(timer->kernels, launch) - timer->kernels->items);
}

static Status enqueue_piece(void *context, Queue *queue, Error *error)
{
    const SideTimer *timer = context;
    for (size_t i = 0; i < timer->piece.count; i++)
        TRY(replay_enqueue(timer->side->replay, queue,
                           timer->commands.items[timer->piece.first + i], error));
    return STATUS_OK;
}

static Status run_unread(const SideTimer *timer, Error *error)
{
    const ReplaySide *side = timer->side;
    for (size_t i = 0; i < timer->piece.count; i++)
        TRY(replay_command(side->replay, side->queue, timer->commands.items[timer->piece.first + i],
                           NULL, error));
    return STATUS_OK;
}

/* Runs the timer's piece. Its time is NaN if the reading was lost. */
static Status read_piece(const Timing *timing, SideTimer *timer, Error *error)
{
    Work work = {&timer->device, enqueue_piece, .context = timer};
    Sample sample = {.queue = timer->side->queue};
    double held = (double)(timer->piece.count + MARK_COUNT), enqueue_ns;
    Slope slope = {1, .hold_ns = timer->hold_each_ns * held};
    TRY(replay_wait(timer->side->replay, sample.queue, error));
    if (timing->clock == CLOCK_WALL)
        TRY(sample_wall(&work, &sample, &enqueue_ns, error));
    else
        TRY(sample_device(&work, &slope, &sample, error));
    timer->hold_each_ns = 2 * slope.hold_ns / held; /* a lost reading cannot be taken again */
    timer->piece.ns = sample.quality == SAMPLE_GOOD ? sample.ns : NAN;
    return STATUS_OK;
}

static bool is_due_alone(const Timing *timing, const SideTimer *timer, const Event *launch)
{
    size_t kernel = kernel_index(timer, launch);
    size_t stride = (timer->made[kernel] + MOST_ALONE - 1) / MOST_ALONE;
    return timer->tallies[kernel].seen % stride == random_bits(timing->replays, kernel) % stride;
}

/* Sets the piece that starts at a launch. Returns whether that launch is due to be read alone. */
static bool cut_piece(const Timing *timing, SideTimer *timer, size_t first)
{
    const Event **commands = timer->commands.items;
    bool is_alone = is_due_alone(timing, timer, commands[first]);
    size_t end = first;
    uint64_t recorded_ns = 0;
    for (; end < timer->commands.count && commands[end]->kind == EVENT_LAUNCH; end++) {
        recorded_ns += commands[end]->device_end_ns - commands[end]->device_start_ns;
        if (end > first && (is_alone || is_due_alone(timing, timer, commands[end]) ||
                            end - first == MOST_IN_PIECE || recorded_ns > LONGEST_PIECE_NS))
            break;
        timer->tallies[kernel_index(timer, commands[end])].seen++;
    }
    timer->piece = (Piece){first, end - first, NAN};
    return is_alone;
}

static KernelTally *tally_of(const SideTimer *timer, size_t command)
{
    return &timer->tallies[kernel_index(timer, timer->commands.items[command])];
}

/* Noise can take a short launch's mean below zero. */
static double weight_of(const KernelTally *tally)
{
    return fmax(tally->read_alone ? tally->alone_ns / (double)tally->read_alone : 0, 1);
}

static void share_out(const SideTimer *timer, Piece piece)
{
    double weights = 0;
    recording_visit(timer->side->recording, timer->commands.items[piece.first]);
    for (size_t i = piece.first; i < piece.first + piece.count; i++)
        weights += weight_of(tally_of(timer, i));
    for (size_t i = piece.first; i < piece.first + piece.count; i++) {
        KernelTally *tally = tally_of(timer, i);
        tally->read++;
        tally->read_ns += piece.ns * weight_of(tally) / weights;
    }
}

static Status run_pieces(const Timing *timing, SideTimer *timer, Arena *arena, Error *error)
{
    const ReplaySide *side = timer->side;
    Piece *pieces = NULL;
    size_t count = 0;
    TRY(replay_begin(side->replay, side->queue, timer->unwritten, error));
    for (size_t at = 0; at < timer->commands.count; at += timer->piece.count) {
        bool is_launch = timer->commands.items[at]->kind == EVENT_LAUNCH;
        timer->piece = (Piece){at, 1, NAN};
        bool is_alone = is_launch && cut_piece(timing, timer, at);
        if (is_alone || (is_launch && random_bits(timing->replays, at) % timing->stride == 0))
            TRY(read_piece(timing, timer, error));
        else
            TRY(run_unread(timer, error));
        if (isnan(timer->piece.ns))
            continue;
        *ARENA_PUSH(arena, pieces, count) = timer->piece;
        tally_of(timer, at)->read_alone += is_alone;
        tally_of(timer, at)->alone_ns += is_alone ? timer->piece.ns : 0;
    }
    for (size_t i = 0; i < count; i++)
        share_out(timer, pieces[i]);
    return replay_wait(side->replay, side->queue, error);
}

/* A kernel whose readings were all lost has no sample. The whole then takes its latest one. */
static Status take_sample(Timing *timing, SideTimer *timer, Error *error)
{
    const KernelList *kernels = timer->kernels;
    Arena pieces = {0};
    Status status = run_pieces(timing, timer, &pieces, error);
    arena_release(&pieces);
    TRY(status);
    double *sample = arena_allocate(&timing->arena, kernels->count + 1, sizeof *sample);
    timer->samples = arena_grow(&timing->arena, timer->samples, timing->replays, sizeof sample);
    timer->samples[timing->replays] = sample;
    for (size_t i = 0; i < kernels->count; i++) {
        KernelTally *tally = &timer->tallies[i];
        sample[i] = NAN;
        if (tally->read)
            sample[i] = tally->latest_ns =
                tally->read_ns / (double)tally->read * (double)kernels->items[i].launch_count;
        sample[kernels->count] += tally->latest_ns;
        tally->seen = tally->read = 0;
        tally->read_ns = 0;
    }
    return STATUS_OK;
}

/* A replay whose readings are thrown away. */
static Status rehearse(Timing *timing, SideTimer *timer, Error *error)
{
    TRY(take_sample(timing, timer, error));
    for (size_t i = 0; i < timer->kernels->count; i++)
        timer->tallies[i] = (KernelTally){.latest_ns = NAN};
    return STATUS_OK;
}

static bool is_on_cpu(const Timing *timing)
{
    bool is_cpu = false;
    for (size_t side = 0; side < timing->request->side_count; side++)
        is_cpu |= timing->request->sides[side].info.kind == DEVICE_CPU;
    return is_cpu;
}

/* Leaves the samples of the replays in which every side has one in the program's. */
static size_t gather_samples(const Timing *timing, KernelRow row,
                             double launches[MOST_REPLAY_SIDES])
{
    bool is_whole = !row.kernels[0] && !row.kernels[1];
    double(*values)[MOST_TIMED_REPLAYS] = timing->program->samples_ns;
    size_t count = 0;
    for (size_t replay = 0; replay < timing->replays; replay++) {
        bool is_lost = false;
        for (size_t side = 0; side < timing->request->side_count; side++) {
            const SideTimer *timer = &timing->timers[side];
            const Kernel *kernel = row.kernels[side];
            const double *sample = timer->samples[replay];
            launches[side] = (double)(is_whole ? timer->side->recording->launch_count
                                      : kernel ? kernel->launch_count
                                               : 0);
            values[side][count] = is_whole ? sample[timer->kernels->count]
                                  : kernel ? sample[kernel - timer->kernels->items]
                                           : 0;
            is_lost |= isnan(values[side][count]);
        }
        count += !is_lost;
    }
    return count;
}

/* A processor's readings of a short kernel fall in clusters some microseconds apart, and a few
 * replays may all fall in one. So the interval covers a gap of that size in either direction. */
static Estimate allow_for_jitter(Estimate ratio, const Estimate ns[MOST_REPLAY_SIDES])
{
    static const double JITTER_NS = 5e3;
    double first_ns = fmax(ns[0].median, 1);
    return (Estimate){ratio.median, fmin(ratio.low, fmax(ns[1].median - JITTER_NS, 0) / first_ns),
                      fmax(ratio.high, (ns[1].median + JITTER_NS) / first_ns)};
}

/* Launch overhead varies randomly between contexts, and no number of replays shows that. */
static KernelTime estimate_row(const Timing *timing, KernelRow row)
{
    double(*values)[MOST_TIMED_REPLAYS] = timing->program->samples_ns;
    double launches[MOST_REPLAY_SIDES] = {0}, variation = 0;
    KernelTime time = {.samples = gather_samples(timing, row, launches)};
    if (time.samples < FEWEST_SAMPLES)
        return time;
    for (size_t side = 0; side < MOST_REPLAY_SIDES; side++) {
        const SideTimer *timer = &timing->timers[side];
        if (launches[side] == 0)
            continue;
        double floors_ns = launches[side] * timer->floor_ns;
        double variation_ns = floor_variation_ns(floors_ns);
        Estimate ns = estimate_allow(estimate_median(values[side], time.samples), variation_ns);
        time.ns[side] = estimate_of_time(ns, (double)timer->device.tick_ns / 2);
        time.net[side] = estimate_sum(time.ns[side], estimate_exact(-floors_ns));
        variation = hypot(variation, variation_ns / fmax(ns.median, 1));
    }
    if (launches[0] > 0 && launches[1] > 0) {
        Estimate ratio = paired_ratio(values[0], values[1], time.samples, (double[]){0, 0}, 1,
                                      is_on_cpu(timing));
        time.ratio = estimate_allow(ratio, ratio.median * fmin(variation, 1));
        if (is_on_cpu(timing))
            time.ratio = allow_for_jitter(time.ratio, time.ns);
        time.margin = margin_for(fmax(time.ns[0].median / launches[0], 1),
                                 is_on_cpu(timing) ? ON_CPU : ON_GPUS);
    }
    return time;
}

/* A replay can be long, so none is begun that would end past the time allowed. */
static Stop decide(const Timing *timing, double spent_ns)
{
    const TimingRequest *request = timing->request;
    const StopRule *rule = &request->rule;
    KernelTime whole = estimate_row(timing, (KernelRow){0});
    Progress progress = {.sides = request->side_count,
                         .samples = timing->replays,
                         .spent_ns = spent_ns + spent_ns / (double)timing->replays,
                         .times_ns = {whole.ns[0], whole.ns[1]},
                         .ratio = whole.ratio,
                         .margin = whole.margin,
                         .placement = is_on_cpu(timing) ? ON_CPU : ON_GPUS};
    Stop stop = stop_decide(rule, &progress);
    bool is_open = request->kernels[0] != request->kernels[1] &&
                   verdict_for(whole.ratio, whole.margin) == VERDICT_INCONCLUSIVE;
    size_t most = rule->samples || rule->of_both_sides ? MOST_TIMED_REPLAYS
                  : is_open                            ? REPLAYS_FOR_A_VERDICT
                                                       : USUAL_REPLAYS;
    return stop == STOP_NOT_YET && timing->replays >= most ? STOP_SAMPLES : stop;
}

static Status read_floor(SideTimer *timer, Error *error)
{
    Work nothing = work_floor(&timer->device);
    Slope slope = slope_for_floor(&nothing, (Slope){.launches = 1});
    Sample sample = {timer->side->queue, .quality = SAMPLE_UNHELD};
    TRY(sample_rehearse(&nothing, &slope, sample.queue, error));
    for (unsigned tries = 0; tries < FEWEST_FOR_RANKS && sample.quality != SAMPLE_GOOD; tries++)
        TRY(sample_device(&nothing, &slope, &sample, error));
    timer->floor_ns = fmax(sample.ns, 0);
    return STATUS_OK;
}

static Status start_timer(Timing *timing, size_t index, Error *error)
{
    SideTimer *timer = &timing->timers[index];
    ReplaySide *side = &timing->request->sides[index];
    const KernelList *kernels = timing->request->kernels[index];
    *timer =
        (SideTimer){side,
                    kernels,
                    timing->plan.made[index],
                    timing->request->unwritten[index],
                    .commands = timing->plan.commands[index],
                    .tallies = arena_allocate(&timing->arena, kernels->count, sizeof(KernelTally))};
    for (size_t i = 0; i < kernels->count; i++)
        timer->tallies[i].latest_ns = NAN;
    timer->device =
        (OpenDevice){side->backend, side->device, side->info, .host = {host_now_ns, watch_beat}};
    TRY(device_start(&timer->device, error));
    TRY(check_marks(&timer->device, error));
    Work nothing = work_floor(&timer->device);
    timer->hold_each_ns = slope_for(&nothing, INFINITY).hold_ns / MARK_COUNT;
    if (timer->device.marks != TIMER_TRUE || !device_can_be_held(&timer->device))
        timing->clock = CLOCK_WALL;
    if (timer->device.marks != TIMER_TRUE || side->info.kind == DEVICE_CPU)
        return STATUS_OK;
    TRY(device_warm(&timer->device, &(bool){false}, error));
    return read_floor(timer, error);
}

static size_t count_pieces(const Recording *recording, Commands commands)
{
    size_t pieces = 0;
    for (size_t i = 0, run = 0; i < commands.count; i++) {
        run = recording_visit(recording, commands.items[i])->kind == EVENT_LAUNCH ? run + 1 : 0;
        pieces += run % MOST_IN_PIECE == 1;
    }
    return pieces;
}

static Status sample_sides(Timing *timing, Error *error)
{
    ProgramTime *program = timing->program;
    size_t sides = timing->request->side_count, pieces = 0;
    for (size_t side = 0; side < sides; side++)
        TRY(start_timer(timing, side, error));
    for (const SideTimer *timer = timing->timers; timer < timing->timers + sides; timer++) {
        size_t own = count_pieces(timer->side->recording, timer->commands);
        pieces = own > pieces ? own : pieces;
    }
    timing->stride = pieces / MOST_PIECES + 1;
    HostLoad load = host_load();
    uint64_t start = host_now_ns();
    for (size_t side = 0; side < sides && timing->request->is_cold; side++)
        TRY(rehearse(timing, &timing->timers[side], error));
    do {
        for (size_t turn = 0; turn < sides; turn++) /* A B, and the next time B A */
            TRY(take_sample(timing, &timing->timers[timing->replays % 2 ? sides - 1 - turn : turn],
                            error));
        timing->replays++;
        program->spent_ns = host_since_ns(start);
        program->stop = decide(timing, program->spent_ns);
    } while (program->stop == STOP_NOT_YET);
    if (is_on_cpu(timing) || timing->clock == CLOCK_WALL)
        program->others_share = host_others_share(load, host_load());
    program->clock = timing->clock;
    program->is_sampled = timing->stride > 1;
    return STATUS_OK;
}

Status kernels_time(const TimingRequest *request, ProgramTime *program, KernelTime *kernels,
                    Error *error)
{
    Timing timing = {request, .clock = CLOCK_DEVICE, .program = program};
    timing.plan = timing_plan(request, &timing.arena);
    program->launches_left_out = timing.plan.launches_left_out;
    Status status = sample_sides(&timing, error);
    for (size_t row = 0; row < timing.plan.row_count && status == STATUS_OK; row++)
        kernels[row] = estimate_row(&timing, timing.plan.rows[row]);
    if (status == STATUS_OK)
        program->whole = estimate_row(&timing, (KernelRow){0});
    arena_release(&timing.arena);
    return status;
}
