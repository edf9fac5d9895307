#include "base/formula.h"

#include <math.h>
#include <muParserDLL.h>
#include <stdlib.h>
#include <string.h>

#include "base/words.h"

/* One thread uses a parser at a time. */
typedef struct {
    muParserHandle_t handle;
    double *values;  /* Where it reads each variable, and then each constant. */
    double *numbers; /* Likewise each number, at its offset in the text. */
} parser;

struct hb_formula {
    const char *text;
    hb_quote quote;
    char **variables;
    hb_constant *constants;
    size_t variable_count;
    size_t *used; /* The variables that appear. */
    size_t used_count;
    GPtrArray *idle; /* Parsers that no thread is using. */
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
    const hb_quote *quote;
    const char *const *variables;
    hb_constant *constants;
    bool *appears; /* Of each variable. */
    parser *parser;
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
    hb_reject_quoted(c->err, c->quote, "%.100s is not a name it can use", name);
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
        hb_reject_quoted(c->err, c->quote, "%.100s is not a function", name);
        return hb_hint(c->err, "%s * (...) for a product, or one of %s", name, names);
    }
    if (f->unary)
        mupDefineFun1(c->parser->handle, name, f->unary, true);
    if (f->binary)
        mupDefineFun2(c->parser->handle, name, f->binary, true);
    return HB_OK;
}

