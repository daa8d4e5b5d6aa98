/* twinbench devices */
#include "backend/platform.h"
#include "base/terminal.h"
#include "command/command.h"

#include <string.h>

static void describe(Platforms *platforms, Api api, size_t index, Arena *arena, Text *out)
{
    enum { NAME_COLUMN = 10, INDENT = 17 };
    const DeviceInfo *device = &platforms->apis[api].devices.items[index];
    Api other = other_api(api);
    TargetName bare = {.api = api};
    Label lead =
        label_printf("%-*s %-*s", NAME_COLUMN, target_label((TargetName){api, true, index}).text,
                     INDENT - NAME_COLUMN - 1, DEVICE_KIND_NAMES[device->kind]);
    text_add_wrapped(
        out, lead.text,
        arena_printf(arena, "%s, %s", device->name.text, format_bytes(device->memory_bytes).text));

    Text facts = {0};
    size_t twin, chosen;
    Error unused;
    text_printf(&facts, "driver %s, %s", device->driver.text, device->toolkit.text);
    if (api == API_OPENCL && !strstr(device->toolkit.text, device->runtime.text))
        text_printf(&facts, "\nruntime %s", device->runtime.text);
    if (device->has_watchdog)
        text_add(&facts, "\ndrives a display, whose watchdog ends a kernel after a few seconds");
    if (*device->uuid.text)
        text_printf(&facts, "\nUUID %s", device->uuid.text);
    if (*device->pci.text)
        text_printf(&facts, "%sPCI %s", *device->uuid.text ? ", " : "\n", device->pci.text);
    if (device_twin(device, &platforms->apis[other].devices, &twin))
        text_printf(&facts, "\nthe same card as %s",
                    target_label((TargetName){other, true, twin}).text);
    if (target_find(platforms, &(TargetNames){0}, bare, &chosen, &unused) == STATUS_OK &&
        chosen == index)
        text_printf(&facts, "\nwhat a bare `%s` means", API_NAMES[api]);
    text_add_wrapped(out, label_printf("%*s", INDENT, "").text, text_finish(&facts, arena));
}

static Status run(Arguments *arguments, Error *error)
{
    Platforms *platforms = arena_allocate(&arguments->arena, 1, sizeof *platforms);
    size_t found = 0;
    for (Api api = 0; api < API_COUNT; api++)
        found += platform_get(platforms, api)->devices.count;
    Text out = {0};
    for (Api api = 0; api < API_COUNT; api++) {
        const Platform *platform = &platforms->apis[api];
        if (platform->status != STATUS_OK)
            text_add_wrapped(&out, label_printf("%-11s", API_NAMES[api]).text,
                             platform->error.message);
        for (size_t i = 0; i < platform->devices.count; i++)
            describe(platforms, api, i, &arguments->arena, &out);
        if (*platform->devices.note.text)
            print_notice(platform->devices.note.text);
        if (platform->devices.count && *platform->devices.unloaded.message)
            print_notice(platform->devices.unloaded.message);
    }
    output_text(&out);
    if (!found)
        return FAIL(error, STATUS_UNAVAILABLE, "neither API has a device");
    return STATUS_OK;
}

const Command COMMAND_DEVICES = {
    .name = "devices",
    .summary = "List both APIs' devices, and say which are the same card",
    .example = "twinbench devices",
    .run = run,
};
