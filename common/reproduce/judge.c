/* Whether unequal values are rounding, a kernel's own variation, a difference, or cannot be judged.
 */
#include "reproduce/stepper.h"

#include "backend/platform.h"

#include <math.h>
#include <stdio.h>

#define NOTE_FIXED_POINT "fixed-point"
#define NOTE_MAY_BE_ROUNDING "may-be-rounding"
#define NOTE_ORDER_DIFFERS "order-differs"
#define NOTE_KERNEL_VARIES "kernel-varies"

enum {
    REPEATS_BEFORE_BLAME = 8, /* on each side */
    MOST_DOUBTS = 8           /* about one kernel; then its spread is taken as known */
};

static const double SPREAD_FACTOR = 4;   /* a few repeats do not show all of a spread */
static const double WIDEST_NOISE = 0.01; /* a wider spread could hide a fault */

static const char *launch_name(Stepper *stepper, const Event *launch)
{
    return arena_printf(&stepper->arena, "launch %u (%.200s)", launch->launch.number,
                        kernel_of(stepper->request->kernels, launch)->name);
}

const char *stepper_place(Stepper *stepper, Culprit cause)
{
    if (!stepper->launch)
        return "a download before the first launch";
    return arena_printf(&stepper->arena, "%s%s",
                        cause == CULPRIT_DOWNLOAD ? "a download after "
                        : cause == CULPRIT_KERNEL ? ""
                                                  : "the inputs of ",
                        launch_name(stepper, stepper->launch));
}

const char *stepper_advice(Stepper *stepper)
{
    if (!stepper->first_uncompared)
        return "";
    if (stepper->first_unequal)
        return arena_printf(&stepper->arena,
                            " Checksums first differ at %s, whose values the recording lacks. "
                            "Record again with --launches %u or a larger --data.",
                            launch_name(stepper, stepper->first_unequal),
                            stepper->first_unequal->launch.number);
    uint32_t first = stepper->first_uncompared->launch.number,
             last = stepper->last_uncompared->launch.number;
    Label range = first < last ? label_printf("%u-%u", first, last) : label_printf("%u", first);
    return arena_printf(&stepper->arena,
                        " The recording lacks the values of %s%s, so rounding may have "
                        "accumulated. Record again with --launches %s or a larger --data.",
                        launch_name(stepper, stepper->first_uncompared),
                        first < last ? " and of later ones" : "", range.text);
}

void stepper_doubt(Stepper *stepper, const char *code, const char *format, ...)
{
    StepFinding *doubt = &stepper->steps->doubt;
    if (doubt->code)
        return;
    *doubt = (StepFinding){code, .launch = stepper->launch};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(doubt->text, sizeof doubt->text, format, arguments);
    va_end(arguments);
}

static const char *gap_sentence(Stepper *stepper, const BufferGap *found)
{
    const ReplaySide *sides = stepper->request->sides;
    Label names[2] = {stepper->last_side ? target_label(sides[0].target) : (Label){"recorded"},
                      target_label(sides[stepper->last_side].target)};
    const Code *code = stepper->launch ? stepper->launch->launch.call->code : NULL;
    const char *flags = code ? code->flags : "";
    const char *sentence = difference_sentence(&found->difference, found->buffer.text,
                                               (const char *[]){names[0].text, names[1].text},
                                               (const char *[]){flags, flags}, &stepper->arena);
    for (size_t side = 0; side < 2; side++)
        if (is_left_unwritten(&found->difference, side))
            return arena_printf(&stepper->arena,
                                "%s The %s of those two values was never written: it is what a "
                                "replay fills new memory with.",
                                sentence, side ? "second" : "first");
    return sentence;
}

/* Whether the text is anywhere in the code or its options. Of a binary, only names show. */
static bool code_mentions(const Code *code, const char *text)
{
    for (size_t i = 0; code && i < code->header_count; i++)
        if (strstr(code->headers[i].text, text))
            return true;
    for (size_t i = 0; code && i < code->part_count; i++)
        if (code_mentions(code->parts[i], text))
            return true;
    return code && (strstr(code->flags, text) ||
                    (code->size && memmem(code->bytes, code->size, text, strlen(text))));
}

static const char *accuracy_hint(const Code *code, const Difference *difference)
{
    Scalar scalar = arrays_scalar(&difference->arrays);
    if ((!scalar_is_real(scalar) && scalar_size(scalar) < sizeof(int64_t)) ||
        !code_mentions(code, "native_"))
        return "";
    return " The program's code mentions native_ functions, whose accuracy each device chooses. If "
           "this kernel calls one, both devices may be within the standard.";
}

static void accept(Stepper *stepper, const BufferGap *found, const Event *launch)
{
    Steps *steps = stepper->steps;
    if (found->difference.gap.largest > steps->largest) {
        steps->largest = found->difference.gap.largest;
        steps->largest_at = launch;
    }
}

static void doubt_gap(Stepper *stepper, const char *code, const char *opening, Culprit cause,
                      const BufferGap *found)
{
    if (!stepper->steps->doubt.code)
        stepper_doubt(stepper, code, "%s at %s. %s", opening, stepper_place(stepper, cause),
                      gap_sentence(stepper, found));
}

