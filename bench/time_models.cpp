// A NUTS step of each of the tests' models, which use every component, on a mock of a given size.
// It serves bench/commands.py.

#include <fmt/ranges.h>

#include "ligeia/analysis/evaluate.hpp"
#include "ligeia/core/parallel.hpp"
#include "mock.hpp"

namespace ligeia {
namespace {

std::string name_of(const ModelNames& names) {
  if (!names.subpopulations.empty()) return "two subpopulations";
  const ModelNames usual;
  std::vector<std::string> words{names.mass};
  for (const auto part : {&ModelNames::secondary, &ModelNames::cosmology, &ModelNames::propagation,
                          &ModelNames::spin}) {
    if (names.*part != usual.*part) words.push_back(names.*part);
  }
  if (!names.evolving.empty()) words.emplace_back("evolving");
  return fmt::format("{}", fmt::join(words, ", "));
}

nlohmann::ordered_json time_models(const std::shared_ptr<const Catalog>& catalog) {
  nlohmann::ordered_json seconds;
  for (const ModelNames& names : every_model()) {
    SirenProblem problem = wide_problem(names, catalog);
    const Config config{.population = problem.likelihood().population(),
                        .prior = problem.prior(),
                        .loaded = LoadedData{catalog}};
    const Eigen::MatrixXd draws = prior_draws(problem.prior(), 1000);
    for (const auto& draw : draws.rowwise()) {
      // A group with no weight has no backward pass.
      if (!std::isfinite(problem.evaluate(draw, {})[0].log_likelihood)) continue;
      seconds[name_of(names)] = time_points(config, draw, available_threads())["gradient_seconds"];
      break;
    }
  }
  return seconds;
}

}  // namespace
}  // namespace ligeia

int main(int count, char** words) {
  try {
    if (count != 4) throw std::invalid_argument("usage: time_models EVENTS SAMPLES INJECTIONS");
    ligeia::use_own_threads();
    const auto size = [&](int word) { return std::stoul(words[word]); };
    fmt::println("{}", ligeia::time_models(ligeia::mock_catalog(size(1), size(2), size(3))).dump());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
