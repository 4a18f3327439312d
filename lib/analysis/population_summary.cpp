#include "population_summary.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>

#include "core/to_list.hpp"
#include "data/fixed_cosmology.hpp"
#include "draw_tensors.hpp"
#include "ligeia/core/parallel.hpp"
#include "ligeia/models/shapes.hpp"
#include "ligeia/samplers/diagnostics.hpp"

namespace ligeia {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr Index kMaxDraws = 2000;
constexpr Index kBatch = 50;
constexpr Index kMassNodes = 512;
constexpr Index kRatioNodes = 101;
constexpr Index kRedshiftNodes = 101;
constexpr double kTopRedshift = 2.5;
/// Distributions that evolve are given here.
constexpr double kUsualRedshift = 0.2;
constexpr Index kDistanceLevels = 10;

/// Linearly, at `position` nodes from the first; zero beyond the ends.
double interpolate(const ArrayXd& values, double position) {
  if (position < 0 || position > static_cast<double>(values.size() - 1)) return 0;
  const Index node = std::min(static_cast<Index>(position), values.size() - 2);
  return std::lerp(values[node], values[node + 1], position - static_cast<double>(node));
}

/// Densities on an even grid in ln m, and for the ratio in -ln q with the same step.
struct Marginals {
  ArrayXd primary = ArrayXd::Zero(kMassNodes);
  ArrayXd secondary = ArrayXd::Zero(kMassNodes);
  ArrayXd ratio = ArrayXd::Zero(kMassNodes);

