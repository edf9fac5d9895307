/* What output.predict gives under each kind of forward map, with its figure. */
#include <stdio.h>

#include "support/program.h"

#define LINE "domain.points = 12; "
#define PLANE "domain.points = [4, 3]; "

static const struct {
    const char *settings, *header;
} cases[] = {
    {LINE "forward.integral = \"exp(-s * x)\"; data.coordinates = [\"a\"];", "a,data_mean,"},
    {LINE "forward.integral = \"exp(-s * x - s2)\"; data.coordinates = [\"a\", \"b\"];",
     "a,b,data_mean,"},
    {PLANE "forward.integral = \"exp(-s * x - y)\"; data.coordinates = [\"a\"];", "a,data_mean,"},
    {PLANE "forward.integral = \"exp(-s * x - s2 * y)\"; data.coordinates = [\"a\", \"b\"];",
     "a,b,data_mean,"},
    {LINE "forward.operator = \"exp(-A / 99)\"; data.coordinates = [\"a\"];",
     "a,mean,sd,lower,upper,data_mean,"},
    {PLANE "forward.rays = [\"0\", \"a\", \"1\", \"b\"];", "x,y,mean,sd,lower,upper,a,b\n"},
};

START_TEST(they_are_written_drawn_and_drawn_again)
{
    scratch_file("data.csv",
                 "a,b,v\n0.1,0.5,3\n0.3,0.2,2.4\n0.4,0.9,2.1\n0.6,0.4,1.9\n0.9,0.7,1.2\n");
    scratch_file("new.csv", "a,b,x,y\n0.2,0.3,0.3,0.4\n0.5,0.8,0.6,0.7\n");
    g_autofree char *config = g_strconcat("data.file = \"data.csv\"; prior.precision = \"1 + A\"; "
                                          "output.predict = \"new.csv\"; sampler.draws = 20; ",
                                          cases[_i].settings, NULL);
    scratch_file("case.cfg", config);
    run_hibis(0, "run case.cfg --out out --set output.plots=svg");
    ck_assert_msg(g_str_has_prefix(scratch_text("out/predictions.csv"), cases[_i].header), "%s",
                  scratch_text("out/predictions.csv"));
    const char *figure = scratch_text("out/figures/predictions.svg");
    ck_assert_int_eq(remove(scratch_path("out/figures/predictions.svg")), 0);
    run_hibis(0, "plot out");
    ck_assert(g_str_equal(scratch_text("out/figures/predictions.svg"), figure));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, they_are_written_drawn_and_drawn_again, 0, G_N_ELEMENTS(cases));
}
