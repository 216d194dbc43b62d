#include "common/base/executor.h"

namespace livegrid {

void Lifetime::Token::Release(State* state) {
  if (state->holders.fetch_sub(1, std::memory_order_acq_rel) == 1) delete state;
}

}  // namespace livegrid
