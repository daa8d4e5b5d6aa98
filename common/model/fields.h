/* Buffers seen field by field, so that sides with different layouts can be filled and compared
 * alike. A buffer of numbers is its own only field. */
#ifndef TWINBENCH_MODEL_FIELDS_H
#define TWINBENCH_MODEL_FIELDS_H

#include "model/case.h"

typedef struct {
    const BufferSpec *buffer;
    size_t index;     /* among the fields of its type */
    const char *name; /* with the buffer's, as in cells.mass */
    Column values;    /* their `bytes` are NULL where there are none */
    const char *file; /* the name of the saved output that they were read from; or NULL */
} BufferField;

/* Empty when zeroed. The owner calls fields_release, even after a failure. */
typedef struct {
    BufferField *items;
    size_t count;
    Arena arena;
    void **blocks; /* from fields_allocate */
    size_t block_count;
} Fields;

/* Adds each field of a buffer. `elements` is borrowed, and may be NULL. */
void fields_add(Fields *fields, const BufferSpec *buffer, const void *elements);

/* The same, in memory of the list's, which the caller then fills. */
Status fields_add_new(Fields *fields, const BufferSpec *buffer, void **elements, Error *error);

/* The fields of the outputs among some buffers, with no values. */
Fields fields_of_outputs(const BufferSpec *buffers, size_t count);

/* Memory for values, which lasts as long as the list. */
Status fields_allocate(Fields *fields, size_t bytes, void **memory, Error *error);
void fields_release(Fields *fields);

/* Gives a field of the list the values that a fill of its buffer has for it, if it has any. They
 * stay in the type that they are made in. */
Status field_make(Fields *fields, BufferField *field, const Fill *fill, Error *error);

/* Makes some of those values, end to end, in the field's own type. */
Status field_make_some(const BufferField *field, const Fill *fill, size_t first, size_t count,
                       void *values, Error *error);

/* Copies the values end to end, as `scalar`, into memory of the list's, and makes the field refer
 * to the copy. `order` lists the elements to take, or is NULL. */
Status field_pack(Fields *fields, BufferField *field, Scalar scalar, const size_t *order,
                  Error *error);

static inline size_t field_length(const BufferField *field)
{
    return field->buffer->count * field->values.lanes;
}

/* The part of a case's tolerance that holds for the field. */
Tolerance field_tolerance(const BufferField *field, Tolerance tolerance);

/* Whether two sides' buffers hold the same number of values, in each field. */
bool buffers_alike(const BufferSpec *a, const BufferSpec *b);

/* Scalars number `first` to `first + count - 1` of what a buffer holds before a launch, as it is
 * stored. A struct's scalars are its bytes. */
Status side_input(const Side *side, const BufferSpec *buffer, size_t first, size_t count,
                  void *values, Error *error);

#endif
