/* sweep.csv, which docs/sweeps.md describes. */
#pragma once

#include "io/folder.h"
#include "sweep/results.h"

#define HB_SWEEP_TABLE "sweep.csv"

/* Writes it as the folder's seal. */
hb_status hb_sweep_csv_write(const hb_sweep_results *results, hb_folder *folder, hb_error *err);
