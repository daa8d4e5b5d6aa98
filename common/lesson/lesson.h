/* A lesson shows one timing mistake happening. It measures into a result, and draws its conclusion
 * from that result alone, so that a recorded run replays anywhere. Its code is that of
 * kernels/examples/lessons/NAME.cu and NAME.c. */
#ifndef TWINBENCH_LESSON_LESSON_H
#define TWINBENCH_LESSON_LESSON_H

#include "lesson/lesson_run.h"
#include "lesson/page.h"

typedef struct {
    const char *name;
    const char *question;
    bool needs_gpu;       /* only an NVIDIA GPU can show it live */
    const char *timeline; /* as timeline.h describes */
    void (*measure)(LessonRun *run);
    void (*conclude)(Page *page); /* the tables, and what they show */
    /* Prose, with code between backticks. The answer is in the question's own numbers. */
    const char *rule, *answer, *exercise;
} Lesson;

extern const Lesson LESSON_EVENTS, LESSON_ASYNC, LESSON_CYCLES, LESSON_UNITS, LESSON_DEAD_CODE,
    LESSON_LAST_KERNEL, LESSON_WARM_UP, LESSON_MATH, LESSON_GRAPH;

/* In the order of the course. */
enum { LESSON_COUNT = 9 };
extern const Lesson *const LESSONS[LESSON_COUNT];

bool lesson_is_in(const Lesson *lesson, const Result *result);

/* The run on a GPU that is built into the program. The caller releases it, even on failure. */
Status lessons_recorded(Result *result, Error *error);

typedef enum { WAY_WRONG, WAY_RIGHT, WAY_COUNT } Way;
extern const char *const WAY_NAMES[WAY_COUNT];

const char *lesson_program(const Lesson *lesson, Api api, Arena *arena); /* its file's name */

/* The lines of that program between its marks for this way and for "end", each with its newline. */
const char *lesson_code(const Lesson *lesson, Api api, Way way, Arena *arena);

#endif
