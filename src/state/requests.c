#include "state/requests.h"

struct request_entry recent_requests[1 << REQUEST_BITS];
