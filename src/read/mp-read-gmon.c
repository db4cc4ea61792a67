#include "read/mp-readers.h"

const MpReader mp_gmon_reader = { .name = "gmon" };
