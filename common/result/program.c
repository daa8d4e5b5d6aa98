#include "result/program.h"

#include "base/redact.h"
#include "result/json_output.h"
#include "result/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define PUT json_object_set_new

const char *const ACTIVITY_NAMES[ACTIVITY_COUNT] = {"kernels",   "building", "transfers", "setup",
                                                    "launching", "waiting",  "host"};
const char *const CULPRIT_NAMES[CULPRIT_COUNT] = {
    "kernel", "argument", "transfer", "host", "uninitialised", "unpaired", "download", "unseen"};
const char *const PROGRAM_OUTCOME_NAMES[RESULTS_COUNT] = {"agree", "rounding", "differ", "unknown"};

static const char *const VIEW_NAMES[VIEW_COUNT] = {"timeline", "launches_timeline"};
static const char *const ORDINALS[] = {"first", "second"};

/* More than any count or time, so that whatever is read can be printed and drawn. */
static const double LARGEST_NUMBER = 1e19;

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

static json_t *encode_two(const double numbers[2])
{
    return json_pack("[oo]", json_measured(numbers[0]), json_measured(numbers[1]));
}

static json_t *encode_side(const ProgramSide *side)
{
    json_t *spent = json_object();
    json_t *object = json_pack("{so so so so so so}", "name", json_text(side->name), "command",
                               json_text(side->command), "api", json_text(side->api), "device",
                               json_text(side->device), "whole_ns", json_exact(side->whole_ns),
                               "spent_ns", spent);
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        PUT(spent, ACTIVITY_NAMES[activity], json_exact(side->spent_ns[activity]));
    PUT(object, "divergence_ns", side->divergence_ns > 0 ? json_exact(side->divergence_ns) : NULL);
    for (View view = 0; view < VIEW_COUNT; view++) {
        const Timeline *timeline = &side->timelines[view];
        json_t *encoded = json_pack("{so so}", "start_ns", json_exact(timeline->start_ns), "bin_ns",
                                    json_exact(timeline->bin_ns));
        for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
            PUT(encoded, ACTIVITY_NAMES[activity], json_text(timeline->shares[activity]));
        PUT(object, VIEW_NAMES[view], encoded);
    }
    return object;
}

static json_t *encode_kernel(const ProgramKernel *kernel)
{
    json_t *object = json_object();
    for (size_t i = 0; i < 2; i++)
        PUT(object, ORDINALS[i], json_text(kernel->names[i]));
    PUT(object, "launches", json_exact(kernel->launches[0]));
    PUT(object, "second_launches", json_exact(kernel->launches[1]));
    PUT(object, "paired_by", json_text(kernel->paired_by));
    PUT(object, "buffers", kernel->buffers.count ? json_texts(&kernel->buffers) : NULL);
    PUT(object, "geometry", json_text(kernel->geometry));
    PUT(object, "unlike_launch", json_text(kernel->unlike_launch));
    PUT(object, "recorded_ns", encode_two(kernel->recorded_ns));
    PUT(object, "gap_ns", json_measured(kernel->gap_ns));
    PUT(object, "remark", json_text(kernel->remark));
    if (kernel->replayed) {
        if (kernel->replayed_launch > 0)
            PUT(object, "replayed_launch", json_integer((json_int_t)kernel->replayed_launch));
        PUT(object, "replayed_ns", encode_two(kernel->replayed_ns));
        PUT(object, "ratio", json_measured(kernel->ratio.median));
        PUT(object, "ci", encode_two((double[]){kernel->ratio.low, kernel->ratio.high}));
        PUT(object, "disturbed", kernel->disturbed ? json_true() : NULL);
        PUT(object, "verdict", json_string(VERDICT_NAMES[kernel->verdict]));
    }
    return object;
}

static json_t *encode_divergence(const ProgramDivergence *found)
{
    return json_pack("{so so* so so* so* so* ss so*}", "launch", json_exact(found->launches[0]),
                     "kernel", json_text(found->kernels[0]), "second_launch",
                     json_exact(found->launches[1]), "second_kernel", json_text(found->kernels[1]),
                     "buffer", json_text(found->buffer), "element",
                     found->element < 0 ? NULL : json_exact(found->element), "cause",
                     CULPRIT_NAMES[found->cause], "after",
                     found->cause == CULPRIT_UNSEEN ? json_exact(found->after) : NULL);
}

