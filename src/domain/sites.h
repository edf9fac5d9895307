/* Measurements, or the places where some are to be predicted. */
#pragma once

#include "base/formula.h"
#include "base/frame.h"
#include "base/matrix.h"

typedef struct {
    size_t listed; /* Rows before any was left out. */
    size_t count;
    size_t *rows; /* Which of the listed rows each is; NULL if all are kept in order. */
    /* Whether they are nodes of some grid, in order; and whether all of the field's. */
    bool gridded, on_nodes;
    hb_frame coordinates, covariates, rays;
    hb_frame groups;                        /* The number of each row's level, from 0. */
    double *values, *errors, *noise_levels; /* Any may be NULL. */
    double *exposures, *trials;             /* Likewise, for 1. */
    double *censoring; /* -1 where the truth is below the value, 1 above; NULL if all are 0. */

    /* Covariates and errors that depend on theta: a formula or NULL for each covariate and then for
     * the errors, in `columns`, of which only those that are used have values. Else NULL. */
    GPtrArray *formulas;
    hb_frame columns;
    hb_formula *response; /* In those columns and then v; or NULL. */
} hb_sites;

/* Keeps only the sites chosen[0..count-1], in that order. */
void hb_sites_select(hb_sites *sites, size_t count, const size_t *chosen);
/* The same, as a copy. */
hb_sites hb_sites_part(const hb_sites *sites, size_t count, const size_t *chosen);
size_t hb_sites_row(const hb_sites *sites, size_t i); /* Which of the listed rows site i is. */
double hb_sites_multiplier(const hb_sites *sites, size_t i); /* Its exposure times its trials. */
/* A new matrix: the rows of one with a row for each listed site that belong to those kept. */
hb_matrix *hb_rows_of_sites(const hb_matrix *a, const hb_sites *sites);
/* Whether covariate j or, for j = covariates.count, the errors depend on theta; and their values.
 */
bool hb_sites_vary(const hb_sites *sites, size_t j);
hb_status hb_sites_column(const hb_sites *sites, size_t j, const double *theta, double *values,
                          hb_error *err);
void hb_sites_clear(hb_sites *sites);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hb_sites, hb_sites_clear)
