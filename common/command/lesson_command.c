/* twinbench lesson */
#include "base/terminal.h"
#include "command/measuring.h"
#include "command/saving.h"
#include "lesson/lesson.h"
#include "result/result_file.h"
#include "run/supervisor.h"

typedef struct {
    const Lesson *const *lessons;
    size_t count;
    const Lesson *now;
    Schedule schedule; /* its targets and time-out */
    ReportStyle style;
    ProgressLine progress;
} Course;

static void list_lessons(void)
{
    Text out = {0};
    for (size_t i = 0; i < LESSON_COUNT; i++)
        text_add_wrapped(&out, label_printf("%-13s", LESSONS[i]->name).text, LESSONS[i]->question);
    text_add(&out,
             "\nRun one with `twinbench lesson NAME`, or every one with `twinbench lesson all`.\n");
    output_text(&out);
}

static Status choose_lessons(const Strings *operands, Course *course, Error *error)
{
    const char *names[LESSON_COUNT + 1] = {[LESSON_COUNT] = "all"};
    for (size_t i = 0; i < LESSON_COUNT; i++)
        names[i] = LESSONS[i]->name;
    size_t index = LESSON_COUNT;
    if (operands->count > 1)
        return FAIL(error, STATUS_USAGE, "name one lesson, or all");
    if (operands->count)
        TRY(choose_name("lesson", operands->items[0], names, COUNT_OF(names), &index, error));
    course->lessons = index < LESSON_COUNT ? &LESSONS[index] : LESSONS;
    course->count = index < LESSON_COUNT ? 1 : LESSON_COUNT;
    return STATUS_OK;
}

static void show(const Course *course, const Lesson *lesson, const Result *result, size_t shown)
{
    Text out = {0};
    text_add(&out, shown ? "\n\n" : "");
    lesson_print(lesson, result, &course->style, &out);
    output_text(&out);
}

static Status replay(Course *course, const char *path, Error *error)
{
    Result result = {0};
    size_t shown = 0;
    course->style.recorded = true;
    Status status = result_load(path, &result, error);
    for (size_t i = 0; i < course->count && status == STATUS_OK; i++)
        if (lesson_is_in(course->lessons[i], &result))
            show(course, course->lessons[i], &result, shown++);
    result_release(&result);
    if (status == STATUS_OK && shown == 0)
        return FAIL(error, STATUS_USAGE,
                    "%s has no recording of %s; twinbench lesson --json makes one", path,
                    course->count == 1 ? course->lessons[0]->name : "any lesson");
    return status;
}

/* Each lesson has a new process, so that what it calls cold is cold. */
static Status work(void *context, Error *error)
{
    const Course *course = context;
    LessonRun run = lesson_begin(course->now->name, &course->schedule.plan.targets, error);
    course->now->measure(&run);
    if (course->now == course->lessons[0])
        device_set_announce(run.devices);
    device_set_close(run.devices);
    worker_send(&run.result);
    return run.status;
}

static void show_progress(void *context, const Watch *watch)
{
    Course *course = context;
    progress_show(&course->progress, "lesson %s: %s", course->now->name,
                  PHASE_NAMES[watch->phase % PHASE_COUNT]);
}

/* What a device cannot do is left out, and is no failure. A missing device is one. */
static Status judge(const Result *result, bool *any_ok, Error *error)
{
    Status status = STATUS_OK;
    for (size_t i = 0; i < result->case_count; i++)
        for (size_t j = 0; j < result->cases[i].side_count; j++) {
            const SideResult *side = &result->cases[i].sides[j];
            bool missing = same_string(result->targets[side->target].device, TARGET_UNAVAILABLE);
            *any_ok |= side->status == SIDE_OK;
            if (side->status != SIDE_OK && (side->status != SIDE_UNSUPPORTED || missing))
                status = FAIL(error, status_worst(status, side->exit_code), "%s", side->message);
        }
    return status;
}

static Status teach(Course *course, Arguments *arguments, Error *error)
{
    Saving saving;
    TRY(saving_begin(option_value(arguments, "json"), NULL, &arguments->arena, &saving, error));
    Result result;
    Status status = STATUS_OK;
    bool any_ok = false, cut_short = false;
    result_begin(&result, arguments->line);
    supervisor_catch_signals();
    for (size_t i = 0; i < course->count && (i == 0 || any_ok) && !result.interrupted; i++) {
        course->now = course->lessons[i];
        course->progress = progress_begin();
        Ending ending =
            supervise(&(Task){work, show_progress, course, course->schedule.timeout_ns}, &result);
        progress_clear(&course->progress);
        status = status_worst(status, judge(&result, &any_ok, error));
        result.interrupted = ending.status == STATUS_INTERRUPTED;
        cut_short |= ending.status != STATUS_OK;
        if (any_ok)
            saving_keep(&saving, &result);
        if (ending.status != STATUS_OK)
            status =
                FAIL(error, status_worst(status, ending.status), "lesson %s: %s", course->now->name,
                     result.interrupted ? "interrupted" : ending.cause.message);
        else if (any_ok || status == STATUS_OK)
            show(course, course->now, &result, i);
    }
    result.interrupted |= cut_short;
    if (any_ok)
        status = status_worst(status, saving_end(&saving, &result, error));
    result_release(&result);
    return status;
}

static Status run(Arguments *arguments, Error *error)
{
    Course course = {0};
    const char *recording = option_value(arguments, "from");
    TRY(choose_lessons(&arguments->operands, &course, error));
    TRY(schedule_from(arguments, &course.schedule, &course.style, error));
    if (recording && (option_value(arguments, "on") || option_value(arguments, "json")))
        return FAIL(error, STATUS_USAGE,
                    "--from measures nothing, so it takes neither --on nor --json");
    if (recording)
        return replay(&course, recording, error);
    if (arguments->operands.count)
        return teach(&course, arguments, error);
    if (option_value(arguments, "json"))
        return FAIL(error, STATUS_USAGE, "--json needs a lesson to record: name one, or all");
    list_lessons();
    return STATUS_OK;
}

const Command COMMAND_LESSON = {
    .name = "lesson",
    .operands = "[NAME | all]",
    .summary = "Show a timing mistake happening on this device",
    .details = "With no name it lists the lessons.",
    .example = "twinbench lesson events\ntwinbench lesson math --from results/lessons.json",
    .options = (const Option[]){OPTION_ON,
                                {"from", "FILE", "replay a recorded run, and measure nothing"},
                                OPTION_JSON,
                                OPTION_UNIT,
                                OPTION_TIMEOUT,
                                {0}},
    .run = run,
};
