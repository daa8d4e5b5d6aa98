/* Prints all that the reader finds in a recording, as JSON, with bytes in hexadecimal.
 * usage: list_recording DIR [count | PART]
 * With `count`, it prints the number of launches alone. Parts count from 0. An allocation, a view,
 * a code or an event is referred to by its place in its list. */
#include "recording/record.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const KINDS[] = {"launch", "transfer", "build", "wait", "allocate", "free",
                                    "setup",  "other",    "mark",  "gate", "open",     "view"};
static const char *const DIRECTIONS[] = {"upload", "download", "copy", "fill"};
static const char *const PASSED[] = {"value", "pointer", "null", "local", "opaque", "view"};
static const char *const MEMORY[] = {"device", "host", "managed", "symbol", "svm", "image"};
static const char *const CODES[] = {"source", "binary", "cubin", "linked"};

static Status status;
static Error error;

#define NUMBER(value) ((json_int_t)(value))

static json_t *hex(const void *bytes, size_t size)
{
    Text text = {0};
    for (size_t i = 0; bytes && i < size; i++)
        text_append(&text,
                    (char[]){"0123456789abcdef"[((const uint8_t *)bytes)[i] >> 4],
                             "0123456789abcdef"[((const uint8_t *)bytes)[i] & 15]},
                    2);
    json_t *string = bytes ? json_string(text_string(&text)) : json_null();
    text_release(&text);
    return string;
}

/* Null where nothing was taken, and "" where only the hash was. */
static json_t *content(const Content *of)
{
    const void *bytes = NULL;
    if (of && status == STATUS_OK)
        status = content_bytes(of, &bytes, &error);
    return of && !bytes ? json_string("") : hex(bytes, of ? of->size : 0);
}

#define INDEX(of) ((of) ? json_integer(NUMBER((of)->index)) : json_null())

static json_t *axes(const uint64_t *axis)
{
    return json_pack("[III]", NUMBER(axis[0]), NUMBER(axis[1]), NUMBER(axis[2]));
}

static json_t *image(const ImageFormat *of)
{
    if (!of->dimensions)
        return json_null();
    return json_pack("{si sb si si si so}", "dimensions", of->dimensions, "layered", of->is_layered,
                     "channels", of->channels, "channel_kind", of->channel_kind, "channel_bytes",
                     (int)of->channel_bytes, "size", axes(of->size));
}

static json_t *memory(const Allocation *of)
{
    return json_pack("{ss sI ss? so sI si so}", "kind", MEMORY[of->kind], "size", NUMBER(of->size),
                     "symbol", of->symbol, "code", INDEX(of->code), "address", NUMBER(of->address),
                     "flags", (int)of->flags, "image", image(&of->image));
}

static json_t *sampler(const ImageSampler *of)
{
    if (!of->is_set)
        return json_null();
    return json_pack("{sb sb s[iii] so}", "normalised", of->is_normalised, "linear", of->is_linear,
                     "address", of->address[0], of->address[1], of->address[2], "border",
                     hex(of->border, sizeof of->border));
}

static json_t *view(const ImageView *of)
{
    return json_pack("{sI so sI sI sb so so}", "handle", NUMBER(of->handle), "allocation",
                     INDEX(of->allocation), "offset", NUMBER(of->offset), "row_pitch",
                     NUMBER(of->row_pitch), "writable", of->is_writable, "image", image(&of->image),
                     "sampler", sampler(&of->sampler));
}

static json_t *argument(const RecordedArgument *of)
{
    json_t *all = json_pack("{ss sI so so sI}", "kind", PASSED[of->kind], "size", NUMBER(of->size),
                            "bytes", hex(of->bytes, of->size), "allocation", INDEX(of->allocation),
                            "offset", NUMBER(of->offset));
    if (of->view)
        json_object_set_new(all, "view", INDEX(of->view));
    return all;
}

static json_t *attributes(const LaunchAttributes *of)
{
    return json_pack("{s[iii] sb sI sI}", "cluster", (int)of->cluster[0], (int)of->cluster[1],
                     (int)of->cluster[2], "cooperative", of->is_cooperative != 0, "stack",
                     NUMBER(of->stack_bytes), "heap", NUMBER(of->heap_bytes));
}

