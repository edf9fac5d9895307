/* Hidden folders in which results are put together. Each is named after its process, so that a
 * later run can remove those that a killed one left. */
#pragma once

#define HB_STAGING_PREFIX ".hibis-partial-"

/* Makes a staging folder in `home`, after removing the abandoned ones there. Returns its path,
 * which the caller frees, or NULL with errno set. */
char *hb_staging_new(const char *home);
/* Removes the folder, if it is there, and all in it; follows no link. */
void hb_staging_remove(const char *path);
