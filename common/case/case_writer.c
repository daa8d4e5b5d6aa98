#include "case/case_writer.h"

#include "base/files.h"
#include "base/phrase.h"
#include "case/case_file.h"
#include "case/spelling.h"
#include "case/views.h"
#include "model/addresses.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

typedef struct {
    Arena arena;
    SourceFile *files; /* all that will be written, with paths that start at the case's folder */
    size_t file_count;
    Strings types, values, buffers, views, verify; /* the lines of those sections */
    Strings type_names, value_names;
} Writer;

static bool is_among(const char *name, const char *const *names, size_t count)
{
    while (count && strcasecmp(name, names[count - 1]) != 0)
        count--;
    return count > 0;
}

static bool shares_address(const char *name, const Strings *taken)
{
    uint64_t own = case_address(name);
    for (size_t i = 0; i < taken->count; i++)
        if (case_address(taken->items[i]) == own)
            return true;
    return false;
}

const char *case_free_name(const char *wanted, Strings *taken, Arena *arena)
{
    static const char *const RESERVED[] = {"NULL",  "nullptr",   "NAN",      "INFINITY",
                                           "rtol",  "atol",      "geometry", "nonfinite",
                                           "order", "tolerances"};
    const char *stem = is_identifier(wanted) && strlen(wanted) <= LONGEST_KEY / 2 ? wanted : "data";
    const char *name = stem;
    for (size_t number = 2;
         is_among(name, RESERVED, COUNT_OF(RESERVED)) ||
         is_among(name, taken->items, taken->count) || shares_address(name, taken);
         number++)
        name = arena_printf(arena, "%s_%zu", stem, number);
    strings_add(taken, arena, name);
    return name;
}

bool case_can_declare(Type type)
{
    bool can = type_size(type) <= LARGEST_STRUCT && type.field_count <= MOST_FIELDS;
    for (size_t i = 0; i < type.field_count; i++)
        can &= identifier_length(type.fields[i].name) && strlen(type.fields[i].name) <= LONGEST_KEY;
    return can;
}

/* Returns the fill that reads the file. */
static const char *add_data(Writer *writer, const char *name, const char *ending, const void *bytes,
                            size_t size)
{
    const char *path = arena_printf(&writer->arena, "%s.%s", name, ending);
    *ARENA_PUSH(&writer->arena, writer->files, writer->file_count) =
        (SourceFile){path, bytes, size};
    return arena_printf(&writer->arena, "file(%s)", path);
}

/* Returns the type's name. A struct gets a line in [types], with the offset of each value. */
static const char *declare_type(Writer *writer, Type type)
{
    Arena *arena = &writer->arena;
    if (!type.field_count)
        return arena_string(arena, type_name(type).text);
    Text text = {0};
    text_printf(&text, " = layout(%zu", type_size(type));
    for (const Field *field = type.fields; field < type.fields + type.field_count; field++) {
        Type lane = {field->type.scalar, 1, .kind = field->type.kind};
        text_printf(&text, ", %s %s(", type_name(lane).text, field->name);
        for (size_t i = 0; i < field->type.lanes; i++)
            text_printf(&text, "%s%zu", i ? ", " : "", field_offset(*field, i));
        text_add(&text, ")");
    }
    text_add(&text, ")");
    const char *layout = text_finish(&text, arena);
    for (size_t i = 0; i < writer->types.count; i++)
        if (same_string(strchr(writer->types.items[i], ' '), layout))
            return writer->type_names.items[i];
    bool is_free = type.name && strcasecmp(type.name, "pointer") != 0 &&
                   type_parse(type.name, &(Type){0}, &(Error){0}) != STATUS_OK;
    const char *name = case_free_name(is_free ? type.name : "Struct", &writer->type_names, arena);
    strings_printf(&writer->types, arena, "%s%s", name, layout);
    return name;
}

static const char *spell_link(const Side *side, const Link *link, Arena *arena)
{
    const char *name = link->view ? link->view->name : side->buffers[link->buffer].name;
    return link->offset ? arena_printf(arena, "address(%s) + %" PRIu64, name, link->offset)
                        : arena_printf(arena, "address(%s)", name);
}

/* NULL where no text would read back as the same bits, and with the same links. */
static const char *spell_value(const Side *side, const Argument *given, Arena *arena)
{
    Type type = given->type;
    size_t links = 0;
    Strings fields = {0};
    for (size_t field = 0; field < type_field_count(type); field++) {
        Column column = column_of(type, field, given->bytes);
        Strings lanes = {0};
        for (size_t i = 0; i < column.lanes; i++) {
            long double value = column_read(&column, i);
            if (column.scalar == SCALAR_UNKNOWN || !isfinite(value) ||
                (value == 0 && signbit(value)))
                return NULL;
            size_t link = 0;
            while (link < given->link_count && given->links[link].at != column_offset(&column, i))
                link++;
            bool is_link = link < given->link_count && column.scalar == SCALAR_ULONG;
            links += is_link;
            strings_add(&lanes, arena,
                        is_link ? spell_link(side, &given->links[link], arena)
                                : scalar_format(column.scalar, value).text);
        }
        strings_printf(&fields, arena, lanes.count > 1 ? "(%s)" : "%s",
                       strings_join(&lanes, ", ", arena));
    }
    if (links < given->link_count)
        return NULL;
    return arena_printf(arena, type.field_count ? "(%s)" : "%s",
                        strings_join(&fields, ", ", arena));
}

