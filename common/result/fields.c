#include "result/fields.h"

#include "base/redact.h"

#include <limits.h>
#include <math.h>

/* More than any count or time, so that whatever is read can be printed and drawn. */
static const double LARGEST_NUMBER = 1e19;

/* Writes the value and gives NULL; or gives the value that was read, if there is one. */
#define EXCHANGE(json, key, type, rules, written)                                                  \
    ((json)->mode == WRITING ? (json_put(json, key, written, rules), NULL)                         \
                             : json_get(json, key, type, rules))

static size_t entries_in(const json_t *value)
{
    return json_object_size(value) + json_array_size(value);
}

void json_put(Json *json, const char *key, json_t *value, unsigned rules)
{
    bool is_empty = json_is_false(value) ||
                    (json_is_number(value) && json_number_value(value) == 0) ||
                    ((json_is_array(value) || json_is_object(value)) && !entries_in(value));
    if (is_empty && !(rules & (ALWAYS | REQUIRED)))
        json_decref(value);
    else if (value)
        json_object_set_new(json->object, key, value);
}

bool json_has(const Json *json, const char *key)
{
    const json_t *value = json_object_get(json->object, key);
    return value && !json_is_null(value);
}

json_t *json_get(Json *json, const char *key, json_type type, unsigned rules)
{
    static const char *const TYPE_NAMES[] = {[JSON_OBJECT] = "an object",
                                             [JSON_ARRAY] = "a list",
                                             [JSON_STRING] = "a string",
                                             [JSON_REAL] = "a number",
                                             [JSON_TRUE] = "true or false"};
    json_t *value = json_object_get(json->object, key);
    value = json_is_null(value) ? NULL : value;
    REFUSE_IF(json, !value && rules & REQUIRED, "\"%s\" is missing", key);
    REFUSE_IF(json, value && (json_is_false(value) ? JSON_TRUE : json_typeof(value)) != type,
              "\"%s\" must be %s", key, TYPE_NAMES[type]);
    return json->mode == READING ? value : NULL;
}

static json_t *limited(Json *json, const char *key, size_t most, json_t *value)
{
    REFUSE_IF(json, most != NO_LIMIT && entries_in(value) > most,
              "\"%s\" has too many entries: the limit is %zu", key, most);
    return json->mode == READING ? value : NULL;
}

void field_text(Json *json, const char *key, const char **text, unsigned rules)
{
    const char *own = rules & COMMAND ? command_redacted(*text, json->arena) : *text;
    const char *read = json_string_value(EXCHANGE(
        json, key, JSON_STRING, rules, json_text(!own && rules & REQUIRED ? "unknown" : own)));
    if (read)
        *text =
            rules & COMMAND ? command_redacted(read, json->arena) : arena_string(json->arena, read);
}

void field_texts(Json *json, const char *key, Strings *texts, unsigned rules)
{
    const json_t *list = EXCHANGE(json, key, JSON_ARRAY, rules, json_texts(texts));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));
        REFUSE_IF(json, !text, "\"%s\" must hold only strings", key);
        strings_add(texts, json->arena, text ? text : "");
    }
}

void field_flag(Json *json, const char *key, bool *flag, unsigned rules)
{
    const json_t *value = EXCHANGE(json, key, JSON_TRUE, rules, json_boolean(*flag));
    if (value)
        *flag = json_is_true(value);
}

void field_size(Json *json, const char *key, size_t *size, unsigned rules)
{
    const json_t *value = EXCHANGE(json, key, JSON_REAL, rules, json_integer((json_int_t)*size));
    double number = json_real_value(value);
    REFUSE_IF(json, number < 0 || number > UINT_MAX || number != floor(number),
              "\"%s\" must be a whole number from 0 to %u", key, UINT_MAX);
    if (value && json->mode == READING)
        *size = (size_t)number;
}

void field_unsigned(Json *json, const char *key, unsigned *number, unsigned rules)
{
    size_t size = *number;
    field_size(json, key, &size, rules);
    if (json->mode == READING)
        *number = (unsigned)size;
}

static json_t *number_json(double number, unsigned rules)
{
    number = fabs(number) <= LARGEST_NUMBER ? number : 0;
    return rules & EXACT ? json_exact(number) : json_measured(number);
}

