/* Covariances under a kernel prior, between predictors that each map the field's values at their
 * own sites. Thread-safe; memory is that of the block asked for, plus the sites times its width. */
#pragma once

#include "model/problem.h"

/* Columns first .. first + count - 1 of Cov(left, right), as a block. */
void hb_covariance_block(const hb_kernel *kernel, const hb_predictor *left,
                         const hb_predictor *right, size_t first, size_t count, double *out);
/* All of Cov(predictor, predictor), and its diagonal. */
void hb_covariance_matrix(const hb_kernel *kernel, const hb_predictor *predictor, double *out);
void hb_covariance_diagonal(const hb_kernel *kernel, const hb_predictor *predictor, double *out);

/* As an operator's cost counts: the calls above. */
double hb_covariance_cost(const hb_predictor *left, const hb_predictor *right);
double hb_covariance_diagonal_cost(const hb_predictor *predictor);

/* Whether the kernel has a white term, which only a site shares with itself. */
bool hb_covariance_has_white(const hb_kernel *kernel, const hb_frame *sites);
