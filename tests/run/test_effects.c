/* Group effects, noise levels, text covariates, and a prior's mean and scale, against an oracle
 * that knows nothing of ratios: it weighs Sobol points from the priors of the sds themselves by
 * their evidence, and solves a small ridge regression at each. */
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_qrng.h>

#include "result/parameter.h"
#include "support/test.h"
#include "support/trial.h"

enum { NODES = 6, ROWS = 20, NEW = 3, SITES = 4, DAYS = 3, POINTS = 1 << 14, MOST = 24 };

/* The hyperparameters, and then what a prior that is not Gaussian is Gaussian given. */
enum { NOISE, NOISE_B, TAU, SITE_SD, DAY_SD, SLOPE, LATENT, THETAS = LATENT + NODES };

typedef enum { KERNEL, FORMULA, INTRINSIC, COVARIANCE, PRECISION, SPHERE, EDGES } prior_kind;

static const char *const priors[] = {
    [KERNEL] = "prior.kernel = { type = \"exponential\"; length = 0.4; };",
    [FORMULA] = "prior.precision = \"1 + A / 20\";",
    [INTRINSIC] = "prior.precision = \"A / 20\";",
    [COVARIANCE] = "prior.covariance_matrix = \"covariance.csv\";",
    [PRECISION] = "prior.precision_matrix = \"precision.csv\";",
    [SPHERE] = "prior.covariance = \"1 / (2 + A)\";",
    [EDGES] = "prior.differences = \"laplace\";",
};

// clang-format off
#define KNOWN(sd) {"known", sd, .on_scale = true}
#define LOGNORMAL(sd) {"lognormal", sd, 0.5, true} /* By its median. */
#define BY_DEFAULT {"default", .on_scale = true}
#define GAMMA(sd) {"gamma", 3, 3 * (sd) * (sd), false}
#define ALL_LEARNED LOGNORMAL(0.3), LOGNORMAL(0.8), LOGNORMAL(0.5)

static const struct recipe {
    const char *name;
    const char *ways; /* Each is a sampler and a back end. */
    prior_kind prior;
    oracle_hyperprior noise, tau, group_sd;
    int groups;
    bool by, kind, errors, blurred, level;
    enum { NONE, FROM_FILE, LEARNED } scale;
    bool mean_file;
} recipes[] = {
    {"one group", "exact,dense exact,sparse marginal,sparse standard,sparse interwoven,iterative", FORMULA, ALL_LEARNED, 1, .level = true},
    {"two groups", "exact,dense exact,sparse", PRECISION, ALL_LEARNED, 2, .kind = true},
    {"under a kernel", "exact,dense marginal,dense", KERNEL, ALL_LEARNED, 1, .by = true, .level = true},
    {"a blurred kernel", "exact,dense", KERNEL, ALL_LEARNED, 2, .blurred = true, .scale = FROM_FILE, .mean_file = true},
    {"known sds", "exact,dense exact,sparse marginal,dense standard,dense", FORMULA, LOGNORMAL(0.3), KNOWN(0.8), KNOWN(0.4), 2, .blurred = true},
    {"known sds under a kernel", "exact,dense", KERNEL, KNOWN(0.3), KNOWN(0.8), KNOWN(0.4), 1, .errors = true},
    {"a known group sd", "exact,dense exact,sparse marginal,dense", INTRINSIC, LOGNORMAL(0.3), LOGNORMAL(0.8), KNOWN(0.4), 1, .kind = true},
    {"a known group sd and a prior on delta", "exact,dense", KERNEL, KNOWN(0.3), GAMMA(0.8), KNOWN(0.4), 2, .level = true},
    {"a known tau", "exact,dense marginal,dense", COVARIANCE, KNOWN(0.3), KNOWN(0.8), LOGNORMAL(0.5), 1, .blurred = true},
    {"priors on precisions", "exact,dense standard,dense", FORMULA, GAMMA(0.3), GAMMA(0.8), LOGNORMAL(0.5), 1, .by = true, .errors = true},
    {"a normal prior on tau", "exact,dense reparametrized,dense", FORMULA, LOGNORMAL(0.3), {"normal", 0, 1, true}, LOGNORMAL(0.3), 1},
    {"limits", "exact,dense marginal,dense interwoven,dense", FORMULA, KNOWN(0.3), {"uniform", 0.3, 1.2, true}, {"uniform", 0.2, 0.6, true}, 1},
    {"limits and a known tau", "exact,dense marginal,dense", FORMULA, LOGNORMAL(0.3), KNOWN(0.8), {"uniform", 0.2, 0.6, true}, 1},
    {"limits on the noise", "exact,dense marginal,dense", FORMULA, {"uniform", 0.15, 0.45, true}, KNOWN(0.8), .by = true},
    {"defaults", "exact,dense exact,sparse", FORMULA, BY_DEFAULT, BY_DEFAULT, BY_DEFAULT, 1, .level = true},
    {"the sphere", "exact,dense", SPHERE, ALL_LEARNED, 1, .by = true, .scale = FROM_FILE, .mean_file = true},
    {"a blur on the sphere", "exact,dense", SPHERE, ALL_LEARNED, 1, .blurred = true, .kind = true},
    {"a scaled intrinsic prior", "exact,dense exact,sparse standard,sparse reparametrized,dense standard,iterative", INTRINSIC, ALL_LEARNED, .blurred = true, .level = true, .scale = FROM_FILE},
    {"a learned scale", "exact,dense exact,sparse", INTRINSIC, ALL_LEARNED, 1, .scale = LEARNED, .mean_file = true},
    {"edges", "interwoven,dense interwoven,sparse interwoven,iterative standard,dense", EDGES, ALL_LEARNED, 1, .by = true},
    {"edges and a known group sd", "interwoven,dense", EDGES, LOGNORMAL(0.3), LOGNORMAL(0.8), KNOWN(0.4), 2, .blurred = true},
    {"three ratios", "marginal,dense", KERNEL, ALL_LEARNED, 2, .by = true, .scale = LEARNED},
};
// clang-format on

