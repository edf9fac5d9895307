/* The numbers in the result folder of `hibis kernel`. */
#pragma once

#include "result/examination.h"
#include "store/common_files.h"

/* Writes every file but the figures and the report, and does not commit the folder. */
hb_status hb_examination_save(const hb_examination *exam, hb_folder *folder, int threads,
                              hb_error *err);
hb_status hb_examination_load(const char *dir, hb_examination **result, hb_error *err);
