/* A result as a table for people to read. */
#pragma once

#include <stdio.h>

#include "result/result.h"

/* Prints the problem's size and the estimates, but no warnings or notes. */
void hb_print_result(const hb_result *result, FILE *out);
