/* The hyperpriors of the precisions: those given, and those that the data's size suggests. */
#pragma once

#include "setup/setup.h"

void hb_setup_given_hyperpriors(hb_setup *setup);
/* Adds the precisions of the groups and of the noise's levels to the learned parameters. */
hb_status hb_setup_relative_precisions(hb_setup *setup, hb_error *err);
bool hb_hyperprior_is_unset(hb_hyperprior law); /* It awaits its default. */
/* For a complete model with its values. */
hb_status hb_setup_default_hyperpriors(hb_setup *setup, hb_error *err);
