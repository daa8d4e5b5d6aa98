#include "lesson/lesson.h"

#include "base/terminal.h"

#include <string.h>

const Lesson *const LESSONS[LESSON_COUNT] = {
    &LESSON_EVENTS,    &LESSON_ASYNC,       &LESSON_CYCLES,  &LESSON_UNITS,
    &LESSON_DEAD_CODE, &LESSON_LAST_KERNEL, &LESSON_WARM_UP, &LESSON_MATH};

bool lesson_is_in(const Lesson *lesson, const Result *result)
{
    for (size_t i = 0; i < result->case_count; i++)
        if (experiment_of(&result->cases[i], lesson->name))
            return true;
    return false;
}

static void add_lines(Text *out, const char *lead, const char *lines)
{
    for (int width = (int)strlen(lead); *lines; lead = "") {
        int length = (int)strcspn(lines, "\n");
        text_printf(out, "%-*s%.*s\n", width, lead, length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void add_once(Facts *facts, const char *name, Tone tone, const char *text)
{
    for (size_t i = 0; i < facts->count; i++)
        if (same_string(facts->items[i].text, text))
            return;
    facts_add(facts, name, tone, text);
}

/* What could not be run, and what the measuring warned of. */
static Facts reservations(Page *page)
{
    Facts facts = {.arena = &page->arena};
    for (Api api = 0; api < API_COUNT; api++)
        if (page_column_of(page, api) == NO_SIDE)
            facts_add(&facts, "left out", TONE_DOUBT,
                      arena_printf(&page->arena, "%s, which this run had no device for.%s",
                                   API_TITLES[api],
                                   page->style->recorded
                                       ? ""
                                       : " --from replays a run that was recorded on a GPU."));
    for (size_t i = 0; i < page->result->case_count; i++) {
        const CaseResult *entry = &page->result->cases[i];
        for (size_t j = 0; j < entry->side_count && experiment_of(entry, page->lesson); j++) {
            const SideResult *side = &entry->sides[j];
            const char *target = page->result->targets[side->target].name;
            if (side->message)
                add_once(&facts,
                         side->status == SIDE_UNSUPPORTED ? "left out"
                                                          : SIDE_STATUS_NAMES[side->status],
                         side->status == SIDE_UNSUPPORTED ? TONE_DOUBT : TONE_BAD,
                         arena_printf(&page->arena, "%s: %s", target, side->message));
            for (size_t k = 0; k < side->notes.count; k++)
                add_once(&facts, "note", TONE_DOUBT,
                         arena_printf(&page->arena, "%s: %s", target, side->notes.items[k]));
        }
    }
    return facts;
}

void lesson_print(const Lesson *lesson, const Result *result, const ReportStyle *style, Text *out)
{
    Page page = page_open(result, lesson->name, style, out);
    title_print(arena_printf(&page.arena, "%s: \"%s\"", lesson->name, lesson->question),
                style->colour, out);
    text_add(out, "\n");
    for (Api api = 0; api < API_COUNT; api++) {
        add_lines(out, label_printf("  %-7s wrong   ", API_TITLES[api]).text, lesson->wrong[api]);
        add_lines(out, "          right   ", lesson->right[api]);
    }
    text_add(out, "\n");
    add_lines(out, "  ", lesson->timeline);
    text_add(out, "\n");
    Facts where = run_facts(result, style->recorded, &page.arena);
    facts_print(&where, 2, style->colour, out);
    if (page.columns)
        lesson->conclude(&page);
    Facts closing = reservations(&page);
    facts_add(&closing, "the rule", TONE_GOOD, lesson->rule);
    text_add(out, "\n");
    facts_print(&closing, 2, style->colour, out);
    arena_release(&page.arena);
}
