/* Values for Jansson to write. Each of these gives NULL for what JSON cannot hold, or is not known,
 * which Jansson then leaves out. */
#ifndef TWINBENCH_RESULT_JSON_OUTPUT_H
#define TWINBENCH_RESULT_JSON_OUTPUT_H

#include "base/params.h"

#include <jansson.h>

json_t *json_text(const char *string); /* a byte that is not UTF-8 is spelled out, as in \xb5 */
json_t *json_texts(const Strings *strings);
json_t *json_exact(double number);
json_t *json_measured(double number); /* seven digits or three decimals, whichever is finer */

/* Writes an object whose last member is a list with an item on each line. A large result is then
 * never held as one tree. The first two take over the value. */
void json_list_open(Text *out, json_t *object, const char *key);
void json_list_add(Text *out, json_t *item, bool all_digits); /* 17 of them, and not 15 */
void json_list_next(Text *out); /* before an item that the caller writes itself */
void json_list_close(Text *out);

#endif
