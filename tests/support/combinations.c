#include "support/combinations.h"

#include <stddef.h>

// clang-format off
#define SAMPLER(name) {"sampler", name, "`" name "`", "sampler.method = \"" name "\";"}
#define BACKEND(name) {"back end", name, "`" name "`", "sampler.backend = \"" name "\";"}
#define LAW(word, name, more) {"distribution", word, "`\"" name "\"`", "noise.distribution = \"" name "\";" more}
#define DESIGN(name) {"design", name, "`" name "`", "design.method = \"" name "\"; design.count = 9;"}

const choice choices[] = {
    {"command", "run", "`hibis run`", ""},
    {"command", "design", "`hibis design`", ""},
    {"command", "examine", "`hibis kernel`", ""},

    {"domain", "line", "a line", "domain.points = POINTS; domain.lower = 0; domain.upper = 1;"},
    {"domain", "plane", "a plane", "domain.points = POINTS; domain.lower = 0; domain.upper = 1;"},
    {"domain", "volume", "a volume", "domain.points = POINTS; domain.lower = 0; domain.upper = 1;"},
    {"domain", "around", NULL, "domain.points = POINTS;"},
    {"domain", "sphere", "the sphere", "domain.shape = \"sphere\"; domain.degree = 3; domain.points = POINTS;"},
    {"domain", "indices", "no domain", ""},

    {"boundary", "usual_ends", NULL, ""},
    {"boundary", "neumann", "Neumann ends", "domain.boundary = \"neumann\";"},
    {"boundary", "periodic", "periodic ends", "domain.boundary = \"periodic\";"},

    {"forward", "direct", "no `forward`", ""},
    {"forward", "polynomial", "a polynomial `forward.operator`", "forward.operator = \"1 + $ * A / 900\";"},
    {"forward", "blur", "a non-polynomial `forward.operator`", "forward.operator = \"1 / sqrt(1 + $ * A / 90)\";"},
    {"forward", "integral", "`forward.integral`", "forward.integral = \"exp(-$ * DISTANCE)\";"},
    {"forward", "matrix", "`forward.matrix`", "forward.matrix = \"forward.mtx\";"},
    {"forward", "psf", "`forward.psf`", "forward.psf = \"psf.csv\";"},
    {"forward", "rays", "`forward.rays`", "forward.rays = RAYS;"},
    {"forward", "radon", "`forward.radon`", "forward.radon = { angles = 4; detectors = 5; };"},

    {"prior", "precision", "a prior in `A`", "prior.precision = \"($ * 2 + A / 9)^2\";"},
    {"prior", "intrinsic", "a prior in `A`", "prior.precision = \"A\";"},
    {"prior", "covariance", "a non-polynomial prior in `A`", "prior.covariance = \"(1 + $ * A)^(-0.8)\";"},
    {"prior", "kernel", "`prior.kernel`", "prior.kernel = KERNEL;"},
    {"prior", "usual_prior", "`prior.kernel`", ""},
    {"prior", "covariance_matrix", "`prior.covariance_matrix`", "prior.covariance_matrix = \"prior.csv\";"},
    {"prior", "precision_matrix", "`prior.precision_matrix`", "prior.precision_matrix = \"prior.csv\";"},
    {"prior", "edges", "`prior.differences`", "prior.differences = LAW;"},

    {"sign", "any_sign", NULL, ""},
    {"sign", "nonnegative", "`prior.nonnegative`", "prior.nonnegative = true;"},

    {"mean", "usual_mean", NULL, ""},
    {"mean", "known_mean", "`prior.mean`", "prior.mean = \"UNIT * $ / 2\";"},
    {"mean", "level", "`prior.mean`", "prior.mean = \"constant\";"},
    {"mean", "trend", "`prior.mean`", "prior.mean = \"linear\";"},

    {"scaling", "unscaled", NULL, ""},
    {"scaling", "scaled", "`prior.scale`", "prior.scale = \"1 + $ * PLACE^2\";"},

    {"scales", "usual_scales", NULL, ""},
    {"scales", "known_noise", "a number for `noise.sd`", "noise.sd = NOISE;"},
    {"scales", "known_scales", "a number for `noise.sd`", "noise.sd = NOISE; prior.tau = UNIT;"},
    {"scales", "hyperpriors", NULL, "noise.sd = { distribution = \"gamma\"; shape = 4; rate = RATE; };"
                                    "prior.tau = { distribution = \"normal\"; mean = 0; sd = UNIT; };"},

    {"data", "listed", NULL, "data.file = \"data.csv\"; data.value = \"v\";"},
    {"data", "sites", "scattered sites", "data.file = \"data.csv\"; data.value = \"v\"; data.coordinates = COORDINATES;"},
    {"data", "simulated", "`data.truth`", "data.truth = \"UNIT * (2 + sin(3 * PLACE))\"; data.sigma = SIGMA;"},
    {"data", "drawn", "`data.truth = \"prior\"`", "data.truth = \"prior\"; data.sigma = SIGMA;"},
    {"data", "no_data", NULL, ""},

    {"gaps", "whole", NULL, ""},
    {"gaps", "gaps", "missing values", ""},

    {"noise", "white", NULL, ""},
    {"noise", "errors", "`data.error`", "data.error = \"e^$\";"},
    {"noise", "noise_formula", "`noise.covariance`", "noise.covariance = \"9 / (9 + $ * A)\";"},
    {"noise", "noise_matrix", "`noise.covariance_matrix`", "noise.covariance_matrix = \"noise.csv\";"},

    {"distribution", "usual_law", NULL, ""},
    LAW("student", "student", ""),
    LAW("gamma", "gamma", ""),
    LAW("limits", "lognormal", ""),
    LAW("counts", "poisson", "data.exposure = \"e\";"),
    LAW("spread_counts", "negative_binomial", ""),
    LAW("successes", "binomial", "data.trials = \"9\";"),

    {"noise level", "loud", NULL, ""},
    {"noise level", "quiet", NULL, ""},
    {"noise level", "faint", NULL, ""},

    {"covariates", "no_covariates", NULL, ""},
    {"covariates", "covariates", "`data.covariates`", "data.covariates = [\"k\", \"cos(4 * $ * k)\"];"},
    {"covariates", "factor", "`data.covariates`", "data.covariates = [\"t\"];"},

    {"labels", "no_labels", NULL, ""},
    {"labels", "groups", "`data.groups`", "data.groups = [\"l\"];"},
    {"labels", "known_groups", "`data.groups`", "data.groups = [\"l\"]; prior.group_sd = UNIT;"},
    {"labels", "noise_by", "`noise.by`", "noise.by = \"t\";"},

    {"predictions", "no_predictions", NULL, ""},
    {"predictions", "predict", "bare sites in `output.predict`", "output.predict = \"places.csv\";"},
    {"predictions", "withheld", "whole rows in `output.predict`", "output.predict = \"withheld.csv\";"},

    {"field draws", "no_draws", NULL, ""},
    {"field draws", "field_draws", "`output.field_draws`", "output.field_draws = 3;"},

    {"learned", "known", NULL, ""},
    {"learned", "one", "learned parameters", ""},
    {"learned", "two", "learned parameters", ""},
    {"learned", "three", "three or more learned parameters", ""},

    {"sampler", "usual_sampler", NULL, ""},
    SAMPLER("exact"), SAMPLER("marginal"), SAMPLER("importance"), SAMPLER("standard"), SAMPLER("reparametrized"), SAMPLER("interwoven"),

    {"back end", "usual_backend", NULL, ""},
    BACKEND("spectral"), BACKEND("dense"), BACKEND("sparse"), BACKEND("iterative"), BACKEND("vecchia"),

    {"design", "no_design", "no design", ""},
    DESIGN("a_optimal"), DESIGN("d_optimal"), DESIGN("mutual_information"), DESIGN("uniform"), DESIGN("k_dpp"),
    DESIGN("dpp"), DESIGN("projection_dpp"), DESIGN("permanental"), DESIGN("poisson"), DESIGN("jittered"),
    DESIGN("ginibre"), DESIGN("fibonacci"), DESIGN("spherical_ensemble"), DESIGN("elliptic_zeros"),
    {"design", "harmonic_ensemble", "`harmonic_ensemble`", "design.method = \"harmonic_ensemble\"; design.degree = 2;"},
    {"design", "t_design", "`t_design`", "design.method = \"t_design\"; design.count = 9; design.strength = 2;"},
    {"design", "file", NULL, "design.method = \"file\";"},

    {"candidates", "no_table", NULL, ""},
    {"candidates", "candidates", "`design.candidates`", "design.candidates = \"places.csv\";"},
    {0},
};

