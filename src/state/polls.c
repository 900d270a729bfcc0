#include "state/polls.h"

struct swap latest_swaps[1 << SWAP_BITS];
