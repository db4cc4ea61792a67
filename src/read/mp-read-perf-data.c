#include "read/mp-readers.h"

const MpReader mp_perf_data_reader = { 0 };
