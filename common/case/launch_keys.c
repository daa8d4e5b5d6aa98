/* The keys in which the two APIs' sections differ. */
#include "case/reader.h"

#include "geometry/launch_parse.h"

#include <strings.h>

typedef struct {
    Scope scope;
    int *count; /* of the sizes that have been read */
} SizeContext;

static Status read_size(const void *context, const char *text, uint64_t *size, Error *error)
{
    const SizeContext *sizes = context;
    ++*sizes->count;
    return expression_size(sizes->scope, text, size, error);
}

enum { ATTRIBUTE_COOPERATIVE, ATTRIBUTE_CLUSTER, ATTRIBUTE_STACK, ATTRIBUTE_HEAP };

static Status read_attribute(Values *values, const char *text, LaunchAttributes *attributes,
                             Error *error)
{
    static const char *const NAMES[] = {"cooperative", "cluster", "stack", "heap"};
    static const char *const FORMS[] = {"cooperative", "cluster(X, Y, Z), with one to three sizes",
                                        "stack(BYTES)", "heap(BYTES)"};
    static const size_t MOST_NUMBERS[] = {0, AXES, 1, 1};
    Strings parts;
    size_t which;
    uint64_t numbers[AXES] = {1, 1, 1};
    TRY(choose_name("attribute", phrase_excerpt(named_list(text, values->file->arena, &parts)).text,
                    NAMES, COUNT_OF(NAMES), &which, error));
    if (parts.count > MOST_NUMBERS[which] || (!parts.count && MOST_NUMBERS[which]))
        return WRONG_FORM(error, text, FORMS[which]);
    for (size_t i = 0; i < parts.count; i++)
        TRY(expression_size(values_scope(values), parts.items[i], &numbers[i], error));
    attributes->is_cooperative |= which == ATTRIBUTE_COOPERATIVE;
    if (which >= ATTRIBUTE_STACK)
        *(which == ATTRIBUTE_STACK ? &attributes->stack_bytes : &attributes->heap_bytes) = *numbers;
    for (size_t i = 0; i < AXES && which == ATTRIBUTE_CLUSTER; i++) {
        if (!numbers[i] || numbers[i] > UINT32_MAX)
            return FAIL(error, STATUS_USAGE, "a cluster's sizes are from 1 to %u", UINT32_MAX);
        attributes->cluster[i] = (uint32_t)numbers[i];
    }
    return STATUS_OK;
}

static Status read_attributes(Values *values, Strings parts, KernelCall *call, Error *error)
{
    call->attributes = (LaunchAttributes){0};
    for (size_t i = 0; i < parts.count; i++)
        TRY(read_attribute(values, parts.items[i], &call->attributes, error));
    return STATUS_OK;
}

static Status read_offset(Values *values, Strings parts, KernelCall *call, Error *error)
{
    if (parts.count < 1 || parts.count > AXES)
        return FAIL(error, STATUS_USAGE, "it takes one to three numbers, with commas");
    for (size_t i = 0; i < parts.count; i++)
        TRY(expression_size(values_scope(values), parts.items[i], &call->global_offset[i], error));
    if ((int)parts.count > call->launch.dimensions)
        call->launch.dimensions = (int)parts.count;
    return STATUS_OK;
}

Status launch_key_read(SideReader *reader, SideKey key, const char *written, KernelCall *call,
                       Error *error)
{
    Values *values = &reader->values;
    int axes = 0;
    SizeReader sizes = {read_size, &(SizeContext){values_scope(values), &axes}};
    const char *text = unquote(written, values->file->arena);
    bool counts_groups = DIALECTS[reader->name.api].extent_counts_groups;
    if (key == KEY_OPTIONS)
        return (counts_groups ? read_attributes : read_offset)(
            values, phrase_split(text, values->file->arena), call, error);
    if (counts_groups) /* a <<<launch>>>, and symbols */
        return key == KEY_EXTENT ? launch_parse(sizes, text, &call->launch, error)
                                 : symbols_parse(values, reader->side, text, call, error);
    Launch *launch = &call->launch;
    if (key == KEY_OWN)
        launch->group_auto = strcasecmp(text, "auto") == 0 || strcasecmp(text, "NULL") == 0;
    if (key == KEY_EXTENT || !launch->group_auto)
        TRY(shape_parse(sizes, text, key == KEY_EXTENT ? &launch->extent : &launch->group, error));
    launch->dimensions = axes > launch->dimensions ? axes : launch->dimensions;
    return STATUS_OK;
}

/* The linker's flags, and then each file with its own. */
Status link_key_read(SideReader *reader, const char *written, Source *source, Error *error)
{
    Values *values = &reader->values;
    const CaseFile *file = values->file;
    Strings words = {0}, *flags = &source->link_flags;
    TRY(values_expand(values, written, &written, &reader->side->notes, error));
    TRY(split_words(written, file->arena, &words, error));
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *before = i ? words.items[i - 1] : "";
        if (*word == '-' || same_string(before, "-D") || same_string(before, "-I") ||
            same_string(before, "-include")) {
            strings_add(flags, file->arena, word);
            continue;
        }
        if (source->part_count == MOST_KEYS)
            return FAIL(error, STATUS_USAGE, "too many files: the limit is %d", MOST_KEYS);
        Source *part = ARENA_PUSH(file->arena, source->parts, source->part_count);
        part->folder = file->folder;
        flags = &part->flags;
        TRY(case_path(file, word, &part->path, error));
    }
    return STATUS_OK;
}
