/* The FFTW plans of one axis of a grid, which transform.c makes when they are first used. Private
 * to src/domain. */
#pragma once

#include <fftw3.h>

typedef enum { TO_MODES, TO_NODES, TO_LAGS, DIRECTION_COUNT } direction;

/* FFTW's own sine, cosine and Hartley transforms use no vector instructions, and take two to seven
 * times as long as the complex transform from which all follow. So an axis has one of those, whose
 * length L is the axis's, plus one if it is a Dirichlet axis. */
typedef struct hb_plans {
    fftw_plan complex_transform;
    double *sines;                     /* sin(pi j / 2 L), for j = 0..L. */
    double *matrices[DIRECTION_COUNT]; /* Of a short axis whose length FFTW is slow at. */
} axis_plans;
