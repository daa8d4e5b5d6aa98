/* A log with a record of every kind opens as it was written. Each forged field, behind a checksum
 * that is right, is refused with its own reason. */
#include "recording/private.h"
#include "support/testing.h"

enum { BUFFER = 1, IMAGE = 2, SOURCE = 1, PIXELS = 2, PATTERN = 3, WHOLE = 4 };
enum { GATE = 1, UPLOAD = 4, DOWNLOAD = 6 };

typedef struct {
    EventRecord event;
    TransferRecord transfer;
    uint32_t wait;
} Transfer;

typedef struct {
    EventRecord event;
    uint32_t wait;
} Waiting;

/* A buffer of 256 bytes and an image of 8 by 4 floats, between which a box of 2 by 3 pixels moves.
 * Zeros after a record are its empty strings. */
typedef struct {
    ContentRecord contents[4];
    struct {
        AllocationRecord head;
        char name;
    } memory[2];
    ViewRecord view;
    struct {
        CodeRecord head;
        uint32_t part;
        char strings[2];
    } codes[2];
    struct {
        KernelRecord head;
        char name[2], parameters[2][4];
    } kernel;
    struct {
        CallRecord head;
        ArgumentRecord pointer, view;
        uint32_t reached;
    } call;
    Waiting gate, open, made, launch;
    Transfer upload, fill, download;
    ReceiptRecord receipt;
    struct {
        SnapshotsRecord head;
        SnapshotRecord snapshot;
    } snapshots;
    SpanRecord span;
    struct {
        NoteRecord head;
        char code[2], text[3];
    } note;
} Sample;

static _Alignas(DATA_ALIGNMENT) char data[256] = "kernel";

static Sample sound_sample(void)
{
    const ImageFormat image = {2, 0, CHANNELS_R, CHANNEL_FLOAT, 4, {8, 4, 1}};
    const TransferRows box = {8, 3, .to = {32, 128}, .from = {64, 0}};
    return (Sample){
        .contents = {{content_hash(0, data, 6), 6, 0}, {1, 24, 0}, {2, 4, 0}, {3, 256, 0}},
        .memory = {{.head = {.size = 256}}, {.head = {128, ALLOCATION_IMAGE, .image = image}}},
        .view = {.allocation = BUFFER, .offset = 32, .row_pitch = 64, .image = image},
        .codes = {{.head = {.kind = CODE_SOURCE, .content = SOURCE}},
                  {{.kind = CODE_LINKED, .part_count = 1}, .part = 1}},
        .kernel = {{2, 2}, .name = "k"},
        .call = {{1, 2, 1, .extent = {64, 1, 1}, .reached_count = 1},
                 {PASSED_POINTER, BUFFER, 192, 64},
                 {.kind = PASSED_VIEW, .allocation = 1},
                 IMAGE},
        .gate = {.event = {.kind = EVENT_GATE}},
        .open = {{.kind = EVENT_OPEN, .wait_count = 1}, GATE},
        .made = {.event = {.kind = EVENT_VIEW, .subject = 1}},
        .upload = {{EVENT_TRANSFER, EVENT_STRIDED, .wait_count = 1},
                   {DIRECTION_UPLOAD, .to = IMAGE, .content = PIXELS, .to_offset = 32 + 24,
                    .size = 24, .rows = box},
                   GATE},
        .fill = {.event = {.kind = EVENT_TRANSFER},
                 {DIRECTION_FILL, .to = BUFFER, .size = 256, .pattern = PATTERN}},
        .download = {.event = {EVENT_TRANSFER, .flags = EVENT_STRIDED},
                     {DIRECTION_DOWNLOAD, .from = BUFFER, .from_offset = 120, .size = 24,
                      .rows = box}},
        .launch = {{EVENT_LAUNCH, .subject = 1, .key = 7, .wait_count = 1}, UPLOAD},
        .receipt = {DOWNLOAD, PIXELS},
        .snapshots = {{1, 1}, {BUFFER, WHOLE, WHOLE}},
        .span = {7, 10, 15},
        .note = {{.severity = NOTE_WARNING}, "c", "T."}};
}

