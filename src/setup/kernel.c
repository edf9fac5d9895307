#include "setup/kernel.h"

#include <math.h>

#include "setup/kernel_outline.h"

typedef struct {
    hb_config *config;
    size_t dimension;
    bool on_sphere;
    hb_error *err;
} reader;

static void append(hb_kernel_numbers *numbers, double number, const hb_formula *formula)
{
    if (!numbers->formulas)
        numbers->formulas = g_ptr_array_new_with_free_func((GDestroyNotify)hb_formula_release);
    g_ptr_array_add(numbers->formulas, hb_formula_keep(formula));
    numbers->at = g_renew(double, numbers->at, numbers->count + 1);
    numbers->at[numbers->count++] = number;
}

/* Appends a number, a formula, or all those in a list of them. */
static hb_status append_numbers(const reader *r, const char *key, const hb_value *v,
                                const hb_kernel_key *rule, hb_kernel_numbers *numbers)
{
    if (v->kind == HB_LIST && v->items->len > 0 && rule->shape != HB_KEY_ONE) {
        for (size_t i = 0; i < v->items->len; i++)
            HB_TRY(append_numbers(r, key, hb_value_item(v, i), rule, numbers));
        return HB_OK;
    }
    g_autoptr(hb_formula) formula = NULL;
    if (v->kind == HB_TEXT)
        HB_TRY(hb_config_formula(r->config, key, v, (const char *[]){NULL}, &formula, r->err));
    append(numbers, v->number, formula);
    const char *wanted = formula ? NULL : hb_kernel_range_fault(rule->range, v->number);
    if (!wanted)
        return HB_OK;
    hb_value_reject(r->err, key, v, "it must be %s", wanted);
    if (v->kind != HB_GROUP)
        return HB_BAD_INPUT;
    return hb_hint(
        r->err, "to learn it, put the distribution under parameters.NAME and write %s = \"NAME\"",
        rule->name);
}

/* Reads a key of the group `value`, or its fallback. A length falls back on parameters.length. */
static hb_status read_key(const reader *r, const hb_kernel *k, const hb_value *value,
                          const hb_kernel_key *rule, hb_kernel_numbers *numbers)
{
    const char *shared = "parameters.length";
    const hb_value *v = hb_value_member(value, rule->name);
    g_autoptr(hb_value) named =
        !v && g_str_equal(rule->name, "length") && hb_config_has(r->config, shared)
            ? hb_value_new_text("length", hb_config_place(r->config, shared))
            : NULL;
    g_autofree char *key = g_strconcat(k->key, ".", rule->name, NULL);
    numbers->range = rule->range;
    if (v || named)
        HB_TRY(append_numbers(r, key, v ? v : named, rule, numbers));
    else if (isnan(rule->fallback))
        return hb_reject(r->err, k->place, "%s lacks %s, which has no default", k->key, rule->name);
    else
        append(numbers, rule->fallback, NULL);
    if (rule->shape != HB_KEY_PER_AXIS || numbers->count == r->dimension)
        return HB_OK;
    if (numbers->count > 1) {
        hb_value_reject(r->err, key, v, "the points have %zu coordinate%s", r->dimension,
                        r->dimension > 1 ? "s" : "");
        return hb_hint(r->err, "a number for each axis, or one for all");
    }
    while (numbers->count < r->dimension)
        append(numbers, numbers->at[0], numbers->formulas->pdata[0]);
    return HB_OK;
}

static hb_status read_length(const reader *r, hb_kernel *k, const hb_value *value)
{
    HB_TRY(read_key(r, k, value, &(hb_kernel_key){"length", HB_KEY_POSITIVE, NAN, HB_KEY_PER_AXIS},
                    &k->numbers[HB_KERNEL_LENGTH]));
    const hb_value *angle = hb_value_member(value, "angle");
    if (angle && (r->dimension != 2 || r->on_sphere))
        return hb_reject(r->err, angle->place, "%s has an angle, which needs points in a plane",
                         k->key);
    return read_key(r, k, value, &(hb_kernel_key){"angle", HB_KEY_ANY, 0, HB_KEY_ONE},
                    &k->numbers[HB_KERNEL_ANGLE]);
}