static json_t *launch(const RecordedLaunch *of)
{
    const RecordedCall *call = of->call;
    json_t *arguments = json_array(), *snapshots = json_array(), *reached = json_array();
    for (size_t i = 0; i < call->argument_count; i++)
        json_array_append_new(arguments, argument(&call->arguments[i]));
    for (size_t i = 0; i < call->reached_count; i++)
        json_array_append_new(reached, INDEX(call->reached[i]));
    for (size_t i = 0; i < of->snapshot_count; i++)
        json_array_append_new(snapshots, json_pack("{so so so}", "allocation",
                                                   INDEX(of->snapshots[i].allocation), "before",
                                                   content(of->snapshots[i].before), "after",
                                                   content(of->snapshots[i].after)));
    return json_pack("{ss so so so sI so so sb so so so}", "kernel", call->kernel->name, "extent",
                     axes(call->launch.extent.axis), "group",
                     call->launch.group_auto ? json_null() : axes(call->launch.group.axis),
                     "offset", axes(call->global_offset), "shared",
                     NUMBER(call->launch.shared_bytes), "arguments", arguments, "snapshots",
                     snapshots, "replayable", !call->unreplayable, "code", INDEX(call->code),
                     "reached", reached, "attributes", attributes(&call->attributes));
}

static json_t *rows(const TransferRows *of)
{
    if (!of->width)
        return json_null();
    return json_pack("{sI sI s[II] s[II]}", "width", NUMBER(of->width), "height",
                     NUMBER(of->height), "to", NUMBER(of->to.row), NUMBER(of->to.slice), "from",
                     NUMBER(of->from.row), NUMBER(of->from.slice));
}

static json_t *transfer(const RecordedTransfer *of)
{
    return json_pack("{ss sb s[oI] s[oI] sI so so so sb}", "direction", DIRECTIONS[of->direction],
                     "pinned", of->pinned, "to", INDEX(of->to), NUMBER(of->to_offset), "from",
                     INDEX(of->from), NUMBER(of->from_offset), "size", NUMBER(of->size), "content",
                     content(of->content), "rows", rows(&of->rows), "pattern", content(of->pattern),
                     "discarded", of->is_discarded);
}

static json_t *event(const Event *of, const Event *first)
{
    json_t *waits = json_array();
    for (size_t i = 0; i < of->wait_count; i++)
        json_array_append_new(waits, json_integer(of->waits[i] - first));
    json_t *all = json_pack("{ss si si si s[II] s[II] so si}", "kind", KINDS[of->kind], "flags",
                            (int)of->flags, "thread", (int)of->thread, "queue", (int)of->queue,
                            "host", NUMBER(of->host_start_ns), NUMBER(of->host_end_ns), "device",
                            NUMBER(of->device_start_ns), NUMBER(of->device_end_ns), "waits", waits,
                            "device_number", (int)of->device);
    if (of->kind == EVENT_LAUNCH)
        json_object_update_new(all, launch(&of->launch));
    else if (of->kind == EVENT_TRANSFER)
        json_object_update_new(all, transfer(of->transfer));
    else if (of->kind == EVENT_BUILD)
        json_object_set_new(all, "code", INDEX(of->code));
    else if (of->kind == EVENT_VIEW)
        json_object_set_new(all, "view", INDEX(of->view));
    else if (of->kind == EVENT_ALLOCATE || of->kind == EVENT_FREE)
        json_object_set_new(all, "allocation", INDEX(of->allocation));
    return all;
}

static json_t *build(const Code *of)
{
    json_t *parts = json_array();
    for (size_t i = 0; i < of->part_count; i++)
        json_array_append_new(parts, INDEX(of->parts[i]));
    return json_pack("{ss sI ss so}", "kind", CODES[of->kind], "size", NUMBER(of->size), "flags",
                     of->flags, "parts", parts);
}

