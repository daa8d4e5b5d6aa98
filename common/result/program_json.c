/* What `diff` found, in a result file. */
#include "result/json_table.h"
#include "result/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const ACTIVITY_NAMES[ACTIVITY_COUNT] = {"kernels",   "building", "transfers", "setup",
                                                    "launching", "waiting",  "host"};
const char *const CULPRIT_NAMES[CULPRIT_COUNT] = {
    "kernel", "argument", "transfer", "host", "uninitialised", "unpaired", "download", "unseen"};
const char *const PROGRAM_OUTCOME_NAMES[RESULTS_COUNT] = {"agree", "rounding", "differ", "unknown"};

static const char *const VIEW_NAMES[VIEW_COUNT] = {"timeline", "launches_timeline"};
static const char *const ORDINALS[] = {"first", "second"};

static int by_gap(const void *first, const void *second)
{
    const ProgramKernel *a = first, *b = second;
    return (fabs(a->gap_ns) < fabs(b->gap_ns)) - (fabs(a->gap_ns) > fabs(b->gap_ns));
}

void program_rank(ProgramResult *program)
{
    if (program->kernel_count)
        qsort(program->kernels, program->kernel_count, sizeof *program->kernels, by_gap);
}

static void finish_timeline(const JsonPlace *place)
{
    const Timeline *timeline = place->record;
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        const char *shares = timeline->shares[activity];
        if (shares && (strlen(shares) > TIMELINE_BINS || shares[strspn(shares, "0123456789")]))
            REFUSE(place, "a timeline has at most %d digits", TIMELINE_BINS);
    }
}

static const JsonField TIMELINE_FIELDS[] = {{FIELD(Timeline, start_ns), .rules = ALWAYS | EXACT},
                                            {FIELD(Timeline, bin_ns), .rules = ALWAYS | EXACT},
                                            {EACH(ACTIVITY_NAMES, AS_TEXT, Timeline, shares)}};
static const JsonTable TIMELINE_TABLE = {TABLE(NULL, Timeline, TIMELINE_FIELDS),
                                         .finish = finish_timeline};

static const JsonField SPENT_FIELDS[] = {
    {EACH(ACTIVITY_NAMES, AS_NUMBER, ProgramSide, spent_ns), .rules = ALWAYS | EXACT}};
static const JsonTable SPENT_TABLE = {TABLE(NULL, ProgramSide, SPENT_FIELDS)};

static const JsonField SIDE_FIELDS[] = {
    {FIELD(ProgramSide, name)},
    {FIELD(ProgramSide, command), .rules = COMMAND},
    {FIELD(ProgramSide, api)},
    {FIELD(ProgramSide, device)},
    {FIELD(ProgramSide, whole_ns), .rules = ALWAYS | EXACT},
    {"spent_ns", AS_OBJECT, .table = &SPENT_TABLE},
    {FIELD(ProgramSide, divergence_ns), .rules = EXACT},
    {EACH(VIEW_NAMES, AS_OBJECT, ProgramSide, timelines), .table = &TIMELINE_TABLE}};
static const JsonTable SIDE_TABLE = {TABLE("side", ProgramSide, SIDE_FIELDS)};

static bool was_replayed(const JsonPlace *place)
{
    return ((const ProgramKernel *)place->record)->replayed;
}

static bool is_paired(const JsonPlace *place)
{
    const ProgramKernel *kernel = place->record;
    return kernel->names[0] && kernel->names[1];
}

static bool is_unpaired(const JsonPlace *place)
{
    return !is_paired(place);
}

static void start_kernel(const JsonPlace *place)
{
    ((ProgramKernel *)place->record)->replayed = json_has(place, "replayed_ns");
}

static void finish_kernel(const JsonPlace *place)
{
    ProgramKernel *kernel = place->record;
    if (!kernel->names[0] && !kernel->names[1])
        REFUSE(place, "a kernel has no name");
    if (!json_has(place, "second_launches"))
        kernel->launches[1] = kernel->launches[0];
}

static const JsonField KERNEL_FIELDS[] = {
    {EACH(ORDINALS, AS_TEXT, ProgramKernel, names)},
    {KEYED("launches", ProgramKernel, launches[0]), .rules = ALWAYS},
    {KEYED("second_launches", ProgramKernel, launches[1]), .rules = ALWAYS},
    {FIELD(ProgramKernel, paired_by)},
    {FIELD(ProgramKernel, buffers)},
    {FIELD(ProgramKernel, geometry)},
    {FIELD(ProgramKernel, unlike_launch)},
    {PAIR("recorded_ns", ProgramKernel, recorded_ns[0], recorded_ns[1])},
    {FIELD(ProgramKernel, gap_ns), .rules = ALWAYS},
    {FIELD(ProgramKernel, remark)},
    {FIELD(ProgramKernel, replayed_launch), .applies = was_replayed},
    {PAIR("replayed_ns", ProgramKernel, replayed_ns[0], replayed_ns[1]), .applies = was_replayed},
    {FIELD(ProgramKernel, ratio), .interval_key = "ci", .rules = REQUIRED, .applies = was_replayed},
    {FIELD(ProgramKernel, disturbed), .applies = was_replayed},
    {WORD("verdict", ProgramKernel, verdict, VERDICT_NAMES), .applies = was_replayed}};
