#include "config/formula.h"

#include <math.h>
#include <muParserDLL.h>
#include <stdlib.h>
#include <string.h>

#include "base/words.h"

struct hb_formula {
    muParserHandle_t parser;
    double *values;  /* One for each variable, where the parser reads it. */
    double *numbers; /* Likewise for each number or constant, at its offset in the text. */
    size_t *used;    /* The variables that appear. */
    size_t used_count;
    /* What it was compiled from. */
    const char *text;
    char **variables;
    hb_constant *constants;
    size_t constant_count;
};

/* The remainder with the sign of b, so that mod(x, 1) is periodic through 0. */
static double modulo(double a, double b)
{
    return a - b * floor(a / b);
}

/* A row with no pointer is muparser's own function. */
static const struct function {
    const char *name;
    muFun1_t unary;
    muFun2_t binary;
} functions[] = {
    {"abs", fabs, NULL},    {"acos", acos, NULL}, {"acosh", acosh, NULL}, {"asin", asin, NULL},
    {"asinh", asinh, NULL}, {"atan", atan, NULL}, {"atan2", NULL, atan2}, {"atanh", atanh, NULL},
    {"ceil", ceil, NULL},   {"cos", cos, NULL},   {"cosh", cosh, NULL},   {"erf", erf, NULL},
    {"erfc", erfc, NULL},   {"exp", exp, NULL},   {"expm1", expm1, NULL}, {"floor", floor, NULL},
    {"hypot", NULL, hypot}, {"ln", log, NULL},    {"log", log, NULL},     {"log10", log10, NULL},
    {"log1p", log1p, NULL}, {"log2", log2, NULL}, {"max", NULL, NULL},    {"min", NULL, NULL},
    {"mod", NULL, modulo},  {"pow", NULL, pow},   {"round", round, NULL}, {"sign", NULL, NULL},
    {"sin", sin, NULL},     {"sinh", sinh, NULL}, {"sqrt", sqrt, NULL},   {"tan", tan, NULL},
    {"tanh", tanh, NULL},
};

static const struct function *find_function(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (g_str_equal(functions[i].name, name))
            return &functions[i];
    return NULL;
}

bool hb_formula_reserves(const char *name)
{
    return find_function(name) || g_str_equal(name, "pi");
}

char *hb_formula_functions(void)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", functions[i].name);
    return g_string_free(names, FALSE);
}

typedef struct {
    const char *key;
    const hb_value *value;
    const char *const *variables;
    hb_constant *constants;
    hb_formula *formula;
    hb_error *err;
} compiler;

/* Bytes past ASCII count as letters, for the sake of columns in other languages. */
static bool is_in_name(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '.' || (unsigned char)c >= 0x80;
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (is_in_name(text[length]) && !g_ascii_isdigit(*text) && *text != '.')
        length++;
    return length;
}

static hb_status reject_name(const compiler *c, const char *name)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (const char *const *v = c->variables; *v; v++)
        if (**v && name_length(*v) == strlen(*v))
            g_ptr_array_add(known, (char *)*v);
    for (const hb_constant *k = c->constants; k->name; k++)
        g_ptr_array_add(known, (char *)k->name);
    g_ptr_array_add(known, "pi");
    g_autofree char *names = g_strjoinv(", ", (char **)known->pdata);
    const char *nearest = hb_nearest_word(name, (const char *const *)known->pdata, known->len);
    hb_value_reject(c->err, c->key, c->value, "%.100s is not a name it can use", name);
    if (nearest)
        return hb_hint(c->err, "%s; the names are %s", nearest, names);
    if (find_function(name))
        return hb_hint(c->err, "%s(...), with brackets; the names are %s", name, names);
    if (!g_str_is_ascii(name))
        return hb_hint(c->err, "the keyboard's - * / ^ and plain spaces; the names are %s", names);
    return hb_hint(c->err, "one of %s, or give the name a number under parameters", names);
}

static hb_status bind_function(const compiler *c, const char *name)
{
    const struct function *f = find_function(name);
    if (!f) {
        g_autofree char *names = hb_formula_functions();
        hb_value_reject(c->err, c->key, c->value, "%.100s is not a function", name);
        return hb_hint(c->err, "%s * (...) for a product, or one of %s", name, names);
    }
    if (f->unary)
        mupDefineFun1(c->formula->parser, name, f->unary, true);
    if (f->binary)
        mupDefineFun2(c->formula->parser, name, f->binary, true);
    return HB_OK;
}

