#include "store/summary_json.h"

#include "store/frame_files.h"

#define HINT_LEAD "\ntry: "
#define TRY_KEY(call)                     \
    do {                                  \
        const char *const wrong = (call); \
        if (wrong)                        \
            return wrong;                 \
    } while (0)

static const hb_json_member run_members[] = {
    HB_JSON_NAMED(hb_result, name, TEXT),
    HB_JSON_NAMED(hb_result, seed, INTEGER),
    HB_JSON_NAMED(hb_result, method, TEXT),
    HB_JSON_NAMED(hb_result, backend, TEXT),
    HB_JSON_NAMED(hb_result, backend_reason, OPTIONAL_TEXT),
    HB_JSON_NAMED(hb_result, unknowns, COUNT),
    HB_JSON_NAMED(hb_result, observations, COUNT),
    HB_JSON_NAMED(hb_result, chains, COUNT),
    HB_JSON_NAMED(hb_result, draws, COUNT),
    HB_JSON_NAMED(hb_result, credibility, REAL),
    HB_JSON_NAMED(hb_result, data_in_domain, FLAG),
    HB_JSON_NAMED(hb_result, omits_covariates, OPTIONAL_FLAG),
    HB_JSON_NAMED(hb_result, on_sphere, FLAG),
    HB_JSON_NAMED(hb_result, log_evidence, OPTIONAL_REAL),
    HB_JSON_NAMED(hb_result, interpolation_error, OPTIONAL_REAL),
    {0},
};

static const hb_json_member field_members[] = {
    HB_JSON_NAMED(hb_result, rmse, OPTIONAL_REAL),
    HB_JSON_NAMED(hb_result, coverage, OPTIONAL_REAL),
    HB_JSON_KEYED("rhat", hb_result, field_rhat, OPTIONAL_REAL),
    HB_JSON_KEYED("ess", hb_result, field_ess, OPTIONAL_REAL),
    {0},
};

static const hb_json_member held_out_members[] = {
    HB_JSON_KEYED("rmse", hb_result, held_out_rmse, OPTIONAL_REAL),
    HB_JSON_KEYED("coverage", hb_result, held_out_coverage, OPTIONAL_REAL),
    {0},
};

static const hb_json_member predicted_members[] = {
    HB_JSON_KEYED("rmse", hb_result, predicted_rmse, OPTIONAL_REAL),
    HB_JSON_KEYED("coverage", hb_result, predicted_coverage, OPTIONAL_REAL),
    {0},
};

static const hb_json_member seconds_members[] = {
    HB_JSON_KEYED("setup", hb_result, seconds.setup, REAL),
    HB_JSON_KEYED("sampling", hb_result, seconds.sampling, REAL),
    HB_JSON_KEYED("summaries", hb_result, seconds.summaries, REAL),
    HB_JSON_KEYED("output", hb_result, seconds.output, REAL),
    {0},
};

static const hb_json_member parameter_members[] = {
    HB_JSON_NAMED(hb_parameter, mean, REAL),     HB_JSON_NAMED(hb_parameter, sd, REAL),
    HB_JSON_NAMED(hb_parameter, q05, REAL),      HB_JSON_NAMED(hb_parameter, q50, REAL),
    HB_JSON_NAMED(hb_parameter, q95, REAL),      HB_JSON_NAMED(hb_parameter, mcse_mean, REAL),
    HB_JSON_NAMED(hb_parameter, ess_bulk, REAL), HB_JSON_NAMED(hb_parameter, ess_tail, REAL),
    HB_JSON_NAMED(hb_parameter, rhat, REAL),     HB_JSON_NAMED(hb_parameter, lag1, REAL),
    HB_JSON_NAMED(hb_parameter, lag20, REAL),    HB_JSON_NAMED(hb_parameter, truth, OPTIONAL_REAL),
    HB_JSON_NAMED(hb_parameter, learned, FLAG),  {0},
};

static const hb_json_member coefficient_members[] = {
    HB_JSON_NAMED(hb_coefficient, mean, REAL),
    HB_JSON_NAMED(hb_coefficient, sd, REAL),
    HB_JSON_NAMED(hb_coefficient, lower, REAL),
    HB_JSON_NAMED(hb_coefficient, upper, REAL),
    {0},
};

/* A prior is spelt as in a config file. */
static json_t *pack_prior(const hb_hyperprior *prior)
{
    const hb_family_words *words = &hb_families[prior->family];
    return json_pack("{s:s, s:o, s:o}", "distribution", words->name, words->a,
                     hb_json_real(prior->a), words->b, hb_json_real(prior->b));
}

static const char *unpack_prior(json_t *object, hb_hyperprior *prior)
{
    const char *name = json_string_value(json_object_get(object, "distribution"));
    for (prior->family = HB_KNOWN + 1; prior->family < HB_FAMILY_COUNT; prior->family++) {
        const hb_family_words *words = &hb_families[prior->family];
        if (g_strcmp0(name, words->name) == 0 &&
            json_unpack(object, "{s:F, s:F}", words->a, &prior->a, words->b, &prior->b) == 0)
            return NULL;
    }
    return "prior";
}

static void pack_scores(json_t *summary, const char *key, const hb_json_member *members,
                        const hb_result *result)
{
    g_autoptr(json_t) scores = hb_json_pack(json_object(), members, result);
    if (json_object_size(scores) > 0)
        json_object_set(summary, key, scores);
}

