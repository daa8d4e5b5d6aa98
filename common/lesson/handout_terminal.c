/* A lesson for a terminal. */
#include "lesson/handout.h"

#include "lesson/timeline.h"

#include <string.h>

enum { INDENT = 2 };

static void add_lines(Text *out, const char *lead, const char *lines)
{
    for (int width = (int)strlen(lead); *lines; lead = "") {
        int length = (int)strcspn(lines, "\n");
        text_printf(out, "%-*s%.*s\n", width, lead, length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void add_measurement(const Measurement *measurement, bool colour, Text *out)
{
    const Page *page = &measurement->page;
    text_add(out, "\n");
    text_printf(out, "%*s%s:\n", INDENT, "", measurement->title);
    facts_print(&measurement->where, INDENT, colour, out);
    for (size_t i = 0; i < page->table_count; i++) {
        text_add(out, "\n");
        grid_print(&page->tables[i], INDENT, out);
    }
    text_add(out, page->paragraphs.count ? "\n" : "");
    facts_print(&page->paragraphs, INDENT, colour, out);
}

static void add(const Handout *handout, Text *out)
{
    const Lesson *lesson = handout->lesson;
    title_print(arena_printf(handout->arena, "%s: \"%s\"", lesson->name, lesson->question),
                handout->colour, out);
    text_add(out, "\n");
    for (Api api = 0; api < API_COUNT; api++)
        for (Way way = 0; way < WAY_COUNT; way++)
            add_lines(out,
                      label_printf("  %-7s %-8s", way ? "" : API_TITLES[api], WAY_NAMES[way]).text,
                      lesson_code(lesson, api, way, handout->arena));
    text_add(out, "\n");
    timeline_print(lesson->timeline, "  ", out);
    for (size_t i = 0; i < handout->count; i++)
        add_measurement(&handout->measurements[i], handout->colour, out);
    Facts closing = {.arena = handout->arena};
    facts_add(&closing, "the rule", TONE_GOOD, lesson->rule);
    facts_add(&closing, "the answer", TONE_FINDING, lesson->answer);
    text_add(out, "\n");
    facts_print(&closing, INDENT, handout->colour, out);
}

const HandoutFormat HANDOUT_TERMINAL = {.add = add, .between = "\n\n"};
