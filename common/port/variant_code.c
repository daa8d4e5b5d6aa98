/* A variant's code. A patch edits files, so an edit reaches every code that has the file. */
#include "port/variant_edit.h"

#include "base/random.h"
#include "case/lines.h"
#include "explain/patch_lines.h"
#include "source/binary.h"
#include "source/build_cache.h"
#include "source/mangled.h"

static const char SPACES[] = " \t\r\n";

static const char *word_end(const char *at)
{
    for (char quote = 0; *at && (quote || !strchr(SPACES, *at)); at++)
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '"' || *at == '\'')
            quote = (char)(quote == *at ? 0 : quote ? quote : *at);
    return at;
}

/* A word with no dash is the value of the one before it, and so is whatever follows -Xptxas. */
Strings options_split(const char *flags, Arena *arena)
{
    Strings options = {0};
    for (const char *start = flags; *(start += strspn(start, SPACES));) {
        const char *end = word_end(start), *next = end + strspn(end, SPACES);
        if (*next && !memchr(start, '=', (size_t)(end - start)) &&
            (*next != '-' || starts_with(start, "-X")))
            end = word_end(next);
        strings_printf(&options, arena, "%.*s", (int)(end - start), start);
        start = end;
    }
    return options;
}

static bool same_option(const char *a, const char *b)
{
    static const char SPELLING[] = " \t\r\n\"'\\";
    for (;; a++, b++) {
        a += strspn(a, SPELLING);
        b += strspn(b, SPELLING);
        if (!*a || *a != *b)
            return *a == *b;
    }
}

Strings options_lacking(const Strings *options, const Strings *others, Arena *arena)
{
    Strings lacking = {0};
    for (size_t i = 0; i < options->count; i++) {
        bool is_there = false;
        for (size_t j = 0; j < others->count; j++)
            is_there |= same_option(options->items[i], others->items[j]);
        if (!is_there)
            strings_add(&lacking, arena, options->items[i]);
    }
    return lacking;
}

/* OpenCL knows only double quotes. */
Strings source_options(const Source *source, Arena *arena)
{
    Text flags = {0};
    for (size_t i = 0; i < source->flags.count; i++) {
        const char *word = source->flags.items[i], *quote = strpbrk(word, " \t'") ? "\"" : "";
        text_printf(&flags, " %s", quote);
        for (; *word; word++)
            text_printf(&flags, "%s%c", strchr("\"\\", *word) ? "\\" : "", *word);
        text_add(&flags, quote);
    }
    return options_split(text_finish(&flags, arena), arena);
}

static void add_file(Build *build, const char *text, Arena *arena)
{
    *ARENA_PUSH(arena, build->originals.items, build->originals.count) = text;
    *ARENA_PUSH(arena, build->texts.items, build->texts.count) = text;
}

Status variant_open(const Replays *replays, size_t side, Recording *recording, Variant *variant,
                    Error *error)
{
    const Recording *original = replays->diff->recordings[side];
    Arena *arena = &recording->arena;
    *variant = (Variant){replays, side, .recording = recording};
    TRY(recording_open_part(original->folder, original->part, recording, error));
    if (recording->event_count != original->event_count ||
        recording->launch_count != original->launch_count ||
        recording->kernel_count != original->kernel_count ||
        recording->code_count != original->code_count)
        return FAIL(error, STATUS_FAILED, "%s has changed since it was opened", original->folder);
    recording_make_editable(recording);
    variant->builds = arena_allocate(arena, recording->code_count, sizeof(Build));
    variant->calls = arena_allocate(arena, recording->kernel_count, sizeof(char *));
    for (size_t i = 0; i < recording->code_count; i++) {
        const Code *code = recording->codes[i];
        if (code->kind == CODE_CUBIN)
            continue;
        variant->builds[i].options = options_split(code->flags, arena);
        if (code->kind == CODE_SOURCE)
            add_file(&variant->builds[i], code->bytes, arena);
        for (size_t j = 0; j < code->header_count; j++)
            add_file(&variant->builds[i], code->headers[j].text, arena);
    }
    return STATUS_OK;
}

