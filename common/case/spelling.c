#include "case/spelling.h"

#include "base/terminal.h"
#include "case/sections.h"

#include <inttypes.h>
#include <string.h>

/* A line that ends in a comma would continue on the next, and ${ would name a value. */
const char *spell_flags(const Strings *flags, Arena *arena)
{
    Text text = {0}, line = {0};
    for (size_t i = 0; i < flags->count; i++)
        for (const char *at = flags->items[i], *end; *at; at = end) {
            end = strstr(at, "${") ? strstr(at, "${") + 1 : strchr(at, '\0');
            text_add(&text, at == flags->items[i] ? " " : "");
            text_add_shell_word(&text, arena_copy(arena, at, (size_t)(end - at)));
            text_add(&text, end[-1] == ',' ? "''" : "");
        }
    text_add_printable(&line, text_finish(&text, arena));
    return text_finish(&line, arena);
}

static void add_sizes(Text *text, const char *key, Shape shape, int rank)
{
    text_printf(text, "%s = ", key);
    for (int i = 0; i < rank; i++)
        text_printf(text, "%" PRIu64 "%s", shape.axis[i], i + 1 < rank ? ", " : "\n");
}

static void add_launch(Text *text, const Launch *launch)
{
    const char *const *keys = SIDE_KEYS[launch->api];
    if (launch->api == API_CUDA) {
        text_printf(text, "%s = %s\n", keys[KEY_EXTENT], launch_format(launch).text);
        return;
    }
    add_sizes(text, keys[KEY_EXTENT], launch->extent, launch_rank(launch));
    if (launch->group_auto)
        text_printf(text, "%s = auto\n", keys[KEY_OWN]);
    else
        add_sizes(text, keys[KEY_OWN], launch->group, launch_rank(launch));
}

static void add_options(Text *text, const KernelCall *call, Arena *arena)
{
    const LaunchAttributes *asked = &call->attributes;
    const uint64_t *offset = call->global_offset;
    Strings parts = {0};
    for (int i = 0; i < launch_rank(&call->launch) && (offset[0] || offset[1] || offset[2]); i++)
        strings_printf(&parts, arena, "%" PRIu64, offset[i]);
    if (asked->is_cooperative)
        strings_add(&parts, arena, "cooperative");
    if (asked->cluster[0])
        strings_printf(&parts, arena, "cluster(%u, %u, %u)", asked->cluster[0], asked->cluster[1],
                       asked->cluster[2]);
    if (asked->stack_bytes)
        strings_printf(&parts, arena, "stack(%" PRIu64 ")", asked->stack_bytes);
    if (asked->heap_bytes)
        strings_printf(&parts, arena, "heap(%" PRIu64 ")", asked->heap_bytes);
    if (parts.count)
        text_printf(text, "%s = %s\n", SIDE_KEYS[call->launch.api][KEY_OPTIONS],
                    strings_join(&parts, ", ", arena));
}

void spell_launch(const KernelCall *call, Text *text, Arena *arena)
{
    add_launch(text, &call->launch);
    add_options(text, call, arena);
}
