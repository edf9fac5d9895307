#include "base/random.h"
#include "sampler/mass.h"
#include "support/test.h"

/* z is N(0, I) but along one direction, where it has mean 2 and sd 1/4. Under a normal law the
 * gradients are linear in the draws, so S^2 is the covariance but for the errors of the draws' own
 * covariance, to the power 0.1: a few parts in a hundred. The second size exceeds the rank. */
START_TEST(the_mass_matrix_whitens_a_normal_law)
{
    enum { CHAINS = 2, LENGTH = 300, MOST = 200 };
    const size_t n = _i ? MOST : 5;
    g_autoptr(hb_checkpoint) checkpoint = hb_checkpoint_new();
    hb_mass *mass = hb_mass_in(checkpoint, n, CHAINS, LENGTH);
    hb_rng rng = hb_rng_stream(1, HB_STREAM_CHAIN, 0);
    for (size_t k = 0; k < (size_t)CHAINS * LENGTH; k++) {
        double z[MOST], kick[MOST] = {0};
        hb_rng_normals(&rng, n, z);
        const double white = 0.6 * z[0] + 0.8 * z[1], along = 2 + white / 4;
        for (int j = 0; j < 2; j++) {
            z[j] += (j ? 0.8 : 0.6) * (along - white);
            kick[j] = (j ? 0.8 : 0.6) * (along - 4 * white);
        }
        hb_mass_record(mass, k % CHAINS, k / CHAINS, z, kick);
    }
    hb_mass_fit(mass, LENGTH);
    ck_assert_double_eq_tol(0.6 * mass->values[0] + 0.8 * mass->values[1], 2, 0.05);
    double v[MOST] = {0.6, 0.8, 1};
    hb_mass_stretch(mass, 1, v);
    assert_relative(0.6 * v[0] + 0.8 * v[1], 0.25, 0.1);
    assert_relative(v[2], 1.0, 0.1);
    hb_mass_stretch(mass, -1, v);
    assert_relative(v[1], 0.8, 1e-12);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_mass_matrix_whitens_a_normal_law, 0, 2);
}
