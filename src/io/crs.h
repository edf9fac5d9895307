/* Coordinate reference systems, as GDAL names them: "EPSG:32632", WKT or a PROJ string. */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* A new object: its `wkt`, whether it is `geographic`, and if so far known its `units`. */
hb_status hb_crs_describe(hb_place place, const char *crs, json_t **description, hb_error *err);
/* Rejects the file at `place` unless its system is the one that is wanted. */
hb_status hb_crs_check_same(hb_place place, const char *its, const char *wanted, hb_error *err);
