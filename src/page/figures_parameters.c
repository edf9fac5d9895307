#include <math.h>

#include "model/learned.h"
#include "page/sections.h"
#include "plot/panels.h"
#include "result/parameter.h"
#include "sampler/diagnostics.h"

enum { MOST_SHOWN = 12, ALWAYS_SHOWN = 4 };
enum { MOST_NAMED_CHAINS = 6, FEWEST_LAGS = 20, MOST_LAGS = 200 };

typedef struct {
    size_t chains, draws, count;
    hb_parameter of[MOST_SHOWN];
    char remark[128]; /* For captions. */
} selection;

/* Of too many, the first few and those that mix worst. */
static selection select_from(const hb_result *result)
{
    const size_t all = hb_parameter_count(result);
    selection shown = {hb_fact_count(result, "chains"), hb_fact_count(result, "draws"),
                       .count = MIN(all, MOST_SHOWN)};
    for (size_t i = 0; i < shown.count; i++)
        shown.of[i] = hb_parameter_at(result, i);
    for (size_t i = shown.count; i < all; i++) {
        hb_parameter *best = &shown.of[ALWAYS_SHOWN];
        for (hb_parameter *p = best; p < shown.of + MOST_SHOWN; p++)
            best = p->ess_bulk > best->ess_bulk ? p : best;
        const hb_parameter next = hb_parameter_at(result, i);
        *best = next.ess_bulk >= best->ess_bulk ? *best : next;
    }
    if (shown.count < all)
        g_snprintf(shown.remark, sizeof shown.remark,
                   " Of the %zu hyperparameters, these are the first %d and the %d of least ESS.",
                   all, ALWAYS_SHOWN, MOST_SHOWN - ALWAYS_SHOWN);
    return shown;
}

static double prior_density(double x, const void *context)
{
    const hb_parameter *p = context;
    if (p->prior.family == HB_KNOWN) /* Of a family that this version does not know. */
        return 0;
    if (p->learned)
        return hb_learned_density(&(hb_learned){p->name, .law = p->prior}, x);
    const hb_extent extent = hb_hyperprior_extent(&p->prior);
    if (x <= 0 || log(x) < extent.lower || log(x) > extent.upper)
        return 0;
    return exp(hb_hyperprior_log_density(&p->prior, log(x))) / x;
}

static void add_posteriors(const selection *shown, hb_figures *figures)
{
    bool truth = false;
    for (size_t i = 0; i < shown->count; i++)
        truth |= isfinite(shown->of[i].truth);
    hb_figure *figure = hb_figure_add(
        figures, "hyperparameters", "Hyperparameters",
        "Each posterior, as a histogram of the draws, against its prior; a prior too low to see is "
        "magnified as the key says. Where the prior is level, the data alone shape the "
        "posterior.%s%s",
        truth ? " The dashed line is the value that the data were simulated with." : "",
        shown->remark);
    hb_figure_layout(figure,
                     shown->count == 1 ? (hb_layout){1, 0.35, false} : (hb_layout){2, 0.65, false});
    for (size_t i = 0; i < shown->count; i++) {
        const hb_parameter *p = &shown->of[i];
        g_autofree char *label = hb_label_parameter(p->name);
        const size_t count = shown->chains * shown->draws;
        const hb_axis x = hb_panel_draws_axis(label, count, p->draws);
        hb_panel_histogram(figure, &(hb_histogram_panel){.x = x,
                                                         .count = count,
                                                         .values = p->draws,
                                                         .title = "posterior",
                                                         .density_title = "prior",
                                                         .density = prior_density,
                                                         .context = p,
                                                         .truth = p->truth});
    }
}

static void add_traces(const selection *shown, hb_figures *figures)
{
    static const char *const titles[MOST_NAMED_CHAINS] = {"chain 1", "chain 2", "chain 3",
                                                          "chain 4", "chain 5", "chain 6"};
    hb_figure *figure = hb_figure_add(
        figures, "traces", "Traces",
        "The kept draws in order%s; a long chain is drawn as the range that it "
        "covers. Draws that mix well form a level band, with no drift and no long excursion.%s",
        shown->chains > 1 ? ", a colour for each chain" : "", shown->remark);
    hb_figure_layout(figure, (hb_layout){.columns = 1, .aspect = 0.2});
    const bool named = shown->chains > 1 && shown->chains <= MOST_NAMED_CHAINS;

    for (size_t i = 0; i < shown->count; i++) {
        const hb_parameter *p = &shown->of[i];
        g_autofree char *label = hb_label_parameter(p->name);
        hb_panel_traces(figure, label, shown->chains, shown->draws, p->draws,
                        named && i == 0 ? titles : NULL);
    }
}

/* Enough lags to see the slowest parameter decay. */
static size_t lags_to_show(const selection *shown)
{
    double lags = FEWEST_LAGS;
    for (size_t i = 0; i < shown->count; i++)
        lags = fmax(lags, 2 * shown->chains * shown->draws / shown->of[i].ess_bulk);
    return (size_t)fmin(10 * ceil(lags / 10), MIN(MOST_LAGS, shown->draws / 2));
}

static void add_autocorrelations(const selection *shown, hb_figures *figures)
{
    hb_figure *figure = hb_figure_add(
        figures, "autocorrelations", "Autocorrelations",
        "The correlation between draws a given number of steps apart%s. The sooner it falls to "
        "zero, the more each draw is worth; independent draws are near zero from lag 1.%s",
        shown->chains > 1 ? ", averaged over the chains" : "", shown->remark);
    hb_figure_layout(figure,
                     shown->count == 1 ? (hb_layout){1, 0.25, false} : (hb_layout){2, 0.5, false});
    const size_t lags = lags_to_show(shown);
    double lag[MOST_LAGS + 1], correlation[MOST_LAGS + 1];
    for (size_t k = 0; k <= lags; k++)
        lag[k] = k;
    for (size_t i = 0; i < shown->count; i++) {
        const hb_parameter *p = &shown->of[i];
        hb_autocorrelation(shown->chains, shown->draws, p->draws, lags, correlation);
        g_autofree char *label = hb_label_parameter(p->name);
        hb_figure_text(figure, "heading", label);
        hb_panel_lines(
            figure, &(hb_lines_panel){.x = {.label = "lag", .whole = true},
                                      .y = {.label = "autocorrelation", .lower = -0.05, .upper = 1},
                                      .count = 1,
                                      .lines = &(hb_series){lags + 1, lag, correlation, NULL},
                                      .marked = lags <= 2 * FEWEST_LAGS});
    }
}

void hb_figures_parameters(const hb_result *result, hb_figures *figures)
{
    const selection shown = select_from(result);
    if (shown.count == 0)
        return;
    add_posteriors(&shown, figures);
    if (shown.draws >= 2)
        add_traces(&shown, figures);
    if (shown.draws >= 4)
        add_autocorrelations(&shown, figures);
}
