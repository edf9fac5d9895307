#include "design/optimal.h"

#include <cblas.h>
#include <string.h>

#include "base/simd.h"
#include "design/criterion.h"
#include "design/shortlist.h"

/* A shortlist holds this many replacements for each point. */
enum { SHORTLISTED = 10 };

/* Observing candidate i gives the information log(1 + S_ii / s_i) / 2. */
HB_VECTORISED static void halve_logs(size_t count, double *x)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        x[i] = log1p(x[i]) / 2;
}

static void information_gains(hb_search *search, G_GNUC_UNUSED size_t position, double *gains)
{
    const hb_spread *spread = &search->spread;
    const double *noise = search->law->noise;
    for (size_t i = 0; i < spread->size; i++)
        gains[i] = spread->open ? log(hb_spread_openness(spread, i) / noise[i]) / 2
                                : hb_spread_finite(spread, i) / noise[i];
    if (!spread->open)
        halve_logs(spread->size, gains);
}

static const hb_criterion_type criterion_d = {.gains = information_gains};

typedef struct {
    hb_search search;
    const hb_criterion_type *type;
    double *gains;
    double unseen; /* Openness up to this is rounding. */
    hb_place place;
} searcher;

static void clear_searcher(searcher *s)
{
    if (s->search.work)
        s->type->destroy(s->search.work);
    hb_spread_clear(&s->search.spread);
    hb_picks_clear(&s->search.picks);
    g_free(s->gains);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(searcher, clear_searcher)

/* Makes the latest pick stop counting (sign = 1), or count (sign = -1). J is summed afresh, since
 * a subtraction would hide that a direction has opened. */
static void shift(searcher *s, size_t position, double sign)
{
    hb_spread *spread = &s->search.spread;
    const hb_picks *picks = &s->search.picks;
    const size_t size = spread->size, p = spread->flat_count;
    const double *g = hb_picks_column(picks, position);
#pragma omp simd
    for (size_t i = 0; i < size; i++)
        spread->variances[i] += sign * g[i] * g[i];
    if (s->type->shift)
        s->type->shift(&s->search, position, sign);
    if (p == 0)
        return;
    cblas_dger(CblasColMajor, size, p, sign, g, 1, g + size, 1, spread->flat, size);
    memcpy(spread->precision, s->search.law->spread.precision, p * p * sizeof *g);
    for (size_t t = 0; t < picks->filled; t++)
        if (t != position || sign < 0)
            cblas_dsyr(CblasColMajor, CblasLower, p, 1, hb_picks_column(picks, t) + size, 1,
                       spread->precision, p);
}

static void pick(searcher *s, size_t position, size_t site)
{
    hb_search *search = &s->search;
    const hb_conditional *law = search->law;
    const size_t size = search->spread.size;
    double *column = hb_picks_column(&search->picks, position);
    search->chosen[position] = site;
    hb_conditional_columns(law, 1, &site, size, column);
    for (size_t a = 0; a < law->spread.flat_count; a++)
        column[size + a] = law->spread.flat[a * law->size + site];
    hb_picks_set(&search->picks, position, site, law->noise[site]);
    if (s->type->study)
        s->type->study(search, position, true);
    shift(s, position, -1);
}

/* Fills s->gains, and finds the best candidate for `position` that no other position holds. */
static hb_status find_best(searcher *s, size_t position, size_t *best, hb_error *err)
{
    hb_search *search = &s->search;
    const hb_spread *spread = &search->spread;
    hb_spread_resolve(&search->spread);
    s->type->gains(search, position, s->gains);
    for (size_t t = 0; t < search->picks.filled; t++)
        if (t != position)
            s->gains[search->chosen[t]] = -INFINITY;
    const double lowest = -1e-6 * search->law->largest;
    double most = -INFINITY;
    for (size_t i = 0; i < search->law->candidates; i++) {
        if (!(spread->variances[i] >= lowest))
            return hb_design_reject_indefinite(s->place, err);
        if (spread->open && hb_spread_openness(spread, i) <= s->unseen)
            s->gains[i] = -INFINITY;
        most = MAX(s->gains[i], most);
    }
    if (!isfinite(most) && !spread->open)
        return hb_design_reject_indefinite(s->place, err);
    if (!isfinite(most)) {
        hb_reject(err, s->place,
                  "no choice of candidates determines the trend: %zu of the prior's "
                  "flat directions would stay unmeasured",
                  spread->open);
        return hb_hint(err, "add candidates that respond to them, or use a proper prior");
    }
    for (*best = 0; !(s->gains[*best] >= most - HB_TIE * fabs(most));)
        ++*best;
    return HB_OK;
}

/* Stops once every position has been visited since the last change. */
static hb_status refine(searcher *s, const hb_progress *progress, hb_error *err)
{
    hb_search *search = &s->search;
    const size_t k = search->picks.room;
    for (size_t visit = 0, settled = 0; settled < k && visit < HB_MAX_SWEEPS * k; visit++) {
        const size_t position = visit % k;
        hb_picks_lift(&search->picks, position);
        if (s->type->study)
            s->type->study(search, position, false);
        shift(s, position, 1);
        size_t best = 0;
        HB_TRY(find_best(s, position, &best, err));
        const double held = s->gains[search->chosen[position]];
        if (s->gains[best] > held + HB_TIE * fabs(held)) {
            pick(s, position, best);
            settled = 1;
        } else {
            shift(s, position, -1);
            settled++;
        }
        HB_TRY(hb_progress_check(progress, "exchanging points", visit / (visit + 10.0 * k), err));
    }
    HB_TRY(hb_progress_check(progress, "exchanging points", 1, err));
    return HB_OK;
}

/* Fills chosen[0..count-1]. The picks are greedy or, if `given`, the law's first candidates. */
static hb_status search_among(const hb_conditional *law, const hb_criterion_type *type,
                              size_t count, bool given, bool exchange, const hb_progress *progress,
                              hb_place place, size_t *chosen, hb_error *err)
{
    const size_t sites = type->needs_field ? law->size : law->candidates;
    HB_TRY(hb_design_afford((double)(sites + count) * count, "this design", place, err));
    g_auto(searcher) s = {{law, hb_spread_leading(&law->spread, sites),
                           hb_picks_new(sites + law->spread.flat_count, count), NULL, NULL},
                          type,
                          g_new(double, law->candidates),
                          0,
                          place};
    s.search.chosen = chosen;
    for (size_t i = 0; i < law->candidates; i++)
        s.unseen = fmax(s.unseen, 1e-12 * hb_spread_squares(&law->spread, i, 0, law->spread.open));
    if (type->create)
        HB_TRY(type->create(&s.search, place, err));
    for (size_t position = 0; position < count; position++) {
        size_t best = position;
        if (!given)
            HB_TRY(find_best(&s, position, &best, err));
        pick(&s, position, best);
        HB_TRY(hb_progress_check(progress, "picking points", (position + 1.0) / count, err));
    }
    return exchange ? refine(&s, progress, err) : HB_OK;
}

/* Exchanges within a shortlist, which is drawn up anew until no candidate at all would improve the
 * design; or until none in it does, which is the same but for rounding. */
static hb_status refine_by_shortlists(const hb_conditional *law, GArray *design,
                                      const hb_progress *progress, hb_place place, hb_error *err)
{
    const size_t k = design->len;
    g_autofree double *room = g_new(double, (law->candidates + k) * k);
    g_autofree size_t *chosen = g_new(size_t, k);
    bool improves = true;
    for (size_t round = 0; improves && round < HB_MAX_SWEEPS; round++) {
        HB_TRY(hb_progress_check(progress, "exchanging points", round / (round + 3.0), err));
        g_autoptr(GArray) list = NULL;
        HB_TRY(hb_shortlist(law, design, SHORTLISTED, HB_TIE, room, place, &list, &improves, err));
        if (!improves)
            break;
        const size_t *kept = &g_array_index(list, size_t, 0);
        g_autoptr(hb_conditional) part = hb_conditional_restricted(law, list->len, kept);
        HB_TRY(search_among(part, &criterion_d, k, true, true, NULL, place, chosen, err));
        improves = false;
        for (size_t j = 0; j < k; j++) {
            improves |= chosen[j] != j;
            g_array_index(design, size_t, j) = kept[chosen[j]];
        }
    }
    HB_TRY(hb_progress_check(progress, "exchanging points", 1, err));
    return HB_OK;
}

hb_status hb_optimal_check_size(hb_criterion criterion, size_t candidates, hb_place place,
                                hb_error *err)
{
    if (criterion != HB_MUTUAL_INFORMATION || candidates <= HB_MAX_MUTUAL_CANDIDATES)
        return HB_OK;
    hb_reject(err, place, "mutual information takes at most %d candidates, and there are %zu",
              HB_MAX_MUTUAL_CANDIDATES, candidates);
    return hb_hint(err, "list fewer candidates, or use a_optimal, which also avoids the edges");
}

hb_status hb_optimal_design(const hb_conditional *law, hb_criterion criterion, size_t count,
                            bool exchange, const hb_progress *progress, hb_place place,
                            GArray **design, hb_error *err)
{
    static const hb_criterion_type *const types[] = {&criterion_d, &hb_criterion_a,
                                                     &hb_criterion_mutual};
    HB_TRY(hb_design_check_count(law->candidates, count, place, err));
    HB_TRY(hb_optimal_check_size(criterion, law->candidates, place, err));
    if (count < law->spread.open) {
        hb_reject(err, place,
                  "the prior has %zu flat directions to measure, so a design of %zu "
                  "leaves an infinite variance",
                  law->spread.open, count);
        return hb_hint(err, "ask for at least %zu points", law->spread.open);
    }
    const bool shortlists = exchange && criterion == HB_D_OPTIMAL &&
                            law->candidates >= MAX(HB_LEAST_SHORTLISTED, count * 4 * SHORTLISTED);
    g_autoptr(GArray) chosen = g_array_set_size(g_array_new(false, true, sizeof(size_t)), count);
    HB_TRY(search_among(law, types[criterion], count, false, exchange && !shortlists, progress,
                        place, &g_array_index(chosen, size_t, 0), err));
    if (shortlists)
        HB_TRY(refine_by_shortlists(law, chosen, progress, place, err));
    *design = g_steal_pointer(&chosen);
    return HB_OK;
}
