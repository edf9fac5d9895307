/* The forward map K, from the field's coefficients to what is measured at some sites. */
#pragma once

#include "domain/given.h"
#include "domain/sites.h"
#include "map/code.h"
#include "map/rays.h"

typedef struct hb_map hb_map;

/* What says which part of K u a datum is. */
typedef enum {
    HB_BY_PLACE,      /* K u is a field, and the datum's coordinates are a place in it. */
    HB_BY_COORDINATE, /* Coordinates that are no place in the field. */
    HB_BY_ROW         /* Its row in the table; there is then none for a new site. */
} hb_siting;

/* A map F that need not be linear, at one theta. One thread uses it at a time. */
typedef struct {
    void *self;
    /* v = F(u). HB_BAD_INPUT means that F is not defined at u. */
    hb_status (*apply)(void *self, const double *u, double *v, hb_error *err);
    /* g = F'(u)^T r, at the latest u. May be NULL. */
    hb_status (*adjoint)(void *self, const double *r, double *g, hb_error *err);
    void (*close)(void *self);
    const hb_operator *K; /* If it is linear. */
} hb_simulator;

hb_simulator hb_simulator_of(hb_operator *K); /* Takes it over. */
void hb_simulator_clear(hb_simulator *simulator);

/* Of one value and its adjoint; and of an open simulator. */
typedef struct {
    double seconds, bytes;
} hb_map_cost;

typedef struct {
    hb_siting siting;
    unsigned needs;               /* The domain's abilities. */
    const char *const *variables; /* Of its formula, if it takes one. */
    /* K at theta, with a row for each site. Pure, and thread-safe. */
    hb_status (*at)(const hb_map *map, const hb_context *context, const hb_sites *sites,
                    hb_operator **K, hb_error *err);
    /* In its place, for a map that is not linear. */
    hb_status (*open)(const hb_map *map, const hb_context *context, const hb_sites *sites,
                      hb_simulator *simulator, hb_error *err);
    hb_map_cost (*cost)(const hb_map *map, const hb_domain *domain);
} hb_map_type;

struct hb_map {
    const hb_map_type *type;
    hb_given given;
    hb_beams beams;

    /* Of a diffusion, whose source is `given`. Bits 2 d and 2 d + 1 are the ends of axis d. */
    hb_given edge;
    unsigned insulated;
    size_t elements;

    hb_code code;
};

extern const hb_map_type hb_map_identity, hb_map_formula, hb_map_matrix, hb_map_integral,
    hb_map_blur, hb_map_rays, hb_map_radon, hb_map_diffusion, hb_map_code;

void hb_map_clear(hb_map *map);

/* Of either kind of map. */
hb_status hb_map_open(const hb_map *map, const hb_context *context, const hb_sites *sites,
                      hb_simulator *simulator, hb_error *err);
bool hb_map_varies(const hb_map *map); /* With a learned parameter. */

/* For a map that is sited by place: the field at the sites. */
hb_operator *hb_observation(const hb_context *context, const hb_sites *sites);
