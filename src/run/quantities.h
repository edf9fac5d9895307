/* output.quantities: single numbers of the field, over the nodes of interest. One that is linear in
 * u is a further target of the solver, if that has moments. The others come from whole draws. */
#pragma once

#include "setup/setup.h"
#include "summary/field.h"

typedef struct hb_quantities hb_quantities;

/* *quantities is NULL if there are none. */
hb_status hb_quantities_new(const hb_setup *setup, hb_quantities **quantities, hb_error *err);
void hb_quantities_free(hb_quantities *quantities); /* Accepts NULL. */
/* Adds the linear ones to the model's views. */
hb_status hb_quantities_make_exact(hb_quantities *quantities, hb_model *model, hb_error *err);
/* How many draws of the field the rest need. Accepts NULL. */
size_t hb_quantities_draws(const hb_quantities *quantities);
/* Sets the fact "quantities", from the summary of the model's targets and the field's draws; and,
 * if there are any of those, the table of that name. */
void hb_quantities_find(const hb_quantities *quantities, const hb_model *model,
                        const hb_field_summary *summary, hb_result *result);
