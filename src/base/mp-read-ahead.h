/* Lets a thread of its own unpack an input while its reader parses. */
#pragma once
#include "base/mp-source.h"

/* Takes @source, which must never wait on another process, and gives the same bytes. */
MpSource *mp_read_ahead(MpSource *source);
