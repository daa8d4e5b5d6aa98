/* What a lesson measures with: the same back ends, checks and measuring loop as `run`. */
#ifndef TWINBENCH_LESSON_LESSON_RUN_H
#define TWINBENCH_LESSON_LESSON_RUN_H

#include "run/case_run.h"
#include "run/progress.h"
#include "workload/builtin.h"

typedef struct LessonRun LessonRun;
struct LessonRun {
    const char *lesson;
    void (*measure)(LessonRun *run); /* calls lesson_measure, in the same order every time */
    DeviceSet *devices;
    double timeout_ns;

    CaseOptions options; /* `measure` sets them for its experiments from there on */

    /* The rest is lesson_run's own. */
    const Result *result;
    size_t first_case, reached;  /* of this lesson in the result; and of its experiments */
    const SideResult **failures; /* of the first experiment that is left, in earlier workers */
    bool spoiled;                /* a side failed, which can spoil a context for good */
    Status status;               /* of loading the experiments */
    Error *error;
    ProgressLine progress;
};

/* Adds the lesson's experiments to the result. They run in a new process, so that what the lesson
 * calls cold is cold. A side that fails, crashes or hangs costs only its own reading. */
Status lesson_run(LessonRun run, Result *result, Error *error);

/* Runs a workload as a case labelled LESSON/EXPERIMENT, with settings as in "length=8 batch=4". */
void lesson_measure(LessonRun *run, const char *experiment, const Builtin *workload,
                    const char *settings);

/* Whether a side is a CPU, for which a lesson takes a smaller problem. */
bool lesson_has_cpu(LessonRun *run);

/* One reading of something that is not a clock. */
typedef Status Probe(PreparedSide *prepared, double *ns, Error *error);

/* Sets a figure to the median of several readings. */
Status lesson_sample(PreparedSide *prepared, Probe *probe, const char *figure, SideResult *side,
                     Arena *arena, Error *error);

#endif