static double number_in(Json *json, const char *key, const json_t *value)
{
    REFUSE_IF(json, fabs(json_real_value(value)) > LARGEST_NUMBER, "\"%s\" is too large", key);
    return json_real_value(value);
}

void field_number(Json *json, const char *key, double *number, unsigned rules)
{
    const json_t *value = EXCHANGE(json, key, JSON_REAL, rules, number_json(*number, rules));
    if (value)
        *number = number_in(json, key, value);
}

void field_pair(Json *json, const char *key, double *first, double *second, unsigned rules)
{
    const json_t *pair =
        EXCHANGE(json, key, JSON_ARRAY, rules,
                 json_pack("[oo]", number_json(*first, rules), number_json(*second, rules)));
    if (!pair)
        return;
    const json_t *a = json_array_get(pair, 0), *b = json_array_get(pair, 1);
    REFUSE_IF(json, json_array_size(pair) != 2 || !json_is_real(a) || !json_is_real(b),
              "\"%s\" must be two numbers", key);
    *first = number_in(json, key, a);
    *second = number_in(json, key, b);
}

void field_estimate(Json *json, const char *key, const char *interval_key, Estimate *estimate,
                    unsigned rules)
{
    Estimate own = {estimate->median, fmin(estimate->low, estimate->median),
                    fmax(estimate->high, estimate->median)};
    if (json->mode == WRITING ? !estimate_is_sane(*estimate)
                              : !json_get(json, key, JSON_REAL, rules))
        return;
    field_number(json, key, &own.median, REQUIRED);
    field_pair(json, interval_key, &own.low, &own.high, REQUIRED);
    REFUSE_IF(json, !estimate_is_sane(own), "\"%s\" or \"%s\" is too large", key, interval_key);
    REFUSE_IF(json, own.low > own.median || own.median > own.high,
              "\"%s\" is %.10g, outside its interval of %.10g to %.10g", key, own.median, own.low,
              own.high);
    if (json->mode == READING)
        *estimate = own;
}

void field_word(Json *json, const char *key, unsigned *word, const char *const *names, size_t count,
                int otherwise, unsigned rules)
{
    const json_t *value = EXCHANGE(json, key, JSON_STRING, rules, json_string(names[*word]));
    if (!value)
        return;
    unsigned index = 0;
    while (index < count && !same_string(json_string_value(value), names[index]))
        index++;
    Strings but_last = {(const char **)names, count - 1};
    REFUSE_IF(json, index == count && otherwise == NO_OTHER_WORD, "\"%s\" must be %s or %s", key,
              strings_join(&but_last, ", ", json->arena), names[count - 1]);
    if (json->mode == READING)
        *word = index < count ? index : (unsigned)otherwise;
}

static json_t *params_json(const Params *params, const Params *inherited)
{
    json_t *object = json_object();
    for (const Param *param = params->items; param < params->items + params->count; param++)
        json_object_set_new(object, param->name,
                            param->text               ? json_text(param->text)
                            : isfinite(param->number) ? json_exact(param->number)
                                                      : json_sprintf("%g", param->number));
    for (size_t i = 0; i < inherited->count; i++)
        if (!params_find(params, inherited->items[i].name))
            json_object_set_new(object, inherited->items[i].name, json_null());
    return object;
}

void field_params_over(Json *json, const char *key, Params *params, const Params *inherited,
                       unsigned rules)
{
    json_t *object = EXCHANGE(json, key, JSON_OBJECT, rules, params_json(params, inherited));
    object = limited(json, key, MOST_NAMES, object);
    for (size_t i = 0; json->mode == READING && i < inherited->count; i++)
        if (!json_is_null(json_object_get(object, inherited->items[i].name)))
            *ARENA_PUSH(json->arena, params->items, params->count) = inherited->items[i];
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value)
    {
        if (json_is_string(value))
            params_set_text(params, json->arena, name, json_string_value(value));
        else if (json_is_real(value))
            params_set_number(params, json->arena, name, json_real_value(value));
        else
            REFUSE_IF(json, !json_is_null(value),
                      "the parameter \"%s\" must be a number or a string", name);
    }
}

void field_params(Json *json, const char *key, Params *params, unsigned rules)
{
    field_params_over(json, key, params, &(Params){0}, rules);
}

static void figure_fields(Json *json, void *estimate)
{
    field_estimate(json, "median", "ci", estimate, REQUIRED);
}

