/* Experiments on how threads work together. */
#include "explain/change.h"

#include "explain/ptx.h"

#include <string.h>

#define BARRIERS "barrier __syncthreads work_group_barrier"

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
        !side_code_has(other, BARRIERS " mem_fence"))
        return;
    for (size_t at = 0; at < words.count; at++) {
        if (token_among(words.items[at], CUDA_SHUFFLES))
            change_replace(change, at, 0, "twinbench");
        else if (token_among(words.items[at], OPENCL_SHUFFLES))
            change_point_at(change, at);
        else
            continue;
        change_differs(change, "passes values by shuffles",
                       "has barriers or fences, and no shuffle", NULL);
        change->obstacle = "only CUDA's shuffles can be rewritten";
    }
    if (!change->edit_count)
        return;
    change_preamble(change, SHUFFLES_THROUGH_MEMORY);
    change->action = "pass each value through shared memory, which shows what the shuffles save";
}

/* Whether the first warp finishes something in local memory alone, with no barrier. */
static bool ends_in_one_warp(const SideCode *side)
{
    for (size_t i = 0; i < side->source_count; i++) {
        Span words = side->sources[i].words;
        for (size_t at = 0; at < words.count; at++) {
            if (!span_is(words, at, "if") || !span_is(words, at + 3, "<") ||
                !token_among(span_at(words, at + 4), "32 warpSize") || !span_is(words, at + 5, ")"))
                continue;
            Span rest = span_part(words, at, statement_end(words, at));
            if (span_has(rest, "+=") && span_has(rest, "[") && !span_has(rest, BARRIERS))
                return true;
        }
    }
    return false;
}

/* The barrier of `for (...; s > 0; s /= 2) { if (thread < s) ...; barrier(); }`; or nothing. */
static Span halving_barrier(const IndexUse *kernel, Span words, size_t at)
{
    size_t close = span_close(words, at + 1), end = statement_end(words, at);
    Span head = span_part(words, at + 2, close), test = span_from(head, ";");
    const char *step = span_at(test, 1);
    Span last = span_part(words, statement_end(words, close + 2), end - 1);
    bool halves = span_is(test, 2, ">") && span_is(test, 3, "0") && span_is(test, 5, step) &&
                  ((span_is(test, 6, ">>=") && span_is(test, 7, "1")) ||
                   (span_is(test, 6, "/=") && span_is(test, 7, "2")));
    bool is_tree =
        span_is(words, close + 1, "{") && span_is(words, close + 2, "if") &&
        index_use_inputs(kernel, span_part(words, close + 4, close + 5)) == LOCAL_INDEX &&
        span_is(words, close + 5, "<") && span_is(words, close + 6, step) &&
        span_is(words, close + 7, ")");
    return halves && is_tree && token_among(span_at(last, 0), BARRIERS) &&
                   span_find(last, ";") == last.count - 1
               ? last
               : (Span){0};
}

/* Whether the loop that ends before `at` is followed by a barrier, or only by a
 * statement for the first thread. */
static bool needs_no_last_barrier(const Change *change, size_t at)
{
    Span words = change->code->words, body = side_kernel(change->own, 0)->body;
    Span test = span_part(words, at + 2, span_close(words, at + 1));
    Span thread = span_until(test, "==");
    size_t length = 1;
    launch_term_at(thread, 0, &length);
    return token_among(span_at(words, at), BARRIERS) ||
           (span_is(words, at, "if") && thread.count == length && test.count == length + 2 &&
            span_is(test, length + 1, "0") &&
            index_use_inputs(side_index_use(change->own, 0), thread) == LOCAL_INDEX && body.count &&
            statement_end(words, at) == code_index(change->code, body) + body.count);
}

/* Once only the first warp is at work, it need wait only for itself. The last barrier stays if
 * another thread may read the result. */
void propose_warp_steps(Change *change)
{
    static const char *const WARP_WAITS[] = {
        "__syncwarp();", "__asm__ volatile(\"bar.warp.sync -1;\" ::: \"memory\");"};
    ONE_ROW_PER_API(WARP_WAITS);
    const SideCode *own = change->own;
    Span words = change->code->words;
    const Launch *launch = &own->kernels.items[0]->call.launch;
    if (!has_ptx(&own->figures) || own->kernels.count != 1 || launch->group_auto ||
        launch->group.axis[0] != shape_total(launch->group) || launch->group.axis[0] % 32 ||
        ends_in_one_warp(own) || !ends_in_one_warp(change->other))
        return;
    for (size_t at = 0; at < words.count; at++) {
        Span barrier = span_is(words, at, "for")
                           ? halving_barrier(side_index_use(own, 0), words, at)
                           : (Span){0};
        if (!barrier.count)
            continue;
        size_t first = (size_t)(barrier.items - words.items);
        const char *step = span_at(span_from(span_part(words, at, words.count), ";"), 1);
        Label last = needs_no_last_barrier(change, statement_end(words, at))
                         ? (Label){""}
                         : label_printf(" || %s == 1", step);
        change_replace(change, first, barrier.count, "if (%s > 32%s) %s%selse %s", step, last.text,
                       span_text(barrier, change->arena), change_break_like(change, first),
                       WARP_WAITS[side_api(own)]);
        change->trade =
            "The kernel is then right only on NVIDIA, in groups of whole warps on one axis.";
        change->terms.fixes_group = true;
        change_differs(change, "has a barrier in each step of a reduction",
                       "takes the last steps in one warp, with none",
                       "wait only for the warp in the last steps");
    }
}
