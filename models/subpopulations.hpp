#pragma once

#include "ligeia/models/model.hpp"

namespace ligeia {

/// Calls `action(subpopulation, its parameters under the names that it declared)`.
template <class Action>
void for_each_subpopulation(const Model& model, const Parameters& parameters,
                            const Action& action) {
  const int count = static_cast<int>(model.subpopulations.size());
  for (int k = 0; k < count; ++k) {
    action(model.subpopulations[k], count > 1 ? parameters.numbered(k + 1) : parameters);
  }
}

}  // namespace ligeia
