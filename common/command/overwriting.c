/* What no command writes over: one of its inputs, a case file or a kernel's source. */
#include "command/command.h"

#include "base/files.h"
#include "case/sections.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

/* Each is known by how its name ends, or else by how one of its lines begins. */
static const struct {
    const char *what, *endings[12], *openings[10];
} KINDS[] = {
    {"a case file", {".ini"}, {"[cuda]", "[opencl]"}},
    {"source code",
     {".cu", ".cl", ".cuh", ".clh", ".ocl", ".h", ".hpp", ".inc", ".c", ".cc", ".cpp"},
     {"__kernel", "kernel void", "__global__", "__device__", "extern \"C\"", "#include", "#define",
      "#pragma", "#ifndef"}},
};

static bool has_line(const char *text, const char *opening)
{
    for (const char *at = text; *at; at += strspn(at, "\r\n")) {
        if (strncasecmp(at, opening, strlen(opening)) == 0)
            return true;
        at += strcspn(at, "\r\n");
    }
    return false;
}

/* What the file is, if it is one that people write by hand; or NULL. */
static const char *kind_of(const char *path, Arena *arena)
{
    const char *real = path_real(path, arena),
               *ending = strrchr(path_name(real ? real : path), '.');
    const char *text = file_text(path, LARGEST_CASE_FILE, arena); /* or else its name must tell */
    text = *text == '<' ? "" : text; /* a page of ours may quote a compiler, which quotes source */
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        for (const char *const *known = KINDS[i].endings; ending && *known; known++)
            if (strcasecmp(ending, *known) == 0)
                return KINDS[i].what;
        for (const char *const *opening = KINDS[i].openings; *opening; opening++)
            if (has_line(text, *opening))
                return KINDS[i].what;
    }
    return NULL;
}

Status check_output(const char *option, const char *path, const Strings *inputs, Error *error)
{
    if (access(path, F_OK) != 0 || file_is_special(path))
        return file_check_writable(path, error);
    Arena arena = {0};
    const char *kind = kind_of(path, &arena);
    arena_release(&arena);
    for (size_t i = 0; inputs && i < inputs->count && !kind; i++)
        if (same_file(path, inputs->items[i]))
            kind = "an input of this command";
    if (kind)
        return FAIL(error, STATUS_USAGE, "--%s would overwrite %s, which is %s", option, path,
                    kind);
    return file_check_writable(path, error);
}
