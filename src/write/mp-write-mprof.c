#include "write/mp-writers.h"

const MpWriter mp_mprof_writer = { 0 };
