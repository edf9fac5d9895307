#include "common/mixing.h"
#include "result/parameter.h"

#include <gsl/gsl_fit.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "run/job.h"

static const double LEAST_ESS = 100, GREATEST_RHAT = 1.05;

const char *const hb_mixing_samplers[] = {"exact", "standard", "reparametrized"};
const char *const hb_mixing_units[] = {"ESS a draw", "ESS a second"};

/* Runs the problem with the blank-separated `more` after `sets`, and scales the result's timings
 * from wall time to CPU time. */
static hb_result *run(const char *const *sets, const char *more)
{
    g_auto(GStrv) words = g_strsplit(more, " ", -1);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)sets);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) all = g_strv_builder_end(builder);
    g_autoptr(hb_config) config = NULL;
    g_autoptr(hb_job) job = NULL;
    hb_error err;
    hb_study_require(
        hb_config_load("configs/reference.cfg", (const char *const *)all, &config, &err), &err);
    const clock_t start = clock();
    hb_study_require(hb_job_prepare(config, 1, &job, &err), &err);
    hb_study_require(hb_job_run(job, NULL, &err), &err);
    hb_result *result = g_steal_pointer(&job->result);
    const double busy = (double)(clock() - start) / CLOCKS_PER_SEC /
                        (hb_fact(result, "seconds.setup") + hb_fact(result, "seconds.sampling") +
                         hb_fact(result, "seconds.summaries"));
    const char *stage;
    json_t *seconds;
    json_object_foreach (hb_json_at(result->facts, "seconds"), stage, seconds)
        json_real_set(seconds, busy * json_real_value(seconds));
    return result;
}

static double *log_draws(const hb_result *result)
{
    const size_t count = hb_fact_count(result, "chains") * hb_fact_count(result, "draws");
    double *logs = g_new0(double, count);
    for (size_t i = 0; i < count; i++)
        logs[i] = log(hb_parameter_at(result, HB_STUDY_PRIOR).draws[i]);
    return logs;
}

/* A stationary chain has the lag-1 autocorrelation rho = 1 - E(step^2) / (2 variance), and a
 * reversible one at most (1 - rho) / (1 + rho) effective draws a draw. Exact draws give the
 * variance, so the chain need not have crossed the posterior even once. */
static double step_ceiling(const hb_result *chain, const hb_result *exact)
{
    g_autofree double *x = log_draws(chain), *independent = log_draws(exact);
    double steps = 0;
    for (size_t i = 1; i < hb_fact_count(chain, "draws"); i++)
        steps += (x[i] - x[i - 1]) * (x[i] - x[i - 1]) / (hb_fact_count(chain, "draws") - 1);
    const double variance = gsl_stats_variance(
        independent, 1, hb_fact_count(exact, "chains") * hb_fact_count(exact, "draws"));
    const double rho = 1 - steps / (2 * variance);
    return (1 - rho) / (1 + rho);
}

static void record(hb_mixing_study *mixing, int sampler, const hb_result *result, double seconds,
                   double ceiling)
{
    const hb_parameter scale = hb_parameter_at(result, HB_STUDY_PRIOR);
    const bool trusted = scale.ess_bulk >= LEAST_ESS && scale.rhat <= GREATEST_RHAT;
    const double draws = hb_fact_count(result, "chains") * hb_fact_count(result, "draws"),
                 units[HB_MIX_UNITS] = {draws, seconds};
    for (int unit = 0; unit < HB_MIX_UNITS; unit++) {
        mixing->measured[unit][sampler][mixing->grids] =
            trusted ? scale.ess_bulk / units[unit] : NAN;
        mixing->ceiling[unit][sampler][mixing->grids] = ceiling * draws / units[unit];
    }
}

/* The chain starts at the exact posterior's medians, and is charged for its iterations alone. */
static void add_gibbs(hb_mixing_study *mixing, int sampler, size_t iterations,
                      const char *const *sets, const char *problem, const hb_result *exact)
{
    const hb_parameter noise = hb_parameter_at(exact, HB_STUDY_NOISE),
                       scale = hb_parameter_at(exact, HB_STUDY_PRIOR);
    g_autofree char *more = g_strdup_printf(
        "%s sampler.method=%s sampler.chains=1 sampler.draws=%zu sampler.burn_in=0 "
        "sampler.start.sigma=%g sampler.start.%s=%g",
        problem, hb_mixing_samplers[sampler], iterations, noise.q50, scale.name, scale.q50);
    g_autoptr(hb_result) chain = run(sets, more);
    record(mixing, sampler, chain, hb_fact(chain, "seconds.sampling"), step_ceiling(chain, exact));
}

