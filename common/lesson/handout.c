#include "lesson/handout.h"

#include <string.h>

/* Experiments that fail alike have logs that differ only in small ways, so one will do. */
static void add_once(Facts *facts, const char *name, Tone tone, const char *text)
{
    size_t first_line = strcspn(text, "\n");
    for (size_t i = 0; i < facts->count; i++)
        if (strncmp(facts->items[i].text, text, first_line + 1) == 0)
            return;
    facts_add_log(facts, name, tone, text);
}

static void add_side_reservations(Page *page, const SideResult *side)
{
    const char *target = page->result->targets[side->target].name;
    bool unsupported = side->status == SIDE_UNSUPPORTED;
    if (side->message)
        add_once(&page->paragraphs, unsupported ? "left out" : SIDE_STATUS_NAMES[side->status],
                 unsupported ? TONE_DOUBT : TONE_BAD,
                 arena_printf(page->arena, "%s: %s", target, side->message));
    for (size_t i = 0; i < side->notes.count; i++)
        add_once(&page->paragraphs, "note", TONE_DOUBT,
                 arena_printf(page->arena, "%s: %s", target, side->notes.items[i].text));
}

/* What could not be run, and what the measuring warned of. */
static void add_reservations(Page *page)
{
    const Result *result = page->result;
    Strings tried = {0};
    for (size_t i = 0; i < result->case_count; i++) {
        const CaseResult *entry = &result->cases[i];
        for (size_t j = 0; j < entry->side_count && experiment_of(entry, page->lesson); j++) {
            strings_add(&tried, page->arena, result->targets[entry->sides[j].target].api);
            add_side_reservations(page, &entry->sides[j]);
        }
    }
    for (Api api = 0; api < API_COUNT && tried.count; api++)
        if (!strings_contain(&tried, API_NAMES[api]))
            facts_add(
                &page->paragraphs, "left out", TONE_DOUBT,
                arena_printf(page->arena, "%s, which this run did not use.", API_TITLES[api]));
}

static Measurement measurement_of(const Lesson *lesson, const Result *result, const char *title,
                                  const ReportStyle *style, Arena *arena)
{
    Measurement measurement = {title, run_facts(result, style->recorded, arena),
                               page_open(result, lesson->name, style->unit, arena)};
    if (measurement.page.columns)
        lesson->conclude(&measurement.page);
    add_reservations(&measurement.page);
    return measurement;
}

static bool same_run(const Result *a, const Result *b)
{
    return a->run_count && b->run_count && same_string(a->runs->date, b->runs->date) &&
           same_string(a->runs->host, b->runs->host);
}

Handout handout_of(const Lesson *lesson, const Result *result, const char *trouble,
                   const Result *recorded, const ReportStyle *style, Arena *arena)
{
    Handout handout = {lesson, arena, style->colour, .count = 1};
    Measurement *own = handout.measurements;
    *own = measurement_of(lesson, result, style->recorded ? "Recorded earlier" : "Measured now",
                          style, arena);
    if (trouble)
        facts_add_log(&own->page.paragraphs, "failed", TONE_BAD, trouble);
    if (!own->page.shown && lesson_is_in(lesson, recorded) && !same_run(result, recorded))
        handout.measurements[handout.count++] = measurement_of(
            lesson, recorded, "That run does not settle it. This one was recorded on a GPU",
            &(ReportStyle){.unit = style->unit, .recorded = true}, arena);
    return handout;
}

const char *handout_programs(const Handout *handout)
{
    Arena *arena = handout->arena;
    return arena_printf(arena,
                        "`twinbench examples` copies out the whole programs, `%s` and `%s`, to "
                        "`examples/lessons`. Its `README.md` says how to build them.",
                        lesson_program(handout->lesson, API_CUDA, arena),
                        lesson_program(handout->lesson, API_OPENCL, arena));
}
