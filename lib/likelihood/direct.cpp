#include "direct.hpp"

#include <ATen/ATen.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>

#include <algorithm>
#include <limits>
#include <span>

#include "bright_sirens.hpp"
#include "ligeia/core/parallel.hpp"
#include "spin_columns.hpp"

namespace ligeia {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr std::int64_t kPieceSize = 16384;
/// Sums hold the weights of one to two times this many samples at once.
constexpr std::size_t kSlabSize = 1 << 19;

/// Adjacent samples of one of a catalogue's groups.
struct Stretch {
  const MergerSamples* samples = nullptr;
  const Event* event = nullptr;  ///< Null for the injections.
  std::size_t first = 0;
  std::size_t size = 0;

  [[nodiscard]] Tensor distances() const {
    return at::tensor(at::ArrayRef(samples->distance).slice(first, size), at::kDouble);
  }
};

std::vector<Stretch> whole_groups(const Catalog& catalog) {
  std::vector<Stretch> all;
  all.reserve(catalog.events.size() + 1);
  for (const Event& event : catalog.events)
    all.push_back({&event.samples, &event, 0, event.samples.size()});
  all.push_back({&catalog.injections.found, nullptr, 0, catalog.injections.found.size()});
  return all;
}

/// The weights of some stretches, in pieces that can be computed on their own.
struct Pieces : torch::CustomClassHolder {
  Population population;
  std::shared_ptr<const Catalog> catalog;
  std::vector<Stretch> stretches;
  std::vector<std::int64_t> starts{0};
  /// The samples' numbers, stretch after stretch, in the order in which they are taken.
  Tensor order;
  int threads = 1;
  Tensor smoothing;

  [[nodiscard]] std::size_t count() const { return (starts.back() + kPieceSize - 1) / kPieceSize; }

  [[nodiscard]] Tensor weights(const Tensor& points, std::size_t piece) const {
    const Model& model = population.model;
    const bool spins = model.has_spins();
    const bool chi_eff = model.has_chi_eff();
    const std::int64_t first = static_cast<std::int64_t>(piece) * kPieceSize;
    const std::int64_t size = std::min(kPieceSize, starts.back() - first);
    const Tensor columns =
        at::empty({(spins ? 10 : 4) + std::ssize(stretches[0].samples->extras), size}, at::kDouble);
    auto column = columns.accessor<double, 2>();
    for (std::int64_t i = 0; i < size; ++i) {
      const std::int64_t number = order.const_data_ptr<std::int64_t>()[first + i];
      const auto g = std::ranges::upper_bound(starts, number) - starts.begin() - 1;
      const MergerSamples& group = *stretches[g].samples;
      const std::size_t row = stretches[g].first + number - starts[g];
      column[0][i] = group.mass_1[row];
      column[1][i] = group.mass_2[row];
      column[2][i] = group.distance[row];
      column[3][i] = drawn_density(group, row, spins);
      std::int64_t next = 4;
      if (spins) {
        for (const double value : spin_columns(group, row, chi_eff)) column[next++][i] = value;
      }
      for (const ExtraColumn& extra : group.extras) column[next++][i] = unit_value(extra, row);
    }
    return model.detector_density(population.at(points), columns[0], columns[1], columns[2],
                                  columns.size(0) > 4 ? columns.slice(0, 4) : Tensor(), smoothing) /
           columns[3];
  }
};

/// The ratio on each sample's row of hosts, at a survey's ln(1 + z), [B, n].
Tensor host_ratios(const Stretch& stretch, const Tensor& log1p_z) {
  const HostRatios& hosts = *stretch.samples->hosts;
  const auto last = static_cast<double>(hosts.nodes - 1);
  const Tensor position =
      ((log1p_z.clamp_min(1e-9).log() - hosts.origin) / hosts.step).clamp(0, last);
  const Tensor node = position.detach().floor().clamp_max(last - 1);
  const auto own = std::span(stretch.samples->host_rows).subspan(stretch.first, stretch.size);
  const std::vector<std::int64_t> rows(own.begin(), own.end());
  const Tensor index =
      at::tensor(rows, at::kLong) * static_cast<std::int64_t>(hosts.nodes) + node.to(at::kLong);
  // NOLINTNEXTLINE(*-const-cast): it is only read.
  const Tensor values = at::from_blob(const_cast<float*>(hosts.values.data()),
                                      {std::ssize(hosts.values)}, at::kFloat);
  return at::lerp(values.take(index).to(at::kDouble), values.take(index + 1).to(at::kDouble),
                  position - node);
}

/// Recomputes each piece in the backward pass, whose graph would otherwise take kilobytes a sample.
struct WeightsFunction : torch::autograd::Function<WeightsFunction> {
  static Tensor forward(AutogradContext* context, const Tensor& points,
                        const c10::intrusive_ptr<Pieces>& pieces) {
    context->save_for_backward({points});
    context->saved_data["pieces"] = c10::IValue::make_capsule(pieces);
    const Tensor plain = points.detach();
    variable_list weights(pieces->count());
    parallel_for(weights.size(), pieces->threads,
                 [&](std::size_t piece) { weights[piece] = pieces->weights(plain, piece); });
    return at::cat(weights, -1);
  }

