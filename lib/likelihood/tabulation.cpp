#include "tabulation.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "bright_sirens.hpp"
#include "ligeia/models/distances.hpp"
#include "spin_columns.hpp"

namespace ligeia {
namespace {

constexpr std::int64_t kMassNodes = 4096;
constexpr std::int64_t kSmoothedMassNodes = 1024;
constexpr std::int64_t kUnitNodes = 512;
constexpr std::int64_t kRedshiftNodes = 32;
constexpr std::int64_t kDistanceIntervals = 128;
constexpr double kDistanceStep = 0.1;
constexpr std::size_t kPartSize = 1 << 20;
/// A counterpart's Gaussian is tabulated this many sigma out, in steps of a share of one.
constexpr double kCounterpartReach = 12;
constexpr double kCounterpartStep = 1.0 / 16;
constexpr double kMaxCounterpartNodes = 1 << 15;

/// The first columns are those of each Quantity, of which the spins' may be absent. A counterpart's
/// two are always the last.
constexpr std::size_t kLogRatio = 3;
constexpr std::size_t kFirstSpin = 4;
constexpr std::size_t kChiWeight = kFirstSpin + 5;

std::size_t column_of(Quantity quantity) {
  return static_cast<std::size_t>(quantity) + (quantity > Quantity::ratio ? 1 : 0);
}

std::size_t first_extra_column(const Model& model) {
  return model.has_spins() ? kChiWeight + 1 : kFirstSpin;
}

std::size_t column_of(Quantity quantity, const Model& model) {
  const int extra = static_cast<int>(quantity) - static_cast<int>(Quantity::first_extra);
  return extra < 0 ? column_of(quantity) : first_extra_column(model) + extra;
}

std::size_t counterpart_column(const Model& model) {
  return first_extra_column(model) + model.columns().size();
}

double least_log_ratio(const Catalog& catalog) {
  double least = 0.9;
  const auto visit = [&](const MergerSamples& samples) {
    for (std::size_t i = 0; i < samples.size(); ++i)
      least = std::min(least, samples.mass_2[i] / samples.mass_1[i]);
  };
  for (const Event& event : catalog.events) visit(event.samples);
  catalog.injections.for_each_part(visit);
  return std::log(least);
}

Tensor even_nodes(double low, double high, std::int64_t count) {
  return at::linspace(low, high, count, at::kDouble).unsqueeze(0);
}

Tensor grid_of(const Tensor& nodes) {
  return at::cat({nodes.slice(1, 0, 1), nodes.slice(1, 1, 2) - nodes.slice(1, 0, 1)}, 1);
}

}  // namespace

/// Gathers the factors of one call. A table that several branches use is looked up once.
class Tabulation::Form {
 public:
  Form(const Tabulation& owner, const DistanceFactor& distance)
      : form{.max_log1p_z = std::log1p(kMaxRedshift)},
        tables{.log1p_z = distance.log1p_z, .log_density = distance.log_density},
        owner_(owner) {
    if (const Counterparts& bright = owner.counterparts_; bright.values.defined()) {
      const std::size_t column = counterpart_column(owner.model_);
      common_.push_back(add({{{column, 1}}, column + 1}, bright.values, bright.grid));
    }
  }

  /// Tables of anything but the masses are the first sum's. `log1p_z` are an evolving table's
  /// nodes.
  void add_sum(const std::vector<Term>& terms, const Axes& axes, const Tensor& log1p_z,
               bool differentiated) {
    log1p_z_ = log1p_z;
    if (form.sums.empty()) add_unchanging(terms, axes);
    std::vector<Branch> branches = unchanging_;
    for (std::size_t t = 0; t < terms.size(); ++t) {
      for (const auto& [quantity, values] : terms[t].factors) {
        if (quantity >= Quantity::ratio) continue;
        branches[t].push_back(once(values, column_of(quantity), [&] {
          return add({column_of(quantity), -1}, differentiated ? values : values.detach(),
                     axes.mass.grid());
        }));
      }
    }
    form.sums.push_back(branches);
  }

  WeightForm form;
  WeightTables tables;

 private:
  std::size_t add(Factor factor, const Tensor& values, const Tensor& grid) {
    form.factors.push_back(std::move(factor));
    tables.values.push_back(values);
    tables.grids.push_back(grid);
    return form.factors.size() - 1;
  }

  /// `values` is [B, n], [1, B, n] or, if it evolves, [Z, B, n].
  std::size_t add(const Coordinate& at, const Tensor& values, const Tensor& grid) {
    if (!evolves(values)) return add(Factor{{at}}, values.flatten(0, -2), grid);
    return add(Factor{{at, {.shift = 1}}}, values.transpose(0, 1),
               at::cat({grid, grid_of(log1p_z_).expand_as(grid)}, 1));
  }

  static bool evolves(const Tensor& values) { return values.dim() == 3 && values.size(0) > 1; }