#define LEARNED "one|two|three"
#define LAWS "student|gamma|limits|counts|spread_counts|successes"
#define OWN_ROWS "matrix|rays|radon"
#define SPHERICAL "fibonacci|spherical_ensemble|elliptic_zeros|harmonic_ensemble|t_design"

const exclusion exclusions[] = {
    {"sphere integral|psf|" OWN_ROWS "|covariance_matrix|precision_matrix|edges|nonnegative|noise_formula|poisson|ginibre|examine", "sphere"},
    {"sphere polynomial|blur kernel|usual_prior", "needs a prior in A"},
    {"sphere drawn kernel run", "on the sphere a kernel cannot"},
    {"sphere polynomial|blur scaled", "prior.scale cannot go with"},
    {"noise_by known_noise|known_scales", "the noise is given as a number"},
    {"indices predict|withheld", "no domain to predict in"},
    {"radon volume", "has 2 axes"},
    {"integral predict covariates|factor sites", "nothing to predict"},
    {"noise_formula sites|gaps|" OWN_ROWS, "needs a datum at every node"},
    {"edges nonnegative trend", "a known prior.mean|the trend"},
    {"edges nonnegative dense|sparse", "cannot run"},
    {"edges drawn", "a truth cannot be drawn"},
    {"edges|nonnegative examine", "no covariance to examine|examines a Gaussian prior"},
    {"edges exact|marginal|importance|spectral", "cannot run"},
    {"nonnegative exact|marginal|importance|standard|reparametrized|interwoven|iterative", "cannot run"},
    {"student|gamma|limits|spread_counts|successes edges", "normal noise or Poisson counts"},
    {LAWS " exact|marginal|importance|standard|reparametrized|interwoven|iterative !edges", "cannot run"},
    {LAWS " noise_formula|noise_matrix", "needs normal data"},
    {"counts|successes known_noise|known_scales|errors|noise_by", "sizes the noise"},
    {"three exact", "learns at most 2"},
    {"kernel spectral|sparse|iterative", "a kernel"},
    {"spectral sphere|sites|gaps|integral|psf|" OWN_ROWS "|covariance_matrix|precision_matrix|errors|noise_matrix|scaled|groups|known_groups|noise_by !nonnegative", "spectral does not apply"},
    {"spectral !no_design !nonnegative", "spectral does not apply"},
    {"sparse sphere|blur|covariance|covariance_matrix|noise_formula|noise_matrix", "sparse does not apply"},
    {"sparse integral edges", "sparse does not apply"},
    {"vecchia !kernel|usual_prior", "vecchia does not apply"},
    {"vecchia polynomial|blur|integral|psf|" OWN_ROWS "|noise_formula|noise_matrix|standard|reparametrized|interwoven !nonnegative", "vecchia does not apply"},
    {"iterative exact|marginal|importance", "needs a Gibbs sampler|needs a Gaussian prior"},
    {"!no_design noise_formula", "noise to be independent"},
    {SPHERICAL " !sphere", "points on the sphere"},
    {"poisson|jittered|ginibre indices|" OWN_ROWS, "one of a list of rows"},
    {"ginibre line|volume", "lie in a plane"},

    /* These say nothing that a user could mean, or give a setting that the command has no use for. */
    {"run no_data", NULL},
    {"examine !no_labels", NULL},
    {"examine !usual_law", NULL},
    {"counts|successes hyperpriors|simulated|drawn|no_data", NULL},
    {"no_data !usual_law", NULL},
    {"!usual_law edges !usual_sampler", NULL},
    {"!usual_law edges !usual_backend", NULL},
    {"counts radon|edges", NULL},
    {"gamma|limits|counts|spread_counts nonnegative", NULL}, /* A drawn truth may leave a mean at 0. */
    {"!usual_law spectral", NULL}, /* A stand-in's is only a root, and takes any problem. */
    {"!usual_law vecchia !direct", NULL},
    {"!no_labels two exact", NULL}, /* Their sds are learned too, and `exact` takes two. */
    {"run permanental level|trend|intrinsic|edges", NULL}, /* Its count varies, and may be too few. */
    {"matrix k_dpp|dpp|projection_dpp", NULL}, /* Its rank may be under the count. */
    {"edges nonnegative level", NULL}, /* It is refused unless the prior is flat along it. */
    {"volume integral " LEARNED, NULL}, /* Too slow: each value needs every cell integrated. */
    {"design no_design", NULL},
    {"examine !no_design", NULL},
    {"examine noise_formula", NULL},
    {"run listed|sites !no_design", NULL},
    {"!run !usual_sampler", NULL},
    {"!run !usual_backend", NULL},
    {"!run predict|withheld|field_draws|three", NULL},
    {"candidates no_design|poisson|jittered|ginibre|matrix|radon|" SPHERICAL, NULL},
    {"file no_table", NULL},
    {"rays !no_design no_table", NULL},
    {"!listed|sites gaps|errors|covariates|factor|groups|known_groups|noise_by", NULL},
    {"rays !listed", NULL},
    {"radon line", NULL},
    {"radon volume !no_predictions", NULL},
    {"!no_design noise_matrix !sites", NULL},
    {"sites " OWN_ROWS, NULL},
    {"around !sites", NULL},
    {"around integral|psf|covariance_matrix|precision_matrix", NULL},
    {"sphere listed", NULL},
    {"sphere|indices !usual_ends", NULL},
    {"kernel|usual_prior|covariance_matrix|precision_matrix|edges !polynomial|blur|psf !noise_formula !usual_ends", NULL},
    {"indices !covariance_matrix|precision_matrix", NULL},
    {"indices !direct|matrix", NULL},
    {"indices sites|trend|noise_formula|candidates", NULL},
    {"usual_prior|vecchia !sites", NULL},
    {"usual_prior nonnegative|" LEARNED, NULL},
    {"usual_prior !usual_sampler|exact|marginal|importance", NULL},
    {"usual_prior !usual_backend|dense", NULL},
    {0},
};
// clang-format on
