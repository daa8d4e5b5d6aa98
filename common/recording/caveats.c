/* What a user must know about a recording, in words. */
#include "recording/record.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <string.h>

const char *const FEATURE_NAMES[FEATURE_COUNT] = {
    [FEATURE_IMAGES] = "images or textures",
    [FEATURE_SVM] = "shared virtual memory (SVM)",
    [FEATURE_PIPES] = "pipes",
    [FEATURE_GRAPHS] = "graphs",
    [FEATURE_POINTERS_IN_BUFFERS] = "pointers inside buffers",
    [FEATURE_POINTERS_IN_STRUCTS] = "pointers inside structs",
    [FEATURE_GLOBAL_OFFSET] = "a global offset",
    [FEATURE_COOPERATIVE] = "cooperative or cluster launches",
    [FEATURE_NATIVE_KERNELS] = "native kernels",
    [FEATURE_UNSEEN_CODE] = "kernels whose code was not seen",
    [FEATURE_UNSEEN_ARGUMENTS] = "arguments that were not seen",
    [FEATURE_HOST_GATES] = "work that waits for the host",
};

static void say_nothing_seen(Strings *sentences, Arena *arena)
{
    strings_add(sentences, arena,
                "No CUDA or OpenCL call was seen. A program that is static or setuid, or that "
                "clears its environment, cannot be watched.");
    if (!can_record(API_CUDA))
        strings_add(sentences, arena,
                    "This twinbench cannot record CUDA, since it was built without CUPTI from CUDA "
                    "12.4 or later.");
    if (!can_record(API_OPENCL))
        strings_add(sentences, arena,
                    "This twinbench cannot record OpenCL, since it was built without it.");
}

static void say_ending(const Recording *recording, Strings *sentences, Arena *arena)
{
    if (recording->ended == ENDED_UNKNOWN)
        strings_add(sentences, arena,
                    "The recording was never finished, so the program may have done more.");
    else if (recording->ended == ENDED_BY_SIGNAL)
        strings_printf(sentences, arena,
                       "The program was ended by signal %d (%s), so the recording stops there.",
                       recording->exit_code, strsignal(recording->exit_code));
    else if (recording->exit_code)
        strings_printf(sentences, arena, "The program exited with code %d.", recording->exit_code);
}

static void say_features(const Recording *recording, Strings *sentences, Arena *arena)
{
    Strings used = {0};
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (recording->features[feature] && feature != FEATURE_HOST_GATES)
            strings_add(&used, arena, FEATURE_NAMES[feature]);
    if (used.count)
        strings_printf(sentences, arena, "It uses what cannot be replayed: %s.",
                       strings_join(&used, ", ", arena));
    if (recording->features[FEATURE_HOST_GATES])
        strings_printf(sentences, arena,
                       "No data was taken for %" PRIu64
                       " of its calls, while a user event, a callback or a "
                       "stream's capture made a wait unsafe.",
                       recording->features[FEATURE_HOST_GATES]);
}

void recording_caveats(const Recording *recording, Strings *sentences, Arena *arena)
{
    if (!recording->event_count)
        say_nothing_seen(sentences, arena);
    else if (!recording->launch_count)
        strings_printf(sentences, arena, "The program called %s, but no kernel launch was seen.",
                       API_TITLES[recording->api]);
    say_ending(recording, sentences, arena);
    if (recording->cap_reached)
        strings_printf(sentences, arena,
                       "Not all data fits the cap of %s: of %zu launches, %zu have all of theirs, "
                       "and %zu more have hashes.",
                       format_bytes(recording->data_cap).text, recording->launch_count,
                       recording->launches_stored,
                       recording->launches_hashed - recording->launches_stored);
    say_features(recording, sentences, arena);
    for (size_t i = 0; i < recording->notes.count; i++)
        strings_add(sentences, arena, recording->notes.items[i]);
}
