#include "verify/divergence.h"

#include "base/watch.h"
#include "model/fields.h"
#include "verify/mismatch.h"
#include "verify/poison.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* The buffers are compared after every launch if that reads no more than this, with a wait for the
 * device counted as bytes. */
static const double MOST_BYTES = 2e9, BYTES_A_WAIT = 100e3;

typedef struct {
    PreparedSide *sides[2];
    size_t launches;     /* that they have in common */
    size_t done, buffer; /* where the search has got to */
} Search;

static bool is_compared(const Search *search, size_t buffer)
{
    const BufferSpec *a = &search->sides[0]->side->buffers[buffer],
                     *b = &search->sides[1]->side->buffers[buffer];
    return a->role != ROLE_IN && fields_alike(a, b);
}

static Status compare_buffer(const Search *search, Error *error)
{
    void *values[2] = {0};
    Output outputs[2];
    Status status = STATUS_OK;
    for (size_t i = 0; i < 2 && status == STATUS_OK; i++) {
        const PreparedSide *prepared = search->sides[i];
        status = prepared_read_bound(prepared, prepared->steps.items[search->done - 1].bound,
                                     search->buffer, &values[i], error);
        outputs[i] = (Output){&prepared->side->buffers[search->buffer], values[i],
                              prepared->side->name, prepared};
    }
    if (status == STATUS_OK)
        status = compare_outputs(outputs[1], outputs[0], error);
    free(values[0]);
    free(values[1]);
    return status;
}

static Status run_until(Search *search, size_t end, Error *error)
{
    watch_phase(PHASE_RUNNING);
    for (size_t i = 0; i < 2; i++) {
        Work whole = prepared_stream_work(search->sides[i]);
        WorkPart part = {&whole, search->done, end - search->done};
        Work work = work_part(&part);
        if (search->done == 0) { /* zeros, which are the same in any type */
            TRY(poison_all(search->sides[i], ROUND_TIMED, error));
            TRY(work_reset(&whole, whole.device->queue, error));
        }
        TRY(work_run(&work, whole.device->queue, error));
    }
    watch_phase(PHASE_VERIFYING);
    search->done = end;
    return STATUS_OK;
}

/* Compares after every `stride` launches, from `agreed` on. STATUS_CHECK where they differ. */
static Status scan(Search *search, size_t *agreed, size_t stride, Error *error)
{
    for (search->done = 0; search->done < search->launches; *agreed = search->done) {
        TRY(run_until(search,
                      *agreed + stride < search->launches ? *agreed + stride : search->launches,
                      error));
        for (search->buffer = 0; search->buffer < search->sides[0]->side->buffer_count;
             search->buffer++)
            if (is_compared(search, search->buffer))
                TRY(compare_buffer(search, error));
    }
    return STATUS_OK;
}

static size_t stride_for(const Search *search)
{
    double bytes = 0;
    for (size_t i = 0; i < search->sides[0]->side->buffer_count; i++)
        if (is_compared(search, i))
            bytes += (double)buffer_bytes(&search->sides[0]->side->buffers[i]) + BYTES_A_WAIT;
    return bytes * (double)search->launches <= MOST_BYTES ? 1
                                                          : (size_t)sqrt((double)search->launches);
}

static size_t common_launches(const PreparedSide *a, const PreparedSide *b)
{
    size_t count = 0;
    while (count < a->steps.count && count < b->steps.count &&
           strcasecmp(a->steps.items[count].step->name, b->steps.items[count].step->name) == 0)
        count++;
    return count;
}

static void turn_describe(const Turn *turn, Text *text)
{
    if (!turn)
        return;
    turn_describe(turn->outer, text);
    if (turn->loop->kind == STEP_WHILE)
        text_printf(text, ", in turn %zu of the loop on %s", turn->number + 1, turn->loop->name);
    else
        text_printf(text, ", where %s is %zu", turn->loop->name, turn->number);
}

void divergence_explain(PreparedSide *first, PreparedSide *second, Error *failure)
{
    if (!side_is_sequence(first->side) || !side_is_sequence(second->side))
        return;
    Search search = {{first, second}, .launches = common_launches(first, second)};
    size_t agreed = 0, stride = stride_for(&search);
    Error found;
    Status status = scan(&search, &agreed, stride, &found);
    if (status == STATUS_CHECK && stride > 1)
        status = scan(&search, &agreed, 1, &found);
    if (status == STATUS_OK && agreed &&
        (agreed < first->steps.count || agreed < second->steps.count))
        error_set(failure,
                  "%s. They agree after launch %zu, from where their steps are not the same",
                  failure->message, agreed);
    if (status != STATUS_CHECK)
        return;
    const PreparedJob *launch = &first->steps.items[search.done - 1];
    Text turn = {0};
    turn_describe(launch->turn, &turn);
    error_set(
        failure,
        "%s and %s first differ after the step %s%s (launch %zu of %zu%s): %s. At the end, %s",
        first->side->name, second->side->name, launch->step->name, text_string(&turn), search.done,
        first->steps.count,
        stride > 1 ? label_printf(", with one in %zu of the earlier ones checked", stride).text
                   : "",
        found.message, failure->message);
    text_release(&turn);
}
