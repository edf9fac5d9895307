/* What a table's names and numbers suggest of its coordinates, where the config does not say. */
#pragma once

#include "setup/setup.h"

/* Before the columns are read: defaults for data.coordinates on the sphere, and for data.dates. */
void hb_find_lon_and_lat(hb_config *config, const hb_table *table);
void hb_find_compact_dates(hb_config *config, const hb_table *table, GPtrArray *notes);
/* Afterwards. The latter may make the domain geographic, and put the data's degrees first. */
void hb_note_day_numbers(const hb_frame *coordinates, GPtrArray *notes);
void hb_find_geography(const hb_setup *setup);