  template <class Add>
  std::size_t once(const Tensor& values, std::size_t column, const Add& add_it) {
    const auto [entry, fresh] = known_.try_emplace({values.unsafeGetTensorImpl(), column});
    if (fresh) entry->second = {values, add_it()};
    return entry->second.second;
  }

  void add_unchanging(const std::vector<Term>& terms, const Axes& axes) {
    // A power of q that all terms share costs no lookup.
    const Tensor& power = terms[0].ratio_power;
    const bool shared =
        power.defined() && !evolves(power) && std::ranges::all_of(terms, [&](const Term& term) {
          return term.ratio_power.is_same(power);
        });
    if (shared) {
      form.powers.push_back(kLogRatio);
      tables.exponents.push_back(power.flatten(0, -2));
    }
    for (const Term& term : terms) {
      Branch& branch = unchanging_.emplace_back(common_);
      if (term.ratio_power.defined() && !shared) branch.push_back(add_power(term.ratio_power));
      for (const auto& [quantity, values] : term.factors) {
        if (quantity < Quantity::ratio) continue;
        const Axis& axis = quantity == Quantity::ratio ? axes.ratio : axes.unit;
        const Coordinate at{column_of(quantity, owner_.model_)};
        branch.push_back(once(values, *at.column, [&] { return add(at, values, axis.grid()); }));
        if (quantity == Quantity::chi_eff) branch.push_back(add_chi_weight());
      }
    }
  }

  std::size_t add_power(const Tensor& power) {
    return once(power, kLogRatio, [&] {
      const Tensor nodes = even_nodes(owner_.least_log_ratio_, 0, kUnitNodes << owner_.refinement_);
      const Tensor values = (power * nodes).exp();
      if (evolves(values)) return add(Coordinate{kLogRatio}, values, grid_of(nodes));
      return add({.axes = {{kLogRatio}}, .exponential = true}, values.flatten(0, -2),
                 grid_of(nodes));
    });
  }

  /// It differs between samples, and only some branches have it.
  std::size_t add_chi_weight() {
    return once({}, kChiWeight, [&] {
      const Tensor nodes = even_nodes(-8, 24, 2048);
      return add({.axes = {{kChiWeight}}, .exponential = true}, nodes.exp(), grid_of(nodes));
    });
  }

