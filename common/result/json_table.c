#include "result/json_table.h"

#include "base/redact.h"

#include <limits.h>
#include <math.h>
#include <string.h>

/* More than any count or time, so that whatever is read can be printed and drawn. */
static const double LARGEST_NUMBER = 1e19;

static const char *const SEVERITY_NAMES[SEVERITY_COUNT] = {"remark", "warning"};
static const char CODES_KEY[] = "note_codes", SEVERITIES_KEY[] = "note_severities";
static const Params NO_PARAMS = {0};

static void *member_at(const JsonPlace *place, size_t offset)
{
    return (char *)place->record + offset;
}

/* Calls `visit` for each field that applies, and for each element of an array. */
static void visit_fields(const JsonPlace *place, const JsonTable *table,
                         void (*visit)(const JsonPlace *, const JsonField *))
{
    for (const JsonField *row = table->fields; row < table->fields + table->field_count; row++) {
        if (place->walk->failed || (row->applies && !row->applies(place)))
            continue;
        if (row->key)
            visit(place, row);
        for (size_t i = 0; !row->key && i < row->name_count; i++) {
            JsonField element = *row;
            element.key = row->names[i];
            element.offset += i * row->stride;
            visit(place, &element);
        }
    }
}

static void put(const JsonPlace *place, const JsonField *field, json_t *value)
{
    bool is_empty = json_is_false(value) ||
                    (json_is_number(value) && json_number_value(value) == 0) ||
                    (json_is_array(value) && !json_array_size(value)) ||
                    (json_is_object(value) && !json_object_size(value));
    if (is_empty && !(field->rules & (ALWAYS | REQUIRED)))
        json_decref(value);
    else if (value)
        json_object_set_new(place->object, field->key, value);
}

static json_t *number_json(const JsonField *field, double number)
{
    number = fabs(number) <= LARGEST_NUMBER ? number : 0;
    return field->rules & EXACT ? json_exact(number) : json_measured(number);
}

static void put_estimate(const JsonPlace *place, const JsonField *field, const Estimate *estimate)
{
    if (!estimate || !estimate_is_sane(*estimate))
        return;
    json_object_set_new(place->object, field->key, json_measured(estimate->median));
    json_object_set_new(place->object, field->interval_key,
                        json_pack("[oo]", json_measured(fmin(estimate->low, estimate->median)),
                                  json_measured(fmax(estimate->high, estimate->median))));
}

static void put_notes(const JsonPlace *place, const JsonField *field, const Notes *notes)
{
    json_t *texts = json_array(), *codes = json_array(), *severities = json_array();
    for (size_t i = 0; i < notes->count; i++) {
        json_array_append_new(texts, json_text(notes->items[i].text));
        json_array_append_new(codes, json_text(notes->items[i].code));
        json_array_append_new(severities, json_string(SEVERITY_NAMES[notes->items[i].severity]));
    }
    put(place, field, texts);
    put(place, &(JsonField){.key = CODES_KEY}, codes);
    put(place, &(JsonField){.key = SEVERITIES_KEY}, severities);
}

static const JsonField FIGURE_FIELDS[] = {
    {KEYED("median", Figure, value), .interval_key = "ci", .rules = REQUIRED}};
static const JsonTable FIGURE_TABLE = {TABLE("figure", Figure, FIGURE_FIELDS)};

static json_t *figures_json(const JsonPlace *place, const Figures *figures)
{
    json_t *object = json_object();
    for (size_t i = 0; i < figures->count; i++) {
        const Figure *figure = &figures->items[i];
        if (figure->value.low == figure->value.high)
            json_object_set_new(object, figure->name, json_measured(figure->value.median));
        else if (estimate_is_sane(figure->value))
            json_object_set_new(object, figure->name,
                                json_write_object(place, &FIGURE_TABLE, figure));
    }
    return object;
}

static json_t *text_json(const JsonPlace *place, const JsonField *field, const char *text)
{
    if (field->rules & COMMAND)
        text = command_redacted(text, place->walk->arena);
    return json_text(!text && field->rules & REQUIRED ? "unknown" : text);
}

