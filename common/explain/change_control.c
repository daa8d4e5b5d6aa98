/* Experiments on loops, on registers, and on how threads work together. */
#include "explain/change.h"

#include "explain/ptx.h"

#include <stdlib.h>
#include <string.h>

/* Fully unrolling a loop of a thousand iterations can take half a minute to compile. */
enum { MOST_UNROLLED = 64, MACRO_DEPTH = 3 };

static const char SWAPS[] = "atomicCAS atomic_cmpxchg atom_cmpxchg atomic_compare_exchange_strong "
                            "atomic_compare_exchange_weak";
static const char ATOMICS[] = "atomicAdd atomicSub atomicMin atomicMax atomic_add atom_add "
                              "atomic_sub atomic_min atomic_max atomic_inc atomic_fetch_add";
static const char CUDA_SHUFFLES[] = "__shfl_sync __shfl_down_sync __shfl_up_sync __shfl_xor_sync";
static const char OPENCL_SHUFFLES[] =
    "sub_group_shuffle sub_group_shuffle_down sub_group_shuffle_up sub_group_shuffle_xor "
    "sub_group_reduce_add sub_group_broadcast";

static const struct {
    const char *name;
    bool takes_reals;
} ADDITIONS[] = {{"atomicAdd", true}, {"atomic_add", false}};
ONE_ROW_PER_API(ADDITIONS);

/* Each shuffle as a store, a load and two waits, all within the warp. */
static const char SHUFFLES_THROUGH_MEMORY[] =
    "#define TWINBENCH_THREAD (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * "
    "threadIdx.z))\n"
    "#define TWINBENCH_LANE ((int)(TWINBENCH_THREAD & 31))\n"
    "template <class T> __device__ T twinbench_exchange(unsigned mask, T value, int lane, int "
    "width) {\n"
    "    __shared__ T slots[1024];\n"
    "    slots[TWINBENCH_THREAD] = value;\n"
    "    __syncwarp(mask);\n"
    "    if (lane >= 0 && lane / width == TWINBENCH_LANE / width)\n"
    "        value = slots[TWINBENCH_THREAD - TWINBENCH_LANE + lane];\n"
    "    __syncwarp(mask);\n"
    "    return value;\n"
    "}\n"
    "#define TWINBENCH_SHUFFLE(name, lane) template <class T> __device__ T \\\n"
    "    twinbench##name(unsigned mask, T value, int n, int width = 32) \\\n"
    "    { return twinbench_exchange(mask, value, lane, width); }\n"
    "TWINBENCH_SHUFFLE(__shfl_sync, TWINBENCH_LANE / width * width + (n & (width - 1)))\n"
    "TWINBENCH_SHUFFLE(__shfl_down_sync, TWINBENCH_LANE + n)\n"
    "TWINBENCH_SHUFFLE(__shfl_up_sync, TWINBENCH_LANE - n)\n"
    "TWINBENCH_SHUFFLE(__shfl_xor_sync, TWINBENCH_LANE ^ n)\n";

/* The pragma of each loop, or "", and the word that starts it. */
typedef struct {
    Strings pragmas;
    size_t *starts, count;
} Loops;

/* Loops in macros are left out, since no pragma can go there. */
static Loops loops_in(const ReachedCode *code, Arena *arena)
{
    Loops loops = {0};
    for (size_t at = 1; at < code->words.count; at++) {
        const char *before = code->words.items[at - 1];
        if (!token_among(code->words.items[at], "for while") || !code_function_at(code, at) ||
            span_is(code->words, span_close(code->words, at + 1) + 1, ";"))
            continue;
        bool has = starts_with(before, "#pragma unroll") || starts_with(before, "#pragma nounroll");
        strings_add(&loops.pragmas, arena, has ? before : "");
        *ARENA_PUSH(arena, loops.starts, loops.count) = at;
    }
    return loops;
}

/* Loops are paired in order where the sides have as many. Otherwise pragmas can only be removed. */
void propose_unrolling(Change *change)
{
    static const char OTHER_SPELLINGS[] = "opencl_unroll_hint _Pragma";
    Arena *arena = change->arena;
    Loops own = loops_in(change->code, arena), other = loops_in(change->other_code, arena);
    bool paired = own.count == other.count;
    if (side_code_has(change->own, OTHER_SPELLINGS) ||
        side_code_has(change->other, OTHER_SPELLINGS))
        return;
    for (size_t i = 0; i < own.count; i++) {
        const char *mine = own.pragmas.items[i], *theirs = paired ? other.pragmas.items[i] : "";
        if (same_string(mine, theirs) || (!paired && strings_contain(&other.pragmas, mine)))
            continue;
        if (*mine)
            change_replace(change, own.starts[i] - 1, 1, "%s", theirs);
        else
            change_pragma(change, own.starts[i], theirs);
        change_differs(change, arena_printf(arena, "has %s on a loop", *mine ? mine : "no pragma"),
                       paired ? arena_printf(arena, "has %s", *theirs ? theirs : "no pragma")
                              : "has that on none",
                       paired ? "give each loop the other side's pragma" : "remove the pragma");
    }
}

static size_t accesses_in(const SideCode *side)
{
    return mix_count(&side->figures, MIX_GLOBAL_LOAD) + mix_count(&side->figures, MIX_LOCAL) +
           mix_count(&side->figures, MIX_BARRIER);
}

