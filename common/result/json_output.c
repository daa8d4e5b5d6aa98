#include "result/json_output.h"

#include "base/terminal.h"

#include <math.h>

json_t *json_text(const char *string)
{
    json_t *value = json_string(string);
    if (value || !string)
        return value;
    Text spelled = {0};
    for (Character character; *string; string += character.length) {
        character = character_at(string);
        if (character.code == NOT_UTF8)
            text_printf(&spelled, "\\x%02x", (unsigned char)*string);
        else
            text_append(&spelled, string, character.length);
    }
    value = json_string(spelled.bytes);
    text_release(&spelled);
    return value;
}

json_t *json_texts(const Strings *strings)
{
    json_t *list = json_array();
    for (size_t i = 0; i < strings->count; i++)
        json_array_append_new(list, json_text(strings->items[i]));
    return list;
}

json_t *json_exact(double number)
{
    bool is_whole = number == floor(number) && fabs(number) < 0x1p63;
    return is_whole ? json_integer((json_int_t)number) : json_real(number);
}

json_t *json_measured(double number)
{
    double size = fmax(fabs(number), 1e-300); /* so that the scale is finite */
    double scale = size >= 1e4 ? 1e3 : pow(10, 6 - floor(log10(size)));
    return json_exact(nearbyint(number * scale) / scale);
}

static int append(const char *bytes, size_t size, void *out)
{
    text_append(out, bytes, size);
    return 0;
}

void json_list_open(Text *out, json_t *object, const char *key)
{
    text_add(out, "{");
    json_dump_callback(object, append, out, JSON_EMBED | JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    json_decref(object);
    out->length--; /* the newline that the closing brace would have followed */
    text_printf(out, ",\n \"%s\": [", key);
}

void json_list_next(Text *out)
{
    text_add(out, out->bytes[out->length - 1] == '[' ? "\n  " : ",\n  ");
}

void json_list_add(Text *out, json_t *item, bool all_digits)
{
    json_list_next(out);
    json_dump_callback(item, append, out, JSON_REAL_PRECISION(all_digits ? 17U : 15U));
    json_decref(item);
}

void json_list_close(Text *out)
{
    text_add(out, "\n ]\n}\n");
}
