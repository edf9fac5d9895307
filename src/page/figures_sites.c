#include <gsl/gsl_randist.h>
#include <math.h>

#include "page/focus.h"

/* Whether each band for a measurement holds that for u, as it does if u is measured directly. */
static bool nested(const hb_series *inner, const hb_series *outer)
{
    for (size_t i = 0; i < inner->count; i++) {
        const double slack = (outer->z[i] - outer->y[i]) / 20;
        if (inner->y[i] < outer->y[i] - slack || inner->z[i] > outer->z[i] + slack)
            return false;
    }
    return true;
}

static void draw_predicted_curves(hb_figure *figure, const hb_focus *run, const hb_places *at)
{
    const hb_frame *frame = at->frame;
    g_autofree char *title = g_strdup_printf("%g%% band", 100 * run->credibility);
    hb_curve_panel field = hb_places_posterior(at, title);
    field.y_label = run->label;
    field.separate = at->count != 1 || frame->rows <= HB_MOST_BARS;
    hb_curve_panel measured = field;
    measured.y_label = "new measurement";
    measured.mean.y = hb_frame_find(frame, "data_mean");
    measured.band.y = hb_frame_find(frame, "data_lower");
    measured.band.z = hb_frame_find(frame, "data_upper");
    const double *values = measured.band.z ? hb_column_after(frame, "data_upper", "value") : NULL;
    if (values)
        measured.data = hb_places_series(at, values, NULL);
    const bool known = measured.band.y && measured.band.z;
    const bool together =
        known && field.band.y && !run->omits_covariates && nested(&field.band, &measured.band);
    if (together) {
        field.data = measured.data;
        field.outer_band = measured.band;
        field.outer_band_title = measured.y_label;
    }
    if (field.band.y && !(known && run->omits_covariates))
        hb_panel_curve(figure, &field);
    if (known && !together)
        hb_panel_curve(figure, &measured);
}

void hb_figures_predictions(const hb_focus *run, hb_figures *figures)
{
    const hb_frame *frame = &run->predictions;
    if (frame->rows == 0)
        return;
    const bool of_field = hb_frame_find(frame, "mean"); /* An integral's sites are no places. */
    const hb_places at = hb_places_of(frame, of_field ? "mean" : "data_mean", run->on_sphere);
    const bool measured = !of_field || (run->omits_covariates && hb_frame_find(frame, "data_sd"));
    hb_figure *figure = hb_figure_add(
        figures, "predictions", "Predictions", "%s%s%s at the sites in output.predict%s.%s",
        measured ? "A new measurement" : "The ", measured ? "" : run->subject,
        measured                ? ", with its covariates and noise,"
        : run->omits_covariates ? ", with every covariate at 0,"
                                : "",
        at.count == 2 || measured || !hb_frame_find(frame, "data_sd")
            ? ""
            : ", with its own band and that for a new measurement",
        run->approximate ? " It is approximate." : "");
    if (at.count == 2) {
        const char *mean = measured ? "data_mean" : "mean", *sd = measured ? "data_sd" : "sd";
        const hb_map_panel plane = hb_places_plane(&at);
        hb_plane_rows(figure, &plane, 2);
        hb_plane_draw(figure, plane, hb_frame_find(frame, mean), hb_axis_over_column(frame, mean),
                      "predicted mean", "value");
        hb_plane_draw(figure, plane, hb_frame_find(frame, sd), hb_axis_over_column(frame, sd),
                      "predicted sd", "spread");
    } else {
        draw_predicted_curves(figure, run, &at);
    }
}

static double standard_normal(double x, G_GNUC_UNUSED const void *context)
{
    return gsl_ran_ugaussian_pdf(x);
}

void hb_figures_residuals(const hb_focus *run, hb_figures *figures)
{
    const double *score = hb_frame_find(&run->fit, "score"),
                 *residual = score ? score : hb_frame_find(&run->fit, "residual");
    hb_figure *figure = hb_figure_add(
        figures, "residuals", "Residuals",
        "%s a model that suits the data they show no pattern and few lie beyond ±3%s.",
        score
            ? "Each datum against its prediction from the others, as a standard normal score. With"
        : run->linked
            ? "Each datum against the fit, as a standard normal score. With"
            : "The data minus the fit, in standard deviations of the noise. With independent noise "
              "and",
        score ? "" : "; a flexible fit makes them narrower than the standard normal");
    const hb_places data = hb_places_of(&run->data, "value", run->on_sphere);
    hb_axis scale = hb_axis_over(score         ? "leave-one-out score"
                                 : run->linked ? "quantile residual"
                                               : "residual / noise sd",
                                 run->fit.rows, residual);
    scale.upper = fmax(3, fmax(scale.upper, -scale.lower));
    scale.lower = -scale.upper;
    if (data.count == 2) {
        g_autofree double *room = NULL;
        const hb_map_panel plane = hb_focus_plane(run, &data, &room);
        const bool beside = hb_plane_rows(figure, &plane, 1);
        const double limit = fmin(scale.upper, 4); /* Or one outlier would bleach the map. */
        hb_plane_draw(figure, plane, residual, (hb_axis){.lower = -limit, .upper = limit},
                      scale.label, "signed");
        if (!beside)
            hb_figure_layout(figure, (hb_layout){.columns = 1, .aspect = 0.25});
    } else {
        hb_figure_layout(figure, (hb_layout){.columns = 2, .aspect = 0.65});
        hb_figure_whole(figure, "zero_line", 1);
        const hb_curve_panel panel = hb_places_data(&data, &run->fit, scale.label, residual);
        hb_panel_curve(figure, &panel);
    }
    hb_panel_histogram(figure, &(hb_histogram_panel){.x = scale,
                                                     .count = run->fit.rows,
                                                     .values = residual,
                                                     .title = "residuals",
                                                     .density_title = "N(0, 1)",
                                                     .density = standard_normal,
                                                     .truth = NAN});
}