typedef struct recipe recipe;

/* A row of the data or of output.predict. The last new row has a site that the data lack. */
typedef struct {
    int node, site, day, instrument, kind;
    double error, value;
} row;

static row row_at(int i)
{
    row r = {(5 * i + i / 6) % NODES,
             i == ROWS + NEW - 1 ? SITES : i * i % 7 % 5 % SITES,
             i / 2 % DAYS,
             i % 2,
             i % 5 < 2,
             .error = 1 + 0.3 * sin(i)};
    r.site = i % 9 == 8 ? 3 : r.site;
    r.value = 1 + sin(r.node) + 0.6 * cos(2 * r.site) + 0.3 * r.day + 0.4 * r.kind +
              (0.25 + 0.25 * r.instrument) * sin(i * i + 0.5);
    return r;
}

static double abscissa(int node)
{
    return (node + 0.5) / NODES;
}

static double mean_at(const recipe *r, int node)
{
    return r->mean_file ? 1 + 0.3 * (node % 3) : 0;
}

static double scale_at(const recipe *r, int node, double slope)
{
    const double x = r->prior == SPHERE ? 0 : abscissa(node);
    return r->scale == LEARNED     ? exp(slope * x)
           : r->scale == FROM_FILE ? 0.5 + 0.4 * (node % 4)
                                   : 1;
}

/* The sphere has 3 x 2 nodes. */
static char *place_of(const recipe *r, int node)
{
    return r->prior == SPHERE
               ? g_strdup_printf("%d,%d", 120 * (node % 3) - 180, node < 3 ? -45 : 45)
               : g_strdup_printf("%.17g", abscissa(node));
}

static void write_rows(const recipe *r, const char *name, int first, int count)
{
    g_autoptr(GString) text = g_string_new(r->prior == SPHERE ? "lon,lat" : "x");
    g_string_append(text, ",site,day,instrument,kind,error,v\n");
    for (int i = first; i < first + count; i++) {
        const row at = row_at(i);
        g_autofree char *place = place_of(r, at.node);
        g_string_append_printf(text, "%s,s%d,%d,%c,%s,%.17g,%.17g\n", place, at.site, 8 + at.day,
                               'a' + at.instrument, at.kind ? "wet" : "dry", at.error, at.value);
    }
    scratch_file(name, text->str);
}

