/* Reads back what hb_csv_write wrote. Unlike the reader of users' tables it guesses and forgives
 * nothing, so that a cut or altered file is noticed. */
#pragma once

#include "base/error.h"
#include "base/frame.h"

/* The file must hold a header of the frame's names, which may have gained underscores, and
 * frame->rows rows. Fills the frame's columns, of which there is at least one; until then they have
 * no values, and a column of texts has an empty list. */
hb_status hb_csv_read(const char *path, hb_frame *frame, hb_error *err);
