/* netCDF-4 files: fields by the CF conventions, and draws and data as ArviZ reads them. A name that
 * netCDF would refuse, or that is taken, is changed; `long_name` keeps it as given. Any thread may
 * call these. */
#pragma once

#include "base/frame.h"
#include "io/folder.h"
#include "io/json.h"

typedef struct {
    size_t axes, points[3]; /* Of a grid, whose first coordinate varies fastest. */
    hb_frame frame;         /* Those coordinates, and then the variables. */
    const json_t *crs;      /* As hb_crs_describe gives it, or NULL. */
    const char *comment;    /* On the whole file, or NULL. */
} hb_netcdf_field;

hb_status hb_netcdf_write_field(hb_folder *folder, const char *relative_name,
                                const hb_netcdf_field *field, hb_error *err);

/* Draws are one chain after another. */
typedef struct {
    size_t chains, draws;
    hb_frame posterior;
    hb_frame data;                /* Coordinates, and then the values. */
    size_t likelihood_draws;      /* In each chain, */
    const float *log_likelihood;  /* each of which has a value a datum; or NULL. */
    hb_frame field_draws;         /* A column for each, if there are any, */
    const hb_netcdf_field *field; /* on this grid. */
    json_t *quantities;      /* An object of numbers for each, all with the same keys; or NULL. */
    hb_frame quantity_draws; /* A column for each, if there are any. */
    const char *comment;     /* On the whole file, or NULL. */
} hb_netcdf_inference;

hb_status hb_netcdf_write_inference(hb_folder *folder, const char *relative_name,
                                    const hb_netcdf_inference *inference, hb_error *err);
/* A process's first file costs some milliseconds. One that will fork many can pay that once. */
void hb_netcdf_warm_up(void);
