/* A lesson with its measurements, ready to be laid out; and the formats that do so. */
#ifndef TWINBENCH_LESSON_HANDOUT_H
#define TWINBENCH_LESSON_HANDOUT_H

#include "lesson/lesson.h"
#include "report/report.h"

typedef struct {
    const char *title;
    Facts where;
    Page page; /* its paragraphs end with what failed or was left out */
} Measurement;

typedef struct {
    const Lesson *lesson;
    Arena *arena;
    bool colour;
    Measurement measurements[2]; /* the run; and the recorded one, where that does not settle it */
    size_t count;
} Handout;

/* `trouble` is why the run ended early, or NULL. */
Handout handout_of(const Lesson *lesson, const Result *result, const char *trouble,
                   const Result *recorded, const ReportStyle *style, Arena *arena);

/* A document is `begin`, then lessons with `between` them, then `end`. The two may be NULL. */
typedef struct {
    void (*begin)(const Lesson *const *lessons, size_t count, Text *out);
    void (*add)(const Handout *handout, Text *out);
    const char *between;
    void (*end)(Text *out);
} HandoutFormat;

extern const HandoutFormat HANDOUT_TERMINAL, HANDOUT_MARKDOWN, HANDOUT_HTML;

/* Where the whole programs are, as prose. */
const char *handout_programs(const Handout *handout);

#endif