static void write_nodal_files(const recipe *r)
{
    g_autoptr(GString) mean = g_string_new("mean\n"), scale = g_string_new("scale\n"),
                       C = g_string_new(""), Q = g_string_new("");
    for (int i = 0; i < NODES; i++) {
        g_string_append_printf(mean, "%g\n", mean_at(r, i));
        g_string_append_printf(scale, "%g\n", scale_at(r, i, 0));
        for (int j = 0; j < NODES; j++) {
            const char end = j + 1 < NODES ? ',' : '\n';
            g_string_append_printf(C, "%g%c", pow(0.5, abs(i - j)), end);
            g_string_append_printf(Q, "%.17g%c",
                                   (i != j            ? -2 * (abs(i - j) == 1)
                                    : i % (NODES - 1) ? 5
                                                      : 4) /
                                       3.0,
                                   end);
        }
    }
    scratch_file("mean.csv", mean->str);
    scratch_file("scale.csv", scale->str);
    scratch_file("covariance.csv", C->str);
    scratch_file("precision.csv", Q->str);
}

static void add_hyperprior(GString *config, const char *on_scale, const char *on_precision,
                           oracle_hyperprior p)
{
    static const char *const words[][3] = {{"lognormal", "meanlog", "sdlog"},
                                           {"gamma", "shape", "rate"},
                                           {"normal", "mean", "sd"},
                                           {"uniform", "lower", "upper"}};
    const char *key = p.on_scale ? on_scale : on_precision;
    if (g_str_equal(p.family, "known"))
        g_string_append_printf(config, "%s = %g;\n", key, p.a);
    for (size_t k = 0; k < G_N_ELEMENTS(words); k++)
        if (g_str_equal(p.family, words[k][0]))
            g_string_append_printf(
                config, "%s = { distribution = \"%s\"; %s = %.17g; %s = %.17g; };\n", key, p.family,
                words[k][1], k ? p.a : log(p.a), words[k][2], p.b);
}

static const char *write_case(const recipe *r)
{
    write_rows(r, "data.csv", 0, ROWS);
    write_rows(r, "new.csv", ROWS, NEW);
    write_nodal_files(r);
    g_autoptr(GString) config = g_string_new(priors[r->prior]);
    const struct {
        bool wanted;
        const char *text;
    } lines[] = {
        {true, "data.file = \"data.csv\"; data.value = \"v\"; output.predict = \"new.csv\";"},
        {r->prior == SPHERE, "domain = { shape = \"sphere\"; degree = 1; points = [3, 2]; };"},
        {r->prior != SPHERE,
         "domain = { points = 6; lower = 0; upper = 1; boundary = \"neumann\"; };"
         "data.coordinates = [\"x\"];"},
        {r->groups == 1, "data.groups = \"site\";"},
        {r->groups == 2, "data.groups = [\"site\", \"day\"];"},
        {r->by, "noise.by = \"instrument\";"},
        {r->kind, "data.covariates = \"kind\";"},
        {r->errors, "data.error = \"error\";"},
        {r->blurred, "forward.operator = \"1 - A / 200\";"},
        {true, r->level       ? "prior.mean = \"constant\";"
               : r->mean_file ? "prior.mean = \"mean.csv\";"
                              : "prior.mean = 0;"},
        {r->scale == FROM_FILE, "prior.scale = \"scale.csv\";"},
        {r->scale == LEARNED, "prior.scale = \"exp(slope * x)\"; parameters.slope = "
                              "{ distribution = \"normal\"; mean = 0.5; sd = 0.7; };"},
    };
    for (size_t k = 0; k < G_N_ELEMENTS(lines); k++)
        if (lines[k].wanted)
            g_string_append_printf(config, "\n%s\n", lines[k].text);
    add_hyperprior(config, "noise.sd", "noise.sigma", r->noise);
    add_hyperprior(config, "prior.tau", "prior.delta", r->tau);
    if (r->groups)
        add_hyperprior(config, "prior.group_sd", NULL, r->group_sd);
    return scratch_file("case.cfg", config->str);
}

/* The oracle's unknowns are the field's modes, and then these. All are standard normal but the flat
 * ones: the level, the covariate's coefficient and an intrinsic prior's first mode. */
enum { LEVEL = NODES, KIND, SITE, DAY = SITE + SITES + 1, UNKNOWNS = DAY + DAYS };

/* offset + loading . unknowns + noise of that variance */
typedef struct {
    double offset, loading[UNKNOWNS], noise;
} quantity;

