/* What -finstrument-functions calls, at the start and the end of every function. */
#pragma once
#include "mprec-host.h"

MPREC_EXPORT void __cyg_profile_func_enter(void *function, void *call_site);
MPREC_EXPORT void __cyg_profile_func_exit(void *function, void *call_site);