static hb_status bind_name(const compiler *c, const char *name, double *number)
{
    hb_formula *f = c->formula;
    size_t v = 0;
    while (c->variables[v] && !g_str_equal(c->variables[v], name))
        v++;
    hb_constant *constant = c->constants;
    while (constant->name && !g_str_equal(constant->name, name))
        constant++;

    if (c->variables[v] && constant->name) {
        hb_value_reject(c->err, c->key, c->value, "%s is both a column and a parameter", name);
        return hb_hint(c->err, "another name for parameters.%s", name);
    }
    if (c->variables[v]) {
        if (!hb_formula_uses(f, v))
            f->used[f->used_count++] = v;
        mupDefineVar(f->parser, name, &f->values[v]);
    } else if (constant->name) {
        constant->used = true;
        *number = constant->value;
        mupDefineVar(f->parser, name, number);
    } else if (g_str_equal(name, "pi")) {
        *number = G_PI;
        mupDefineVar(f->parser, name, number);
    } else {
        return reject_name(c, name);
    }
    return HB_OK;
}

/* Tells the parser of each name in `text`, and closes up `sin (x)`, which it would refuse. */
static hb_status bind_names(const compiler *c, char *text)
{
    for (char *at = text; *at;) {
        g_autofree char *name = g_strndup(at, name_length(at));
        if (!*name) {
            char *end = at;
            if (g_ascii_isdigit(*at) || *at == '.')
                (void)strtod(at, &end);
            at = MAX(end, at + 1);
            continue;
        }
        double *number = &c->formula->numbers[at - text];
        at += strlen(name);
        char *next = at + strspn(at, " ");
        if (*next == '(') {
            *next = ' ';
            *at = '(';
        }
        HB_TRY(*at == '(' ? bind_function(c, name) : bind_name(c, name, number));
    }
    return HB_OK;
}

/* Refuses what muparser would take in a sense that nobody means, and turns ** into ^. */
static hb_status check_operators(const compiler *c, char *text)
{
    bool compared[HB_FORMULA_LENGTH + 1] = {false}; /* At each depth of brackets. */
    size_t depth = 0;
    for (char *at = text; *at; at++) {
        if (strchr("<>", *at) || (strchr("=!", *at) && at[1] == '=')) {
            if (compared[depth]) {
                hb_value_reject(c->err, c->key, c->value, "comparisons cannot be chained");
                return hb_hint(c->err, "a < x && x < b, with brackets around each test in a sum");
            }
            compared[depth] = true;
            at += at[1] == '=';
        } else if (*at == '=') {
            hb_value_reject(c->err, c->key, c->value, "a formula cannot have a single =");
            return hb_hint(c->err, "==, <= or >= to compare");
        } else if (*at == ',' && depth == 0) {
            hb_value_reject(c->err, c->key, c->value, "it has a comma outside a function");
            return hb_hint(c->err, "a point in decimals, as in 1.5");
        } else if (*at == '(') {
            compared[++depth] = false;
        } else if (*at == ')' && depth > 0) {
            depth--;
        } else if (strchr("&|?:,", *at)) {
            compared[depth] = false;
        } else if (at[0] == '*' && at[1] == '*') {
            at[0] = '^';
            at[1] = ' ';
        }
    }
    return HB_OK;
}

static hb_formula *new_formula(const char *text, const char *const *variables,
                               const hb_constant *constants)
{
    const size_t variable_count = g_strv_length((char **)variables);
    hb_formula *f = g_new(hb_formula, 1);
    *f = (hb_formula){.parser = mupCreate(muBASETYPE_FLOAT),
                      .values = g_new0(double, variable_count),
                      .numbers = g_new0(double, strlen(text)),
                      .used = g_new(size_t, variable_count),
                      .text = text,
                      .variables = g_strdupv((char **)variables)};
    while (constants[f->constant_count].name)
        f->constant_count++;
    f->constants = g_memdup2(constants, (f->constant_count + 1) * sizeof *constants);
    char letters[256] = "$", *next = letters + 1;
    for (int c = 1; c < 256; c++)
        if (is_in_name((char)c))
            *next++ = (char)c;
    mupDefineNameChars(f->parser, letters);
    mupClearConst(f->parser);
    return f;
}