/* What a replay needs beside the events. */
static json_t *resources(const Recording *of)
{
    json_t *memories = json_array(), *views = json_array(), *codes = json_array();
    for (size_t i = 0; i < of->allocation_count; i++)
        json_array_append_new(memories, memory(of->allocations[i]));
    for (size_t i = 0; i < of->view_count; i++)
        json_array_append_new(views, view(of->views[i]));
    for (size_t i = 0; i < of->code_count; i++)
        json_array_append_new(codes, build(of->codes[i]));
    return json_pack("{so so so ss? sI}", "memory", memories, "views", views, "codes", codes,
                     "unreplayable", of->unreplayable, "parts", NUMBER(of->part_count));
}

static json_t *words(const Strings *of)
{
    json_t *all = json_array();
    for (size_t i = 0; i < of->count; i++)
        json_array_append_new(all, json_string(of->items[i]));
    return all;
}

static json_t *nvrtc(const NvrtcInput *of)
{
    json_t *headers = json_object();
    for (size_t i = 0; i < of->header_count; i++)
        json_object_set_new(headers, of->headers[i].name, json_string(of->headers[i].text));
    return json_pack("{ss ss so so so}", "name", of->program.name, "text", of->program.text,
                     "headers", headers, "options", words(&of->options), "name_expressions",
                     words(&of->name_expressions));
}

static json_t *kernel(const RecordedKernel *of)
{
    const Code *code = of->code;
    json_t *parameters = json_array(), *headers = json_object();
    for (size_t i = 0; i < of->parameter_count; i++)
        json_array_append_new(parameters,
                              json_pack("[s?s?]", of->parameters[i].type, of->parameters[i].name));
    for (size_t i = 0; code && i < code->header_count; i++)
        json_object_set_new(headers, code->headers[i].name, json_string(code->headers[i].text));
    return json_pack("{ss sI so so ss? so so*}", "name", of->name, "launches",
                     NUMBER(of->launch_count), "parameters", parameters, "code",
                     hex(code ? code->bytes : NULL, code ? code->size : 0), "flags",
                     code ? code->flags : NULL, "headers", headers, "nvrtc",
                     code && code->nvrtc ? nvrtc(code->nvrtc) : NULL);
}

static json_t *everything(Recording *of)
{
    json_t *events = json_array(), *kernels = json_array(), *allocations = json_array();
    for (size_t i = 0; i < of->event_count; i++)
        json_array_append_new(events, event(&of->events[i], of->events));
    for (size_t i = 0; i < of->kernel_count; i++)
        json_array_append_new(kernels, kernel(of->kernels[i]));
    for (size_t i = 0; i < of->allocation_count; i++)
        json_array_append_new(allocations, json_pack("[Is?]", NUMBER(of->allocations[i]->size),
                                                     of->allocations[i]->symbol));
    Strings caveats = {0};
    json_t *warnings = json_array(), *remarks = json_array();
    for (size_t i = 0; i < of->notes.count; i++) {
        const Note *note = &of->notes.items[i];
        strings_add(&caveats, &of->arena, note->text);
        json_array_append_new(note->severity == NOTE_WARNING ? warnings : remarks,
                              json_string(note->code));
    }
    json_t *all =
        json_pack("{so so ss ss ss sI sI sI so so so}", "warnings", warnings, "remarks", remarks,
                  "api", API_NAMES[of->api], "command", strings_join(&of->command, " ", &of->arena),
                  "caveats", strings_join(&caveats, " ", &of->arena), "whole", NUMBER(of->whole_ns),
                  "paused", NUMBER(of->paused_ns), "data_bytes", NUMBER(of->data_bytes), "events",
                  events, "kernels", kernels, "allocations", allocations);
    json_object_update_new(all, resources(of));
    return all;
}

int main(int argc, char **argv)
{
    Recording recording;
    bool counts = argc > 2 && same_string(argv[2], "count");
    status = argc > 2 && !counts
                 ? recording_open_part(argv[1], strtoul(argv[2], NULL, 10), &recording, &error)
                 : recording_open(argc > 1 ? argv[1] : "", &recording, &error);
    json_t *all = status != STATUS_OK ? NULL
                  : counts            ? json_integer(NUMBER(recording.launch_count))
                                      : everything(&recording);
    if (status == STATUS_OK)
        json_dumpf(all, stdout, JSON_ENCODE_ANY);
    else
        fprintf(stderr, "%s\n", error.message);
    json_decref(all);
    recording_release(&recording);
    return (int)status;
}