/* The kinds that have more than one key put themselves, and give NULL. */
static json_t *write_member(const JsonPlace *place, const JsonField *field, const void *member)
{
    const void *second = member_at(place, field->second_offset);
    switch (field->kind) {
    case AS_TEXT:
        return text_json(place, field, *(const char *const *)member);
    case AS_TEXTS:
        return json_texts(member);
    case AS_WORD:
        return json_string(field->names[*(const unsigned *)member]);
    case AS_FLAG:
        return json_boolean(*(const bool *)member);
    case AS_UNSIGNED:
        return json_integer(*(const unsigned *)member);
    case AS_SIZE:
        return json_integer((json_int_t) * (const size_t *)member);
    case AS_NUMBER:
        return number_json(field, *(const double *)member);
    case AS_PAIR:
        return json_pack("[oo]", number_json(field, *(const double *)member),
                         number_json(field, *(const double *)second));
    case AS_PARAMS:
        return json_params(member, &NO_PARAMS);
    case AS_FIGURES:
        return figures_json(place, member);
    case AS_OBJECT:
        return json_write_object(place, field->table, member);
    case AS_OBJECT_POINTER:
        return json_write_object(place, field->table, *(void *const *)member);
    case AS_LIST:
        return json_write_list(place, field->table, *(void *const *)member,
                               *(const size_t *)second);
    case AS_ESTIMATE:
        put_estimate(place, field, member);
        break;
    case AS_ESTIMATE_POINTER:
        put_estimate(place, field, *(const Estimate *const *)member);
        break;
    case AS_NOTES:
        put_notes(place, field, member);
        break;
    }
    return NULL;
}

static void write_field(const JsonPlace *place, const JsonField *field)
{
    const void *member = member_at(place, field->offset);
    if (!(field->rules & READ_ONLY) && (!field->is_written || field->is_written(place)))
        put(place, field, field->write ? field->write(place) : write_member(place, field, member));
}

json_t *json_write_object(const JsonPlace *parent, const JsonTable *table, const void *record)
{
    JsonPlace place = {parent->walk, parent, (void *)record, NULL};
    if (!record || (table->is_written && !table->is_written(&place)))
        return NULL;
    place.object = json_object();
    visit_fields(&place, table, write_field);
    return place.object;
}

json_t *json_write_list(const JsonPlace *parent, const JsonTable *table, const void *items,
                        size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(
            list, json_write_object(parent, table, (const char *)items + i * table->size));
    return list;
}

bool json_has(const JsonPlace *place, const char *key)
{
    const json_t *value = json_object_get(place->object, key);
    return value && !json_is_null(value);
}

/* NULL if it is absent or refused. */
static json_t *get(const JsonPlace *place, const JsonField *field)
{
    static const json_type TYPES[] = {[AS_TEXT] = JSON_STRING,
                                      [AS_TEXTS] = JSON_ARRAY,
                                      [AS_WORD] = JSON_STRING,
                                      [AS_FLAG] = JSON_TRUE,
                                      [AS_UNSIGNED] = JSON_REAL,
                                      [AS_SIZE] = JSON_REAL,
                                      [AS_NUMBER] = JSON_REAL,
                                      [AS_PAIR] = JSON_ARRAY,
                                      [AS_ESTIMATE] = JSON_REAL,
                                      [AS_PARAMS] = JSON_OBJECT,
                                      [AS_ESTIMATE_POINTER] = JSON_REAL,
                                      [AS_NOTES] = JSON_ARRAY,
                                      [AS_OBJECT] = JSON_OBJECT,
                                      [AS_OBJECT_POINTER] = JSON_OBJECT,
                                      [AS_LIST] = JSON_ARRAY,
                                      [AS_FIGURES] = JSON_OBJECT};
    static const char *const TYPE_NAMES[] = {[JSON_OBJECT] = "an object",
                                             [JSON_ARRAY] = "a list",
                                             [JSON_STRING] = "a string",
                                             [JSON_REAL] = "a number",
                                             [JSON_TRUE] = "true or false"};
    json_t *value = json_object_get(place->object, field->key);
    json_type type = TYPES[field->kind];
    size_t most = field->kind == AS_PARAMS || field->kind == AS_FIGURES ? MOST_NAMES : field->most;
    if (!value || json_is_null(value)) {
        if (field->rules & REQUIRED)
            REFUSE(place, "\"%s\" is missing", field->key);
    } else if ((json_is_false(value) ? JSON_TRUE : json_typeof(value)) != type) {
        REFUSE(place, "\"%s\" must be %s", field->key, TYPE_NAMES[type]);
    } else if (most && json_object_size(value) + json_array_size(value) > most) {
        REFUSE(place, "\"%s\" has too many entries: the limit is %zu", field->key, most);
    } else {
        return value;
    }
    return NULL;
}