static hb_status read_formula(const reader *r, hb_kernel *k, const hb_value *v)
{
    g_autofree char *key = g_strconcat(k->key, ".formula", NULL);
    if (v->kind != HB_TEXT && v->kind != HB_NUMBER)
        return hb_value_reject(r->err, key, v, "it must be a formula in r");
    const char *variables[] = {"r", r->dimension == 1 ? "s" : NULL, "t", NULL};
    HB_TRY(hb_config_formula(r->config, key, v, variables, &k->formula, r->err));
    k->traits.asymmetric = k->traits.drifts =
        hb_formula_uses(k->formula, 1) || hb_formula_uses(k->formula, 2);
    return HB_OK;
}

static hb_status read_matrix(const reader *r, hb_kernel *k, const hb_value *v)
{
    g_autofree char *key = g_strconcat(k->key, ".matrix", NULL);
    if (!v->is_path)
        return hb_value_reject(r->err, key, v, "it must be a path");
    HB_TRY(hb_config_matrix(r->config, v, &k->matrix, r->err));
    if (k->matrix->rows != k->matrix->columns)
        return hb_value_reject(r->err, key, v,
                               "that has %zu rows and %zu columns, and it must be square",
                               k->matrix->rows, k->matrix->columns);
    k->traits.asymmetric = k->traits.drifts = true;
    k->traits.nodes = k->matrix->rows;
    return HB_OK;
}

static hb_status read_type(const reader *r, hb_kernel *k, const hb_value *value)
{
    const hb_kernel_type *type = k->type;
    k->traits = (hb_kernel_traits){
        .is_complex = type->phase != NULL, .must_check = type->indefinite, .drifts = type->drifts};
    if (r->on_sphere && (type->off_sphere || type->in_time))
        return hb_reject(r->err, k->place, "%s is %s, which is not valid on a sphere", k->key,
                         type->name);
    if (type->in_time && r->dimension > 1) {
        hb_reject(r->err, k->place,
                  "%s is %s, a kernel in time, but the points have %zu coordinates", k->key,
                  type->name, r->dimension);
        return hb_hint(r->err, "type = \"exponential\", which has that shape in any dimension");
    }
    if (type == &hb_formula_kernel)
        return read_formula(r, k, hb_value_member(value, "formula"));
    if (type == &hb_matrix_kernel)
        return read_matrix(r, k, hb_value_member(value, "matrix"));
    for (int i = 0; i < HB_KERNEL_KEYS && type->keys[i].name; i++)
        HB_TRY(read_key(r, k, value, &type->keys[i], &k->numbers[i]));
    return type->length != HB_NO_LENGTH ? read_length(r, k, value) : HB_OK;
}

static hb_status adopt(hb_kernel *k, hb_kernel *part, hb_error *err)
{
    g_ptr_array_add(k->parts, part);
    hb_kernel_traits *all = &k->traits, own = part->traits;
    if (all->nodes && own.nodes && all->nodes != own.nodes)
        return hb_reject(err, part->place,
                         "%s has a matrix of %zu rows, but an earlier part has one of %zu",
                         part->key, own.nodes, all->nodes);
    all->is_complex |= own.is_complex;
    all->must_check |= own.must_check;
    all->asymmetric |= own.asymmetric;
    all->varies |= own.varies;
    all->drifts |= own.drifts;
    all->nodes = MAX(all->nodes, own.nodes);
    return HB_OK;
}

