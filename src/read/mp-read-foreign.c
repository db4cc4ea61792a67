#include "read/mp-readers.h"

const MpReader mp_foreign_reader = { 0 };
