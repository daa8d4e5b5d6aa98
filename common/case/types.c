#include "case/types.h"

#include "base/phrase.h"
#include "case/lines.h"

#include <ctype.h>
#include <string.h>

enum { MOST_MEMBERS = 256, LARGEST_CUDA_ALIGNMENT = 16 };

struct NamedType {
    CaseType type;
    const char *change; /* the type that this side holds it in; or NULL */
    const Entry *changed_by;
    enum { UNREAD, READING, READ } state;
};

static const Section *section_of(const Types *types)
{
    return &types->file->sections[SECTION_TYPES];
}

static size_t round_up(size_t size, size_t step)
{
    return (size + step - 1) & ~(step - 1); /* an alignment is a power of two */
}

/* OpenCL pads three lanes to four, and aligns a vector to its size. CUDA aligns one to at most 16
 * bytes, unless it has three lanes. In C it is an array. */
CaseType types_built_in(const Types *types, Type element)
{
    Arena *arena = types->file->arena;
    size_t lane = scalar_size(element.scalar), size = type_size(element), alignment = lane;
    if (types->layout == LAYOUT_OPENCL)
        alignment = size = element.lanes == 3 ? 4 * lane : size;
    if (types->layout == LAYOUT_CUDA && element.lanes != 3)
        alignment = size < LARGEST_CUDA_ALIGNMENT ? size : LARGEST_CUDA_ALIGNMENT;
    size_t *offsets = arena_allocate(arena, element.lanes, sizeof *offsets);
    for (size_t i = 0; i < element.lanes; i++)
        offsets[i] = i * lane;
    Member member = {{"", element, offsets}, element.scalar};
    return (CaseType){NULL, size, alignment, arena_copy(arena, &member, sizeof member), 1};
}

static Status add_members(CaseType *whole, const char *name, const CaseType *part, uint64_t length,
                          Arena *arena, Error *error)
{
    size_t start = round_up(whole->size, part->alignment);
    if (length == 0 || length > LARGEST_STRUCT || start + length * part->size > LARGEST_STRUCT)
        return FAIL(error, STATUS_USAGE,
                    "a field has at least 1 value, and a struct at most %d bytes", LARGEST_STRUCT);
    if (whole->member_count + part->member_count > MOST_MEMBERS)
        return FAIL(error, STATUS_USAGE,
                    "too many fields: the limit is %d, with those of nested structs", MOST_MEMBERS);
    for (const Member *inner = part->members; inner < part->members + part->member_count; inner++) {
        size_t lanes = inner->field.type.lanes;
        size_t *offsets = arena_allocate(arena, length * lanes, sizeof *offsets);
        for (size_t i = 0; i < length * lanes; i++)
            offsets[i] = start + i / lanes * part->size + inner->field.offsets[i % lanes];
        const char *path =
            arena_printf(arena, "%s%s%s", name, part->name ? "." : "", inner->field.name);
        *ARENA_PUSH(arena, whole->members, whole->member_count) =
            (Member){{path, type_of(inner->field.type.scalar, (unsigned)(length * lanes)), offsets},
                     inner->declared};
    }
    whole->size = start + length * part->size;
    whole->alignment = whole->alignment > part->alignment ? whole->alignment : part->alignment;
    return STATUS_OK;
}

/* TYPE NAME[LENGTH]. With no TYPE it has `type` still, from the field before. */
static Status read_field(Types *types, const char *text, CaseType *type, Strings *names,
                         CaseType *whole, Error *error)
{
    Arena *arena = types->file->arena;
    const char *open = strchr(text, '['), *head = phrase_trim(text, open, arena);
    const char *name = head + strlen(head);
    while (name > head && (isalnum((unsigned char)name[-1]) || name[-1] == '_'))
        name--;
    if (!is_identifier(name) || strlen(name) > LONGEST_KEY || (name == head && !type->size))
        return FAIL(
            error, STATUS_USAGE,
            "'%s' should have the form TYPE NAME or TYPE NAME[LENGTH], as in: float x, int id[4]",
            phrase_excerpt(text).text);
    if (strings_contain(names, name))
        return FAIL(error, STATUS_USAGE, "the field '%s' appears twice", name);
    strings_add(names, arena, name);
    if (name > head)
        TRY(types_find(types, phrase_trim(head, name, arena), type, error));
    uint64_t length = 1, factor;
    while (open && *open) {
        const char *close = *open == '[' ? closing_bracket(open) : NULL;
        if (!close)
            return FAIL(error, STATUS_USAGE, "'%s' has '%s' where [LENGTH] should be",
                        phrase_excerpt(text).text, phrase_excerpt(open).text);
        TRY(expression_size(types->scope, phrase_trim(open + 1, close, arena), &factor, error));
        if (__builtin_mul_overflow(length, factor, &length))
            length = UINT64_MAX;
        open = skip_spaces(close + 1);
    }
    return add_members(whole, name, type, length, arena, error);
}

