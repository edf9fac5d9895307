#include "config/settings.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/words.h"
#include "summary/field.h"

#define WHOLE(least, greatest) HB_SETTING_INTEGER, .low = (least), .high = (greatest)
#define BETWEEN(below, above) HB_SETTING_REAL, .low = (below), .high = (above)
#define ANY_NUMBER BETWEEN(-INFINITY, INFINITY)
#define POSITIVE BETWEEN(0, INFINITY)
#define ONE_OF(...) HB_SETTING_CHOICE, .choices = {__VA_ARGS__}

const hb_setting hb_settings[] = {
    {"seed", WHOLE(INT64_MIN, UINT64_MAX), .fallback = "1", .meaning = "Fixes all random numbers."},

    {"domain.shape", ONE_OF("grid", "sphere", "geographic"), .fallback = "\"grid\"",
     .domains = {&hb_domain_box, &hb_domain_sphere, &hb_domain_geographic},
     .meaning = "A box; the sphere; or a box of longitude, latitude and perhaps time, with "
                "distances in km."},
    {"domain.degree", WHOLE(0, 200), .otherwise = "32",
     .meaning = "The sphere's highest harmonic degree, under a prior in `A`."},
    {"domain.dimension", WHOLE(1, 32), .otherwise = "2",
     .meaning = "The d of the sphere S^d; only designs take other than 2."},
    {"domain.points", WHOLE(1, HB_MOST_NODES), .most = HB_MOST_AXES, .otherwise = "from the data",
     .needs = HB_LAPLACIAN, .meaning = "Nodes along each axis of the grid."},
    {"domain.boundary", ONE_OF("dirichlet", "neumann", "periodic"), .most = HB_MOST_AXES,
     .otherwise = "see [The grid](problems.md#the-grid)",
     .meaning = "Whether u is zero, level or wrapped at the ends, for all axes or for each."},
    {"domain.lower", ANY_NUMBER, .most = HB_MOST_AXES, .otherwise = "0, or from the sites",
     .needs = HB_BOX, .meaning = "Where all axes start, or each."},
    {"domain.upper", ANY_NUMBER, .most = HB_MOST_AXES, .otherwise = "1, or from the sites",
     .needs = HB_BOX, .meaning = "Where all axes end, or each."},
    {"domain.region", HB_SETTING_PATH,
     .meaning = "The [region](regions.md) for maps, quantities and designs."},
    {"domain.margin", WHOLE(0, HB_MOST_MARGIN), .most = 2, .otherwise = "at least the blur's reach",
     .meaning = "Pixels past each side of a blurred picture that are inferred but not reported."},

    {"forward.operator", HB_SETTING_FORMULA, .alternatives = "K", .otherwise = "the identity",
     .map = &hb_map_formula, .meaning = "K as a formula in `A`."},
    {"forward.matrix", HB_SETTING_PATH, .alternatives = "K", .map = &hb_map_matrix,
     .meaning = "K as a matrix with a row for each datum."},
    {"forward.integral", HB_SETTING_FORMULA, .alternatives = "K", .map = &hb_map_integral,
     .meaning = "k in y(s) = ∫ k u dx, as a formula in `x` and the datum's coordinate `s`."},

    {"forward.psf", HB_SETTING_PATH, .alternatives = "K", .map = &hb_map_blur,
     .meaning = "K as convolution with a point-spread function: a table or a PNG."},
    {"forward.rays", HB_SETTING_FORMULA, .most = 2 * HB_MOST_AXES, .alternatives = "K",
     .map = &hb_map_rays,
     .meaning = "K as line integrals: the data's columns for each ray's start, then for its end."},
    {"forward.radon.angles", ANY_NUMBER, .most = HB_MOST_ANGLES, .alternatives = "K",
     .map = &hb_map_radon,
     .meaning = "K as parallel beams, from this many angles over 180°, or from a list of degrees."},
    {"forward.radon.detectors", WHOLE(1, 1e5), .otherwise = "one a cell",
     .meaning = "The beams at each angle."},
    {"forward.diffusion.source", HB_SETTING_FORMULA, .alternatives = "K", .map = &hb_map_diffusion,
     .meaning = "The source of a [diffusion equation](simulators.md#diffusion), in `x`, `y`, `z`."},
    {"forward.diffusion.edge", HB_SETTING_FORMULA, .otherwise = "0", .map = &hb_map_diffusion,
     .meaning = "That equation's solution on the boundary."},
    {"forward.diffusion.insulated", ONE_OF("left", "right", "bottom", "top", "front", "back"),
     .most = 2 * HB_MOST_AXES, .meaning = "The sides that nothing flows through."},
    {"forward.diffusion.elements", WHOLE(1, 1000), .otherwise = "1",
     .meaning = "Finite elements along each side of a cell."},
    {"forward.library", HB_SETTING_PATH, .alternatives = "K", .map = &hb_map_code,
     .meaning = "[Your own model](simulators.md), as a shared library; it needs `--allow-code`."},
    {"forward.outputs", WHOLE(1, HB_MOST_NODES), .otherwise = "one a row of the data",
     .meaning = "How many values that model gives."},
    {"forward.response", HB_SETTING_FORMULA, .otherwise = "`v`",
     .meaning = "The datum's mean, as a formula in `v` = Ku and the data's columns."},

    {"prior.covariance", HB_SETTING_FORMULA, .alternatives = "C0", .prior = &hb_prior_covariance,
     .meaning = "C₀ as a formula in `A`."},
    {"prior.precision", HB_SETTING_FORMULA, .alternatives = "C0", .prior = &hb_prior_precision,
     .meaning = "The inverse of C₀ as a formula in `A`."},
    {"prior.covariance_matrix", HB_SETTING_PATH, .alternatives = "C0",
     .prior = &hb_prior_covariance_matrix, .meaning = "C₀ as a matrix."},
    {"prior.precision_matrix", HB_SETTING_PATH, .alternatives = "C0",
     .prior = &hb_prior_precision_matrix,
     .meaning = "The inverse of C₀ as a matrix, which may be singular."},
    {"prior.kernel", HB_SETTING_KERNEL, .alternatives = "C0", .otherwise = "chosen by evidence",
     .prior = &hb_prior_kernel, .meaning = "C₀ as a [covariance function](kernels.md)."},
    {"prior.differences", ONE_OF("laplace", "cauchy", "horseshoe"), .alternatives = "C0",
     .prior = &hb_prior_differences,
     .meaning = "A prior that keeps edges: the law of the differences between neighbours."},
    {"prior.nonnegative", HB_SETTING_FLAG, .otherwise = "false", .needs = HB_NODAL,
     .meaning = "Takes u = max(w, 0), where w has the prior."},
    {"prior.transform", HB_SETTING_FORMULA, .otherwise = "`w`",
     .meaning = "u as a rising formula in `w`, such as `\"exp(w)\"`. The prior, its mean included, "
                "is then that of w."},
    {"prior.mean", HB_SETTING_FORMULA_OR_PATH,
     .otherwise =
         "`\"constant\"` with a kernel, or with `data.coordinates` and no `forward`; else 0",
     .meaning = "The mean of u: a formula in `x`, `y`, `z`, or a table or PNG of its values at the "
                "nodes; or an unknown trend, `\"constant\"` or `\"linear\"`."},
    {"prior.scale", HB_SETTING_FORMULA_OR_PATH, .otherwise = "1",
     .meaning =
         "Multiplies the prior's sd from place to place: a formula or a file, as for the mean."},
    {"prior.delta", HB_SETTING_HYPERPRIOR, .alternatives = "delta",
     .meaning = "The prior precision δ."},
    {"prior.tau", HB_SETTING_HYPERPRIOR, .alternatives = "delta",
     .otherwise = "exponential, scaled to the data", .meaning = "The prior scale τ = 1/√δ."},
    {"prior.group_sd", HB_SETTING_HYPERPRIOR, .otherwise = "exponential, scaled to the data",
     .meaning = "The sd of the effects of each of `data.groups`."},

    {"noise.distribution",
     ONE_OF("normal", "student", "lognormal", "gamma", "poisson", "negative_binomial", "binomial"),
     .distributions = {&hb_normal, &hb_student, &hb_lognormal, &hb_gamma, &hb_poisson,
                       &hb_negative_binomial, &hb_binomial},
     .otherwise = "from the data", .meaning = "The law of a datum about its mean."},
    {"noise.link", ONE_OF("identity", "log", "logit"),
     .links = {&hb_link_identity, &hb_link_log, &hb_link_logit},
     .otherwise = "the distribution's [usual one](distributions.md)",
     .meaning = "The function of the data's mean that equals Ku plus the covariates and groups."},
    {"noise.degrees", HB_SETTING_HYPERPRIOR, .otherwise = "4",
     .meaning = "Student's degrees of freedom."},
    {"noise.by", HB_SETTING_TEXT,
     .meaning = "A column of labels, each of which has its own noise scale."},
    {"noise.covariance", HB_SETTING_FORMULA, .alternatives = "C1", .otherwise = "independent noise",
     .needs = HB_BOX, .meaning = "C₁ as a formula in `A`, for data on a whole grid."},
    {"noise.covariance_matrix", HB_SETTING_PATH, .alternatives = "C1",
     .meaning = "C₁ as a matrix."},
    {"noise.sigma", HB_SETTING_HYPERPRIOR, .alternatives = "sigma",
     .meaning = "The noise precision σ."},
    {"noise.sd", HB_SETTING_HYPERPRIOR, .alternatives = "sigma",
     .otherwise = "exponential, scaled to the data",
     .meaning = "The noise scale 1/√σ; see [Distributions](distributions.md)."},
    {"noise.flat_patches", HB_SETTING_FLAG,
     .otherwise = "true for an [uneven, unblurred picture](images.md#noise-alone)",
     .meaning = "Measures the noise's sd in a picture's flattest patches."},

    {"parameters.NAME", HB_SETTING_PARAMETER,
     .meaning = "A number that formulas and kernels can use by name. Given a distribution, it is "
                "learned."},

    {"data.file", HB_SETTING_PATH, .alternatives = "y",
     .meaning =
         "The measurements: a table, a picture, or a [raster, array or vector file](formats.md)."},
    {"data.truth", HB_SETTING_FORMULA_OR_PATH, .alternatives = "y",
     .meaning = "Simulates data from this u: a formula in `x`, `y`, `z`, a file with an ending "
                "such as `.csv`, or `\"prior\"` for a draw."},
    {"data.value", HB_SETTING_FORMULA, .otherwise = "the last column",
     .meaning = "The measurement: a column's name, or a formula in the columns."},
    {"data.coordinates", HB_SETTING_FORMULA, .most = HB_MOST_AXES,
     .otherwise = "rows in the order of the grid or of K",
     .meaning = "The site of a measurement: a column or formula for each axis."},
    {"data.channel", ONE_OF("luminance", "red", "green", "blue"), .otherwise = "each in turn",
     .meaning = "One channel of a colour picture."},
    {"data.error", HB_SETTING_FORMULA_OR_PATH,
     .meaning = "A column, a formula, or a picture of the data's size, for the relative sd: the "
                "variance is error²/σ."},
    {"data.exposure", HB_SETTING_FORMULA, .otherwise = "1",
     .meaning = "A column or formula that multiplies the mean, such as a time or an area."},
    {"data.trials", HB_SETTING_FORMULA, .otherwise = "1",
     .meaning = "A column or formula for the binomial's number of trials."},
    {"data.censored", HB_SETTING_FORMULA,
     .meaning = "A column or formula for the side of a [limit of "
                "detection](tables.md#limits-of-detection)."},
    {"data.covariates", HB_SETTING_FORMULA, .most = 100,
     .meaning = "Columns, formulas or [labels](groups.md) added to Ku with unknown coefficients; "
                "`\"1\"` is an offset."},
    {"data.groups", HB_SETTING_TEXT, .most = HB_MAX_LEARNED,
     .meaning = "Columns of labels, each of which adds a normal effect of a learned sd."},
    {"data.mask", HB_SETTING_PATH, .needs = HB_NODAL,
     .meaning = "An image of the data's size, 0 where they were not observed."},
    {"data.missing", ANY_NUMBER, .choices = {"none"}, .most = 100,
     .otherwise = "stop at a likely code",
     .meaning =
         "[Codes for a missing value](tables.md#codes-for-a-missing-value), such as `[-999]`."},
    {"data.crs", HB_SETTING_TEXT, .otherwise = "that of `data.file`",
     .meaning = "The coordinates' [reference system](formats.md#reference-systems)."},
    {"data.dates", HB_SETTING_TEXT, .otherwise = "ISO 8601",
     .meaning = "The `strptime` format of dates."},
    {"data.decimal", ONE_OF("point", "comma"), .otherwise = "from the table",
     .meaning = "The tables' decimal mark."},
    {"data.sigma", POSITIVE, .meaning = "The true σ of simulated data."},
    {"data.points", WHOLE(1, HB_MOST_NODES), .most = HB_MOST_AXES, .otherwise = "`domain.points`",
     .needs = HB_BOX,
     .meaning = "A multiple of `domain.points` to simulate on and subsample from, or a divisor "
                "to observe on."},

    {"design.method",
     ONE_OF("uniform", "d_optimal", "a_optimal", "mutual_information", "dpp", "k_dpp",
            "projection_dpp", "permanental", "poisson", "jittered", "ginibre", "fibonacci",
            "spherical_ensemble", "elliptic_zeros", "harmonic_ensemble", "t_design", "file"),
     .meaning = "How [points are chosen](designs.md#methods)."},
    {"design.count", WHOLE(1, 1e7),
     .meaning = "How many points; their mean number, where that is random."},
    {"design.samples", WHOLE(1, 1e6), .otherwise = "1", .meaning = "How many designs to draw."},
    {"design.candidates", HB_SETTING_PATH, .otherwise = "the nodes",
     .meaning = "A table of the sites allowed."},
    {"design.coordinates", HB_SETTING_FORMULA, .most = 1000, .otherwise = "all columns of numbers",
     .meaning = "The columns of that table which place a site."},
    {"design.kernel", HB_SETTING_KERNEL, .otherwise = "the covariance of Ku",
     .meaning = "The L of the point processes."},
    {"design.exchange", HB_SETTING_FLAG, .otherwise = "true",
     .meaning = "Whether a greedy design is refined by exchanges."},
    {"design.degree", WHOLE(0, 200), .otherwise = "from the count",
     .meaning = "On the sphere: the degree of the harmonic ensemble, and of the regression that is "
                "scored."},
    {"design.strength", WHOLE(1, 200), .meaning = "The t of a spherical t-design."},
    {"design.sobolev", POSITIVE, .otherwise = "d/2 + 1/2",
     .meaning = "The s of H^s, for the worst-case error on the sphere."},
    {"design.riesz", POSITIVE, .otherwise = "1",
     .meaning = "The exponent of the Riesz energy on the sphere."},

    {"sampler.method",
     ONE_OF("exact", "standard", "reparametrized", "marginal", "importance", "interwoven",
            "hamiltonian", "approximate", "single_site"),
     .otherwise = "the best that applies", .meaning = "The [sampler](method.md#samplers)."},
    {"sampler.backend",
     ONE_OF("spectral", "circulant", "dense", "sparse", "krylov", "iterative", "vecchia",
            "columns"),
     .otherwise = "the fastest that applies", .meaning = "How the linear algebra is done."},
    {"sampler.chains", WHOLE(1, 1000), .fallback = "4", .meaning = "How many chains run."},
    {"sampler.draws", WHOLE(1, 1e8), .otherwise = "1000, or until `sampler.ess`",
     .meaning = "Draws kept from each chain."},
    {"sampler.ess", BETWEEN(9, 1e6),
     .otherwise = "400; 100 for a non-linear model or over 5,000 unknowns, but 400 for a library "
                  "or diffusion of at most 100",
     .meaning = "The effective sample size at which [chains stop](method.md#samplers)."},
    {"sampler.burn_in", WHOLE(0, 1e9), .fallback = "1000",
     .meaning =
         "Iterations dropped before those; `hamiltonian` and `single_site` choose their own."},
    {"sampler.start.sigma", POSITIVE, .alternatives = "first sigma", .otherwise = "dispersed",
     .meaning = "The σ at which Gibbs chains start."},
    {"sampler.start.noise_sd", POSITIVE, .alternatives = "first sigma",
     .meaning = "The same, as 1/√σ."},
    {"sampler.start.delta", POSITIVE, .alternatives = "first delta", .otherwise = "dispersed",
     .meaning = "The δ at which Gibbs chains start."},
    {"sampler.start.tau", POSITIVE, .alternatives = "first delta", .meaning = "The same, as 1/√δ."},
    {"sampler.start.point", ANY_NUMBER, .most = HB_MAX_LEARNED + 1, .otherwise = "searched for",
     .meaning =
         "Where `\"importance\"` starts its climb: each learned parameter in turn, and then δ/σ."},

    {"output.credibility", BETWEEN(0, 1), .fallback = "0.9",
     .meaning = "The probability within the equal-tailed bands."},
    {"output.plots", ONE_OF("png", "svg", "pdf", "none"), .fallback = "\"png\"",
     .meaning = "The format of the figures."},
    {"output.field_draws", WHOLE(0, 1e6), .fallback = "0", .meaning = "Whole draws of u to keep."},
    {"output.predict", HB_SETTING_PATH,
     .meaning = "A table of [sites to predict at](problems.md#predictions)."},
    {"output.thresholds", ANY_NUMBER, .most = HB_MOST_THRESHOLDS,
     .meaning = "Levels whose [probability of being exceeded](regions.md#thresholds) is mapped."},
    {"output.quantities.NAME", HB_SETTING_TEXT,
     .meaning = "A [summary over the region](regions.md#quantities), such as `\"mean(u)\"`."},
    {"output.log_likelihood", ONE_OF("if_cheap", "always"), .fallback = "\"if_cheap\"",
     .meaning = "When `posterior.nc` holds what [`az.loo`](results.md#arviz) needs."},
    {"output.validate_by", HB_SETTING_TEXT,
     .meaning = "A column of labels: cross-validation withholds whole levels of it."},

    {"sweep", HB_SETTING_SWEEP, .meaning = "Runs [a case for each combination](#sweeps)."},
};