typedef struct {
    double root[NODES][NODES];                          /* Of C0, by node and mode. */
    double blurred_root[NODES][NODES], K[NODES][NODES]; /* K is nodal, and so for a line only. */
} field_law;

static double cosine(int k, int node)
{
    return sqrt((k ? 2.0 : 1) / NODES) * cos(G_PI * k * abscissa(node));
}

static double eigenvalue(int k)
{
    return pow(2 * NODES * sin(G_PI * k / (2 * NODES)), 2);
}

/* On the sphere, C0 = 1/2 + 3/4 cos(angle), whose modes are 1, x, y and z. */
static field_law law_of(const recipe *r)
{
    field_law law = {0};
    static oracle_matrix C;
    for (int i = 0; i < NODES; i++)
        for (int j = 0; j < NODES; j++)
            C[i][j] = r->prior == KERNEL ? exp(-abs(i - j) / (0.4 * NODES)) : pow(0.5, abs(i - j));
    oracle_cholesky(NODES, C);
    for (int i = 0; i < NODES; i++) {
        const double lon = G_PI / 1.5 * (i % 3 - 1.5), lat = G_PI / 4 * (i < 3 ? -1 : 1);
        const double harmonics[NODES] = {1, cos(lat) * cos(lon), cos(lat) * sin(lon), sin(lat)};
        for (int k = 0; k < NODES; k++) {
            const double precision = (r->prior == FORMULA) + eigenvalue(k) / 20;
            law.root[i][k] = r->prior == SPHERE ? sqrt(k ? 0.75 : 0.5) * harmonics[k]
                             : r->prior == FORMULA || r->prior == INTRINSIC
                                 ? cosine(k, i) * (precision ? sqrt(NODES / precision) : 1)
                                 : (k <= i) * C[i][k];
            law.blurred_root[i][k] = law.root[i][k] * (k ? 1 - 2 / 200.0 : 1);
            for (int j = 0; j < NODES; j++)
                law.K[i][j] += cosine(k, i) * (1 - eigenvalue(k) / 200) * cosine(k, j);
        }
    }
    return law;
}

static bool has_flat_mode(const recipe *r)
{
    return r->prior == INTRINSIC || r->prior == EDGES;
}

/* A Laplace difference is normal, of an exponential variance with mean 2. */
static quantity field_at(const recipe *r, const field_law *law, const double *theta, int node)
{
    quantity q = {mean_at(r, node), .loading[LEVEL] = r->level};
    const double scale = scale_at(r, node, theta[SLOPE]);
    for (int k = 0; k < NODES; k++)
        q.loading[k] = scale * (k == 0 && has_flat_mode(r) ? 1 : theta[TAU]) *
                       (r->prior == EDGES ? (k <= node) * theta[LATENT + k] : law->root[node][k]);
    return q;
}

static quantity measurement(const recipe *r, const field_law *law, const double *theta,
                            const quantity *field, row at)
{
    quantity q = r->blurred && r->prior != SPHERE ? (quantity){0} : field[at.node];
    for (int j = 0; r->blurred && r->prior != SPHERE && j < NODES; j++) {
        q.offset += law->K[at.node][j] * field[j].offset;
        for (int k = 0; k <= LEVEL; k++)
            q.loading[k] += law->K[at.node][j] * field[j].loading[k];
    }
    for (int k = 0; r->blurred && r->prior == SPHERE && k < NODES; k++)
        q.loading[k] = theta[TAU] * law->blurred_root[at.node][k];
    q.loading[KIND] = r->kind * at.kind;
    q.loading[SITE + at.site] = (r->groups > 0) * theta[SITE_SD];
    q.loading[DAY + at.day] = (r->groups > 1) * theta[DAY_SD];
    q.noise = pow(theta[r->by && at.instrument ? NOISE_B : NOISE] * (r->errors ? at.error : 1), 2);
    return q;
}

