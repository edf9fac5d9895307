#include "config/sweep.h"

#include <math.h>
#include <string.h>

#include "config/axes.h"
#include "config/store.h"

enum { LONGEST_PART = 40, LONGEST_FOLDER = 120 };

static void add_label(GArray *labels, const char *key, const hb_value *v)
{
    g_autofree char *text = !v ? g_strdup("") : v->text ? g_strdup(v->text) : hb_value_format(v);
    const hb_label label = {g_intern_string(key), g_intern_string(text), v ? v->number : NAN};
    g_array_append_val(labels, label);
}

/* The labels of the `ordinal`-th axis of named cases. */
static void add_case_labels(GArray *labels, const hb_sweep_axis *axis, int ordinal,
                            const hb_value *name, const hb_config *config)
{
    g_autofree char *key = ordinal > 1 ? g_strdup_printf("name%d", ordinal) : g_strdup("name");
    add_label(labels, key, name);
    for (size_t i = 0; i < axis->varied->len; i++) {
        const hb_assignment *a = &g_array_index(axis->varied, hb_assignment, i);
        const hb_value *v = hb_config_peek(config, a->key);
        add_label(labels, hb_assignment_key(a), a->member ? hb_value_member(v, a->member) : v);
    }
}

/* Appends the words and numbers of a value, with a dash before each. */
static void append_words(GString *part, const hb_value *v)
{
    for (size_t i = 0; v->items && i < v->items->len; i++)
        append_words(part, hb_value_item(v, i));
    if (v->items)
        return;
    if (v->number < 0)
        g_string_append(part, part->len > 0 ? "-minus" : "minus");
    bool gap = true;
    for (const char *c = v->is_path ? strrchr(v->text, '/') : v->text; *c; c++) {
        const bool safe =
            g_ascii_isalnum(*c) || (!gap && (*c == '_' || (*c == '.' && g_ascii_isdigit(c[1]))));
        if (safe)
            g_string_append_printf(part, "%s%c", gap && part->len > 0 ? "-" : "", *c);
        gap = !safe;
    }
}

static void append_part(GString *folder, const hb_sweep_axis *axis, const hb_value *step)
{
    g_autoptr(GString) part = g_string_new(axis->key ? hb_key_leaf(axis->key) : NULL);
    append_words(part, step);
    g_string_append_printf(folder, "%s%.*s", folder->len > 0 ? "_" : "", LONGEST_PART,
                           part->len > 0 ? part->str : "case");
    g_string_truncate(folder, LONGEST_FOLDER);
}

static char *claim_folder(const char *wish, size_t number, GHashTable *taken)
{
    char *folder = g_strdup(wish);
    while (!g_hash_table_add(taken, g_ascii_strdown(folder, -1))) {
        g_free(folder);
        folder = g_strdup_printf("%s-%zu", wish, number++);
    }
    return folder;
}

/* The step along an axis of the case at `index`. */
static size_t step_of(const GPtrArray *axes, size_t axis, size_t index)
{
    for (size_t later = axis + 1; later < axes->len; later++)
        index /= ((const hb_sweep_axis *)axes->pdata[later])->steps->len;
    return index % ((const hb_sweep_axis *)axes->pdata[axis])->steps->len;
}

static void name_case(hb_sweep *sweep, size_t index, const GPtrArray *axes, GHashTable *taken)
{
    hb_case *c = &sweep->cases[index];
    g_autoptr(GString) folder = g_string_new(NULL);
    GArray *labels = g_array_new(TRUE, FALSE, sizeof(hb_label));
    int named_axes = 0;
    for (size_t a = 0; a < axes->len; a++) {
        const hb_sweep_axis *axis = axes->pdata[a];
        const hb_value *step = axis->steps->pdata[step_of(axes, a, index)];
        append_part(folder, axis, step);
        if (axis->key)
            add_label(labels, axis->key, step);
        else
            add_case_labels(labels, axis, ++named_axes, step, c->config);
    }
    c->folder = claim_folder(folder->str, index + 1, taken);
    sweep->label_count = labels->len;
    c->labels = (hb_label *)g_array_free(labels, FALSE);
}

hb_status hb_sweep_expand(const hb_config *config, hb_sweep **sweep, hb_error *err)
{
    *sweep = NULL;
    g_autoptr(hb_config) base = hb_config_copy(config);
    g_autoptr(hb_value) source = hb_value_copy(hb_config_peek(base, "sweep"));
    g_ptr_array_remove(base->values->items, hb_config_peek(base, "sweep"));
    g_autoptr(GPtrArray) axes = NULL;
    HB_TRY(hb_axes_read(source, NULL, &axes, err));

    g_autoptr(hb_sweep) all = g_new0(hb_sweep, 1);
    all->count = 1;
    for (size_t a = 0; a < axes->len; a++)
        all->count *= ((const hb_sweep_axis *)axes->pdata[a])->steps->len;
    all->cases = g_new0(hb_case, all->count);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(taken, g_strdup("figures"));

    for (size_t i = 0; i < all->count; i++) {
        hb_config *own = all->cases[i].config = hb_config_copy(base);
        for (size_t a = 0; a < axes->len; a++) {
            const hb_sweep_axis *axis = axes->pdata[a];
            hb_config_lay(own, axis->layers->pdata[step_of(axes, a, i)]);
        }
        HB_TRY(hb_config_check(own, err));
        name_case(all, i, axes, taken);
    }
    *sweep = g_steal_pointer(&all);
    return HB_OK;
}

void hb_sweep_free(hb_sweep *sweep)
{
    if (!sweep)
        return;
    for (size_t i = 0; i < sweep->count; i++) {
        g_free(sweep->cases[i].folder);
        hb_config_free(sweep->cases[i].config);
        g_free(sweep->cases[i].labels);
    }
    g_free(sweep->cases);
    g_free(sweep);
}