static void append(Text *log, RecordKind kind, const void *body, size_t size)
{
    size_t at = log->length, padded = round_up(size, 8);
    text_append(log, (const char *)&(RecordHeader){.size_and_kind = (uint32_t)padded << 8 | kind},
                sizeof(RecordHeader));
    text_append(log, body, size);
    text_append(log, (const char[8]){0}, padded - size);
    RecordHeader *record = (void *)(log->bytes + at);
    record->check = record_check(record, at);
}

#define APPEND(kind, field) append(&log, RECORD_##kind, &sample->field, sizeof sample->field)

static Status read_sample(const Sample *sample, Recording *recording, Error *error)
{
    Text log = {0};
    text_append(&log, (const char *)&(LogHeader){0}, sizeof(LogHeader));
    for (size_t i = 0; i < COUNT_OF(sample->contents); i++)
        APPEND(CONTENT, contents[i]);
    for (size_t i = 0; i < 2; i++) {
        APPEND(ALLOCATION, memory[i]);
        APPEND(CODE, codes[i]);
    }
    APPEND(VIEW, view);
    APPEND(KERNEL, kernel);
    APPEND(CALL, call);
    APPEND(EVENT, gate);
    APPEND(EVENT, open);
    APPEND(EVENT, made);
    APPEND(EVENT, upload);
    APPEND(EVENT, fill);
    APPEND(EVENT, download);
    APPEND(EVENT, launch);
    APPEND(RECEIPT, receipt);
    APPEND(SNAPSHOTS, snapshots);
    APPEND(SPAN, span);
    APPEND(NOTE, note);
    *recording = (Recording){.api = API_OPENCL};
    size_t size = log.length;
    return read_log((FileBytes){text_finish(&log, &recording->arena), size},
                    (FileBytes){data, sizeof data},
                    &(RunHeader){.version = RECORDING_VERSION, .end_ns = 100}, recording, error);
}

TEST(every_kind_of_record_is_read)
{
    Error error;
    Recording recording;
    Sample sample = sound_sample();
    assert_ok(read_sample(&sample, &recording, &error));
    const Event *events = recording.events, *launch = recording.launches[0];
    const RecordedCall *call = launch->launch.call;
    assert_int_equal(recording.event_count, 7);
    assert_true(launch->wait_count == 1 && launch->waits[0] == &events[UPLOAD - 1]);
    assert_int_equal(launch->device_end_ns - launch->device_start_ns, 5);
    assert_string_equal(call->code->parts[0]->bytes, "kernel");
    assert_ptr_equal(call->arguments[1].view, events[2].view);
    assert_ptr_equal(call->reached[0], recording.allocations[IMAGE - 1]);
    assert_int_equal(events[UPLOAD].transfer->pattern->size, 4);
    assert_ptr_equal(events[DOWNLOAD - 1].transfer->content, recording.contents[PIXELS - 1]);
    assert_int_equal(launch->launch.snapshot_count, 1);
    assert_true(notes_warn(&recording.notes));
    recording_release(&recording);
}

TEST(a_receipt_with_no_content_discards_its_download)
{
    Error error;
    Recording recording;
    Sample sample = sound_sample();
    sample.receipt.content = 0;
    assert_ok(read_sample(&sample, &recording, &error));
    assert_true(recording.events[DOWNLOAD - 1].transfer->is_discarded);
    recording_release(&recording);
}

#define FORGED(field, value, saying)                                                               \
    {                                                                                              \
#field, offsetof(Sample, field), sizeof(((Sample *)NULL)->field), value, saying            \
    }

static const uint64_t HALF = (uint64_t)1 << 63;

