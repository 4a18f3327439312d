#include "core/counting.hpp"
#include "draw_tensors.hpp"
#include "ligeia/models/shapes.hpp"
#include "ligeia/samplers/weights.hpp"
#include "population_summary.hpp"

// Samples and injections, picked by their weights under a posterior's draws.
namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

constexpr Index kDraws = 50;

/// `each` rows of picks for each event, or of the injections.
VariableGroup pick_sources(SirenProblem& problem, SirenProblem::Sources sources, Index each,
                           const MatrixXd& points, Random& random) {
  const Population& population = problem.likelihood().population();
  std::vector<const MergerSamples*> groups = problem.to_pick_from(sources).groups();
  if (sources == SirenProblem::Sources::events) groups.pop_back();
  const std::vector<std::int64_t> draws = evenly_spaced(points.rows(), kDraws);
  VariableGroup result{.axes = {{"sample", draws}, {"pick", counting(kPicks)}}};
  std::vector<std::vector<double> MergerSamples::*> columns;
  const auto add = [&](const char* name, const char* units, auto column) {
    result.variables.push_back({name,
                                MatrixXd(each * std::ssize(groups), std::ssize(draws) * kPicks),
                                Variable::Kind::single,
                                {{"units", units}},
                                {"event", "sample", "pick"}});
    columns.push_back(column);
  };
  add("mass_1_source", "Msun", &MergerSamples::mass_1);
  add("mass_2_source", "Msun", &MergerSamples::mass_2);
  add("redshift", "1", &MergerSamples::distance);
  if (std::ranges::none_of(groups, [](const MergerSamples* one) { return one->ra.empty(); })) {
    add("ra", "rad", &MergerSamples::ra);
    add("dec", "rad", &MergerSamples::dec);
  }
  const MatrixXd drawn = points(draws, Eigen::placeholders::all);
  problem.weigh(sources, drawn, [&](Index draw, const Eigen::ArrayXd& weights) {
    const Tensor point = to_tensor(drawn.row(draw));
    const auto block = [&](std::size_t v) {
      return result.variables[v].values.middleCols(draw * kPicks, kPicks);
    };
    Index first = 0;
    for (Index g = 0; g < std::ssize(groups); ++g) {
      const Index size = std::ssize(*groups[g]);
      std::vector<Index> picks =
          resample(weights.segment(first, size).max(kTiny).log(), each * kPicks, random);
      first += size;
      random.shuffle(picks);
      for (std::size_t v = 0; v < columns.size(); ++v) {
        block(v).middleRows(g * each, each) = MatrixXd::NullaryExpr(
            each, kPicks,
            [&](Index i, Index k) { return (groups[g]->*columns[v])[picks[i * kPicks + k]]; });
      }
    }
    const Tensor log1p_z =
        population.model.distance_factor(population.at(point), to_tensor(block(2)).flatten(), 128)
            .log1p_z;
    const Eigen::ArrayXXd scale =
        row_of(log1p_z, 0).exp().reshaped(kPicks, block(2).rows()).transpose();
    for (const std::size_t body : {0, 1}) block(body).array() /= scale;
    block(2) = scale - 1;
  });
  return result;
}

}  // namespace

VariableGroup reweight_events(SirenProblem& problem, const MatrixXd& points,
                              const std::vector<std::string>& names, Random random) {
  VariableGroup group = pick_sources(problem, SirenProblem::Sources::events, 1, points, random);
  group.name = "events";
  group.axes["event"] =
      std::vector(names.begin(), names.begin() + std::ssize(problem.likelihood().catalog().events));
  return group;
}

VariableGroup predict_detections(SirenProblem& problem, const MatrixXd& points, Random random) {
  const Index events = std::ssize(problem.likelihood().catalog().events);
  VariableGroup group =
      pick_sources(problem, SirenProblem::Sources::injections, events, points, random);
  group.name = "predicted";
  group.axes["event"] = counting(events);
  return group;
}

}  // namespace ligeia
