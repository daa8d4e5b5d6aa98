/* What diff --explain found: the causes of the kernels' gaps, the gain, and the host's habits. */
#include "report/sections.h"

#include <math.h>

enum { KERNELS_IN_ANSWER = 3, LINES_IN_ANSWER = 3 };

static const Cause *last_named(const Causes *causes)
{
    const Cause *last = NULL;
    for (size_t i = 0; i < causes->count; i++)
        last = causes->items[i].standing == STANDING_NAMED ? &causes->items[i] : last;
    return last;
}

/* " (k.cl:3, k.cl:8)", of the named causes; or "". */
static const char *lines_phrase(const KernelExplanation *explanation, Arena *arena)
{
    Strings lines = {0};
    const KernelExplanation *own;
    for (size_t at = 0; (own = explanation_at(explanation, at)); at++)
        for (const Cause *cause = own->causes.items; cause < own->causes.items + own->causes.count;
             cause++)
            for (size_t i = 0; i < cause->lines.count && cause->standing == STANDING_NAMED; i++)
                if (!strings_contain(&lines, cause->lines.items[i]))
                    strings_add(&lines, arena, cause->lines.items[i]);
    size_t more = lines.count > LINES_IN_ANSWER ? lines.count - LINES_IN_ANSWER : 0;
    lines.count -= more;
    return lines.count ? arena_printf(arena, ", at %s%s", strings_join(&lines, ", ", arena),
                                      more ? label_printf(" and %zu more", more).text : "")
                       : "";
}

static void add_ratio_after(Text *text, const KernelExplanation *explanation)
{
    const Cause *last = last_named(&explanation->causes);
    if (!last || !last->ratio_after)
        return;
    text_printf(text, " With the change%s, %s goes from %s to %s.",
                last == explanation->causes.items ? "" : "s",
                explanation->weight == 1
                    ? "its ratio"
                    : label_printf("the ratio of launch %u", explanation->launch).text,
                format_significant(explanation->ratio.median, 3).text,
                format_ratio(*last->ratio_after).text);
    if (explanation->ratio.median > 1 ? last->ratio_after->high < 1 : last->ratio_after->low > 1)
        text_printf(text, " That is more than %s gap: the side that was slower is then the faster.",
                    explanation->weight == 1 ? "the" : "that launch's");
}

/* NULL if no cause was named. */
static const char *kernel_sentence(const ProgramKernel *kernel, Arena *arena)
{
    const KernelExplanation *own;
    const char *named = kernel_causes_phrase(kernel->explanation, arena);
    if (!named)
        return NULL;
    Text text = {0};
    text_printf(&text, "In %s, %s%s.", kernel_pair_name(kernel->names, arena), named,
                lines_phrase(kernel->explanation, arena));
    for (size_t i = 0; (own = explanation_at(kernel->explanation, i)); i++)
        add_ratio_after(&text, own);
    return text_finish(&text, arena);
}

const char *program_gain_sentence(const ProgramResult *program, size_t side, Arena *arena)
{
    static const char *const RESULTS[RESULTS_COUNT] = {
        "its results are still the same", "its results still agree, within rounding",
        "its results change", "its results could not be checked"};
    const ProgramGain *gain = &program->explanation->gains[side];
    const char *title = program_title(&program->sides[side], arena);
    if (!gain->fixes && !gain->remark)
        return NULL;
    Text text = {0};
    if (gain->fixes)
        text_printf(&text, "Replayed with %s, ",
                    gain->fixes == 1 ? "the change"
                                     : label_printf("the %zu changes", gain->fixes).text);
    if (gain->is_timed)
        text_printf(&text, "the GPU work of %s goes from %s to %s, ", title,
                    format_time(gain->ns[0]).text, format_time(gain->ns[1]).text);
    if (gain->is_timed && gain->ratio.high < 1)
        text_printf(&text, "a gain of %.0f%% (%.0f to %.0f)", 100 * (1 - gain->ratio.median),
                    floor(100 * (1 - gain->ratio.high)), ceil(100 * (1 - gain->ratio.low)));
    else if (gain->is_timed)
        text_printf(&text, "a ratio of %s, which shows no gain", format_ratio(gain->ratio).text);
    else
        text_printf(&text, gain->fixes ? "%s was not timed" : "No gain was measured for %s", title);
    if (gain->fixes)
        text_printf(&text, ", and %s", RESULTS[gain->results]);
    text_printf(&text, ".%s%s", gain->remark ? " " : "", gain->remark ? gain->remark : "");
    return text_finish(&text, arena);
}

const char *habit_sentence(const Cause *habit, Arena *arena)
{
    Text text = {0};
    text_printf(&text, "In the host code, %s", habit->evidence ? habit->evidence : habit->name);
    if (habit->ns)
        text_printf(&text, ", which costs %s in a replay",
                    format_time(fabs(habit->ns->median)).text);
    if (habit->change)
        text_printf(&text, ": %s", habit->change);
    text_add(&text, ".");
    return text_finish(&text, arena);
}

