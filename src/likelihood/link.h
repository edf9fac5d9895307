/* A link takes the data's mean to the scale of their linear predictor. */
#pragma once

typedef struct {
    const char *name;
    double (*of)(double mean); /* NaN past the means that it takes. */
    double (*inverse)(double predictor);
    double (*slope)(double mean); /* Of the inverse, where it has that value. */
} hb_link;

extern const hb_link hb_link_identity, hb_link_log, hb_link_logit;
