#include "read/mp-readers.h"

const MpReader mp_callgrind_reader = { 0 };
