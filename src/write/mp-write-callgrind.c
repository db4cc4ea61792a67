#include "write/mp-writers.h"

const MpWriter mp_callgrind_writer = { 0 };
