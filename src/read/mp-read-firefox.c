#include "read/mp-readers.h"

const MpReader mp_firefox_reader = { 0 };