static void add_value(Writer *writer, const Side *side, const Argument *value)
{
    Arena *arena = &writer->arena;
    const char *text = spell_value(side, value, arena);
    for (size_t i = 0; !text && i < value->link_count; i++)
        strings_printf(&writer->values, arena, "; At byte %zu, %s holds %s", value->links[i].at,
                       value->name, spell_link(side, &value->links[i], arena));
    strings_add(&writer->value_names, arena, value->name);
    strings_printf(&writer->values, arena, "%s = %s %s", value->name,
                   text || value->type.field_count ? declare_type(writer, value->type) : "bytes",
                   text ? text : add_data(writer, value->name, "in", value->bytes, value->size));
}

static void add_buffer(Writer *writer, const BufferSpec *buffer)
{
    size_t size = buffer_bytes(buffer);
    bool needs_mark = buffer->holds_addresses && !type_has_pointers(buffer->type);
    for (size_t i = 0; i < buffer->type.field_count; i++) /* a pointer that is declared as bytes */
        needs_mark |=
            buffer->holds_addresses && buffer->type.fields[i].type.scalar == SCALAR_UNKNOWN;
    const char *shape =
        buffer->memory == MEMORY_IMAGE
            ? image_spell(&buffer->image, &writer->arena)
            : arena_printf(&writer->arena, "%s[%zu]%s", declare_type(writer, buffer->type),
                           buffer->count, needs_mark ? " with pointers" : "");
    strings_printf(&writer->buffers, &writer->arena, "%s = %s %s %s", buffer->name,
                   ROLE_NAMES[buffer->role], shape,
                   add_data(writer, buffer->name, "in", buffer->fill.bytes, size));
    if (buffer->expected.kind != FILL_NONE)
        strings_printf(&writer->verify, &writer->arena, "%s = %s", buffer->name,
                       add_data(writer, buffer->name, "out", buffer->expected.bytes, size));
}

static void add_checks(Writer *writer, const Checks *checks)
{
    Arena *arena = &writer->arena;
    const Tolerance *tolerance = &checks->tolerance;
    Strings own = {0};
    for (size_t i = 0; i < tolerance->own_count; i++)
        strings_printf(&own, arena, "%s(%s, %s)", tolerance->own[i].name,
                       scalar_format(SCALAR_DOUBLE, tolerance->own[i].rtol).text,
                       scalar_format(SCALAR_DOUBLE, tolerance->own[i].atol).text);
    if (own.count)
        strings_printf(&writer->verify, arena, "tolerances = %s",
                       strings_join(&own, ",\n    ", arena));
    if (tolerance->rtol > 0)
        strings_printf(&writer->verify, arena, "rtol = %s\natol = %s",
                       scalar_format(SCALAR_DOUBLE, tolerance->rtol).text,
                       scalar_format(SCALAR_DOUBLE, tolerance->atol).text);
    if (tolerance->allow_nonfinite)
        strings_add(&writer->verify, arena, "nonfinite = allow");
    if (checks->geometry == ANY_GEOMETRY)
        strings_add(&writer->verify, arena, "geometry = free");
}

static const char *spell_argument(Writer *writer, const Side *side, const Argument *argument)
{
    if (argument->kind == ARGUMENT_LOCAL)
        return arena_printf(&writer->arena, "local(%zu)", argument->size);
    if (argument->kind == ARGUMENT_VALUE && !strings_contain(&writer->value_names, argument->name))
        add_value(writer, side, argument);
    return argument->kind == ARGUMENT_NULL ? "NULL" : argument->name;
}

/* Returns the name of its first file. */
static const char *add_files(Writer *writer, const Source *source)
{
    size_t folder_length = strlen(source->folder) + 1;
    for (size_t i = 0; i < source->file_count; i++) {
        SourceFile *file = ARENA_PUSH(&writer->arena, writer->files, writer->file_count);
        *file = source->files[i];
        file->path += folder_length;
    }
    return source->path + folder_length;
}

static void add_code(Writer *writer, const Source *source, Text *text)
{
    Arena *arena = &writer->arena;
    text_printf(text, "file = %s\n", add_files(writer, source));
    if (source->flags.count)
        text_printf(text, "flags =%s\n", spell_flags(&source->flags, arena));
    if (!source_is_linked(source))
        return;
    text_printf(text, "link =%s", spell_flags(&source->link_flags, arena));
    for (const Source *part = source->parts; part && part < source->parts + source->part_count;
         part++)
        text_printf(text, " %s%s", add_files(writer, part), spell_flags(&part->flags, arena));
    text_add(text, "\n");
}

