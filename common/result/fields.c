#include "result/fields.h"

#include <math.h>

#define OPTIONAL(type, member) #member, offsetof(type, member), false
#define REQUIRED(type, member) #member, offsetof(type, member), true

const StringField RUN_FIELDS[] = {
    {OPTIONAL(Run, version)}, {OPTIONAL(Run, commit)},  {OPTIONAL(Run, build)},
    {OPTIONAL(Run, date)},    {OPTIONAL(Run, command)}, {OPTIONAL(Run, host)},
    {OPTIONAL(Run, cpu)},     {OPTIONAL(Run, system)},  {0}};

const StringField TARGET_FIELDS[] = {{REQUIRED(Target, name)},     {REQUIRED(Target, api)},
                                     {REQUIRED(Target, device)},   {OPTIONAL(Target, kind)},
                                     {OPTIONAL(Target, identity)}, {OPTIONAL(Target, driver)},
                                     {OPTIONAL(Target, toolkit)},  {0}};

const StringField CASE_FIELDS[] = {{REQUIRED(CaseResult, workload)}, {OPTIONAL(CaseResult, file)},
                                   {OPTIONAL(CaseResult, label)},    {OPTIONAL(CaseResult, cache)},
                                   {OPTIONAL(CaseResult, node)},     {0}};

const StringField SIDE_FIELDS[] = {{OPTIONAL(SideResult, message)},
                                   {OPTIONAL(SideResult, launch)},
                                   {OPTIONAL(SideResult, items)},
                                   {OPTIONAL(SideResult, group)},
                                   {OPTIONAL(SideResult, witness)},
                                   {OPTIONAL(SideResult, library)},
                                   {OPTIONAL(SideResult, plan)},
                                   {OPTIONAL(SideResult, code)},
                                   {OPTIONAL(SideResult, math)},
                                   {OPTIONAL(SideResult, rounding)},
                                   {OPTIONAL(SideResult, flags)},
                                   {OPTIONAL(SideResult, precision)},
                                   {OPTIONAL(SideResult, verification)},
                                   {OPTIONAL(SideResult, disturbed)},
                                   {OPTIONAL(SideResult, cause)},
                                   {OPTIONAL(SideResult, variant)},
                                   {0}};

const StringField GAP_FIELDS[] = {{REQUIRED(GapPart, cause)}, {OPTIONAL(GapPart, detail)}, {0}};

const char *const SEVERITY_NAMES[SEVERITY_COUNT] = {"remark", "warning"};
const char *const MATCHED_NAMES[MATCHED_COUNT] = {NULL, "nothing", "reference", "twin"};
const char *const FAILURE_NAMES[FAILURE_COUNT] = {NULL, "timeout", "fft library"};

const Status SIDE_EXIT_CODES[SIDE_STATUS_COUNT] = {STATUS_OK, STATUS_CHECK, STATUS_UNAVAILABLE,
                                                   STATUS_FAILED};

bool estimate_is_sane(Estimate estimate)
{
    static const double LARGEST = 1e18; /* 31 years, in nanoseconds */
    return fabs(estimate.median) < LARGEST && fabs(estimate.low) < LARGEST &&
           fabs(estimate.high) < LARGEST;
}