/* Whether the words, or the macros that they name, have a number above MOST_UNROLLED. */
static bool has_large_number(Span words, const Parsed *parsed, int depth)
{
    for (size_t at = 0; at < words.count; at++) {
        const Declaration *macro = depth ? parsed_macro(parsed, words.items[at]) : NULL;
        if (macro ? has_large_number(macro->body, parsed, depth - 1)
                  : strtoull(words.items[at], NULL, 0) > MOST_UNROLLED)
            return true;
    }
    return false;
}

/* Without a pragma each compiler decides for itself, and one that unrolls emits more accesses. */
void propose_forced_unrolling(Change *change)
{
    Span words = change->code->words;
    size_t mine = accesses_in(change->own), theirs = accesses_in(change->other);
    Loops own = loops_in(change->code, change->arena);
    if (!mine || 2 * theirs < 3 * mine ||
        own.count != loops_in(change->other_code, change->arena).count)
        return;
    for (size_t i = 0; i < own.count; i++) {
        if (*own.pragmas.items[i])
            continue;
        Span head = span_part(words, own.starts[i], span_close(words, own.starts[i] + 1));
        change_pragma(change, own.starts[i],
                      has_large_number(head, &change->code->parsed, MACRO_DEPTH)
                          ? "#pragma unroll 4"
                          : "#pragma unroll");
        change_differs(
            change,
            label_printf("has %zu loads, local accesses and barriers in its PTX", mine).text,
            label_printf("has %zu, with as many loops in its source", theirs).text,
            "put #pragma unroll before each loop, with a factor of 4 if it is long");
    }
}

/* A body of one atomic instruction, for a function add(pointer, value); or NULL. OpenCL C has no
 * atomic addition of floats, but NVIDIA's compiler accepts one in PTX. */
static const char *native_add(const Change *change, const Declaration *function)
{
    if (function->kind != DECLARES_FUNCTION || function->signature.count != 2 ||
        !span_has(function->body, "+ +=") || token_among(function->name, ATOMICS))
        return NULL;
    const Parameter *to = &function->signature.items[0], *added = to + 1;
    Scalar scalar = added->type.scalar;
    Api api = side_api(change->own);
    if ((to->kind != TAKES_POINTER && to->kind != TAKES_LOCAL) || !to->name || !added->name)
        return NULL;
    if (ADDITIONS[api].takes_reals || scalar == SCALAR_INT || scalar == SCALAR_UINT)
        return arena_printf(change->arena, "%s%s(%s, %s);", function->returns_void ? "" : "return ",
                            ADDITIONS[api].name, to->name, added->name);
    if (!has_ptx(&change->own->figures) || scalar != SCALAR_FLOAT || to->kind != TAKES_POINTER)
        return NULL;
    return arena_printf(
        change->arena,
        "float twinbench_old; __asm__ volatile(\"atom.global.add.f32 %%0, [%%1], %%2;\" : "
        "\"=f\"(twinbench_old) : \"l\"(%s), \"f\"(%s) : \"memory\");%s",
        to->name, added->name, function->returns_void ? "" : " return twinbench_old;");
}

static bool has_native_atomic(const SideCode *side)
{
    bool found = side_code_has(side, ATOMICS);
    for (const ReachedCode *next = side->sources; next < side->sources + side->source_count; next++)
        for (size_t i = 0; i < next->words.count; i++)
            found |= strstr(next->words.items[i], "atom.global.add") != NULL; /* inline PTX */
    return found;
}

void propose_atomic(Change *change)
{
    const ReachedCode *code = change->code;
    if (side_code_has(change->other, SWAPS) ||
        (!change->other->unreadable && !has_native_atomic(change->other)))
        return;
    for (size_t at = 0; at < code->words.count; at++) {
        if (!token_among(code->words.items[at], SWAPS))
            continue;
        const Declaration *function = code_function_at(code, at);
        const char *native = function ? native_add(change, function) : NULL;
        change_point_at(change, at);
        change_differs(change, "has a compare-and-swap", "has a native atomic", NULL);
        change->obstacle = "only a function add(pointer, value) can be replaced, and only by an "
                           "atomic that this compiler has";
        if (!native)
            continue;
        change_replace(change, code_index(code, function->body), function->body.count, "%s",
                       native);
        if (strstr(native, "__asm__"))
            change->trade =
                "Only NVIDIA's OpenCL compiles the instruction, which flushes subnormals to zero.";
        change->action =
            arena_printf(change->arena, "make the body of %s: %s", function->name, native);
    }
}

/* Shuffles cannot be added to a kernel automatically, so this removes them from the side that has
 * them. */
void propose_shuffles(Change *change)
{
    Span words = change->code->words;
    const SideCode *other = change->other;
    if (side_code_has(other, CUDA_SHUFFLES) || side_code_has(other, OPENCL_SHUFFLES) ||
        !side_code_has(other, "barrier __syncthreads work_group_barrier"))
        return;
    for (size_t at = 0; at < words.count; at++) {
        if (token_among(words.items[at], CUDA_SHUFFLES))
            change_replace(change, at, 0, "twinbench");
        else if (token_among(words.items[at], OPENCL_SHUFFLES))
            change_point_at(change, at);
        else
            continue;
        change_differs(change, "passes values by shuffles", "has barriers and no shuffle", NULL);
        change->obstacle = "only CUDA's shuffles can be rewritten";
    }
    if (!change->edit_count)
        return;
    change_prefix(change, SHUFFLES_THROUGH_MEMORY);
    change->action = "pass each value through shared memory, which shows what the shuffles save";
}