  static variable_list backward(AutogradContext* context, const variable_list& adjoints) {
    const auto pieces =
        c10::static_intrusive_pointer_cast<Pieces>(context->saved_data["pieces"].toCapsule());
    const Tensor saved = context->get_saved_variables()[0];
    variable_list parts = adjoints[0].split(kPieceSize, -1);
    parallel_for(parts.size(), pieces->threads, [&](std::size_t piece) {
      const at::AutoGradMode with_gradients(true);
      const Tensor points = saved.detach().requires_grad_();
      parts[piece] =
          torch::autograd::grad({pieces->weights(points, piece)}, {points}, {parts[piece]})[0];
    });
    return {at::stack(parts).sum(0), Tensor()};
  }
};

std::vector<Tensor> weigh(const Population& population,
                          const std::shared_ptr<const Catalog>& catalog,
                          const std::vector<Stretch>& stretches, const Tensor& points, int threads,
                          const Tensor& smoothing) {
  const auto pieces = c10::make_intrusive<Pieces>();
  pieces->population = population;
  pieces->catalog = catalog;
  pieces->stretches = stretches;
  pieces->threads = threads;
  pieces->smoothing = smoothing;
  const bool evolves = !population.model.evolving.empty();
  std::vector<std::int64_t> sizes;
  variable_list distances;
  for (const Stretch& stretch : stretches) {
    sizes.push_back(static_cast<std::int64_t>(stretch.size));
    pieces->starts.push_back(pieces->starts.back() + sizes.back());
    if (evolves) distances.push_back(stretch.distances());
  }
  // An evolving model is the cheaper, the fewer redshifts a piece has.
  pieces->order = evolves ? at::cat(distances).argsort() : at::arange(pieces->starts.back());
  const Tensor all = WeightsFunction::apply(points, pieces);
  variable_list weights =
      (evolves ? all.index_select(-1, pieces->order.argsort()) : all).split_with_sizes(sizes, -1);
  const Parameters parameters = population.at(points);
  for (std::size_t s = 0; s < weights.size(); ++s) {
    const Stretch& stretch = stretches[s];
    const bool bright = stretch.event != nullptr && stretch.event->counterpart;
    if (!bright && stretch.samples->host_rows.empty()) continue;
    const Tensor log1p_z =
        population.model.distance_factor(parameters, stretch.distances(), kExactIntervals).log1p_z;
    weights[s] =
        weights[s] *
        (bright ? log_counterpart_density(log1p_z, resolved_counterpart(*stretch.event)).exp()
                : host_ratios(stretch, log1p_z + population.model.survey_shift(parameters)));
  }
  return weights;
}

WeightSums side_by_side(const std::vector<WeightSums>& parts) {
  variable_list log_sums;
  variable_list concentrations;
  for (const WeightSums& part : parts) {
    log_sums.push_back(part.log_sum);
    concentrations.push_back(part.concentration);
  }
  return {.log_sum = at::cat(log_sums, -1), .concentration = at::cat(concentrations, -1)};
}

}  // namespace

