/* How a failure travels: a Status, which is also the exit code, and a message for the user. */
#ifndef TWINBENCH_BASE_ERROR_H
#define TWINBENCH_BASE_ERROR_H

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef enum {
    STATUS_OK = 0,
    STATUS_CHECK = 1,        /* unequal or illegal geometry, wrong output, a regression */
    STATUS_USAGE = 2,        /* bad usage or a bad input file */
    STATUS_UNAVAILABLE = 3,  /* the target is missing, or cannot do the case */
    STATUS_FAILED = 4,       /* the API or the device failed, crashed or timed out */
    STATUS_UNDECIDED = 5,    /* `compare` cannot tell */
    STATUS_INTERRUPTED = 130 /* what a shell reports for Ctrl-C */
} Status;

enum { ERROR_CAPACITY = 8192 }; /* room for the start of a compiler's log */

/* One line that names the cause, and the fix where there is one. Only a log adds more lines.
 * An empty message means that the command has already explained its status. */
typedef struct {
    char message[ERROR_CAPACITY];
} Error;

void error_set(Error *error, const char *format, ...) PRINTF_LIKE(2);

/* Returns the status. If it is a failure, puts context such as a line in front of the message. */
Status error_within(Status status, Error *error, const char *format, ...) PRINTF_LIKE(3);
#define error_prefix(error, ...) ((void)error_within(STATUS_FAILED, error, __VA_ARGS__))

/* The status to exit with when both happened. */
Status status_worst(Status a, Status b);

#define FAIL(error, status, ...) (error_set(error, __VA_ARGS__), (status))

#define out_of_memory(error) FAIL(error, STATUS_FAILED, "out of memory")

#define TRY(call)                                                                                  \
    do {                                                                                           \
        Status try_status = (call);                                                                \
        if (try_status != STATUS_OK)                                                               \
            return try_status;                                                                     \
    } while (0)

#endif
