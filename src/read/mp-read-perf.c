#include "read/mp-readers.h"

const MpReader mp_perf_reader = { 0 };
