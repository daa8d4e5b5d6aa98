#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(Error *error, const char *format, ...)
{
    Error fresh; /* the arguments may point into the old message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    memcpy(error->message, fresh.message, strlen(fresh.message) + 1);
}

Status error_within(Status status, Error *error, const char *format, ...)
{
    if (status == STATUS_OK)
        return status;
    Error prefix;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix.message, sizeof prefix.message, format, arguments);
    va_end(arguments);
    return FAIL(error, status, "%s%s", prefix.message, error->message);
}

Status status_worst(Status a, Status b)
{
    /* A missing target ranks low, so that a script which tolerates it still sees wrong output. */
    static const Status WORST_FIRST[] = {STATUS_INTERRUPTED, STATUS_FAILED,      STATUS_USAGE,
                                         STATUS_CHECK,       STATUS_UNAVAILABLE, STATUS_UNDECIDED};
    for (size_t i = 0; i < COUNT_OF(WORST_FIRST); i++)
        if (a == WORST_FIRST[i] || b == WORST_FIRST[i])
            return WORST_FIRST[i];
    return STATUS_OK;
}
