#include "replay/snapshots.h"

#include "replay/taking.h"

#include <ctype.h>
#include <signal.h>
#include <string.h>

/* Another device's values must not pass for the program's own, unless all that it received shows
 * them to be. What that device left unwritten may be what it failed to write. */
static Status take(ReplaySide *side, void *context, Error *error)
{
    Taking *taking = context;
    bool is_stand_in = !side->is_recorded_device && !side->named;
    if (!is_stand_in || !taking->completes_downloads)
        TRY(take_snapshots(side, taking, error));
    if (is_stand_in &&
        (taking->check.verdict != REPRODUCED_EXACTLY || taking->check.unwritten_bytes))
        return FAIL(error, STATUS_UNAVAILABLE, "no device here is named %s%s",
                    side->recording->device,
                    taking->check.passes ? ", and none was shown to give the same values" : "");
    return STATUS_OK;
}

static bool was_told_to_stop(const Recording *recording)
{
    static const int STOPS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGKILL};
    for (size_t i = 0; i < COUNT_OF(STOPS); i++)
        if (recording->ended == ENDED_BY_SIGNAL && recording->exit_code == STOPS[i])
            return true;
    return false;
}

/* The cause's first line; and where that leads into a compiler's log, the log's first too. */
void note_not_replayed(const Recording *recording, Error *cause, Notes *notes, Arena *arena)
{
    char *end = strchr(cause->message, '\n');
    if (end && end > cause->message && end[-1] == ':')
        *end = ' ';
    int length = (int)strcspn(cause->message, "\n");
    length -= length && cause->message[length - 1] == '.';
    notes_add(notes, arena, NOTE_WARNING, NOTE_NOT_REPLAYED, "%s. %s%.*s.",
              recording->launches_hashed
                  ? "Its replay stopped early, so the launches' data is incomplete and unchecked"
                  : "The recording could not be replayed, so it holds no values of its launches",
              isupper((unsigned char)*cause->message) ? "" : "The cause: ", length, cause->message);
}

/* What a worker wrote before it failed is kept, since it can show where the fault began. */
static Status fill_appendix(const RecordOptions *options, Appendix *appendix, Notes *notes,
                            Arena *arena, Error *error)
{
    Recording *recording = appendix->recording;
    Taking taking = {appendix, options->ranges, options->range_count, options->data_cap,
                     .completes_downloads = true};
    ReplayTask task = {{{.recording = recording}}, 1, take, &taking, .context_size = sizeof taking};
    Error cause = {"the program was stopped"};
    Status replayed = STATUS_UNDECIDED;
    if (!was_told_to_stop(recording))
        replayed = replay_supervise(&task, NULL, NULL, &cause);
    if (replayed != STATUS_USAGE) /* as on a full disk, where the note needs the room */
        TRY(appendix_read_back(appendix, error));
    if (replayed == STATUS_OK)
        self_check_notes(&taking.check, notes, arena);
    else
        note_not_replayed(recording, &cause, notes, arena);
    TRY(appendix_commit(appendix, notes, replayed == STATUS_OK && taking.cap_reached, error));
    if (replayed == STATUS_INTERRUPTED)
        return FAIL(error, replayed, "interrupted");
    return STATUS_OK;
}

static Status fill_part(const RecordOptions *options, Recording *recording, Notes *all,
                        Arena *arena, Error *error)
{
    Appendix appendix;
    Notes notes = {0};
    Status status = appendix_open(recording, &appendix, error);
    if (status == STATUS_OK) {
        status = fill_appendix(options, &appendix, &notes, arena, error);
    } else if (status == STATUS_UNDECIDED) { /* which the recording warns of already */
        note_not_replayed(recording, error, &notes, arena);
        status = STATUS_OK;
    }
    appendix_close(&appendix);
    notes_append(all, arena, &notes);
    return status;
}

Status snapshots_fill(const RecordOptions *options, Notes *notes, Arena *arena, Error *error)
{
    Arena own = {0};
    Notes found = {0};
    Status status = STATUS_OK;
    void (*on_file_limit)(int) = signal(SIGXFSZ, SIG_IGN); /* so that the write fails instead */
    for (size_t part = 0, count = options->data_cap != 0; part < count && !status; part++) {
        Recording recording;
        status = recording_open_part(options->folder, part, &recording, error);
        count = recording.part_count;
        if (status == STATUS_OK && recording.launch_count)
            status = fill_part(options, &recording, &found, &own, error);
        recording_release(&recording);
    }
    signal(SIGXFSZ, on_file_limit);
    if (notes)
        notes_append(notes, arena, &found);
    arena_release(&own);
    return status;
}

Status snapshots_take(Recording *recording, const SnapshotRequest *request, SelfCheck *check,
                      Error *error)
{
    Appendix appendix;
    Taking taking = {&appendix, request->ranges, request->range_count,
                     .data_cap = request->data_cap};
    ReplayTask task = {
        {{recording, .named = request->target}}, 1, take, &taking, .context_size = sizeof taking};
    Status status = appendix_open_apart(recording, request->data_cap, &appendix, error);
    if (status == STATUS_OK)
        status = replay_supervise(&task, NULL, &(ReplayFailure){0}, error);
    if (status == STATUS_OK)
        status = appendix_read_back(&appendix, error);
    if (status == STATUS_OK)
        self_check_notes(&taking.check, &recording->notes, &recording->arena);
    *check = taking.check;
    appendix_close(&appendix);
    return status;
}