static Status read_definition(Types *types, const Entry *entry, CaseType *type, Error *error)
{
    Arena *arena = types->file->arena;
    const char *text = unquote(entry->value, arena);
    Type element;
    if (type_parse(entry->key, &element, error) == STATUS_OK)
        return FAIL(error, STATUS_USAGE, "it is a built-in type already");
    if (!*text)
        return FAIL(error, STATUS_USAGE,
                    "it is empty; write a type, or fields as in: float x, int id");
    if (is_identifier(text) || type_parse(text, &element, error) == STATUS_OK)
        return types_find(types, text, type, error);
    Strings fields = phrase_split(text, arena), names = {0};
    CaseType last = {0};
    *type = (CaseType){entry->key, .alignment = 1};
    for (size_t i = 0; i < fields.count; i++)
        TRY(read_field(types, fields.items[i], &last, &names, type, error));
    type->size = round_up(type->size, type->alignment);
    return STATUS_OK;
}

static Status apply_change(Types *types, const char *name, struct NamedType *item, Error *error)
{
    Type declared = type_element(&item->type), held;
    TRY(type_parse(item->change, &held, error));
    if (declared.scalar == SCALAR_UNKNOWN || held.scalar == SCALAR_UNKNOWN)
        return FAIL(error, STATUS_USAGE,
                    "%s=%s: only a number's type can change; name that of the struct's fields in "
                    "[types], and change it",
                    name, item->change);
    if (held.lanes != declared.lanes ||
        scalar_is_real(held.scalar) != scalar_is_real(declared.scalar))
        return FAIL(error, STATUS_USAGE,
                    "%s is %s, and cannot be %s: a real stays a real, an integer an integer, and "
                    "the lanes stay",
                    name, type_name(declared).text, type_name(held).text);
    Scalar first = item->type.members->declared;
    item->type = types_built_in(types, held);
    item->type.members->declared = first;
    return STATUS_OK;
}

static Status resolve(Types *types, const Entry *entry, Error *error)
{
    struct NamedType *item = &types->items[entry - section_of(types)->entries];
    if (item->state != UNREAD)
        return item->state == READ ? STATUS_OK
                                   : FAIL(error, STATUS_USAGE, "'%s' contains itself", entry->key);
    item->state = READING;
    const Entry *to_blame = entry;
    Status status = read_definition(types, entry, &item->type, error);
    if (status == STATUS_OK && item->change) {
        to_blame = item->changed_by;
        status = apply_change(types, entry->key, item, error);
    }
    item->state = status == STATUS_OK ? READ : UNREAD;
    if (status == STATUS_OK || types->blamed)
        return status;
    types->blamed = true;
    return entry_blame(status, types->file, to_blame, error);
}

static Status unknown_type(const Types *types, const char *name, Error *error)
{
    Strings known = {0};
    section_keys(section_of(types), types->file->arena, &known);
    for (Scalar scalar = SCALAR_UNKNOWN; scalar <= SCALAR_DOUBLE; scalar++)
        strings_add(&known, types->file->arena, type_name(type_of(scalar, 1)).text);
    unknown_name(error, "type", phrase_excerpt(name).text, known.items, known.count);
    return STATUS_USAGE;
}

Status types_find(Types *types, const char *name, CaseType *type, Error *error)
{
    Type element;
    if (type_parse(name, &element, error) == STATUS_OK) {
        *type = types_built_in(types, element);
        return STATUS_OK;
    }
    const Entry *entry = section_find(section_of(types), name);
    if (!entry)
        return section_of(types)->count ? unknown_type(types, name, error) : STATUS_USAGE;
    TRY(resolve(types, entry, error));
    *type = types->items[entry - section_of(types)->entries].type;
    return STATUS_OK;
}

static Status read_changes(Types *types, const Entry *changes, Error *error)
{
    Setting *list;
    size_t count;
    TRY(settings_parse(types->file, changes, "NAME=TYPE", &list, &count, error));
    for (size_t i = 0; i < count; i++) {
        const Entry *entry = section_find(section_of(types), list[i].name);
        if (!entry)
            return FAIL(error, STATUS_USAGE,
                        "'%s' is not in [types]; give the type a name there, as in: real = float",
                        phrase_excerpt(list[i].name).text);
        struct NamedType *item = &types->items[entry - section_of(types)->entries];
        item->change = list[i].value;
        item->changed_by = changes;
    }
    return STATUS_OK;
}

Status types_begin(Types *types, const Entry *changes, Error *error)
{
    types->items =
        arena_allocate(types->file->arena, section_of(types)->count, sizeof *types->items);
    return changes ? entry_blame(read_changes(types, changes, error), types->file, changes, error)
                   : STATUS_OK;
}

Status types_check_all(Types *types, Error *error)
{
    for (size_t i = 0; i < section_of(types)->count; i++)
        TRY(resolve(types, &section_of(types)->entries[i], error));
    return STATUS_OK;
}

Status member_named(const CaseType *type, const char *part, const char *form, Arena *arena,
                    size_t *index, const char **text, Error *error)
{
    const char *equals = strchr(part, '=');
    if (!equals)
        return FAIL(error, STATUS_USAGE, "'%s' should have the form %s", phrase_excerpt(part).text,
                    form);
    const char *name = phrase_trim(part, equals, arena);
    *text = phrase_trim(equals + 1, NULL, arena);
    Strings known = {0};
    for (*index = 0; *index < type->member_count; ++*index) {
        if (same_string(type->members[*index].field.name, name))
            return STATUS_OK;
        strings_add(&known, arena, type->members[*index].field.name);
    }
    unknown_name(error, "field", phrase_excerpt(name).text, known.items, known.count);
    return STATUS_USAGE;
}
