/* Everything that a run found, in nanoseconds. A result owns all of its memory through its arena.
 * Any string may be NULL where it is unknown, except those marked as required. */
#ifndef TWINBENCH_RESULT_RESULT_H
#define TWINBENCH_RESULT_RESULT_H

#include "base/params.h"
#include "result/gap.h"
#include "result/tuning.h"
#include "timing/clocks.h"
#include "timing/verdict.h"

#include <stdint.h>

/* Of one case; and of any list that is searched by name, so that no file takes quadratic time. */
enum { MOST_SIDES = 1024, MOST_NAMES = 1024 };

/* A named number that is not one of the clocks. The name ends in its unit, where it has one. */
typedef struct {
    const char *name;
    Estimate value;
} Figure;

typedef struct {
    Figure *items;
    size_t count;
} Figures;

/* Where and how a result was measured. */
typedef struct {
    const char *version, *commit;
    const char *build; /* the same for two runs of the same sources and compiler */
    const char *date;  /* UTC, as in 2026-12-25T10:00:00Z */
    const char *command;
    const char *host, *cpu, *system;
    const char *file;   /* the file that it was read from; never saved */
    Figures time_spent; /* where the process's time went, by phase, and its `total_ns` */
} Run;

typedef struct {
    const char *name;     /* required: cuda:0, or what was asked for if that was not found */
    const char *api;      /* required: cuda or opencl */
    const char *device;   /* required: its name, or TARGET_UNAVAILABLE */
    const char *kind;     /* gpu, cpu or other */
    const char *identity; /* its UUID, or else its PCI address */
    const char *driver, *toolkit;
    double l2_bytes; /* or 0 */
    size_t run;      /* which of the result's runs */
} Target;

#define TARGET_UNAVAILABLE "unavailable"

typedef enum { SIDE_OK, SIDE_WRONG, SIDE_UNSUPPORTED, SIDE_FAILED, SIDE_STATUS_COUNT } SideStatus;

extern const char *const SIDE_STATUS_NAMES[SIDE_STATUS_COUNT], *const CLOCK_NAMES[CLOCK_COUNT];
extern const char *const STOP_NAMES[STOP_COUNT], *const VERDICT_NAMES[VERDICT_COUNT];

/* Why a side is `wrong`, where its own output was not shown to be. */
#define CAUSE_LAUNCH "launch"             /* illegal, beyond the device, or unlike its twin's */
#define CAUSE_DISAGREEMENT "disagreement" /* with another side; either may be right */

/* What the outputs of an ok side were found to agree with. `verification` says it in words. */
typedef enum {
    MATCHED_UNSET,     /* no check was made: the side is not ok, or has no `verification` */
    MATCHED_NOTHING,   /* no values were compared */
    MATCHED_REFERENCE, /* known values: a reference, expected or saved values, a caller's check */
    MATCHED_TWIN,      /* another side's outputs */
    MATCHED_COUNT
} Matched;

/* What went wrong with a side that is not ok, where other code acts on that. */
typedef enum {
    FAILURE_OTHER,
    FAILURE_TIMEOUT,     /* --timeout ended it */
    FAILURE_FFT_LIBRARY, /* its FFT library failed, or gave wrong values */
    FAILURE_COUNT
} Failure;

/* The code of a case's warning that its sides' outputs differ, though both were timed. */
#define NOTE_OUTPUTS_DIFFER "outputs-differ"

/* The codes of a side's warnings that its times may leave out some of its work. */
#define NOTE_WORK_ELSEWHERE "work-elsewhere"
#define NOTE_HOST_TIME_UNEXPLAINED "host-time-unexplained"
#define UNSEEN_WORK_NS 20e3 /* with the second, that work takes at most `enqueue` and this */

/* The codes of its warnings that the device may have run below its usual clock rate. */
#define NOTE_THROTTLED "throttled"
#define NOTE_RATE_DRIFTED "clock-rate-drifted"
#define NOTE_NOT_STEADY "not-steady"