const size_t hb_setting_count = G_N_ELEMENTS(hb_settings);

const char *hb_key_inside(const char *key, const char *outer)
{
    const size_t length = strlen(outer);
    return strncmp(key, outer, length) == 0 && key[length] == '.' ? key + length + 1 : NULL;
}

const char *hb_key_leaf(const char *key)
{
    const char *dot = strrchr(key, '.');
    return dot ? dot + 1 : key;
}

const hb_setting *hb_setting_find(const char *key)
{
    g_autofree char *any = g_strdup_printf("%.*sNAME", (int)(hb_key_leaf(key) - key), key);
    for (size_t i = 0; i < hb_setting_count; i++)
        if (g_str_equal(hb_settings[i].key, key) || g_str_equal(hb_settings[i].key, any))
            return &hb_settings[i];
    return NULL;
}

bool hb_is_section(const char *key)
{
    for (size_t i = 0; i < hb_setting_count; i++)
        if (hb_key_inside(hb_settings[i].key, key))
            return true;
    return false;
}

bool hb_settings_exclude(const hb_setting *a, const hb_setting *b)
{
    return a != b && a->alternatives && g_strcmp0(a->alternatives, b->alternatives) == 0;
}

char *hb_setting_describe(const hb_setting *setting)
{
    static const char *const plain[] = {
        [HB_SETTING_FLAG] = "true or false",
        [HB_SETTING_TEXT] = "text",
        [HB_SETTING_FORMULA] = "a formula",
        [HB_SETTING_PATH] = "a path",
        [HB_SETTING_FORMULA_OR_PATH] = "a formula or a path",
        [HB_SETTING_HYPERPRIOR] = "a positive number or a distribution",
        [HB_SETTING_PARAMETER] = "a number or a distribution",
        [HB_SETTING_KERNEL] = "a kernel",
        [HB_SETTING_SWEEP] = "a list of axes",
    };
    const long double low = setting->low, high = setting->high;
    if (setting->type == HB_SETTING_INTEGER)
        return g_strdup_printf("a whole number from %.0Lf to %.0Lf", low, high);
    if (setting->type == HB_SETTING_REAL && isfinite(high))
        return g_strdup_printf("a number above %Lg and below %Lg", low, high);
    if (setting->type == HB_SETTING_REAL)
        return isfinite(low) ? g_strdup_printf("a number above %Lg", low) : g_strdup("a number");
    if (setting->type != HB_SETTING_CHOICE)
        return g_strdup(plain[setting->type]);
    g_autofree char *choices = g_strjoinv("\", \"", (char **)setting->choices);
    return g_strdup_printf("one of \"%s\"", choices);
}

