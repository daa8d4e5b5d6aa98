#include "lesson/lesson.h"

#include "result/result_file.h"
#include "source/embedded.h"

#include <string.h>

const Lesson *const LESSONS[LESSON_COUNT] = {
    &LESSON_EVENTS,      &LESSON_ASYNC,   &LESSON_CYCLES, &LESSON_UNITS, &LESSON_DEAD_CODE,
    &LESSON_LAST_KERNEL, &LESSON_WARM_UP, &LESSON_MATH,   &LESSON_GRAPH};

const char *const WAY_NAMES[WAY_COUNT] = {"wrong", "right"};

bool lesson_is_in(const Lesson *lesson, const Result *result)
{
    for (size_t i = 0; i < result->case_count; i++)
        if (experiment_of(&result->cases[i], lesson->name))
            return true;
    return false;
}

static const char *embedded_text(const char *name)
{
    const EmbeddedFile *file = EMBEDDED_FILES;
    while (file->name && !same_string(file->name, name))
        file++;
    return file->name ? file->bytes : "";
}

Status lessons_recorded(Result *result, Error *error)
{
    const char *json = embedded_text("lessons.json");
    return result_decode(json, strlen(json), "results/lessons.json", result, error);
}

const char *lesson_program(const Lesson *lesson, Api api, Arena *arena)
{
    return arena_printf(arena, "%s.%s", lesson->name, api == API_CUDA ? "cu" : "c");
}

const char *lesson_code(const Lesson *lesson, Api api, Way way, Arena *arena)
{
    Label opening = label_printf("/* %s */", WAY_NAMES[way]);
    char *rest = arena_string(arena, embedded_text(lesson_program(lesson, api, arena)));
    Text code = {0};
    bool inside = false;
    size_t margin = 0;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        size_t indent = strspn(line, " ");
        if (same_string(line + indent, opening.text)) {
            text_add(&code, code.length ? "// and on the host:\n" : "");
            inside = true;
            margin = indent;
        } else if (same_string(line + indent, "/* end */")) {
            inside = false;
        } else if (inside) {
            text_printf(&code, "%s\n", line + (indent < margin ? indent : margin));
        }
    }
    return text_finish(&code, arena);
}
