/* The parts of the reader of case files, file by file. All failures are STATUS_USAGE. */
#ifndef TWINBENCH_CASE_READER_H
#define TWINBENCH_CASE_READER_H

#include "base/phrase.h"
#include "case/expression.h"
#include "case/lines.h"
#include "case/sections.h"
#include "model/addresses.h"

enum { MOST_ARGUMENTS = 256, DEEPEST_LOOP = 16, LARGEST_SYMBOLS = 16 << 20 };

#define WRONG_FORM(error, written, form)                                                           \
    FAIL(error, STATUS_USAGE, "'%s' should have the form %s", phrase_excerpt(written).text, form)

typedef struct {
    Type type;
    const void *bytes; /* NULL for an entry of [types] */
    const char *file;  /* of opaque bytes, as the case spells it */
    bool has_address;  /* its text has address(), or a value whose text has */
} Value;

/* The loops that a step is in, from the outermost. */
typedef struct {
    struct Variable {
        const char *name;
        int turn;
    } items[DEEPEST_LOOP];
    size_t count;
    unsigned used; /* a bit for each that has been read */
    size_t reads;  /* of any of them, so far */
} Variables;

/* One side's [values] and [types], in the file's arena. It must not move once it has been read. */
typedef struct {
    const CaseFile *file;
    const Dialect *dialect;             /* NULL for the reference, which is plain C */
    struct Named *named[SECTION_COUNT]; /* one for each entry of those two sections */
    Variables *variables;               /* or NULL */
    size_t addresses_read;              /* by address(), or from a value that has one */
    int depth;                          /* of names that wait for later ones */
    bool blamed;                        /* the message already has its line */
    bool setting_failed;                /* the failure is in the text of a --set */
} Values;

/* What makes one side's names its own. Its `values` outrank the settings. */
typedef struct {
    const Dialect *dialect; /* NULL for the reference */
    const Setting *settings;
    size_t setting_count;
    const Entry *values, *types; /* its keys; or NULL */
} Choices;

/* A side whose values and buffers have been read. */
typedef struct {
    SideName name;
    Values values;
    Side *side;
    struct SharedSource *sources; /* steps with one file and the same flags share one */
    size_t source_count;
} SideReader;

/* values.c: works out every value and type, and lists the values in `params`. */
Status values_read(const CaseFile *file, const Choices *choices, Values *values, Params *params,
                   Error *error);

/* What an entry of [values] or [types] defines. It is worked out when it is first asked for. */
Status values_get(Values *values, SectionId id, const Entry *entry, Value *value, Error *error);

Scope values_scope(Values *values);
const struct Variable *variable_named(const Values *values, const char *name); /* or NULL */

static inline size_t variable_reads(const Values *values)
{
    return values->variables ? values->variables->reads : 0;
}

/* `TYPE EXPRESSION`, or an expression alone, which has the type that C would give it. */
Status value_parse(Values *values, const char *text, Value *value, Error *error);

/* The text, with each ${NAME} of a value as C would write it. Any other stays, and gets a note. */
Status values_expand(Values *values, const char *text, const char **expanded, Notes *notes,
                     Error *error);

/* Which field "NAME = TEXT" names. `form` is for the message. */
Status field_named(Type type, const char *part, const char *form, Arena *arena, size_t *index,
                   const char **text, Error *error);

/* types.c: a built-in type, or one of [types]; what an entry there declares; and the same as a
 * side holds it, where its `types` key has NAME=CHANGE. */
Status type_find(Values *values, const char *name, Type *type, Error *error);
Status type_define(Values *values, const Entry *entry, Type *type, Error *error);
Status type_change(Values *values, const char *name, const char *change, Type *type, Error *error);

/* buffers.c: the side gets one buffer for each entry of [buffers], in the same order. */
Status buffers_read(Values *values, Side *side, Error *error);

/* TYPE[LENGTH, ...] at the start of the text, with at most `most` lengths. Those that it lacks are
 * 1. Its size in bytes does not overflow. */
typedef struct {
    Type type;
    uint64_t lengths[AXES];
    size_t rank;
    const char *rest;
} ArrayForm;

Status array_parse(Values *values, const char *text, size_t most, ArrayForm *array, Error *error);

/* What a buffer is filled with, or is expected to hold, from the text of `entry`. */
Status fill_parse(Values *values, const BufferSpec *buffer, const Entry *entry, const char *text,
                  Fill *fill, Error *error);

/* views.c: what is in the brackets of a buffer's image(...), which sets all but its name, role and
 * fill; and [views], once the side has its buffers. */
Status image_parse(Values *values, const char *text, BufferSpec *buffer, Error *error);
Status views_read(Values *values, Side *side, Error *error);

/* launch_keys.c: KEY_EXTENT, KEY_OWN or KEY_OPTIONS; and KEY_LINK. */
Status launch_key_read(SideReader *reader, SideKey key, const char *written, KernelCall *call,
                       Error *error);
Status link_key_read(SideReader *reader, const char *written, Source *source, Error *error);

/* What one side's keys gave for a step in its first turn. Later turns read again only the parts
 * that use a loop's variable. */
typedef struct {
    Step step;
    bool argument_varies[MOST_ARGUMENTS];
} FirstTurn;

/* calls.c: the `call` key, which sets the kernel's name and the arguments; those arguments for a
 * later turn; and the `symbols` key. */
Status call_parse(Values *values, Side *side, const char *text, FirstTurn *first, Error *error);
Status call_next_turn(Values *values, const Side *side, const FirstTurn *first, KernelCall *call,
                      Error *error);
Status symbols_parse(Values *values, Side *side, const char *text, KernelCall *call, Error *error);

/* kernel_step.c: the step that has that name, or for NULL a side's only one. `twin` is the other
 * API's side, or NULL. `firsts` is for the two sides, and is zeroed before the first turn. */
Status kernel_step_read(SideReader *own, SideReader *twin, const char *name, FirstTurn firsts[2],
                        Step *step, Error *error);

/* Gives the side its reference, if the file has one, with the side's values. */
Status reference_read(const CaseFile *file, Choices choices, Side *side, Error *error);

/* sequence.c: gives the side the steps of the `steps` key, and its `step_names`. */
Status sequence_read(SideReader *own, SideReader *twin, const Entry *entry, Error *error);

/* verify_section.c: tolerances, expected values, and what may differ. */
Status verify_read(Values *values, Side *side, Error *error);

#endif
