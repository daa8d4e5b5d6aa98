/* Buffers seen field by field, so that sides with different layouts can be filled and compared
 * alike. A buffer of numbers is its own only field. */
#ifndef TWINBENCH_DATA_FIELDS_H
#define TWINBENCH_DATA_FIELDS_H

#include "data/pass.h"

typedef struct {
    const BufferSpec *buffer;
    size_t index;     /* among the fields of its type */
    const char *name; /* with the buffer's, as in cells.mass */
    Data data;        /* that its values lie in; empty where there are none */
    Column values;    /* their layout, and their `bytes` if the data is on the host */
    const char *file; /* the name of the saved output that they were read from; or NULL */
} BufferField;

/* Empty when zeroed. The owner calls fields_release, even after a failure. */
typedef struct {
    BufferField *items;
    size_t count;
    Arena arena;
    Data *owned;
    size_t owned_count;
} Fields;

/* Adds each field of a buffer. The data is borrowed, and may be empty. */
void fields_add(Fields *fields, const BufferSpec *buffer, Data data);

/* The fields of the outputs among some buffers, with no values. */
Fields fields_of_outputs(const BufferSpec *buffers, size_t count);

/* As data_create, for data that lasts as long as the list. */
Status fields_create(Fields *fields, OpenDevice *device, size_t size, Data *data, Error *error);
void fields_release(Fields *fields);

/* Gives a field of the list the values that a fill of its buffer has for it, if it has any, as
 * data_create would place them. They stay in the type that they are made in. */
Status field_make(Fields *fields, BufferField *field, const Fill *fill, OpenDevice *device,
                  Error *error);

/* The same fields in an empty list, with their values on the host. Those that are there already are
 * borrowed. */
Status fields_fetch(const Fields *from, Fields *fetched, Error *error);

/* Two lists of the same fields, again in `met`, with the values of each pair in one place. */
Status fields_meet(const Fields *a, const Fields *b, Fields met[2], Error *error);

static inline size_t field_length(const BufferField *field)
{
    return field->buffer->count * field->values.lanes;
}

static inline bool field_has_values(const BufferField *field)
{
    return field->data.size > 0;
}

Status field_read(const BufferField *field, size_t index, long double *value, Error *error);

/* Runs a pass over the values of a field, and those of its counterpart if `other` is not NULL. A
 * `count` of zero in the pass means all of them. */
Status field_tally(Pass pass, const BufferField *field, const BufferField *other,
                   Tolerance tolerance, Tally *tally, Error *error);

/* The part of a case's tolerance that holds for the field. */
Tolerance field_tolerance(const BufferField *field, Tolerance tolerance);

#endif