static hb_status bind_name(const compiler *c, const char *name, double *number)
{
    parser *p = c->parser;
    size_t v = 0;
    while (c->variables[v] && !g_str_equal(c->variables[v], name))
        v++;
    hb_constant *constant = c->constants;
    while (constant->name && !g_str_equal(constant->name, name))
        constant++;

    if (c->variables[v] && constant->name) {
        hb_reject_quoted(c->err, c->quote, "%s is both a column and a parameter", name);
        return hb_hint(c->err, "another name for parameters.%s", name);
    }
    if (c->variables[v]) {
        c->appears[v] = true;
        mupDefineVar(p->handle, name, &p->values[v]);
    } else if (constant->name) {
        constant->used = true;
        mupDefineVar(p->handle, name, &p->values[v + (constant - c->constants)]);
    } else if (g_str_equal(name, "pi")) {
        *number = G_PI;
        mupDefineVar(p->handle, name, number);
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
        double *number = &c->parser->numbers[at - text];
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
                hb_reject_quoted(c->err, c->quote, "comparisons cannot be chained");
                return hb_hint(c->err, "a < x && x < b, with brackets around each test in a sum");
            }
            compared[depth] = true;
            at += at[1] == '=';
        } else if (*at == '=') {
            hb_reject_quoted(c->err, c->quote, "a formula cannot have a single =");
            return hb_hint(c->err, "==, <= or >= to compare");
        } else if (*at == ',' && depth == 0) {
            hb_reject_quoted(c->err, c->quote, "it has a comma outside a function");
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

/* muparser reads a formula only when it first evaluates it. */
static hb_status parse(const compiler *c, const char *text)
{
    muParserHandle_t handle = c->parser->handle;
    mupSetExpr(handle, text);
    mupEval(handle);
    if (!mupError(handle))
        return HB_OK;
    hb_reject_quoted(c->err, c->quote, "it is not a formula: %s", mupGetErrorMsg(handle));
    return hb_hint(c->err, "round brackets in pairs, * in every product, ^ for powers, and && or "
                           "|| between tests");
}

/* muparser's optimiser, which its C interface cannot turn off, multiplies out (x - 1) / 3 and takes
 * 0.5 && 1 for false. It leaves variables alone, so in the new text each number is one, named
 * $OFFSET. Exponents stay, to keep x^2 a product. */
static char *hide_numbers(const parser *p, const char *text)
{
    GString *hidden = g_string_new(NULL);
    bool exponent = false;
    for (const char *at = text; *at;) {
        char *end = (char *)at + MAX(name_length(at), 1);
        const bool number = g_ascii_isdigit(*at) || *at == '.';
        if (number)
            p->numbers[at - text] = g_ascii_strtod(at, &end);
        if (number && !exponent) {
            const size_t start = hidden->len;
            g_string_append_printf(hidden, "$%td", at - text);
            mupDefineVar(p->handle, hidden->str + start, &p->numbers[at - text]);
        } else {
            g_string_append_len(hidden, at, end - at);
        }
        exponent = *at == '^' || (exponent && *at == ' ');
        at = MAX(end, at + 1);
    }
    return g_string_free(hidden, FALSE);
}

static void free_parser(parser *p)
{
    mupRelease(p->handle);
    g_free(p->values);
    g_free(p->numbers);
    g_free(p);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(parser, free_parser)

static size_t count_constants(const hb_constant *constants)
{
    size_t count = 0;
    while (constants[count].name)
        count++;
    return count;
}

static void put_idle(const hb_formula *f, parser *p)
{
#pragma omp critical(idle_parsers)
    g_ptr_array_add(f->idle, p);
}

/* NULL if there is none. */
static parser *take_idle(const hb_formula *f)
{
    parser *p;
#pragma omp critical(idle_parsers)
    p = f->idle->len ? g_ptr_array_steal_index_fast(f->idle, f->idle->len - 1) : NULL;
    return p;
}

/* Adds an idle parser, and marks the constants and variables that appear. */
// NOLINTNEXTLINE(readability-non-const-parameter): the compiler writes to it.
static hb_status add_parser(const hb_formula *f, hb_constant *constants, bool *appears,
                            hb_error *err)
{
    g_autoptr(parser) p = g_new(parser, 1);
    *p = (parser){mupCreate(muBASETYPE_FLOAT),
                  g_new0(double, f->variable_count + count_constants(constants) + 1),
                  g_new0(double, strlen(f->text) + 1)};
    char letters[256] = "$", *next = letters + 1;
    for (int c = 1; c < 256; c++)
        if (is_in_name((char)c))
            *next++ = (char)c;
    mupDefineNameChars(p->handle, letters);
    mupClearConst(p->handle);
    g_autofree char *text = g_strdelimit(g_strdup(f->text), "\t\r\n", ' ');
    const compiler c = {&f->quote, (const char *const *)f->variables, constants, appears, p, err};
    HB_TRY(check_operators(&c, text));
    HB_TRY(bind_names(&c, text));
    HB_TRY(parse(&c, text)); /* So that a message quotes what the user wrote. */
    g_autofree char *hidden = hide_numbers(p, text);
    HB_TRY(parse(&c, hidden));
    put_idle(f, g_steal_pointer(&p));
    return HB_OK;
}

static hb_constant *copy_constants(const hb_constant *constants)
{
    return g_memdup2(constants, (count_constants(constants) + 1) * sizeof *constants);
}

hb_status hb_formula_new(const char *text, const hb_quote *quote, const char *const *variables,
                         hb_constant *constants, hb_formula **formula, hb_error *err)
{
    *formula = NULL;
    /* The limit also keeps muparser's messages within its fixed buffer. */
    if (strlen(text) > HB_FORMULA_LENGTH)
        return hb_reject_quoted(err, quote, "a formula can have at most %d characters",
                                HB_FORMULA_LENGTH);
    const size_t count = g_strv_length((char **)variables);
    g_autoptr(hb_formula) f = g_atomic_rc_box_new(hb_formula);
    *f = (hb_formula){text,
                      *quote,
                      g_strdupv((char **)variables),
                      .variable_count = count,
                      .used = g_new(size_t, count),
                      .idle = g_ptr_array_new_with_free_func((GDestroyNotify)free_parser)};
    g_autofree bool *appears = g_new0(bool, count + 1);
    HB_TRY(add_parser(f, constants, appears, err));
    f->constants = copy_constants(constants);
    for (size_t v = 0; v < count; v++)
        if (appears[v])
            f->used[f->used_count++] = v;
    *formula = g_steal_pointer(&f);
    return HB_OK;
}

hb_formula *hb_formula_keep(const hb_formula *formula)
{
    return formula ? g_atomic_rc_box_acquire((hb_formula *)formula) : NULL;
}

static void destroy(void *box)
{
    hb_formula *f = box;
    g_ptr_array_unref(f->idle);
    g_free(f->used);
    g_strfreev(f->variables);
    g_free(f->constants);
}

void hb_formula_release(hb_formula *formula)
{
    if (formula)
        g_atomic_rc_box_release_full(formula, destroy);
}

const hb_quote *hb_formula_quote(const hb_formula *formula)
{
    return &formula->quote;
}

bool hb_formula_uses(const hb_formula *formula, size_t variable)
{
    for (size_t k = 0; k < formula->used_count; k++)
        if (formula->used[k] == variable)
            return true;
    return false;
}

const char *hb_formula_learned(const hb_formula *formula)
{
    for (const hb_constant *c = formula ? formula->constants : NULL; c && c->name; c++)
        if (c->used && c->entry)
            return c->name;
    return NULL;
}

static parser *take_parser(const hb_formula *f)
{
    parser *p;
    while (!(p = take_idle(f))) {
        g_autofree hb_constant *constants = copy_constants(f->constants);
        g_autofree bool *appears = g_new(bool, f->variable_count + 1);
        hb_error err;
        if (add_parser(f, constants, appears, &err) != HB_OK)
            g_error("%s", err.cause); /* It was compiled once already. */
    }
    return p;
}

void hb_formula_evaluate(const hb_formula *formula, const double *theta, size_t count,
                         const double *const *columns, double *out)
{
    parser *p = take_parser(formula);
    double *next = p->values + formula->variable_count;
    for (const hb_constant *c = formula->constants; c->name; c++)
        *next++ = theta && c->used && c->entry ? theta[c->entry] : c->value;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < formula->used_count; k++)
            p->values[formula->used[k]] = columns[formula->used[k]][i];
        out[i] = mupEval(p->handle);
    }
    put_idle(formula, p);
}