/* Ends a side's `code`, in place of a checksum of headers and flags that is not known. */
#define CHECKSUM_UNKNOWN "+unknown"

/* The figures that reports know. */
#define FIGURE_FLOOR "floor_ns"             /* `device` of a one-thread empty kernel */
#define FIGURE_ABOVE_FLOOR "above_floor_ns" /* `device` less its floors, if there is no `net` */
#define FIGURE_COPY "copy_ns"               /* `device` of a device copy of an FFT's bytes */
#define FIGURE_FLOPS "flops"                /* of one call */
#define FIGURE_TRAFFIC "traffic_bytes"      /* what one call moves, for GB/s */
#define FIGURE_FOOTPRINT "footprint_bytes"  /* of an FFT's or a device copy's buffers */
#define FIGURE_REGISTERS "registers"        /* of a user's CUDA kernel, for each thread */
#define FIGURE_SHARED "shared_bytes"        /* likewise, for each block */
#define FIGURE_ERROR "relative_error"       /* against the reference */
#define FIGURE_PLACEMENTS "placements"      /* of its buffers; absent if it kept its own */
#define FIGURE_GRAPH_BUILD "graph_build_ns"
#define FIGURE_GRAPH_SAVING "graph_saving_ns" /* a stream's `wall` less the graph's */
#define FIGURE_BREAK_EVEN "break_even"        /* launches of the graph; absent unless it saves */
#define FIGURE_CLOCK_RATE "clock_hz" /* its interval is the lowest and the highest reading */

/* One of a sequence's steps. Its times are those of all its launches together. */
typedef struct {
    const char *name; /* required */
    size_t launches;
    bool timed;
    Estimate ns, net; /* on `device`, and less a launch floor for each */
} StepResult;

typedef struct {
    size_t target; /* which of the result's targets */
    SideStatus status;
    Status exit_code;    /* what this side alone would exit with */
    const char *message; /* why it is not ok; a compiler's log makes it several lines */
    Params params;       /* all of this side's; saved only where they differ from the case's */

    const char *launch;    /* in the API's own spelling; NULL where a library chooses */
    const char *items;     /* threads on each axis, as in 8192x16x16 */
    const char *group;     /* as in 512, or "auto" */
    const char *witness;   /* what the device confirmed, as in "4096 groups, 2097152 items" */
    const char *code;      /* a user's call, and checksums: its file's + its headers' and flags' */
    const char *library;   /* as in "clFFT 2.12.2" */
    const char *math;      /* default, precise or fast, for a user's kernel */
    const char *rounding;  /* of division and square root under that math: ieee, approximate,
                              fast, or native for a compiler whose default is not known */
    const char *flags;     /* given to the compiler */
    const char *precision; /* single or double */
    const char *verification; /* what was checked, as a phrase */
    Notes notes;              /* sentences that the reader of the numbers must see */

    double measuring_ns;
    unsigned launches; /* k, of the held slope */
    Series clocks[CLOCK_COUNT];
    Figures figures;
    const char *plan; /* the kernels that an FFT library chose, where it tells */
    unsigned queues; /* fresh ones that the samples were spread over; 0 where one served them all */
    bool cached;     /* `prepare` found the program in twinbench's cache */
    const char *disturbed; /* the evidence that other work shared the processors */
    double others_share;   /* what it took of them, if enough to disturb `wall`; or 0 */
    const char *cause;     /* CAUSE_LAUNCH, CAUSE_DISAGREEMENT, or NULL */
    Causes causes;         /* from --explain */
    const char *variant;
    StepResult *steps; /* none unless it is a sequence */
    size_t step_count;
    Matched matched;
    Failure failure;
} SideResult;

typedef struct {
    size_t first, second; /* which of the case's sides */
    Clock clock;
    Estimate ratio; /* the second's time over the first's */
    double margin;
    Verdict verdict;
    size_t blocks;       /* ABBA blocks; 0 if not known */
    bool separate_runs;  /* made by merging files, and not by alternating in one process */
    Strings differences; /* device, geometry, library, plan, math, precision, params, code */
    bool equal_floors;   /* both sides were given the first's launch floor */
} Comparison;

