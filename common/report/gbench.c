/* The report as Google Benchmark's JSON: each side's headline clock, with a repetition for each
 * sample and the median as an aggregate. Names are made printable, since compare.py prints them as
 * they are. */
#include "report/report.h"

#include "base/terminal.h"
#include "report/sections.h"
#include "result/comparison.h"
#include "result/json_output.h"

#include <stdlib.h>

/* The clock is in the name, so that compare.py never sets `device` against `wall`. The side is
 * last, so that its `filters` mode can set one side against the other. */
static const char *benchmark_name(const Subject *subject, size_t index)
{
    const CaseResult *entry = subject->entry;
    Arena *arena = subject->arena;
    const SideResult *side = &entry->sides[index];
    Text name = {0};
    text_add(&name, entry->workload);
    if (entry->label)
        text_printf(&name, "/%s", entry->label);
    for (size_t i = 0; i < side->params.count; i++) {
        const Param *param = &side->params.items[i];
        text_printf(&name, "/%s:%s", param->name,
                    param->text ? param->text : format_exact(param->number).text);
    }
    /* A sweep of the second side alone repeats the first, which must not repeat its name. */
    if (index == 0 && entry->side_count == 2 &&
        !params_equal(&side->params, &entry->sides[1].params))
        text_printf(&name, "/against:%s",
                    params_phrase(entry->workload, &entry->sides[1].params, &side->params, arena));
    if (!same_string(case_cache(entry), "warm"))
        text_printf(&name, "/cache:%s", entry->cache);
    if (side->status == SIDE_OK)
        text_printf(&name, "/%s", CLOCK_NAMES[side_headline(side)]);
    text_printf(&name, "/%s", side_name(subject, index));
    return printable(text_finish(&name, arena), arena);
}

/* The rows of a side's samples differ only in their numbers, so what they share is made once. The
 * tools need a cpu_time, and there is only one clock here, so both fields hold it. `label` may be
 * NULL. */
static void add_series(Text *out, const char *name, const char *label, const Series *series)
{
    size_t count = 0;
    json_t *row = json_pack("{ss ss si ss ss*}", "name", name, "run_type", "iteration",
                            "iterations", 1, "time_unit", "ns", "label", label);
    char *shared = json_dumps(row, JSON_EMBED);
    for (size_t i = 0; i < series->count || count == 0; i++) {
        double ns = i < series->count ? series->samples_ns[i] : series->ns.median;
        if (ns <= 0) /* noise can take a slope below zero, and compare.py takes logarithms */
            continue;
        Label time = label_printf("%.15g", ns);
        json_list_next(out);
        text_printf(out, "{%s, \"repetition_index\": %zu, \"real_time\": %s, \"cpu_time\": %s}",
                    shared, count++, time.text, time.text);
    }
    free(shared);
    json_decref(row);
    row = json_pack("{ss+ ss ss sI ss ss si ss ss* so so}", "name", name, "_median", "run_name",
                    name, "run_type", "aggregate", "repetitions", (json_int_t)count,
                    "aggregate_name", "median", "aggregate_unit", "time", "iterations", 1,
                    "time_unit", "ns", "label", label, "real_time", json_exact(series->ns.median),
                    "cpu_time", json_exact(series->ns.median));
    json_list_add(out, row, false);
}

/* Writes the sides that have a time to `out`; or with no `out`, lists the others in `untimed`. */
static void add_sides(const Subject *whole, Text *out, json_t *untimed)
{
    for (size_t i = 0; i < whole->result->case_count; i++) {
        Subject subject = subject_case(whole, i);
        for (size_t j = 0; j < subject.entry->side_count; j++) {
            const SideResult *side = &subject.entry->sides[j];
            const Series *series = &side->clocks[side_headline(side)];
            bool measured = side->status == SIDE_OK && series->present;
            bool timed = measured && series->ns.median > 0;
            const char *why = measured ? "below resolution" : failure_name(side);
            const char *warning =
                side_can_be_judged(side) ? outputs_warning(subject.entry) : PARTIAL_TIME;
            if (out && timed)
                add_series(out, benchmark_name(&subject, j), printable(warning, subject.arena),
                           series);
            if (!out && !timed)
                json_array_append_new(untimed,
                                      json_sprintf("%s: %s", benchmark_name(&subject, j), why));
        }
    }
}

void report_gbench(const Result *result, const ReportStyle *style, Text *out)
{
    Arena arena = {0};
    const Run *run = result->run_count == 1 ? result->runs : &(Run){0};
    Subject whole = {result, NULL, UNIT_NS, style->recorded, &arena};
    Facts facts = {.arena = &arena};
    add_run_facts(&facts, &whole);
    Strings runs = {0};
    for (const Fact *fact = facts.items; fact < facts.items + facts.count; fact++)
        strings_add(&runs, &arena,
                    printable(arena_printf(&arena, "%s: %s", fact->name, fact->text), &arena));
    /* Google Benchmark gives an error a time of 0, which compare.py shows as a 100% gain. */
    json_t *untimed = json_array();
    add_sides(&whole, NULL, untimed);
    json_list_open(out,
                   json_pack("{s{ss ss* ss* so so}}", "context", "executable", "twinbench", "date",
                             printable(run->date, &arena), "host_name",
                             printable(run->host, &arena), "runs", json_texts(&runs), "not_timed",
                             untimed),
                   "benchmarks");
    add_sides(&whole, out, NULL);
    json_list_close(out);
    arena_release(&arena);
}
