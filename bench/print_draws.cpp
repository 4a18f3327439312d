// A config's posterior as JSON, on one thread and without the audit, the evidence and the results,
// which take half of a small run's time. It serves bench/forecast_calibration.py.

#include <fmt/format.h>

#include "ligeia/analysis/config.hpp"
#include "ligeia/core/parallel.hpp"

namespace ligeia {
namespace {

constexpr Eigen::Index kVarianceDraws = 100;

nlohmann::json draw(const std::filesystem::path& file) {
  use_own_threads();
  const Config config = read_config(ConfigSource(file));
  SirenProblem problem = load_problem(config, 1);
  const Samples samples = sample(problem, config.sampler, config.seed.value_or(0)).samples;
  const auto some = Eigen::seqN(0, kVarianceDraws, samples.points.rows() / kVarianceDraws);
  const Eigen::MatrixXd variances =
      problem.terms(samples.points(some, Eigen::placeholders::all)).variances;
  nlohmann::json result{{"converged", samples.converged},
                        {"variance", variances.sum() / kVarianceDraws}};
  for (Eigen::Index i = 0; const std::string& name : config.prior.names()) {
    const auto values = samples.points.col(i++);
    result["draws"][name] = std::vector(values.begin(), values.end());
  }
  return result;
}

}  // namespace
}  // namespace ligeia

int main(int count, char** words) {
  try {
    if (count != 2) throw std::invalid_argument("usage: print_draws CONFIG");
    fmt::println("{}", ligeia::draw(words[1]).dump());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
