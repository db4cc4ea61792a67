/* Saving the profile when a signal ends the process, and while it runs. */
#pragma once

/* Installs the handlers and starts the thread that the settings ask for. Call it once. */
void mprec_signals_start(void);
