#include "case/expression.h"

#include "base/phrase.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef __int128 Wide;

typedef struct {
    Scope scope;
    const char *text, *at;
    int depth;
    Error *error;
} Parser;

typedef enum {
    SHIFT,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    CEIL_DIV,
    ROUND_UP,
    MINIMUM,
    MAXIMUM
} Operation;

static const struct {
    const char *sign;
    int precedence;
} OPERATORS[] = {[SHIFT] = {"<<", 1},   [ADD] = {"+", 2},    [SUBTRACT] = {"-", 2},
                 [MULTIPLY] = {"*", 3}, [DIVIDE] = {"/", 3}, [REMAINDER] = {"%", 3}};

/* From CEIL_DIV on, and then the one that takes a type. */
static const char *const FUNCTIONS[] = {"ceil_div", "round_up", "min", "max", "sizeof"};

static Status parse_operations(Parser *parser, int precedence, Number *number);

static Status refuse(const Parser *parser, const char *why)
{
    return FAIL(parser->error, STATUS_USAGE, "'%s' %s", phrase_excerpt(parser->text).text, why);
}

static Status unexpected(const Parser *parser, const char *wanted)
{
    if (!*parser->at)
        return refuse(parser, label_printf("ends where %s should be", wanted).text);
    bool in_number = *parser->at == ',' && isdigit((unsigned char)parser->at[1]);
    return FAIL(parser->error, STATUS_USAGE, "'%s' has '%s' where %s should be%s",
                phrase_excerpt(parser->text).text, phrase_excerpt(parser->at).text, wanted,
                in_number ? "; write numbers with a decimal point, and no commas" : "");
}

static bool take(Parser *parser, const char *sign)
{
    parser->at = skip_spaces(parser->at);
    if (strncmp(parser->at, sign, strlen(sign)) != 0)
        return false;
    parser->at += strlen(sign);
    return true;
}

static Status expect(Parser *parser, const char *sign)
{
    return take(parser, sign) ? STATUS_OK : unexpected(parser, label_printf("'%s'", sign).text);
}

static Status keep_whole(const Parser *parser, Wide value, Number *number)
{
    if (value < INT64_MIN || value > UINT64_MAX)
        return refuse(parser, "overflows 64 bits");
    number->value = (long double)value;
    return STATUS_OK;
}

static Status apply_to_wholes(const Parser *parser, Operation operation, Wide a, Wide b,
                              Number *result)
{
    if (operation == SHIFT && b < 0)
        return refuse(parser, "shifts by a negative number");
    if (operation == SHIFT || operation == MULTIPLY) {
        Wide factor = operation == MULTIPLY ? b : (Wide)1 << (b < 64 ? b : 64), product;
        if (__builtin_mul_overflow(a, factor, &product))
            return refuse(parser, "overflows 64 bits");
        return keep_whole(parser, product, result);
    }
    if (operation == ADD || operation == SUBTRACT)
        return keep_whole(parser, operation == ADD ? a + b : a - b, result);
    if (b == 0)
        return refuse(parser, "divides by zero");
    if (operation == DIVIDE || operation == REMAINDER)
        return keep_whole(parser, operation == DIVIDE ? a / b : a % b, result);
    if (b < 0)
        return refuse(parser, "rounds to a negative step");
    Wide steps = a / b + (a % b > 0);
    return keep_whole(parser, operation == CEIL_DIV ? steps : steps * b, result);
}

static Status apply_to_reals(const Parser *parser, Operation operation, double a, double b,
                             Number *result)
{
    if (operation == DIVIDE && b == 0)
        return refuse(parser, "divides by zero");
    double value = operation == ADD        ? a + b
                   : operation == SUBTRACT ? a - b
                   : operation == MULTIPLY ? a * b
                                           : a / b;
    result->value = value;
    return !isfinite(value) && isfinite(a) && isfinite(b) ? refuse(parser, "overflows") : STATUS_OK;
}

static bool is_whole(long double value)
{
    return value >= INT64_MIN && value <= UINT64_MAX && value == floorl(value);
}