void variant_set_source(Variant *variant, const Code *code, const Source *source)
{
    Arena *arena = &variant->recording->arena;
    for (size_t i = 0; code->kind == CODE_CUBIN && i < variant->recording->code_count; i++) {
        Build *build = &variant->builds[i];
        if (build->source || !source->file_count || path_is_binary(source->path) ||
            variant->recording->codes[i]->hash != code->hash)
            continue;
        *build = (Build){.options = source_options(source, arena), .source = source};
        for (size_t j = 0; j < source->file_count; j++)
            add_file(build, source->files[j].text, arena);
    }
}

/* A case names its headers anew, so its lines of #include are not the recorded ones. */
static bool same_file_text(const char *a, const char *b)
{
    for (;;) {
        size_t own = strcspn(a, "\n"), other = strcspn(b, "\n");
        bool includes = memchr(a, '#', own) && memmem(a, own, "include", strlen("include")) &&
                        memchr(b, '#', other);
        if (!includes && (own != other || memcmp(a, b, own) != 0))
            return false;
        if (!a[own] || !b[other])
            return a[own] == b[other];
        a += own + 1;
        b += other + 1;
    }
}

static Status edit_file(Variant *variant, const SourceFile *original, const char *before,
                        const char *after, Error *error)
{
    bool is_found = false;
    for (size_t i = 0; i < variant->recording->code_count; i++) {
        Build *build = &variant->builds[i];
        for (size_t j = 0; j < build->texts.count; j++) {
            if (!same_file_text(build->originals.items[j], original->text))
                continue;
            const Build *equal = build; /* a program may build one text a thousand times */
            for (size_t k = 0; k < i && equal == build; k++)
                if (variant->recording->codes[k]->hash == variant->recording->codes[i]->hash &&
                    variant->builds[k].texts.count == build->texts.count)
                    equal = &variant->builds[k];
            build->texts.items[j] = equal->texts.items[j];
            if (equal == build)
                TRY(text_merge(&build->texts.items[j], before, after, &variant->recording->arena,
                               error));
            is_found = build->is_changed = true;
        }
    }
    return is_found ? STATUS_OK
                    : FAIL(error, STATUS_CHECK, "the recording has no code with the text it edits");
}

/* Of a linked program, the parts have the files and the compiler's options. */
static bool is_built_from(const Variant *variant, const Code *code, // NOLINT(*recursion)
                          const Code *part)
{
    const Strings *own = &variant->builds[code->index].originals,
                  *other = &variant->builds[part->index].originals;
    for (size_t i = 0; i < code->part_count; i++)
        if (is_built_from(variant, code->parts[i], part))
            return true;
    return code->kind != CODE_LINKED &&
           (code->hash == part->hash ||
            (own->count && other->count && same_string(*own->items, *other->items)));
}

bool variant_shares_file(const Variant *variant, const Code *a, const Code *b)
{
    return a && b && (a->hash == b->hash || is_built_from(variant, a, b));
}

Status variant_set_options(Variant *variant, const Code *code, const Strings *removed,
                           const Strings *added, Error *error)
{
    Arena *arena = &variant->recording->arena;
    for (size_t i = 0; i < variant->recording->code_count; i++) {
        Build *build = &variant->builds[i];
        Strings kept = options_lacking(&build->options, removed, arena),
                fresh = options_lacking(added, &kept, arena);
        bool had_any = kept.count < build->options.count;
        if (!had_any && !is_built_from(variant, code, variant->recording->codes[i]))
            continue;
        if (!had_any && removed->count && fresh.count && i == code->index)
            return FAIL(error, STATUS_CHECK, "it replaces %s, which another change has replaced",
                        *removed->items);
        if (!had_any && removed->count)
            continue; /* this build has its own value for the option */
        for (size_t j = 0; j < fresh.count; j++)
            strings_add(&kept, arena, fresh.items[j]);
        build->options = kept;
        build->is_changed |= had_any || fresh.count;
    }
    return STATUS_OK;
}

static Status edit_files(Variant *variant, const Source *original, const Source *before,
                         const Source *after, Error *error)
{
    if (before->file_count != after->file_count || original->file_count != after->file_count)
        return FAIL(error, STATUS_CHECK, "it changes which files the code has");
    for (size_t i = 0; i < after->file_count; i++)
        if (!same_string(before->files[i].text, after->files[i].text))
            TRY(edit_file(variant, &original->files[i], before->files[i].text, after->files[i].text,
                          error));
    return STATUS_OK;
}

