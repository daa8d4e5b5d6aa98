/* A handout in GitHub-flavoured Markdown. A lesson's own prose is Markdown already. */
#include "lesson/handout.h"

#include "lesson/timeline.h"
#include "report/markdown.h"

static void begin(const Lesson *const *lessons, size_t count, Text *out)
{
    if (count == 1)
        return;
    text_add(out, "# Timing GPU code\n\n");
    for (size_t i = 0; i < count; i++)
        text_printf(out, "%zu. [%s](#%s): %s\n", i + 1, lessons[i]->name, lessons[i]->name,
                    lessons[i]->question);
    text_add(out, "\n");
}

/* Markdown's own tables cannot hold lines of code. */
static void add_code(const Handout *handout, Text *out)
{
    text_add(out, "<table>\n");
    for (Way way = 0; way < WAY_COUNT; way++) {
        text_add(out, "<tr>");
        for (Api api = 0; api < API_COUNT; api++)
            text_printf(out, "<th>%s, %s</th>", API_TITLES[api], WAY_NAMES[way]);
        text_add(out, "</tr>\n<tr>");
        for (Api api = 0; api < API_COUNT; api++)
            text_printf(out, "<td>\n\n```c\n%s```\n\n</td>",
                        lesson_code(handout->lesson, api, way, handout->arena));
        text_add(out, "</tr>\n");
    }
    text_add(out, "</table>\n");
}

static void add_measurement(const Measurement *measurement, Text *out)
{
    text_printf(out, "\n### %s\n\n", measurement->title);
    markdown_facts(out, &measurement->where);
    text_add(out, "\n");
    for (size_t i = 0; i < measurement->page.table_count; i++)
        markdown_grid(out, &measurement->page.tables[i]);
    markdown_facts(out, &measurement->page.paragraphs);
}

static void add(const Handout *handout, Text *out)
{
    const Lesson *lesson = handout->lesson;
    text_printf(out, "## %s\n\n> %s\n\n### The code\n\n", lesson->name, lesson->question);
    add_code(handout, out);
    text_add(out, "\n### The timeline\n\n```text\n");
    timeline_print(lesson->timeline, "", out);
    text_add(out, "```\n");
    for (size_t i = 0; i < handout->count; i++)
        add_measurement(&handout->measurements[i], out);
    text_printf(out, "\n### The rule\n\n%s\n\n### The answer\n\n%s\n\n### Exercise\n\n%s\n\n%s\n",
                lesson->rule, lesson->answer, lesson->exercise, handout_programs(handout));
}

const HandoutFormat HANDOUT_MARKDOWN = {.begin = begin, .add = add, .between = "\n"};
