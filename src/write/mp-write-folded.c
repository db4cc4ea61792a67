#include "write/mp-writers.h"

const MpWriter mp_folded_writer = { 0 };
