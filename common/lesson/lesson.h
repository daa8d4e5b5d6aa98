/* A lesson shows one timing mistake happening. It measures into a result, and draws its conclusion
 * from that result alone, so that a recorded run replays anywhere. */
#ifndef TWINBENCH_LESSON_LESSON_H
#define TWINBENCH_LESSON_LESSON_H

#include "lesson/lesson_run.h"
#include "lesson/page.h"

typedef struct {
    const char *name;
    const char *question;
    const char *wrong[API_COUNT], *right[API_COUNT]; /* lines of code, of at most 82 columns */
    const char *timeline;
    void (*measure)(LessonRun *run);
    void (*conclude)(Page *page); /* the tables, and what they show */
    const char *rule;
} Lesson;

extern const Lesson LESSON_EVENTS, LESSON_ASYNC, LESSON_CYCLES, LESSON_UNITS, LESSON_DEAD_CODE,
    LESSON_LAST_KERNEL, LESSON_WARM_UP, LESSON_MATH;

enum { LESSON_COUNT = 8 };
extern const Lesson *const LESSONS[LESSON_COUNT];

bool lesson_is_in(const Lesson *lesson, const Result *result);

void lesson_print(const Lesson *lesson, const Result *result, const ReportStyle *style, Text *out);

#endif