Status variant_edit(Variant *variant, const Code *code, const Source *original,
                    const Source *before, const Source *after, Error *error)
{
    Arena *arena = &variant->recording->arena;
    TRY(edit_files(variant, original, before, after, error));
    for (size_t i = 0; i < after->part_count; i++)
        TRY(edit_files(variant, &original->parts[i], &before->parts[i], &after->parts[i], error));
    Strings old = source_options(before, arena), new = source_options(after, arena),
            removed = options_lacking(&old, &new, arena),
            added = options_lacking(&new, &old, arena);
    return variant_set_options(variant, code, &removed, &added, error);
}

static void rewrite(Code *code, const Build *build, Arena *arena)
{
    code->flags = strings_join(&build->options, " ", arena);
    code->hash = content_hash(code->hash, code->flags, strlen(code->flags));
    for (size_t i = 0; i < build->texts.count; i++) {
        const char *text = build->texts.items[i];
        code->hash = content_hash(code->hash, text, strlen(text));
        if (i > 0) {
            code->headers[i - 1].text = text;
        } else {
            code->bytes = text;
            code->size = strlen(text);
        }
    }
}

static const char *kernel_call(Variant *variant, const RecordedKernel *kernel)
{
    const char *call = variant->calls[kernel->index];
    return call ? call : demangle(kernel->name, &variant->recording->arena).name;
}

/* A mangled name may change with the build, as one in a nameless namespace does. */
static Status rename_kernel(Variant *variant, RecordedKernel *kernel, Binary cubin, Error *error)
{
    Arena *arena = &variant->recording->arena;
    const char *symbol;
    if (variant->calls[kernel->index] ||
        binary_find_kernel(cubin, kernel->name, arena, &symbol, error) != STATUS_OK)
        TRY(binary_find_kernel(cubin, kernel_call(variant, kernel), arena, &symbol, error));
    kernel->name = symbol;
    return STATUS_OK;
}

/* Equal modules are compiled once, with every kernel that the program launches from them. */
static Status recompile(Variant *variant, size_t index, Error *error)
{
    Recording *recording = variant->recording;
    Arena *arena = &recording->arena;
    const Build *build = &variant->builds[index];
    uint64_t hash = recording->codes[index]->hash;
    Source source = *build->source;
    SourceFile *files = arena_copy(arena, source.files, source.file_count * sizeof *files);
    for (size_t i = 0; i < source.file_count; i++)
        files[i] =
            (SourceFile){files[i].path, build->texts.items[i], strlen(build->texts.items[i])};
    source.files = files;
    source.flags = source.kernels = (Strings){0};
    TRY(split_words(strings_join(&build->options, " ", arena), arena, &source.flags, error));
    for (size_t i = 0; i < recording->kernel_count; i++)
        if (recording->kernels[i]->code && recording->kernels[i]->code->hash == hash)
            strings_add(&source.kernels, arena, kernel_call(variant, recording->kernels[i]));
    Compiled compiled = {0};
    TRY(FAIL(error, STATUS_UNAVAILABLE, "no compiler"));
    Binary cubin = {compiled.binary, compiled.binary_size};
    for (size_t i = 0; i < recording->kernel_count; i++)
        if (recording->kernels[i]->code && recording->kernels[i]->code->hash == hash)
            TRY(rename_kernel(variant, recording->kernels[i], cubin, error));
    for (size_t i = index; i < recording->code_count; i++) {
        Code *code = recording->codes[i];
        if (code->hash != hash)
            continue;
        code->bytes = cubin.bytes;
        code->size = cubin.size;
        code->hash = content_hash(hash, cubin.bytes, cubin.size);
        variant->builds[i].is_changed = false;
    }
    return STATUS_OK;
}

Status variant_build(Variant *variant, Error *error)
{
    Recording *recording = variant->recording;
    for (size_t i = 0; i < recording->code_count; i++) {
        const Build *build = &variant->builds[i];
        if (build->is_changed && recording->codes[i]->kind != CODE_CUBIN)
            rewrite(recording->codes[i], build, &recording->arena);
        else if (build->is_changed && !build->source)
            return FAIL(error, STATUS_CHECK, "it changes machine code that has no source");
        else if (build->is_changed)
            TRY(error_within(recompile(variant, i, error), error,
                             "the module does not build with all of its kernels: "));
    }
    return STATUS_OK;
}
