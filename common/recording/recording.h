/* A recording in memory: what one run of a program asked of CUDA or OpenCL, in the same terms for
 * both. The reader has checked every reference and range, so users need not. Names and code come
 * from the file, and are not trusted. The Recording owns all that it points to. */
#ifndef TWINBENCH_RECORDING_RECORDING_H
#define TWINBENCH_RECORDING_RECORDING_H

#include "capture/terms.h"
#include "model/job.h"

/* Some bytes, known by their hash. Equal hashes and sizes mean equal bytes, across recordings. */
typedef struct Content {
    uint64_t hash, size;
    const void *stored;   /* NULL where only the hash was kept. Read it with content_bytes */
    uint32_t number;      /* of its record, from 1 */
    bool is_checked;      /* its bytes were found to match the hash */
    struct Content *next; /* in the recording; or NULL */
} Content;

/* A whole buffer, cudaMalloc or variable. A sub-buffer is no allocation: it is seen as an offset
 * into its parent, as an interior pointer is. An address that is used again is a new one. */
typedef struct {
    size_t index; /* in Recording.allocations, which is the order of creation */
    uint64_t size;
    AllocationKind kind;
    const char *symbol;      /* of ALLOCATION_SYMBOL, as the cubin spells it; otherwise NULL */
    const struct Code *code; /* the module of that variable; or NULL */
    uint64_t address;  /* by which kernels knew it; 0 for an OpenCL buffer, and for an image */
    unsigned flags;    /* ALLOCATION_SHARED and the like */
    ImageFormat image; /* of ALLOCATION_IMAGE, whose size is image_bytes */
} Allocation;

/* An OpenCL image has no sampler, and an OpenCL sampler no allocation. A CUDA texture has both, and
 * a surface is writable and has no sampler. */
typedef struct {
    size_t index;    /* in Recording.views */
    uint64_t handle; /* the number by which CUDA's kernels knew it; it may be used again */
    const Allocation *allocation;
    uint64_t offset, row_pitch; /* in an allocation that is no image; 1D has no pitch */
    bool is_writable;
    ImageFormat image;
    ImageSampler sampler;
} ImageView;

typedef struct {
    const char *name; /* its path from Code.folder, which may be absolute or hold ".." */
    const char *text;
} IncludedFile;

/* What a program gave to NVRTC. Headers that NVRTC found on disk are not kept. */
typedef struct {
    IncludedFile program; /* its name may be "" */
    IncludedFile *headers;
    size_t header_count;
    Strings options, name_expressions;
} NvrtcInput;

/* One build of a program, or one loaded module. Each has variables of its own. */
typedef struct Code {
    size_t index;
    CodeKind kind;
    const void *bytes; /* with a NUL after the end */
    size_t size;
    uint64_t hash;      /* of `bytes` and `flags`, so equal for code that is built again */
    const char *flags;  /* as one string; "" for none */
    const char *folder; /* where the program was when it built this */
    IncludedFile *headers;
    size_t header_count;
    const struct Code **parts; /* of CODE_LINKED: each compiled, or linked into a library */
    size_t part_count;
    const NvrtcInput *nvrtc; /* of a cubin that was seen to come from NVRTC; or NULL */
} Code;

/* As the OpenCL runtime reports it. Under CUDA, and where it would not, all is NULL or unknown: a
 * mangled name has the types. */
typedef struct {
    const char *name, *type; /* as in "out" and "float*"; the type may be a typedef's name */
    AddressSpace space;
    bool is_const; /* what it points to */
} RecordedParameter;

/* Kernels of one name and equal code are one, however often the program created or built them. */
typedef struct {
    size_t index;     /* in Recording.kernels, which is the order of first launch */
    const char *name; /* mangled, under CUDA */
    const Code *code; /* NULL if it was not seen */
    RecordedParameter *parameters;
    size_t parameter_count, launch_count;
    const struct Signature *signature; /* from a source that was found for machine code; or NULL */
} RecordedKernel;