  const Tabulation& owner_;
  Tensor log1p_z_;
  Branch common_;
  std::vector<Branch> unchanging_;
  /// Each tensor is held, so that no other can come to have its address.
  std::map<std::pair<const void*, std::size_t>, std::pair<Tensor, std::size_t>> known_;
};

Tabulation::Counterparts::Counterparts(const Catalog& catalog) : rows(catalog.events.size() + 1) {
  std::vector<Counterpart> all;
  double step = 1;
  double reach = 0;
  for (std::size_t g = 0; g < catalog.events.size(); ++g) {
    if (!catalog.events[g].counterpart) continue;
    const auto [redshift, sigma] = all.emplace_back(resolved_counterpart(catalog.events[g]));
    rows[g] = static_cast<double>(all.size());
    step = std::min(step, kCounterpartStep * sigma / (1 + redshift));
    reach = std::max(reach, kCounterpartReach * sigma / (1 + redshift));
  }
  if (all.empty()) return;
  const Tensor nodes =
      even_nodes(-reach, reach, std::lround(std::min(2 * reach / step, kMaxCounterpartNodes)));
  std::vector<Tensor> tables{at::ones_like(nodes)};
  for (const Counterpart& one : all) {
    tables.push_back(log_counterpart_density(nodes + std::log1p(one.redshift), one).exp());
  }
  values = at::stack(tables, 1);
  grid = grid_of(nodes);
}

Tabulation::Tabulation(const Population& population, const Catalog& catalog,
                       const LikelihoodOptions& options)
    : model_(population.model),
      refinement_(options.refinement),
      least_log_ratio_(least_log_ratio(catalog)),
      counterparts_(catalog),
      used_columns_(find_used_columns(population)),
      sum_(
          catalog.events.size() + 1,
          [&](std::size_t group, std::size_t first) { return columns(catalog, group, first); },
          std::ldexp(kDistanceStep, -options.refinement), options.threads, options.gpu) {}

/// A model's form does not depend on the point, so any will do.
std::set<std::size_t> Tabulation::find_used_columns(const Population& population) const {
  const Tensor point = at::ones({1, std::ssize(population.free)}, at::kDouble);
  const WeightForm form = tabulate(population.at(point), {}, {}).form;
  std::set<std::size_t> used(form.powers.begin(), form.powers.end());
  for (const Factor& factor : form.factors) {
    if (factor.row_column) used.insert(*factor.row_column);
    for (const Coordinate& axis : factor.axes) {
      if (axis.column) used.insert(*axis.column);
    }
  }
  return used;
}

SampleColumns Tabulation::columns_of(const MergerSamples& samples, std::size_t first) const {
  const std::size_t size = std::min(kPartSize, samples.size() - first);
  const std::vector<double> zeros(size);
  SampleColumns result{.log_distance = zeros,
                       .log_constant = zeros,
                       .columns = std::vector(counterpart_column(model_), zeros),
                       .is_last = first + size == samples.size()};
  const bool spins = model_.has_spins();
  const bool chi_eff = model_.has_chi_eff();
  const std::size_t first_extra = first_extra_column(model_);
  for (std::size_t i = 0; i < size; ++i) {
    const std::size_t row = first + i;
    result.log_distance[i] = std::log(samples.distance[row]);
    result.log_constant[i] = -std::log(drawn_density(samples, row, spins));
    const double log_mass_1 = result.columns[column_of(Quantity::mass_1)][i] =
        std::log(samples.mass_1[row]);
    const double log_mass_2 = result.columns[column_of(Quantity::mass_2)][i] =
        std::log(samples.mass_2[row]);
    result.columns[column_of(Quantity::ratio)][i] = samples.mass_2[row] / samples.mass_1[row];
    result.columns[kLogRatio][i] = log_mass_2 - log_mass_1;
    for (std::size_t k = 0; k < samples.extras.size(); ++k)
      result.columns[first_extra + k][i] = unit_value(samples.extras[k], row);
    if (!spins) continue;
    std::size_t column = kFirstSpin;
    for (const double value : spin_columns(samples, row, chi_eff))
      result.columns[column++][i] = value;
  }
  if (!samples.host_rows.empty()) {
    result.hosts = samples.hosts;
    const auto rows = std::span(samples.host_rows).subspan(first, size);
    result.host_rows.assign(rows.begin(), rows.end());
  }
  return result;
}

SampleColumns Tabulation::columns(const Catalog& catalog, std::size_t group,
                                  std::size_t first) const {
  SampleColumns result;
  if (group < catalog.events.size()) {
    result = columns_of(catalog.events[group].samples, first);
  } else if (const auto& stored = catalog.injections.stored) {
    std::size_t part = 0;
    std::size_t row = first;
    while (row >= stored->sizes[part]) row -= stored->sizes[part++];
    result = columns_of(stored->read(part), row);
    result.is_last = result.is_last && part + 1 == stored->sizes.size();
  } else {
    result = columns_of(catalog.injections.found, first);
  }
  const std::size_t size = result.log_distance.size();
  if (counterparts_.values.defined()) {
    const double row = counterparts_.rows[group];
    const double redshift = row > 0 ? resolved_counterpart(catalog.events[group]).redshift : 0;
    result.columns.emplace_back(size, -std::log1p(redshift));
    result.columns.emplace_back(size, row);
  }
  for (std::size_t c = 0; c < result.columns.size(); ++c) {
    if (!used_columns_.contains(c)) result.columns[c].clear();
  }
  return result;
}

Axis Tabulation::mass_axis(const Parameters& parameters, const Tensor& width) const {
  const std::int64_t nodes = width.defined() ? kSmoothedMassNodes : kMassNodes;
  if (model_.evolving.empty()) {
    return Axis::log_table(model_.mass_knots(parameters), nodes << (2 * refinement_), width);
  }
  // The grid spans the support at either end of the evolution, and so all the way between.
  const Tensor ends = even_nodes(0, kLastEvolution, 2).view({2, 1, 1});
  const Tensor knots = model_.mass_knots(model_.at_redshift(parameters, ends).flattened(2));
  return Axis::log_table(at::cat(knots.chunk(2), -1).clamp_min(0.1), nodes / 2 << refinement_,
                         width);
}

Tabulation::Form Tabulation::tabulate(const Parameters& parameters, const DistanceFactor& distance,
                                      const Tensor& width) const {
  const Axis unit = Axis::unit_table(kUnitNodes << (2 * refinement_), at::kDouble);
  const Tensor log1p_z = even_nodes(0, std::log1p(kLastEvolution), kRedshiftNodes << refinement_);
  const Parameters evolved = model_.evolving.empty()
                                 ? parameters
                                 : model_.at_redshift(parameters, log1p_z.expm1().view({-1, 1, 1}));
  Form form(*this, distance);
  if (model_.photo_z_bias) form.tables.host_shift = model_.survey_shift(parameters);
  const auto add = [&](const Tensor& smoothing, bool differentiated) {
    const Axes axes{mass_axis(parameters, smoothing), unit, unit};
    form.add_sum(model_.terms(evolved, axes), axes, log1p_z, differentiated);
  };
  add({}, !width.defined());
  if (width.defined()) add(width, true);
  return form;
}

Tabulation::Result Tabulation::sum(const Parameters& parameters, const Tensor& width) const {
  const DistanceFactor distance =
      model_.distance_factor(parameters, sum_.distances(), kDistanceIntervals << refinement_);
  const Form form = tabulate(parameters, distance, width);
  Result result{sum_(form.form, form.tables), distance.valid};
  if (width.defined()) {
    result.sums[0] = {result.sums[0].log_sum.detach(), result.sums[0].concentration.detach()};
  }
  return result;
}

}  // namespace ligeia
