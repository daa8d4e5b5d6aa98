/* A recording that is accepted must keep every promise of recording.h. The input is a run file, or
 * a log and then its data. Its checks are mended first, or no change would get past them. */
#include "fuzz/fuzz.h"
#include "recording/private.h"

static void mend_log(char *log, size_t size)
{
    LogHeader *header = (void *)log;
    header->seal = 0;
    size_t end = header->length < size ? header->length : size;
    for (size_t at = sizeof *header; at % 8 == 0 && at + sizeof(RecordHeader) <= end;) {
        RecordHeader *record = (void *)(log + at);
        size_t next = at + sizeof *record + (record->size_and_kind >> 8);
        if (next <= end)
            record->check = record_check(record, at);
        at = next;
    }
}

/* Reads all of it, for the sanitizers to see. */
static void check_content(const Content *content, uint64_t size)
{
    MUST(content->size == size);
    if (content->stored)
        content_hash(0, content->stored, content->size);
}

static void check_range(const Allocation *allocation, uint64_t offset, uint64_t size)
{
    MUST(!allocation || (offset <= allocation->size && size <= allocation->size - offset));
}

static void check_launch(const Recording *recording, const Event *event)
{
    const RecordedLaunch *launch = &event->launch;
    const RecordedCall *call = launch->call;
    const RecordedKernel *kernel = call->kernel;
    MUST(recording->launches[launch->number - 1] == event);
    MUST(recording->kernels[kernel->index] == kernel && strlen(kernel->name) < LARGEST_RECORD);
    MUST(!kernel->code || ((const char *)kernel->code->bytes)[kernel->code->size] == '\0');
    MUST(shape_total(call->launch.extent) && shape_total(call->launch.group));
    MUST(!call->argument_count || call->argument_count == kernel->parameter_count);
    for (size_t i = 0; i < call->argument_count; i++) {
        const RecordedArgument *argument = &call->arguments[i];
        MUST((argument->kind == PASSED_POINTER) == (argument->allocation != NULL));
        check_range(argument->allocation, argument->offset, argument->size);
        if (argument->kind == PASSED_VALUE)
            content_hash(0, argument->bytes, argument->size);
    }
    for (size_t i = 0; i < launch->snapshot_count; i++) {
        const Snapshot *snapshot = &launch->snapshots[i];
        check_content(snapshot->before, snapshot->allocation->size);
        check_content(snapshot->after, snapshot->allocation->size);
    }
}

static void check_events(const Recording *recording)
{
    uint64_t *free_ns = calloc((size_t)recording->thread_count + 1, sizeof *free_ns);
    MUST(free_ns);
    for (const Event *at = recording->events; at < recording->events + recording->event_count;
         at++) {
        MUST(at->thread && at->thread <= recording->thread_count &&
             at->queue <= recording->queue_count);
        MUST(free_ns[at->thread] <= at->host_start_ns && at->host_start_ns <= at->host_end_ns);
        MUST(at->host_end_ns <= recording->whole_ns);
        MUST(at->device_start_ns <= at->device_end_ns && at->device_end_ns <= recording->whole_ns);
        free_ns[at->thread] = at->host_end_ns;
        if (at->kind == EVENT_LAUNCH)
            check_launch(recording, at);
        if (at->kind != EVENT_TRANSFER)
            continue;
        check_range(at->transfer->to, at->transfer->to_offset, at->transfer->size);
        check_range(at->transfer->from, at->transfer->from_offset, at->transfer->size);
        if (at->transfer->content)
            check_content(at->transfer->content, at->transfer->size);
    }
    free(free_ns);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error = {""};
    Recording recording = {0};
    FileBytes file = {reallocate(NULL, size, 1), size};
    memcpy(file.bytes, data, size);
    if (size >= sizeof(RunHeader))
        ((RunHeader *)file.bytes)->check = run_check(file.bytes, size);
    if (accepted(read_run(file, &(RunHeader){0}, &recording, &error), &error))
        MUST(recording.command.count > 0);

    memcpy(file.bytes, data, size);
    if (size >= sizeof(LogHeader))
        mend_log(file.bytes, size);
    LogHeader header;
    if (accepted(
            read_log_header(&file, &(RunHeader){.version = RECORDING_VERSION}, &header, &error),
            &error)) {
        FileBytes stored = {arena_copy(&recording.arena, data + file.size, size - file.size),
                            size - file.size};
        recording.api = header.api;
        /* These two fields are of no use to read_log, so they serve as the run's times. */
        RunHeader run = {.version = RECORDING_VERSION,
                         .start_ns = header.event_count,
                         .end_ns = header.data_bytes};
        if (accepted(read_log(file, stored, &run, &recording, &error), &error))
            check_events(&recording);
    }
    arena_release(&recording.arena);
    free(file.bytes);
    return 0;
}
