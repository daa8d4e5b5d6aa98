#include "profile/profile.h"

#include "diff/runs.h"
#include "result/json_output.h"
#include "source/mangled.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const KIND_NAMES[EVENT_KIND_COUNT] = {
    "launch", "transfer", "build", "wait",       "allocate",       "free",
    "setup",  "other",    "mark",  "user event", "set user event", "view"};

/* Millions of events are printed and not built as trees, so Jansson only quotes the names. */
static const char *quoted(const char *string, Arena *arena)
{
    json_t *value = json_text(string);
    char *made = json_dumps(value, JSON_ENCODE_ANY);
    const char *copy = arena_string(arena, made ? made : "\"\"");
    free(made);
    json_decref(value);
    return copy;
}

/* The first process's name starts the list of events. */
static void add_name(Text *out, const char *of, size_t process, size_t track, const char *name)
{
    text_printf(
        out,
        "%s\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%zu,\"tid\":%zu,\"args\":{\"name\":%s}}",
        process == 1 && !track ? "" : ",", of, process, track, name);
}

static Label details_of(const Event *event)
{
    if (event->kind == EVENT_LAUNCH)
        return label_printf("\"launch\":%u,\"geometry\":\"%s\"%s", event->launch.number,
                            launch_format(&event->launch.call->launch).text,
                            event->estimated ? ",\"device_time\":\"estimated\"" : "");
    if (event->kind == EVENT_TRANSFER)
        return label_printf("\"bytes\":%" PRIu64 ",\"pinned\":%s", event->transfer->size,
                            event->transfer->pinned ? "true" : "false");
    return (Label){""};
}

typedef struct {
    size_t process;
    uint64_t track, start_ns, end_ns;
} Slice;

static void add_slice(Text *out, const char *name, const char *category, Slice slice,
                      const char *details)
{
    uint64_t length_ns = slice.end_ns - slice.start_ns;
    text_printf(out,
                ",\n{\"ph\":\"X\",\"name\":%s,\"cat\":\"%s\",\"pid\":%zu,\"tid\":%" PRIu64
                ",\"ts\":%" PRIu64 ".%03" PRIu64 ",\"dur\":%" PRIu64 ".%03" PRIu64
                ",\"args\":{%s}}",
                name, category, slice.process, slice.track, slice.start_ns / 1000,
                slice.start_ns % 1000, length_ns / 1000, length_ns % 1000, details);
}

static void add_events(const Recording *recording, size_t process, Arena *arena, Text *out)
{
    static const char *const DIRECTIONS[DIRECTION_COUNT] = {"upload", "download", "copy", "fill"};
    const char **kernels = arena_allocate(arena, recording->kernel_count, sizeof *kernels);
    for (size_t i = 0; i < recording->kernel_count; i++)
        kernels[i] = quoted(demangle(recording->kernels[i]->name, arena).name, arena);
    for (size_t i = 0; i < recording->event_count; i++) {
        const Event *event = &recording->events[i];
        if (event->flags & EVENT_SHARED)
            continue;
        const char *kind = KIND_NAMES[event->kind];
        Label details = details_of(event);
        Label call = label_printf("\"%s\"", event->kind == EVENT_TRANSFER
                                                ? DIRECTIONS[event->transfer->direction]
                                            : event->flags & EVENT_FORCED ? "wait to take data"
                                                                          : kind);
        add_slice(out, call.text, kind,
                  (Slice){process, event->thread, event->host_start_ns, event->host_end_ns},
                  details.text);
        if (event->device_end_ns > event->device_start_ns)
            add_slice(out,
                      event->kind == EVENT_LAUNCH ? kernels[event->launch.call->kernel->index]
                                                  : call.text,
                      event->kind == EVENT_LAUNCH ? "kernel" : kind,
                      (Slice){process, (uint64_t)recording->thread_count + 1 + event->queue,
                              event->device_start_ns, event->device_end_ns},
                      details.text);
    }
}

void perfetto_write(const Recording *recordings, size_t count, Text *out)
{
    text_add(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    for (size_t process = 1; process <= count; process++) {
        Arena arena = {0};
        const Recording *recording = &recordings[process - 1];
        const char *api = API_TITLES[recording->api], *queue = DIALECTS[recording->api].queue;
        add_name(out, "process", process, 0, quoted(recorded_command(recording, &arena), &arena));
        for (size_t i = 1; i <= recording->thread_count; i++)
            add_name(out, "thread", process, i, label_printf("\"host thread %zu\"", i).text);
        for (size_t i = 1; i <= recording->queue_count; i++)
            add_name(out, "thread", process, recording->thread_count + i + 1,
                     label_printf("\"%s %s %zu\"", api, queue, i).text);
        add_events(recording, process, &arena, out);
        arena_release(&arena);
    }
    text_add(out, "\n]}\n");
}
