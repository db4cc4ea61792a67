#include "write/mp-writers.h"

const MpWriter mp_html_writer = { 0 };
