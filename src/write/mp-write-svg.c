#include "write/mp-writers.h"

const MpWriter mp_svg_writer = { 0 };
