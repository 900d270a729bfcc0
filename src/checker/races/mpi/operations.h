/* Turns a put, get or accumulate into pending accesses. */
#pragma once

#include "checker/observer.h"

call_handler observe_operation;