/* A null pointer that cannot be told from a number, as under CUDA, is a value of eight zeros. */
typedef struct {
    PassedKind kind;
    uint64_t size;     /* of a value, or of __local memory; for a pointer, the bytes from `offset`
                          to the end of its sub-buffer or allocation */
    const void *bytes; /* PASSED_VALUE; aligned to 8 */
    const Allocation *allocation; /* PASSED_POINTER */
    uint64_t offset;              /* PASSED_POINTER */
    const ImageView *view;        /* PASSED_VIEW */
} RecordedArgument;

/* All that a launch asks for. Equal launches usually share one. */
typedef struct {
    const RecordedKernel *kernel;
    Launch launch;
    uint64_t global_offset[AXES]; /* OpenCL only */
    RecordedArgument *arguments;
    size_t argument_count;
    const Code *code; /* equal to the kernel's, but perhaps another build of it; or NULL */
    LaunchAttributes attributes;
    /* What it can reach by no pointer or view among its arguments: through pointers in its structs,
     * as its module's variables, or as a further piece of a mapped array. Pointers inside buffers
     * lead further still, and only a replay finds those. */
    const Allocation **reached;
    size_t reached_count;
    unsigned unreplayable; /* a bit, 1 << Feature, for each that stops a replay of this call */
} RecordedCall;

/* A whole allocation around one launch. */
typedef struct {
    const Allocation *allocation;
    const Content *before, *after; /* never NULL */
} Snapshot;

typedef struct {
    const RecordedCall *call;
    /* One for each allocation that the launch can reach: through its pointers, through pointers in
     * its structs, and its module's variables. None where no data was taken. */
    Snapshot *snapshots;
    uint32_t snapshot_count;
    uint32_t number; /* from 1 */
} RecordedLaunch;

/* Mapping to read is a download and unmapping after a write is an upload, with EVENT_MAPPED. A
 * buffer that is created from host memory gets an upload too. With EVENT_STRIDED the offsets are
 * those of the first row, and the content is the rows end to end. */
typedef struct {
    Direction direction;
    bool is_discarded; /* a download that was replaced or unmapped before the host waited for it */
    bool has_changed_source;     /* an upload whose source the host changed before it waited */
    bool pinned;                 /* the host's side of an upload or download */
    const Allocation *to, *from; /* NULL for the host, and for memory that was not seen */
    uint64_t to_offset, from_offset, size;
    const Content *content; /* what an upload or download moved; NULL where it was not taken */
    TransferRows rows;      /* with EVENT_STRIDED; an image's end has the image's own pitches */
    /* What a fill repeats. For an OpenCL image, it is the colour that clEnqueueFillImage takes. */
    const Content *pattern;
} RecordedTransfer;

/* Times count from the program's start, with the time spent on taking data cut out. */
typedef struct Event {
    EventKind kind;
    uint16_t flags;         /* EVENT_BLOCKING and the like */
    bool estimated;         /* a launch that was not timed: see timeline.c */
    uint32_t thread, queue; /* each from 1, in order of first use; `queue` is 0 for none or all */
    uint64_t host_start_ns, host_end_ns;     /* the call */
    uint64_t device_start_ns, device_end_ns; /* by the API's own timer; both 0 where unknown */
    /* The earlier events that must end before it starts, its queue's own order included. It also
     * follows all that any earlier wait, or blocking transfer, waited for. */
    const struct Event **waits;
    uint32_t wait_count;
    uint32_t device; /* from 0, in order of first use */
    union {
        const ImageView *view;            /* EVENT_VIEW */
        RecordedLaunch launch;            /* EVENT_LAUNCH */
        const RecordedTransfer *transfer; /* EVENT_TRANSFER */
        const Code *code;                 /* EVENT_BUILD; or NULL */
        const Allocation *allocation;     /* EVENT_ALLOCATE and EVENT_FREE; or NULL */
    };
} Event;

typedef struct {
    void *bytes;
    size_t size;
} FileBytes;

