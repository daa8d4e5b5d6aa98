/* What a lesson measures with: the same back ends, checks and measuring loop as `run`. */
#ifndef TWINBENCH_LESSON_LESSON_RUN_H
#define TWINBENCH_LESSON_LESSON_RUN_H

#include "run/case_run.h"
#include "workload/builtin.h"

typedef struct {
    DeviceSet *devices;
    Result result;
    const char *lesson;
    CaseOptions options; /* for the experiments from here on */
    Status status;       /* of loading them */
    Error *error;
} LessonRun;

/* The caller closes the devices, which live in the result, and then releases that. */
LessonRun lesson_begin(const char *lesson, const TargetNames *targets, Error *error);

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
