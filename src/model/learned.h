/* A parameter of a kernel or formula that is learned. Samplers work in a coordinate z that ranges
 * over the whole line: a logarithm if it is positive, a logit between uniform limits, and a
 * standard score under a normal prior, which here keeps its sign. */
#pragma once

#include "base/hyperprior.h"

typedef struct {
    const char *name;
    hb_hyperprior law;

    /* A precision is held relative to sigma or delta, its `unit`, so that the overall scale still
     * integrates out. Its law is then that of precision^power, and its z the log of the ratio. z
     * gets a logistic density about `centre`, which hb_precision_prior_tie swaps for the law. */
    double power; /* 0 for any other parameter. */
    int unit;
    double centre;
    const char *key; /* The setting that gives the law. */
} hb_learned;

bool hb_learned_is_relative(const hb_learned *parameter);

double hb_learned_value(const hb_learned *parameter, double z);
double hb_learned_coordinate(const hb_learned *parameter, double value); /* The inverse. */
double hb_learned_log_density(const hb_learned *parameter, double z);    /* Of z; normalised. */
double hb_learned_density(const hb_learned *parameter, double value);    /* Of the value itself. */
/* Only the centre and width are set. */
hb_extent hb_learned_extent(const hb_learned *parameter);
/* Whether the value grows as e^z, so that its tail weighs on its moments. */
bool hb_learned_is_logarithmic(const hb_learned *parameter);
