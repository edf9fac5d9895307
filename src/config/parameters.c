/* The `parameters` section, and the formulas that use it. */

#include "config/check.h"
#include "config/store.h"

size_t hb_config_learned(const hb_config *config, const char ***names)
{
    size_t count = 0;
    *names = g_new0(const char *, hb_value_count(config->values) + 1);
    for (size_t i = 0; i < hb_value_count(config->values); i++) {
        const hb_value *v = hb_value_item(config->values, i);
        if (hb_key_inside(v->name, "parameters") && v->kind == HB_GROUP)
            (*names)[count++] = hb_key_leaf(v->name);
    }
    return count;
}

GPtrArray *hb_config_keys_in(const hb_config *config, const char *section)
{
    GPtrArray *keys = g_ptr_array_new();
    for (size_t i = 0; i < hb_value_count(config->values); i++)
        if (hb_key_inside(hb_value_item(config->values, i)->name, section))
            g_ptr_array_add(keys, (char *)hb_value_item(config->values, i)->name);
    return keys;
}

hb_status hb_config_check_parameters_used(const hb_config *config, hb_error *err)
{
    g_autoptr(GPtrArray) unused = hb_config_unused(config);
    for (size_t i = 0; i < unused->len; i++) {
        const char *key = unused->pdata[i], *name = hb_key_inside(key, "parameters");
        if (name) {
            hb_reject(err, hb_config_place(config, key), "nothing uses %s", key);
            return hb_hint(
                err, "write \"%s\" in a formula or for a number of a kernel, or remove it", name);
        }
    }
    return HB_OK;
}

hb_status hb_config_formula(hb_config *config, const char *key, const hb_value *value,
                            const char *const *variables, hb_formula **formula, hb_error *err)
{
    /* The user's parameters, a kernel's default length, and the end of the list. */
    hb_constant constants[HB_MOST_PARAMETERS + 2] = {0}, *next = constants;
    for (size_t i = 0, entry = HB_PRECISIONS; i < hb_value_count(config->values); i++) {
        const hb_value *v = hb_value_item(config->values, i);
        if (hb_key_inside(v->name, "parameters"))
            *next++ = (hb_constant){hb_key_leaf(v->name),
                                    hb_hyperprior_median(hb_hyperprior_from_value(v)),
                                    .entry = v->kind == HB_GROUP ? entry++ : 0};
    }
    const hb_quote quote = hb_value_quote(key, value);
    HB_TRY(hb_formula_new(value->text, &quote, variables, constants, formula, err));
    for (const hb_constant *c = constants; c->name; c++)
        if (c->used)
            hb_config_get(config, hb_key_join("parameters", c->name));
    return HB_OK;
}
