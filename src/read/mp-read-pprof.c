#include "read/mp-readers.h"

const MpReader mp_pprof_reader = { 0 };