static const char *read_text(const JsonPlace *place, const JsonField *field, const json_t *value)
{
    const char *text = json_string_value(value);
    return field->rules & COMMAND ? command_redacted(text, place->walk->arena)
                                  : arena_string(place->walk->arena, text);
}

static Strings read_texts(const JsonPlace *place, const char *key)
{
    const json_t *list = get(place, &(JsonField){key, .kind = AS_TEXTS});
    Strings texts = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));
        if (text)
            strings_add(&texts, place->walk->arena, text);
        else
            REFUSE(place, "\"%s\" must hold only strings", key);
    }
    return texts;
}

static unsigned read_word(const JsonPlace *place, const JsonField *field, const json_t *value)
{
    for (unsigned i = 0; i < field->name_count; i++)
        if (same_string(json_string_value(value), field->names[i]))
            return i;
    Strings but_last = {(const char **)field->names, field->name_count - 1};
    if (field->rules & CLOSED)
        REFUSE(place, "\"%s\" must be %s or %s", field->key,
               strings_join(&but_last, ", ", place->walk->arena), field->names[but_last.count]);
    return field->otherwise;
}

static unsigned read_count(const JsonPlace *place, const JsonField *field, const json_t *value)
{
    double number = json_real_value(value);
    if (number >= 0 && number <= UINT_MAX && number == floor(number))
        return (unsigned)number;
    REFUSE(place, "\"%s\" must be a whole number from 0 to %u", field->key, UINT_MAX);
    return 0;
}

static double read_number(const JsonPlace *place, const JsonField *field, const json_t *value)
{
    if (fabs(json_real_value(value)) > LARGEST_NUMBER)
        REFUSE(place, "\"%s\" is too large", field->key);
    return json_real_value(value);
}

static Estimate read_estimate(const JsonPlace *place, const JsonField *field, const json_t *median)
{
    const json_t *interval =
        get(place, &(JsonField){field->interval_key, AS_PAIR, .rules = REQUIRED});
    const json_t *low = json_array_get(interval, 0), *high = json_array_get(interval, 1);
    Estimate estimate = {json_real_value(median), json_real_value(low), json_real_value(high)};
    if (json_array_size(interval) != 2 || !json_is_real(low) || !json_is_real(high))
        REFUSE(place, "\"%s\" must be two numbers", field->interval_key);
    if (!estimate_is_sane(estimate))
        REFUSE(place, "\"%s\" or \"%s\" is too large", field->key, field->interval_key);
    if (estimate.low > estimate.median || estimate.median > estimate.high)
        REFUSE(place, "\"%s\" is %.10g, outside its interval of %.10g to %.10g", field->key,
               estimate.median, estimate.low, estimate.high);
    return estimate;
}

Params json_read_params(const JsonPlace *place, json_t *own, const Params *inherited)
{
    Arena *arena = place->walk->arena;
    Params params = {0};
    for (size_t i = 0; i < inherited->count; i++)
        if (!json_is_null(json_object_get(own, inherited->items[i].name)))
            *ARENA_PUSH(arena, params.items, params.count) = inherited->items[i];
    const char *name;
    json_t *value;
    json_object_foreach(own, name, value)
    {
        if (json_is_string(value))
            params_set_text(&params, arena, name, json_string_value(value));
        else if (json_is_real(value))
            params_set_number(&params, arena, name, json_real_value(value));
        else if (!json_is_null(value))
            REFUSE(place, "the parameter \"%s\" must be a number or a string", name);
    }
    return params;
}

/* A figure of a shape that this version does not know is ignored, as an unknown field is. */
static void read_figures(const JsonPlace *place, json_t *object, Figures *figures)
{
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value)
    {
        Figure figure = {name, estimate_exact(json_real_value(value))};
        if (json_object_get(value, FIGURE_FIELDS->key))
            json_read_object(place, &FIGURE_TABLE, value, &figure, name);
        else if (!json_is_real(value))
            continue;
        figures_set(figures, place->walk->arena, name, figure.value);
    }
}

