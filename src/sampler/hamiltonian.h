/* Split Hamiltonian Monte Carlo in z (Shahbaba et al., 2014). A step turns z and its momentum
 * exactly as N(0, I) would, between two kicks from what the density adds to that. So a good
 * stand-in takes a few long steps in any dimension. */
#pragma once

#include "latent/density.h"
#include "sampler/mass.h"

/* Plain bytes. */
typedef struct {
    double step_size;
    double half_period;          /* The time after which a path turns back. */
    double paths, steps;         /* So far. */
    double retuned;              /* The paths that the tuning has forgotten. */
    double divergent, undefined; /* Paths since the tuning that ended so. */
    hb_error obstacle;           /* Of the latest that met an undefined model. */
} hb_hamiltonian;

/* Lets the step size move freely again, as under a new mass matrix. */
void hb_hamiltonian_retune(hb_hamiltonian *h);
/* The point must have its kick, and keeps it. The mass may be NULL. */
hb_status hb_hamiltonian_move(hb_hamiltonian *h, hb_point *point, const hb_mass *mass,
                              const hb_transport *transport, hb_forward *forward, bool tuning,
                              hb_rng *rng, hb_error *err);
