#include "config/axes.h"

static void free_axis(void *data)
{
    hb_sweep_axis *axis = data;
    g_ptr_array_unref(axis->steps);
    g_ptr_array_unref(axis->layers);
    g_array_unref(axis->varied);
    g_free(axis);
}

static hb_sweep_axis *add_axis(GPtrArray *axes, hb_value *source)
{
    hb_sweep_axis *axis = g_new(hb_sweep_axis, 1);
    *axis = (hb_sweep_axis){source, NULL, g_ptr_array_new(),
                            g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                            hb_layer_new()};
    g_ptr_array_add(axes, axis);
    return axis;
}

static hb_status read_case(hb_value *settings, const char *folder, GArray *layer, hb_error *err)
{
    const hb_value *name = hb_value_member(settings, "name");
    if (!name || !name->text || !*name->text) {
        hb_value_reject(err, "a case of the sweep", settings, "it needs a name");
        return hb_hint(err, "{ name = \"few\"; sampler = { draws = 100; }; }");
    }
    for (size_t i = 0; i < settings->items->len; i++) {
        hb_value *member = settings->items->pdata[i];
        if (member != name)
            HB_TRY(hb_layer_add(layer, member->name, member, folder, err));
    }
    return HB_OK;
}

static hb_status note_varied(hb_sweep_axis *axis, const GArray *layer, hb_error *err)
{
    for (size_t i = 0; i < layer->len; i++) {
        const hb_assignment *a = &g_array_index(layer, hb_assignment, i);
        if (a->setting->type == HB_SETTING_SWEEP) {
            hb_reject(err, a->value->place, "a sweep cannot hold another sweep");
            return hb_hint(err, "add its axes to the outer sweep, which runs every combination");
        }
        bool known = false;
        for (size_t j = 0; j < axis->varied->len && !known; j++) {
            const hb_assignment *b = &g_array_index(axis->varied, hb_assignment, j);
            known = a->key == b->key && a->member == b->member;
        }
        if (!known)
            HB_TRY(hb_layer_append(axis->varied, a, err));
    }
    return HB_OK;
}

static hb_status read_steps(hb_sweep_axis *axis, hb_value *list, const char *folder, hb_error *err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < list->items->len; i++) {
        hb_value *item = list->items->pdata[i];
        GArray *layer = hb_layer_new();
        g_ptr_array_add(axis->layers, layer);
        HB_TRY(axis->key ? hb_layer_add(layer, axis->key, item, folder, err)
                         : read_case(item, folder, layer, err));
        HB_TRY(note_varied(axis, layer, err));
        hb_value *step = axis->key ? item : hb_value_member(item, "name");
        if (!g_hash_table_add(seen, hb_value_format(step)))
            return hb_value_reject(err, axis->key ? axis->key : "the name of a case", step,
                                   "the sweep has that already");
        g_ptr_array_add(axis->steps, step);
    }
    return HB_OK;
}

static hb_status read_axis(hb_sweep_axis *axis, const char *folder, hb_error *err)
{
    const hb_value *key = hb_value_member(axis->source, "key");
    hb_value *list = hb_value_member(axis->source, key ? "values" : "cases");
    if (!list || list->kind != HB_LIST || list->items->len == 0 ||
        hb_value_count(axis->source) != (key ? 2 : 1) ||
        (key && (key->kind != HB_TEXT || !*key->text))) {
        hb_value_reject(err, "an axis of the sweep", axis->source,
                        "it must hold a key and a list of values, or only a list of cases");
        return hb_hint(err, "{ key = \"domain.points\"; values = [32, 128]; } or "
                            "{ cases = ({ name = \"a\"; seed = 2; }, ...); }");
    }
    axis->key = key ? key->text : NULL;
    return read_steps(axis, list, folder, err);
}

static hb_status check_apart(const hb_sweep_axis *earlier, const hb_sweep_axis *axis, hb_error *err)
{
    for (size_t i = 0; i < axis->varied->len; i++) {
        const hb_assignment *a = &g_array_index(axis->varied, hb_assignment, i);
        const hb_assignment *b = hb_layer_clash(earlier->varied, a);
        if (b) {
            hb_reject(err, a->value->place, "this axis varies %s, but an earlier one varies %s",
                      hb_assignment_key(a), hb_assignment_key(b));
            return hb_hint(err, "join the two, since one would undo the other");
        }
    }
    return HB_OK;
}

hb_status hb_axes_read(hb_value *sweep, const char *folder, GPtrArray **axes, hb_error *err)
{
    *axes = g_ptr_array_new_with_free_func(free_axis);
    size_t cases = 1;
    /* A lone axis needs no list around it. */
    const bool lone = sweep->kind != HB_LIST;
    for (size_t i = 0; i < (lone ? 1 : sweep->items->len); i++) {
        hb_sweep_axis *axis = add_axis(*axes, lone ? sweep : sweep->items->pdata[i]);
        HB_TRY(read_axis(axis, folder, err));
        for (size_t j = 0; j < i; j++)
            HB_TRY(check_apart((*axes)->pdata[j], axis, err));
        cases *= axis->steps->len;
        if (cases > HB_MOST_CASES) {
            hb_reject(err, axis->source->place, "the sweep has over %d cases", HB_MOST_CASES);
            return hb_hint(err, "fewer values: the axes are run in every combination");
        }
    }
    return HB_OK;
}

hb_status hb_axes_pin(hb_value *sweep, const hb_assignment *set, hb_error *err)
{
    g_autoptr(GPtrArray) axes = NULL;
    HB_TRY(hb_axes_read(sweep, NULL, &axes, err));
    for (size_t i = 0; i < axes->len; i++) {
        const hb_sweep_axis *axis = axes->pdata[i];
        const hb_assignment *varied = hb_layer_clash(axis->varied, set);
        if (!varied)
            continue;
        const hb_place place = set->value->place;
        if (axis->key != hb_assignment_key(varied) || varied->member != set->member) {
            hb_reject(err, place, "the sweep sets %s too, which would undo this",
                      hb_assignment_key(varied));
            return hb_hint(err, "change the sweep, or turn it off with --set 'sweep=[]'");
        }
        hb_value *values = hb_value_new(HB_LIST, place);
        g_ptr_array_add(values->items, hb_value_copy(set->value));
        hb_value_put(axis->source, "key", hb_value_new_text(hb_assignment_key(set), place));
        hb_value_put(axis->source, "values", values);
    }
    return HB_OK;
}