TEST(a_forged_field_is_refused_with_its_reason)
{
    const struct {
        const char *name;
        size_t offset, size;
        uint64_t value;
        const char *saying;
    } forgeries[] = {
        FORGED(contents[0].hash, 1, "code that fails its check"),
        FORGED(contents[1].offset, 8, "misplaced data"),
        FORGED(contents[3].offset, 64, "is cut short"),
        FORGED(contents[2].size, 0, "wrong size"),
        FORGED(contents[2].size, 3, "wrong size"),
        FORGED(memory[0].head.address, UINT64_MAX - 8, "impossible size"),
        FORGED(memory[0].head.kind, ALLOCATION_KIND_COUNT, "does not know"),
        FORGED(memory[0].head.code, 1, "no earlier record"),
        FORGED(memory[1].head.size, 129, "impossible image"),
        FORGED(memory[1].head.image.size[0], HALF + 8, "impossible image"),
        FORGED(memory[1].head.image.dimensions, 1, "impossible image"),
        FORGED(memory[1].head.image.channel_kind, CHANNEL_KIND_COUNT, "impossible image"),
        FORGED(view.offset, 33, "outside its allocation"),
        FORGED(view.row_pitch, 16, "outside its allocation"),
        FORGED(view.row_pitch, UINT64_MAX / 3 + 1, "outside its allocation"),
        FORGED(view.allocation, IMAGE, "impossible image"),
        FORGED(view.allocation, 0, "neither pixels nor a sampler"),
        FORGED(view.sampler.address[2], ADDRESS_MODE_COUNT, "does not know"),
        FORGED(codes[0].head.kind, CODE_CUBIN, "does not know"),
        FORGED(codes[1].part, 2, "no earlier record"),
        FORGED(codes[1].head.part_count, 0, "number of parts"),
        FORGED(codes[1].head.part_count, UINT32_MAX, "too short"),
        FORGED(call.head.argument_count, 1, "number of arguments"),
        FORGED(call.head.extent[1], 0, "impossible geometry"),
        FORGED(call.head.code, 3, "no earlier record"),
        FORGED(call.pointer.offset, 65, "outside its allocation"),
        FORGED(call.view.allocation, 0, "no earlier record"),
        FORGED(call.reached, 3, "no earlier record"),
        FORGED(open.event.wait_count, 0, "no user event"),
        FORGED(made.event.subject, 0, "no earlier record"),
        FORGED(upload.wait, UPLOAD, "no earlier record"),
        FORGED(upload.wait, 0, "no earlier record"),
        FORGED(upload.event.wait_count, UINT32_MAX, "too short for what it holds"),
        FORGED(upload.transfer.to_offset, 64, "outside its allocation"),
        FORGED(upload.transfer.to_offset, 2, "impossible rows"),
        FORGED(upload.transfer.to_offset, 28, "impossible rows"),
        FORGED(upload.transfer.rows.to.row, 16, "impossible rows"),
        FORGED(upload.transfer.content, WHOLE, "wrong size"),
        FORGED(download.transfer.from_offset, 121, "outside its allocation"),
        FORGED(download.transfer.rows.from.row, HALF, "outside its allocation"),
        FORGED(download.transfer.rows.width, 0, "impossible rows"),
        FORGED(download.transfer.rows.height, 2, "impossible rows"),
        FORGED(download.transfer.rows.height, HALF + 3, "impossible rows"),
        FORGED(download.transfer.size, 48, "outside its allocation"),
        FORGED(receipt.event, GATE, "no earlier record"),
        FORGED(receipt.content, WHOLE, "wrong size"),
        FORGED(snapshots.head.launch, 2, "no earlier record"),
        FORGED(snapshots.snapshot.after, PIXELS, "wrong size"),
        FORGED(span.end_ns, 9, "impossible times"),
        FORGED(note.head.severity, SEVERITY_COUNT, "does not know"),
    };
    for (size_t i = 0; i < COUNT_OF(forgeries); i++) {
        Error error = {"it was accepted"};
        Recording recording;
        Sample sample = sound_sample();
        memcpy((char *)&sample + forgeries[i].offset, &forgeries[i].value, forgeries[i].size);
        Status status = read_sample(&sample, &recording, &error);
        recording_release(&recording);
        require(status == STATUS_USAGE && strstr(error.message, forgeries[i].saying), "%zu, %s: %s",
                i, forgeries[i].name, error.message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_record_is_read),
        cmocka_unit_test(a_receipt_with_no_content_discards_its_download),
        cmocka_unit_test(a_forged_field_is_refused_with_its_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
