#include "result/parameter.h"

#define STATISTIC(member) .key = #member, .offset = offsetof(hb_parameter, member)

static const struct {
    const char *key;
    size_t offset;
} statistics[] = {{STATISTIC(mean)},     {STATISTIC(sd)},       {STATISTIC(q05)},
                  {STATISTIC(q50)},      {STATISTIC(q95)},      {STATISTIC(mcse_mean)},
                  {STATISTIC(ess_bulk)}, {STATISTIC(ess_tail)}, {STATISTIC(rhat)},
                  {STATISTIC(lag1)},     {STATISTIC(lag20)}};

static double *statistic(hb_parameter *p, size_t s)
{
    return (double *)((char *)p + statistics[s].offset);
}

/* The prior is spelt as in a config file. */
static json_t *describe(hb_parameter p)
{
    json_t *facts = json_object();
    for (size_t s = 0; s < G_N_ELEMENTS(statistics); s++)
        hb_json_put(facts, statistics[s].key, hb_json_real(*statistic(&p, s)));
    hb_json_put(facts, "truth", hb_json_optional(p.truth));
    hb_json_put(facts, "learned", json_boolean(p.learned));
    const hb_family_words *words = &hb_families[p.prior.family];
    hb_json_put(facts, "prior",
                json_pack("{s:s, s:o, s:o}", "distribution", words->name, words->a,
                          hb_json_real(p.prior.a), words->b, hb_json_real(p.prior.b)));
    return facts;
}

void hb_result_set_parameters(hb_result *result, size_t count, const hb_parameter *parameters)
{
    const size_t draws = hb_fact_count(result, "draws");
    const size_t rows = count ? hb_fact_count(result, "chains") * draws : 0;
    double *chain = g_new(double, rows), *draw = g_new(double, rows);
    for (size_t c = 0, i = 0; i < rows; c++)
        for (size_t d = 0; d < draws; d++, i++) {
            chain[i] = c + 1;
            draw[i] = d + 1;
        }
    hb_frame *table = hb_result_add(result, "draws", (hb_frame){.rows = rows});
    hb_frame_add(table, "chain", chain);
    hb_frame_add(table, "draw", draw);
    json_t *facts = hb_fact_set(result, "parameters", json_object());
    for (const hb_parameter *p = parameters; p < parameters + count; p++) {
        hb_json_add(facts, p->name, describe(*p));
        hb_frame_add(table, p->name, p->draws);
    }
}

size_t hb_parameter_count(const hb_result *result)
{
    return json_object_size(hb_json_at(result->facts, "parameters"));
}

hb_parameter hb_parameter_at(const hb_result *result, size_t index)
{
    json_t *all = hb_json_at(result->facts, "parameters");
    void *member = json_object_iter(all);
    for (size_t i = 0; i < index; i++)
        member = json_object_iter_next(all, member);
    const json_t *facts = json_object_iter_value(member), *prior = hb_json_at(facts, "prior");
    hb_parameter p = {.name = json_object_iter_key(member),
                      .truth = hb_json_number(facts, "truth"),
                      .draws = hb_result_table(result, "draws")->columns[2 + index].values,
                      .learned = json_is_true(hb_json_at(facts, "learned"))};
    for (size_t s = 0; s < G_N_ELEMENTS(statistics); s++)
        *statistic(&p, s) = hb_json_number(facts, statistics[s].key);
    for (hb_family family = HB_KNOWN + 1; family < HB_FAMILY_COUNT; family++) {
        const hb_family_words *words = &hb_families[family];
        if (g_str_equal(hb_json_string(prior, "distribution"), words->name))
            p.prior = (hb_hyperprior){family, hb_json_number(prior, words->a),
                                      hb_json_number(prior, words->b)};
    }
    return p;
}
