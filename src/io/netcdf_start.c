#include "io/netcdf_start.h"

#include <dlfcn.h>
#include <netcdf.h>
#include <stdint.h>

int hb_netcdf_start(void)
{
    const int outcome = nc_initialize();
    /* HDF5 prints its errors, but for the thread on which netCDF began. */
    int (*report_to)(int64_t, void *, void *);
    if ((*(void **)&report_to = dlsym(RTLD_DEFAULT, "H5Eset_auto2")))
        report_to(0, NULL, NULL);
    return outcome;
}
