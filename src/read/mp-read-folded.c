#include "read/mp-readers.h"

const MpReader mp_folded_reader = { 0 };