/* In the order in which read_estimates finds them; the data come first. Returns how many. */
static size_t list_quantities(const recipe *r, const field_law *law, const double *theta,
                              const row *rows, quantity *list)
{
    quantity *field = list + ROWS, *next = field;
    for (int node = 0; node < NODES; node++)
        *next++ = field_at(r, law, theta, node);
    for (int i = 0; i < ROWS; i++)
        list[i] = measurement(r, law, theta, field, rows[i]);
    for (int i = ROWS; i < ROWS + NEW; i++)
        *next++ = field[rows[i].node];
    for (int i = ROWS; i < ROWS + NEW; i++)
        *next++ = measurement(r, law, theta, field, rows[i]);
    for (int k = 0; k < (r->groups > 0) * SITES + (r->groups > 1) * DAYS; k++, next++) {
        *next = (quantity){0};
        next->loading[k < SITES ? SITE + k : DAY + k - SITES] = theta[k < SITES ? SITE_SD : DAY_SD];
    }
    if (r->level)
        *next++ = (quantity){.loading[LEVEL] = 1};
    if (r->kind)
        *next++ = (quantity){.loading[KIND] = 1};
    return next - list;
}

/* log det F^T F of the field's flat directions. A scale that is learned counts at its median. */
static double flat_log_volume(const recipe *r)
{
    double sum = 0, squares = 0;
    for (int node = 0; node < NODES; node++) {
        sum += scale_at(r, node, 0.5) / sqrt(NODES);
        squares += pow(scale_at(r, node, 0.5), 2) / NODES;
    }
    return r->prior != INTRINSIC ? r->level * log(NODES)
           : r->level            ? log(NODES * squares - sum * sum)
                                 : log(squares);
}

/* The posterior at one theta. */
typedef struct {
    double theta[THETAS], weight;
    double mean[ROWS + MOST], variance[ROWS + MOST];
    double held_out[ROWS];
} point;

static size_t solve(const recipe *r, const field_law *law, const row *rows, point *p)
{
    static oracle_matrix P;
    quantity list[ROWS + MOST];
    const size_t count = list_quantities(r, law, p->theta, rows, list);
    double b[UNKNOWNS] = {0}, twice = flat_log_volume(r);
    for (int j = 0; j < UNKNOWNS; j++) {
        const bool flat = j == LEVEL ? r->level : j == KIND ? r->kind : !j && has_flat_mode(r);
        twice += flat * log(2 * G_PI);
        for (int k = 0; k <= j; k++)
            P[j][k] = j == k && !flat;
    }
    for (int i = 0; i < ROWS; i++) {
        const double rest = rows[i].value - list[i].offset;
        twice -= log(2 * G_PI * list[i].noise) + rest * rest / list[i].noise;
        for (int j = 0; j < UNKNOWNS; j++) {
            const double weighted = list[i].loading[j] / list[i].noise;
            b[j] += weighted * rest;
            for (int k = 0; weighted && k <= j; k++)
                P[j][k] += weighted * list[i].loading[k];
        }
    }
    twice -= oracle_cholesky(UNKNOWNS, P);
    oracle_whiten(UNKNOWNS, P, b);
    p->weight = exp((twice + oracle_dot(UNKNOWNS, b, b)) / 2) / POINTS;
    for (size_t i = 0; i < count; i++) {
        oracle_whiten(UNKNOWNS, P, list[i].loading);
        const double signal = oracle_dot(UNKNOWNS, list[i].loading, list[i].loading);
        p->mean[i] = list[i].offset + oracle_dot(UNKNOWNS, list[i].loading, b);
        p->variance[i] = signal + list[i].noise;
        if (i < ROWS)
            p->held_out[i] = (rows[i].value - p->mean[i]) / (1 - signal / list[i].noise);
    }
    return count;
}

static int theta_named(const char *name)
{
    return g_str_has_suffix(name, "_b")                                  ? NOISE_B
           : g_str_has_prefix(name, "noise_sd") || strstr(name, "sigma") ? NOISE
           : g_str_equal(name, "site_sd")                                ? SITE_SD
           : g_str_equal(name, "day_sd")                                 ? DAY_SD
           : g_str_equal(name, "slope")                                  ? SLOPE
                                                                         : TAU;
}

/* The sd at a quantile. A default's numbers are those that the result reports. */
static double sd_at(oracle_hyperprior p, hb_hyperprior reported, double u)
{
    switch (*p.family) {
    case 'k':
        return p.a;
    case 'l':
        return p.a * exp(gsl_cdf_gaussian_Pinv(u, p.b));
    case 'g':
        return 1 / sqrt(gsl_cdf_gamma_Pinv(u, p.a, 1 / p.b));
    case 'n':
        return gsl_cdf_gaussian_Pinv((1 + u) / 2, p.b);
    case 'u':
        return p.a + (p.b - p.a) * u;
    default:
        return reported.b - reported.a * log1p(-u);
    }
}

