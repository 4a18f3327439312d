#include "ligeia/analysis/evaluate.hpp"

#include <cmath>

#include "ligeia/core/stopwatch.hpp"

#include "population_config.hpp"
#include "result_folder.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Json = nlohmann::ordered_json;

double median_seconds(Problem& problem, const MatrixXd& points, const Request& request) {
  constexpr double kSeconds = 1.5;
  constexpr Index kLeastCalls = 20;
  std::vector<double> times;
  double total = 0;
  for (Index call = 0; call < std::max(kLeastCalls, points.rows()) || total < kSeconds; ++call) {
    const Stopwatch stopwatch;
    problem.evaluate(points.row(call % points.rows()), request);
    times.push_back(stopwatch.seconds());
    total += times.back();
  }
  return quantile(Eigen::VectorXd::Map(times.data(), std::ssize(times)), 0.5);
}

}  // namespace

MatrixXd read_points(const std::filesystem::path& file, const Config& config) {
  const std::vector<ParameterInfo> free = config.population.free_parameters();
  return in_context(file.string(), [&] {
    const nlohmann::json content = read_json(file);
    const Field root(content);
    const std::vector<Field> fields = content.is_object() ? std::vector{root} : root.items();
    if (fields.empty()) root.fail("the list is empty; add a point");
    MatrixXd points(fields.size(), free.size());
    for (Index i = 0; i < points.rows(); ++i) {
      points.row(i) = Eigen::RowVectorXd::Map(read_point(fields[i], free).data(), points.cols());
    }
    return points;
  });
}

Json evaluate_points(const Config& config, const MatrixXd& points, bool direct, int threads) {
  // Under this rule the one margin is the logarithm of the variance.
  Config uncut = config;
  uncut.stability = {.rule = Stability::Rule::variance, .max_variance = 1};
  if (direct) uncut.refinement = SirenProblem::kDirect;
  SirenProblem problem = load_problem(uncut, threads);
  const Request request{.kind = Request::Kind::gradients};
  std::vector<Evaluation> results = problem.evaluate(points, request);

  // Far in the tails float32 underflows where ln L is still finite.
  problem.set_accuracy(SirenProblem::kDirect);
  Json list = Json::array();
  for (Index i = 0; i < points.rows(); ++i) {
    Evaluation& result = results[i];
    if (!direct && !std::isfinite(result.log_likelihood) &&
        std::isfinite(problem.evaluate(points.row(i), {})[0].log_likelihood)) {
      result = problem.evaluate(points.row(i), request)[0];
    }
    const bool finite = std::isfinite(result.log_likelihood);
    const double variance = std::exp(result.margins[0]);
    const auto& names = config.population.free;
    list.push_back({{"log_likelihood", finite ? Json(result.log_likelihood) : Json()},
                    {"variance", finite ? Json(variance) : Json()},
                    {"gradient", finite ? by_name(names, result.gradient) : Json()},
                    {"variance_gradient",
                     finite ? by_name(names, variance * result.margin_gradients.row(0)) : Json()}});
  }
  return list;
}

Json time_points(const Config& config, const MatrixXd& points, int threads) {
  SirenProblem problem = load_problem(config, threads);
  const Request step{.kind = Request::Kind::force, .penalty = 1};
  const Request rough_step{.kind = step.kind, .penalty = step.penalty, .of_stand_in = true};
  const double whole = median_seconds(problem, points, step);
  SirenProblem uncut(problem.likelihood(), problem.prior(), {.rule = Stability::Rule::none});
  return {{"value_seconds", median_seconds(problem, points, {})},
          {"gradient_seconds",
           problem.has_stand_in() ? median_seconds(problem, points, rough_step) : whole},
          {"whole_gradient_seconds", whole},
          {"exact_gradient_seconds",
           median_seconds(uncut, points, {.kind = Request::Kind::gradients})}};
}

}  // namespace ligeia
