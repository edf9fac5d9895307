/* How much a blur brings in from past a picture's frame. */
#pragma once

#include "setup/setup.h"

hb_status hb_setup_margin(hb_setup *setup, hb_error *err); /* Before hb_setup_imaging. */
