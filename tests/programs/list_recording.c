/* Prints all that the reader finds in a recording, as JSON, with bytes in hexadecimal.
 * usage: list_recording DIR [count]      With `count`, it prints the number of launches alone. */
#include "recording/record.h"

#include <jansson.h>
#include <stdio.h>

static const char *const KINDS[] = {"launch",   "transfer", "build", "wait",
                                    "allocate", "free",     "setup", "other"};
static const char *const DIRECTIONS[] = {"upload", "download", "copy", "fill"};
static const char *const PASSED[] = {"value", "pointer", "null", "local", "opaque"};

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

static json_t *allocation(const Allocation *of)
{
    return of ? json_integer(NUMBER(of->index)) : json_null();
}

static json_t *axes(const uint64_t *axis)
{
    return json_pack("[III]", NUMBER(axis[0]), NUMBER(axis[1]), NUMBER(axis[2]));
}

static json_t *launch(const RecordedLaunch *of)
{
    const RecordedCall *call = of->call;
    json_t *arguments = json_array(), *snapshots = json_array();
    for (const RecordedArgument *at = call->arguments; at < call->arguments + call->argument_count;
         at++)
        json_array_append_new(
            arguments, json_pack("{ss sI so so sI}", "kind", PASSED[at->kind], "size",
                                 NUMBER(at->size), "bytes", hex(at->bytes, at->size), "allocation",
                                 allocation(at->allocation), "offset", NUMBER(at->offset)));
    for (size_t i = 0; i < of->snapshot_count; i++)
        json_array_append_new(snapshots, json_pack("{so so so}", "allocation",
                                                   allocation(of->snapshots[i].allocation),
                                                   "before", content(of->snapshots[i].before),
                                                   "after", content(of->snapshots[i].after)));
    return json_pack("{ss so so so sI so so sb}", "kernel", call->kernel->name, "extent",
                     axes(call->launch.extent.axis), "group",
                     call->launch.group_auto ? json_null() : axes(call->launch.group.axis),
                     "offset", axes(call->global_offset), "shared",
                     NUMBER(call->launch.shared_bytes), "arguments", arguments, "snapshots",
                     snapshots, "replayable", !call->unreplayable);
}

static json_t *transfer(const RecordedTransfer *of)
{
    return json_pack("{ss sb s[oI] s[oI] sI so}", "direction", DIRECTIONS[of->direction], "pinned",
                     of->pinned, "to", allocation(of->to), NUMBER(of->to_offset), "from",
                     allocation(of->from), NUMBER(of->from_offset), "size", NUMBER(of->size),
                     "content", content(of->content));
}

static json_t *event(const Event *of)
{
    json_t *all = json_pack("{ss si si si s[II] s[II]}", "kind", KINDS[of->kind], "flags",
                            (int)of->flags, "thread", (int)of->thread, "queue", (int)of->queue,
                            "host", NUMBER(of->host_start_ns), NUMBER(of->host_end_ns), "device",
                            NUMBER(of->device_start_ns), NUMBER(of->device_end_ns));
    if (of->kind == EVENT_LAUNCH || of->kind == EVENT_TRANSFER)
        json_object_update_new(all, of->kind == EVENT_LAUNCH ? launch(&of->launch)
                                                             : transfer(of->transfer));
    return all;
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
    return json_pack("{ss sI so so ss? so}", "name", of->name, "launches", NUMBER(of->launch_count),
                     "parameters", parameters, "code",
                     hex(code ? code->bytes : NULL, code ? code->size : 0), "flags",
                     code ? code->flags : NULL, "headers", headers);
}

static json_t *everything(Recording *of)
{
    json_t *events = json_array(), *kernels = json_array(), *allocations = json_array();
    for (size_t i = 0; i < of->event_count; i++)
        json_array_append_new(events, event(&of->events[i]));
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
    return json_pack("{so so ss ss ss sI sI sI so so so}", "warnings", warnings, "remarks", remarks,
                     "api", API_NAMES[of->api], "command",
                     strings_join(&of->command, " ", &of->arena), "caveats",
                     strings_join(&caveats, " ", &of->arena), "whole", NUMBER(of->whole_ns),
                     "paused", NUMBER(of->paused_ns), "data_bytes", NUMBER(of->data_bytes),
                     "events", events, "kernels", kernels, "allocations", allocations);
}

int main(int argc, char **argv)
{
    Recording recording;
    status = recording_open(argc > 1 ? argv[1] : "", &recording, &error);
    json_t *all = status != STATUS_OK ? NULL
                  : argc > 2          ? json_integer(NUMBER(recording.launch_count))
                                      : everything(&recording);
    if (status == STATUS_OK)
        json_dumpf(all, stdout, JSON_ENCODE_ANY);
    else
        fprintf(stderr, "%s\n", error.message);
    json_decref(all);
    recording_release(&recording);
    return (int)status;
}