static void add_once(GPtrArray *words, char *word)
{
    if (g_ptr_array_find_with_equal_func(words, word, g_str_equal, NULL))
        g_free(word);
    else
        g_ptr_array_add(words, word);
}

/* A misspelt key, or failing that a key in the wrong section. */
static const char *nearest_key(const char *key, const GPtrArray *known)
{
    const char *nearest = hb_nearest_word(key, (const char *const *)known->pdata, known->len);
    if (nearest)
        return nearest;
    g_autofree const char **leaves = g_new(const char *, known->len);
    for (size_t i = 0; i < known->len; i++)
        leaves[i] = hb_key_leaf(known->pdata[i]);
    nearest = hb_nearest_word(hb_key_leaf(key), leaves, known->len);
    for (size_t i = 0; i < known->len; i++)
        if (leaves[i] == nearest)
            return known->pdata[i];
    return NULL;
}

hb_status hb_reject_key(hb_error *err, hb_place place, const char *key)
{
    g_autofree char *section = g_strndup(key, MAX(hb_key_leaf(key) - key, 1) - 1);
    const bool in_section = hb_is_section(section);
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) siblings = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    for (size_t i = 0; i < hb_setting_count; i++) {
        const char *row = hb_settings[i].key, *leaf = hb_key_leaf(row);
        add_once(known, g_strdup(row));
        if (leaf > row)
            add_once(known, g_strndup(row, leaf - row - 1));
        const char *rest = in_section ? hb_key_inside(row, section) : row;
        if (rest)
            add_once(siblings, g_strndup(rest, strcspn(rest, ".")));
    }
    const char *nearest = nearest_key(key, known);
    hb_reject(err, place, "there is no setting %.200s", key);
    if (nearest)
        return hb_hint(err, "%s, the nearest known key", nearest);
    g_autofree char *names = g_strjoinv(", ", (char **)siblings->pdata);
    return hb_hint(err, "%s takes %s", in_section ? section : "a config file", names);
}
