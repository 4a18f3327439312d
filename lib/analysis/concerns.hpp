#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace ligeia {

struct Concern {
  bool grave = false;  ///< Whether the run's numbers must not be used.
  std::string text;
};

/// What a run's or a combination's summary gives cause to doubt, the gravest first.
std::vector<Concern> find_concerns(const nlohmann::ordered_json& summary);

}  // namespace ligeia
