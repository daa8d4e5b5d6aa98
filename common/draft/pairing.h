/* Which of the two kernels' parameters are the same thing, and what their open types stand for. */
#ifndef TWINBENCH_DRAFT_PAIRING_H
#define TWINBENCH_DRAFT_PAIRING_H

#include "source/signature.h"

/* One value or buffer of the case. */
typedef struct {
    const char *name;                      /* unique in the case */
    const TextParameter *sides[API_COUNT]; /* NULL for a side that does not take it */
    Type type;
    bool is_buffer, is_symbol;
    bool is_guess;         /* the names differ, but nothing else has its type and use */
    bool has_unlike_types; /* the names agree, but the types cannot be one */
} Slot;

/* A template's type parameter, or a name that the file leaves for -D to define. */
typedef struct {
    Api api;
    const char *name;
    Type type;
} OpenType;

/* Lives in an arena, and points into the signatures. */
typedef struct {
    const TextSignature *signatures[API_COUNT]; /* NULL for an absent side */
    Slot *slots;
    OpenType *open_types;
    size_t slot_count, open_type_count;
} Pairing;

Pairing pairing_make(const TextSignature *const signatures[API_COUNT], Arena *arena);

static inline bool slot_is_integer(const Slot *slot)
{
    return !slot->is_buffer && slot->type.lanes == 1 && slot->type.scalar != SCALAR_UNKNOWN &&
           !scalar_is_real(slot->type.scalar);
}

/* NULL for local memory, and for a parameter of OpenCL's that may or may not be one of CUDA's. */
const Slot *pairing_slot(const Pairing *pairing, Api api, const TextParameter *parameter);
const OpenType *pairing_open_type(const Pairing *pairing, Api api, const char *name); /* or NULL */
const TemplateParameter *signature_template(const TextSignature *signature, const char *name);

/* The parameter's type, with an open one filled in. */
Type pairing_type(const Pairing *pairing, Api api, const TextParameter *parameter);

/* `wish`, or a variation of it that no slot has. */
const char *pairing_free_name(const Pairing *pairing, const char *wish, Arena *arena);

#endif