std::vector<Tensor> direct_weights(const Population& population,
                                   const std::shared_ptr<const Catalog>& catalog,
                                   const Tensor& points, int threads, bool with_injections,
                                   const Tensor& smoothing) {
  std::vector<Stretch> groups = whole_groups(*catalog);
  if (!with_injections) groups.pop_back();
  return weigh(population, catalog, groups, points, threads, smoothing);
}

WeightSums join_stretches(const Tensor& log_sums, const Tensor& concentrations) {
  if (log_sums.size(-1) == 1) return {log_sums, concentrations};
  constexpr double kNothing = -std::numeric_limits<double>::infinity();
  const Tensor empty = log_sums.detach().amax(-1, true) == kNothing;
  const Tensor finite = log_sums.masked_fill(empty, 0);
  const Tensor total = finite.logsumexp(-1, true);
  const Tensor concentration = (concentrations * (2 * (finite - total)).exp()).sum(-1, true);
  return {total.masked_fill(empty, kNothing), concentration.masked_fill(empty, 1)};
}

WeightSums direct_sums(const Population& population, const std::shared_ptr<const Catalog>& catalog,
                       const Tensor& points, int threads, const Tensor& smoothing) {
  std::vector<std::vector<Stretch>> slabs;
  std::vector<std::int64_t> stretch_counts;
  std::size_t filled = kSlabSize;
  for (const Stretch& group : whole_groups(*catalog)) {
    stretch_counts.push_back(0);
    for (std::size_t first = 0; first < group.size; first += kSlabSize) {
      if (filled >= kSlabSize) {
        slabs.emplace_back();
        filled = 0;
      }
      slabs.back().push_back(
          {group.samples, group.event, first, std::min(kSlabSize, group.size - first)});
      filled += slabs.back().back().size;
      ++stretch_counts.back();
    }
  }
  std::vector<WeightSums> sums;
  sums.reserve(slabs.size());
  for (const std::vector<Stretch>& slab : slabs)
    sums.push_back(sum_groups(weigh(population, catalog, slab, points, threads, smoothing)));
  if (catalog->injections.stored) {
    catalog->injections.for_each_part([&](const MergerSamples& samples) {
      const auto part = std::make_shared<const Catalog>(Catalog{.injections = {samples}});
      sums.push_back(
          sum_groups(direct_weights(population, part, points, threads, true, smoothing)));
      ++stretch_counts.back();
    });
  }
  const WeightSums all = side_by_side(sums);
  std::vector<WeightSums> groups;
  std::ranges::transform(all.log_sum.split_with_sizes(stretch_counts, -1),
                         all.concentration.split_with_sizes(stretch_counts, -1),
                         std::back_inserter(groups), join_stretches);
  return side_by_side(groups);
}

WeightSums sum_groups(const std::vector<Tensor>& groups) {
  std::vector<WeightSums> sums;
  for (const Tensor& weights : groups) {
    // Much below this, the adjoint of a weight would overflow.
    constexpr double kLeastWeight = 1e-200;
    const Tensor top = weights.detach().amax(-1, true);
    const Tensor empty = top < kLeastWeight;
    const Tensor unit = top.masked_fill(empty, 1);
    const Tensor scaled = (weights / unit).masked_fill(empty, 1);
    const Tensor sum = scaled.sum(-1, true);
    sums.push_back(
        {(sum.log() + unit.log()).masked_fill(empty, -std::numeric_limits<double>::infinity()),
         (scaled.square().sum(-1, true) / sum.square()).masked_fill(empty, 1)});
  }
  return side_by_side(sums);
}

}  // namespace ligeia
