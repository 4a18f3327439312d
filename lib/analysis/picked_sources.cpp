#include "draw_tensors.hpp"
#include "ligeia/models/shapes.hpp"
#include "ligeia/samplers/weights.hpp"
#include "likelihood/direct.hpp"
#include "likelihood/thinning.hpp"
#include "population_summary.hpp"

// Samples and injections, picked by their weights under a posterior's draws.
namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

constexpr Index kDraws = 50;
/// Of more injections, an even selection is weighted.
constexpr Index kMaxInjections = 100'000;
/// From twice this many, events' samples are thinned to about so many, while each keeps enough.
constexpr std::size_t kWeightedSamples = 2'000'000;
constexpr std::size_t kLeastWeightedEach = 1000;

/// `each` rows of picks for each of the catalogue's events or, if it has none, of its injections.
VariableGroup pick_sources(const Likelihood& likelihood,
                           const std::shared_ptr<const Catalog>& catalog, Index each,
                           const MatrixXd& points, Random& random) {
  const Population& population = likelihood.population();
  std::vector<const MergerSamples*> groups = catalog->groups();
  const bool of_events = !catalog->events.empty();
  if (of_events) groups.pop_back();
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
  for (Index draw = 0; draw < std::ssize(draws); ++draw) {
    const Tensor point = to_tensor(points.row(draws[draw]));
    const std::vector<Tensor> weights =
        direct_weights(population, catalog, point, likelihood.options().threads, !of_events);
    const auto block = [&](std::size_t v) {
      return result.variables[v].values.middleCols(draw * kPicks, kPicks);
    };
    for (Index g = 0; g < std::ssize(groups); ++g) {
      std::vector<Index> picks =
          resample(row_of(weights[g], 0).max(kTiny).log(), each * kPicks, random);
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
  }
  return result;
}

}  // namespace

VariableGroup reweight_events(const Likelihood& likelihood, const MatrixXd& points,
                              const std::vector<std::string>& names, Random random) {
  std::shared_ptr<const Catalog> catalog = likelihood.shared_catalog();
  const auto factor =
      static_cast<int>(catalog->event_samples() /
                       std::max(kWeightedSamples, kLeastWeightedEach * catalog->events.size()));
  if (factor > 1) {
    catalog = std::make_shared<const Catalog>(
        thinned_events(catalog->events, factor, likelihood.options().threads));
  }
  VariableGroup group = pick_sources(likelihood, catalog, 1, points, random);
  group.name = "events";
  group.axes["event"] =
      std::vector(names.begin(), names.begin() + std::ssize(likelihood.catalog().events));
  return group;
}

VariableGroup predict_detections(const Likelihood& likelihood, const MatrixXd& points,
                                 Random random) {
  const Injections& injections = likelihood.catalog().injections;
  const MergerSamples& found = injections.found;
  const auto thinned = std::make_shared<Catalog>();
  MergerSamples& kept = thinned->injections.found = injections.selection(kMaxInjections);
  kept.hosts = found.hosts;
  if (found.hosts) kept.host_rows.resize(kept.size());
  const Index events = std::ssize(likelihood.catalog().events);
  VariableGroup group = pick_sources(likelihood, thinned, events, points, random);
  group.name = "predicted";
  group.axes["event"] = counting(events);
  return group;
}

}  // namespace ligeia
