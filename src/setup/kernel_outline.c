#include "setup/kernel_outline.h"

#include "base/words.h"

static const char *const forms[] = {"type", "formula", "matrix", "sum", "product", NULL};

static hb_status suggest(const char *word, GPtrArray *choices, const char *lead, hb_error *err)
{
    const char *nearest = hb_nearest_word(word, (const char *const *)choices->pdata, choices->len);
    g_autofree char *all = g_strjoinv(", ", (char **)choices->pdata);
    return nearest ? hb_hint(err, "%s; %s %s", nearest, lead, all)
                   : hb_hint(err, "%s %s", lead, all);
}

static hb_status find_type(const char *key, const hb_value *name, const hb_kernel_type **type,
                           hb_error *err)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (*type = hb_zoo; *type < hb_zoo + hb_zoo_count; ++*type) {
        if (name->text && g_ascii_strcasecmp(name->text, (*type)->name) == 0)
            return HB_OK;
        g_ptr_array_add(names, (char *)(*type)->name);
    }
    hb_value_reject(err, key, name, "there is no such type of kernel");
    return suggest(name->text ? name->text : "", names, "the types are", err);
}

static hb_status check_keys(const char *key, const hb_value *group, const char *form,
                            const hb_kernel_type *type, bool outermost, hb_error *err)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    for (const char *const *f = forms; *f; f++)
        if (!form || *f == form)
            g_ptr_array_add(known, (char *)*f);
    for (int i = 0; type && i < HB_KERNEL_KEYS && type->keys[i].name; i++)
        g_ptr_array_add(known, (char *)type->keys[i].name);
    if (type && type->length != HB_NO_LENGTH)
        g_ptr_array_add(known, "length");
    if (type && type->length == HB_DISTANCE)
        g_ptr_array_add(known, "angle");
    g_ptr_array_add(known, "weight");
    if (outermost)
        g_ptr_array_add(known, "repair");
    for (size_t i = 0; i < hb_value_count(group); i++) {
        const hb_value *member = hb_value_item(group, i);
        if (g_strv_contains((const char *const *)known->pdata, member->name))
            continue;
        hb_reject(err, member->place, "%s has %.100s, which this %s kernel does not take", key,
                  member->name, type ? type->name : form);
        if (g_str_equal(member->name, "repair"))
            return hb_hint(err,
                           "move it to the outermost kernel, since it acts on the whole matrix");
        return suggest(member->name, known, "it takes", err);
    }
    return HB_OK;
}

static hb_status check_parts(const char *key, const hb_value *parts, int depth, hb_error *err)
{
    if (depth >= HB_KERNEL_DEPTH)
        return hb_reject(err, parts->place, "sums and products of kernels can be at most %d deep",
                         HB_KERNEL_DEPTH);
    if (parts->kind == HB_LIST && parts->items->len > 0 && parts->items->len <= HB_KERNEL_PARTS)
        return HB_OK;
    hb_value_reject(err, key, parts, "it must be a list of 1 to %d kernels", HB_KERNEL_PARTS);
    return hb_hint(err, "%s = ({ type = \"rbf\"; length = 1; }, { type = \"linear\"; });",
                   parts->name);
}

hb_status hb_outline_of(const char *key, const hb_value *value, int depth, hb_outline *outline,
                        hb_error *err)
{
    *outline = (hb_outline){.type = hb_zoo};
    if (!value || value->kind != HB_GROUP)
        return value ? find_type(key, value, &outline->type, err) : HB_OK;
    const char *form = NULL;
    for (const char *const *f = forms; *f; f++) {
        if (form && hb_value_member(value, *f)) {
            hb_reject(err, hb_value_member(value, *f)->place, "%s has both %s and %s", key, form,
                      *f);
            return hb_hint(err, "keep one, or make them the parts of a sum or a product");
        }
        form = hb_value_member(value, *f) ? *f : form;
    }
    if (form) {
        const hb_value *member = hb_value_member(value, form);
        g_autofree char *inner = g_strconcat(key, ".", form, NULL);
        if (g_str_equal(form, "type")) {
            HB_TRY(find_type(inner, member, &outline->type, err));
        } else if (g_str_equal(form, "formula") || g_str_equal(form, "matrix")) {
            outline->type = *form == 'f' ? &hb_formula_kernel : &hb_matrix_kernel;
        } else {
            HB_TRY(check_parts(inner, member, depth, err));
            *outline = (hb_outline){.parts = member};
        }
    }
    return check_keys(key, value, form, outline->type, depth == 0, err);
}

char *hb_outline_part_key(const char *key, const hb_outline *outline, size_t i)
{
    return g_strdup_printf("%s.%s[%zu]", key, outline->parts->name, i + 1);
}