/* muparser reads a formula only when it first evaluates it. */
static hb_status parse(const compiler *c, const char *text)
{
    muParserHandle_t parser = c->formula->parser;
    mupSetExpr(parser, text);
    mupEval(parser);
    if (!mupError(parser))
        return HB_OK;
    hb_value_reject(c->err, c->key, c->value, "it is not a formula: %s", mupGetErrorMsg(parser));
    return hb_hint(c->err, "round brackets in pairs, * in every product, ^ for powers, and && or "
                           "|| between tests");
}

/* muparser's optimiser, which its C interface cannot turn off, multiplies out (x - 1) / 3 and takes
 * 0.5 && 1 for false. It leaves variables alone, so in the new text each number is one, named
 * $OFFSET. Exponents stay, to keep x^2 a product. */
static char *hide_numbers(hb_formula *f, const char *text)
{
    GString *hidden = g_string_new(NULL);
    bool exponent = false;
    for (const char *at = text; *at;) {
        char *end = (char *)at + MAX(name_length(at), 1);
        const bool number = g_ascii_isdigit(*at) || *at == '.';
        if (number)
            f->numbers[at - text] = g_ascii_strtod(at, &end);
        if (number && !exponent) {
            const size_t start = hidden->len;
            g_string_append_printf(hidden, "$%td", at - text);
            mupDefineVar(f->parser, hidden->str + start, &f->numbers[at - text]);
        } else {
            g_string_append_len(hidden, at, end - at);
        }
        exponent = *at == '^' || (exponent && *at == ' ');
        at = MAX(end, at + 1);
    }
    return g_string_free(hidden, FALSE);
}

hb_status hb_formula_new(const char *key, const hb_value *value, const char *const *variables,
                         hb_constant *constants, hb_formula **formula, hb_error *err)
{
    *formula = NULL;
    /* The limit also keeps muparser's messages within its fixed buffer. */
    if (strlen(value->text) > HB_FORMULA_LENGTH)
        return hb_value_reject(err, key, value, "a formula can have at most %d characters",
                               HB_FORMULA_LENGTH);
    g_autofree char *text = g_strdelimit(g_strdup(value->text), "\t\r\n", ' ');
    g_autoptr(hb_formula) f = new_formula(value->text, variables, constants);
    const compiler c = {key, value, variables, constants, f, err};
    HB_TRY(check_operators(&c, text));
    HB_TRY(bind_names(&c, text));
    HB_TRY(parse(&c, text)); /* So that a message quotes what the user wrote. */
    g_autofree char *hidden = hide_numbers(f, text);
    HB_TRY(parse(&c, hidden));
    *formula = g_steal_pointer(&f);
    return HB_OK;
}

hb_formula *hb_formula_copy(const hb_formula *formula)
{
    hb_error err;
    hb_formula *copy = NULL;
    g_autofree hb_constant *constants =
        g_memdup2(formula->constants, (formula->constant_count + 1) * sizeof(hb_constant));
    const hb_value value = {.kind = HB_TEXT, .text = formula->text};
    if (hb_formula_new("", &value, (const char *const *)formula->variables, constants, &copy,
                       &err) != HB_OK)
        g_error("%s", err.cause);
    return copy;
}

void hb_formula_free(hb_formula *formula)
{
    if (!formula)
        return;
    mupRelease(formula->parser);
    g_free(formula->values);
    g_free(formula->numbers);
    g_free(formula->used);
    g_strfreev(formula->variables);
    g_free(formula->constants);
    g_free(formula);
}

bool hb_formula_uses(const hb_formula *formula, size_t variable)
{
    for (size_t k = 0; k < formula->used_count; k++)
        if (formula->used[k] == variable)
            return true;
    return false;
}

void hb_formula_evaluate(hb_formula *formula, size_t count, const double *const *columns,
                         double *out)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < formula->used_count; k++)
            formula->values[formula->used[k]] = columns[formula->used[k]][i];
        out[i] = mupEval(formula->parser);
    }
}