static void pack_estimates(json_t *summary, const hb_result *result)
{
    json_t *parameters = hb_json_set(summary, "parameters", json_object());
    for (size_t i = 0; i < result->parameter_count; i++) {
        const hb_parameter *p = &result->parameters[i];
        json_t *object = hb_json_set(parameters, p->name, json_object());
        hb_json_set(hb_json_pack(object, parameter_members, p), "prior", pack_prior(&p->prior));
    }
    json_t *coefficients = hb_json_set(summary, "coefficients", json_object());
    for (size_t i = 0; i < result->coefficient_count; i++) {
        const hb_coefficient *c = &result->coefficients[i];
        hb_json_pack(hb_json_set(coefficients, c->name, json_object()), coefficient_members, c);
    }
    pack_scores(summary, "field", field_members, result);
    pack_scores(summary, "leave_one_out", held_out_members, result);
    pack_scores(summary, "predictions", predicted_members, result);
}

static const char *unpack_estimates(json_t *summary, hb_result *result)
{
    json_t *parameters = json_object_get(summary, "parameters"), *object;
    json_t *coefficients = json_object_get(summary, "coefficients");
    if (!json_is_object(parameters))
        return "parameters";
    const char *name;
    result->parameters = g_new0(hb_parameter, json_object_size(parameters));
    json_object_foreach(parameters, name, object)
    {
        hb_parameter *p = &result->parameters[result->parameter_count++];
        p->name = g_strdup(name);
        TRY_KEY(hb_json_unpack(object, parameter_members, p));
        TRY_KEY(unpack_prior(json_object_get(object, "prior"), &p->prior));
    }
    result->coefficients = g_new0(hb_coefficient, json_object_size(coefficients));
    json_object_foreach(coefficients, name, object)
    {
        hb_coefficient *c = &result->coefficients[result->coefficient_count++];
        c->name = g_strdup(name);
        TRY_KEY(hb_json_unpack(object, coefficient_members, c));
    }
    TRY_KEY(hb_json_unpack(json_object_get(summary, "leave_one_out"), held_out_members, result));
    TRY_KEY(hb_json_unpack(json_object_get(summary, "predictions"), predicted_members, result));
    return hb_json_unpack(json_object_get(summary, "field"), field_members, result);
}

void hb_remarks_pack(json_t *summary, const hb_result *result)
{
    json_t *warnings = hb_json_set(summary, "warnings", json_array());
    for (guint i = 0; i < result->warnings->len; i++) {
        const hb_warning *w = &g_array_index(result->warnings, hb_warning, i);
        g_autofree char *text = g_strconcat(w->cause, w->hint ? HINT_LEAD : NULL, w->hint, NULL);
        json_array_append_new(warnings, hb_json_text(text));
    }
    hb_json_set(summary, "notes", hb_texts_pack(result->notes));
}

const char *hb_remarks_unpack(json_t *summary, hb_result *result)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    if (!hb_texts_unpack(json_object_get(summary, "warnings"), warnings))
        return "warnings";
    for (guint i = 0; i < warnings->len; i++) {
        g_auto(GStrv) parts = g_strsplit(warnings->pdata[i], HINT_LEAD, 2);
        if (parts[0])
            hb_result_warn(result, parts[1], "%s", parts[0]);
    }
    return hb_texts_unpack(json_object_get(summary, "notes"), result->notes) ? NULL : "notes";
}

static void pack_shapes(json_t *summary, hb_result *result)
{
    json_t *points = hb_json_set(summary, "points", json_array());
    for (size_t axis = 0; axis < result->dimension; axis++)
        json_array_append_new(points, json_integer(result->points[axis]));
    json_t *tables = hb_json_set(summary, "tables", json_object());
    for (const hb_frame_file *file = hb_frame_files; file->name; file++) {
        const hb_frame *frame = hb_frame_of(result, file);
        if (frame->count > 0)
            hb_json_set(tables, file->name, hb_shape_pack(frame));
    }
}

static const char *unpack_shapes(json_t *summary, hb_result *result)
{
    const json_t *points = json_object_get(summary, "points");
    result->dimension = json_array_size(points);
    if (result->dimension < 1 || result->dimension > G_N_ELEMENTS(result->points))
        return "points";
    for (size_t axis = 0; axis < result->dimension; axis++)
        result->points[axis] = json_integer_value(json_array_get(points, axis));
    for (const hb_frame_file *file = hb_frame_files; file->name; file++) {
        const json_t *table = json_object_get(json_object_get(summary, "tables"), file->name);
        if (!hb_shape_unpack(table, hb_frame_of(result, file)))
            return "columns";
    }
    return NULL;
}

json_t *hb_summary_pack(hb_result *result)
{
    json_t *summary = hb_json_pack(hb_seal_new(), run_members, result);
    pack_estimates(summary, result);
    hb_remarks_pack(summary, result);
    hb_json_set(summary, "seconds", hb_json_pack(json_object(), seconds_members, result));
    pack_shapes(summary, result);
    return summary;
}

const char *hb_summary_unpack(json_t *summary, hb_result *result)
{
    TRY_KEY(hb_json_unpack(summary, run_members, result));
    TRY_KEY(unpack_estimates(summary, result));
    TRY_KEY(hb_remarks_unpack(summary, result));
    TRY_KEY(hb_json_unpack(json_object_get(summary, "seconds"), seconds_members, result));
    return unpack_shapes(summary, result);
}