static const JsonTable PAIRED_TABLE = {TABLE("kernel", ProgramKernel, KERNEL_FIELDS), is_paired,
                                       start_kernel, finish_kernel};
static const JsonTable UNPAIRED_TABLE = {TABLE("unpaired kernel", ProgramKernel, KERNEL_FIELDS),
                                         is_unpaired, start_kernel, finish_kernel};

static bool has_element(const JsonPlace *place)
{
    return ((const ProgramDivergence *)place->record)->element >= 0;
}

static bool is_unseen(const JsonPlace *place)
{
    return ((const ProgramDivergence *)place->record)->cause == CULPRIT_UNSEEN;
}

static const JsonField DIVERGENCE_FIELDS[] = {
    {KEYED("launch", ProgramDivergence, launches[0]), .rules = ALWAYS},
    {KEYED("kernel", ProgramDivergence, kernels[0])},
    {KEYED("second_launch", ProgramDivergence, launches[1]), .rules = ALWAYS},
    {KEYED("second_kernel", ProgramDivergence, kernels[1])},
    {FIELD(ProgramDivergence, buffer)},
    {FIELD(ProgramDivergence, element), .rules = ALWAYS, .is_written = has_element},
    {WORD("cause", ProgramDivergence, cause, CULPRIT_NAMES)},
    {FIELD(ProgramDivergence, after), .rules = ALWAYS, .is_written = is_unseen}};
static const JsonTable DIVERGENCE_TABLE = {
    TABLE("divergence", ProgramDivergence, DIVERGENCE_FIELDS)};

static json_t *write_divergence(const JsonPlace *place)
{
    const ProgramResult *program = place->record;
    return program->outcome == RESULTS_DIFFER
               ? json_write_object(place, &DIVERGENCE_TABLE, &program->divergence)
               : json_null();
}

static const JsonField REASON_FIELDS[] = {{FIELD(Note, code), .rules = REQUIRED},
                                          {FIELD(Note, text), .rules = REQUIRED}};
static const JsonTable REASON_TABLE = {TABLE("reason", Note, REASON_FIELDS)};

static json_t *write_sides(const JsonPlace *place)
{
    const ProgramResult *program = place->record;
    return json_write_list(place, &SIDE_TABLE, program->sides, COUNT_OF(program->sides));
}

static void read_sides(const JsonPlace *place, json_t *list)
{
    ProgramSide *sides = ((ProgramResult *)place->record)->sides;
    for (size_t i = 0; i < json_array_size(list); i++)
        json_read_object(place, &SIDE_TABLE, json_array_get(list, i), &sides[i],
                         label_printf("%zu", i + 1).text);
}

static void start_program(const JsonPlace *place)
{
    *(ProgramResult *)place->record = (ProgramResult){
        {{.name = ORDINALS[0]}, {.name = ORDINALS[1]}}, RESULTS_UNKNOWN, .divergence.element = -1};
}

static void finish_program(const JsonPlace *place)
{
    ProgramResult *program = place->record;
    if (json_has(place, "divergence"))
        program->outcome = RESULTS_DIFFER;
    program_rank(program);
}

static const JsonField PROGRAM_FIELDS[] = {
    {WORD("outcome", ProgramResult, outcome, PROGRAM_OUTCOME_NAMES), .otherwise = RESULTS_UNKNOWN},
    {FIELD(ProgramResult, answer)},
    {FIELD(ProgramResult, evidence), .rules = ALWAYS},
    {LIST("reasons", ProgramResult, reasons.items, reasons.count, &REASON_TABLE), .rules = ALWAYS},
    {PAIR("launches", ProgramResult, sides[0].launches, sides[1].launches)},
    {FIELD(ProgramResult, compared), .rules = ALWAYS},
    {ROW("divergence", AS_OBJECT, ProgramResult, divergence), .table = &DIVERGENCE_TABLE,
     .write = write_divergence},
    {LIST("kernels", ProgramResult, kernels, kernel_count, &PAIRED_TABLE), .rules = ALWAYS},
    {LIST("unpaired", ProgramResult, kernels, kernel_count, &UNPAIRED_TABLE), .rules = ALWAYS},
    {FIELD(ProgramResult, host), .rules = ALWAYS},
    {FIELD(ProgramResult, notes), .rules = ALWAYS},
    {"sides", AS_LIST, .most = COUNT_OF(ORDINALS), .write = write_sides, .read = read_sides}};
const JsonTable PROGRAM_TABLE = {TABLE("program", ProgramResult, PROGRAM_FIELDS),
                                 .start = start_program, .finish = finish_program};