typedef struct {
    point points[POINTS];
    size_t count;
    double log_evidence;
} reference;

static reference *reference_new(const recipe *r, const hb_result *result)
{
    reference *truth = g_new(reference, 1);
    const field_law law = law_of(r);
    row rows[ROWS + NEW];
    for (int i = 0; i < ROWS + NEW; i++)
        rows[i] = row_at(i);
    const oracle_hyperprior groups = r->groups ? r->group_sd : r->tau,
                            laws[] = {r->noise, r->noise, r->tau, groups, groups};
    hb_hyperprior reported[THETAS] = {0};
    int axis[THETAS] = {0}; /* The first axes of a Sobol sequence are its best. */
    for (size_t j = 0; j < hb_parameter_count(result); j++) {
        const hb_parameter p = hb_parameter_at(result, j);
        reported[theta_named(p.name)] = p.prior;
        axis[theta_named(p.name)] = (int)j;
    }
    gsl_qrng *sobol = gsl_qrng_alloc(gsl_qrng_sobol, THETAS);
    double mass = 0, u[THETAS] = {0};
    for (point *p = truth->points; p < truth->points + POINTS; p++, gsl_qrng_get(sobol, u)) {
        for (int k = 0; k < SLOPE; k++)
            p->theta[k] = sd_at(laws[k], reported[k], u[axis[k]] + 0.5 / POINTS);
        p->theta[SLOPE] = 0.5 + gsl_cdf_gaussian_Pinv(u[axis[SLOPE]] + 0.5 / POINTS, 0.7);
        for (int k = 0; k < NODES && r->prior == EDGES; k++) {
            const double v = u[hb_parameter_count(result) + k] + 0.5 / POINTS;
            p->theta[LATENT + k] = sqrt(-2 * log(v));
        }
        p->theta[LATENT] = r->prior == EDGES ? 1 : p->theta[LATENT];
        truth->count = solve(r, &law, rows, p);
        mass += p->weight;
    }
    gsl_qrng_free(sobol);
    for (point *p = truth->points; p < truth->points + POINTS; p++)
        p->weight /= mass;
    truth->log_evidence = log(mass);
    return truth;
}

static size_t read_bands(const hb_result *result, const char *table, const char *prefix,
                         band *bands)
{
    const hb_frame *frame = hb_result_table(result, table);
    const char *names[] = {"mean", "sd", "lower", "upper"};
    const double *columns[4];
    for (int s = 0; s < 4 && frame->rows; s++) {
        g_autofree char *name = g_strconcat(prefix, names[s], NULL);
        columns[s] = hb_frame_find(frame, name);
    }
    for (size_t i = 0; i < frame->rows; i++)
        bands[i] = (band){columns[0][i], columns[1][i], columns[2][i], columns[3][i]};
    return frame->rows;
}

static size_t read_estimates(const hb_result *result, band *bands)
{
    size_t count = read_bands(result, "field", "", bands);
    count += read_bands(result, "predictions", "", bands + count);
    count += read_bands(result, "predictions", "data_", bands + count);
    count += read_bands(result, "groups", "", bands + count);
    for (size_t j = 0; j < coefficient_count(result); j++)
        bands[count++] = coefficient_at(result, j);
    return count;
}

#define assert_close(what, index, got, want, tolerance)                                        \
    ck_assert_msg(fabs((got) - (want)) <= (tolerance), "%s: %s %zu is %.6g, not %.6g +- %.2g", \
                  label, what, (size_t)(index), got, want, tolerance)

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared.
#define FOR_POINTS(p) for (const point *p = truth->points; p < truth->points + POINTS; p++)