typedef struct {
    Arena arena;
    const char *folder;
    Strings command;
    Api api;            /* means nothing if there are no events */
    const char *device; /* the name of the first that was used; or "" */

    enum { ENDED_UNKNOWN, ENDED_BY_EXIT, ENDED_BY_SIGNAL } ended; /* unknown: `record` was killed */
    int exit_code;                                                /* or the signal's number */
    uint64_t whole_ns; /* from the program's start to its end, less `paused_ns` */
    uint64_t paused_ns;

    Event *events; /* in the order that the calls returned; each thread's are in order of time */
    const Event **launches; /* launch N is launches[N - 1] */
    RecordedKernel **kernels;
    Allocation **allocations;
    Code **codes;
    ImageView **views;
    Content **contents;
    size_t event_count, launch_count, kernel_count, allocation_count, code_count, view_count;
    size_t content_count;
    uint32_t thread_count, queue_count;
    bool has_waits; /* or else, as in format 1, no event tells what it waits for */
    uint64_t most_stack_bytes, most_heap_bytes; /* of any launch's attributes */

    uint64_t data_cap, data_bytes;
    size_t launches_hashed; /* those with snapshots */
    size_t launches_stored; /* those of them with every byte */
    bool cap_reached;       /* some data that was asked for is missing */

    /* Why its calls cannot be made again, as a sentence; or NULL. Past the cap, it says what size
     * would do. */
    const char *unreplayable;

    /* Each process that launched a kernel is a part, and so is each API that it used. The first
     * part has the most launches. This is number `part`, from 0. */
    size_t part, part_count;
    unsigned log_number; /* of its files, from 1; or 0 if it has none */

    uint64_t features[FEATURE_COUNT]; /* how often each was seen */

    /* All that a user must know about the recording. A NOTE_WARNING says that the program did not
     * end well, or that it may have results which the events do not show, so agreement of the
     * events proves nothing. The warnings come first. A download with no `content` and a launch
     * with no snapshots get no warning, since the events show them. */
    Notes notes;

    FileBytes *mapped; /* the files that all this points into */
    size_t mapped_count;
    struct Spill *spill; /* holds a long recording's events and calls, read-only; or NULL */
} Recording;

#define NOTE_NOTHING_SEEN "no-launches-seen"

/* As in "images", to follow "it uses". */
extern const char *const FEATURE_NAMES[FEATURE_COUNT];

/* STATUS_USAGE for a folder that is damaged, cut short, of another version or no recording. One of
 * a program that made no GPU call opens, with no events. Release it whatever is returned. */
Status recording_open(const char *folder, Recording *recording, Error *error);

/* For a caller that goes through all parts: no warning says that the others are left out. */
Status recording_open_part(const char *folder, size_t part, Recording *recording, Error *error);
void recording_release(Recording *recording);

/* Reads only the headers, for a summary. It has no lists, no times and no notes that need them, and
 * of the lists' counts only `event_count` and `launch_count`. */
Status recording_open_summary(const char *folder, Recording *recording, Error *error);

/* Returns the event. A loop over all events or launches takes each through this, so that only those
 * near it stay in memory. Every pointer stays valid, with or without it. One thread may call it. */
const Event *recording_visit(const Recording *recording, const Event *event);

/* Lets the caller change the events, which then all stay in memory. A worker has its own copy. */
void recording_make_editable(Recording *recording);

/* Whether the folder claims to be a recording. */
bool is_recording(const char *folder);

/* The code as a Source that is held in memory, in the arena. Its first file is FOLDER/STEM.cl, .bin
 * or .cubin, and its headers lie beside that, as STEM-1-NAME and so on. Each #include is rewritten
 * to name the header that the recorded build used, and the flags have no -I. One that a macro
 * names becomes an #error. Lines keep their numbers. `folder` is absolute, and need not exist.
 * STATUS_UNAVAILABLE for CODE_LINKED: take each of its parts. */
Status code_source(const Code *code, const char *folder, const char *stem, Arena *arena,
                   Source *source, Error *error);

/* The stored bytes, aligned to 64, or NULL where only the hash was kept. The first call checks
 * them against the hash, and STATUS_USAGE says that they are damaged. */
Status content_bytes(const Content *content, const void **bytes, Error *error);

#endif