typedef struct {
    const char *workload; /* required */
    const char *label;    /* which of a lesson's experiments this is */
    Params params;
    const char *cache; /* warm or cold; NULL is warm */
    Stop stop;
    Notes notes;
    SideResult *sides;
    size_t side_count;
    Comparison *comparisons; /* of each later side with the first that is ok */
    size_t comparison_count;
    const char *file; /* a case file's path, from the working folder if it is under that */
    const char *node; /* where it ran, in a result that was merged from shards */
} CaseResult;

enum { MOST_SHARDS = 1000 }; /* a Slurm array's limit, unless the site has raised it */

/* A run of `--shard INDEX/COUNT`. It has every `count`th case of the plan, from number `index`. */
typedef struct {
    size_t index, count; /* `count` is 0 for a run that is no shard */
    size_t cases;        /* of the whole plan */
    const char *plan;    /* a checksum of those cases and their files */
    const char *node;
} Shard;

/* What a merged result had from one shard, or from one card. */
typedef struct {
    size_t index;
    const char *node;
    Strings devices;     /* each target's name, device and identity */
    const char *problem; /* NULL if it ran to its end */
} MergedShard;

/* Empty when zeroed. Lives in its result's arena. */
typedef struct {
    Shard own;
    MergedShard *merged;
    size_t merged_count;
    bool same_cases; /* each merged shard ran the whole plan, on a card of its own */
} Sharding;

size_t shard_size(const Shard *shard); /* in cases */
size_t sharding_problems(const Sharding *sharding);

/* Empty when zeroed. */
typedef struct {
    Arena arena;
    Run *runs; /* one, and more after a merge */
    size_t run_count;
    Target *targets; /* no two of one run have the same name */
    size_t target_count;
    CaseResult *cases;
    size_t case_count;
    bool interrupted; /* the run was stopped before its last case */
    Sharding sharding;
    Tunings tunings;
    struct ProgramResult *program; /* from `diff`, whose cases are its replays; or NULL */
} Result;

/* With the facts of this build; and unless `command` is NULL, as for a worker's part, this host. */
void result_begin(Result *result, const char *command);
void result_release(Result *result);

/* Adds to the run's account of where its time went. */
void result_spend(Result *result, const char *phase, uint64_t since_ns);

const char *result_keep(Result *result, Label label); /* a copy, or NULL if it is empty */

/* Moves the cases of another part of the same run to the end, and leaves `part` empty. */
void result_absorb(Result *result, Result *part);

size_t target_named(const Result *result, const char *name); /* or the count of targets */

/* Finds the target of that name, or adds this one, whose strings must last. For one run only. */
size_t result_target(Result *result, const Target *target);

/* Adds to a figure, which starts from zero. */
void figures_add(Figures *figures, Arena *arena, const char *name, double amount);

/* Replaces a figure of the same name, and copies the name. */
void figures_set(Figures *figures, Arena *arena, const char *name, Estimate value);
const Estimate *figures_find(const Figures *figures, const char *name); /* or NULL */

/* The clock that stands for a side: `device`, or `wall` where no hold was possible. */
Clock side_headline(const SideResult *side);

/* A library's callback has its name as its variant, and as its only parameter. */
#define PARAM_WORK "work"
bool side_is_callback(const SideResult *side);

bool side_can_be_judged(const SideResult *side); /* no note says that its times leave out work */

/* The path of its file where that is known, and otherwise its workload. */
const char *case_identity(const CaseResult *entry);

const char *case_cache(const CaseResult *entry); /* warm or cold */

bool target_is_cpu(const Target *target);
bool target_is_missing(const Target *target);
bool result_has_device(const Result *result); /* some target is not missing */

/* Whether all three are numbers that a clock or a ratio could be. */
bool estimate_is_sane(Estimate estimate);

/* The worst of the sides' exit codes. */
Status result_status(const Result *result);

#endif