static hb_status read_repair(hb_kernel *k, const hb_value *v, hb_error *err)
{
    if (!v)
        return HB_OK;
    for (k->traits.repair = 0; k->traits.repair < HB_REPAIR_COUNT; k->traits.repair++)
        if (v->text && g_ascii_strcasecmp(v->text, hb_repair_names[k->traits.repair]) == 0)
            return HB_OK;
    g_autofree char *key = g_strconcat(k->key, ".repair", NULL);
    return hb_value_reject(err, key, v, "it must be \"clip\", \"flip\" or \"shift\"");
}

static hb_status read_kernel(const reader *r, const char *key, const hb_value *value, int depth,
                             hb_kernel **kernel)
{
    hb_outline outline;
    HB_TRY(hb_outline_of(key, value, depth, &outline, r->err));
    g_autoptr(hb_kernel) k = g_new(hb_kernel, 1);
    *k = (hb_kernel){.key = g_intern_string(key),
                     .place = value ? value->place : hb_config_place(r->config, key),
                     .dimension = r->dimension,
                     .type = outline.type};
    if (outline.type) {
        HB_TRY(read_type(r, k, value));
    } else {
        k->parts = g_ptr_array_new_with_free_func((GDestroyNotify)hb_kernel_free);
        k->is_product = g_str_equal(outline.parts->name, "product");
    }
    for (size_t i = 0; outline.parts && i < outline.parts->items->len; i++) {
        g_autofree char *inner = hb_outline_part_key(key, &outline, i);
        hb_kernel *part = NULL;
        HB_TRY(read_kernel(r, inner, hb_value_item(outline.parts, i), depth + 1, &part));
        HB_TRY(adopt(k, part, r->err));
    }
    HB_TRY(read_key(r, k, value, &(hb_kernel_key){"weight", HB_KEY_NOT_NEGATIVE, 1, HB_KEY_ONE},
                    &k->numbers[HB_KERNEL_WEIGHT]));
    HB_TRY(hb_kernel_settle(k, NULL, r->err));
    HB_TRY(read_repair(k, hb_value_member(value, "repair"), r->err));
    *kernel = g_steal_pointer(&k);
    return HB_OK;
}

hb_status hb_kernel_new(hb_config *config, const char *key, size_t dimension, bool on_sphere,
                        hb_kernel **kernel, hb_error *err)
{
    *kernel = NULL;
    const reader r = {config, dimension, on_sphere, err};
    return read_kernel(&r, key, hb_config_get(config, key), 0, kernel);
}

/* Sets *omitting, which starts as NULL, to the type of the part that has no length. */
static hb_status find_omission(const char *key, const hb_value *value, int depth,
                               const hb_kernel_type **omitting, hb_error *err)
{
    hb_outline outline;
    HB_TRY(hb_outline_of(key, value, depth, &outline, err));
    for (size_t i = 0; outline.parts && i < outline.parts->items->len; i++) {
        g_autofree char *inner = hb_outline_part_key(key, &outline, i);
        HB_TRY(find_omission(inner, hb_value_item(outline.parts, i), depth + 1, omitting, err));
    }
    if (!outline.type || outline.type->length == HB_NO_LENGTH || hb_value_member(value, "length"))
        return HB_OK;
    if (*omitting) {
        hb_reject(err, value->place,
                  "%s has no length, and nor has an earlier part; only one can be left out", key);
        return hb_hint(
            err,
            "give it a number, or length = \"reach\" with a distribution for parameters.reach");
    }
    *omitting = outline.type;
    return HB_OK;
}

hb_status hb_kernel_omits_length(hb_config *config, const char *key, bool *omits, hb_error *err)
{
    const hb_kernel_type *omitting = NULL;
    HB_TRY(find_omission(key, hb_config_get(config, key), 0, &omitting, err));
    *omits = omitting != NULL;
    return HB_OK;
}

bool hb_kernel_omits_relative_length(hb_config *config, const char *key)
{
    hb_error ignored;
    const hb_kernel_type *omitting = NULL;
    find_omission(key, hb_config_get(config, key), 0, &omitting, &ignored);
    return omitting && omitting->length == HB_RELATIVE_LENGTH;
}
