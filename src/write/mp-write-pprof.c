#include "write/mp-writers.h"

const MpWriter mp_pprof_writer = { 0 };