static json_t *figures_json(Json *json, const Figures *figures)
{
    json_t *object = json_object();
    for (size_t i = 0; i < figures->count; i++) {
        Figure *figure = &figures->items[i];
        if (figure->value.low == figure->value.high)
            json_object_set_new(object, figure->name, json_measured(figure->value.median));
        else if (estimate_is_sane(figure->value))
            json_object_set_new(object, figure->name,
                                json_of_record(json, figure_fields, &figure->value));
    }
    return object;
}

/* A figure of a shape that this version does not know is ignored, as an unknown field is. */
void field_figures(Json *json, const char *key, Figures *figures, unsigned rules)
{
    json_t *object = EXCHANGE(json, key, JSON_OBJECT, rules, figures_json(json, figures));
    object = limited(json, key, MOST_NAMES, object);
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value)
    {
        Estimate figure = estimate_exact(json_real_value(value));
        if (json_object_get(value, "median"))
            json_to_record(json, value, label_printf("figure %s", name).text, figure_fields,
                           &figure);
        else if (!json_is_real(value))
            continue;
        figures_set(figures, json->arena, name, figure);
    }
}

/* Where the lists do not match, as after a script has added a text, the notes get no codes. A
 * severity from a later release counts as a warning. */
void field_notes(Json *json, const char *key, Notes *notes, unsigned rules)
{
    Strings texts = {0}, codes = {0}, severities = {0};
    for (size_t i = 0; i < notes->count; i++) {
        strings_add(&texts, json->arena, notes->items[i].text);
        strings_add(&codes, json->arena, notes->items[i].code);
        strings_add(&severities, json->arena,
                    notes->items[i].severity == NOTE_REMARK ? "remark" : "warning");
    }
    field_texts(json, key, &texts, rules);
    field_texts(json, "note_codes", &codes, OPTIONAL);
    field_texts(json, "note_severities", &severities, OPTIONAL);
    bool has_codes = codes.count == texts.count && severities.count == texts.count;
    for (size_t i = 0; json->mode == READING && i < texts.count; i++)
        *ARENA_PUSH(json->arena, notes->items, notes->count) = (Note){
            has_codes ? codes.items[i] : NULL,
            has_codes && same_string(severities.items[i], "remark") ? NOTE_REMARK : NOTE_WARNING,
            texts.items[i]};
}

static json_t *list_fields(Json *json, json_t *object, Fields *fields, void *record)
{
    json_t *outer = json->object;
    json->object = object;
    fields(json, record);
    json->object = outer;
    return object;
}

json_t *json_of_record(Json *json, Fields *fields, void *record)
{
    return list_fields(json, json_object(), fields, record);
}

void json_to_record(Json *json, json_t *object, const char *noun, Fields *fields, void *record)
{
    if (!object || json->mode != READING)
        return;
    REFUSE_IF(json, !json_is_object(object), "it must be an object");
    list_fields(json, object, fields, record);
    if (json->mode == REFUSED && noun)
        error_prefix(json->error, "%s: ", noun);
}

void field_object(Json *json, const char *key, const char *noun, Fields *fields, void *record,
                  unsigned rules)
{
    json_t *object = EXCHANGE(json, key, JSON_OBJECT, rules, json_of_record(json, fields, record));
    json_to_record(json, object, noun, fields, record);
}

static json_t *list_json(Json *json, Fields *fields, char *items, size_t count, size_t size)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *item = json_of_record(json, fields, items + i * size);
        if (entries_in(item))
            json_array_append(list, item);
        json_decref(item);
    }
    return list;
}

void field_list(Json *json, const char *key, const char *noun, Fields *fields, void **items,
                size_t *count, size_t size, size_t most, unsigned rules)
{
    json_t *list =
        EXCHANGE(json, key, JSON_ARRAY, rules, list_json(json, fields, *items, *count, size));
    list = limited(json, key, most, list);
    for (size_t i = 0; i < json_array_size(list) && json->mode == READING; i++) {
        *items = arena_grow(json->arena, *items, *count, size);
        json_to_record(json, json_array_get(list, i), label_printf("%s %zu", noun, i + 1).text,
                       fields, (char *)*items + (*count)++ * size);
        json_array_set_new(list, i, json_null()); /* so that the next item can reuse its memory */
    }
}