/* Values that rounding would change too are never blamed. */
static void blame(Stepper *stepper, Culprit cause, const BufferGap *found)
{
    const Difference *difference = &found->difference;
    StepFinding *finding = &stepper->steps->difference;
    if (difference_is_untyped(difference)) {
        doubt_gap(stepper, "type-unknown", "Bytes of an unknown type differ", cause, found);
        return;
    }
    if (found->is_doubtful) {
        Scalar scalar = arrays_scalar(&difference->arrays);
        if (scalar == SCALAR_LONG || scalar == SCALAR_ULONG)
            doubt_gap(stepper, NOTE_FIXED_POINT,
                      "Large integers differ, as sums in fixed point may by rounding,", cause,
                      found);
        else
            doubt_gap(stepper, NOTE_MAY_BE_ROUNDING,
                      "Values differ, as rounding before a cancellation or a branch may make them,",
                      cause, found);
        return;
    }
    const Code *code = cause == CULPRIT_KERNEL ? stepper->launch->launch.call->code : NULL;
    if (code && (code->kind == CODE_CUBIN || code_mentions(code, "atom")) &&
        is_reordering(difference)) {
        stepper_doubt(
            stepper, NOTE_ORDER_DIFFERS,
            "The same values come in another order at %s, as in a list that atomics fill. %s",
            stepper_place(stepper, cause), gap_sentence(stepper, found));
        return;
    }
    if (finding->code)
        return;
    size_t element = difference_index(difference) / difference->lanes;
    *finding = (StepFinding){"results-differ", stepper->launch, cause, found->buffer,
                             .element = (double)element};
    snprintf(finding->text, sizeof finding->text, "%s%s", gap_sentence(stepper, found),
             accuracy_hint(code, difference));
}

static BufferGap output_gap(Stepper *stepper, const Copies *copies, const char *expected,
                            const char *got)
{
    return buffer_gap(&stepper->types, copies->allocation, (const char *[]){expected, got},
                      copies->before, &stepper->arena);
}

/* Repeats the launch until its noise explains the gap. One value's noise excuses no other value, so
 * `left` becomes the gap of those that remain unexplained. */
static Status investigate(Stepper *stepper, Copies *copies, const char *expected, BufferGap *left,
                          Error *error)
{
    double gap = left->difference.gap.largest;
    memcpy(copies->steady, copies->after[stepper->last_side], copies->allocation->size);
    for (size_t run = 0; run < REPEATS_BEFORE_BLAME &&
                         (left->difference.gap.beyond || gap > SPREAD_FACTOR * copies->spread);
         run++) {
        for (size_t side = 0; side <= stepper->last_side; side++) {
            TRY(launch_repeat(stepper, side, 1, error));
            buffer_excuse_noise(&stepper->types, copies->allocation,
                                (const char *[]){copies->after[side], copies->again}, expected,
                                copies->steady, &stepper->arena);
        }
        if (copies->spread > 0)
            *left = output_gap(stepper, copies, expected, copies->steady);
    }
    return STATUS_OK;
}

Status judge_output(Stepper *stepper, Copies *copies, const char *expected, Error *error)
{
    size_t kernel = stepper_kernel(stepper);
    KernelHistory *history = &stepper->histories[kernel];
    BufferGap found;
    TRY(launch_output_gap(stepper, copies, expected, &found, error));
    BufferGap left = found;
    double gap = found.difference.gap.largest;
    if (!found.difference.gap.beyond) {
        accept(stepper, &found, stepper->launch);
        return STATUS_OK;
    }
    if (history->doubts >= MOST_DOUBTS && gap <= SPREAD_FACTOR * history->spread)
        return STATUS_OK;
    if (!difference_is_untyped(&found.difference) && !stepper->request->keeps_state[kernel])
        TRY(investigate(stepper, copies, expected, &left, error));
    if (difference_is_untyped(&found.difference) || gap > SPREAD_FACTOR * copies->spread) {
        blame(stepper, CULPRIT_KERNEL, &found);
    } else if (copies->spread <= WIDEST_NOISE && !left.difference.gap.beyond) {
        accept(stepper, &found, stepper->launch);
    } else {
        history->doubts++;
        history->spread = fmax(history->spread, copies->spread);
        stepper_doubt(
            stepper, NOTE_KERNEL_VARIES,
            "Results differ at %s, but that kernel's results also change from run to "
            "run on one device, as with a race or the order of atomics. %s%s",
            stepper_place(stepper, CULPRIT_KERNEL),
            left.difference.gap.beyond ? "Some values differ by much more than they change: " : "",
            gap_sentence(stepper, left.difference.gap.beyond ? &left : &found));
    }
    return STATUS_OK;
}

void judge_variations(Stepper *stepper)
{
    const StepRequest *request = stepper->request;
    for (size_t side = 0; side <= stepper->last_side; side++)
        for (size_t i = 0; i < request->kernels->count; i++)
            if (request->variations[side][i].gap > WIDEST_NOISE)
                stepper_doubt(stepper, NOTE_KERNEL_VARIES,
                              "On %s, the results of %.200s change from run to run by more than "
                              "rounding, as with a race or the order of atomics.",
                              target_label(request->sides[side].target).text,
                              request->kernels->items[i].name);
}

/* Two devices in step held equal values until now. A recording's values may have come by launches
 * that were not compared, or by something that the recorder missed. */
void judge_values(Stepper *stepper, Culprit cause, const Allocation *allocation,
                  const char *const values[2])
{
    BufferGap found = buffer_gap(&stepper->types, allocation, values, NULL, &stepper->arena);
    if (!found.difference.gap.beyond)
        accept(stepper, &found, NULL);
    else if (stepper->request->against == AGAINST_DEVICE)
        blame(stepper, cause, &found);
    else if (!stepper->steps->doubt.code)
        stepper_doubt(
            stepper, stepper->first_uncompared ? "launches-not-kept" : "not-reproduced",
            "The replay differs from the recording at %s, and no launch is shown to cause it. %s%s",
            stepper_place(stepper, cause), gap_sentence(stepper, &found),
            stepper->first_uncompared
                ? stepper_advice(stepper)
                : " The program may have a race, or do something that was not recorded.");
}
