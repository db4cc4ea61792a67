#include "write/mp-writers.h"

const MpWriter mp_dot_writer = { 0 };