json_t *program_encode(const ProgramResult *program)
{
    if (!program)
        return NULL;
    const ProgramSide *sides = program->sides;
    json_t *object = json_object(), *paired = json_array(), *unpaired = json_array();
    for (const ProgramKernel *kernel = program->kernels;
         kernel < program->kernels + program->kernel_count; kernel++)
        json_array_append_new(kernel->names[0] && kernel->names[1] ? paired : unpaired,
                              encode_kernel(kernel));
    PUT(object, "outcome", json_string(PROGRAM_OUTCOME_NAMES[program->outcome]));
    PUT(object, "answer", json_text(program->answer));
    PUT(object, "evidence", json_texts(&program->evidence));
    PUT(object, "launches",
        json_pack("[oo]", json_exact(sides[0].launches), json_exact(sides[1].launches)));
    PUT(object, "compared", json_exact(program->compared));
    PUT(object, "divergence",
        program->outcome == RESULTS_DIFFER ? encode_divergence(&program->divergence) : json_null());
    PUT(object, "kernels", paired);
    PUT(object, "unpaired", unpaired);
    PUT(object, "host", json_texts(&program->host));
    PUT(object, "notes", json_array());
    with_notes(object, &program->notes);
    PUT(object, "sides", json_pack("[oo]", encode_side(&sides[0]), encode_side(&sides[1])));
    return object;
}

static double bounded(JsonReader *reader, const char *key, double number)
{
    if (fabs(number) > LARGEST_NUMBER)
        REFUSE(reader, "\"%s\" is too large", key);
    return number;
}

static double read_number(JsonReader *reader, const json_t *object, const char *key)
{
    return bounded(reader, key, get_number(reader, object, key, 0));
}

static bool read_two(JsonReader *reader, const json_t *object, const char *key, double numbers[2])
{
    json_t *list = get_bounded(reader, object, key, JSON_ARRAY, MAY_HAVE, 2);
    for (size_t i = 0; i < 2; i++)
        numbers[i] = bounded(reader, key, json_number_value(json_array_get(list, i)));
    return list != NULL;
}

/* A word that this version does not know counts as `otherwise`. */
static unsigned read_word(JsonReader *reader, const json_t *object, const char *key,
                          const char *const *names, size_t count, unsigned otherwise)
{
    size_t index = get_choice(reader, object, key, MAY_HAVE, names, count);
    return index < count ? (unsigned)index : otherwise;
}

static void read_side(JsonReader *reader, const json_t *object, ProgramSide *side)
{
    const char *name = get_string(reader, object, "name", MAY_HAVE);
    json_t *spent = get_member(reader, object, "spent_ns", JSON_OBJECT, MAY_HAVE);
    side->name = name ? name : side->name;
    side->command =
        command_redacted(get_string(reader, object, "command", MAY_HAVE), reader->arena);
    side->api = get_string(reader, object, "api", MAY_HAVE);
    side->device = get_string(reader, object, "device", MAY_HAVE);
    side->whole_ns = read_number(reader, object, "whole_ns");
    side->divergence_ns = read_number(reader, object, "divergence_ns");
    for (Activity activity = 0; spent && activity < ACTIVITY_COUNT; activity++)
        side->spent_ns[activity] = read_number(reader, spent, ACTIVITY_NAMES[activity]);
    for (View view = 0; view < VIEW_COUNT; view++) {
        json_t *encoded = get_member(reader, object, VIEW_NAMES[view], JSON_OBJECT, MAY_HAVE);
        if (!encoded)
            continue;
        Timeline *timeline = &side->timelines[view];
        timeline->start_ns = read_number(reader, encoded, "start_ns");
        timeline->bin_ns = read_number(reader, encoded, "bin_ns");
        for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
            const char *shares = get_string(reader, encoded, ACTIVITY_NAMES[activity], MAY_HAVE);
            if (shares && (strlen(shares) > TIMELINE_BINS || shares[strspn(shares, "0123456789")]))
                REFUSE(reader, "a timeline has at most %d digits", TIMELINE_BINS);
            timeline->shares[activity] = shares;
        }
    }
}

