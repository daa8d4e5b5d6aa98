/* Experiments on how a kernel is launched. */
#include "explain/change.h"

#include <inttypes.h>

/* Chooses a launch for `own` that is more like `other`. False if it is to stay as it is. */
typedef bool Relaunch(const Launch *own, const Launch *other, Launch *changed);

/* Converts `like` to the API of `own`, keeping the shared memory and dimensions of `own`. */
static bool in_own_terms(const Launch *own, Launch like, Launch *changed)
{
    Error no_such_form;
    if (launch_convert(&like, own->api, changed, &no_such_form) != STATUS_OK)
        return false;
    changed->shared_bytes = own->shared_bytes;
    changed->dimensions = own->dimensions;
    return launch_check(changed, &(LaunchLimits){0}, &no_such_form) == STATUS_OK;
}

/* Only ever fewer threads: a kernel may have no bounds check for more. */
static bool with_fewer_threads(const Launch *own, const Launch *other, Launch *changed)
{
    return !shape_equal(launch_items(own), launch_items(other)) &&
           shape_total(launch_items(own)) >= shape_total(launch_items(other)) &&
           in_own_terms(own, *other, changed);
}

static bool with_others_group(const Launch *own, const Launch *other, Launch *changed)
{
    bool same = own->group_auto == other->group_auto &&
                (own->group_auto || shape_equal(own->group, other->group));
    Launch like = {API_OPENCL, launch_items(own), other->group, .group_auto = other->group_auto};
    bool has_form = DIALECTS[own->api].has_auto_group || !other->group_auto;
    return !same && has_form && shape_equal(launch_items(own), launch_items(other)) &&
           in_own_terms(own, like, changed);
}

static const char *describe(const Step *step, Arena *arena)
{
    const Launch *launch = &step->call.launch;
    return arena_printf(arena, "launches %s%s%" PRIu64 " threads, as %s",
                        step->name ? step->name : "", step->name ? " with " : "",
                        shape_total(launch_items(launch)), launch_format(launch).text);
}

static void relaunch(Change *change, Relaunch *choose)
{
    const StepList *own = &change->own->kernels, *other = &change->other->kernels;
    if (!side_codes_pair(change->own, change->other))
        return;
    for (size_t i = 0; i < own->count; i++) {
        Launch changed;
        if (own->items[i]->source != change->code->source ||
            !choose(&own->items[i]->call.launch, &other->items[i]->call.launch, &changed))
            continue;
        change_call(change, i)->launch = changed;
        if (!change->action)
            change_differs(
                change, describe(own->items[i], change->arena),
                describe(other->items[i], change->arena),
                arena_printf(change->arena, "launch it as %s%s", launch_format(&changed).text,
                             own->count > 1 ? ", and likewise each launch that differs so" : ""));
    }
}

void propose_launch(Change *change)
{
    relaunch(change, with_fewer_threads);
}

void propose_group(Change *change)
{
    relaunch(change, with_others_group);
}
