/* The names, numbers and sentences that every format shares. Strings come back in `arena`, as plain
 * text that holds names from devices and files: each format escapes them in its own way. */
#ifndef TWINBENCH_REPORT_WORDING_H
#define TWINBENCH_REPORT_WORDING_H

#include "result/result.h"
#include "units/units.h"

/* "3.85 ± 0.02", with the longer arm of the interval; "4.0 (3.1 to 19)" where that arm is too long
 * to describe it; and two significant digits where there is no interval. */
Label format_estimate(Estimate estimate);
Label estimate_cell(Estimate ns, Unit unit);

/* The same for a side's clock; "below resolution" where that holds; "-" if absent. */
Label clock_cell(const SideResult *side, Clock clock, Unit unit);

/* Whether this is a time not above zero, or a `net` that reaches zero. Where noise takes `device`
 * itself below zero, the kernel may be a long one, and its `net` is shown with its interval
 * instead. */
bool below_resolution(const SideResult *side, Clock clock);

/* "1.021 (1.018 to 1.024)". The bounds are rounded outwards. */
Label format_ratio(Estimate ratio);
Label format_percent(double fraction); /* "5.2%", "1%" */

/* A parameter's value, with `spin`'s duration as a time and `copy`'s bytes as a size. */
const char *param_value(const char *workload, const Param *param, Arena *arena);

/* "length 512, batch 500": those of `params` that `others` does not share. `others` may be NULL. */
const char *params_phrase(const char *workload, const Params *params, const Params *others,
                          Arena *arena);

/* "fft: length 512, batch 500, cold cache", with the label where there is one. */
const char *case_title(const CaseResult *entry, Arena *arena);

/* "cuda:0"; "cuda:0 tiled" for a variant; "cuda:0 #2" where a run has the target twice; "cuda:0
 * (run 2)" after a merge. */
const char *side_name(const Result *result, const CaseResult *entry, size_t side, Arena *arena);

/* "NVIDIA H200 (GPU), driver 580.95, CUDA 13.0". */
const char *target_line(const Target *target, Arena *arena);

/* "recorded on NVIDIA H200, 2026-12-25T10:00:00Z", for one of the result's runs. */
const char *recorded_line(const Result *result, size_t run, Arena *arena);

/* The same, after a merge as "run 2, on HOST: recorded on ...". */
const char *source_line(const Result *result, size_t run, Arena *arena);

/* Where a run's targets begin. They are neighbours, and the runs are in order. */
size_t first_target_of(const Result *result, size_t run);

/* What the clock includes, as a phrase. */
const char *clock_meaning(Clock clock);

/* "slower: opencl:0 takes 2.01 (1.99 to 2.03) times as long as cuda:0 on device; margin 1%." */
const char *verdict_sentence(const Result *result, const CaseResult *entry,
                             const Comparison *comparison, Arena *arena);

/* The same, without its first word. */
const char *ratio_sentence(const Result *result, const CaseResult *entry,
                           const Comparison *comparison, Arena *arena);

/* What the ratio is about, as in "This compares FFT libraries, on one API." */
const char *subject_sentence(const Result *result, const CaseResult *entry,
                             const Comparison *comparison, Arena *arena);

/* The second side's time less the first's. The paired ratio knows it better than the two times. */
Estimate gap_of(const CaseResult *entry, const Comparison *comparison);

/* What would settle an inconclusive verdict, or test a small gap; or NULL. */
const char *advice_sentence(const CaseResult *entry, const Comparison *comparison);

#endif