/* The result replaces `left`. */
static Status apply(const Parser *parser, Operation operation, Number *left, Number right)
{
    long double a = left->value, b = right.value;
    left->type = left->type > right.type ? left->type : right.type;
    left->type = left->type > SCALAR_INT ? left->type : SCALAR_INT;
    if (operation == MINIMUM || operation == MAXIMUM) {
        left->value = operation == MINIMUM ? fminl(a, b) : fmaxl(a, b);
        return STATUS_OK;
    }
    if (scalar_is_real(left->type) && operation >= ADD && operation <= DIVIDE)
        return apply_to_reals(parser, operation, (double)a, (double)b, left);
    if (!is_whole(a) || !is_whole(b))
        return refuse(parser, "has a fraction where only whole numbers make sense");
    return apply_to_wholes(parser, operation, (Wide)a, (Wide)b, left);
}

static Status parse_real(Parser *parser, Number *number)
{
    char *end;
    errno = 0;
    double value = strtod(parser->at, &end);
    if (errno && (value == 0 || isinf(value)))
        return refuse(parser, "has a number that is out of range");
    parser->at = end + (*end == 'f' || *end == 'F');
    *number = (Number){SCALAR_FLOAT, value};
    return STATUS_OK;
}

static Status parse_literal(Parser *parser, Number *number)
{
    const char *start = parser->at;
    char after = start[strspn(start, "0123456789")];
    if (after == '.' || after == 'e' || after == 'E')
        return parse_real(parser, number);
    if (start[0] == '0' && isdigit((unsigned char)start[1]))
        return refuse(parser, "has a leading zero, which C would read as octal; leave it out");
    char *end;
    errno = 0;
    unsigned long long value = strtoull(start, &end, 0);
    if (errno)
        return refuse(parser, "overflows 64 bits");
    size_t suffix = strspn(end, "uUlL");
    bool is_unsigned = strspn(end, "lL") < suffix;
    bool is_long = suffix > (is_unsigned ? 1U : 0U);
    *number = (Number){is_long ? SCALAR_LONG : SCALAR_INT, value};
    if (is_unsigned)
        number->type = is_long ? SCALAR_ULONG : SCALAR_UINT;
    parser->at = end + suffix;
    return STATUS_OK;
}

/* These two start after the opening bracket. */
static Status parse_sizeof(Parser *parser, Number *number)
{
    ElementType type;
    size_t length = strcspn(parser->at, ")");
    TRY(element_parse(label_printf("%.*s", (int)length, parser->at).text, &type, parser->error));
    parser->at += length;
    *number = (Number){SCALAR_INT, element_size(type)};
    return expect(parser, ")");
}

static Status parse_function(Parser *parser, const char *name, Number *number)
{
    size_t index;
    TRY(choose_name("function", name, FUNCTIONS, COUNT_OF(FUNCTIONS), &index, parser->error));
    if (CEIL_DIV + index > MAXIMUM)
        return parse_sizeof(parser, number);
    Number second = {0};
    TRY(parse_operations(parser, 0, number));
    TRY(expect(parser, ","));
    TRY(parse_operations(parser, 0, &second));
    TRY(expect(parser, ")"));
    return apply(parser, (Operation)(CEIL_DIV + index), number, second);
}

static Status parse_name(Parser *parser, Number *number)
{
    size_t length = identifier_length(parser->at);
    Label name = label_printf("%.*s", (int)length, parser->at);
    parser->at += length;
    if (take(parser, "("))
        return parse_function(parser, name.text, number);
    if (strcmp(name.text, "INFINITY") == 0 || strcmp(name.text, "NAN") == 0) {
        *number = (Number){SCALAR_FLOAT, *name.text == 'I' ? INFINITY : NAN};
        return STATUS_OK;
    }
    if (!parser->scope.find)
        return FAIL(parser->error, STATUS_USAGE, "'%s' is not a number", name.text);
    return parser->scope.find(parser->scope.context, name.text, number, parser->error);
}

/* A caret is a power, as it is in the other commands' counts. It binds tightest, and takes only
 * digits, so that nobody need wonder what 2^n + 1 or 2^3^2 means. */
