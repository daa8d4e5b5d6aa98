/* Which calls of a program are habits that it could do without. habits.c times them. */
#ifndef TWINBENCH_PORT_HABITS_H
#define TWINBENCH_PORT_HABITS_H

#include "port/variant.h"

typedef enum {
    HABIT_WAITS,    /* between two launches on one queue, with nothing else between them */
    HABIT_PAGEABLE, /* large transfers from or to pageable memory */
    HABIT_REPEATS,  /* transfers of bytes that their destination holds already */
    HABIT_COUNT
} Habit;

/* Drivers copy a smaller one through pinned memory of their own, and do not wait for it. */
enum { LARGE_TRANSFER = 64 << 10 };

typedef struct {
    size_t count;
    uint64_t bytes;
    double ns; /* the most that they can have cost in the recorded run */
} HabitTotal;

typedef struct {
    uint8_t *of_event; /* a bit, 1 << Habit, for each that the event is part of */
    HabitTotal totals[HABIT_COUNT];
    bool is_skipped[HABIT_COUNT]; /* by the caller's choice */
    size_t repeated_uploads;
    double kernels_ns; /* as recorded */
    uint64_t largest_transfer;
    uint64_t bytes_to_pin; /* for each buffer, its largest pageable transfer */
} HabitSet;

HabitSet habits_find(const Recording *recording, Arena *arena);

/* In a worker: replays once, and keeps as repeats only the uploads that find their bytes on the
 * device. `pass_ns` is the time of that replay, without building its code. */
Status habits_confirm(const ReplaySide *side, HabitSet *set, double *pass_ns, Error *error);

/* Whether there is enough of it to be worth a replay. */
bool habit_matters(const HabitSet *set, Habit habit);

/* With its evidence and its change, and not tried. */
Cause habit_describe(const Diff *diff, size_t side, const HabitSet *set, Habit habit, Arena *arena);

#endif
