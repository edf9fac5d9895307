/* The forward map K, from the field's coefficients to what is measured at some sites. */
#pragma once

#include "domain/given.h"
#include "domain/sites.h"

typedef struct hb_map hb_map;

/* What says which part of K u a datum is. */
typedef enum {
    HB_BY_PLACE,      /* K u is a field, and the datum's coordinates are a place in it. */
    HB_BY_COORDINATE, /* Coordinates that are no place in the field. */
    HB_BY_ROW         /* Its row in the table; there is then none for a new site. */
} hb_siting;

typedef struct {
    hb_siting siting;
    unsigned needs;               /* The domain's abilities. */
    const char *const *variables; /* Of its formula, if it takes one. */
    /* K at theta, with a row for each site. Pure, and thread-safe. */
    hb_status (*at)(const hb_map *map, const hb_context *context, const hb_sites *sites,
                    hb_operator **K, hb_error *err);
} hb_map_type;

struct hb_map {
    const hb_map_type *type;
    hb_given given;
    size_t angles, detectors; /* Of parallel beams. */
};

extern const hb_map_type hb_map_identity, hb_map_formula, hb_map_matrix, hb_map_integral,
    hb_map_blur, hb_map_rays, hb_map_radon;

/* For a map that is sited by place: the field at the sites. */
hb_operator *hb_observation(const hb_context *context, const hb_sites *sites);