static void read_kernels(JsonReader *reader, const json_t *list, ProgramResult *program)
{
    for (size_t i = 0; i < json_array_size(list) && !reader->failed; i++) {
        const json_t *object = json_array_get(list, i);
        ProgramKernel *kernel = ARENA_PUSH(reader->arena, program->kernels, program->kernel_count);
        for (size_t side = 0; side < 2; side++)
            kernel->names[side] = get_string(reader, object, ORDINALS[side], MAY_HAVE);
        if (!kernel->names[0] && !kernel->names[1])
            REFUSE(reader, "a kernel has no name");
        kernel->launches[0] = read_number(reader, object, "launches");
        kernel->launches[1] =
            bounded(reader, "second_launches",
                    get_number(reader, object, "second_launches", kernel->launches[0]));
        kernel->paired_by = get_string(reader, object, "paired_by", MAY_HAVE);
        kernel->buffers = get_strings(reader, object, "buffers");
        kernel->geometry = get_string(reader, object, "geometry", MAY_HAVE);
        kernel->unlike_launch = get_string(reader, object, "unlike_launch", MAY_HAVE);
        kernel->remark = get_string(reader, object, "remark", MAY_HAVE);
        kernel->gap_ns = read_number(reader, object, "gap_ns");
        read_two(reader, object, "recorded_ns", kernel->recorded_ns);
        kernel->replayed = read_two(reader, object, "replayed_ns", kernel->replayed_ns);
        kernel->replayed_launch = get_count(reader, object, "replayed_launch", 0);
        kernel->disturbed = get_flag(reader, object, "disturbed");
        if (kernel->replayed)
            kernel->ratio = get_estimate(reader, object, "ratio", "ci");
        kernel->verdict = read_word(reader, object, "verdict", VERDICT_NAMES, VERDICT_COUNT,
                                    VERDICT_INCONCLUSIVE);
    }
}

static ProgramDivergence read_divergence(JsonReader *reader, const json_t *object)
{
    return (ProgramDivergence){
        {read_number(reader, object, "launch"), read_number(reader, object, "second_launch")},
        {get_string(reader, object, "kernel", MAY_HAVE),
         get_string(reader, object, "second_kernel", MAY_HAVE)},
        get_string(reader, object, "buffer", MAY_HAVE),
        bounded(reader, "element", get_number(reader, object, "element", -1)),
        read_word(reader, object, "cause", CULPRIT_NAMES, CULPRIT_COUNT, CULPRIT_KERNEL),
        read_number(reader, object, "after")};
}

ProgramResult *program_decode(JsonReader *reader, const json_t *root)
{
    const json_t *object = get_member(reader, root, "program", JSON_OBJECT, MAY_HAVE);
    if (!object || reader->failed)
        return NULL;
    ProgramResult *program = arena_allocate(reader->arena, 1, sizeof *program);
    json_t *sides = get_bounded(reader, object, "sides", JSON_ARRAY, MAY_HAVE, 2);
    json_t *divergence = get_member(reader, object, "divergence", JSON_OBJECT, MAY_HAVE);
    double launches[2];
    read_two(reader, object, "launches", launches);
    for (size_t i = 0; i < 2; i++) {
        program->sides[i] = (ProgramSide){ORDINALS[i], .launches = launches[i]};
        if (i < json_array_size(sides))
            read_side(reader, json_array_get(sides, i), &program->sides[i]);
    }
    program->outcome = divergence ? RESULTS_DIFFER
                                  : read_word(reader, object, "outcome", PROGRAM_OUTCOME_NAMES,
                                              RESULTS_COUNT, RESULTS_UNKNOWN);
    if (divergence)
        program->divergence = read_divergence(reader, divergence);
    program->answer = get_string(reader, object, "answer", MAY_HAVE);
    program->evidence = get_strings(reader, object, "evidence");
    program->compared = read_number(reader, object, "compared");
    program->host = get_strings(reader, object, "host");
    program->notes = get_notes(reader, object);
    read_kernels(reader, get_member(reader, object, "kernels", JSON_ARRAY, MAY_HAVE), program);
    read_kernels(reader, get_member(reader, object, "unpaired", JSON_ARRAY, MAY_HAVE), program);
    program_rank(program);
    if (reader->failed)
        error_prefix(reader->error, "program: ");
    return program;
}