static void answer_kernels(Document *document, const ProgramResult *program)
{
    size_t chosen = 0, named = 0, vanished = 0;
    for (size_t i = 0; i < program->kernel_count; i++) {
        const ProgramKernel *kernel = &program->kernels[i];
        const char *sentence =
            kernel->explanation ? kernel_sentence(kernel, document->arena) : NULL;
        bool has_gap = sentence || (kernel->explanation && ratio_excludes_one(kernel->ratio));
        chosen += has_gap;
        vanished += has_gap && explanation_lost_gap(kernel);
        if (sentence && named++ < KERNELS_IN_ANSWER)
            document_answer(document, sentence);
    }
    const char *count = NULL;
    if (!program->work.replays)
        count = "The kernels could not be timed, so no gap is explained.";
    else if (!chosen)
        count = "No pair of kernels has a clear gap that is worth explaining.";
    else if (!named)
        count = chosen == 1
                    ? "No cause was named for the kernel that has a gap."
                    : arena_printf(document->arena,
                                   "No cause was named for the %zu kernels with a gap.", chosen);
    else if (named < chosen || named > KERNELS_IN_ANSWER)
        count =
            arena_printf(document->arena,
                         "Causes were named for %zu of the %zu kernels with a gap.", named, chosen);
    if (count && vanished)
        count = arena_printf(document->arena, "%s Timed alone, %s showed no such gap.", count,
                             chosen == 1 ? "it" : label_printf("%zu of them", vanished).text);
    if (count)
        document_answer(document, count);
}

/* Each habit is measured alone, and their costs overlap, so only the largest is given. */
static void answer_habit(Document *document, const Causes *habits)
{
    const Cause *largest = NULL;
    for (const Cause *own = habits->items; own < habits->items + habits->count; own++)
        if (own->standing == STANDING_NAMED && own->ns &&
            (!largest || fabs(own->ns->median) > fabs(largest->ns->median)))
            largest = own;
    if (largest)
        document_answer(document, habit_sentence(largest, document->arena));
}

void answer_explanation(Document *document, const Subject *whole)
{
    const ProgramResult *program = whole->result->program;
    const ProgramExplanation *explanation = program->explanation;
    if (!explanation)
        return;
    for (size_t i = 0; i < explanation->options.count; i++) {
        const Cause *option = &explanation->options.items[i];
        if (option->standing == STANDING_NAMED && option->detail)
            document_answer(document, option->detail);
    }
    answer_kernels(document, program);
    for (size_t side = 0; side < 2; side++) {
        const char *gain = program_gain_sentence(program, side, whole->arena);
        if (gain)
            document_answer(document, gain);
    }
    answer_habit(document, &explanation->habits);
}

static void describe_launch(Facts *facts, const KernelExplanation *explanation,
                            bool is_one_of_several)
{
    if (explanation->in_place)
        facts_add(facts, "tried on", TONE_PLAIN, "all its launches, in replays of the programs");
    else if (explanation->causes.count || (explanation->launch && is_one_of_several))
        facts_add(facts, "tried on", TONE_PLAIN, "launch %u: %s against %s, ratio %s",
                  explanation->launch, format_time(explanation->ns[0]).text,
                  format_time(explanation->ns[1]).text, format_ratio(explanation->ratio).text);
    if (explanation->causes.count && explanation->weight != 1)
        facts_add(facts, "stands for", TONE_PLAIN, "%zu launch%s, and %.0f%% of the kernel's gap",
                  explanation->launches, explanation->launches == 1 ? "" : "es",
                  100 * explanation->weight);
    if (explanation->remark)
        facts_add(facts, explanation->causes.count ? "note" : "no cause", TONE_DOUBT, "%s",
                  explanation->remark);
    for (size_t i = 0; i < explanation->sources.count; i++)
        facts_add(facts, i ? "" : "source", TONE_PLAIN, "%s", explanation->sources.items[i]);
    add_kernel_causes(facts, explanation);
}

static void describe_kernel(Document *document, const ProgramKernel *kernel)
{
    Arena *arena = document->arena;
    const KernelExplanation *own;
    for (size_t i = 0; (own = explanation_at(kernel->explanation, i)); i++) {
        const char *title = arena_printf(
            arena, "the gap in %s%s", kernel_pair_name(kernel->names, arena),
            i ? label_printf(", in %zu more of its launches", own->launches).text : "");
        Facts *facts = document_facts(document_section(document, title));
        if (!i)
            facts_add(facts, "program", TONE_PLAIN, "ratio %s; %s over its launches",
                      format_ratio(kernel->ratio).text, signed_time(kernel->gap_ns).text);
        describe_launch(facts, own, kernel->explanation->other_count > 0);
    }
}

/* These are no shares of a gap, so the account has none. */
static void describe_trials(Document *document, const char *title, Causes causes)
{
    add_kernel_causes(document_facts(document_section(document, title)),
                      &(KernelExplanation){.causes = causes});
}

void describe_explanation(Document *document, const Subject *whole)
{
    const ProgramResult *program = whole->result->program;
    const ProgramExplanation *explanation = program->explanation;
    if (!explanation)
        return;
    document_add(document_section(document, "the patch"),
                 (Block){BLOCK_LIST, .list = explanation->patch});
    describe_trials(document, "build options, tried in a replay", explanation->options);
    for (size_t i = 0; i < program->kernel_count; i++)
        describe_kernel(document, &program->kernels[i]);
    describe_trials(document, "habits of the host code, each tried alone in a replay",
                    explanation->habits);
}