hb_result *hb_mixing_add(hb_mixing_study *mixing, int points, size_t iterations,
                         const char *const *sets)
{
    g_assert(mixing->grids < HB_MIX_MOST_GRIDS);
    g_autofree char *on_delta = g_strdup_printf("domain.points=%d", points);
    hb_result *exact = run(sets, on_delta);
    record(mixing, HB_MIX_EXACT, exact,
           hb_fact(exact, "seconds.setup") + hb_fact(exact, "seconds.sampling") +
               hb_fact(exact, "seconds.summaries"),
           NAN);
    add_gibbs(mixing, HB_MIX_STANDARD, iterations, sets, on_delta, exact);

    g_autofree char *on_tau =
        g_strconcat(on_delta, " prior.tau={distribution=\"normal\";mean=1;sd=100;}", NULL);
    g_autoptr(hb_result) exact_on_tau = run(sets, on_tau);
    add_gibbs(mixing, HB_MIX_REPARAMETRIZED, iterations, sets, on_tau, exact_on_tau);
    mixing->points[mixing->grids++] = points;
    return exact;
}

static bool any_known(size_t count, const double *values)
{
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            return true;
    return false;
}

void hb_mixing_panel(hb_figure *figure, const hb_mixing_study *mixing, int unit,
                     const char *heading)
{
    /* The Gibbs samplers' pale ceilings go first, to lie under the measurements. The key names a
     * ceiling only if it stands alone. */
    enum { CEILINGS = HB_MIX_SAMPLERS - 1, LINES = CEILINGS + HB_MIX_SAMPLERS };
    hb_series lines[LINES];
    const char *titles[LINES];
    for (int i = 0; i < LINES; i++) {
        const bool pale = i < CEILINGS;
        const int sampler = pale ? HB_MIX_STANDARD + i : i - CEILINGS;
        const double *measured = mixing->measured[unit][sampler];
        lines[i] = (hb_series){.count = mixing->grids,
                               .x = mixing->points,
                               .y = pale ? mixing->ceiling[unit][sampler] : measured};
        titles[i] = pale && any_known(mixing->grids, measured) ? "" : hb_mixing_samplers[sampler];
    }
    hb_axis x = hb_axis_over("N", 0, NULL), y = hb_axis_over(hb_mixing_units[unit], 0, NULL);
    x.log = y.log = true;
    hb_figure_text(figure, "heading", heading);
    hb_figure_text(figure, "line_colours", "#A6CDE5 #F3C9A5 #000000 #0072B2 #D55E00");
    hb_panel_lines(figure, &(hb_lines_panel){x, y, LINES, lines, titles, true});
}

void hb_mixing_print(const hb_mixing_study *mixing)
{
    puts("| N | a draw: exact | standard | reparametrized "
         "| a second: exact | standard | reparametrized |\n|--:|--:|--:|--:|--:|--:|--:|");
    for (size_t grid = 0; grid < mixing->grids; grid++) {
        printf("| %.0f |", mixing->points[grid]);
        for (int unit = 0; unit < HB_MIX_UNITS; unit++)
            for (int sampler = 0; sampler < HB_MIX_SAMPLERS; sampler++) {
                const double measured = mixing->measured[unit][sampler][grid];
                if (isnan(measured))
                    printf(" (≤ %.2g) |", mixing->ceiling[unit][sampler][grid]);
                else
                    printf(" %.2g |", measured);
            }
        putchar('\n');
    }
    putchar('\n');
}

double hb_mixing_slope(size_t count, const double *x, const double *y, double from)
{
    g_autofree double *log_x = g_new(double, count), *log_y = g_new(double, count);
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (x[i] >= from && !isnan(y[i])) {
            log_x[used] = log(x[i]);
            log_y[used++] = log(y[i]);
        }
    double slope = NAN, unused;
    if (used >= 3)
        gsl_fit_linear(log_x, 1, log_y, 1, used, &unused, &slope, &unused, &unused, &unused,
                       &unused);
    return slope;
}
