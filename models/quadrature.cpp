#include "quadrature.hpp"

#include <algorithm>
#include <array>

#include "ligeia/core/replay.hpp"

namespace ligeia {
namespace {

/// Fewer values are a table's nodes, which ascend and which a GPU may have to search for.
constexpr std::int64_t kManyValues = 8192;
constexpr std::int64_t kSearchesAbreast = 16;

/// LibTorch's search branches, and on unsorted samples would take a third of the direct path's
/// time.
void search_abreast(const double* edges, std::int64_t edge_count, const double* values,
                    std::int64_t count, double* cells) {
  for (std::int64_t first = 0; first < count; first += kSearchesAbreast) {
    const std::int64_t size = std::min(kSearchesAbreast, count - first);
    std::array<std::int64_t, kSearchesAbreast> below{};
    for (std::int64_t open = edge_count + 1; open > 1; open -= open / 2) {
      const std::int64_t half = open / 2;
      for (std::int64_t i = 0; i < size; ++i)
        below[i] +=
            half * static_cast<std::int64_t>(edges[below[i] + half - 1] < values[first + i]);
    }
    std::copy_n(below.begin(), size, cells + first);
  }
}

}  // namespace

at::Tensor cells_of(const at::Tensor& edges, const at::Tensor& at) {
  if (at.size(-1) < kManyValues) return at::searchsorted(edges, at);
  const at::Tensor cells = at::empty_like(at);
  Replay::call(
      [](at::TensorList inputs, at::TensorList outputs) {
        const std::int64_t edge_count = inputs[0].size(-1);
        const std::int64_t count = inputs[1].size(-1);
        for (std::int64_t b = 0; b < inputs[1].size(0); ++b) {
          search_abreast(inputs[0].const_data_ptr<double>() + b * edge_count, edge_count,
                         inputs[1].const_data_ptr<double>() + b * count, count,
                         outputs[0].data_ptr<double>() + b * count);
        }
      },
      {edges.expand({at.size(0), -1}).contiguous(), at}, cells);
  return cells.to(at::kLong);
}

}  // namespace ligeia