/* Where the lists do not match, as after a script has added a text, the notes get no codes. A
 * severity from a later release counts as a warning. */
static Notes read_notes(const JsonPlace *place, const JsonField *field)
{
    Strings texts = read_texts(place, field->key), codes = read_texts(place, CODES_KEY),
            severities = read_texts(place, SEVERITIES_KEY);
    Notes notes = {0};
    for (size_t i = 0; i < texts.count; i++) {
        Note *note = ARENA_PUSH(place->walk->arena, notes.items, notes.count);
        note->text = texts.items[i];
        if (codes.count != texts.count || severities.count != texts.count)
            continue;
        note->code = codes.items[i];
        note->severity = same_string(severities.items[i], SEVERITY_NAMES[NOTE_REMARK])
                             ? NOTE_REMARK
                             : NOTE_WARNING;
    }
    return notes;
}

static void read_member(const JsonPlace *place, const JsonField *field, json_t *value, void *member)
{
    Arena *arena = place->walk->arena;
    void *second = member_at(place, field->second_offset);
    switch (field->kind) {
    case AS_TEXT:
        *(const char **)member = read_text(place, field, value);
        break;
    case AS_TEXTS:
        *(Strings *)member = read_texts(place, field->key);
        break;
    case AS_WORD:
        *(unsigned *)member = read_word(place, field, value);
        break;
    case AS_FLAG:
        *(bool *)member = json_is_true(value);
        break;
    case AS_UNSIGNED:
        *(unsigned *)member = read_count(place, field, value);
        break;
    case AS_SIZE:
        *(size_t *)member = read_count(place, field, value);
        break;
    case AS_NUMBER:
        *(double *)member = read_number(place, field, value);
        break;
    case AS_PAIR:
        *(double *)member = read_number(place, field, json_array_get(value, 0));
        *(double *)second = read_number(place, field, json_array_get(value, 1));
        break;
    case AS_ESTIMATE_POINTER:
        member = *(void **)member = arena_allocate(arena, 1, sizeof(Estimate));
        /* fall through */
    case AS_ESTIMATE:
        *(Estimate *)member = read_estimate(place, field, value);
        break;
    case AS_PARAMS:
        *(Params *)member = json_read_params(place, value, &NO_PARAMS);
        break;
    case AS_FIGURES:
        read_figures(place, value, member);
        break;
    case AS_NOTES:
        *(Notes *)member = read_notes(place, field);
        break;
    case AS_OBJECT_POINTER:
        member = *(void **)member = arena_allocate(arena, 1, field->table->size);
        /* fall through */
    case AS_OBJECT:
        json_read_object(place, field->table, value, member, field->stride ? field->key : NULL);
        break;
    case AS_LIST:
        json_read_list(place, field->table, value, member, second);
        break;
    }
}

static void read_field(const JsonPlace *place, const JsonField *field)
{
    json_t *value = field->rules & DERIVED ? NULL : get(place, field);
    if (field->read)
        field->read(place, value);
    else if (value)
        read_member(place, field, value, member_at(place, field->offset));
}

void json_read_object(const JsonPlace *parent, const JsonTable *table, json_t *object, void *record,
                      const char *label)
{
    JsonWalk *walk = parent->walk;
    const JsonPlace *place = &(JsonPlace){walk, parent, record, object};
    if (walk->failed)
        return;
    if (!json_is_object(object))
        REFUSE(place, "it must be an object");
    if (table->start)
        table->start(place);
    visit_fields(place, table, read_field);
    if (table->finish && !walk->failed)
        table->finish(place);
    if (walk->failed && table->noun)
        error_prefix(walk->error, "%s%s%s: ", table->noun, label ? " " : "", label ? label : "");
}

void json_read_list(const JsonPlace *parent, const JsonTable *table, json_t *list, void **items,
                    size_t *count)
{
    for (size_t i = 0; i < json_array_size(list) && !parent->walk->failed; i++) {
        *items = arena_grow(parent->walk->arena, *items, *count, table->size);
        json_read_object(parent, table, json_array_get(list, i),
                         (char *)*items + (*count)++ * table->size,
                         label_printf("%zu", i + 1).text);
        json_array_set_new(list, i, json_null());
    }
}
