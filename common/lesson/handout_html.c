/* A handout as one page, which prints with each lesson on a new sheet. */
#include "lesson/handout.h"

#include "lesson/timeline.h"
#include "report/html_parts.h"

#include <string.h>

static const char STYLE[] =
    "article{margin-top:2.5rem}article h3{margin:1.4rem 0 .4rem;break-after:avoid}\n"
    "article h2::first-letter{text-transform:none}h1+article{margin:0}\n"
    "blockquote{font-size:1.15rem;margin:0;padding-left:.8rem;border-left:3px solid var(--rule)}\n"
    ".code{display:grid;grid-template-columns:1fr 1fr;gap:.7rem}.code>div{min-width:0}\n"
    ".code>div{background:var(--panel);border-left:3px solid var(--tone);padding:.3rem .6rem}\n"
    "pre{font-size:.76rem;margin:.2rem 0;white-space:pre-wrap}code{font-size:.9em}\n"
    "@media screen and (max-width:52rem){.code{grid-template-columns:1fr}"
    "pre{white-space:pre;overflow-x:auto}}\n"
    "@media print{body{font-size:9pt}pre{font-size:6pt}article+article{break-before:page}"
    ".code,figure,table{break-inside:avoid}}\n";

static void begin(const Lesson *const *lessons, size_t count, Text *out)
{
    Arena arena = {0};
    html_begin(out, "Timing GPU code", arena_printf(&arena, "%s%s", STYLE, TIMELINE_STYLE));
    arena_release(&arena);
    if (count == 1)
        return;
    text_add(out, "<ol>");
    for (size_t i = 0; i < count; i++) {
        text_printf(out, "<li><a href=\"#%s\">%s</a>: ", lessons[i]->name, lessons[i]->name);
        html_element(out, "", lessons[i]->question, "</li>\n");
    }
    text_add(out, "</ol>\n");
}

/* A paragraph, with code between backticks. */
static void add_prose(const char *prose, Arena *arena, Text *out)
{
    char *rest = arena_string(arena, prose);
    bool is_code = false;
    text_add(out, "<p>");
    for (const char *piece; (piece = strsep(&rest, "`")); is_code = !is_code)
        html_element(out, is_code ? "<code>" : "", piece, is_code ? "</code>" : "");
    text_add(out, "</p>\n");
}

static void add_code(const Handout *handout, Text *out)
{
    text_add(out, "<div class=\"code\">");
    for (Way way = 0; way < WAY_COUNT; way++)
        for (Api api = 0; api < API_COUNT; api++) {
            text_printf(out, "<div class=\"%s\"><b>%s, %s</b>", way == WAY_RIGHT ? "good" : "bad",
                        API_TITLES[api], WAY_NAMES[way]);
            html_element(out, "<pre>", lesson_code(handout->lesson, api, way, handout->arena),
                         "</pre></div>\n");
        }
    text_add(out, "</div>\n");
}

static void add_measurement(const Measurement *measurement, Text *out)
{
    html_element(out, "<h3>", measurement->title, "</h3>\n");
    html_facts(out, &measurement->where);
    for (size_t i = 0; i < measurement->page.table_count; i++)
        html_grid(out, &measurement->page.tables[i], NULL);
    html_facts(out, &measurement->page.paragraphs);
}

static void add(const Handout *handout, Text *out)
{
    const Lesson *lesson = handout->lesson;
    text_printf(out, "<article id=\"%s\"><h2>%s</h2>\n", lesson->name, lesson->name);
    html_element(out, "<blockquote>", lesson->question, "</blockquote>\n<h3>The code</h3>\n");
    add_code(handout, out);
    text_add(out, "<h3>The timeline</h3>\n");
    timeline_html(lesson->timeline, out);
    for (size_t i = 0; i < handout->count; i++)
        add_measurement(&handout->measurements[i], out);
    text_add(out, "<h3>The rule</h3>\n");
    add_prose(lesson->rule, handout->arena, out);
    text_add(out, "<h3>The answer</h3>\n");
    add_prose(lesson->answer, handout->arena, out);
    text_add(out, "<h3>Exercise</h3>\n");
    add_prose(lesson->exercise, handout->arena, out);
    add_prose(handout_programs(handout), handout->arena, out);
    text_add(out, "</article>\n");
}

const HandoutFormat HANDOUT_HTML = {.begin = begin, .add = add, .between = "", .end = html_end};
