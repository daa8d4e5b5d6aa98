#include "result/json_reader.h"

#include "result/fields.h"

#include <limits.h>
#include <math.h>
#include <string.h>

json_t *get_member(JsonReader *reader, const json_t *object, const char *key, json_type type,
                   Presence presence)
{
    static const char *const TYPE_NAMES[] = {[JSON_OBJECT] = "an object",
                                             [JSON_ARRAY] = "a list",
                                             [JSON_STRING] = "a string",
                                             [JSON_REAL] = "a number",
                                             [JSON_TRUE] = "true or false"};
    if (!json_is_object(object))
        REFUSE(reader, "it must be an object");
    json_t *member = json_object_get(object, key);
    if (!member || json_is_null(member)) {
        if (presence == MUST_HAVE)
            REFUSE(reader, "\"%s\" is missing", key);
        return NULL;
    }
    if ((json_is_false(member) ? JSON_TRUE : json_typeof(member)) == type)
        return member;
    REFUSE(reader, "\"%s\" must be %s", key, TYPE_NAMES[type]);
    return NULL;
}

json_t *get_bounded(JsonReader *reader, const json_t *object, const char *key, json_type type,
                    Presence presence, size_t most)
{
    json_t *member = get_member(reader, object, key, type, presence);
    if (json_object_size(member) <= most && json_array_size(member) <= most)
        return member;
    REFUSE(reader, "\"%s\" has too many entries: the limit is %zu", key, most);
    return NULL;
}

const char *get_string(JsonReader *reader, const json_t *object, const char *key, Presence presence)
{
    json_t *member = get_member(reader, object, key, JSON_STRING, presence);
    return arena_string(reader->arena, json_string_value(member));
}

Strings get_strings(JsonReader *reader, const json_t *object, const char *key)
{
    json_t *list = get_member(reader, object, key, JSON_ARRAY, MAY_HAVE);
    Strings strings = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *string = json_string_value(json_array_get(list, i));
        if (string)
            strings_add(&strings, reader->arena, string);
        else
            REFUSE(reader, "\"%s\" must hold only strings", key);
    }
    return strings;
}

double get_number(JsonReader *reader, const json_t *object, const char *key, double otherwise)
{
    json_t *member = get_member(reader, object, key, JSON_REAL, MAY_HAVE);
    return member ? json_real_value(member) : otherwise;
}

unsigned get_count(JsonReader *reader, const json_t *object, const char *key, unsigned otherwise)
{
    double number = get_number(reader, object, key, otherwise);
    if (number >= 0 && number <= UINT_MAX && number == floor(number))
        return (unsigned)number;
    REFUSE(reader, "\"%s\" must be a whole number from 0 to %u", key, UINT_MAX);
    return otherwise;
}

bool get_flag(JsonReader *reader, const json_t *object, const char *key)
{
    json_t *member = get_member(reader, object, key, JSON_TRUE, MAY_HAVE);
    return json_is_true(member);
}

size_t get_choice(JsonReader *reader, const json_t *object, const char *key, Presence presence,
                  const char *const *names, size_t count)
{
    const char *name = json_string_value(get_member(reader, object, key, JSON_STRING, presence));
    size_t index = 0;
    while (index < count && !same_string(name, names[index]))
        index++;
    return index;
}

Estimate get_estimate(JsonReader *reader, const json_t *object, const char *key,
                      const char *interval_key)
{
    json_t *median = get_member(reader, object, key, JSON_REAL, MUST_HAVE);
    json_t *interval = get_member(reader, object, interval_key, JSON_ARRAY, MUST_HAVE);
    json_t *low = json_array_get(interval, 0), *high = json_array_get(interval, 1);
    Estimate estimate = {json_real_value(median), json_real_value(low), json_real_value(high)};
    if (json_array_size(interval) != 2 || !json_is_real(low) || !json_is_real(high))
        REFUSE(reader, "\"%s\" must be two numbers", interval_key);
    if (!estimate_is_sane(estimate))
        REFUSE(reader, "\"%s\" or \"%s\" is too large", key, interval_key);
    if (estimate.low > estimate.median || estimate.median > estimate.high)
        REFUSE(reader, "\"%s\" is %.10g, outside its interval of %.10g to %.10g", key,
               estimate.median, estimate.low, estimate.high);
    return estimate;
}

Params get_params(JsonReader *reader, const json_t *object, const char *key,
                  const Params *inherited)
{
    json_t *own = get_bounded(reader, object, key, JSON_OBJECT, MAY_HAVE, MOST_NAMES), *value;
    Params params = {0};
    for (size_t i = 0; i < inherited->count; i++) {
        value = json_object_get(own, inherited->items[i].name);
        if (!json_is_null(value))
            *ARENA_PUSH(reader->arena, params.items, params.count) = inherited->items[i];
    }
    const char *name;
    json_object_foreach(own, name, value)
    {
        if (json_is_string(value))
            params_set_text(&params, reader->arena, name, json_string_value(value));
        else if (json_is_real(value))
            params_set_number(&params, reader->arena, name, json_real_value(value));
        else if (!json_is_null(value))
            REFUSE(reader, "the parameter \"%s\" must be a number or a string", name);
    }
    return params;
}

Notes get_notes(JsonReader *reader, const json_t *object)
{
    Strings texts = get_strings(reader, object, "notes");
    Strings codes = get_strings(reader, object, "note_codes");
    Strings severities = get_strings(reader, object, "note_severities");
    bool coded = codes.count == texts.count && severities.count == texts.count;
    Notes notes = {0};
    for (size_t i = 0; i < texts.count; i++) {
        const char *text = texts.items[i];
        bool differ = strstr(text, "Warning: the two sides' outputs differ");
        bool warns =
            coded ? !same_string(severities.items[i], "remark") : starts_with(text, "Warning");
        *ARENA_PUSH(reader->arena, notes.items, notes.count) =
            (Note){differ  ? NOTE_OUTPUTS_DIFFER
                   : coded ? codes.items[i]
                           : "unknown",
                   warns ? NOTE_WARNING : NOTE_REMARK, text};
    }
    return notes;
}
