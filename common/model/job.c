#include "model/job.h"

#include <string.h>

const char *const MATH_NAMES[MATH_COUNT] = {"default", "precise", "fast"};

const char *math_flags(Api api, Math math)
{
    return (const char *[]){"", DIALECTS[api].precise_flags, DIALECTS[api].fast_flags}[math];
}

const char *flag_value(const Strings *flags, size_t *index, const char *option)
{
    if (!starts_with(flags->items[*index], option))
        return NULL;
    const char *rest = flags->items[*index] + strlen(option);
    if (*rest)
        return rest + (*rest == '=');
    return *index + 1 < flags->count ? flags->items[++*index] : "";
}

Argument argument_buffer(size_t buffer)
{
    return (Argument){.kind = ARGUMENT_BUFFER, .buffer = buffer};
}

Argument argument_value(const void *bytes, size_t size)
{
    return (Argument){.kind = ARGUMENT_VALUE, .bytes = bytes, .size = size};
}

uint64_t fft_input_distance(const FftProblem *fft)
{
    return fft->kind == FFT_C2R ? fft->length / 2 + 1 : fft->length;
}

uint64_t fft_output_distance(const FftProblem *fft)
{
    return fft->kind == FFT_R2C ? fft->length / 2 + 1 : fft->length;
}

uint64_t fft_input_row(const FftProblem *fft)
{
    return fft_input_distance(fft) * (fft->kind == FFT_R2C ? 1 : 2);
}

uint64_t fft_output_row(const FftProblem *fft)
{
    return fft_output_distance(fft) * (fft->kind == FFT_C2R ? 1 : 2);
}

static bool argument_reaches(const Argument *argument, size_t buffer)
{
    for (size_t i = 0; i < argument->link_count; i++)
        if (argument->links[i].buffer == buffer)
            return true;
    if (argument->kind == ARGUMENT_VIEW)
        return argument->view->image.dimensions && argument->view->buffer == buffer;
    return argument->kind == ARGUMENT_BUFFER && argument->buffer == buffer;
}

bool call_passes(const KernelCall *call, size_t buffer)
{
    for (size_t i = 0; i < call->argument_count; i++)
        if (argument_reaches(&call->arguments[i], buffer))
            return true;
    for (const Argument *at = call->symbols; at && at < call->symbols + call->symbol_count; at++)
        if ((at->is_bound || at->link_count) && argument_reaches(at, buffer))
            return true;
    return false;
}