/* `error` is the standard error of a mean, in posterior sds. */
static void check_estimates(const char *label, const reference *truth, const hb_result *result,
                            double error)
{
    band bands[ROWS + MOST];
    ck_assert_uint_eq(ROWS + read_estimates(result, bands + ROWS), truth->count);
    const double *fitted = hb_result_column(result, "fit", "fitted");
    double held_out = 0;
    for (size_t i = 0; i < truth->count; i++) {
        double mean = 0, squares = 0, below = 0, miss = 0;
        FOR_POINTS(p)
        {
            mean += p->weight * p->mean[i];
            squares += p->weight * (p->mean[i] * p->mean[i] + p->variance[i]);
            if (i < ROWS)
                miss += p->weight * p->held_out[i];
            else
                below +=
                    p->weight * erfc((p->mean[i] - bands[i].upper) / sqrt(2 * p->variance[i])) / 2;
        }
        const double sd = sqrt(squares - mean * mean);
        held_out += miss * miss / ROWS;
        assert_close("the mean of quantity", i, i < ROWS ? fitted[i] : bands[i].mean, mean,
                     5 * error * sd);
        if (i < ROWS)
            continue;
        assert_close("the sd of quantity", i, bands[i].sd, sd, 5 * error * sd);
        assert_close("the mass below the band of quantity", i, below, 0.95, 1.5 * error);
    }
    if (!hb_json_at(result->facts, "field.ess"))
        assert_close("leave-one-out", 0, hb_fact(result, "leave_one_out.rmse"), sqrt(held_out),
                     2 * error * sqrt(held_out));
}

static void check_parameter(const char *label, const reference *truth, hb_parameter parameter,
                            double error)
{
    const int k = theta_named(parameter.name);
    const bool precision = strstr(parameter.name, "sigma") || strstr(parameter.name, "delta");
    const double quantiles[] = {parameter.q05, parameter.q50, parameter.q95};
    double mean = 0, squares = 0, below[3] = {0};
    FOR_POINTS(p)
    {
        const double value = precision ? pow(p->theta[k], -2) : p->theta[k];
        mean += p->weight * value;
        squares += p->weight * value * value;
        for (int q = 0; q < 3; q++)
            below[q] += p->weight * (value <= quantiles[q]);
    }
    const double sd = sqrt(squares - mean * mean);
    assert_close(parameter.name, 0, parameter.mean, mean, 5 * error * sd);
    assert_close(parameter.name, 1, parameter.sd, sd, 10 * error * sd);
    for (int q = 0; q < 3; q++) {
        const double level = 0.05 + 0.45 * q;
        assert_close(parameter.name, 2 + q, below[q], level,
                     0.003 + 5 * error * sqrt(level * (1 - level)));
    }
}

static size_t count_learned(const recipe *r)
{
    return (*r->noise.family != 'k') * (1 + r->by) + (*r->tau.family != 'k') +
           (r->groups && *r->group_sd.family != 'k') * r->groups + (r->scale == LEARNED);
}

/* The oracle is good to about 0.002 sds. The exact sampler must be as good from a few draws. */
START_TEST(the_posterior_is_the_oracles)
{
    const recipe *r = &recipes[_i];
    const char *path = write_case(r);
    g_auto(GStrv) ways = g_strsplit_set(r->ways, " ,", 0);
    g_autofree reference *truth = NULL;
    const bool judged = is_judged(_i, 7);
    for (char **way = ways; *way; way += 2) {
        const bool exact = g_str_equal(way[0], "exact"), marginal = g_str_equal(way[0], "marginal");
        g_autoptr(hb_result) result = run_config(
            path, "sampler.method=%s sampler.backend=%s sampler.chains=2 sampler.draws=%d", way[0],
            way[1],
            exact || !judged ? 100
            : marginal       ? 2000
                             : 8000);
        g_autofree char *label = g_strdup_printf("%s, %s on %s", r->name, way[0], way[1]);
        ck_assert_uint_eq(hb_parameter_count(result), count_learned(r));
        if (!judged)
            continue;
        truth = truth ? truth : reference_new(r, result);
        double most = 0.002;
        for (size_t j = 0; j < hb_parameter_count(result); j++) {
            const hb_parameter p = hb_parameter_at(result, j);
            const double error = exact ? 0.002 : 1 / sqrt(fmin(p.ess_bulk, p.ess_tail));
            ck_assert_msg(error < 0.07, "%s: %s has hardly mixed", label, p.name);
            check_parameter(label, truth, p, error);
            most = fmax(most, error);
        }
        if (hb_parameter_count(result) > HB_PRECISIONS && !exact) /* Only 128 draws are used. */
            most = fmax(most, 0.03);
        check_estimates(label, truth, result, most);
        if (exact || marginal)
            assert_close("the log evidence", 0, hb_fact(result, "log_evidence"),
                         truth->log_evidence, exact ? 0.01 : 0.1);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_posterior_is_the_oracles, 0, G_N_ELEMENTS(recipes));
}
