#include "write/mp-writers.h"

const MpWriter mp_gprof_writer = { 0 };