static Status parse_power(Parser *parser, Number *number)
{
    parser->at = skip_spaces(parser->at);
    if (!isdigit((unsigned char)*parser->at))
        return unexpected(parser, "a power in digits");
    Number power = {0}, base = *number;
    TRY(parse_literal(parser, &power));
    if (!is_whole(power.value) || power.value > 64)
        return refuse(parser, "has a power that is not a whole number from 0 to 64");
    number->value = 1;
    for (int i = 0; i < (int)power.value; i++)
        TRY(apply(parser, MULTIPLY, number, base));
    return STATUS_OK;
}

static Status parse_operand(Parser *parser, Number *number)
{
    bool negative = false;
    for (bool minus; (minus = take(parser, "-")) || take(parser, "+");)
        negative ^= minus;
    if (take(parser, "(")) {
        TRY(parse_operations(parser, 0, number));
        TRY(expect(parser, ")"));
    } else if (isdigit((unsigned char)parser->at[*parser->at == '.'])) {
        TRY(parse_literal(parser, number));
    } else if (identifier_length(parser->at)) {
        TRY(parse_name(parser, number));
    } else {
        return unexpected(parser, "a number or a name");
    }
    if (take(parser, "^"))
        TRY(parse_power(parser, number));
    return negative ? apply(parser, MULTIPLY, number, (Number){SCALAR_INT, -1}) : STATUS_OK;
}

/* Reads operators that bind tighter than `precedence`, which is 0 inside a new bracket. */
static Status parse_operations(Parser *parser, int precedence, Number *number)
{
    if (precedence == 0 && parser->depth++ > DEEPEST_EXPRESSION)
        return refuse(
            parser,
            label_printf("is nested too deep: the limit is %d brackets", DEEPEST_EXPRESSION).text);
    TRY(parse_operand(parser, number));
    for (size_t i = 0; i < COUNT_OF(OPERATORS);) {
        if (OPERATORS[i].precedence <= precedence || !take(parser, OPERATORS[i].sign)) {
            i++;
            continue;
        }
        Number right = {0};
        TRY(parse_operations(parser, OPERATORS[i].precedence, &right));
        TRY(apply(parser, (Operation)i, number, right));
        i = 0;
    }
    parser->depth -= precedence == 0;
    return STATUS_OK;
}

Status expression_evaluate(Scope scope, const char *text, Number *number, Error *error)
{
    *number = (Number){0};
    Parser parser = {.scope = scope, .text = text, .at = text, .error = error};
    if (!*skip_spaces(text))
        return FAIL(error, STATUS_USAGE, "a number is missing");
    TRY(parse_operations(&parser, 0, number));
    return *parser.at ? unexpected(&parser, "an operator") : STATUS_OK;
}

static Status misfit(const char *text, Number number, const char *why, Error *error)
{
    Label value =
        scalar_format(scalar_is_real(number.type) ? SCALAR_DOUBLE : SCALAR_LONG, number.value);
    if (strcmp(text, value.text) == 0)
        return FAIL(error, STATUS_USAGE, "%s %s", text, why);
    return FAIL(error, STATUS_USAGE, "'%s' is %s, which %s", phrase_excerpt(text).text, value.text,
                why);
}

Status expression_as(Scope scope, const char *text, Scalar type, long double *value, Error *error)
{
    Number number;
    TRY(expression_evaluate(scope, text, &number, error));
    Label why = label_printf("does not fit in %s", element_name((ElementType){type, 1}).text);
    if (scalar_is_real(type)) {
        *value = type == SCALAR_FLOAT ? (float)number.value : (double)number.value;
        bool lost =
            isfinite(number.value) && (!isfinite(*value) || (*value == 0 && number.value != 0));
        return lost ? misfit(text, number, why.text, error) : STATUS_OK;
    }
    if (number.value != floorl(number.value))
        return misfit(text, number, "is not a whole number", error);
    if (number.value < scalar_least(type) || number.value > scalar_most(type))
        return misfit(text, number, why.text, error);
    *value = number.value + 0; /* adding zero drops the sign of -0 */
    return STATUS_OK;
}

Status expression_size(Scope scope, const char *text, uint64_t *size, Error *error)
{
    Number number;
    TRY(expression_evaluate(scope, text, &number, error));
    if (number.value < 0)
        return misfit(text, number, "is negative", error);
    if (!is_whole(number.value))
        return misfit(text, number, "is not a whole number of 64 bits", error);
    *size = (uint64_t)number.value;
    return STATUS_OK;
}