static void add_side(Writer *writer, const Side *side, Text *text)
{
    Arena *arena = &writer->arena;
    const KernelCall *call = &side->steps->call;
    Strings arguments = {0}, symbols = {0};
    for (size_t i = 0; i < call->argument_count; i++)
        strings_add(&arguments, arena, spell_argument(writer, side, &call->arguments[i]));
    for (size_t i = 0; i < call->symbol_count; i++)
        strings_printf(&symbols, arena, "%s%s=%s", call->symbols[i].is_bound ? "&" : "",
                       call->symbols[i].name, side->buffers[call->symbols[i].buffer].name);
    text_printf(text, "\n[%s]\n", section_heading(side->target.api, side->variant, NULL, arena));
    add_code(writer, side->steps->source, text);
    text_printf(text, "call = %s(%s)\n", call->kernel, strings_join(&arguments, ", ", arena));
    spell_launch(call, text, arena);
    if (symbols.count)
        text_printf(text, "symbols = %s\n", strings_join(&symbols, ", ", arena));
}

static void add_section(Text *text, const char *heading, const Strings *lines, Arena *arena)
{
    if (lines->count)
        text_printf(text, "\n[%s]\n%s\n", heading, strings_join(lines, "\n", arena));
}

static const char *spell_case(Writer *writer, const Case *model, const char *comment)
{
    Arena *arena = &writer->arena;
    Text text = {0}, sides = {0};
    for (size_t i = 0; i < model->sides->buffer_count; i++)
        add_buffer(writer, &model->sides->buffers[i]);
    for (size_t i = 0; i < model->sides->view_count; i++)
        strings_printf(&writer->views, arena, "%s = %s", model->sides->views[i].name,
                       view_spell(model->sides, &model->sides->views[i], arena));
    for (size_t i = 0; i < model->side_count; i++)
        add_side(writer, &model->sides[i], &sides);
    add_checks(writer, &model->sides->checks);
    text_add(&text, comment);
    add_section(&text, "types", &writer->types, arena);
    add_section(&text, "values", &writer->values, arena);
    add_section(&text, "buffers", &writer->buffers, arena);
    add_section(&text, "views", &writer->views, arena);
    text_add(&text, text_finish(&sides, arena));
    add_section(&text, "verify", &writer->verify, arena);
    return text_finish(&text, arena);
}

static const char *all_flags(const Source *source, Arena *arena)
{
    Text text = {0};
    text_printf(&text, "%s\n\n%s", strings_join(&source->flags, "\n", arena),
                strings_join(&source->link_flags, "\n", arena));
    for (size_t i = 0; i < source->part_count; i++)
        text_printf(&text, "\n\n%s", strings_join(&source->parts[i].flags, "\n", arena));
    return text_finish(&text, arena);
}

/* Reads the file again, which finds whatever exceeds the format's limits or its syntax. */
static Status check_written(const Case *model, const char *path, Arena *arena, Error *error)
{
    CaseFile file;
    TRY(case_file_read(path, arena, &file, error));
    for (const Side *meant = model->sides; meant < model->sides + model->side_count; meant++) {
        Side side = {.target = meant->target, .variant = meant->variant};
        TRY(case_file_side(&file, NULL, 0, &side, error));
        if (!same_string(all_flags(side.steps->source, arena),
                         all_flags(meant->steps->source, arena)))
            return FAIL(error, STATUS_USAGE, "a flag has a line break or a control character");
        if (!same_string(side.steps->call.kernel, meant->steps->call.kernel))
            return FAIL(error, STATUS_USAGE, "the kernel's name is not an identifier");
    }
    return STATUS_OK;
}

static Status write_files(Writer *writer, const Case *model, const char *path, Error *error)
{
    Arena *arena = &writer->arena;
    const char *folder = path_folder(path, arena);
    TRY(folder_create_private(folder, error));
    for (SourceFile *file = writer->files; file < writer->files + writer->file_count; file++) {
        const char *place = path_join(folder, file->path, arena);
        TRY(folder_create_private(path_folder(place, arena), error));
        TRY(file_write_private(place, file->text, file->size, error));
    }
    Status status = check_written(model, path, arena, error) ? STATUS_UNAVAILABLE : STATUS_OK;
    return error_within(status, error, "a case file cannot express this: ");
}

Status case_write(const Case *model, const char *comment, const char *path, Error *error)
{
    Writer writer = {0};
    Arena *arena = &writer.arena;
    const char *text = spell_case(&writer, model, comment);
    *ARENA_PUSH(arena, writer.files, writer.file_count) =
        (SourceFile){path_name(path), text, strlen(text)};
    Status status = write_files(&writer, model, path, error);
    for (size_t i = 0; status != STATUS_OK && i < writer.file_count; i++) {
        const char *place = path_join(path_folder(path, arena), writer.files[i].path, arena);
        unlink(place);
        rmdir(path_folder(place, arena));
    }
    arena_release(arena);
    return status;
}
