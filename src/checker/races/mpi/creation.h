/* The race detector's part in making and freeing windows, and in attaching memory to them. */
#pragma once

#include "checker/observer.h"

call_handler observe_creation, observe_window_free, observe_attachment;
