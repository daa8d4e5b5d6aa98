#include "explain/mix.h"

#include "source/parameters.h"
#include "source/span.h"

#include <string.h>

const char *const MIX_NAMES[MIX_COUNT] = {
    "single",     "double",      "integer",     "wide_integer", "single_division", "other_division",
    "conversion", "vector_load", "global_load", "global_store", "local",           "constant",
    "private",    "atomic",      "shuffle",     "barrier",      "branch",          "other"};

static const char ARITHMETIC[] = "add sub mul mad fma neg abs min max sin cos ex2 lg2 tanh and or "
                                 "xor not shl shr mul24 mad24 popc clz bfe bfi shf lop3";

/* The first that fits decides. An operation must be one of its row's, and have one of the
 * qualifiers if the row has any. */
static const struct {
    const char *operations, *qualifiers;
    MixKind kind;
} KINDS[] = {
    {"ld st", "param", MIX_OTHER},
    {"ld st", "shared", MIX_LOCAL},
    {"ld", "const", MIX_CONSTANT},
    {"ld st", "local", MIX_PRIVATE},
    {"ld ldu", "v2 v4 v8", MIX_VECTOR_LOAD},
    {"ld ldu tex", NULL, MIX_GLOBAL_LOAD},
    {"st", NULL, MIX_GLOBAL_STORE},
    {"atom red", NULL, MIX_ATOMIC},
    {"shfl", NULL, MIX_SHUFFLE},
    {"bar barrier", NULL, MIX_BARRIER},
    {"bra call", NULL, MIX_BRANCH},
    {"div rcp sqrt rsqrt", "f32", MIX_SINGLE_DIVISION},
    {"div rem rcp sqrt rsqrt", NULL, MIX_OTHER_DIVISION},
    {"cvt", NULL, MIX_CONVERSION},
    {ARITHMETIC, "f64", MIX_DOUBLE},
    {ARITHMETIC, "f32 f16 f16x2", MIX_SINGLE},
    {ARITHMETIC, "s64 u64 b64", MIX_WIDE_INTEGER},
    {ARITHMETIC, "s32 u32 b32 s16 u16 b16", MIX_INTEGER},
};

/* `instruction` is as in ld.global.nc.f32. */
static bool is_qualified(const char *instruction, const char *qualifiers)
{
    for (const char *at = instruction; (at = strchr(at, '.'));) {
        at++;
        if (token_among(label_printf("%.*s", (int)strcspn(at, ".:"), at).text, qualifiers))
            return true;
    }
    return false;
}

static void count(Mix *mix, const char *instruction)
{
    Label operation = label_printf("%.*s", (int)strcspn(instruction, "."), instruction);
    MixKind kind = MIX_OTHER;
    for (size_t i = COUNT_OF(KINDS); i-- > 0;)
        if (token_among(operation.text, KINDS[i].operations) &&
            (!KINDS[i].qualifiers || is_qualified(instruction, KINDS[i].qualifiers)))
            kind = KINDS[i].kind;
    mix->counts[kind]++;
}

/* Both compilers write an instruction to a line, and only the body's last brace at the margin. */
void mix_add(Mix *mix, const char *ptx, const char *entry)
{
    const char *line = ptx_find_body(ptx, entry);
    while (line && (line = strchr(line, '\n')) && *++line != '}') {
        const char *at = line + strspn(line, " \t{");
        if (*at == '@') { /* a predicate */
            at += strcspn(at, " \t\n");
            at += strspn(at, " \t");
        }
        size_t length = strcspn(at, " \t;\n");
        bool is_whole = at[strcspn(at, ";\n")] == ';' || starts_with(at, "call");
        if (*at >= 'a' && *at <= 'z' && is_whole && at[length - 1] != ':')
            count(mix, label_printf("%.*s", (int)length, at).text);
    }
}
