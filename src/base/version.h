#pragma once

#define HB_VERSION "0.1.0"