  void add(const Term& term, Index point, const ArrayXd& mass, const Axis& unit) {
    const double step = std::log(mass[1] / mass[0]);
    const ArrayXd ratios = mass[0] / mass;
    std::array<ArrayXd, 2> of_mass{mass, mass};
    ArrayXd of_ratio = ArrayXd::Constant(kMassNodes, step);
    // By the trapezoid rule, since pairs end at q = 1.
    of_ratio[0] /= 2;
    if (term.ratio_power.defined()) of_ratio *= ratios.pow(row_of(term.ratio_power, point)[0]);
    for (const auto& [quantity, tensor] : term.factors) {
      const ArrayXd values = row_of(tensor, point);
      const auto cells = static_cast<double>(unit.value().size(-1) - 1);
      if (quantity < Quantity::ratio) {
        of_mass.at(static_cast<std::size_t>(quantity)) *= values;
      } else if (quantity == Quantity::ratio) {
        of_ratio *= ratios.unaryExpr([&](double q) { return interpolate(values, q * cells); });
      } else {
        of_ratio *= (values.sum() - (values[0] + values[values.size() - 1]) / 2) / cells;
      }
    }
    for (Index lag = 0; lag < kMassNodes; ++lag) {
      const Index count = kMassNodes - lag;
      const ArrayXd joint = of_mass[0].tail(count) * of_mass[1].head(count) * of_ratio[lag];
      primary.tail(count) += joint;
      secondary.head(count) += joint;
      ratio[lag] += joint.sum() * (lag == 0 ? 2 : 1);
    }
  }
};

/// The found injections' range of source-frame masses under the cosmology that they were drawn in,
/// and some distances that stand for theirs.
struct InjectedRange {
  explicit InjectedRange(const Injections& injections) {
    const FixedCosmology& cosmology = FixedCosmology::usual();
    injections.for_each_part([&](const MergerSamples& part) {
      for (std::size_t i = 0; i < part.size(); ++i) {
        const double scale = 1 + cosmology.redshift(part.distance[i]);
        low = std::min(low, part.mass_2[i] / scale);
        high = std::max(high, part.mass_1[i] / scale);
      }
    });
    const MergerSamples found = injections.selection(100'000);
    for (Index level = 0; level < kDistanceLevels; ++level) {
      distances.push_back(quantile(VectorXd::Map(found.distance.data(), std::ssize(found.distance)),
                                   (static_cast<double>(level) + 0.5) / kDistanceLevels));
    }
  }

  /// The shares of mergers that are lighter and heavier, given ln(1 + z) at `distances`.
  [[nodiscard]] Eigen::Array2d outside(const Marginals& marginals, const ArrayXd& mass,
                                       const ArrayXd& log1p_z) const {
    Eigen::Array2d shares = Eigen::Array2d::Zero();
    for (Index i = 0; i < kDistanceLevels; ++i) {
      const ArrayXd drawn =
          mass * std::exp(log1p_z[i]) / (1 + FixedCosmology::usual().redshift(distances[i]));
      shares += Eigen::Array2d((drawn < low).select(marginals.secondary, 0).sum(),
                               (drawn > high).select(marginals.primary, 0).sum());
    }
    return shares / (kDistanceLevels * marginals.primary.sum());
  }

  double low = HUGE_VAL;
  double high = 0;
  std::vector<double> distances;
};

Parameters at_usual_redshift(const Population& population, const MatrixXd& points) {
  return population.model
      .at_redshift(population.at(to_tensor(points)),
                   at::full({1, 1, 1}, kUsualRedshift, at::kDouble))
      .flattened(1);
}

}  // namespace

VariableGroup tabulate_population(const Population& population, const Injections& injections,
                                  const MatrixXd& points, const VectorXd& rates, int threads,
                                  nlohmann::ordered_json& findings) {
  const Model& model = population.model;
  const std::vector<std::int64_t> rows = evenly_spaced(points.rows(), kMaxDraws);
  const MatrixXd draws = points(rows, Eigen::placeholders::all);
  const Tensor knots = model.mass_knots(at_usual_redshift(population, draws)).clamp_min(0.1);
  // Secondaries that follow a mass ratio reach under the spectrum.
  const Tensor ends = at::stack({knots.min() / 8, knots.max()}).unsqueeze(0);
  const Axis unit = Axis::unit_table(kMassNodes, at::kDouble);
  const Axes axes{Axis::log_table(ends, kMassNodes), unit, unit};
  const ArrayXd mass = row_of(axes.mass.value(), 0);
  const ArrayXd ratio = ArrayXd::LinSpaced(kRatioNodes, 0, 1);
  const ArrayXd redshift = ArrayXd::LinSpaced(kRedshiftNodes, 0, kTopRedshift);
  const InjectedRange injected(injections);

  const auto variable = [&](const char* name, const char* axis, Index nodes, const char* units) {
    return Variable{name,
                    MatrixXd(draws.rows(), nodes),
                    Variable::Kind::single,
                    {{"units", units}},
                    {"sample", axis}};
  };
  std::vector all{variable("mass_1_density", "mass", kMassNodes, "1/Msun"),
                  variable("mass_2_density", "mass", kMassNodes, "1/Msun"),
                  variable("common_mass_density", "mass", kMassNodes, "1/Msun"),
                  variable("mass_ratio_density", "mass_ratio", kRatioNodes, "1"),
                  variable("merger_rate", "redshift", kRedshiftNodes, "1/Gpc^3/yr")};
  Eigen::ArrayX2d outside(draws.rows(), 2);
  parallel_for((draws.rows() + kBatch - 1) / kBatch, threads, [&](std::size_t batch) {
    const FlushDenormals flush;
    const Index first = static_cast<Index>(batch) * kBatch;
    const Index count = std::min(kBatch, draws.rows() - first);
    const Parameters parameters = at_usual_redshift(population, draws.middleRows(first, count));
    const std::vector<Term> terms = model.terms(parameters, axes);
    const Tensor spectrum = model.spectrum(parameters, axes.mass);
    const Tensor rate =
        model.rate.log_rate(parameters, to_tensor(redshift.log1p().transpose())).exp();
    const Tensor log1p_z =
        model.distance_factor(parameters, at::tensor(injected.distances, at::kDouble), 128).log1p_z;
    const double step = std::log(mass[1] / mass[0]);
    for (Index i = 0; i < count; ++i) {
      Marginals marginals;
      for (const Term& term : terms) marginals.add(term, i, mass, unit);
      const Index row = first + i;
      all[0].values.row(row) = marginals.primary / mass;
      all[1].values.row(row) = marginals.secondary / mass;
      all[2].values.row(row) = row_of(spectrum, i);
      all[3].values.row(row) = ratio.unaryExpr([&](double q) {
        return q > 0 ? interpolate(marginals.ratio, -std::log(q) / step) / q : 0;
      });
      all[4].values.row(row) = rates[rows[row]] * row_of(rate, i);
      outside.row(row) = injected.outside(marginals, mass, row_of(log1p_z, i));
    }
  });
  findings["outside_injections"] = {{"mass_range", {injected.low, injected.high}},
                                    {"lighter", outside.col(0).mean()},
                                    {"heavier", outside.col(1).mean()}};
  return {"population",
          {{"sample", rows},
           {"mass", to_list(mass)},
           {"mass_ratio", to_list(ratio)},
           {"redshift", to_list(redshift)}},
          all};
}

}  // namespace ligeia
