/* Starts for chains that do not presume the stand-in's mode to be the only one. */
#pragma once

#include "latent/density.h"

/* Takes a point that is a draw from the stand-in, with its kick, and climbs both from there and
 * from a draw of the prior. It moves to the end of the second climb if that is not much the lower,
 * and else of the first. Sets *elsewhere if it has then gone to another mode. */
hb_status hb_disperse(hb_point *point, const hb_transport *transport, hb_forward *forward,
                      hb_rng *rng, bool *elsewhere, hb_error *err);
